//! Moves batches from a reader through stages to a writer. Each has a thread, they are joined by bounded channels, and
//! written batches go back to the reader to be refilled.

use std::sync::mpsc;
use std::thread;

use super::guarded;
use crate::connect::{Flow, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, Result};

const QUEUED_BATCHES: usize = 4;

pub type Stage<'a> = &'a mut (dyn FnMut(&mut Batch) -> Result<()> + Send);

pub fn pump(
    source: &mut dyn Source,
    selection: &Selection,
    cancel: &Cancel,
    mut stages: Vec<Stage>,
    write: &mut dyn FnMut(&mut Batch) -> Result<()>,
) -> Result<ReadSummary> {
    // With few cores, one more busy thread only takes time from the writer, which is usually the slowest.
    let is_crowded = || thread::available_parallelism().is_ok_and(|cores| cores.get() < stages.len() + 2);
    let mut with_reader = (stages.len() > 1 && is_crowded()).then(|| stages.remove(0));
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
