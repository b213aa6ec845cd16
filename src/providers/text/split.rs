//! Finds the fields of a record without copying them.
//!
//! The csv crate cannot say whether a field was quoted, and reads on past a stray quote, which merges rows.

use memchr::{memchr, memchr2, memchr3};

use super::options::{self, ESCAPE, QUOTE, SKIP_SPACES};
use crate::connect::Options;
use crate::data::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Quoted,
    /// Quoted, with escapes inside.
    Escaped,
}

/// A field's text, without the quotes around it.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub start: usize,
    pub end: usize,
    pub form: Form,
}

#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// Where its text ends, before the line break.
    pub end: usize,
    pub next: usize,
    pub lines: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    NeedsMore,
    Unclosed,
    StrayQuote,
}

impl Stop {
    pub fn problem(self) -> Problem {
        let what = match self {
            Self::StrayQuote => "a quote opens in this row, and the next quote does not end a field",
            _ => "a quote opens in this row and never closes",
        };
        Problem::source(what).fix("Close it, double any quote inside a field, or set quote=none if quotes are data.")
    }
}

pub struct Splitter {
    delimiter: Vec<u8>,
    quote: Option<u8>,
    backslash: bool,
    skips_spaces: bool,
}

impl Splitter {
    pub fn new(options: &Options) -> Self {
        let quote = options.text(&QUOTE).bytes().next().filter(u8::is_ascii_punctuation);
        let backslash = options.text(&ESCAPE) == "backslash";
        Self {
            delimiter: options::delimiter(options).into_bytes(),
            quote,
            backslash,
            skips_spaces: options.flag(&SKIP_SPACES),
        }
    }

    /// Splits the record that starts at `at`. `last` says that nothing follows `data`.
    #[inline]
    pub fn record(&self, data: &[u8], mut at: usize, last: bool, fields: &mut Vec<Field>) -> Result<Record, Stop> {
        fields.clear();
        let mut lines = 1;
        loop {
            let quoted = match self.quote {
                Some(quote) if data.get(at) == Some(&quote) => self.quoted(data, at, quote, last)?,
                _ => None,
            };
            let end = if let Some((field, end)) = quoted {
                lines += count_breaks(&data[field.start..field.end]);
                fields.push(field);
                end
            } else {
                let end = self.bare_end(data, at);
                fields.push(Field { start: at, end, form: Form::Bare });
                end
            };
            match data.get(end) {
                Some(b'\r' | b'\n') | None => {
                    return after_break(data, end, last).map(|next| Record { end, next, lines }).ok_or(Stop::NeedsMore);
                }
                Some(_) => at = end + self.delimiter.len(),
            }
            while self.skips_spaces && data.get(at) == Some(&b' ') {
                at += 1;
            }
        }
    }

    #[inline(always)]
    fn bare_end(&self, data: &[u8], mut at: usize) -> usize {
        while let Some(found) = find_stop(self.delimiter[0], &data[at..]) {
            at += found;
            if self.delimiter.len() == 1 || self.ends_field(data, at) {
                return at;
            }
            at += 1;
        }
        data.len()
    }

    #[inline]
    fn ends_field(&self, data: &[u8], at: usize) -> bool {
        match data.get(at) {
            None | Some(b'\r' | b'\n') => true,
            Some(&byte) => {
                byte == self.delimiter[0] && (self.delimiter.len() == 1 || data[at..].starts_with(&self.delimiter))
            }
        }
    }

    /// The quoted field and where it ends, or nothing if the quotes are data, as in `"Big" Joe`.
    fn quoted(&self, data: &[u8], open: usize, quote: u8, last: bool) -> Result<Option<(Field, usize)>, Stop> {
        let mut field = Field { start: open + 1, end: open + 1, form: Form::Quoted };
        loop {
            let rest = data.get(field.end..).unwrap_or_default();
            let found = if self.backslash { memchr2(quote, b'\\', rest) } else { memchr(quote, rest) };
            field.end += found.ok_or(if last { Stop::Unclosed } else { Stop::NeedsMore })?;
            if data[field.end] == quote && data.get(field.end + 1) != Some(&quote) {
                break;
            }
            (field.end, field.form) = (field.end + 2, Form::Escaped);
        }
        let mut end = field.end + 1;
        while data.get(end) == Some(&b' ') && !self.ends_field(data, end) {
            end += 1;
        }
        if self.ends_field(data, end) {
            return Ok(Some((field, end)));
        }
        let bare_end = self.bare_end(data, open);
        if !last && data.len() < bare_end.max(end) + self.delimiter.len() {
            Err(Stop::NeedsMore)
        } else if bare_end > field.end && data[bare_end - 1] != quote {
            Ok(None)
        } else {
            Err(Stop::StrayQuote)
        }
    }

    /// A field's value. `scratch` is used only if it has escapes.
    pub fn text<'a>(&self, data: &'a str, field: Field, scratch: &'a mut String) -> &'a str {
        if field.form == Form::Escaped { self.unescape(data, field, scratch) } else { &data[field.start..field.end] }
    }

    pub fn unescape<'a>(&self, data: &str, field: Field, scratch: &'a mut String) -> &'a str {
        let (text, quote) = (&data[field.start..field.end], self.quote.unwrap_or(b'"'));
        let (mut copied, mut escaped) = (0, None);
        scratch.clear();
        for at in memchr::memchr2_iter(quote, if self.backslash { b'\\' } else { quote }, text.as_bytes()) {
            if escaped != Some(at) {
                scratch.push_str(&text[copied..at]);
                (copied, escaped) = (at + 1, Some(at + 1));
            }
        }
        scratch.push_str(&text[copied..]);
        scratch
    }
}

/// The first delimiter or line break. Most fields are short, and two words are searched faster than memchr is called.
#[inline(always)]
fn find_stop(delimiter: u8, data: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 255;
    let Some((head, rest)) = data.split_first_chunk::<16>() else { return memchr3(delimiter, b'\n', b'\r', data) };
    let equal = |byte: u8| {
        let difference = u128::from_le_bytes(*head) ^ (ONES * u128::from(byte));
        difference.wrapping_sub(ONES) & !difference
    };
    match (equal(delimiter) | equal(b'\n') | equal(b'\r')) & (ONES << 7) {
        0 => memchr3(delimiter, b'\n', b'\r', rest).map(|found| found + head.len()),
        found => Some(found.trailing_zeros() as usize / 8),
    }
}

/// Where the line after a break at `end` starts, unless more data is needed to tell.
#[inline]
fn after_break(data: &[u8], end: usize, last: bool) -> Option<usize> {
    match data[end..] {
        [b'\r', b'\n', ..] => Some(end + 2),
        [] | [b'\r'] => last.then_some(data.len()),
        _ => Some(end + 1),
    }
}

/// One physical line, whatever quotes it has.
pub fn line(data: &[u8], at: usize, last: bool) -> Option<Record> {
    let end = memchr2(b'\n', b'\r', &data[at..]).map_or(data.len(), |found| at + found);
    after_break(data, end, last).map(|next| Record { end, next, lines: 1 })
}

pub fn count_breaks(text: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| text[at] == b'\n' || text.get(at + 1) != Some(&b'\n')).count()
        as u64
}
