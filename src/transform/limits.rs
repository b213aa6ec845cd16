//! Holds values to a column's limits, so that no server gets the chance to round, pad or replace one.

use jiff::civil::Date;

use crate::data::{Arena, Decimal, Limit, Misfit, Problem, Slot, Value, days, show};
use crate::stream::Charset;

const WIDEN: &str = "Give the column a wider type, or correct the value.";
const ROUND: &str = "Give the column a finer type, or round the value with the round transform.";

pub fn check(limit: &Limit, type_name: &str, cells: &[Slot], arena: &Arena, refuse: &mut dyn FnMut(usize, Problem)) {
    // One search of the whole batch is much faster than one of each value.
    if *limit == Limit::NoNul && memchr::memchr(0, arena.text.as_bytes()).is_none() {
        return;
    }
    for (row, cell) in cells.iter().enumerate() {
        let value = arena.get(cell);
        if let Some((what, fix)) = breach(limit, value, type_name) {
            let problem = Problem::value(format!("{} {what}", value.cited())).fix(fix);
            refuse(row, problem.refusing(misfit(limit, value, fix), value, exact(value)));
        }
    }
}

fn misfit(limit: &Limit, value: Value, fix: &str) -> Misfit {
    match (limit, value, fix) {
        (Limit::Utf16(_), Value::Text(text), _) => Misfit::TooLong(text.encode_utf16().count()),
        // No code page takes more bytes than UTF-8 does.
        (Limit::CodePage { .. }, Value::Text(text), WIDEN) => Misfit::TooLong(text.len()),
        (Limit::Digits { .. }, _, ROUND) => Misfit::TooManyDecimals,
        (Limit::Range { .. } | Limit::Digits { .. }, ..) => Misfit::TooLarge,
        _ => Misfit::WrongKind,
    }
}

