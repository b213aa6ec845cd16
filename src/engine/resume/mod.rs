//! Keeps track of how far each step has come. A destination that takes batches holds the marks itself, and commits them
//! with the rows. For all others they are in the run's journal, which is written on both sides of each commit.

mod checkpoints;
mod identity;
mod record;
mod standing;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

use self::checkpoints::Checkpoints;
use self::record::Past;
pub use self::record::Record;
pub use self::standing::RESTART;
use super::Run;
use super::unit::{Unit, lock};
use crate::connect::options::CREATE_DATABASE;
use crate::connect::{Endpoint, Role, Session};
use crate::data::{Keyword, Problem, Remedy, Result};
use crate::package::{After, Step, Task};
use crate::store::{Entry, Mark};

/// What a run makes of an earlier one of the same job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// From the beginning, unless that would add rows a second time.
    #[default]
    Afresh,
    Resume,
    /// From the beginning, whatever was done.
    Restart,
}

impl Keyword for Start {
    const WORDS: &'static [(&'static str, Self)] =
        &[("afresh", Self::Afresh), ("resume", Self::Resume), ("restart", Self::Restart)];
}

impl Start {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Afresh => "stop if an append is half done",
            Self::Resume => "carry on after what it committed",
            Self::Restart => "from the first row, whatever it did",
        }
    }
}

pub struct Ledger<'a> {
    run: Run<'a>,
    keys: Vec<String>,
    /// By step, as far as they are known to be committed.
    marks: Mutex<Vec<Option<Mark>>>,
    /// The connections that hold their steps' marks.
    holders: HashSet<&'a str>,
    /// By connection, the marks of other jobs that were left half done.
    unfinished: HashMap<&'a str, Vec<Mark>>,
    /// A step that waits for a failure runs for each one.
    answers_failure: Vec<bool>,
    record: &'a Record<'a>,
    pub notes: Vec<String>,
}

fn answers_failure(steps: &[Step]) -> Vec<bool> {
    let mut found: HashSet<&String> = HashSet::new();
    loop {
        let follows =
            |step: &&Step| step.after.iter().any(|(name, how)| *how == After::Failure || found.contains(name));
        let all: HashSet<&String> = steps.iter().filter(follows).map(|step| &step.name).collect();
        if all.len() == found.len() {
            return steps.iter().map(|step| found.contains(&step.name)).collect();
        }
        found = all;
    }
}

impl<'a> Ledger<'a> {
    pub fn open(run: Run<'a>, record: &'a Record<'a>) -> Result<Self> {
        let (steps, job) = (&run.bound.package.steps, identity::job(run.bound));
        let mut ledger = Self {
            run,
            keys: steps.iter().map(|step| identity::key(job, step)).collect(),
            marks: Mutex::default(),
            holders: HashSet::new(),
            unfinished: HashMap::new(),
            answers_failure: answers_failure(steps),
            record,
            notes: Vec::new(),
        };
        let past = record.past(&ledger.keys, if run.start == Start::Resume { usize::MAX } else { 1 });
        let mut marks = vec![None; steps.len()];
        let takes_batches: BTreeSet<&str> =
            steps.iter().filter(|step| run.bound.batch_rows(step).is_some()).map(|step| step.task.writes()).collect();
        let may_hold = |step: &&Step| {
            (past.had_checkpoints || run.start != Start::Afresh) && !matches!(step.task, Task::Objects(_))
        };
        let asked: BTreeSet<&str> =
            steps.iter().filter(may_hold).map(|step| step.task.writes()).chain(takes_batches.clone()).collect();
        let mut units = Vec::new();
        for connection in asked {
            units.extend(
                ledger
                    .consult(connection, takes_batches.contains(connection), &mut marks)?
                    .map(|unit| (connection, unit)),
            );
        }
        let is_resumed = match run.start {
            Start::Resume => ledger.take_up(past, &mut marks)?,
            Start::Afresh => standing::refuse_repeats(run, &marks).map(|()| false)?,
            Start::Restart => false,
        };
        for (connection, unit) in units.into_iter().filter(|_| !is_resumed) {
            ledger.clear(connection, &unit, &marks)?;
        }
        ledger.holders.retain(|connection| is_resumed || takes_batches.contains(connection));
        ledger.marks = Mutex::new(if is_resumed { marks } else { vec![None; steps.len()] });
        ledger.log_steps();
        Ok(ledger)
    }

