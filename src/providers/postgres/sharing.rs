//! Lets two connections load a new table. The second cannot see what the first has created, so it runs the same CREATE
//! under a hidden name and commits that. The first then swaps its own empty table for that one, inside its transaction.

use super::link::PostgresLink;
use super::{LEXICON, Postgres, connect};
use crate::connect::Role;
use crate::data::{Cancel, Result};
use crate::server::{Link, Load, Login, Shared, Wire, hidden_name};
use crate::sql::Dialect;
use crate::sql::tokens::Token;

/// A statement of the form `CREATE TABLE name (columns)`, and nothing more.
pub struct Creation {
    /// As it was written.
    name: String,
    columns: String,
}

impl Creation {
    pub fn of(sql: &str) -> Option<Self> {
        let [statement] = LEXICON.statements(sql)[..] else { return None };
        let tokens = LEXICON.tokens(statement);
        let [(create, _), (table, before), rest @ ..] = &tokens[..] else { return None };
        let open = rest.iter().position(|(token, _)| *token == Token::Symbol('('))?;
        let mut depth = 0;
        let length = rest[open..].iter().position(|(token, _)| {
            depth += i32::from(*token == Token::Symbol('(')) - i32::from(*token == Token::Symbol(')'));
            depth == 0
        })?;
        let (start, end) = (rest[open].1.start, rest[open + length].1.end);
        (create.is(&["create"]) && table.is(&["table"]) && matches!(open, 1 | 3) && open + length + 1 == rest.len())
            .then(|| Self {
                name: statement[before.end..start].trim().to_owned(),
                columns: statement[start..end].to_owned(),
            })
    }
}

/// Hidden tables that have been committed. They are dropped unless the transaction that renames them commits.
pub struct Hidden {
    pub login: Login,
    pub tables: Vec<String>,
}

impl Hidden {
    fn connect(&self, cancel: &Cancel) -> Option<PostgresLink> {
        connect::connect(&self.login, Wire::new(Role::Destination, cancel).ok()?).ok()
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        if !self.tables.is_empty()
            && let Some(mut link) = self.connect(&Cancel::default())
        {
            // What this cannot drop is hidden, and the next long load of that table drops it.
            let _ =
                link.run(&format!("SET LOCAL lock_timeout = '30s'; DROP TABLE IF EXISTS {}", self.tables.join(", ")));
        }
    }
}

impl PostgresLink {
    pub fn share_table(&mut self, load: &Load, created: &Creation) -> Result<Option<Shared>> {
        let table = &load.table;
        // A subscriber would stop at rows for a table that it lacks.
        let sql =
            "SELECT 'x' WHERE to_regclass(?) = to_regclass(?) AND NOT EXISTS (SELECT FROM pg_catalog.pg_publication)";
        let name = hidden_name("new", &table.name);
        let quoted = format!("{}.{}", Postgres.quote(&table.schema), Postgres.quote(&name));
        if self.hidden.tables.contains(&quoted) || self.fetch(sql, &[&created.name, &table.quoted])?.is_empty() {
            return Ok(None);
        }
        let Some(mut link) = self.hidden.connect(&self.line.wire.cancel) else { return Ok(None) };
        self.hidden.tables.push(quoted.clone());
        // It fails or waits if the schema or a type is this transaction's own.
        let create = format!(
            "SET LOCAL lock_timeout = '1s'; DROP TABLE IF EXISTS {quoted}; CREATE TABLE {quoted} {}",
            created.columns
        );
        let afterwards = vec![format!(
            "DROP TABLE {}; ALTER TABLE {quoted} RENAME TO {}",
            table.quoted,
            Postgres.quote(&table.name)
        )];
        Ok(link.run(&create).ok().map(|_| Shared { link: Box::new(link), quoted, afterwards, may_contend: false }))
    }
}
