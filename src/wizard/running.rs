//! Saving and running the package, and following the run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Effect, Lane, Place, Replaces, Request, Step, Transferring, Wizard};
use crate::catalog::TableEntry;
use crate::connect::Mode;
use crate::data::{Problem, Remedy, Result};
use crate::engine::{Event, Outcome, Progress, Report, Start, Status, StepReport};
use crate::package::{Package, PackageFile, UNSAVED};
use crate::plan::{Job, TablePlan, Transfer};

#[derive(Clone, Debug, Default)]
pub struct Running {
    pub steps: Vec<(StepReport, Progress)>,
    /// By step.
    parts: HashMap<usize, Vec<(StepReport, Progress)>>,
    pub committing: bool,
    pub cancelling: bool,
    /// Why it is waiting to try again.
    pub retry: Option<String>,
    /// It is a package with changes that have not been saved.
    pub is_unsaved: bool,
    /// It loads only rows that an earlier run set aside.
    pub is_replay: bool,
    pub report: Option<Report>,
    /// Each copy step's name, with its table and that table's rows if they are known.
    loads: Vec<(String, usize, Option<u64>)>,
    pub(super) then_quit: bool,
}

impl Running {
    fn list_parts(&mut self, step: usize, parts: &[StepReport]) {
        self.parts.insert(step, parts.iter().map(|part| (part.clone(), Progress::default())).collect());
    }

    /// Each step, and under it its parts, which are marked as such.
    pub fn rows(&self) -> Vec<(&StepReport, Progress, bool)> {
        let parts =
            |at: usize| self.parts.get(&at).into_iter().flatten().map(|(part, progress)| (part, *progress, true));
        self.steps
            .iter()
            .enumerate()
            .flat_map(|(at, (step, progress))| [(step, *progress, false)].into_iter().chain(parts(at)))
            .collect()
    }

    pub(super) fn apply(&mut self, event: &Event) {
        self.committing = *event == Event::Committing;
        self.retry = if let Event::Retrying { problem, wait, .. } = event {
            Some(crate::engine::retry_note(problem, *wait))
        } else {
            None
        };
        match event {
            Event::Started { step } => self.steps[*step].0.status = Status::Running,
            Event::Progress { step, progress } => {
                let total = self
                    .loads
                    .iter()
                    .find(|(name, ..)| *name == self.steps[*step].0.name)
                    .and_then(|(.., total)| *total);
                let fraction = total.map(|total| progress.rows as f64 / total.max(1) as f64).or(progress.fraction);
                self.steps[*step].1 = Progress { fraction: fraction.map(|done| done.min(1.0)), ..*progress };
            }
            Event::Ended { step, report } => {
                self.steps[*step].0 = (**report).clone();
                self.list_parts(*step, &report.parts);
            }
            Event::Parts { step, parts } => self.list_parts(*step, parts),
            Event::Part { step, part, report, progress } => {
                if let Some(shown) = self.parts.get_mut(step).and_then(|parts| parts.get_mut(*part)) {
                    *shown = ((**report).clone(), *progress);
                }
            }
            Event::Retrying { .. } | Event::Committing => {}
        }
    }
}

impl Wizard {
    pub(super) fn with_job<T>(&self, work: impl FnOnce(Job) -> T) -> Option<T> {
        let tables: Vec<&TablePlan> = self.chosen().map(|at| self.tables[at].plan.as_ref()).collect::<Option<_>>()?;
        Some(work(Job { ends: &self.ends()?, tables: &tables, here: &self.here }))
    }

    /// The package as it stands, and the folder that its paths start from.
    pub(super) fn package(&self, path: &Path) -> Option<(Package, PathBuf)> {
        let path = self.here.join(self.reopened.as_ref().map_or(path, |reopened| &reopened.file.path));
        let folder = PackageFile::folder(&path);
        if let Some(transfers) = self.transfer.as_ref().map(Transferring::transfers) {
            let package = match &self.reopened {
                Some(reopened) => reopened.revise_objects(transfers.first()?, &self.here),
                None => Transfer::package(&transfers, &PackageFile::name_for(&path), &self.here, folder),
            };
            return Some((package, folder.to_owned()));
        }
        let build = |job: Job| match &self.reopened {
            Some(reopened) => reopened.revise(job),
            None => job.package(&PackageFile::name_for(&path), folder).0,
        };
        Some((self.with_job(build)?, folder.to_owned()))
    }

    pub(super) fn save(&mut self, overwrite: bool) {
        let path = self.reopened.as_ref().map_or_else(|| self.typed_path(), |reopened| reopened.file.path.clone());
        let Some((package, _)) = self.package(&path) else { return };
        let text =
            self.reopened.as_ref().map_or_else(|| package.to_text(), |reopened| reopened.file.revised_text(&package));
        let replaces = match &self.reopened {
            Some(reopened) => {
                Replaces::OneOf([&self.saved_texts[..], std::slice::from_ref(&reopened.file.text)].concat())
            }
            None if overwrite => Replaces::Anything,
            None => Replaces::Nothing,
        };
        self.saved_texts.push(text.clone());
        self.ask(Lane::Act, 0, Request::Save { path, text, replaces });
    }

    fn has_unsaved_changes(&self) -> bool {
        let Some(old) = &self.reopened else { return false };
        self.package(Path::new(UNSAVED)).is_some_and(|(package, _)| {
            package != old.file.package
                && self.saved.as_ref().and(self.saved_texts.last()) != Some(&old.file.revised_text(&package))
        })
    }

