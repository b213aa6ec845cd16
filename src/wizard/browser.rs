//! A locator being typed, and the files or the server that it could mean.

use std::path::PathBuf;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::{Step, Wizard};
use crate::connect::options::FORMAT;
use crate::connect::{Options, Provider, Role};
use crate::data::Result;
use crate::stream::{Address, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Source,
    Destination,
    Package,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    /// Nothing for a folder.
    pub size: Option<u64>,
    /// Where a saved connection leads.
    pub url: Option<String>,
}

impl Entry {
    /// It stands for the folder that is being browsed, with a file for each table.
    pub const WHOLE_FOLDER: &str = ".";
}

#[derive(Clone, Default)]
pub struct Browser {
    pub locator: String,
    /// Nothing lets the locator decide.
    pub provider: Option<&'static dyn Provider>,
    pub options: Options,
    /// The best first.
    pub matches: Vec<Entry>,
    /// What the server said when it was last tested, and its databases.
    pub tested: Option<String>,
    pub(super) databases: Vec<String>,
    pub(super) probing: bool,
    pub(super) save_as: String,
    pub(super) listing: Option<(PathBuf, Vec<Entry>)>,
    /// The locator has been opened, and has not changed since.
    pub(super) opened: bool,
    /// The provider is that of a package's file, and does not hold for another.
    pub(super) provider_was_detected: bool,
}

impl Browser {
    /// The folder part of the locator, and the name after it.
    pub fn split(&self) -> (&str, &str) {
        self.locator.split_at(self.locator.rfind(std::path::is_separator).map_or(0, |at| at + 1))
    }
}

/// The positions of the names that match a fuzzy filter, the best first.
pub fn fuzzy<'a>(filter: &str, names: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let pattern = Pattern::new(filter, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
    let mut score = |name: &str| {
        if name == filter { Some(u32::MAX) } else { pattern.score(Utf32Str::new(name, &mut buffer), &mut matcher) }
    };
    let mut scored: Vec<(usize, u32)> = names.enumerate().filter_map(|(at, name)| Some((at, score(name)?))).collect();
    scored.sort_by_key(|(_, score)| std::cmp::Reverse(*score));
    scored.into_iter().map(|(at, _)| at).collect()
}

impl Wizard {
    pub fn browser(&self, place: Place) -> &Browser {
        &self.browsers[place as usize]
    }

    pub(super) fn browser_mut(&mut self, place: Place) -> &mut Browser {
        &mut self.browsers[place as usize]
    }

    /// What this step browses for.
    pub fn place(&self) -> Option<Place> {
        match self.step {
            Step::Source => Some(Place::Source),
            Step::Destination => Some(Place::Destination),
            Step::Package => Some(Place::Package),
            _ => None,
        }
    }

