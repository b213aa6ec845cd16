//! What a provider adds in order to copy whole databases.

use super::{Endpoint, Session, Source};
use crate::catalog::{Inventory, Object, Phase};
use crate::data::{Cancel, Result};
use crate::sql::Definitions;

/// A source as it was at one moment.
pub struct Snapshot {
    pub inventory: Inventory,
    /// At least one. Each sees the same rows, unless there is a `caveat`.
    pub readers: Vec<Box<dyn Source>>,
    pub caveat: Option<String>,
}

/// A destination before the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ground {
    pub exists: bool,
    /// Of one that does not exist, what the server has.
    pub inventory: Inventory,
}

/// What a run will do to the destination.
pub struct Groundwork<'a> {
    pub ground: &'a Ground,
    /// For CREATE DATABASE.
    pub options: &'a str,
    /// The destination's objects that have to go, each after those that it needs.
    pub clears: &'a [Object],
    /// None of the destination's objects is kept.
    pub is_whole: bool,
    /// The tables and sequences that are made, by the names that they are listed with.
    pub stores: &'a [String],
}

impl Groundwork<'_> {
    /// The destination is there, and holds nothing that a half-made copy could be mixed with.
    pub fn is_empty(&self) -> bool {
        self.ground.exists && !self.ground.inventory.objects.iter().any(Object::is_content)
    }
}

/// How to take back a statement that has run.
pub type Undo = (Phase, String);

/// Where several connections build a database, outside any one transaction.
pub trait Site: Send + Sync {
    fn open(&self, cancel: &Cancel) -> Result<Box<dyn Session>>;

    /// Makes ready for [`Phase::Last`]. Returns whether `open` now leads somewhere else.
    fn turn(&mut self) -> Result<bool>;

    /// Returns notes on what could not be cleared away.
    fn publish(&mut self) -> Result<Vec<String>>;

    /// Puts the destination back as far as it can, and says what staging it had to leave. No session is open.
    fn abandon(&mut self, done: &[Undo]) -> Vec<String>;
}

/// A source that nobody else can write to while this lasts.
pub trait Seized {
    fn source(&mut self) -> &mut dyn Source;

    fn inventory(&mut self) -> Result<Inventory>;

    fn drop_database(self: Box<Self>) -> Result<()>;
}

pub trait Databases: Sync {
    fn definitions(&self) -> &'static dyn Definitions;

    fn snapshot(&self, endpoint: &Endpoint, readers: usize, cancel: &Cancel) -> Result<Snapshot>;

    fn ground(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Ground>;

    /// The rights that the work takes, besides those of its objects.
    fn rights_for(&self, _work: &Groundwork) -> Vec<&'static str> {
        Vec::new()
    }

    /// Nothing if all of it is to be done in one session's transaction.
    fn site(&self, _endpoint: &Endpoint, _work: &Groundwork, _cancel: &Cancel) -> Result<Option<Box<dyn Site>>> {
        Ok(None)
    }

    /// `known` is what the source was found to hold.
    fn seize(&self, endpoint: &Endpoint, known: &Inventory, cancel: &Cancel) -> Result<Box<dyn Seized>>;
}
