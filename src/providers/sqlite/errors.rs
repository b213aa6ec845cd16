use rusqlite::{Error, ErrorCode};

use crate::data::{Batch, Kind, Problem, show};

pub fn reading(error: Error) -> Problem {
    explain(error, Kind::Source)
}

pub fn writing(error: Error) -> Problem {
    explain(error, Kind::Destination)
}

fn explain(error: Error, kind: Kind) -> Problem {
    let problem = match (&error, error.sqlite_error_code()) {
        (Error::SqlInputError { msg, sql, offset, .. }, _) => {
            let (line, column) = show::line_and_column(sql, *offset as usize);
            Problem::new(kind, msg).at(format!("SQL line {line}, character {column}"))
        }
        (Error::MultipleStatement, _) => Problem::new(kind, "a query must be a single statement"),
        (_, Some(ErrorCode::OperationInterrupted)) => Problem::cancelled(),
        (_, Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) => {
            Problem::new(kind, "the database is locked by another program").fix("Let it finish, then try again.")
        }
        (_, Some(ErrorCode::TooBig)) => Batch::row_too_large().as_kind(kind),
        (_, Some(ErrorCode::DiskFull)) => Problem::new(kind, "the disk is full").fix(Problem::MAKE_ROOM),
        (_, Some(ErrorCode::SystemIoFailure)) => {
            Problem::new(kind, &error).fix("Check that the disk has room, and that the file may grow.")
        }
        (_, Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)) if kind == Kind::Destination => {
            Problem::new(kind, &error).fix("It needs the right to write the file, and to make another beside it.")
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
