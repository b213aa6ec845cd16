use rusqlite::types::{Assign, ToSql};
use rusqlite::{Connection, Statement, ffi};

use super::errors::writing;
use super::parents::{self, Parent};
use super::types::{Affinity, SqliteDialect};
use crate::catalog::Table;
use crate::connect::{Target, Writer};
use crate::data::{Batch, Decimal, Kind, OwnedValue, Problem, Result, Value, names, show};
use crate::sql::Dialect;
use crate::sql::script::check_marks;

/// More rows to a statement gain nothing measurable.
const ROWS_PER_INSERT: usize = 50;
/// SQLite's default limit on the parameters of a statement.
const MOST_PARAMETERS: usize = 32_766;
/// Room for the longest spelling of a number or a date.
const LONGEST_SPELLING: usize = 48;

/// Text that SQLite reads in place, without a copy.
struct InPlace<'a>(&'a [u8]);

impl ToSql for InPlace<'_> {
    #[inline(always)]
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        // SAFETY: only `Prepared::run` binds this. It binds every parameter and executes while the bytes are borrowed
        // and unmoved, and SQLite does not look at a parameter again until the statement is next executed.
        unsafe { assign.assign_text_slice(self.0, ffi::SQLITE_STATIC()) }
    }
}

/// A statement whose parameters are the cells of one or more rows.
struct Prepared<'a> {
    statement: Statement<'a>,
    /// Dates and long decimals as text. Never grows while it is bound.
    spelled: Vec<u8>,
}

impl<'a> Prepared<'a> {
    fn new(connection: &'a Connection, sql: &str) -> Result<Self> {
        let statement = connection.prepare(sql).map_err(writing)?;
        Ok(Self { spelled: Vec::with_capacity(statement.parameter_count() * LONGEST_SPELLING), statement })
    }

    fn run(&mut self, batch: &Batch, rows: std::ops::Range<usize>, columns: &[(String, Affinity)]) -> Result<usize> {
        assert_eq!(rows.len() * columns.len(), self.statement.parameter_count());
        self.spelled.clear();
        let address = self.spelled.as_ptr();
        let mut place = 0;
        for row in rows {
            for (column, (name, affinity)) in columns.iter().enumerate() {
                place += 1;
                let value = batch.get(row, column);
                let bound = match storage(value, *affinity) {
                    Stored::Null => self.statement.raw_bind_parameter(place, rusqlite::types::Null),
                    Stored::Integer(number) => self.statement.raw_bind_parameter(place, number),
                    Stored::Real(number) => self.statement.raw_bind_parameter(place, number),
                    Stored::Text(text) => self.statement.raw_bind_parameter(place, InPlace(text.as_bytes())),
                    Stored::Blob(bytes) => self.statement.raw_bind_parameter(place, bytes),
                    Stored::Spelled => {
                        let start = self.spelled.len();
                        value.write(&mut self.spelled);
                        self.statement.raw_bind_parameter(place, InPlace(&self.spelled[start..]))
                    }
                    Stored::Refused => return Err(refusal(value).at(batch.position_of(row)).in_column(name)),
                };
                bound.map_err(writing)?;
            }
        }
        assert_eq!(address, self.spelled.as_ptr(), "bound text must not move");
        self.statement.raw_execute().map_err(writing)
    }
}

enum Stored<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'a str),
    Blob(&'a [u8]),
    /// As text, in its standard spelling.
    Spelled,
    /// The column would change it.
    Refused,
}

