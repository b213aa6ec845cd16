//! What a provider for a server has to supply.

use super::objects::Objects;
use super::{Catalog, Failure, Field, Filling, ForeignKey, Load, Login, Record, ServerTable, Wire};
use crate::catalog::Verbatim;
use crate::connect::locator::Pairs;
use crate::connect::{Flow, ProviderInfo, Savepoint};
use crate::data::{Batch, OwnedValue, Problem, Result, names};
use crate::sql::Definitions;

/// What is known of a kind of server without a connection.
pub trait Driver: Definitions {
    fn info(&self) -> &'static ProviderInfo;

    fn objects(&self) -> &'static dyn Objects;

    /// See [`crate::connect::Provider::connection_string`].
    fn connection_string(&self, _text: &str) -> Option<Result<Pairs>> {
        None
    }

    /// See [`crate::connect::Provider::translate`].
    fn translate(&self, settings: Pairs) -> Result<Pairs>;

    /// Fills in what a login leaves out, from the variables and files that the server's own clients read.
    fn complete(&self, login: &mut Login) -> Result<()>;

    /// Databases to connect to in order to list or create others, the likeliest first.
    fn lobbies(&self) -> &'static [&'static str];

    fn connect(&self, login: &Login, wire: Wire) -> Result<Box<dyn Link>, Failure>;

    /// The aggregate that counts more than two billion rows.
    fn count_function(&self) -> &'static str {
        "count"
    }

    /// Which rule a row broke, by the server's error code.
    fn violation(&self, code: &str) -> Option<Violation>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    Duplicate,
    /// Of a foreign key or a check.
    Constraint,
}

pub enum Read<'a> {
    Table(&'a ServerTable),
    Query { sql: &'a str, parameters: &'a [OwnedValue], fields: &'a [Field] },
}

/// The statements that turn something off, and on again.
#[derive(Clone, Debug, Default)]
pub struct Switch {
    pub off: String,
    pub on: String,
}

/// How a column's values wait in a temporary table.
pub struct Staged {
    pub field: Field,
    /// Its type and constraints there, in which `{}` stands for its name.
    pub declared: String,
    /// What makes the column's own type of it. `{}` stands for the waiting value.
    pub expression: String,
}

/// The parts of the statements that move rows from a temporary table `s` to the table `t`.
pub struct Merge<'a> {
    pub load: &'a Load,
    pub stage: &'a str,
    pub columns: String,
    pub values: String,
    /// Each column that an upsert sets, with its value.
    pub assignments: Vec<(String, String)>,
    /// The condition on which an upsert matches rows.
    pub on: String,
}

