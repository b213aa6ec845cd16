//! Moves batches from a reader to a writer. Reading, preparing and writing each have a thread, joined by bounded
//! channels, and written batches go back to the reader to be refilled.

use std::sync::mpsc;
use std::thread;

use super::guarded;
use crate::connect::{Flow, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, Result};

const QUEUED_BATCHES: usize = 4;

pub fn pump(
    source: &mut dyn Source,
    selection: &Selection,
    cancel: &Cancel,
    prepare: &mut (dyn FnMut(&mut Batch) -> Result<()> + Send),
    write: &mut dyn FnMut(&Batch) -> Result<()>,
) -> Result<ReadSummary> {
    thread::scope(|scope| {
        let (to_prepare, read) = mpsc::sync_channel::<Batch>(QUEUED_BATCHES);
        let (to_write, prepared) = mpsc::sync_channel::<Batch>(QUEUED_BATCHES);
        let (to_refill, written) = mpsc::channel::<Batch>();
        let reader = scope.spawn(move || {
            let mut pass_on = |batch: &mut Batch| {
                let is_huge = batch.bytes() > Batch::MAX_BYTES * 16;
                if to_prepare.send(std::mem::take(batch)).is_err() {
                    return Ok(Flow::Break(()));
                }
                // A batch of huge values is waited for, so that the queues never hold several.
                let reusable = if is_huge {
                    written.iter().find(|done| done.bytes() > Batch::MAX_BYTES * 16)
                } else {
                    written.try_recv().ok()
                };
                *batch = reusable.unwrap_or_default();
                Ok(Flow::Continue(()))
            };
            guarded(|| source.read(selection, cancel, &mut pass_on))
        });
        let preparer = scope.spawn(move || {
            for mut batch in read {
                guarded(|| prepare(&mut batch))?;
                if to_write.send(batch).is_err() {
                    break;
                }
            }
            Ok(())
        });
        let wrote = prepared.into_iter().try_for_each(move |batch| {
            cancel.check()?;
            write(&batch)?;
            // The reader may have finished.
            let _ = to_refill.send(batch);
            Ok(())
        });
        // A later stage is at earlier rows, so its problem is the first in the source.
        let (prepared, read) = (preparer.join().expect("it is guarded"), reader.join().expect("it is guarded"));
        wrote.and(prepared).and(read)
    })
}

/// Fails with the batch's first rejection, if it has one.
pub fn require_no_rejections(batch: &Batch) -> Result<()> {
    batch.rejections.first().map_or(Ok(()), |rejection| Err(rejection.problem.clone()))
}
