use std::sync::Arc;

use super::catalog::Database;
use super::foreign_keys::Suspensions;
use super::provider::NewDatabase;
use super::writer::ServerWriter;
use super::{Field, ForeignKey, ServerTable};
use crate::catalog::{Table, Verbatim};
use crate::connect::{Deliver, ReadSummary, Savepoint, Selection, Session, Source, Target, Writer};
use crate::data::{Cancel, OwnedValue, Problem, Result};
use crate::files::copy_by_spool;
use crate::sql::ddl;

/// One transaction on one connection. A writer borrows it, and takes it to a thread of its own.
pub struct Work {
    pub database: Database,
    pub suspensions: Suspensions,
    /// The columns that were given values, whose sequences may have to move on.
    pub loaded: Vec<(Arc<ServerTable>, Vec<Field>)>,
    /// A step may be undone by itself, which only this connection's work can be.
    pub undoes_steps: bool,
}

pub struct ServerSession {
    // Declared before `new_database`, so that the connection closes before that is dropped.
    work: Option<Work>,
    before_step: Suspensions,
    new_database: Option<NewDatabase>,
}

impl ServerSession {
    pub fn begin(mut database: Database, new_database: Option<NewDatabase>) -> Result<Self> {
        database.link.begin()?;
        Ok(Self { work: Some(Work::on(database)), before_step: Suspensions::default(), new_database })
    }

    fn work(&mut self) -> Result<&mut Work> {
        self.work.as_mut().ok_or_else(|| Problem::destination("an internal error ended the connection"))
    }
}

impl Work {
    pub fn on(database: Database) -> Self {
        Self { database, suspensions: Suspensions::default(), loaded: Vec::new(), undoes_steps: false }
    }

    pub fn writable(&mut self, name: &str) -> Result<Arc<ServerTable>> {
        let table = self.database.existing(name)?;
        if table.is_view {
            return Err(Problem::destination(format!("{name} is a view")).fix("Copy into one of its tables."));
        }
        Ok(table)
    }

    fn referring(&mut self, table: &ServerTable) -> Result<Vec<ForeignKey>> {
        let keys = self.database.foreign_keys(table)?;
        Ok(keys.into_iter().filter(|key| key.parent.is(table)).collect())
    }
}

impl Session for ServerSession {
    fn describe(&mut self, table: &str) -> Result<Option<Table>> {
        Ok(self.work()?.database.table(table)?.map(|found| found.table.clone()))
    }

    fn make_way(&mut self, table: &str) -> Result<()> {
        let Database { driver, link, .. } = &mut self.work()?.database;
        match driver.split(table).0 {
            Some(schema) if link.fetch(link.catalog().schema, &[&schema])?.is_empty() => {
                link.run(&format!("CREATE SCHEMA {}", driver.quote(&schema))).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        let sql = ddl::create_table(self.work()?.database.driver, table);
        self.execute(&sql, &[]).map(drop)
    }

    fn drop_table(&mut self, name: &str) -> Result<()> {
        let work = self.work()?;
        let table = work.writable(name)?;
        let mut referring = work.referring(&table)?;
        referring.retain(|key| !key.child.is(&table));
        for key in referring.iter().filter(|key| work.database.link.key_switch(key).is_some()).collect::<Vec<_>>() {
            work.suspensions.suspend(&mut work.database, key)?;
        }
        work.suspensions.forget_child(&table.table.name);
        work.loaded.retain(|(loaded, _)| loaded.quoted != table.quoted);
        work.database.forget();
        work.database.link.drop_table(&table, &referring)
    }

    fn empty(&mut self, name: &str) -> Result<()> {
        let work = self.work()?;
        let table = work.writable(name)?;
        work.referring(&table)?.iter().try_for_each(|key| work.suspensions.suspend(&mut work.database, key))?;
        work.database.link.turn_to(name);
        work.database.link.empty(&table)
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        self.work()?;
        Ok(Box::new(ServerWriter::new(&mut self.work, target)?))
    }

    fn execute(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<u64> {
        let database = &mut self.work()?.database;
        database.forget();
        database.link.script(sql, parameters)
    }

    fn change_rows(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<u64> {
        self.work()?.database.link.script(sql, parameters)
    }

    fn commit_so_far(&mut self) -> Result<()> {
        self.stage()?;
        let database = &mut self.work()?.database;
        // As in `publish`. Whatever comes next notices a cancel.
        let cancel = std::mem::take(&mut database.link.wire().cancel);
        let committed = database.link.commit().and_then(|()| database.link.begin());
        database.link.wire().cancel = cancel;
        committed.map(|()| database.forget_hidden())
    }

    fn apply(&mut self, sql: &str) -> Result<()> {
        let database = &mut self.work()?.database;
        database.forget();
        database.link.run(sql).map(drop)
    }

    fn checkpoint(&mut self, is_needed: bool) -> Result<()> {
        self.work()?.database.link.checkpoint(is_needed)
    }

    fn import(&mut self, table: &Verbatim, pieces: &mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<u64> {
        let link = &mut self.work()?.database.link;
        link.import(table, pieces)?;
        Ok(link.fetch(&table.count, &[])?.first().and_then(|record| record.number(0)).unwrap_or(0))
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        let before_step = self.before_step.clone();
        let work = self.work()?;
        work.undoes_steps = true;
        work.database.link.mark_step(action)?;
        match action {
            Savepoint::Set => self.before_step = work.suspensions.clone(),
            Savepoint::Release => {}
            Savepoint::Undo => {
                work.suspensions = before_step;
                work.database.forget();
            }
        }
        Ok(())
    }

    fn as_source(&mut self) -> Option<&mut dyn Source> {
        Some(&mut self.work.as_mut()?.database)
    }

    fn copy_within(&mut self, from: &Selection, to: &Target, cancel: &Cancel, prepare: Deliver) -> Result<ReadSummary> {
        copy_by_spool(self, from, to, cancel, prepare)
    }

    fn stage(&mut self) -> Result<()> {
        let Work { database, suspensions, loaded, .. } = self.work()?;
        database.link.settle()?;
        suspensions.restore(database)?;
        // Last of all, because a sequence does not move back with the transaction.
        for (table, fields) in loaded.drain(..) {
            database.link.turn_to(&table.table.name);
            database.link.advance_sequences(&table, &fields)?;
        }
        database.link.prepare_commit()
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        let link = &mut self.work()?.database.link;
        // From here on, cutting it off would leave the outcome unknown.
        link.wire().cancel = Cancel::default();
        let committed = link.commit();
        let is_unknown = committed.as_ref().is_err_and(|problem| problem.code.is_none());
        self.new_database.iter_mut().for_each(|new| new.kept = committed.is_ok() || is_unknown);
        committed.map_err(|problem| {
            if is_unknown {
                problem.fix("This was during the commit, which may have taken effect. Look before you run it again.")
            } else {
                problem
            }
        })
    }
}
