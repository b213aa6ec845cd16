//! Looks at both ends and draws the blueprint. Review shows it, and a run follows it.

use std::sync::Arc;

use crate::blueprint::{self, Blueprint, Brief, Content, Logins, Study};
use crate::catalog::{Inventory, Object, ObjectKind, Table};
use crate::connect::{Depth, Endpoint, Ground, Role, Rows, Selection, Snapshot, Source};
use crate::data::{Cancel, Kind, Problem, Result, show};
use crate::engine::{Sources, Survey, guarded};
use crate::package::ObjectsTask;

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    pub blueprint: Blueprint,
    pub source: Arc<Inventory>,
    pub ground: Ground,
    /// What is not read as of one moment.
    pub caveat: Option<String>,
}

impl Assessment {
    /// It changes nothing.
    pub fn take(task: &ObjectsTask, ends: [&Endpoint; 2], sources: &Sources, cancel: &Cancel) -> Result<Self> {
        guarded(|| Self::with_readers(task, ends, sources, 1, cancel)).map(|(assessment, _)| assessment)
    }

    pub fn inventory(source: &Endpoint, cancel: &Cancel) -> Result<Inventory> {
        Ok(guarded(|| snapshot(source, 1, cancel))?.inventory)
    }

    pub(super) fn with_readers(
        task: &ObjectsTask,
        [from, to]: [&Endpoint; 2],
        sources: &Sources,
        readers: usize,
        cancel: &Cancel,
    ) -> Result<(Self, Vec<Box<dyn Source>>)> {
        let (destination, is_script) = (blueprint::databases(to, Role::Destination)?, task.script.is_some());
        let (snapshot, ground) = std::thread::scope(|scope| {
            let ground = scope.spawn(|| guarded(|| destination.ground(to, cancel)));
            (snapshot(from, readers, cancel), ground.join().expect("it is guarded"))
        });
        let Snapshot { inventory: source, mut readers, caveat } = snapshot?;
        let ground = match ground {
            // A script is for an empty database, whose server need not be within reach.
            ground if is_script => {
                let Inventory { product, home, .. } = ground.unwrap_or_default().inventory;
                // Like a dump, it counts on the logins that it does not make.
                let is_assumed =
                    |object: &&Object| object.kind == ObjectKind::Login && task.scope.logins == Logins::None;
                let objects = source.objects.iter().filter(is_assumed).cloned().collect();
                Ground { exists: false, inventory: Inventory { product, home, objects, ..Inventory::default() } }
            }
            ground => {
                ground.map_err(|problem| problem.about(to.label(Role::Destination)).as_kind(Kind::Destination))?
            }
        };
        if ground.exists && sources.is_one_place(from, to, cancel) {
            return Err(Problem::usage("source and destination are the same database")
                .about(to.label(Role::Destination))
                .fix("Give the copy another name."));
        }
        let mut study = |name: &str, needs_values: &dyn Fn(&Table) -> bool| {
            let selection = Selection::new(Rows::Table(name.to_owned()), from.options.among(from.info().read_options));
            let reader = readers[0].as_mut();
            let mut look = || {
                let table = reader.describe(&selection, Depth::Whole, cancel)?.table;
                let inferences = if needs_values(&table) {
                    Survey::whole(reader, &selection, cancel)?.inferences()
                } else {
                    Vec::new()
                };
                Ok(Study { table, inferences })
            };
            look().map_err(|problem: Problem| problem.about(from.table_label(Role::Source, name)))
        };
        let mut blueprint =
            Brief { from, to, source: &source, ground: &ground, scope: &task.scope }.draw(&mut study)?;
        if is_script {
            blueprint.blockers.retain(|problem| problem.kind == Kind::Source);
        }
        if task.drop_source.is_some() {
            let hindrances = hindrances_to_move(&blueprint, &source);
            blueprint.blockers.extend(hindrances.into_iter().map(|problem| problem.about(from.label(Role::Source))));
        }
        let caveat = caveat.filter(|_| task.scope.content != Content::Schema);
        Ok((Self { blueprint, source: Arc::new(source), ground, caveat }, readers))
    }

    pub fn require_clear(&self) -> Result<()> {
        let Some((first, others)) = self.blueprint.blockers.split_first() else { return Ok(()) };
        let also = others.iter().map(|problem| format!("Also: {}", show::sentence(&problem.headline())));
        Err(first.clone().showing(first.evidence.iter().cloned().chain(also).collect()))
    }

    pub fn notes(&self) -> Vec<String> {
        let renamed = self.blueprint.renamed.iter().map(|change| format!("Renamed: {change}"));
        self.caveat.iter().chain(&self.blueprint.notes).cloned().chain(renamed).collect()
    }
}

fn snapshot(source: &Endpoint, readers: usize, cancel: &Cancel) -> Result<Snapshot> {
    let taken = blueprint::databases(source, Role::Source)?.snapshot(source, readers, cancel);
    taken.map_err(|problem| problem.about(source.label(Role::Source)))
}

fn hindrances_to_move(blueprint: &Blueprint, source: &Inventory) -> Vec<Problem> {
    let left: Vec<&String> = blueprint.left.iter().map(|left| &left.label).chain(&blueprint.unchosen).collect();
    let incomplete = (!left.is_empty()).then(|| {
        Problem::source(format!("it cannot be moved, since that would lose {}", show::list(left, "and")))
            .fix("Choose everything, with the logins in use. If something cannot be copied, copy the database, and drop it yourself.")
    });
    let lacking = [Inventory::DROP_DATABASE, Inventory::ALONE].into_iter().filter(|right| !source.grants(right));
    incomplete
        .into_iter()
        .chain(lacking.map(|right| {
            Problem::source(format!("a move needs {right}")).fix("Copy it instead, or see to that first.")
        }))
        .collect()
}
