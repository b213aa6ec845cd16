use jiff::civil::date;

use super::SqlServer;
use crate::data::{DataType, Limit};
use crate::sql::{Declared, Dialect, NativeType, Traits};

const TICKS: Option<u8> = Some(7);

const TYPES: &[NativeType] = &[
    NativeType::new(&["bit"], DataType::Boolean),
    NativeType::new(&["tinyint"], DataType::Integer { bits: 16 }).within(&[Limit::Range {
        least: 0,
        most: 255,
        scale: 0,
    }]),
    NativeType::new(&["smallint"], DataType::Integer { bits: 16 }),
    NativeType::new(&["int"], DataType::Integer { bits: 32 }),
    NativeType::new(&["bigint"], DataType::BIGINT),
    NativeType::new(&["decimal", "numeric"], DataType::Numeric),
    NativeType::new(&["money"], DataType::Decimal { precision: 19, scale: 4 })
        .within(&[Limit::Range { least: i64::MIN as i128, most: i64::MAX as i128, scale: 4 }])
        .noting("A query must cast amounts of 100 billion and more to `decimal(19,4)`."),
    NativeType::new(&["smallmoney"], DataType::Decimal { precision: 10, scale: 4 }).within(&[Limit::Range {
        least: i32::MIN as i128,
        most: i32::MAX as i128,
        scale: 4,
    }]),
    NativeType::new(&["real"], DataType::Float).within(&[Limit::Finite, Limit::Single]),
    NativeType::new(&["float"], DataType::Float).within(&[Limit::Finite]),
    NativeType::new(&["nvarchar", "nchar", "ntext"], DataType::TEXT).noting("Lengths are in UTF-16 code units."),
    NativeType::new(&["varchar", "char", "text"], DataType::TEXT).noting("Only what the column's code page has."),
    NativeType::new(&["xml", "json", "vector"], DataType::TEXT)
        .noting("The server respells XML, and drops its declaration."),
    NativeType::new(&["varbinary", "binary", "image"], DataType::BINARY).noting("`binary(n)` takes only n bytes."),
    NativeType::new(&["rowversion"], DataType::Binary { length: Some(8) })
        .noting("Never written: an existing table makes its own, and a new one gets a binary column."),
    NativeType::new(&["geography", "geometry", "hierarchyid"], DataType::BINARY)
        .noting("In SQL Server's own binary form, as are other CLR types."),
    NativeType::new(&["uniqueidentifier"], DataType::Uuid),
    NativeType::new(&["date"], DataType::Date),
    NativeType::new(&["time"], DataType::Time { digits: TICKS }),
    NativeType::new(&["datetime2"], DataType::DateTime { digits: TICKS }),
    NativeType::new(&["datetime"], DataType::DateTime { digits: Some(3) })
        .within(&[Limit::Dates(date(1753, 1, 1), date(9999, 12, 31)), Limit::Ticks])
        .noting("Milliseconds must end in 0, 3 or 7."),
    NativeType::new(&["smalldatetime"], DataType::DateTime { digits: Some(0) })
        .within(&[Limit::Dates(date(1900, 1, 1), date(2079, 6, 6)), Limit::WholeMinutes]),
    NativeType::new(&["datetimeoffset"], DataType::Zoned { digits: TICKS })
        .within(&[Limit::Offset(14 * 60), Limit::UtcDates(date(1, 1, 1), date(9999, 12, 31))]),
    NativeType::new(&["sql_variant"], DataType::Any).noting("Each value keeps its kind, in that kind's widest type."),
];

impl Dialect for SqlServer {
    fn traits(&self) -> &'static Traits {
        &Traits {
            schemas: true,
            longest_name: 128,
            longest_key: Some(450),
            second_digits: 7,
            identity: Some("IDENTITY(1,1)"),
            ..Traits::UNLIMITED
        }
    }

    fn quote(&self, name: &str) -> String {
        format!("[{}]", name.replace(']', "]]"))
    }

    fn text_literal(&self, text: &str) -> String {
        format!("N'{}'", text.replace('\'', "''"))
    }

    fn type_map(&self) -> &'static [NativeType] {
        TYPES
    }

    fn alter_type(&self, table: &crate::catalog::Table, column: usize, native: &str) -> Option<String> {
        crate::sql::ddl::alter_type(self, table, column, native, ["ALTER COLUMN", ""])
    }

    fn native_type(&self, portable: DataType) -> String {
        let timed = |name: &str, digits: Option<u8>| format!("{name}({})", digits.unwrap_or(7).min(7));
        match portable {
            DataType::Boolean => "bit".to_owned(),
            DataType::Integer { bits: ..=16 } => "smallint".to_owned(),
            DataType::Integer { bits: ..=32 } => "int".to_owned(),
            DataType::Integer { .. } => "bigint".to_owned(),
            DataType::Decimal { precision, scale } => format!("decimal({precision},{scale})"),
            DataType::Numeric => "decimal(38,10)".to_owned(),
            DataType::Float => "float".to_owned(),
            DataType::Text { length: Some(length @ ..=4000) } => format!("nvarchar({length})"),
            DataType::Text { .. } | DataType::Any => "nvarchar(max)".to_owned(),
            DataType::Binary { length: Some(length @ ..=8000) } => format!("varbinary({length})"),
            DataType::Binary { .. } => "varbinary(max)".to_owned(),
            DataType::Uuid => "uniqueidentifier".to_owned(),
            DataType::Date => "date".to_owned(),
            DataType::Time { digits } => timed("time", digits),
            DataType::DateTime { digits } => timed("datetime2", digits),
            DataType::Zoned { digits } => timed("datetimeoffset", digits),
        }
    }

    fn portable_type(&self, native: &str) -> Option<DataType> {
        let declared = Declared::new(native);
        NativeType::find(TYPES, &declared).map(|row| declared.sized(row))
    }

    fn limits(&self, native: &str) -> Vec<Limit> {
        let declared = Declared::new(native);
        let sized = match declared.name.as_str() {
            "nvarchar" | "nchar" => declared.length().map(Limit::Utf16),
            "binary" => declared.length().map(Limit::Bytes),
            _ => None,
        };
        NativeType::find(TYPES, &declared).into_iter().flat_map(|row| row.limits).cloned().chain(sized).collect()
    }
}
