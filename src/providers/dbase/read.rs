use std::io::{BufReader, Read, Seek, SeekFrom};

use super::damaged;
use super::fields::{Field, Form};
use super::header::Header;
use super::memo::Memos;
use crate::catalog::TableEntry;
use crate::connect::{Deliver, Depth, Description, ReadSummary, Selection, Source};
use crate::data::{Cancel, Kind, Problem, Result, Typing, Value, show};
use crate::files::{Filler, beside, find_encoding, name_columns};
use crate::stream::{Charset, Evidence, Input, Location};

const DELETED: u8 = b'*';
/// Enough accents to guess an encoding by.
const SAMPLE: usize = 64 << 10;

pub struct DbaseSource {
    input: Input,
    location: Location,
    header: Header,
}

/// A field of one record, as it is stored.
enum Stored<'a> {
    Null,
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Other(&'a [u8]),
}

struct Records<'a> {
    header: &'a Header,
    record: Vec<u8>,
    memos: Option<Memos>,
    memo: Vec<u8>,
}

impl Records<'_> {
    fn stored(&mut self, field: &Field) -> Result<Stored<'_>> {
        let (flags, mut raw) = (&self.record[self.header.flags.clone()], &self.record[field.place.clone()]);
        let is_set = |bit: Option<usize>| {
            bit.is_some_and(|bit| flags.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1))
        };
        if is_set(field.null_bit) {
            return Ok(Stored::Null);
        } else if is_set(field.short_bit) {
            raw = raw.get(..raw[raw.len() - 1].into()).ok_or_else(|| damaged("a value is longer than its field"))?;
        }
        if let Some(memos) = self.memos.as_mut().filter(|_| field.form.is_in_memo_file()) {
            if !memos.fetch(raw, &mut self.memo).map_err(|_| damaged("its memo file lacks this value"))? {
                return Ok(Stored::Null);
            }
            raw = &self.memo;
        }
        Ok(match field.form {
            Form::Text => match raw.iter().rposition(|byte| !b" \0".contains(byte)) {
                // Where a field cannot be NULL, blank is all that there is for no value.
                None if field.null_bit.is_none() => Stored::Null,
                last => Stored::Text(&raw[..last.map_or(0, |last| last + 1)]),
            },
            Form::Varying | Form::Memo => Stored::Text(raw),
            Form::Bytes | Form::BinaryMemo => Stored::Bytes(raw),
            _ => Stored::Other(raw),
        })
    }
}

impl DbaseSource {
    pub fn open(location: &Location, cancel: &Cancel) -> Result<Self> {
        let input = Input::unpacked(location, cancel)?;
        Ok(Self { header: Header::read(&mut input.raw())?, input, location: location.clone() })
    }

    /// Calls `each` for the records that are not deleted, until it returns false. Returns how many were.
    fn each_record(&self, cancel: &Cancel, mut each: impl FnMut(&mut Records, u64) -> Result<bool>) -> Result<u64> {
        let (header, mut file, mut deleted) = (&self.header, BufReader::with_capacity(1 << 18, self.input.raw()), 0);
        let has_memos = header.fields.iter().any(|field| field.form.is_in_memo_file());
        let memos = has_memos.then(|| Memos::of(self.location.path(), header.is_foxpro)).transpose()?;
        let mut records = Records { header, record: vec![0; header.record_length], memos, memo: Vec::new() };
        file.seek(SeekFrom::Start(header.length)).map_err(|error| Problem::io(Kind::Source, &error))?;
        for number in 1..=header.records {
            cancel.check()?;
            file.read_exact(&mut records.record).map_err(|_| {
                damaged(format!(
                    "it ends after {} of its {}",
                    show::count(number - 1),
                    show::counted(header.records, "record")
                ))
            })?;
            if records.record[0] == DELETED {
                deleted += 1;
            } else if !each(&mut records, number)? {
                break;
            }
        }
        Ok(deleted)
    }

    fn charset(&self, depth: Depth, cancel: &Cancel) -> Result<(Charset, Evidence)> {
        let stated = self.location.path().and_then(|path| std::fs::read_to_string(beside(path, "cpg")?).ok());
        let of_number =
            |text: &str| Charset::of_code_page(text.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok()?);
        let iso = |text: &str| {
            Charset::named(&format!("iso-8859-{}", text.strip_prefix("8859")?.trim_start_matches('-'))).ok()
        };
        let named = |text: &str| Charset::named(text).ok().or_else(|| iso(text)).or_else(|| of_number(text));
        if let Some(charset) = stated.as_deref().map(str::trim).and_then(named) {
            return Ok((charset, Evidence::Declared));
        } else if let Some(charset) = self.header.code_page.and_then(Charset::of_code_page) {
            return Ok((charset, Evidence::Declared));
        }
        let mut sample = self.header.fields.iter().map(|field| &field.name[..]).collect::<Vec<_>>().join(&b' ');
        self.each_record(cancel, |records, number| {
            for field in &self.header.fields {
                if let Stored::Text(text) = records.stored(field)?
                    && !text.is_ascii()
                {
                    sample.extend(b" ".iter().chain(text));
                }
            }
            Ok(sample.len() < SAMPLE && (depth == Depth::Whole || number < 1_000))
        })?;
        Ok(Charset::of_sample(&sample, depth == Depth::Head && self.header.records > 1_000 && sample.is_ascii()))
    }

    fn find(&self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<(Charset, Description)> {
        let (mut options, mut found) = (selection.options.clone(), Description::default());
        let (charset, fields) =
            (find_encoding(&mut found, &mut options, || self.charset(depth, cancel))?, &self.header.fields);
        let raw =
            fields.iter().map(|field| charset.decode(&field.name).map(Into::into)).collect::<Result<Vec<String>>>()?;
        name_columns(&mut found, &raw, Typing::Declared);
        fields.iter().zip(&mut found.table.columns).for_each(|(field, column)| field.describe(column));
        found.table.name = self.location.stem();
        Ok((charset, found))
    }
}

impl Source for DbaseSource {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(vec![TableEntry::file(&self.location.stem())])
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description> {
        self.find(selection, depth, cancel).map(|(_, found)| found)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let ((charset, found), header) = (self.find(selection, Depth::Whole, cancel)?, &self.header);
        let mut filler = Filler::new(header.fields.len(), "record", selection, cancel, deliver);
        let deleted = self.each_record(cancel, |records, number| {
            filler.start(number);
            for (column, field) in header.fields.iter().enumerate() {
                let set = records.stored(field).and_then(|stored| {
                    match stored {
                        Stored::Null => {}
                        Stored::Text(raw) => filler.set(column, Value::Text(&charset.decode(raw)?)),
                        Stored::Bytes(raw) => filler.set(column, Value::Binary(raw)),
                        Stored::Other(raw) => filler.set(
                            column,
                            field.form.decode(raw).ok_or_else(|| {
                                Problem::source(format!(
                                    "\"{}\" is not of its field's type",
                                    raw.trim_ascii().escape_ascii()
                                ))
                                .fix("Correct it in the program that wrote it.")
                            })?,
                        ),
                    }
                    Ok(())
                });
                set.map_err(|problem| filler.blame(&found.table.columns[column].name, problem))?;
            }
            filler.end(|| number as f64 / header.records as f64)
        });
        let deleted = filler.finish(deleted)?;
        let notes = Vec::from_iter(
            (deleted > 0).then(|| format!("Left out {} marked as deleted.", show::counted(deleted, "record"))),
        );
        Ok(ReadSummary { notes, ..ReadSummary::default() })
    }
}
