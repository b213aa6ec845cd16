//! Commits a copy every so many rows, and passes over those that an earlier run committed.
//!
//! Those are read again, and must have the same fingerprints. So a resumed copy is right whatever happened to its source
//! meanwhile, or is refused.

use std::ops::Range;

use twox_hash::XxHash3_64;

use crate::catalog::Table;
use crate::connect::{Endpoint, Role};
use crate::data::{Batch, DataType, Problem, Result, names, show};
use crate::engine::compare::encode;
use crate::engine::resume::RESTART;
use crate::store::Mark;
use crate::transform::{ColumnMap, Feed};

pub struct Batches {
    size: u64,
    /// What had been committed when this began.
    earlier: Mark,
    /// Of all the rows seen.
    rows: u64,
    print: u64,
    committed: u64,
    head: u64,
    /// Other jobs that were left half done, and whose rows this one must not add again.
    rivals: Vec<Mark>,
}

impl Batches {
    pub fn new(size: Option<u64>, earlier: Mark, table: &str, rivals: Vec<Mark>) -> Self {
        let head = XxHash3_64::oneshot(table.to_lowercase().as_bytes());
        Self { size: size.unwrap_or(u64::MAX), committed: earlier.rows, earlier, rows: 0, print: 0, head, rivals }
    }

    /// Whether the next row has been committed already.
    pub fn is_behind(&self) -> bool {
        self.rows < self.earlier.rows
    }

    pub fn is_due(&self) -> bool {
        self.rows.saturating_sub(self.committed) >= self.size
    }

    /// Begins the next batch without a commit.
    pub fn postpone(&mut self) {
        self.committed = self.rows;
    }

    fn note_first_row(&mut self) -> Result<()> {
        self.head ^= self.print;
        let Some(rival) = self.rivals.iter().find(|rival| rival.head == self.head) else { return Ok(()) };
        let rows = show::counted(rival.written(), "row");
        Err(Problem::destination(format!(
            "a job of another name began with the same row, added {rows}, and did not finish"
        ))
        .fix(format!(
            "To resume it, give the source, the step and the variables the names and values that they had. {RESTART}"
        )))
    }

    /// The rows from `first` on that are either all behind, or all in the next commit.
    pub fn take(&mut self, batch: &Batch, first: usize) -> Result<Range<usize>> {
        let was_behind = self.is_behind();
        let room = if was_behind { self.earlier.rows - self.rows } else { self.size - (self.rows - self.committed) };
        let (rows, mut bytes) = (first..first + room.min((batch.rows() - first) as u64) as usize, Vec::new());
        for row in rows.clone() {
            bytes.clear();
            (0..batch.columns.len())
                .for_each(|column| encode(batch.get(row, column), DataType::Any, false, &mut bytes));
            self.print = self.print.wrapping_add(XxHash3_64::oneshot(&bytes));
            if self.rows == 0 && row == first {
                self.note_first_row()?;
            }
        }
        self.rows += rows.len() as u64;
        if was_behind && !self.is_behind() && self.print != self.earlier.print { Err(self.changed()) } else { Ok(rows) }
    }

    fn changed(&self) -> Problem {
        let rows = show::counted(self.earlier.rows, "row");
        Problem::source(format!(
            "it has changed: the {rows} that an earlier run committed no longer come first, as they were"
        ))
        .fix(format!("Put them and their mapping back as they were, those that were set aside too. {RESTART}"))
    }

    /// For a commit of all the rows seen.
    pub fn mark(&mut self, others: Mark) -> Result<Mark> {
        if self.is_behind() {
            return Err(self.changed());
        }
        self.committed = self.rows;
        Ok(Mark { rows: self.rows, print: self.print, head: self.head, ..others })
    }
}

/// A server gives rows in any order unless it is told one. These are the source's columns that settle it.
pub fn resume_order(from: &Endpoint, source: &Table, maps: &[ColumnMap]) -> Result<Vec<usize>> {
    if !from.is_server() {
        return Ok(Vec::new());
    }
    let finder = names::Finder::new(source.column_names());
    let places = |columns: &Vec<String>| columns.iter().map(|name| finder.find(name)).collect::<Option<Vec<_>>>();
    let unique = source.indexes.iter().filter(|index| index.unique).filter_map(|index| places(&index.columns));
    let chosen = maps.iter().filter(|map| map.key && !matches!(map.feed, Feed::Constant(_)));
    places(&source.primary_key)
        .into_iter()
        .chain(unique.filter(|key| key.iter().all(|at| source.columns[*at].not_null)))
        .chain([chosen.filter_map(|map| map.feed.find(source, &finder).ok()?).collect()])
        .find(|key| !key.is_empty())
        .ok_or_else(|| {
            Problem::source("it has no unique key by which a copy in batches could resume")
                .about(from.table_label(Role::Source, &source.name))
                .fix("Mark the columns that tell its rows apart as the key (--key), or commit no batches.")
        })
}
