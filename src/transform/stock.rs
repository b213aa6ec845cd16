use std::fmt::{self, Display};
use std::str::FromStr;

use jiff::civil::Time;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

use super::adjust;
use crate::data::{Arena, Cast, Clock, Conventions, DataType, Misfit, Problem, Result, Slot, Span, Value, names, show};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transform {
    Trim,
    Upper,
    Lower,
    /// Characters, counted from 1.
    Substring {
        start: usize,
        length: Option<usize>,
    },
    /// Reads text by a strftime pattern.
    ParseDate(String),
    /// Writes a date as text by a strftime pattern.
    FormatDate(String),
    /// To this many decimals, or digits of a second.
    Round(u8),
    AssumeZone(String),
    LocalTime(String),
    /// A value that is spelled so, spaces at its ends aside, becomes NULL.
    NullIf(String),
}

const FORMS: [&str; 10] = [
    "trim",
    "upper",
    "lower",
    "substring(START,LENGTH)",
    "parse_date(%d-%m-%y)",
    "format_date(%d.%m.%Y)",
    "round(2)",
    "assume_zone(UTC)",
    "local_time(UTC)",
    "null_if(n/a)",
];

impl Transform {
    /// The pattern that cuts off the time of day.
    pub const DATE_ALONE: &str = "%Y-%m-%d";

    /// The type of its results, unless that is the type of its input.
    pub fn yields(&self) -> Option<DataType> {
        match self {
            Self::Trim | Self::Round(_) | Self::NullIf(_) => None,
            Self::AssumeZone(_) => Some(DataType::Zoned { digits: None }),
            Self::LocalTime(_) => Some(DataType::DateTime { digits: None }),
            Self::ParseDate(pattern) => {
                let sample = sample_moment().to_string(pattern).unwrap_or_default();
                let read = BrokenDownTime::parse(pattern, sample).unwrap_or_default();
                Some(match (read.to_date().is_ok(), read.hour(), read.offset()) {
                    (false, Some(_), _) => DataType::Time { digits: None },
                    (_, Some(_), Some(_)) => DataType::Zoned { digits: None },
                    (_, Some(_), None) => DataType::DateTime { digits: None },
                    _ => DataType::Date,
                })
            }
            _ => Some(DataType::TEXT),
        }
    }

    /// Whether what it made of a value is another value, and not only the same one read or spelled otherwise.
    pub fn changes(&self, old: Value, new: Value, conventions: Conventions) -> bool {
        let reader = Cast { to: DataType::Numeric, conventions };
        match (self, old, new) {
            (Self::ParseDate(_), ..) => false,
            (Self::NullIf(_), ..) => true,
            (Self::FormatDate(pattern), ..) if pattern == Self::DATE_ALONE => {
                matches!(reader.moment(old), Ok(Value::DateTime(_, old) | Value::Zoned(_, old, _)) if old.time != Time::MIN)
            }
            (_, Value::Text(old), Value::Text(new)) => old != new,
            (.., Value::Null) => false,
            (Self::Round(_), _, Value::Decimal(new)) => {
                reader.exact(old).is_ok_and(|old| old.trimmed() != new.trimmed())
            }
            (Self::Round(_), _, Value::Time(new) | Value::DateTime(_, new) | Value::Zoned(_, new, _)) => {
                matches!(reader.moment(old), Ok(Value::Time(old) | Value::DateTime(_, old) | Value::Zoned(_, old, _)) if old.time != new.time)
            }
            _ => old.to_string() != new.to_string(),
        }
    }

