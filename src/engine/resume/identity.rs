//! What makes a run the same job as an earlier one, and what shows that its source is no longer the same.

use std::collections::BTreeSet;
use std::path::Path;

use twox_hash::XxHash3_64;

use crate::connect::Role;
use crate::data::{Cancel, Keyword};
use crate::package::{Bound, Step, Task};
use crate::stream::{Collection, Input, Location};

pub fn hash<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> u64 {
    XxHash3_64::oneshot(
        parts.into_iter().flat_map(|part| [part.as_ref(), "\0"].concat().into_bytes()).collect::<Vec<_>>().as_slice(),
    )
}

/// The package's name, its variables and the names of its sources. It holds through a mended step, and from another
/// folder or machine.
pub fn job(bound: &Bound) -> u64 {
    let package = &bound.package;
    let sources: BTreeSet<String> =
        package.steps.iter().filter_map(|step| Some(bound.endpoints[step.task.reads()?].database_name())).collect();
    let variables = package.variables.iter().map(|(name, value)| format!("{name}={}", value.view()));
    hash([package.name.clone()].into_iter().chain(variables).chain(sources))
}

pub fn key(job: u64, step: &Step) -> String {
    format!("{job:016x}{:016x}", hash([&step.name]))
}

fn in_full(location: &Location) -> String {
    let absolute = location.path().and_then(|path| std::path::absolute(path).ok());
    absolute.map_or_else(|| location.to_string(), |path| path.display().to_string())
}

/// The history holds the runs to all destinations, and so tells them apart.
pub fn job_in_history<'a>(job: u64, destinations: impl Iterator<Item = &'a Location>) -> u64 {
    let mut destinations: Vec<&Location> = destinations.collect();
    destinations.dedup();
    hash([job.to_string()].into_iter().chain(BTreeSet::from_iter(destinations.into_iter().map(in_full))))
}

pub fn file_stamp(path: &Path) -> u64 {
    let modified = |found: &std::fs::Metadata| found.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok();
    hash(
        path.metadata()
            .ok()
            .map(|found| format!("{} {}", found.len(), modified(&found).unwrap_or_default().as_nanos())),
    )
}

/// See [`crate::store::Mark::stamp`].
pub fn stamp(bound: &Bound, step: &Step, cancel: &Cancel) -> u64 {
    let told = match &step.task {
        Task::Sql(task) => task.sql.clone(),
        Task::Objects(task) => task.scope.content.word().to_owned(),
        Task::Copy(copy) => [&copy.from.table, &copy.from.query].into_iter().flatten().cloned().collect(),
    };
    let is_written = |source: &&Location| {
        let written = bound.endpoints.iter().filter(|(_, endpoint)| endpoint.location.is_same(source));
        written.into_iter().any(|(name, _)| bound.package.steps.iter().any(|step| step.task.writes() == name))
    };
    let content = match step.task.reads().map(|name| &bound.endpoints[name].location) {
        // A source that cannot be read fails its step, which says why.
        Some(stream) if stream.is_stream() => Input::open(stream, cancel).and_then(|input| input.print()).unwrap_or(0),
        Some(files) if files.collection().is_some_and(|found| found != Collection::Archive) => {
            hash(files.members().unwrap_or_default().iter().map(|path| file_stamp(path).to_string()))
        }
        Some(file @ Location::File(path)) if !is_written(&file) => file_stamp(path),
        _ => 0,
    };
    hash([told, content.to_string()])
}

/// "orders.csv → shop.db", or a saved package's name.
pub fn title(bound: &Bound) -> String {
    let steps = &bound.package.steps;
    let labels = |names: BTreeSet<&str>, role| {
        crate::data::show::list(names.into_iter().map(|name| bound.endpoints[name].label(role)), "and")
    };
    let from = labels(steps.iter().filter_map(|step| step.task.reads()).collect(), Role::Source);
    let route =
        format!("{from} → {}", labels(steps.iter().map(|step| step.task.writes()).collect(), Role::Destination));
    match bound.package.name.as_str() {
        crate::package::UNSAVED => route,
        name => format!("{name}: {}", route.trim_start_matches(" → ")),
    }
}
