//! The journals of past runs. Each is named after its start and its job.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use jiff::{SignedDuration, Timestamp};

use super::{Ending, Entry, Journal, Opening, Store};
use crate::data::Result;

/// The latest are kept for ever, and others for a month, up to the most.
const ALWAYS_KEPT: usize = 500;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(31 * 24);
const MOST_KEPT: usize = 5_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Running,
    Killed,
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PastRun {
    pub path: PathBuf,
    pub opening: Opening,
    pub fate: Fate,
    pub is_seen: bool,
    pub keys: Vec<String>,
    pub has_checkpoints: bool,
    /// The last entry about each step, by its key.
    pub steps: HashMap<String, Entry>,
}

impl PastRun {
    /// A line that was cut short is passed over.
    fn read(path: PathBuf) -> Option<Self> {
        // Asked first, since a run writes its ending before it lets go.
        let is_held = matches!(File::open(&path).ok()?.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock));
        let text = std::fs::read(&path).ok()?;
        let mut entries = text.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let Some(Entry::Began(opening)) = entries.next() else { return None };
        let fate = if is_held { Fate::Running } else { Fate::Killed };
        let mut run = Self {
            path,
            opening,
            fate,
            is_seen: false,
            keys: Vec::new(),
            has_checkpoints: false,
            steps: HashMap::new(),
        };
        for entry in entries {
            match entry {
                Entry::Began(_) => {}
                Entry::Steps { keys, has_checkpoints } => (run.keys, run.has_checkpoints) = (keys, has_checkpoints),
                Entry::Ended(ending) => (run.fate, run.is_seen) = (Fate::Ended(ending), true),
                Entry::Seen(is_seen) => run.is_seen = is_seen,
                Entry::Committing { ref step, .. } | Entry::Done { ref step, .. } | Entry::Undone { ref step } => {
                    run.steps.insert(step.clone(), entry);
                }
            }
        }
        Some(run)
    }

    /// It is over, and the user has not been told.
    pub fn is_news(&self) -> bool {
        !self.is_seen && self.fate != Fate::Running
    }

    /// In the machine's zone.
    pub fn when(&self) -> String {
        let moment = Timestamp::from_second(self.opening.at).unwrap_or_default();
        jiff::tz::TimeZone::system().to_datetime(moment).strftime("%Y-%m-%d %H:%M").to_string()
    }

    pub fn status(&self) -> &str {
        match &self.fate {
            Fate::Running => "running",
            Fate::Killed => "killed",
            Fate::Ended(ending) => &ending.status,
        }
    }

    /// How it ended, in at least one line.
    pub fn lines(&self) -> Vec<String> {
        match &self.fate {
            Fate::Running => vec!["It is still running.".to_owned()],
            Fate::Ended(ending) => ending.lines.clone(),
            Fate::Killed => vec![
                "It was killed, or its machine stopped. What it had not committed is undone.".to_owned(),
                "The same command with --resume finishes it.".to_owned(),
            ],
        }
    }
}

fn name_at(moment: Timestamp) -> String {
    moment.strftime("%Y%m%dT%H%M%S%.6f").to_string()
}

impl Store {
    /// The latest first.
    fn journals(&self) -> Vec<PathBuf> {
        let listed = std::fs::read_dir(self.folder.join("runs")).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = listed.map(|found| found.path()).collect();
        paths.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
        paths
    }

    /// The latest first, and perhaps only those of one job.
    pub fn runs(&self, job: Option<u64>) -> impl Iterator<Item = PastRun> + use<> {
        let ending = job.map(|job| format!("{job:016x}.jsonl")).unwrap_or_default();
        self.journals()
            .into_iter()
            .filter(move |path| path.to_string_lossy().ends_with(&ending))
            .filter_map(PastRun::read)
    }

    pub fn begin_run(&self, job: u64, opening: Opening) -> Result<Journal> {
        let (now, runs) = (Timestamp::now(), self.folder.join("runs"));
        let oldest = runs.join(name_at(now - KEPT_FOR));
        for (at, path) in self.journals().into_iter().enumerate().skip(ALWAYS_KEPT) {
            if at >= MOST_KEPT || path < oldest {
                // One that stays does no harm.
                let _ = std::fs::remove_file(path);
            }
        }
        let journal =
            Journal::open(runs.join(format!("{}-{}-{job:016x}.jsonl", name_at(now), std::process::id())))?.hold();
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(journal.path.clone());
        journal.add([Entry::Began(Opening { at: now.as_second(), ..opening })]).map(|()| journal)
    }

    /// Nobody saw how this process's latest run ended.
    pub fn mark_unseen(&self) {
        self.latest
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .for_each(|journal| self.mark_seen(journal, false));
    }

    /// If this fails, the user is told once more or once less.
    pub fn mark_seen(&self, journal: &Path, is_seen: bool) {
        let _ = Journal::open(journal.to_owned()).and_then(|journal| journal.add([Entry::Seen(is_seen)]));
    }
}
