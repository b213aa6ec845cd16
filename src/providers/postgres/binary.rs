//! The binary forms of the types that have a portable value, from PostgreSQL's `send` and `recv` functions.

use std::fmt::Write;

use jiff::civil::Date;
use tokio_postgres::types::Type;

use crate::data::days::{self, NANOS_PER_DAY};
use crate::data::{Clock, Decimal, Value};
use crate::server::Field;

/// The day number of 2000-01-01, from which PostgreSQL counts.
const EPOCH: i64 = 730_119;
const MICROS_PER_DAY: i64 = NANOS_PER_DAY / 1_000;
const DAYS_IN_400_YEARS: i64 = 146_097;
const NEGATIVE: u16 = 0x4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Boolean,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    Numeric,
    Text,
    Bytes,
    Date,
    Time,
    Timestamp,
    Instant,
}

impl Form {
    pub const ALL: [Self; 13] = {
        use Form::*;
        [Boolean, Int2, Int4, Int8, Float4, Float8, Numeric, Text, Bytes, Date, Time, Timestamp, Instant]
    };

    /// Nothing for a type that travels in its text form.
    pub fn of(field: &Field) -> Option<Self> {
        Some(match field.base.as_str() {
            "boolean" => Self::Boolean,
            "smallint" => Self::Int2,
            "integer" => Self::Int4,
            "bigint" => Self::Int8,
            "real" => Self::Float4,
            "double precision" => Self::Float8,
            "numeric" | "money" => Self::Numeric,
            "text" | "character varying" | "character" | "bpchar" | "json" => Self::Text,
            "bytea" => Self::Bytes,
            "date" => Self::Date,
            "time without time zone" => Self::Time,
            "timestamp without time zone" => Self::Timestamp,
            "timestamp with time zone" => Self::Instant,
            _ => return None,
        })
    }

    pub fn reads(self, sent: &Type) -> bool {
        let types: &[Type] = match self {
            Self::Boolean => &[Type::BOOL],
            Self::Int2 => &[Type::INT2],
            Self::Int4 => &[Type::INT4],
            Self::Int8 => &[Type::INT8],
            Self::Float4 => &[Type::FLOAT4],
            Self::Float8 => &[Type::FLOAT8],
            Self::Numeric => &[Type::NUMERIC],
            Self::Text => &[Type::TEXT, Type::VARCHAR, Type::BPCHAR, Type::JSON],
            Self::Bytes => &[Type::BYTEA],
            Self::Date => &[Type::DATE],
            Self::Time => &[Type::TIME],
            Self::Timestamp => &[Type::TIMESTAMP],
            Self::Instant => &[Type::TIMESTAMPTZ],
        };
        types.contains(sent)
    }

    /// A value that no portable type holds comes as its text, in `spare`.
    #[inline]
    pub fn decode<'a>(self, raw: &'a [u8], spare: &'a mut String) -> Option<Value<'a>> {
        let long = || Some(i64::from_be_bytes(raw.try_into().ok()?));
        Some(match self {
            Self::Boolean => Value::Boolean(raw != [0]),
            Self::Int2 => Value::Integer(i16::from_be_bytes(raw.try_into().ok()?).into()),
            Self::Int4 => Value::Integer(i32::from_be_bytes(raw.try_into().ok()?).into()),
            Self::Int8 => Value::Integer(long()?),
            Self::Float4 => Value::single(f32::from_be_bytes(raw.try_into().ok()?)),
            Self::Float8 => Value::Float(f64::from_be_bytes(raw.try_into().ok()?)),
            Self::Numeric => numeric(raw, spare)?,
            Self::Text => Value::Text(std::str::from_utf8(raw).ok()?),
            Self::Bytes => Value::Binary(raw),
            Self::Time => match long()? {
                MICROS_PER_DAY => Value::Text("24:00:00"),
                micros => {
                    Value::Time(Clock::at(Some(micros).filter(|micros| (0..MICROS_PER_DAY).contains(micros))? * 1_000)?)
                }
            },
            Self::Date => match i32::from_be_bytes(raw.try_into().ok()?) {
                i32::MAX => Value::Text("infinity"),
                i32::MIN => Value::Text("-infinity"),
                day => moment(i64::from(day) + EPOCH, Value::Date, spare)?,
            },
            Self::Timestamp | Self::Instant => match long()? {
                i64::MAX => Value::Text("infinity"),
                i64::MIN => Value::Text("-infinity"),
                micros => {
                    let clock = Clock::at(micros.rem_euclid(MICROS_PER_DAY) * 1_000)?;
                    let on = |date| {
                        if self == Self::Instant { Value::Zoned(date, clock, 0) } else { Value::DateTime(date, clock) }
                    };
                    moment(micros.div_euclid(MICROS_PER_DAY) + EPOCH, on, spare)?
                }
            },
        })
    }

