//! Loads segments of rows, each by one bulk statement under a savepoint. A segment is kept until the server has taken
//! it, so that a refusal can be traced to its row by halving.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use std::time::Instant;

use super::blame::blame;
use super::catalog::Database;
use super::load::{Stage, all_stored};
use super::options::{CHECK_CONSTRAINTS, KEEP_IDENTITY, TABLE_LOCK};
use super::session::Work;
use super::suspects::Suspects;
use super::trial::Trial;
use super::{ForeignKey, Load, PartKind, Shared};
use crate::connect::{Savepoint, Target};
use crate::data::{Batch, Kind, Problem, Result, names};

const SAVEPOINT: &str = "rowferry_rows";

pub struct Loader {
    pub work: Work,
    load: Load,
    keys: Vec<usize>,
    stage: Option<Stage>,
    /// Prepared when a batch is first refused. Inside, nothing if the server cannot be asked.
    suspects: Option<Option<Suspects>>,
    /// The table's foreign keys that are in force.
    foreign_keys: Vec<ForeignKey>,
    afterwards: Vec<String>,
    /// A second connection that loads the same table.
    helper: Option<Box<Self>>,
    /// See [`Shared::may_contend`].
    may_contend: bool,
}

impl Loader {
    /// Takes the session's work, unless it fails.
    pub fn new(home: &mut Option<Work>, target: &Target) -> Result<Self> {
        let work = home.as_mut().expect("the session has checked");
        let table = work.writable(&target.table)?;
        let finder = names::Finder::new(table.table.column_names());
        let (mut fields, mut sources) = (Vec::new(), Vec::new());
        for (at, name) in target.columns.iter().enumerate() {
            let field = finder.find(name).map(|found| &table.fields[found]);
            let field = field.ok_or_else(|| Problem::destination(format!("{} has no column {name}", target.table)))?;
            if !field.column.identity || target.options.flag(&KEEP_IDENTITY) || target.keys.contains(&at) {
                fields.push(field.clone());
                sources.push(at);
            }
        }
        let checks_keys = target.options.flag(&CHECK_CONSTRAINTS) && table.parts(PartKind::Foreign).next().is_some();
        let mut foreign_keys = if checks_keys { work.database.foreign_keys(&table)? } else { Vec::new() };
        foreign_keys.retain(|key| key.child.is(&table) && key.enforced);
        let load = Load {
            quoted: table.quoted.clone(),
            table,
            is_stage: false,
            fields,
            sources,
            options: target.options.clone(),
            is_being_built: target.is_being_built,
        };
        let afterwards = work.database.link.start_load(&load)?;
        let work = home.take().expect("the session has checked");
        Ok(Self {
            work,
            load,
            keys: target.keys.clone(),
            stage: None,
            suspects: None,
            foreign_keys,
            afterwards,
            helper: None,
            may_contend: false,
        })
    }

    /// Brings in a second connection, if the table is new and nothing in it depends on the order of its rows. That has to
    /// be before the first of them.
    pub fn seek_helper(&mut self) -> Result<()> {
        let (table, Work { database, undoes_steps, .. }) = (&self.load.table, &mut self.work);
        let is_bare = table.parts.iter().all(|part| part.kind == PartKind::Grant)
            && table.fields.iter().all(|field| !field.column.has_default);
        let is_plain_load = self.keys.is_empty() && !self.load.options.flag(&TABLE_LOCK) && !*undoes_steps;
        if !is_bare || !is_plain_load || !database.link.loads_directly(&self.load, &[]) {
            return Ok(());
        }
        let Some(Shared { mut link, quoted, afterwards, may_contend }) = database.link.share(&self.load)? else {
            return Ok(());
        };
        (self.load.quoted, self.may_contend) = (quoted, may_contend);
        self.afterwards.extend(afterwards);
        link.begin()?;
        link.start_load(&self.load)?;
        self.helper = Some(Box::new(Self {
            work: Work::on(Database::new(database.driver, link)?),
            load: self.load.clone(),
            keys: Vec::new(),
            stage: None,
            suspects: None,
            foreign_keys: Vec::new(),
            afterwards: Vec::new(),
            helper: None,
            may_contend: false,
        }));
        Ok(())
    }

