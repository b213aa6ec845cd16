//! Exact conversions. A value either becomes the same value in the new type or is refused.

use super::number_text::{self, NumberText};
use super::time_text::{self, DateText};
use super::{Arena, Clock, Conventions, DataType, DateOrder, Decimal, DecimalMark, Problem, Slot, Value, show};

/// Why a value was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    WrongKind,
    TooLarge,
    TooManyDecimals,
    TooManyDigits,
    TooLong(usize),
    LosesTime,
    LosesOffset,
    NeedsOffset,
    NeedsDateOrder,
    NeedsDecimalMark,
    LosesSpelling,
    /// NULL, where that is not allowed.
    Missing,
}

type Fit<T> = Result<T, Misfit>;

#[derive(Clone, Copy, Debug)]
pub struct Cast {
    pub to: DataType,
    pub conventions: Conventions,
}

impl Cast {
    /// Converts a column in place. A refused value stays as it was and is passed to `refuse`.
    pub fn apply(self, cells: &mut [Slot], arena: &mut Arena, refuse: &mut dyn FnMut(usize, Value, Misfit)) {
        let mark = self.conventions.decimal_mark.unwrap_or(DecimalMark::Point);
        let number = |text: &str| {
            let is_certain =
                |number: &NumberText| !number.code_like && (!number.marked || self.conventions.decimal_mark.is_some());
            Some(Value::Decimal(number_text::plain(text, mark).filter(is_certain)?.mantissa))
        };
        let time = |text: &str| time_text::standard(text)?.read(None);
        macro_rules! each {
            ($usual:expr, $value:ident => $converted:expr) => {
                each(
                    cells,
                    arena,
                    refuse,
                    $usual,
                    #[inline(always)]
                    |$value| $converted,
                )
            };
        }
        match self.to {
            DataType::Any => {}
            _ if cells.iter().all(|cell| self.leaves(cell)) => {}
            DataType::Text { length } => to_text(cells, arena, length, refuse),
            DataType::Binary { length } => to_binary(cells, arena, length, refuse),
            DataType::Uuid => to_uuid(cells, arena, refuse),
            DataType::Boolean => each!(|_| None, value => boolean(value).map(Slot::Boolean)),
            DataType::Integer { bits } => each!(number, value => self.integer(value, bits).map(Slot::Integer)),
            DataType::Numeric => each!(number, value => self.exact(value).map(Slot::Decimal)),
            DataType::Float => each!(number, value => self.float(value).map(Slot::Float)),
            DataType::Decimal { precision, scale } => {
                each!(number, value => self.decimal(value, precision, scale).map(Slot::Decimal))
            }
            _ => each!(time, value => self.temporal(value)),
        }
    }

    /// Whether a value plainly has the type already.
    #[inline(always)]
    fn leaves(self, cell: &Slot) -> bool {
        match (self.to, cell) {
            (_, Slot::Null) | (DataType::BIGINT, Slot::Integer(_)) | (DataType::TEXT, Slot::Text(_)) => true,
            (DataType::Decimal { precision, scale }, Slot::Decimal(number)) => {
                number.scale() == scale && number.fits(precision)
            }
            _ => false,
        }
    }

    #[inline(always)]
    fn number(self, text: &str) -> Fit<NumberText> {
        let mark = self.conventions.decimal_mark;
        let found = number_text::parse(text, mark.unwrap_or(DecimalMark::Point));
        let is_whole = matches!(self.to, DataType::Integer { .. });
        // With no mark stated a point is one, except in 1.000 for a whole number, which may as well be a thousand.
        let may_differ = text.contains(',') || (is_whole && text.contains('.'));
        match found {
            _ if mark.is_none() && may_differ && number_text::parse(text, DecimalMark::Comma).is_some() => {
                Err(Misfit::NeedsDecimalMark)
            }
            Some(number) if number.code_like && !self.conventions.drop_zeros => Err(Misfit::LosesSpelling),
            _ => found.ok_or(Misfit::WrongKind),
        }
    }

