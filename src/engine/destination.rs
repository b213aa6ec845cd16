//! What stands in the way at a destination. Plans ask the same questions before a run.

use super::step::StepContext;
use crate::catalog::Table;
use crate::connect::{Endpoint, Mode, Options, Role, Rows, Selection, Session};
use crate::data::{Keyword, Problem, Result, names, show};
use crate::package::IfExists;

pub fn already_exists(destination: &Endpoint, table: &str) -> Problem {
    let others = destination.capabilities().modes.iter().filter(|mode| **mode != Mode::Create).map(|mode| mode.word());
    let what = if destination.holds_files() {
        format!("a file for {table}")
    } else if destination.has_separate_tables() {
        format!("the {} {table}", destination.info().table_noun)
    } else {
        "the file".to_owned()
    };
    Problem::destination(format!("{what} exists already"))
        .about(destination.label(Role::Destination))
        .fix(format!("Choose another name, or the mode {}.", show::list(others, "or")))
}

/// The table to write into, or nothing if it is now to be created.
fn make_room(
    session: &mut dyn Session,
    destination: &Endpoint,
    table: &str,
    if_exists: IfExists,
) -> Result<Option<Table>> {
    match (session.describe(table)?, if_exists) {
        (Some(_), IfExists::Fail) => Err(already_exists(destination, table)),
        (Some(_), IfExists::Replace) => session.drop_table(table).map(|()| None),
        (None, _) => session.make_way(table).map(|()| None),
        (existing, _) => Ok(existing),
    }
}

/// As [`make_room`], except that an empty table may be one that this job made just before it was cut off.
pub fn make_room_in(
    context: &StepContext,
    session: &mut dyn Session,
    destination: &Endpoint,
    table: &str,
    if_exists: IfExists,
) -> Result<Option<Table>> {
    let is_empty = |session: &mut dyn Session| -> Result<bool> {
        let selection = Selection::new(Rows::Table(table.to_owned()), Options::default());
        session.as_source().map_or(Ok(false), |source| Ok(source.count(&selection, &context.unit.cancel)? == 0))
    };
    let is_own = if_exists == IfExists::Fail
        && context.may_have_made_table
        && session.describe(table)?.is_some()
        && is_empty(session)?;
    make_room(session, destination, table, if is_own { IfExists::Keep } else { if_exists })
}

/// Refuses a copy that would write what it reads. `behind` gives the tables that are read.
pub fn refuse_same_table(
    to: &Endpoint,
    table: &str,
    is_one_place: bool,
    behind: impl FnOnce() -> Result<Vec<String>>,
) -> Result<()> {
    if !is_one_place {
        return Ok(());
    }
    let (what, fix) = match to.provider.dialect() {
        None => ("file", "Write to another file."),
        Some(dialect) if behind()?.iter().any(|read| names::same(read, &dialect.fit_table_name(table))) => {
            ("table", "Give the destination table another name.")
        }
        Some(_) => return Ok(()),
    };
    Err(Problem::destination(format!("source and destination are the same {what}"))
        .about(to.label(Role::Destination))
        .fix(fix))
}
