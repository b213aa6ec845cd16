//! What every value of a column has shown so far. [`super::infer`] draws the conclusions.

use std::collections::HashSet;

use super::number_text::{self, NumberText};
use super::time_text::{self, DateText, TimeText};
use super::{
    Batch, Clock, Column, DataType, DateOrder, Decimal, DecimalMark, Numbering, OwnedValue, Slot, Typing, Value,
};

/// A value that decided something, and its line.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    pub line: u64,
    pub value: OwnedValue,
}

/// A value being looked at, which becomes a [`Witness`] only if it is worth keeping.
#[derive(Clone, Copy)]
struct Seen<'a> {
    line: u64,
    value: Value<'a>,
}

impl Seen<'_> {
    #[cold]
    fn keep(self) -> Option<Witness> {
        Some(Witness { line: self.line, value: self.value.owned() })
    }

    #[inline(always)]
    fn first(self, witness: &mut Option<Witness>, condition: bool) {
        if condition && witness.is_none() {
            *witness = self.keep();
        }
    }
}

/// The column read as numbers with one decimal mark.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbers {
    pub refuted: Option<Witness>,
    pub code: Option<Witness>,
    pub marked: Option<Witness>,
    pub grouped: Option<Witness>,
    pub unusual: Option<Witness>,
    /// Has an exponent, or is a double that is no short decimal.
    pub floating: Option<Witness>,
    pub beyond_float: Option<Witness>,
    pub beyond_bigint: Option<Witness>,
    pub whole_digits: u8,
    pub widest: Option<Witness>,
    pub scale: u8,
    pub finest: Option<Witness>,
}

/// A double of more decimals than this is a measurement, not money.
const MONEY_SCALE: u8 = 4;

impl Numbers {
    #[inline(always)]
    fn add(&mut self, number: Decimal, seen: Seen) {
        if number.scale() > self.scale {
            (self.scale, self.finest) = (number.scale(), seen.keep());
        }
        if !number.fits(self.whole_digits + number.scale()) {
            (self.whole_digits, self.widest) = (number.digits() - number.scale(), seen.keep());
        }
        if !number.fits(Decimal::FLOAT_DIGITS) {
            self.add_long(number, seen);
        }
    }

    #[cold]
    fn add_long(&mut self, number: Decimal, seen: Seen) {
        if self.beyond_float.is_none() {
            seen.first(&mut self.beyond_float, number.to_float().is_none());
        }
        seen.first(&mut self.beyond_bigint, number.to_integer().is_none());
    }

    #[inline(always)]
    fn add_text(&mut self, number: Option<NumberText>, seen: Seen) {
        let Some(number) = number else { return self.refuted = seen.keep() };
        seen.first(&mut self.code, number.code_like);
        seen.first(&mut self.marked, number.marked);
        seen.first(&mut self.grouped, number.grouped);
        seen.first(&mut self.unusual, number.unusual);
        if number.exponent.is_none() {
            return self.add(number.mantissa, seen);
        }
        seen.first(&mut self.floating, true);
        seen.first(&mut self.beyond_float, number.float().is_none());
    }

    #[inline(always)]
    fn add_value(&mut self, seen: Seen) {
        match seen.value {
            Value::Integer(number) => self.add(number.into(), seen),
            Value::Decimal(number) => self.add(number, seen),
            Value::Float(_) if self.floating.is_some() => {}
            Value::Float(number) => match (0..=MONEY_SCALE).find_map(|scale| Decimal::from_float_at(number, scale)) {
                Some(short) if short.fits(Decimal::FLOAT_DIGITS) => self.add(short, seen),
                _ => self.floating = seen.keep(),
            },
            _ => self.refuted = seen.keep(),
        }
    }
}

/// Every engine holds this many digits of a second.
const USUAL_DIGITS: u8 = 6;

/// The column read as dates or times.
#[derive(Clone, Debug, Default)]
pub(super) struct Times {
    pub refuted: Option<Witness>,
    pub date_only: Option<Witness>,
    pub time_only: Option<Witness>,
    pub local: Option<Witness>,
    pub past_midnight: Option<Witness>,
    pub zoned: Option<Witness>,
    pub vague: Option<Witness>,
    pub day_first: Option<Witness>,
    pub month_first: Option<Witness>,
    /// Is a different date in each order.
    pub either: Option<Witness>,
    pub undotted: bool,
    pub digits: u8,
    pub finest: Option<Witness>,
    /// The most digits of a second that a value needs, where that is more than [`USUAL_DIGITS`].
    pub unusual_digits: u8,
    pub beyond_usual: Option<Witness>,
    pub off_utc: Option<Witness>,
}

