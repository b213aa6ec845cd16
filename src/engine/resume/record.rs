//! A run's place in the history. It is taken before anything can fail, so that an attempt that came to nothing is known of.

use std::collections::{HashMap, HashSet};

use super::{Start, identity};
use crate::connect::{Endpoint, Role};
use crate::engine::{Report, Sources};
use crate::package::{Bound, UNSAVED};
use crate::store::{Entry, Journal, Opening, Store};

pub struct Record<'a> {
    store: Option<&'a Store>,
    job: u64,
    scope: u64,
    journal: Option<Journal>,
    /// Why there is no journal. A copy matters more than its history, so it goes ahead without one.
    lack: Option<String>,
}

/// What the job's earlier runs say.
#[derive(Default)]
pub struct Past {
    /// The last word on each step, in the latest run that had it.
    pub steps: HashMap<String, Entry>,
    pub had_checkpoints: bool,
    /// Since then the job was begun afresh, by a run that never came to its steps.
    pub is_superseded: bool,
}

impl<'a> Record<'a> {
    pub fn of_package(bound: &Bound, start: Start, sources: &'a Sources) -> Self {
        let written = bound.package.steps.iter().map(|step| &bound.endpoints[step.task.writes()].location);
        Self::begin(identity::job_in_history(identity::job(bound), written), 0, identity::title(bound), start, sources)
    }

    /// For a copy that has yet to be planned. `scope` tells it from other copies between the same ends.
    pub fn of_copy([from, to]: [&Endpoint; 2], scope: &str, start: Start, sources: &'a Sources) -> Self {
        let job = identity::hash([UNSAVED.to_owned(), from.database_name()]);
        let title = format!("{} → {}", from.label(Role::Source), to.label(Role::Destination));
        Self::begin(
            identity::job_in_history(job, [&to.location].into_iter()),
            identity::hash([scope]),
            title,
            start,
            sources,
        )
    }

    fn begin(job: u64, scope: u64, title: String, start: Start, sources: &'a Sources) -> Self {
        let (store, opening) =
            (sources.store.as_ref(), Opening { at: 0, title, scope, resumes: start == Start::Resume });
        let (journal, lack) = match store.map(|store| store.begin_run(job, opening)).transpose() {
            Ok(journal) => (journal, None),
            Err(problem) => (None, Some(problem.headline())),
        };
        Self { store, job, scope, journal, lack }
    }

    /// It looks at no more than `most` runs that came to their steps.
    pub(super) fn past(&self, keys: &[String], mut most: usize) -> Past {
        let (mut wanted, mut past): (HashSet<&str>, _) = (keys.iter().map(String::as_str).collect(), Past::default());
        let own = self.journal.as_ref().map(|journal| &journal.path);
        for mut run in
            self.store.iter().flat_map(|store| store.runs(Some(self.job))).filter(|run| Some(&run.path) != own)
        {
            past.is_superseded |= run.keys.is_empty() && !run.opening.resumes && run.opening.scope == self.scope;
            for key in run.keys.iter().filter(|key| wanted.remove(key.as_str())) {
                past.had_checkpoints |= run.has_checkpoints;
                past.steps.extend(run.steps.remove_entry(key));
            }
            most -= usize::from(!run.keys.is_empty());
            if most == 0 || (wanted.len() < keys.len() && (wanted.is_empty() || self.scope == run.opening.scope)) {
                break;
            }
        }
        past
    }

    /// A journal that lacks an entry leaves its step in doubt, or to be done.
    pub(super) fn log(&self, entries: impl IntoIterator<Item = Entry>) {
        if let Some(journal) = &self.journal {
            let _ = journal.add(entries);
        }
    }

    pub fn end(self, report: &mut Report) {
        self.log([Entry::Ended(report.ending())]);
        let note = |why| format!("This run is not in the history: {why}. ROWFERRY_HOME names another folder for it.");
        report.notes.extend(self.lack.map(note));
    }
}
