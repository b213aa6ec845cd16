//! Passwords. Options, packages and saved connections hold only references to them; one that is typed stays here, in
//! memory, until the program ends.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use secrecy::SecretString;

use crate::data::{Kind, Problem, Remedy, Result};
use crate::stream::{Address, Location};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Variable(String),
    File(PathBuf),
    Command(String),
}

impl Reference {
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("${")?.strip_suffix('}')?.split_once(':')? {
            ("env", name) if !name.contains('}') => Some(Self::Variable(name.to_owned())),
            ("file", path) => Some(Self::File(path.into())),
            ("command", line) => Some(Self::Command(line.to_owned())),
            _ => None,
        }
    }

    /// The variable in which a saved package or connection looks for a password that was typed.
    pub fn standing_for(address: &Address) -> Self {
        let login = address.login().to_ascii_uppercase();
        let words = login.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.chain(["PASSWORD"]).collect::<Vec<_>>().join("_");
        Self::Variable(if name.starts_with(|c: char| c.is_ascii_digit()) { format!("DB_{name}") } else { name })
    }

    pub fn from_folder(self, base: &Path) -> Self {
        match self {
            Self::File(path) => Self::File(Location::absolute(&path.to_string_lossy(), base)),
            other => other,
        }
    }

    /// "the environment variable NAME"
    pub fn in_words(&self) -> String {
        match self {
            Self::Variable(name) => format!("the environment variable {name}"),
            Self::File(path) => format!("the file {}", path.display()),
            Self::Command(_) => "a command".to_owned(),
        }
    }

    fn fetch(&self) -> Result<SecretString> {
        let failed = |error| Problem::io(Kind::Usage, &error).message.clone();
        let text = match self {
            Self::Variable(name) => std::env::var(name).map_err(|_| "it is not set".to_owned()),
            Self::File(path) => std::fs::read_to_string(path).map_err(failed),
            Self::Command(line) => {
                let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
                // What it prints is never shown, since any of it may be the secret.
                Command::new(shell).args([flag, line]).stdin(Stdio::null()).output().map_err(failed).and_then(|ran| {
                    let printed = String::from_utf8(ran.stdout).ok().filter(|_| ran.status.success());
                    printed.ok_or_else(|| format!("it failed ({})", ran.status))
                })
            }
        };
        let text =
            text.map_err(|why| Problem::usage(format!("the password comes from {}, but {why}", self.in_words())))?;
        Ok(text.lines().next().unwrap_or_default().into())
    }
}

impl Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "${{env:{name}}}"),
            Self::File(path) => write!(f, "${{file:{}}}", path.display()),
            Self::Command(line) => write!(f, "${{command:{line}}}"),
        }
    }
}

#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Held>>);

#[derive(Default)]
struct Held {
    /// By [`Address::login`].
    typed: HashMap<String, SecretString>,
    fetched: HashMap<Reference, SecretString>,
    /// Commands that a package names, which must not run while it is only being edited.
    withheld: HashSet<Reference>,
}

impl Secrets {
    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `login` is what [`Remedy::Password`] names.
    pub fn keep(&self, login: &str, password: &str) {
        self.held().typed.insert(login.to_owned(), password.into());
    }

    pub fn forget(&self, login: &str) {
        self.held().typed.remove(login);
    }

    pub fn key(address: &Address) -> String {
        address.with_database("").to_string()
    }

    pub fn was_typed(&self, address: &Address) -> bool {
        self.held().typed.contains_key(&Self::key(address))
    }

    pub fn withhold(&self, reference: Reference) {
        if let Reference::Command(_) = reference {
            self.held().withheld.insert(reference);
        }
    }

    pub fn release(&self) {
        self.held().withheld.clear();
    }

    /// The password that was typed for this login, or else the one that `reference` leads to.
    pub fn password(&self, address: &Address, reference: Option<Reference>) -> Result<Option<SecretString>> {
        let mut held = self.held();
        let known =
            held.typed.get(&Self::key(address)).or(reference.as_ref().and_then(|found| held.fetched.get(found)));
        let (None, Some(reference)) = (known, reference) else { return Ok(known.cloned()) };
        let fetched = if held.withheld.contains(&reference) {
            Err(Problem::usage("the password comes from a command, which editing does not run"))
        } else {
            reference.fetch()
        };
        let password = fetched.map_err(|problem| problem.mended_by(Remedy::Password(Self::key(address))))?;
        held.fetched.insert(reference, password.clone());
        Ok(Some(password))
    }
}
