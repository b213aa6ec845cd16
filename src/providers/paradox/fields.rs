//! How each kind of field is stored. Numbers are big-endian with the sign turned over, so that they sort as bytes.

use std::ops::Range;

use crate::data::days::{date_of, moment_after};
use crate::data::{Clock, Column, DataType, Decimal, Typing, Value};

/// What follows the start of a long value in its record: its place, its length and a count of changes.
pub const POINTER: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    Bytes,
    Integer,
    Counter,
    Double,
    /// Of 32 digits, so many of them after the point.
    Decimal(u8),
    Logical,
    Date,
    Time,
    Moment,
    Memo,
    Blob,
    Graphic,
}

pub struct Field {
    pub name: Vec<u8>,
    pub form: Form,
    pub place: Range<usize>,
}

fn double(raw: &[u8]) -> Option<f64> {
    let bits = u64::from_be_bytes(raw.try_into().ok()?);
    Some(f64::from_bits(if bits >> 63 == 1 { bits ^ 1 << 63 } else { !bits }))
}

impl Form {
    /// With its length in a record.
    pub fn of(kind: u8, size: u8) -> Option<(Self, usize)> {
        let form = match (kind, size) {
            (0x01, 1..) => Self::Text,
            (0x02, 4) => Self::Date,
            (0x03, 2) | (0x04, 4) => Self::Integer,
            (0x05 | 0x06, 8) => Self::Double,
            (0x09, 1) => Self::Logical,
            (0x0c, 10..) => Self::Memo,
            (0x0d..=0x0f, 10..) => Self::Blob,
            (0x10, 10..) => Self::Graphic,
            (0x14, 4) => Self::Time,
            (0x15, 8) => Self::Moment,
            (0x16, 4) => Self::Counter,
            (0x17, ..=32) => return Some((Self::Decimal(size), 17)),
            (0x18, 1..) => Self::Bytes,
            _ => return None,
        };
        Some((form, size.into()))
    }

    pub fn is_long(self) -> bool {
        matches!(self, Self::Memo | Self::Blob | Self::Graphic)
    }

    /// For a field that is not blank, and holds neither text nor bytes. Nothing if it is not of its form.
    pub fn decode(self, raw: &[u8]) -> Option<Value<'static>> {
        let whole = || raw.iter().fold(0, |all, byte| all << 8 | i64::from(*byte)) - (1 << (8 * raw.len() - 1));
        Some(match self {
            Self::Double => Value::Float(double(raw)?),
            Self::Logical => Value::Boolean(whole() != 0),
            Self::Date => Value::Date(date_of(whole() - 1)?),
            Self::Time => Value::Time(Clock::at(whole() * 1_000_000)?),
            Self::Moment => moment_after(-1, double(raw)?.round() as i64)?,
            Self::Decimal(_) if raw[0] == 0 => Value::Null,
            Self::Decimal(scale) => {
                let (sign, mask) = if raw[0] >> 7 == 1 { (1, 0) } else { (-1, 0xff) };
                let mut digits = raw[1..].iter().flat_map(|byte| [(byte ^ mask) >> 4, (byte ^ mask) & 15]);
                Value::Decimal(Decimal::new(
                    sign * digits.try_fold(0, |all, digit| (digit < 10).then_some(all * 10 + i128::from(digit)))?,
                    scale,
                )?)
            }
            _ => Value::Integer(whole()),
        })
    }
}

impl Field {
    pub fn describe(&self, column: &mut Column) {
        column.data_type = match self.form {
            Form::Text => DataType::Text { length: Some(self.place.len() as u32) },
            Form::Memo => DataType::TEXT,
            Form::Bytes | Form::Blob | Form::Graphic => DataType::BINARY,
            Form::Integer | Form::Counter => DataType::Integer { bits: 8 * self.place.len() as u8 },
            Form::Decimal(scale) => DataType::Decimal { precision: 32, scale },
            Form::Logical => DataType::Boolean,
            Form::Date => DataType::Date,
            Form::Time => DataType::Time { digits: Some(3) },
            Form::Moment => DataType::DateTime { digits: Some(3) },
            // Counts and money are doubles too, and only their values show that.
            Form::Double => return column.typing = Typing::PerValue,
        };
        column.identity = self.form == Form::Counter;
    }
}