impl Times {
    #[inline(always)]
    fn add(&mut self, found: Option<TimeText>, seen: Seen) {
        let Some(found) = found else { return self.refuted = seen.keep() };
        if let Some(date @ DateText::YearLast { dotted, .. }) = found.date {
            self.undotted |= !dotted;
            match (date.read(Some(DateOrder::DayFirst)), date.read(Some(DateOrder::MonthFirst))) {
                (None, None) => self.refuted = seen.keep(),
                (Some(_), None) => seen.first(&mut self.day_first, true),
                (None, Some(_)) => seen.first(&mut self.month_first, true),
                (one, other) => seen.first(&mut self.either, one != other),
            }
        }
        let Some(clock) = found.clock else { return seen.first(&mut self.date_only, true) };
        let form = match (found.date, found.offset) {
            (None, _) => &mut self.time_only,
            (_, None) => &mut self.local,
            _ => &mut self.zoned,
        };
        seen.first(form, true);
        seen.first(&mut self.vague, found.vague);
        seen.first(&mut self.past_midnight, clock.time != jiff::civil::Time::midnight());
        seen.first(&mut self.off_utc, found.offset.is_some_and(|east| east != 0));
        if clock.digits > USUAL_DIGITS
            && let needed = Clock::shortest(clock.time).digits
            && needed > self.unusual_digits.max(USUAL_DIGITS)
        {
            (self.unusual_digits, self.beyond_usual) = (needed, seen.keep());
        }
        if clock.digits > self.digits {
            (self.digits, self.finest) = (clock.digits, seen.keep());
        }
    }

