//! `copy --rehearse` and `run --rehearse`.

use std::path::Path;
use std::time::Instant;

use serde_json::json;

use super::args::Pair;
use super::{Context, Exit, output, packages};
use crate::data::{Problem, Result, show};
use crate::engine::Rehearsed;
use crate::plan::{Planned, TablePlan, Unattended, rehearse_package};

pub fn rehearse(job: &Unattended, as_json: bool) -> Result<Exit> {
    tell(Instant::now(), job.rehearse().map_err(|problem| vec![problem]), "--max-errors", as_json)
}

pub fn package(path: &Path, overrides: &[Pair], as_json: bool, context: &Context) -> Result<Exit> {
    context.cancel_on_signal()?;
    let started = Instant::now();
    let found = packages::open(path, overrides, context)
        .and_then(|bound| rehearse_package(&bound, &context.sources, &context.cancel).map_err(|problem| vec![problem]));
    tell(started, found, "max_errors =", as_json)
}

/// `option` is what lets rows be set aside.
fn tell(
    started: Instant,
    found: Result<(Planned, Vec<Rehearsed>), Vec<Problem>>,
    option: &str,
    as_json: bool,
) -> Result<Exit> {
    let (planned, all) = match found {
        Ok(found) => found,
        Err(problems) => return output::conclude(Err(problems), as_json, false),
    };
    planned.notes.iter().for_each(|note| output::say(&format!("note: {note}")));
    let tables = || planned.tables.iter().zip(&all);
    for (plan, found) in tables() {
        output::say(&if all.len() > 1 {
            format!("{}: {}", plan.choice.into, found.summary())
        } else {
            found.summary()
        });
        found.misfits.lines().into_iter().chain(found.caveat()).for_each(|line| output::say(&format!("  {line}")));
    }
    let most = all.iter().map(|found| found.misfits.rows).max().unwrap_or(0);
    let leaves_nothing = tables()
        .any(|(plan, found)| plan.choice.mode.destroys_rows() && found.rows > 0 && found.misfits.rows == found.rows);
    let fails = leaves_nothing || tables().any(|(plan, found)| found.misfits.rows > plan.choice.max_errors);
    let verdict = match most {
        0 => String::new(),
        _ if leaves_nothing => " A run would fail.".to_owned(),
        _ if fails => format!(" A run would fail; {option} {most} sets those rows aside."),
        _ => " A run would set those rows aside.".to_owned(),
    };
    output::say(&format!("It took {}, and nothing was written.{verdict}", show::duration(started.elapsed())));
    if as_json {
        let table = |(plan, found): (&TablePlan, &Rehearsed)| json!({ "name": plan.choice.into, "rows": found.rows, "rejected": found.misfits.rows, "lines": found.lines, "causes": output::json_causes(&found.misfits), "untried": found.untried });
        let whole = json!({ "status": if fails { "would fail" } else { "would succeed" }, "tables": Vec::from_iter(tables().map(table)), "notes": planned.notes });
        output::data([format!("{whole:#}")])?;
    }
    Ok(if fails { Exit::Failed } else { Exit::Done })
}
