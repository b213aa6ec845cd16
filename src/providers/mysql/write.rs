//! LOAD DATA LOCAL, and INSERTs of many rows on a server that has turned it off. The first makes warnings of bad
//! values and duplicate keys and the second of some, so every warning is an error here.

use std::io::Write;

use bytes::Bytes;
use futures_util::StreamExt;
use mysql_async::prelude::Queryable;

use super::MySql;
use super::connection::{Connection, explain};
use crate::data::{Batch, Clock, DataType, Kind, Problem, Result, Value, days};
use crate::server::{Field, Load, tabbed};
use crate::sql::Dialect;

/// Well below the smallest `max_allowed_packet` that servers come with.
const PIECE: usize = 256 << 10;
pub const LOCAL_INFILE_IS_OFF: [&str; 3] = ["1148", "3948", "4166"];

/// What turns a value as it is sent into the column's, where it cannot be taken as it is. The data is sent as binary,
/// so that no blob is mistaken for broken text.
fn conversion(field: &Field, value: &str) -> Option<String> {
    match (field.base.as_str(), field.column.data_type) {
        ("bit", _) => Some(format!("CAST(CONV({value}, 2, 10) AS UNSIGNED)")),
        // As text, 0 would be the year 2000.
        ("year", _) => Some(format!("{value} + 0")),
        _ if field.collation.as_ref().is_some_and(|collation| collation.starts_with("utf8")) => None,
        (_, DataType::Text { .. } | DataType::Uuid) => Some(format!("CONVERT({value} USING utf8mb4)")),
        _ => None,
    }
}

/// `east` is the session's offset from UTC.
fn spell(value: Value, east: i16, out: &mut Vec<u8>) {
    match value {
        Value::Boolean(flag) => out.push(if flag { b'1' } else { b'0' }),
        Value::Binary(bytes) => tabbed::escape(bytes, out),
        Value::DateTime(date, clock) => Value::DateTime(date, Clock::shortest(clock.time)).write(out),
        Value::Zoned(date, clock, own) => {
            let (day, nanos) = days::shifted(days::day_number(date), clock.nanos(), east - own);
            days::date_of(day)
                .zip(Clock::at(nanos))
                .map_or(value, |(date, clock)| Value::DateTime(date, clock))
                .write(out);
        }
        other => other.write(out),
    }
}

/// The server's time goes by the byte, and it reads a date as well from its digits alone.
fn spell_briefly(value: Value, field: &Field, east: i16, out: &mut Vec<u8>) {
    let start = out.len();
    spell(value, east, out);
    if field.column.data_type.has_date() && matches!(value, Value::Date(_) | Value::DateTime(..)) {
        let mut end = start;
        for at in start..out.len() {
            out[end] = out[at];
            end += usize::from(!matches!(out[at], b'-' | b' ' | b':'));
        }
        out.truncate(end);
    }
}

fn literal(value: Value, east: i16, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"NULL"),
        Value::Text(text) => out.extend_from_slice(MySql.text_literal(text).as_bytes()),
        Value::Binary([]) => out.extend_from_slice(b"''"),
        Value::Binary(_) => value.write(out),
        other => {
            out.push(b'\'');
            spell(other, east, out);
            out.push(b'\'');
        }
    }
}

impl Connection {
    pub fn load_data(&mut self, load: &Load, rows: &[Batch]) -> Result<u64> {
        let (mut targets, mut conversions) = (Vec::new(), Vec::new());
        // A SET clause makes the server renumber a key of 0, unless the key is in it too.
        let has_set = load.fields.iter().any(|field| conversion(field, "").is_some());
        for (at, field) in load.fields.iter().enumerate() {
            let (name, variable) = (MySql.quote(&field.column.name), format!("@v{at}"));
            let converted =
                conversion(field, &variable).or((has_set && field.column.identity).then(|| variable.clone()));
            conversions.extend(converted.iter().map(|value| format!("{name} = {value}")));
            targets.push(if converted.is_some() { variable } else { name });
        }
        let set = if conversions.is_empty() { String::new() } else { format!(" SET {}", conversions.join(", ")) };
        let sql = format!(
            "LOAD DATA LOCAL INFILE 'rowferry' INTO TABLE {} CHARACTER SET binary ({}){set}",
            load.quoted,
            targets.join(", ")
        );
        // Whatever file the server asks for, these rows are all that it gets.
        let (pieces, mut waiting) = tokio::sync::mpsc::channel::<Bytes>(2);
        self.conn.set_infile_handler(async {
            Ok(futures_util::stream::poll_fn(move |context| waiting.poll_recv(context)).map(Ok).boxed())
        });
        let (east, conn) = (self.east, &mut self.conn);
        let feed = async move {
            for batch in rows {
                let mut left = 0..batch.rows();
                while !left.is_empty() {
                    let mut lines = Bytes::from(tabbed::lines(batch, &mut left, load, |value, field, out| {
                        spell_briefly(value, field, east, out)
                    }));
                    while !lines.is_empty() && pieces.send(lines.split_to(lines.len().min(PIECE))).await.is_ok() {}
                }
            }
            drop(pieces);
            std::future::pending().await
        };
        self.wire.wait(async {
            tokio::select! {
                loaded = conn.query_drop(sql) => loaded.map_err(|error| explain(error, Kind::Destination)),
                never = feed => never,
            }
        })?;
        let stored = self.conn.affected_rows();
        self.heed_warnings().map(|()| stored)
    }

    pub fn insert(&mut self, load: &Load, rows: &[Batch]) -> Result<u64> {
        let head = format!("INSERT INTO {} ({}) VALUES ", load.quoted, load.column_list(&MySql));
        let wrappers: Vec<String> =
            load.fields.iter().map(|field| conversion(field, "{}").unwrap_or("{}".to_owned())).collect();
        let (mut values, mut stored) = (Vec::new(), 0);
        let mut all = rows.iter().flat_map(|batch| (0..batch.rows()).map(move |row| (batch, row))).peekable();
        while let Some((batch, row)) = all.next() {
            for (at, (wrapper, source)) in wrappers.iter().zip(&load.sources).enumerate() {
                let (before, after) = wrapper.split_once("{}").unwrap_or_default();
                let _ = write!(values, "{}{before}", if at == 0 { '(' } else { ',' });
                literal(batch.get(row, *source), self.east, &mut values);
                values.extend_from_slice(after.as_bytes());
            }
            values.extend_from_slice(b"),");
            if values.len() >= PIECE || all.peek().is_none() {
                values.pop();
                self.check_packet(head.len() + values.len())?;
                stored += self.run(&format!("{head}{}", String::from_utf8_lossy(&values)))?;
                self.heed_warnings()?;
                values.clear();
            }
        }
        Ok(stored)
    }

    /// The server would close the connection on a larger statement.
    fn check_packet(&mut self, length: usize) -> Result<()> {
        if length < 4 * PIECE {
            return Ok(());
        }
        let most = self.fetch("SELECT @@max_allowed_packet", &[])?.first().and_then(|record| record.number::<usize>(0));
        match most.filter(|most| length >= *most) {
            Some(most) => {
                Err(Problem::value(format!("the row does not fit the server's max_allowed_packet of {most} bytes"))
                    .fix("Raise that, or turn local_infile on."))
            }
            None => Ok(()),
        }
    }
}
