//! The command line. Data goes to standard output, and everything else to standard error.

mod args;
mod connections;
mod copy;
mod databases;
mod demo;
mod history;
mod login;
mod look;
mod output;
mod packages;
mod progress;
mod rehearse;
mod verify;
mod wizard;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::connect::{Registry, SavedConnections};
use crate::data::{Cancel, Kind, Problem, Result};
use crate::engine::Sources;
use crate::store::{PastRun, Store};
use crate::wizard::Launch;
use crate::worker::{Signal, has_hung_up, on_signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    SetAside = 3,
    Cancelled = 130,
}

impl From<&Problem> for Exit {
    fn from(problem: &Problem) -> Self {
        match problem.kind {
            Kind::Usage => Self::Usage,
            Kind::Cancelled => Self::Cancelled,
            Kind::ClosedPipe => Self::Done,
            Kind::Source | Kind::Value | Kind::Destination => Self::Failed,
        }
    }
}

/// What every command works with.
struct Context {
    sources: Arc<Sources>,
    cancel: Cancel,
    here: PathBuf,
    recent: Vec<PastRun>,
}

impl Context {
    /// From now on a signal cancels the work, which is then undone. A second one ends the program at once.
    fn cancel_on_signal(&self) -> Result<()> {
        let cancel = self.cancel.clone();
        let stop = move |signal| match signal {
            Signal::Hangup => {}
            Signal::Stop if cancel.is_cancelled() => std::process::exit(Exit::Cancelled as i32),
            Signal::Stop => cancel.cancel(),
        };
        on_signal(stop).map_err(|error| Problem::io(Kind::Usage, &error))
    }
}

pub fn main(registry: Registry) -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return output::usage(&error),
    };
    let registry = registry.with_store(SavedConnections::of_user());
    // Panics in work that is guarded come back as problems, and are reported once, as such.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::engine::is_guarded() {
            report(panic);
        }
    }));
    let sources = Arc::new(Sources::new(registry).with_store(Store::of_user()));
    let context = |here| Context { sources: Arc::clone(&sources), cancel: Cancel::default(), here, recent: Vec::new() };
    let here = std::env::current_dir().map_err(|error| Problem::io(Kind::Usage, &error).about("the current folder"));
    let exit = here.and_then(|here| dispatch(cli, context(here))).unwrap_or_else(|problem| {
        output::problem(&problem);
        Exit::from(&problem)
    });
    sources.store.iter().filter(|_| has_hung_up()).for_each(Store::mark_unseen);
    ExitCode::from(exit as u8)
}

fn dispatch(cli: Cli, mut context: Context) -> Result<Exit> {
    if !matches!(cli.command, Some(Command::History { .. } | Command::Completions { .. })) {
        context.recent = history::tell_unseen(&context);
    }
    match cli.command {
        None => wizard::start(
            Launch { source: cli.source, destination: cli.destination, keeps_drafts: true, ..Launch::default() },
            cli.plain,
            &context,
        ),
        Some(Command::Demo) => demo::start(cli.plain, context),
        Some(Command::Edit { package }) => wizard::edit(&package, cli.plain, &context),
        Some(Command::Tables { source, from }) => look::tables(&source, &from, &context),
        Some(Command::Preview(args)) => look::preview(*args, cli.plain, &context),
        Some(Command::Copy(args)) => copy::copy(*args, &context),
        Some(Command::CopyDatabase(args)) => databases::copy(*args, cli.plain, &context),
        Some(Command::Verify(args)) => verify::verify(*args, &context),
        Some(Command::Run { package, set, rehearse: true, json, .. }) => {
            rehearse::package(&package, &set, json, &context)
        }
        Some(Command::Run { package, set, start, json, .. }) => {
            packages::run(&package, &set, start.into(), json, &context)
        }
        Some(Command::History { last, json }) => history::list(last, json, &context),
        Some(Command::Check { package }) => Ok(packages::check(&package, &context)),
        Some(Command::New { template }) => packages::new(template.as_deref()),
        Some(Command::Connections { action }) => connections::run(action, &context),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rowferry", &mut script);
            output::data(String::from_utf8_lossy(&script).lines()).map(|()| Exit::Done)
        }
    }
}
