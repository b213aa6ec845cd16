use super::options::{self, ENCODING, ESCAPE, QUOTE};
use crate::connect::Options;
use crate::connect::options::{DECIMAL_MARK, NULL_TEXT, line_end};
use crate::data::{Problem, Result, Value};
use crate::stream::Charset;

/// How rows are spelled: quotes only where they are needed, so that `""` is empty text and nothing is NULL.
pub struct Spelling {
    pub charset: Charset,
    delimiter: Vec<u8>,
    pub line_end: &'static [u8],
    null_text: String,
    quote: u8,
    escape: u8,
    needs_quotes: [bool; 256],
    /// The delimiter can occur in a number or a date.
    quotes_any_type: bool,
    decimal_comma: bool,
    defuses_formulas: bool,
}

impl Spelling {
    pub fn new(options: &Options) -> Result<Self> {
        let delimiter = options::delimiter(options).into_bytes();
        let quote = if options.text(&QUOTE) == "'" { b'\'' } else { b'"' };
        let escape = if options.text(&ESCAPE) == "backslash" { b'\\' } else { quote };
        let mut needs_quotes = [false; 256];
        for byte in [quote, escape, b'\r', b'\n', delimiter[0]] {
            needs_quotes[usize::from(byte)] = true;
        }
        Ok(Self {
            charset: Charset::named(options.text(&ENCODING))?,
            line_end: line_end(options).as_bytes(),
            null_text: options.text(&NULL_TEXT).to_owned(),
            quotes_any_type: delimiter[0].is_ascii_alphanumeric() || b" -+.:".contains(&delimiter[0]),
            decimal_comma: options.text(&DECIMAL_MARK) == ",",
            defuses_formulas: super::preset::is_for_excel(options),
            delimiter,
            quote,
            escape,
            needs_quotes,
        })
    }

    #[inline(always)]
    pub fn row<'a>(&self, values: impl Iterator<Item = Value<'a>>, out: &mut Vec<u8>) {
        for (column, value) in values.enumerate() {
            match self.delimiter[..] {
                _ if column == 0 => {}
                [byte] => out.push(byte),
                _ => out.extend_from_slice(&self.delimiter),
            }
            match value {
                Value::Null => out.extend_from_slice(self.null_text.as_bytes()),
                Value::Text(text) if self.defuses_formulas && super::preset::is_like_formula(text) => {
                    self.text(&format!("'{text}"), out)
                }
                Value::Text(text) => self.text(text, out),
                Value::Decimal(_) | Value::Float(_) if self.decimal_comma => {
                    self.text(&value.to_string().replace('.', ","), out)
                }
                other if self.quotes_any_type => self.text(&other.to_string(), out),
                other => other.write(out),
            }
        }
        out.extend_from_slice(self.line_end);
    }

    #[inline(always)]
    fn text(&self, text: &str, out: &mut Vec<u8>) {
        let special = text.bytes().fold(false, |special, byte| special | self.needs_quotes[usize::from(byte)]);
        if !special && !text.is_empty() && text != self.null_text {
            return out.extend_from_slice(text.as_bytes());
        }
        out.push(self.quote);
        let mut done = 0;
        for special in memchr::memchr2_iter(self.quote, self.escape, text.as_bytes()) {
            out.extend_from_slice(&text.as_bytes()[done..special]);
            out.push(self.escape);
            done = special;
        }
        out.extend_from_slice(&text.as_bytes()[done..]);
        out.push(self.quote);
    }

    pub fn lacks(&self, what: &str) -> Problem {
        Problem::value(format!("{what} has a character that {} lacks", self.charset.name()))
            .fix("Write with encoding=utf-8, or correct the value.")
    }
}
