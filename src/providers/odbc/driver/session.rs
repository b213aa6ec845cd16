//! One transaction. Where the database commits a new table at once, an abort drops it again.

use odbc_api::DataType as Stored;
use odbc_api::sys::TransactionCapable;

use super::super::dialect::OdbcDialect;
use super::read::parameters;
use super::write::OdbcWriter;
use super::{Link, writing};
use crate::catalog::Table;
use crate::connect::{Deliver, Endpoint, ReadSummary, Savepoint, Selection, Session, Source, Target, Writer};
use crate::data::{Cancel, Kind, OwnedValue, Problem, Result, names};
use crate::files::copy_by_spool;
use crate::sql::tokens::Lexicon;
use crate::sql::{ddl, script};

/// How one is set, let go and gone back to: in standard SQL, in that of DB2, and in that of SQL Server and Sybase.
const SAVEPOINTS: [[&str; 3]; 4] = [
    ["SAVEPOINT {}", "RELEASE SAVEPOINT {}", "ROLLBACK TO SAVEPOINT {}"],
    ["SAVEPOINT {}", "", "ROLLBACK TO SAVEPOINT {}"],
    ["SAVEPOINT {} ON ROLLBACK RETAIN CURSORS", "RELEASE SAVEPOINT {}", "ROLLBACK TO SAVEPOINT {}"],
    ["SAVE TRANSACTION {}", "", "ROLLBACK TRANSACTION {}"],
];

pub struct OdbcSession {
    pub(super) link: Link,
    savepoints: Option<[&'static str; 3]>,
    undoes_definitions: bool,
    has_changed_rows: bool,
    /// Tables that were found missing, and so are this session's if they are there when it aborts.
    missing: Vec<String>,
    made: Vec<String>,
}

impl OdbcSession {
    pub fn begin(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let mut link = Link::open(endpoint, cancel).map_err(|problem| problem.as_kind(Kind::Destination))?;
        let capable = link.connection.transaction_capable().map_err(writing)?;
        if capable == TransactionCapable::NONE {
            return Err(Problem::destination(
                "its driver has no transactions, so a failure would leave part of the rows",
            ));
        }
        link.is_writing = true;
        link.connection.set_autocommit(false).map_err(writing)?;
        let works = |forms: &[&str; 3]| {
            let tried = forms[..2]
                .iter()
                .filter(|form| !form.is_empty())
                .try_for_each(|form| link.run(&form.replace("{}", "rowferry_try")));
            link.connection.rollback().is_ok() && tried.is_ok()
        };
        let (savepoints, undoes_definitions) = (SAVEPOINTS.into_iter().find(works), capable == TransactionCapable::ALL);
        Ok(Self {
            link,
            savepoints,
            undoes_definitions,
            has_changed_rows: false,
            missing: Vec::new(),
            made: Vec::new(),
        })
    }

    /// Runs `work` so that a failure leaves nothing of it. Nothing if the database cannot do that.
    pub(super) fn tentatively<T>(&self, name: &str, work: impl FnOnce() -> Result<T>) -> Option<Result<Result<T>>> {
        let attempt = || {
            self.mark(Savepoint::Set, name)?;
            let done = work();
            if done.is_err() {
                self.mark(Savepoint::Undo, name)?;
            }
            self.mark(Savepoint::Release, name).map(|()| done)
        };
        self.savepoints.map(|_| attempt())
    }

    fn mark(&self, action: Savepoint, name: &str) -> Result<()> {
        let forms =
            self.savepoints.ok_or_else(|| Problem::destination("its database cannot undo part of a transaction"))?;
        Some(forms[action as usize])
            .filter(|form| !form.is_empty())
            .map_or(Ok(()), |form| self.link.run(&form.replace("{}", name)))
    }

    /// The database itself says which table a name means. Nothing if it has none.
    fn stored(&self, table: &str) -> Result<Option<Vec<odbc_api::ColumnDescription>>> {
        let sql = format!("SELECT * FROM {} WHERE 1 = 0", self.link.quoted_table(table)?);
        let look = || self.link.columns(&sql, &[]);
        Ok(self.tentatively("rowferry_look", look).unwrap_or_else(|| Ok(look()))?.ok())
    }

    fn refuse_to_commit(&self, what: &str) -> Result<()> {
        self.undoes_definitions.ok_or_else(|| {
            Problem::destination(format!("its database would commit at once on {what}, which could not be undone"))
        })
    }
}

impl Session for OdbcSession {
    fn describe(&mut self, table: &str) -> Result<Option<Table>> {
        let found = self.stored(table)?.map(|columns| self.link.with_rules(table, &columns).table);
        self.missing.extend(found.is_none().then(|| table.to_owned()));
        Ok(found)
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        self.execute(&ddl::create_table(&OdbcDialect, table), &[]).map(drop)
    }

