use std::sync::{Arc, Mutex};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, Statement};

use super::errors::reading;
use super::types::SqliteDialect;
use super::values::{Filling, Reading};
use super::{catalog, watch, write};
use crate::catalog::{Table, TableEntry};
use crate::connect::{Deliver, Depth, Description, ReadSummary, Rows, Selection, Source};
use crate::data::{Cancel, Column, Problem, Result, names};
use crate::sql::Dialect;

pub struct SqliteSource {
    pub connection: Connection,
    /// All numbers here are decimals, so noise in the last digits of a computed double is not data.
    pub decimals_only: bool,
    /// What may interrupt the connection between reads.
    pub standing: Cancel,
    schema: catalog::Schema,
}

impl SqliteSource {
    pub fn new(connection: Connection) -> Self {
        Self { connection, decimals_only: false, standing: Cancel::default(), schema: catalog::Schema::default() }
    }

    /// Lets `cancel` interrupt this work, and nothing that the connection does later.
    fn watched<T>(&mut self, cancel: &Cancel, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        watch(&mut self.connection, cancel).map_err(reading)?;
        let result = work(self);
        watch(&mut self.connection, &self.standing).map_err(reading).and(result)
    }

    fn prepare(&self, rows: &Rows) -> Result<Statement<'_>> {
        let (sql, parameters) = match rows {
            Rows::Table(name) => (&format!("SELECT * FROM {}", SqliteDialect.quote(name)), &Vec::new()),
            Rows::Query { sql, parameters } => (sql, parameters),
        };
        let mut statement = self.connection.prepare(sql).map_err(reading)?;
        if statement.column_count() == 0 || !statement.readonly() {
            return Err(
                Problem::source("a query must return rows and change nothing").fix("Start it with SELECT or WITH.")
            );
        }
        if write::bind_parameters(&mut statement, parameters)? < parameters.len() {
            return Err(Problem::usage("the query has fewer ? than it has parameters"));
        }
        Ok(statement)
    }

    /// An upper bound on a table's rows that costs two index look-ups.
    fn estimate(&self, rows: &Rows) -> Option<f64> {
        let Rows::Table(name) = rows else { return None };
        let table = SqliteDialect.quote(name);
        let sql = format!("SELECT 1.0 + (SELECT max(_rowid_) FROM {table}) - (SELECT min(_rowid_) FROM {table})");
        self.connection.query_row(&sql, [], |row| row.get(0)).ok()
    }

    pub fn stream(&self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let estimate = self.estimate(&selection.rows);
        let mut statement = self.prepare(&selection.rows)?;
        let columns = result_columns(&statement);
        let readings: Vec<Reading> = columns.iter().map(|column| Reading::of(column, self.decimals_only)).collect();
        let mut filling = Filling::default();
        filling.batch.reset(columns.len(), "row");
        let first = selection.restart.map_or(1, |origin| origin.position);
        let (mut rows, mut number) = (statement.raw_query(), 0);
        while let Some(row) = rows.next().map_err(reading)? {
            number += 1;
            if number < first {
                continue;
            }
            for (index, reading) in readings.iter().enumerate() {
                // Looked at where it lies: moving it out of the result stalls the processor on every cell.
                if let Ok(stored) = &row.get_ref(index) {
                    filling.push(index, *reading, stored);
                }
            }
            filling.batch.end_row(number);
            if filling.is_full() {
                cancel.check()?;
                filling.batch.progress = estimate.map(|total| number as f64 / total);
                if filling.deliver(&columns, deliver)?.is_break() {
                    return Ok(ReadSummary::default());
                }
            }
        }
        if filling.batch.rows() > 0 {
            let _ = filling.deliver(&columns, deliver)?;
        }
        Ok(ReadSummary::default())
    }
}

fn result_columns(statement: &Statement) -> Vec<Column> {
    let column = |found: rusqlite::Column| {
        let column = catalog::column(found.name().to_owned(), found.decl_type().unwrap_or_default().to_owned());
        let native = if catalog::is_any(&column) { Some(String::new()) } else { found.decl_type().and(column.native) };
        Column { native, ..column }
    };
    statement.columns().map(column).collect()
}

impl Source for SqliteSource {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        catalog::tables(&self.connection).map_err(reading)
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        self.schema.has(&self.connection, name).map_err(reading)
    }

    fn describe(&mut self, selection: &Selection, _: Depth, _: &Cancel) -> Result<Description> {
        let mut columns = result_columns(&self.prepare(&selection.rows)?);
        if let Rows::Table(name) = &selection.rows
            && let Some(table) = self.schema.describe(&self.connection, name).map_err(reading)?
        {
            return Ok(Description { table, ..Description::default() });
        }
        let (names, notes) = names::distinct(&columns.iter().map(|column| column.name.clone()).collect::<Vec<_>>());
        columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
        let table = Table { name: selection.rows.name().to_owned(), columns, ..Table::default() };
        Ok(Description { table, notes, ..Description::default() })
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        self.watched(cancel, |source| source.stream(selection, cancel, deliver))
    }

    fn count(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        let sql = match &selection.rows {
            Rows::Table(name) => format!("SELECT count(*) FROM {}", SqliteDialect.quote(name)),
            Rows::Query { sql, .. } => format!("SELECT count(*) FROM ({}\n)", sql.trim_end().trim_end_matches(';')),
        };
        self.watched(cancel, |source| {
            source.connection.query_row(&sql, [], |row| row.get(0)).map(i64::unsigned_abs).map_err(reading)
        })
    }

    fn tables_behind(&mut self, rows: &Rows) -> Result<Vec<String>> {
        let tables = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&tables);
        let note = move |context: AuthContext| {
            if let (AuthAction::Read { table_name, .. }, Ok(mut seen)) = (context.action, seen.lock()) {
                seen.push(table_name.to_owned());
            }
            Authorization::Allow
        };
        self.connection.authorizer(Some(note)).map_err(reading)?;
        let prepared = self.prepare(rows).map(drop);
        self.connection.authorizer(None::<fn(AuthContext) -> Authorization>).map_err(reading)?;
        prepared.map(|()| tables.lock().map(|tables| tables.clone()).unwrap_or_default())
    }
}
