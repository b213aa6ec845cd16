//! A SELECT from chosen columns, conditions and order.

use super::Dialect;
use crate::data::{Decimal, Keyword, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Test {
    #[default]
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Contains,
    StartsWith,
    IsNull,
    IsNotNull,
}

impl Keyword for Test {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("=", Self::Equal),
        ("<>", Self::NotEqual),
        ("<", Self::Less),
        ("<=", Self::AtMost),
        (">", Self::Greater),
        (">=", Self::AtLeast),
        ("contains", Self::Contains),
        ("starts with", Self::StartsWith),
        ("IS NULL", Self::IsNull),
        ("IS NOT NULL", Self::IsNotNull),
    ];
}

impl Test {
    pub fn takes_value(self) -> bool {
        !matches!(self, Self::IsNull | Self::IsNotNull)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    pub column: String,
    pub test: Test,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub table: String,
    /// Empty for every column.
    pub columns: Vec<String>,
    pub conditions: Vec<Condition>,
    /// Whether one condition is enough, or all must hold.
    pub any: bool,
    /// Columns, each with whether it descends.
    pub order: Vec<(String, bool)>,
}

impl Select {
    pub fn to_sql(&self, dialect: &dyn Dialect, is_number: &dyn Fn(&str) -> bool) -> String {
        let columns = dialect.quote_all(&mut self.columns.iter().map(String::as_str));
        let columns = if columns.is_empty() { "*" } else { &columns };
        let mut sql = format!("SELECT {columns}\nFROM {}", dialect.quote_table(&self.table));
        for (index, condition) in self.conditions.iter().enumerate() {
            let joint = if self.any { "   OR" } else { "  AND" };
            let test = condition.to_sql(dialect, is_number(&condition.column));
            sql += &format!("\n{} {test}", if index == 0 { "WHERE" } else { joint });
        }
        for (index, (column, descending)) in self.order.iter().enumerate() {
            let joint = if index == 0 { "\nORDER BY" } else { "," };
            sql += &format!("{joint} {}{}", dialect.quote(column), if *descending { " DESC" } else { "" });
        }
        sql
    }
}

impl Condition {
    fn to_sql(&self, dialect: &dyn Dialect, is_number: bool) -> String {
        let column = dialect.quote(&self.column);
        let like = |before: &str| {
            let escaped = self.value.replace('!', "!!").replace('%', "!%").replace('_', "!_").replace('[', "![");
            let clause = if escaped == self.value { "" } else { " ESCAPE '!'" };
            format!("{column} LIKE {}{clause}", dialect.text_literal(&format!("{before}{escaped}%")))
        };
        match (self.test, Decimal::parse(&self.value).filter(|_| is_number)) {
            (Test::Contains, _) => like("%"),
            (Test::StartsWith, _) => like(""),
            (Test::IsNull | Test::IsNotNull, _) => format!("{column} {}", self.test.word()),
            (test, Some(number)) => format!("{column} {} {}", test.word(), Value::Decimal(number)),
            (test, None) => format!("{column} {} {}", test.word(), dialect.text_literal(&self.value)),
        }
    }
}
