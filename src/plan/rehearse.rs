//! Rehearses the copies of a saved package.

use std::sync::Arc;

use super::{Ends, Inspection, Planned, TableChoice, TablePlan, reopen};
use crate::connect::{Depth, Role, Source};
use crate::data::{Cancel, Problem, Result, show};
use crate::engine::{Rehearsal, Rehearsed, Sources, Survey};
use crate::package::{Bound, SqlTask, Step, Task};

/// Each copy meets its source and its destination as they are now, whatever the steps before it would do to them.
pub fn rehearse_package(bound: &Bound, sources: &Sources, cancel: &Cancel) -> Result<(Planned, Vec<Rehearsed>)> {
    let (steps, mut copies) = (&bound.package.steps, Vec::new());
    for step in steps {
        let Task::Copy(copy) = &step.task else { continue };
        let [source, destination] =
            [&copy.from.connection, &copy.to.connection].map(|name| bound.endpoints[name].clone());
        let ends = Ends { source, destination };
        let choice =
            sources.with(&ends.source, cancel, |source| reopen::choice(step, copy, bound, &ends, source, cancel))?;
        copies.push((plan(&ends, choice, sources, cancel)?, ends));
    }
    if copies.is_empty() {
        return Err(Problem::usage("the package has no copy step to rehearse")
            .fix("For a database's copy, rowferry edit shows its Review."));
    }
    let loaded: Vec<String> = copies.iter().map(|(plan, _)| plan.choice.into.clone()).collect();
    let rehearsals: Vec<Rehearsal> = copies.iter().map(|(plan, ends)| plan.rehearsal(ends, &loaded)).collect();
    let mut found = Vec::new();
    for alike in rehearsals.chunk_by(|a, b| a.to == b.to) {
        found.extend(Rehearsal::run_all(alike, sources, cancel)?);
    }
    let is_other = |step: &&Step| matches!(step.task, Task::Objects(_) | Task::Sql(SqlTask { table: None, .. }));
    let others =
        Some(show::list(steps.iter().filter(is_other).map(|step| &step.name), "and")).filter(|names| !names.is_empty());
    let notes = Vec::from_iter(others.map(|names| format!("What {names} would do first is not taken into account.")));
    Ok((Planned { tables: copies.into_iter().map(|(plan, _)| plan).collect(), notes }, found))
}

fn plan(ends: &Ends, choice: TableChoice, sources: &Sources, cancel: &Cancel) -> Result<TablePlan> {
    let selection = TableChoice { max_errors: u64::MAX, ..choice.clone() }.selection(&ends.source);
    let survey = |rows| {
        let taken = sources.with(&ends.source, cancel, |source: &mut dyn Source| {
            Survey::take(source, &selection, Depth::Whole, rows, cancel)
        })?;
        taken.fault.clone().map_or(Ok(Arc::new(taken)), |fault| Err(fault.about(ends.source.label(Role::Source))))
    };
    let there = Inspection::tables(&ends.destination, sources, cancel)?;
    let existing = Inspection { count: false, ..Inspection::of(&ends.source, &ends.destination, &choice) }
        .run(&there, sources, cancel)?;
    let mut plan = TablePlan::new(ends, &choice, survey(Depth::Head)?, existing);
    if !plan.survey.complete && !plan.guess().columns.is_empty() {
        plan = TablePlan::new(ends, &choice, survey(Depth::Whole)?, plan.existing);
    }
    plan.blockers.first().cloned().map_or(Ok(plan), Err)
}
