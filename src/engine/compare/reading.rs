//! Brings the values of both sides into one form, in which equal values are equal bytes.

use crate::connect::Endpoint;
use crate::data::{Cast, Clock, Column, Conventions, DataType, Decimal, Inference, Typing, Value, days};
use crate::sql::Offsets;

/// What is known of a column on one side.
#[derive(Clone, Debug)]
pub struct Compared {
    /// Its place in that side's batches.
    pub at: usize,
    pub data_type: DataType,
    pub is_spelled: bool,
    pub conventions: Conventions,
    /// It holds an instant, and not the offset that this was given with.
    pub lacks_offset: bool,
    pub is_padded: bool,
}

impl Compared {
    /// `found` is what its values show, for a column that does not declare a type.
    pub fn new(at: usize, column: &Column, found: Option<&Inference>, endpoint: &Endpoint) -> Self {
        let found = found.filter(|_| Self::needs_values(column));
        let keeps_offsets = endpoint.provider.traits(&endpoint.options).offsets == Offsets::Kept;
        let shown = found.map(|found| Conventions { drop_zeros: false, ..found.conventions });
        Self {
            at,
            data_type: found.map_or(column.data_type, |found| found.data_type),
            is_spelled: column.typing == Typing::Spelled,
            conventions: endpoint.options.conventions().or(shown.unwrap_or_default()),
            is_padded: column.is_padded(),
            lacks_offset: !keeps_offsets && matches!(column.data_type, DataType::Zoned { .. }),
        }
    }

    pub fn needs_values(column: &Column) -> bool {
        column.typing == Typing::Spelled || column.data_type == DataType::Any
    }
}

/// The casts after which the two can be compared. Text is read as a number or a date only where the other side is one.
pub fn casts(pair: &[Compared; 2]) -> [Cast; 2] {
    let stored = || pair.iter().rev().filter(|side| !side.is_spelled).map(|side| side.data_type.without_size());
    let to = match stored().find(|known| !matches!(known, DataType::Text { .. } | DataType::Any)) {
        Some(DataType::Integer { .. }) => DataType::Numeric,
        Some(typed) => typed,
        None if stored().filter(|known| *known == DataType::Any).count() == 2 => DataType::Any,
        None => DataType::TEXT,
    };
    pair.each_ref().map(|side| Cast { to, conventions: side.conventions })
}

/// Appends a value so that no other value, or several in a row, gives the same bytes.
#[inline]
pub fn encode(value: Value, to: DataType, by_instant: bool, out: &mut Vec<u8>) {
    let mut put = |tag: u8, bytes: &[u8]| {
        out.push(tag);
        out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        out.extend_from_slice(bytes);
    };
    let moment =
        |(day, nanos): (i64, i64), east: i16| (i128::from(day) << 80 | i128::from(nanos) << 16) + i128::from(east);
    let number = match value {
        Value::Null => return out.push(b'-'),
        Value::Boolean(flag) => i64::from(flag).into(),
        Value::Integer(number) => number.into(),
        Value::Decimal(number) => number.trimmed(),
        Value::Float(number) => match Decimal::from_float(number) {
            Some(short) => short.trimmed(),
            None => return put(b'f', &(if number.is_nan() { f64::NAN } else { number }).to_le_bytes()),
        },
        // A number of more than 38 digits travels as text, which one side may have padded.
        Value::Text(text) if to == DataType::Numeric && text.contains('.') && text.parse::<f64>().is_ok() => {
            let bare = if text.contains(['e', 'E']) { text } else { text.trim_end_matches('0').trim_end_matches('.') };
            match Decimal::parse(bare).filter(|_| text.len() > usize::from(Decimal::MAX_DIGITS)) {
                Some(number) => number,
                None => return put(b't', bare.as_bytes()),
            }
        }
        Value::Text(text) => return put(b't', text.as_bytes()),
        Value::Binary(bytes) => return put(b'x', bytes),
        Value::Time(clock) => return put(b'c', &clock.nanos().to_le_bytes()),
        Value::Date(date) => return encode(Value::DateTime(date, Clock::MIDNIGHT), to, by_instant, out),
        Value::DateTime(date, clock) => {
            return put(b'm', &moment((days::day_number(date), clock.nanos()), 0).to_le_bytes());
        }
        // A database's copy keeps instants so where it cannot have offsets.
        Value::Zoned(date, clock, 0) if by_instant && matches!(to, DataType::DateTime { .. }) => {
            return encode(Value::DateTime(date, clock), to, by_instant, out);
        }
        Value::Zoned(date, clock, east) => {
            return put(
                b'z',
                &moment(days::in_utc(date, clock, east), if by_instant { 0 } else { east }).to_le_bytes(),
            );
        }
    };
    out.extend_from_slice(&[b'n', number.scale()]);
    out.extend_from_slice(&number.units().to_le_bytes());
}
