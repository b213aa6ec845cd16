use super::detect::{self, Format};
use super::options::{ENCODING, QUOTE, SHORT_ROWS, delimiter, named_delimiter};
use super::split::{self, Field, Form, Splitter, Stop};
use crate::catalog::TableEntry;
use crate::connect::options::{KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_ROWS};
use crate::connect::{
    Deliver, Depth, Description, Endpoint, Flow, Options, Punctuation, ReadSummary, Selection, Source,
};
use crate::data::{Batch, Cancel, Origin, Problem, Rejection, Remedy, Result, Slot, Span, Value, show};
use crate::stream::{Charset, Input, TextStream};

const CHUNK: usize = 128 << 10;

pub struct TextSource {
    pub input: Input,
    name: String,
    named_delimiter: Option<&'static str>,
}

impl TextSource {
    pub fn open(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let input = Input::open(&endpoint.location, cancel)?;
        Ok(Self { input, name: endpoint.location.stem(), named_delimiter: named_delimiter(endpoint) })
    }

    pub fn format(&self, options: &Options, depth: Depth, cancel: &Cancel) -> Result<Format> {
        let mut format = detect::detect(&self.input, self.named_delimiter, options, depth, cancel)?;
        format.description.table.name.clone_from(&self.name);
        let quote = format.options.text(&QUOTE).chars().next().filter(char::is_ascii_punctuation).unwrap_or('"');
        format.description.punctuation = Punctuation { delimiter: delimiter(&format.options), quote };
        Ok(format)
    }
}

impl Source for TextSource {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(vec![TableEntry::file(&self.name)])
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description> {
        Ok(self.format(&selection.options, depth, cancel)?.description)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let format = self.format(&selection.options, Depth::Head, cancel)?;
        let options = &format.options;
        let (start, line) = selection.restart.map_or(format.start, |origin| (origin.position as usize, origin.line));
        let mut reader = Reader {
            stream: TextStream::new(&self.input, Charset::named(options.text(&ENCODING))?),
            splitter: Splitter::new(options),
            width: format.description.table.columns.len(),
            null_text: options.text(&NULL_TEXT),
            keep_empty: options.flag(&KEEP_EMPTY_ROWS),
            pad: options.text(&SHORT_ROWS) == "pad",
            passes_bad_rows: selection.passes_bad_rows,
            offset: 0,
            line,
            held_blanks: 0,
            short_rows: None,
            summary: ReadSummary { titles: options.count(&SKIP_ROWS) as u64, ..ReadSummary::default() },
            scratch: String::new(),
        };
        reader.run(start, cancel, deliver)?;
        reader.summary.empty_rows += reader.held_blanks;
        reader.summary.notes.extend(reader.short_rows.map(|(rows, line)| {
            let (rows, line) = (show::counted(rows, "row"), show::count(line));
            format!("{rows} had too few fields and got NULLs for the rest, the first on line {line}.")
        }));
        Ok(reader.summary)
    }
}

pub fn row_too_large() -> Problem {
    Batch::row_too_large().fix("Look for a quote that opens there and never closes.")
}

struct Reader<'a> {
    stream: TextStream,
    splitter: Splitter,
    width: usize,
    null_text: &'a str,
    keep_empty: bool,
    pad: bool,
    passes_bad_rows: bool,
    /// Where the batch's text starts in the decoded file.
    offset: usize,
    line: u64,
    /// Blank lines of a one-column file. They are rows of NULL, unless the file ends with them.
    held_blanks: u64,
    /// How many there were, and the line of the first.
    short_rows: Option<(u64, u64)>,
    summary: ReadSummary,
    scratch: String,
}