#[inline]
fn breach(limit: &Limit, value: Value, to: &str) -> Option<(String, &'static str)> {
    let outside = |first: &Date, last: &Date| (format!("is outside {first} to {last}, which {to} holds"), WIDEN);
    match (limit, value) {
        (&Limit::Range { least, most, scale }, Value::Integer(_) | Value::Decimal(_)) => {
            let units = exact(value)?.rescale(scale).map(Decimal::units);
            let shown = |units| Decimal::new(units, scale).map_or(Value::Null, Value::Decimal);
            (!units.is_some_and(|units| (least..=most).contains(&units)))
                .then(|| (format!("is outside {} to {}, which {to} holds", shown(least), shown(most)), WIDEN))
        }
        (&Limit::Digits { whole, scale }, Value::Text(_)) => match long_number(value)? {
            (_, after) if after as i32 > scale => Some((format!("has more decimals than {to} holds"), ROUND)),
            (before, _) => (before as i32 > whole.max(0)).then(|| (format!("is too large for {to}"), WIDEN)),
        },
        (&Limit::Digits { whole, scale }, _) => {
            let number = exact(value)?.trimmed();
            let shifted = number.shifted(scale.min(i32::from(number.scale())))?;
            if shifted.trimmed().scale() > 0 {
                return Some((format!("has more decimals than {to} holds"), ROUND));
            }
            (number.units() != 0 && i32::from(number.digits()) - i32::from(number.scale()) > whole)
                .then(|| (format!("is too large for {to}"), WIDEN))
        }
        (Limit::Single, Value::Float(number)) => {
            let single = number as f32;
            (!number.is_nan() && f64::from(single) != number && Value::single(single) != value)
                .then(|| (format!("has more digits than {to} holds"), ROUND))
        }
        (Limit::Finite, Value::Float(number)) if !number.is_finite() => {
            Some((format!("is not a number that {to} holds"), "Use a text column, or correct the value."))
        }
        (Limit::Dates(first, last), Value::Date(date) | Value::DateTime(date, _)) => {
            (date < *first || date > *last).then(|| outside(first, last))
        }
        (Limit::UtcDates(first, last), Value::Zoned(date, clock, east)) => {
            let within = days::day_number(*first)..=days::day_number(*last);
            (!within.contains(&days::in_utc(date, clock, east).0)).then(|| outside(first, last))
        }
        (Limit::Offset(most), Value::Zoned(.., east)) if east.abs() > *most => {
            Some((format!("is further from UTC than {to} allows"), "Use a text column, or correct the value."))
        }
        (Limit::Ticks, Value::DateTime(_, clock)) if !matches!(clock.time.millisecond() % 10, 0 | 3 | 7) => Some((
            format!("would be rounded, since {to} counts in 300ths of a second"),
            "Use a datetime2 column, or the transform round(2).",
        )),
        (Limit::WholeMinutes, Value::DateTime(_, clock)) if clock.time.second() != 0 => {
            Some((format!("has seconds, which {to} would round away"), WIDEN))
        }
        (Limit::Year, Value::Integer(year)) if year != 0 && !(1901..=2155).contains(&year) => {
            Some((format!("is outside 1901 to 2155, which {to} holds"), WIDEN))
        }
        (Limit::NoNul, Value::Text(text)) if text.contains('\0') => {
            Some((format!("has a NUL character, which {to} cannot hold"), "Remove it from the value."))
        }
        (&Limit::Utf16(most), Value::Text(text)) if text.len() > most as usize => {
            let units = text.encode_utf16().count();
            (units > most as usize).then(|| (format!("takes {units} places in {to}, where an emoji takes two"), WIDEN))
        }
        (&Limit::CodePage { page, bytes }, Value::Text(text)) if !text.is_ascii() => {
            let mut encoded = Vec::new();
            if !Charset::of_code_page(page).is_some_and(|charset| charset.encode(text, &mut encoded)) {
                let what = format!("has a character that {to} lacks in its code page, {page}");
                return Some((what, "Use an nvarchar column, or correct the value."));
            }
            (encoded.len() > bytes? as usize)
                .then(|| (format!("takes {} bytes, more than {to} holds", encoded.len()), WIDEN))
        }
        (&Limit::Bytes(length), Value::Binary(bytes)) if bytes.len() != length as usize => {
            Some((format!("would be padded with zeros to fill {to}"), "Use a varbinary column."))
        }
        (&Limit::Bits(count), Value::Text(text)) => (text.len() != count as usize
            || !text.bytes().all(|digit| matches!(digit, b'0' | b'1')))
        .then(|| (format!("is not {count} zeros and ones, as {to} needs"), "Correct the value.")),
        (Limit::OneOf(labels), Value::Text(text)) if !labels.iter().any(|label| label == text) => Some((
            format!("is not {}", show::list(labels.iter().map(|label| show::quoted(label)), "or")),
            "Correct the value.",
        )),
        (Limit::SomeOf(labels), Value::Text(text)) if !text.is_empty() => {
            let stranger = text.split(',').find(|part| !labels.iter().any(|label| label == part))?;
            let labels = show::list(labels.iter().map(|label| show::quoted(label)), "or");
            Some((format!("has {}, which is not {labels}", show::quoted(stranger)), "Correct the value."))
        }
        _ => None,
    }
}

/// The digits that count before and after the point, of a plain number too long for a decimal.
pub fn long_number(value: Value) -> Option<(usize, usize)> {
    let Value::Text(text) = value else { return None };
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let is_plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
        && (whole == "0" || !whole.starts_with('0'));
    (is_plain && whole.len() + fraction.len() > Decimal::MAX_DIGITS.into())
        .then(|| (whole.trim_start_matches('0').len(), fraction.trim_end_matches('0').len()))
}

fn exact(value: Value) -> Option<Decimal> {
    match value {
        Value::Integer(number) => Some(number.into()),
        Value::Decimal(number) => Some(number),
        Value::Float(number) => Decimal::from_float(number),
        _ => None,
    }
}
