use std::time::{Duration, Instant};

use super::connection::{Connection, parameter};
use super::script::{self, Effect};
use super::staging::{Staging, new_name};
use super::write::LOCAL_INFILE_IS_OFF;
use super::{LEXICON, MySql, catalog, read};
use crate::connect::{Role, Savepoint};
use crate::data::{Batch, Cancel, OwnedValue, Problem, Result};
use crate::server::options::{CHECK_CONSTRAINTS, TABLE_LOCK};
use crate::server::{
    Catalog, Failure, Field, Filling, ForeignKey, Link, Load, Login, Merge, PartKind, Read, Record, ServerTable,
    Shared, Staged, Switch, Wire, savepoint_sql,
};
use crate::sql::Dialect;
use crate::sql::script::{check_marks, own_transaction};

const UNCHECK_KEYS: &str = "SET foreign_key_checks = 0";
/// The last is in a comment that only MariaDB runs.
const USUAL_SETTINGS: &str =
    "SET foreign_key_checks = 1, time_zone = DEFAULT /*M!100201 , check_constraint_checks = 1 */";

/// Rows in a hidden table are committed this often, since taking them back takes as long as loading them did.
const COMMIT_HIDDEN_EVERY: Duration = Duration::from_millis(500);

pub struct MySqlLink {
    login: Login,
    /// Holds the transaction on the tables that were there.
    main: Connection,
    /// Builds the staged tables. See [`Staging`].
    side: Option<Connection>,
    on_side: bool,
    staging: Staging,
    before_step: Staging,
    has_changed_rows: bool,
    /// The transaction may hold a table that the RENAME needs.
    commits_first: bool,
    has_local_infile: bool,
    /// It only helps to load another link's hidden table.
    is_helper: bool,
    /// When hidden rows were last committed. Nothing once a step may have to be undone.
    hidden_since: Option<Instant>,
}

impl MySqlLink {
    pub fn new(main: Connection, login: &Login) -> Self {
        let (side, on_side, staging, before_step, has_changed_rows, commits_first) = Default::default();
        Self {
            login: login.clone(),
            main,
            side,
            on_side,
            staging,
            before_step,
            has_changed_rows,
            commits_first,
            has_local_infile: true,
            is_helper: false,
            hidden_since: Some(Instant::now()),
        }
    }

    fn current(&mut self) -> &mut Connection {
        self.side.as_mut().filter(|_| self.on_side).unwrap_or(&mut self.main)
    }

    fn with_side<T>(&mut self, work: impl FnOnce(&mut Staging, &mut Connection) -> Result<T>) -> Result<T> {
        let cancel = self.main.wire.cancel.clone();
        let mut side =
            match self.side.take() {
                Some(side) => side,
                None => Connection::open(&self.login, Wire::new(Role::Destination, &cancel)?).map_err(|failure| {
                    match failure {
                        Failure::Other(problem) => problem,
                        _ => Problem::destination("the second connection, which a new table needs, was refused"),
                    }
                })?,
            };
        side.wire.cancel = cancel;
        work(&mut self.staging, self.side.insert(side))
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ?";
        Ok(self.staging.is_created(name)
            || (!self.staging.is_dropped(name) && !self.main.fetch(sql, &[name])?.is_empty()))
    }

    fn statement(&mut self, statement: &str, parameters: &[OwnedValue]) -> Result<u64> {
        let effect = script::effect(statement);
        match &effect {
            Effect::EndsTransaction => return Err(own_transaction()),
            Effect::CreatesTable { name, unless_there } => match self.has_table(name)? {
                true if *unless_there => return Ok(0),
                true => return Err(Problem::destination(format!("the table {name} exists already"))),
                false => self.with_side(|staging, side| staging.create(side, name))?,
            },
            Effect::DropsTable { name, if_there } => {
                return match self.has_table(name)? {
                    true => self.with_side(|staging, side| staging.drop_table(side, name, &[])).map(|()| 0),
                    false if *if_there => Ok(0),
                    false => Err(Problem::destination(format!("there is no table called {name}"))),
                };
            }
            Effect::Commits | Effect::Undoable => {}
        }
        let sql = self.redirect(statement);
        if !self.on_side && effect == Effect::Commits && (self.has_changed_rows || !self.staging.is_empty()) {
            return Err(Problem::usage("MySQL would commit half of the work at this statement")
                .fix("Give it a step of its own."));
        }
        self.has_changed_rows |= !self.on_side && effect == Effect::Undoable;
        self.commits_first |= !self.on_side;
        let ran = self.current().run_with(&sql, parameters.iter().map(|value| parameter(value.view())).collect());
        ran.map_err(|problem| self.with_own_names(problem))
    }

