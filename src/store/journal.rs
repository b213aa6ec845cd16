//! One run's file: a line of JSON for each thing that happened, written as it happens. The run holds a lock on it, so a
//! file with no ending and no lock is that of a run that was killed.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::data::Result;
use crate::stream::{private_file, unwritable};

/// How far a step has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    pub is_done: bool,
    /// The rows of the source that have been dealt with, and how many of them were set aside.
    pub rows: u64,
    pub rejected: u64,
    /// The sum of those rows' fingerprints.
    pub print: u64,
    /// The fingerprint of the table's name and the first row, by which the job is known under another name.
    pub head: u64,
    /// Changes with what the step is told to do, and with the file that it reads.
    pub stamp: u64,
    /// The step made its table.
    pub has_created: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejects: Option<SavedRejects>,
}

/// The part of a file of rejects that goes with the committed rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRejects {
    pub name: String,
    pub length: u64,
    pub print: u64,
}

impl Mark {
    pub fn written(&self) -> u64 {
        self.rows.saturating_sub(self.rejected)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Opening {
    /// Seconds since 1970.
    pub at: i64,
    /// What it copies, for people.
    pub title: String,
    /// Tells copies between the same ends apart.
    pub scope: u64,
    pub resumes: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    /// "succeeded", "failed" or "cancelled".
    pub status: String,
    /// The result, and then what else was said.
    pub lines: Vec<String>,
    pub read: u64,
    pub written: u64,
    pub rejected: u64,
    pub skipped: u64,
    pub changed: u64,
    pub verified: bool,
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Began(Opening),
    /// It has come to its steps, which have these keys. It may keep checkpoints at its destination.
    Steps {
        keys: Vec<String>,
        has_checkpoints: bool,
    },
    /// The step's commit is about to be made. A file that will be replaced has this stamp until then.
    Committing {
        step: String,
        mark: Mark,
        before: Option<u64>,
    },
    Done {
        step: String,
        mark: Mark,
    },
    /// The commit was refused.
    Undone {
        step: String,
    },
    Ended(Ending),
    /// Whether the user knows how it ended, where that is not plain from there being an ending.
    Seen(bool),
}

pub struct Journal {
    pub path: PathBuf,
    file: File,
}

impl Journal {
    pub(super) fn open(path: PathBuf) -> Result<Self> {
        private_file(&path).map(|file| Self { path, file })
    }

    /// Where there are no locks, a run that is under way passes for one that was killed.
    pub(super) fn hold(self) -> Self {
        let _ = self.file.try_lock();
        self
    }

    pub fn add(&self, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        let line = |entry| serde_json::to_string(&entry).expect("an entry is plain data") + "\n";
        (&self.file).write_all(entries.into_iter().map(line).collect::<String>().as_bytes()).map_err(unwritable)
    }
}
