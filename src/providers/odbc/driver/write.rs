//! One prepared INSERT, with arrays of values bound to it.

use std::num::NonZeroUsize;
use std::ops::Range;

use odbc_api::buffers::BufferDesc;
use odbc_api::handles::StatementImpl;
use odbc_api::{BindParamDesc, DataType as Stored, Prepared};

use super::session::OdbcSession;
use super::{types, writing};
use crate::connect::Writer;
use crate::data::{Batch, DataType, Kind, Problem, Result, Value};

/// Each value of a column takes as much room as its longest.
const ARRAY_BYTES: usize = 16 << 20;

pub struct OdbcWriter<'a> {
    session: &'a OdbcSession,
    insert: Prepared<StatementImpl<'a>>,
    types: Vec<Stored>,
}

fn length(value: Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Binary(bytes) => 2 + 2 * bytes.len(),
        _ => 48,
    }
}

impl<'a> OdbcWriter<'a> {
    pub fn new(session: &'a OdbcSession, sql: &str, types: Vec<Stored>) -> Result<Self> {
        Ok(Self { insert: session.link.connection.prepare(sql).map_err(writing)?, session, types })
    }

    /// Numbers and times go as text, which the database converts with every digit. Drivers' own forms for them lose some.
    fn binding(stored: Stored, longest: usize, has_only_floats: bool) -> BindParamDesc {
        let length = NonZeroUsize::new(longest);
        let data_type = match (types::portable(stored), stored) {
            (DataType::Float, _) if has_only_floats => return BindParamDesc::f64(true),
            (DataType::Binary { .. }, Stored::LongVarbinary { .. }) => Stored::LongVarbinary { length },
            (DataType::Binary { .. }, _) => Stored::Varbinary { length },
            (DataType::Text { .. }, _) if longest > 4_000 => Stored::WLongVarchar { length },
            (DataType::Text { .. }, _) => Stored::WVarchar { length },
            _ => Stored::Varchar { length },
        };
        let is_binary = matches!(data_type, Stored::Varbinary { .. } | Stored::LongVarbinary { .. });
        BindParamDesc {
            data_type,
            buffer_desc: if is_binary {
                BufferDesc::Binary { max_bytes: longest }
            } else {
                BufferDesc::WText { max_str_len: longest }
            },
        }
    }

    fn send(&mut self, batch: &Batch, rows: Range<usize>) -> Result<()> {
        let values = |column: usize| rows.clone().map(move |row| batch.get(row, column));
        let longest =
            Vec::from_iter((0..self.types.len()).map(|column| values(column).map(length).max().unwrap_or(0).max(1)));
        let is_binary = |stored: &Stored| matches!(types::portable(*stored), DataType::Binary { .. });
        let goes_singly = self.session.link.is_sqlite && self.types.iter().any(is_binary);
        if rows.len() > 1 && (goes_singly || 2 * longest.iter().sum::<usize>() * rows.len() > ARRAY_BYTES) {
            let middle = rows.start.midpoint(rows.end);
            return self.send(batch, rows.start..middle).and_then(|()| self.send(batch, middle..rows.end));
        }
        let has_only_floats = |column| values(column).all(|value| matches!(value, Value::Null | Value::Float(_)));
        let bindings = Vec::from_iter(
            self.types.iter().enumerate().map(|(at, stored)| Self::binding(*stored, longest[at], has_only_floats(at))),
        );
        let (mut arrays, mut scratch, mut units) =
            (self.insert.column_inserter(rows.len(), bindings.clone()).map_err(writing)?, Vec::new(), Vec::new());
        arrays.set_num_rows(rows.len());
        for (column, binding) in bindings.iter().enumerate() {
            let (cells, unexpected) = (arrays.column_mut(column), "it is bound as such");
            match binding.buffer_desc {
                BufferDesc::F64 { .. } => {
                    let floats =
                        values(column).map(|value| if let Value::Float(number) = value { Some(number) } else { None });
                    cells.as_nullable_slice().expect(unexpected).write(floats);
                }
                BufferDesc::Binary { .. } => {
                    let mut cells = cells.as_binary().expect(unexpected);
                    for (row, value) in values(column).enumerate() {
                        cells.set_cell(
                            row,
                            (!value.is_null()).then(|| {
                                if let Value::Binary(bytes) = value {
                                    bytes
                                } else {
                                    value.spell(&mut scratch).as_bytes()
                                }
                            }),
                        );
                    }
                }
                _ => {
                    let mut cells = cells.as_wide_text().expect(unexpected);
                    for (row, value) in values(column).enumerate() {
                        let value = if let Value::Boolean(flag) = value { Value::Integer(flag.into()) } else { value };
                        if matches!(value, Value::Text(text) if text.contains('\0')) {
                            return Err(Problem::value(format!(
                                "{} has a NUL, at which a driver may cut it",
                                value.cited()
                            )));
                        }
                        units.clear();
                        units.extend(value.spell(&mut scratch).encode_utf16());
                        cells.set_cell(row, (!value.is_null()).then_some(&units));
                    }
                }
            }
        }
        arrays.execute().map(drop).map_err(writing)?;
        drop(arrays);
        // A driver may go on after a row that fails, and only warn. One that counts only the last row cannot be checked.
        let is_short =
            self.insert.row_count().map_err(writing)?.is_some_and(|stored| stored < rows.len() && stored != 1);
        (!is_short).ok_or_else(|| Problem::value("the database did not take the row"))
    }

    fn attempt(&mut self, batch: &Batch, rows: Range<usize>) -> Result<Result<()>> {
        let (session, place) = (
            self.session,
            format!("between {} and {}", batch.position_of(rows.start), batch.position_of(rows.end - 1)),
        );
        session.link.cancel.check()?;
        match session.tentatively("rowferry_rows", || self.send(batch, rows.clone())) {
            Some(attempted) => attempted,
            // Some of the rows may be in, so no other may be tried.
            None => self.send(batch, rows).map(Ok).map_err(|problem| problem.as_kind(Kind::Destination).at(place)),
        }
    }

    /// Fails at the first row that is refused, having stored those before it.
    fn halve(&mut self, batch: &Batch, rows: Range<usize>) -> Result<()> {
        match self.attempt(batch, rows.clone())? {
            Err(problem) if problem.kind == Kind::Value && rows.len() == 1 => {
                Err(problem.at(batch.position_of(rows.start)))
            }
            Err(problem) if problem.kind == Kind::Value => {
                let middle = rows.start.midpoint(rows.end);
                self.halve(batch, rows.start..middle).and_then(|()| self.halve(batch, middle..rows.end))
            }
            sent => sent,
        }
    }
}

impl Writer for OdbcWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let (session, all) = (self.session, 0..batch.rows());
        match if all.is_empty() { Ok(()) } else { self.attempt(batch, all.clone())? } {
            Err(problem) if problem.kind == Kind::Value => {
                session.tentatively("rowferry_batch", || self.halve(batch, all)).unwrap_or(Err(problem)).flatten()
            }
            sent => sent,
        }
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
