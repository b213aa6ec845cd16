//! Whether what earlier runs did still stands, so that a run may build on it.

use super::identity::{file_stamp, stamp};
use crate::connect::{Mode, Role, Rows, Selection, Source};
use crate::data::{Problem, Remedy, Result, show};
use crate::engine::Run;
use crate::package::{CopyTask, IfExists, ObjectsTask, SqlTask, Step, TableRole, Task};
use crate::store::{Entry, Mark};

pub const RESTART: &str = "--restart begins again from the first row.";

/// Whether doing it twice would leave its rows there twice.
pub fn adds_rows(run: Run, copy: &CopyTask) -> bool {
    let makes_table = |step: &Step| {
        matches!(&step.task, Task::Sql(SqlTask { connection, table: Some((table, TableRole::Creates(if_exists))), .. })
            if *if_exists != IfExists::Keep && *connection == copy.to.connection && Some(table) == copy.to.table.as_ref())
    };
    copy.to.mode == Mode::Append && !run.bound.package.steps.iter().any(makes_table)
}

fn is_users_sql(step: &Step) -> bool {
    matches!(&step.task, Task::Sql(SqlTask { table: None, .. }))
}

/// The mark that a journal's last word on a step comes to.
pub fn settle(run: Run, step: &Step, entry: Entry) -> Result<Option<Mark>> {
    let destination = &run.bound.endpoints[step.task.writes()];
    match (entry, &step.task) {
        (Entry::Done { mark, .. }, _) => Ok(Some(mark)),
        (Entry::Committing { mark, before: Some(before), .. }, _) => {
            Ok(destination.location.path().is_some_and(|path| file_stamp(path) != before).then_some(mark))
        }
        (Entry::Committing { .. }, task)
            if is_users_sql(step) || matches!(task, Task::Copy(copy) if adds_rows(run, copy)) =>
        {
            let message =
                format!("the earlier run ended while it was committing \"{}\", which may have taken effect", step.name);
            Err(Problem::destination(message).about(destination.label(Role::Destination)).fix(
                "Look there, and if it has not, run this without --resume. A copy with --batch-rows leaves no such doubt.",
            ))
        }
        _ => Ok(None),
    }
}

/// An append that was left half done would add its first rows again.
pub fn refuse_repeats(run: Run, marks: &[Option<Mark>]) -> Result<()> {
    for (step, mark) in run.bound.package.steps.iter().zip(marks) {
        if let (Task::Copy(copy), Some(mark)) = (&step.task, mark)
            && !mark.is_done
            && adds_rows(run, copy)
            && let Some((label, rows)) = stored(run, copy, mark)?
            && rows >= mark.written()
        {
            let rows = show::counted(mark.written(), "row");
            return Err(Problem::destination(format!("an earlier run of this job added {rows}, and did not finish"))
                .about(label)
                .fix(format!("--resume carries on after them. {RESTART}"))
                .mended_by(Remedy::Resume));
        }
    }
    Ok(())
}

/// The table and its rows, unless the step wrote none or the table's name is not known before it runs.
fn stored(run: Run, copy: &CopyTask, mark: &Mark) -> Result<Option<(String, u64)>> {
    let [from, to] = [&copy.from.connection, &copy.to.connection].map(|name| &run.bound.endpoints[name]);
    let named = copy
        .from
        .table
        .clone()
        .or((copy.from.query.is_none() && !from.capabilities().many_tables).then(|| from.location.stem()));
    let name = copy.to.table.clone().or(named.map(|name| to.table_name(&name)));
    let name = if to.capabilities().many_tables { name } else { Some(to.location.stem()) };
    let Some(name) = name.filter(|_| mark.written() > 0 && !to.location.is_stream()) else { return Ok(None) };
    let count = |source: &mut dyn Source| {
        let tables = source.tables_as_written()?;
        let Some(found) = crate::catalog::lookup(&tables, &name) else { return Ok(0) };
        // Without being told, a reader may take a first row for a header, and pass over empty ones.
        let kept = [("keep_empty_rows", "true")].into_iter().collect();
        let options = to.options.with(&kept).among(to.info().read_options);
        source.count(&Selection::new(Rows::Table(found.name.clone()), options), run.cancel)
    };
    let is_missing = to.location.path().is_some() && !to.location.has_content();
    let rows = if is_missing { 0 } else { run.sources.with(to, run.cancel, count)? };
    run.sources.forget(&to.location);
    Ok(Some((to.table_label(Role::Destination, &name), rows)))
}

