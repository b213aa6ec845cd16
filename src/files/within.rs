//! A copy between the tables of one connection, which cannot read and load at once, so the rows wait on disk.

use super::Spool;
use crate::connect::{Deliver, ReadSummary, Selection, Session, Target};
use crate::data::{Batch, Cancel, Decimal, Problem, Result, Value, parse_iso};

pub fn copy_by_spool(
    session: &mut dyn Session,
    from: &Selection,
    to: &Target,
    cancel: &Cancel,
    prepare: Deliver,
) -> Result<ReadSummary> {
    let (mut spool, width) = (Spool::new()?, to.columns.len());
    let source = session.as_source().ok_or_else(|| Problem::destination("it cannot be read while it is written"))?;
    let summary = source.read(from, cancel, &mut |batch| {
        let flow = prepare(batch)?;
        put_aside(batch, &mut spool).map(|()| flow)
    })?;
    let (mut writer, mut batch, rows, mut row) = (session.writer(to)?, Batch::default(), spool.rows, 0);
    batch.reset(width, "row");
    spool.replay(width, |column, cell| {
        let value =
            cell.map_or(Some(Value::Null), |cell| cell.split_last().and_then(|(kind, bytes)| value(*kind, bytes)));
        batch.push(column, value.ok_or_else(|| Problem::destination("a temporary file is damaged"))?);
        if column + 1 == width {
            row += 1;
            batch.end_row(row);
            if batch.is_full() || row == rows {
                writer.write(&batch)?;
                batch.reset(width, "row");
            }
        }
        Ok(())
    })?;
    writer.finish().map(|()| summary)
}

/// Each value is its standard spelling or its bytes, and a letter for its kind.
fn put_aside(batch: &Batch, spool: &mut Spool) -> Result<()> {
    let mut cell = Vec::new();
    spool.begin();
    for (row, column) in (0..batch.rows()).flat_map(|row| (0..batch.columns.len()).map(move |column| (row, column))) {
        let value = batch.get(row, column);
        cell.clear();
        if let Value::Binary(bytes) = value {
            cell.extend_from_slice(bytes)
        } else {
            value.write(&mut cell)
        }
        cell.push(match value {
            Value::Boolean(_) => b'b',
            Value::Integer(_) => b'i',
            Value::Float(_) => b'f',
            Value::Decimal(_) => b'd',
            Value::Text(_) => b't',
            Value::Binary(_) => b'x',
            Value::Null | Value::Date(_) | Value::Time(_) | Value::DateTime(..) | Value::Zoned(..) => b'm',
        });
        spool.push((!value.is_null()).then_some(&cell));
    }
    spool.keep(batch.rows())
}

fn value(kind: u8, bytes: &[u8]) -> Option<Value<'_>> {
    let text = || std::str::from_utf8(bytes).ok();
    Some(match kind {
        b'b' => Value::Boolean(text()?.parse().ok()?),
        b'i' => Value::Integer(text()?.parse().ok()?),
        b'f' => Value::Float(text()?.parse().ok()?),
        b'd' => Value::Decimal(Decimal::parse(text()?)?),
        b't' => Value::Text(text()?),
        b'x' => Value::Binary(bytes),
        _ => parse_iso(text()?)?,
    })
}
