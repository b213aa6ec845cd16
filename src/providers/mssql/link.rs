use std::time::Duration;

use tiberius::ColumnData;

use super::connect::Client;
use super::errors::explain;
use super::read::{borrowed, numbered, parameters};
use super::{LEXICON, SqlServer, catalog, values, write};
use crate::connect::Savepoint;
use crate::data::{Batch, DataType, Limit, OwnedValue, Problem, Result, Value};
use crate::server::options::{CHECK_CONSTRAINTS, FIRE_TRIGGERS};
use crate::server::{
    Catalog, Field, Filling, ForeignKey, Link, Load, Merge, PartKind, Read, Record, ServerTable, Staged, Switch, Wire,
};
use crate::sql::Dialect;
use crate::sql::script::{check_marks, own_transaction};
use crate::sql::tokens::Token;

pub struct SqlServerLink {
    pub client: Client,
    pub wire: Wire,
    pub is_babelfish: bool,
    /// What turns IDENTITY_INSERT off for the one table that has it on. No rollback does.
    pub end_identity: Option<String>,
}

impl SqlServerLink {
    /// The rows of the last result. Without parameters it is a plain batch, whose settings and temporary tables last.
    fn batch(&mut self, sql: &str, parameters: &[ColumnData], is_users: bool) -> Result<Vec<Record>> {
        let (kind, client) = (self.wire.kind(), &mut self.client);
        let results = self.wire.wait(async {
            let parameters = borrowed(parameters);
            let started = if parameters.is_empty() {
                client.simple_query(sql).await
            } else {
                client.query(sql, &parameters).await
            };
            async { started?.into_results().await }.await.map_err(|error| explain(error, kind, is_users))
        });
        let text = |(_, data)| {
            values::decode(data, &mut String::new()).filter(|value| !value.is_null()).map(|value| value.to_string())
        };
        Ok(results?.last().into_iter().flatten().map(|row| Record(row.cells().map(text).collect())).collect())
    }

    fn end_identity_insert(&mut self) -> Result<()> {
        self.end_identity.take().into_iter().try_for_each(|sql| self.run(&sql).map(drop))
    }

    /// Babelfish's SET does nothing for a name with a space or a dot, since it puts the name into a setting unquoted.
    fn identity_insert(&self, table: &ServerTable, state: &str) -> String {
        let names = [&table.name, &table.schema];
        if self.is_babelfish && names.iter().any(|name| name.contains([' ', '.'])) {
            let [name, schema] = names.map(|name| name.to_lowercase().replace('"', "\"\""));
            let value = SqlServer.text_literal(&format!("{}.\"{name}\".\"{schema}\"", state.to_lowercase()));
            return format!("SELECT set_config('babelfishpg_tsql.identity_insert', {value}, 'false')");
        }
        format!("SET IDENTITY_INSERT {} {state}", table.quoted)
    }
}

/// The batches of a script, which tools part with lines that say GO.
pub fn batches(sql: &str) -> Vec<&str> {
    let is_alone = |start: usize, end: usize| {
        sql[..start]
            .rsplit('\n')
            .next()
            .into_iter()
            .chain(sql[end..].split('\n').next())
            .all(|rest| rest.trim().is_empty())
    };
    let (mut batches, mut from) = (Vec::new(), 0);
    for (_, place) in
        LEXICON.tokens(sql).into_iter().filter(|(token, place)| token.is(&["go"]) && is_alone(place.start, place.end))
    {
        batches.push(&sql[from..place.start]);
        from = place.end;
    }
    batches.into_iter().chain([&sql[from..]]).filter(|batch| !batch.trim().is_empty()).collect()
}

pub fn ends_transaction(batch: &str) -> bool {
    let tokens: Vec<Token> = LEXICON.tokens(batch).into_iter().map(|(token, _)| token).collect();
    let defines_routine = tokens.first().is_some_and(|first| first.is(&["create", "alter"]))
        && tokens.iter().take(4).any(|token| token.is(&["proc", "procedure", "trigger"]));
    !defines_routine && tokens.iter().any(|token| token.is(&["commit", "rollback", "tran", "transaction"]))
}