    pub(super) fn start_run(&mut self) {
        let is_unsaved = self.has_unsaved_changes();
        // Nobody agreed to lose a table that has appeared since Review looked, so the run must stop at one.
        let fresh = self.fresh_tables();
        for plan in self
            .tables
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| fresh.binary_search(at).is_ok())
            .filter_map(|(_, table)| table.plan.as_mut())
        {
            if plan.choice.mode.destroys_rows() {
                plan.choice.mode = Mode::Create;
            }
        }
        let Some((package, folder)) = self.package(Path::new(UNSAVED)) else { return };
        let names =
            self.with_job(|job| job.package("", &folder).1).filter(|_| self.transfer.is_none()).unwrap_or_default();
        let loads = names.into_iter().zip(self.chosen()).map(|(name, at)| (name, at, self.tables[at].rows())).collect();
        self.follow(&package, loads).is_unsaved = is_unsaved;
        self.ask(Lane::Act, 0, Request::Run(Box::new(package), folder, self.start));
    }

    pub(super) fn follow(&mut self, package: &Package, loads: Vec<(String, usize, Option<u64>)>) -> &mut Running {
        let waiting = |name: &String| (StepReport { name: name.clone(), ..StepReport::default() }, Progress::default());
        (self.step, self.finish) = (Step::Run, None);
        self.effects.push(Effect::Refresh);
        self.running.insert(Running {
            steps: package.steps.iter().map(|step| waiting(&step.name)).collect(),
            loads,
            ..Running::default()
        })
    }

    pub(super) fn set_start(&mut self, start: Start) {
        self.start = start;
        self.tables.iter_mut().for_each(|table| (table.existing, table.plan) = (None, None));
    }

    /// Whether the run failed with some of its work in place.
    pub fn can_resume(&self) -> bool {
        self.resumes() && self.mending_step().is_some_and(|step| step != Step::Mend)
    }

    pub(super) fn resume_run(&mut self) {
        if self.can_resume() {
            self.start_run();
        }
    }

    pub(super) fn has_failed_replay(&self) -> bool {
        self.running.as_ref().is_some_and(|running| {
            running.is_replay && running.report.as_ref().is_some_and(|report| report.outcome() != Outcome::Succeeded)
        })
    }

    pub fn is_running(&self) -> bool {
        self.step == Step::Run && self.running.as_ref().is_some_and(|running| running.report.is_none())
    }

    pub(super) fn cancel_run(&mut self) {
        if self.is_running() {
            self.running.iter_mut().for_each(|running| running.cancelling = true);
            self.effects.push(Effect::Cancel(Lane::Act));
        }
    }

    pub(super) fn end_run(&mut self, report: Result<Report>) {
        let Some(running) = &mut self.running else { return };
        let report = report.unwrap_or_else(Report::stopped_by);
        running.steps.iter_mut().zip(&report.steps).for_each(|((shown, _), ended)| *shown = ended.clone());
        (running.report, running.committing, running.retry, self.finished) =
            (Some(report.clone()), false, None, running.then_quit);
        let (loads, is_replay) = (running.loads.clone(), running.is_replay);
        if report.outcome() == Outcome::Succeeded {
            self.start = Start::Afresh;
            self.note_rejects(&report, &loads);
            let landed: Vec<String> = loads.iter().filter_map(|(_, at, _)| self.route_of(*at)).collect();
            self.landed.extend(landed);
        } else if !is_replay
            && (report.steps.iter().any(|step| step.is_partial || step.took_effect())
                || report.problems().any(|problem| problem.remedy == Some(Remedy::Resume)))
        {
            self.start = Start::Resume;
        }
        self.drafting.is_stale = true;
    }

    /// Enter after a run: leave if it succeeded, and otherwise go to where it can be mended.
    pub(super) fn leave_run(&mut self) {
        match self.mending_step() {
            _ if self.is_running() => {}
            Some(Step::Mend) => self.step = Step::Mend,
            Some(step) => self.return_from_run(step),
            None => self.finished = true,
        }
    }

    /// Looks at both ends afresh, since the run or the user may have changed them.
    pub(super) fn return_from_run(&mut self, step: Step) {
        if self.transfer.is_some() {
            return self.go_to(step);
        }
        let running = self.running.clone().unwrap_or_default();
        let failed = running.steps.iter().find(|(step, _)| matches!(step.status, Status::Failed(_)));
        let table = failed.and_then(|(failed, _)| running.loads.iter().find(|(name, ..)| *name == failed.name));
        let problem: Option<Problem> = running.report.and_then(|report| report.problems().next().cloned());
        self.focus(table.map_or(self.current, |(_, at, _)| *at));
        let blamed = problem.as_ref().and_then(|problem| problem.column.as_ref());
        self.column = self
            .plan()
            .and_then(|plan| plan.columns.iter().position(|column| Some(&column.map.to) == blamed))
            .unwrap_or(0);
        if let Some((_, there)) = &mut self.destination {
            let written = running
                .loads
                .iter()
                .filter(|(name, ..)| running.steps.iter().any(|(step, _)| step.name == *name && step.took_effect()));
            there.extend(
                written.map(|(_, at, _)| TableEntry {
                    name: self.tables[*at].choice.into.clone(),
                    ..TableEntry::default()
                }),
            );
        }
        for table in &mut self.tables {
            table.forget_source();
            table.existing = None;
        }
        self.browser_mut(Place::Destination).listing = None;
        self.effects.push(Effect::Refresh);
        self.go_to(step);
        self.refusal = problem.filter(|_| step != Step::Review);
    }
}