impl Reader<'_> {
    fn run(&mut self, start: usize, cancel: &Cancel, deliver: Deliver) -> Result<()> {
        let (mut batch, mut carried, mut fields) = (Batch::default(), String::new(), Vec::new());
        let mut starved = true;
        loop {
            cancel.check()?;
            batch.reset(self.width, "line");
            batch.arena.text.push_str(&carried);
            if starved {
                let line = || self.line + split::count_breaks(carried.as_bytes());
                self.stream.append(&mut batch.arena.text, CHUNK.max(carried.len())).map_err(|p| p.at_line(line()))?;
            }
            let length = batch.arena.text.len();
            let mut at = start.saturating_sub(self.offset).min(length);
            let filled = self.fill(&mut batch, &mut at, length, &mut fields);
            starved = filled.as_ref().is_ok_and(|full| !full);
            carried.clear();
            carried.push_str(batch.arena.text.get(at..length).unwrap_or_default());
            self.offset += at;
            batch.progress = Some(self.stream.progress());
            // Good rows before a fault still arrive, so that a preview can show them.
            if batch.rows() > 0 && deliver(&mut batch)? == Flow::Break(()) {
                return Ok(());
            }
            filled.map_err(|problem| problem.at_line(self.line))?;
            if carried.is_empty() && self.stream.ended() {
                return Ok(());
            } else if starved && carried.len() > Batch::MAX_ROW_BYTES {
                return Err(row_too_large().at_line(self.line));
            }
        }
    }

    /// Turns text into rows until either runs out. Returns whether it was the batch that did.
    fn fill(&mut self, batch: &mut Batch, at: &mut usize, length: usize, fields: &mut Vec<Field>) -> Result<bool> {
        let most_rows = Batch::MAX_CELLS.div_ceil(self.width.max(1));
        while *at < length {
            let text = &batch.arena.text.as_bytes()[..length];
            let record = match self.splitter.record(text, *at, self.stream.ended(), fields) {
                Ok(record) => record,
                Err(Stop::NeedsMore) => break,
                Err(fault) => return Err(fault.problem()),
            };
            let is_empty = !self.keep_empty && self.is_empty(text, fields);
            if is_empty && self.width == 1 && fields.len() == 1 {
                self.held_blanks += 1;
            } else if is_empty {
                self.summary.empty_rows += 1;
            } else {
                let position = (self.offset + *at) as u64;
                while self.held_blanks > 0 && batch.rows() < most_rows {
                    batch.columns[0].push(Slot::Null);
                    batch.origins.push(Origin { line: self.line - self.held_blanks, position, text: Span::default() });
                    self.held_blanks -= 1;
                }
                if batch.rows() >= most_rows {
                    return Ok(true);
                }
                self.push(batch, fields)?;
                batch.origins.push(Origin { line: self.line, position, text: Span::new(*at, record.end) });
            }
            self.line += record.lines;
            *at = record.next;
        }
        Ok(false)
    }

    #[inline]
    fn is_empty(&self, text: &[u8], fields: &[Field]) -> bool {
        let is_nothing = |field: &Field| field.start == field.end && field.form == Form::Bare;
        match fields {
            // Besides spaces, the Ctrl-Z that DOS programs put at the end of a file.
            [only] if self.width != 1 => text[only.start..only.end].iter().all(|byte| b" \t\x1a".contains(byte)),
            _ => fields.iter().all(is_nothing),
        }
    }

    #[inline]
    fn push(&mut self, batch: &mut Batch, mut fields: &[Field]) -> Result<()> {
        if fields.len() != self.width {
            if let Err(problem) = self.check_width(&batch.arena.text, fields) {
                if !self.passes_bad_rows {
                    return Err(problem);
                }
                batch.rejections.push(Rejection { row: batch.rows(), column: 0, problem });
                fields = &[];
            }
            batch.columns.iter_mut().skip(fields.len()).for_each(|column| column.push(Slot::Null));
        }
        for (column, field) in batch.columns.iter_mut().zip(fields) {
            let is_null = |text: &str| {
                field.start == field.end
                    || (!self.null_text.is_empty() && &text[field.start..field.end] == self.null_text)
            };
            column.push(match field.form {
                Form::Bare if is_null(&batch.arena.text) => Slot::Null,
                Form::Bare | Form::Quoted => Slot::Text(Span::new(field.start, field.end)),
                Form::Escaped => {
                    let text = self.splitter.unescape(&batch.arena.text, *field, &mut self.scratch);
                    batch.arena.store(Value::Text(text))
                }
            });
        }
        Ok(())
    }

    #[cold]
    fn check_width(&mut self, text: &str, fields: &[Field]) -> Result<()> {
        let mismatch = |fix: &str| {
            let found = show::counted(fields.len() as u64, "field");
            Problem::source(format!("this row has {found}, and the table has {}", self.width))
                .fix(fix)
                .mended_by(Remedy::SetAside)
        };
        if fields.iter().skip(self.width).any(|extra| !text[extra.start..extra.end].trim().is_empty()) {
            return Err(mismatch(
                "Put quotes around a value that holds the delimiter, or check delimiter and skip_rows.",
            ));
        }
        if fields.len() < self.width {
            if !self.pad {
                return Err(mismatch("Complete the row, or set short_rows=pad."));
            }
            self.short_rows.get_or_insert((0, self.line)).0 += 1;
        }
        Ok(())
    }
}
