//! Carries out the wizard's effects on threads, so that no front end ever waits for I/O.

mod signals;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use signals::{Signal, has_hung_up, on_signal};

use crate::connect::{Endpoint, Options, Role, Source};
use crate::data::{Cancel, Kind, Problem, Result};
use crate::engine::{self, Assessment, Rehearsal, Report, Run, Sources, Start, Survey, guarded};
use crate::package::{Package, PackageFile};
use crate::plan::{Inspection, RejectsFile, Reopened};
use crate::stream::{Location, Output};
use crate::wizard::{Answer, Effect, Entry, Lane, Message, Replaces, Request};

const LAST_WAIT: Duration = Duration::from_millis(500);

pub struct Worker {
    sources: Arc<Sources>,
    send: Arc<dyn Fn(Message) + Send + Sync>,
    under_way: HashMap<Lane, Cancel>,
}

impl Worker {
    pub fn new(sources: Arc<Sources>, send: impl Fn(Message) + Send + Sync + 'static) -> Self {
        Self { sources, send: Arc::new(send), under_way: HashMap::new() }
    }

    pub fn perform(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Refresh => self.sources.forget_all(),
                Effect::Cancel(lane) => self.under_way.remove(&lane).iter().for_each(Cancel::cancel),
                Effect::Ask(lane, serial, request) => {
                    let (sources, send, cancel) =
                        (Arc::clone(&self.sources), Arc::clone(&self.send), Cancel::default());
                    self.under_way.insert(lane, cancel.clone()).iter().for_each(Cancel::cancel);
                    std::thread::spawn(move || {
                        send(Message::Answer(lane, serial, Box::new(answer(*request, &sources, &cancel, &*send))))
                    });
                }
            }
        }
    }
}

