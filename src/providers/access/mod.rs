//! Databases of Microsoft Access, from Access 97 on.

mod catalog;
mod dialect;
mod inventory;
mod read;

use crate::catalog::Inventory;
use crate::connect::options::FILE_COLUMN;
use crate::connect::{Capabilities, Databases, Endpoint, Ground, Provider, ProviderInfo, Seized, Snapshot, Source};
use crate::data::{Cancel, Problem, Result};
use crate::sql::Definitions;

pub struct Access;

static INFO: ProviderInfo = ProviderInfo {
    id: "access",
    title: "Access",
    table_noun: "table",
    extensions: &["mdb", "accdb"],
    magic: &[b"\0\x01\0\0Standard Jet DB", b"\0\x01\0\0Standard ACE DB"],
    capabilities: Capabilities { many_tables: true, ..Capabilities::READ_ONLY },
    read_options: &[FILE_COLUMN],
    ..ProviderInfo::FILE
};

impl Provider for Access {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn databases(&self) -> Option<&dyn Databases> {
        Some(self)
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(catalog::Database::open(&endpoint.location, cancel)?))
    }
}

impl Databases for Access {
    fn definitions(&self) -> &'static dyn Definitions {
        &dialect::AccessDialect
    }

    fn snapshot(&self, endpoint: &Endpoint, _: usize, cancel: &Cancel) -> Result<Snapshot> {
        let mut database = catalog::Database::open(&endpoint.location, cancel)?;
        let is_open = endpoint
            .location
            .path()
            .is_some_and(|path| ["ldb", "laccdb"].iter().any(|lock| crate::files::beside(path, lock).is_some()));
        let caveat = is_open.then(|| "Access seems to have it open, and may change it during the copy.".to_owned());
        Ok(Snapshot { inventory: inventory::of(&mut database)?, readers: vec![Box::new(database)], caveat })
    }

    fn ground(&self, _: &Endpoint, _: &Cancel) -> Result<Ground> {
        Err(Problem::usage("Access files can be read but not written"))
    }

    fn seize(&self, _: &Endpoint, _: &Inventory, _: &Cancel) -> Result<Box<dyn Seized>> {
        Err(Problem::usage("an Access file is copied, and not moved"))
    }
}

fn unreadable(error: jetdb::FileError) -> Problem {
    match error {
        jetdb::FileError::PasswordRequired | jetdb::FileError::UnsupportedEncryption { .. } => {
            Problem::source("the database is encrypted").fix("Decrypt a copy of it in Access.")
        }
        other => Problem::source(format!("the file is damaged, or is no Access database: {other}"))
            .fix("Compact and repair it in Access."),
    }
}
