use std::path::Path;

use super::locator::{self, Pairs};
use super::options::{FORMAT, PASSWORD};
use super::{Endpoint, OptionKind, Options, Provider, Reference, Role, Saved, SavedConnections, Secrets};
use crate::data::{Cancel, Problem, Result, names, show};
use crate::stream::{Address, Collection, Input, Location};

/// Well-known formats, which must not be misread as delimited text while no provider claims them.
const OTHER_FORMATS: &[&str] = &["toml", "pdf", "bz2", "xz", "7z", "rar", "tar", "tgz"];

#[derive(Clone)]
pub struct Registry {
    providers: Vec<&'static dyn Provider>,
    pub secrets: Secrets,
    store: Option<SavedConnections>,
    /// As they were when the program started. A fault in their file matters only to those who use one.
    saved: Result<Vec<Saved>>,
}

impl Registry {
    pub fn new(providers: Vec<&'static dyn Provider>) -> Self {
        Self { providers, secrets: Secrets::default(), store: None, saved: Ok(Vec::new()) }
    }

    pub fn with_store(self, store: Option<SavedConnections>) -> Self {
        Self { saved: store.as_ref().map_or(Ok(Vec::new()), SavedConnections::list), store, ..self }
    }

    pub fn store(&self) -> Result<&SavedConnections> {
        self.store
            .as_ref()
            .ok_or_else(|| Problem::usage("there is no home folder to save connections in").fix("Set ROWFERRY_HOME."))
    }

    pub fn saved(&self) -> Result<&[Saved]> {
        self.saved.as_deref().map_err(Clone::clone)
    }

    pub fn find_saved(&self, name: &str) -> Result<&Saved> {
        let all = self.saved()?;
        all.iter().find(|saved| saved.name == name).ok_or_else(|| {
            let known = all.iter().map(|saved| saved.name.as_str());
            let fix = if all.is_empty() {
                "Save one with rowferry connections add.".to_owned()
            } else {
                names::suggest(name, known)
            };
            Problem::usage(format!("no connection is saved as {name}")).fix(fix)
        })
    }

    pub fn providers(&self) -> impl Iterator<Item = &'static dyn Provider> + '_ {
        self.providers.iter().copied()
    }

