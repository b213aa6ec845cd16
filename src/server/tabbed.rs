//! Rows as lines of tab-separated values with backslash escapes and `\N` for NULL, which COPY and LOAD DATA share.

use std::ops::Range;

use super::{Field, Load};
use crate::data::{Batch, Value};

/// Bytes that are sent at a time: few enough to stay in the caches of both ends.
pub const MESSAGE: usize = 63 << 10;

pub fn escape(mut bytes: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = bytes.iter().position(|byte| matches!(byte, b'\\' | b'\t' | b'\n' | b'\r')) {
        out.extend_from_slice(&bytes[..at]);
        out.extend_from_slice(match bytes[at] {
            b'\t' => b"\\t",
            b'\n' => b"\\n",
            b'\r' => b"\\r",
            _ => b"\\\\",
        });
        bytes = &bytes[at + 1..];
    }
    out.extend_from_slice(bytes);
}

/// Takes rows from the front of `rows` until they fill a message. `spell` gets every value but NULL and text.
pub fn lines(
    batch: &Batch,
    rows: &mut Range<usize>,
    load: &Load,
    spell: impl Fn(Value, &Field, &mut Vec<u8>),
) -> Vec<u8> {
    let mut out = Vec::with_capacity(MESSAGE + MESSAGE / 8);
    while out.len() < MESSAGE
        && let Some(row) = rows.next()
    {
        for (field, source) in load.fields.iter().zip(&load.sources) {
            match batch.get(row, *source) {
                Value::Null => out.extend_from_slice(b"\\N"),
                Value::Text(text) => escape(text.as_bytes(), &mut out),
                other => spell(other, field, &mut out),
            }
            out.push(b'\t');
        }
        out.pop();
        out.push(b'\n');
    }
    out
}