    #[inline(always)]
    pub fn exact(self, value: Value) -> Fit<Decimal> {
        match value {
            Value::Text(text) => self.number(text)?.exact().ok_or(Misfit::TooLarge),
            Value::Integer(number) => Ok(number.into()),
            Value::Decimal(number) => Ok(number),
            Value::Float(number) => Decimal::from_float(number).ok_or(Misfit::TooLarge),
            Value::Boolean(flag) => Ok(i64::from(flag).into()),
            _ => Err(Misfit::WrongKind),
        }
    }

    #[inline(always)]
    fn integer(self, value: Value, bits: u8) -> Fit<i64> {
        // Among numbers, an "n" or a "no" is more likely a gap or a slip than a flag.
        let is_flag = || matches!(value, Value::Text(text) if ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text.trim())));
        let exact = self.exact(value).or_else(|misfit| {
            boolean(value).ok().filter(|_| is_flag()).map(|flag| i64::from(flag).into()).ok_or(misfit)
        })?;
        let whole = exact.rescale(0).ok_or(Misfit::WrongKind)?.units();
        let limit = 1_i128 << (bits - 1);
        if (-limit..limit).contains(&whole) { Ok(whole as i64) } else { Err(Misfit::TooLarge) }
    }

    #[inline(always)]
    fn decimal(self, value: Value, precision: u8, scale: u8) -> Fit<Decimal> {
        let exact = self.exact(value)?;
        let scaled = exact.rescale(scale).or_else(|| match value {
            Value::Float(number) => Decimal::from_float_arithmetic(number)?.rescale(scale),
            _ => None,
        });
        match scaled {
            Some(number) if number.fits(precision) => Ok(number),
            None if exact.scale() > scale => Err(Misfit::TooManyDecimals),
            _ => Err(Misfit::TooLarge),
        }
    }

    #[inline(always)]
    fn float(self, value: Value) -> Fit<f64> {
        match value {
            Value::Float(number) => Ok(number),
            Value::Text(text) => match self.number(text) {
                Ok(number) => number.float().ok_or(Misfit::TooManyDigits),
                Err(misfit) => {
                    let is_word = !text.contains(|c: char| c.is_ascii_digit());
                    text.trim().parse().ok().filter(|_| is_word).ok_or(misfit)
                }
            },
            other => self.exact(other)?.to_float().ok_or(Misfit::TooManyDigits),
        }
    }

    #[inline(always)]
    fn temporal(self, value: Value) -> Fit<Slot> {
        let value = self.moment(value)?;
        let at = |clock: Clock, digits: Option<u8>| {
            digits.map_or(Some(clock), |digits| clock.with_digits(digits)).ok_or(Misfit::TooManyDecimals)
        };
        Ok(match (value, self.to) {
            (Value::Date(date), DataType::Date) => Slot::Date(date),
            (Value::DateTime(date, clock), DataType::Date) if clock.time == Clock::MIDNIGHT.time => Slot::Date(date),
            (Value::DateTime(..), DataType::Date) => return Err(Misfit::LosesTime),
            (Value::Time(clock), DataType::Time { digits }) => Slot::Time(at(clock, digits)?),
            (Value::Date(date), DataType::DateTime { digits }) => Slot::DateTime(date, at(Clock::MIDNIGHT, digits)?),
            (Value::DateTime(date, clock), DataType::DateTime { digits }) => Slot::DateTime(date, at(clock, digits)?),
            (Value::Zoned(date, clock, east), DataType::Zoned { digits }) => {
                Slot::Zoned(date, at(clock, digits)?, east)
            }
            (Value::Zoned(..), DataType::Date | DataType::DateTime { .. }) => return Err(Misfit::LosesOffset),
            (Value::Date(_) | Value::DateTime(..), DataType::Zoned { .. }) => return Err(Misfit::NeedsOffset),
            _ => return Err(Misfit::WrongKind),
        })
    }

    /// Reads text as the date or time that it spells. Other values stay as they are.
    #[inline(always)]
    pub fn moment(self, value: Value<'_>) -> Fit<Value<'_>> {
        let Value::Text(text) = value else { return Ok(value) };
        let spelled = time_text::parse(text).ok_or(Misfit::WrongKind)?;
        let order = self.conventions.date_order;
        spelled.read(order).ok_or(match (spelled.date, order) {
            (Some(DateText::YearLast { .. }), None | Some(DateOrder::YearFirst)) => Misfit::NeedsDateOrder,
            _ => Misfit::WrongKind,
        })
    }

    fn expected(self) -> &'static str {
        match (self.to, self.conventions.date_order) {
            (DataType::Boolean, _) => "true or false",
            (DataType::Integer { .. }, _) => "a whole number",
            (DataType::Uuid, _) => "a UUID",
            (DataType::Binary { .. }, _) => "binary, written as 0x and hexadecimal digits",
            (DataType::Time { .. }, _) => "a time of day",
            (to, Some(DateOrder::DayFirst)) if to.has_date() => "a date with the day first",
            (to, Some(DateOrder::MonthFirst)) if to.has_date() => "a date with the month first",
            (to, _) if to.has_date() => "a date",
            _ if self.conventions.decimal_mark == Some(DecimalMark::Comma) => "a number with a decimal comma",
            _ => "a number",
        }
    }

    /// What is wrong with the value, and how to mend it.
    pub fn explain(self, value: Value, misfit: Misfit) -> Problem {
        let to = self.to;
        let widen = "Give the column a wider type, or correct the value.";
        let (what, fix) = match misfit {
            Misfit::WrongKind => (
                format!("is not {}", self.expected()),
                "Correct the value, give the column another type, or set null_text if it stands for nothing.",
            ),
            Misfit::Missing => {
                let problem = Problem::value("there is no value, and the column does not allow NULL");
                return problem.fix("Fill it in, or let the column be NULL.").refusing(misfit, value, None);
            }
            Misfit::TooLarge => (format!("is too large for {to}"), widen),
            Misfit::TooManyDecimals => (
                format!("has more decimals than {to} holds"),
                "Give the column a wider type, or round the value with the round transform.",
            ),
            Misfit::TooManyDigits => ("has more digits than a float holds".to_owned(), "Use a decimal or text column."),
            Misfit::TooLong(length) => (
                format!(
                    "has {length} {}, more than {to} holds",
                    if let Value::Binary(_) = value { "bytes" } else { "characters" }
                ),
                "Widen the column, or cut the value with the substring transform.",
            ),
            Misfit::LosesTime => (
                "has a time of day, which a date would lose".to_owned(),
                "Use a datetime column, or drop the time with the format_date transform.",
            ),
            Misfit::LosesOffset => (
                format!("has an offset from UTC, which {to} would lose"),
                "Use a datetimeoffset or text column, or the transform local_time(ZONE).",
            ),
            Misfit::LosesSpelling => (
                "looks like a code, and a number would lose its spelling".to_owned(),
                "Use a text column, or set drop_zeros = true on the column in the package.",
            ),
            Misfit::NeedsOffset => (
                "has no offset from UTC".to_owned(),
                "Say where it is from with a transform, such as assume_zone(UTC), or use a datetime column.",
            ),
            Misfit::NeedsDateOrder => {
                ("needs a date order".to_owned(), "Say which comes first: set date_order to dmy or mdy.")
            }
            Misfit::NeedsDecimalMark => {
                ("needs a decimal mark".to_owned(), "Say which the source uses: set decimal_mark to \".\" or \",\".")
            }
        };
        let number = to.is_number().then(|| Self { to: DataType::Numeric, ..self }.exact(value).ok()).flatten();
        Problem::value(format!("{} {what}", show::quoted(&value.to_string()))).fix(fix).refusing(misfit, value, number)
    }
}

