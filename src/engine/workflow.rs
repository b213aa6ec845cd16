//! Decides which steps run, when, and in which unit of work.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use super::resume::{Ledger, Record};
use super::step::{Books, commit, run_step};
use super::unit::{Unit, lock};
use super::{Event, Guess, Outcome, Report, Sources, Start, Status, StepReport};
use crate::connect::{Endpoint, Role};
use crate::data::{Cancel, Kind, Problem};
use crate::package::{After, Bound, Step, Transaction};

const DEFAULT_PARALLEL: usize = 4;

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub bound: &'a Bound,
    pub sources: &'a Sources,
    pub cancel: &'a Cancel,
    pub events: &'a (dyn Fn(Event) + Sync),
    pub start: Start,
    /// By step name, for steps planned from a table's head.
    pub guesses: &'a HashMap<String, Guess>,
}

/// The places that a step reads and writes. Connections to one file are one place.
#[derive(Clone, Copy)]
struct Uses {
    reads: Option<usize>,
    writes: usize,
}

impl Uses {
    fn touches(self, place: usize) -> bool {
        self.writes == place || self.reads == Some(place)
    }
}

/// The package's transaction, and the steps and places in it.
struct Open {
    unit: Arc<Unit>,
    steps: Vec<usize>,
    places: HashSet<usize>,
    failed: bool,
}

struct Scheduler<'a> {
    run: Run<'a>,
    steps: &'a [Step],
    after: Vec<Vec<(usize, After)>>,
    uses: Vec<Uses>,
    places: Vec<&'a Endpoint>,
    report: Report,
    waiting: Vec<usize>,
    running: Vec<usize>,
    open: Option<Open>,
    /// Set by a rollback: joined steps that are not part of a failure branch no longer run.
    rolled_back: bool,
    in_failure_branch: Vec<bool>,
    /// Steps that did not run because one before them failed.
    cut_off: Vec<bool>,
    stop: Cancel,
    books: &'a Books<'a>,
}

pub fn run(run: Run) -> Report {
    let record = Record::of_package(run.bound, run.start, run.sources);
    let mut report = run_recorded(run, &record);
    record.end(&mut report);
    report
}

pub fn run_recorded(run: Run, record: &Record) -> Report {
    let started = Instant::now();
    let books = match super::guarded(|| Ledger::open(run, record)) {
        Ok(ledger) => Books { ledger, created: Mutex::default(), published: Mutex::default() },
        Err(problem) => return Report::stopped_by(problem),
    };
    let mut scheduler = Scheduler::new(run, &books);
    std::thread::scope(|scope| {
        let (done, finished) = mpsc::channel();
        loop {
            while let Some((index, unit)) = scheduler.start_next() {
                let (done, books) = (done.clone(), &books);
                scope.spawn(move || done.send((index, run_step(run, index, unit, books))).is_ok());
            }
            if !scheduler.running.is_empty() {
                let (index, report) = finished.recv().expect("a sender is kept");
                scheduler.end(index, report);
            } else if !scheduler.unblock() {
                break;
            }
        }
    });
    Report { notes: books.ledger.notes.clone(), ..scheduler.finish(started.elapsed()) }
}

