//! Runs one step in its unit of work.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::unit::{Unit, lock};
use super::{Event, Guess, Progress, Run, Sources, Status, StepReport, copy, guarded, objects, sql};
use crate::connect::{Endpoint, Savepoint};
use crate::data::Result;
use crate::package::{Bound, Step, Task, Transaction};

pub const PROGRESS_EVERY: Duration = Duration::from_millis(80);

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
    /// The connections and tables, in lower case, that this run has created.
    pub created: &'a Mutex<HashSet<(String, String)>>,
    pub progress: &'a dyn Fn(u64, Option<f64>),
}

pub fn commit(run: Run, unit: &Unit, published: &Mutex<Vec<Endpoint>>) -> Result<()> {
    (run.events)(Event::Committing);
    unit.commit(run.sources, &mut |endpoint| {
        run.sources.forget(&endpoint.location);
        lock(published).push(endpoint.clone());
    })
}

pub fn run_step(
    run: Run,
    index: usize,
    unit: Arc<Unit>,
    created: &Mutex<HashSet<(String, String)>>,
    published: &Mutex<Vec<Endpoint>>,
) -> StepReport {
    let (step, started) = (&run.bound.package.steps[index], Instant::now());
    let reported = Cell::new(Duration::ZERO);
    let progress = |rows, fraction| {
        let elapsed = started.elapsed();
        if elapsed - reported.get() >= PROGRESS_EVERY {
            reported.set(elapsed);
            (run.events)(Event::Progress { step: index, progress: Progress { rows, fraction, elapsed } });
        }
    };
    let Run { bound, sources, .. } = run;
    let later = if step.transaction == Transaction::Join { &bound.package.steps[index + 1..] } else { &[] };
    let context = StepContext {
        index,
        events: run.events,
        bound,
        sources,
        unit: &unit,
        guess: run.guesses.get(&step.name),
        later,
        created,
        progress: &progress,
    };
    let mut report = StepReport { name: step.name.clone(), ..StepReport::default() };
    let savepoint = |action| {
        let wanted = !step.rollback_on_failure && step.transaction != Transaction::Own;
        if wanted { lock(&*unit.session(&bound.endpoints[step.task.writes()])?).savepoint(action) } else { Ok(()) }
    };
    let result = guarded(|| {
        savepoint(Savepoint::Set)?;
        match &step.task {
            Task::Copy(task) => copy::run(task, &context, &mut report)?,
            Task::Sql(task) => sql::run(task, &context, &mut report)?,
            Task::Objects(task) => objects::run(task, &context, &mut report)?,
        }
        savepoint(Savepoint::Release)
    });
    // A transaction that cannot be put back as it was before the step must not commit.
    if result.is_err() && savepoint(Savepoint::Undo).is_err() {
        unit.cancel.cancel();
    }
    let result = result
        .and_then(|()| if step.transaction == Transaction::Join { Ok(()) } else { commit(run, &unit, published) });
    if result.is_err() && step.transaction == Transaction::Own {
        unit.abort();
    }
    StepReport {
        status: result.map_or_else(Status::Failed, |()| Status::Succeeded),
        elapsed: started.elapsed(),
        ..report
    }
}
