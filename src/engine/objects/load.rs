//! One table's rows: loaded, counted at both ends and, on request, compared.

use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Instant;

use super::build::{Build, Readers};
use crate::blueprint::{Content, Existing, TableLoad};
use crate::catalog::{Table, Verbatim};
use crate::connect::options::FIRE_TRIGGERS;
use crate::connect::{Deliver, Depth, Endpoint, Flow, Options, Role, Rows, Selection, Session, Source, Target};
use crate::data::{Batch, Kind, Problem, Result, names, show};
use crate::engine::pump::{Stages, pump};
use crate::engine::read_back::{Passage, ReadBack, Receipt, read_mapped};
use crate::engine::step::PROGRESS_EVERY;
use crate::engine::{Progress, StepReport, guarded};
use crate::transform::{ColumnMap, Feed, Mapper, Route};

const QUEUED_PIECES: usize = 16;

/// What a table of the source held when it was found equal to its copy.
pub struct Proof {
    pub selection: Selection,
    pub mapper: Mapper,
    pub receipt: Receipt,
}

pub fn selection(table: &str) -> Selection {
    Selection::new(Rows::Table(table.to_owned()), Options::default())
}

/// Those of the blueprint, or else every column that the destination does not compute.
pub fn maps(load: &TableLoad, source: &Table, destination: &Table, [from, to]: [&Endpoint; 2]) -> Vec<ColumnMap> {
    let finder = names::Finder::new(destination.column_names());
    let as_it_is = |column: &crate::data::Column| {
        let mut map = ColumnMap::new(&column.name, Feed::Name(column.name.clone()));
        Route::between(from, to).complete(
            &mut map,
            Some(column),
            None,
            finder.find(&column.name).map(|at| &destination.columns[at]),
        );
        map
    };
    let mut maps = if load.maps.is_empty() { source.columns.iter().map(as_it_is).collect() } else { load.maps.clone() };
    maps.retain(|map| finder.find(&map.to).is_none_or(|at| !destination.columns[at].computed));
    maps
}

fn count(session: &mut dyn Session, table: &str, build: &Build) -> Result<u64> {
    stored(session)?.count(&selection(table), &build.cancel)
}

fn stored(session: &mut dyn Session) -> Result<&mut dyn Source> {
    session.as_source().ok_or_else(|| Problem::destination("it cannot be read back"))
}

