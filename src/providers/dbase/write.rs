//! A table of dBase III, which every reader of such files takes. Its fields are as wide as their values turn out to be.

use std::io::{BufWriter, Seek, Write};

use super::header::language_driver;
use super::memo::{DBASE_BLOCK, DBASE_III_END};
use crate::catalog::Table;
use crate::data::{Column, DataType, Problem, Result, Value};
use crate::files::{Composer, Document, Rows, Spool};
use crate::stream::{Charset, unwritable};

const MOST_FIELDS: usize = 255;
const LONGEST_NAME: usize = 10;
const WIDEST_TEXT: usize = 254;
const WIDEST_NUMBER: usize = 20;

/// Up to ten letters, digits and underscores, starting with a letter.
pub fn field_names(wanted: Vec<String>) -> Vec<String> {
    let plain = |name: &String| {
        let name: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let name = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("f{name}") };
        name[..name.len().min(LONGEST_NAME)].to_owned()
    };
    let mut taken: std::collections::HashSet<String> =
        wanted.iter().filter(|name| plain(name) == **name).map(|name| name.to_lowercase()).collect();
    let fit = |name: &String| {
        let base = plain(name);
        let numbered = (2..)
            .map(|number| format!("_{number}"))
            .map(|ending| format!("{:.*}{ending}", LONGEST_NAME - ending.len(), base));
        [base.clone()]
            .into_iter()
            .chain(numbered)
            .find(|own| own == name || taken.insert(own.to_lowercase()))
            .expect("the numbers never end")
    };
    wanted.iter().map(fit).collect()
}

/// What a column's values have needed so far.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// The letter of their type.
    kind: Option<u8>,
    width: usize,
    decimals: usize,
    /// It would end a memo.
    has_end_mark: bool,
}

impl Needs {
    /// The field's letter, width and decimals.
    fn field(self, column: &Column) -> (u8, usize, usize) {
        let declared = match column.data_type {
            DataType::Boolean => b'L',
            DataType::Date => b'D',
            number if number.is_number() => b'N',
            _ => b'C',
        };
        match self.kind.unwrap_or(declared) {
            b'L' => (b'L', 1, 0),
            b'D' => (b'D', 8, 0),
            b'N' if self.width <= WIDEST_NUMBER => (b'N', self.width.max(self.decimals + 2), self.decimals),
            _ if self.width > WIDEST_TEXT => (b'M', 10, 0),
            _ => (b'C', self.width.max(1), 0),
        }
    }
}

pub struct DbaseComposer {
    charset: Charset,
    spool: Spool,
    needs: Vec<Needs>,
}

impl DbaseComposer {
    pub fn new(charset: Charset) -> Result<Self> {
        (!charset.needs_byte_order_mark())
            .ok_or_else(|| Problem::usage("dBase has no UTF-16").fix("Use utf-8 or a code page."))?;
        Ok(Self { charset, spool: Spool::new()?, needs: Vec::new() })
    }

    fn header(&self, table: &Table, fields: &[(u8, usize, usize)], has_memos: bool) -> Result<Vec<u8>> {
        let records = u32::try_from(self.spool.rows)
            .map_err(|_| Problem::destination("a dBase table cannot hold so many rows"))?;
        let (today, record_length) = (
            jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()),
            1 + fields.iter().map(|field| field.1).sum::<usize>(),
        );
        let mut header = vec![
            if has_memos { 0x83 } else { 0x03 },
            (today.year() - 1900) as u8,
            today.month() as u8,
            today.day() as u8,
        ];
        header.extend(records.to_le_bytes());
        header.extend(
            [33 + 32 * fields.len(), record_length].into_iter().flat_map(|length| (length as u16).to_le_bytes()),
        );
        header.resize(32, 0);
        header[29] = language_driver(self.charset);
        for (name, (kind, width, decimals)) in table.column_names().zip(fields) {
            let mut entry = [0; 32];
            entry[..name.len()].copy_from_slice(name.as_bytes());
            (entry[11], entry[16], entry[17]) = (*kind, *width as u8, *decimals as u8);
            header.extend(entry);
        }
        header.push(0x0d);
        Ok(header)
    }
}

impl Composer for DbaseComposer {
    fn start_table(&mut self, table: &mut Table, _: &mut Document) -> Result<()> {
        (table.columns.len() <= MOST_FIELDS).ok_or_else(|| {
            Problem::destination(format!("a dBase table holds at most {MOST_FIELDS} columns")).fix("Skip some.")
        })?;
        let names = Vec::from_iter(table.column_names().map(str::to_owned));
        if let Some((name, fitted)) =
            names.iter().zip(field_names(names.clone())).find(|(name, fitted)| *name != fitted)
        {
            return Err(
                Problem::destination(format!("a dBase field cannot be called {name}")).fix(format!("Try {fitted}."))
            );
        }
        self.needs = vec![Needs::default(); names.len()];
        Ok(())
    }

