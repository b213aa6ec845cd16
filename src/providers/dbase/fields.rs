//! How each kind of field is stored.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::{Date, Time, date};

use crate::data::{Clock, Column, DataType, Decimal, Typing, Value};

const JULIAN_DAY_OF_1970: i64 = 2_440_588;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Filled up with spaces.
    Text,
    Varying,
    Bytes,
    /// In digits.
    Number,
    Logical,
    Date,
    Integer,
    Currency,
    Double,
    Moment,
    Memo,
    BinaryMemo,
}

pub struct Field {
    pub name: Vec<u8>,
    pub form: Form,
    pub place: Range<usize>,
    /// Set if the last byte holds the value's length.
    pub short_bit: Option<usize>,
    pub null_bit: Option<usize>,
}

impl Form {
    pub fn of(letter: u8, length: usize, is_binary: bool) -> Option<Self> {
        Some(match (letter, length) {
            (_, 0) => return None,
            (b'C', _) => Self::Text,
            (b'V', _) => Self::Varying,
            (b'Q', _) => Self::Bytes,
            (b'N' | b'F', _) => Self::Number,
            (b'L', 1) => Self::Logical,
            (b'D', 8) => Self::Date,
            (b'I', 4) => Self::Integer,
            (b'Y', 8) => Self::Currency,
            (b'B', 8) => Self::Double,
            (b'T', 8) => Self::Moment,
            (b'M', 4 | 10) if !is_binary => Self::Memo,
            (b'M' | b'B' | b'G' | b'P' | b'W', 4 | 10) => Self::BinaryMemo,
            _ => return None,
        })
    }

    pub fn is_in_memo_file(self) -> bool {
        matches!(self, Self::Memo | Self::BinaryMemo)
    }

    /// For the forms that hold neither text nor bytes. Nothing if it is not of its form.
    pub fn decode(self, raw: &[u8]) -> Option<Value<'static>> {
        let text = || std::str::from_utf8(raw).ok().map(|text| text.trim_matches([' ', '\0']));
        Some(match self {
            Self::Integer => Value::Integer(i32::from_le_bytes(raw.try_into().ok()?).into()),
            Self::Double => Value::Float(f64::from_le_bytes(raw.try_into().ok()?)),
            Self::Currency => {
                let units = i64::from_le_bytes(raw.try_into().ok()?);
                let (sign, size) = (if units < 0 { "-" } else { "" }, units.unsigned_abs());
                Value::Decimal(Decimal::parse(&format!("{sign}{}.{:04}", size / 10_000, size % 10_000))?)
            }
            _ if text() == Some("") => Value::Null,
            Self::Moment => {
                let [day, millis] =
                    [0, 4].map(|at| i64::from(u32::from_le_bytes(std::array::from_fn(|byte| raw[at + byte]))));
                let since = SignedDuration::from_millis((day - JULIAN_DAY_OF_1970) * 86_400_000 + millis);
                match date(1970, 1, 1).to_datetime(Time::MIN).checked_add(since).ok() {
                    _ if day == 0 => Value::Null,
                    moment => moment.filter(|moment| moment.year() > 0).map(|moment| {
                        let digits = if moment.millisecond() == 0 { 0 } else { 3 };
                        Value::DateTime(moment.date(), Clock { time: moment.time(), digits })
                    })?,
                }
            }
            Self::Logical => match raw[0].to_ascii_uppercase() {
                b'T' | b'Y' | b'1' => Value::Boolean(true),
                b'F' | b'N' | b'0' => Value::Boolean(false),
                other => (other == b'?').then_some(Value::Null)?,
            },
            Self::Date => match text()?.parse::<u32>().ok()? {
                0 => Value::Null,
                digits => Value::Date(
                    Date::new((digits / 10_000) as i16, (digits / 100 % 100) as i8, (digits % 100) as i8)
                        .ok()
                        .filter(|day| day.year() > 0)?,
                ),
            },
            // Shapefiles write NULL as stars, and dBase a number that it has lost.
            _ if text()?.bytes().all(|byte| byte == b'*' || byte == b'.') => Value::Null,
            _ => Value::number(text()?).or_else(|| Value::number(&text()?.replace(',', ".")))?,
        })
    }
}

impl Field {
    pub fn describe(&self, column: &mut Column) {
        column.data_type = match self.form {
            Form::Text | Form::Varying => DataType::Text { length: Some(self.place.len() as u32) },
            Form::Memo => DataType::TEXT,
            Form::Bytes | Form::BinaryMemo => DataType::Binary { length: None },
            Form::Logical => DataType::Boolean,
            Form::Date => DataType::Date,
            Form::Integer => DataType::Integer { bits: 32 },
            // Programs write more or fewer decimals than a field declares.
            Form::Number | Form::Double => return column.typing = Typing::PerValue,
            Form::Currency => DataType::Decimal { precision: 19, scale: 4 },
            Form::Moment => DataType::DateTime { digits: None },
        };
    }
}
