//! Rows are fetched in arrays where each column's length is bounded, and value by value where one is not.

use odbc_api::buffers::{BufferDesc, ColumnarDynBuffer};
use odbc_api::parameter::InputParameter;
use odbc_api::{
    ColumnDescription, Cursor, DataType as Stored, IntoParameter, Nullability, Nullable, ResultSetMetadata,
};

use super::super::ROW_BY_ROW;
use super::{Link, reading, texts, types};
use crate::catalog::{CHECKPOINTS, TableEntry, name};
use crate::connect::{Deliver, Depth, Description, ReadSummary, Rows, Selection, Source};
use crate::data::{Batch, Cancel, DataType, OwnedValue, Problem, Result, Typing, Value, parse_iso};
use crate::files::{Filler, name_columns};
use crate::sql::tokens::{Lexicon, Token};

const WIDEST_BOUND: usize = 4_000;
/// Enough for any number or time, and for text that is somewhat longer than a driver says.
const NARROWEST_BOUND: usize = 64;
const ARRAY_BYTES: usize = 4 << 20;

pub fn parameters(values: &[OwnedValue]) -> Vec<Box<dyn InputParameter>> {
    let bound = |value: &OwnedValue| -> Box<dyn InputParameter> {
        match value {
            OwnedValue::Null => Box::new(None::<String>.into_parameter()),
            OwnedValue::Integer(number) => Box::new(*number),
            OwnedValue::Float(number) => Box::new(*number),
            OwnedValue::Binary(bytes) => Box::new(bytes.clone().into_parameter()),
            other => Box::new(other.view().to_string().into_parameter()),
        }
    };
    values.iter().map(bound).collect()
}

pub fn columns_of(result: &mut impl ResultSetMetadata) -> Result<Vec<ColumnDescription>> {
    let count = result.num_result_cols().map_err(reading)?.cast_unsigned();
    let describe = |number| {
        let mut column = ColumnDescription::default();
        result.describe_col(number, &mut column).map(|()| column).map_err(reading)
    };
    (1..=count).map(describe).collect()
}

pub fn description(columns: &[ColumnDescription]) -> Description {
    let mut found = Description::default();
    name_columns(
        &mut found,
        &Vec::from_iter(columns.iter().map(|column| column.name_to_string().unwrap_or_default())),
        Typing::Declared,
    );
    found
        .table
        .columns
        .iter_mut()
        .zip(columns)
        .for_each(|(column, stored)| column.data_type = types::portable(stored.data_type));
    found
}

/// All but floats and bytes travel as text, in which a driver loses no digit.
fn typed(text: &str, data_type: DataType) -> Value<'_> {
    let parsed = match data_type {
        DataType::Boolean => ["0", "1"].iter().position(|digit| *digit == text).map(|digit| Value::Boolean(digit == 1)),
        _ if data_type.is_number() => Value::number(text.trim()),
        _ if data_type.has_date() || data_type.is_time() => parse_iso(text),
        _ => None,
    };
    parsed.unwrap_or(Value::Text(text))
}

fn set_text(filler: &mut Filler, column: usize, units: &[u16], data_type: DataType, text: &mut String) -> Result<()> {
    text.clear();
    char::decode_utf16(units.iter().copied())
        .try_for_each(|c| c.map(|c| text.push(c)))
        .map_err(|_| Problem::source("the driver sent text that is not UTF-16"))?;
    filler.set(column, typed(text, data_type));
    Ok(())
}

fn float(number: f64, stored: Stored) -> Value<'static> {
    if stored == Stored::Real && f64::from(number as f32) == number {
        Value::single(number as f32)
    } else {
        Value::Float(number)
    }
}

/// With the bytes that a row of it takes.
fn bound(stored: Stored) -> Option<(BufferDesc, usize)> {
    let length = stored.column_size().map(usize::from).filter(|length| *length <= WIDEST_BOUND);
    match (types::portable(stored), stored) {
        (DataType::Float, _) => Some((BufferDesc::F64 { nullable: true }, 8)),
        (DataType::Binary { .. }, Stored::Binary { .. } | Stored::Varbinary { .. }) => {
            length.map(|max_bytes| (BufferDesc::Binary { max_bytes }, max_bytes))
        }
        (DataType::Binary { .. } | DataType::Text { length: None }, _) => None,
        (DataType::Text { .. }, _) => length
            .map(|length| (2 * length).max(NARROWEST_BOUND))
            .map(|units| (BufferDesc::WText { max_str_len: units }, 2 * units)),
        _ => Some((BufferDesc::WText { max_str_len: NARROWEST_BOUND }, 2 * NARROWEST_BOUND)),
    }
}

