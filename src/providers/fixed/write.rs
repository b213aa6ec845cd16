//! The rows wait until their widest values are known.

use super::{FIELDS, RAGGED};
use crate::catalog::Table;
use crate::connect::Options;
use crate::connect::options::{ENCODING, HEADER, line_end};
use crate::data::{Problem, Result, Spans, Value, show};
use crate::files::{Composer, Document, Rows, Spool};
use crate::stream::Charset;

pub struct FixedComposer {
    options: Options,
    stated: Option<Spans>,
    charset: Charset,
    spool: Spool,
    /// By column, its widest value and whether it has any that is not a number.
    columns: Vec<(usize, bool)>,
}

impl FixedComposer {
    pub fn new(options: &Options) -> Result<Self> {
        let (stated, charset) =
            (options.get(FIELDS.key).map(str::parse).transpose()?, Charset::named(options.text(&ENCODING))?);
        Ok(Self { options: options.clone(), stated, charset, spool: Spool::new()?, columns: Vec::new() })
    }

    /// Its width, or what is wrong with it and how to mend that.
    fn measure(&self, text: &str, column: usize) -> Result<usize, (String, &'static str)> {
        let (width, room) =
            (text.chars().count(), self.stated.as_ref().map_or(usize::MAX, |spans| spans.0[column].len()));
        if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() {
            Err(("has a line break, which a line of fixed width cannot".to_owned(), "Correct the value, or write CSV."))
        } else if width > room {
            Err((
                format!("has {}, and its field {room}", show::counted(width as u64, "character")),
                "Make it wider in fields.",
            ))
        } else if self.charset != Charset::UTF_8 && !text.is_ascii() && !self.charset.encode(text, &mut Vec::new()) {
            Err((
                format!("has a character that {} lacks", self.charset.name()),
                "Write with encoding=utf-8, or correct the value.",
            ))
        } else {
            Ok(width)
        }
    }
}

impl Composer for FixedComposer {
    fn start_table(&mut self, table: &mut Table, _: &mut Document) -> Result<()> {
        if let Some(count) =
            self.stated.as_ref().map(|spans| spans.0.len()).filter(|count| *count != table.columns.len())
        {
            let message = format!("fields has {count} places, and there are {} columns", table.columns.len());
            return Err(Problem::usage(message).fix("Give each column a place, or skip some."));
        }
        let width = |(at, name): (usize, &str)| match self.options.flag(&HEADER) {
            true => self.measure(name, at).map(|width| (width, false)).map_err(|(what, _)| {
                Problem::destination(format!("the name {} {what}", show::quoted(name)))
                    .fix("Rename the column, or set header=false.")
            }),
            false => Ok((1, false)),
        };
        self.columns = table.column_names().enumerate().map(width).collect::<Result<_>>()?;
        // A single dash would not be taken for a rule.
        if let [(only, _)] = &mut self.columns[..] {
            *only = 2.max(*only);
        }
        Ok(())
    }

    fn add_rows(&mut self, rows: &Rows, _: &mut Document) -> Result<()> {
        let (mut columns, mut scratch) = (self.columns.clone(), Vec::new());
        self.spool.begin();
        for row in 0..rows.count() {
            for (column, (widest, has_text)) in columns.iter_mut().enumerate() {
                let value = rows.get(row, column);
                let text = value.spell(&mut scratch);
                *widest = self
                    .measure(text, column)
                    .map_err(|(what, fix)| rows.refuse(row, column, what).fix(fix))?
                    .max(*widest);
                *has_text = *has_text || !(value.is_number() || value == Value::Null || text.parse::<f64>().is_ok());
                self.spool.push(Some(text.as_bytes()));
            }
        }
        self.columns = columns;
        self.spool.keep(rows.count())
    }

    fn end_table(&mut self, table: &Table, out: &mut Document) -> Result<()> {
        let mut next = 0;
        let fitted = |(width, _): &(usize, bool)| {
            next += width + 1;
            next - width - 1..next - 1
        };
        let spans = self.stated.clone().map_or_else(|| self.columns.iter().map(fitted).collect(), |spans| spans.0);
        let (mut line, mut encoded, is_ragged) = (String::new(), Vec::new(), self.options.flag(&RAGGED));
        let (charset, ending) = (self.charset, line_end(&self.options));
        charset.encode(if charset.needs_byte_order_mark() { "\u{feff}" } else { "" }, &mut encoded);
        let mut put = |column: usize, text: &str| {
            let (span, before) = (&spans[column], column.checked_sub(1).map_or(0, |before| spans[before].end));
            let spare = if span.end == Spans::OPEN { 0 } else { span.len() - text.chars().count() };
            let left = if self.columns[column].1 { 0 } else { spare };
            line.extend(std::iter::repeat_n(' ', span.start - before + left));
            line.push_str(text);
            line.extend(std::iter::repeat_n(' ', spare - left));
            if column + 1 < spans.len() {
                return Ok(());
            }
            line.truncate(if is_ragged { line.trim_end_matches(' ').len() } else { line.len() });
            line.push_str(ending);
            charset.encode(&line, &mut encoded);
            line.clear();
            out.spill(&mut encoded)
        };
        if self.options.flag(&HEADER) {
            table.column_names().enumerate().try_for_each(|(column, name)| put(column, name))?;
            // Without stated places, only these tell a reader where the fields are.
            (0..spans.len())
                .filter(|_| self.stated.is_none())
                .try_for_each(|column| put(column, &"-".repeat(spans[column].len())))?;
        }
        self.spool
            .replay(spans.len(), |column, cell| put(column, &String::from_utf8_lossy(cell.unwrap_or_default())))?;
        out.put(&encoded)
    }
}
