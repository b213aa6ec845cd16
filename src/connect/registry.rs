use std::path::Path;

use super::locator::{self, Pairs};
use super::options::{FORMAT, PASSWORD};
use super::{Endpoint, OptionKind, Options, Provider, Reference, Role, Saved, SavedConnections, Secrets};
use crate::data::{Cancel, Problem, Result, names, show};
use crate::stream::{Address, Input, Location};

/// Well-known formats, which must not be misread as delimited text while no provider claims them.
const OTHER_FORMATS: &[&str] =
    &["xml", "html", "htm", "json", "jsonl", "parquet", "dbf", "mdb", "accdb", "sql", "zst", "zip", "toml"];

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
        self.providers().find(|provider| provider.info().extensions.contains(&extension.as_str()))
    }

    /// The provider whose URL or connection string this is, or is about to be.
    pub fn by_text(&self, text: &str) -> Option<&'static dyn Provider> {
        match locator::scheme(text) {
            Some((scheme, _)) => self.for_scheme(&scheme).ok(),
            None => self.providers().find(|provider| provider.connection_string(text).is_some()),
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
        if role == Some(Role::Destination) && (read_only || info.capabilities.modes.is_empty()) {
            return Err(Problem::usage(format!(".{kind} files can be read but not written")).fix(self.written()));
        }
        Ok(provider)
    }

    fn written(&self) -> String {
        let extensions = self.providers().filter_map(|provider| provider.info().written_extensions.first());
        format!("End the name in {}, or set format.", show::list(extensions.map(|e| format!(".{e}")), "or"))
    }

    fn named(&self, format: &str) -> Result<&'static dyn Provider> {
        let names = |provider: &dyn Provider| [&[provider.info().id], provider.info().extensions].concat();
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

    fn for_file(&self, location: &Location, role: Option<Role>) -> Result<&'static dyn Provider> {
        let magic = location.has_content().then(|| Input::open(location, &Cancel::default()).ok()).flatten();
        let magic = magic.map(|input| input.magic()).unwrap_or_default();
        let by_content = self.providers().find(|p| p.info().magic.iter().any(|start| magic.starts_with(start)));
        let by_name = self.by_extension(location);
        let extension = location.extension();
        if let Some(other) = extension.as_deref().filter(|e| by_name.is_none() && OTHER_FORMATS.contains(e)) {
            return Err(self.unsupported(&format!(".{other} files")));
        }
        // Where a name promises one format and the file is another, writing by content would be a surprise.
        let found = if role == Some(Role::Destination) { by_name.or(by_content) } else { by_content.or(by_name) };
        let may_fall_back = role != Some(Role::Destination) || location.is_stream() || location.has_content();
        let fallback = || self.providers().find(|provider| provider.info().capabilities.fallback && may_fall_back);
        found
            .or_else(fallback)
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
