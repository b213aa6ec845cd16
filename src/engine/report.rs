use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use super::Causes;
use crate::blueprint::Left;
use crate::data::{Kind, Problem, show};
use crate::store::Ending;

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Started {
        step: usize,
    },
    Progress {
        step: usize,
        progress: Progress,
    },
    Ended {
        step: usize,
        report: Box<StepReport>,
    },
    /// A step that does many things lists them, and then tells of each.
    Parts {
        step: usize,
        parts: Vec<StepReport>,
    },
    Part {
        step: usize,
        part: usize,
        report: Box<StepReport>,
        progress: Progress,
    },
    /// It will carry on from its checkpoint.
    Retrying {
        step: usize,
        problem: Problem,
        wait: Duration,
    },
    Committing,
}

pub fn retry_note(problem: &Problem, wait: Duration) -> String {
    format!("{}. Trying again in {} s.", problem.headline().trim_end_matches('.'), wait.as_secs())
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub rows: u64,
    /// From 0 to 1, if the source can tell.
    pub fraction: Option<f64>,
    pub elapsed: Duration,
}

impl Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rate = self.rows as f64 / self.elapsed.as_secs_f64().max(0.001);
        write!(f, "{} · {} rows/s", show::counted(self.rows, "row"), show::count(rate as u64))?;
        let left =
            self.fraction.filter(|done| *done > 0.001).map(|done| self.elapsed.mul_f64((1.0 - done).max(0.0) / done));
        left.into_iter().try_for_each(|left| write!(f, " · {} left", show::duration(left)))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Waiting,
    Running,
    Succeeded,
    Failed(Problem),
    /// Its constraints were not met, or the run stopped first.
    NotRun,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepReport {
    pub name: String,
    pub status: Status,
    /// It succeeded, in a transaction that was then rolled back.
    pub undone: bool,
    /// Where a copy step wrote, such as "shop.db · orders".
    pub copied_to: Option<String>,
    pub written: u64,
    pub skipped: u64,
    /// The rows that an earlier run had written.
    pub earlier: u64,
    /// Of those written, the rows in which a transform changed a value.
    pub changed: u64,
    /// An earlier run finished it, so it was not run.
    pub was_done: bool,
    /// It failed, after it had committed some batches.
    pub is_partial: bool,
    /// The rows that were set aside, and their file.
    pub rejected: Causes,
    pub rejects: Option<PathBuf>,
    /// What it wrote is read back and compared before it is published.
    pub verified: bool,
    pub elapsed: Duration,
    pub notes: Vec<String>,
    /// The tables of a copy of objects, and what is done before and after them.
    pub parts: Vec<StepReport>,
    pub left: Vec<Left>,
    /// What it did, as a sentence without its end, where that is more than copying rows.
    pub summary: Option<String>,
    /// What its destination holds now, if the step knows that better than the workflow does.
    pub aftermath: Option<String>,
}

impl StepReport {
    pub fn read(&self) -> u64 {
        self.written + self.rejected.rows + self.passed_over()
    }

    /// Lines that are no rows, and rows that were in place already.
    pub fn passed_over(&self) -> u64 {
        self.skipped + self.earlier
    }

    /// What it did not copy, and its notes.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        const MOST_SHOWN: usize = 20;
        let left = self.left.iter().take(MOST_SHOWN).map(|left| format!("not copied: {}: {}", left.label, left.why));
        let more = self.left.len().checked_sub(MOST_SHOWN).filter(|more| *more > 0);
        left.chain(more.map(|more| format!("not copied: {more} more, which are in the report")))
            .chain(self.notes.iter().map(|note| format!("note: {note}")))
            .chain(self.rejects.iter().map(|path| format!("set aside in {}:", path.display())))
            .chain(self.rejected.lines().into_iter().map(|line| format!("  {line}")))
    }

    pub fn took_effect(&self) -> bool {
        self.status == Status::Succeeded && !self.undone
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub steps: Vec<StepReport>,
    /// Why the run could not begin, or the package's transaction could not be committed.
    pub commit_problem: Option<Problem>,
    pub cancelled: bool,
    /// A sentence on what each destination holds after a run that did not succeed.
    pub aftermath: Vec<String>,
    pub notes: Vec<String>,
    pub elapsed: Duration,
}

impl Report {
    /// Of a run that did not come to its steps.
    pub fn stopped_by(problem: Problem) -> Self {
        let (cancelled, aftermath) = (problem.kind == Kind::Cancelled, vec!["Nothing was written.".to_owned()]);
        Self { commit_problem: Some(problem), cancelled, aftermath, ..Self::default() }
    }

