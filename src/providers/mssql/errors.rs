use tiberius::error::Error;

use crate::data::{Kind, Problem};
use crate::server::lost;

/// NULL, constraints, duplicates, lengths, conversions, overflows, key and row sizes, and a trigger's rollback.
const A_ROWS: [u32; 19] =
    [515, 547, 2627, 2601, 8152, 2628, 245, 241, 242, 8114, 8115, 8169, 220, 232, 511, 1946, 3609, 6522, 9813];
/// A deadlock, a killed session, a shutdown, and Azure's failovers and throttling.
const PASSING: [u32; 9] = [1205, 596, 6005, 40197, 40501, 40613, 49918, 10928, 10929];
/// Babelfish's number for an error of PostgreSQL's that it has no counterpart for.
const UNMAPPED: u32 = 33_557_097;

/// `is_users` says that the SQL was, so that its line numbers mean something.
pub fn explain(error: Error, kind: Kind, is_users: bool) -> Problem {
    let refusal = match error {
        Error::Server(refusal) => refusal,
        Error::Io { message, .. } => {
            return lost(kind, message.split(" (os error").next().unwrap_or_default().to_lowercase());
        }
        Error::Utf16 | Error::Encoding(_) => return undecodable(kind),
        Error::Protocol(words) if words.contains("UTF-16") => return undecodable(kind),
        other => return Problem::new(kind, other),
    };
    let code = refusal.code();
    let is_unmapped_value = code == UNMAPPED
        && ["invalid", "out of range", "violates", "too long"].iter().any(|words| refusal.message().contains(words));
    let is_a_rows = A_ROWS.contains(&code)
        || (9400..9500).contains(&code)
        || (50_000..UNMAPPED).contains(&code)
        || is_unmapped_value;
    let kind = if is_a_rows && kind == Kind::Destination { Kind::Value } else { kind };
    let mut problem = Problem::new(kind, refusal.message().trim_end_matches('.').replace(['\r', '\n'], " "))
        .with_code(code)
        .transient_if(
            PASSING.contains(&code) || (code == UNMAPPED && refusal.message().starts_with("terminating connection")),
        );
    if is_users && refusal.procedure().is_empty() && refusal.line() > 0 {
        problem = problem.at(format!("SQL line {}", refusal.line()));
    }
    match code {
        229 | 230 | 262 | 1088 => problem.fix("Ask for that right, or log in as another user."),
        1205 => problem.fix("Another session was in the way. Try again."),
        _ => problem,
    }
}

fn undecodable(kind: Kind) -> Problem {
    Problem::new(kind, "a text is not valid in its encoding, or is in a DOS code page")
        .fix("In a query, select it with CAST(… AS nvarchar(max)), or as varbinary(max) to copy its bytes.")
}
