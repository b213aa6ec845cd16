//! Holds each new row to its foreign keys at once, so that an orphan can be set aside. Temporary triggers do it, since
//! SQLite's own enforcement cannot be turned on inside a transaction.

use rusqlite::{Connection, Result};

use super::inventory::foreign_keys;
use super::types::SqliteDialect;
use crate::connect::Target;
use crate::data::names;
use crate::sql::Dialect;

/// A key that is in force. Its trigger raises its `mark`.
pub struct Parent {
    pub mark: String,
    pub table: String,
    pub columns: Vec<String>,
}

const EVENTS: [&str; 2] = ["INSERT", "UPDATE"];

/// Keys to the table itself and to those that are loaded later can be checked only at the commit.
pub fn enforce(connection: &Connection, target: &Target) -> Result<Vec<Parent>> {
    let (mut parents, child) = (Vec::new(), SqliteDialect.quote(&target.table));
    for (parent, key) in foreign_keys(connection, &target.table)? {
        let is_unsettled = target.loaded_later.iter().chain([&target.table]).any(|table| names::same(table, &parent));
        let pairs = key
            .parent_columns
            .iter()
            .zip(&key.columns)
            .map(|(theirs, own)| format!("p.{} = new.{}", SqliteDialect.quote(theirs), SqliteDialect.quote(own)));
        if is_unsettled || pairs.len() != key.columns.len() {
            continue;
        }
        let given: String =
            key.columns.iter().map(|own| format!("new.{} IS NOT NULL AND ", SqliteDialect.quote(own))).collect();
        let lacks = format!(
            "NOT EXISTS (SELECT 1 FROM main.{} p WHERE {})",
            SqliteDialect.quote(&parent),
            pairs.collect::<Vec<_>>().join(" AND ")
        );
        let mark = format!("rowferry_parent_{}", parents.len());
        for event in EVENTS {
            connection.execute_batch(&format!(
                "CREATE TEMP TRIGGER {mark}_{event} AFTER {event} ON main.{child} WHEN {given}{lacks} BEGIN SELECT RAISE(ABORT, '{mark}'); END"
            ))?;
        }
        parents.push(Parent { mark, table: parent, columns: key.columns });
    }
    Ok(parents)
}

pub fn release(connection: &Connection, parents: &[Parent]) -> Result<()> {
    let mut triggers = parents.iter().flat_map(|parent| EVENTS.map(|event| format!("{}_{event}", parent.mark)));
    triggers.try_for_each(|name| connection.execute_batch(&format!("DROP TRIGGER temp.{name}")))
}
