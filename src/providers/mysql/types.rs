use jiff::civil::date;

use super::{MySql, script};
use crate::data::{DataType, Limit};
use crate::sql::{Declared, Dialect, NativeType, Offsets, Traits};

const SMALL: DataType = DataType::Integer { bits: 16 };
const MEDIUM: DataType = DataType::Integer { bits: 32 };
const SECONDS: Option<u8> = Some(0);
/// A row's VARCHAR columns share 65,535 bytes, at four to a character.
const LONGEST_VARCHAR: u32 = 768;

const TYPES: &[NativeType] = &[
    NativeType::new(&["boolean", "bool"], DataType::Boolean)
        .noting("That is `bit(1)`, and `tinyint(1)`, unless it holds other numbers."),
    NativeType::new(&["tinyint"], SMALL).within(&[Limit::Range { least: -128, most: 127, scale: 0 }]),
    NativeType::new(&["tinyint unsigned"], SMALL).within(&[Limit::Range { least: 0, most: 255, scale: 0 }]),
    NativeType::new(&["smallint"], SMALL),
    NativeType::new(&["smallint unsigned"], MEDIUM).within(&[Limit::Range { least: 0, most: 65_535, scale: 0 }]),
    NativeType::new(&["mediumint"], MEDIUM).within(&[Limit::Range { least: -8_388_608, most: 8_388_607, scale: 0 }]),
    NativeType::new(&["mediumint unsigned"], MEDIUM).within(&[Limit::Range { least: 0, most: 16_777_215, scale: 0 }]),
    NativeType::new(&["int"], MEDIUM),
    NativeType::new(&["int unsigned"], DataType::BIGINT).within(&[Limit::Range {
        least: 0,
        most: u32::MAX as i128,
        scale: 0,
    }]),
    NativeType::new(&["bigint"], DataType::BIGINT),
    NativeType::new(&["bigint unsigned"], DataType::Decimal { precision: 20, scale: 0 }).within(&[Limit::Range {
        least: 0,
        most: u64::MAX as i128,
        scale: 0,
    }]),
    NativeType::new(&["decimal", "decimal unsigned"], DataType::Numeric)
        .noting("With a precision over 38 the values decide: a number, or text for longer ones."),
    NativeType::new(&["float", "float unsigned"], DataType::Float).within(&[Limit::Finite, Limit::Single]),
    NativeType::new(&["double", "double unsigned"], DataType::Float).within(&[Limit::Finite]),
    NativeType::new(&["varchar", "char", "tinytext", "text", "mediumtext", "longtext"], DataType::TEXT),
    NativeType::new(&["enum", "set", "json", "inet4", "inet6"], DataType::TEXT)
        .noting("An enum or a set takes only its exact labels."),
    NativeType::new(&["bit"], DataType::TEXT).noting("As zeros and ones."),
    NativeType::new(&["varbinary", "binary", "tinyblob", "blob", "mediumblob", "longblob", "vector"], DataType::BINARY),
    NativeType::new(
        &[
            "geometry",
            "point",
            "linestring",
            "polygon",
            "multipoint",
            "multilinestring",
            "multipolygon",
            "geometrycollection",
            "geomcollection",
        ],
        DataType::BINARY,
    )
    .noting("Four bytes of SRID, then WKB."),
    NativeType::new(&["uuid"], DataType::Uuid),
    NativeType::new(&["year"], SMALL).within(&[Limit::Year]),
    NativeType::new(&["date"], DataType::Date)
        .noting("`0000-00-00` goes only to MySQL and to text, as for `datetime`."),
    NativeType::new(&["time"], DataType::Time { digits: SECONDS }).noting("Text if a value is outside one day."),
    NativeType::new(&["datetime"], DataType::DateTime { digits: SECONDS }),
    NativeType::new(&["timestamp"], DataType::Zoned { digits: SECONDS })
        .within(&[Limit::UtcDates(date(1970, 1, 1), date(2106, 2, 7))])
        .noting("Read in UTC. In a query's result it is a `datetime` in the server's zone."),
];

