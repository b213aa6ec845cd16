//! Each column is encoded as its rows arrive, so only a row group's compressed pages are in memory.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::page::{CompressedPage, PageWriteSpec, PageWriter};
use parquet::column::writer::{ColumnWriter, get_column_writer};
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::Type;

use super::EPOCH;
use crate::catalog::Table;
use crate::data::days::{NANOS_PER_DAY, day_number, in_utc};
use crate::data::{Column, DataType, Decimal, Problem, Result, Value};
use crate::files::{Composer, Document, Rows};

const GROUP_ROWS: usize = 250_000;
const GROUP_BYTES: usize = 32 << 20;
/// For numbers with no stated scale, as Spark has it.
const ANY_DECIMAL: (u8, u8) = (38, 18);

fn failed(error: ParquetError) -> Problem {
    Problem::destination(format!("it could not be encoded: {error}"))
}

fn decimal_size(data_type: DataType) -> (u8, u8) {
    if let DataType::Decimal { precision, scale } = data_type { (precision, scale) } else { ANY_DECIMAL }
}

/// With the nanoseconds in it.
fn unit(data_type: DataType) -> (TimeUnit, i64) {
    match data_type {
        DataType::Time { digits: Some(7..) }
        | DataType::DateTime { digits: Some(7..) }
        | DataType::Zoned { digits: Some(7..) } => (TimeUnit::NANOS, 1),
        _ => (TimeUnit::MICROS, 1_000),
    }
}