    /// Transforms a column in place. A refused value stays as it was.
    pub fn apply(
        &self,
        cells: &mut [Slot],
        arena: &mut Arena,
        conventions: Conventions,
        refuse: &mut dyn FnMut(usize, Problem),
    ) {
        let reader = Cast { to: DataType::DateTime { digits: None }, conventions };
        let mut each = |change: &dyn Fn(Value) -> Result<Slot>| {
            for (row, cell) in cells.iter_mut().enumerate() {
                let value = arena.get(cell);
                match if value.is_blank() { Ok(Slot::Null) } else { change(value) } {
                    Ok(changed) => *cell = changed,
                    Err(problem) => refuse(row, problem),
                }
            }
        };
        match self {
            Self::FormatDate(pattern) => return format_dates(pattern, cells, arena, reader, refuse),
            Self::NullIf(text) => {
                let mut scratch = Vec::new();
                return cells
                    .iter_mut()
                    .filter(|cell| arena.get(cell).spell(&mut scratch).trim() == text)
                    .for_each(|cell| *cell = Slot::Null);
            }
            Self::Round(digits) => return each(&|value| adjust::round(*digits, value, reader)),
            Self::AssumeZone(name) | Self::LocalTime(name) => {
                let change = if let Self::AssumeZone(_) = self { adjust::assume_zone } else { adjust::local_time };
                let zone = adjust::zone(name);
                return each(&|value| change(zone.as_ref().map_err(Clone::clone)?, value, reader));
            }
            _ => {}
        }
        Cast { to: DataType::TEXT, conventions }.apply(cells, arena, &mut |_, _, _| {});
        let mut scratch = String::new();
        for (row, cell) in cells.iter_mut().enumerate() {
            let Slot::Text(span) = *cell else { continue };
            let text = &arena.text[span.range()];
            let part = |from: usize, length: usize| {
                let start = span.range().start + from;
                Slot::Text(Span::new(start, start + length))
            };
            *cell = match self {
                Self::Trim => part(text.len() - text.trim_start().len(), text.trim().len()),
                Self::Substring { start, length } => {
                    let offset = |text: &str, n: usize| text.char_indices().nth(n).map_or(text.len(), |(at, _)| at);
                    let from = offset(text, start - 1);
                    part(from, length.map_or(text.len() - from, |length| offset(&text[from..], length)))
                }
                Self::ParseDate(_) if text.trim().is_empty() => Slot::Null,
                Self::ParseDate(pattern) => parse_date(pattern, text).unwrap_or_else(|| {
                    let problem = Problem::value(format!("{} is not a date of the form {pattern}", show::quoted(text)));
                    refuse(row, problem.fix("Correct the value or the pattern."));
                    *cell
                }),
                _ => {
                    change_case(text, *self == Self::Upper, &mut scratch);
                    arena.store(Value::Text(&scratch))
                }
            };
        }
    }
}

fn change_case(text: &str, upper: bool, out: &mut String) {
    out.clear();
    out.push_str(text);
    match (text.is_ascii(), upper) {
        (true, true) => out.make_ascii_uppercase(),
        (true, false) => out.make_ascii_lowercase(),
        (false, true) => *out = text.to_uppercase(),
        (false, false) => *out = text.to_lowercase(),
    }
}

fn parse_date(pattern: &str, text: &str) -> Option<Slot> {
    let read = BrokenDownTime::parse(pattern, text.trim()).ok()?;
    let clock = if read.hour().is_some() { Some(Clock::shortest(read.to_time().ok()?)) } else { None };
    let has_date = read.year().is_some() || read.day().is_some();
    let date = if has_date { Some(read.to_date().ok().filter(|date| date.year() > 0)?) } else { None };
    match (date, clock, read.offset()) {
        (Some(date), Some(clock), Some(offset)) => Some(Slot::Zoned(date, clock, (offset.seconds() / 60) as i16)),
        (Some(date), Some(clock), None) => Some(Slot::DateTime(date, clock)),
        (Some(date), None, _) => Some(Slot::Date(date)),
        (None, clock, _) => clock.map(Slot::Time),
    }
}

