use std::io::IsTerminal;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::data::show;
use crate::engine::{Event, Status};
use crate::package::Bound;
use crate::stream::Location;

const STEPS: u64 = 1000;

/// A progress bar for a run, on a terminal only. It is cleared when this is dropped.
pub fn bar(bound: &Bound) -> impl Fn(Event) + Sync + use<> {
    let steps = &bound.package.steps;
    let data_on_screen = std::io::stdout().is_terminal()
        && steps.iter().any(|step| bound.endpoints[step.task.writes()].location == Location::Standard);
    let bar = if data_on_screen { ProgressBar::hidden() } else { ProgressBar::new(STEPS) };
    let style = ProgressStyle::with_template("{prefix:.bold} {bar:14.blue} {wide_msg}").expect("the template is valid");
    let bar = bar.with_style(style.progress_chars("━━─")).with_finish(ProgressFinish::AndClear);
    let names: Vec<String> = steps.iter().map(|step| show::clip(&step.name, 16)).collect();
    move |event| {
        let told = match event {
            Event::Progress { step, progress } => Some((names[step].clone(), progress)),
            Event::Part { report, progress, .. } if report.status == Status::Running => {
                Some((show::clip(&report.name, 24), progress))
            }
            Event::Retrying { problem, wait, .. } => {
                bar.suspend(|| super::output::say(&crate::engine::retry_note(&problem, wait)));
                None
            }
            _ => None,
        };
        if let Some((name, progress)) = told {
            bar.set_prefix(name);
            bar.set_position((progress.fraction.unwrap_or(0.0) * STEPS as f64) as u64);
            bar.set_message(if progress.rows > 0 { progress.to_string() } else { String::new() });
        }
    }
}
