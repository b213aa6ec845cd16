//! COPY, in binary wherever every value has a binary form, and otherwise as text.

use std::ops::Range;
use std::pin::pin;

use bytes::Bytes;
use futures_util::SinkExt;

use super::binary::Form;
use super::errors::explain;
use super::link::PostgresLink;
use super::{Postgres, catalog};
use crate::data::{Batch, Kind, Problem, Result, Slot, Value};
use crate::server::options::{CHECK_CONSTRAINTS, FIRE_TRIGGERS, TABLE_LOCK};
use crate::server::tabbed::MESSAGE;
use crate::server::{Link, Load, PartKind, tabbed};
use crate::sql::Dialect;

/// The signature, no flags, and no extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: &[u8] = b"\xff\xff";

/// Nothing if a column has no binary form, or holds a value such as `infinity` that comes as text.
fn forms(load: &Load, rows: &[Batch]) -> Option<Vec<Form>> {
    let has_text =
        |source: usize| rows.iter().flat_map(|batch| &batch.columns[source]).any(|cell| matches!(cell, Slot::Text(_)));
    let form = |(field, source): (_, &usize)| Form::of(field).filter(|form| *form == Form::Text || !has_text(*source));
    load.fields.iter().zip(&load.sources).map(form).collect()
}

/// Takes rows from the front of `rows` until they fill a message.
fn binary(batch: &Batch, rows: &mut Range<usize>, load: &Load, forms: &[Form]) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(MESSAGE + MESSAGE / 8);
    while out.len() < MESSAGE
        && let Some(row) = rows.next()
    {
        out.extend_from_slice(&(forms.len() as u16).to_be_bytes());
        for (at, (form, source)) in forms.iter().zip(&load.sources).enumerate() {
            if form.encode(batch.get(row, *source), &mut out).is_none() {
                let field = &load.fields[at];
                return Err(
                    Problem::value(format!("it is not of the type {}", field.native())).in_column(&field.column.name)
                );
            }
        }
    }
    Ok(out)
}

fn spell(value: Value, out: &mut Vec<u8>) {
    let start = out.len();
    value.write(out);
    if let Value::Binary(_) = value {
        out.splice(start..=start, *b"\\\\");
    }
}

impl PostgresLink {
    pub fn copy(&mut self, load: &Load, rows: &[Batch]) -> Result<u64> {
        let forms = forms(load, rows);
        let format = if forms.is_some() { "binary" } else { "text" };
        let sql = format!("COPY {} ({}) FROM STDIN (FORMAT {format})", load.quoted, load.column_list(&Postgres));
        let statement = self.prepared(&sql, 0)?;
        let failed = |error| explain(error, Kind::Destination, "");
        self.line.wire.wait(async {
            let mut sink = pin!(self.client.copy_in(&statement).await.map_err(failed)?);
            let framed = |frame| Bytes::from_static(if forms.is_some() { frame } else { b"" });
            sink.feed(framed(HEADER)).await.map_err(failed)?;
            for batch in rows {
                let mut left = 0..batch.rows();
                while !left.is_empty() {
                    let data = match &forms {
                        Some(forms) => binary(batch, &mut left, load, forms)?,
                        None => tabbed::lines(batch, &mut left, load, |value, _, out| spell(value, out)),
                    };
                    sink.send(data.into()).await.map_err(failed)?;
                }
            }
            sink.feed(framed(TRAILER)).await.map_err(failed)?;
            sink.finish().await.map_err(failed)
        })
    }

    pub fn apply_options(&mut self, load: &Load) -> Result<Vec<String>> {
        let (table, mut before, mut after) = (&load.table, Vec::new(), Vec::new());
        let alter = |what: String| format!("ALTER TABLE {} {what}", table.quoted);
        if load.options.flag(&TABLE_LOCK) {
            before.push(format!("LOCK TABLE {} IN EXCLUSIVE MODE", table.quoted));
        }
        for trigger in table.parts(PartKind::Trigger).filter(|_| !load.options.flag(&FIRE_TRIGGERS)) {
            let (name, when) = match trigger.details.as_str() {
                "O" => (Postgres.quote(&trigger.name), ""),
                "A" => (Postgres.quote(&trigger.name), "ALWAYS "),
                _ => continue,
            };
            before.push(alter(format!("DISABLE TRIGGER {name}")));
            after.push(alter(format!("ENABLE {when}TRIGGER {name}")));
        }
        if !load.options.flag(&CHECK_CONSTRAINTS) {
            for record in self.fetch(catalog::CONSTRAINTS, &[&table.schema, &table.name])? {
                let (name, definition) =
                    (Postgres.quote(record.text(0)), record.text(1).trim_end_matches(" NOT VALID"));
                before.push(alter(format!("DROP CONSTRAINT {name}")));
                after.push(alter(format!("ADD CONSTRAINT {name} {definition} NOT VALID")));
            }
        }
        before.iter().try_for_each(|sql| self.run(sql).map(drop)).map(|()| after)
    }
}
