//! Writes one worksheet's XML as its rows arrive. Text is inline, so memory does not grow with the rows.

use std::io::Write;

use jiff::civil::{Date, Time, date};
use unicode_width::UnicodeWidthStr;

use super::cells::{EPOCH_1900, FIRST_TRUE_SERIAL, MILLISECONDS_PER_DAY};
use super::kept_rows::KeptRows;
use super::range::column_letters;
use super::styles::Styles;
use super::xml::{DECLARATION, MAIN};
use crate::connect::Writer;
use crate::data::{Batch, Clock, Decimal, Problem, Result, Value, show};
use crate::stream::unwritable;

pub const MOST_ROWS: u64 = 1_048_576;
const MOST_COLUMNS: usize = 16_384;
const LONGEST_TEXT: usize = 32_767;
const WIDTHS: std::ops::RangeInclusive<usize> = 8..=60;

pub enum Start {
    Afresh { header: bool },
    After(KeptRows),
}

pub struct SheetWriter<'a> {
    out: &'a mut dyn Write,
    styles: &'a Styles,
    /// Day 0 and the first serial number that is a true date.
    calendar: (Date, i64),
    /// In the order of the sheet's columns.
    columns: Vec<SheetColumn>,
    header: bool,
    /// Nothing until a new sheet has begun, which waits for the first rows to give the widths.
    kept: Option<KeptRows>,
    xml: Vec<u8>,
}

struct SheetColumn {
    name: String,
    /// Its position in the batches.
    source: usize,
    /// `<c r="A` and so on.
    cell_start: String,
}

impl<'a> SheetWriter<'a> {
    /// `names` are those of the batches' columns, each with the sheet's column that it goes to.
    pub fn new(
        out: &'a mut dyn Write,
        styles: &'a Styles,
        is_1904: bool,
        names: Vec<(u32, &String)>,
        start: Start,
    ) -> Result<Self> {
        if names.len() > MOST_COLUMNS {
            return Err(
                Problem::value("a sheet holds at most 16,384 columns").fix("Skip some, or write to another format.")
            );
        }
        let calendar = if is_1904 { (date(1904, 1, 1), 1) } else { (EPOCH_1900, FIRST_TRUE_SERIAL) };
        let mut placed: Vec<_> = names.into_iter().enumerate().collect();
        placed.sort_by_key(|(_, (place, _))| *place);
        let column = |(source, (place, name)): (usize, (u32, &String))| SheetColumn {
            name: name.clone(),
            source,
            cell_start: format!("<c r=\"{}", column_letters(place)),
        };
        let (header, kept) = match start {
            Start::Afresh { header } => (header, None),
            Start::After(kept) => (false, Some(kept)),
        };
        Ok(Self {
            out,
            styles,
            calendar,
            columns: placed.into_iter().map(column).collect(),
            header,
            kept,
            xml: Vec::new(),
        })
    }

    fn begin(&mut self, first: &Batch) -> Result<KeptRows> {
        let mut head = format!("{DECLARATION}<worksheet xmlns=\"{MAIN}\">");
        if self.header {
            head += "<sheetViews><sheetView workbookViewId=\"0\">\
                     <pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/></sheetView></sheetViews>";
        }
        head += "<cols>";
        for (column, SheetColumn { name, .. }) in self.columns.iter().enumerate() {
            let widths = (0..first.rows()).map(|row| first.get(row, column).brief().width());
            let width = (widths.fold(name.width(), usize::max) + 3).clamp(*WIDTHS.start(), *WIDTHS.end());
            head += &format!("<col min=\"{0}\" max=\"{0}\" width=\"{width}\" customWidth=\"1\"/>", column + 1);
        }
        self.xml = (head + "</cols><sheetData>").into_bytes();
        if self.header {
            self.xml.extend_from_slice(b"<row r=\"1\">");
            for SheetColumn { name, cell_start, .. } in &self.columns {
                put(&mut self.xml, &[cell_start, "1\" s=\"", &self.styles.header]);
                text(name, &mut self.xml);
            }
            self.xml.extend_from_slice(b"</row>");
        }
        self.flush()?;
        Ok(KeptRows {
            last_row: self.header.into(),
            tail: b"</sheetData></worksheet>".to_vec(),
            namespace: String::new(),
        })
    }

