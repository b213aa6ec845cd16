//! Rows as statements in a script.

use super::Definitions;
use crate::data::{Column, Limit, Value};

/// SQL Server takes no more in one INSERT.
const MOST_ROWS: usize = 1_000;
const MOST_BYTES: usize = 256 << 10;

pub struct Inserts {
    to: &'static dyn Definitions,
    head: String,
    /// By column, whether it holds a string of bits.
    bits: Vec<bool>,
}

impl Inserts {
    pub fn new(to: &'static dyn Definitions, table: &str, columns: &[&Column]) -> Self {
        let (quoted, names) =
            (to.quote_table(table), to.quote_all(&mut columns.iter().map(|column| column.name.as_str())));
        let head = match columns {
            [] => format!("INSERT INTO {quoted} DEFAULT VALUES"),
            _ => format!("INSERT INTO {quoted} ({names}){} VALUES", to.around_rows(table).1),
        };
        let is_bits = |column: &&Column| column.limits.iter().any(|limit| matches!(limit, Limit::Bits(_)));
        Self { to, head, bits: columns.iter().map(is_bits).collect() }
    }

    /// `value` is given a row and a column.
    pub fn statements<'a>(&self, rows: usize, value: impl Fn(usize, usize) -> Value<'a>) -> Vec<String> {
        if self.bits.is_empty() {
            return vec![self.head.clone(); rows];
        }
        let (mut statements, mut count) = (Vec::<String>::new(), 0);
        for row in 0..rows {
            if statements.last().is_none_or(|sql| count == MOST_ROWS || sql.len() >= MOST_BYTES) {
                statements.push(self.head.clone());
                count = 0;
            }
            let sql = statements.last_mut().expect("one has been begun");
            *sql += if count == 0 { "\n(" } else { ",\n(" };
            for (column, is_bits) in self.bits.iter().enumerate() {
                *sql += if column == 0 { "" } else { ", " };
                *sql += &match value(row, column) {
                    Value::Text(digits) if *is_bits => format!("b'{digits}'"),
                    value => self.to.literal(value),
                };
            }
            sql.push(')');
            count += 1;
        }
        statements
    }
}
