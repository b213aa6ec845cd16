//! Reads a table from one file or from several, each in the format that it has itself.

use super::groups::{Group, Members};
use crate::catalog::{self, TableEntry};
use crate::connect::options::{FILE_COLUMN, SKIP_LAST};
use crate::connect::{Deliver, Depth, Description, Endpoint, Flow, ReadSummary, Rows, Selection, Source};
use crate::data::{
    Batch, Cancel, Column, DataType, Numbering, Origin, Problem, Result, Span, Typing, Value, layout, names, show,
};

const MOST_NOTES: usize = 10;

pub struct Concatenation {
    members: Members,
    cancel: Cancel,
    listed: Option<Vec<Group>>,
    /// What was last worked out for several files, and for what.
    known: Option<(Selection, Depth, Description, Vec<Part>)>,
}

#[derive(Clone)]
struct Part {
    member: usize,
    selection: Selection,
    /// For each of the table's columns the file's own, unless they are the same.
    order: Option<Vec<usize>>,
    /// Whether its lines could stand in one file with those of the first.
    is_spelled_alike: bool,
}

impl Concatenation {
    pub fn open(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        Ok(Self { members: Members::of(endpoint, cancel)?, cancel: cancel.clone(), listed: None, known: None })
    }

    fn listed(&mut self) -> Result<Vec<Group>> {
        let listed = self.listed.take().map_or_else(|| self.members.listed(&self.cancel), Ok)?;
        Ok(self.listed.insert(listed).clone())
    }

    fn group(&mut self, table: &str) -> Result<Group> {
        let listed = self.listed()?;
        self.members.find(table, &listed, &self.cancel)
    }

    /// The table's description has only the findings that all its files share, so each detects the rest for itself.
    fn combine(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<(Description, Vec<Part>)> {
        let key = Selection::new(selection.rows.clone(), selection.options.clone());
        if let Some((.., found, parts)) =
            self.known.as_ref().filter(|(known, deep, ..)| (known, *deep) == (&key, depth))
        {
            return Ok((found.clone(), parts.clone()));
        }
        let (group, mut whole, mut parts) =
            (self.group(selection.rows.name())?, Description::default(), Vec::<Part>::new());
        for (member, table) in group.parts {
            let own = Selection::new(Rows::Table(table), selection.options.clone());
            let found = self.members.with(member, cancel, |source| source.describe(&own, depth, cancel))?;
            let name = &self.members.names[member];
            if found.table.columns.is_empty() {
                whole.notes.push(format!("{name} is empty."));
                continue;
            } else if parts.is_empty() {
                whole = Description { notes: whole.notes, ..found.clone() };
            }
            let first = parts.first().map_or(name, |first| &self.members.names[first.member]);
            let order = merge(&mut whole, &found).map_err(|column| {
                Problem::source(format!("only one of it and {first} has the column {}", show::quoted(&column)))
                    .about(name)
                    .fix("Leave it out with a narrower pattern, or copy it by itself.")
            })?;
            whole.notes.extend(
                found
                    .notes
                    .iter()
                    .map(|note| format!("{name}: {note}"))
                    .take(MOST_NOTES.saturating_sub(whole.notes.len())),
            );
            let order = Some(order).filter(|order| !order.is_sorted());
            let is_spelled_alike = order.is_none() && found.punctuation == whole.punctuation;
            parts.push(Part { member, selection: own.pinned(&found), order, is_spelled_alike });
        }
        if parts.len() > 1 {
            // What is unique in each file need not be so in all.
            (whole.table.primary_key, whole.table.indexes) = Default::default();
            whole.notes.insert(0, format!("It is read from {}.", show::counted(parts.len() as u64, "file")));
        }
        whole.notes.extend(self.members.passed_over.clone());
        whole.table.name = group.entry.name;
        self.known = Some((key, depth, whole.clone(), parts.clone()));
        Ok((whole, parts))
    }

    fn read_part(&mut self, part: &Part, whole: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (options, files) = (&whole.options, self.members.collection.map(|_| self.members.names.clone()));
        let name = (!options.text(&FILE_COLUMN).is_empty()).then_some(self.members.names[part.member].clone());
        // A row that cannot be split is kept only as its text, so it is set aside only where that text will do.
        let keeps_text = part.is_spelled_alike && name.is_none();
        let restart = whole.restart.map(|origin| (Numbering::split(origin.line), origin));
        let selection = Selection {
            passes_bad_rows: whole.passes_bad_rows && keeps_text,
            restart: restart
                .filter(|((file, _), _)| *file == part.member)
                .map(|((_, line), origin)| Origin { line, ..origin }),
            limit: whole.limit,
            ..part.selection.clone()
        };
        let may_have_footer = self.members.endpoint.info().read_options.iter().any(|spec| spec.key == SKIP_LAST.key);
        self.members.with(part.member, cancel, |source| {
            let (mut suspects, mut flow) = (0, Flow::Continue(()));
            let (last, mut footers) = (options.count(&SKIP_LAST) as u64, 0);
            let all = Selection { limit: None, ..selection.clone() };
            let mut left = if last > 0 { source.count(&all, cancel)?.saturating_sub(last) } else { u64::MAX };
            let mut summary = source.read(&selection, cancel, &mut |batch: &mut Batch| {
                let kept = left.min(batch.rows() as u64);
                (left, footers) = (left - kept, footers + batch.rows() as u64 - kept);
                batch.truncate(kept as usize);
                let found = if may_have_footer { layout::footer_rows(batch) } else { 0 };
                suspects = found + if found == batch.rows() { suspects } else { 0 };
                if let Some(order) = &part.order {
                    batch.columns = order.iter().map(|own| std::mem::take(&mut batch.columns[*own])).collect();
                }
                if let Some(name) = &name {
                    let slot = batch.arena.store(Value::Text(name));
                    batch.columns.push(vec![slot; batch.rows()]);
                }
                for origin in batch.origins.iter_mut().filter(|_| files.is_some() || !keeps_text) {
                    origin.line = Numbering::in_file(part.member, origin.line);
                    origin.text = if keeps_text { origin.text } else { Span::default() };
                }
                batch.numbering.files.clone_from(&files);
                if kept > 0 { deliver(batch).inspect(|answer| flow = *answer) } else { Ok(Flow::Continue(())) }
            })?;
            if flow.is_continue() && (1..layout::HIGHEST_FOOTER).contains(&suspects) {
                let (rows, count) = (show::counted(suspects as u64, "row"), last + suspects as u64);
                summary.notes.push(format!(
                    "It ends in {rows} of what may be totals or footnotes. skip_last={count} leaves that out."
                ));
            }
            Ok(ReadSummary { footers, ..summary })
        })
    }
}

/// Takes another file into the description. Gives its column for each of the table's, or a name that only one has.
fn merge(whole: &mut Description, other: &Description) -> Result<Vec<usize>, String> {
    let finder = names::Finder::new(other.table.column_names());
    let order = whole.table.column_names().map(|name| finder.find(name).ok_or(name)).collect::<Result<Vec<_>, _>>()?;
    let mut is_taken = vec![false; other.table.columns.len()];
    order.iter().for_each(|own| is_taken[*own] = true);
    let lone = is_taken.iter().position(|is_taken| !is_taken).or((order.len() > is_taken.len()).then_some(0));
    lone.map_or(Ok(()), |at| Err(other.table.columns[at].name.clone()))?;
    for (column, own) in whole.table.columns.iter_mut().zip(order.iter().map(|own| &other.table.columns[*own])) {
        column.not_null &= own.not_null;
        column.identity &= own.identity;
        if (column.data_type, column.typing) != (own.data_type, own.typing) {
            let typing = if column.typing == Typing::Spelled { Typing::Spelled } else { Typing::PerValue };
            *column = Column::untyped(std::mem::take(&mut column.name), typing);
        }
    }
    whole
        .findings
        .retain(|finding| other.findings.iter().any(|own| (own.key, &own.value) == (finding.key, &finding.value)));
    whole.has_mixed_files |= whole.likely_mark != other.likely_mark;
    whole.likely_mark.take_if(|_| whole.has_mixed_files);
    Ok(order)
}

impl Source for Concatenation {
    fn heed(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        match self.members.collection {
            None => self.members.with(0, &self.cancel, |source| source.tables()),
            Some(_) => Ok(self.listed()?.into_iter().map(|group| group.entry).collect()),
        }
    }

