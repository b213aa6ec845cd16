use super::{Deliver, Options, ReadSummary, Selection, Source};
use crate::catalog::{Table, Verbatim};
use crate::data::{Batch, Cancel, OwnedValue, Problem, Result};

/// Where a writer puts its rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub table: String,
    /// The table's names for the batches' columns, in their order.
    pub columns: Vec<String>,
    /// For an upsert, the positions in `columns` by which rows are matched.
    pub keys: Vec<usize>,
    /// A batch that fails must leave none of its rows, so that its bad rows can be isolated.
    pub whole_batches: bool,
    /// More rows follow after [`Session::commit_so_far`], so nothing may take a pass over the whole table.
    pub is_batched: bool,
    /// The destination's write options.
    pub options: Options,
    /// The tables that the unit of work will load after this one, to which its rows may refer already.
    pub loaded_later: Vec<String>,
    /// The table is part of a database that is being built, which sets its sequences and goes as a whole if a load fails.
    pub is_being_built: bool,
    /// The source does not vouch for the rows' foreign keys either.
    pub may_have_orphans: bool,
}

pub trait Writer {
    /// An error about one row names that row's origin.
    fn write(&mut self, batch: &Batch) -> Result<()>;

    /// As `write`, but it may keep the rows and leave others in their place. A huge batch stays as it is.
    fn consume(&mut self, batch: &mut Batch) -> Result<()> {
        self.write(batch)
    }

    /// The rows that it expects to refuse, if it can tell much more cheaply than by trying them.
    fn suspects(&mut self, _batch: &Batch) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }

    /// Whether the last `suspects` found any, so that the next batch is likely to have some too.
    fn is_wary(&self) -> bool {
        false
    }

    fn finish(self: Box<Self>) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Savepoint {
    Set,
    Release,
    Undo,
}

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Problem::destination(format!("this kind of destination cannot {what}")))
}

/// One destination's part in a unit of work. Nothing shows until `publish`; dropping a session aborts it.
pub trait Session: Send {
    /// The table as this session sees it.
    fn describe(&mut self, table: &str) -> Result<Option<Table>>;

    /// Prepares for a table that is about to be created, as by making its schema.
    fn make_way(&mut self, _table: &str) -> Result<()> {
        Ok(())
    }

    fn create(&mut self, table: &Table) -> Result<()>;

    fn drop_table(&mut self, table: &str) -> Result<()>;

    fn empty(&mut self, _table: &str) -> Result<()> {
        unsupported("empty a table")
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>>;

    /// Runs statements, binding `parameters` in order. Returns the number of rows changed.
    fn execute(&mut self, _sql: &str, _parameters: &[OwnedValue]) -> Result<u64> {
        unsupported("run SQL")
    }

    /// As `execute`, for one statement that changes only rows.
    fn change_rows(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<u64> {
        self.execute(sql, parameters)
    }

    /// Stages and publishes what has been done, and goes on. The database must have been there before the session.
    fn commit_so_far(&mut self) -> Result<()> {
        unsupported("commit batches")
    }

    /// Runs a generated statement as it is.
    fn apply(&mut self, _sql: &str) -> Result<()> {
        unsupported("run SQL")
    }

    /// Commits what has been done on a [`super::Site`], and goes on. Unless that `is_needed`, it may wait for more.
    fn checkpoint(&mut self, _is_needed: bool) -> Result<()> {
        unsupported("commit part of its work")
    }

    /// Takes what [`Source::export`] gave, and returns the rows that the table then has.
    fn import(&mut self, _table: &Verbatim, _pieces: &mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<u64> {
        unsupported("take rows undecoded")
    }

    fn savepoint(&mut self, _action: Savepoint) -> Result<()> {
        unsupported("undo part of a transaction")
    }

    /// Reads through this session, and so sees what it has written.
    fn as_source(&mut self) -> Option<&mut dyn Source> {
        None
    }

    /// Copies between tables of this session, passing each batch through `prepare`.
    fn copy_within(
        &mut self,
        _from: &Selection,
        _to: &Target,
        _cancel: &Cancel,
        _prepare: Deliver,
    ) -> Result<ReadSummary> {
        unsupported("be the source of its own rows")
    }

    /// Does all that can fail before anything shows: deferred checks, flushing, syncing.
    fn stage(&mut self) -> Result<()>;

    /// Where the table's file can be read, once it has been staged.
    fn staged_file(&self, _table: &str) -> Option<std::path::PathBuf> {
        None
    }

    fn publish(self: Box<Self>) -> Result<()>;
}
