//! Whole databases. One is built in a single transaction, or as a new file, so it needs no site.

use std::path::PathBuf;

use rusqlite::OpenFlags;

use super::errors::reading;
use super::inventory::inventory;
use super::read::SqliteSource;
use super::types::SqliteDialect;
use super::{Sqlite, connect, file_of};
use crate::catalog::Inventory;
use crate::connect::{Databases, Endpoint, Ground, Seized, Snapshot, Source};
use crate::data::{Cancel, Kind, Problem, Result};
use crate::sql::Definitions;
use crate::stream::Output;

impl Databases for Sqlite {
    fn definitions(&self) -> &'static dyn Definitions {
        &SqliteDialect
    }

    fn snapshot(&self, endpoint: &Endpoint, _: usize, cancel: &Cancel) -> Result<Snapshot> {
        let source = super::open(endpoint, cancel)?;
        let inventory =
            source.connection.execute_batch("BEGIN").and_then(|()| inventory(&source.connection)).map_err(reading)?;
        Ok(Snapshot { inventory, readers: vec![Box::new(source)], caveat: None })
    }

    fn ground(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Ground> {
        Output::check(file_of(endpoint)?)?;
        if !endpoint.location.has_content() {
            return Ok(Ground { exists: false, inventory: Inventory::default() });
        }
        Ok(Ground { exists: true, inventory: inventory(&super::open(endpoint, cancel)?.connection).map_err(reading)? })
    }

    /// The exclusive mode also fails while another program has a database in WAL mode open.
    fn seize(&self, endpoint: &Endpoint, _: &Inventory, _: &Cancel) -> Result<Box<dyn Seized>> {
        let path = file_of(endpoint)?.canonicalize().map_err(|error| Problem::io(Kind::Source, &error))?;
        let connection = connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE).map_err(reading)?;
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").map_err(reading)?;
        Ok(Box::new(SeizedFile { source: SqliteSource::new(connection), path }))
    }
}

struct SeizedFile {
    source: SqliteSource,
    path: PathBuf,
}

impl Seized for SeizedFile {
    fn source(&mut self) -> &mut dyn Source {
        &mut self.source
    }

    fn inventory(&mut self) -> Result<Inventory> {
        inventory(&self.source.connection).map_err(reading)
    }

    fn drop_database(self: Box<Self>) -> Result<()> {
        let Self { source, path } = *self;
        // Windows does not remove a file that is open. Elsewhere the lock holds until it is gone.
        let lock = (!cfg!(windows)).then_some(source);
        std::fs::remove_file(&path).map_err(|error| Problem::io(Kind::Source, &error))?;
        drop(lock);
        for ending in ["-wal", "-shm", "-journal"] {
            let mut beside = path.clone().into_os_string();
            beside.push(ending);
            // Most are not there.
            let _ = std::fs::remove_file(beside);
        }
        Ok(())
    }
}
