use std::borrow::Cow;
use std::collections::HashSet;

use super::damaged;
use super::fields::{Field, Form, POINTER};
use super::header::{Header, long, word};
use crate::catalog::TableEntry;
use crate::connect::options::ENCODING;
use crate::connect::{Deliver, Depth, Description, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, Kind, Problem, Result, Typing, Value, show};
use crate::files::{Filler, beside, name_columns};
use crate::stream::{Charset, Input, Location};

const BLOCK_HEAD: usize = 6;
const DOS_IN_THE_US: Charset = Charset::Dos(437);
/// The kinds of block in a memo file.
const ONE_VALUE: u8 = 2;
const SEVERAL_VALUES: u8 = 3;
/// What a picture has before its own bytes.
const GRAPHIC_HEAD: usize = 8;

pub struct ParadoxSource {
    input: Input,
    memos: Option<Input>,
    name: String,
    header: Header,
}

fn bytes_at(input: &Input, start: u64, length: usize) -> Result<Vec<u8>> {
    input.bytes_at(start, length).map_err(|error| Problem::io(Kind::Source, &error))
}

impl ParadoxSource {
    pub fn open(location: &Location, cancel: &Cancel) -> Result<Self> {
        let input = Input::unpacked(location, cancel)?;
        let header = Header::parse(&bytes_at(&input, 0, u16::MAX.into())?)?;
        let memos = location
            .path()
            .filter(|_| header.fields.iter().any(|field| field.form.is_long()))
            .and_then(|path| beside(path, "mb"));
        let memos = memos.map(|path| Input::open(&Location::File(path), cancel)).transpose()?;
        Ok(Self { input, memos, name: location.stem(), header })
    }

    fn find(&self, selection: &Selection) -> Result<(Description, Charset)> {
        let (mut found, mut options, fields) = (Description::default(), selection.options.clone(), &self.header.fields);
        let stated = self.header.code_page.and_then(Charset::of_code_page);
        let why = if stated.is_some() { "the file says so" } else { "the file does not say; this is the usual one" };
        found.find(&mut options, &ENCODING, stated.unwrap_or(DOS_IN_THE_US).name(), why);
        let charset = Charset::named(options.text(&ENCODING))?;
        let raw =
            fields.iter().map(|field| charset.decode(&field.name).map(Cow::into_owned)).collect::<Result<Vec<_>>>()?;
        name_columns(&mut found, &raw, Typing::Declared);
        fields.iter().zip(&mut found.table.columns).for_each(|(field, column)| field.describe(column));
        found.table.primary_key = found.table.column_names().take(self.header.key_fields).map(str::to_owned).collect();
        found.table.name.clone_from(&self.name);
        Ok((found, charset))
    }

    /// A short value is in the record itself. Others share a block of the memo file, or have one of their own.
    fn long_value<'a>(&self, field: &Field, raw: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let (start, pointer) = raw.split_at(raw.len() - POINTER);
        let (place, length) = (long(pointer, 0), long(pointer, 4) as usize);
        if length <= start.len() {
            return Ok(start[..length].into());
        }
        let missing =
            || Problem::source("its memo file is missing").fix("Put the .mb file of the same name beside it.");
        let (memos, lacking) = (self.memos.as_ref().ok_or_else(missing)?, || damaged("its memo file lacks this value"));
        let (block, index) = (u64::from(place & !0xff), usize::from(place as u8));
        let head = bytes_at(memos, block, 12 + 64 * 5)?;
        let (offset, skipped) = match head.first() {
            Some(&ONE_VALUE) => (9, if field.form == Form::Graphic { GRAPHIC_HEAD } else { 0 }),
            Some(&SEVERAL_VALUES) => {
                (16 * u64::from(*head.get(12 + index * 5).filter(|place| **place > 0).ok_or_else(lacking)?), 0)
            }
            _ => return Err(lacking()),
        };
        let bytes = bytes_at(memos, block + offset, length.min(Batch::MAX_ROW_BYTES))?;
        bytes.get(skipped..).filter(|_| bytes.len() == length).map(|bytes| bytes.to_vec().into()).ok_or_else(lacking)
    }

    fn set(&self, column: usize, record: &[u8], charset: Charset, filler: &mut Filler) -> Result<()> {
        let field = &self.header.fields[column];
        let raw = &record[field.place.clone()];
        let raw = if field.form.is_long() { self.long_value(field, raw)? } else { raw.into() };
        match field.form {
            _ if raw.is_empty() || (!field.form.is_long() && raw.iter().all(|byte| *byte == 0)) => {}
            Form::Text => filler
                .set(column, Value::Text(&charset.decode(raw.split(|byte| *byte == 0).next().unwrap_or_default())?)),
            Form::Memo => filler.set(column, Value::Text(&charset.decode(&raw)?)),
            Form::Bytes | Form::Blob | Form::Graphic => filler.set(column, Value::Binary(&raw)),
            form => filler.set(column, form.decode(&raw).ok_or_else(|| damaged("a value is not of its field's type"))?),
        }
        Ok(())
    }

    /// Follows the chain of blocks.
    fn fill(&self, found: &Description, charset: Charset, filler: &mut Filler) -> Result<()> {
        let (header, mut seen, mut next, mut count) = (&self.header, HashSet::new(), self.header.first_block, 0);
        while next != 0 && header.records > 0 {
            seen.insert(next).ok_or_else(|| damaged("its blocks run in a circle"))?;
            let block = bytes_at(
                &self.input,
                header.length + u64::from(next - 1) * header.block_length as u64,
                header.block_length,
            )?;
            (block.len() >= BLOCK_HEAD).ok_or_else(|| damaged("it is cut short"))?;
            // It states where its last record starts, which is before its first if it has none.
            let used = usize::try_from(word(&block, 4).cast_signed()).map_or(0, |last| last + header.record_length);
            for record in block
                .get(BLOCK_HEAD..BLOCK_HEAD + used)
                .ok_or_else(|| damaged("it is cut short"))?
                .chunks_exact(header.record_length)
            {
                count += 1;
                filler.start(count);
                for (at, column) in found.table.columns.iter().enumerate() {
                    self.set(at, record, charset, filler).map_err(|problem| filler.blame(&column.name, problem))?;
                }
                if !filler.end(|| count as f64 / header.records as f64)? {
                    return Ok(());
                }
            }
            next = word(&block, 0);
        }
        (count >= header.records).ok_or_else(|| {
            damaged(format!("it has {} of its {}", show::count(count), show::counted(header.records, "record")))
        })
    }
}

impl Source for ParadoxSource {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(vec![TableEntry::file(&self.name)])
    }

    fn describe(&mut self, selection: &Selection, _: Depth, _: &Cancel) -> Result<Description> {
        self.find(selection).map(|(found, _)| found)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let ((found, charset), mut filler) =
            (self.find(selection)?, Filler::new(self.header.fields.len(), "record", selection, cancel, deliver));
        let filled = self.fill(&found, charset, &mut filler);
        filler.finish(filled).map(|()| ReadSummary::default())
    }
}
