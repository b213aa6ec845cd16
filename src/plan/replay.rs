//! A file of rejects, to be mended and loaded where its rows were meant to go.

use std::path::{Path, PathBuf};

use super::build::{SOURCE, connection};
use super::{Job, TablePlan};
use crate::connect::options::FORMAT;
use crate::connect::{Depth, Endpoint, Flow, Mode, Punctuation, Registry, Rows, Selection, Source};
use crate::data::{Batch, Cancel, DataType, DecimalMark, Problem, Result, Value, names, show};
use crate::package::{CopyFrom, CopyTask, CopyTo, Package, Step, Task, Transaction};
use crate::stream::Location;

const MOST_ROWS: usize = 10_000;
const MOST_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct RejectedRow {
    pub line: String,
    pub reason: String,
    /// As it stands in the file after those two.
    pub text: String,
    /// Nothing if it has too many or too few. Inside, nothing is NULL.
    pub fields: Option<Vec<Option<String>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RejectsFile {
    pub columns: Vec<String>,
    pub rows: Vec<RejectedRow>,
    punctuation: Punctuation,
}

impl RejectedRow {
    /// The destination's column that its reason names, and what is wrong.
    pub fn blame(&self) -> (&str, &str) {
        let (place, what) = self.reason.split_once(": ").unwrap_or(("", &self.reason));
        (place.strip_prefix("column ").unwrap_or_default(), what)
    }
}

impl RejectsFile {
    /// Rows with the same kind of fault stand together.
    pub fn read(endpoint: &Endpoint, source: &mut dyn Source, cancel: &Cancel) -> Result<Self> {
        let options = endpoint.options.among(endpoint.info().read_options);
        let selection =
            Selection { passes_bad_rows: true, ..Selection::new(Rows::Table(endpoint.location.stem()), options) };
        let found = source.describe(&selection, Depth::Head, cancel)?;
        let columns = found.table.column_names().skip(names::OF_REJECTS.len()).map(str::to_owned).collect();
        let (mut file, mut bytes) = (Self { columns, rows: Vec::new(), punctuation: found.punctuation.clone() }, 0);
        let mut take = |batch: &mut Batch| {
            bytes += batch.bytes();
            if file.rows.len() + batch.rows() > MOST_ROWS || bytes > MOST_BYTES {
                let message = format!(
                    "it has more than {} rows or {} to edit here",
                    show::count(MOST_ROWS as u64),
                    show::size(MOST_BYTES as u64)
                );
                return Err(Problem::source(message).fix("Mend it in an editor, and append it to the table."));
            }
            for row in 0..batch.rows() {
                let mut parts =
                    batch.arena.text[batch.origins[row].text.range()].splitn(3, &file.punctuation.delimiter);
                let [line, reason, text] = std::array::from_fn(|_| parts.next().unwrap_or_default().to_owned());
                let field = |column| {
                    Some(batch.get(row, column)).filter(|value| *value != Value::Null).map(|value| value.to_string())
                };
                let is_split = batch.rejections.iter().all(|found| found.row != row);
                let fields = is_split.then(|| (names::OF_REJECTS.len()..batch.columns.len()).map(field).collect());
                file.rows.push(RejectedRow { line, reason, text, fields });
            }
            Ok(Flow::Continue(()))
        };
        source.read(&selection.pinned(&found), cancel, &mut take)?;
        file.rows.sort_by_cached_key(|row| row.blame().0.to_owned());
        Ok(file)
    }

    pub fn set_field(&mut self, row: usize, column: usize, value: &str) {
        let RejectedRow { fields: Some(fields), text, .. } = &mut self.rows[row] else { return };
        fields[column] = Some(value.to_owned()).filter(|value| !value.is_empty());
        let spelled =
            fields.iter().map(|field| field.as_deref().map(|text| self.punctuation.field(text)).unwrap_or_default());
        *text = spelled.collect::<Vec<_>>().join(&self.punctuation.delimiter);
    }

    /// A quote that is left open would swallow the rows after it.
    pub fn set_text(&mut self, row: usize, text: &str) -> Result<()> {
        let Punctuation { delimiter, quote } = &self.punctuation;
        let is_open = |was_open: bool, part: &str| {
            let toggles = part.matches(*quote).count() % 2 == 1;
            if was_open { !toggles } else { toggles && part.starts_with(*quote) }
        };
        if text.split(delimiter.as_str()).fold(false, is_open) {
            return Err(Problem::value("a quote is not closed").fix("Close it, or take it out."));
        }
        text.clone_into(&mut self.rows[row].text);
        Ok(())
    }

    /// In the order of the source.
    pub fn to_text(&self) -> String {
        let (marks, mut rows) = (&self.punctuation, Vec::from_iter(&self.rows));
        rows.sort_by_key(|row| row.line.parse::<u64>().ok());
        let header =
            names::OF_REJECTS.into_iter().chain(self.columns.iter().map(String::as_str)).map(|name| marks.field(name));
        let rows = rows.into_iter().map(|row| [&row.line[..], &row.reason, &row.text].join(&marks.delimiter));
        [header.collect::<Vec<_>>().join(&marks.delimiter)].into_iter().chain(rows).map(|line| line + "\n").collect()
    }
}

impl Job<'_> {
    /// How the file of a table's rejects is read.
    pub fn rejects_source(&self, plan: &TablePlan, path: PathBuf, registry: &Registry) -> Option<Endpoint> {
        let provider = registry.providers().find(|provider| provider.info().capabilities.fallback)?;
        let is_verbatim =
            self.ends.source.info().id == provider.info().id && matches!(plan.choice.rows, Rows::Table(_));
        let original = plan.survey.selection.options.with(&plan.choice.selection(&self.ends.source).options);
        let mut options = provider.rejects_options(is_verbatim.then_some(&original));
        options.set(FORMAT.key, provider.info().id);
        Some(Endpoint { options, ..Endpoint::new(provider, Location::File(path)) })
    }

    /// A package that adds the rows of `rejects` as the job's only table has them, and sets aside those still bad.
    pub fn replay(&self, rejects: &Endpoint, step: &str) -> Package {
        let folder = rejects.location.path().and_then(Path::parent).unwrap_or(self.here);
        let (mut package, _) = self.package("replay", folder);
        package.connections[0] = connection(SOURCE, rejects, self.here, folder);
        let copy =
            package.steps.drain(..).find_map(|step| if let Task::Copy(copy) = step.task { Some(copy) } else { None });
        let mut copy = copy.unwrap_or_default();
        let (is_typed, was_typed) = (self.ends.destination.capabilities().typed, self.ends.source.capabilities().typed);
        for map in copy.columns.iter_mut().filter(|_| is_typed) {
            // Values that went as they were have become text.
            map.data_type.take_if(|data_type| *data_type == DataType::Any);
            map.conventions.decimal_mark = map.conventions.decimal_mark.or(was_typed.then_some(DecimalMark::Point));
        }
        // The package stated once for its source what its columns share.
        copy.columns
            .iter_mut()
            .zip(self.tables[0].maps())
            .for_each(|(map, own)| map.conventions = own.conventions.or(map.conventions));
        let task = Task::Copy(CopyTask {
            from: CopyFrom { connection: SOURCE.to_owned(), ..CopyFrom::default() },
            to: CopyTo { mode: if copy.to.mode == Mode::Upsert { Mode::Upsert } else { Mode::Append }, ..copy.to },
            max_errors: u64::MAX,
            rejects: None,
            batch_rows: None,
            ..copy
        });
        package.steps = vec![Step {
            name: step.to_owned(),
            task,
            after: Vec::new(),
            transaction: Transaction::Own,
            rollback_on_failure: true,
        }];
        package
    }
}
