//! `history`, and the news of runs whose end nobody saw.

use std::io::IsTerminal;

use serde_json::json;

use super::{Context, Exit, output};
use crate::data::{Result, show};
use crate::store::{Fate, PastRun};

const RECENT: usize = 5;

impl Context {
    /// The latest first. Those that have ended count as seen from now on.
    pub fn recent_runs(&self) -> Vec<PastRun> {
        let Some(store) = &self.sources.store else { return Vec::new() };
        let runs: Vec<PastRun> = store.runs(None).take(RECENT).collect();
        runs.iter().filter(|run| run.is_news()).for_each(|run| store.mark_seen(&run.path, true));
        runs
    }
}

fn told(run: &PastRun) -> impl Iterator<Item = String> + use<> {
    let heading = format!("{}  {:<9}  {}", run.when(), run.status(), run.opening.title);
    [heading].into_iter().chain(run.lines().into_iter().map(|line| format!("  {line}")))
}

/// On a terminal only. Returns the latest runs.
pub fn tell_unseen(context: &Context) -> Vec<PastRun> {
    let runs = if std::io::stderr().is_terminal() { context.recent_runs() } else { Vec::new() };
    for run in runs.iter().filter(|run| run.is_news()) {
        output::say("While you were away:");
        told(run).for_each(|line| output::say(&line));
    }
    runs
}

pub fn list(last: usize, as_json: bool, context: &Context) -> Result<Exit> {
    let runs: Vec<PastRun> = context.sources.store.iter().flat_map(|store| store.runs(None)).take(last).collect();
    context.recent_runs();
    if as_json {
        let each = |run: &PastRun| {
            let mut found = if let Fate::Ended(ending) = &run.fate {
                json!(ending)
            } else {
                json!({ "status": run.status(), "lines": run.lines() })
            };
            (found["title"], found["started"]) = (
                json!(run.opening.title),
                json!(jiff::Timestamp::from_second(run.opening.at).unwrap_or_default().to_string()),
            );
            found
        };
        return output::data([format!("{:#}", json!(Vec::from_iter(runs.iter().map(each))))]).map(|()| Exit::Done);
    } else if runs.is_empty() {
        output::say("Nothing has been run yet.");
    }
    output::data(runs.iter().flat_map(told).map(|line| show::printable(&line).into_owned())).map(|()| Exit::Done)
}
