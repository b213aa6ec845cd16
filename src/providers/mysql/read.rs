//! Rows come by prepared statements, whose binary form keeps every digit of a float.

use mysql_async::consts::{ColumnFlags, ColumnType};
use mysql_async::prelude::Queryable;
use mysql_async::{Column, Params, Value as Sent};

use super::connection::{Connection, explain, parameter};
use super::{LEXICON, MySql};
use crate::data::{Clock, DataType, Decimal, OwnedValue, Problem, Result, Typing, Value, days};
use crate::server::{Field, Filling, Read, only_reads};
use crate::sql::Dialect;
use crate::sql::script::check_marks;

const BINARY_CHARSET: u16 = 63;

/// A result column's type, as it would be declared.
fn native_of(column: &Column) -> String {
    use ColumnType::*;
    let (flags, length, decimals) = (column.flags(), column.column_length(), u32::from(column.decimals()));
    let (is_unsigned, is_binary) =
        (flags.contains(ColumnFlags::UNSIGNED_FLAG), column.character_set() == BINARY_CHARSET);
    let whole = |name: &str| format!("{name}{}", if is_unsigned { " unsigned" } else { "" });
    match column.column_type() {
        MYSQL_TYPE_TINY if length == 1 && !is_unsigned => "tinyint(1)".to_owned(),
        MYSQL_TYPE_TINY => whole("tinyint"),
        MYSQL_TYPE_SHORT => whole("smallint"),
        MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG => whole("int"),
        MYSQL_TYPE_LONGLONG => whole("bigint"),
        MYSQL_TYPE_YEAR => "year".to_owned(),
        MYSQL_TYPE_FLOAT => "float".to_owned(),
        MYSQL_TYPE_DOUBLE => "double".to_owned(),
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
            let precision = length.saturating_sub(u32::from(decimals > 0) + u32::from(!is_unsigned));
            format!("decimal({},{decimals})", precision.clamp(decimals.max(1), 65))
        }
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => "date".to_owned(),
        MYSQL_TYPE_TIME => format!("time({})", decimals.min(6)),
        MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP => format!("datetime({})", decimals.min(6)),
        MYSQL_TYPE_BIT => format!("bit({length})"),
        MYSQL_TYPE_GEOMETRY => "geometry".to_owned(),
        MYSQL_TYPE_JSON => "json".to_owned(),
        MYSQL_TYPE_NULL => "longtext".to_owned(),
        _ if is_binary => "longblob".to_owned(),
        _ => MySql.native_type(DataType::Text { length: Some(length / 4).filter(|length| *length > 0) }),
    }
}

/// The bits that an expression gives come as decimal digits, and those of a stored column as they are. MySQL 8 may
/// declare either in a view as a whole number.
fn settle_bits(sent: &Sent, column: &Column, field: &Field) -> Option<Sent> {
    let Sent::Bytes(bytes) = sent else { return None };
    let number = if column.flags().contains(ColumnFlags::BINARY_FLAG) {
        std::str::from_utf8(bytes).ok()?.parse().ok()?
    } else {
        big_endian(bytes)
    };
    Some(if field.base == "bit" { Sent::Bytes(number.to_be_bytes().into()) } else { Sent::UInt(number) })
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |all, byte| all << 8 | u64::from(*byte))
}

pub fn refine(field: &mut Field) {
    field.base = field.base.split(' ').next().unwrap_or_default().to_owned();
    if field.base == "time" || (field.base == "tinyint" && field.column.data_type == DataType::Boolean) {
        field.column.typing = Typing::PerValue;
    }
}

