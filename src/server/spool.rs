//! Batches in a temporary file.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, Write};

use crate::data::{Batch, Decimal, Problem, Result, Value, parse_iso};
use crate::stream::unwritable;

pub struct Spool {
    file: BufWriter<File>,
    rows: u64,
    width: usize,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile().map_err(unwritable)?), rows: 0, width: 0 })
    }

    /// Each value is a letter for its kind, a length, and its standard spelling or its bytes.
    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        (self.rows, self.width) = (self.rows + batch.rows() as u64, batch.columns.len());
        let mut scratch = Vec::new();
        for (row, column) in (0..batch.rows()).flat_map(|row| (0..batch.columns.len()).map(move |column| (row, column)))
        {
            let value = batch.get(row, column);
            let kind = match value {
                Value::Null => b'-',
                Value::Boolean(_) => b'b',
                Value::Integer(_) => b'i',
                Value::Float(_) => b'f',
                Value::Decimal(_) => b'd',
                Value::Text(_) => b't',
                Value::Binary(_) => b'x',
                Value::Date(_) | Value::Time(_) | Value::DateTime(..) | Value::Zoned(..) => b'm',
            };
            let bytes = if let Value::Binary(bytes) = value { bytes } else { value.spell(&mut scratch).as_bytes() };
            let parts = [&[kind][..], &(bytes.len() as u32).to_le_bytes(), bytes];
            parts.iter().try_for_each(|part| self.file.write_all(part)).map_err(unwritable)?;
        }
        Ok(())
    }

    pub fn replay(self, take: &mut dyn FnMut(&Batch) -> Result<()>) -> Result<()> {
        let mut file = self.file.into_inner().map_err(|error| unwritable(error.into_error()))?;
        file.rewind().map_err(unwritable)?;
        let (mut file, mut batch, mut bytes) = (BufReader::new(file), Batch::default(), Vec::new());
        batch.reset(self.width, "row");
        for row in 1..=self.rows {
            for column in 0..self.width {
                let mut head = [0; 5];
                file.read_exact(&mut head).map_err(unwritable)?;
                let [kind, length @ ..] = head;
                bytes.resize(u32::from_le_bytes(length) as usize, 0);
                file.read_exact(&mut bytes).map_err(unwritable)?;
                batch.push(
                    column,
                    value(kind, &bytes).ok_or_else(|| Problem::destination("a temporary file is damaged"))?,
                );
            }
            batch.end_row(row);
            if batch.is_full() || row == self.rows {
                take(&batch)?;
                batch.reset(self.width, "row");
            }
        }
        Ok(())
    }
}

fn value(kind: u8, bytes: &[u8]) -> Option<Value<'_>> {
    let text = || std::str::from_utf8(bytes).ok();
    Some(match kind {
        b'-' => Value::Null,
        b'b' => Value::Boolean(text()?.parse().ok()?),
        b'i' => Value::Integer(text()?.parse().ok()?),
        b'f' => Value::Float(text()?.parse().ok()?),
        b'd' => Value::Decimal(Decimal::parse(text()?)?),
        b't' => Value::Text(text()?),
        b'x' => Value::Binary(bytes),
        _ => parse_iso(text()?)?,
    })
}
