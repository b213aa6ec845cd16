use std::path::Path;

use super::options::FORMAT;
use super::{Endpoint, Options, Provider, Role};
use crate::data::{Cancel, Problem, Result, names, show};
use crate::stream::{Input, Location};

/// Well-known formats, which must not be misread as delimited text while no provider claims them.
const OTHER_FORMATS: &[&str] =
    &["xml", "html", "htm", "json", "jsonl", "parquet", "dbf", "mdb", "accdb", "sql", "zst", "zip", "toml"];

#[derive(Clone)]
pub struct Registry {
    providers: Vec<&'static dyn Provider>,
}

impl Registry {
    pub fn new(providers: Vec<&'static dyn Provider>) -> Self {
        Self { providers }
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

    /// What a locator names. Paths are relative to `base`.
    pub fn locate(locator: &str, base: &Path) -> Location {
        let is_scheme = |scheme: &str| scheme.len() > 1 && scheme.chars().all(|c| c.is_alphanumeric() || c == ':');
        match (locator.split_once("://"), locator.strip_prefix("~/").zip(std::env::home_dir())) {
            _ if locator == "-" => Location::Standard,
            (Some((scheme, _)), _) if is_scheme(scheme) => Location::Url(locator.to_owned()),
            (_, Some((rest, home))) => Location::File(home.join(rest)),
            _ => Location::File(base.join(locator)),
        }
    }

    /// Chooses the provider for a location and checks the options. Without a role, those of both are allowed.
    pub fn resolve(&self, location: Location, options: &Options, role: Option<Role>) -> Result<Endpoint> {
        let provider = self.choose(&location, options, role)?;
        Ok(Endpoint { provider, options: options.accepted(&provider.info().options(role))?, location })
    }

    pub fn choose(&self, location: &Location, options: &Options, role: Option<Role>) -> Result<&'static dyn Provider> {
        let format = options.get(FORMAT.key).map(str::to_lowercase);
        let provider = match (&format, location) {
            (Some(format), _) => self.named(format)?,
            (None, Location::Url(url)) => self.for_url(url)?,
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
        self.providers().find(|provider| names(*provider).contains(&format)).ok_or_else(|| {
            Problem::usage(format!("{format} is not a format"))
                .fix(names::suggest(format, self.providers().flat_map(names)))
        })
    }

    fn for_url(&self, url: &str) -> Result<&'static dyn Provider> {
        // Only the scheme is ever repeated: the rest may hold a password.
        let scheme = url.split("://").next().unwrap_or_default().to_lowercase();
        let found = self.providers().find(|provider| provider.info().schemes.contains(&scheme.as_str()));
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
