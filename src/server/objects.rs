//! What a server's provider supplies for copying whole databases.

use super::{Link, Record};
use crate::catalog::{Inventory, Object};
use crate::connect::Groundwork;
use crate::data::Result;

/// A statement, and what takes it back.
pub type Undoable = (String, Option<String>);

/// How a database is built by several connections, and put in its place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Siting {
    /// A query that is true once no other run can be using the same names.
    pub claim: Option<String>,
    /// Runs from outside the database.
    pub prepare: Vec<Undoable>,
    /// The database that is built in, if that is not the destination.
    pub stage: Option<String>,
    /// Runs in the destination, where the last objects are then made.
    pub swap: Vec<Undoable>,
    /// Runs from outside, and is all or nothing.
    pub publish: Option<String>,
    /// Drops what is no longer needed, each with its name.
    pub tidy: Vec<(String, String)>,
}

/// Opens another connection to the same database.
pub type Connect<'a> = &'a mut dyn FnMut() -> Result<Box<dyn Link>>;

/// The further connections of a snapshot, and what is not of its moment.
pub type Joined = (Vec<Box<dyn Link>>, Option<String>);

/// `about` is the answer to the catalog's query of that name.
pub trait Objects: Sync {
    /// Begins a transaction that sees one moment, on `first` and on as many as `more` further connections.
    fn snapshot(&self, first: &mut dyn Link, more: usize, connect: Connect) -> Result<Joined>;

    fn inventory(&self, link: &mut dyn Link, about: &Record) -> Result<Inventory>;

    /// The logins and the rights, for a database that does not exist yet.
    fn outside(&self, lobby: &mut dyn Link, about: &Record, database: &str) -> Result<Inventory>;

    /// Nothing if it is all done in one transaction.
    fn siting(&self, database: &str, work: &Groundwork) -> Option<Siting>;

    /// The rights that overwriting takes.
    fn rights_to_clear(&self) -> &'static [&'static str] {
        &[Inventory::DROP_OBJECTS]
    }

    /// Begins a transaction that keeps writers out of these tables.
    fn lock(&self, link: &mut dyn Link, tables: &[(&Object, String)]) -> Result<()>;

    /// Drops the database that `locked` holds, with no moment in which another session could write to it.
    fn retire(&self, locked: Box<dyn Link>, lobby: &mut dyn Link, database: &str, tables: &[String]) -> Result<()>;
}

/// The rights in the first column of these records.
pub fn rights(records: Vec<Record>) -> Vec<String> {
    records.iter().map(|record| record.text(0).to_owned()).collect()
}

/// A query for those of the rights whose conditions hold.
pub fn rights_query(conditions: &[(&str, &str)]) -> String {
    let each = conditions.iter().map(|(right, condition)| format!("SELECT '{right}' WHERE {condition}"));
    each.collect::<Vec<_>>().join("\nUNION ALL ")
}
