//! Dates and times as the counts in which servers send them.

use jiff::SignedDuration;
use jiff::civil::{Date, Time, date};

use super::{Clock, Value};

const FIRST_DAY: Date = date(1, 1, 1);
const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const MILLIS_PER_DAY: i64 = 86_400_000;
pub const NANOS_PER_DAY: i64 = 86_400 * NANOS_PER_SECOND;

/// Days since 0001-01-01.
#[inline]
pub fn day_number(date: Date) -> i64 {
    date.duration_since(FIRST_DAY).as_secs() / 86_400
}

/// Nothing outside the years 1 to 9999.
#[inline]
pub fn date_of(day: i64) -> Option<Date> {
    FIRST_DAY.checked_add(SignedDuration::from_secs(day.checked_mul(86_400).filter(|_| day >= 0)?)).ok()
}

/// So many milliseconds after the start of a day, which may be more than it has.
pub fn moment_after(day: i64, millis: i64) -> Option<Value<'static>> {
    let date = date_of(day + millis.div_euclid(MILLIS_PER_DAY))?;
    Some(Value::DateTime(date, Clock::at(millis.rem_euclid(MILLIS_PER_DAY) * 1_000_000)?))
}

/// The day number and the nanoseconds of that day, `minutes` later.
#[inline]
pub fn shifted(day: i64, nanos: i64, minutes: i16) -> (i64, i64) {
    let nanos = nanos + i64::from(minutes) * 60 * NANOS_PER_SECOND;
    (day + nanos.div_euclid(NANOS_PER_DAY), nanos.rem_euclid(NANOS_PER_DAY))
}

/// The day number and the nanoseconds in UTC of a local time that is `east` minutes ahead of it.
#[inline]
pub fn in_utc(date: Date, clock: Clock, east: i16) -> (i64, i64) {
    shifted(day_number(date), clock.nanos(), -east)
}

impl Clock {
    /// Since midnight.
    #[inline]
    pub fn nanos(self) -> i64 {
        let seconds = (i64::from(self.time.hour()) * 60 + i64::from(self.time.minute())) * 60;
        (seconds + i64::from(self.time.second())) * NANOS_PER_SECOND + i64::from(self.time.subsec_nanosecond())
    }

    /// Nothing outside one day.
    #[inline]
    pub fn at(nanos: i64) -> Option<Self> {
        let seconds = (0..NANOS_PER_DAY).contains(&nanos).then_some(nanos / NANOS_PER_SECOND)? as i32;
        let (hour, minute, second) = ((seconds / 3600) as i8, (seconds / 60 % 60) as i8, (seconds % 60) as i8);
        Time::new(hour, minute, second, (nanos % NANOS_PER_SECOND) as i32).ok().map(Self::shortest)
    }

    /// With as few digits of a second as it needs.
    #[inline]
    pub fn shortest(time: Time) -> Self {
        let mut fraction = time.subsec_nanosecond();
        let mut digits = if fraction == 0 { 0 } else { 9 };
        while digits > 0 && fraction % 10 == 0 {
            (fraction, digits) = (fraction / 10, digits - 1);
        }
        Self { time, digits }
    }
}