    /// Turns to the connection that the statement belongs on.
    fn redirect(&mut self, statement: &str) -> String {
        let sql;
        (sql, self.on_side) = script::redirected(statement, &self.staging);
        sql
    }

    fn with_own_names(&self, problem: Problem) -> Problem {
        let message = self
            .staging
            .created
            .iter()
            .fold(problem.message.clone(), |text, table| text.replace(&new_name(table), table));
        problem.reworded(message)
    }

    fn require_transactions(&mut self, table: &ServerTable) -> Result<()> {
        self.has_changed_rows |= !self.on_side;
        table.other("engine without transactions").filter(|_| !self.on_side).map_or(Ok(()), |engine| {
            Err(Problem::destination(format!(
                "{} is a {} table, in which a failed copy could not be undone",
                table.name, engine.details
            ))
            .fix("Use the mode replace, or ALTER TABLE … ENGINE=InnoDB first."))
        })
    }
}

impl Link for MySqlLink {
    fn wire(&mut self) -> &mut Wire {
        &mut self.main.wire
    }

    fn catalog(&self) -> &'static Catalog {
        &catalog::CATALOG
    }

    fn run(&mut self, sql: &str) -> Result<u64> {
        self.current().run(sql).map_err(|problem| self.with_own_names(problem))
    }

    fn fetch(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Record>> {
        self.current().fetch(sql, parameters)
    }

    fn script(&mut self, sql: &str, mut parameters: &[OwnedValue]) -> Result<u64> {
        let marks = |sql| LEXICON.number_marks(sql, |_| String::new()).1;
        check_marks(marks(sql), parameters.len())?;
        let run = |statement| self.statement(statement, parameters.split_off(..marks(statement)).unwrap_or_default());
        script::statements(sql).into_iter().map(run).sum()
    }

    fn refine(&self, field: &mut Field, record: &Record) {
        read::refine(field);
        let clause = |word: &str, value: &Option<String>| {
            value.as_ref().map(|value| format!(" {word} {value}")).unwrap_or_default()
        };
        let (null, comment) = (if field.column.not_null { " NOT NULL" } else { " NULL" }, record.get(8));
        let comment = comment.map(|text| if text == "''" { String::new() } else { format!(" COMMENT {text}") });
        field.column.restated = comment
            .map(|comment| clause("COLLATE", &field.collation) + null + &clause("DEFAULT", &field.default) + &comment);
    }

    fn query_fields(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<Vec<Field>> {
        let sql = self.redirect(sql);
        self.current().describe_query(&sql, parameters)
    }

    fn stream(&mut self, read: &Read, filling: &mut Filling) -> Result<()> {
        self.commits_first |= !self.on_side;
        let Read::Query { sql, parameters, fields } = *read else { return self.current().stream(read, filling) };
        let sql = &self.redirect(sql);
        self.current().stream(&Read::Query { sql, parameters, fields }, filling)
    }

    /// With autocommit off, one begins by itself.
    fn begin(&mut self) -> Result<()> {
        (self.on_side, self.has_changed_rows, self.commits_first) = (false, false, false);
        Ok(())
    }

    fn savepoint(&mut self, action: Savepoint, name: &str) -> Result<()> {
        let is_hidden = action == Savepoint::Release && (self.on_side || self.is_helper);
        let due = self.hidden_since.as_mut().filter(|since| is_hidden && since.elapsed() >= COMMIT_HIDDEN_EVERY);
        let sql = due.map_or_else(
            || savepoint_sql(action, name),
            |since| {
                *since = Instant::now();
                "COMMIT".to_owned()
            },
        );
        self.run(&sql).map(drop)
    }

    fn mark_step(&mut self, action: Savepoint) -> Result<()> {
        self.hidden_since = None;
        if let Some(side) = &mut self.side {
            // The rows of a step that ends well are safe in a hidden table, and those of one that fails are pending.
            side.run(&format!("{}; {USUAL_SETTINGS}", if action == Savepoint::Undo { "ROLLBACK" } else { "COMMIT" }))?;
        }
        self.on_side = false;
        self.savepoint(action, "rowferry_step")?;
        match action {
            Savepoint::Set => self.before_step = self.staging.clone(),
            Savepoint::Undo if let Some(side) = &mut self.side => self.staging.undo(side, self.before_step.clone())?,
            Savepoint::Undo | Savepoint::Release => {}
        }
        self.run(USUAL_SETTINGS).map(drop)
    }

    fn prepare_commit(&mut self) -> Result<()> {
        self.staging.check()?;
        self.side.iter_mut().try_for_each(|side| side.run("COMMIT; SET lock_wait_timeout = 60").map(drop))
    }

    /// The RENAME can be taken back and the COMMIT cannot, so it goes first where it can.
    fn commit(&mut self) -> Result<()> {
        if self.commits_first || self.staging.is_empty() {
            self.main.run("COMMIT")?;
        }
        if self.staging.is_empty() {
            return Ok(());
        }
        self.with_side(|staging, side| staging.swap(side, false))?;
        if let Err(problem) = self.main.run("COMMIT") {
            return self.with_side(|staging, side| staging.swap(side, true)).and(Err(problem));
        }
        // The work is done. What this leaves is hidden, and the next run on that table drops it.
        let _ = self.with_side(Staging::drop_retired);
        Ok(())
    }

    fn turn_to(&mut self, table: &str) -> Option<String> {
        self.on_side = self.staging.is_created(table);
        if self.on_side { Some(new_name(table)) } else { (!self.staging.is_dropped(table)).then(|| table.to_owned()) }
    }

    fn drop_table(&mut self, table: &ServerTable, referring: &[ForeignKey]) -> Result<()> {
        self.commits_first |= table.parts(PartKind::Foreign).next().is_some();
        let name = if self.on_side { &table.table.name } else { &table.name };
        self.with_side(|staging, side| staging.drop_table(side, name, referring))
    }

    /// TRUNCATE would commit.
    fn empty(&mut self, table: &ServerTable) -> Result<()> {
        self.require_transactions(table)?;
        if let Some(trigger) = table.parts(PartKind::Trigger).find(|trigger| trigger.details == "DELETE") {
            return Err(Problem::destination(format!("emptying {} would fire its trigger {} for every row", table.name, trigger.name))
                .fix("If that is wanted, DELETE in a SQL step and append. Otherwise drop the trigger, or use the mode replace."));
        }
        // Only a login with rights on the whole database is told that a table is missing, and sees every key.
        let sees_all =
            self.run("SELECT 1 FROM _rowferry_absent").is_err_and(|problem| problem.code.as_deref() == Some("1146"));
        if !sees_all && !self.fetch(&format!("SELECT 1 FROM {} LIMIT 1", table.quoted), &[])?.is_empty() {
            return Err(Problem::destination(format!(
                "a table that this login cannot see may refer to {}",
                table.name
            ))
            .fix("Ask for SELECT on the whole database, or use the mode upsert."));
        }
        self.run(&format!("{UNCHECK_KEYS}; DELETE FROM {}; {USUAL_SETTINGS}", table.quoted)).map(drop)
    }

    fn key_switch(&self, _: &ForeignKey) -> Option<Switch> {
        None
    }

    fn uncheck_keys(&mut self) -> Result<()> {
        self.run(UNCHECK_KEYS).map(drop)
    }

    fn start_load(&mut self, load: &Load) -> Result<Vec<String>> {
        if !load.is_being_built {
            self.require_transactions(&load.table)?;
        }
        if load.fields.iter().any(|field| field.base == "timestamp") {
            let zone = self.current().fixed_zone();
            self.run(&zone)?;
        }
        if !load.options.flag(&CHECK_CONSTRAINTS) {
            self.run(&format!("{UNCHECK_KEYS} /*M!100201 , check_constraint_checks = 0 */"))?;
        }
        if load.options.flag(&TABLE_LOCK) {
            // LOCK TABLES would commit. Locking every row and gap keeps writers out as well.
            self.run(&format!("SELECT count(*) FROM {} FOR UPDATE", load.quoted))?;
        }
        Ok(vec![USUAL_SETTINGS.to_owned()])
    }

    /// The COMMIT ends any snapshot that would hide the other connection's rows.
    fn share(&mut self, load: &Load) -> Result<Option<Shared>> {
        if !self.on_side {
            return Ok(None);
        }
        let opened = Connection::open(&self.login, Wire::new(Role::Destination, &self.main.wire.cancel)?);
        Ok(opened.ok().map(|connection| {
            let mut link = Self::new(connection, &self.login);
            link.is_helper = true;
            Shared {
                link: Box::new(link),
                quoted: load.quoted.clone(),
                afterwards: vec!["COMMIT".to_owned()],
                may_contend: true,
            }
        }))
    }

    fn loads_directly(&self, load: &Load, _: &[Batch]) -> bool {
        load.fields.iter().all(|field| load.default_for(field).is_none())
    }

    fn staged(&self, field: &Field) -> Staged {
        let collation = field.collation.as_ref().map(|name| format!(" COLLATE {name}")).unwrap_or_default();
        Staged {
            field: field.clone(),
            declared: format!("{}{collation} NULL", field.native()),
            expression: "{}".to_owned(),
        }
    }

    fn stage_sql(&self, name: &str, columns: &str) -> (String, [String; 3]) {
        let name = format!("_{name}");
        let create = format!("CREATE TEMPORARY TABLE {name} ({columns}) ENGINE=InnoDB");
        let drop = format!("DROP TEMPORARY TABLE IF EXISTS {name}");
        (name.clone(), [format!("{drop}; {create}"), format!("{drop}; {create}"), drop])
    }

    fn merge_sql(&self, merge: &Merge) -> [String; 3] {
        let Merge { load: Load { quoted: table, .. }, stage, columns, values, on, .. } = merge;
        [
            format!("UPDATE {table} t JOIN {stage} s ON {on} SET {}", merge.assigning("t.")),
            format!("DELETE s FROM {stage} s JOIN {table} t ON {on}"),
            format!("INSERT INTO {table} ({columns}) SELECT {values} FROM {stage} s"),
        ]
    }

    fn exactly(&self, text: &str) -> Option<String> {
        Some(format!("CAST({text} AS BINARY)"))
    }

    fn load(&mut self, load: &Load, rows: &[Batch]) -> Result<u64> {
        let loaded = if self.has_local_infile {
            self.current().load_data(load, rows)
        } else {
            self.current().insert(load, rows)
        };
        match loaded {
            Err(problem)
                if self.has_local_infile
                    && problem.code.as_deref().is_some_and(|code| LOCAL_INFILE_IS_OFF.contains(&code)) =>
            {
                self.has_local_infile = false;
                self.load(load, rows)
            }
            other => other.map_err(|problem| self.with_own_names(problem)),
        }
    }

    /// AUTO_INCREMENT moves by itself. MariaDB's sequences do not, and SETVAL never moves one back.
    fn advance_sequences(&mut self, table: &ServerTable, fields: &[Field]) -> Result<()> {
        for field in fields {
            let Some(sequence) =
                field.default.as_deref().and_then(|default| default.strip_prefix("nextval(")?.strip_suffix(')'))
            else {
                continue;
            };
            let highest =
                self.fetch(&format!("SELECT max({}) FROM {}", MySql.quote(&field.column.name), table.quoted), &[])?;
            if let Some(highest) = highest.first().and_then(|record| record.number::<i64>(0)) {
                self.run(&format!("SELECT SETVAL({sequence}, {highest})"))?;
            }
        }
        Ok(())
    }
}

impl Drop for MySqlLink {
    fn drop(&mut self) {
        if self.staging.created.is_empty() {
            return;
        }
        // Both connections may be busy or hold the hidden tables, so they end first, and a fresh one tidies up.
        self.side.take();
        self.main.kill();
        (self.main.wire.cancel, self.main.wire.abandoned) = (Cancel::default(), false);
        // What this cannot drop is hidden, and the next run on that table drops it.
        let _ = self.with_side(|staging, side| {
            side.run("SET lock_wait_timeout = 30")?;
            staging.undo(side, Staging::default())
        });
    }
}
