//! The transforms that do on request what a cast never does: round, and move between zones.

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use crate::data::{Cast, Clock, DataType, Decimal, Misfit, Problem, Result, Slot, Value, days, show};

/// `UTC`, an offset such as `+01:00`, or a name such as `Europe/Berlin`.
pub fn zone(name: &str) -> Result<TimeZone> {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name.trim()).map_err(|_| {
        Problem::usage(format!("\"{name}\" is not a time zone")).fix("Use UTC, +01:00 or a name such as Europe/Berlin.")
    })
}

/// A time without an offset is taken to be in the zone, and gets its offset.
pub fn assume_zone(zone: &TimeZone, value: Value, reader: Cast) -> Result<Slot> {
    let (date, clock) = match reader.moment(value).map_err(|misfit| reader.explain(value, misfit))? {
        Value::Zoned(date, clock, east) => return Ok(Slot::Zoned(date, clock, east)),
        Value::DateTime(date, clock) => (date, clock),
        Value::Date(date) => (date, Clock::MIDNIGHT),
        _ => return Err(reader.explain(value, Misfit::WrongKind)),
    };
    let what = match zone.to_ambiguous_timestamp(date.to_datetime(clock.time)).offset() {
        AmbiguousOffset::Unambiguous { offset } if offset.seconds() % 60 == 0 => {
            return Ok(Slot::Zoned(date, clock, (offset.seconds() / 60) as i16));
        }
        AmbiguousOffset::Unambiguous { .. } => "is from before the zone had a standard time",
        AmbiguousOffset::Gap { .. } => "was skipped when the clocks went forward",
        AmbiguousOffset::Fold { .. } => "came twice when the clocks went back",
    };
    Err(Problem::value(format!("{} {what}", show::quoted(&value.to_string()))).fix("Add the offset to this value."))
}

/// A time with an offset becomes what clocks in the zone showed then.
pub fn local_time(zone: &TimeZone, value: Value, reader: Cast) -> Result<Slot> {
    let Value::Zoned(date, clock, east) = reader.moment(value).map_err(|misfit| reader.explain(value, misfit))? else {
        return Err(reader.explain(value, Misfit::NeedsOffset));
    };
    let local = || {
        let instant =
            Offset::from_seconds(i32::from(east) * 60).ok()?.to_timestamp(date.to_datetime(clock.time)).ok()?;
        Some(zone.to_datetime(instant)).filter(|local| local.year() > 0)
    };
    let local = local().ok_or_else(|| reader.explain(value, Misfit::TooLarge))?;
    Ok(Slot::DateTime(local.date(), Clock { time: local.time(), ..clock }))
}

/// Numbers round half away from zero. Times are cut, so that the last moment of a day stays in that day.
pub fn round(digits: u8, value: Value, reader: Cast) -> Result<Slot> {
    let cut = |clock: Clock| {
        let step = 10_i64.pow(9 - u32::from(digits.min(9)));
        Clock::at(clock.nanos() % days::NANOS_PER_DAY / step * step).unwrap_or(clock)
    };
    match reader.moment(value) {
        Ok(Value::Date(date)) => return Ok(Slot::Date(date)),
        Ok(Value::Time(clock)) => return Ok(Slot::Time(cut(clock))),
        Ok(Value::DateTime(date, clock)) => return Ok(Slot::DateTime(date, cut(clock))),
        Ok(Value::Zoned(date, clock, east)) => return Ok(Slot::Zoned(date, cut(clock), east)),
        Err(misfit @ Misfit::NeedsDateOrder) => return Err(reader.explain(value, misfit)),
        _ => {}
    }
    let reader = Cast { to: DataType::Numeric, ..reader };
    let number = reader.exact(value).map_err(|misfit| reader.explain(value, misfit))?;
    let step = 10_i128.pow(number.scale().saturating_sub(digits).into());
    let units = (number.units() + number.units().signum() * (step / 2)) / step;
    Ok(Slot::Decimal(Decimal::new(units, number.scale().min(digits)).unwrap_or(number)))
}
