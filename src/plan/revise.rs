//! Folds changed choices into the package that they came from, keeping all that the wizard does not show.

use std::collections::HashSet;
use std::path::Path;

use super::build::{DESTINATION, SOURCE};
use super::{Job, Reopened, TablePlan, Transfer};
use crate::connect::Options;
use crate::data::OwnedValue;
use crate::package::{
    After, Connection, CopyTask, IfExists, Package, PackageFile, SqlTask, Step, TableRole, Task, Transaction,
    expand_defaults,
};
use crate::transform::{ColumnMap, Feed};

impl Reopened {
    fn owns(&self, step: &Step) -> bool {
        let names = self.choices.iter().filter_map(|choice| choice.steps.as_ref());
        names
            .flat_map(|steps| [steps.create.as_ref(), Some(&steps.load), steps.index.as_ref()])
            .flatten()
            .chain(self.objects.iter().map(|(name, _)| name))
            .any(|name| *name == step.name)
    }

    /// The steps that the wizard does not show, and so cannot vouch for.
    pub fn other_steps(&self) -> Vec<&str> {
        self.file.package.steps.iter().filter(|step| !self.owns(step)).map(|step| step.name.as_str()).collect()
    }

    /// The package with the job's tables in place of those that it had.
    pub fn revise(&self, job: Job) -> Package {
        let original = &self.file.package;
        if *job.ends == self.ends
            && job.tables.len() == self.choices.len()
            && job.tables.iter().all(|plan| self.choices.contains(&plan.choice))
        {
            return original.clone();
        }
        let (built, loads) = job.package(&original.name, PackageFile::folder(&self.file.path));
        let mut package = original.clone();
        let ends = [(&self.ends.source, &job.ends.source), (&self.ends.destination, &job.ends.destination)];
        for ((name, new), (before, now)) in self.connections.iter().zip(&built.connections).zip(ends) {
            let is_shared = self.connections[0] == self.connections[1] && new.name == DESTINATION;
            for old in package
                .connections
                .iter_mut()
                .filter(|old| old.name == *name && !is_shared && !(now.is_server() && before == now))
            {
                let mut url = if before.location == now.location { &old.url } else { &new.url };
                // A path that is a variable stays one, with a new value.
                let is_url =
                    |(name, _): &&mut (String, OwnedValue)| old.url == format!("${{{name}}}") && *url != old.url;
                if let Some((_, value)) = package.variables.iter_mut().find(is_url) {
                    (*value, url) = (OwnedValue::Text(expand_defaults(&new.url, original)), &old.url);
                }
                *old = Connection {
                    name: name.clone(),
                    url: url.clone(),
                    options: self.options(&old.options, &new.options),
                };
            }
        }
        // Creating and indexing a table that is there already are left for the day when it is not.
        let kept_tables = job
            .tables
            .iter()
            .filter(|plan| plan.kept_table().is_some())
            .filter_map(|plan| Some((plan.choice.steps.as_ref()?, &plan.choice.into)));
        let kept_tables = kept_tables.filter(|(steps, into)| {
            self.choices.iter().any(|old| old.steps.as_ref() == Some(steps) && old.into == **into)
        });
        let dormant: HashSet<&String> =
            kept_tables.flat_map(|(steps, _)| [&steps.create, &steps.index]).flatten().collect();
        let still_built = |name: &String| built.steps.iter().any(|step| step.name == *name);
        let loaded = |index: &String| {
            job.tables.iter().any(|plan| plan.choice.steps.as_ref().is_some_and(|s| s.index.as_ref() == Some(index)))
        };
        package.steps.retain(|step| {
            !self.owns(step) || still_built(&step.name) || dormant.contains(&step.name) || loaded(&step.name)
        });
        for step in package.steps.iter_mut().filter(|step| dormant.contains(&step.name)) {
            if let Task::Sql(SqlTask { table: Some((_, TableRole::Creates(if_exists))), .. }) = &mut step.task {
                *if_exists = IfExists::Keep;
            }
        }
        let renamed: HashSet<&String> = job
            .tables
            .iter()
            .filter(|plan| self.loses_a_name(plan))
            .filter_map(|plan| plan.choice.steps.as_ref()?.index.as_ref())
            .collect();
        let mut place = package.steps.len();
        for step in built.steps.iter().rev() {
            place = self.fold_in(&mut package.steps, step, place, renamed.contains(&step.name));
        }
        if job.is_batched() {
            package
                .steps
                .iter_mut()
                .filter(|step| self.owns(step) || still_built(&step.name))
                .for_each(|step| step.transaction = Transaction::Own);
        }
        let names: HashSet<String> = package.steps.iter().map(|step| step.name.clone()).collect();
        for step in &mut package.steps {
            // A step for the failure of a copy that is gone must not come to run every time.
            for ((before, _), load) in step
                .after
                .iter_mut()
                .filter(|(before, how)| *how == After::Failure && !names.contains(before))
                .zip(&loads)
            {
                before.clone_from(load);
            }
            step.after.retain(|(before, _)| names.contains(before));
        }
        package
    }

