//! Follows a blueprint: objects, then the tables' rows on several connections, then keys and all the rest.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use super::Assessment;
use super::load::Proof;
use crate::blueprint::{self, Action, Blueprint};
use crate::catalog::{Inventory, Phase};
use crate::connect::{Endpoint, Role, Session, Site, Source, Undo};
use crate::data::{Cancel, Kind, Result, show};
use crate::engine::step::StepContext;
use crate::engine::unit::lock;
use crate::engine::{Event, Progress, Status, StepReport, guarded};
use crate::package::ObjectsTask;

const MOST_JOBS: usize = 8;
const BEFORE: &str = "create the objects";
const AFTER: &str = "add foreign keys and the rest";

pub fn jobs(task: &ObjectsTask) -> usize {
    task.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from).clamp(2, MOST_JOBS))
}

pub struct Build<'a> {
    pub task: &'a ObjectsTask,
    pub ends: [&'a Endpoint; 2],
    pub blueprint: &'a Blueprint,
    /// Stops every connection once one has failed.
    pub cancel: Cancel,
    pub rows: AtomicU64,
    assessment: &'a Assessment,
    step: usize,
    events: &'a (dyn Fn(Event) + Sync),
    done: Mutex<Vec<Undo>>,
    /// What comes before the tables, each table, and what comes after.
    parts: Mutex<Vec<StepReport>>,
}

/// Connections to the source, which the workers take in turn.
pub struct Readers(mpsc::Sender<Box<dyn Source>>, Mutex<mpsc::Receiver<Box<dyn Source>>>);

impl Readers {
    pub fn with<T>(&self, work: impl FnOnce(&mut dyn Source) -> Result<T>) -> Result<T> {
        let mut reader = lock(&self.1).recv().expect("a sender is kept");
        let result = guarded(|| work(reader.as_mut()));
        self.0.send(reader).expect("the receiver is kept");
        result
    }
}

impl<'a> Build<'a> {
    pub fn new(
        task: &'a ObjectsTask,
        context: &StepContext<'a>,
        assessment: &'a Assessment,
        ends: [&'a Endpoint; 2],
    ) -> Self {
        let names = [BEFORE]
            .into_iter()
            .chain(assessment.blueprint.loads.iter().map(|load| load.label.as_str()))
            .chain([AFTER]);
        let parts: Vec<StepReport> =
            names.map(|name| StepReport { name: name.to_owned(), ..StepReport::default() }).collect();
        (context.events)(Event::Parts { step: context.index, parts: parts.clone() });
        Self {
            task,
            ends,
            blueprint: &assessment.blueprint,
            cancel: context.unit.cancel.child(),
            rows: AtomicU64::new(0),
            assessment,
            step: context.index,
            events: context.events,
            done: Mutex::default(),
            parts: Mutex::new(parts),
        }
    }

    pub fn run(self, readers: Vec<Box<dyn Source>>, report: &mut StepReport) -> Result<Vec<Proof>> {
        let (to, ground) = (self.ends[1], &self.assessment.ground);
        let label = to.label(Role::Destination);
        report.aftermath = Some(format!("{label} {}.", if ground.exists { "is unchanged" } else { "was not created" }));
        let databases = blueprint::databases(to, Role::Destination)?;
        let mut site = match self.task.scope.content {
            blueprint::Content::Data => None,
            _ => databases
                .site(to, &self.blueprint.groundwork(ground), &self.cancel)
                .map_err(|problem| problem.about(&label))?,
        };
        let built = guarded(|| self.build(&mut site, readers, report)).map_err(|problem| problem.about(&label));
        report.written = self.rows.load(Ordering::Relaxed);
        report.parts = std::mem::take(&mut lock(&self.parts));
        report
            .parts
            .iter_mut()
            .filter(|part| part.status == Status::Waiting)
            .for_each(|part| part.status = Status::NotRun);
        report.parts.iter_mut().for_each(|part| part.undone = built.is_err());
        if let Some(mut site) = site.filter(|_| built.is_err()) {
            let mut remarks = site.abandon(&lock(&self.done));
            drop(site);
            match databases.ground(to, &Cancel::default()) {
                Ok(now) => remarks.extend(difference(&ground.inventory, &now.inventory)),
                Err(problem) => remarks.push(format!("It could not be looked at afterwards: {}.", problem.message)),
            }
            if !remarks.is_empty() {
                report.aftermath = Some(format!("{label} may not be as it was. {}", remarks.join(" ")));
            }
        }
        built
    }

    fn build(
        &self,
        site: &mut Option<Box<dyn Site>>,
        readers: Vec<Box<dyn Source>>,
        report: &mut StepReport,
    ) -> Result<Vec<Proof>> {
        let mut session = match site {
            Some(site) => site.open(&self.cancel)?,
            None => self.one_transaction()?,
        };
        let is_site = site.is_some();
        self.part(0, |_| {
            self.apply(session.as_mut(), self.blueprint.during(&[Phase::Server, Phase::BeforeRows]), is_site)?;
            if is_site { session.checkpoint(true) } else { Ok(()) }
        })?;
        let proofs = self.load_all(session.as_mut(), site.as_deref(), readers)?;
        self.part(self.blueprint.loads.len() + 1, |_| {
            self.apply(session.as_mut(), self.blueprint.during(&[Phase::AfterRows]), is_site)?;
            if let Some(site) = site {
                session.checkpoint(true)?;
                self.cancel.check()?;
                if site.turn()? {
                    session = site.open(&self.cancel)?;
                }
            }
            self.apply(session.as_mut(), self.blueprint.during(&[Phase::Last]), is_site)?;
            session.stage()?;
            self.cancel.check()?;
            (self.events)(Event::Committing);
            session.publish()?;
            report.notes.extend(site.as_mut().map_or(Ok(Vec::new()), |site| site.publish())?);
            Ok(proofs)
        })
    }

    fn one_transaction(&self) -> Result<Box<dyn Session>> {
        let to = self.ends[1];
        let mut session = to.provider.begin(to, &self.cancel)?;
        let preamble = blueprint::databases(to, Role::Destination)?.definitions().habits().preamble;
        let drops = self.blueprint.clears.iter().rev().filter_map(|object| object.drop.as_deref());
        preamble.iter().copied().chain(drops).try_for_each(|sql| session.apply(sql)).map(|()| session)
    }

    /// On a site, statements are committed as they go, and noted so that they can be taken back.
    pub fn apply<'b>(
        &self,
        session: &mut dyn Session,
        actions: impl Iterator<Item = &'b Action>,
        is_site: bool,
    ) -> Result<()> {
        for action in actions {
            self.cancel.check()?;
            let mut has_begun = false;
            let result = action
                .sql
                .iter()
                .try_for_each(|sql| session.apply(sql).map(|()| has_begun |= !sql.starts_with("SET ")));
            // One that was refused may have met an object that is not this run's.
            if !result.as_ref().is_err_and(|problem| problem.code.is_some() && !has_begun) {
                lock(&self.done).extend(action.undo.clone().map(|undo| (action.phase, undo)));
            }
            result.map_err(|problem| {
                let fix = problem.fix.clone().filter(|_| problem.code.is_none()).unwrap_or_else(|| action.fix.clone());
                let message = format!("the {} could not be made: {}", action.label, problem.message);
                if problem.kind == Kind::Cancelled {
                    problem
                } else {
                    problem.reworded(message).fix(fix).as_kind(Kind::Destination)
                }
            })?;
            if is_site {
                session.checkpoint(false)?;
            }
        }
        Ok(())
    }

