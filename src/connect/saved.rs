//! Saved connections: `connections.toml` in the user's settings. It holds no password, only references.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use toml_edit::{DocumentMut, Item, Table, value};

use super::{Endpoint, Options, locator};
use crate::data::{Kind, Problem, Result};
use crate::stream::{Location, Output, private_file, unwritable};

#[derive(Clone, Debug, PartialEq)]
pub struct Saved {
    pub name: String,
    pub url: String,
    pub options: Options,
}

impl Saved {
    pub fn of(name: &str, endpoint: &Endpoint) -> Self {
        let whole = endpoint.location.path().and_then(|path| std::path::absolute(path).ok());
        let url = whole.map_or(endpoint.location.clone(), Location::File).to_string();
        Self { name: name.to_owned(), url, options: endpoint.saved_options() }
    }

    /// Someone may have written a password into the file by hand.
    pub fn shown_url(&self) -> String {
        locator::masked(&format!("{}/", self.url))
            .strip_suffix('/')
            .map_or_else(|| locator::masked(&self.url), str::to_owned)
    }
}

/// The folder that the user has chosen for everything that rowferry keeps.
pub fn own_home() -> Option<PathBuf> {
    std::env::var_os("ROWFERRY_HOME").filter(|home| !home.is_empty()).map(PathBuf::from)
}

#[derive(Clone, Debug)]
pub struct SavedConnections {
    path: PathBuf,
}

impl SavedConnections {
    pub fn in_folder(folder: &Path) -> Self {
        Self { path: folder.join("connections.toml") }
    }

    /// Under `ROWFERRY_HOME`, or else in the platform's folder for settings.
    pub fn of_user() -> Option<Self> {
        let folder =
            own_home().or_else(|| Some(etcetera::choose_base_strategy().ok()?.config_dir().join("rowferry")))?;
        Some(Self::in_folder(&folder))
    }

    pub fn check_name(name: &str) -> Result<()> {
        let is_plain = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
        is_plain.then_some(()).ok_or_else(|| Problem::usage("a connection's name has only letters, digits, - and _"))
    }

    fn document(&self) -> Result<DocumentMut> {
        let text = match std::fs::read_to_string(&self.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
            read => read.map_err(|error| Problem::io(Kind::Usage, &error)),
        };
        let parsed = text.and_then(|text| {
            text.parse().map_err(|error: toml_edit::TomlError| Problem::usage(error.message().trim()))
        });
        parsed.map_err(|problem| problem.about(self.path.display()))
    }

    pub fn list(&self) -> Result<Vec<Saved>> {
        let text = |item: &Item| item.as_str().map_or_else(|| item.to_string().trim().to_owned(), str::to_owned);
        let saved = |(name, item): (&str, &Item)| {
            let mut options: Options = item.as_table_like()?.iter().map(|(key, item)| (key, text(item))).collect();
            Some(Saved { name: name.to_owned(), url: options.remove("url")?, options })
        };
        Ok(self.document()?.iter().filter_map(saved).collect())
    }

    pub fn add(&self, saved: &Saved) -> Result<()> {
        let entries = [("url", saved.url.as_str())].into_iter().chain(saved.options.iter());
        let table = Table::from_iter(entries.map(|(key, text)| (key, value(text))));
        self.change(|document| document[&saved.name] = Item::Table(table))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.change(|document| drop(document.remove(name)))
    }

    fn change(&self, change: impl FnOnce(&mut DocumentMut)) -> Result<()> {
        // The file that replaces it keeps its permissions.
        private_file(&self.path)?;
        let lock = private_file(&self.path.with_extension("lock"))?;
        lock.lock().map_err(unwritable)?;
        let mut document = self.document()?;
        change(&mut document);
        Output::save(&self.path, document.to_string().as_bytes())
    }
}
