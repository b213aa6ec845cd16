use crate::connect::{Deliver, Selection};
use crate::data::{Batch, Cancel, Origin, Problem, Result, Slot, Span, Value};

/// Gathers rows into batches, for a reader that comes upon a row's values one by one and in any order.
pub struct Filler<'a> {
    batch: Batch,
    width: usize,
    noun: &'static str,
    cancel: &'a Cancel,
    deliver: Deliver<'a>,
    /// Rows are counted from 0, and those before `first` are not wanted.
    count: u64,
    first: u64,
    is_in_row: bool,
}

impl<'a> Filler<'a> {
    pub fn new(
        width: usize,
        noun: &'static str,
        selection: &Selection,
        cancel: &'a Cancel,
        deliver: Deliver<'a>,
    ) -> Self {
        let (mut batch, first) = (Batch::default(), selection.restart.map_or(0, |origin| origin.position));
        batch.reset(width, noun);
        Self { batch, width, noun, cancel, deliver, count: 0, first, is_in_row: false }
    }

    /// Begins a row of NULLs.
    #[inline]
    pub fn start(&mut self, line: u64) {
        self.batch.columns.iter_mut().for_each(|cells| cells.push(Slot::Null));
        self.batch.origins.push(Origin { line, position: self.count, text: Span::default() });
        (self.count, self.is_in_row) = (self.count + 1, true);
    }

    #[inline]
    pub fn set(&mut self, column: usize, value: Value) {
        let (row, slot) = (self.batch.rows() - 1, self.batch.arena.store(value));
        self.batch.columns[column][row] = slot;
    }

    /// Says that the problem is with this column of the open row.
    pub fn blame(&self, column: &str, problem: Problem) -> Problem {
        problem.at(self.batch.position_of(self.batch.rows() - 1)).in_column(column)
    }

    /// Ends the row. Returns whether more are wanted.
    #[inline]
    pub fn end<P: Into<Option<f64>>>(&mut self, progress: impl FnOnce() -> P) -> Result<bool> {
        self.is_in_row = false;
        if self.count <= self.first {
            self.batch.reset(self.width, self.noun);
        } else if self.batch.is_full() {
            self.batch.progress = progress().into();
            return self.flush();
        }
        Ok(true)
    }

    fn flush(&mut self) -> Result<bool> {
        let checked = self.cancel.check().and_then(|()| self.batch.check_size());
        let flow = checked.and_then(|()| (self.deliver)(&mut self.batch));
        self.batch.reset(self.width, self.noun);
        Ok(flow?.is_continue())
    }

    /// `read` is how the reading ended. The rows before a fault still arrive, so that a preview can show them.
    pub fn finish<T>(mut self, read: Result<T>) -> Result<T> {
        self.batch.truncate(self.batch.rows() - usize::from(self.is_in_row));
        if self.batch.rows() > 0 {
            self.flush()?;
        }
        read
    }
}
