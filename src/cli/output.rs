//! Messages for people on standard error, and data and JSON on standard output.

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;

use super::Exit;
use crate::connect::locator;
use crate::data::{Kind, Problem, Result, show};
use crate::engine::{Cause, Causes, Outcome, Report, Status, StepReport};

pub fn say(text: &str) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", show::printable(text));
}

pub fn problem(problem: &Problem) {
    match problem.kind {
        Kind::ClosedPipe => {}
        Kind::Cancelled => say("Cancelled."),
        _ => {
            say(&format!("error: {}", problem.headline()));
            problem.evidence.iter().chain(&problem.fix).for_each(|line| say(&format!("  {line}")));
        }
    }
}

/// clap repeats the argument that it could not use, which may have a password in it.
pub fn usage(error: &clap::Error) -> ExitCode {
    let text = error.to_string();
    if error.use_stderr() && locator::masked(&text) != text {
        text.lines().for_each(|line| say(&locator::masked(line)));
        return ExitCode::from(Exit::Usage as u8);
    }
    error.exit()
}

pub fn data(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = lines.into_iter().try_for_each(|line| writeln!(out, "{}", line.as_ref())).and_then(|()| out.flush());
    written.map_err(|error| Problem::io(Kind::Destination, &error).about("standard output"))
}

pub fn exit_of(report: &Report) -> Exit {
    match report.outcome() {
        Outcome::Succeeded if report.rejected() > 0 && !report.had_nothing_to_do() => Exit::SetAside,
        Outcome::Succeeded => Exit::Done,
        Outcome::Cancelled => Exit::Cancelled,
        Outcome::Failed if report.problems().all(|problem| problem.kind == Kind::ClosedPipe) => Exit::Done,
        Outcome::Failed => Exit::Failed,
    }
}

/// Tells how a run went. `notes` come from its planning. A copy into a pipe is `quiet` about its success.
pub fn report(report: &Report, notes: &[String], quiet: bool) -> Exit {
    let exit = exit_of(report);
    if exit == Exit::Done && report.outcome() == Outcome::Failed {
        return exit;
    }
    let several = report.copies().nth(1).is_some();
    let is_done = matches!(exit, Exit::Done | Exit::SetAside);
    let is_fresh = is_done && !report.had_nothing_to_do();
    let done_before = report.steps.iter().filter(|step| step.was_done && is_fresh).map(|step| step.name.as_str());
    let done_before = Some(show::list(done_before, "and")).filter(|names| !names.is_empty());
    done_before.into_iter().for_each(|names| say(&format!("note: An earlier run had done {names}.")));
    notes.iter().filter(|_| is_fresh).chain(&report.notes).for_each(|note| say(&format!("note: {note}")));
    for step in report.copies() {
        let place = step.copied_to.as_deref().unwrap_or_default();
        if several || !is_done {
            say(&format!("{place}: {}", show::counted(step.written, "row")));
        }
        step.remarks().for_each(|note| say(&format!("{}{note}", if several { "  " } else { "" })));
    }
    let others = report.steps.iter().filter(|step| step.copied_to.is_none() && step.took_effect() && !step.was_done);
    others.flat_map(StepReport::remarks).for_each(|note| say(&note));
    for step in &report.steps {
        if let Status::Failed(failure) = &step.status
            && failure.kind != Kind::Cancelled
        {
            problem(failure);
            if step.copied_to.is_none() && report.steps.len() > 1 {
                say(&format!("  This was in the step \"{}\".", step.name));
            }
        }
    }
    report.commit_problem.iter().filter(|failure| failure.kind != Kind::Cancelled).for_each(problem);
    match exit {
        Exit::Done if quiet => {}
        Exit::Done | Exit::SetAside => report.summary().iter().for_each(|line| say(line)),
        Exit::Cancelled => say("Cancelled."),
        _ => {}
    }
    report.aftermath.iter().for_each(|sentence| say(sentence));
    exit
}

#[derive(Serialize)]
struct Counts {
    read: u64,
    written: u64,
    rejected: u64,
    skipped: u64,
    changed: u64,
    verified: bool,
    seconds: f64,
}

#[derive(Serialize)]
struct JsonProblem<'a> {
    message: &'a str,
    subject: Option<&'a str>,
    position: Option<&'a str>,
    column: Option<&'a str>,
    fix: Option<&'a str>,
    code: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    evidence: &'a [String],
}