    fn steps(&self) -> &'a [Step] {
        &self.run.bound.package.steps
    }

    fn destination(&self, step: usize) -> &'a Endpoint {
        &self.run.bound.endpoints[self.steps()[step].task.writes()]
    }

    /// Reads a connection's marks, and gives the unit in which to clear them, if it holds any.
    fn consult(
        &mut self,
        connection: &'a str,
        takes_batches: bool,
        marks: &mut [Option<Mark>],
    ) -> Result<Option<Unit>> {
        let (mut to, unit) = (self.run.bound.endpoints[connection].clone(), Unit::new(self.run.cancel));
        if !to.is_database() || (!takes_batches && !to.is_server() && !to.location.has_content()) {
            return Ok(None);
        } else if !takes_batches {
            to.options.remove(CREATE_DATABASE.key);
        }
        let session = match unit.session(&to) {
            Err(problem) if !takes_batches && problem.remedy == Some(Remedy::Database) => return Ok(None),
            begun => begun?,
        };
        let at_destination = |problem: Problem| problem.about(to.label(Role::Destination));
        let found = Checkpoints::of(lock(&session).as_mut(), &to).read(self.run.cancel).map_err(at_destination)?;
        let is_made = found.is_none() && takes_batches;
        if is_made {
            Checkpoints::of(lock(&session).as_mut(), &to).create().map_err(at_destination)?;
        }
        drop(session);
        // Whoever counts the tables' rows next must not have to wait for this.
        if is_made {
            unit.commit(self.run.sources, &mut ())?;
        }
        unit.abort();
        let (mut found, mut has_marks) = (found.unwrap_or_default(), false);
        for step in (0..marks.len()).filter(|step| self.steps()[*step].task.writes() == connection) {
            marks[step] = found.remove(&self.keys[step]);
            has_marks |= marks[step].is_some();
        }
        let is_in_the_way = |mark: &Mark| !mark.is_done && mark.written() > 0 && self.run.start != Start::Restart;
        self.unfinished.insert(connection, found.into_values().filter(is_in_the_way).collect());
        self.holders.extend((takes_batches || has_marks).then_some(connection));
        Ok(has_marks.then_some(unit))
    }

    /// Adds the journal's marks. Returns whether there is anything to build on.
    fn take_up(&mut self, mut past: Past, marks: &mut [Option<Mark>]) -> Result<bool> {
        // A job that was finished in one transaction has left no checkpoints.
        let has_checkpoints = marks.iter().any(Option::is_some);
        for (at, step) in self.steps().iter().enumerate() {
            let entry = past.steps.remove(&self.keys[at]).filter(|_| !self.destination(at).location.is_stream());
            match entry {
                Some(entry) if !has_checkpoints || !self.is_held(at) => {
                    marks[at] = standing::settle(self.run, step, entry)?
                }
                // The checkpoint may be that of an older run, of another file of the same name.
                Some(Entry::Done { mark, .. })
                    if marks[at].as_ref().is_some_and(|held| held.is_done) && mark.stamp == self.stamp(at) =>
                {
                    marks[at] = Some(mark)
                }
                _ => {}
            }
            marks[at].take_if(|_| standing::has_lost_its_copy(self.run, step));
        }
        let is_done = |at: usize| marks[at].as_ref().is_some_and(|mark| mark.is_done);
        // The copies of a plan may be the same job with and without steps that make and index their tables.
        let is_needless = |at: usize| self.answers_failure[at] || (is_done_with_table(self.steps(), at, &is_done));
        let is_finished = (0..marks.len()).all(|at| is_done(at) || is_needless(at));
        if is_finished && past.is_superseded {
            return Ok(false);
        } else if is_finished {
            let skipped: Vec<usize> =
                (0..marks.len()).filter(|at| !is_done(*at) && !self.answers_failure[*at]).collect();
            skipped.into_iter().for_each(|at| marks[at] = Some(Mark { is_done: true, ..Mark::default() }));
        }
        let afresh = standing::review(self.run, marks, is_finished)?;
        self.notes.extend(afresh.clone().map_or_else(|| standing::outdated(self.run, marks), |why| vec![why]));
        Ok(afresh.is_none())
    }

    fn clear(&self, connection: &str, unit: &Unit, marks: &[Option<Mark>]) -> Result<()> {
        let to = &self.run.bound.endpoints[connection];
        for step in
            (0..marks.len()).filter(|step| marks[*step].is_some() && self.steps()[*step].task.writes() == connection)
        {
            let cleared = Checkpoints::of(lock(&*unit.session(to)?).as_mut(), to).clear(&self.keys[step]);
            cleared.map_err(|problem| problem.about(to.label(Role::Destination)))?;
        }
        unit.commit(self.run.sources, &mut ())
    }

    fn log_steps(&self) {
        self.record.log([Entry::Steps { keys: self.keys.clone(), has_checkpoints: !self.holders.is_empty() }]);
        let inherited = lock(&self.marks).clone().into_iter().enumerate();
        self.record.log(inherited.filter_map(|(at, mark)| {
            Some(Entry::Done { step: self.keys[at].clone(), mark: mark.filter(|mark| mark.is_done)? })
        }));
    }

    /// Whether the step's mark commits with its work.
    pub fn is_held(&self, step: usize) -> bool {
        self.holders.contains(self.steps()[step].task.writes()) && !matches!(self.steps()[step].task, Task::Objects(_))
    }

    pub fn mark(&self, step: usize) -> Option<Mark> {
        lock(&self.marks)[step].clone()
    }

    pub fn unfinished_at(&self, connection: &str) -> Vec<Mark> {
        self.unfinished.get(connection).cloned().unwrap_or_default()
    }

    pub fn stamp(&self, step: usize) -> u64 {
        identity::stamp(self.run.bound, &self.steps()[step], self.run.cancel)
    }

    /// After a lost connection, only the destination knows whether its last commit took effect.
    pub fn reload(&self, step: usize, session: &mut dyn Session) -> Result<()> {
        let found = Checkpoints::of(session, self.destination(step)).read(self.run.cancel)?;
        lock(&self.marks)[step] = found.and_then(|mut marks| marks.remove(&self.keys[step]));
        Ok(())
    }

    /// Writes a mark that the destination holds, to be committed with the rest of the session's work.
    pub fn write(&self, step: usize, mark: &Mark, session: &mut dyn Session) -> Result<()> {
        if self.answers_failure[step] {
            return Ok(());
        }
        let (to, old) = (self.destination(step), self.mark(step));
        let written =
            Checkpoints::of(session, to).advance(&self.keys[step], &self.steps()[step].name, old.as_ref(), mark);
        written.map_err(|problem| problem.about(to.label(Role::Destination)))
    }

    pub fn committing(&self, marks: &[(usize, Mark)]) {
        let mut stamps = HashMap::new();
        self.record.log(marks.iter().filter(|(step, _)| !self.answers_failure[*step] && !self.is_held(*step)).map(
            |(step, mark)| {
                let to = self.destination(*step);
                let renamed =
                    || to.location.path().filter(|path| !to.is_database() || !path.exists()).map(identity::file_stamp);
                let before = *stamps.entry(self.steps()[*step].task.writes()).or_insert_with(renamed);
                Entry::Committing { step: self.keys[*step].clone(), mark: mark.clone(), before }
            },
        ));
    }

    pub fn committed(&self, marks: Vec<(usize, Mark)>) {
        let lasting = || marks.iter().filter(|(step, _)| !self.answers_failure[*step]);
        lasting().for_each(|(step, mark)| lock(&self.marks)[*step] = Some(mark.clone()));
        let done = lasting().filter(|(_, mark)| mark.is_done);
        self.record.log(done.map(|(step, mark)| Entry::Done { step: self.keys[*step].clone(), mark: mark.clone() }));
    }

    pub fn refused(&self, marks: &[(usize, Mark)]) {
        self.record.log(marks.iter().map(|(step, _)| Entry::Undone { step: self.keys[*step].clone() }));
    }
}

/// Whether it only makes or completes a table whose rows have all been loaded.
fn is_done_with_table(steps: &[Step], at: usize, is_done: &dyn Fn(usize) -> bool) -> bool {
    let Task::Sql(crate::package::SqlTask { table: Some((table, role)), .. }) = &steps[at].task else { return false };
    let loads =
        |other: &usize| matches!(&steps[*other].task, Task::Copy(copy) if copy.to.table.as_ref() == Some(table));
    *role != crate::package::TableRole::Completes && (0..steps.len()).filter(loads).any(is_done)
}
