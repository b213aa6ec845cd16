//! The file in which rows are set aside: each as it was in the source, after its line and its reason.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::connect::{Description, Punctuation, Session};
use crate::data::{Batch, Problem, Result, Value, names, show};
use crate::engine::sieve::BadRows;
use crate::engine::unit::Unit;
use crate::engine::{Causes, Sources, StepReport};
use crate::stream::{Location, Output, unwritable};

pub struct Rejects {
    causes: Causes,
    most: u64,
    path: PathBuf,
    header: Vec<String>,
    punctuation: Punctuation,
    /// Begun at the first bad row.
    out: Option<BufWriter<Output>>,
}

/// A name in the folder that loses no earlier run's rows.
pub fn free_path(folder: &Path, table: &str) -> PathBuf {
    let path = |stem: &str| folder.join(format!("{stem}.csv"));
    path(&names::unused(&format!("{}-rejects", names::for_file(table)), |stem| path(stem).exists()))
}

impl Rejects {
    pub fn new(most: u64, path: PathBuf, source: &Description) -> Result<Self> {
        Output::check(&path).map_err(|problem| problem.about(path.display()))?;
        if path.is_file() && !Output::starts_with(&path, names::OF_REJECTS[0]) {
            return Err(Problem::destination("the file exists, and is not one of rejected rows")
                .about(path.display())
                .fix("Choose another name for the rejects."));
        }
        let header = names::OF_REJECTS.into_iter().chain(source.table.column_names()).map(str::to_owned).collect();
        Ok(Self { causes: Causes::default(), most, path, header, punctuation: source.punctuation.clone(), out: None })
    }

    pub fn require_some_good(&self, read: u64) -> Result<()> {
        let nothing = || {
            Problem::value("every row is bad, and the table's old rows would be lost for none")
                .showing(self.causes.lines())
        };
        if read > 0 && self.causes.rows == read { Err(nothing()) } else { Ok(()) }
    }

    pub fn room(&self) -> u64 {
        self.most - self.causes.rows
    }

    /// `batch` has been mapped. Fails at the first row that there is no room for.
    pub fn keep(&mut self, batch: &Batch, bad: &BadRows) -> Result<()> {
        for (row, problem) in bad {
            if self.room() == 0 {
                let limit =
                    format!("That is one more than the {} that may be set aside:", show::counted(self.most, "row"));
                let earlier = self
                    .causes
                    .lines()
                    .into_iter()
                    .filter(|line| Some(line.trim()) != problem.fix.as_deref())
                    .map(|line| format!("  {line}"));
                return Err(problem.clone().showing([limit].into_iter().chain(earlier).collect()));
            }
            self.causes.add(problem);
            let line = self.line(batch, *row, problem);
            self.put(&line).map_err(|problem| problem.about(self.path.display()))?;
        }
        Ok(())
    }

    fn line(&self, batch: &Batch, row: usize, problem: &Problem) -> String {
        let (origin, marks) = (batch.origins[row], &self.punctuation);
        // A spreadsheet takes it for text, whatever the names and values in it start with.
        let place = problem.column.as_ref().map_or("refused".to_owned(), |column| format!("column {column}"));
        let reason = format!("{place}: {}", show::printable(&problem.message)).replace(['"', '\'', '\\'], "");
        let reason = Vec::from_iter(reason.split(&marks.delimiter).map(str::trim)).join(" ");
        let field = |cells: &Vec<_>| match batch.arena.get(&cells[row]) {
            Value::Null => String::new(),
            value => marks.field(&value.to_string()),
        };
        let fields = match &batch.arena.text[origin.text.range()] {
            "" => batch.unmapped.iter().map(field).collect(),
            text => vec![text.to_owned()],
        };
        [vec![origin.line.to_string(), reason], fields].concat().join(&marks.delimiter)
    }

    fn put(&mut self, line: &str) -> Result<()> {
        let out = match &mut self.out {
            Some(out) => out,
            unbegun => {
                let out = unbegun.insert(BufWriter::new(Output::create(&Location::File(self.path.clone()))?));
                let names: Vec<String> = self.header.iter().map(|name| self.punctuation.field(name)).collect();
                writeln!(out, "{}", names.join(&self.punctuation.delimiter)).map(|()| out).map_err(unwritable)?
            }
        };
        writeln!(out, "{line}").map_err(unwritable)
    }

    /// The file appears just before the commit, so that no row is in neither place.
    pub fn finish(self, unit: &Unit, destination: &Location, report: &mut StepReport) {
        let Some(out) = self.out else { return };
        (report.rejected, report.rejects) = (self.causes, Some(self.path.clone()));
        let publish = move |_: &mut dyn Session, _: &Sources| {
            Output::finish(out).map_err(|problem| problem.about(self.path.display()))
        };
        unit.check_when_staged(destination, Box::new(publish));
    }
}
