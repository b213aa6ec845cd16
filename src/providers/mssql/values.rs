//! Between portable values and tiberius's. The forms are those of MS-TDS, section 2.2.5.5.

use std::borrow::Cow;

use tiberius::numeric::Numeric;
use tiberius::time::{Date, DateTime, DateTime2, DateTimeOffset, Time};
use tiberius::{ColumnData, Uuid};

use crate::data::{Clock, DataType, Decimal, Value, days};
use crate::server::Field;

/// The day number of 1900-01-01, from which `datetime` and `smalldatetime` count.
const EPOCH: i64 = 693_595;

fn nanos(time: Time) -> i64 {
    time.increments() as i64 * 10_i64.pow(9 - u32::from(time.scale().min(9)))
}

fn moment((day, nanos): (i64, i64)) -> Option<Value<'static>> {
    Some(Value::DateTime(days::date_of(day)?, Clock::at(nanos)?))
}

/// Nothing for a value outside its type's range. A UUID is spelled in `spare`.
#[inline]
pub fn decode<'a>(data: &'a ColumnData<'static>, spare: &'a mut String) -> Option<Value<'a>> {
    Some(match data {
        ColumnData::String(Some(text)) => Value::Text(text),
        ColumnData::I64(Some(number)) => Value::Integer(*number),
        ColumnData::I32(Some(number)) => Value::Integer((*number).into()),
        ColumnData::I16(Some(number)) => Value::Integer((*number).into()),
        ColumnData::U8(Some(number)) => Value::Integer((*number).into()),
        ColumnData::Bit(Some(flag)) => Value::Boolean(*flag),
        ColumnData::F32(Some(number)) => Value::single(*number),
        ColumnData::F64(Some(number)) => Value::Float(*number),
        ColumnData::Numeric(Some(number)) => Value::Decimal(Decimal::new(number.value(), number.scale())?),
        ColumnData::Binary(Some(bytes)) => Value::Binary(bytes),
        ColumnData::Xml(Some(xml)) => Value::Text((**xml).as_ref()),
        ColumnData::Guid(Some(uuid)) => {
            *spare = format!("{uuid:X}");
            Value::Text(spare)
        }
        ColumnData::Date(Some(date)) => Value::Date(days::date_of(date.days().into())?),
        ColumnData::Time(Some(time)) => Value::Time(Clock::at(nanos(*time))?),
        ColumnData::DateTime2(Some(found)) => moment((found.date().days().into(), nanos(found.time())))?,
        ColumnData::DateTime(Some(found)) => {
            let milliseconds = (i64::from(found.seconds_fragments()) * 10 + 1) / 3;
            moment((EPOCH + i64::from(found.days()), milliseconds * 1_000_000))?
        }
        ColumnData::SmallDateTime(Some(found)) => {
            moment((EPOCH + i64::from(found.days()), i64::from(found.seconds_fragments()) * 60_000_000_000))?
        }
        ColumnData::DateTimeOffset(Some(found)) => {
            let utc = found.datetime2();
            let (day, nanos) = days::shifted(utc.date().days().into(), nanos(utc.time()), found.offset());
            Value::Zoned(days::date_of(day)?, Clock::at(nanos)?, found.offset())
        }
        _ => Value::Null,
    })
}

fn time(nanos: i64, digits: u8) -> Option<Time> {
    let step = 10_i64.pow(9 - u32::from(digits));
    (nanos % step == 0).then(|| Time::new((nanos / step) as u64, digits))
}

fn datetime2((day, nanos): (i64, i64), digits: u8) -> Option<DateTime2> {
    Some(DateTime2::new(Date::new(day.try_into().ok()?), time(nanos, digits)?))
}

