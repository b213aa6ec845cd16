//! From stored values to a batch.

use std::string::FromUtf8Error;

use rusqlite::types::ValueRef;

use super::types;
use crate::connect::{Deliver, Flow};
use crate::data::{Batch, Column, DataType, Decimal, Problem, Result, Slot, Span, Value};

/// What a stored value stands for, given its column's declared type. One that does not fit is passed on as it is.
#[derive(Clone, Copy)]
pub enum Reading {
    AsStored,
    Boolean,
    Decimal {
        scale: u8,
    },
    LongDecimal,
    /// The result of arithmetic on decimals.
    Computed,
}

impl Reading {
    pub fn of(column: &Column, decimals_only: bool) -> Self {
        match (column.data_type, &column.native) {
            (_, None) if decimals_only => Self::Computed,
            (_, Some(native)) if types::is_long_decimal(native) => Self::LongDecimal,
            (DataType::Decimal { scale, .. }, _) => Self::Decimal { scale },
            (DataType::Boolean, _) => Self::Boolean,
            _ => Self::AsStored,
        }
    }

    #[inline(never)]
    fn unusual(self, stored: &ValueRef) -> Option<Slot> {
        let decimal = match (self, *stored) {
            (Self::Boolean, ValueRef::Integer(flag @ (0 | 1))) => return Some(Slot::Boolean(flag == 1)),
            (Self::Decimal { scale }, ValueRef::Integer(number)) => Decimal::from(number).rescale(scale),
            (Self::Decimal { scale }, ValueRef::Real(number)) => Decimal::from_float(number)?.rescale(scale),
            (Self::LongDecimal, ValueRef::Text(text)) => Decimal::parse(std::str::from_utf8(text).ok()?),
            (Self::Computed, ValueRef::Real(number)) => {
                Decimal::from_float_arithmetic(number).filter(|short| short.fits(Decimal::FLOAT_DIGITS - 1))
            }
            _ => None,
        };
        decimal.map(Slot::Decimal)
    }
}

/// A batch being filled. SQLite does not check that text is UTF-8; here all of a batch's text is checked at once.
#[derive(Default)]
pub struct Filling {
    pub batch: Batch,
    text: Vec<u8>,
    /// A text began inside a character, which the text before it could hide by ending inside one.
    starts_broken: bool,
}

impl Filling {
    #[inline(always)]
    pub fn push(&mut self, column: usize, reading: Reading, stored: &ValueRef) {
        let cells = &mut self.batch.columns[column];
        if !matches!(reading, Reading::AsStored) {
            if let (Reading::Decimal { scale }, &ValueRef::Real(number)) = (reading, stored)
                && let Some(number) = Decimal::from_float_at(number, scale)
            {
                return cells.push(Slot::Decimal(number));
            } else if let Some(slot) = reading.unusual(stored) {
                return cells.push(slot);
            }
        }
        match *stored {
            ValueRef::Null => cells.push(Slot::Null),
            ValueRef::Integer(number) => cells.push(Slot::Integer(number)),
            ValueRef::Real(number) => cells.push(Slot::Float(number)),
            ValueRef::Text(text) => {
                self.starts_broken |= matches!(text.first(), Some(0x80..0xc0));
                cells.push(Slot::Text(Span::new(self.text.len(), self.text.len() + text.len())));
                self.text.extend_from_slice(text);
            }
            ValueRef::Blob(bytes) => self.batch.push(column, Value::Binary(bytes)),
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.batch.is_full() || self.text.len() >= Batch::MAX_BYTES
    }

    pub fn deliver(&mut self, columns: &[Column], deliver: Deliver) -> Result<Flow> {
        // The batch's own buffer takes the next rows, so no text is copied again.
        let spare = std::mem::take(&mut self.batch.arena.text).into_bytes();
        match String::from_utf8(std::mem::replace(&mut self.text, spare)) {
            Ok(text) if !self.starts_broken => self.batch.arena.text = text,
            other => {
                return Err(
                    self.broken_text(&other.map_or_else(FromUtf8Error::into_bytes, String::into_bytes), columns)
                );
            }
        }
        self.batch.check_size()?;
        let flow = deliver(&mut self.batch)?;
        self.batch.reset(columns.len(), "row");
        self.text.clear();
        Ok(flow)
    }

    fn broken_text(&self, text: &[u8], columns: &[Column]) -> Problem {
        let is_broken = |&(row, column): &(usize, usize)| matches!(self.batch.columns[column][row], Slot::Text(span) if std::str::from_utf8(&text[span.range()]).is_err());
        let mut cells = (0..self.batch.rows()).flat_map(|row| (0..columns.len()).map(move |column| (row, column)));
        let (row, column) = cells.find(is_broken).unwrap_or_default();
        Problem::source("the text is not valid UTF-8")
            .at(self.batch.position_of(row))
            .in_column(&columns[column].name)
            .fix("Select it with CAST(… AS BLOB) to copy its bytes.")
    }
}
