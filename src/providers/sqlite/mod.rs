//! SQLite database files, and the scratch databases in which queries on other files run.

mod catalog;
mod databases;
mod definitions;
mod dry_run;
mod errors;
mod exact;
mod foreign_keys;
mod inventory;
mod parents;
mod read;
mod session;
mod types;
mod values;
mod write;

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::connect::options::{DATE_ORDER, DECIMAL_MARK};
use crate::connect::{Capabilities, Databases, Endpoint, Mode, NewScratch, Provider, ProviderInfo, Session, Source};
use crate::data::{Batch, Cancel, Problem, Result};
use crate::sql::Dialect;
use crate::stream::Input;

pub struct Sqlite;

const EXTENSIONS: &[&str] = &["db", "sqlite", "sqlite3", "db3"];

static INFO: ProviderInfo = ProviderInfo {
    id: "sqlite",
    title: "SQLite",
    table_noun: "table",
    extensions: EXTENSIONS,
    written_extensions: EXTENSIONS,
    schemes: &[],
    address_parts: &[],
    port: None,
    magic: &[b"SQLite format 3\0"],
    capabilities: Capabilities {
        many_tables: true,
        typed: true,
        modes: &[Mode::Create, Mode::Append, Mode::Truncate, Mode::Replace, Mode::Upsert],
        most_rows: None,
        single_writer: true,
        fallback: false,
    },
    connect_options: &[],
    read_options: &[DECIMAL_MARK, DATE_ORDER],
    write_options: &[],
};

impl Provider for Sqlite {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(&types::SqliteDialect)
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(open(endpoint, cancel)?))
    }

    fn databases(&self) -> Option<&dyn Databases> {
        Some(self)
    }

    fn begin(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Session>> {
        Ok(Box::new(session::SqliteSession::begin(file_of(endpoint)?, cancel)?))
    }

    fn table_name(&self, wanted: &str) -> String {
        if wanted.to_lowercase().starts_with("sqlite_") { format!("_{wanted}") } else { wanted.to_owned() }
    }

    fn scratch(&self) -> Option<NewScratch> {
        Some(|| Ok(Box::new(session::SqliteSession::scratch()?)))
    }
}

fn open(endpoint: &Endpoint, cancel: &Cancel) -> Result<read::SqliteSource> {
    let path = file_of(endpoint)?;
    // SQLite's own "unable to open" does not say why.
    if !path.is_file() {
        Input::open(&endpoint.location, cancel)?;
    }
    let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(errors::reading)?;
    let look = |connection: &Connection| connection.query_row("PRAGMA schema_version", [], |_| Ok(()));
    // What a killed writer had begun must be rolled back before anyone can read, and only a writer can do that.
    let is_unfinished =
        |error: &rusqlite::ffi::Error| error.extended_code.get() == rusqlite::ffi::SQLITE_READONLY_ROLLBACK;
    match look(&connection) {
        Err(error) if error.sqlite_error().is_some_and(is_unfinished) => {
            connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE).and_then(|writer| look(&writer))
        }
        looked => looked,
    }
    .map_err(errors::reading)?;
    Ok(read::SqliteSource::new(connection))
}

fn file_of(endpoint: &Endpoint) -> Result<&Path> {
    let plain = !endpoint.location.is_stream() && !endpoint.location.packing().is_some();
    let path = endpoint.location.path().filter(|_| plain);
    path.ok_or_else(|| Problem::usage("a SQLite database must be a plain file, not a pipe or a compressed one"))
}

fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    // An absolute path cannot be taken for a `file:` URI or for `:memory:`.
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    // A writer adds a little to a row that a reader has let pass.
    connection.set_limit(
        rusqlite::limits::Limit::SQLITE_LIMIT_LENGTH,
        (Batch::MAX_ROW_BYTES + 4 * Batch::MAX_BYTES) as i32,
    )?;
    // Otherwise a misspelled "column" is quietly taken for text.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    Ok(connection)
}

/// Lets `cancel` interrupt whatever the connection is running.
fn watch(connection: &mut Connection, cancel: &Cancel) -> rusqlite::Result<()> {
    let cancel = cancel.clone();
    connection.progress_handler(100_000, Some(move || cancel.is_cancelled()))
}