    fn tables_as_written(&mut self) -> Result<Vec<TableEntry>> {
        match self.members.collection {
            None => self.tables(),
            Some(_) => Ok(self.members.separate(&self.cancel)?.into_iter().map(|group| group.entry).collect()),
        }
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        match self.members.collection {
            None => Ok(catalog::lookup(&self.tables()?, name).is_some_and(|table| table.name == name)),
            Some(_) => Ok(self.group(name).is_ok_and(|group| group.entry.name == name)),
        }
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description> {
        let mut found = match self.members.collection {
            None => self.members.with(0, cancel, |source| source.describe(selection, depth, cancel))?,
            Some(_) => self.combine(selection, depth, cancel)?.0,
        };
        let name = selection.options.text(&FILE_COLUMN);
        if found.table.column_names().any(|own| names::same(own, name)) {
            return Err(Problem::usage(format!("it has a column {name} already")).fix("Give file_column another name."));
        } else if !name.is_empty() && !found.table.columns.is_empty() {
            found.table.columns.push(Column { name: name.to_owned(), data_type: DataType::TEXT, ..Column::default() });
        }
        Ok(found)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        if self.members.collection.is_none() {
            let only = Part { member: 0, selection: selection.clone(), order: None, is_spelled_alike: true };
            return self.read_part(&only, selection, cancel, deliver);
        }
        let depth = if selection.limit.is_some() { Depth::Head } else { Depth::Whole };
        let (parts, mut whole, mut flow) =
            (self.combine(selection, depth, cancel)?.1, ReadSummary::default(), Flow::Continue(()));
        let first = selection.restart.map_or(0, |origin| Numbering::split(origin.line).0);
        for (done, part) in parts.iter().enumerate().filter(|(_, part)| part.member >= first) {
            let summary = self.read_part(part, selection, cancel, &mut |batch| {
                batch.progress = Some((done as f64 + batch.progress.unwrap_or(0.0)) / parts.len() as f64);
                deliver(batch).inspect(|answer| flow = *answer)
            })?;
            let notes = summary.notes.iter().map(|note| format!("{}: {note}", self.members.names[part.member]));
            whole.notes.extend(notes.take(MOST_NOTES.saturating_sub(whole.notes.len())));
            (whole.titles, whole.footers) = (whole.titles + summary.titles, whole.footers + summary.footers);
            whole.empty_rows += summary.empty_rows;
            if flow.is_break() {
                break;
            }
        }
        Ok(whole)
    }

    fn count(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        match self.members.collection {
            None => {
                let rows = self.members.with(0, cancel, |source| source.count(selection, cancel))?;
                Ok(rows.saturating_sub(selection.options.count(&SKIP_LAST) as u64))
            }
            Some(_) => self.count_by_reading(selection, cancel),
        }
    }
}