    /// Appends the value with its length. Nothing if it has no binary form of this kind.
    #[inline(always)]
    pub fn encode(self, value: Value, out: &mut Vec<u8>) -> Option<()> {
        #[inline(always)]
        fn put(out: &mut Vec<u8>, bytes: &[u8]) {
            out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
            out.extend_from_slice(bytes);
        }
        let micros = |(day, nanos): (i64, i64)| ((day - EPOCH) * MICROS_PER_DAY + nanos / 1_000).to_be_bytes();
        match (self, value) {
            (_, Value::Null) => out.extend_from_slice(&(-1_i32).to_be_bytes()),
            (Self::Text, Value::Text(text)) => put(out, text.as_bytes()),
            (Self::Int8, Value::Integer(number)) => put(out, &number.to_be_bytes()),
            (Self::Int4, Value::Integer(number)) => put(out, &i32::try_from(number).ok()?.to_be_bytes()),
            (Self::Int2, Value::Integer(number)) => put(out, &i16::try_from(number).ok()?.to_be_bytes()),
            (Self::Boolean, Value::Boolean(flag)) => put(out, &[flag.into()]),
            (Self::Float4, Value::Float(number)) => put(out, &(number as f32).to_be_bytes()),
            (Self::Float8, Value::Float(number)) => put(out, &number.to_be_bytes()),
            (Self::Numeric, Value::Decimal(number)) => put_numeric(number, out),
            (Self::Bytes, Value::Binary(bytes)) => put(out, bytes),
            (Self::Date, Value::Date(date)) => put(out, &((days::day_number(date) - EPOCH) as i32).to_be_bytes()),
            (Self::Time, Value::Time(clock)) => put(out, &(clock.nanos() / 1_000).to_be_bytes()),
            (Self::Timestamp, Value::DateTime(date, clock)) => {
                put(out, &micros((days::day_number(date), clock.nanos())))
            }
            (Self::Instant, Value::Zoned(date, clock, east)) => put(out, &micros(days::in_utc(date, clock, east))),
            _ => return None,
        }
        Some(())
    }
}

#[inline]
fn moment(day: i64, on: impl Fn(Date) -> Value<'static>, spare: &mut String) -> Option<Value<'_>> {
    if let Some(date) = days::date_of(day) {
        return Some(on(date));
    }
    // The calendar repeats, so a day of the first 400 years stands in for it.
    let like = days::date_of(day.rem_euclid(DAYS_IN_400_YEARS))?;
    let year = i64::from(like.year()) + day.div_euclid(DAYS_IN_400_YEARS) * 400;
    let (year, era) = if year > 0 { (year, "") } else { (1 - year, " BC") };
    *spare = format!("{year:04}{}{era}", &on(like).to_string()[4..]);
    Some(Value::Text(spare))
}

/// A count of digits in base 10,000, the power of the first, a sign, the scale, and the digits.
#[inline]
fn numeric<'a>(raw: &[u8], spare: &'a mut String) -> Option<Value<'a>> {
    let word = |at: usize| Some(u16::from_be_bytes(*raw.get(2 * at..)?.first_chunk()?));
    let (count, weight, sign, scale) = (i32::from(word(0)?), i32::from(word(1)? as i16), word(2)?, i32::from(word(3)?));
    let digit = |power: i32| usize::try_from(weight - power).ok().and_then(|at| word(4 + at)).unwrap_or(0);
    match sign {
        0 | NEGATIVE => {}
        0xd000 => return Some(Value::Text("Infinity")),
        0xf000 => return Some(Value::Text("-Infinity")),
        _ => return Some(Value::Text("NaN")),
    }
    let exponent = (weight - count + 1) * 4 + scale;
    if count <= 4 && (-3..=18).contains(&exponent) && scale <= Decimal::MAX_DIGITS.into() {
        let digits = (0..count).fold(0_u64, |all, at| all * 10_000 + u64::from(digit(weight - at)));
        let power = 10_u64.pow(exponent.unsigned_abs());
        let units = if exponent < 0 { i128::from(digits / power) } else { i128::from(digits) * i128::from(power) };
        return Decimal::new(if sign == NEGATIVE { -units } else { units }, scale as u8).map(Value::Decimal);
    }
    *spare = format!("{}{}", if sign == NEGATIVE { "-" } else { "" }, digit(weight.max(0)));
    (0..weight).rev().try_for_each(|power| write!(spare, "{:04}", digit(power))).ok()?;
    if scale > 0 {
        spare.push('.');
        let end = spare.len() + scale as usize;
        (1..=(scale + 3) / 4).try_for_each(|place| write!(spare, "{:04}", digit(-place))).ok()?;
        spare.truncate(end);
    }
    Some(Decimal::parse(spare).map_or(Value::Text(spare), Value::Decimal))
}

#[inline]
fn put_numeric(number: Decimal, out: &mut Vec<u8>) {
    #[inline(always)]
    fn split(number: u128, base: u64) -> (u128, u64) {
        match u64::try_from(number) {
            Ok(small) => ((small / base).into(), small % base),
            Err(_) => (number / u128::from(base), (number % u128::from(base)) as u64),
        }
    }
    let (scale, mut rest) = (u32::from(number.scale()), number.units().unsigned_abs());
    let (mut digits, mut count) = ([0_u16; 12], 0);
    if scale % 4 > 0 {
        let (higher, last) = split(rest, 10_u64.pow(scale % 4));
        (rest, digits[0], count) = (higher, (last * 10_u64.pow(4 - scale % 4)) as u16, 1);
    }
    while rest > 0 {
        let (higher, digit) = split(rest, 10_000);
        (rest, digits[count]) = (higher, digit as u16);
        count += 1;
    }
    let weight = count as i16 - scale.div_ceil(4) as i16 - 1;
    out.extend_from_slice(&(8 + 2 * count as u32).to_be_bytes());
    let head = [count as u16, weight as u16, if number.units() < 0 { NEGATIVE } else { 0 }, scale as u16];
    head.iter().chain(digits[..count].iter().rev()).for_each(|word| out.extend_from_slice(&word.to_be_bytes()));
}
