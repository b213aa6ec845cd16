use std::sync::Arc;
use std::time::{Duration, Instant};

use super::catalog::Database;
use super::{Driver, Field, Filling, Login, PartKind, Read, ServerTable, uses};
use crate::catalog::{Table, TableEntry, Verbatim};
use crate::connect::{Deliver, Depth, Description, Flow, ReadSummary, Role, Rows, Selection, Source};
use crate::data::{Cancel, Problem, Remedy, Result, names};

/// A connection that has waited this long may have been closed by the server or a firewall, and its tables altered.
const LONG_IDLE: Duration = Duration::from_secs(10);

impl Database {
    pub fn existing(&mut self, name: &str) -> Result<Arc<ServerTable>> {
        let kind = self.link.wire().kind();
        self.table(name)?.ok_or_else(|| Problem::new(kind, format!("there is no table called {name}")))
    }

    /// Some servers let a login in without one.
    pub fn require_database(&mut self) -> Result<()> {
        let missing = Problem::new(self.link.wire().kind(), "no database is named").mended_by(Remedy::Database);
        self.about.get(1).map(drop).ok_or(missing)
    }

    fn query_fields(&mut self, rows: &Rows) -> Result<Vec<Field>> {
        match rows {
            Rows::Table(name) => Ok(self.existing(name)?.fields.clone()),
            Rows::Query { sql, parameters } => self.link.query_fields(sql, parameters),
        }
    }
}

/// Reads under whatever cancels the connection. A session is read this way, and a [`ServerSource`] wraps it.
impl Source for Database {
    fn heed(&mut self, cancel: &Cancel) {
        self.link.wire().cancel = cancel.clone();
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Database::tables(self)
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        Ok(self.table(name)?.is_some_and(|found| found.table.name == name))
    }

    fn describe(&mut self, selection: &Selection, _: Depth, _: &Cancel) -> Result<Description> {
        if let Rows::Table(name) = &selection.rows {
            let found = self.existing(name)?;
            let notes = found
                .parts(PartKind::Other)
                .filter(|part| part.name.starts_with("note"))
                .map(|note| note.details.clone())
                .collect();
            return Ok(Description { table: found.table.clone(), notes, ..Description::default() });
        }
        let mut columns: Vec<_> = self.query_fields(&selection.rows)?.into_iter().map(|field| field.column).collect();
        let (names, notes) = names::distinct(&columns.iter().map(|column| column.name.clone()).collect::<Vec<_>>());
        columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
        let table = Table { name: selection.rows.name().to_owned(), columns, ..Table::default() };
        Ok(Description { table, notes, ..Description::default() })
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (fields, table) = (self.query_fields(&selection.rows)?, &mut None);
        let read = match &selection.rows {
            Rows::Table(name) => Read::Table(table.insert(self.existing(name)?)),
            Rows::Query { sql, parameters } => Read::Query { sql, parameters, fields: &fields },
        };
        let estimate = if let Read::Table(table) = read { table.estimate } else { None };
        let names = fields.iter().map(|field| field.column.name.clone()).collect();
        let mut filling = Filling::new(names, selection, estimate, cancel, deliver);
        let streamed = self.link.stream(&read, &mut filling);
        self.link.wire().abandoned |= streamed.is_err() || filling.stopped;
        streamed.and_then(|()| filling.finish())
    }

    fn count(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        let Rows::Table(name) = &selection.rows else { return self.count_by_reading(selection, cancel) };
        let table = self.existing(name)?;
        let sql = format!("SELECT {}(*) FROM {}", self.driver.count_function(), self.link.own_rows(&table));
        Ok(self.link.fetch(&sql, &[])?.first().and_then(|record| record.number(0)).unwrap_or(0))
    }

    fn export(&mut self, table: &Verbatim, take: &mut dyn FnMut(Vec<u8>, u64) -> Flow) -> Result<u64> {
        self.link.export(table, take)
    }

    fn identity(&mut self) -> Result<Option<String>> {
        Ok(Some(self.about.text(3).to_owned()))
    }

    fn tables_behind(&mut self, rows: &Rows) -> Result<Vec<String>> {
        uses::tables_behind(self, rows)
    }
}

/// A source outlives the request that opened it, so each request brings its own way of being cancelled. Cancelling
/// costs the connection, and the next request makes another.
pub struct ServerSource {
    driver: &'static dyn Driver,
    login: Login,
    open: Option<(Database, Instant)>,
    cancel: Cancel,
}

impl ServerSource {
    pub fn open(driver: &'static dyn Driver, login: Login, cancel: &Cancel) -> Result<Self> {
        let mut source = Self { driver, login, open: None, cancel: cancel.clone() };
        source.with(Database::require_database).map(|()| source)
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut Database) -> Result<T>) -> Result<T> {
        let kept = self.open.take().and_then(|(mut database, used)| {
            database.link.wire().cancel = self.cancel.clone();
            if used.elapsed() >= LONG_IDLE {
                database.forget();
                database.link.fetch("SELECT 1", &[]).ok()?;
            }
            Some(database)
        });
        let mut database = match kept {
            Some(database) => database,
            None => Database::new(self.driver, self.login.connect(self.driver, Role::Source, &self.cancel)?)?,
        };
        let result = work(&mut database);
        // After an error that is not the server's own, nothing is known of the connection.
        let is_sound = result.as_ref().err().is_none_or(|problem| problem.code.is_some());
        self.open = (is_sound && !database.link.wire().abandoned).then(|| (database, Instant::now()));
        result
    }
}

impl Source for ServerSource {
    fn heed(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        self.with(Database::tables)
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        self.with(|database| database.has_table(name))
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description> {
        self.heed(cancel);
        self.with(|database| Source::describe(database, selection, depth, cancel))
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        self.heed(cancel);
        self.with(|database| database.read(selection, cancel, deliver))
    }

    fn count(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        self.heed(cancel);
        self.with(|database| database.count(selection, cancel))
    }

    fn identity(&mut self) -> Result<Option<String>> {
        self.with(Database::identity)
    }

    fn tables_behind(&mut self, rows: &Rows) -> Result<Vec<String>> {
        self.with(|database| database.tables_behind(rows))
    }
}
