//! Standard SQL with ODBC's own names for types. A session puts the driver's names and quotes in their places.

use crate::data::DataType;
use crate::sql::{Dialect, Offsets, Traits};

pub struct OdbcDialect;

/// The longest that Oracle and SQL Server take for Unicode text that is not a large object.
const LONGEST_VARYING: u32 = 2_000;

impl Dialect for OdbcDialect {
    fn traits(&self) -> &'static Traits {
        &Traits {
            schemas: true,
            longest_name: 63,
            longest_key: Some(255),
            second_digits: 6,
            offsets: Offsets::Lacking,
            ..Traits::UNLIMITED
        }
    }

    fn native_type(&self, portable: DataType) -> String {
        match portable {
            DataType::Boolean => "SQL_BIT".to_owned(),
            DataType::Integer { bits: ..=16 } => "SQL_SMALLINT".to_owned(),
            DataType::Integer { bits: ..=32 } => "SQL_INTEGER".to_owned(),
            DataType::Integer { .. } => "SQL_BIGINT".to_owned(),
            DataType::Decimal { precision, scale } => format!("SQL_DECIMAL({precision},{scale})"),
            DataType::Numeric => "SQL_DECIMAL(38,18)".to_owned(),
            DataType::Float => "SQL_DOUBLE".to_owned(),
            DataType::Text { length: Some(length @ ..=LONGEST_VARYING) } => format!("SQL_WVARCHAR({length})"),
            DataType::Uuid | DataType::Zoned { .. } => "SQL_WVARCHAR(36)".to_owned(),
            DataType::Text { .. } | DataType::Any => "SQL_WLONGVARCHAR".to_owned(),
            DataType::Binary { length: Some(length @ ..=LONGEST_VARYING) } => format!("SQL_VARBINARY({length})"),
            DataType::Binary { .. } => "SQL_LONGVARBINARY".to_owned(),
            DataType::Date => "SQL_TYPE_DATE".to_owned(),
            DataType::Time { .. } => "SQL_TYPE_TIME".to_owned(),
            DataType::DateTime { .. } => "SQL_TYPE_TIMESTAMP".to_owned(),
        }
    }

    fn portable_type(&self, _: &str) -> Option<DataType> {
        None
    }
}
