use crate::blueprint::Scope;
use crate::connect::{Mode, Options};
use crate::data::{Keyword, OwnedValue};
use crate::transform::ColumnMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Package {
    pub name: String,
    pub description: Option<String>,
    pub fail_on_first_error: bool,
    pub max_parallel: Option<usize>,
    pub variables: Vec<(String, OwnedValue)>,
    pub connections: Vec<Connection>,
    pub steps: Vec<Step>,
}

/// The name of a package that is run without being saved.
pub const UNSAVED: &str = "copy";

impl Package {
    /// The version of the file format that this program reads and writes.
    pub const FORMAT: i64 = 1;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Connection {
    pub name: String,
    pub url: String,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub name: String,
    pub task: Task,
    /// It runs when every one of these steps has ended in the given way.
    pub after: Vec<(String, After)>,
    pub transaction: Transaction,
    pub rollback_on_failure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum After {
    Success,
    Failure,
    Completion,
}

impl Keyword for After {
    const WORDS: &'static [(&'static str, Self)] =
        &[("success", Self::Success), ("failure", Self::Failure), ("completion", Self::Completion)];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transaction {
    /// The step is all or nothing by itself.
    #[default]
    Own,
    Join,
    /// Join, then commit when this step succeeds.
    Commit,
}

impl Keyword for Transaction {
    const WORDS: &'static [(&'static str, Self)] =
        &[("own", Self::Own), ("join", Self::Join), ("commit", Self::Commit)];
}

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    Copy(CopyTask),
    Sql(SqlTask),
    Objects(ObjectsTask),
}

impl Task {
    pub fn reads(&self) -> Option<&str> {
        match self {
            Self::Copy(copy) => Some(&copy.from.connection),
            Self::Objects(objects) => Some(&objects.from),
            Self::Sql(_) => None,
        }
    }

    pub fn writes(&self) -> &str {
        match self {
            Self::Copy(copy) => &copy.to.connection,
            Self::Sql(sql) => &sql.connection,
            Self::Objects(objects) => &objects.to,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CopyTask {
    pub from: CopyFrom,
    pub to: CopyTo,
    /// Empty for every column, by name.
    pub columns: Vec<ColumnMap>,
    /// Source columns that are known and left out, so that new ones can be reported.
    pub skip: Vec<String>,
    /// Read the destination back and compare.
    pub verify: bool,
    /// So many bad rows may be set aside, and one more fails the step.
    pub max_errors: u64,
    /// The file for them.
    pub rejects: Option<String>,
    /// Commit every so many rows, with a checkpoint.
    pub batch_rows: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CopyFrom {
    pub connection: String,
    pub table: Option<String>,
    pub query: Option<String>,
    /// Variables for the query's `?` marks.
    pub parameters: Vec<String>,
    /// Read options for this table alone.
    pub options: Options,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CopyTo {
    pub connection: String,
    pub table: Option<String>,
    pub mode: Mode,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SqlTask {
    pub connection: String,
    pub sql: String,
    pub parameters: Vec<String>,
    pub table: Option<(String, TableRole)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectsTask {
    /// Connections.
    pub from: String,
    pub to: String,
    pub scope: Scope,
    pub verify: bool,
    /// For a move, the source database's name, which confirms it.
    pub drop_source: Option<String>,
    /// A file for the SQL, none of which is then run.
    pub script: Option<String>,
    /// A file for the definitions of what is not copied.
    pub report: Option<String>,
    /// How many tables are loaded at once.
    pub jobs: Option<usize>,
}

impl ObjectsTask {
    pub fn verifies(&self) -> bool {
        self.verify || self.drop_source.is_some()
    }
}

/// What a SQL step has to do with one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableRole {
    Creates(IfExists),
    /// It runs only if this run created the table, as for its indexes.
    Completes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IfExists {
    #[default]
    Fail,
    Keep,
    Replace,
}

impl Keyword for IfExists {
    const WORDS: &'static [(&'static str, Self)] =
        &[("fail", Self::Fail), ("keep", Self::Keep), ("replace", Self::Replace)];
}

impl From<Mode> for IfExists {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Create => Self::Fail,
            Mode::Replace => Self::Replace,
            Mode::Append | Mode::Truncate | Mode::Upsert => Self::Keep,
        }
    }
}
