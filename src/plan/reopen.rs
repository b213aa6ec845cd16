//! Reads a package back into choices.

use super::{ColumnEdit, Ends, StepNames, TableChoice};
use crate::blueprint;
use crate::catalog::{self, Table};
use crate::connect::{Depth, Endpoint, Mode, Role, Rows, Source};
use crate::data::{Cancel, Problem, Result, names};
use crate::engine::Sources;
use crate::package::{Bound, CopyTask, IfExists, ObjectsTask, PackageFile, SqlTask, Step, TableRole, Task};
use crate::sql::ddl;
use crate::transform::{ColumnMap, Feed, table_for};

/// A package as the wizard sees it: the copies between the first copy's two connections, or else its first copy of
/// objects. Other steps are kept aside.
#[derive(Clone, Debug, PartialEq)]
pub struct Reopened {
    pub file: PackageFile,
    pub ends: Ends,
    pub choices: Vec<TableChoice>,
    /// With the name of its step.
    pub objects: Option<(String, ObjectsTask)>,
    /// The names of the source and destination connections.
    pub(super) connections: [String; 2],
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
        let of_objects = |step: &Step| {
            if let Task::Objects(task) = &step.task { Some((step.name.clone(), task.clone())) } else { None }
        };
        let objects = bound.package.steps.iter().find_map(of_objects).filter(|_| copies().next().is_none());
        let connections = match (copies().next(), &objects) {
            (Some((_, first)), _) => [first.from.connection.clone(), first.to.connection.clone()],
            (_, Some((_, task))) => [task.from.clone(), task.to.clone()],
            _ => {
                return Err(Problem::usage("the package has no copy step for the wizard to show")
                    .about(file.path.display())
                    .fix("Use a text editor."));
            }
        };
        let [source, destination] = connections.clone().map(|name| bound.endpoints[&name].clone());
        [&source, &destination]
            .into_iter()
            .filter_map(Endpoint::password_reference)
            .for_each(|found| source.secrets.withhold(found));
        let ends = Ends { source, destination };
        if let Some((_, task)) = &objects {
            // This is the only time at which a password can be asked for.
            sources.with(&ends.source, cancel, |_| Ok(()))?;
            if task.script.is_none() {
                blueprint::databases(&ends.destination, Role::Destination)?.ground(&ends.destination, cancel)?;
            }
        }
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
        Ok(Self { file, ends, choices, objects, connections })
    }
}

pub(super) fn choice(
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
    let into = copy.to.table.clone().unwrap_or_else(|| ends.destination.table_name(rows.name()));
    let mut choice = TableChoice {
        options: copy.from.options.clone(),
        mode: copy.to.mode,
        verify: copy.verify,
        max_errors: copy.max_errors,
        rejects: copy.rejects.clone(),
        batch_rows: copy.batch_rows,
        into,
        ..TableChoice::new(rows)
    };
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
        identity: Some(map.identity),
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
