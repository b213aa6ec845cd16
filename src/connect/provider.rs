use std::fmt;

use super::locator::Pairs;
use super::{Databases, OptionSpec, Options, Reference, Secrets, Session, Source, options};
use crate::catalog::Table;
use crate::data::{Cancel, Keyword, Problem, Result, names, show};
use crate::sql::{Dialect, Traits};
use crate::stream::{Collection, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source,
    Destination,
}

/// What happens to the destination table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Create,
    Append,
    Truncate,
    Replace,
    Upsert,
}

impl Keyword for Mode {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("create", Self::Create),
        ("append", Self::Append),
        ("truncate", Self::Truncate),
        ("replace", Self::Replace),
        ("upsert", Self::Upsert),
    ];
}

impl Mode {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Create => "make a new table; stop if there is one",
            Self::Append => "add the rows to those that are there",
            Self::Truncate => "keep the table and swap its rows",
            Self::Replace => "drop the table and make it anew",
            Self::Upsert => "update rows whose key matches, and add the rest",
        }
    }

    /// Whether rows go into the table as it stands, if there is one.
    pub fn keeps_table(self) -> bool {
        matches!(self, Self::Append | Self::Truncate | Self::Upsert)
    }

    pub fn destroys_rows(self) -> bool {
        matches!(self, Self::Truncate | Self::Replace)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// One location holds several named tables.
    pub many_tables: bool,
    /// It stores numbers and dates as such. Without this, values are written as they are spelled.
    pub typed: bool,
    /// Empty for a provider that only reads.
    pub modes: &'static [Mode],
    /// The most rows that a table holds, its header included.
    pub most_rows: Option<u64>,
    /// Only one session can write to a location at a time, and it keeps readers out.
    pub single_writer: bool,
    /// It reads whatever no other provider claims, and the standard streams.
    pub fallback: bool,
}

impl Capabilities {
    /// Of a file that holds one table, and is made or replaced whole.
    pub const WHOLE_FILE: Self = Self {
        many_tables: false,
        typed: true,
        modes: &[Mode::Create, Mode::Replace],
        most_rows: None,
        single_writer: false,
        fallback: false,
    };

    pub const READ_ONLY: Self = Self { modes: &[], ..Self::WHOLE_FILE };

    /// Whether writing any table makes the whole file anew.
    pub fn is_written_whole(self) -> bool {
        !self.modes.contains(&Mode::Append)
    }
}

/// What a server says of itself when a connection is tested.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Probe {
    /// Its product and version, and how the connection is protected.
    pub summary: String,
    pub databases: Vec<String>,
    /// The database that was asked for, or the login's own, if it could be opened.
    pub database: Option<String>,
}

pub struct ProviderInfo {
    pub id: &'static str,
    pub title: &'static str,
    /// What it calls a table: "table", "sheet" or "file".
    pub table_noun: &'static str,
    pub extensions: &'static [&'static str],
    /// The extensions that it can also write.
    pub written_extensions: &'static [&'static str],
    /// The first is the one written.
    pub schemes: &'static [&'static str],
    /// The parts of an address that it has besides a host, a port, a user and a database.
    pub address_parts: &'static [&'static str],
    /// The port of a server that names none.
    pub port: Option<u16>,
    /// The bytes that its files start with.
    pub magic: &'static [&'static [u8]],
    pub capabilities: Capabilities,
    /// Options for reaching it, at either end.
    pub connect_options: &'static [OptionSpec],
    /// Options for reading one table.
    pub read_options: &'static [OptionSpec],
    pub write_options: &'static [OptionSpec],
}

impl ProviderInfo {
    /// What most formats of files have in common.
    pub const FILE: Self = Self {
        id: "",
        title: "",
        table_noun: "file",
        extensions: &[],
        written_extensions: &[],
        schemes: &[],
        address_parts: &[],
        port: None,
        magic: &[],
        capabilities: Capabilities::WHOLE_FILE,
        connect_options: &[],
        read_options: &[],
        write_options: &[],
    };

    pub fn can_read(&self) -> bool {
        !self.extensions.is_empty() || !self.schemes.is_empty()
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.extensions.contains(&extension) || self.written_extensions.contains(&extension)
    }

