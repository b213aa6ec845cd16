//! The Copy Database wizard's own steps. It shares Source, Destination, saving and Run with the other, which comes here
//! too when the user chooses objects in place of tables.

mod checklist;
mod draft;
mod flow;
mod forms;
mod reopen;
mod review;

use std::collections::HashSet;
use std::sync::Arc;

pub use checklist::{Checklist, Item, Tick};
pub use draft::TransferDraft;
pub use review::review_of;

use super::{Step, Wizard};
use crate::blueprint::{Content, Existing, Graph, Logins, Scope, Selector};
use crate::catalog::{Object, ObjectKind};
use crate::connect::Endpoint;
use crate::data::{DataType, Result};
use crate::engine::Assessment;
use crate::package::ObjectsTask;
use crate::plan::{Ends, Transfer};
use crate::stream::Location;

/// Where the user came from. Only from the start are there databases to choose.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Entry {
    #[default]
    Start,
    Tables,
    Package,
}

#[derive(Default)]
pub struct Transferring {
    pub entry: Entry,
    pub checklist: Checklist,
    /// The source and the destination, each with its server's databases.
    ends: [Option<(Endpoint, Vec<String>)>; 2],
    databases: Vec<DatabaseState>,
    current: usize,
    content: Content,
    without_dependencies: bool,
    verify: bool,
    logins: Logins,
    script: String,
    /// As they were typed, and as they were last understood.
    types: (String, Vec<(String, DataType)>),
    is_confirmed: bool,
    restored: Option<TransferDraft>,
}

#[derive(Default)]
struct DatabaseState {
    name: String,
    selected: bool,
    /// Nothing while it is the proposed one.
    into: Option<String>,
    moves: bool,
    existing: Existing,
    /// Its objects, and the schema that an empty one stands for.
    graph: Option<Result<Arc<(Graph, String)>>>,
    unticked: HashSet<usize>,
    skipped_kinds: Vec<ObjectKind>,
    /// A package's own words for its objects and for what it excludes, which hold until the list is changed.
    written: Option<(Vec<Selector>, Vec<Selector>)>,
    /// A package may exclude single parts of objects, which the list does not show.
    skipped_parts: Vec<Selector>,
    /// With the choices that it was made for.
    assessed: Option<(Transfer, Result<Arc<Assessment>>)>,
}

/// Whether the user chooses it by itself, and not with another or in Logins.
fn is_listed(object: &Object) -> bool {
    object.owner.is_none()
        && !object.kind.is_of_logins()
        && (!object.create.is_empty() || object.table().is_some() || object.obstacle.is_some() || object.is_unreadable)
}

impl DatabaseState {
    fn graph(&self) -> Option<&Graph> {
        Some(&self.graph.as_ref()?.as_ref().ok()?.0)
    }

    /// Empty for all.
    fn objects(&self) -> Vec<Selector> {
        let Some(graph) = self.graph().filter(|_| !self.unticked.is_empty()) else { return Vec::new() };
        let partial: HashSet<ObjectKind> = self.unticked.iter().map(|at| graph.objects[*at].kind).collect();
        let mut ticked: Vec<&Object> = graph
            .all()
            .filter(|at| !self.unticked.contains(at))
            .map(|at| &graph.objects[at])
            .filter(|object| is_listed(object))
            .collect();
        ticked.sort_by_key(|object| object.kind);
        let selector = |object: &Object| {
            if partial.contains(&object.kind) {
                Selector { kind: Some(object.kind), name: object.full_name() }
            } else {
                Selector::all(object.kind)
            }
        };
        let mut selectors: Vec<Selector> = ticked.into_iter().map(selector).collect();
        selectors.dedup();
        selectors
    }
}

impl Transferring {
    fn between(ends: &Ends, entry: Entry, existing: Existing) -> Self {
        let database =
            DatabaseState { name: ends.source.database_name(), selected: true, existing, ..DatabaseState::default() };
        let ends = [&ends.source, &ends.destination].map(|end| Some((end.clone(), Vec::new())));
        Self { entry, ends, databases: vec![database], ..Self::default() }
    }