    /// The largest tables go first, so that the connections end at about the same time.
    fn load_all(
        &self,
        first: &mut dyn Session,
        site: Option<&dyn Site>,
        readers: Vec<Box<dyn Source>>,
    ) -> Result<Vec<Proof>> {
        let (loads, (back, waiting)) = (&self.blueprint.loads, mpsc::channel());
        for mut reader in readers {
            reader.heed(&self.cancel);
            back.send(reader).expect("the receiver is kept");
        }
        let (readers, next, proofs) = (Readers(back, Mutex::new(waiting)), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let mut order: Vec<usize> = (0..loads.len()).collect();
        if site.is_some() {
            order.sort_by_key(|at| std::cmp::Reverse(loads[*at].estimate.unwrap_or(u64::MAX)));
        }
        let work = |session: &mut dyn Session| {
            while let Some(at) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
                let proof = self.part(at + 1, |part| self.load(*at, session, &readers, site.is_some(), part))?;
                lock(&proofs).extend(proof);
            }
            if site.is_some() { session.checkpoint(true) } else { Ok(()) }
        };
        let stopping_all = |work: &mut dyn FnMut() -> Result<()>| guarded(work).inspect_err(|_| self.cancel.cancel());
        let results = std::thread::scope(|scope| {
            let helpers = site.iter().flat_map(|site| (1..jobs(self.task).min(loads.len())).map(move |_| *site));
            // A server that grants no more connections only makes it slower.
            let help = |site: &dyn Site| {
                stopping_all(&mut || site.open(&self.cancel).map_or(Ok(()), |mut session| work(session.as_mut())))
            };
            let helpers: Vec<_> = helpers.map(|site| scope.spawn(move || help(site))).collect();
            let own = stopping_all(&mut || work(first));
            helpers.into_iter().map(|helper| helper.join().expect("it is guarded")).chain([own]).collect::<Vec<_>>()
        });
        let cause = results.into_iter().filter_map(Result::err).min_by_key(|problem| problem.kind == Kind::Cancelled);
        cause.map_or_else(|| Ok(std::mem::take(&mut *lock(&proofs))), Err)
    }

    fn part<T>(&self, at: usize, work: impl FnOnce(&mut StepReport) -> Result<T>) -> Result<T> {
        let (mut report, started) =
            (StepReport { status: Status::Running, ..lock(&self.parts)[at].clone() }, std::time::Instant::now());
        self.tell(at, &report, Progress::default());
        let result = work(&mut report);
        report.status = result.as_ref().map_or_else(|problem| Status::Failed(problem.clone()), |_| Status::Succeeded);
        report.elapsed = started.elapsed();
        self.tell(at, &report, Progress::default());
        lock(&self.parts)[at] = report;
        result
    }

    pub fn tell(&self, part: usize, report: &StepReport, progress: Progress) {
        (self.events)(Event::Part { step: self.step, part, report: Box::new(report.clone()), progress });
    }
}

/// What a failed run has left or taken.
fn difference(before: &Inventory, now: &Inventory) -> Vec<String> {
    let names = |inventory: &Inventory| -> std::collections::BTreeSet<String> {
        let own = inventory
            .objects
            .iter()
            .filter(|object| object.drop.is_some() && object.owner.is_none() && !object.kind.is_of_logins());
        own.map(|object| format!("{} {}", object.kind.noun(), object.full_name())).collect()
    };
    let (before, now) = (names(before), names(now));
    let changes = [
        ("It still has", Vec::from_iter(now.difference(&before))),
        ("It lacks", Vec::from_iter(before.difference(&now))),
    ];
    changes
        .into_iter()
        .filter(|(_, objects)| !objects.is_empty())
        .map(|(words, objects)| format!("{words} {}.", show::list(objects, "and")))
        .collect()
}