impl<'a> Scheduler<'a> {
    fn new(run: Run<'a>, books: &'a Books<'a>) -> Self {
        let steps = &run.bound.package.steps;
        let positions: HashMap<&str, usize> =
            steps.iter().enumerate().map(|(index, step)| (step.name.as_str(), index)).collect();
        let (mut places, mut known) = (Vec::<&Endpoint>::new(), HashMap::new());
        let mut place = |connection: &'a str| {
            *known.entry(connection).or_insert_with(|| {
                let endpoint = &run.bound.endpoints[connection];
                let same = |other: &&Endpoint| {
                    other.location == endpoint.location || other.location.is_same(&endpoint.location)
                };
                places.iter().position(same).unwrap_or_else(|| {
                    places.push(endpoint);
                    places.len() - 1
                })
            })
        };
        Self {
            run,
            steps,
            after: steps
                .iter()
                .map(|step| step.after.iter().map(|(name, how)| (positions[name.as_str()], *how)).collect())
                .collect(),
            uses: steps
                .iter()
                .map(|step| Uses { reads: step.task.reads().map(&mut place), writes: place(step.task.writes()) })
                .collect(),
            places,
            report: Report {
                steps: steps
                    .iter()
                    .map(|step| StepReport { name: step.name.clone(), ..StepReport::default() })
                    .collect(),
                ..Report::default()
            },
            waiting: (0..steps.len()).collect(),
            running: Vec::new(),
            open: None,
            rolled_back: false,
            in_failure_branch: vec![false; steps.len()],
            cut_off: vec![false; steps.len()],
            stop: run.cancel.child(),
            books,
        }
    }

    fn joins(&self, index: usize) -> bool {
        self.steps[index].transaction != Transaction::Own
    }

    /// Whether the step's constraints are met; nothing while that is still open.
    fn is_due(&self, index: usize) -> Option<bool> {
        let mut due = true;
        for (before, how) in &self.after[index] {
            due &= match &self.report.steps[*before].status {
                Status::Waiting | Status::Running => return None,
                Status::Succeeded => *how != After::Failure,
                Status::Failed(problem) => *how != After::Success && problem.kind != Kind::Cancelled,
                Status::NotRun => false,
            };
        }
        Some(due && !self.stop.is_cancelled())
    }

    fn is_free(&self, index: usize) -> bool {
        let uses = self.uses[index];
        let clashes = |other: &usize| {
            let commits = [index, *other].iter().any(|step| self.steps[*step].transaction == Transaction::Commit);
            let shared = self.joins(index) && self.joins(*other);
            let is_exclusive = |place: usize| {
                shared || self.places[place].capabilities().single_writer || !self.places[place].is_database()
            };
            let blocks = |writer: Uses, user: Uses| user.touches(writer.writes) && is_exclusive(writer.writes);
            blocks(uses, self.uses[*other]) || blocks(self.uses[*other], uses) || (shared && commits)
        };
        let held =
            |open: &Open| open.failed || (!self.joins(index) && open.places.iter().any(|place| uses.touches(*place)));
        !self.running.iter().any(clashes) && !self.open.as_ref().is_some_and(held)
    }

    fn start_next(&mut self) -> Option<(usize, Arc<Unit>)> {
        let mut at = 0;
        while at < self.waiting.len()
            && self.running.len() < self.run.bound.package.max_parallel.unwrap_or(DEFAULT_PARALLEL)
        {
            let index = self.waiting[at];
            let Some(due) = self.is_due(index).filter(|due| !due || self.is_free(index)) else {
                at += 1;
                continue;
            };
            self.waiting.remove(at);
            let follows_failure = |(before, _): &(usize, After)| {
                self.in_failure_branch[*before] || matches!(self.report.steps[*before].status, Status::Failed(_))
            };
            self.in_failure_branch[index] = self.after[index].iter().any(follows_failure);
            let builds_on_undone = self.after[index]
                .iter()
                .any(|(before, how)| *how == After::Success && self.report.steps[*before].undone);
            let abandoned =
                !self.in_failure_branch[index] && (builds_on_undone || (self.rolled_back && self.joins(index)));
            if due && !abandoned {
                return Some((index, self.start(index)));
            }
            self.record(index, StepReport { status: Status::NotRun, ..self.report.steps[index].clone() });
            self.note_cut_off(index);
            at = if self.stop.is_cancelled() { at } else { 0 };
        }
        None
    }

    /// A transaction that a failure has left without one of its steps is half done, and must not commit.
    fn note_cut_off(&mut self, index: usize) {
        let commits = self.steps[index].transaction == Transaction::Commit;
        let failed = |before: usize| {
            matches!(self.report.steps[before].status, Status::Failed(_))
                && (commits || self.steps[before].rollback_on_failure)
        };
        self.cut_off[index] = self.after[index]
            .iter()
            .any(|(before, how)| self.cut_off[*before] || (*how == After::Success && failed(*before)));
        if self.cut_off[index] && self.joins(index) && (!self.rolled_back || self.in_open_transaction(index)) {
            self.rolled_back = true;
            self.fail_transaction();
        }
    }

    /// Whether one of the steps that it waited for is in the transaction that is open now.
    fn in_open_transaction(&self, index: usize) -> bool {
        self.open.as_ref().is_some_and(|open| self.after[index].iter().any(|(before, _)| open.steps.contains(before)))
    }

    /// Stops the joined steps that are running, and rolls back once they have ended.
    fn fail_transaction(&mut self) {
        let idle = !self.running.iter().any(|running| self.joins(*running));
        let Some(open) = &mut self.open else { return };
        open.failed = true;
        open.unit.cancel.cancel();
        if idle {
            self.roll_back();
        }
    }

    fn start(&mut self, index: usize) -> Arc<Unit> {
        self.running.push(index);
        self.report.steps[index].status = Status::Running;
        (self.run.events)(Event::Started { step: index });
        let unit = || Arc::new(Unit::new(&self.stop));
        if !self.joins(index) {
            return unit();
        }
        let open = self.open.get_or_insert_with(|| Open {
            unit: unit(),
            steps: Vec::new(),
            places: HashSet::new(),
            failed: false,
        });
        open.steps.push(index);
        open.places.insert(self.uses[index].writes);
        Arc::clone(&open.unit)
    }

    fn record(&mut self, index: usize, report: StepReport) {
        self.report.steps[index] = report.clone();
        (self.run.events)(Event::Ended { step: index, report: Box::new(report) });
    }

    fn end(&mut self, index: usize, report: StepReport) {
        let (step, failed) = (&self.steps[index], report.status != Status::Succeeded);
        self.running.retain(|running| *running != index);
        self.record(index, report);
        if failed && self.run.bound.package.fail_on_first_error {
            self.stop.cancel();
        }
        let Some(open) = self.open.as_ref().filter(|_| step.transaction != Transaction::Own) else { return };
        let commits = step.transaction == Transaction::Commit;
        if open.failed || (failed && (step.rollback_on_failure || commits || open.unit.cancel.is_cancelled())) {
            self.fail_transaction();
        } else if commits {
            self.open = None;
        }
    }

    fn roll_back(&mut self) {
        let Some(open) = self.open.take() else { return };
        open.unit.abort();
        self.rolled_back = true;
        for index in open
            .steps
            .into_iter()
            .filter(|index| {
                self.report.steps[*index].status == Status::Succeeded && !self.report.steps[*index].was_done
            })
            .collect::<Vec<_>>()
        {
            self.record(index, StepReport { undone: true, ..self.report.steps[index].clone() });
        }
    }

    fn close(&mut self) {
        let Some(open) = &self.open else { return };
        match self.stop.check().and_then(|()| commit(self.run, &open.unit, self.books)) {
            Ok(()) => self.open = None,
            Err(problem) => {
                self.report.commit_problem = Some(problem);
                self.roll_back();
            }
        }
    }

    /// With nothing running, steps still waiting need a place that the transaction holds. Returns whether any were.
    fn unblock(&mut self) -> bool {
        let blocked = self.waiting.iter().position(|index| self.is_due(*index).is_some());
        match blocked {
            Some(at) if self.waiting.iter().any(|index| self.joins(*index)) => {
                let problem = Problem::usage("the step needs a connection that the open transaction holds")
                    .fix("Add transaction = \"join\" to it, or commit in an earlier step.");
                let index = self.waiting.remove(at);
                self.end(index, StepReport { status: Status::Failed(problem), ..self.report.steps[index].clone() });
            }
            _ => self.close(),
        }
        blocked.is_some()
    }

    fn finish(mut self, elapsed: Duration) -> Report {
        let stopped = |status: &Status| {
            matches!(status, Status::NotRun) || matches!(status, Status::Failed(p) if p.kind == Kind::Cancelled)
        };
        let interrupted =
            self.report.commit_problem.is_some() || self.report.steps.iter().any(|step| stopped(&step.status));
        (self.report.cancelled, self.report.elapsed) = (self.run.cancel.is_cancelled() && interrupted, elapsed);
        if self.report.outcome() != Outcome::Succeeded {
            let published = lock(&self.books.published);
            let written =
                self.places.iter().enumerate().filter(|(place, _)| self.uses.iter().any(|uses| uses.writes == *place));
            let fate = |(place, endpoint): (usize, &&Endpoint)| {
                let own = self
                    .report
                    .steps
                    .iter()
                    .zip(&self.uses)
                    .rev()
                    .filter(|(_, uses)| uses.writes == place)
                    .find_map(|(step, _)| step.aftermath.clone());
                let name = endpoint.label(Role::Destination);
                match published.iter().any(|done| done.location.is_same(&endpoint.location)) {
                    _ if let Some(own) = own => own,
                    _ if self
                        .report
                        .steps
                        .iter()
                        .zip(&self.uses)
                        .any(|(step, uses)| step.was_done && uses.writes == place) =>
                    {
                        format!("{name} holds the work of the steps that succeeded, in this run or an earlier one.")
                    }
                    _ if endpoint.location.is_stream() => format!("What went to {name} is incomplete."),
                    true => format!("{name} holds the work of the steps that succeeded, and nothing of the others."),
                    false if endpoint.location.path().is_some_and(|path| !path.exists()) => {
                        format!("{name} was not created.")
                    }
                    false => format!("{name} is unchanged."),
                }
            };
            self.report.aftermath = written.map(fate).collect();
        }
        self.report
    }
}