/// Whether a database that the step copied has been dropped or emptied since.
pub fn has_lost_its_copy(run: Run, step: &Step) -> bool {
    let Task::Objects(ObjectsTask { to, script: None, drop_source: None, .. }) = &step.task else { return false };
    let to = &run.bound.endpoints[to];
    if to.location.path().is_some() && !to.location.has_content() {
        return true;
    }
    let tables = run.sources.with(to, run.cancel, |source| source.tables());
    run.sources.forget(&to.location);
    tables.map_or_else(|problem| problem.remedy == Some(Remedy::Database), |tables| tables.is_empty())
}

/// A note for each step that is passed over, though what it reads is no longer the same.
pub fn outdated(run: Run, marks: &[Option<Mark>]) -> Vec<String> {
    let note = |(step, mark): (&Step, &Option<Mark>)| {
        let (mark, from) = (mark.as_ref()?, &run.bound.endpoints[step.task.reads()?]);
        (mark.is_done && mark.rows > 0 && mark.stamp != stamp(run.bound, step, run.cancel)).then(|| {
            format!(
                "{} has changed since {} was done, and that was not done again.",
                from.label(Role::Source),
                step.name
            )
        })
    };
    run.bound.package.steps.iter().zip(marks).filter_map(note).collect()
}

/// Nothing if the run may build on the marks, or else why it has to start afresh.
pub fn review(run: Run, marks: &[Option<Mark>], is_finished: bool) -> Result<Option<String>> {
    let steps = &run.bound.package.steps;
    // Such a step may have changed the tables on purpose.
    let has_users_sql = steps.iter().zip(marks).any(|(step, mark)| is_users_sql(step) && mark.is_some());
    let (mut lost, mut would_repeat) = (None, has_users_sql);
    for (step, mark) in steps.iter().zip(marks) {
        let (Task::Copy(copy), Some(mark)) = (&step.task, mark) else { continue };
        if is_finished && stamp(run.bound, step, run.cancel) != mark.stamp {
            let what = if copy.from.query.is_some() { "it or the query" } else { "it" };
            return Err(Problem::source(format!(
                "{what} has changed since this job finished, so there is nothing to resume"
            ))
            .about(run.bound.endpoints[&copy.from.connection].label(Role::Source))
            .fix("Run it without --resume to copy it as it is now."));
        }
        let empties_it = |(other, mark): (&Step, &Option<Mark>)| {
            matches!(&other.task, Task::Copy(CopyTask { to, .. }) if other.name != step.name && mark.is_some()
                && to.mode.destroys_rows() && (&to.connection, &to.table) == (&copy.to.connection, &copy.to.table))
        };
        if mark.is_done && (has_users_sql || steps.iter().zip(marks).any(empties_it)) {
            would_repeat |= adds_rows(run, copy);
            continue;
        }
        let Some((label, rows)) = stored(run, copy, mark)? else { continue };
        let may_have_others = copy.to.mode == Mode::Upsert || mark.is_done || adds_rows(run, copy);
        let holds = if may_have_others { rows >= mark.written() } else { rows == mark.written() };
        would_repeat |= rows > 0 && adds_rows(run, copy);
        let (now, then) = (show::counted(rows, "row"), show::count(mark.written()));
        lost = lost.or((!holds).then(|| format!("{label} has {now}, where the earlier run had written {then}")));
    }
    match lost {
        Some(lost) if would_repeat => Err(Problem::destination(lost).fix(format!("It cannot be resumed. {RESTART}"))),
        lost => Ok(lost.map(|lost| format!("{lost}, so the job started afresh."))),
    }
}
