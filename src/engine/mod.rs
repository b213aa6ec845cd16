//! Runs packages. It emits events and never prints.

mod causes;
mod compare;
mod copy;
mod destination;
mod file_query;
mod guess;
mod objects;
mod pump;
mod read_back;
mod rehearsal;
mod report;
mod resume;
mod sieve;
mod sources;
mod sql;
mod step;
mod survey;
mod unit;
mod workflow;

pub use causes::{Cause, Causes};
pub use compare::{Compared, Comparison, Findings, Side};
pub use copy::{check_rejects_path, resume_order};
pub use destination::{already_exists, refuse_same_table};
pub use guess::Guess;
pub use objects::Assessment;
pub use read_back::read_mapped;
pub use rehearsal::{Rehearsal, Rehearsed};
pub use report::{Event, Outcome, Progress, Report, Status, StepReport, retry_note};
pub use resume::{Record, Start};
pub use sources::Sources;
pub use survey::Survey;
pub use workflow::{Run, run, run_recorded};

use crate::data::{Problem, Result};

thread_local! {
    static GUARDED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether a panic on this thread would come back as a problem, and so needs no message of its own.
pub fn is_guarded() -> bool {
    GUARDED.get()
}

/// Turns a panic, as a library may have on a damaged file, into an ordinary failure.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_guarded = GUARDED.replace(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    GUARDED.set(was_guarded);
    result.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Problem::source(format!("an internal error stopped the work: {}", message.unwrap_or("no details")))
            .fix("The file may be damaged; if it is not, this is a bug in rowferry."))
    })
}
