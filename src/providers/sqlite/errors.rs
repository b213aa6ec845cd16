use rusqlite::{Error, ErrorCode};

use crate::data::{Kind, Problem};

pub fn reading(error: Error) -> Problem {
    explain(error, Kind::Source)
}

pub fn writing(error: Error) -> Problem {
    explain(error, Kind::Destination)
}

fn explain(error: Error, kind: Kind) -> Problem {
    let problem = match (&error, error.sqlite_error_code()) {
        (Error::SqlInputError { msg, sql, offset, .. }, _) => {
            let before = sql.get(..*offset as usize).unwrap_or_default();
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            Problem::new(kind, msg).at(format!("SQL line {}, character {column}", before.matches('\n').count() + 1))
        }
        (Error::MultipleStatement, _) => Problem::new(kind, "a query must be a single statement"),
        (_, Some(ErrorCode::OperationInterrupted)) => Problem::cancelled(),
        (_, Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) => {
            Problem::new(kind, "the database is locked by another program").fix("Let it finish, then try again.")
        }
        (_, Some(ErrorCode::NotADatabase)) => {
            Problem::new(kind, "this is not a SQLite database").fix("If it is another kind of file, set format.")
        }
        (_, Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch)) => Problem::value(&error),
        _ => Problem::new(kind, &error),
    };
    match error.sqlite_error() {
        Some(native) => problem.with_code(native.extended_code),
        None => problem,
    }
}
