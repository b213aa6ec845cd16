//! The `copy` task.

use super::pump::{pump, require_no_rejections};
use super::unit::lock;
use super::workflow::StepContext;
use super::{StepReport, Survey};
use crate::catalog::{self, Table};
use crate::connect::{Depth, Description, Endpoint, Flow, Mode, Role, Rows, Selection, Session, Source, Target};
use crate::data::{Batch, DataType, Keyword, Kind, Problem, Result, TableProfile, names, show};
use crate::package::{CopyTask, IfExists};
use crate::transform::{ColumnMap, Feed, Mapper, Route, pair_columns, table_for};

/// A guess is checked this often during a run, so that a miss wastes little, and once more at the end.
const BATCHES_PER_CHECK: u64 = 32;

pub fn already_exists(destination: &Endpoint, table: &str) -> Problem {
    let others = destination.capabilities().modes.iter().filter(|mode| **mode != Mode::Create).map(|mode| mode.word());
    let what = if destination.capabilities().many_tables {
        format!("the {} {table}", destination.info().table_noun)
    } else {
        "the file".to_owned()
    };
    Problem::destination(format!("{what} exists already"))
        .about(destination.label(Role::Destination))
        .fix(format!("Choose another name, or the mode {}.", show::list(others, "or")))
}

/// The table to write into, or nothing if it is now to be created.
pub fn make_room(
    session: &mut dyn Session,
    destination: &Endpoint,
    table: &str,
    if_exists: IfExists,
) -> Result<Option<Table>> {
    match (session.describe(table)?, if_exists) {
        (Some(_), IfExists::Fail) => Err(already_exists(destination, table)),
        (Some(_), IfExists::Replace) => session.drop_table(table).map(|()| None),
        (existing, _) => Ok(existing),
    }
}