#[derive(Serialize)]
struct JsonStep<'a> {
    name: &'a str,
    status: &'static str,
    destination: Option<&'a str>,
    #[serde(flatten)]
    counts: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejects: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tables: Vec<JsonStep<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_copied: Vec<serde_json::Value>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct JsonReport<'a> {
    status: &'static str,
    #[serde(flatten)]
    counts: Counts,
    steps: Vec<JsonStep<'a>>,
    errors: Vec<JsonProblem<'a>>,
    notes: Vec<&'a String>,
}

fn json_problem(found: &Problem) -> JsonProblem<'_> {
    let [subject, position, column, fix, code] =
        [&found.subject, &found.position, &found.column, &found.fix, &found.code].map(Option::as_deref);
    JsonProblem { message: &found.message, subject, position, column, fix, code, evidence: &found.evidence }
}

pub fn json_causes(causes: &Causes) -> Vec<serde_json::Value> {
    let each = |cause: &Cause| serde_json::json!({ "rows": cause.rows, "examples": Vec::from_iter(cause.examples.iter().map(json_problem)) });
    causes.all.iter().map(each).collect()
}

fn json_step(step: &StepReport) -> JsonStep<'_> {
    let status = match &step.status {
        Status::Succeeded if step.was_done => "done earlier",
        Status::Succeeded if step.undone => "rolled back",
        Status::Succeeded => "succeeded",
        Status::Failed(problem) if problem.kind == Kind::Cancelled => "cancelled",
        Status::Failed(_) => "failed",
        Status::Waiting | Status::Running | Status::NotRun => "not run",
    };
    let counts = Counts {
        read: step.read(),
        written: step.written,
        rejected: step.rejected.rows,
        skipped: step.passed_over(),
        changed: step.changed,
        verified: step.verified,
        seconds: step.elapsed.as_secs_f64(),
    };
    let tables = step.parts.iter().filter(|part| part.copied_to.is_some()).map(json_step).collect();
    let not_copied =
        step.left.iter().map(|left| serde_json::json!({ "object": left.label, "why": left.why })).collect();
    JsonStep {
        name: &step.name,
        status,
        destination: step.copied_to.as_deref(),
        counts,
        rejects: step.rejects.as_ref().map(|path| path.display().to_string()),
        causes: json_causes(&step.rejected),
        tables,
        not_copied,
        notes: &step.notes,
    }
}

/// `early` are problems that kept the run from starting.
pub fn json(report: &Report, notes: &[String], early: &[Problem], exit: Exit) -> Result<()> {
    let total = |count| report.total(count);
    let whole = JsonReport {
        status: match exit {
            Exit::Done | Exit::SetAside => "succeeded",
            Exit::Failed => "failed",
            Exit::Usage => "invalid",
            Exit::Cancelled => "cancelled",
        },
        counts: Counts {
            read: total(StepReport::read),
            written: total(|s| s.written),
            rejected: report.rejected(),
            skipped: total(StepReport::passed_over),
            changed: total(|s| s.changed),
            verified: report.is_verified(),
            seconds: report.elapsed.as_secs_f64(),
        },
        steps: report.steps.iter().map(json_step).collect(),
        errors: early.iter().chain(report.problems()).map(json_problem).collect(),
        notes: notes.iter().chain(&report.notes).chain(&report.aftermath).collect(),
    };
    data([serde_json::to_string_pretty(&whole).expect("a report is plain data")])
}

/// Reports a run, or the problems that kept it from starting.
pub fn conclude(result: Result<(Report, Vec<String>), Vec<Problem>>, as_json: bool, quiet: bool) -> Result<Exit> {
    let (exit, (ran, notes), early) = match result {
        Ok((ran, notes)) => (report(&ran, &notes, quiet), (ran, notes), Vec::new()),
        Err(problems) => {
            problems.iter().for_each(problem);
            let exit = problems.first().map_or(Exit::Failed, Exit::from);
            if exit != Exit::Done {
                say("Nothing was written.");
            }
            (exit, Default::default(), problems)
        }
    };
    if as_json {
        json(&ran, &notes, &early, exit)?;
    }
    Ok(exit)
}
