//! Foreign keys are checked once, before the commit, and are not enforced row by row. So tables load in any order, and
//! emptying or dropping one never cascades into another.

use std::collections::{BTreeMap, HashMap};

use rusqlite::Connection;

use super::catalog::collect;
use super::errors::writing;
use super::types::SqliteDialect;
use crate::data::{Problem, Result, show};
use crate::sql::Dialect;

#[derive(Default)]
pub struct ForeignKeys {
    /// For each table in lower case, the tables with a key that involves it. Read once, before the first change.
    involved: Option<HashMap<String, Vec<String>>>,
    /// Tables to check, with the orphans that they had before. Those are not this session's doing.
    orphans_before: BTreeMap<String, (String, Option<i64>)>,
}

impl ForeignKeys {
    /// To be called before a table's rows change.
    pub fn watch(&mut self, connection: &Connection, table: &str) -> Result<()> {
        if self.involved.is_none() {
            let sql = "SELECT DISTINCT t.name, k.\"table\" FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
                       WHERE t.type = 'table'";
            let involved = self.involved.insert(HashMap::new());
            for (child, parent) in
                collect(connection, sql, [], |row| <(String, String)>::try_from(row)).map_err(writing)?
            {
                involved.entry(parent.to_lowercase()).or_default().push(child.clone());
                involved.entry(child.to_lowercase()).or_default().push(child);
            }
        }
        for child in self.involved.iter().filter_map(|involved| involved.get(&table.to_lowercase())).flatten() {
            self.orphans_before
                .entry(child.to_ascii_lowercase())
                .or_insert_with(|| (child.clone(), orphans(connection, child).ok()));
        }
        // A table made in this session is not listed, and has no orphans to excuse.
        self.orphans_before.entry(table.to_ascii_lowercase()).or_insert_with(|| (table.to_owned(), Some(0)));
        Ok(())
    }

    pub fn check(&self, connection: &Connection) -> Result<()> {
        for (table, before) in self.orphans_before.values() {
            // A key that SQLite could not check before either is no reason to refuse the copy.
            let Some(before) = before else { continue };
            let now = match orphans(connection, table) {
                Err(error) if error.to_string().starts_with("no such table") => 0,
                counted => counted.map_err(|error| {
                    writing(error)
                        .fix("Another table refers to this one by its key; keep the key, or use the mode truncate.")
                })?,
            };
            if now > *before {
                return Err(describe(connection, table, (now - before).unsigned_abs()).unwrap_or_else(writing));
            }
        }
        Ok(())
    }
}

fn orphans(connection: &Connection, table: &str) -> rusqlite::Result<i64> {
    connection.query_row("SELECT count(*) FROM pragma_foreign_key_check(?)", [table], |row| row.get(0))
}

fn describe(connection: &Connection, table: &str, count: u64) -> rusqlite::Result<Problem> {
    let sql = "SELECT c.rowid, c.parent, k.\"from\" FROM pragma_foreign_key_check(?1) c
               JOIN pragma_foreign_key_list(?1) k ON k.id = c.fkid ORDER BY c.rowid DESC LIMIT 1";
    let (rowid, parent, column): (Option<i64>, String, String) =
        connection.query_row(sql, [table], |row| row.try_into())?;
    let sql =
        format!("SELECT quote({}) FROM {} WHERE _rowid_ = ?", SqliteDialect.quote(&column), SqliteDialect.quote(table));
    let value = connection.query_row(&sql, [rowid], |row| row.get::<_, String>(0));
    let example = value.map(|value| format!(", such as {}", show::clip(&value, 48))).unwrap_or_default();
    let rows = show::counted(count, "row");
    Ok(Problem::value(format!("{rows} of {table} would refer to a key that {parent} does not have{example}"))
        .in_column(&column)
        .fix(format!("Copy the missing rows of {parent} too, or correct those of {table}.")))
}
