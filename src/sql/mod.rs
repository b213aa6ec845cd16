//! Generated SQL. Names are always quoted and values always become literals, so users' text stays text.

pub mod builder;
pub mod ddl;

use crate::data::DataType;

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

    fn quote_all(&self, names: &mut dyn Iterator<Item = &str>) -> String {
        names.map(|name| self.quote(name)).collect::<Vec<_>>().join(", ")
    }
}
