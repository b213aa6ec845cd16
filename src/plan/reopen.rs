//! Reads a package back into choices, and folds changed choices into it again.

use std::collections::HashSet;

use super::build::{DESTINATION, SOURCE};
use super::{ColumnEdit, Ends, Job, StepNames, TableChoice};
use crate::catalog::{self, Table};
use crate::connect::{Depth, Mode, Options, Rows, Source};
use crate::data::{Cancel, Problem, Result, names};
use crate::engine::Sources;
use crate::package::{
    Bound, Connection, CopyTask, IfExists, Package, PackageFile, SqlTask, Step, TableRole, Task, Transaction,
    expand_defaults,
};
use crate::sql::ddl;
use crate::transform::{ColumnMap, Feed, table_for};

/// A package as the wizard sees it: the copies between the first copy's two connections. Other steps are kept aside.
#[derive(Clone, Debug, PartialEq)]
pub struct Reopened {
    pub file: PackageFile,
    pub ends: Ends,
    pub choices: Vec<TableChoice>,
    /// The names of the source and destination connections.
    connections: [String; 2],
}

impl Reopened {
    pub fn new(file: PackageFile, bound: &Bound, sources: &Sources, cancel: &Cancel) -> Result<Self> {
        let copies = || {
            bound
                .package
                .steps
                .iter()
                .filter_map(|step| if let Task::Copy(copy) = &step.task { Some((step, copy)) } else { None })
        };
        let (_, first) = copies().next().ok_or_else(|| {
            Problem::usage("the package has no copy step for the wizard to show")
                .about(file.path.display())
                .fix("Use a text editor.")
        })?;
        let connections = [first.from.connection.clone(), first.to.connection.clone()];
        let [source, destination] = connections.clone().map(|name| bound.endpoints[&name].clone());
        let ends = Ends { source, destination };
        let mut choices: Vec<TableChoice> = Vec::new();
        for (step, copy) in
            copies().filter(|(_, copy)| [&copy.from.connection, &copy.to.connection] == connections.each_ref())
        {
            let choice =
                sources.with(&ends.source, cancel, |source| choice(step, copy, bound, &ends, source, cancel))?;
            // The wizard shows one query or several tables. What it cannot show beside the first copy is kept aside.
            let is_table = |choice: &TableChoice| matches!(choice.rows, Rows::Table(_));
            let fits_beside = |known: &TableChoice| {
                ends.destination.capabilities().many_tables
                    && is_table(known)
                    && is_table(&choice)
                    && known.rows != choice.rows
                    && !names::same(&known.into, &choice.into)
            };
            if choices.iter().all(fits_beside) {
                choices.push(choice);
            }
        }
        Ok(Self { file, ends, choices, connections })
    }

