use std::io::{IsTerminal, stderr, stdin};
use std::path::Path;
use std::sync::Arc;

use super::{Context, Exit, output};
use crate::data::{Kind, Problem, Result};
use crate::wizard::{Draft, Launch, Wizard};
use crate::worker::has_hung_up;

pub fn require_terminal() -> Result<()> {
    if stdin().is_terminal() && stderr().is_terminal() {
        return Ok(());
    }
    Err(Problem::usage("the wizard needs a terminal")
        .fix("In a script, use rowferry copy or copy-database with both ends, or rowferry run. See rowferry --help."))
}

pub fn start(launch: Launch, plain: bool, context: &Context) -> Result<Exit> {
    require_terminal()?;
    let store = context.sources.store.as_ref().filter(|_| launch.keeps_drafts);
    let launch = Launch {
        draft: store.and_then(|store| Draft::parse(&store.draft()?)),
        recent: context.recent.clone(),
        ..launch
    };
    let (mut wizard, effects) = Wizard::new(context.sources.registry.clone(), context.here.clone(), launch);
    let run = if plain { crate::prompt::run } else { crate::tui::run };
    let ran = run(&mut wizard, effects, Arc::clone(&context.sources));
    // The wizard works without one.
    let _ = store
        .zip(wizard.draft_to_keep(ran.is_ok() && !has_hung_up()))
        .map(|(store, draft)| store.keep_draft(draft.as_deref()));
    ran.map_err(|error| Problem::io(Kind::Usage, &error).about("the terminal"))?;
    let saved = wizard.saved.as_deref().map(|path| path.strip_prefix(&context.here).unwrap_or(path));
    saved.iter().for_each(|path| output::say(&format!("Saved {0}. Run it with: rowferry run {0}", path.display())));
    let notes =
        wizard.password_notes().into_iter().filter(|note| saved.is_some() && !wizard.parting_notes.contains(note));
    wizard.parting_notes.iter().cloned().chain(notes).for_each(|note| output::say(&note));
    if wizard.running.as_ref().is_some_and(|running| running.is_unsaved) && saved.is_none() {
        output::say("The changes to the package were not saved.");
    }
    Ok(match wizard.running.and_then(|running| running.report) {
        Some(report) => match output::report(&report, &[], false) {
            Exit::Done if !wizard.set_aside.is_empty() => Exit::SetAside,
            exit => exit,
        },
        None if saved.is_some() => Exit::Done,
        None => Exit::Cancelled,
    })
}

pub fn edit(path: &Path, plain: bool, context: &Context) -> Result<Exit> {
    require_terminal()?;
    let reopen = || crate::worker::reopen(&context.here.join(path), &context.sources, &context.cancel);
    let mut opened = reopen();
    while let Err(problems) = &opened
        && context.ask_password(&problems[0])?
    {
        opened = reopen();
    }
    match opened {
        Ok(package) => {
            start(Launch { package: Some(package), keeps_drafts: true, ..Launch::default() }, plain, context)
        }
        Err(problems) => output::conclude(Err(problems), false, false),
    }
}
