//! Runs one step in its unit of work.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::resume::Ledger;
use super::unit::{Unit, Witness, lock};
use super::{Causes, Event, Guess, Progress, Run, Sources, Status, StepReport, copy, guarded, objects, sql};
use crate::connect::{Endpoint, Role, Savepoint};
use crate::data::{Problem, Result, show};
use crate::package::{Bound, Step, TableRole, Task, Transaction};
use crate::store::Mark;

pub const PROGRESS_EVERY: Duration = Duration::from_millis(80);
/// The seconds before each new try after a fault that may pass. A try that commits something starts them over.
const WAITS: [u64; 5] = [1, 2, 4, 8, 15];

/// What the steps of one run share.
pub struct Books<'a> {
    pub ledger: Ledger<'a>,
    /// The connections and tables, in lower case, that this job has created.
    pub created: Mutex<HashSet<(String, String)>>,
    pub published: Mutex<Vec<Endpoint>>,
}

/// What a task needs to run.
pub struct StepContext<'a> {
    pub index: usize,
    pub events: &'a (dyn Fn(Event) + Sync),
    pub bound: &'a Bound,
    pub sources: &'a Sources,
    pub unit: &'a Unit,
    pub guess: Option<&'a Guess>,
    /// The steps after this one in the package, if it shares a transaction with any.
    pub later: &'a [Step],
    pub created: &'a Mutex<HashSet<(String, String)>>,
    pub ledger: &'a Ledger<'a>,
    /// Its mark before it has done anything.
    pub opening: Mark,
    /// An earlier try may have been cut off between making a table and marking that.
    pub may_have_made_table: bool,
    pub progress: &'a dyn Fn(u64, Option<f64>),
}

/// Tells the books of each stage of a commit.
struct Commit<'a> {
    run: Run<'a>,
    books: &'a Books<'a>,
    marks: Vec<(usize, Mark)>,
    has_begun: bool,
}

impl Witness for Commit<'_> {
    fn staged(&mut self) {
        self.has_begun = true;
        self.books.ledger.committing(&self.marks);
    }

    fn published(&mut self, endpoint: &Endpoint) {
        let Run { bound, sources, .. } = self.run;
        sources.forget(&endpoint.location);
        lock(&self.books.published).push(endpoint.clone());
        let is_there: HashSet<&str> = bound
            .endpoints
            .iter()
            .filter(|(_, other)| other.location == endpoint.location || other.location.is_same(&endpoint.location))
            .map(|(name, _)| name.as_str())
            .collect();
        let marks = self.marks.extract_if(.., |(step, _)| is_there.contains(bound.package.steps[*step].task.writes()));
        self.books.ledger.committed(marks.collect());
    }
}

pub fn commit(run: Run, unit: &Unit, books: &Books) -> Result<()> {
    (run.events)(Event::Committing);
    let mut commit = Commit { run, books, marks: std::mem::take(&mut lock(&unit.marks)), has_begun: false };
    let result = unit.commit(run.sources, &mut commit);
    match &result {
        Ok(()) => books.ledger.committed(commit.marks),
        Err(problem) if commit.has_begun && problem.code.is_some() => books.ledger.refused(&commit.marks),
        Err(_) => {}
    }
    result
}

/// The connection and the table, as [`Books::created`] has them.
fn table_made_by(step: &Step) -> Option<(String, String)> {
    let table = match &step.task {
        Task::Sql(task) => {
            task.table.as_ref().filter(|(_, role)| *role != TableRole::Completes).map(|(table, _)| table)
        }
        Task::Copy(copy) => copy.to.table.as_ref().or(copy.from.table.as_ref()),
        Task::Objects(_) => None,
    };
    Some((step.task.writes().to_owned(), table?.to_lowercase()))
}

struct StepRun<'a> {
    run: Run<'a>,
    books: &'a Books<'a>,
    step: &'a Step,
    destination: &'a Endpoint,
    context: StepContext<'a>,
}