fn field(column: &Column) -> Result<Arc<Type>, ParquetError> {
    let ((precision, scale), (unit, _)) = (decimal_size(column.data_type), unit(column.data_type));
    let (physical, logical) = match column.data_type {
        DataType::Boolean => (Physical::BOOLEAN, None),
        DataType::Integer { bits: ..=16 } => (Physical::INT32, Some(LogicalType::integer(16, true))),
        DataType::Integer { bits: ..=32 } => (Physical::INT32, None),
        DataType::Integer { .. } => (Physical::INT64, None),
        DataType::Decimal { .. } | DataType::Numeric => {
            let physical = if precision <= 18 { Physical::INT64 } else { Physical::FIXED_LEN_BYTE_ARRAY };
            (physical, Some(LogicalType::decimal(scale.into(), precision.into())))
        }
        DataType::Float => (Physical::DOUBLE, None),
        DataType::Binary { .. } => (Physical::BYTE_ARRAY, None),
        DataType::Uuid => (Physical::FIXED_LEN_BYTE_ARRAY, Some(LogicalType::Uuid)),
        DataType::Date => (Physical::INT32, Some(LogicalType::Date)),
        DataType::Time { .. } => (Physical::INT64, Some(LogicalType::time(false, unit))),
        DataType::DateTime { .. } => (Physical::INT64, Some(LogicalType::timestamp(false, unit))),
        DataType::Zoned { .. } => (Physical::INT64, Some(LogicalType::timestamp(true, unit))),
        DataType::Text { .. } | DataType::Any => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let repetition = if column.not_null { Repetition::REQUIRED } else { Repetition::OPTIONAL };
    let mut builder = Type::primitive_type_builder(&column.name, physical).with_repetition(repetition);
    if matches!(logical, Some(LogicalType::Decimal(_))) {
        builder = builder.with_precision(precision.into()).with_scale(scale.into());
    }
    builder
        .with_length(if physical == Physical::FIXED_LEN_BYTE_ARRAY { 16 } else { -1 })
        .with_logical_type(logical)
        .build()
        .map(Arc::new)
}

fn units(value: Value, data_type: DataType) -> Option<i128> {
    let ((precision, scale), (_, unit)) = (decimal_size(data_type), unit(data_type));
    let (day, nanos) = match value {
        Value::Integer(number) if matches!(data_type, DataType::Integer { .. }) => return Some(number.into()),
        Value::Integer(number) => return units(Value::Decimal(number.into()), data_type),
        Value::Decimal(number) => {
            return number.rescale(scale).filter(|number| number.fits(precision)).map(Decimal::units);
        }
        Value::Text(digits) => return u128::from_str_radix(&digits.replace('-', ""), 16).ok().map(u128::cast_signed),
        Value::Date(date) => return Some((day_number(date) - EPOCH).into()),
        Value::Time(clock) => (EPOCH, clock.nanos()),
        Value::DateTime(date, clock) => (day_number(date), clock.nanos()),
        Value::Zoned(date, clock, east) => in_utc(date, clock, east),
        _ => return None,
    };
    (nanos % unit == 0).then(|| i128::from(day - EPOCH) * i128::from(NANOS_PER_DAY / unit) + i128::from(nanos / unit))
}

/// A column's values that are not NULL, as they are stored.
enum Values {
    Flags(Vec<bool>),
    Short(Vec<i32>),
    Long(Vec<i64>),
    Floats(Vec<f64>),
    Wide(Vec<FixedLenByteArray>),
    Bytes(Vec<ByteArray>),
}

fn gather<T>(rows: &Rows, column: usize, mut convert: impl FnMut(Value) -> Option<T>) -> Result<Vec<T>> {
    let mut values = Vec::with_capacity(rows.count());
    for row in 0..rows.count() {
        let value = rows.get(row, column);
        if !value.is_null() || rows.table.columns[column].not_null {
            values.push(convert(value).filter(|_| !value.is_null()).ok_or_else(|| {
                let what = format!("does not fit Parquet's form of {}", rows.table.columns[column].data_type);
                rows.refuse(row, column, what)
                    .fix("Give the column another type, such as one with its digits stated, or text.")
            })?);
        }
    }
    Ok(values)
}

impl Values {
    fn of(rows: &Rows, column: usize, writer: &ColumnWriter) -> Result<Self> {
        let number = |value: Value| units(value, rows.table.columns[column].data_type);
        Ok(match writer {
            ColumnWriter::BoolColumnWriter(_) => {
                Self::Flags(gather(
                    rows,
                    column,
                    |value| if let Value::Boolean(flag) = value { Some(flag) } else { None },
                )?)
            }
            ColumnWriter::Int32ColumnWriter(_) => {
                Self::Short(gather(rows, column, |value| number(value)?.try_into().ok())?)
            }
            ColumnWriter::Int64ColumnWriter(_) => {
                Self::Long(gather(rows, column, |value| number(value)?.try_into().ok())?)
            }
            ColumnWriter::DoubleColumnWriter(_) => {
                Self::Floats(gather(
                    rows,
                    column,
                    |value| if let Value::Float(float) = value { Some(float) } else { None },
                )?)
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(_) => {
                Self::Wide(gather(rows, column, |value| Some(number(value)?.to_be_bytes().to_vec().into()))?)
            }
            _ => {
                let mut all = Vec::new();
                let places = gather(rows, column, |value| {
                    let start = all.len();
                    if let Value::Binary(bytes) = value {
                        all.extend_from_slice(bytes)
                    } else {
                        value.write(&mut all)
                    }
                    Some(start..all.len())
                })?;
                let all = Bytes::from(all.into_boxed_slice());
                Self::Bytes(places.into_iter().map(|place| all.slice(place).into()).collect())
            }
        })
    }

    fn write(&self, writer: &mut ColumnWriter, levels: &[i16]) -> Result<usize, ParquetError> {
        match (self, writer) {
            (Self::Flags(values), ColumnWriter::BoolColumnWriter(own)) => own.write_batch(values, Some(levels), None),
            (Self::Short(values), ColumnWriter::Int32ColumnWriter(own)) => own.write_batch(values, Some(levels), None),
            (Self::Long(values), ColumnWriter::Int64ColumnWriter(own)) => own.write_batch(values, Some(levels), None),
            (Self::Floats(values), ColumnWriter::DoubleColumnWriter(own)) => {
                own.write_batch(values, Some(levels), None)
            }
            (Self::Wide(values), ColumnWriter::FixedLenByteArrayColumnWriter(own)) => {
                own.write_batch(values, Some(levels), None)
            }
            (Self::Bytes(values), ColumnWriter::ByteArrayColumnWriter(own)) => {
                own.write_batch(values, Some(levels), None)
            }
            _ => unreachable!("values are gathered for their writer"),
        }
    }
}

#[derive(Clone)]
struct Pages(Arc<Mutex<TrackedWrite<Vec<u8>>>>);

impl PageWriter for Pages {
    fn write_page(&mut self, page: CompressedPage) -> Result<PageWriteSpec, ParquetError> {
        SerializedPageWriter::new(&mut self.0.lock().expect("only one thread has it")).write_page(page)
    }

    fn close(&mut self) -> Result<(), ParquetError> {
        Ok(())
    }
}

pub struct ParquetComposer {
    properties: Arc<WriterProperties>,
    file: Option<SerializedFileWriter<Vec<u8>>>,
    /// The open row group's columns, and its rows and bytes so far.
    group: Vec<(ColumnWriter<'static>, Pages)>,
    size: (usize, usize),
}

impl ParquetComposer {
    pub fn new(compression: &str) -> Self {
        let compression = match compression {
            "zstd" => Compression::ZSTD(Default::default()),
            "gzip" => Compression::GZIP(Default::default()),
            "none" => Compression::UNCOMPRESSED,
            _ => Compression::SNAPPY,
        };
        // A column with more different values than fit a small dictionary gains little from one.
        let builder = WriterProperties::builder().set_compression(compression).set_dictionary_page_size_limit(64 << 10);
        let properties = Arc::new(builder.set_statistics_enabled(EnabledStatistics::Chunk).build());
        Self { properties, file: None, group: Vec::new(), size: (0, 0) }
    }

    fn end_group(&mut self, is_last: bool, out: &mut Document) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut encode = || {
            if !self.group.is_empty() {
                let mut group = file.next_row_group()?;
                for (writer, pages) in self.group.drain(..) {
                    let closed = writer.close()?;
                    let pages = std::mem::replace(
                        &mut *pages.0.lock().expect("only one thread has it"),
                        TrackedWrite::new(Vec::new()),
                    );
                    group.append_column(&Bytes::from(pages.into_inner()?), closed)?;
                }
                group.close()?;
            }
            if is_last { file.finish().map(drop) } else { Ok(()) }
        };
        encode().map_err(failed)?;
        self.size = (0, 0);
        out.put(&std::mem::take(file.inner_mut()))
    }
}

impl Composer for ParquetComposer {
    fn start_table(&mut self, table: &mut Table, _: &mut Document) -> Result<()> {
        let fields = table.columns.iter().map(field).collect::<Result<_, _>>().map_err(failed)?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build().map_err(failed)?;
        self.file = Some(
            SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::clone(&self.properties)).map_err(failed)?,
        );
        Ok(())
    }

    fn add_rows(&mut self, rows: &Rows, out: &mut Document) -> Result<()> {
        if let Some(file) = self.file.as_ref().filter(|_| self.group.is_empty() && rows.count() > 0) {
            let begin = |leaf: &Arc<_>| {
                let pages = Pages(Arc::new(Mutex::new(TrackedWrite::new(Vec::new()))));
                (get_column_writer(Arc::clone(leaf), Arc::clone(&self.properties), Box::new(pages.clone())), pages)
            };
            self.group = file.schema_descr().columns().iter().map(begin).collect();
        }
        let all = self
            .group
            .iter()
            .enumerate()
            .map(|(column, (writer, _))| Values::of(rows, column, writer))
            .collect::<Result<Vec<_>>>()?;
        for (column, (values, (writer, _))) in all.iter().zip(&mut self.group).enumerate() {
            let levels = Vec::from_iter((0..rows.count()).map(|row| i16::from(!rows.get(row, column).is_null())));
            values.write(writer, &levels).map_err(failed)?;
        }
        self.size = (self.size.0 + rows.count(), self.size.1 + rows.bytes() + rows.count() * all.len() * 2);
        if self.size.0 >= GROUP_ROWS || self.size.1 >= GROUP_BYTES { self.end_group(false, out) } else { Ok(()) }
    }

    fn end_table(&mut self, _: &Table, out: &mut Document) -> Result<()> {
        self.end_group(true, out)
    }
}