fn fetch_arrays(
    cursor: impl Cursor,
    stored: &[Stored],
    bounds: Vec<(BufferDesc, usize)>,
    filler: &mut Filler,
) -> Result<()> {
    let rows = (ARRAY_BYTES / bounds.iter().map(|(_, bytes)| bytes).sum::<usize>().max(1)).clamp(1, 1_000);
    let mut arrays = cursor
        .bind_buffer(ColumnarDynBuffer::from_descs(rows, bounds.into_iter().map(|(buffer, _)| buffer)))
        .map_err(reading)?;
    let (portable, mut text, mut count) =
        (Vec::from_iter(stored.iter().copied().map(types::portable)), String::new(), 0);
    let failed = |error| match error {
        odbc_api::Error::TooLargeValueForBuffer { .. } => {
            Problem::source("a value is longer than the driver said it could be").fix("Set row_by_row=true.")
        }
        other => reading(other),
    };
    while let Some(array) = arrays.fetch_with_truncation_check(true).map_err(failed)? {
        for row in 0..array.num_rows() {
            count += 1;
            filler.start(count);
            for column in 0..stored.len() {
                let cells = array.column(column);
                if let Some(units) = cells.as_wide_text().and_then(|cells| cells.get(row)) {
                    set_text(filler, column, units, portable[column], &mut text)?;
                } else if let Some(bytes) = cells.as_binary().and_then(|cells| cells.get(row)) {
                    filler.set(column, Value::Binary(bytes));
                } else if let Some(number) = cells.as_nullable_slice::<f64>().and_then(|cells| cells.get(row).copied())
                {
                    filler.set(column, float(number, stored[column]));
                }
            }
            if !filler.end(|| None)? {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn fetch_values(mut cursor: impl Cursor, stored: &[Stored], filler: &mut Filler) -> Result<()> {
    let (portable, mut count) = (Vec::from_iter(stored.iter().copied().map(types::portable)), 0);
    let (mut units, mut bytes, mut text) = (Vec::new(), Vec::new(), String::new());
    while let Some(mut row) = cursor.next_row().map_err(reading)? {
        count += 1;
        filler.start(count);
        for (column, number) in (0..stored.len()).zip(1..) {
            match portable[column] {
                DataType::Float => {
                    let mut cell = Nullable::<f64>::null();
                    row.get_data(number, &mut cell).map_err(reading)?;
                    cell.into_opt().into_iter().for_each(|value| filler.set(column, float(value, stored[column])));
                }
                DataType::Binary { .. } if row.get_binary(number, &mut bytes).map_err(reading)? => {
                    filler.set(column, Value::Binary(&bytes))
                }
                DataType::Binary { .. } => {}
                data_type if row.get_wide_text(number, &mut units).map_err(reading)? => {
                    set_text(filler, column, &units, data_type, &mut text)?
                }
                _ => {}
            }
            (units.len().max(bytes.len()) <= Batch::MAX_ROW_BYTES).ok_or_else(Batch::row_too_large)?;
        }
        if !filler.end(|| None)? {
            break;
        }
    }
    Ok(())
}

impl Link {
    fn query<'a>(&mut self, rows: &'a Rows) -> Result<(String, &'a [OwnedValue])> {
        match rows {
            Rows::Table(table) => {
                if !self.is_writing && self.places.is_empty() {
                    self.tables()?;
                }
                Ok((format!("SELECT * FROM {}", self.quoted_table(table)?), &[]))
            }
            Rows::Query { sql, parameters } => {
                let is_query = Lexicon::Brackets.is_one_query(sql);
                is_query
                    .ok_or_else(|| Problem::usage("the query must be one SELECT"))
                    .map(|()| (sql.clone(), &parameters[..]))
            }
        }
    }

    /// Whatever a query has done is undone, and its locks go.
    fn done<T>(&self, result: Result<T>) -> Result<T> {
        if !self.is_writing {
            let _ = self.connection.rollback();
        }
        result
    }

    pub(super) fn columns(&self, sql: &str, values: &[OwnedValue]) -> Result<Vec<ColumnDescription>> {
        let cursor = self.connection.execute(sql, &parameters(values)[..], None).map_err(reading)?;
        let mut columns = columns_of(&mut cursor.ok_or_else(|| Problem::source("the query gives no rows"))?)?;
        for column in columns.iter_mut().filter(|_| self.is_sqlite) {
            if let Stored::Time { precision } | Stored::Timestamp { precision } = &mut column.data_type {
                *precision = 6;
            }
        }
        Ok(columns)
    }

    pub(super) fn with_rules(&self, table: &str, columns: &[ColumnDescription]) -> Description {
        let (mut found, (schema, own)) = (description(columns), self.place(table));
        let keys = self.connection.preallocate().and_then(|statement| {
            texts(statement.into_primary_keys_cursor(None, Some(&*schema).filter(|schema| !schema.is_empty()), &own)?)
        });
        // Not every driver can tell a table's key.
        let mut keys = keys.unwrap_or_default();
        keys.retain(|row| row.len() > 4 && found.table.column_names().any(|name| name == row[3]));
        keys.sort_by_key(|row| row[4].parse::<u16>().ok());
        found.table.primary_key = keys.iter().map(|row| row[3].clone()).collect();
        found.table.columns.iter_mut().zip(columns).for_each(|(column, stored)| {
            // Nor whether a column has a default, so only the database refuses a row that leaves one out.
            (column.not_null, column.has_default) =
                (stored.nullability == Nullability::NoNulls, stored.nullability == Nullability::NoNulls);
        });
        table.clone_into(&mut found.table.name);
        found
    }
}

impl Source for Link {
    fn heed(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        let listed = self
            .connection
            .preallocate()
            .and_then(|statement| texts(statement.into_tables_cursor("", "", "%", "TABLE,VIEW")?));
        let mut rows = self.done(listed.map_err(reading))?;
        rows.retain(|row| {
            row.len() > 3
                && row[2] != CHECKPOINTS
                && !row[2].starts_with("sqlite_")
                && !["information_schema", "pg_catalog", "sys"].contains(&row[1].to_lowercase().as_str())
        });
        let has_schemas = rows.iter().any(|row| row[1] != rows[0][1]);
        let entry = |row: Vec<String>| {
            let name = name::join(has_schemas.then_some(&row[1]), &row[2]);
            self.places.extend((!self.is_writing).then(|| (name.clone(), (row[1].clone(), row[2].clone()))));
            let (kind, schema) = (
                if row[3].eq_ignore_ascii_case("view") { "view" } else { "table" },
                Some(row[1].clone()).filter(|schema| !schema.is_empty()),
            );
            TableEntry { name, schema, kind, estimate: None }
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    fn describe(&mut self, selection: &Selection, _: Depth, _: &Cancel) -> Result<Description> {
        let (sql, values) = self.query(&selection.rows)?;
        let mut found = self.done(match &selection.rows {
            Rows::Table(table) => {
                self.columns(&format!("{sql} WHERE 1 = 0"), values).map(|columns| self.with_rules(table, &columns))
            }
            Rows::Query { .. } => self.columns(&sql, values).map(|columns| description(&columns)),
        })?;
        let has_floats = found.table.columns.iter().any(|column| column.data_type == DataType::Float);
        let note = "SQLite's driver gives floats to 15 digits, and drops text among them. Name the file itself for exact values.";
        found.notes.extend((self.is_sqlite && has_floats).then(|| note.to_owned()));
        Ok(found)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (mut sql, values) = self.query(&selection.rows)?;
        if !selection.order.is_empty() {
            let places = Vec::from_iter(selection.order.iter().map(|at| (at + 1).to_string())).join(", ");
            sql = Lexicon::Brackets.ordered(&sql, &format!(" ORDER BY {places}"));
        }
        let mut read = || {
            let cursor = cancel
                .check()
                .and_then(|()| self.connection.execute(&sql, &parameters(values)[..], None).map_err(reading))?;
            let mut cursor = cursor.ok_or_else(|| Problem::source("the query gives no rows"))?;
            let stored = Vec::from_iter(columns_of(&mut cursor)?.into_iter().map(|column| column.data_type));
            let bounds = stored
                .iter()
                .copied()
                .map(bound)
                .collect::<Option<Vec<_>>>()
                .filter(|_| !selection.options.flag(&ROW_BY_ROW));
            let mut filler = Filler::new(stored.len(), "row", selection, cancel, deliver);
            let fetched = match bounds {
                Some(bounds) => fetch_arrays(cursor, &stored, bounds, &mut filler),
                None => fetch_values(cursor, &stored, &mut filler),
            };
            filler.finish(fetched)
        };
        self.done(read()).map(|()| ReadSummary::default())
    }

    fn tables_behind(&mut self, rows: &Rows) -> Result<Vec<String>> {
        let Rows::Query { sql, .. } = rows else { return Ok(vec![rows.name().to_owned()]) };
        Ok(Lexicon::Brackets
            .tokens(sql)
            .iter()
            .filter_map(|(token, _)| Token::name(token))
            .map(str::to_owned)
            .collect())
    }
}