    fn spell_rows(&mut self, batch: &Batch, kept: &KeptRows) -> Result<()> {
        self.xml.clear();
        for (row, number) in (0..batch.rows()).zip(kept.last_row + 1..) {
            if number > MOST_ROWS {
                return Err(Problem::value("a sheet holds at most 1,048,576 rows")
                    .at(batch.position_of(row))
                    .fix("Split the rows with a query, or write to another format."));
            }
            let mut buffer = itoa::Buffer::new();
            let number = buffer.format(number);
            put(&mut self.xml, &["<row r=\"", number, "\"", &kept.namespace, ">"]);
            for at in 0..self.columns.len() {
                let value = batch.get(row, self.columns[at].source);
                if !value.is_null() {
                    put(&mut self.xml, &[&self.columns[at].cell_start, number]);
                    self.cell(value)
                        .map_err(|problem| problem.at(batch.position_of(row)).in_column(&self.columns[at].name))?;
                }
            }
            put(&mut self.xml, &["</row>"]);
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.out.write_all(&self.xml).map_err(unwritable)
    }

    /// The value as a number and its style, unless Excel would change it: that is then written as text.
    #[inline]
    fn as_number(&self, value: Value) -> Option<(Value<'static>, Option<&'a str>)> {
        let styles = self.styles;
        let serial = |day: Date| {
            Some(day.duration_since(self.calendar.0).as_hours() / 24).filter(|days| *days >= self.calendar.1)
        };
        let timed = |days: i64, clock: Clock, style: &'a [String; 2]| {
            let milliseconds = clock.with_digits(3)?.time.duration_since(Time::midnight()).as_millis() as i64;
            let serial = (days * MILLISECONDS_PER_DAY + milliseconds) as f64 / MILLISECONDS_PER_DAY as f64;
            Some((Value::Float(serial), Some(style[usize::from(clock.digits > 0)].as_str())))
        };
        match value {
            // The General format shows 12 digits or more with an exponent.
            Value::Integer(number) if number.unsigned_abs() < 100_000_000_000 => Some((Value::Integer(number), None)),
            Value::Integer(number) => self.as_number(Value::Decimal(number.into())),
            Value::Decimal(number)
                if number.fits(Decimal::FLOAT_DIGITS) || number.trimmed().fits(Decimal::FLOAT_DIGITS) =>
            {
                Some((Value::Decimal(number), styles.number.get(usize::from(number.scale())).map(String::as_str)))
            }
            Value::Float(number) if number.is_finite() => Some((Value::Float(number), None)),
            Value::Date(day) => Some((Value::Integer(serial(day)?), Some(&styles.date))),
            Value::Time(clock) => timed(0, clock, &styles.time),
            Value::DateTime(day, clock) => timed(serial(day)?, clock, &styles.date_time),
            _ => None,
        }
    }

    /// Finishes a cell whose tag is open inside its last attribute.
    #[inline]
    fn cell(&mut self, value: Value) -> Result<()> {
        if let Value::Boolean(flag) = value {
            put(&mut self.xml, &["\" t=\"b\"><v>", if flag { "1" } else { "0" }, "</v></c>"]);
        } else if let Some((number, style)) = self.as_number(value) {
            if let Some(style) = style {
                put(&mut self.xml, &["\" s=\"", style]);
            }
            put(&mut self.xml, &["\"><v>"]);
            number.write(&mut self.xml);
            put(&mut self.xml, &["</v></c>"]);
        } else {
            let mut scratch = Vec::new();
            let spelled = value.spell(&mut scratch);
            if spelled.len() > LONGEST_TEXT && spelled.encode_utf16().count() > LONGEST_TEXT {
                return Err(Problem::value(format!(
                    "{} is longer than the 32,767 characters of an Excel cell",
                    show::quoted(spelled)
                ))
                .fix("Skip the column, cut it with the substring transform, or write to another format."));
            }
            text(spelled, &mut self.xml);
        }
        Ok(())
    }
}

#[inline(always)]
fn put(xml: &mut Vec<u8>, pieces: &[&str]) {
    pieces.iter().for_each(|piece| xml.extend_from_slice(piece.as_bytes()));
}

/// An inline string, which Excel never takes for a formula. `_xHHHH_` is its escape for what XML cannot carry.
fn text(text: &str, xml: &mut Vec<u8>) {
    let padded = text.starts_with(char::is_whitespace) || text.ends_with(char::is_whitespace) || text.contains('\n');
    put(xml, &["\" t=\"inlineStr\"><is>", if padded { "<t xml:space=\"preserve\">" } else { "<t>" }]);
    let mut done = 0;
    for (at, byte) in
        text.bytes().enumerate().filter(|(_, byte)| matches!(byte, ..b' ' | b'&' | b'<' | b'>' | b'_' | 0xef))
    {
        let rest = &text[at..];
        let c = rest.chars().next().unwrap_or_default();
        let escaped = match c {
            '&' => "&amp;".to_owned(),
            '<' => "&lt;".to_owned(),
            '>' => "&gt;".to_owned(),
            '\n' | '\t' => continue,
            '_' if !rest.starts_with("_x") => continue,
            _ if byte == 0xef && c < '\u{fffe}' => continue,
            _ => format!("_x{:04X}_", u32::from(c)),
        };
        put(xml, &[&text[done..at], &escaped]);
        done = at + c.len_utf8();
    }
    put(xml, &[&text[done..], "</t></is></c>"]);
}

impl Writer for SheetWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let mut kept = self.kept.take().map_or_else(|| self.begin(batch), Ok)?;
        let written =
            self.spell_rows(batch, &kept).and_then(|()| self.flush()).map(|()| kept.last_row += batch.rows() as u64);
        self.kept = Some(kept);
        written
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.xml = self.kept.take().map_or_else(|| self.begin(&Batch::default()), Ok)?.tail;
        self.flush()
    }
}
