//! `copy --rehearse`.

use serde_json::json;

use super::{Exit, output};
use crate::data::{Result, show};
use crate::plan::Unattended;

pub fn rehearse(job: &Unattended, as_json: bool) -> Result<Exit> {
    let started = std::time::Instant::now();
    let (planned, all) = match job.rehearse() {
        Ok(found) => found,
        Err(problem) => return output::conclude(Err(vec![problem]), as_json, false),
    };
    planned.notes.iter().for_each(|note| output::say(&format!("note: {note}")));
    let tables = || planned.tables.iter().map(|plan| &plan.choice.into).zip(&all);
    for (table, found) in tables() {
        output::say(&if all.len() > 1 { format!("{table}: {}", found.summary()) } else { found.summary() });
        found.misfits.lines().into_iter().chain(found.caveat()).for_each(|line| output::say(&format!("  {line}")));
    }
    let most = all.iter().map(|found| found.misfits.rows).max().unwrap_or(0);
    let leaves_nothing =
        job.request.mode.destroys_rows() && all.iter().any(|found| found.rows > 0 && found.misfits.rows == found.rows);
    let fails = leaves_nothing || most > job.request.max_errors;
    let verdict = match most {
        0 => String::new(),
        _ if leaves_nothing => " A run would fail.".to_owned(),
        _ if fails => format!(" A run would fail; --max-errors {most} sets those rows aside."),
        _ => " A run would set those rows aside.".to_owned(),
    };
    output::say(&format!("It took {}, and nothing was written.{verdict}", show::duration(started.elapsed())));
    if as_json {
        let table = |(name, found): (&String, &crate::engine::Rehearsed)| json!({ "name": name, "rows": found.rows, "rejected": found.misfits.rows, "causes": output::json_causes(&found.misfits), "untried": found.untried });
        let whole = json!({ "status": if fails { "would fail" } else { "would succeed" }, "tables": Vec::from_iter(tables().map(table)), "notes": planned.notes });
        output::data([format!("{whole:#}")])?;
    }
    Ok(if fails { Exit::Failed } else { Exit::Done })
}