/// The loop for types other than text, in which blank text is NULL. `usual` reads the commonest spelling quickly.
#[inline(never)]
fn each(
    cells: &mut [Slot],
    arena: &Arena,
    refuse: &mut dyn FnMut(usize, Value, Misfit),
    usual: impl Fn(&str) -> Option<Value<'static>>,
    convert: impl Fn(Value) -> Fit<Slot>,
) {
    for (row, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| !cell.is_null()) {
        if let Slot::Text(span) = cell
            && let Some(value) = usual(&arena.text[span.range()])
            && let Ok(converted) = convert(value)
        {
            *cell = converted;
            continue;
        }
        match convert(arena.get(cell)) {
            Ok(converted) => *cell = converted,
            Err(_) if arena.get(cell).is_blank() => *cell = Slot::Null,
            Err(misfit) => refuse(row, arena.get(cell), misfit),
        }
    }
}

fn boolean(value: Value) -> Fit<bool> {
    let is_one_of = |text: &str, words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    match value {
        Value::Boolean(flag) => Ok(flag),
        Value::Integer(number @ 0..=1) => Ok(number == 1),
        Value::Text(text) if is_one_of(text, ["true", "1", "yes", "t", "y"]) => Ok(true),
        Value::Text(text) if is_one_of(text, ["false", "0", "no", "f", "n"]) => Ok(false),
        _ => Err(Misfit::WrongKind),
    }
}

