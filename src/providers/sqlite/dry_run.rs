//! What a user's CREATE TABLE would make. It is tried on an empty database in memory, where it may do nothing else.

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use super::catalog;
use super::errors::writing;
use crate::catalog::Table;
use crate::data::{Problem, Result};

pub fn table_made_by(sql: &str, name: &str) -> Result<Option<Table>> {
    let only_definitions = |context: AuthContext| match context.action {
        AuthAction::CreateTable { .. }
        | AuthAction::CreateTempTable { .. }
        | AuthAction::CreateIndex { .. }
        | AuthAction::Reindex { .. } => Authorization::Allow,
        AuthAction::Read { .. } | AuthAction::Function { .. } => Authorization::Allow,
        AuthAction::Insert { table_name } | AuthAction::Update { table_name, .. }
            if table_name.starts_with("sqlite_") =>
        {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    };
    let mut connection = Connection::open_in_memory().map_err(writing)?;
    connection.authorizer(Some(only_definitions)).map_err(writing)?;
    match connection.execute_batch(sql).map_err(writing) {
        Ok(()) => {}
        // It does more than define a table, or needs the real database's other tables.
        Err(problem) if ["not authorized", "no such table"].iter().any(|cause| problem.message.contains(cause)) => {
            return Ok(None);
        }
        Err(problem) => return Err(problem.fix("Correct the SQL that makes the table.")),
    }
    connection.authorizer(None::<fn(AuthContext) -> Authorization>).map_err(writing)?;
    let missing = || {
        Problem::value(format!("the SQL does not create {name}")).fix("Keep that name in the SQL, or rename the table.")
    };
    catalog::structure(&connection, name).map_err(writing)?.ok_or_else(missing).map(Some)
}