    /// A step that was stopped because another failed is not a problem of its own.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let failures = self
            .steps
            .iter()
            .filter_map(|step| if let Status::Failed(problem) = &step.status { Some(problem) } else { None });
        failures.chain(&self.commit_problem).filter(|problem| problem.kind != Kind::Cancelled)
    }

    pub fn outcome(&self) -> Outcome {
        match (self.cancelled, self.problems().next()) {
            (true, _) => Outcome::Cancelled,
            (_, Some(_)) => Outcome::Failed,
            _ => Outcome::Succeeded,
        }
    }

    /// The copy steps whose rows are in place.
    pub fn copies(&self) -> impl Iterator<Item = &StepReport> {
        self.steps.iter().filter(|step| step.copied_to.is_some() && step.took_effect())
    }

    pub fn rejected(&self) -> u64 {
        self.total(|step| step.rejected.rows)
    }

    /// Over the work that is in place.
    pub fn total(&self, count: fn(&StepReport) -> u64) -> u64 {
        let counts =
            |step: &&StepReport| step.is_partial || (step.took_effect() && (step.copied_to.is_some() || step.was_done));
        self.steps.iter().filter(counts).map(count).sum()
    }

    pub fn is_verified(&self) -> bool {
        self.copies().next().is_some() && self.copies().all(|step| step.verified)
    }

    /// The result of a run that succeeded, and its receipt if it copied rows.
    pub fn summary(&self) -> Vec<String> {
        [self.achievement()].into_iter().chain(self.copies().next().map(|_| self.receipt())).collect()
    }

    fn receipt(&self) -> String {
        let total = |count| show::count(self.total(count));
        let changed = Some(self.total(|step| step.changed)).filter(|rows| *rows > 0);
        format!(
            "Read {}: {} written{}, {} set aside, {} skipped.",
            total(StepReport::read),
            total(|step| step.written),
            changed.map(|rows| format!(" ({} changed)", show::count(rows))).unwrap_or_default(),
            total(|step| step.rejected.rows),
            total(StepReport::passed_over)
        )
    }

    pub(super) fn ending(&self) -> Ending {
        let (status, result) = match self.outcome() {
            Outcome::Succeeded => ("succeeded", self.summary()),
            Outcome::Failed => {
                ("failed", self.problems().take(5).map(|problem| show::sentence(&problem.headline())).collect())
            }
            Outcome::Cancelled => ("cancelled", vec!["Cancelled.".to_owned()]),
        };
        let files = self.steps.iter().filter_map(|step| std::path::absolute(step.rejects.as_ref()?).ok());
        Ending {
            status: status.to_owned(),
            lines: [
                result,
                self.aftermath.clone(),
                files.map(|path| format!("Set aside in {}.", path.display())).collect(),
            ]
            .concat(),
            read: self.total(StepReport::read),
            written: self.total(|step| step.written),
            rejected: self.rejected(),
            skipped: self.total(StepReport::passed_over),
            changed: self.total(|step| step.changed),
            verified: self.is_verified(),
            seconds: self.elapsed.as_secs_f64(),
        }
    }

    pub fn had_nothing_to_do(&self) -> bool {
        self.steps.iter().any(|step| step.was_done)
            && self.steps.iter().all(|step| step.was_done || step.status == Status::NotRun)
    }

    fn achievement(&self) -> String {
        if self.had_nothing_to_do() {
            return "An earlier run finished this job, so there was nothing to do.".to_owned();
        }
        let (rows, time) =
            (show::counted(self.copies().map(|step| step.written).sum(), "row"), show::duration(self.elapsed));
        let told: Vec<&String> = self.steps.iter().filter_map(|step| step.summary.as_ref()).collect();
        match (&told[..], self.steps.len()) {
            ([only], 1) => return format!("{only} in {time}."),
            (all, count) if all.len() == count && self.copies().count() == count => {
                return format!("Copied {rows} to {count} databases in {time}.");
            }
            _ => {}
        }
        let copied = if self.is_verified() { "Copied and verified" } else { "Copied" };
        match self.copies().collect::<Vec<_>>()[..] {
            [] => format!(
                "Ran {} in {time}.",
                show::counted(
                    self.steps.iter().filter(|step| step.took_effect() && !step.was_done).count() as u64,
                    "step"
                )
            ),
            [only] => format!("{copied} {rows} to {} in {time}.", only.copied_to.as_deref().unwrap_or_default()),
            ref several => format!("{copied} {rows} to {} tables in {time}.", show::count(several.len() as u64)),
        }
    }
}
