//! The stored columns: what their values mean, and reading them.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType as Stored;
use parquet::schema::types::ColumnDescriptor;

use super::{EPOCH, damaged};
use crate::data::days::{NANOS_PER_DAY, date_of};
use crate::data::{Arena, Batch, Clock, DataType, Decimal, Problem, Result, Slot, Value};

const JULIAN_DAY_OF_1970: i64 = 2_440_588;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Plain,
    Unsigned,
    Text,
    Uuid,
    Half,
    Interval,
    Decimal(u8),
    Date,
    /// With the nanoseconds in one of its units.
    Time(i64),
    Moment {
        unit: i64,
        is_utc: bool,
    },
}

fn nanos_in(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    }
}

impl Meaning {
    /// Older writers state only a converted type.
    pub fn of(column: &ColumnDescriptor, binary_is_text: bool) -> Self {
        use ConvertedType as Old;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(found)), _) => {
                Self::Moment { unit: nanos_in(&found.unit), is_utc: found.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(found)), _) => Self::Time(nanos_in(&found.unit)),
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Half,
            (_, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            (_, Old::DECIMAL) => Self::Decimal(column.type_scale().clamp(0, 255) as u8),
            (_, Old::INTERVAL) => Self::Interval,
            (_, Old::DATE) => Self::Date,
            (_, Old::TIME_MILLIS) => Self::Time(1_000_000),
            (_, Old::TIME_MICROS) => Self::Time(1_000),
            (_, Old::TIMESTAMP_MILLIS) => Self::Moment { unit: 1_000_000, is_utc: true },
            (_, Old::TIMESTAMP_MICROS) => Self::Moment { unit: 1_000, is_utc: true },
            (_, Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (None, Old::NONE) if binary_is_text && column.physical_type() == Physical::BYTE_ARRAY => Self::Text,
            _ => Self::Plain,
        }
    }

    pub fn data_type(self, column: &ColumnDescriptor) -> DataType {
        let digits = |unit: i64| Some(9 - unit.ilog10() as u8);
        let is_short =
            matches!(column.converted_type(), ConvertedType::INT_8 | ConvertedType::INT_16 | ConvertedType::UINT_8);
        match (self, column.physical_type()) {
            (Self::Text | Self::Interval, _) => DataType::TEXT,
            (Self::Uuid, _) => DataType::Uuid,
            (Self::Decimal(scale), _) => DataType::Numeric
                .with_size(&format!("{},{scale}", column.type_precision()))
                .unwrap_or(DataType::Numeric),
            (Self::Date, _) => DataType::Date,
            (Self::Time(unit), _) => DataType::Time { digits: digits(unit) },
            (Self::Moment { unit, is_utc: true }, _) => DataType::Zoned { digits: digits(unit) },
            (Self::Moment { unit, .. }, _) => DataType::DateTime { digits: digits(unit) },
            (Self::Unsigned, Physical::INT64) => DataType::Decimal { precision: 20, scale: 0 },
            (Self::Unsigned, _) | (_, Physical::INT64) => DataType::BIGINT,
            (Self::Half, _) | (_, Physical::FLOAT | Physical::DOUBLE) => DataType::Float,
            (_, Physical::BOOLEAN) => DataType::Boolean,
            (_, Physical::INT32) => DataType::Integer { bits: if is_short { 16 } else { 32 } },
            (_, Physical::INT96) => DataType::DateTime { digits: None },
            (_, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => DataType::BINARY,
        }
    }

    #[inline]
    fn of_number(self, number: i64, unsigned: u64) -> Option<Value<'static>> {
        Some(match self {
            Self::Unsigned => i64::try_from(unsigned).map_or_else(
                |_| Decimal::new(unsigned.into(), 0).map(Value::Decimal),
                |small| Some(Value::Integer(small)),
            )?,
            Self::Decimal(scale) => Value::Decimal(Decimal::new(number.into(), scale)?),
            Self::Date => Value::Date(date_of(number.checked_add(EPOCH)?)?),
            Self::Time(unit) => Value::Time(Clock::at(number.checked_mul(unit)?)?),
            Self::Moment { unit, is_utc } => {
                let day = NANOS_PER_DAY / unit;
                let (date, clock) =
                    (date_of(number.div_euclid(day) + EPOCH)?, Clock::at(number.rem_euclid(day) * unit)?);
                if is_utc { Value::Zoned(date, clock, 0) } else { Value::DateTime(date, clock) }
            }
            _ => Value::Integer(number),
        })
    }

    #[inline]
    fn store(self, bytes: &[u8], arena: &mut Arena) -> Option<Slot> {
        Some(match self {
            Self::Text => arena.store(Value::Text(str::from_utf8(bytes).ok()?)),
            Self::Uuid => {
                let digits = format!("{:032x}", u128::from_be_bytes(bytes.try_into().ok()?));
                arena.store(Value::Text(&[0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")))
            }
            Self::Interval => {
                let [months, days, millis] =
                    <[[u8; 4]; 3]>::try_from(bytes.as_chunks().0).ok()?.map(u32::from_le_bytes);
                arena.store(Value::Text(&format!("P{months}M{days}DT{}.{:03}S", millis / 1_000, millis % 1_000)))
            }
            Self::Half => arena.store(Value::single(half::f16::from_le_bytes(bytes.try_into().ok()?).into())),
            Self::Decimal(scale) => {
                let sign = -i128::from(*bytes.first()? >> 7);
                let units =
                    bytes.iter().try_fold(sign, |all, byte| all.checked_mul(256)?.checked_add((*byte).into()))?;
                Slot::Decimal(Decimal::new(units, scale)?)
            }
            _ => arena.store(Value::Binary(bytes)),
        })
    }
}

/// What has been read of a column for some rows.
#[derive(Default)]
pub struct Entries {
    /// For each entry, how much of its path is there and where on it something repeats. Empty if that cannot vary.
    pub definitions: Vec<i16>,
    pub repetitions: Vec<i16>,
    /// Only those that are not null.
    pub values: Vec<Slot>,
}

impl Entries {
    fn take<T: Stored>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        arena: &mut Arena,
        convert: impl Fn(&T::T, &mut Arena) -> Option<Slot>,
    ) -> Result<()> {
        let mut raw = Vec::new();
        let (read, ..) = reader
            .read_records(rows, Some(&mut self.definitions), Some(&mut self.repetitions), &mut raw)
            .map_err(damaged)?;
        (read == rows).ok_or_else(|| damaged("a column has fewer values than there are rows"))?;
        for value in &raw {
            self.values.push(convert(value, arena).ok_or_else(|| {
                Problem::source("a value is not valid text, or is a date or a number beyond those of the years 1 to 9999 or of 38 digits")
            })?);
            (arena.bytes() <= Batch::MAX_ROW_BYTES * 4).ok_or_else(Batch::row_too_large)?;
        }
        Ok(())
    }

    pub fn read(&mut self, reader: &mut ColumnReader, meaning: Meaning, rows: usize, arena: &mut Arena) -> Result<()> {
        self.definitions.clear();
        self.repetitions.clear();
        self.values.clear();
        let number =
            |number, unsigned, arena: &mut Arena| meaning.of_number(number, unsigned).map(|value| arena.store(value));
        match reader {
            ColumnReader::BoolColumnReader(own) => self.take(own, rows, arena, |flag, _| Some(Slot::Boolean(*flag))),
            ColumnReader::Int32ColumnReader(own) => {
                self.take(own, rows, arena, |raw, arena| number((*raw).into(), raw.cast_unsigned().into(), arena))
            }
            ColumnReader::Int64ColumnReader(own) => {
                self.take(own, rows, arena, |raw, arena| number(*raw, raw.cast_unsigned(), arena))
            }
            ColumnReader::Int96ColumnReader(own) => self.take(own, rows, arena, |raw, _| {
                let &[low, high, day] = raw.data() else { return None };
                let clock = Clock::at((u64::from(high) << 32 | u64::from(low)).cast_signed())?;
                Some(Slot::DateTime(date_of(i64::from(day) - JULIAN_DAY_OF_1970 + EPOCH)?, clock))
            }),
            ColumnReader::FloatColumnReader(own) => {
                self.take(own, rows, arena, |raw, arena| Some(arena.store(Value::single(*raw))))
            }
            ColumnReader::DoubleColumnReader(own) => self.take(own, rows, arena, |raw, _| Some(Slot::Float(*raw))),
            ColumnReader::ByteArrayColumnReader(own) => {
                self.take(own, rows, arena, |raw, arena| meaning.store(raw.data(), arena))
            }
            ColumnReader::FixedLenByteArrayColumnReader(own) => {
                self.take(own, rows, arena, |raw, arena| meaning.store(raw.data(), arena))
            }
        }
    }
}
