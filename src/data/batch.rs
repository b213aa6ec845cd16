use super::{Datum, Numbering, Problem, Value, show};

/// A stretch of an [`Arena`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A value whose text or bytes lie in an [`Arena`].
pub type Slot = Datum<Span, Span>;

/// The text and bytes of one batch. A reader may put raw input here and point slots straight into it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arena {
    pub text: String,
    bytes: Vec<u8>,
}

impl Arena {
    #[inline]
    pub fn bytes(&self) -> usize {
        self.text.len() + self.bytes.len()
    }

    #[inline(always)]
    pub fn get(&self, slot: &Slot) -> Value<'_> {
        slot.map(|span| &self.text[span.range()], |span| &self.bytes[span.range()])
    }

    #[inline(always)]
    pub fn store(&mut self, value: Value) -> Slot {
        let Self { text, bytes } = self;
        value.map(
            |new| {
                text.push_str(new);
                Span::new(text.len() - new.len(), text.len())
            },
            |new| {
                bytes.extend_from_slice(new);
                Span::new(bytes.len() - new.len(), bytes.len())
            },
        )
    }
}

/// Where a row came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The line or row number that a person would look up.
    pub line: u64,
    /// The reader's own mark for restarting at this row.
    pub position: u64,
    /// The row as it stood in a text source. Empty for other sources.
    pub text: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    pub row: usize,
    pub column: usize,
    pub problem: Problem,
}

/// Rows held column by column. Batches are refilled, so that copying allocates nothing per cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub arena: Arena,
    pub columns: Vec<Vec<Slot>>,
    /// The columns as they were read, once `columns` holds the mapped ones.
    pub unmapped: Vec<Vec<Slot>>,
    pub origins: Vec<Origin>,
    pub rejections: Vec<Rejection>,
    /// For each row, whether a transform has changed one of its values. Empty where there are no transforms.
    pub changed: Vec<bool>,
    /// Of [`Origin::line`].
    pub numbering: Numbering,
    /// How much of the source has been read, from 0 to 1, if the reader can tell.
    pub progress: Option<f64>,
}

impl Batch {
    /// Small enough to stay in a core's cache.
    pub const MAX_CELLS: usize = 24_000;
    pub const MAX_BYTES: usize = 256 << 10;
    /// The largest row that a reader takes.
    pub const MAX_ROW_BYTES: usize = 256 << 20;
    pub const MAX_COLUMNS: usize = 20_000;

    pub fn row_too_large() -> Problem {
        Problem::source(format!("a row is larger than the limit of {} MiB", Self::MAX_ROW_BYTES >> 20))
            .fix("Leave its largest column out with a query.")
    }

    pub fn too_wide() -> Problem {
        Problem::source(format!("it has more than the limit of {} columns", show::count(Self::MAX_COLUMNS as u64)))
    }

    /// For a reader that passes a batch on as soon as it is full, so that only its last row can be too large.
    pub fn check_size(&self) -> Result<(), Problem> {
        let is_too_large = self.bytes() > Self::MAX_ROW_BYTES + Self::MAX_BYTES;
        if is_too_large { Err(Self::row_too_large().at(self.position_of(self.rows() - 1))) } else { Ok(()) }
    }

    pub fn reset(&mut self, width: usize, line_noun: &'static str) {
        self.arena.text.clear();
        self.arena.bytes.clear();
        self.columns.resize_with(width, Vec::new);
        self.columns.iter_mut().for_each(Vec::clear);
        self.origins.clear();
        self.rejections.clear();
        self.changed.clear();
        self.numbering.noun = line_noun;
        self.progress = None;
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.origins.len()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.rows() * self.columns.len() >= Self::MAX_CELLS || self.bytes() >= Self::MAX_BYTES
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.arena.bytes()
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> Value<'_> {
        self.arena.get(&self.columns[column][row])
    }

    #[inline(always)]
    pub fn push(&mut self, column: usize, value: Value) {
        let slot = self.arena.store(value);
        self.columns[column].push(slot);
    }

    /// Ends a row of a source that restarts by row number.
    #[inline]
    pub fn end_row(&mut self, line: u64) {
        self.origins.push(Origin { line, position: line, text: Span::default() });
    }

    pub fn truncate(&mut self, rows: usize) {
        self.columns.iter_mut().for_each(|cells| cells.truncate(rows));
        self.origins.truncate(rows);
        self.rejections.retain(|rejection| rejection.row < rows);
    }

    /// Appends the first `rows` rows of another batch, for keeping.
    pub fn extend_from(&mut self, other: &Self, rows: usize) {
        self.extend_with(other, 0..rows.min(other.rows()));
    }

    pub fn extend_with(&mut self, other: &Self, rows: impl Iterator<Item = usize>) {
        self.columns.resize_with(other.columns.len(), Vec::new);
        self.numbering.clone_from(&other.numbering);
        for row in rows {
            (0..other.columns.len()).for_each(|column| self.push(column, other.get(row, column)));
            self.origins.push(Origin { text: Span::default(), ..other.origins[row] });
        }
    }

    /// Exchanges the mapped rows, and the memory that holds them.
    pub fn trade_rows(&mut self, other: &mut Self) {
        std::mem::swap(&mut self.arena, &mut other.arena);
        std::mem::swap(&mut self.columns, &mut other.columns);
        std::mem::swap(&mut self.origins, &mut other.origins);
        std::mem::swap(&mut self.numbering, &mut other.numbering);
    }

    pub fn changed_among(&self, counts: impl Fn(usize) -> bool) -> u64 {
        (0..self.changed.len()).filter(|row| self.changed[*row] && counts(*row)).count() as u64
    }

    /// No more than one such batch is held at a time.
    pub fn is_huge(&self) -> bool {
        self.bytes() > Self::MAX_BYTES * 16
    }

    /// "line 1,204"
    pub fn position_of(&self, row: usize) -> String {
        self.numbering.name(self.origins[row].line)
    }
}
