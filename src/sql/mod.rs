//! Generated SQL. Names are always quoted and values always become literals, so users' text stays text.

pub mod builder;
pub mod ddl;
mod definitions;
mod inserts;
pub mod mentions;
mod outline;
pub mod script;
pub mod tokens;
pub mod translate;
mod type_map;

pub use definitions::{Builtin, Comment, Definitions, Habits, Inline};
pub use inserts::Inserts;
pub use outline::Outline;
pub use type_map::{Declared, NativeType};

use crate::catalog::{Table, name};
use crate::data::{DataType, Limit, Result, names};

/// What an engine's type for times with an offset does with the offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offsets {
    Kept,
    /// It keeps the instant, and gives it back in UTC.
    Utc,
    /// It has no such type for all years.
    Lacking,
}

/// What an engine's tables can be.
pub struct Traits {
    pub schemas: bool,
    /// In bytes, which is never more than it allows in characters.
    pub longest_name: usize,
    /// The longest text or binary that a key can be, where a column of any length cannot.
    pub longest_key: Option<u32>,
    pub second_digits: u8,
    pub offsets: Offsets,
    /// What makes a column number its rows.
    pub identity: Option<&'static str>,
    /// Only the first column of the primary key can do so.
    pub numbers_only_keys: bool,
    /// What follows the columns in CREATE TABLE.
    pub table_options: &'static str,
}

impl Traits {
    pub const UNLIMITED: Self = Self {
        schemas: false,
        longest_name: usize::MAX,
        longest_key: None,
        second_digits: 9,
        offsets: Offsets::Kept,
        identity: None,
        numbers_only_keys: false,
        table_options: "",
    };
}

pub trait Dialect: Sync {
    fn traits(&self) -> &'static Traits {
        &Traits::UNLIMITED
    }

    fn quote(&self, name: &str) -> String {
        format!("\"{}\"", name.replace('"', "\"\""))
    }

    fn text_literal(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    /// The type to declare for values of a portable type.
    fn native_type(&self, portable: DataType) -> String;

    /// The portable type for one of the engine's own type names, if it is one.
    fn portable_type(&self, native: &str) -> Option<DataType>;

    /// What a column of one of its own types demands beyond the portable type.
    fn limits(&self, _native: &str) -> Vec<Limit> {
        Vec::new()
    }

    fn type_map(&self) -> &'static [NativeType] {
        &[]
    }

    /// The table that a CREATE TABLE would make, found without touching any database. Nothing if that cannot be told.
    fn table_made_by(&self, _sql: &str, _name: &str) -> Result<Option<Table>> {
        Ok(None)
    }

    /// The statement that gives one of a table's columns another type, and changes nothing else.
    fn alter_type(&self, _table: &Table, _column: usize, _native: &str) -> Option<String> {
        None
    }

    /// The start of a statement among these that takes effect at once, whatever becomes of the transaction.
    fn lasting_statement(&self, _sql: &str) -> Option<String> {
        None
    }

    fn quote_all(&self, names: &mut dyn Iterator<Item = &str>) -> String {
        names.map(|name| self.quote(name)).collect::<Vec<_>>().join(", ")
    }

    /// A table's schema, if its name has one, and the rest.
    fn split(&self, table: &str) -> (Option<String>, String) {
        if self.traits().schemas { name::split(table) } else { (None, table.to_owned()) }
    }

    fn quote_table(&self, table: &str) -> String {
        let (schema, table) = self.split(table);
        schema.iter().chain([&table]).map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    /// The nearest name that it allows for a column or an index.
    fn fit_name(&self, name: &str) -> String {
        names::shortened(name, self.traits().longest_name)
    }

    /// A table's name, however it was quoted, as it would be listed.
    fn respell(&self, table: &str) -> String {
        let (schema, table) = self.split(table);
        if self.traits().schemas { name::join(schema.as_deref(), &table) } else { table }
    }

    /// The nearest name that it allows for a table, spelled as it would be listed.
    fn fit_table_name(&self, table: &str) -> String {
        let (schema, table) = self.split(table);
        let (schema, table) = (schema.map(|schema| self.fit_name(&schema)), self.fit_name(&table));
        if self.traits().schemas { name::join(schema.as_deref(), &table) } else { table }
    }
}
