//! Exact decimals in queries on files. SQLite's own `sum` adds doubles, and its text order is not a number's.

use rusqlite::Connection;
use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::types::{Value as Stored, ValueRef};

use crate::data::{Decimal, Value, show};

pub const COLLATION: &str = "decimal";

pub fn install(connection: &Connection) -> rusqlite::Result<()> {
    connection.create_collation(COLLATION, |a, b| match (Decimal::parse(a), Decimal::parse(b)) {
        (Some(a), Some(b)) => a.compare(b),
        (a_number, b_number) => (a_number.is_none(), a).cmp(&(b_number.is_none(), b)),
    })?;
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_window_function("sum", 1, flags, ExactSum { as_mean: false })?;
    connection.create_window_function("avg", 1, flags, ExactSum { as_mean: true })
}

struct ExactSum {
    as_mean: bool,
}

struct Total {
    values: i64,
    /// Nothing once a value or the total is beyond 38 digits.
    exact: Option<Decimal>,
    approximate: f64,
    only_integers: bool,
}

impl Total {
    fn add(&mut self, value: ValueRef, sign: i64) -> rusqlite::Result<()> {
        let (exact, approximate) = match value {
            ValueRef::Null => return Ok(()),
            ValueRef::Integer(number) => (Some(number.into()), number as f64),
            ValueRef::Real(number) => {
                let usual = self.exact.and_then(|total| Decimal::from_float_at(number, total.scale().min(4)));
                let short = || Decimal::from_float_arithmetic(number).filter(|short| short.scale() < 10);
                (usual.or_else(short), number)
            }
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                let text = String::from_utf8_lossy(bytes);
                // SQLite would count it as 0 and give a total that looks right.
                let refusal = || format!("{} cannot be added up: it is not a number", show::quoted(&text));
                let number =
                    Decimal::parse(&text).ok_or_else(|| rusqlite::Error::UserFunctionError(refusal().into()))?;
                (Some(number), number.nearest_float())
            }
        };
        let signed = exact.and_then(|number| Decimal::new(number.units() * i128::from(sign), number.scale()));
        self.exact = self.exact.zip(signed).and_then(|(total, number)| total.checked_add(number));
        self.approximate += approximate * sign as f64;
        self.values += sign;
        self.only_integers &= matches!(value, ValueRef::Integer(_));
        Ok(())
    }

    fn result(&self, as_mean: bool) -> Stored {
        match self.exact {
            _ if self.values == 0 => Stored::Null,
            total if as_mean => {
                Stored::Real(total.map_or(self.approximate, Decimal::nearest_float) / self.values as f64)
            }
            None => Stored::Real(self.approximate),
            Some(total) => match (total.to_integer().filter(|_| self.only_integers), total.to_float()) {
                (Some(whole), _) => Stored::Integer(whole),
                (None, Some(real)) => Stored::Real(real),
                (None, None) => Stored::Text(Value::Decimal(total).to_string()),
            },
        }
    }
}

impl Aggregate<Total, Stored> for ExactSum {
    fn init(&self, _: &mut Context) -> rusqlite::Result<Total> {
        Ok(Total { values: 0, exact: Some(0.into()), approximate: 0.0, only_integers: true })
    }

    fn step(&self, context: &mut Context, total: &mut Total) -> rusqlite::Result<()> {
        total.add(context.get_raw(0), 1)
    }

    fn finalize(&self, _: &mut Context, mut total: Option<Total>) -> rusqlite::Result<Stored> {
        self.value(total.as_mut())
    }
}

impl WindowAggregate<Total, Stored> for ExactSum {
    fn value(&self, total: Option<&mut Total>) -> rusqlite::Result<Stored> {
        Ok(total.map_or(Stored::Null, |total| total.result(self.as_mean)))
    }

    fn inverse(&self, context: &mut Context, total: &mut Total) -> rusqlite::Result<()> {
        total.add(context.get_raw(0), -1)
    }
}