    /// Loads segments until they end or one fails, and hands each back.
    pub fn load_all(&mut self, waiting: Receiver<Vec<Batch>>, done: &Sender<Vec<Batch>>) -> Result<()> {
        self.suspend_self_references()?;
        let (waiting, has_failed) = (Mutex::new(waiting.into_iter().enumerate()), AtomicBool::new(false));
        let next = || waiting.lock().ok()?.next().filter(|_| !has_failed.load(Ordering::Relaxed));
        // `goes_on` hears how many seconds each row of a segment took.
        let first_failure = |loader: &mut Self, goes_on: &mut dyn FnMut(f64) -> bool| {
            while let Some((number, segment)) = next() {
                let (started, rows) = (Instant::now(), segment.iter().map(Batch::rows).sum::<usize>());
                let loaded = loader.load(&segment);
                // Nobody may be left to reuse the batches.
                let _ = done.send(segment);
                if let Err(problem) = loaded {
                    has_failed.store(true, Ordering::Relaxed);
                    return Some((number, problem));
                } else if !goes_on(started.elapsed().as_secs_f64() / rows as f64) {
                    break;
                }
            }
            None
        };
        let (mut helper, mut trial) = (self.helper.take(), Trial::default());
        let first = if self.may_contend { first_failure(self, &mut |time| trial.needs_more_alone(time)) } else { None };
        let failures = thread::scope(|scope| {
            let helping = helper.as_deref_mut().map(|helper| {
                // It commits while the other is still at work.
                scope.spawn(|| {
                    first_failure(helper, &mut |time| trial.is_of_help(time))
                        .or_else(|| Some((usize::MAX, helper.work.database.link.checkpoint(true).err()?)))
                })
            });
            [
                first,
                first_failure(self, &mut |_| true),
                helping.and_then(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))),
            ]
        });
        self.helper = helper;
        failures.into_iter().flatten().min_by_key(|(number, _)| *number).map_or(Ok(()), |(_, problem)| Err(problem))
    }

    pub fn suspend(&mut self, is_in_the_way: impl Fn(&ForeignKey) -> bool) -> Result<()> {
        let Work { database, suspensions, .. } = &mut self.work;
        for key in self.foreign_keys.extract_if(.., |key| key.may_alter && is_in_the_way(key)) {
            suspensions.suspend(database, &key)?;
        }
        if !suspensions.needs_telling(&self.load.table.table.name) {
            return Ok(());
        }
        // Where keys cannot be suspended one by one, all of the table's are.
        self.foreign_keys.drain(..).try_for_each(|key| suspensions.suspend(database, &key))?;
        database.link.uncheck_keys()
    }

    /// Within one statement, a row may refer to one further on. Across two it may not.
    pub fn suspend_self_references(&mut self) -> Result<()> {
        self.suspend(|key| key.parent.quoted == key.child.quoted)
    }

    /// Leaves none of the rows if it fails. The outer error means that the transaction has not survived.
    fn attempt(&mut self, rows: &[Batch]) -> Result<Result<()>> {
        let (driver, link) = (self.work.database.driver, self.work.database.link.as_mut());
        let is_direct = self.keys.is_empty() && link.loads_directly(&self.load, rows);
        if !is_direct && self.stage.is_none() {
            self.stage = Some(Stage::create(link, driver, &self.load, &self.keys, "rowferry_stage")?);
        }
        link.savepoint(Savepoint::Set, SAVEPOINT)?;
        let loaded = match self.stage.as_ref().filter(|_| !is_direct) {
            Some(stage) => stage.apply(link, rows),
            None => link.load(&self.load, rows).and_then(|stored| all_stored(stored, rows)),
        };
        match loaded {
            Ok(()) => link.savepoint(Savepoint::Release, SAVEPOINT).map(Ok),
            Err(problem) if problem.kind != Kind::Value => Err(problem),
            Err(problem) => match link
                .savepoint(Savepoint::Undo, SAVEPOINT)
                .and_then(|()| link.savepoint(Savepoint::Release, SAVEPOINT))
            {
                Ok(()) => Ok(Err(problem)),
                Err(_) => Err(self.place(problem, rows)),
            },
        }
    }

    fn place(&self, problem: Problem, rows: &[Batch]) -> Problem {
        match rows {
            [only] if only.rows() == 1 => {
                blame(problem, only, &self.load, self.work.database.driver, !self.keys.is_empty())
            }
            [first, ..] if let Some(last) = rows.last() => {
                problem.at(format!("between {} and {}", first.position_of(0), last.position_of(last.rows() - 1)))
            }
            _ => problem,
        }
    }

    pub fn load(&mut self, rows: &[Batch]) -> Result<()> {
        if rows.is_empty() || self.attempt(rows)?.is_ok() {
            return Ok(());
        }
        self.suspend_self_references()?;
        let mut all = Batch::default();
        rows.iter().for_each(|batch| all.extend_from(batch, usize::MAX));
        self.load_halves(&all)
    }

    /// Loads as many of the rows as come before the first that is refused.
    fn load_halves(&mut self, rows: &Batch) -> Result<()> {
        for half in [0..rows.rows() / 2, rows.rows() / 2..rows.rows()].into_iter().filter(|half| !half.is_empty()) {
            let mut part = [Batch::default()];
            part[0].extend_with(rows, half);
            match self.attempt(&part)? {
                Ok(()) => {}
                Err(problem) if part[0].rows() == 1 => return Err(self.place(problem, &part)),
                Err(_) => self.load_halves(&part[0])?,
            }
        }
        Ok(())
    }

    pub fn load_whole(&mut self, batch: &Batch) -> Result<()> {
        let (rows, keys) = (std::slice::from_ref(batch), self.foreign_keys.len());
        // The transaction has not survived, so no other row may be tried.
        let fatal = |problem: Problem| problem.as_kind(Kind::Destination);
        let Err(problem) = self.attempt(rows).map_err(fatal)? else { return Ok(()) };
        self.suspend_self_references().map_err(fatal)?;
        if self.foreign_keys.len() < keys { self.load_whole(batch) } else { Err(self.place(problem, rows)) }
    }

    /// See [`crate::connect::Writer::suspects`]. It is only a short cut, so a server that refuses it is not asked again.
    pub fn suspects(&mut self, batch: &Batch) -> Result<Vec<usize>> {
        let database = &mut self.work.database;
        if matches!(self.suspects, Some(None)) {
            return Ok(Vec::new());
        }
        database.link.savepoint(Savepoint::Set, SAVEPOINT)?;
        let known = self.suspects.replace(None).flatten();
        let was_prepared = known.is_some();
        let prepared = if was_prepared {
            Ok(known)
        } else {
            Suspects::prepare(database, &self.load, &self.foreign_keys, !self.keys.is_empty())
        };
        let found = prepared.and_then(|prepared| {
            let found = prepared.as_ref().map_or(Ok(Vec::new()), |suspects| suspects.find(database, batch));
            self.suspects = Some(prepared.filter(|_| found.is_ok() || was_prepared));
            found
        });
        match &found {
            Err(problem) if problem.code.is_none() || problem.is_transient => return found,
            Err(_) => database.link.savepoint(Savepoint::Undo, SAVEPOINT)?,
            Ok(_) => {}
        }
        database.link.savepoint(Savepoint::Release, SAVEPOINT).map(|()| found.unwrap_or_default())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.helper = None;
        let link = &mut self.work.database.link;
        self.stage
            .iter()
            .chain(self.suspects.iter().flatten().map(|suspects| &suspects.stage))
            .map(|stage| &stage.drop)
            .chain(&self.afterwards)
            .try_for_each(|sql| link.run(sql).map(drop))?;
        self.work
            .loaded
            .extend((!self.load.is_being_built).then(|| (self.load.table.clone(), self.load.fields.clone())));
        Ok(())
    }
}
