use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use rusqlite::config::DbConfig;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, OpenFlags};

use super::errors::writing;
use super::foreign_keys::ForeignKeys;
use super::read::SqliteSource;
use super::types::{self, SqliteDialect};
use super::write::{SqliteWriter, bind_parameters, helper_index};
use super::{catalog, connect, exact, watch};
use crate::catalog::Table;
use crate::connect::options::FIRE_TRIGGERS;
use crate::connect::{Deliver, ReadSummary, Savepoint, Selection, Session, Source, Target, Writer};
use crate::data::{Cancel, DataType, OwnedValue, Problem, Result};
use crate::sql::script::{check_marks, own_transaction};
use crate::sql::{Dialect, ddl};
use crate::stream::{Location, Output};

pub struct SqliteSession {
    // Declared before `new_file`, so that the connection closes before the file is removed.
    source: SqliteSource,
    /// A database that does not exist yet is built under another name.
    new_file: Option<Output>,
    foreign_keys: ForeignKeys,
    is_scratch: bool,
    /// The index that an upsert in batches keeps until its last one.
    helper_index: Option<String>,
}

impl SqliteSession {
    pub fn begin(path: &Path, cancel: &Cancel) -> Result<Self> {
        Output::check(path)?;
        let new_file = if path.exists() { None } else { Some(Output::create(&Location::File(path.to_owned()))?) };
        let staged = new_file.as_ref().and_then(Output::staged).map(|file| file.path());
        let open = || {
            let mut connection = connect(staged.unwrap_or(path), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            if staged.is_some() {
                // Nobody sees this file until it has been synced and renamed, so it needs no journal on disk.
                connection.execute_batch(
                    "PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF",
                )?;
            }
            connection.execute_batch("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE")?;
            watch(&mut connection, cancel).map(|()| connection)
        };
        let mut source = SqliteSource::new(open().map_err(writing)?);
        source.standing = cancel.clone();
        Ok(Self { source, new_file, foreign_keys: ForeignKeys::default(), is_scratch: false, helper_index: None })
    }

    /// An empty name gives a private database that spills to an unlinked file.
    pub fn scratch() -> Result<Self> {
        let connection = Connection::open("").map_err(writing)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).map_err(writing)?;
        exact::install(&connection).and_then(|()| connection.execute_batch("BEGIN")).map_err(writing)?;
        let mut source = SqliteSource::new(connection);
        source.decimals_only = true;
        Ok(Self { source, new_file: None, foreign_keys: ForeignKeys::default(), is_scratch: true, helper_index: None })
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.source.connection.execute_batch(sql).map_err(writing)
    }

    fn prepare_to_change(&mut self, table: &str) -> Result<Table> {
        self.foreign_keys.watch(&self.source.connection, table)?;
        self.existing(table)
    }

    fn existing(&mut self, table: &str) -> Result<Table> {
        self.describe(table)?.ok_or_else(|| Problem::destination(format!("there is no table called {table}")))
    }

    fn fire_triggers(&self, is_on: bool) -> Result<()> {
        self.source.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, is_on).map(drop).map_err(writing)
    }

    /// `changed` is filled, as each statement is prepared, with the tables that it will change.
    fn run_script(&mut self, sql: &str, mut parameters: &[OwnedValue], changed: &Receiver<String>) -> Result<()> {
        let mut statements = rusqlite::Batch::new(&self.source.connection, sql);
        while let Some(mut statement) = statements.next().map_err(writing)? {
            for table in changed.try_iter().filter(|table| !table.starts_with("sqlite_")).collect::<Vec<_>>() {
                self.foreign_keys.watch(&self.source.connection, &table)?;
            }
            parameters = &parameters[bind_parameters(&mut statement, parameters)?..];
            let mut rows = statement.raw_query();
            while rows.next().map_err(writing)?.is_some() {}
        }
        check_marks(0, parameters.len())
    }
}

impl Session for SqliteSession {
    fn describe(&mut self, table: &str) -> Result<Option<Table>> {
        catalog::structure(&self.source.connection, table).map_err(writing)
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        let mut table = table.clone();
        for column in table.columns.iter_mut().filter(|_| self.is_scratch) {
            let native = SqliteDialect.native_type(column.data_type);
            column.native = match column.data_type {
                _ if types::is_long_decimal(&native) => Some(format!("{native} COLLATE {}", exact::COLLATION)),
                DataType::Decimal { precision, scale } => Some(format!("{}({precision},{scale})", types::REAL_DECIMAL)),
                _ => None,
            };
            self.source.decimals_only &= column.data_type != DataType::Float;
        }
        self.run(&ddl::create_table(&SqliteDialect, &table))
    }

