//! The `copy` task.

mod batches;
mod columns;
mod load;
mod rejects;
mod verify;

pub use self::batches::resume_order;
use self::load::Load;
pub use self::rejects::check_path as check_rejects_path;
use super::StepReport;
use super::destination::{make_room_in, refuse_same_table};
use super::read_back::{Passage, ReadBack};
use super::step::StepContext;
use super::unit::lock;
use crate::catalog::{self, Table};
use crate::connect::{Depth, Endpoint, Mode, Role, Rows, Selection, Session, Source, Target};
use crate::data::{Batch, Problem, Rejection, Result, names, show};
use crate::package::{CopyTask, IfExists, SqlTask, Step, TableRole, Task, Transaction};
use crate::store::Mark;
use crate::transform::{ColumnMap, Mapper, table_for};

pub fn run(task: &CopyTask, context: &StepContext, report: &mut StepReport) -> Result<Mark> {
    let (bound, index) = (context.bound, context.index);
    let [from, to] = [&task.from.connection, &task.to.connection].map(|name| &bound.endpoints[name]);
    let batch_rows = bound.batch_rows(&bound.package.steps[index]);
    let earlier = context.ledger.mark(index).or(batch_rows.map(|_| Mark::default()));
    Copy { task, context, from, to, batch_rows, earlier }.run(report)
}

struct Copy<'a> {
    task: &'a CopyTask,
    context: &'a StepContext<'a>,
    from: &'a Endpoint,
    to: &'a Endpoint,
    batch_rows: Option<u64>,
    /// See [`Load::earlier`].
    earlier: Option<Mark>,
}