/// A value in the widest type of its kind, as a parameter or a `sql_variant`.
pub fn natural(value: Value<'_>) -> Option<ColumnData<'_>> {
    Some(match value {
        Value::Null => ColumnData::String(None),
        Value::Boolean(flag) => ColumnData::Bit(Some(flag)),
        Value::Integer(number) => ColumnData::I64(Some(number)),
        Value::Float(number) => ColumnData::F64(Some(number)),
        Value::Decimal(number) => ColumnData::Numeric(Some(Numeric::new_with_scale(number.units(), number.scale()))),
        Value::Text(text) => ColumnData::String(Some(text.into())),
        Value::Binary(bytes) => ColumnData::Binary(Some(bytes.into())),
        Value::Date(date) => ColumnData::Date(Some(Date::new(days::day_number(date) as u32))),
        Value::Time(clock) => ColumnData::Time(Some(time(clock.nanos(), 7)?)),
        Value::DateTime(date, clock) => {
            ColumnData::DateTime2(Some(datetime2((days::day_number(date), clock.nanos()), 7)?))
        }
        Value::Zoned(date, clock, east) => {
            ColumnData::DateTimeOffset(Some(DateTimeOffset::new(datetime2(days::in_utc(date, clock, east), 7)?, east)))
        }
    })
}

/// The types that a bulk load is given. A value must have its column's very width and scale, or the connection dies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bit,
    U8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Numeric,
    Text,
    Binary,
    Guid,
    Date,
    DateTime,
    DateTime2 { digits: u8 },
    Variant,
}

impl Form {
    /// Nothing for a type that tiberius does not declare rightly in a bulk load, or cannot send.
    pub fn of(field: &Field) -> Option<Self> {
        Some(match (field.base.as_str(), field.column.data_type) {
            ("bit", _) => Self::Bit,
            ("tinyint", _) => Self::U8,
            ("smallint", _) => Self::I16,
            ("int", _) => Self::I32,
            ("bigint", _) => Self::I64,
            ("real", _) => Self::F32,
            ("float", _) => Self::F64,
            // It counts the zero of 0.5 as a digit, and so would send more bytes than decimal(9,9) has.
            (_, DataType::Decimal { precision, scale }) if precision > scale => Self::Numeric,
            ("nvarchar", DataType::TEXT) => Self::Text,
            ("varbinary", _) if !field.column.native_is_local => Self::Binary,
            ("uniqueidentifier", _) => Self::Guid,
            ("date", _) => Self::Date,
            ("datetime", _) => Self::DateTime,
            ("datetime2", DataType::DateTime { digits }) => Self::DateTime2 { digits: digits? },
            ("sql_variant", _) => Self::Variant,
            _ => return None,
        })
    }

    /// Nothing if the value is not of this form.
    #[inline]
    pub fn encode(self, value: Value<'_>) -> Option<ColumnData<'_>> {
        macro_rules! sent {
            ($variant:ident, $kind:pat => $converted:expr) => {
                ColumnData::$variant(match value {
                    Value::Null => None,
                    $kind => Some($converted),
                    _ => return None,
                })
            };
        }
        Some(match self {
            Self::Text => ColumnData::String(match value {
                Value::Null => None,
                Value::Text(text) => Some(Cow::Borrowed(text)),
                other => Some(Cow::Owned(other.to_string())),
            }),
            Self::Bit => sent!(Bit, Value::Boolean(flag) => flag),
            Self::U8 => sent!(U8, Value::Integer(number) => number.try_into().ok()?),
            Self::I16 => sent!(I16, Value::Integer(number) => number.try_into().ok()?),
            Self::I32 => sent!(I32, Value::Integer(number) => number.try_into().ok()?),
            Self::I64 => sent!(I64, Value::Integer(number) => number),
            Self::F32 => sent!(F32, Value::Float(number) => number as f32),
            Self::F64 => sent!(F64, Value::Float(number) => number),
            Self::Numeric => {
                sent!(Numeric, Value::Decimal(number) => Numeric::new_with_scale(number.units(), number.scale()))
            }
            Self::Binary => sent!(Binary, Value::Binary(bytes) => Cow::Borrowed(bytes)),
            Self::Guid => sent!(Guid, Value::Text(text) => Uuid::try_parse(text).ok()?),
            Self::Date => sent!(Date, Value::Date(date) => Date::new(days::day_number(date) as u32)),
            Self::DateTime => sent!(DateTime, Value::DateTime(date, clock) => {
                let ticks = (clock.nanos() / 1_000_000 * 3 + 5) / 10;
                DateTime::new((days::day_number(date) - EPOCH) as i32, ticks as u32)
            }),
            Self::DateTime2 { digits } => {
                sent!(DateTime2, Value::DateTime(date, clock) => datetime2((days::day_number(date), clock.nanos()), digits)?)
            }
            Self::Variant => natural(value)?,
        })
    }
}
