//! `connections`.

use std::io::{IsTerminal, stdout};

use super::args::{ConnectionAction, Pair};
use super::{Context, Exit, output};
use crate::connect::{Role, Saved, SavedConnections};
use crate::data::{Problem, Result, show};

pub fn run(action: Option<ConnectionAction>, context: &Context) -> Result<Exit> {
    let registry = &context.sources.registry;
    match action.unwrap_or(ConnectionAction::List) {
        ConnectionAction::List => list(registry.saved()?),
        ConnectionAction::Add { name, locator, options, replace } => {
            add(name.trim_start_matches('@'), &locator, &options, replace, context)
        }
        ConnectionAction::Test { name, options } => test(&name, &options, context),
        ConnectionAction::Remove { name } => {
            let name = &registry.find_saved(name.trim_start_matches('@'))?.name;
            registry.store()?.remove(name).map(|()| output::say(&format!("Removed @{name}.")))
        }
    }
    .map(|()| Exit::Done)
}

fn list(all: &[Saved]) -> Result<()> {
    if !stdout().is_terminal() {
        return output::data(all.iter().map(|saved| &saved.name));
    } else if all.is_empty() {
        output::say("No connection is saved. Save one with: rowferry connections add NAME URL");
    }
    let width = all.iter().map(|saved| saved.name.chars().count()).max().unwrap_or(0);
    output::data(
        all.iter()
            .map(|saved| format!("@{}  {}", show::pad(&saved.name, width, false), show::printable(&saved.shown_url()))),
    )
}

fn add(name: &str, locator: &str, options: &[Pair], replace: bool, context: &Context) -> Result<()> {
    let registry = &context.sources.registry;
    SavedConnections::check_name(name)?;
    if !replace && registry.saved()?.iter().any(|saved| saved.name == name) {
        return Err(Problem::usage(format!("@{name} is saved already")).fix("Choose another name, or add --replace."));
    }
    let endpoint = context.resolve(locator, options, None)?;
    registry.store()?.add(&Saved::of(name, &endpoint))?;
    output::say(&format!("Saved. Use it as @{name}, and try it with: rowferry connections test {name}"));
    endpoint.password_note().into_iter().for_each(|note| output::say(&note));
    Ok(())
}

fn test(name: &str, options: &[Pair], context: &Context) -> Result<()> {
    let is_name = SavedConnections::check_name(name).is_ok();
    let endpoint = context.resolve(&if is_name { format!("@{name}") } else { name.to_owned() }, options, None)?;
    context.log_in(&endpoint)?;
    let label = endpoint.label(Role::Source);
    let probe = endpoint.provider.probe(&endpoint, &context.cancel).map_err(|problem| problem.about(&label))?;
    output::say(&format!("Connected to {label}: {}.", probe.summary));
    output::data(probe.databases.iter().map(|name| show::printable(name)))?;
    let names_database = endpoint.location.address().is_some_and(|address| !address.database.is_empty());
    if names_database { context.sources.with(&endpoint, &context.cancel, |_| Ok(())) } else { Ok(()) }
}
