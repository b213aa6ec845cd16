//! Works out a text file's format from its head.

use super::delimiter;
use super::options::{self, DELIMITER, ENCODING, ESCAPE, QUOTE, SKIP_SPACES};
use super::split::{self, Field, Form, Splitter, Stop};
use crate::connect::options::{HEADER, SKIP_ROWS};
use crate::connect::{Depth, Description, Options};
use crate::data::{Batch, Cancel, DecimalMark, OwnedValue, Problem, Result, Typing, layout, show};
use crate::files::{describe_grid, find_encoding, name_columns};
use crate::stream::{Charset, Evidence, Input, TextStream};

const SAMPLE_BYTES: usize = 64 << 10;
pub const SAMPLE_ROWS: usize = 200;

pub struct Format {
    pub description: Description,
    /// Every option that the reader needs, stated or detected.
    pub options: Options,
    /// Where the rows begin in the decoded text, and on which line.
    pub start: (usize, u64),
    pub line_end: &'static str,
}

/// The first records of a file, with the lines they start on and the offsets they end at.
#[derive(Default)]
struct Sample {
    rows: Vec<Vec<OwnedValue>>,
    starts: Vec<(usize, u64)>,
    end: (usize, u64),
    /// A line with more fields than a table may have.
    too_wide: Option<u64>,
    quoted_fields: usize,
    /// Whether some bare field starts right after its delimiter, and how many rows have one that does not.
    any_unspaced: bool,
    spaced_rows: usize,
    faults: Vec<(usize, Stop)>,
}

impl Sample {
    fn take(text: &str, from: (usize, u64), last: bool, options: &Options) -> Self {
        let (splitter, mut fields, mut scratch) = (Splitter::new(options), Vec::new(), String::new());
        let mut sample = Self { end: from, ..Self::default() };
        while sample.end.0 < text.len() && sample.rows.len() < SAMPLE_ROWS {
            let (at, line) = sample.end;
            let (record, row) = match splitter.record(text.as_bytes(), at, last, &mut fields) {
                Ok(_) if fields.len() > Batch::MAX_COLUMNS => {
                    sample.too_wide = Some(line);
                    break;
                }
                Ok(record) => {
                    sample.quoted_fields += fields.iter().filter(|field| field.form != Form::Bare).count();
                    let is_unspaced = |field: &Field| {
                        field.form == Form::Bare && field.start < field.end && !text[..field.start].ends_with(' ')
                    };
                    let is_spaced = |field: &Field| text[..field.start].trim_end_matches(['"', '\'']).ends_with(' ');
                    sample.any_unspaced |= fields.iter().skip(1).any(is_unspaced);
                    sample.spaced_rows += usize::from(fields.iter().skip(1).any(is_spaced));
                    let cell = |field: &_| OwnedValue::Text(splitter.text(text, *field, &mut scratch).to_owned());
                    (record, fields.iter().map(cell).collect())
                }
                Err(Stop::NeedsMore) => break,
                Err(fault) => {
                    // It may be a title; if it is a row, the reader reports it.
                    let Some(record) = split::line(text.as_bytes(), at, last) else { break };
                    sample.faults.push((sample.rows.len(), fault));
                    (record, vec![OwnedValue::Text(text[at..record.end].to_owned())])
                }
            };
            sample.rows.push(row);
            sample.starts.push(sample.end);
            sample.end = (record.next, line + record.lines);
        }
        sample
    }

    fn start_of(&self, row: usize) -> (usize, u64) {
        self.starts.get(row).copied().unwrap_or(self.end)
    }

    fn first_filled(&self, from: usize) -> Option<usize> {
        (from..self.rows.len()).find(|row| self.rows[*row].iter().any(|cell| !cell.view().is_blank()))
    }
}

pub fn detect(input: &Input, named: Option<&str>, stated: &Options, depth: Depth, cancel: &Cancel) -> Result<Format> {
    let (mut options, mut description) = (stated.clone(), Description::default());
    settle_encoding(input, &mut options, &mut description, depth, cancel)?;
    let mut stream = TextStream::new(input, Charset::named(options.text(&ENCODING))?);
    let mut text = String::new();
    loop {
        let amount = text.len().max(SAMPLE_BYTES);
        let line = split::count_breaks(text.as_bytes()) + 1;
        stream.append(&mut text, amount).map_err(|problem| problem.at_line(line))?;
        refuse_binary(&text)?;
        let head =
            Head { text: &text, last: stream.ended(), options: options.clone(), description: description.clone() };
        if let Some(format) = head.format(named)? {
            return Ok(format);
        }
        if text.len() > Batch::MAX_ROW_BYTES {
            return Err(super::read::row_too_large());
        }
        cancel.check()?;
    }
}

fn settle_encoding(
    input: &Input,
    options: &mut Options,
    description: &mut Description,
    depth: Depth,
    cancel: &Cancel,
) -> Result<()> {
    let guess = || Charset::guess(input, depth == Depth::Whole, cancel);
    if let Some(stated) = options.get(ENCODING.key).map(Charset::named).transpose()?
        && stated.is_single_byte()
        && guess()?.1 == Evidence::Valid
    {
        return Err(Problem::source(format!("the file is UTF-8, and {} would garble its accents", stated.name()))
            .fix("Set encoding=utf-8."));
    }
    find_encoding(description, options, guess).map(drop)
}

fn refuse_binary(text: &str) -> Result<()> {
    let head = &text.as_bytes()[..text.len().min(1024)];
    if head.iter().filter(|byte| **byte == 0).count() * 16 <= head.len() || head.len() < 8 {
        return Ok(());
    }
    Err(Problem::source("this is not delimited text: it is full of zero bytes")
        .fix("If it is UTF-16 without a byte order mark, set encoding=utf-16le."))
}