    /// The options of one role, or of both.
    pub fn options(&self, role: Option<Role>) -> Vec<OptionSpec> {
        let read = if role == Some(Role::Destination) { &[] } else { self.read_options };
        let write = if role == Some(Role::Source) { &[] } else { self.write_options };
        [&[options::FORMAT], self.connect_options, read, write].concat()
    }

    pub fn check_mode(&self, mode: Mode) -> Result<()> {
        let modes = self.capabilities.modes;
        if modes.contains(&mode) {
            return Ok(());
        }
        Err(Problem::usage(format!("{} has no mode {}", self.title, mode.word()))
            .fix(format!("Choose from {}.", show::list(modes.iter().map(|mode| mode.word()), "or"))))
    }
}

/// Makes a private, temporary database.
pub type NewScratch = fn() -> Result<Box<dyn Session>>;

pub trait Provider: Sync {
    fn info(&self) -> &'static ProviderInfo;

    /// Present for providers that run SQL themselves.
    fn dialect(&self) -> Option<&'static dyn Dialect> {
        None
    }

    /// Present for providers whose databases can be copied whole.
    fn databases(&self) -> Option<&dyn Databases> {
        None
    }

    /// What its tables can be.
    fn traits(&self, _options: &Options) -> &'static Traits {
        self.dialect().map_or(&Traits::UNLIMITED, Dialect::traits)
    }

    /// Whether values are given types on their way to it, even if they were text.
    fn wants_types(&self, _options: &Options) -> bool {
        self.info().capabilities.typed
    }

    /// Whether a file that starts so is likely one of its own. It is asked about those whose names do not tell.
    fn recognizes(&self, _head: &[u8]) -> bool {
        false
    }

    /// The nearest distinct names that it allows for a table's columns, where each depends on the others.
    fn column_names(&self, wanted: Vec<String>) -> Vec<String> {
        wanted
    }

    /// Opens a location for reading. Nothing is ever written through a source.
    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>>;

    /// Begins a unit of work.
    fn begin(&self, _endpoint: &Endpoint, _cancel: &Cancel) -> Result<Box<dyn Session>> {
        Err(Problem::usage(format!("{} files can be read but not written", self.info().title)))
    }

    /// The settings in a connection string that is not a plain URL, if it is one of this provider's.
    fn connection_string(&self, _text: &str) -> Option<Result<Pairs>> {
        None
    }

    /// Puts the settings of a URL or a connection string in the words of its options and of an address.
    fn translate(&self, settings: Pairs) -> Result<Pairs> {
        Ok(settings)
    }

    /// Tests a connection to a server, whose database need not exist.
    fn probe(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Probe> {
        self.open(endpoint, cancel).map(|_| Probe { summary: self.info().title.to_owned(), ..Probe::default() })
    }

    /// An option's value that the location's name implies, as `.tsv` does a tab.
    fn implied(&self, _location: &Location, _key: &str) -> Option<&'static str> {
        None
    }

    /// How it reads a file of rejects. `original` are the options of a source of its own whose rows stand there as they were.
    fn rejects_options(&self, _original: Option<&Options>) -> Options {
        Options::default()
    }

    /// The nearest name that it allows for a table.
    fn table_name(&self, wanted: &str) -> String {
        self.dialect().map_or_else(|| wanted.to_owned(), |dialect| dialect.fit_table_name(wanted))
    }

    /// Present for the provider whose private, temporary databases run queries on files.
    fn scratch(&self) -> Option<NewScratch> {
        None
    }
}

/// A provider, a location and options that the provider has accepted.
#[derive(Clone)]
pub struct Endpoint {
    pub provider: &'static dyn Provider,
    pub location: Location,
    pub options: Options,
    pub secrets: Secrets,
}

impl Endpoint {
    pub fn new(provider: &'static dyn Provider, location: Location) -> Self {
        Self { provider, location, options: Options::default(), secrets: Secrets::default() }
    }

    /// Whether it is reached over a connection, so that counting rows or guessing wrong costs somebody else's time.
    pub fn is_server(&self) -> bool {
        self.info().port.is_some() || (self.is_database() && self.location.address().is_some())
    }

    /// A server's database, or a file's name.
    pub fn database_name(&self) -> String {
        self.location.address().map_or_else(|| self.location.short(), |address| address.database.clone())
    }

    /// Another database of the same server.
    pub fn with_database(&self, database: &str) -> Self {
        let location = self.location.address().map(|address| Location::Server(address.with_database(database)));
        Self { location: location.unwrap_or(self.location.clone()), ..self.clone() }
    }

