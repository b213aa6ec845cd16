//! Works out a text file's format from its head.

use super::options::{DELIMITER, DELIMITERS, ENCODING, ESCAPE, QUOTE, SKIP_SPACES, delimiter};
use super::split::{self, Field, Form, Splitter, Stop};
use crate::connect::options::{HEADER, SKIP_ROWS};
use crate::connect::{Depth, Description, Options};
use crate::data::{Batch, Cancel, Column, DecimalMark, OwnedValue, Problem, Result, Typing, layout, names, show};
use crate::stream::{Charset, Input, TextStream};

const SAMPLE_BYTES: usize = 64 << 10;
const SAMPLE_ROWS: usize = 200;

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
    quoted_fields: usize,
    /// Whether a field with text, other than a row's first, starts right after its delimiter.
    any_unspaced: bool,
    faults: Vec<(usize, Stop)>,
}

impl Sample {
    fn take(text: &str, from: (usize, u64), last: bool, options: &Options) -> Self {
        let (mut splitter, mut fields, mut scratch) = (Splitter::new(options), Vec::new(), Vec::new());
        let mut sample = Self { end: from, ..Self::default() };
        while sample.end.0 < text.len() && sample.rows.len() < SAMPLE_ROWS {
            let (at, line) = sample.end;
            let (record, row) = match splitter.record(text.as_bytes(), at, last, &mut fields) {
                Ok(record) => {
                    sample.quoted_fields += fields.iter().filter(|field| field.form != Form::Bare).count();
                    let opening = |field: &Field| field.start - usize::from(field.form != Form::Bare);
                    sample.any_unspaced |= fields
                        .iter()
                        .skip(1)
                        .any(|field| field.start < field.end && !text[..opening(field)].ends_with(' '));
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
    if options.get(ENCODING.key).is_none() {
        let (charset, why) = Charset::guess(input, depth == Depth::Whole, cancel)?;
        description.find(&mut options, &ENCODING, charset.name(), why);
    }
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
        if let Some(declared) = declared_delimiter(&self.text[..first_line.end]) {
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
            let (found, why) = guess_delimiter(&self.text[top.0..], named);
            self.description.find(&mut self.options, &DELIMITER, found, why);
        }
        let sample = self.sample_with_best_quoting(top);
        if !self.last && sample.rows.len() < 2 {
            return Ok(None);
        }
        let above = if skip_stated { 0 } else { layout::rows_above(&sample.rows) };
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
        let (is_header, why) = layout::header(&sample.rows[first..]);
        self.description.find(&mut self.options, &HEADER, is_header, why);
        let has_header = self.options.flag(&HEADER);
        let rows = &sample.rows[first..];
        let mut raw: Vec<String> = rows[0].iter().map(|cell| cell.view().to_string()).collect();
        // A delimiter at the end of every line does not make a column.
        let is_unused =
            |column: usize| rows.iter().all(|row| row.get(column).is_none_or(|cell| cell.view().is_blank()));
        while raw.len() > 1 && is_unused(raw.len() - 1) && has_header {
            raw.pop();
        }
        if !has_header {
            raw = (0..raw.len()).map(names::positional).collect();
        }
        let start = sample.start_of(if has_header { first + 1 } else { above });
        Ok(Some(self.finish(start, &raw, first_line)))
    }

    fn sample_with_best_quoting(&mut self, top: (usize, u64)) -> Sample {
        let (text, last) = (self.text, self.last);
        let with = |options: &Options, key, value| {
            Sample::take(text, top, last, &Options::from_iter([(key, value)]).with(options))
        };
        let spaced = with(&self.options, SKIP_SPACES.key, "true");
        let is_wide = |row: &&Vec<OwnedValue>| row.iter().skip(1).any(|cell| !cell.view().is_blank());
        if !spaced.any_unspaced && spaced.rows.iter().filter(is_wide).count() > 1 && delimiter(&self.options) != " " {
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
        let (names, notes) = names::distinct(raw_names);
        self.description.notes = notes;
        self.description.table.columns = names.into_iter().map(|name| Column::untyped(name, Typing::Spelled)).collect();
        self.description.likely_mark = match delimiter(&self.options).as_str() {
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

/// The `sep=;` line that Excel understands.
fn declared_delimiter(line: &str) -> Option<&str> {
    let (word, delimiter) = line.trim_matches('"').split_once('=')?;
    (word.eq_ignore_ascii_case("sep") && delimiter.chars().count() == 1).then_some(delimiter)
}

fn guess_delimiter<'a>(text: &str, named: Option<&'a str>) -> (&'a str, String) {
    let mut lines = text.lines().take(SAMPLE_ROWS).filter(|line| !line.is_empty());
    let is_comma_number =
        |line: &str| line.matches(',').count() <= 1 && line.replace([',', '.'], "").parse::<i64>().is_ok();
    if lines.next().is_some_and(|header| !header.contains(',') && !is_comma_number(header))
        && lines.clone().any(|line| line.contains(','))
        && lines.all(is_comma_number)
    {
        return (";", "one column of numbers with commas".to_owned());
    }
    // Rarer characters first: where two fit equally, a comma is the likelier to be part of the data.
    let candidates = named.into_iter().chain(["\t", ";", "|", ","]);
    let best = candidates.filter_map(|candidate| Some((fit(text, candidate.as_bytes()[0])?, candidate)));
    let Some(((_, rows, width), found)) = best.reduce(|best, next| if next.0.0 > best.0.0 { next } else { best })
    else {
        return (named.unwrap_or(","), "no line has one, so there is one column".to_owned());
    };
    let name = DELIMITERS.iter().find(|(known, _)| *known == found).map_or(found, |(_, name)| name);
    (found, format!("{name}s split {} into {width} fields", show::counted(rows as u64, "line")))
}

/// A score for how evenly a delimiter splits the text, with the commonest width and the number of rows that have it.
fn fit(text: &str, delimiter: u8) -> Option<(usize, usize, usize)> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let widths: Vec<usize> =
        reader.byte_records().take(SAMPLE_ROWS).map_while(|record| Some(record.ok()?.len())).collect();
    let split: Vec<usize> = widths.iter().copied().filter(|width| *width > 1).collect();
    let (rows, width) = split.iter().map(|width| (split.iter().filter(|w| *w == width).count(), *width)).max()?;
    let plausible = widths[0] > 1 || split.len() * 2 > widths.len() || (rows > 1 && widths.last() == Some(&width));
    plausible.then(|| ((rows + split.len()) * 1000 / widths.len(), rows, width))
}