impl From<Signal> for Message {
    fn from(signal: Signal) -> Self {
        if signal == Signal::Hangup { Self::QuitAfterRun } else { Self::Quit }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.under_way.values().for_each(Cancel::cancel);
        // A server goes on with a query until it is told to stop, which takes a moment.
        let deadline = Instant::now() + LAST_WAIT;
        while Arc::strong_count(&self.send) > 1 && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn answer(request: Request, sources: &Sources, cancel: &Cancel, send: &(dyn Fn(Message) + Sync)) -> Answer {
    match request {
        Request::List(folder) => {
            let entries = list(&folder, cancel);
            Answer::Listed(folder, entries)
        }
        Request::Probe(location, options) => {
            let endpoint = sources.registry.resolve(location, &options, None, Path::new(""));
            Answer::Probed(guarded(|| endpoint.and_then(|found| found.provider.probe(&found, cancel))))
        }
        Request::Reach(role, location, options) => {
            Answer::Reached(role, guarded(|| reach(role, location, &options, sources, cancel)))
        }
        Request::Inventory(source) => Answer::Inventory(Assessment::inventory(&source, cancel)),
        Request::Assess(transfer) => {
            let found = Assessment::take(&transfer.task, [&transfer.from, &transfer.to], sources, cancel);
            Answer::Assessed(transfer, found.map(Arc::new))
        }
        Request::Remember(saved) => Answer::Remembered(sources.registry.store().and_then(|store| store.add(&saved))),
        Request::Open(role, location, options) => {
            // A package's connection may serve as both ends, and carry the options of both.
            let endpoint = sources
                .registry
                .choose(&location, &options, Some(role))
                .and_then(|_| sources.registry.resolve(location, &options, None, Path::new("")));
            match role {
                Role::Source => Answer::Source(
                    endpoint.and_then(|found| Ok((found.clone(), sources.with(&found, cancel, |open| open.tables())?))),
                ),
                Role::Destination => Answer::Destination(
                    endpoint.and_then(|found| Ok((found.clone(), Inspection::tables(&found, sources, cancel)?))),
                ),
            }
        }
        Request::Survey(endpoint, selection, depth) => {
            let survey = |source: &mut dyn Source| Survey::take(source, &selection, depth, depth, cancel);
            Answer::Surveyed(depth, sources.with(&endpoint, cancel, survey).map(Arc::new))
        }
        Request::Count(endpoint, selection) => {
            Answer::Counted(sources.with(&endpoint, cancel, |source| source.count(&selection, cancel)).ok())
        }
        Request::Inspect(inspection, tables) => Answer::Inspected(inspection.run(&tables, sources, cancel)),
        Request::Rehearse(table) => Answer::Rehearsed(guarded(|| Rehearsal::run_all(&[*table], sources, cancel))),
        Request::OpenPackage(path) => Answer::Package(
            reopen(&path, sources, cancel).map(Box::new).map_err(|mut problems| problems.swap_remove(0)),
        ),
        Request::ReadText(path) => {
            let text = std::fs::read_to_string(path).map_err(|error| Problem::io(Kind::Source, &error));
            Answer::Text(text.map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
        }
        Request::Save { path, text, replaces } => Answer::Saved(match replaces {
            Replaces::Nothing if path.exists() => Ok(None),
            Replaces::OneOf(known) if std::fs::read_to_string(&path).is_ok_and(|now| !known.contains(&now)) => {
                Err(Problem::destination("the package has been changed since it was opened, so it was not saved over")
                    .fix("Quit, and open it again."))
            }
            _ => Output::save(&path, text.as_bytes()).map(|()| Some(path)),
        }),
        Request::Run(package, base, start) => {
            Answer::Ran(run(&package, &base, start, sources, cancel, send, &|report| report))
        }
        Request::KeepDraft(text) => {
            // The wizard works without one.
            let _ = sources.store.as_ref().map(|store| store.keep_draft(text.as_deref()));
            Answer::DraftKept
        }
        Request::ReadRejects(file) => Answer::Rejects(sources.with(&file, cancel, |source| {
            let rows = RejectsFile::read(&file, source, cancel)?;
            let text = std::fs::read_to_string(file.location.path().unwrap_or(Path::new("")));
            Ok((rows, text.map_err(|error| Problem::io(Kind::Source, &error))?))
        })),
        Request::SaveRejects { path, text, before } => Answer::RejectsSaved(match std::fs::read_to_string(&path) {
            Ok(now) if now != before => {
                Err(Problem::destination("another program has changed the file, so the edit was not saved")
                    .fix("Go back, and open the rows again."))
            }
            _ => Output::save(&path, text.as_bytes()).map(|()| text),
        }),
        Request::Replay(package, file) => {
            let retire = |report| retire_rejects(report, &file);
            Answer::Ran(run(&package, PackageFile::folder(&file), Start::Restart, sources, cancel, send, &retire))
        }
    }
}

/// The history has the report as `conclude` leaves it.
fn run(
    package: &Package,
    base: &Path,
    start: Start,
    sources: &Sources,
    cancel: &Cancel,
    send: &(dyn Fn(Message) + Sync),
    conclude: &dyn Fn(Report) -> Report,
) -> Result<Report> {
    guarded(|| {
        sources.registry.secrets.release();
        let (bound, events) = (&package.bind_to_run(&sources.registry, base)?, &|event| send(Message::Event(event)));
        let (run, record) = (
            Run { bound, sources, cancel, events, start, guesses: &HashMap::new() },
            engine::Record::of_package(bound, start, sources),
        );
        let mut report = conclude(engine::run_recorded(run, &record));
        record.end(&mut report);
        Ok(report)
    })
}

/// Once its rows are in, the file gives way to those that are still bad, so that none can be loaded twice.
fn retire_rejects(mut report: Report, file: &Path) -> Report {
    for step in report.steps.iter_mut().filter(|step| step.took_effect()) {
        match step
            .rejects
            .as_ref()
            .map_or_else(|| std::fs::remove_file(file), |still_bad| std::fs::rename(still_bad, file))
        {
            Ok(()) => step.rejects = step.rejects.as_ref().map(|_| file.to_owned()),
            Err(error) => {
                step.notes.push(format!("{} has been loaded, but could not be removed: {error}.", file.display()))
            }
        }
    }
    report
}

/// An end of a database's copy, and the databases that are there.
fn reach(
    role: Role,
    location: Location,
    options: &Options,
    sources: &Sources,
    cancel: &Cancel,
) -> Result<(Endpoint, Vec<String>)> {
    let end = sources.registry.resolve(location, options, Some(role), Path::new(""))?;
    crate::blueprint::databases(&end, role)?;
    let databases = match end.is_server() {
        true => end.provider.probe(&end, cancel).map_err(|problem| problem.about(end.label(role)))?.databases,
        false if role == Role::Source => {
            sources.with(&end, cancel, |open| open.tables()).map(|_| vec![end.database_name()])?
        }
        false => Vec::from_iter(end.location.has_content().then(|| end.database_name())),
    };
    if role == Role::Source && databases.is_empty() {
        return Err(Problem::source("this login sees no databases there").about(end.label(role)));
    }
    Ok((end, databases))
}

/// Opens a package for the wizard. No step of it is run.
pub fn reopen(path: &Path, sources: &Sources, cancel: &Cancel) -> Result<Reopened, Vec<Problem>> {
    let (file, bound) = PackageFile::open(path, &sources.registry, &[], true)?;
    Reopened::new(file, &bound, sources, cancel).map_err(|problem| vec![problem])
}

/// A folder that cannot be read has nothing to offer, which is all that the browser needs to know.
fn list(folder: &Path, cancel: &Cancel) -> Vec<Entry> {
    let Ok(found) = std::fs::read_dir(folder) else { return Vec::new() };
    let entry = |found: std::fs::DirEntry| {
        let details = found.path().metadata().ok()?;
        Some(Entry {
            name: found.file_name().into_string().ok()?,
            size: (!details.is_dir()).then_some(details.len()),
            url: None,
        })
    };
    let others = [(Entry::WHOLE_FOLDER, Some(0)), ("..", None)].map(|(name, size)| Entry {
        name: name.to_owned(),
        size,
        url: None,
    });
    found.flatten().take_while(|_| !cancel.is_cancelled()).filter_map(entry).chain(others).collect()
}
