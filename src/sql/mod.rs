//! Generated SQL. Names are always quoted and values always become literals, so users' text stays text.

pub mod builder;
pub mod ddl;

use crate::catalog::Table;
use crate::data::{DataType, Result};

pub trait Dialect: Sync {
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

    /// The table that a CREATE TABLE would make, found without touching any database. Nothing if that cannot be told.
    fn table_made_by(&self, _sql: &str, _name: &str) -> Result<Option<Table>> {
        Ok(None)
    }

    fn quote_all(&self, names: &mut dyn Iterator<Item = &str>) -> String {
        names.map(|name| self.quote(name)).collect::<Vec<_>>().join(", ")
    }
}
