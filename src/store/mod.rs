//! What rowferry remembers for its user: how runs went, and a wizard that was left unfinished.

mod history;
mod journal;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use etcetera::BaseStrategy;

pub use history::{Fate, PastRun};
pub use journal::{Ending, Entry, Journal, Mark, Opening, SavedRejects};

use crate::data::Result;
use crate::stream::{Output, private_file, unwritable};

#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    /// The journal that this process began last.
    latest: Mutex<Option<PathBuf>>,
}

impl Store {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), latest: Mutex::default() }
    }

    /// Under `ROWFERRY_HOME`, or else in the platform's folder for state.
    pub fn of_user() -> Option<Self> {
        let usual = || {
            let folders = etcetera::choose_base_strategy().ok()?;
            Some(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join("rowferry"))
        };
        crate::connect::own_home().or_else(usual).map(|folder| Self::in_folder(&folder))
    }

    fn draft_path(&self) -> PathBuf {
        self.folder.join("unfinished-wizard.json")
    }

    pub fn draft(&self) -> Option<String> {
        std::fs::read_to_string(self.draft_path()).ok()
    }

    /// Nothing forgets it.
    pub fn keep_draft(&self, text: Option<&str>) -> Result<()> {
        let path = self.draft_path();
        match text {
            // The file that replaces a private one is private too.
            Some(text) => private_file(&path).and_then(|_| Output::save(&path, text.as_bytes())),
            None if path.exists() => std::fs::remove_file(path).map_err(unwritable),
            None => Ok(()),
        }
    }
}