struct Head<'a> {
    text: &'a str,
    last: bool,
    options: Options,
    description: Description,
}

impl Head<'_> {
    /// Nothing if the head is too short to hold the header and a row.
    fn format(mut self, named: Option<&str>) -> Result<Option<Format>> {
        let mut top = (0, 1);
        let Some(first_line) = split::line(self.text.as_bytes(), 0, self.last) else { return Ok(None) };
        if let Some(declared) = delimiter::declared(&self.text[..first_line.end]) {
            self.description.find(&mut self.options, &DELIMITER, declared, "its first line says so");
            top = (first_line.next, 2);
        }
        let skip_stated = self.options.get(SKIP_ROWS.key).is_some();
        for _ in 0..self.options.count(&SKIP_ROWS) {
            let Some(line) = split::line(self.text.as_bytes(), top.0, self.last) else { return Ok(None) };
            if top.0 == self.text.len() {
                break;
            }
            top = (line.next, top.1 + 1);
        }
        if self.options.get(DELIMITER.key).is_none() {
            let (found, why) = delimiter::guess(&self.text[top.0..], named);
            self.description.find(&mut self.options, &DELIMITER, found, why);
        }
        let sample = self.sample_with_best_quoting(top);
        if let Some(line) = sample.too_wide {
            return Err(Batch::too_wide().at_line(line).fix("Check the delimiter, and that the lines have ends."));
        }
        if !self.last && sample.rows.len() < 2 {
            return Ok(None);
        }
        let above = if skip_stated { 0 } else { layout::rows_above(&sample.rows, self.options.flag(&HEADER)) };
        let title = sample.first_filled(0).filter(|row| *row < above).and_then(|row| {
            sample.rows[row].iter().map(OwnedValue::view).find(|cell| !cell.is_blank()).map(|cell| cell.to_string())
        });
        let why = match title {
            Some(title) => format!("{} is not part of the table", show::quoted(&title)),
            None => (if above == 0 { "the table starts at the top" } else { "blank lines" }).to_owned(),
        };
        self.description.find(&mut self.options, &SKIP_ROWS, sample.start_of(above).1 - top.1, why);
        let Some(first) = sample.first_filled(above) else {
            return if self.last { Ok(Some(self.finish(sample.end, &[], first_line))) } else { Ok(None) };
        };
        if let Some((_, fault)) = sample.faults.iter().find(|(row, _)| *row == first) {
            return Err(fault.problem().at_line(sample.start_of(first).1));
        }
        let rows = &sample.rows[first..];
        let (height, mut raw) = describe_grid(&mut self.description, &mut self.options, rows, rows[0].len());
        let has_header = height > 0;
        // A delimiter at the end of every line does not make a column.
        let is_unused =
            |column: usize| rows.iter().all(|row| row.get(column).is_none_or(|cell| cell.view().is_blank()));
        while raw.len() > 1 && is_unused(raw.len() - 1) && has_header {
            raw.pop();
        }
        let start = sample.start_of(if has_header { first + height } else { above });
        Ok(Some(self.finish(start, &raw, first_line)))
    }

    fn sample_with_best_quoting(&mut self, top: (usize, u64)) -> Sample {
        let (text, last) = (self.text, self.last);
        let with = |options: &Options, key, value| {
            Sample::take(text, top, last, &Options::from_iter([(key, value)]).with(options))
        };
        let spaced = with(&self.options, SKIP_SPACES.key, "true");
        if !spaced.any_unspaced && spaced.spaced_rows > 1 && options::delimiter(&self.options) != " " {
            self.description.find(&mut self.options, &SKIP_SPACES, true, "every delimiter has a space after it");
        }
        let mut sample = Sample::take(text, top, last, &self.options);
        if sample.quoted_fields == 0 && text.contains('\'') {
            let single = with(&self.options, QUOTE.key, "'");
            if single.faults.is_empty() && single.quoted_fields >= single.rows.len().max(2) {
                self.description.find(&mut self.options, &QUOTE, "'", "its fields stand in single quotes");
                sample = single;
            }
        }
        let why = if sample.quoted_fields > 0 { "some fields stand in it" } else { "the usual one; none seen so far" };
        self.description.find(&mut self.options, &QUOTE, "\"", why);
        if !sample.faults.is_empty() && text.contains("\\\"") {
            let escaped = with(&self.options, ESCAPE.key, "backslash");
            if escaped.faults.is_empty() {
                self.description.find(&mut self.options, &ESCAPE, "backslash", "its fields have \\\" inside");
                sample = escaped;
            }
        }
        sample
    }

    fn finish(mut self, start: (usize, u64), raw_names: &[String], first_line: split::Record) -> Format {
        name_columns(&mut self.description, raw_names, Typing::Spelled);
        let has_gaps = |line: &str| line.trim().contains("  ");
        if raw_names.len() == 1 && self.text.lines().take(20).filter(|line| has_gaps(line)).count() > 2 {
            self.description
                .notes
                .push("It has no delimiter. If it is of fixed width, choose that kind, or format=fixed.".to_owned());
        }
        self.description.likely_mark = match options::delimiter(&self.options).as_str() {
            ";" => Some(DecimalMark::Comma),
            "," => Some(DecimalMark::Point),
            _ => None,
        };
        let line_end = match &self.text[first_line.end..first_line.next] {
            "\r\n" => "crlf",
            "\r" => "cr",
            _ => "lf",
        };
        Format { description: self.description, options: self.options, start, line_end }
    }
}
