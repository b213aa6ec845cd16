//! The start of a table's file: its size, its code page and its fields.

use std::io::Read;

use super::damaged;
use super::fields::{Field, Form};
use crate::data::{Problem, Result};
use crate::stream::Charset;

const ENTRY: usize = 32;
const FIELDS_END: u8 = 0x0d;
const IS_NULLABLE: u8 = 2;
const IS_BINARY: u8 = 4;

/// The language drivers of each code page.
const CODE_PAGES: [(u16, &[u8]); 22] = [
    (437, &[0x01, 0x09, 0x0b, 0x0d, 0x0f, 0x11, 0x15, 0x18, 0x19, 0x1b]),
    (850, &[0x02, 0x0a, 0x0e, 0x10, 0x12, 0x14, 0x16, 0x1a, 0x1d, 0x25, 0x37]),
    (1252, &[0x03, 0x57, 0x58, 0x59]),
    (865, &[0x08, 0x17, 0x66]),
    (932, &[0x13, 0x7b]),
    (863, &[0x1c, 0x6c]),
    (852, &[0x1f, 0x22, 0x23, 0x40, 0x64, 0x87]),
    (860, &[0x24]),
    (866, &[0x26, 0x65]),
    (936, &[0x4d, 0x7a]),
    (949, &[0x4e, 0x79]),
    (950, &[0x4f, 0x78]),
    (874, &[0x50, 0x7c]),
    (861, &[0x67]),
    (737, &[0x6a, 0x86]),
    (857, &[0x6b, 0x88]),
    (1255, &[0x7d]),
    (1256, &[0x7e]),
    (1250, &[0xc8]),
    (1251, &[0xc9]),
    (1254, &[0xca]),
    (1253, &[0xcb]),
];

/// The first for the encoding, or none.
pub fn language_driver(charset: Charset) -> u8 {
    CODE_PAGES
        .iter()
        .find(|(page, _)| Charset::of_code_page(*page) == Some(charset))
        .map_or(0, |(_, drivers)| drivers[0])
}

pub struct Header {
    pub is_foxpro: bool,
    pub records: u64,
    pub length: u64,
    pub record_length: usize,
    pub code_page: Option<u16>,
    pub fields: Vec<Field>,
    /// Where Visual FoxPro keeps the bits that [`Field`] counts.
    pub flags: std::ops::Range<usize>,
}

impl Header {
    pub fn read(file: &mut dyn Read) -> Result<Self> {
        let mut head = [0; ENTRY];
        file.read_exact(&mut head).map_err(|_| damaged("it has no header"))?;
        if matches!(head[0], 0x02 | 0x04 | 0x8c) || head[15] == 1 {
            return Err(Problem::source("tables of dBase II and 7, and encrypted ones, cannot be read")
                .fix("Save it as dBase IV, unencrypted."));
        }
        let word = |at: usize| usize::from(u16::from_le_bytes([head[at], head[at + 1]]));
        let mut entries = vec![0; word(8).saturating_sub(ENTRY)];
        file.read_exact(&mut entries).map_err(|_| damaged("its header is cut short"))?;
        let entries = Vec::from_iter(entries.as_chunks::<ENTRY>().0.iter().take_while(|entry| entry[0] != FIELDS_END));
        let mut header = Self {
            records: (word(4) + (word(6) << 16)) as u64,
            length: word(8) as u64,
            record_length: word(10),
            code_page: CODE_PAGES.iter().find(|(_, drivers)| drivers.contains(&head[29])).map(|(page, _)| *page),
            fields: Vec::new(),
            is_foxpro: matches!(head[0], 0x30..=0x32 | 0xf5 | 0xfb),
            flags: 0..0,
        };
        // Clipper keeps the high byte of a text's length where others may leave anything.
        let has_long_text =
            1 + entries.iter().map(|entry| usize::from(entry[16])).sum::<usize>() < header.record_length;
        let (is_visual, mut start, mut bits) = (matches!(head[0], 0x30..=0x32), 1, 0..);
        for entry in entries {
            let (letter, flags) = (entry[11].to_ascii_uppercase(), if is_visual { entry[18] } else { 0 });
            let length =
                usize::from(entry[16]) + if letter == b'C' && has_long_text { usize::from(entry[17]) << 8 } else { 0 };
            let place = start..start + length;
            start = place.end;
            if letter == b'0' {
                header.flags = place;
                continue;
            }
            let form = Form::of(letter, length, flags & IS_BINARY != 0);
            header.fields.push(Field {
                name: entry[..11].split(|byte| *byte == 0).next().unwrap_or_default().trim_ascii().to_vec(),
                form: form.ok_or_else(|| {
                    damaged(format!("a field has the type {} and the length {length}", letter.escape_ascii()))
                })?,
                place,
                short_bit: matches!(letter, b'V' | b'Q').then(|| bits.next()).flatten(),
                null_bit: (flags & IS_NULLABLE != 0).then(|| bits.next()).flatten(),
            });
        }
        if header.fields.is_empty() || start > header.record_length {
            return Err(damaged("its fields do not add up to its records"));
        }
        Ok(header)
    }
}
