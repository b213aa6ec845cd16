use std::fmt::{self, Display};

use jiff::civil::{Date, Time};

use super::Decimal;

/// A time of day, and how many digits of a second it is written with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    pub time: Time,
    pub digits: u8,
}

/// One value, over some way `T` of holding text and `B` of holding bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Datum<T, B> {
    #[default]
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Decimal(Decimal),
    Date(Date),
    Time(Clock),
    DateTime(Date, Clock),
    /// Local date and time, and minutes east of UTC.
    Zoned(Date, Clock, i16),
    Text(T),
    Binary(B),
}

pub type Value<'a> = Datum<&'a str, &'a [u8]>;
pub type OwnedValue = Datum<String, Vec<u8>>;

impl<T, B> Datum<T, B> {
    #[inline(always)]
    pub fn map<'a, U, C>(&'a self, text: impl FnOnce(&'a T) -> U, bytes: impl FnOnce(&'a B) -> C) -> Datum<U, C> {
        match self {
            Self::Null => Datum::Null,
            Self::Boolean(value) => Datum::Boolean(*value),
            Self::Integer(value) => Datum::Integer(*value),
            Self::Float(value) => Datum::Float(*value),
            Self::Decimal(value) => Datum::Decimal(*value),
            Self::Date(date) => Datum::Date(*date),
            Self::Time(clock) => Datum::Time(*clock),
            Self::DateTime(date, clock) => Datum::DateTime(*date, *clock),
            Self::Zoned(date, clock, offset) => Datum::Zoned(*date, *clock, *offset),
            Self::Text(value) => Datum::Text(text(value)),
            Self::Binary(value) => Datum::Binary(bytes(value)),
        }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Float(_) | Self::Decimal(_))
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "NULL",
            Self::Boolean(_) => "boolean",
            Self::Integer(_) => "whole number",
            Self::Float(_) => "floating-point number",
            Self::Decimal(_) => "decimal number",
            Self::Date(_) => "date",
            Self::Time(_) => "time",
            Self::DateTime(..) => "date and time",
            Self::Zoned(..) => "date and time with offset",
            Self::Text(_) => "text",
            Self::Binary(_) => "binary",
        }
    }
}

impl OwnedValue {
    pub fn view(&self) -> Value<'_> {
        self.map(String::as_str, Vec::as_slice)
    }
}

impl Value<'_> {
    /// The double with the same shortest spelling, so that 0.15 does not become 0.15000000596046448.
    pub fn single(number: f32) -> Value<'static> {
        Value::Float(fast_float2::parse(zmij::Buffer::new().format(number)).unwrap_or(number.into()))
    }

    /// A number as programs write it. Nothing if it is none, or no type holds all of its digits.
    pub fn number(text: &str) -> Option<Value<'static>> {
        let Some((digits, _)) = text.split_once(['e', 'E']) else {
            return text.parse().map(Value::Integer).ok().or_else(|| Decimal::parse(text).map(Value::Decimal));
        };
        let significant = |digits: &str| digits.replace(['.', '-', '+'], "").trim_matches('0').to_owned();
        let number: f64 = text.parse().ok().filter(|number: &f64| number.is_finite())?;
        let is_kept = format!("{number:e}").split('e').next().map(significant) == Some(significant(digits));
        is_kept.then_some(Value::Float(number))
    }

    pub fn owned(&self) -> OwnedValue {
        self.map(|text| (*text).to_owned(), |bytes| bytes.to_vec())
    }

    /// NULL, or text with nothing to see.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Null) || matches!(self, Self::Text(text) if text.trim().is_empty())
    }

    /// Appends the value's standard spelling, in UTF-8. NULL has none.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Null => {}
            Self::Boolean(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Self::Integer(value) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
            Self::Float(value) => out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes()),
            Self::Decimal(value) => value.write(out),
            Self::Date(date) => write_date(date, out),
            Self::Time(clock) => clock.write(out),
            Self::DateTime(date, clock) | Self::Zoned(date, clock, _) => {
                write_date(date, out);
                out.push(b' ');
                clock.write(out);
                if let Self::Zoned(.., offset) = *self {
                    let ([h1, h2], [m1, m2]) = (two_digits(offset.abs() / 60), two_digits(offset.abs() % 60));
                    out.extend_from_slice(&[if offset < 0 { b'-' } else { b'+' }, h1, h2, b':', m1, m2]);
                }
            }
            Self::Text(text) => out.extend_from_slice(text.as_bytes()),
            Self::Binary(bytes) => {
                let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
                out.extend_from_slice(b"0x");
                out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
            }
        }
    }

    /// The start of the value, for a cell on screen.
    pub fn brief(&self) -> String {
        match self {
            Self::Null => "NULL".to_owned(),
            Self::Text("") => "\"\"".to_owned(),
            Self::Text(text) => text.chars().take(200).collect(),
            Self::Binary(bytes) if bytes.len() > 8 => {
                format!("{}… {}", Value::Binary(&bytes[..4]), super::show::size(bytes.len() as u64))
            }
            other => other.to_string(),
        }
    }

    /// For a message.
    pub fn cited(&self) -> String {
        if matches!(self, Self::Null | Self::Text("")) { self.brief() } else { super::show::quoted(&self.brief()) }
    }

    /// The standard spelling, using `scratch` only if the value is not text already.
    pub fn spell<'a>(&'a self, scratch: &'a mut Vec<u8>) -> &'a str {
        if let Self::Text(text) = self {
            return text;
        }
        scratch.clear();
        self.write(scratch);
        std::str::from_utf8(scratch).expect("values are spelled in UTF-8")
    }
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spell(&mut Vec::new()))
    }
}

impl Clock {
    pub const MIDNIGHT: Self = Self { time: Time::midnight(), digits: 0 };

    /// The same time with `digits` digits of a second, unless one would be lost.
    #[inline]
    pub fn with_digits(self, digits: u8) -> Option<Self> {
        (digits >= self.digits || self.time.subsec_nanosecond() % 10_i32.pow(9 - u32::from(digits)) == 0)
            .then_some(Self { digits, ..self })
    }

    #[inline]
    fn write(self, out: &mut Vec<u8>) {
        let [h1, h2] = two_digits(self.time.hour().into());
        let [m1, m2] = two_digits(self.time.minute().into());
        let [s1, s2] = two_digits(self.time.second().into());
        out.extend_from_slice(&[h1, h2, b':', m1, m2, b':', s1, s2]);
        if self.digits > 0 {
            let mut buffer = itoa::Buffer::new();
            let padded = buffer.format(1_000_000_000 + self.time.subsec_nanosecond());
            out.push(b'.');
            out.extend_from_slice(&padded.as_bytes()[1..=usize::from(self.digits)]);
        }
    }
}

#[inline]
fn two_digits(number: i16) -> [u8; 2] {
    [b'0' + number as u8 / 10, b'0' + number as u8 % 10]
}

#[inline]
fn write_date(date: Date, out: &mut Vec<u8>) {
    let ([y1, y2], [y3, y4]) = (two_digits(date.year() / 100), two_digits(date.year() % 100));
    let ([m1, m2], [d1, d2]) = (two_digits(date.month().into()), two_digits(date.day().into()));
    out.extend_from_slice(&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]);
}
