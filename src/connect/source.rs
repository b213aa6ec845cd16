use std::ops::ControlFlow;

use super::{OptionSpec, Options};
use crate::catalog::{Table, TableEntry, Verbatim};
use crate::data::{Batch, Cancel, DecimalMark, Origin, OwnedValue, Problem, Result, TableProfile, show};

#[derive(Clone, Debug, PartialEq)]
pub enum Rows {
    /// By the name that [`Source::tables`] lists.
    Table(String),
    Query {
        sql: String,
        parameters: Vec<OwnedValue>,
    },
}

impl Rows {
    pub fn query(sql: impl Into<String>) -> Self {
        Self::Query { sql: sql.into(), parameters: Vec::new() }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Table(name) => name,
            Self::Query { .. } => "query",
        }
    }
}

/// What to read, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub rows: Rows,
    /// Read options. The source detects those that are left out.
    pub options: Options,
    /// Start again at a row that an earlier read delivered.
    pub restart: Option<Origin>,
    /// No more rows than this are wanted. A source that must ask for its rows asks for no more.
    pub limit: Option<u64>,
    /// A row that cannot be split into the table's columns comes as a rejected one of NULLs, and the reading goes on.
    pub passes_bad_rows: bool,
    /// The columns to sort by, for a source that has no order of its own.
    pub order: Vec<usize>,
}

impl Selection {
    pub fn new(rows: Rows, options: Options) -> Self {
        Self { rows, options, restart: None, limit: None, passes_bad_rows: false, order: Vec::new() }
    }

    /// The same rows, with everything that was detected now stated.
    pub fn pinned(&self, description: &Description) -> Self {
        let lasting = description.findings.iter().filter(|finding| !finding.is_passing);
        let found: Options = lasting.map(|finding| (finding.key, &finding.value)).collect();
        Self { options: found.with(&self.options), ..self.clone() }
    }
}

/// How much of a source detection may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Head,
    Whole,
}

/// An option that was detected, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub key: &'static str,
    pub value: String,
    pub why: String,
    /// It is found anew each time, and not written into a package.
    pub is_passing: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Description {
    pub table: Table,
    pub findings: Vec<Finding>,
    /// What a user should know, such as a name that had to change.
    pub notes: Vec<String>,
    pub likely_mark: Option<DecimalMark>,
    /// Its files differ in that, so what one shows about numbers and dates need not hold for another.
    pub has_mixed_files: bool,
    pub punctuation: Punctuation,
    /// Its first lines as they stand, where fields are told apart by their places.
    pub lines: Vec<String>,
}

/// How the fields of a row's original text are set apart. A source that has no such text leaves it as CSV's.
#[derive(Clone, Debug, PartialEq)]
pub struct Punctuation {
    pub delimiter: String,
    pub quote: char,
}

impl Default for Punctuation {
    fn default() -> Self {
        Self { delimiter: ",".to_owned(), quote: '"' }
    }
}

impl Punctuation {
    pub fn field(&self, text: &str) -> String {
        let quote = self.quote;
        let is_bare = !text.is_empty() && !text.contains([quote, '\r', '\n']) && !text.contains(&self.delimiter);
        if is_bare {
            text.to_owned()
        } else {
            format!("{quote}{}{quote}", text.replace(quote, &format!("{quote}{quote}")))
        }
    }
}

impl Description {
    pub fn empty_profile(&self) -> TableProfile {
        let mut profile = TableProfile::new(&self.table.columns, self.likely_mark);
        profile.has_mixed_files = self.has_mixed_files;
        profile
    }

    /// Records and applies a detected option, unless the user stated it.
    pub fn find(&mut self, options: &mut Options, spec: &OptionSpec, value: impl ToString, why: impl Into<String>) {
        if options.get(spec.key).is_none() {
            options.set(spec.key, value.to_string());
            self.findings.push(Finding { key: spec.key, value: value.to_string(), why: why.into(), is_passing: false });
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadSummary {
    /// Lines above the table.
    pub titles: u64,
    /// Rows below it.
    pub footers: u64,
    pub empty_rows: u64,
    /// The read ended at the selection's limit, and there may be more.
    pub cut_short: bool,
    pub notes: Vec<String>,
}

impl ReadSummary {
    pub fn skipped(&self) -> u64 {
        self.titles + self.footers + self.empty_rows
    }

    pub fn all_notes(&self) -> Vec<String> {
        let titles = format!("Skipped {} above the table.", show::counted(self.titles, "line"));
        let empty =
            format!("Skipped {}; keep_empty_rows=true keeps them.", show::counted(self.empty_rows, "empty row"));
        let footers = format!("Skipped {} below the table.", show::counted(self.footers, "row"));
        let skipped = [(self.titles, titles), (self.footers, footers), (self.empty_rows, empty)]
            .into_iter()
            .filter(|(count, _)| *count > 0);
        skipped.map(|(_, note)| note).chain(self.notes.iter().cloned()).collect()
    }
}

pub type Flow = ControlFlow<()>;

/// Takes a full batch, and may leave another in its place. The reader resets it before filling it again.
pub type Deliver<'a> = &'a mut dyn FnMut(&mut Batch) -> Result<Flow>;

pub trait Source: Send {
    /// Says what cancels the calls that follow, for sources on which any of them can wait.
    fn heed(&mut self, _cancel: &Cancel) {}

    fn tables(&mut self) -> Result<Vec<TableEntry>>;

    /// As a destination has them. Like files, which are read as one table, are each one here.
    fn tables_as_written(&mut self) -> Result<Vec<TableEntry>> {
        self.tables()
    }

    /// Whether it has a table of exactly this name, for sources that can tell without listing them all.
    fn has_table(&mut self, name: &str) -> Result<bool> {
        Ok(self.tables()?.iter().any(|table| table.name == name))
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description>;

    /// Streams the rows, with the columns that `describe` gave, until they end or `deliver` breaks.
    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary>;

    fn count(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        self.count_by_reading(selection, cancel)
    }

    fn count_by_reading(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        let selection = selection.pinned(&self.describe(selection, Depth::Whole, cancel)?);
        let mut rows = 0;
        self.read(&selection, cancel, &mut |batch| {
            rows += batch.rows() as u64;
            Ok(Flow::Continue(()))
        })?;
        Ok(rows)
    }

    /// Passes a table on undecoded, in pieces, each with the number of rows so far. Returns the number of all.
    fn export(&mut self, _table: &Verbatim, _take: &mut dyn FnMut(Vec<u8>, u64) -> Flow) -> Result<u64> {
        Err(Problem::source("its rows cannot be read undecoded"))
    }

    /// What tells a server's database from all others, under whatever address it is reached.
    fn identity(&mut self) -> Result<Option<String>> {
        Ok(None)
    }

    /// The tables that these rows come from, seen through queries and views.
    fn tables_behind(&mut self, rows: &Rows) -> Result<Vec<String>> {
        Ok(vec![rows.name().to_owned()])
    }
}