impl StepRun<'_> {
    fn savepoint(&self, action: Savepoint) -> Result<()> {
        let wanted = !self.step.rollback_on_failure && self.step.transaction != Transaction::Own;
        if wanted { lock(&*self.context.unit.session(self.destination)?).savepoint(action) } else { Ok(()) }
    }

    fn work(&self, report: &mut StepReport) -> Result<()> {
        let (context, ledger, index) = (&self.context, &self.books.ledger, self.context.index);
        self.savepoint(Savepoint::Set)?;
        let mark = match &self.step.task {
            Task::Copy(task) => copy::run(task, context, report)?,
            Task::Sql(task) => sql::run(task, context, report).map(|()| context.opening.clone())?,
            Task::Objects(task) => objects::run(task, context, report).map(|()| context.opening.clone())?,
        };
        let has_created = table_made_by(self.step).is_some_and(|table| lock(context.created).contains(&table));
        let mark = Mark { is_done: true, has_created, ..mark };
        if ledger.is_held(index) {
            let session = context.unit.session(self.destination)?;
            // Not every server can commit a new table and a row as one, and the table must come first.
            if has_created && matches!(self.step.task, Task::Sql(_)) && self.step.transaction == Transaction::Own {
                lock(&session)
                    .commit_so_far()
                    .map_err(|problem| problem.about(self.destination.label(Role::Destination)))?;
                lock(&self.books.published).push(self.destination.clone());
            }
            ledger.write(index, &mark, lock(&session).as_mut())?;
        }
        self.savepoint(Savepoint::Release).map(|()| lock(&context.unit.marks).push((index, mark)))
    }

    fn attempt(&self, report: &mut StepReport) -> Result<()> {
        let (unit, step) = (self.context.unit, self.step);
        let result = match self.books.ledger.mark(self.context.index).filter(|mark| mark.is_done) {
            Some(mark) => {
                let is_as_it_was =
                    mark.has_created && (mark.stamp == self.context.opening.stamp || step.task.reads().is_some());
                lock(self.context.created).extend(table_made_by(step).filter(|_| is_as_it_was));
                (report.written, report.rejected) = (mark.written(), Causes::after(mark.rejected));
                Ok(())
            }
            None => guarded(|| self.work(report)),
        };
        // A transaction that cannot be put back as it was before the step must not commit.
        if result.is_err() && self.savepoint(Savepoint::Undo).is_err() {
            unit.cancel.cancel();
        }
        let result = result.and_then(|()| {
            if step.transaction == Transaction::Join { Ok(()) } else { commit(self.run, unit, self.books) }
        });
        if result.is_err() && step.transaction == Transaction::Own {
            unit.abort();
        }
        result
    }

    /// A step that has a checkpoint carries on from it after a fault that may pass.
    fn persist(&mut self, report: &mut StepReport) -> Result<()> {
        let (ledger, index, unit) = (&self.books.ledger, self.context.index, self.context.unit);
        let may_retry = ledger.is_held(index) && self.step.transaction == Transaction::Own;
        let (mut reached, mut waits, mut faults) = (ledger.mark(index), WAITS.iter(), 0);
        let mut result = self.attempt(report);
        while let Some(problem) = result.as_ref().err().filter(|problem| may_retry && problem.is_transient) {
            if ledger.mark(index) != reached {
                (reached, waits) = (ledger.mark(index), WAITS.iter());
            }
            let Some(wait) = waits.next().copied().map(Duration::from_secs) else { break };
            (self.run.events)(Event::Retrying { step: index, problem: problem.clone(), wait });
            unit.cancel.sleep(wait)?;
            self.run.sources.forget_all();
            (faults, self.context.may_have_made_table) = (faults + 1, true);
            *report = StepReport {
                name: self.step.name.clone(),
                copied_to: report.copied_to.take(),
                ..StepReport::default()
            };
            let at_destination = |problem: Problem| problem.about(self.destination.label(Role::Destination));
            result = unit
                .session(self.destination)
                .and_then(|session| ledger.reload(index, lock(&session).as_mut()).map_err(at_destination))
                .inspect_err(|_| unit.abort())
                .and_then(|()| self.attempt(report));
        }
        report.notes.extend(
            (faults > 0)
                .then(|| format!("It carried on from its checkpoint after {}.", show::counted(faults, "fault"))),
        );
        result
    }
}

pub fn run_step(run: Run, index: usize, unit: Arc<Unit>, books: &Books) -> StepReport {
    let (step, started) = (&run.bound.package.steps[index], Instant::now());
    let reported = Cell::new(Duration::ZERO);
    let progress = |rows, fraction| {
        let elapsed = started.elapsed();
        if elapsed - reported.get() >= PROGRESS_EVERY {
            reported.set(elapsed);
            (run.events)(Event::Progress { step: index, progress: Progress { rows, fraction, elapsed } });
        }
    };
    let (Run { bound, sources, .. }, ledger) = (run, &books.ledger);
    let (destination, earlier) = (&bound.endpoints[step.task.writes()], ledger.mark(index));
    let context = StepContext {
        index,
        events: run.events,
        bound,
        sources,
        unit: &unit,
        guess: run.guesses.get(&step.name),
        later: if step.transaction == Transaction::Join { &bound.package.steps[index + 1..] } else { &[] },
        created: &books.created,
        ledger,
        opening: Mark { stamp: ledger.stamp(index), ..Mark::default() },
        may_have_made_table: run.start == super::Start::Resume && ledger.is_held(index),
        progress: &progress,
    };
    let mut report = StepReport { name: step.name.clone(), ..StepReport::default() };
    let result = StepRun { run, books, step, destination, context }.persist(&mut report);
    let before = earlier.as_ref().map_or(0, Mark::written);
    if result.is_ok() {
        (report.written, report.earlier) = (report.written.saturating_sub(before), before);
        report.was_done = earlier.is_some_and(|mark| mark.is_done);
    } else if let Some((mark, place)) = ledger.mark(index).zip(report.copied_to.as_ref()) {
        let rows = show::counted(mark.written(), "row");
        report.aftermath =
            Some(format!("{place} holds {rows} of this job, committed. --resume carries on from there."));
        (report.written, report.earlier, report.rejected) =
            (mark.written().saturating_sub(before), before, Causes::after(mark.rejected));
        report.is_partial = true;
    }
    StepReport {
        status: result.map_or_else(Status::Failed, |()| Status::Succeeded),
        elapsed: started.elapsed(),
        ..report
    }
}
