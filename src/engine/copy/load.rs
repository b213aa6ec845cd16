//! Moves a copy's rows, once everything about it has been settled.

use std::ops::Range;
use std::sync::Mutex;

use super::batches::Batches;
use super::rejects::Rejects;
use super::{Copy, require_keys};
use crate::catalog::Table;
use crate::connect::{Flow, ReadSummary, Role, Selection, Session, Target, Writer};
use crate::data::{Batch, Kind, Problem, Result};
use crate::engine::StepReport;
use crate::engine::guess::Watch;
use crate::engine::pump::{Feed, Stage, Stages, pump_into};
use crate::engine::read_back::ReadBack;
use crate::engine::sieve::{self, Sieve};
use crate::engine::unit::lock;
use crate::store::Mark;
use crate::transform::Mapper;

pub struct Load<'a> {
    pub selection: Selection,
    pub mapper: Mapper,
    pub target: Target,
    pub table: Table,
    pub watch: Option<Watch<'a>>,
    pub read_back: Option<ReadBack>,
    pub rejects: Option<Rejects>,
    /// What has been committed, for a copy that commits batches or carries on after some.
    pub earlier: Option<Mark>,
}

/// The writing end of the pump.
struct Landing<'a> {
    copy: &'a Copy<'a>,
    target: &'a Target,
    rejects: Option<Rejects>,
    batches: Option<Batches>,
    /// Where rows may be set aside or passed over, only this end can tell which were sent.
    sent: Option<&'a mut ReadBack>,
    /// Which of the committed rows were set aside is not known.
    knows_earlier_rows: bool,
    /// The first commit loses the table's old rows.
    empties: bool,
    read: u64,
    changed: u64,
}

impl Landing<'_> {
    fn count(&mut self, batch: &Batch, rows: &Range<usize>) {
        self.read += rows.len() as u64;
        (self.copy.context.progress)(self.read, batch.progress);
    }

    fn sieve(&mut self, batch: &Batch, rows: Range<usize>, writer: &mut dyn Writer) -> Result<()> {
        let mut bad = sieve::rejected(batch, rows.clone());
        let mut taken = |batch: &Batch| self.sent.as_mut().map_or(Ok(()), |sent| sent.note(batch));
        match (&mut self.rejects, bad.values().next()) {
            (None, Some(first)) => return Err(first.clone()),
            (None, None) => {
                let mut part = Batch { progress: batch.progress, ..Batch::default() };
                part.extend_with(batch, rows.clone());
                taken(&part).and_then(|()| writer.consume(&mut part))?
            }
            (Some(rejects), _) => {
                Sieve { writer, taken: &mut taken, most: rejects.room() }.pass(batch, rows.clone(), &mut bad)?;
                rejects.keep(batch, &bad)?
            }
        }
        self.changed += batch.changed_among(|row| rows.contains(&row) && !bad.contains_key(&row));
        Ok(())
    }

    fn write(&mut self, batch: &mut Batch, rows: Range<usize>, writer: &mut dyn Writer) -> Result<()> {
        self.count(batch, &rows);
        if self.rejects.is_some() || rows.len() < batch.rows() || !batch.rejections.is_empty() {
            return self.sieve(batch, rows, writer);
        }
        self.changed += batch.changed_among(|_| true);
        self.sent.iter_mut().try_for_each(|sent| sent.note(batch))?;
        writer.consume(batch)
    }

    fn pass_over(&mut self, batch: &Batch, rows: Range<usize>) -> Result<()> {
        self.count(batch, &rows);
        let Some(sent) = self.sent.as_mut().filter(|_| self.knows_earlier_rows) else { return Ok(()) };
        let mut part = Batch::default();
        part.extend_with(batch, rows);
        sent.note(&part)
    }

    /// Writes until a commit is due, and returns whether one is. `left` are the rows of the feed's batch still to come.
    fn fill(&mut self, feed: &mut Feed, left: &mut Range<usize>, writer: &mut dyn Writer) -> Result<bool> {
        loop {
            if Range::is_empty(left) {
                let Some(batch) = feed.next()? else { return Ok(false) };
                *left = 0..batch.rows();
            }
            let (batch, is_behind) = (feed.current(), self.batches.as_ref().is_some_and(Batches::is_behind));
            let rows = self.batches.as_mut().map_or(Ok(left.clone()), |batches| batches.take(batch, left.start))?;
            left.start = rows.end;
            if is_behind { self.pass_over(batch, rows) } else { self.write(batch, rows, writer) }?;
            let would_only_empty =
                self.empties && self.rejects.as_ref().is_some_and(|found| found.causes.rows == self.read);
            match self.batches.as_mut().filter(|batches| batches.is_due()) {
                Some(batches) if would_only_empty => batches.postpone(),
                Some(_) => return Ok(true),
                None => {}
            }
        }
    }

    fn take_all(&mut self, feed: &mut Feed, session: &mut dyn Session) -> Result<()> {
        let (context, mut left) = (self.copy.context, 0..0);
        loop {
            let mut writer = session.writer(self.target).map_err(|problem| self.copy.at_destination(problem))?;
            let is_due = self.fill(feed, &mut left, writer.as_mut())?;
            writer.finish()?;
            if !is_due {
                return Ok(());
            }
            let mark = self.mark()?;
            context.ledger.write(context.index, &mark, session)?;
            session.commit_so_far().map_err(|problem| self.copy.at_destination(problem))?;
            context.ledger.committed(vec![(context.index, mark)]);
        }
    }

    fn mark(&mut self) -> Result<Mark> {
        let mark = Mark { rows: self.read, ..self.copy.context.opening.clone() };
        let mut mark = self.batches.as_mut().map_or(Ok(mark.clone()), |batches| batches.mark(mark))?;
        self.rejects.iter_mut().try_for_each(|rejects| rejects.save(&mut mark)).map(|()| mark)
    }

    /// Takes the bad rows out of a batch that the session will write itself.
    fn prepare_within(&mut self, batch: &mut Batch) -> Result<Flow> {
        let (all, mut good) = (0..batch.rows(), Batch::default());
        self.count(batch, &all);
        let bad = sieve::rejected(batch, all.clone());
        self.changed += batch.changed_among(|row| !bad.contains_key(&row));
        if let Some(rejects) = &mut self.rejects {
            rejects.keep(batch, &bad)?;
            good.extend_with(batch, all.filter(|row| !bad.contains_key(row)));
            batch.trade_rows(&mut good);
        }
        self.sent.iter_mut().try_for_each(|sent| sent.note(batch)).map(Flow::Continue)
    }
}