impl Merge<'_> {
    /// What follows SET, with `prefix` before each column.
    pub fn assigning(&self, prefix: &str) -> String {
        self.assignments
            .iter()
            .map(|(column, value)| format!("{prefix}{column} = {value}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// A table that two connections can load, although it will show only with the first one's commit.
pub struct Shared {
    /// The second, which commits its own rows.
    pub link: Box<dyn Link>,
    /// The table's name until then.
    pub quoted: String,
    /// What the first runs after that.
    pub afterwards: Vec<String>,
    /// Both write the same page, which on some machines makes two slower than one.
    pub may_contend: bool,
}

/// For a table that is left out of listings. It is the same on every run, so that the next one clears away what a killed
/// one left.
pub fn hidden_name(age: &str, table: &str) -> String {
    format!("_rowferry_{age}_{:08x}", names::checksum(&table.to_lowercase()))
}

/// One connection. An error that is a row's fault has the kind `Value`.
pub trait Link: Send {
    fn wire(&mut self) -> &mut Wire;

    fn catalog(&self) -> &'static Catalog;

    /// Runs generated statements, and returns the rows that the last one changed.
    fn run(&mut self, sql: &str) -> Result<u64>;

    /// Runs a query of a few rows, with text for its `?` marks.
    fn fetch(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Record>>;

    /// Runs a user's statements inside the transaction, which they must not end.
    fn script(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<u64>;

    /// Completes a field from the catalog's record of it.
    fn refine(&self, _field: &mut Field, _record: &Record) {}

    /// The columns of a query's result. A query that could change anything is refused.
    fn query_fields(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<Vec<Field>>;

    /// Reads until the rows end or `filling` wants no more. In that case the connection is not used again.
    fn stream(&mut self, read: &Read, filling: &mut Filling) -> Result<()>;

    /// See [`crate::connect::Source::export`].
    fn export(&mut self, _table: &Verbatim, _take: &mut dyn FnMut(Vec<u8>, u64) -> Flow) -> Result<u64> {
        Err(Problem::source("its rows cannot be read undecoded"))
    }

    fn import(&mut self, _table: &Verbatim, _pieces: &mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<()> {
        Err(Problem::destination("it cannot take rows undecoded"))
    }

    /// What follows FROM in order to read the rows that a table has itself.
    fn own_rows(&self, table: &ServerTable) -> String {
        table.quoted.clone()
    }

    fn begin(&mut self) -> Result<()>;

    /// See [`crate::connect::Session::checkpoint`].
    fn checkpoint(&mut self, _is_needed: bool) -> Result<()> {
        self.commit().and_then(|()| self.begin())
    }

    /// Around a step of a package that may fail without ending the transaction.
    fn mark_step(&mut self, action: Savepoint) -> Result<()> {
        self.savepoint(action, "rowferry_step")
    }

    fn savepoint(&mut self, action: Savepoint, name: &str) -> Result<()> {
        self.run(&savepoint_sql(action, name)).map(drop)
    }

    /// Runs the checks that were put off until the end of the transaction.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    /// The last chance to refuse before anything shows.
    fn prepare_commit(&mut self) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        self.run("COMMIT").map(drop)
    }

    /// Makes a table the subject of the statements that follow, and returns the name that it goes by in this
    /// transaction. Nothing if it has been dropped.
    fn turn_to(&mut self, table: &str) -> Option<String> {
        Some(table.to_owned())
    }

    fn drop_table(&mut self, table: &ServerTable, _referring: &[ForeignKey]) -> Result<()> {
        self.run(&format!("DROP TABLE {}", table.quoted)).map(drop)
    }

    /// Empties it without firing its row triggers. Foreign keys that refer to it have been suspended.
    fn empty(&mut self, table: &ServerTable) -> Result<()>;

    /// Nothing where keys cannot be suspended one by one, and [`Link::uncheck_keys`] serves instead.
    fn key_switch(&self, key: &ForeignKey) -> Option<Switch>;

    /// Leaves all foreign keys unchecked until the load ends.
    fn uncheck_keys(&mut self) -> Result<()> {
        Ok(())
    }

    /// Prepares for a load, and returns the statements to run after it.
    fn start_load(&mut self, load: &Load) -> Result<Vec<String>>;

    /// Nothing unless this transaction has just created the table, and the server grants another connection.
    fn share(&mut self, _load: &Load) -> Result<Option<Shared>> {
        Ok(None)
    }

    /// Whether these rows can go straight into the table. Otherwise they wait in a temporary one.
    fn loads_directly(&self, load: &Load, rows: &[Batch]) -> bool;

    fn staged(&self, field: &Field) -> Staged;

    /// The temporary table's name, and the statements that create, empty and drop it.
    fn stage_sql(&self, name: &str, columns: &str) -> (String, [String; 3]);

    /// Updates the rows that match, takes those out of the temporary table, and inserts the rest.
    fn merge_sql(&self, merge: &Merge) -> [String; 3];

    /// An expression by which text differs in case, accents and trailing spaces, where by default it may not.
    fn exactly(&self, _text: &str) -> Option<String> {
        None
    }

    /// One bulk statement. Returns the number of rows stored.
    fn load(&mut self, load: &Load, rows: &[Batch]) -> Result<u64>;

    /// Moves the sequences of these columns past their highest values.
    fn advance_sequences(&mut self, table: &ServerTable, fields: &[Field]) -> Result<()>;
}

pub fn savepoint_sql(action: Savepoint, name: &str) -> String {
    match action {
        Savepoint::Set => format!("SAVEPOINT {name}"),
        Savepoint::Release => format!("RELEASE SAVEPOINT {name}"),
        Savepoint::Undo => format!("ROLLBACK TO SAVEPOINT {name}"),
    }
}

pub fn only_reads() -> Problem {
    Problem::source("a query must be one statement that returns rows and changes nothing")
        .fix("Start it with SELECT or WITH.")
}