impl Link for SqlServerLink {
    fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    fn catalog(&self) -> &'static Catalog {
        &catalog::CATALOG
    }

    /// A statement whose count matters selects it.
    fn run(&mut self, sql: &str) -> Result<u64> {
        Ok(self.batch(sql, &[], false)?.first().and_then(|record| record.number(0)).unwrap_or(0))
    }

    fn fetch(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Record>> {
        let parameters: Vec<ColumnData> =
            parameters.iter().filter_map(|text| values::natural(Value::Text(text))).collect();
        self.batch(&numbered(sql).0, &parameters, false)
    }

    fn script(&mut self, sql: &str, mut given: &[OwnedValue]) -> Result<u64> {
        check_marks(numbered(sql).1, given.len())?;
        let (batches, mut changed) = (batches(sql), 0);
        if batches.iter().any(|batch| ends_transaction(batch)) {
            return Err(own_transaction());
        }
        self.end_identity_insert()?;
        for (batch, marks) in batches.into_iter().map(numbered) {
            self.batch(&batch, &parameters(given.split_off(..marks).unwrap_or_default())?, true)?;
            let state = self.fetch("SELECT ROWCOUNT_BIG(), @@TRANCOUNT", &[])?.pop().unwrap_or_default();
            if state.text(1) != "1" {
                self.wire.abandoned = true;
                return Err(Problem::destination(
                    "a procedure that the SQL calls ended the transaction, or left one of its own open",
                ));
            }
            changed += state.number(0).unwrap_or(0);
        }
        Ok(changed)
    }

    fn refine(&self, field: &mut Field, record: &Record) {
        let column = &mut field.column;
        let collation = field.collation.as_ref().map(|name| format!(" COLLATE {name}")).unwrap_or_default();
        // ALTER COLUMN allows NULL unless told otherwise, whatever the session's settings.
        column.restated = (record.text(9) == "0").then(|| collation + if column.not_null { " NOT NULL" } else { "" });
        column.native_is_local |= field.base == "rowversion";
        if let ("varchar" | "char" | "text", DataType::Text { length }, Some(page)) =
            (field.base.as_str(), column.data_type, record.number(8))
        {
            column.limits.push(Limit::CodePage { page, bytes: length });
        }
        if self.is_babelfish {
            column.limits.extend(matches!(column.data_type, DataType::Text { .. }).then_some(Limit::NoNul));
            // It shows a literal with PostgreSQL's cast, which it cannot read back.
            if let Some(default) = &mut field.default
                && let Some(end) = default.rfind("'::").filter(|_| default.starts_with('\''))
            {
                default.truncate(end + 1);
            }
        }
    }

    fn query_fields(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<Vec<Field>> {
        self.describe_query(sql, parameters)
    }

    fn stream(&mut self, read: &Read, filling: &mut Filling) -> Result<()> {
        self.stream_rows(read, filling)
    }

    fn begin(&mut self) -> Result<()> {
        self.run("BEGIN TRANSACTION").map(drop)
    }

    /// A savepoint cannot be released, and a rollback goes to the latest of its name.
    fn savepoint(&mut self, action: Savepoint, name: &str) -> Result<()> {
        match action {
            Savepoint::Set => self.run(&format!("SAVE TRANSACTION {name}")).map(drop),
            Savepoint::Release => Ok(()),
            // Some errors end the whole transaction, after which each statement would commit by itself.
            Savepoint::Undo => {
                self.run(&format!("ROLLBACK TRANSACTION {name}")).map(drop).inspect_err(|_| self.wire.abandoned = true)
            }
        }
    }

    fn commit(&mut self) -> Result<()> {
        self.run("COMMIT TRANSACTION").map(drop)
    }

    fn empty(&mut self, table: &ServerTable) -> Result<()> {
        self.run(&format!("TRUNCATE TABLE {}", table.quoted)).map(drop)
    }

    /// NOCHECK would not do: neither TRUNCATE nor DROP takes a table that any key refers to.
    fn key_switch(&self, key: &ForeignKey) -> Option<Switch> {
        let (table, name) = (&key.child.quoted, SqlServer.quote(&key.name));
        let [own, theirs] =
            [&key.child, &key.parent].map(|side| SqlServer.quote_all(&mut side.columns.iter().map(String::as_str)));
        let unchecked = if key.trusted { "" } else { " WITH NOCHECK" };
        let disabled =
            if key.enforced { String::new() } else { format!("; ALTER TABLE {table} NOCHECK CONSTRAINT {name}") };
        Some(Switch {
            off: format!("ALTER TABLE {table} DROP CONSTRAINT {name}"),
            on: format!(
                "ALTER TABLE {table}{unchecked} ADD CONSTRAINT {name} FOREIGN KEY ({own}) REFERENCES {} ({theirs}) {}{disabled}",
                key.parent.quoted, key.definition
            ),
        })
    }

    fn start_load(&mut self, load: &Load) -> Result<Vec<String>> {
        let (table, mut switches) = (&load.table, Vec::new());
        self.end_identity_insert()?;
        if load.fields.iter().any(|field| field.column.identity) {
            self.run(&self.identity_insert(table, "ON")).map_err(|problem| {
                problem
                    .fix("Keeping the source's keys needs the right to alter the table. keep_identity=false does not.")
            })?;
            self.end_identity = Some(format!(
                "IF OBJECT_ID({}) IS NOT NULL {}",
                SqlServer.text_literal(&table.quoted),
                self.identity_insert(table, "OFF")
            ));
        }
        if !load.options.flag(&FIRE_TRIGGERS) {
            let enabled = table.parts(PartKind::Trigger).filter(|trigger| trigger.details.is_empty());
            switches.extend(enabled.map(|trigger| ("DISABLE TRIGGER", "ENABLE TRIGGER", trigger.name.clone())));
        }
        if !load.options.flag(&CHECK_CONSTRAINTS) {
            let enforced = self.fetch(catalog::CONSTRAINTS, &[&table.schema, &table.name])?;
            switches.extend(
                enforced.iter().map(|record| ("NOCHECK CONSTRAINT", "CHECK CONSTRAINT", record.text(0).to_owned())),
            );
        }
        let alter = |what: &str, name: &str| format!("ALTER TABLE {} {what} {}", table.quoted, SqlServer.quote(name));
        switches.iter().map(|(off, on, name)| self.run(&alter(off, name)).map(|_| alter(on, name))).collect()
    }

    fn loads_directly(&self, load: &Load, rows: &[Batch]) -> bool {
        write::loads_directly(load, rows, self.is_babelfish)
    }

    fn staged(&self, field: &Field) -> Staged {
        write::staged(field, self.is_babelfish)
    }

    fn stage_sql(&self, name: &str, columns: &str) -> (String, [String; 3]) {
        let name = format!("#{name}");
        (
            name.clone(),
            [
                format!("CREATE TABLE {name} ({columns}, place bigint IDENTITY(1,1))"),
                format!("TRUNCATE TABLE {name}"),
                format!("DROP TABLE {name}"),
            ],
        )
    }

    fn merge_sql(&self, merge: &Merge) -> [String; 3] {
        write::merge_sql(merge, self.is_babelfish)
    }

    fn exactly(&self, text: &str) -> Option<String> {
        Some(format!("CONVERT(varbinary(max), CONVERT(nvarchar(max), {text}))"))
    }

    fn load(&mut self, load: &Load, rows: &[Batch]) -> Result<u64> {
        self.load_rows(load, rows)
    }

    /// An identity moves by itself. A sequence that a default draws on does not.
    fn advance_sequences(&mut self, table: &ServerTable, fields: &[Field]) -> Result<()> {
        for field in fields {
            let default = field.default.as_deref().unwrap_or_default().trim_matches(['(', ')']);
            let Some(sequence) = default.strip_prefix("NEXT VALUE FOR ") else { continue };
            let sql = format!(
                "SELECT highest + 1 FROM (SELECT CONVERT(decimal(38,0), max({})) FROM {}) t(highest), sys.sequences
                 WHERE object_id = OBJECT_ID(?) AND CONVERT(decimal(38,0), increment) > 0 AND highest >= CONVERT(decimal(38,0), current_value)",
                SqlServer.quote(&field.column.name),
                table.quoted
            );
            for next in self.fetch(&sql, &[sequence])? {
                self.run(&format!("ALTER SEQUENCE {sequence} RESTART WITH {}", next.text(0)))?;
            }
        }
        Ok(())
    }
}

impl Drop for SqlServerLink {
    /// Closing the connection ends its work and its transaction. A server that is busy notices an attention sooner,
    /// though tiberius may never see the answer.
    fn drop(&mut self) {
        if self.wire.abandoned {
            self.wire.at_most(Duration::from_millis(30), self.client.cancel_query());
        }
    }
}
