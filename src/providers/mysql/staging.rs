//! Tables that appear and disappear with the commit, although MySQL commits at every CREATE and DROP.
//!
//! A new table is built under a hidden name on a second connection, so the first one's transaction stays open. A table
//! that is dropped is only marked. At the commit one RENAME, which is atomic, moves all of them.

use super::MySql;
use super::connection::Connection;
use crate::data::{Problem, Result, names};
use crate::server::{ForeignKey, hidden_name};
use crate::sql::Dialect;

#[derive(Clone, Default)]
pub struct Staging {
    pub created: Vec<String>,
    /// With the tables that refer to each.
    pub dropped: Vec<(String, Vec<String>)>,
}

pub fn new_name(table: &str) -> String {
    hidden_name("new", table)
}

fn drop_hidden(connection: &mut Connection, hidden: impl Iterator<Item = String>) -> Result<()> {
    let list = hidden.map(|name| MySql.quote(&name)).collect::<Vec<_>>().join(", ");
    if list.is_empty() {
        return Ok(());
    }
    connection
        .run(&format!("SET foreign_key_checks = 0; DROP TABLE IF EXISTS {list}; SET foreign_key_checks = 1"))
        .map(drop)
}

impl Staging {
    pub fn is_created(&self, table: &str) -> bool {
        self.created.iter().any(|known| names::same(known, table))
    }

    pub fn is_dropped(&self, table: &str) -> bool {
        self.dropped.iter().any(|(known, _)| names::same(known, table))
    }

    pub fn is_empty(&self) -> bool {
        self.created.is_empty() && self.dropped.is_empty()
    }

    /// Keeps other runs away from the table's hidden names for as long as this connection lasts.
    fn claim(side: &mut Connection, table: &str) -> Result<()> {
        let sql = "SELECT GET_LOCK(CONCAT(MD5(DATABASE()), ?), 1)";
        if !side.fetch(sql, &[&new_name(table)])?.first().is_some_and(|record| record.flag(0)) {
            return Err(
                Problem::destination(format!("another run is making {table}")).fix("Let it finish, then try again.")
            );
        }
        Ok(())
    }

    pub fn create(&mut self, side: &mut Connection, table: &str) -> Result<()> {
        Self::claim(side, table)?;
        drop_hidden(side, [new_name(table), hidden_name("old", table)].into_iter())?;
        self.created.push(table.to_owned());
        Ok(())
    }

    pub fn drop_table(&mut self, side: &mut Connection, table: &str, referring: &[ForeignKey]) -> Result<()> {
        if self.is_created(table) {
            self.created.retain(|known| !names::same(known, table));
            return drop_hidden(side, [new_name(table)].into_iter());
        }
        Self::claim(side, table)?;
        drop_hidden(side, [hidden_name("old", table)].into_iter())?;
        self.dropped.push((table.to_owned(), referring.iter().map(|key| key.child.name.clone()).collect()));
        Ok(())
    }

    /// Foreign keys follow a table that is renamed, so they would be left pointing at the old one.
    pub fn check(&self) -> Result<()> {
        let mut referring =
            self.dropped.iter().flat_map(|(table, children)| children.iter().map(move |child| (table, child)));
        referring.find(|(_, child)| !self.is_dropped(child)).map_or(Ok(()), |(table, child)| {
            Err(Problem::destination(format!("{table} cannot be replaced, since {child} refers to it"))
                .fix(format!("Use the mode truncate, or replace {child} too.")))
        })
    }

    pub fn swap(&self, side: &mut Connection, back: bool) -> Result<()> {
        let retired = self.dropped.iter().map(|(table, _)| (table.clone(), hidden_name("old", table)));
        let mut moves: Vec<(String, String)> =
            retired.chain(self.created.iter().map(|table| (new_name(table), table.clone()))).collect();
        if back {
            moves = moves.into_iter().rev().map(|(from, to)| (to, from)).collect();
        }
        let moves: Vec<String> =
            moves.iter().map(|(from, to)| format!("{} TO {}", MySql.quote(from), MySql.quote(to))).collect();
        side.run(&format!("RENAME TABLE {}", moves.join(", "))).map(drop)
    }

    /// After the swap.
    pub fn drop_retired(&mut self, side: &mut Connection) -> Result<()> {
        self.created.clear();
        drop_hidden(side, self.dropped.drain(..).map(|(table, _)| hidden_name("old", &table)))
    }

    /// Goes back to an earlier state.
    pub fn undo(&mut self, side: &mut Connection, earlier: Self) -> Result<()> {
        let later = std::mem::replace(self, earlier).created.into_iter().filter(|table| !self.is_created(table));
        drop_hidden(side, later.map(|table| new_name(&table)))
    }
}
