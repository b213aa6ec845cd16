//! Whole databases to copy, as a package and as shell commands.

use std::path::Path;

use super::build::{self, DESTINATION, SOURCE};
use super::command::{flag, quote};
use crate::blueprint::{Content, Existing, Logins, Selector};
use crate::connect::options::FORMAT;
use crate::connect::{Endpoint, Role};
use crate::data::{Keyword, Problem, Result, names};
use crate::package::{After, ObjectsTask, Package, Step, Task, Transaction, escape};
use crate::stream::Location;

/// One database's copy. The task's connections are named when it goes into a package.
#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    pub from: Endpoint,
    pub to: Endpoint,
    pub task: ObjectsTask,
}

impl Transfer {
    /// `database` and `into` take the place of those that the two ends name. Unless named, the copy is called as its source.
    pub fn new(ends: [&Endpoint; 2], database: Option<&str>, into: Option<&str>, task: ObjectsTask) -> Self {
        let [source, destination] = ends.map(|end| Endpoint {
            options: end.options.among(&[&[FORMAT], end.info().connect_options].concat()),
            ..end.clone()
        });
        let from = database.map_or(source.clone(), |name| source.with_database(name));
        let own = destination.database_name();
        let to = destination
            .with_database(&into.map_or(if own.is_empty() { from.location.stem() } else { own }, str::to_owned));
        Self { from, to, task }
    }

    /// Refuses copies that would get in each other's way.
    pub fn check_together(all: &[Self]) -> Result<()> {
        for (at, one) in all.iter().enumerate() {
            let name = one.to.label(Role::Destination);
            if all.iter().any(|other| other.from.location.is_same(&one.to.location)) {
                return Err(Problem::usage(format!("{name} is both a source and a destination"))
                    .fix("Give the copy another name."));
            } else if all[..at].iter().any(|other| other.to.location.is_same(&one.to.location)) {
                let fix = if one.to.is_server() {
                    "Give each a name of its own."
                } else {
                    "A file holds one database, so copy them one by one."
                };
                return Err(Problem::usage(format!("two databases would go to {name}")).fix(fix));
            }
        }
        Ok(())
    }

    /// As a package in the folder has to spell it.
    pub(super) fn task_in(&self, here: &Path, folder: &Path) -> ObjectsTask {
        let path = |text: &String| {
            if text == "-" { text.clone() } else { escape(&build::url(&Location::File(text.into()), here, folder)) }
        };
        ObjectsTask {
            script: self.task.script.as_ref().map(path),
            report: self.task.report.as_ref().map(path),
            drop_source: self.task.drop_source.as_deref().map(escape),
            ..self.task.clone()
        }
    }

    /// One step for each, in turn. `folder` is where the package's paths will start from.
    pub fn package(all: &[Self], name: &str, here: &Path, folder: &Path) -> Package {
        let mut package = Package { name: name.to_owned(), ..Package::default() };
        for transfer in all {
            let [from, to] = [(SOURCE, &transfer.from), (DESTINATION, &transfer.to)].map(|(role, end)| {
                let name = names::unused(role, |name| package.connections.iter().any(|known| known.name == name));
                package.connections.push(build::connection(&name, end, here, folder));
                name
            });
            let task = ObjectsTask { from, to, ..transfer.task_in(here, folder) };
            let name = format!(
                "{} {}",
                if task.drop_source.is_some() { "move" } else { "copy" },
                transfer.from.location.stem()
            );
            package.steps.push(Step {
                name: names::unused(&name, |name| package.steps.iter().any(|step| step.name == name)),
                task: Task::Objects(task),
                after: Vec::from_iter(package.steps.last().map(|before| (before.name.clone(), After::Success))),
                transaction: Transaction::Own,
                rollback_on_failure: true,
            });
        }
        package
    }

    /// Each word is quoted for a shell.
    pub fn command(&self, here: &Path) -> Vec<String> {
        let (task, scope) = (&self.task, &self.task.scope);
        let mut words = vec!["rowferry copy-database".to_owned()];
        words.extend([&self.from, &self.to].map(|end| quote(&end.location.typed_from(here))));
        for (name, end) in [("from", &self.from), ("to", &self.to)] {
            words.extend(end.saved_options().iter().map(|(key, value)| flag(name, &format!("{key}={value}"))));
        }
        let selected = |selector: &Selector, [one, kind]: [&str; 2]| {
            selector.whole_kind().map_or_else(|| flag(one, &selector.to_string()), |whole| flag(kind, whole.word()))
        };
        words.extend(scope.objects.iter().map(|selector| selected(selector, ["object", "kind"])));
        words.extend(scope.exclude.iter().map(|selector| selected(selector, ["exclude", "skip-kind"])));
        words.extend(scope.spelled_types().map(|text| flag("type", &text)));
        let switches = [
            (scope.without_dependencies, "--no-dependencies"),
            (scope.content == Content::Schema, "--schema-only"),
            (scope.content == Content::Data, "--data-only"),
            (scope.existing == Existing::Overwrite, "--overwrite"),
            (task.verify, "--verify"),
            (task.drop_source.is_some(), "--move"),
        ];
        words.extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, switch)| switch.to_owned()));
        words.extend(task.drop_source.iter().map(|name| flag("confirm", name)));
        words.extend(
            matches!(scope.existing, Existing::Merge | Existing::Replace)
                .then(|| flag("existing", scope.existing.word())),
        );
        words.extend((scope.logins != Logins::None).then(|| flag("logins", scope.logins.word())));
        words.extend(task.script.iter().map(|path| flag("script", path)));
        words
    }
}