    fn drop_table(&mut self, table: &str) -> Result<()> {
        self.refuse_to_commit("dropping the table").map_err(|problem| problem.fix("Use the mode truncate."))?;
        self.link.run(&format!("DROP TABLE {}", self.link.quoted_table(table)?))
    }

    fn empty(&mut self, table: &str) -> Result<()> {
        self.has_changed_rows = true;
        self.link.run(&format!("DELETE FROM {}", self.link.quoted_table(table)?))
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        let stored = self
            .stored(&target.table)?
            .ok_or_else(|| Problem::destination(format!("there is no table {}", target.table)))?;
        let own = Vec::from_iter(stored.iter().map(|column| column.name_to_string().unwrap_or_default()));
        let (finder, (mut quoted, mut types)) =
            (names::Finder::new(own.iter().map(String::as_str)), (Vec::new(), Vec::<Stored>::new()));
        for name in &target.columns {
            let at = finder
                .find(name)
                .ok_or_else(|| Problem::destination(format!("{} has no column {name}", target.table)))?;
            quoted.push(self.link.quoted(&own[at])?);
            types.push(stored[at].data_type);
        }
        let (table, marks) = (self.link.quoted_table(&target.table)?, vec!["?"; types.len()].join(", "));
        self.has_changed_rows |= !self.made.contains(&target.table);
        Ok(Box::new(OdbcWriter::new(
            self,
            &format!("INSERT INTO {table} ({}) VALUES ({marks})", quoted.join(", ")),
            types,
        )?))
    }

    fn execute(&mut self, sql: &str, values: &[OwnedValue]) -> Result<u64> {
        let (mut values, mut changed) = (values, 0);
        script::check_marks(Lexicon::Brackets.number_marks(sql, |_| String::new()).1, values.len())?;
        for statement in Lexicon::Brackets.statements(sql) {
            let starts_with =
                |words: &[&str]| Lexicon::Brackets.tokens(statement).first().is_some_and(|(first, _)| first.is(words));
            let (defines, own) = (
                starts_with(&["create", "alter", "drop", "truncate"]),
                values.split_off(..Lexicon::Brackets.number_marks(statement, |_| String::new()).1),
            );
            if starts_with(&["commit", "rollback"]) {
                return Err(script::own_transaction());
            } else if defines && self.has_changed_rows {
                self.refuse_to_commit("a change of definitions")
                    .map_err(|problem| problem.fix("Make the new tables in a run of their own."))?;
            }
            let text = if defines { self.link.in_own_words(statement)? } else { statement.to_owned() };
            let mut handle = self.link.connection.preallocate().map_err(writing)?;
            handle.execute(&text, &parameters(own.unwrap_or_default())[..]).map_err(writing)?;
            changed += handle.row_count().ok().flatten().unwrap_or(0) as u64;
            self.has_changed_rows |= !defines;
        }
        for table in std::mem::take(&mut self.missing).into_iter().filter(|_| !self.undoes_definitions) {
            self.made.extend(self.stored(&table)?.map(|_| table));
        }
        Ok(changed)
    }

    fn commit_so_far(&mut self) -> Result<()> {
        self.link.connection.commit().map_err(writing)?;
        (self.made, self.has_changed_rows) = (Vec::new(), false);
        Ok(())
    }

    fn savepoint(&mut self, action: Savepoint) -> Result<()> {
        self.mark(action, "rowferry_step")
    }

    fn as_source(&mut self) -> Option<&mut dyn Source> {
        Some(&mut self.link)
    }

    fn copy_within(&mut self, from: &Selection, to: &Target, cancel: &Cancel, prepare: Deliver) -> Result<ReadSummary> {
        copy_by_spool(self, from, to, cancel, prepare)
    }

    fn stage(&mut self) -> Result<()> {
        Ok(())
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        self.commit_so_far()
    }
}

impl Drop for OdbcSession {
    fn drop(&mut self) {
        // The run has failed already, and says why.
        let _ = self.link.connection.rollback();
        for table in self.made.iter().rev() {
            let _ = self
                .link
                .quoted_table(table)
                .and_then(|table| self.link.run(&format!("DROP TABLE {table}")))
                .map(|()| self.link.connection.commit());
        }
    }
}
