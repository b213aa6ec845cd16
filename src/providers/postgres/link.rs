use std::collections::HashMap;

use futures_util::{FutureExt, TryStreamExt};
use tokio_postgres::{Client, SimpleQueryMessage, Statement};

use super::binary::Form;
use super::errors::explain;
use super::line::Line;
use super::read::{Spelled, TEXT_FORMS, only, scale_money, with_numbered_marks};
use super::sharing::{Creation, Hidden};
use super::{LEXICON, Postgres, catalog};
use crate::catalog::Verbatim;
use crate::connect::{Flow, Savepoint};
use crate::data::{Batch, OwnedValue, Problem, Result, Value};
use crate::server::{
    Catalog, Field, Filling, ForeignKey, Link, Load, Merge, Read, Record, ServerTable, Shared, Staged, Switch, Wire,
    savepoint_sql,
};
use crate::sql::Dialect;
use crate::sql::script::{check_marks, own_transaction};

const MOST_UNCOMMITTED: usize = 100;

pub struct PostgresLink {
    // Declared before `line`, which waits for the connection to close.
    pub client: Client,
    pub prepared: HashMap<String, Statement>,
    pub line: Line,
    // Declared after `line`, since the transaction holds these tables.
    pub hidden: Hidden,
    /// What the latest script did, until rows have been loaded.
    pub created: Option<Creation>,
    /// The checkpoints that have been put off.
    pub uncommitted: usize,
}

/// Queues statements for the next request's round trip. Their answer is thrown away, so they must be optional, or in a
/// transaction, which their failure aborts.
pub fn send_ahead(client: &Client, sql: &str) {
    // The request is queued by the first poll.
    let _ = client.batch_execute(sql).now_or_never();
}

/// For a type that travels as text and whose size rounds: the same without the size.
fn unrounded(field: &Field) -> Option<String> {
    let element = field.base.trim_end_matches("[]");
    let may_round =
        Form::of(field).is_none() && ["numeric", "time", "interval"].iter().any(|kind| element.starts_with(kind));
    let bare = if element.starts_with("interval ") { "interval" } else { element };
    let unsized_type = format!("{bare}{}", &field.base[element.len()..]);
    (may_round && Postgres.portable_type(bare).is_some() && unsized_type != field.native()).then_some(unsized_type)
}

impl PostgresLink {
    pub fn prepared(&mut self, sql: &str, parameters: usize) -> Result<Statement> {
        if !self.prepared.contains_key(sql) {
            let (numbered, kind) = (with_numbered_marks(sql, parameters).0, self.line.wire.kind());
            let statement = self
                .line
                .wire
                .wait(async { self.client.prepare(&numbered).await.map_err(|error| explain(error, kind, "")) })?;
            self.prepared.retain(|known, _| !known.starts_with("COPY"));
            self.prepared.insert(sql.to_owned(), statement);
        }
        Ok(self.prepared[sql].clone())
    }

    /// The rows of statements without parameters, and the count that the last one gave.
    fn simple(&mut self, sql: &str, shown: &str) -> Result<(Vec<Record>, u64)> {
        let kind = self.line.wire.kind();
        let messages = self
            .line
            .wire
            .wait(async { self.client.simple_query(sql).await.map_err(|error| explain(error, kind, shown)) })?;
        let (mut records, mut count) = (Vec::new(), 0);
        for message in messages {
            match message {
                SimpleQueryMessage::Row(row) => {
                    records.push(Record((0..row.len()).map(|at| row.get(at).map(str::to_owned)).collect()))
                }
                SimpleQueryMessage::CommandComplete(rows) => count = rows,
                _ => {}
            }
        }
        Ok((records, count))
    }
}

impl Link for PostgresLink {
    fn wire(&mut self) -> &mut Wire {
        &mut self.line.wire
    }