fn format_dates(
    pattern: &str,
    cells: &mut [Slot],
    arena: &mut Arena,
    reader: Cast,
    refuse: &mut dyn FnMut(usize, Problem),
) {
    let mut scratch = String::new();
    for (row, cell) in cells.iter_mut().enumerate() {
        let original = arena.get(cell);
        let moment = match reader.moment(original) {
            _ if original.is_blank() => None,
            Ok(Value::Date(date)) => Some(BrokenDownTime::from(date.to_datetime(Time::midnight()))),
            Ok(Value::Time(clock)) => Some(clock.time.into()),
            Ok(Value::DateTime(date, clock)) => Some(date.to_datetime(clock.time).into()),
            Ok(Value::Zoned(date, clock, minutes)) => {
                let mut moment = BrokenDownTime::from(date.to_datetime(clock.time));
                moment.set_offset(Offset::from_seconds(i32::from(minutes) * 60).ok());
                Some(moment)
            }
            other => {
                refuse(row, reader.explain(original, other.err().unwrap_or(Misfit::WrongKind)));
                continue;
            }
        };
        scratch.clear();
        match moment.map(|moment| moment.format(pattern, &mut scratch)) {
            None => *cell = Slot::Null,
            Some(Ok(())) => *cell = arena.store(Value::Text(&scratch)),
            Some(Err(_)) => {
                refuse(
                    row,
                    Problem::value(format!(
                        "{} lacks a part that {pattern} shows",
                        show::quoted(&original.to_string())
                    )),
                );
            }
        }
    }
}

fn sample_moment() -> BrokenDownTime {
    let mut moment = BrokenDownTime::from(jiff::civil::datetime(2024, 3, 9, 14, 30, 15, 500_000_000));
    moment.set_offset(Some(Offset::UTC));
    moment
}

impl Display for Transform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trim => f.write_str("trim"),
            Self::Upper => f.write_str("upper"),
            Self::Lower => f.write_str("lower"),
            Self::Substring { start, length: Some(length) } => write!(f, "substring({start},{length})"),
            Self::Substring { start, length: None } => write!(f, "substring({start})"),
            Self::ParseDate(pattern) => write!(f, "parse_date({pattern})"),
            Self::FormatDate(pattern) => write!(f, "format_date({pattern})"),
            Self::Round(digits) => write!(f, "round({digits})"),
            Self::AssumeZone(zone) => write!(f, "assume_zone({zone})"),
            Self::LocalTime(zone) => write!(f, "local_time({zone})"),
            Self::NullIf(text) => write!(f, "null_if({text})"),
        }
    }
}

impl FromStr for Transform {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let pattern = |pattern: &str| match sample_moment().to_string(pattern) {
            Ok(_) if pattern.contains('%') => Ok(pattern.to_owned()),
            _ => Err(Problem::usage(format!("\"{pattern}\" is not a date pattern"))
                .fix("Use %d for the day, %m the month, %Y or %y the year, %H:%M:%S the time.")),
        };
        if let Some(spelling) = text.trim().strip_prefix("null_if(").and_then(|rest| rest.strip_suffix(')')) {
            return Ok(Self::NullIf(spelling.trim().to_owned()));
        }
        match DataType::split(text) {
            ("trim", "") => Ok(Self::Trim),
            ("upper", "") => Ok(Self::Upper),
            ("lower", "") => Ok(Self::Lower),
            ("parse_date", argument) => pattern(argument).map(Self::ParseDate),
            ("format_date", argument) => pattern(argument).map(Self::FormatDate),
            ("assume_zone", zone) => adjust::zone(zone).map(|_| Self::AssumeZone(zone.to_owned())),
            ("local_time", zone) => adjust::zone(zone).map(|_| Self::LocalTime(zone.to_owned())),
            ("round", digits) => {
                digits.trim().parse().map(Self::Round).map_err(|_| {
                    Problem::usage("round takes the number of decimals to keep").fix("For example round(2).")
                })
            }
            ("substring", arguments) => {
                match arguments.split(',').map(|number| number.trim().parse().ok()).collect::<Vec<_>>()[..] {
                    [Some(start)] if start > 0 => Ok(Self::Substring { start, length: None }),
                    [Some(start), length @ Some(_)] if start > 0 => Ok(Self::Substring { start, length }),
                    _ => {
                        Err(Problem::usage("substring takes a start, from 1, and perhaps a length")
                            .fix("For example 1,3."))
                    }
                }
            }
            _ => Err(Problem::usage(format!("{text} is not a transform")).fix(names::suggest(text, FORMS))),
        }
    }
}
