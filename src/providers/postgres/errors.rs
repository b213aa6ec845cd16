use std::error::Error as _;

use tokio_postgres::Error;
use tokio_postgres::error::{DbError, ErrorPosition, SqlState};

use crate::data::{Kind, Problem, show};
use crate::server::lost;

/// `sql` is the user's own text, if that is what ran.
pub fn explain(error: Error, kind: Kind, sql: &str) -> Problem {
    let Some(refusal) = error.as_db_error() else {
        return lost(kind, error.source().map_or(error.to_string(), ToString::to_string));
    };
    let code = refusal.code();
    // Bad data, a broken constraint, a trigger's exception, and an entry too large for its index.
    let is_a_rows = ["22", "23", "P0", "54000"].iter().any(|class| code.code().starts_with(class))
        || copied_column(refusal).is_some();
    let detail =
        refusal.detail().filter(|_| !matches!(*code, SqlState::NOT_NULL_VIOLATION | SqlState::CHECK_VIOLATION));
    let message = [refusal.message()].into_iter().chain(detail).collect::<Vec<_>>().join(". ").replace('\n', "; ");
    let kind = if is_a_rows && kind == Kind::Destination { Kind::Value } else { kind };
    // A broken connection, a server that is stopping, and the loser of a deadlock or of two that conflict.
    let may_pass = ["08", "57P", "40001", "40P01"].iter().any(|class| code.code().starts_with(class));
    let mut problem = Problem::new(kind, message.trim_end_matches('.')).with_code(code.code()).transient_if(may_pass);
    if let Some(column) = refusal.column().or(copied_column(refusal)) {
        problem = problem.in_column(column);
    }
    if let (Some(ErrorPosition::Original(place)), false) = (refusal.position(), sql.is_empty()) {
        let offset = sql.char_indices().nth(*place as usize - 1).map_or(sql.len(), |(at, _)| at);
        let (line, column) = show::line_and_column(sql, offset);
        problem = problem.at(format!("SQL line {line}, character {column}"));
    }
    match (code, refusal.hint()) {
        (&SqlState::DEPENDENT_OBJECTS_STILL_EXIST, _) => problem.fix("Use the mode truncate, which keeps the table."),
        (&SqlState::READ_ONLY_SQL_TRANSACTION, _) if kind == Kind::Source => problem.fix("A source is only read."),
        (&SqlState::INSUFFICIENT_PRIVILEGE, None) => problem.fix("Ask for that right, or log in as another user."),
        (_, Some(hint)) => problem.fix(hint),
        _ => problem,
    }
}

/// From a context such as `COPY orders, line 1, column total: "x"`.
fn copied_column(refusal: &DbError) -> Option<&str> {
    let context = refusal.where_()?.lines().find(|line| line.starts_with("COPY "))?;
    context.split_once(", column ")?.1.split(": \"").next()
}
