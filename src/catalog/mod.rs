//! Tables, keys and indexes, described portably. A table's name is a string as its provider lists it.

pub mod name;
mod object;
mod order;
mod select;

pub use object::{ForeignShape, Holds, Inventory, KeyShape, Object, ObjectKind, Phase, Shape, TableShape, Verbatim};
pub use order::{needs_first, parents_first};
pub use select::{find, lookup, select};

use crate::data::Column;

/// The table in which a destination keeps its checkpoints. It is left out of listings and copies.
pub const CHECKPOINTS: &str = "_rowferry_checkpoints";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableEntry {
    pub name: String,
    /// A schema that users may write before the name.
    pub schema: Option<String>,
    /// "table", "view", "sheet", "files" or "file". A file is its only table, and so answers to any name.
    pub kind: &'static str,
    /// Its rows, by a server's statistics.
    pub estimate: Option<u64>,
}

impl TableEntry {
    pub fn file(name: &str) -> Self {
        Self { name: name.to_owned(), kind: "file", ..Self::default() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    pub primary_key: Vec<String>,
    pub indexes: Vec<Index>,
    /// The tables that its foreign keys refer to.
    pub parents: Vec<String>,
    /// What would go if the table were dropped, such as "trigger audit".
    pub dependents: Vec<String>,
    /// Kinds of object that it has and a table copy does not carry, such as "foreign keys".
    pub uncarried: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Index {
    pub name: String,
    pub unique: bool,
    pub columns: Vec<String>,
}

impl Table {
    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }
}
