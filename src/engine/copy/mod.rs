//! The `copy` task.

mod columns;
mod rejects;
mod verify;

use std::sync::Mutex;

use self::rejects::Rejects;
use super::StepReport;
use super::destination::{make_room, refuse_same_table};
use super::guess::Watch;
use super::pump::{Stage, Stages, pump};
use super::read_back::{Passage, ReadBack};
use super::sieve::{self, Sieve};
use super::step::StepContext;
use super::unit::lock;
use crate::catalog::{self, Table};
use crate::connect::{
    Depth, Description, Endpoint, Flow, Mode, Options, Role, Rows, Selection, Session, Source, Target,
};
use crate::data::{Batch, Kind, Problem, Rejection, Result, names};
use crate::package::{CopyTask, IfExists, SqlTask, Step, TableRole, Task, Transaction};
use crate::stream::Location;
use crate::transform::{ColumnMap, Mapper, table_for};

pub fn run(task: &CopyTask, context: &StepContext, report: &mut StepReport) -> Result<()> {
    let endpoints = &context.bound.endpoints;
    Copy { task, context, from: &endpoints[&task.from.connection], to: &endpoints[&task.to.connection] }.run(report)
}

struct Copy<'a> {
    task: &'a CopyTask,
    context: &'a StepContext<'a>,
    from: &'a Endpoint,
    to: &'a Endpoint,
}

/// All that has been settled by the time rows move.
struct Load<'a> {
    selection: Selection,
    mapper: Mapper,
    target: Target,
    table: Table,
    watch: Option<Watch<'a>>,
    read_back: Option<ReadBack>,
    rejects: Option<Rejects>,
}