    fn drop_table(&mut self, table: &str) -> Result<()> {
        self.prepare_to_change(table)?;
        self.run(&format!("DROP TABLE {}", SqliteDialect.quote(table)))
    }

    /// Like TRUNCATE elsewhere it fires no triggers, which could delete from other tables.
    fn empty(&mut self, table: &str) -> Result<()> {
        self.prepare_to_change(table)?;
        self.fire_triggers(false)?;
        let emptied = self.run(&format!("DELETE FROM {}", SqliteDialect.quote(table)));
        self.fire_triggers(true).and(emptied)
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        let refers_to_itself =
            |table: &Table| table.parents.iter().any(|parent| crate::data::names::same(parent, &table.name));
        let is_checked_by_row =
            target.is_batched && target.keys.is_empty() && !refers_to_itself(&self.existing(&target.table)?);
        self.helper_index = (target.is_batched && !target.keys.is_empty()).then(|| helper_index(target));
        let table = if target.may_have_orphans || is_checked_by_row {
            self.existing(&target.table)?
        } else {
            self.prepare_to_change(&target.table)?
        };
        self.fire_triggers(target.options.flag(&FIRE_TRIGGERS))?;
        Ok(Box::new(SqliteWriter::new(&self.source.connection, &table, target)?))
    }

    fn execute(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<u64> {
        let (changes, changed) = mpsc::channel();
        let supervise = move |context: AuthContext| match context.action {
            AuthAction::Transaction { .. } => Authorization::Deny,
            AuthAction::Insert { table_name }
            | AuthAction::Update { table_name, .. }
            | AuthAction::Delete { table_name } => {
                changes.send(table_name.to_owned()).map_or(Authorization::Deny, |()| Authorization::Allow)
            }
            _ => Authorization::Allow,
        };
        let before = self.source.connection.total_changes();
        self.source.connection.authorizer(Some(supervise)).map_err(writing)?;
        let ran = self.run_script(sql, parameters, &changed);
        self.source.connection.authorizer(None::<fn(AuthContext) -> Authorization>).map_err(writing)?;
        match ran {
            Err(problem) if problem.message == "not authorized" => Err(own_transaction()),
            other => other.map(|()| self.source.connection.total_changes() - before),
        }
    }

    fn change_rows(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<u64> {
        let mut statement = self.source.connection.prepare(sql).map_err(writing)?;
        bind_parameters(&mut statement, parameters)?;
        statement.raw_execute().map(|rows| rows as u64).map_err(writing)
    }

    fn commit_so_far(&mut self) -> Result<()> {
        std::mem::take(&mut self.foreign_keys).check(&self.source.connection)?;
        self.run("COMMIT; BEGIN IMMEDIATE")
    }

    fn apply(&mut self, sql: &str) -> Result<()> {
        self.run(sql)
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        self.run(match action {
            Savepoint::Set => "SAVEPOINT step",
            Savepoint::Release => "RELEASE step",
            Savepoint::Undo => "ROLLBACK TO step; RELEASE step",
        })
    }

    fn as_source(&mut self) -> Option<&mut dyn Source> {
        Some(&mut self.source)
    }

    fn copy_within(&mut self, from: &Selection, to: &Target, cancel: &Cancel, prepare: Deliver) -> Result<ReadSummary> {
        let table = self.prepare_to_change(&to.table)?;
        let mut writer = Box::new(SqliteWriter::new(&self.source.connection, &table, to)?);
        let summary = self.source.stream(from, cancel, &mut |batch| {
            let flow = prepare(batch)?;
            writer.write(batch).map(|()| flow)
        })?;
        writer.finish().map(|()| summary)
    }

    fn stage(&mut self) -> Result<()> {
        self.helper_index.take().into_iter().try_for_each(|name| self.run(&format!("DROP INDEX IF EXISTS {name}")))?;
        self.foreign_keys.check(&self.source.connection)?;
        if self.new_file.is_some() {
            self.run("COMMIT")?;
        }
        self.new_file.as_mut().map_or(Ok(()), Output::sync)
    }

    fn publish(self: Box<Self>) -> Result<()> {
        let Some(new_file) = self.new_file else {
            return self.source.connection.execute_batch("COMMIT").map_err(writing);
        };
        drop(self.source);
        new_file.publish()
    }
}