impl Build<'_> {
    pub(super) fn load(
        &self,
        at: usize,
        session: &mut dyn Session,
        readers: &Readers,
        is_site: bool,
        report: &mut StepReport,
    ) -> Result<Option<Proof>> {
        let (load, [from, to], started) = (&self.blueprint.loads[at], self.ends, Instant::now());
        let (running, mut told) = (report.clone(), started);
        let mut progress = |rows: u64, fraction: Option<f64>| {
            if told.elapsed() >= PROGRESS_EVERY {
                told = Instant::now();
                let fraction =
                    fraction.or(load.estimate.filter(|all| *all >= rows).map(|all| rows as f64 / all.max(1) as f64));
                self.tell(at + 1, &running, Progress { rows, fraction, elapsed: started.elapsed() });
            }
        };
        // A problem with a row is the source's to answer for, wherever it is noticed.
        let blame = |problem: Problem| match problem.kind {
            Kind::Destination => problem.about(to.table_label(Role::Destination, &load.to)),
            Kind::Value
                if let Some(column) =
                    problem.column.clone().filter(|_| !load.maps.is_empty() && problem.code.is_none()) =>
            {
                let fix = format!(
                    "Correct the value, or give the column another type: --type '{}.{column}=text', or Column types in the wizard's options.",
                    load.label
                );
                problem.about(from.table_label(Role::Source, &load.label)).fix(fix)
            }
            _ => problem.about(from.table_label(Role::Source, &load.label)),
        };
        let (rows, proof) = readers.with(|reader| self.transfer(at, reader, session, &mut progress)).map_err(blame)?;
        self.rows.fetch_add(rows, Ordering::Relaxed);
        (report.written, report.verified, report.copied_to) =
            (rows, proof.is_some(), Some(to.table_label(Role::Destination, &load.to)));
        if is_site {
            session.checkpoint(false)?;
        }
        self.apply(session, load.afterwards.iter(), is_site).map(|()| proof)
    }

    /// The rows that the table keeps.
    fn make_ready(&self, table: &str, session: &mut dyn Session) -> Result<u64> {
        match (self.task.scope.content, self.task.scope.existing) {
            (Content::Data, Existing::Merge) => count(session, table, self),
            (Content::Data, Existing::Stop) if count(session, table, self)? > 0 => {
                Err(Problem::destination("the table has rows")
                    .fix("Swap them (--overwrite), or add to them (--existing merge)."))
            }
            (Content::Data, Existing::Overwrite | Existing::Replace) => session.empty(table).map(|()| 0),
            _ => Ok(0),
        }
    }

    fn transfer(
        &self,
        at: usize,
        reader: &mut dyn Source,
        session: &mut dyn Session,
        progress: &mut dyn FnMut(u64, Option<f64>),
    ) -> Result<(u64, Option<Proof>)> {
        let (load, cancel) = (&self.blueprint.loads[at], &self.cancel);
        let kept = self.make_ready(&load.to, session)?;
        let passed = load.verbatim.as_ref().map(|table| pass_on(table, reader, session, progress)).transpose()?;
        if let Some((sent, stored)) = passed.filter(|_| !self.task.verifies()) {
            return require_all(sent, stored).map(|()| (sent, None));
        }
        let selection = selection(&load.from);
        let source = reader.describe(&selection, Depth::Whole, cancel)?.table;
        let table = session.describe(&load.to)?.ok_or_else(|| Problem::destination("the table is not there"))?;
        let (table, ends) = (Table { name: load.to.clone(), ..table }, self.ends);
        let maps = maps(load, &source, &table, ends);
        let mapper = Mapper::new(&maps, &source, &table)?;
        let passage = Passage { ends, source: &source, destination: &table, maps: &maps, mapper: &mapper };
        let mut read_back = self.task.verifies().then(|| ReadBack::new(passage, kept > 0));
        let mut note = |batch: &Batch| read_back.as_mut().map_or(Ok(()), |sent| sent.note(batch));
        let (sent, now) = if let Some(passed) = passed {
            read_mapped(reader, &selection, &mapper, cancel, &mut |batch| note(batch).map(Flow::Continue))
                .map(|()| passed)?
        } else {
            let (mut writer, mut sent) = (session.writer(&self.target(at, &mapper))?, 0);
            let mut map = |batch: &mut Batch| mapper.apply_strictly(batch).and_then(|()| note(batch));
            pump(reader, &selection, cancel, Stages::feeding(ends[1], vec![&mut map]), &mut |batch| {
                sent += batch.rows() as u64;
                progress(sent, batch.progress);
                writer.consume(batch)
            })?;
            writer.finish()?;
            (sent, count(session, &load.to, self)?)
        };
        require_all(sent + kept, now)?;
        let Some(read_back) = read_back else { return Ok((sent, None)) };
        let mut again = |deliver: Deliver| read_mapped(reader, &selection, &mapper, cancel, deliver);
        let receipt = read_back.check(stored(session)?, Options::default(), &mut again, cancel)?;
        Ok((sent, Some(Proof { selection, mapper, receipt })))
    }

    fn target(&self, at: usize, mapper: &Mapper) -> Target {
        let (load, is_being_built) = (&self.blueprint.loads[at], self.task.scope.content != Content::Data);
        let later = self.blueprint.loads[at + 1..].iter().filter(|_| !is_being_built);
        Target {
            table: load.to.clone(),
            columns: mapper.names(),
            options: Options::from_iter([(FIRE_TRIGGERS.key, "false")]),
            loaded_later: later.map(|later| later.to.clone()).collect(),
            is_being_built,
            may_have_orphans: load.may_have_orphans,
            ..Target::default()
        }
    }
}

fn require_all(expected: u64, stored: u64) -> Result<()> {
    let differs = || {
        Problem::destination(format!(
            "it has {}, and should have {}",
            show::counted(stored, "row"),
            show::count(expected)
        ))
    };
    if expected == stored { Ok(()) } else { Err(differs()) }
}

/// The rows that the source sent, and those that the table has afterwards.
fn pass_on(
    table: &Verbatim,
    reader: &mut dyn Source,
    session: &mut dyn Session,
    progress: &mut dyn FnMut(u64, Option<f64>),
) -> Result<(u64, u64)> {
    std::thread::scope(|scope| {
        let (pieces, waiting) = mpsc::sync_channel(QUEUED_PIECES);
        let reading = scope.spawn(move || {
            let mut send =
                |piece, rows| if pieces.send(Ok((piece, rows))).is_ok() { Flow::Continue(()) } else { Flow::Break(()) };
            // The writer must hear of a failure, or it would take the rows so far for all.
            guarded(|| reader.export(table, &mut send)).inspect_err(|problem| drop(pieces.send(Err(problem.clone()))))
        });
        let mut counted =
            waiting.into_iter().map(|piece| piece.inspect(|(_, rows)| progress(*rows, None)).map(|(bytes, _)| bytes));
        let stored = session.import(table, &mut counted);
        drop(counted);
        let sent = reading.join().expect("it is guarded");
        stored.and_then(|stored| Ok((sent?, stored)))
    })
}
