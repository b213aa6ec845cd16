//! `run`, `check` and `new`.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::Path;

use super::args::Pair;
use super::{Context, Exit, output, progress};
use crate::data::{Problem, Result, show};
use crate::engine::{self, Report, Run, Start};
use crate::package::templates::{TEMPLATES, Template};
use crate::package::{Bound, PackageFile};

pub fn execute(path: &Path, overrides: &[Pair], start: Start, context: &Context) -> Result<Report, Vec<Problem>> {
    open(path, overrides, context).map(|bound| run_bound(&bound, start, context))
}

/// With every server logged in to.
pub fn open(path: &Path, overrides: &[Pair], context: &Context) -> Result<Bound, Vec<Problem>> {
    let (_, bound) = PackageFile::open(path, &context.sources.registry, overrides, true)?;
    let mut servers: Vec<_> = bound.endpoints.iter().filter(|(_, endpoint)| endpoint.is_server()).collect();
    servers.sort_by_key(|(name, _)| *name);
    servers.into_iter().try_for_each(|(_, endpoint)| context.log_in(endpoint)).map_err(|problem| vec![problem])?;
    Ok(bound)
}

pub fn run_bound(bound: &Bound, start: Start, context: &Context) -> Report {
    let (sources, cancel) = (&context.sources, &context.cancel);
    engine::run(Run { bound, sources, cancel, events: &progress::bar(bound), start, guesses: &HashMap::new() })
}

pub fn run(path: &Path, overrides: &[Pair], start: Start, json: bool, context: &Context) -> Result<Exit> {
    context.cancel_on_signal()?;
    output::conclude(execute(path, overrides, start, context).map(|report| (report, Vec::new())), json, false)
}

pub fn check(path: &Path, context: &Context) -> Exit {
    match PackageFile::open(path, &context.sources.registry, &[], false) {
        Ok((file, _)) => {
            output::say(&format!(
                "{} is valid: {}.",
                path.display(),
                show::counted(file.package.steps.len() as u64, "step")
            ));
            Exit::Done
        }
        Err(problems) => {
            problems.iter().for_each(output::problem);
            Exit::Usage
        }
    }
}

pub fn new(name: Option<&str>) -> Result<Exit> {
    let Some(name) = name else {
        let on_screen = std::io::stdout().is_terminal();
        let line = |template: &Template| {
            if on_screen { format!("{}\n  {}", template.name, template.summary()) } else { template.name.to_owned() }
        };
        return output::data(TEMPLATES.iter().map(line)).map(|()| Exit::Done);
    };
    let template = Template::named(name)?;
    template.write(Path::new(""))?;
    output::say(&format!("Wrote {}.", show::list(template.files.iter().map(|(name, _)| name), "and")));
    output::say(&format!("Try it: rowferry run {}", template.files[0].0));
    Ok(Exit::Done)
}