#[inline(always)]
fn storage(value: Value<'_>, affinity: Affinity) -> Stored<'_> {
    match value {
        Value::Null => Stored::Null,
        Value::Text(text) if !matches!(affinity, Affinity::Text | Affinity::None) && is_numeric(text) => {
            Stored::Refused
        }
        Value::Text(text) => Stored::Text(text),
        Value::Integer(number) => Stored::Integer(number),
        Value::Boolean(flag) => Stored::Integer(flag.into()),
        Value::Binary(bytes) => Stored::Blob(bytes),
        Value::Float(number) if number.is_nan() => Stored::Refused,
        Value::Float(_) | Value::Decimal(_) if affinity == Affinity::Text => Stored::Spelled,
        Value::Float(number) => Stored::Real(number),
        Value::Decimal(number) => {
            let whole = || number.to_integer().filter(|_| affinity != Affinity::Real).map(Stored::Integer);
            let real = || number.to_float().map(Stored::Real);
            let short_fraction = number.scale() > 0 && number.fits(Decimal::FLOAT_DIGITS);
            let stored = if short_fraction { real() } else { whole().or_else(real) };
            stored.unwrap_or(if affinity == Affinity::None { Stored::Spelled } else { Stored::Refused })
        }
        Value::Date(_) | Value::Time(_) | Value::DateTime(..) | Value::Zoned(..) => Stored::Spelled,
    }
}

/// Whether a column with numeric affinity would turn the text into a number.
fn is_numeric(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && text.trim().parse::<f64>().is_ok()
}

#[cold]
fn refusal(value: Value) -> Problem {
    let change = match value {
        Value::Float(_) => "turn it into NULL",
        Value::Text(_) => "turn the text into a number",
        _ => "round it to a double",
    };
    Problem::value(format!("SQLite cannot hold {} in this column: it would {change}", show::quoted(&value.to_string())))
        .fix("Give the column the type text, or a decimal of more than 18 digits, which is stored as text.")
}

/// Binds as many parameters as the statement has, and returns how many that was.
pub fn bind_parameters(statement: &mut Statement, parameters: &[OwnedValue]) -> Result<usize> {
    let wanted = statement.parameter_count();
    let given = parameters.get(..wanted).unwrap_or(parameters);
    check_marks(wanted, given.len())?;
    for (index, value) in given.iter().map(OwnedValue::view).enumerate() {
        let bound = match storage(value, Affinity::None) {
            Stored::Null => Ok(()),
            Stored::Integer(number) => statement.raw_bind_parameter(index + 1, number),
            Stored::Real(number) => statement.raw_bind_parameter(index + 1, number),
            Stored::Blob(bytes) => statement.raw_bind_parameter(index + 1, bytes),
            Stored::Text(_) | Stored::Spelled | Stored::Refused => {
                statement.raw_bind_parameter(index + 1, value.to_string())
            }
        };
        bound.map_err(writing)?;
    }
    Ok(wanted)
}

/// What an upsert calls the index that it makes if the table lacks one.
pub fn helper_index(target: &Target) -> String {
    SqliteDialect.quote(&format!("rowferry upsert {}", target.table))
}

pub struct SqliteWriter<'a> {
    connection: &'a Connection,
    target: Target,
    columns: Vec<(String, Affinity)>,
    or_abort: &'static str,
    insert_one: Prepared<'a>,
    insert_many: Option<(Prepared<'a>, usize)>,
    update: Option<Prepared<'a>>,
    /// An index made for an upsert, to be dropped after it.
    helper_index: Option<String>,
    parents: Vec<Parent>,
}

impl<'a> SqliteWriter<'a> {
    pub fn new(connection: &'a Connection, table: &Table, target: &Target) -> Result<Self> {
        let finder = names::Finder::new(table.column_names());
        let declared = |name| finder.find(name).and_then(|index| table.columns[index].native.as_deref());
        let columns =
            target.columns.iter().map(|name| (name.clone(), Affinity::of(declared(name).unwrap_or_default())));
        // OR ABORT overrides a table's own ON CONFLICT IGNORE or REPLACE, which would drop rows unseen. It overrides that of
        // triggers too, so it is used only where it is needed.
        let sql = "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE AND sql LIKE '%CONFLICT%'";
        let has_policy = connection.query_row(sql, [&target.table], |row| row.get(0)).map_err(writing)?;
        let or_abort = if has_policy { "OR ABORT" } else { "" };
        let parents = if target.whole_batches || target.is_batched {
            parents::enforce(connection, target).map_err(writing)?
        } else {
            Vec::new()
        };
        let mut writer = Self {
            or_abort,
            connection,
            target: target.clone(),
            columns: columns.collect(),
            insert_one: Prepared::new(connection, &insert_sql(target, or_abort, 1))?,
            insert_many: None,
            update: None,
            helper_index: None,
            parents,
        };
        if !target.keys.is_empty() {
            writer.prepare_upsert(table)?;
        }
        Ok(writer)
    }

    /// UPDATE and then INSERT, unlike ON CONFLICT, needs no unique index and no values for the other NOT NULL columns.
    fn prepare_upsert(&mut self, table: &Table) -> Result<()> {
        let Target { columns, keys, .. } = &self.target;
        let quoted_table = SqliteDialect.quote(&table.name);
        let is_key = |name: &String| keys.iter().any(|key| columns[*key] == *name);
        let serves = |indexed: &[String]| indexed.len() >= keys.len() && indexed[..keys.len()].iter().all(is_key);
        if !serves(&table.primary_key) && !table.indexes.iter().any(|index| serves(&index.columns)) {
            let name = helper_index(&self.target);
            let on = SqliteDialect.quote_all(&mut keys.iter().map(|key| columns[*key].as_str()));
            self.connection.execute_batch(&format!("CREATE INDEX {name} ON {quoted_table} ({on})")).map_err(writing)?;
            self.helper_index = (!self.target.is_batched).then_some(name);
        }
        let pair = |index: usize| format!("{} = ?{}", SqliteDialect.quote(&columns[index]), index + 1);
        let mut set: Vec<String> = (0..columns.len()).filter(|index| !keys.contains(index)).map(pair).collect();
        if set.is_empty() {
            set.push(pair(0));
        }
        let matching: Vec<String> = keys.iter().map(|key| pair(*key)).collect();
        let sql =
            format!("UPDATE {} {quoted_table} SET {} WHERE {}", self.or_abort, set.join(", "), matching.join(" AND "));
        self.update = Some(Prepared::new(self.connection, &sql)?);
        Ok(())
    }

    fn write_rows(&mut self, batch: &Batch) -> Result<()> {
        let per_insert = ROWS_PER_INSERT.min(MOST_PARAMETERS / self.columns.len());
        if self.update.is_none() && self.insert_many.is_none() && batch.rows() >= per_insert {
            self.insert_many = Some((
                Prepared::new(self.connection, &insert_sql(&self.target, self.or_abort, per_insert))?,
                per_insert,
            ));
        }
        let mut done = 0;
        if let Some((insert, rows)) = &mut self.insert_many {
            while done + *rows <= batch.rows() {
                match insert.run(batch, done..done + *rows, &self.columns) {
                    Ok(written) if written == *rows => done += *rows,
                    Ok(_) => return Err(dropped_by_trigger().at(format!("from {}", batch.position_of(done)))),
                    // The statement left nothing behind, so its rows are tried singly to find the one at fault.
                    Err(problem) if problem.kind == Kind::Value && !self.connection.is_autocommit() => break,
                    Err(problem) => return Err(problem),
                }
            }
        }
        (done..batch.rows()).try_for_each(|row| self.write_row(batch, row).map_err(|p| self.blame(p, batch, row)))
    }

    fn write_row(&mut self, batch: &Batch, row: usize) -> Result<()> {
        let updated = self.update.as_mut().map_or(Ok(0), |update| update.run(batch, row..row + 1, &self.columns))?;
        if updated > 1 {
            return Err(Problem::value(format!("its key matches {updated} rows of the table"))
                .fix("Choose key columns that tell the rows apart."));
        }
        if updated == 0 && self.insert_one.run(batch, row..row + 1, &self.columns)? == 0 {
            return Err(dropped_by_trigger());
        }
        Ok(())
    }

    /// Adds the row's place, and its values in the columns that a constraint's message names.
    fn blame(&self, problem: Problem, batch: &Batch, row: usize) -> Problem {
        if problem.kind != Kind::Value {
            return problem;
        }
        let parent = self.parents.iter().find(|parent| problem.message == parent.mark);
        let named = |name: &str| match parent {
            Some(parent) => parent.columns.iter().any(|column| names::same(column, name)),
            None => problem.message.split(", ").any(|part| part.ends_with(&format!(".{name}"))),
        };
        let at_fault: Vec<usize> = (0..self.columns.len()).filter(|column| named(&self.columns[*column].0)).collect();
        let values = Vec::from_iter(at_fault.iter().map(|column| batch.get(row, *column).cited())).join(", ");
        let names = Vec::from_iter(at_fault.iter().map(|column| self.columns[*column].0.as_str())).join(", ");
        let explained = match parent {
            Some(Parent { table, .. }) => problem
                .reworded(format!("{values} is not a key of {table}"))
                .in_column(&names)
                .fix(format!("Copy the missing rows of {table} too, or correct the value.")),
            _ if problem.message.starts_with("UNIQUE") && !at_fault.is_empty() => problem
                .reworded(format!("{values} is already in {}", self.target.table))
                .in_column(&names)
                .fix("Remove the duplicate, or use the mode upsert to update such rows."),
            _ if problem.message.starts_with("NOT NULL") => {
                problem.fix("A new row needs a value there: map a column or a constant to it.")
            }
            _ => problem,
        };
        explained.at(batch.position_of(row))
    }
}

fn dropped_by_trigger() -> Problem {
    Problem::value("a row was not stored: a trigger discarded it, or the destination is a view")
}

fn insert_sql(target: &Target, or_abort: &str, rows: usize) -> String {
    let row = format!("({})", vec!["?"; target.columns.len()].join(","));
    let names = SqliteDialect.quote_all(&mut target.columns.iter().map(String::as_str));
    format!(
        "INSERT {or_abort} INTO {} ({names}) VALUES {}",
        SqliteDialect.quote(&target.table),
        vec![row; rows].join(",")
    )
}

impl Writer for SqliteWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        if !self.target.whole_batches {
            return self.write_rows(batch);
        }
        self.connection.execute_batch("SAVEPOINT batch").map_err(writing)?;
        let written = self.write_rows(batch);
        let end = if written.is_ok() { "RELEASE batch" } else { "ROLLBACK TO batch; RELEASE batch" };
        match self.connection.execute_batch(end) {
            Ok(()) => written,
            // A trigger has rolled the whole transaction back, so no other row may be tried.
            Err(error) => Err(written.err().unwrap_or_else(|| writing(error)).as_kind(Kind::Destination)),
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        parents::release(self.connection, &self.parents).map_err(writing)?;
        self.helper_index
            .iter()
            .try_for_each(|name| self.connection.execute_batch(&format!("DROP INDEX {name}")))
            .map_err(writing)
    }
}
