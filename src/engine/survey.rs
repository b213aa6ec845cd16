//! Looks at a table before it is copied: its format, its first rows, and what its values show.

use super::pump::{Stages, pump};
use crate::connect::{Depth, Description, Flow, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, Inference, Kind, Problem, Result, TableProfile};

/// A head has this many rows, or as many as make this many cells or bytes.
const HEAD_ROWS: usize = 1_000;
const HEAD_CELLS: usize = 100_000;
const HEAD_BYTES: usize = 8 << 20;

#[derive(Clone, Debug)]
pub struct Survey {
    /// With everything that was detected stated.
    pub selection: Selection,
    pub description: Description,
    pub head: Batch,
    pub profile: TableProfile,
    /// Whether the profile has seen every row.
    pub complete: bool,
    pub summary: ReadSummary,
    /// What stopped the reading. The rows before it are still there to look at.
    pub fault: Option<Problem>,
}

impl Survey {
    /// `format` says how far detection may read, and `rows` how many rows are profiled.
    pub fn take(
        source: &mut dyn Source,
        selection: &Selection,
        format: Depth,
        rows: Depth,
        cancel: &Cancel,
    ) -> Result<Self> {
        Self::keeping(None, source, selection, [format, rows], cancel)
    }

    /// A survey of the head that keeps a given number of rows.
    pub fn first_rows(count: usize, source: &mut dyn Source, selection: &Selection, cancel: &Cancel) -> Result<Self> {
        Self::keeping(Some(count), source, selection, [Depth::Head; 2], cancel)
    }

    /// A survey that has seen no rows.
    pub fn unread(source: &mut dyn Source, selection: &Selection, format: Depth, cancel: &Cancel) -> Result<Self> {
        let description = source.describe(selection, format, cancel)?;
        let (selection, mut head) = (selection.pinned(&description), Batch::default());
        let profile = description.empty_profile();
        head.reset(description.table.columns.len(), "row");
        Ok(Self {
            selection,
            description,
            head,
            profile,
            complete: false,
            summary: ReadSummary::default(),
            fault: None,
        })
    }

    fn keeping(
        count: Option<usize>,
        source: &mut dyn Source,
        selection: &Selection,
        [format, rows]: [Depth; 2],
        cancel: &Cancel,
    ) -> Result<Self> {
        let Self { selection, description, mut head, mut profile, .. } =
            Self::unread(source, selection, format, cancel)?;
        let wanted = count.unwrap_or((HEAD_CELLS / description.table.columns.len().max(1)).clamp(20, HEAD_ROWS));
        let most_bytes = if count.is_some() { Batch::MAX_ROW_BYTES } else { HEAD_BYTES };
        let mut complete = true;
        let mut take = |batch: &mut Batch| {
            // The batch after the head's is asked for only to learn whether there is one.
            if rows == Depth::Head && (head.rows() >= wanted || head.bytes() >= most_bytes) {
                complete = false;
                return Ok(Flow::Break(()));
            }
            profile.add(batch);
            if head.bytes() < most_bytes {
                head.extend_from(batch, wanted - head.rows());
            }
            Ok(Flow::Continue(()))
        };
        let read = match rows {
            Depth::Head => {
                source.read(&Selection { limit: Some(wanted as u64), ..selection.clone() }, cancel, &mut take)
            }
            Depth::Whole => {
                pump(source, &selection, cancel, Stages::one(&mut |batch| take(batch).map(drop)), &mut |_| Ok(()))
            }
        };
        let (summary, fault) = match read {
            Ok(summary) => (summary, None),
            Err(problem) if problem.kind == Kind::Cancelled => return Err(problem),
            Err(problem) => (ReadSummary::default(), Some(problem)),
        };
        let complete = complete && fault.is_none() && !summary.cut_short;
        Ok(Self { selection, description, head, profile, complete, summary, fault })
    }

    /// A survey of every row, which fails if they cannot all be read.
    pub fn whole(source: &mut dyn Source, selection: &Selection, cancel: &Cancel) -> Result<Self> {
        let survey = Self::take(source, selection, Depth::Whole, Depth::Whole, cancel)?;
        survey.fault.clone().map_or(Ok(survey), Err)
    }

    pub fn inferences(&self) -> Vec<Inference> {
        self.profile.conclude(self.selection.options.conventions())
    }
}
