//! Writes plans out as a full package: every column, type and detected option stated.

use std::collections::HashSet;
use std::path::Path;

use super::{Ends, TablePlan};
use crate::catalog;
use crate::connect::options::{DATE_ORDER, DECIMAL_MARK, PASSWORD};
use crate::connect::{Endpoint, Mode, Options, Rows};
use crate::data::{Keyword, Typing, names};
use crate::package::{
    After, Connection, CopyFrom, CopyTask, CopyTo, Package, SqlTask, Step, TableRole, Task, Transaction, escape,
};
use crate::sql::ddl;
use crate::stream::Location;
use crate::transform::{ColumnMap, Feed};

pub const SOURCE: &str = "source";
pub const DESTINATION: &str = "destination";

/// Everything that has been decided.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub ends: &'a Ends,
    pub tables: &'a [&'a TablePlan],
    /// The current folder, which relative locations start from.
    pub here: &'a Path,
}

impl Job<'_> {
    /// The package, and the name of each table's copy step. `folder` is where the package's paths will start from.
    pub fn package(&self, name: &str, folder: &Path) -> (Package, Vec<String>) {
        let connection = |name: &str, endpoint: &Endpoint| connection(name, endpoint, self.here, folder);
        let mut connections =
            vec![connection(SOURCE, &self.ends.source), connection(DESTINATION, &self.ends.destination)];
        let (mut steps, mut loads, mut taken) = (Vec::new(), vec![String::new(); self.tables.len()], HashSet::new());
        steps.extend(self.widening());
        let first = steps.first().map(|step: &Step| step.name.clone());
        let (is_batched, mut previous) = (self.is_batched(), first.clone());
        for (at, plan) in self.load_order().into_iter().map(|at| (at, self.tables[at])) {
            let rejects =
                plan.choice.rejects.as_ref().map(|path| escape(&url(&Location::File(path.into()), self.here, folder)));
            let mut copy = CopyTask { rejects, ..self.copy_task(plan) };
            if !self.ends.source.capabilities().many_tables {
                connections[0].options = connections[0].options.with(&std::mem::take(&mut copy.from.options));
            }
            let known = plan.choice.steps.as_ref();
            if !is_batched {
                previous.clone_from(&first);
            }
            let mut add = |known: Option<&String>, verb: &str, task| {
                let name = known.cloned().unwrap_or_else(|| {
                    names::unused(&format!("{verb} {}", plan.choice.into), |name| taken.contains(name))
                });
                taken.insert(name.clone());
                let after = Vec::from_iter(previous.replace(name.clone()).map(|before| (before, After::Success)));
                steps.push(Step {
                    name: name.clone(),
                    task,
                    after,
                    transaction: if is_batched { Transaction::Own } else { Transaction::Join },
                    rollback_on_failure: true,
                });
                name
            };
            let sql = |sql, role| {
                let table = Some((escape(&plan.choice.into), role));
                Task::Sql(SqlTask { connection: DESTINATION.to_owned(), sql, parameters: Vec::new(), table })
            };
            // A package that was written with one step for the table keeps that shape, and one with a create step keeps it.
            let is_one_step = known.is_some_and(|steps| steps.create.is_none()) && plan.choice.create_sql.is_none();
            let create = plan.create_sql(&self.ends.destination).filter(|_| !is_one_step);
            let wants_index = create.is_some() && known.is_none_or(|steps| steps.index.is_some());
            let dialect = self.ends.destination.provider.dialect().filter(|_| wants_index);
            let mut indexes: Vec<String> = plan
                .table
                .indexes
                .iter()
                .filter_map(|index| Some(ddl::create_index(dialect?, &plan.table.name, index)))
                .collect();
            if let Some(mut create) = create {
                // A duplicate must not come to light when its batch has been committed.
                if is_batched && known.is_none() && !indexes.is_empty() {
                    create = format!(
                        "{};\n{}",
                        create.trim_end().trim_end_matches(';'),
                        std::mem::take(&mut indexes).join(";\n")
                    );
                }
                add(
                    known.and_then(|steps| steps.create.as_ref()),
                    "create",
                    sql(create, TableRole::Creates(plan.choice.mode.into())),
                );
                copy.to.mode = if plan.choice.mode.keeps_table() { plan.choice.mode } else { Mode::Append };
            }
            loads[at] = add(known.map(|steps| &steps.load), "load", Task::Copy(copy));
            if !indexes.is_empty() {
                add(
                    known.and_then(|steps| steps.index.as_ref()),
                    "index",
                    sql(indexes.join(";\n"), TableRole::Completes),
                );
            }
        }
        (Package { name: name.to_owned(), connections, steps, ..Package::default() }, loads)
    }

    /// It comes before all else, since some servers commit at such a statement.
    fn widening(&self) -> Option<Step> {
        let sql = Vec::from_iter(self.tables.iter().flat_map(|plan| plan.alterations.clone())).join(";\n");
        let stands_alone =
            self.is_batched() || self.ends.destination.provider.dialect()?.lasting_statement(&sql).is_some();
        (!sql.is_empty()).then(|| Step {
            name: "widen columns".to_owned(),
            task: Task::Sql(SqlTask { connection: DESTINATION.to_owned(), sql, parameters: Vec::new(), table: None }),
            after: Vec::new(),
            transaction: if stands_alone { Transaction::Own } else { Transaction::Join },
            rollback_on_failure: true,
        })
    }

    /// Then no transaction can hold its steps together, and each follows the one before.
    pub fn is_batched(&self) -> bool {
        self.ends.destination.is_database() && self.tables.iter().any(|plan| plan.choice.batch_rows.is_some())
    }

    /// Foreign keys may be checked as the rows arrive, so a table follows those that it refers to there.
    fn load_order(&self) -> Vec<usize> {
        let tables = self.tables.iter().map(|plan| {
            let parents = plan.kept_table().into_iter().flat_map(|table| &table.parents);
            (plan.choice.into.as_str(), parents.map(String::as_str).collect())
        });
        catalog::parents_first(&tables.collect::<Vec<_>>())
    }

    fn copy_task(&self, plan: &TablePlan) -> CopyTask {
        let Ends { source, destination } = self.ends;
        let stated = plan.survey.selection.options.with(&plan.choice.selection(source).options);
        let mut options: Options =
            stated.iter().filter(|(key, value)| source.options.get(key) != Some(value)).collect();
        let mut columns: Vec<ColumnMap> = plan.maps().cloned().collect();
        if plan.source().columns.iter().all(|column| column.typing == Typing::Spelled) {
            hoist(&mut columns, |map| &mut map.conventions.decimal_mark, DECIMAL_MARK.key, &stated, &mut options);
            hoist(&mut columns, |map| &mut map.conventions.date_order, DATE_ORDER.key, &stated, &mut options);
        }
        for map in &mut columns {
            if let Feed::Constant(constant) = &mut map.feed {
                *constant = escape(constant);
            }
        }
        let fed: HashSet<&str> = plan
            .maps()
            .filter_map(|map| if let Feed::Name(name) = &map.feed { Some(name.as_str()) } else { None })
            .collect();
        let (table, query) = match &plan.choice.rows {
            Rows::Table(name) => (source.capabilities().many_tables.then(|| escape(name)), None),
            Rows::Query { sql, .. } => (None, Some(sql.clone())),
        };
        CopyTask {
            from: CopyFrom {
                connection: SOURCE.to_owned(),
                table,
                query,
                parameters: Vec::new(),
                options: escaped(&options),
            },
            to: CopyTo {
                connection: DESTINATION.to_owned(),
                table: destination.capabilities().many_tables.then(|| escape(&plan.choice.into)),
                mode: plan.choice.mode,
            },
            skip: plan.source().column_names().filter(|name| !fed.contains(name)).map(str::to_owned).collect(),
            columns,
            verify: plan.choice.verify,
            max_errors: plan.choice.max_errors,
            rejects: None,
            batch_rows: plan.choice.batch_rows,
        }
    }
}