    pub fn password_reference(&self) -> Option<Reference> {
        self.options.get(options::PASSWORD.key).and_then(Reference::parse)
    }

    /// Its options as they are saved, with a reference in place of a password that was typed.
    pub fn saved_options(&self) -> Options {
        let mut saved = self.options.clone();
        if let Some(address) = self.location.address().filter(|address| self.secrets.was_typed(address))
            && self.password_reference().is_none()
        {
            saved.set(options::PASSWORD.key, Reference::standing_for(address).to_string());
        }
        saved
    }

    /// Where a saved copy of it will look for the password, as a sentence.
    pub fn password_note(&self) -> Option<String> {
        let reference = Reference::parse(self.saved_options().get(options::PASSWORD.key)?)?;
        let login = self.location.address()?.login();
        Some(format!("The password of {login} is not saved. It will be read from {}.", reference.in_words()))
    }

    /// A table as rows written through this endpoint find it.
    pub fn as_written(&self, mut table: Table) -> Table {
        let defaults_nulls = !self.options.flag(&options::KEEP_NULLS);
        table.columns.iter_mut().for_each(|column| column.not_null &= !(defaults_nulls && column.has_default));
        table
    }

    pub fn info(&self) -> &'static ProviderInfo {
        self.provider.info()
    }

    pub fn capabilities(&self) -> Capabilities {
        let own = self.info().capabilities;
        Capabilities { many_tables: own.many_tables || self.holds_files(), ..own }
    }

    /// Whether it is a folder or an archive of its provider's files.
    pub fn holds_files(&self) -> bool {
        !self.is_database() && self.location.holds_files()
    }

    /// The files that a glob matches, or those of its format in a folder or an archive.
    pub fn members(&self) -> Result<Vec<std::path::PathBuf>> {
        let is_own = |path: &std::path::PathBuf| {
            Location::File(path.clone()).extension().is_some_and(|ending| self.info().has_extension(&ending))
        };
        let (all, is_glob) = (self.location.members()?, self.location.collection() == Some(Collection::Glob));
        Ok(all.into_iter().filter(|path| is_glob || is_own(path)).collect())
    }

    /// The options for reading that are worth a look. One file needs no column for its name.
    pub fn format_options(&self) -> Vec<&'static OptionSpec> {
        let is_one_file = self.location.collection().is_none();
        self.info().read_options.iter().filter(|spec| !is_one_file || spec.key != options::FILE_COLUMN.key).collect()
    }

    /// For a new file of its format.
    pub fn written_extension(&self) -> &'static str {
        let (known, stated) =
            (self.info().written_extensions, self.options.get(options::FORMAT.key).map(str::to_lowercase));
        let wanted = stated.or_else(|| self.location.extension());
        known.iter().find(|ending| Some(**ending) == wanted.as_deref()).or(known.first()).unwrap_or(&"")
    }

    /// The nearest name that it allows for a table.
    pub fn table_name(&self, wanted: &str) -> String {
        match self.holds_files() {
            true => names::shortened(names::for_file(wanted).trim_start_matches('.'), 200),
            false => self.provider.table_name(wanted),
        }
    }

    /// Whether it runs SQL, and has keys and constraints.
    pub fn is_database(&self) -> bool {
        self.provider.dialect().is_some()
    }

    /// Its name in messages.
    pub fn label(&self, role: Role) -> String {
        match (&self.location, role) {
            (Location::Standard, Role::Source) => "standard input".to_owned(),
            (Location::Standard, Role::Destination) => "standard output".to_owned(),
            (location, _) => location.short(),
        }
    }

    /// Whether one of its tables can be written while the others stay.
    pub fn has_separate_tables(&self) -> bool {
        self.holds_files() || (self.capabilities().many_tables && !self.capabilities().is_written_whole())
    }

    /// "shop.db · orders", or only the file's name where that is the table.
    pub fn table_label(&self, role: Role, table: &str) -> String {
        let is_named =
            if role == Role::Destination { self.has_separate_tables() } else { self.capabilities().many_tables };
        if is_named { format!("{} · {table}", self.label(role)) } else { self.label(role) }
    }
}

impl PartialEq for Endpoint {
    fn eq(&self, other: &Self) -> bool {
        self.info().id == other.info().id && self.location == other.location && self.options == other.options
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.info().id, self.location.short())
    }
}