    pub(super) fn end(&self, at: usize) -> Option<&Endpoint> {
        self.ends[at].as_ref().map(|(end, _)| end)
    }

    fn chosen(&self) -> std::vec::IntoIter<usize> {
        Vec::from_iter((0..self.databases.len()).filter(|at| self.databases[*at].selected)).into_iter()
    }

    fn has_logins(&self) -> bool {
        self.end(0).zip(self.end(1)).is_none_or(|(from, to)| from.is_server() && from.info().id == to.info().id)
    }

    fn scope(&self, database: &DatabaseState) -> Scope {
        let skipped = database.skipped_kinds.iter().copied().map(Selector::all).chain(database.skipped_parts.clone());
        let (objects, exclude) = database.written.clone().unwrap_or_else(|| (database.objects(), skipped.collect()));
        Scope {
            objects,
            exclude,
            without_dependencies: self.without_dependencies,
            types: self.types.1.clone(),
            content: self.content,
            logins: if self.has_logins() { self.logins } else { Logins::None },
            existing: database.existing,
        }
    }

    fn transfer(&self, at: usize) -> Option<Transfer> {
        let (database, is_one) = (&self.databases[at], self.chosen().all(|other| other == at));
        let script = Some(self.script.trim()).filter(|path| !path.is_empty());
        let script = script.map(|path| {
            if is_one { path.to_owned() } else { format!("{}-{}.sql", path.trim_end_matches(".sql"), database.name) }
        });
        let task = ObjectsTask {
            scope: self.scope(database),
            verify: self.verify,
            drop_source: database.moves.then(|| database.name.clone()),
            script,
            ..ObjectsTask::default()
        };
        let into = database.into.as_deref().or((!is_one).then_some(&database.name));
        let mut transfer = Transfer::new([self.end(0)?, self.end(1)?], Some(&database.name), into, task);
        // A file holds one database, and the name that was proposed for it came before any was chosen.
        let is_proposed = self.entry == Entry::Start && transfer.to.location.stem() == self.end(0)?.location.stem();
        if let Location::File(path) = &mut transfer.to.location
            && transfer.from.is_server()
            && (!is_one || is_proposed)
        {
            let ending = path.extension().map(|ending| format!(".{}", ending.display())).unwrap_or_default();
            path.set_file_name(transfer.from.location.stem() + &ending);
        }
        Some(transfer)
    }

    pub(super) fn transfers(&self) -> Vec<Transfer> {
        self.chosen().filter_map(|at| self.transfer(at)).collect()
    }

    /// Those of the chosen databases that are up to date.
    fn assessed(&self) -> impl Iterator<Item = (usize, &Transfer, &Result<Arc<Assessment>>)> {
        let current = |at: usize| {
            self.databases[at]
                .assessed
                .as_ref()
                .filter(|(made_for, _)| self.transfer(at).as_ref() == Some(made_for))
                .map(|(transfer, found)| (at, transfer, found))
        };
        self.chosen().filter_map(current)
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        let all =
            [Step::Source, Step::Destination, Step::Databases, Step::Objects, Step::Logins, Step::Review, Step::Run];
        let applies = |step: &Step| match step {
            Step::Source | Step::Destination => self.entry != Entry::Package,
            Step::Databases => self.entry == Entry::Start,
            Step::Logins => self.has_logins() && self.content != Content::Data,
            _ => true,
        };
        all.into_iter().filter(applies).collect()
    }
}

impl Wizard {
    pub(super) fn begin_transfer(&mut self) {
        (self.transfer, self.reopened) = (Some(Transferring::default()), None);
        self.go_to(Step::Source);
    }

    /// Whether the tables' step can hand over to this wizard.
    pub fn offers_objects(&self) -> bool {
        self.reopened.is_none()
            && self.ends().is_some_and(|ends| {
                [ends.source, ends.destination].iter().all(|end| end.provider.databases().is_some())
            })
    }

    pub(super) fn use_objects(&mut self) {
        let Some(ends) = self.ends() else { return };
        self.transfer = Some(Transferring::between(&ends, Entry::Tables, Existing::Merge));
        self.go_to(Step::Objects);
    }
}
