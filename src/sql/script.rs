//! What any database refuses in a user's SQL.

use crate::data::{Problem, Result};

pub fn own_transaction() -> Problem {
    Problem::usage("the SQL begins or ends a transaction, which the package does itself")
        .fix("Remove BEGIN, COMMIT and ROLLBACK; use transaction = \"join\" to group steps.")
}

pub fn check_marks(marks: usize, parameters: usize) -> Result<()> {
    match marks.cmp(&parameters) {
        std::cmp::Ordering::Equal => Ok(()),
        std::cmp::Ordering::Less => Err(Problem::usage("the SQL has fewer ? than it has parameters")),
        std::cmp::Ordering::Greater => Err(Problem::usage("the SQL has more ? than it has parameters")),
    }
}