impl Copy<'_> {
    /// A source that this unit of work has written is read through its session, which alone sees those rows.
    fn with_source<T>(&self, work: impl FnOnce(&mut dyn Source) -> Result<T>) -> Result<T> {
        let Some(session) = self.context.unit.held(&self.from.location) else {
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

    fn run(&self, report: &mut StepReport) -> Result<()> {
        let (context, cancel) = (self.context, &self.context.unit.cancel);
        let rows = self.with_source(|source| self.rows(source))?;
        let name = self.task.to.table.clone().unwrap_or_else(|| self.to.provider.table_name(rows.name()));
        let is_one_place = context.sources.is_one_place(self.from, self.to, cancel);
        refuse_same_table(self.to, &name, is_one_place, || self.with_source(|source| source.tables_behind(&rows)))?;
        let selection =
            Selection::new(rows, self.from.options.among(self.from.info().read_options).with(&self.task.from.options));
        let selection = Selection { passes_bad_rows: self.task.max_errors > 0, ..selection };
        let depth = if context.guess.is_some() { Depth::Head } else { Depth::Whole };
        let description = self.with_source(|source| source.describe(&selection, depth, cancel))?;
        let selection = selection.pinned(&description);
        report.copied_to = Some(self.to.table_label(Role::Destination, &name));

        let rejects = self.rejects(&selection, &description)?;
        let at_destination = |problem| self.at_destination(problem);
        let session = context.unit.session(self.to)?;
        let existing =
            make_room(&mut **lock(&session), self.to, &name, self.task.to.mode.into()).map_err(at_destination)?;
        let existing = existing.map(|table| self.to.as_written(Table { name: name.clone(), ..table }));
        let maps = self.maps(&selection, &description, existing.as_ref(), report)?;
        let table = match existing {
            Some(table) if self.task.to.mode == Mode::Truncate => lock(&session).empty(&name).map(|()| table),
            Some(table) => Ok(table),
            None => {
                lock(context.created).insert((self.task.to.connection.clone(), name.to_lowercase()));
                self.create(table_for(&name, maps.iter()), &mut **lock(&session))
            }
        };
        let table = table.map_err(at_destination)?;
        let mapper = Mapper::new(&maps, &description.table, &table)
            .map_err(|problem| problem.about(self.from.label(Role::Source)))?;
        let columns = mapper.names();
        let target = Target {
            keys: self.keys(&maps, &columns, &table)?,
            table: name,
            columns,
            whole_batches: rejects.is_some(),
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
        let had_rows = matches!(self.task.to.mode, Mode::Append | Mode::Upsert)
            && !lock(context.created).contains(&(self.task.to.connection.clone(), target.table.to_lowercase()));
        let read_back = self.task.verify.then(|| ReadBack::new(passage, had_rows || self.shares_table(&target.table)));
        let load = Load {
            selection,
            mapper,
            target,
            table,
            read_back,
            rejects,
            watch: guess.map(|guess| guess.watch(&description)),
        };
        self.load(load, &session, report)
    }

    fn rejects(&self, selection: &Selection, source: &Description) -> Result<Option<Rejects>> {
        if self.task.max_errors == 0 {
            return Ok(None);
        }
        // Another step's file for a table of this name may not have appeared yet.
        let name = selection.rows.name();
        let is_namesake = |step: &&Step| matches!(&step.task, Task::Copy(copy) if copy.max_errors > 0 && (copy.from.table == self.task.from.table));
        let is_shared = self.context.bound.package.steps.iter().filter(is_namesake).nth(1).is_some();
        let name = if is_shared { &self.context.bound.package.steps[self.context.index].name } else { name };
        let path =
            self.task.rejects.as_ref().map_or_else(|| rejects::free_path(&self.context.bound.base, name), Into::into);
        let location = Location::File(path.clone());
        if [self.from, self.to].iter().any(|end| end.location.is_same(&location)) {
            return Err(Problem::usage("the rejects would take the place of the source or the destination")
                .about(path.display())
                .fix("Choose another name for them."));
        }
        let kind = self.context.sources.registry.choose(&location, &Options::default(), Some(Role::Destination));
        if location.is_gzip_named() || kind.is_ok_and(|provider| provider.info().capabilities.typed) {
            return Err(Problem::usage("rejects are written as plain text")
                .about(path.display())
                .fix("End the name in .csv."));
        }
        Rejects::new(self.task.max_errors, path, source).map(Some)
    }

    /// A server has its own idea of the types that it was asked for.
    fn create(&self, table: Table, session: &mut dyn Session) -> Result<Table> {
        session.create(&table)?;
        Ok(if self.to.is_server() { session.describe(&table.name)?.unwrap_or(table) } else { table })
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

    fn load(&self, load: Load, session: &Mutex<Box<dyn Session>>, report: &mut StepReport) -> Result<()> {
        let Load { selection, mapper, target, table, mut watch, mut read_back, mut rejects } = load;
        let (cancel, mut read) = (&self.context.unit.cancel, 0);
        // Watching text parses it as the mapping does, which is worth a stage of its own.
        let parses_twice = watch.is_some() && !self.from.capabilities().typed;
        let mut see = |batch: &mut Batch| watch.as_mut().map_or(Ok(()), |watch| watch.see(batch));
        // Where rows may be set aside, only the writer can tell which were sent.
        let (mut when_mapped, mut when_taken) =
            if rejects.is_some() { (None, read_back.as_mut()) } else { (read_back.as_mut(), None) };
        let mut taken = |batch: &Batch| when_taken.as_mut().map_or(Ok(()), |sent| sent.note(batch));
        let mut map = |batch: &mut Batch| {
            mapper.apply(batch);
            require_keys(batch, &target.keys, &target.columns, &table);
            match batch.rejections.first() {
                Some(first) if !target.whole_batches => Err(first.problem.clone()),
                _ => when_mapped.as_mut().map_or(Ok(()), |sent| sent.note(batch)),
            }
        };
        let mut count = |batch: &Batch| {
            read += batch.rows() as u64;
            (self.context.progress)(read, batch.progress);
        };
        // A problem with a row is the source's to answer for, wherever it is noticed.
        let blame = |problem: Problem| match problem.kind {
            Kind::Destination => self.at_destination(problem),
            _ => problem.about(self.from.table_label(Role::Source, selection.rows.name())),
        };
        let summary = if self.from.location.is_same(&self.to.location) {
            let mut each = |batch: &mut Batch| {
                see(batch).and_then(|()| map(batch)).map(|()| count(batch))?;
                if let Some(rejects) = &mut rejects {
                    let (bad, mut good) = (sieve::rejected(batch), Batch::default());
                    rejects.keep(batch, &bad)?;
                    good.extend_with(batch, (0..batch.rows()).filter(|row| !bad.contains_key(row)));
                    batch.trade_rows(&mut good);
                }
                taken(batch).map(Flow::Continue)
            };
            let target = Target { whole_batches: false, ..target.clone() };
            lock(session).copy_within(&selection, &target, cancel, &mut each).map_err(blame)?
        } else {
            let session = &mut **lock(session);
            let mut writer = session.writer(&target).map_err(|problem| self.at_destination(problem))?;
            let mut write = |batch: &mut Batch| {
                count(batch);
                let Some(rejects) = &mut rejects else { return writer.consume(batch) };
                let mut bad = sieve::rejected(batch);
                Sieve { writer: writer.as_mut(), taken: &mut taken, most: rejects.room() }.pass(batch, &mut bad)?;
                rejects.keep(batch, &bad)
            };
            let mut both;
            let stages: Vec<Stage> = if parses_twice {
                vec![&mut see, &mut map]
            } else {
                both = |batch: &mut Batch| see(batch).and_then(|()| map(batch));
                vec![&mut both]
            };
            let stages = Stages::feeding(self.to, stages);
            let summary =
                self.with_source(|source| pump(source, &selection, cancel, stages, &mut write).map_err(blame))?;
            writer.finish().map_err(blame).map(|()| summary)?
        };
        watch.map_or(Ok(()), |watch| watch.verify())?;
        rejects
            .iter()
            .filter(|_| self.swaps_rows(&target.table))
            .try_for_each(|rejects| rejects.require_some_good(read))
            .map_err(blame)?;
        rejects.into_iter().for_each(|rejects| rejects.finish(self.context.unit, &self.to.location, report));
        (report.written, report.skipped) = (read - report.rejected.rows, summary.skipped());
        report.notes.extend(summary.all_notes());
        report.verified = read_back.is_some();
        let label = self.to.table_label(Role::Destination, &target.table);
        read_back.map_or(Ok(()), |sent| self.verify(sent, selection, mapper, label))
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
