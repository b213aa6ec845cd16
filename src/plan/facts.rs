//! What is at the destination now.

use super::TableChoice;
use crate::catalog::Table;
use crate::connect::{Depth, Endpoint, Mode, Role, Rows, Selection, Source};
use crate::data::{Cancel, Kind, Problem, Result, names};
use crate::engine::{Sources, refuse_same_table};
use crate::stream::Output;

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

    /// The names of a destination's tables. Also finds out whether it can be written at all.
    pub fn tables(destination: &Endpoint, sources: &Sources, cancel: &Cancel) -> Result<Vec<String>> {
        let list = || {
            if let Some(path) = destination.location.path() {
                if !destination.location.is_stream() {
                    Output::check(path)?;
                }
                if !destination.location.has_content() {
                    return Ok(Vec::new());
                }
            } else if destination.location.is_stream() {
                return Ok(Vec::new());
            }
            Ok(sources
                .with(destination, cancel, |source| source.tables())?
                .into_iter()
                .map(|table| table.name)
                .collect())
        };
        list()
            .map_err(|problem: Problem| problem.about(destination.label(Role::Destination)).as_kind(Kind::Destination))
    }

    /// `tables` are the destination's.
    pub fn run(&self, tables: &[String], sources: &Sources, cancel: &Cancel) -> Result<Option<Existing>> {
        let Self { source, destination, into, .. } = self;
        refuse_same_table(source, destination, into, || {
            sources.with(source, cancel, |source| source.tables_behind(&self.rows))
        })?;
        let many = destination.capabilities().many_tables;
        let Some(name) = tables.iter().find(|name| !many || names::same(name, into)) else {
            return Ok(None);
        };
        let selection =
            Selection::new(Rows::Table(name.clone()), destination.options.among(destination.info().read_options));
        let look = |source: &mut dyn Source| {
            // What cannot be read as a table is still there, to be refused or replaced.
            let table = source.describe(&selection, Depth::Head, cancel).map(|found| found.table).unwrap_or_default();
            let rows = if self.count { source.count(&selection, cancel).ok() } else { None };
            cancel.check().map(|()| Some(Existing { table: Table { name: into.clone(), ..table }, rows }))
        };
        sources.with(destination, cancel, look).map_err(|problem| problem.as_kind(Kind::Destination))
    }
}