    fn add_value(&mut self, seen: Seen) {
        let (date, clock, offset) = match seen.value {
            Value::Date(date) => (Some(date), None, None),
            Value::Time(clock) => (None, Some(clock), None),
            Value::DateTime(date, clock) => (Some(date), Some(clock), None),
            Value::Zoned(date, clock, offset) => (Some(date), Some(clock), Some(offset)),
            _ => return self.refuted = seen.keep(),
        };
        self.add(Some(TimeText { date: date.map(DateText::Certain), clock, offset, vague: false }), seen);
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Profile {
    pub declared: DataType,
    pub typing: Typing,
    /// Values that are neither NULL nor blank.
    pub values: u64,
    pub nulls: u64,
    pub first: Option<Witness>,
    pub first_null: Option<Witness>,
    pub first_blank: Option<Witness>,
    /// Some value was a number, a date or the like in the source itself, and not text.
    pub any_typed: bool,
    pub longest: usize,
    pub longest_value: Option<Witness>,
    pub not_boolean: Option<Witness>,
    pub binary: Option<Witness>,
    pub not_binary: Option<Witness>,
    pub point: Numbers,
    /// Kept apart from `point` only from the first value on which the two could differ.
    pub comma: Option<Numbers>,
    pub times: Times,
}

impl Profile {
    fn add(&mut self, cells: &[Slot], batch: &Batch) {
        // Once the earlier batches have ruled a reading out, most values can only be counted.
        let is_no_other =
            [&self.not_boolean, &self.not_binary, &self.times.refuted].iter().all(|witness| witness.is_some());
        let is_text = is_no_other
            && self.point.refuted.is_some()
            && self.comma.as_ref().is_none_or(|comma| comma.refuted.is_some());
        let is_number = is_no_other
            && self.any_typed
            && cells.iter().all(|cell| matches!(cell, Slot::Null | Slot::Integer(_) | Slot::Decimal(_)));
        let is_number = is_number && self.comma.is_none() && self.point.refuted.is_none();
        let known_below = 10_u64.pow(self.point.whole_digits.min(Decimal::FLOAT_DIGITS).into());
        for (cell, origin) in cells.iter().zip(&batch.origins) {
            let line = origin.line;
            match cell {
                Slot::Text(span)
                    if is_text
                        && span.range().len() <= self.longest
                        && batch.arena.text.as_bytes()[span.range()].first().is_some_and(u8::is_ascii_graphic) =>
                {
                    self.values += 1;
                }
                Slot::Integer(number) if is_number && number.unsigned_abs() < known_below => self.values += 1,
                Slot::Integer(_) | Slot::Decimal(_) if is_number => {
                    self.values += 1;
                    self.point.add_value(Seen { line, value: batch.arena.get(cell) });
                }
                Slot::Text(span) => self.add_text(&batch.arena.text[span.range()], line),
                Slot::Null => {
                    self.nulls += 1;
                    Seen { line, value: Value::Null }.first(&mut self.first_null, true);
                }
                other => self.add_value(Seen { line, value: batch.arena.get(other) }),
            }
        }
    }

    #[inline(always)]
    fn add_text(&mut self, text: &str, line: u64) {
        let seen = Seen { line, value: Value::Text(text) };
        if text.len() > self.longest
            && let characters = text.chars().count()
            && characters > self.longest
        {
            (self.longest, self.longest_value) = (characters, seen.keep());
        }
        if !text.as_bytes().first().is_some_and(u8::is_ascii_graphic) && seen.value.is_blank() {
            return seen.first(&mut self.first_blank, true);
        }
        self.values += 1;
        seen.first(&mut self.first, true);
        seen.first(&mut self.not_binary, true);
        if self.not_boolean.is_none() {
            let is_boolean = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
            seen.first(&mut self.not_boolean, !is_boolean);
        }
        if self.times.refuted.is_none() {
            match time_text::standard(text) {
                found @ Some(_) => self.times.add(found, seen),
                None => self.times.add(time_text::parse(text), seen),
            }
        }
        if self.point.refuted.is_none() {
            match number_text::plain(text, DecimalMark::Point) {
                number @ Some(_) => self.add_with_point(number, seen),
                None => self.add_with_point(number_text::parse(text, DecimalMark::Point), seen),
            }
        }
        if let Some(comma) = self.comma.as_mut().filter(|comma| comma.refuted.is_none()) {
            comma.add_text(number_text::parse(text, DecimalMark::Comma), seen);
        }
    }

    #[inline(always)]
    fn add_with_point(&mut self, number: Option<NumberText>, seen: Seen) {
        if self.comma.is_none() && number.is_none_or(|number| number.marked || number.grouped) {
            self.comma = Some(self.point.clone());
        }
        self.point.add_text(number, seen);
    }

    fn add_value(&mut self, seen: Seen) {
        self.values += 1;
        self.any_typed = true;
        seen.first(&mut self.first, true);
        seen.first(&mut self.not_boolean, !matches!(seen.value, Value::Boolean(_)));
        seen.first(&mut self.binary, matches!(seen.value, Value::Binary(_)));
        seen.first(&mut self.not_binary, !matches!(seen.value, Value::Binary(_)));
        if self.times.refuted.is_none() {
            self.times.add_value(seen);
        }
        // A column that is declared for flags stores them as numbers, and may hold others.
        let seen = match seen.value {
            Value::Boolean(flag) if self.declared == DataType::Boolean => {
                Seen { value: Value::Integer(flag.into()), ..seen }
            }
            _ => seen,
        };
        for numbers in [Some(&mut self.point), self.comma.as_mut()].into_iter().flatten() {
            if numbers.refuted.is_none() {
                numbers.add_value(seen);
            }
        }
    }

    /// The values most likely to be refused by a cast, in the order of their lines.
    pub fn witnesses(&self) -> Vec<Witness> {
        let (t, mut all) = (&self.times, vec![&self.first, &self.first_null, &self.first_blank, &self.longest_value]);
        all.extend([&self.not_boolean, &self.not_binary, &t.refuted, &t.date_only, &t.time_only, &t.local, &t.zoned]);
        all.extend([&t.past_midnight, &t.day_first, &t.month_first, &t.either, &t.finest, &t.beyond_usual, &t.off_utc]);
        for n in [Some(&self.point), self.comma.as_ref()].into_iter().flatten() {
            all.extend([&n.refuted, &n.marked, &n.grouped, &n.floating, &n.beyond_float, &n.widest, &n.finest]);
        }
        let mut all: Vec<&Witness> = all.into_iter().flatten().collect();
        all.sort_by_key(|witness| witness.line);
        all.dedup_by_key(|witness| witness.line);
        all.into_iter().cloned().collect()
    }
}

/// The profiles of a table's columns.
#[derive(Clone, Debug)]
pub struct TableProfile {
    pub(super) columns: Vec<Profile>,
    /// Suggested by the form of the file: semicolons go with a decimal comma.
    pub(super) likely_mark: Option<DecimalMark>,
    pub has_mixed_files: bool,
    pub(super) numbering: Numbering,
    pub rows: u64,
}

impl TableProfile {
    pub fn new(columns: &[Column], likely_mark: Option<DecimalMark>) -> Self {
        let profile =
            |column: &Column| Profile { declared: column.data_type, typing: column.typing, ..Profile::default() };
        Self {
            columns: columns.iter().map(profile).collect(),
            likely_mark,
            has_mixed_files: false,
            numbering: Numbering::default(),
            rows: 0,
        }
    }

    pub fn add(&mut self, batch: &Batch) {
        self.rows += batch.rows() as u64;
        self.numbering.clone_from(&batch.numbering);
        // The NULLs that stand in for a row that could not be split say nothing of its columns.
        let mut split = Batch::default();
        if !batch.rejections.is_empty() {
            let unsplit: HashSet<usize> = batch.rejections.iter().map(|found| found.row).collect();
            split.extend_with(batch, (0..batch.rows()).filter(|row| !unsplit.contains(row)));
        }
        let batch = if batch.rejections.is_empty() { batch } else { &split };
        for (profile, cells) in self.columns.iter_mut().zip(&batch.columns) {
            profile.add(cells, batch);
        }
    }
}
