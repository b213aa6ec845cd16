//! How an engine defines what another engine had: the differences that a database's copy has to know of.

use super::Dialect;
use super::tokens::Lexicon;
use crate::data::{DataType, Value};

/// What an expression may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// In the session's zone.
    Now,
    NowInUtc,
    /// For a column with an offset.
    Instant,
    Today,
    TodayInUtc,
    NewUuid,
    /// Of a text, in characters and with its trailing spaces.
    Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Inline {
    /// Keys are added once the rows are in.
    Nothing,
    /// The rows are stored in the order of their key.
    PrimaryKey,
    /// No key can be added to a table.
    AllKeys,
}

pub struct Habits {
    pub lexicon: Lexicon,
    pub inline: Inline,
    /// Whether two tables of a schema cannot have an index, a key, or a check or foreign key of one name.
    pub shares_index_names: bool,
    pub shares_key_names: bool,
    pub shares_rule_names: bool,
    /// The most characters that the columns of an index have in all.
    pub widest_index: Option<u32>,
    pub has_partial_indexes: bool,
    /// Its usual collation takes letters with and without an accent for the same.
    pub folds_accents: bool,
    /// A foreign key's columns must have the very types of those that they refer to.
    pub wants_equal_key_types: bool,
    /// A unique key takes only one NULL.
    pub counts_nulls: bool,
    pub defers_keys: bool,
    /// Those of a foreign key, besides NO ACTION.
    pub actions: &'static [&'static str],
    /// A change may cascade to a table by one path only, and never in a circle.
    pub cascades_once: bool,
    /// Decimals are computed as such, and dates compared as such.
    pub has_exact_types: bool,
    /// A time with no offset is in the session's zone, and not in UTC, when it goes into a column with offsets.
    pub has_session_zone: bool,
    pub has_identity_steps: bool,
    pub has_one_identity: bool,
    pub can_mute_triggers: bool,
    /// Without spaces and in lower case, `()` standing for a call with any number of digits.
    pub calls: &'static [(&'static str, Builtin)],
    /// Sets up a connection on which objects are made.
    pub preamble: &'static [&'static str],
    pub script_end: Option<&'static str>,
    /// What CREATE DATABASE needs in order to hold any text.
    pub database_options: &'static str,
}

pub enum Comment {
    /// It follows the column's or the table's definition.
    Inline(String),
    /// It follows the column's definition, or stands before the table's first column.
    Inside(String),
    Statement(String),
    Impossible(&'static str),
}

/// Tables and columns are given by the names that they are listed with.
pub trait Definitions: Dialect {
    fn habits(&self) -> &'static Habits;

    /// A value other than NULL, where it is not written as in standard SQL.
    fn own_literal(&self, value: Value) -> Option<String>;

    /// For a column of this type. `{}` stands for the argument.
    fn call(&self, builtin: Builtin, to: DataType) -> Option<String>;

    fn joined(&self, one: &str, other: &str) -> String {
        format!("({one} || {other})")
    }

    /// The collation in which only the same texts are equal, where the usual one is not such.
    fn exact_collation(&self, _product: &str) -> Option<&'static str> {
        None
    }

    /// What makes a column number its rows.
    fn identity(&self, next: i128, step: i64) -> String;

    /// What follows the column in the primary key that it numbers.
    fn identity_in_key(&self) -> &'static str {
        ""
    }

    /// Moves an identity on to `next`, and past every row.
    fn continue_identity(&self, table: &str, column: &str, next: i128, step: i64) -> String;

    fn comment(&self, table: &str, is_view: bool, column: Option<&str>, text: &str) -> Comment;

    /// Adds a constraint without holding the rows that are there to it, if the engine can.
    fn add_unchecked(&self, table: &str, constraint: &str, product: &str) -> Option<Vec<String>>;

    /// A statement as it stands in a script for the engine's own client.
    fn in_script(&self, sql: &str) -> String {
        format!("{sql};\n")
    }

    /// What stands before a script's rows for a table, before each VALUES, and after the rows.
    fn around_rows(&self, _table: &str) -> (Option<String>, &'static str, Option<String>) {
        (None, "", None)
    }

    fn literal(&self, value: Value) -> String {
        match value {
            Value::Null => "NULL".to_owned(),

            _ if let Some(own) = self.own_literal(value) => own,
            Value::Boolean(flag) => u8::from(flag).to_string(),
            Value::Float(number) if number.is_finite() => format!("{number:e}"),
            Value::Integer(_) | Value::Decimal(_) => value.to_string(),
            Value::Binary(_) => format!("X'{}'", &value.to_string()[2..]),
            _ => self.text_literal(&value.to_string()),
        }
    }
}
