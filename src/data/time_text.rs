//! Dates and times as people and programs spell them. A two-digit year is never read: its century would be a guess.

use jiff::civil::{Date, Time};

use super::{Clock, DateOrder, Value};

#[derive(Clone, Copy, Debug)]
pub enum DateText {
    Certain(Date),
    /// 03/04/2021, which needs an order.
    YearLast {
        first: i8,
        second: i8,
        year: i16,
        dotted: bool,
    },
}

impl DateText {
    #[inline]
    pub fn read(self, order: Option<DateOrder>) -> Option<Date> {
        match (self, order) {
            (Self::Certain(date), _) => Some(date),
            (Self::YearLast { first, second, year, .. }, Some(DateOrder::DayFirst)) => date(year, second, first),
            (Self::YearLast { first, second, year, .. }, Some(DateOrder::MonthFirst)) => date(year, first, second),
            (Self::YearLast { first, second, year, .. }, _) => date(year, first, second).filter(|_| first == second),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TimeText {
    pub date: Option<DateText>,
    pub clock: Option<Clock>,
    pub offset: Option<i16>,
    /// 12:30 with no date, seconds or AM/PM, which might as well be a duration or a score.
    pub vague: bool,
}

impl TimeText {
    #[inline]
    pub fn read(self, order: Option<DateOrder>) -> Option<Value<'static>> {
        let Some(date) = self.date else { return self.clock.map(Value::Time) };
        let date = date.read(order)?;
        Some(match (self.clock, self.offset) {
            (Some(clock), Some(offset)) => Value::Zoned(date, clock, offset),
            (Some(clock), None) => Value::DateTime(date, clock),
            (None, _) => Value::Date(date),
        })
    }
}

/// Reads a date or time whose spelling needs no date order.
pub fn parse_iso(text: &str) -> Option<Value<'static>> {
    parse(text)?.read(None)
}

#[inline(always)]
pub fn parse(text: &str) -> Option<TimeText> {
    standard(text).or_else(|| elaborate(text))
}

#[inline]
fn date(year: i16, month: i8, day: i8) -> Option<Date> {
    Date::new(year, month, day).ok().filter(|_| year > 0)
}

/// The spelling of nearly every date, `2021-04-03` or `2021-04-03 14:30:00`, at fixed places.
#[inline(always)]
pub fn standard(text: &str) -> Option<TimeText> {
    let two = |a: u8, b: u8| (a.is_ascii_digit() && b.is_ascii_digit()).then(|| ((a - b'0') * 10 + b - b'0') as i8);
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = *text.as_bytes() else { return None };
    let day = date(i16::from(two(y1, y2)?) * 100 + i16::from(two(y3, y4)?), two(m1, m2)?, two(d1, d2)?)?;
    let clock = match *rest {
        [] => None,
        [b' ' | b'T', h1, h2, b':', m1, m2, b':', s1, s2] => {
            Some(Clock { time: Time::new(two(h1, h2)?, two(m1, m2)?, two(s1, s2)?, 0).ok()?, digits: 0 })
        }
        _ => return None,
    };
    Some(TimeText { date: Some(DateText::Certain(day)), clock, offset: None, vague: false })
}

#[inline(never)]
fn elaborate(text: &str) -> Option<TimeText> {
    let whole = Cursor(text.trim().as_bytes());
    let (mut cursor, mut found) = (whole, TimeText::default());
    found.date = cursor.date();
    if found.date.is_none() {
        cursor = whole;
    } else if cursor.0.is_empty() {
        return Some(found);
    } else if cursor.one_of(b"T").is_none() {
        cursor.one_of(b",");
        cursor.spaces().then_some(())?;
    }
    let (clock, exact) = cursor.clock()?;
    found.clock = Some(clock);
    found.vague = !exact && found.date.is_none();
    if found.date.is_some() && !cursor.0.is_empty() {
        found.offset = Some(cursor.offset()?);
    }
    cursor.0.is_empty().then_some(found)
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| wanted(byte)).count());
        self.0 = rest;
        taken
    }

    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let (first, rest) = self.0.split_first().filter(|(first, _)| bytes.contains(first))?;
        self.0 = rest;
        Some(*first)
    }

    fn spaces(&mut self) -> bool {
        !self.take_while(|byte| *byte == b' ').is_empty()
    }

    /// A run of up to nine digits, and its length.
    fn number(&mut self) -> Option<(i32, usize)> {
        let digits = self.take_while(u8::is_ascii_digit);
        let value = || digits.iter().fold(0, |value, byte| value * 10 + i32::from(byte - b'0'));
        (1..=9).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i16> {
        self.number().filter(|(_, length)| (least..=most).contains(length)).map(|(value, _)| value as i16)
    }

    fn month_name(&mut self) -> Option<i8> {
        let word = self.take_while(u8::is_ascii_alphabetic);
        let starts = |month: &&str| month.as_bytes().get(..word.len()).is_some_and(|m| m.eq_ignore_ascii_case(word));
        let index = MONTHS.iter().position(starts).filter(|_| word.len() >= 3)?;
        self.one_of(b".");
        Some(index as i8 + 1)
    }

    fn year_after_gap(&mut self) -> Option<i16> {
        self.take_while(|byte| b" ,-/".contains(byte));
        self.digits(4, 4)
    }

    fn date(&mut self) -> Option<DateText> {
        if self.0.first()?.is_ascii_alphabetic() {
            let month = self.month_name()?;
            self.one_of(b" -/")?;
            self.spaces();
            let day = self.digits(1, 2)? as i8;
            return date(self.year_after_gap()?, month, day).map(DateText::Certain);
        }
        let (first, length) = self.number()?;
        let separator = self.one_of(b"-/. ")?;
        if length <= 2 && self.0.first()?.is_ascii_alphabetic() {
            let month = self.month_name()?;
            return date(self.year_after_gap()?, month, first as i8).map(DateText::Certain);
        }
        let second = self.digits(1, 2)? as i8;
        self.one_of(&[separator]).filter(|separator| *separator != b' ')?;
        match length {
            4 => date(first as i16, second, self.digits(1, 2)? as i8).map(DateText::Certain),
            1 | 2 => {
                let year = self.digits(4, 4)?;
                Some(DateText::YearLast { first: first as i8, second, year, dotted: separator == b'.' })
            }
            _ => None,
        }
    }

    /// A time of day, and whether seconds or AM/PM show that it is one.
    fn clock(&mut self) -> Option<(Clock, bool)> {
        let mut hour = self.digits(1, 2)? as i8;
        self.one_of(b":")?;
        let minute = self.digits(2, 2)? as i8;
        let second = if self.one_of(b":").is_some() { Some(self.digits(2, 2)? as i8) } else { None };
        let (fraction, digits) = if second.is_some() && self.one_of(b".,").is_some() { self.number()? } else { (0, 0) };
        let mut ahead = *self;
        ahead.spaces();
        let half = ahead.one_of(b"aApP").filter(|_| ahead.one_of(b"mM").is_some());
        if let Some(half) = half {
            (1..=12).contains(&hour).then_some(())?;
            hour = hour % 12 + if half.eq_ignore_ascii_case(&b'p') { 12 } else { 0 };
            *self = ahead;
        }
        let time = Time::new(hour, minute, second.unwrap_or(0), fraction * 10_i32.pow(9 - digits as u32)).ok()?;
        Some((Clock { time, digits: digits as u8 }, second.is_some() || half.is_some()))
    }

    fn offset(&mut self) -> Option<i16> {
        self.spaces();
        if matches!(self.0, b"Z" | b"z" | b"UTC") {
            self.0 = &[];
            return Some(0);
        }
        let sign = if self.one_of(b"+-")? == b'-' { -1 } else { 1 };
        let (hours, minutes) = match self.number()? {
            (both, 4) => (both as i16 / 100, both as i16 % 100),
            (hours, 2) => (hours as i16, if self.one_of(b":").is_some() { self.digits(2, 2)? } else { 0 }),
            _ => return None,
        };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))
    }
}
