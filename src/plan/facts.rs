//! What is at the destination now.

use super::TableChoice;
use crate::catalog::{self, Table, TableEntry};
use crate::connect::options::CREATE_DATABASE;
use crate::connect::{Depth, Endpoint, Mode, Role, Rows, Selection, Source};
use crate::data::{Cancel, Kind, Problem, Remedy, Result, names};
use crate::engine::{Sources, refuse_same_table};
use crate::stream::{Location, Output};

#[derive(Clone, Debug, PartialEq)]
pub struct Existing {
    pub table: Table,
    /// Nothing if they were not counted, or could not be.
    pub rows: Option<u64>,
}

/// A look at the destination of one table.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    pub source: Endpoint,
    pub destination: Endpoint,
    pub rows: Rows,
    pub into: String,
    pub count: bool,
}

impl Inspection {
    /// Rows are counted only where the mode puts them at risk.
    pub fn of(source: &Endpoint, destination: &Endpoint, choice: &TableChoice) -> Self {
        let count = choice.mode.destroys_rows() || choice.mode == Mode::Upsert;
        Self {
            source: source.clone(),
            destination: destination.clone(),
            rows: choice.rows.clone(),
            into: choice.into.clone(),
            count,
        }
    }

    /// A destination's tables. Also finds out whether it can be written at all.
    pub fn tables(destination: &Endpoint, sources: &Sources, cancel: &Cancel) -> Result<Vec<TableEntry>> {
        let list = || {
            if let Some(path) = destination.location.path() {
                if !destination.location.is_stream() && !path.is_dir() {
                    Output::check(path)?;
                }
                if !destination.location.has_content() {
                    return Ok(Vec::new());
                }
            } else if destination.location.is_stream() {
                return Ok(Vec::new());
            }
            let file = |name: String| TableEntry { name, kind: "table", ..TableEntry::default() };
            // A file that cannot be read as a table is still there, to be refused or replaced.
            if destination.holds_files() {
                return Ok(destination.members()?.into_iter().map(|path| file(Location::File(path).stem())).collect());
            }
            let whole = || Ok(vec![TableEntry::file(&destination.location.stem())]);
            if !destination.has_separate_tables() {
                return whole();
            }
            match sources.with(destination, cancel, |source| source.tables()) {
                Err(problem) if problem.remedy == Some(Remedy::Replace) => whole(),
                Err(problem)
                    if problem.remedy == Some(Remedy::Database) && destination.options.flag(&CREATE_DATABASE) =>
                {
                    Ok(Vec::new())
                }
                listed => listed,
            }
        };
        list()
            .map_err(|problem: Problem| problem.about(destination.label(Role::Destination)).as_kind(Kind::Destination))
    }

    /// The one of the destination's tables that the rows would go to.
    pub fn in_the_way<'a>(&self, tables: &'a [TableEntry]) -> Option<&'a TableEntry> {
        if self.destination.is_server() {
            return catalog::lookup(tables, &self.into);
        }
        tables.iter().find(|table| table.kind == "file" || names::same(&table.name, &self.into))
    }

    /// `tables` are the destination's.
    pub fn run(&self, tables: &[TableEntry], sources: &Sources, cancel: &Cancel) -> Result<Option<Existing>> {
        let (Self { source, destination, into, .. }, found) = (self, self.in_the_way(tables));
        let is_one_place =
            (found.is_some() || !destination.is_server()) && sources.is_one_place(source, destination, cancel);
        refuse_same_table(destination, into, is_one_place, || {
            sources.with(source, cancel, |source| source.tables_behind(&self.rows))
        })?;
        let Some(TableEntry { name, .. }) = found else { return Ok(None) };
        let selection =
            Selection::new(Rows::Table(name.clone()), destination.options.among(destination.info().read_options));
        let look = |source: &mut dyn Source| {
            // What cannot be read as a table is still there, to be refused or replaced.
            let table = match source.describe(&selection, Depth::Head, cancel) {
                Err(problem) if destination.is_server() => return Err(problem),
                described => destination.as_written(described.map(|found| found.table).unwrap_or_default()),
            };
            // On a server, letter case is part of a name.
            let name = if destination.is_server() { name } else { into }.clone();
            let rows = if self.count { source.count(&selection, cancel).ok() } else { None };
            cancel.check().map(|()| Some(Existing { table: Table { name, ..table }, rows }))
        };
        match sources.with(destination, cancel, look) {
            Err(problem) if problem.kind != Kind::Cancelled && !destination.is_database() => {
                Ok(Some(Existing { table: Table { name: into.clone(), ..Table::default() }, rows: None }))
            }
            looked => looked.map_err(|problem| problem.as_kind(Kind::Destination)),
        }
    }
}