/// Refuses a copy that would write what it reads. `behind` gives the tables that are read.
pub fn refuse_same_table(
    from: &Endpoint,
    to: &Endpoint,
    table: &str,
    behind: impl FnOnce() -> Result<Vec<String>>,
) -> Result<()> {
    if !from.location.is_same(&to.location) {
        return Ok(());
    }
    let (what, fix) = match to.provider.dialect() {
        None => ("file", "Write to another file."),
        Some(_) if behind()?.iter().any(|read| names::same(read, table)) => {
            ("table", "Give the destination table another name.")
        }
        Some(_) => return Ok(()),
    };
    Err(Problem::destination(format!("source and destination are the same {what}"))
        .about(to.label(Role::Destination))
        .fix(fix))
}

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
        refuse_same_table(self.from, self.to, &name, || self.with_source(|source| source.tables_behind(&rows)))?;
        let selection =
            Selection::new(rows, self.from.options.among(self.from.info().read_options).with(&self.task.from.options));
        let depth = if context.guess.is_some() { Depth::Head } else { Depth::Whole };
        let description = self.with_source(|source| source.describe(&selection, depth, cancel))?;
        let selection = selection.pinned(&description);
        report.copied_to = Some(self.to.table_label(Role::Destination, &name));

        let at_destination = |problem: Problem| problem.about(self.to.label(Role::Destination));
        let session = context.unit.session(self.to)?;
        let existing =
            make_room(&mut **lock(&session), self.to, &name, self.task.to.mode.into()).map_err(at_destination)?;
        let existing = existing.map(|table| Table { name: name.clone(), ..table });
        let maps = self.maps(&selection, &description, existing.as_ref(), report)?;
        let table = match existing {
            Some(table) if self.task.to.mode == Mode::Truncate => lock(&session).empty(&name).map(|()| table),
            Some(table) => Ok(table),
            None => {
                lock(context.created).insert((self.task.to.connection.clone(), name.to_lowercase()));
                let table = table_for(&name, maps.iter());
                lock(&session).create(&table).map(|()| table)
            }
        };
        let table = table.map_err(at_destination)?;
        let mapper = Mapper::new(&maps, &description.table, &table)
            .map_err(|problem| problem.about(self.from.label(Role::Source)))?;
        let columns = mapper.names();
        let target = Target { keys: self.keys(&maps, &columns, &table)?, table: name, columns, whole_batches: false };

        let guess = context.guess.filter(|guess| !guess.columns.is_empty());
        let mut watched =
            guess.map(|guess| (guess, TableProfile::new(&description.table.columns, description.likely_mark)));
        let (mut batches, mut written) = (0, 0);
        let mut prepare = |batch: &mut Batch| {
            batches += 1;
            if let Some((guess, profile)) = &mut watched {
                profile.add(batch);
                if batches % BATCHES_PER_CHECK == 0 {
                    guess.verify(profile)?;
                }
            }
            mapper.apply(batch);
            require_no_rejections(batch).and_then(|()| require_keys(batch, &target, &table))
        };
        let mut count = |batch: &Batch| {
            written += batch.rows() as u64;
            (context.progress)(written, batch.progress);
        };
        // A problem with a row is the source's to answer for, wherever it is noticed.
        let from_label = self.from.table_label(Role::Source, selection.rows.name());
        let blame = |problem: Problem| {
            if problem.kind == Kind::Destination { at_destination(problem) } else { problem.about(&from_label) }
        };
        let summary = if self.from.location.is_same(&self.to.location) {
            let mut each = |batch: &mut Batch| prepare(batch).map(|()| count(batch)).map(Flow::Continue);
            lock(&session).copy_within(&selection, &target, cancel, &mut each).map_err(blame)?
        } else {
            let session = &mut **lock(&session);
            let mut writer = session.writer(&target).map_err(at_destination)?;
            let mut write = |batch: &Batch| writer.write(batch).map(|()| count(batch));
            let summary =
                self.with_source(|source| pump(source, &selection, cancel, &mut prepare, &mut write).map_err(blame))?;
            writer.finish().map_err(at_destination).map(|()| summary)?
        };
        watched.map_or(Ok(()), |(guess, profile)| guess.verify(&profile))?;
        (report.written, report.skipped) = (written, summary.skipped());
        report.notes.extend(summary.all_notes());
        Ok(())
    }

    /// The step's columns with everything filled in, reading the source through first if that takes its values.
    fn maps(
        &self,
        selection: &Selection,
        description: &Description,
        existing: Option<&Table>,
        report: &mut StepReport,
    ) -> Result<Vec<ColumnMap>> {
        let (source, at_source) = (&description.table, |problem: Problem| problem.about(self.from.label(Role::Source)));
        let in_source = names::Finder::new(source.column_names());
        let skipped: Vec<usize> = self.task.skip.iter().filter_map(|name| in_source.find(name)).collect();
        let mut maps = self.task.columns.clone();
        if maps.is_empty() {
            maps = by_name(source, selection, existing, &skipped).map_err(at_source)?;
            report.notes.extend(description.notes.iter().cloned());
        }
        let feeds =
            maps.iter().map(|map| map.feed.find(source, &in_source)).collect::<Result<Vec<_>>>().map_err(at_source)?;
        let mut known = vec![false; source.columns.len()];
        feeds.iter().flatten().chain(&skipped).for_each(|at| known[*at] = true);
        let new = source.column_names().zip(known).filter(|(_, known)| !known);
        report.notes.extend(new.map(|(name, _)| {
            format!("The source has a column {name} that the package does not list. It was not copied.")
        }));

        let route = Route::between(self.from, self.to);
        let in_existing = names::Finder::new(existing.iter().flat_map(|table| table.column_names()));
        let ends = |map: &ColumnMap, feed: Option<usize>| {
            (
                feed.map(|at| &source.columns[at]),
                existing.zip(in_existing.find(&map.to)).map(|(table, at)| &table.columns[at]),
            )
        };
        maps.iter_mut().for_each(|map| map.conventions = map.conventions.or(selection.options.conventions()));
        let needs_values = |map: &ColumnMap, feed| {
            let (from, to) = ends(map, feed);
            // Whole numbers are read without a decimal mark, and the rare one that needs it is refused.
            route.needs_values(map, from, to) && !matches!(map.data_type, Some(DataType::Integer { .. }))
        };
        let mut inferences = Vec::new();
        if maps.iter().zip(&feeds).any(|(map, feed)| needs_values(map, *feed)) {
            inferences =
                self.with_source(|source| Survey::whole(source, selection, &self.context.unit.cancel))?.inferences();
        }
        for (map, feed) in maps.iter_mut().zip(feeds) {
            let ((from, to), found) = (ends(map, feed), feed.and_then(|at| inferences.get(at)));
            let undecided = found.filter(|_| map.data_type.is_none() && to.is_none() && needs_values(map, feed));
            report.notes.extend(undecided.and_then(|found| found.doubt_note(&map.to)));
            route.complete(map, from, found, to);
        }
        Ok(maps)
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

fn by_name(
    source: &Table,
    selection: &Selection,
    existing: Option<&Table>,
    skipped: &[usize],
) -> Result<Vec<ColumnMap>> {
    let pairs = existing.map(|table| (table, pair_columns(source, &selection.options, table)));
    let mut maps = Vec::new();
    for (at, column) in source.columns.iter().enumerate().filter(|(at, _)| !skipped.contains(at)) {
        let mut map = ColumnMap::new(&column.name, Feed::Name(column.name.clone()));
        if let Some((table, pairs)) = &pairs {
            let to = &table.columns[pairs[at].ok_or_else(|| {
                Problem::value(format!("{} has no column for {}", table.name, column.name))
                    .fix("List it in skip, or list the columns.")
            })?];
            if to.computed {
                continue;
            }
            map.to.clone_from(&to.name);
        } else {
            (map.not_null, map.key) = (column.not_null, source.primary_key.contains(&column.name));
        }
        maps.push(map);
    }
    if maps.is_empty() { Err(Problem::source("there are no columns to copy")) } else { Ok(maps) }
}

/// A NULL key matches nothing, so its row would be added again on every run.
fn require_keys(batch: &Batch, target: &Target, table: &Table) -> Result<()> {
    for key in &target.keys {
        let name = &target.columns[*key];
        let numbers_itself = table.columns.iter().any(|column| column.name == *name && column.has_default);
        if let Some(row) = batch.columns[*key].iter().position(|cell| cell.is_null()).filter(|_| !numbers_itself) {
            return Err(Problem::value("the key has no value")
                .at(batch.position_of(row))
                .in_column(name)
                .fix("Fill it in."));
        }
    }
    Ok(())
}
