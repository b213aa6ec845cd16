//! The places of a line's fields, as in `1-18,19-28,29-`.

use std::fmt::{self, Display};
use std::ops::Range;
use std::str::FromStr;

use super::{Batch, Problem};

/// In characters, counted from 0, in order and apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spans(pub Vec<Range<usize>>);

impl Spans {
    /// The end of a field that takes the rest of its line.
    pub const OPEN: usize = usize::MAX;
    pub const WIDEST: usize = 1_000_000;

    /// Fields that start there, and leave nothing out.
    pub fn starting_at(starts: &[usize]) -> Self {
        let ends = starts.iter().skip(1).chain([&Self::OPEN]);
        Self(starts.iter().zip(ends).map(|(start, end)| *start..*end).collect())
    }

    pub fn breaks_before(&self, place: usize) -> bool {
        self.0.iter().any(|span| span.start == place || span.end == place)
    }

    /// Joins the fields that meet there, or parts the one that is there, or starts one where there is none.
    pub fn toggle(&mut self, place: usize) {
        let at = self.0.partition_point(|span| span.end <= place);
        match self.0.get(at).cloned() {
            Some(span) if span.start == place && at > 0 => self.0[at - 1].end = self.0.remove(at).end,
            Some(span) if span.start == place => {}
            Some(span) if span.start < place => drop(self.0.splice(at..=at, [span.start..place, place..span.end])),
            next => self.0.insert(at, place..next.map_or(Self::OPEN, |span| span.start)),
        }
    }
}

impl FromStr for Spans {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let number = |text: &str| text.trim().parse().ok().filter(|number| (1..=Self::WIDEST).contains(number));
        let span = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(number(first)? - 1..if last.trim().is_empty() { Self::OPEN } else { number(last)? })
        };
        let is_sound = |spans: &Vec<Range<usize>>| {
            spans.len() <= Batch::MAX_COLUMNS
                && spans.iter().all(|span| !span.is_empty())
                && spans.is_sorted_by(|one, next| one.end <= next.start)
        };
        let spans = text.split(',').map(span).collect::<Option<Vec<_>>>().filter(is_sound);
        spans.map(Self).ok_or_else(|| {
            Problem::usage("fields are first and last characters, in order and apart")
                .fix("Write them as 1-18,19-28,29- with nothing after the dash of one that takes the rest.")
        })
    }
}

impl Display for Spans {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, span)| {
            write!(f, "{}{}-", if at > 0 { "," } else { "" }, span.start + 1)?;
            if span.end == Self::OPEN { Ok(()) } else { write!(f, "{}", span.end) }
        })
    }
}