impl Copy<'_> {
    pub(super) fn load(&self, load: Load, session: &Mutex<Box<dyn Session>>, report: &mut StepReport) -> Result<Mark> {
        let Load { selection, mapper, target, table, mut watch, mut read_back, rejects, earlier } = load;
        let (cancel, takes_every_row) = (&self.context.unit.cancel, rejects.is_none() && earlier.is_none());
        // Watching text parses it as the mapping does, which is worth a stage of its own.
        let parses_twice = watch.is_some() && !self.from.capabilities().typed;
        let mut see = |batch: &mut Batch| watch.as_mut().map_or(Ok(()), |watch| watch.see(batch));
        let (mut when_mapped, sent) =
            if takes_every_row { (read_back.as_mut(), None) } else { (None, read_back.as_mut()) };
        let mut map = |batch: &mut Batch| {
            mapper.apply(batch);
            require_keys(batch, &target.keys, &target.columns, &table);
            match batch.rejections.first() {
                Some(first) if takes_every_row => Err(first.problem.clone()),
                _ => when_mapped.as_mut().map_or(Ok(()), |sent| sent.note(batch)),
            }
        };
        let mut landing = Landing {
            copy: self,
            target: &target,
            rejects,
            knows_earlier_rows: earlier.as_ref().is_none_or(|mark| mark.rejected == 0),
            batches: earlier.map(|mark| Batches::new(self.batch_rows, mark, &target.table, self.rivals(&target.table))),
            empties: self.task.to.mode.destroys_rows(),
            sent,
            read: 0,
            changed: 0,
        };
        // A problem with a row is the source's to answer for, wherever it is noticed.
        let blame = |problem: Problem| match problem.kind {
            Kind::Destination => self.at_destination(problem),
            _ => problem.about(self.from.table_label(Role::Source, selection.rows.name())),
        };
        let summary: ReadSummary = if self.is_within() {
            let mut each =
                |batch: &mut Batch| see(batch).and_then(|()| map(batch)).and_then(|()| landing.prepare_within(batch));
            let target = Target { whole_batches: false, ..target.clone() };
            lock(session).copy_within(&selection, &target, cancel, &mut each).map_err(blame)?
        } else {
            let (session, mut both) = (&mut **lock(session), None);
            let stages: Vec<Stage> = if parses_twice {
                vec![&mut see, &mut map]
            } else {
                vec![both.insert(|batch: &mut Batch| see(batch).and_then(|()| map(batch)))]
            };
            let (stages, mut take) =
                (Stages::feeding(self.to, stages), |feed: &mut Feed| landing.take_all(feed, session));
            self.with_source(|source| pump_into(source, &selection, cancel, stages, &mut take).map_err(blame))?
        };
        watch.map_or(Ok(()), |watch| watch.verify())?;
        if let Some(rejects) = landing.rejects.as_ref().filter(|_| self.swaps_rows(&target.table)) {
            rejects.require_some_good(landing.read).map_err(blame)?;
        }
        let (mark, Landing { rejects, changed, .. }) = (landing.mark().map_err(blame)?, landing);
        rejects.into_iter().for_each(|rejects| rejects.finish(self.context.unit, &self.to.location, report));
        (report.written, report.skipped, report.changed) = (mark.written(), summary.skipped(), changed);
        report.notes.extend(summary.all_notes());
        let label = self.to.table_label(Role::Destination, &target.table);
        let verified = read_back.map(|sent| self.verify(sent, selection, mapper, label)).transpose()?;
        report.verified = verified.is_some();
        Ok(mark)
    }
}
