//! Writes the rows of a batch that fit, and finds those that do not.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::connect::Writer;
use crate::data::{Batch, Kind, Problem, Result};

/// By their places in a batch.
pub type BadRows = BTreeMap<usize, Problem>;

/// The first thing that the reader or the mapper had against each row.
pub fn rejected(batch: &Batch, rows: Range<usize>) -> BadRows {
    batch
        .rejections
        .iter()
        .rev()
        .filter(|found| rows.contains(&found.row))
        .map(|found| (found.row, found.problem.clone()))
        .collect()
}

/// Fewer rows are as quickly halved.
const WORTH_ASKING: usize = 32;

fn part_of<'a>(batch: &'a Batch, rows: &[usize], spare: &'a mut Batch) -> &'a Batch {
    if rows.len() == batch.rows() {
        return batch;
    }
    spare.reset(batch.columns.len(), batch.numbering.noun);
    spare.extend_with(batch, rows.iter().copied());
    spare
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
    pub fn pass(&mut self, batch: &Batch, rows: Range<usize>, bad: &mut BadRows) -> Result<()> {
        let (rows, spare): (Vec<usize>, _) =
            (rows.filter(|row| !bad.contains_key(row)).collect(), &mut Batch::default());
        if rows.len() < WORTH_ASKING {
            return self.pass_rows(batch, &rows, bad, spare);
        }
        let (part, is_wary) = (part_of(batch, &rows, spare), self.writer.is_wary());
        if !is_wary && self.offer(part)?.is_none() {
            return Ok(());
        }
        let suspects: Vec<usize> = self.writer.suspects(part)?.into_iter().map(|at| rows[at]).collect();
        if suspects.is_empty() && !is_wary {
            return self.pass_halves(batch, &rows, bad, spare);
        }
        // Whatever a suspect would clash with comes before it, so it can wait until the others are in.
        let others: Vec<usize> = rows.into_iter().filter(|row| suspects.binary_search(row).is_err()).collect();
        self.pass_rows(batch, &others, bad, spare)?;
        suspects.chunks(1).try_for_each(|one| self.pass_rows(batch, one, bad, spare))
    }

    /// Nothing if the writer has taken the rows, or else what it has against one.
    fn offer(&mut self, part: &Batch) -> Result<Option<Problem>> {
        match self.writer.write(part) {
            Ok(()) => (self.taken)(part).map(|()| None),
            Err(problem) if problem.kind == Kind::Value => Ok(Some(problem)),
            Err(problem) => Err(problem),
        }
    }

    fn pass_rows(&mut self, batch: &Batch, rows: &[usize], bad: &mut BadRows, spare: &mut Batch) -> Result<()> {
        if rows.is_empty() || bad.len() as u64 > self.most {
            return Ok(());
        }
        match (self.offer(part_of(batch, rows, spare))?, rows) {
            (None, _) => Ok(()),
            (Some(problem), [only]) => {
                bad.insert(*only, problem.at(batch.position_of(*only)));
                Ok(())
            }
            (Some(_), _) => self.pass_halves(batch, rows, bad, spare),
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
