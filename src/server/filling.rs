use crate::connect::{Deliver, Flow, ReadSummary, Selection};
use crate::data::{Batch, Cancel, Problem, Result};

/// The batch that a link fills with a result's rows.
pub struct Filling<'a> {
    pub batch: Batch,
    /// How many rows to ask the server for: one more than is wanted, to learn whether there are more.
    pub limit: Option<u64>,
    /// An ORDER BY clause with a space before it, or nothing.
    pub order: String,
    names: Vec<String>,
    number: u64,
    first: u64,
    estimate: Option<u64>,
    /// No more rows are wanted.
    pub stopped: bool,
    cancel: &'a Cancel,
    deliver: Deliver<'a>,
}

impl<'a> Filling<'a> {
    pub fn new(
        names: Vec<String>,
        selection: &Selection,
        estimate: Option<u64>,
        cancel: &'a Cancel,
        deliver: Deliver<'a>,
    ) -> Self {
        let (mut batch, first) = (Batch::default(), selection.restart.map_or(1, |origin| origin.position));
        batch.reset(names.len(), "row");
        let limit = selection.limit.map(|wanted| first + wanted);
        let places = Vec::from_iter(selection.order.iter().map(|at| (at + 1).to_string())).join(", ");
        let order = if places.is_empty() { places } else { format!(" ORDER BY {places}") };
        Self { batch, limit, order, names, number: 0, first, estimate, stopped: false, cancel, deliver }
    }

    #[inline]
    pub fn end_row(&mut self) -> Result<Flow> {
        self.number += 1;
        self.batch.end_row(self.number);
        if self.number < self.first {
            self.batch.reset(self.names.len(), "row");
        } else if self.batch.is_full() || self.limit.is_some_and(|limit| self.number > limit) {
            return self.pass_on();
        }
        Ok(Flow::Continue(()))
    }

    fn pass_on(&mut self) -> Result<Flow> {
        self.cancel.check()?;
        self.batch.check_size()?;
        // Statistics that have been passed were wrong, and say nothing about the rest.
        self.batch.progress =
            self.estimate.filter(|total| *total >= self.number).map(|total| self.number as f64 / total as f64);
        self.stopped =
            (self.deliver)(&mut self.batch)?.is_break() || self.limit.is_some_and(|limit| self.number > limit);
        self.batch.reset(self.names.len(), "row");
        Ok(if self.stopped { Flow::Break(()) } else { Flow::Continue(()) })
    }

    /// Places a problem with a value of the row that is being read.
    pub fn blame(&self, column: usize, problem: Problem) -> Problem {
        problem.at(format!("row {}", crate::data::show::count(self.number + 1))).in_column(&self.names[column])
    }

    pub fn finish(mut self) -> Result<ReadSummary> {
        if !self.stopped && self.batch.rows() > 0 {
            let _ = self.pass_on()?;
        }
        Ok(ReadSummary { cut_short: self.limit.is_some_and(|limit| self.number >= limit), ..ReadSummary::default() })
    }
}