    fn add_rows(&mut self, rows: &Rows, _: &mut Document) -> Result<()> {
        let (mut all, mut scratch, mut encoded) = (self.needs.clone(), Vec::new(), Vec::new());
        self.spool.begin();
        for row in 0..rows.count() {
            for (column, needs) in all.iter_mut().enumerate() {
                let value = rows.get(row, column);
                let kind = match value {
                    Value::Null => {
                        self.spool.push(None);
                        continue;
                    }
                    Value::Boolean(_) => b'L',
                    Value::Date(_) => b'D',
                    Value::Float(number) if !number.is_finite() => b'C',
                    _ if value.is_number() => b'N',
                    _ => b'C',
                };
                let text = value.spell(&mut scratch);
                encoded.clear();
                let bytes = match self.charset {
                    charset if charset == Charset::UTF_8 || text.is_ascii() => text.as_bytes(),
                    charset if charset.encode(text, &mut encoded) => &encoded,
                    charset => {
                        let what = format!("has a character that {} lacks", charset.name());
                        return Err(rows
                            .refuse(row, column, what)
                            .fix("Write with encoding=utf-8, or correct the value."));
                    }
                };
                (needs.kind, needs.width) = (
                    Some(needs.kind.map_or(kind, |old| if old == kind { kind } else { b'C' })),
                    needs.width.max(bytes.len()),
                );
                needs.decimals = needs
                    .decimals
                    .max(text.split_once('.').filter(|_| kind == b'N').map_or(0, |(_, digits)| digits.len()));
                needs.has_end_mark |= bytes.contains(&DBASE_III_END);
                if needs.has_end_mark && needs.width > WIDEST_TEXT {
                    return Err(rows
                        .refuse(row, column, "would put a Ctrl-Z in a memo, which ends there")
                        .fix("Take that character out of the column."));
                }
                self.spool.push(Some(bytes));
            }
        }
        self.needs = all;
        self.spool.keep(rows.count())
    }

    fn end_table(&mut self, table: &Table, out: &mut Document) -> Result<()> {
        let fields = Vec::from_iter(self.needs.iter().zip(&table.columns).map(|(needs, column)| needs.field(column)));
        let has_memos = fields.iter().any(|field| field.0 == b'M');
        if has_memos && !out.takes_sidecars() {
            return Err(Problem::destination(format!(
                "text of more than {WIDEST_TEXT} bytes needs a memo file beside the table"
            ))
            .fix("Write to a plain .dbf file."));
        }
        let (mut text, mut memos, mut block) =
            (self.header(table, &fields, has_memos)?, BufWriter::new(tempfile::tempfile().map_err(unwritable)?), 1_u32);
        memos.write_all(&[0; DBASE_BLOCK]).map_err(unwritable)?;
        self.spool.replay(fields.len(), |column, cell| {
            text.extend((column == 0).then_some(b' '));
            let ((kind, width, _), start) = (fields[column], text.len());
            match (kind, cell) {
                (b'L', cell) => text.push(cell.map_or(b'?', |word| word[0].to_ascii_uppercase())),
                (_, None) => {}
                (b'D', Some(date)) => text.extend(date.iter().filter(|byte| **byte != b'-')),
                (b'N', Some(digits)) => text.extend(std::iter::repeat_n(&b' ', width - digits.len()).chain(digits)),
                (b'M', Some(memo)) => {
                    text.extend(format!("{block:>10}").bytes());
                    let blocks = (memo.len() + 2).div_ceil(DBASE_BLOCK);
                    block += blocks as u32;
                    memos
                        .write_all(
                            &[memo, &[DBASE_III_END; 2], &vec![0; blocks * DBASE_BLOCK - memo.len() - 2]].concat(),
                        )
                        .map_err(unwritable)?;
                }
                (_, Some(bytes)) => text.extend_from_slice(bytes),
            }
            text.resize(start + width, b' ');
            out.spill(&mut text)
        })?;
        text.push(DBASE_III_END);
        out.put(&text)?;
        if has_memos {
            let mut file = memos.into_inner().map_err(|error| unwritable(error.into_error()))?;
            file.rewind()
                .and_then(|()| file.write_all(&block.to_le_bytes()))
                .and_then(|()| file.rewind())
                .map_err(unwritable)?;
            out.add_sidecar("dbt", file)?;
        }
        out.add_sidecar("cpg", self.charset.name().to_uppercase().as_bytes())
    }
}
