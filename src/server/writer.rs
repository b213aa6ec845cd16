//! Loads rows in segments, each one bulk statement under a savepoint. A segment is kept until the server has taken it,
//! so that a refusal can be traced to its row by halving. While one is loaded on a thread, the next is gathered.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use super::blame::blame;
use super::load::{Stage, all_stored};
use super::options::{CHECK_CONSTRAINTS, KEEP_IDENTITY};
use super::session::Work;
use super::{ForeignKey, Load, PartKind};
use crate::connect::{Savepoint, Target, Writer};
use crate::data::{Batch, Kind, Problem, Result, names};

/// About 14 MB of ordinary rows. A statement costs a few round trips, which this makes up for.
const SEGMENT_BATCHES: usize = 16;
const SEGMENT_BYTES: usize = 2 * SEGMENT_BATCHES * Batch::MAX_BYTES;
const SAVEPOINT: &str = "rowferry_rows";

struct Loader {
    work: Work,
    load: Load,
    keys: Vec<usize>,
    stage: Option<Stage>,
    /// The table's foreign keys that are in force.
    foreign_keys: Vec<ForeignKey>,
    afterwards: Vec<String>,
}

impl Loader {
    fn suspend(&mut self, is_in_the_way: impl Fn(&ForeignKey) -> bool) -> Result<()> {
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
    fn suspend_self_references(&mut self) -> Result<()> {
        self.suspend(|key| key.parent.quoted == key.child.quoted)
    }

    /// Leaves none of the rows if it fails. The outer error means that the transaction has not survived.
    fn attempt(&mut self, rows: &[Batch]) -> Result<Result<()>> {
        let (driver, link) = (self.work.database.driver, self.work.database.link.as_mut());
        let is_direct = self.keys.is_empty() && link.loads_directly(&self.load, rows);
        if !is_direct && self.stage.is_none() {
            self.stage = Some(Stage::create(link, driver, &self.load, &self.keys)?);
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
            [only] if only.rows() == 1 => blame(problem, only, &self.load, self.work.database.driver),
            [first, ..] if let Some(last) = rows.last() => {
                problem.at(format!("between {} and {}", first.position_of(0), last.position_of(last.rows() - 1)))
            }
            _ => problem,
        }
    }

    fn load(&mut self, rows: &[Batch]) -> Result<()> {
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

    fn load_whole(&mut self, batch: &Batch) -> Result<()> {
        const WHOLE: &str = "rowferry_batch";
        let before = (self.work.suspensions.clone(), self.foreign_keys.clone());
        let had_stage = self.stage.is_some();
        self.work.database.link.savepoint(Savepoint::Set, WHOLE)?;
        let loaded = self.load(std::slice::from_ref(batch));
        let link = &mut self.work.database.link;
        if loaded.is_err() && link.savepoint(Savepoint::Undo, WHOLE).is_ok() {
            (self.work.suspensions, self.foreign_keys) = before;
            self.stage.take_if(|_| !had_stage);
        }
        loaded.and(link.savepoint(Savepoint::Release, WHOLE))
    }

    fn finish(&mut self) -> Result<()> {
        let link = &mut self.work.database.link;
        self.stage
            .iter()
            .map(|stage| &stage.drop)
            .chain(&self.afterwards)
            .try_for_each(|sql| link.run(sql).map(drop))?;
        self.work.loaded.push((self.load.table.clone(), self.load.fields.clone()));
        Ok(())
    }
}

struct Background {
    segments: SyncSender<Vec<Batch>>,
    loaded: Receiver<Vec<Batch>>,
    thread: JoinHandle<(Box<Loader>, Result<()>)>,
}

pub struct ServerWriter<'a> {
    /// Where the session's work goes back to.
    home: &'a mut Option<Work>,
    loader: Option<Box<Loader>>,
    background: Option<Background>,
    segment: Vec<Batch>,
    /// The first segments are short, so that the server has work at once.
    segment_batches: usize,
    spare: Vec<Batch>,
    whole_batches: bool,
}

impl<'a> ServerWriter<'a> {
    pub fn new(home: &'a mut Option<Work>, target: &Target) -> Result<Self> {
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
        };
        let afterwards = work.database.link.start_load(&load)?;
        let loader = home.take().map(|work| {
            Box::new(Loader { work, load, keys: target.keys.clone(), stage: None, foreign_keys, afterwards })
        });
        let mut writer = Self {
            home,
            loader,
            background: None,
            segment: Vec::new(),
            segment_batches: 2,
            spare: Vec::new(),
            whole_batches: target.whole_batches,
        };
        let is_later = |key: &ForeignKey| {
            let qualified =
                |name: &String| name.rsplit_once('.').is_some_and(|(_, table)| names::same(table, &key.parent.name));
            target.loaded_later.iter().any(|name| names::same(name, &key.parent.name) || qualified(name))
        };
        writer.loader()?.suspend(is_later).map(|()| writer)
    }

    /// Waits for the thread, if it has the loader.
    fn loader(&mut self) -> Result<&mut Loader> {
        if let Some(Background { segments, thread, .. }) = self.background.take() {
            drop(segments);
            let (loader, result) =
                thread.join().map_err(|_| Problem::destination("an internal error stopped the load"))?;
            self.loader = Some(loader);
            result?;
        }
        self.loader.as_deref_mut().ok_or_else(|| Problem::destination("the load has ended"))
    }

    fn hand_over(&mut self) -> Result<()> {
        self.segment_batches = SEGMENT_BATCHES.min(self.segment_batches * 3 / 2);
        if let Some(mut loader) = self.loader.take() {
            let ((segments, waiting), (done, loaded)) = (mpsc::sync_channel::<Vec<Batch>>(0), mpsc::channel());
            let thread = thread::spawn(move || {
                let result = loader.suspend_self_references().and_then(|()| {
                    // Nobody may be left to reuse the batches.
                    waiting.into_iter().try_for_each(|segment| loader.load(&segment).map(|()| drop(done.send(segment))))
                });
                (loader, result)
            });
            self.background = Some(Background { segments, loaded, thread });
        }
        match &self.background {
            Some(background) if background.segments.send(std::mem::take(&mut self.segment)).is_ok() => {
                self.spare.extend(background.loaded.try_iter().flatten().filter(|batch| batch.bytes() < SEGMENT_BYTES));
                Ok(())
            }
            _ => self.loader().map(drop),
        }
    }
}

impl Writer for ServerWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        if batch.rows() == 0 {
            return Ok(());
        } else if self.whole_batches {
            return self.loader()?.load_whole(batch);
        } else if batch.bytes() >= SEGMENT_BYTES {
            // A huge row is loaded from where it lies.
            let before = std::mem::take(&mut self.segment);
            let loader = self.loader()?;
            loader.suspend_self_references()?;
            return loader.load(&before).and_then(|()| loader.load(std::slice::from_ref(batch)));
        }
        let mut kept = self.spare.pop().unwrap_or_default();
        kept.copy_from(batch);
        self.segment.push(kept);
        let is_full = self.segment.len() >= self.segment_batches
            || self.segment.iter().map(Batch::bytes).sum::<usize>() >= SEGMENT_BYTES;
        if is_full { self.hand_over() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        let last = std::mem::take(&mut self.segment);
        let loader = self.loader()?;
        loader.load(&last).and_then(|()| loader.finish())
    }
}

impl Drop for ServerWriter<'_> {
    fn drop(&mut self) {
        // A failure of the load has been reported, or is overtaken by the one that is dropping this.
        let _ = self.loader();
        *self.home = self.loader.take().map(|loader| loader.work);
    }
}