impl Copy<'_> {
    /// Whether one connection both reads and writes. One that commits as it goes cannot.
    fn is_within(&self) -> bool {
        self.from.location.is_same(&self.to.location) && self.earlier.is_none()
    }

    /// A source that this unit of work has written is read through its session, which alone sees those rows.
    fn with_source<T>(&self, work: impl FnOnce(&mut dyn Source) -> Result<T>) -> Result<T> {
        let Some(session) = self.context.unit.held(&self.from.location).filter(|_| self.earlier.is_none()) else {
            return self.context.sources.with(self.from, &self.context.unit.cancel, work);
        };
        let unpublished = || {
            Problem::usage("it was written in a transaction that is still open")
                .fix("Commit in the step that writes it.")
        };
        let result = lock(&session).as_source().ok_or_else(unpublished).and_then(work);
        result.map_err(|problem| problem.about(self.from.label(Role::Source)))
    }

    fn rows(&self, source: &mut dyn Source) -> Result<Rows> {
        let from = &self.task.from;
        if let Some(sql) = &from.query {
            return Ok(Rows::Query { sql: sql.clone(), parameters: self.context.bound.values(&from.parameters)? });
        }
        if let Some(name) = &from.table
            && source.has_table(name)?
        {
            return Ok(Rows::Table(name.clone()));
        }
        match (&from.table, source.tables()?.as_slice()) {
            (Some(name), tables) if self.from.capabilities().many_tables => {
                Ok(Rows::Table(catalog::find(tables, name)?.name.clone()))
            }
            (_, [only]) => Ok(Rows::Table(only.name.clone())),
            (_, tables) => Err(Problem::source("the step does not say which table to read")
                .fix(names::suggest("", tables.iter().map(|t| t.name.as_str())))),
        }
    }

    fn run(&self, report: &mut StepReport) -> Result<Mark> {
        let (context, cancel) = (self.context, &self.context.unit.cancel);
        let rows = self.with_source(|source| self.rows(source))?;
        let name = self.task.to.table.clone().unwrap_or_else(|| self.to.table_name(rows.name()));
        let is_one_place = context.sources.is_one_place(self.from, self.to, cancel);
        refuse_same_table(self.to, &name, is_one_place, || self.with_source(|source| source.tables_behind(&rows)))?;
        if self.earlier.is_some() && is_one_place && self.to.capabilities().single_writer {
            return Err(Problem::usage("it cannot commit batches while it is being read")
                .about(self.to.label(Role::Destination))
                .fix("Copy it in one transaction."));
        }
        let selection =
            Selection::new(rows, self.from.options.among(self.from.info().read_options).with(&self.task.from.options));
        let selection = Selection { passes_bad_rows: self.task.max_errors > 0, ..selection };
        let depth = if context.guess.is_some() { Depth::Head } else { Depth::Whole };
        let description = self.with_source(|source| source.describe(&selection, depth, cancel))?;
        let selection = selection.pinned(&description);
        report.copied_to = Some(self.to.table_label(Role::Destination, &name));

        let rejects = self.rejects(&selection, &description, self.earlier.as_ref(), report)?;
        let at_destination = |problem| self.at_destination(problem);
        let session = context.unit.session(self.to)?;
        let committed = self.earlier.as_ref().filter(|mark| mark.rows > 0);
        let mode =
            if committed.is_some() && self.task.to.mode != Mode::Upsert { Mode::Append } else { self.task.to.mode };
        let existing =
            make_room_in(context, &mut **lock(&session), self.to, &name, mode.into()).map_err(at_destination)?;
        let existing = existing.map(|table| self.to.as_written(Table { name: name.clone(), ..table }));
        let maps = self.maps(&selection, &description, existing.as_ref(), report)?;
        let order = self.earlier.as_ref().map(|_| resume_order(self.from, &description.table, &maps)).transpose()?;
        let (selection, is_new) = (Selection { order: order.unwrap_or_default(), ..selection }, existing.is_none());
        let table = match existing {
            Some(table) if mode == Mode::Truncate => lock(&session).empty(&name).map(|()| table),
            Some(table) => Ok(table),
            None => {
                lock(context.created).insert((self.task.to.connection.clone(), name.to_lowercase()));
                self.create(table_for(&name, maps.iter()), &mut **lock(&session))
            }
        };
        let table = table.map_err(at_destination)?;
        let mapper = Mapper::new(&maps, &description.table, &table)
            .map_err(|problem| problem.about(self.from.label(Role::Source)))?;
        // Not every server can commit a new table and its first checkpoint as one.
        if is_new && self.batch_rows.is_some() {
            lock(&session).commit_so_far().map_err(at_destination)?;
        }
        if self.batch_rows.is_some() && self.has_made(&name) {
            let old = if self.swaps_rows(&name) { " Any table that had its name is gone." } else { "" };
            let label = self.to.table_label(Role::Destination, &name);
            report.aftermath = Some(format!("{label} has been made, and has no rows yet.{old}"));
        }
        report.notes.extend(self.resumption_note(committed));
        let columns = mapper.names();
        let target = Target {
            keys: self.keys(&maps, &columns, &table)?,
            table: name,
            columns,
            whole_batches: rejects.is_some(),
            is_batched: self.batch_rows.is_some(),
            options: self.to.options.among(self.to.info().write_options),
            loaded_later: self.loaded_later(),
            ..Target::default()
        };

        let guess = context.guess.filter(|guess| !guess.columns.is_empty());
        let passage = Passage {
            ends: [self.from, self.to],
            source: &description.table,
            destination: &table,
            maps: &maps,
            mapper: &mapper,
        };
        let had_rows = matches!(self.task.to.mode, Mode::Append | Mode::Upsert) && !self.has_made(&target.table);
        let read_back = self.task.verify.then(|| {
            ReadBack::new(
                passage,
                had_rows || committed.is_some_and(|mark| mark.rejected > 0) || self.shares_table(&target.table),
            )
        });
        let load = Load {
            selection,
            mapper,
            target,
            table,
            read_back,
            rejects,
            earlier: self.earlier.clone(),
            watch: guess.map(|guess| guess.watch(&description)),
        };
        self.load(load, &session, report)
    }

    fn has_made(&self, table: &str) -> bool {
        lock(self.context.created).contains(&(self.task.to.connection.clone(), table.to_lowercase()))
    }

    /// The half-done jobs that this one, as it starts an append, might be repeating.
    fn rivals(&self, table: &str) -> Vec<Mark> {
        let starts = self.earlier.as_ref().is_some_and(|mark| mark.rows == 0);
        let may_repeat = starts && self.task.to.mode == Mode::Append && !self.has_made(table);
        if may_repeat { self.context.ledger.unfinished_at(&self.task.to.connection) } else { Vec::new() }
    }

    fn resumption_note(&self, committed: Option<&Mark>) -> Option<String> {
        if self.task.batch_rows.is_some() && self.batch_rows.is_none() {
            return Some("A file appears whole or not at all, so no batches were committed.".to_owned());
        }
        let (mark, label) = (committed?, self.from.label(Role::Source));
        let changed = if mark.stamp == self.context.opening.stamp {
            String::new()
        } else {
            format!(" {label} has changed since, but not in those.")
        };
        let unverified = if self.task.verify && mark.rejected > 0 { " They were not verified." } else { "" };
        Some(format!(
            "It carried on after the {} of its checkpoint.{changed}{unverified}",
            show::counted(mark.rows, "row")
        ))
    }

    /// A server, or a script for one, has its own idea of the types that it was asked for.
    fn create(&self, table: Table, session: &mut dyn Session) -> Result<Table> {
        session.create(&table)?;
        let has_own_idea = self.to.is_server() || self.to.capabilities().is_written_whole();
        Ok(if has_own_idea { session.describe(&table.name)?.unwrap_or(table) } else { table })
    }

    fn swaps_rows(&self, table: &str) -> bool {
        let replaces = |step: &Step| matches!(&step.task, Task::Sql(SqlTask { table: Some((made, TableRole::Creates(IfExists::Replace))), .. }) if names::same(made, table));
        self.task.to.mode.destroys_rows() || self.context.bound.package.steps.iter().any(replaces)
    }

    /// Whether other steps copy into the table too.
    fn shares_table(&self, table: &str) -> bool {
        let fills = |step: &&Step| {
            matches!(&step.task, Task::Copy(copy) if copy.to.connection == self.task.to.connection
   && (copy.to.table.as_ref().or(copy.from.table.as_ref()).is_none_or(|other| names::same(other, table))))
        };
        self.context.bound.package.steps.iter().filter(fills).nth(1).is_some()
    }

    fn loaded_later(&self) -> Vec<String> {
        let checks_each_row = self.to.is_server() || self.task.max_errors > 0;
        let later = self.context.later.iter().filter(|step| checks_each_row && step.transaction != Transaction::Own);
        let table = |step: &Step| match &step.task {
            Task::Copy(copy) if copy.to.connection == self.task.to.connection => {
                copy.to.table.clone().or(copy.from.table.clone())
            }
            _ => None,
        };
        later.filter_map(table).collect()
    }

    fn at_destination(&self, problem: Problem) -> Problem {
        problem.about(self.to.label(Role::Destination))
    }

    fn keys(&self, maps: &[ColumnMap], columns: &[String], table: &Table) -> Result<Vec<usize>> {
        if self.task.to.mode != Mode::Upsert {
            return Ok(Vec::new());
        }
        let marked: Vec<usize> = (0..maps.len()).filter(|at| maps[*at].key).collect();
        let primary = || {
            table.primary_key.iter().map(|key| columns.iter().position(|name| name == key)).collect::<Option<Vec<_>>>()
        };
        let keys = if marked.is_empty() { primary().unwrap_or_default() } else { marked };
        if keys.is_empty() {
            return Err(
                Problem::usage("an upsert needs a key to match rows by").fix("Set key = true on one or more columns.")
            );
        }
        Ok(keys)
    }
}

/// A NULL key matches nothing, so its row would be added again on every run.
pub(super) fn require_keys(batch: &mut Batch, keys: &[usize], columns: &[String], table: &Table) {
    for (column, name) in keys.iter().map(|key| (*key, &columns[*key])) {
        let numbers_itself = table.columns.iter().any(|column| column.name == *name && column.has_default);
        for row in (0..batch.rows()).filter(|row| !numbers_itself && batch.columns[column][*row].is_null()) {
            let problem =
                Problem::value("the key has no value").at(batch.position_of(row)).in_column(name).fix("Fill it in.");
            batch.rejections.push(Rejection { row, column, problem });
        }
    }
}
