//! A number for each row, and the difference between two sets of them, in bounded memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// So many are sorted in memory, and then go to a temporary file.
const RUN: usize = 1 << 18;
/// So many of each run are read back at a time.
const PIECE: u64 = 256;
const BYTES: u64 = size_of::<u128>() as u64;

/// Equal for the same rows in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    pub rows: u64,
    sum: u128,
}

#[derive(Default)]
pub struct Fingerprints {
    pub total: Total,
    held: Vec<u128>,
    file: Option<File>,
    runs: Vec<Range<u64>>,
}

/// The rows of one side that the other lacks.
#[derive(Debug, Default, PartialEq)]
pub struct Unmatched {
    pub count: u64,
    /// The lowest fingerprints among them.
    pub examples: Vec<u128>,
}

impl Fingerprints {
    pub fn add(&mut self, print: u128) -> io::Result<()> {
        self.total = Total { rows: self.total.rows + 1, sum: self.total.sum.wrapping_add(print) };
        self.held.push(print);
        if self.held.len() < RUN {
            return Ok(());
        }
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut out = BufWriter::with_capacity(1 << 16, self.file.insert(file));
        self.held.sort_unstable();
        self.held.drain(..).try_for_each(|print| out.write_all(&print.to_le_bytes()))?;
        self.runs.push(self.total.rows - RUN as u64..self.total.rows);
        out.flush()
    }

    pub fn in_order(self, take: &mut dyn FnMut(u128)) -> io::Result<()> {
        let mut merge = Merge::new(self)?;
        while let Some(print) = merge.lowest() {
            take(print);
            merge.advance()?;
        }
        Ok(())
    }

    /// A row that stands twice on one side needs two on the other.
    pub fn unmatched(sides: [Self; 2], examples: usize) -> io::Result<[Unmatched; 2]> {
        let mut found: [Unmatched; 2] = Default::default();
        if sides[0].total == sides[1].total {
            return Ok(found);
        }
        let [one, other] = sides.map(Merge::new);
        let mut merges = [one?, other?];
        loop {
            let side = match [merges[0].lowest(), merges[1].lowest()] {
                [None, None] => return Ok(found),
                [one, other] if one == other => {
                    merges.iter_mut().try_for_each(Merge::advance)?;
                    continue;
                }
                [Some(one), other] if other.is_none_or(|other| one < other) => 0,
                _ => 1,
            };
            found[side].count += 1;
            if found[side].examples.len() < examples {
                found[side].examples.extend(merges[side].lowest());
            }
            merges[side].advance()?;
        }
    }
}

/// All runs of one side, in order.
struct Merge {
    file: Option<File>,
    /// For each run, what has been read of it, the lowest last, and what has not.
    runs: Vec<(Vec<u128>, Range<u64>)>,
    heads: BinaryHeap<Reverse<(u128, usize)>>,
}

impl Merge {
    fn new(mut prints: Fingerprints) -> io::Result<Self> {
        prints.held.sort_unstable_by_key(|print| Reverse(*print));
        let runs = prints.runs.into_iter().map(|run| (Vec::new(), run)).chain([(prints.held, 0..0)]).collect();
        let mut merge = Self { file: prints.file, runs, heads: BinaryHeap::new() };
        (0..merge.runs.len()).try_for_each(|run| merge.draw(run)).map(|()| merge)
    }

    fn draw(&mut self, run: usize) -> io::Result<()> {
        let (read, unread) = &mut self.runs[run];
        if let Some(file) = self.file.as_mut().filter(|_| read.is_empty() && !unread.is_empty()) {
            let count = PIECE.min(unread.end - unread.start);
            let mut bytes = vec![0; (count * BYTES) as usize];
            file.seek(SeekFrom::Start(unread.start * BYTES))?;
            file.read_exact(&mut bytes)?;
            read.extend(bytes.as_chunks().0.iter().rev().map(|print| u128::from_le_bytes(*print)));
            unread.start += count;
        }
        self.heads.extend(read.pop().map(|print| Reverse((print, run))));
        Ok(())
    }

    fn lowest(&self) -> Option<u128> {
        self.heads.peek().map(|Reverse((print, _))| *print)
    }

    fn advance(&mut self) -> io::Result<()> {
        self.heads.pop().map_or(Ok(()), |Reverse((_, run))| self.draw(run))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_are_found_across_runs_on_disk() {
        let mut sides: [Fingerprints; 2] = Default::default();
        let prints = (0..RUN as u128 * 5 / 2).map(|number| number * 7_919 % 1_000_003);
        prints.clone().chain([7_919, 2_000_000]).for_each(|print| sides[0].add(print).unwrap());
        prints.rev().chain([3_000_000]).for_each(|print| sides[1].add(print).unwrap());
        let expected = [
            Unmatched { count: 2, examples: vec![7_919, 2_000_000] },
            Unmatched { count: 1, examples: vec![3_000_000] },
        ];
        assert_eq!(Fingerprints::unmatched(sides, 5).unwrap(), expected);
    }
}
