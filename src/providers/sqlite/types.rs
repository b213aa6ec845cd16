//! SQLite's declared types. It stores any value in any column, and the declared type only sets an affinity:
//! <https://www.sqlite.org/datatype3.html>

use crate::catalog::Table;
use crate::data::{DataType, Result};
use crate::sql::Dialect;

pub struct SqliteDialect;

/// A decimal that a double may not hold. The word TEXT gives it text affinity, so that it is stored digit for digit.
const LONG_DECIMAL: &str = "DECIMAL_TEXT";
/// A decimal with real affinity, so that 10.00 / 4 is not a division of whole numbers.
pub const REAL_DECIMAL: &str = "DECIMAL_REAL";
const LONGEST_PLAIN_DECIMAL: u8 = 18;

/// The first name of each type is the one written.
const TYPES: &[(&[&str], DataType)] = &[
    (&["INTEGER", "INT", "BIGINT", "SMALLINT", "TINYINT", "MEDIUMINT"], DataType::BIGINT),
    (&["DECIMAL", "NUMERIC", "MONEY", LONG_DECIMAL, REAL_DECIMAL], DataType::Numeric),
    (&["REAL", "DOUBLE", "DOUBLE PRECISION", "FLOAT"], DataType::Float),
    (&["TEXT", "VARCHAR", "NVARCHAR", "CHAR", "NCHAR", "CLOB"], DataType::TEXT),
    (&["BLOB", "BINARY", "VARBINARY"], DataType::Binary { length: None }),
    (&["BOOLEAN", "BOOL", "BIT"], DataType::Boolean),
    (&["DATE"], DataType::Date),
    (&["TIME"], DataType::Time { digits: None }),
    (&["DATETIME", "TIMESTAMP", "DATETIME2"], DataType::DateTime { digits: None }),
    (&["DATETIMEOFFSET", "TIMESTAMPTZ"], DataType::Zoned { digits: None }),
    (&[""], DataType::Any),
];

impl Dialect for SqliteDialect {
    fn native_type(&self, portable: DataType) -> String {
        match portable {
            DataType::Integer { .. } => "INTEGER".to_owned(),
            DataType::Uuid => "TEXT".to_owned(),
            DataType::Text { length: Some(length) } => format!("VARCHAR({length})"),
            DataType::Decimal { precision, scale } if precision > LONGEST_PLAIN_DECIMAL => {
                format!("{LONG_DECIMAL}({precision},{scale})")
            }
            DataType::Decimal { precision, scale } => format!("DECIMAL({precision},{scale})"),
            other => TYPES
                .iter()
                .find(|(_, known)| *known == other.without_size())
                .map_or("", |(names, _)| names[0])
                .to_owned(),
        }
    }

    fn table_made_by(&self, sql: &str, name: &str) -> Result<Option<Table>> {
        super::dry_run::table_made_by(sql, name)
    }

    fn portable_type(&self, native: &str) -> Option<DataType> {
        let (name, size) = DataType::split(native);
        let (_, base) = TYPES.iter().find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))?;
        Some(base.with_size(size).unwrap_or(*base))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Affinity {
    Integer,
    Text,
    None,
    Real,
    Numeric,
}

impl Affinity {
    pub fn of(declared: &str) -> Self {
        let declared = declared.to_uppercase();
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        match () {
            () if has(&["INT"]) => Self::Integer,
            () if has(&["CHAR", "CLOB", "TEXT"]) => Self::Text,
            () if has(&["BLOB"]) || declared.is_empty() => Self::None,
            () if has(&["REAL", "FLOA", "DOUB"]) => Self::Real,
            () => Self::Numeric,
        }
    }
}

/// The portable type of a column, by its declared type's name or else its affinity.
pub fn of_column(declared: &str) -> DataType {
    SqliteDialect.portable_type(declared).unwrap_or_else(|| match Affinity::of(declared) {
        Affinity::Text => DataType::TEXT,
        Affinity::Real => DataType::Float,
        Affinity::Integer | Affinity::None | Affinity::Numeric => DataType::Any,
    })
}

pub fn is_long_decimal(declared: &str) -> bool {
    declared.starts_with(LONG_DECIMAL)
}