    pub fn scratch_provider(&self) -> Option<&'static dyn Provider> {
        self.providers().find(|provider| provider.scratch().is_some())
    }

    /// The provider that a file's name alone points to.
    pub fn by_extension(&self, location: &Location) -> Option<&'static dyn Provider> {
        let extension = location.extension()?;
        self.providers().find(|provider| provider.info().has_extension(&extension))
    }

    /// The provider whose URL or connection string this is, or is about to be.
    pub fn by_text(&self, text: &str) -> Option<&'static dyn Provider> {
        match locator::scheme(text) {
            Some((scheme, _)) => self.for_scheme(&scheme).ok(),
            None => {
                // One that starts with its provider's name may also look like another's.
                let named =
                    text.trim().split_once(':').and_then(|(scheme, _)| self.for_scheme(&scheme.to_lowercase()).ok());
                named.into_iter().chain(self.providers()).find(|provider| provider.connection_string(text).is_some())
            }
        }
    }

    /// Whether the text is meant for a server, and so is not to be shown or taken for a path.
    pub fn is_for_server(&self, text: &str) -> bool {
        locator::scheme(text).is_some() || locator::holds_secret(text) || self.by_text(text).is_some()
    }

    /// What a locator names, and the options that it states. Paths are relative to `base`.
    pub fn locate(&self, text: &str, base: &Path) -> Result<(Location, Options)> {
        let Some(name) = text.strip_prefix('@').filter(|name| SavedConnections::check_name(name).is_ok()) else {
            return self.locate_directly(text, base);
        };
        let saved = self.find_saved(name)?;
        self.locate_directly(&saved.url, base).map(|(location, stated)| (location, stated.with(&saved.options)))
    }

    fn locate_directly(&self, text: &str, base: &Path) -> Result<(Location, Options)> {
        if !self.is_for_server(text) {
            let location =
                if text == "-" { Location::Standard } else { Location::File(Location::typed_path(text, base)) };
            return Ok((location, Options::default()));
        }
        let url = locator::scheme(text);
        let provider = match &url {
            Some((scheme, _)) => self.for_scheme(scheme)?,
            None => self.by_text(text).ok_or_else(|| {
                Problem::usage("this connection string is not of a kind that rowferry reads")
                    .fix("Write it as a URL, such as postgres://user@host/database.")
            })?,
        };
        let plain = || Ok(locator::url_pairs(url.map_or("", |(_, rest)| rest)));
        let settings = provider.translate(provider.connection_string(text).unwrap_or_else(plain)?)?;
        sort_settings(provider, settings)
    }

    /// Chooses the provider for a location and checks the options. Without a role, those of both are allowed.
    pub fn resolve(&self, location: Location, options: &Options, role: Option<Role>, base: &Path) -> Result<Endpoint> {
        let provider = self.choose(&location, options, role)?;
        Ok(self.endpoint(provider, location, options.accepted(&provider.info().options(role))?, base))
    }

    /// Takes a password out of options that the provider has accepted, and makes their paths hold from any folder.
    pub fn endpoint(
        &self,
        provider: &'static dyn Provider,
        location: Location,
        mut options: Options,
        base: &Path,
    ) -> Endpoint {
        if let (Some(password), Some(address)) = (options.remove(PASSWORD.key), location.address()) {
            match Reference::parse(&password) {
                Some(reference) => options.set(PASSWORD.key, reference.from_folder(base).to_string()),
                None => self.secrets.keep(&Secrets::key(address), &password),
            }
        }
        for spec in provider.info().connect_options.iter().filter(|spec| matches!(spec.kind, OptionKind::Path)) {
            if let Some(path) = options.get(spec.key).map(|path| Location::absolute(path, base)) {
                options.set(spec.key, path.to_string_lossy());
            }
        }
        Endpoint { provider, location, options, secrets: self.secrets.clone() }
    }

    pub fn choose(&self, location: &Location, options: &Options, role: Option<Role>) -> Result<&'static dyn Provider> {
        let format = options.get(FORMAT.key).map(str::to_lowercase);
        let provider = match (&format, location) {
            (_, Location::Server(address)) => self.for_scheme(&address.scheme)?,
            (Some(format), _) => self.named(format)?,
            (None, _) => self.for_file(location, role).map_err(|problem| problem.about(location.short()))?,
        };
        let info = provider.info();
        let kind = format.or_else(|| location.extension()).unwrap_or_default();
        let read_only = info.extensions.contains(&kind.as_str()) && !info.written_extensions.contains(&kind.as_str());
        if info.capabilities.single_writer
            && location.collection().is_some_and(|found| found != Collection::Glob || role == Some(Role::Source))
        {
            return Err(Problem::usage("a database is read and written by itself, not among other files")
                .about(location.short())
                .fix("Name its file, and unpack it first if need be."));
        }
        if role == Some(Role::Destination) && (read_only || info.capabilities.modes.is_empty()) {
            let kind = if read_only { format!(".{kind}") } else { info.title.to_owned() };
            return Err(Problem::usage(format!("{kind} files can be read but not written")).fix(self.written()));
        }
        Ok(provider)
    }

    fn written(&self) -> String {
        let extensions = self.providers().filter_map(|provider| provider.info().written_extensions.first());
        format!("End the name in {}, or set format.", show::list(extensions.map(|e| format!(".{e}")), "or"))
    }

    fn named(&self, format: &str) -> Result<&'static dyn Provider> {
        let names = |provider: &dyn Provider| {
            [&[provider.info().id], provider.info().extensions, provider.info().written_extensions].concat()
        };
        let of_files = || self.providers().filter(|provider| provider.info().schemes.is_empty());
        of_files().find(|provider| names(*provider).contains(&format)).ok_or_else(|| {
            Problem::usage(format!("{format} is not a format")).fix(names::suggest(format, of_files().flat_map(names)))
        })
    }

    fn for_scheme(&self, scheme: &str) -> Result<&'static dyn Provider> {
        let found = self.providers().find(|provider| provider.info().schemes.contains(&scheme));
        found.ok_or_else(|| self.unsupported(&format!("{scheme}://")))
    }

    fn unsupported(&self, what: &str) -> Problem {
        let titles = show::list(self.providers().map(|provider| provider.info().title), "and");
        Problem::usage(format!("this version has no provider for {what}")).fix(format!("It has {titles}."))
    }

    /// The provider of most of a collection's files. Beside others, databases and scripts do not count.
    fn for_members(&self, location: &Location, role: Option<Role>) -> Result<Option<&'static dyn Provider>> {
        let members =
            if location.has_content() || role == Some(Role::Source) { location.members()? } else { Vec::new() };
        // A glob's files may be called anything.
        if let Some(first) = members.first().filter(|_| location.collection() == Some(Collection::Glob)) {
            return self.for_file(&Location::File(first.clone()), role).map(Some);
        }
        // Only where two providers have an extension is it worth looking into each file.
        let kind = |path: &std::path::PathBuf| {
            let file = Location::File(path.clone());
            let is_shared = self
                .providers()
                .filter(|found| file.extension().is_some_and(|own| found.info().has_extension(&own)))
                .count()
                > 1;
            if is_shared { self.for_file(&file, role).ok() } else { self.by_extension(&file) }
        };
        let found = Vec::from_iter(members.iter().filter_map(kind));
        let weight = |provider: &&dyn Provider| {
            let count = found.iter().filter(|other| other.info().id == provider.info().id).count();
            (count > 0, provider.dialect().is_none() && provider.info().can_read(), count)
        };
        Ok(self.providers.iter().copied().rev().max_by_key(weight).filter(|best| weight(best).0))
    }

    fn for_file(&self, location: &Location, role: Option<Role>) -> Result<&'static dyn Provider> {
        let (by_name, fallback) =
            (self.by_extension(location), self.providers().find(|found| found.info().capabilities.fallback));
        let is_written = role == Some(Role::Destination);
        if let Some(collection) = location.collection().filter(|found| *found != Collection::Glob || !is_written) {
            let by_name = by_name.filter(|_| collection != Collection::Folder);
            let of_members = if is_written { None } else { self.for_members(location, role)? };
            return of_members.or(by_name).or(fallback).ok_or_else(|| self.unsupported("folders"));
        }
        let head = location.has_content().then(|| Input::open(location, &Cancel::default()).ok()).flatten();
        let head = head.map(|input| input.magic()).unwrap_or_default();
        let by_magic = self.providers().find(|p| p.info().magic.iter().any(|start| head.starts_with(start)));
        let is_misnamed = by_name.is_none_or(|named| !named.info().magic.is_empty());
        let by_content = by_magic.or_else(|| self.providers().find(|found| is_misnamed && found.recognizes(&head)));
        if let Some(other) =
            location.extension().filter(|ending| by_content.is_none() && OTHER_FORMATS.contains(&ending.as_str()))
        {
            return Err(self.unsupported(&format!(".{other} files")));
        }
        // Where a name promises one format and the file is another, writing by content would be a surprise.
        let found = if is_written { by_name.or(by_content) } else { by_content.or(by_name) };
        found
            .or(fallback.filter(|_| !is_written || location.is_stream() || location.has_content()))
            .ok_or_else(|| Problem::usage("the name does not say which format to write").fix(self.written()))
    }
}

/// Parts the settings of a locator into an address and options.
fn sort_settings(provider: &dyn Provider, settings: Pairs) -> Result<(Location, Options)> {
    let info = provider.info();
    let (mut address, mut options) =
        (Address { scheme: info.schemes[0].to_owned(), ..Address::default() }, Options::default());
    let specs = info.options(None);
    for (key, value) in settings {
        match key.as_str() {
            "host" => address.host = value,
            "user" => address.user = value,
            "database" => address.database = value,
            "instance" if info.address_parts.contains(&"instance") => address.instance = value,
            "port" => address.port = Some(Address::parse_port(&value)?),
            _ => {
                let spec = specs.iter().find(|spec| names::loose(spec.key) == names::loose(&key)).ok_or_else(|| {
                    Problem::usage(format!("the URL has a parameter that {} does not take", info.title))
                        .fix(names::suggest(&key, specs[1..].iter().map(|spec| spec.key)))
                })?;
                options.set(spec.key, spec.accept(&value)?);
            }
        }
    }
    Ok((Location::Server(address), options))
}