pub(super) fn connection(name: &str, endpoint: &Endpoint, here: &Path, folder: &Path) -> Connection {
    Connection {
        name: name.to_owned(),
        url: escape(&url(&endpoint.location, here, folder)),
        options: escaped(&endpoint.saved_options()),
    }
}

/// A file in or below the package's folder moves with it. Any other is named in full.
pub(super) fn url(location: &Location, here: &Path, folder: &Path) -> String {
    location.path().map_or(location.clone(), |path| Location::File(here.join(path))).typed_from(&here.join(folder))
}

fn escaped(options: &Options) -> Options {
    options
        .iter()
        .map(|(key, value)| (key, if key == PASSWORD.key { value.to_owned() } else { escape(value) }))
        .collect()
}

/// States a convention once for the file, if every column that reads numbers or dates is known to share it.
fn hoist<T: Keyword>(
    columns: &mut [ColumnMap],
    field: fn(&mut ColumnMap) -> &mut Option<T>,
    key: &str,
    stated: &Options,
    options: &mut Options,
) {
    let reads = |map: &ColumnMap| {
        map.data_type.is_some_and(|to| if key == DATE_ORDER.key { to.has_date() } else { to.is_number() })
    };
    let used: Vec<Option<T>> =
        columns.iter_mut().filter_map(|map| (field(map).is_some() || reads(map)).then(|| *field(map))).collect();
    let Some(Some(shared)) = used.first().filter(|first| used.iter().all(|other| other == *first)) else { return };
    if stated.get(key).is_none_or(|stated| stated == shared.word()) {
        options.set(key, shared.word());
        columns.iter_mut().for_each(|map| *field(map) = None);
    }
}
