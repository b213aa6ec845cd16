//! Writes the rows of a batch that fit, and finds those that do not.

use std::collections::BTreeMap;

use crate::connect::Writer;
use crate::data::{Batch, Kind, Problem, Result};

/// By their places in a batch.
pub type BadRows = BTreeMap<usize, Problem>;

/// The first thing that the reader or the mapper had against each row.
pub fn rejected(batch: &Batch) -> BadRows {
    batch.rejections.iter().rev().map(|found| (found.row, found.problem.clone())).collect()
}

/// Needs a writer that takes a batch whole or not at all. A refused part is halved until its bad rows stand alone.
pub struct Sieve<'a> {
    pub writer: &'a mut dyn Writer,
    /// Hears of the rows that the writer has taken.
    pub taken: &'a mut dyn FnMut(&Batch) -> Result<()>,
    /// It gives up on a batch with more bad rows than this.
    pub most: u64,
}

impl Sieve<'_> {
    /// Adds to `bad`, whose rows are not written.
    pub fn pass(&mut self, batch: &Batch, bad: &mut BadRows) -> Result<()> {
        let rows: Vec<usize> = (0..batch.rows()).filter(|row| !bad.contains_key(row)).collect();
        self.pass_rows(batch, &rows, bad, &mut Batch::default())
    }

    fn pass_rows(&mut self, batch: &Batch, rows: &[usize], bad: &mut BadRows, spare: &mut Batch) -> Result<()> {
        if rows.is_empty() || bad.len() as u64 > self.most {
            return Ok(());
        }
        let part = if rows.len() == batch.rows() {
            batch
        } else {
            spare.reset(batch.columns.len(), batch.line_noun);
            spare.extend_with(batch, rows.iter().copied());
            &*spare
        };
        match (self.writer.write(part), rows) {
            (Ok(()), _) => (self.taken)(part),
            (Err(problem), _) if problem.kind != Kind::Value => Err(problem),
            (Err(problem), [only]) => {
                bad.insert(*only, problem.at(batch.position_of(*only)));
                Ok(())
            }
            (Err(_), _) => self.pass_halves(batch, rows, bad, spare),
        }
    }

    /// One of the rows is bad. If it is not in the first half, the second is not worth trying whole.
    fn pass_halves(&mut self, batch: &Batch, rows: &[usize], bad: &mut BadRows, spare: &mut Batch) -> Result<()> {
        let ((first, second), known) = (rows.split_at(rows.len() / 2), bad.len());
        self.pass_rows(batch, first, bad, spare)?;
        if bad.len() == known && second.len() > 1 {
            self.pass_halves(batch, second, bad, spare)
        } else {
            self.pass_rows(batch, second, bad, spare)
        }
    }
}