    fn owns(&self, step: &Step) -> bool {
        let names = self.choices.iter().filter_map(|choice| choice.steps.as_ref());
        names
            .flat_map(|steps| [steps.create.as_ref(), Some(&steps.load), steps.index.as_ref()])
            .flatten()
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
        let (built, _) = job.package(&original.name, PackageFile::folder(&self.file.path));
        let mut package = original.clone();
        let ends = [(&self.ends.source, &job.ends.source), (&self.ends.destination, &job.ends.destination)];
        for ((name, new), (before, now)) in self.connections.iter().zip(&built.connections).zip(ends) {
            let is_shared = self.connections[0] == self.connections[1] && new.name == DESTINATION;
            for old in package.connections.iter_mut().filter(|old| old.name == *name && !is_shared) {
                let url = if before.location == now.location { &old.url } else { &new.url };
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
        let mut place = package.steps.len();
        for step in built.steps.iter().rev() {
            place = self.fold_in(&mut package.steps, step, place);
        }
        let names: HashSet<String> = package.steps.iter().map(|step| step.name.clone()).collect();
        package.steps.iter_mut().for_each(|step| step.after.retain(|(before, _)| names.contains(before)));
        package
    }

    /// Puts a built step in place of its original, or else at `place`. Returns where it went.
    fn fold_in(&self, steps: &mut Vec<Step>, built: &Step, place: usize) -> usize {
        let mut task = built.task.clone();
        let own_name = |name: &mut String| name.clone_from(&self.connections[usize::from(name != SOURCE)]);
        match &mut task {
            Task::Copy(copy) => [&mut copy.from.connection, &mut copy.to.connection].into_iter().for_each(own_name),
            Task::Sql(sql) => own_name(&mut sql.connection),
        }
        let Some(at) = steps.iter().position(|step| step.name == built.name) else {
            steps.insert(place, Step { task, ..built.clone() });
            return place;
        };
        let old = &mut steps[at];
        match (&mut task, &old.task) {
            (Task::Copy(new), Task::Copy(before)) => self.keep_spelling(new, before),
            (Task::Sql(new), Task::Sql(before)) => {
                new.parameters.clone_from(&before.parameters);
                if let (Some((table, role)), Some((spelled, _))) = (&mut new.table, &before.table) {
                    if *role == TableRole::Completes && *table == *spelled {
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

    fn keep_spelling(&self, new: &mut CopyTask, old: &CopyTask) {
        new.from.options = self.options(&old.from.options, &new.from.options);
        if new.from.query.as_ref().is_some_and(|query| query.contains('?')) {
            new.from.parameters.clone_from(&old.from.parameters);
        }
        for (new, old) in [(&mut new.from.table, &old.from.table), (&mut new.to.table, &old.to.table)] {
            new.iter_mut().zip(old).for_each(|(new, old)| self.keep_reference(new, old));
        }
        let is_positional = |name: &String, at: &usize| *name == names::positional(at - 1);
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

fn choice(
    step: &Step,
    copy: &CopyTask,
    bound: &Bound,
    ends: &Ends,
    source: &mut dyn Source,
    cancel: &Cancel,
) -> Result<TableChoice> {
    let tables = source.tables()?;
    let rows = match (&copy.from.query, &copy.from.table, tables.first()) {
        (Some(sql), ..) => Rows::Query { sql: sql.clone(), parameters: bound.values(&copy.from.parameters)? },
        (_, Some(name), _) if ends.source.capabilities().many_tables => {
            Rows::Table(catalog::find(&tables, name)?.name.clone())
        }
        (.., first) => Rows::Table(first.map(|table| table.name.clone()).unwrap_or_default()),
    };
    let into = copy.to.table.clone().unwrap_or_else(|| ends.destination.provider.table_name(rows.name()));
    let mut choice =
        TableChoice { options: copy.from.options.clone(), mode: copy.to.mode, into, ..TableChoice::new(rows) };
    let sql_step = |wanted: fn(TableRole) -> bool| {
        bound.package.steps.iter().find_map(|step| match &step.task {
            Task::Sql(sql @ SqlTask { table: Some((table, role)), .. })
                if wanted(*role) && *table == choice.into && sql.connection == copy.to.connection =>
            {
                Some((step.name.clone(), sql, *role))
            }
            _ => None,
        })
    };
    let (create, index) =
        (sql_step(|role| role != TableRole::Completes), sql_step(|role| role == TableRole::Completes));
    if let Some((_, task, role)) = &create {
        choice.mode = match role {
            TableRole::Creates(IfExists::Fail) => Mode::Create,
            TableRole::Creates(IfExists::Replace) => Mode::Replace,
            _ => copy.to.mode,
        };
        let generated = ends
            .destination
            .provider
            .dialect()
            .map(|dialect| ddl::create_table(dialect, &table_for(&choice.into, copy.columns.iter())));
        choice.create_sql = Some(task.sql.clone()).filter(|sql| Some(sql) != generated.as_ref());
    }
    choice.steps = Some(StepNames {
        create: create.map(|found| found.0),
        load: step.name.clone(),
        index: index.map(|found| found.0),
    });
    choice.edits = edits(copy, &source.describe(&choice.selection(&ends.source), Depth::Head, cancel)?.table);
    Ok(choice)
}

fn edits(copy: &CopyTask, source: &Table) -> Vec<ColumnEdit> {
    let finder = names::Finder::new(source.column_names());
    let edit = |map: &ColumnMap| ColumnEdit {
        source: match (&map.feed, map.feed.find(source, &finder)) {
            (_, Ok(found)) => found.map(|at| source.columns[at].name.clone()),
            (Feed::Name(missing), _) => Some(missing.clone()),
            (_, Err(_)) => Some(map.to.clone()),
        },
        constant: if let Feed::Constant(constant) = &map.feed { Some(constant.clone()) } else { None },
        to: Some(map.to.clone()),
        skip: false,
        transforms: map.transforms.clone(),
        data_type: map.data_type,
        native: map.native.clone(),
        not_null: Some(map.not_null),
        key: (map.key || !source.primary_key.is_empty()).then_some(map.key),
        conventions: map.conventions,
    };
    let mut edits: Vec<ColumnEdit> = copy.columns.iter().map(edit).collect();
    let is_skipped = |name: &&str| {
        let listed = edits.iter().any(|edit| edit.source.as_deref() == Some(name));
        if copy.columns.is_empty() { copy.skip.iter().any(|skipped| skipped == name) } else { !listed }
    };
    let skipped: Vec<&str> = source.column_names().filter(is_skipped).collect();
    edits.extend(skipped.into_iter().map(|name| ColumnEdit {
        source: Some(name.to_owned()),
        skip: true,
        ..ColumnEdit::default()
    }));
    edits
}