    /// The package with these choices in its copy of objects.
    pub fn revise_objects(&self, transfer: &Transfer, here: &Path) -> Package {
        let mut package = self.file.package.clone();
        let built = transfer.task_in(here, PackageFile::folder(&self.file.path));
        if let Some((name, opened)) = &self.objects
            && let Some(Task::Objects(task)) =
                package.steps.iter_mut().find(|step| step.name == *name).map(|step| &mut step.task)
        {
            (task.scope, task.verify) = (built.scope.clone(), built.verify);
            if transfer.task.script != opened.script {
                task.script.clone_from(&built.script);
            }
        }
        package
    }

    /// Whether a column that the package had is now called something else, or left out.
    fn loses_a_name(&self, plan: &TablePlan) -> bool {
        let before = self.choices.iter().filter(|old| old.steps == plan.choice.steps).flat_map(|old| &old.edits);
        before.filter_map(|edit| edit.to.as_ref()).any(|name| !plan.maps().any(|map| map.to == *name))
    }

    /// Puts a built step in place of its original, or else at `place`. Returns where it went.
    fn fold_in(&self, steps: &mut Vec<Step>, built: &Step, place: usize, renames: bool) -> usize {
        let mut task = built.task.clone();
        let own_name = |name: &mut String| name.clone_from(&self.connections[usize::from(name != SOURCE)]);
        match &mut task {
            Task::Copy(copy) => [&mut copy.from.connection, &mut copy.to.connection].into_iter().for_each(own_name),
            Task::Sql(sql) => own_name(&mut sql.connection),
            Task::Objects(_) => {}
        }
        let Some(at) = steps.iter().position(|step| step.name == built.name) else {
            steps.insert(place, Step { task, ..built.clone() });
            return place;
        };
        let old = &mut steps[at];
        match (&mut task, &old.task) {
            (Task::Copy(new), Task::Copy(before)) => self.keep_spelling(new, before, &built.name),
            (Task::Sql(new), Task::Sql(before)) => {
                new.parameters.clone_from(&before.parameters);
                if let (Some((table, role)), Some((spelled, _))) = (&mut new.table, &before.table) {
                    // Index SQL may be the user's own, and stays for as long as it can still be right.
                    if *role == TableRole::Completes && *table == *spelled && !renames {
                        new.sql.clone_from(&before.sql);
                    }
                    self.keep_reference(table, spelled);
                }
            }
            _ => {}
        }
        old.task = task;
        let is_new = |name: &String| !self.file.package.steps.iter().any(|step| step.name == *name);
        for edge in built.after.iter().filter(|(name, _)| is_new(name)) {
            old.after.push(edge.clone());
            if old.transaction == Transaction::Own {
                old.transaction = Transaction::Commit;
            }
        }
        at
    }

    /// Text that uses a variable stays as it was written, as long as it still means the same.
    fn keep_reference(&self, new: &mut String, old: &str) {
        if expand_defaults(old, &self.file.package) == expand_defaults(new, &self.file.package) {
            old.clone_into(new);
        }
    }

    fn options(&self, old: &Options, new: &Options) -> Options {
        let kept = |(key, value): (&str, &str)| {
            let mut value = value.to_owned();
            old.get(key).into_iter().for_each(|old| self.keep_reference(&mut value, old));
            (key.to_owned(), value)
        };
        new.iter().map(kept).collect()
    }

    fn keep_spelling(&self, new: &mut CopyTask, old: &CopyTask, step: &str) {
        new.rejects.clone_from(&old.rejects);
        new.from.options = self.options(&old.from.options, &new.from.options);
        if new.from.query.as_ref().is_some_and(|query| query.contains('?')) {
            new.from.parameters.clone_from(&old.from.parameters);
        }
        for (new, old) in [(&mut new.from.table, &old.from.table), (&mut new.to.table, &old.to.table)] {
            new.iter_mut().zip(old).for_each(|(new, old)| self.keep_reference(new, old));
        }
        // The choices that the step was opened with have the name that each of its positions stood for.
        let opened = self.choices.iter().filter(|choice| choice.steps.as_ref().is_some_and(|steps| steps.load == step));
        let named: Vec<_> = old.columns.iter().zip(opened.flat_map(|choice| &choice.edits)).collect();
        let is_positional = |name: &String, at: &usize| {
            named.iter().any(|(map, edit)| map.feed == Feed::Position(*at) && edit.source.as_ref() == Some(name))
        };
        let position = |map: &ColumnMap| {
            let same_feed = |before: &ColumnMap| {
                before.feed == map.feed
                    || matches!((&map.feed, &before.feed), (Feed::Name(name), Feed::Position(at)) if is_positional(name, at))
            };
            old.columns.iter().position(|before| before.to == map.to).or_else(|| old.columns.iter().position(same_feed))
        };
        // The wizard lists columns in the source's order, which must not reorder the package's.
        new.columns.sort_by_cached_key(|map| position(map).unwrap_or(usize::MAX));
        for map in &mut new.columns {
            let before = position(map).map(|at| &old.columns[at].feed);
            match (&mut map.feed, before) {
                (Feed::Constant(new), Some(Feed::Constant(old))) => self.keep_reference(new, old),
                (Feed::Name(name), Some(Feed::Position(at))) if is_positional(name, at) => {
                    map.feed = Feed::Position(*at)
                }
                _ => {}
            }
        }
    }
}
