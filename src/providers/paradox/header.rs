//! The start of a table's file: its blocks, its code page and its fields.

use super::damaged;
use super::fields::{Field, Form};
use crate::data::{Problem, Result};

const VERSION_4: u8 = 5;
const VERSION_7: u8 = 12;
/// In place of the first key of an encrypted table, since version 4.
const SEE_SECOND_KEY: u32 = 0xff00_ff00;

pub struct Header {
    pub record_length: usize,
    pub length: u64,
    pub block_length: usize,
    pub records: u64,
    pub first_block: u16,
    /// The first so many fields are the primary key.
    pub key_fields: usize,
    pub code_page: Option<u16>,
    pub fields: Vec<Field>,
}

pub fn word(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

pub fn long(bytes: &[u8], at: usize) -> u32 {
    u32::from(word(bytes, at)) | u32::from(word(bytes, at + 2)) << 16
}

/// It has no magic number, but few files have these in their places.
pub fn is_plausible(head: &[u8]) -> bool {
    head.len() >= 0x58
        && word(head, 0) > 0
        && matches!(head[4], 0 | 2)
        && (1..=32).contains(&head[5])
        && (1..=255).contains(&word(head, 0x21))
        && (3..=15).contains(&head[0x39])
}

impl Header {
    /// `bytes` are the file's first, and no fewer than its header has.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let head = bytes.get(..4).and_then(|_| bytes.get(..word(bytes, 2).into())).filter(|head| is_plausible(head));
        let (head, short) = (head.ok_or_else(|| damaged("it has no header"))?, || damaged("its header is cut short"));
        let (version, count) = (head[0x39], usize::from(word(head, 0x21)));
        let start = if version >= VERSION_4 { 0x78 } else { 0x58 };
        let kinds = head.get(start..start + 2 * count).ok_or_else(short)?;
        let key = Some(long(head, 0x25))
            .filter(|key| *key != SEE_SECOND_KEY || version < VERSION_4)
            .unwrap_or_else(|| long(head, 0x5c));
        if key != 0 {
            return Err(Problem::source("the table is encrypted").fix("Take its password off in Paradox."));
        }
        // Between the fields' kinds and their names lie a pointer for each and for the table, and the table's name.
        let names =
            head.get(start + 6 * count + 4 + if version >= VERSION_7 { 261 } else { 79 }..).ok_or_else(short)?;
        let (mut names, mut end, mut fields) = (names.split(|byte| *byte == 0), 0, Vec::new());
        for [kind, size] in kinds.as_chunks().0 {
            let (form, length) = Form::of(*kind, *size)
                .ok_or_else(|| damaged(format!("a field has the type {kind} and the size {size}")))?;
            fields.push(Field { name: names.next().ok_or_else(short)?.to_vec(), form, place: end..end + length });
            end += length;
        }
        (end <= word(head, 0).into()).ok_or_else(|| damaged("its fields do not add up to its records"))?;
        Ok(Self {
            record_length: word(head, 0).into(),
            length: head.len() as u64,
            block_length: usize::from(head[5]) << 10,
            records: long(head, 6).into(),
            first_block: word(head, 0x0e),
            key_fields: if head[4] == 0 { usize::from(word(head, 0x23)).min(count) } else { 0 },
            code_page: (version >= VERSION_4).then(|| word(head, 0x6a)),
            fields,
        })
    }
}