/// A value that no portable type holds comes as its text, in `spare`.
#[inline]
fn decode<'a>(sent: &'a Sent, field: &Field, east: i16, spare: &'a mut String) -> Option<Value<'a>> {
    let fraction = |micros: u32| if micros == 0 { String::new() } else { format!(".{micros:06}") };
    let nanos = |hour: u8, minute: u8, second: u8, micros: u32| {
        ((i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second)) * 1_000_000_000
            + i64::from(micros) * 1_000
    };
    Some(match (sent, field.column.data_type) {
        (Sent::NULL, _) => Value::Null,
        (Sent::Int(flag @ (0 | 1)), DataType::Boolean) => Value::Boolean(*flag == 1),
        (Sent::Int(number), DataType::Decimal { .. }) => Value::Decimal((*number).into()),
        (Sent::Int(number), _) => Value::Integer(*number),
        (Sent::UInt(number), _) => Value::Decimal(Decimal::new((*number).into(), 0)?),
        (Sent::Float(number), _) => Value::single(*number),
        (Sent::Double(number), _) => Value::Float(*number),
        (Sent::Bytes(bytes), DataType::Binary { .. }) => Value::Binary(bytes),
        (Sent::Bytes(bytes), DataType::Boolean) => Value::Boolean(bytes.iter().any(|byte| *byte != 0)),
        (Sent::Bytes(bytes), DataType::Text { length: Some(length) }) if field.base == "bit" => {
            *spare = format!("{:01$b}", big_endian(bytes), length as usize);
            Value::Text(spare)
        }
        (Sent::Bytes(bytes), data_type) => match std::str::from_utf8(bytes).ok()? {
            text if data_type.is_number() => Decimal::parse(text).map_or(Value::Text(text), Value::Decimal),
            text => Value::Text(text),
        },
        (&Sent::Date(year, month, day, hour, minute, second, micros), data_type) => {
            let nanos = nanos(hour, minute, second, micros);
            match (jiff::civil::Date::new(year as i16, month as i8, day as i8).ok().filter(|_| year > 0), data_type) {
                (Some(date), DataType::Date) => Value::Date(date),
                (Some(date), DataType::Zoned { .. }) => {
                    let (day, nanos) = days::shifted(days::day_number(date), nanos, -east);
                    Value::Zoned(days::date_of(day)?, Clock::at(nanos)?, 0)
                }
                (Some(date), _) => Value::DateTime(date, Clock::at(nanos)?),
                (None, _) => {
                    let time = format!(" {hour:02}:{minute:02}:{second:02}{}", fraction(micros));
                    *spare = format!(
                        "{year:04}-{month:02}-{day:02}{}",
                        if data_type == DataType::Date { "" } else { &time }
                    );
                    Value::Text(spare)
                }
            }
        }
        (&Sent::Time(false, 0, hour, minute, second, micros), _) => {
            Value::Time(Clock::at(nanos(hour, minute, second, micros))?)
        }
        (&Sent::Time(is_negative, days, hour, minute, second, micros), _) => {
            let (sign, hours) = (if is_negative { "-" } else { "" }, days * 24 + u32::from(hour));
            *spare = format!("{sign}{hours:02}:{minute:02}:{second:02}{}", fraction(micros));
            Value::Text(spare)
        }
    })
}

impl Connection {
    pub fn describe_query(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<Vec<Field>> {
        if !LEXICON.is_one_query(sql) || LEXICON.tokens(sql).iter().any(|(token, _)| token.is(&["into"])) {
            return Err(only_reads());
        }
        let kind = self.wire.kind();
        let statement = self.wire.wait(async { self.conn.prep(sql).await.map_err(|error| explain(error, kind)) })?;
        check_marks(statement.num_params().into(), parameters.len())?;
        let field = |column: &Column| {
            let native = native_of(column);
            let mut field = Field::new(&MySql, &column.name_str(), &native, &native);
            refine(&mut field);
            field
        };
        if statement.columns().is_empty() {
            Err(only_reads())
        } else {
            Ok(statement.columns().iter().map(field).collect())
        }
    }

    pub fn stream(&mut self, read: &Read, filling: &mut Filling) -> Result<()> {
        let limit = filling.limit.map_or("DEFAULT".to_owned(), |rows| rows.to_string());
        let (sql, fields, parameters) = match *read {
            Read::Table(table) => {
                if table.fields.iter().any(|field| field.base == "timestamp") {
                    self.run(&self.fixed_zone())?;
                }
                (
                    format!(
                        "SELECT {} FROM {}{}",
                        MySql.quote_all(&mut table.table.column_names()),
                        table.quoted,
                        filling.order
                    ),
                    &table.fields[..],
                    &[][..],
                )
            }
            Read::Query { sql, parameters, fields } => {
                (super::LEXICON.ordered(sql, &filling.order), fields, parameters)
            }
        };
        self.run(&format!("SET sql_select_limit = {limit}"))?;
        let parameters: Vec<Sent> = parameters.iter().map(|value| parameter(value.view())).collect();
        let parameters = if parameters.is_empty() { Params::Empty } else { Params::Positional(parameters) };
        let (kind, east, conn) = (self.wire.kind(), self.east, &mut self.conn);
        let failed = |error| explain(error, kind);
        self.wire.wait(async {
            let (mut rows, mut spare) = (conn.exec_iter(sql, parameters).await.map_err(failed)?, String::new());
            let is_bits = |(_, column): &(usize, &Column)| column.column_type() == ColumnType::MYSQL_TYPE_BIT;
            let bits: Vec<(usize, Column)> =
                (0..).zip(rows.columns_ref()).filter(is_bits).map(|(at, column)| (at, column.clone())).collect();
            while let Some(mut row) = rows.next().await.map_err(failed)? {
                for (at, column) in &bits {
                    if let Some(settled) = row.as_ref(*at).and_then(|sent| settle_bits(sent, column, &fields[*at])) {
                        row.place(*at, settled);
                    }
                }
                for (at, field) in fields.iter().enumerate() {
                    match row.as_ref(at).and_then(|sent| decode(sent, field, east, &mut spare)) {
                        Some(value) => filling.batch.push(at, value),
                        None => {
                            let problem = Problem::source("the text is not valid UTF-8")
                                .fix("Select it with CAST(… AS BINARY) to copy its bytes.");
                            return Err(filling.blame(at, problem));
                        }
                    }
                }
                if filling.end_row()?.is_break() {
                    return Ok(());
                }
            }
            drop(rows);
            conn.query_drop("SET sql_select_limit = DEFAULT, time_zone = DEFAULT").await.map_err(failed)
        })
    }
}
