//! What a cell's stored value means, given its number format.

use std::fmt::Write;

use calamine::{DataRef, ExcelDateTime};
use jiff::SignedDuration;
use jiff::civil::{Date, Time, date};

use crate::data::{Clock, Decimal, Value, parse_iso};

pub const MILLISECONDS_PER_DAY: i64 = 86_400_000;
/// Day 0, for serial numbers from March 1900 on. Before that, Excel counts a 29 February that never was.
pub const EPOCH_1900: Date = date(1899, 12, 30);
pub const FIRST_TRUE_SERIAL: i64 = 61;
const EPOCH_1904: Date = date(1904, 1, 1);

/// What a number format says about the value, beyond how it looks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    /// A format of zeros and punctuation, such as 00000 or 000-00-0000, which makes the number a code.
    code: Option<String>,
    decimals: Option<u8>,
    shows_date: bool,
    shows_time: bool,
    shows_milliseconds: bool,
}

impl Look {
    pub fn of(format: &str) -> Self {
        let (mut bare, mut with_literals, mut closer) = (String::new(), String::new(), None);
        let mut chars = format.chars();
        while let Some(c) = chars.next() {
            match (closer, c) {
                (Some(end), _) if c == end => closer = None,
                (Some('"'), _) => with_literals.push(c),
                (Some(_), _) => {}
                (None, '"') => closer = Some('"'),
                (None, '[') => closer = Some(']'),
                (None, '\\') => with_literals.extend(chars.next()),
                (None, '_' | '*') => drop(chars.next()),
                (None, ';') => break,
                (None, _) => {
                    bare.push(c.to_ascii_lowercase());
                    with_literals.push(c);
                }
            }
        }
        let is_code = with_literals.starts_with('0')
            && with_literals.matches('0').count() > 1
            && with_literals.chars().all(|c| "0- ".contains(c));
        let zeros_after_point = bare.split_once('.').map(|(_, after)| after.chars().take_while(|c| *c == '0').count());
        Self {
            code: is_code.then_some(with_literals),
            decimals: zeros_after_point
                .filter(|zeros| *zeros > 0 && !bare.contains(['%', 'e']))
                .map(|zeros| zeros as u8),
            shows_date: bare.contains(['y', 'd']),
            shows_time: bare.contains(['h', 's']),
            shows_milliseconds: bare.contains("s.0"),
        }
    }
}

/// The cell's value. Text that has to be made up goes in `scratch`.
#[inline]
pub fn value<'a>(cell: &'a DataRef, look: &Look, is_1904: bool, scratch: &'a mut String) -> Value<'a> {
    scratch.clear();
    match cell {
        DataRef::Empty => Value::Null,
        DataRef::SharedString(text) => Value::Text(text),
        DataRef::String(text) => Value::Text(text),
        DataRef::Bool(flag) => Value::Boolean(*flag),
        DataRef::Int(number) => Value::Integer(*number),
        DataRef::Float(float) => number(*float, look, scratch),
        DataRef::DateTime(serial) => moment(serial, look, is_1904, scratch).unwrap_or(Value::Float(serial.as_f64())),
        DataRef::DateTimeIso(text) => parse_iso(text).unwrap_or(Value::Text(text)),
        DataRef::DurationIso(text) => match text.parse::<SignedDuration>() {
            Ok(length) => duration(length.as_millis() as i64, look, scratch),
            Err(_) => Value::Text(text),
        },
        DataRef::Error(error) => {
            scratch.push_str(&error.to_string());
            Value::Text(scratch)
        }
    }
}

#[inline]
fn number<'a>(float: f64, look: &Look, scratch: &'a mut String) -> Value<'a> {
    if let Some(exact) = look.decimals.and_then(|scale| Decimal::from_float_at(float, scale)) {
        return Value::Decimal(exact);
    }
    let whole = float as i64;
    if whole as f64 != float || whole.unsigned_abs() > 1 << 53 {
        return Value::Float(float);
    }
    let Some(code) = look.code.as_ref().filter(|_| whole >= 0) else { return Value::Integer(whole) };
    let places = code.matches('0').count();
    let padded = format!("{whole:0places$}");
    let (extra, fitting) = padded.split_at(padded.len() - places);
    let mut digits = fitting.chars();
    scratch.push_str(extra);
    scratch.extend(code.chars().filter_map(|c| if c == '0' { digits.next() } else { Some(c) }));
    Value::Text(scratch)
}

fn clock(milliseconds: i64, look: &Look) -> Clock {
    let digits = if look.shows_milliseconds || milliseconds % 1000 != 0 { 3 } else { 0 };
    Clock { time: Time::midnight() + SignedDuration::from_millis(milliseconds), digits }
}

/// A time of day if it can be one, and otherwise hours, minutes and seconds as text.
fn duration<'a>(milliseconds: i64, look: &Look, scratch: &'a mut String) -> Value<'a> {
    if (0..MILLISECONDS_PER_DAY).contains(&milliseconds) {
        return Value::Time(clock(milliseconds, look));
    }
    let (sign, length) = (if milliseconds < 0 { "-" } else { "" }, milliseconds.saturating_abs());
    let within_hour = Value::Time(clock(length % 3_600_000, look)).to_string();
    write!(scratch, "{sign}{:02}{}", length / 3_600_000, &within_hour[2..]).expect("writing to a string");
    Value::Text(scratch)
}

fn moment<'a>(serial: &ExcelDateTime, look: &Look, is_1904: bool, scratch: &'a mut String) -> Option<Value<'a>> {
    let milliseconds = (serial.as_f64() * MILLISECONDS_PER_DAY as f64).round() as i64;
    let (days, time) = (milliseconds.div_euclid(MILLISECONDS_PER_DAY), milliseconds.rem_euclid(MILLISECONDS_PER_DAY));
    if serial.is_duration() || (days == 0 && !(is_1904 && look.shows_date)) {
        return Some(duration(milliseconds, look, scratch));
    }
    let (epoch, days) = match days {
        _ if is_1904 => (EPOCH_1904, days),
        FIRST_TRUE_SERIAL.. => (EPOCH_1900, days),
        1..60 => (EPOCH_1900, days + 1),
        60 => return Some(Value::Text("1900-02-29")),
        _ => return None,
    };
    let day = epoch
        .checked_add(SignedDuration::from_hours(days.clamp(-4_000_000, 4_000_000) * 24))
        .ok()
        .filter(|day| day.year() > 0)?;
    Some(if time == 0 && !look.shows_time { Value::Date(day) } else { Value::DateTime(day, clock(time, look)) })
}