pub fn declared(native: &str) -> Declared {
    // MariaDB marks a compressed column with a comment.
    let mut declared =
        Declared::new(native.strip_suffix("*/").and_then(|rest| rest.rsplit_once("/*")).map_or(native, |(own, _)| own));
    declared.name = declared.name.replace(" zerofill", "");
    declared
}

impl Dialect for MySql {
    fn traits(&self) -> &'static Traits {
        &Traits {
            schemas: false,
            longest_name: 64,
            longest_key: Some(255),
            second_digits: 6,
            offsets: Offsets::Lacking,
            identity: Some("AUTO_INCREMENT"),
            numbers_only_keys: true,
            table_options: " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
        }
    }

    fn quote(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    fn text_literal(&self, text: &str) -> String {
        format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
    }

    fn type_map(&self) -> &'static [NativeType] {
        TYPES
    }

    fn alter_type(&self, table: &crate::catalog::Table, column: usize, native: &str) -> Option<String> {
        // MariaDB would drop a check that was declared with the column.
        crate::sql::ddl::alter_type(self, table, column, native, ["MODIFY", ""])
            .filter(|_| !table.uncarried.contains(&"checks"))
    }

    fn native_type(&self, portable: DataType) -> String {
        let timed =
            |name: &str, digits: Option<u8>| format!("{name}({})", digits.unwrap_or(6).min(6)).replace("(0)", "");
        match portable {
            DataType::Boolean => "tinyint(1)".to_owned(),
            DataType::Integer { bits: ..=16 } => "smallint".to_owned(),
            DataType::Integer { bits: ..=32 } => "int".to_owned(),
            DataType::Integer { .. } => "bigint".to_owned(),
            DataType::Decimal { precision, scale: scale @ ..=30 } => format!("decimal({precision},{scale})"),
            DataType::Decimal { .. } => "varchar(41)".to_owned(),
            DataType::Numeric => "decimal(65,27)".to_owned(),
            DataType::Float => "double".to_owned(),
            DataType::Text { length: Some(length @ ..=LONGEST_VARCHAR) } => format!("varchar({length})"),
            DataType::Text { .. } | DataType::Any => "longtext".to_owned(),
            DataType::Binary { length: Some(length @ ..=LONGEST_VARCHAR) } => format!("varbinary({length})"),
            DataType::Binary { .. } => "longblob".to_owned(),
            DataType::Uuid => "char(36)".to_owned(),
            DataType::Date => "date".to_owned(),
            DataType::Time { digits } => timed("time", digits),
            DataType::DateTime { digits } => timed("datetime", digits),
            DataType::Zoned { digits } => timed("timestamp", digits),
        }
    }

    fn portable_type(&self, native: &str) -> Option<DataType> {
        let declared = declared(native);
        let row = NativeType::find(TYPES, &declared)?;
        Some(match declared.name.as_str() {
            "tinyint" | "bit" if declared.size == "1" => DataType::Boolean,
            // The size of these is a width on screen, or a count of floats.
            "bigint unsigned" | "vector" => row.portable,
            _ => declared.sized(row),
        })
    }

    fn limits(&self, native: &str) -> Vec<Limit> {
        let declared = declared(native);
        let sized = match declared.name.trim_end_matches(" unsigned") {
            "decimal" if self.portable_type(native) == Some(DataType::Numeric) => declared.digits(),
            "float" | "double" if declared.size.contains(',') => declared.digits(),
            "binary" => declared.length().map(Limit::Bytes),
            "bit" => declared.length().map(Limit::Bits),
            "enum" => Some(Limit::OneOf(labels(&declared.size))),
            "set" => Some(Limit::SomeOf(labels(&declared.size))),
            _ => None,
        };
        NativeType::find(TYPES, &declared).into_iter().flat_map(|row| row.limits).cloned().chain(sized).collect()
    }

    fn lasting_statement(&self, sql: &str) -> Option<String> {
        script::lasting_statement(sql)
    }
}

fn labels(list: &str) -> Vec<String> {
    let texts = super::LEXICON.tokens(list).into_iter().filter(|(token, _)| *token == crate::sql::tokens::Token::Text);
    texts
        .filter_map(|(_, place)| {
            Some(list.get(place.start + 1..place.end - 1)?.replace("''", "'").replace("\\\\", "\\"))
        })
        .collect()
}
