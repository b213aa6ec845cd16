//! Moves batches from a reader through stages to a writer. Each has a thread, they are joined by bounded channels, and
//! written batches go back to the reader to be refilled.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;

use super::guarded;
use crate::connect::{Endpoint, Flow, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, Problem, Result};

const QUEUED_BATCHES: usize = 4;

pub type Stage<'a> = &'a mut (dyn FnMut(&mut Batch) -> Result<()> + Send);

/// The first `with_reader` run on the reader's thread.
pub struct Stages<'a> {
    all: Vec<Stage<'a>>,
    with_reader: usize,
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

impl<'a> Stages<'a> {
    pub fn one(stage: Stage<'a>) -> Self {
        Self { all: vec![stage], with_reader: 0 }
    }

    /// With few cores, one more busy thread only takes time from the writer, or from a server on this machine.
    pub fn feeding(destination: &Endpoint, all: Vec<Stage<'a>>) -> Self {
        let shares_cores = destination.location.address().is_some_and(|found| found.is_local());
        let is_crowded = cores() < all.len() + 2;
        Self { with_reader: if is_crowded { all.len() - usize::from(!shares_cores) } else { 0 }, all }
    }
}

/// The batches that have been through the stages. One is held at a time.
pub struct Feed<'a> {
    incoming: mpsc::Receiver<Batch>,
    to_refill: mpsc::Sender<Batch>,
    held: Option<Batch>,
    cancel: &'a Cancel,
    has_failed: &'a AtomicBool,
    /// It ended because the reader or a stage failed.
    was_cut: bool,
}

impl Feed<'_> {
    pub fn next(&mut self) -> Result<Option<&mut Batch>> {
        // The reader may have finished.
        self.held.take().into_iter().for_each(|batch| drop(self.to_refill.send(batch)));
        self.held = self.incoming.recv().ok();
        self.was_cut = self.held.is_none() && self.has_failed.load(Ordering::Acquire);
        if self.was_cut { Err(Problem::cancelled()) } else { self.cancel.check().map(|()| self.held.as_mut()) }
    }

    pub fn current(&mut self) -> &mut Batch {
        self.held.get_or_insert_default()
    }
}

pub fn pump(
    source: &mut dyn Source,
    selection: &Selection,
    cancel: &Cancel,
    stages: Stages,
    write: &mut dyn FnMut(&mut Batch) -> Result<()>,
) -> Result<ReadSummary> {
    pump_into(source, selection, cancel, stages, &mut |feed| {
        while let Some(batch) = feed.next()? {
            write(batch)?;
        }
        Ok(())
    })
}

pub fn pump_into(
    source: &mut dyn Source,
    selection: &Selection,
    cancel: &Cancel,
    Stages { all: mut with_reader, with_reader: count }: Stages,
    take: &mut dyn FnMut(&mut Feed) -> Result<()>,
) -> Result<ReadSummary> {
    let has_failed = &AtomicBool::new(false);
    // Told before the channel closes, so that the end of the rows is never mistaken for their proper end.
    let tell = |_: &Problem| has_failed.store(true, Ordering::Release);
    let stages = with_reader.split_off(count);
    thread::scope(|scope| {
        let (first, mut incoming) = mpsc::sync_channel::<Batch>(QUEUED_BATCHES);
        let (to_refill, written) = mpsc::channel::<Batch>();
        let reader = scope.spawn(move || {
            let mut pass_on = |batch: &mut Batch| {
                with_reader.iter_mut().try_for_each(|stage| stage(batch))?;
                let waits = batch.is_huge();
                if first.send(std::mem::take(batch)).is_err() {
                    return Ok(Flow::Break(()));
                }
                *batch = if waits { written.iter().find(Batch::is_huge) } else { written.try_recv().ok() }
                    .unwrap_or_default();
                Ok(Flow::Continue(()))
            };
            guarded(|| source.read(selection, cancel, &mut pass_on)).inspect_err(tell)
        });
        let mut running = Vec::new();
        for stage in stages {
            let (onward, next) = mpsc::sync_channel(QUEUED_BATCHES);
            let batches = std::mem::replace(&mut incoming, next);
            running.push(scope.spawn(move || {
                for mut batch in batches {
                    guarded(|| stage(&mut batch)).inspect_err(tell)?;
                    if onward.send(batch).is_err() {
                        break;
                    }
                }
                Ok(())
            }));
        }
        let mut feed = Feed { incoming, to_refill, held: None, cancel, has_failed, was_cut: false };
        let wrote = take(&mut feed).or_else(|problem| if feed.was_cut { Ok(()) } else { Err(problem) });
        drop(feed);
        // A later stage is at earlier rows, so its problem is the first in the source.
        let staged =
            running.into_iter().rev().map(|stage| stage.join().expect("it is guarded")).fold(wrote, Result::and);
        staged.and(reader.join().expect("it is guarded"))
    })
}
