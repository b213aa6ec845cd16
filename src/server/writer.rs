//! Gathers rows into segments. While one is loaded on a thread, the next is gathered.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use super::ForeignKey;
use super::loader::Loader;
use super::session::Work;
use crate::connect::{Target, Writer};
use crate::data::{Batch, Problem, Result, names};

/// About 16 MB of ordinary rows, of which three may be held. A statement costs a few round trips, and a COPY about a
/// millisecond of the server's time, which this makes up for.
const SEGMENT_BATCHES: usize = 18;
const SEGMENT_BYTES: usize = 32 * Batch::MAX_BYTES;
/// A load of this many batches is worth a second connection.
const MANY_BATCHES: f64 = 200.0;

struct Background {
    segments: SyncSender<Vec<Batch>>,
    loaded: Receiver<Vec<Batch>>,
    thread: JoinHandle<(Box<Loader>, Result<()>)>,
}

pub struct ServerWriter<'a> {
    /// Where the session's work goes back to.
    home: &'a mut Option<Work>,
    loader: Option<Box<Loader>>,
    background: Option<Background>,
    segment: Vec<Batch>,
    /// The first segments are short, so that the server has work at once.
    segment_batches: usize,
    spare: Vec<Batch>,
    whole_batches: bool,
    has_begun: bool,
    is_wary: bool,
}

impl<'a> ServerWriter<'a> {
    pub fn new(home: &'a mut Option<Work>, target: &Target) -> Result<Self> {
        let loader = Some(Box::new(Loader::new(home, target)?));
        let mut writer = Self {
            home,
            loader,
            background: None,
            segment: Vec::new(),
            segment_batches: 2,
            spare: Vec::new(),
            whole_batches: target.whole_batches,
            has_begun: target.is_batched,
            is_wary: false,
        };
        let is_later = |key: &ForeignKey| {
            let qualified =
                |name: &String| name.rsplit_once('.').is_some_and(|(_, table)| names::same(table, &key.parent.name));
            target.loaded_later.iter().any(|name| names::same(name, &key.parent.name) || qualified(name))
        };
        writer.loader()?.suspend(is_later).map(|()| writer)
    }

    /// Waits for the thread, if it has the loader.
    fn loader(&mut self) -> Result<&mut Loader> {
        if let Some(Background { segments, thread, .. }) = self.background.take() {
            drop(segments);
            let (loader, result) =
                thread.join().map_err(|_| Problem::destination("an internal error stopped the load"))?;
            self.loader = Some(loader);
            result?;
        }
        self.loader.as_deref_mut().ok_or_else(|| Problem::destination("the load has ended"))
    }

    fn hand_over(&mut self) -> Result<()> {
        self.segment_batches = SEGMENT_BATCHES.min(self.segment_batches * 2);
        if let Some(mut loader) = self.loader.take() {
            let ((segments, waiting), (done, loaded)) = (mpsc::sync_channel::<Vec<Batch>>(0), mpsc::channel());
            let thread = thread::spawn(move || {
                let result = loader.load_all(waiting, &done);
                (loader, result)
            });
            self.background = Some(Background { segments, loaded, thread });
        }
        match &self.background {
            Some(background) if background.segments.send(std::mem::take(&mut self.segment)).is_ok() => {
                self.spare.extend(background.loaded.try_iter().flatten());
                Ok(())
            }
            _ => self.loader().map(drop),
        }
    }

    /// Whether the batch is to be kept for a segment. Otherwise it has been dealt with.
    fn gathers(&mut self, batch: &Batch) -> Result<bool> {
        let is_long = || batch.progress.is_some_and(|done| done > 0.0 && done * MANY_BATCHES < 1.0);
        if !std::mem::replace(&mut self.has_begun, true) && !self.whole_batches && is_long() {
            self.loader()?.seek_helper()?;
        }
        if batch.rows() == 0 {
            Ok(false)
        } else if self.whole_batches {
            self.loader()?.load_whole(batch).map(|()| false)
        } else if batch.is_huge() {
            // A huge row is loaded from where it lies.
            let before = std::mem::take(&mut self.segment);

            let loader = self.loader()?;
            loader.suspend_self_references()?;
            loader.load(&before).and_then(|()| loader.load(std::slice::from_ref(batch))).map(|()| false)
        } else {
            Ok(true)
        }
    }

    fn gather(&mut self, fill: impl FnOnce(&mut Batch)) -> Result<()> {
        let mut kept = self.spare.pop().unwrap_or_default();
        fill(&mut kept);
        self.segment.push(kept);
        let is_full = self.segment.len() >= self.segment_batches
            || self.segment.iter().map(Batch::bytes).sum::<usize>() >= SEGMENT_BYTES;
        if is_full { self.hand_over() } else { Ok(()) }
    }
}

impl Writer for ServerWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        if self.gathers(batch)? { self.gather(|kept| kept.trade_rows(&mut batch.clone())) } else { Ok(()) }
    }

    fn consume(&mut self, batch: &mut Batch) -> Result<()> {
        if self.gathers(batch)? { self.gather(|kept| kept.trade_rows(batch)) } else { Ok(()) }
    }

    fn suspects(&mut self, batch: &Batch) -> Result<Vec<usize>> {
        self.loader()?.suspects(batch).inspect(|found| self.is_wary = !found.is_empty())
    }

    fn is_wary(&self) -> bool {
        self.is_wary
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.background.is_some() {
            self.hand_over()?;
        }
        let last = std::mem::take(&mut self.segment);
        let loader = self.loader()?;
        loader.load(&last).and_then(|()| loader.finish())
    }
}

impl Drop for ServerWriter<'_> {
    fn drop(&mut self) {
        // A failure of the load has been reported, or is overtaken by the one that is dropping this.
        let _ = self.loader();
        *self.home = self.loader.take().map(|loader| loader.work);
    }
}
