//! Moves batches from a reader through stages to a writer. Each has a thread, they are joined by bounded channels, and
//! written batches go back to the reader to be refilled.

use std::sync::{OnceLock, mpsc};
use std::thread;

use super::guarded;
use crate::connect::{Endpoint, Flow, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, Result};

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

pub fn pump(
    source: &mut dyn Source,
    selection: &Selection,
    cancel: &Cancel,
    Stages { all: mut with_reader, with_reader: count }: Stages,
    write: &mut dyn FnMut(&mut Batch) -> Result<()>,
) -> Result<ReadSummary> {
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
            guarded(|| source.read(selection, cancel, &mut pass_on))
        });
        let mut running = Vec::new();
        for stage in stages {
            let (onward, next) = mpsc::sync_channel(QUEUED_BATCHES);
            let batches = std::mem::replace(&mut incoming, next);
            running.push(scope.spawn(move || {
                for mut batch in batches {
                    guarded(|| stage(&mut batch))?;
                    if onward.send(batch).is_err() {
                        break;
                    }
                }
                Ok(())
            }));
        }
        let wrote = incoming.into_iter().try_for_each(move |mut batch| {
            cancel.check()?;
            write(&mut batch)?;
            // The reader may have finished.
            let _ = to_refill.send(batch);
            Ok(())
        });
        // A later stage is at earlier rows, so its problem is the first in the source.
        let staged =
            running.into_iter().rev().map(|stage| stage.join().expect("it is guarded")).fold(wrote, Result::and);
        staged.and(reader.join().expect("it is guarded"))
    })
}