    pub fn providers_for(&self, place: Place) -> Vec<&'static dyn Provider> {
        let serves = |provider: &&dyn Provider| {
            if place == Place::Source {
                provider.info().can_read()
            } else {
                !provider.info().capabilities.modes.is_empty()
            }
        };
        let suits = |provider: &&dyn Provider| self.transfer.is_none() || provider.databases().is_some();
        self.registry
            .providers()
            .filter(|provider| place != Place::Package && serves(provider) && suits(provider))
            .collect()
    }

    /// The destination that Enter takes while none is typed: beside the source, and best a database.
    pub fn proposed_destination(&self) -> String {
        let Some(source) = self.source() else { return String::new() };
        let others = self.providers_for(Place::Destination).into_iter().filter(|other| {
            (other.info().id != source.info().id || self.transfer.is_some()) && other.info().port.is_none()
        });
        let best = others.min_by_key(|other| (other.dialect().is_none(), !other.info().capabilities.many_tables));
        let extension = self
            .browser(Place::Destination)
            .provider
            .or(best)
            .and_then(|found| found.info().written_extensions.first());
        let copy = if source.location.extension().as_deref() == extension.copied() { "-copy" } else { "" };
        extension.map(|extension| format!("{}{copy}.{extension}", source.location.stem())).unwrap_or_default()
    }

    /// The locator as it is meant: with the scheme of the server that was picked, or the name and ending of a file.
    fn completed_locator(&self, place: Place) -> String {
        let browser = self.browser(place);
        let (locator, name, info) =
            (&browser.locator, browser.split().1, browser.provider.map(|provider| provider.info()));
        match (info.and_then(|info| info.schemes.first()), info.and_then(|info| info.written_extensions.first())) {
            _ if self.registry.is_for_server(locator) || locator.starts_with('@') => locator.clone(),
            (Some(scheme), _)
                if browser.provider.is_some_and(|own| own.connection_string(&format!("{scheme}:")).is_some()) =>
            {
                format!("{scheme}:{locator}")
            }
            (Some(scheme), _) => format!("{scheme}://{locator}"),
            _ if place != Place::Destination => locator.clone(),
            _ if name.is_empty() && !self.names_new_folder(place) => {
                format!("{locator}{}", self.proposed_destination())
            }
            _ if name.is_empty() => locator.clone(),
            (_, Some(extension)) if !name.contains('.') => format!("{locator}.{extension}"),
            _ => locator.clone(),
        }
    }

    /// A folder that is there has at least itself to list.
    pub fn names_new_folder(&self, place: Place) -> bool {
        let (Browser { listing, .. }, (folder, name)) = (self.browser(place), self.browser(place).split());
        let is_missing = |(listed, entries): &(PathBuf, Vec<Entry>)| {
            entries.is_empty() && *listed == Location::typed_path(folder, &self.here)
        };
        name.is_empty() && !folder.is_empty() && listing.as_ref().is_some_and(is_missing)
    }

    /// What the locator names, and the options that it states.
    pub(super) fn located(&self, place: Place) -> Result<(Location, Options)> {
        self.registry.locate(&self.completed_locator(place), &self.here)
    }

    /// A locator that is not yet well formed is taken for no more than its kind.
    pub fn location(&self, place: Place) -> Location {
        self.located(place).map(|(location, _)| location).unwrap_or_else(|_| {
            let scheme = self
                .registry
                .by_text(&self.completed_locator(place))
                .and_then(|provider| provider.info().schemes.first());
            scheme.map_or(Location::File(PathBuf::new()), |scheme| {
                Location::Server(Address { scheme: (*scheme).to_owned(), ..Address::default() })
            })
        })
    }

    /// Present if the place is on a server with a login, and so is filled in as a form.
    pub fn address(&self, place: Place) -> Option<Address> {
        self.location(place)
            .address()
            .filter(|_| self.provider(place).is_some_and(|found| found.info().port.is_some()))
            .cloned()
    }

    /// Moves the options and the password of a server's locator into the form, and leaves its plain URL.
    pub(super) fn absorb(&mut self, place: Place) -> Result<()> {
        let (location, stated) = self.located(place)?;
        let browser = self.browser_mut(place);
        browser.options = browser.options.with(&stated);
        if let Location::Server(address) = location {
            let was_opened = browser.opened;
            self.show_address(place, &address);
            self.browser_mut(place).opened = was_opened;
        }
        Ok(())
    }

    pub(super) fn show_address(&mut self, place: Place, address: &Address) {
        // The slash tells a port from the start of a password.
        self.set_locator(place, format!("{address}{}", if address.database.is_empty() { "/" } else { "" }));
    }

    /// The provider that the locator names, or that was picked, or that the file's name suggests.
    pub fn provider(&self, place: Place) -> Option<&'static dyn Provider> {
        match self.location(place) {
            server @ Location::Server(_) => self.registry.choose(&server, &Options::default(), None).ok(),
            file => self.browser(place).provider.or_else(|| self.registry.by_extension(&file)),
        }
    }

    pub(super) fn open_options(&self, place: Place, role: Role) -> Options {
        let browser = self.browser(place);
        let mut options = self
            .provider(place)
            .map_or_else(Options::default, |found| browser.options.among(&found.info().options(Some(role))));
        let named = self.registry.by_extension(&self.location(place)).map(|provider| provider.info().id);
        if let Some(picked) = browser
            .provider
            .map(|provider| provider.info().id)
            .filter(|picked| Some(*picked) != named && self.location(place).address().is_none())
        {
            options.set(FORMAT.key, picked);
        }
        options
    }

    /// The folder whose files are on offer. A URL has none.
    pub(super) fn folder(&self, place: Place) -> Option<PathBuf> {
        let is_path = !self.registry.is_for_server(&self.completed_locator(place));
        is_path.then(|| Location::typed_path(self.browser(place).split().0, &self.here))
    }

    /// What an entry is, if it is of use here.
    pub fn kind_of(&self, place: Place, entry: &Entry) -> Option<&'static str> {
        let location = Location::File(entry.name.clone().into());
        match (entry.size, place) {
            _ if entry.url.is_some() => (place != Place::Package).then_some("saved"),
            _ if entry.name == Entry::WHOLE_FOLDER => {
                (place != Place::Package && self.transfer.is_none()).then_some("this folder")
            }
            (None, _) => Some("folder"),
            (_, Place::Package) => (location.extension()? == "toml").then_some("package"),
            _ if entry.name.to_lowercase().ends_with(".zip") => self.transfer.is_none().then_some("archive"),
            _ => {
                let info = self
                    .registry
                    .by_extension(&location)
                    .filter(|found| self.transfer.is_none() || found.databases().is_some())?
                    .info();
                self.browser(place).provider.is_none_or(|picked| picked.info().id == info.id).then_some(info.title)
            }
        }
    }

    /// Files of other kinds, and hidden ones, appear once something is typed.
    pub(super) fn match_entries(&mut self, place: Place) {
        let browser = self.browser(place);
        let filter = browser.split().1;
        let listed = browser
            .listing
            .iter()
            .filter(|(folder, _)| Some(folder) == self.folder(place).as_ref())
            .flat_map(|(_, all)| all);
        let saved = self
            .registry
            .saved()
            .unwrap_or_default()
            .iter()
            .filter(|_| browser.split().0.is_empty() && self.folder(place).is_some());
        let saved: Vec<Entry> = saved
            .map(|saved| Entry { name: format!("@{}", saved.name), size: Some(0), url: Some(saved.shown_url()) })
            .collect();
        let shown = |entry: &&Entry| {
            entry.name == ".."
                || (entry.name == Entry::WHOLE_FOLDER && filter.is_empty())
                || !entry.name.starts_with('.')
                || filter.starts_with('.')
        };
        let mut entries: Vec<&Entry> = listed
            .chain(&saved)
            .filter(shown)
            .filter(|entry| !filter.is_empty() || self.kind_of(place, entry).is_some())
            .collect();
        entries.sort_by_cached_key(|entry| {
            (
                self.kind_of(place, entry).is_none(),
                entry.name == Entry::WHOLE_FOLDER,
                entry.size.is_none(),
                entry.name == "..",
                entry.name.to_lowercase(),
            )
        });
        let matches = fuzzy(filter, entries.iter().map(|entry| entry.name.as_str()))
            .into_iter()
            .map(|at| entries[at].clone())
            .collect();
        self.browser_mut(place).matches = matches;
    }

    pub(super) fn complete(&mut self, index: usize) {
        let Some(place) = self.place() else { return };
        let browser = self.browser(place);
        let Some(entry) = browser.matches.get(index) else { return };
        let folder = browser.split().0;
        let last =
            folder.trim_end_matches(std::path::is_separator).rsplit(std::path::is_separator).next().unwrap_or_default();
        let locator = match (entry.size, entry.name.as_str()) {
            (None, "..") if !matches!(last, "" | "." | ".." | "~") => {
                folder[..folder.rfind(last).unwrap_or(0)].to_owned()
            }
            (None, name) => format!("{folder}{name}/"),
            (_, name) if folder.is_empty() && name.starts_with('@') && entry.url.is_none() => format!("./{name}"),
            (_, name) => format!("{folder}{name}"),
        };
        self.set_locator(place, locator);
    }

    pub(super) fn set_locator(&mut self, place: Place, locator: String) {
        let browser = self.browser_mut(place);
        if browser.locator != locator && std::mem::take(&mut browser.provider_was_detected) {
            browser.provider = None;
        }
        browser.tested.take_if(|_| browser.locator != locator);
        (browser.locator, browser.opened) = (locator, false);
        self.match_entries(place);
    }
}