    fn catalog(&self) -> &'static Catalog {
        &catalog::CATALOG
    }

    fn run(&mut self, sql: &str) -> Result<u64> {
        Ok(self.simple(sql, "")?.1)
    }

    fn fetch(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Record>> {
        if parameters.is_empty() {
            return Ok(self.simple(sql, "")?.0);
        }
        let (statement, kind) = (self.prepared(sql, parameters.len())?, self.line.wire.kind());
        let rows = async {
            let rows =
                self.client.query_raw(&statement, parameters.iter().map(|text| Spelled(Value::Text(text)))).await?;
            let record = |row: tokio_postgres::Row| async move {
                (0..row.len()).map(|at| row.try_get(at)).collect::<Result<_, _>>().map(Record)
            };
            rows.and_then(record).try_collect().await
        };
        self.line.wire.wait(async { rows.await.map_err(|error| explain(error, kind, "")) })
    }

    fn script(&mut self, sql: &str, mut parameters: &[OwnedValue]) -> Result<u64> {
        self.created = Creation::of(sql);
        let statements = LEXICON.statements(sql);
        let ends_transaction = |statement: &&str| match &LEXICON.tokens(statement)[..] {
            [(first, _), rest @ ..] if first.is(&["rollback"]) => !rest.iter().any(|(token, _)| token.is(&["to"])),
            [(first, _), (second, _), ..] if first.is(&["prepare"]) => second.is(&["transaction"]),
            tokens => tokens.first().is_some_and(|(first, _)| first.is(&["begin", "start", "commit", "end", "abort"])),
        };
        if statements.iter().any(ends_transaction) {
            return Err(own_transaction());
        }
        check_marks(with_numbered_marks(sql, parameters.len()).1, parameters.len())?;
        if parameters.is_empty() {
            return Ok(self.simple(sql, sql)?.1);
        }
        let (mut changed, kind) = (0, self.line.wire.kind());
        for statement in statements {
            let (numbered, marks) = with_numbered_marks(statement, 1);
            let given = parameters.split_off(..marks).unwrap_or_default().iter().map(|value| Spelled(value.view()));
            changed += self.line.wire.wait(async {
                self.client.execute_raw(&numbered, given).await.map_err(|error| explain(error, kind, ""))
            })?;
        }
        Ok(changed)
    }

    fn refine(&self, field: &mut Field, record: &Record) {
        scale_money(field, record.number(8));
        field.column.restated = Some(record.text(9).to_owned());
    }

    fn query_fields(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<Vec<Field>> {
        self.describe_query(sql, parameters)
    }

    fn stream(&mut self, read: &Read, filling: &mut Filling) -> Result<()> {
        self.stream_rows(read, filling)
    }

    fn export(&mut self, table: &Verbatim, take: &mut dyn FnMut(Vec<u8>, u64) -> Flow) -> Result<u64> {
        self.copy_out(&table.export, take)
    }

    fn import(&mut self, table: &Verbatim, pieces: &mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<()> {
        self.copy_in(&table.import, pieces)
    }

    fn own_rows(&self, table: &ServerTable) -> String {
        only(table)
    }

    /// Each commit waits for the disk, and each object holds a lock until then.
    fn checkpoint(&mut self, is_needed: bool) -> Result<()> {
        self.uncommitted += 1;
        if !is_needed && self.uncommitted < MOST_UNCOMMITTED {
            return Ok(());
        }
        self.uncommitted = 0;
        self.commit().and_then(|()| self.begin())
    }

    /// The transaction waits while the source is read, which a server's limit on idle ones must not end.
    fn begin(&mut self) -> Result<()> {
        self.run(&format!("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; {TEXT_FORMS}")).map(drop)
    }

    /// Only an undoing is waited for. Any other that fails aborts the transaction, which the next statement finds.
    fn savepoint(&mut self, action: Savepoint, name: &str) -> Result<()> {
        let sql = savepoint_sql(action, name);
        if action == Savepoint::Undo {
            return self.run(&sql).map(drop);
        }
        send_ahead(&self.client, &sql);
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        // By itself, a COMMIT of an aborted transaction would roll back and report no error.
        self.run("SELECT; COMMIT").map(|_| self.hidden.tables.clear())
    }

    fn settle(&mut self) -> Result<()> {
        self.run("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED").map(drop)
    }

    fn drop_table(&mut self, table: &ServerTable, _: &[ForeignKey]) -> Result<()> {
        if let Some(whole) = table.other("partition") {
            return Err(Problem::destination(format!(
                "{} is a partition of {}, which would lose it",
                table.name, whole.details
            ))
            .fix("Use the mode truncate."));
        }
        self.run(&format!("DROP TABLE {}", table.quoted)).map(drop)
    }

    fn empty(&mut self, table: &ServerTable) -> Result<()> {
        self.run(&format!("TRUNCATE {}", only(table))).map(drop)
    }

    fn key_switch(&self, key: &ForeignKey) -> Option<Switch> {
        let (table, name) = (&key.child.quoted, Postgres.quote(&key.name));
        Some(Switch {
            off: format!("ALTER TABLE {table} DROP CONSTRAINT {name}"),
            on: format!("ALTER TABLE {table} ADD CONSTRAINT {name} {}", key.definition),
        })
    }

    fn start_load(&mut self, load: &Load) -> Result<Vec<String>> {
        self.apply_options(load)
    }

    fn share(&mut self, load: &Load) -> Result<Option<Shared>> {
        self.created.take().map_or(Ok(None), |created| self.share_table(load, &created))
    }

    /// Text for money is read by the rules of a locale, and a number is not. COPY does not go under row security.
    fn loads_directly(&self, load: &Load, _: &[Batch]) -> bool {
        let is_plain =
            |field: &Field| field.base != "money" && unrounded(field).is_none() && load.default_for(field).is_none();
        load.fields.iter().all(is_plain) && load.table.other("note of policies").is_none()
    }

    fn staged(&self, field: &Field) -> Staged {
        if field.base == "money" {
            let field = Field::new(&Postgres, "", "numeric", "numeric");
            return Staged { field, declared: "numeric".to_owned(), expression: "{}::money".to_owned() };
        } else if let Some(waiting) = unrounded(field) {
            let name = Postgres.quote(&Postgres.fit_name(&format!("'{}' would round it", field.column.name)));
            let declared = format!("{waiting} CONSTRAINT {name} CHECK ({{}}::{} = {{}})", field.native());
            return Staged { field: field.clone(), declared, expression: "{}".to_owned() };
        }
        Staged { field: field.clone(), declared: field.native().to_owned(), expression: "{}".to_owned() }
    }

    fn stage_sql(&self, name: &str, columns: &str) -> (String, [String; 3]) {
        let name = format!("pg_temp.{name}");
        (
            name.clone(),
            [
                format!("CREATE TEMPORARY TABLE {name} ({columns})"),
                format!("TRUNCATE {name}"),
                format!("DROP TABLE {name}"),
            ],
        )
    }

    fn merge_sql(&self, merge: &Merge) -> [String; 3] {
        let Merge { load, stage, columns, values, on, .. } = merge;
        let (table, assignments) = (only(&load.table), merge.assigning(""));
        [
            format!("UPDATE {table} t SET {assignments} FROM {stage} s WHERE {on}"),
            format!("DELETE FROM {stage} s USING {table} t WHERE {on}"),
            format!("INSERT INTO {} ({columns}) OVERRIDING SYSTEM VALUE SELECT {values} FROM {stage} s", load.quoted),
        ]
    }

    fn load(&mut self, load: &Load, rows: &[Batch]) -> Result<u64> {
        self.created = None;
        self.copy(load, rows)
    }

    fn advance_sequences(&mut self, table: &ServerTable, fields: &[Field]) -> Result<()> {
        for field in fields.iter().filter(|field| field.column.identity && field.column.data_type.is_number()) {
            let Some(sequence) = field.default.as_deref().and_then(|default| default.strip_prefix("nextval")) else {
                continue;
            };
            // A sequence that has not been used since it was set tells where it stands only by being used.
            let sql = format!(
                "SELECT setval({sequence}, top::bigint) FROM (SELECT max({}) FROM {}) highest(top), pg_catalog.pg_sequence
                 WHERE seqrelid = {sequence} AND CASE WHEN seqincrement > 0 AND top >= seqmin
                       THEN top > COALESCE(pg_sequence_last_value({sequence}), nextval({sequence})) END",
                Postgres.quote(&field.column.name),
                table.quoted
            );
            self.run(&sql).map_err(|problem| {
                problem
                    .in_column(&field.column.name)
                    .fix("Its sequence has to move past the new keys. Grant UPDATE on it, or set keep_identity=false.")
            })?;
        }
        Ok(())
    }
}