fn to_text(cells: &mut [Slot], arena: &mut Arena, length: Option<u32>, refuse: &mut dyn FnMut(usize, Value, Misfit)) {
    let limit = length.map_or(usize::MAX, |length| length as usize);
    let mut scratch = Vec::new();
    for (row, cell) in cells.iter_mut().enumerate() {
        if !matches!(cell, Slot::Null | Slot::Text(_)) {
            scratch.clear();
            arena.get(cell).write(&mut scratch);
            *cell = arena.store(Value::Text(std::str::from_utf8(&scratch).expect("values are spelled in UTF-8")));
        }
        if let Slot::Text(span) = cell
            && span.range().len() > limit
            && let characters = arena.text[span.range()].chars().count()
            && characters > limit
        {
            refuse(row, arena.get(cell), Misfit::TooLong(characters));
        }
    }
}

fn to_binary(cells: &mut [Slot], arena: &mut Arena, length: Option<u32>, refuse: &mut dyn FnMut(usize, Value, Misfit)) {
    let mut scratch = Vec::new();
    for (row, cell) in cells.iter_mut().enumerate() {
        if matches!(arena.get(cell), Value::Text(text) if decode_hex(text, &mut scratch).is_some()) {
            *cell = arena.store(Value::Binary(&scratch));
        }
        match arena.get(cell) {
            value @ Value::Binary(bytes) if length.is_some_and(|length| bytes.len() > length as usize) => {
                refuse(row, value, Misfit::TooLong(bytes.len()));
            }
            Value::Null | Value::Binary(_) => {}
            other => refuse(row, other, Misfit::WrongKind),
        }
    }
}

/// Takes a UUID in braces or without dashes too.
fn to_uuid(cells: &mut [Slot], arena: &mut Arena, refuse: &mut dyn FnMut(usize, Value, Misfit)) {
    let is_standard = |text: &str| {
        let fits = |(at, byte): (usize, u8)| {
            if matches!(at, 8 | 13 | 18 | 23) { byte == b'-' } else { byte.is_ascii_hexdigit() }
        };
        text.len() == 36 && text.bytes().enumerate().all(fits)
    };
    for (row, cell) in cells.iter_mut().enumerate() {
        let standard = match arena.get(cell) {
            Value::Text(text) if is_standard(text) => continue,
            blank if blank.is_blank() => {
                *cell = Slot::Null;
                continue;
            }
            Value::Text(text) => match text.trim().trim_start_matches('{').trim_end_matches('}') {
                bare if bare.len() == 32 && bare.is_ascii() => {
                    [&bare[..8], &bare[8..12], &bare[12..16], &bare[16..20], &bare[20..]].join("-")
                }
                dashed => dashed.to_owned(),
            },
            _ => String::new(),
        };
        if is_standard(&standard) {
            *cell = arena.store(Value::Text(&standard));
        } else {
            refuse(row, arena.get(cell), Misfit::WrongKind);
        }
    }
}

fn decode_hex(text: &str, out: &mut Vec<u8>) -> Option<()> {
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("\\x"))?;
    out.clear();
    for pair in digits.as_bytes().chunks(2) {
        let digit = |index: usize| char::from(*pair.get(index)?).to_digit(16);
        out.push((digit(0)? * 16 + digit(1)?) as u8);
    }
    Some(())
}
