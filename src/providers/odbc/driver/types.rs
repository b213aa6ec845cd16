//! ODBC's types as portable ones, and as the driver names them.

use odbc_api::handles::Statement;
use odbc_api::sys::{SQLGetTypeInfo, SqlDataType, SqlReturn};
use odbc_api::{CursorImpl, DataType as Stored};

use super::{Link, texts, writing};
use crate::data::{DataType, Problem, Result};
use crate::sql::tokens::{Lexicon, Token, replaced};

/// Each with the types to try in turn, and for one that stands in for it, its size.
const NAMES: [(&str, &[(SqlDataType, &str)]); 13] = {
    use SqlDataType as T;
    [
        ("SQL_BIT", &[(T::EXT_BIT, ""), (T::SMALLINT, ""), (T::DECIMAL, "(1)")]),
        ("SQL_SMALLINT", &[(T::SMALLINT, ""), (T::INTEGER, ""), (T::DECIMAL, "(5)")]),
        ("SQL_INTEGER", &[(T::INTEGER, ""), (T::DECIMAL, "(10)")]),
        ("SQL_BIGINT", &[(T::EXT_BIG_INT, ""), (T::DECIMAL, "(19)"), (T::NUMERIC, "(19)")]),
        ("SQL_DECIMAL", &[(T::DECIMAL, ""), (T::NUMERIC, ""), (T::VARCHAR, "(41)")]),
        ("SQL_DOUBLE", &[(T::DOUBLE, ""), (T::FLOAT, "")]),
        ("SQL_WVARCHAR", &[(T::EXT_W_VARCHAR, ""), (T::VARCHAR, "")]),
        ("SQL_WLONGVARCHAR", &[(T::EXT_W_LONG_VARCHAR, ""), (T::EXT_LONG_VARCHAR, "")]),
        ("SQL_VARBINARY", &[(T::EXT_VAR_BINARY, ""), (T::EXT_LONG_VAR_BINARY, "")]),
        ("SQL_LONGVARBINARY", &[(T::EXT_LONG_VAR_BINARY, ""), (T::EXT_VAR_BINARY, "")]),
        ("SQL_TYPE_DATE", &[(T::DATE, ""), (T::TIMESTAMP, "")]),
        ("SQL_TYPE_TIME", &[(T::TIME, ""), (T::VARCHAR, "(18)")]),
        ("SQL_TYPE_TIMESTAMP", &[(T::TIMESTAMP, "")]),
    ]
};

/// Types that drivers list first, though others serve better: Oracle's old long ones, PostgreSQL's large objects, and
/// those that shift times into a zone or round them.
const SHUNNED: [&str; 6] = ["long", "long raw", "lo", "timestamp with time zone", "smalldatetime", "float4"];

pub fn portable(stored: Stored) -> DataType {
    let sized = |length: Option<std::num::NonZeroUsize>| length.and_then(|length| u32::try_from(length.get()).ok());
    match stored {
        Stored::Bit => DataType::Boolean,
        Stored::TinyInt => DataType::Integer { bits: 16 },
        // Either may be unsigned, which ODBC does not make a type.
        Stored::SmallInt | Stored::Integer | Stored::BigInt => DataType::BIGINT,
        Stored::Numeric { precision, scale } | Stored::Decimal { precision, scale } => {
            DataType::Numeric.with_size(&format!("{precision},{scale}")).unwrap_or(DataType::Numeric)
        }
        Stored::Float { .. } | Stored::Real | Stored::Double => DataType::Float,
        Stored::Char { length }
        | Stored::WChar { length }
        | Stored::Varchar { length }
        | Stored::WVarchar { length } => DataType::Text { length: sized(length) },
        Stored::Binary { .. } | Stored::Varbinary { .. } | Stored::LongVarbinary { .. } => DataType::BINARY,
        Stored::Date => DataType::Date,
        Stored::Time { precision } => DataType::Time { digits: Some(precision.clamp(0, 9) as u8) },
        Stored::Timestamp { precision } => DataType::DateTime { digits: Some(precision.clamp(0, 9) as u8) },
        _ => DataType::TEXT,
    }
}

impl Link {
    /// The driver's name for a type, and whether it takes a size.
    fn own_type(&self, wanted: SqlDataType) -> Result<Option<(String, bool)>> {
        let mut statement = self.connection.preallocate().map_err(writing)?.into_handle();
        // SAFETY: the handle is that of a new statement, which outlives the call. The library has no wrapper for it.
        let answer = unsafe { SQLGetTypeInfo(statement.as_stmt_ref().as_sys(), wanted) };
        if !matches!(answer, SqlReturn::SUCCESS | SqlReturn::SUCCESS_WITH_INFO) {
            return Ok(None);
        }
        // SAFETY: that call has left the statement with a result to fetch.
        let rows = texts(unsafe { CursorImpl::new(statement) }).map_err(writing)?;
        let serves =
            |row: &&Vec<String>| row.len() > 11 && row[11] != "1" && !SHUNNED.contains(&row[0].to_lowercase().as_str());
        // PostgreSQL's driver lists only the timestamp that has a zone.
        Ok(rows.iter().find(serves).map(|row| (row[0].replace("timestamptz", "timestamp"), !row[5].is_empty())))
    }

    /// The statement with the driver's own quotes around names, and its own names for ODBC's types.
    pub(super) fn in_own_words(&self, sql: &str) -> Result<String> {
        let (tokens, mut changes) = (Lexicon::Brackets.tokens(sql), Vec::new());
        let mut known = std::collections::HashMap::new();
        for (at, (token, place)) in tokens.iter().enumerate() {
            if let Token::Quoted(name) = token
                && sql[place.clone()].starts_with('"')
            {
                changes.push((place.clone(), self.quoted(name)?));
            } else if let Some((name, choices)) = NAMES.iter().find(|(name, _)| *token == Token::Word(name)) {
                let has_size =
                    matches!(tokens.get(at + 1), Some((Token::Symbol('('), next)) if next.start == place.end);
                let end = if has_size {
                    sql[place.end..].find(')').map_or(place.end, |close| place.end + close + 1)
                } else {
                    place.end
                };
                if !known.contains_key(name) {
                    let found = choices
                        .iter()
                        .find_map(|(wanted, size)| self.own_type(*wanted).map(|own| own.zip(Some(*size))).transpose());
                    known.insert(
                        name,
                        found.ok_or_else(|| {
                            Problem::destination(format!("the driver has no type for {name}"))
                                .fix("Give the column another type.")
                        })??,
                    );
                }
                let ((own, takes_size), size) = &known[name];
                let size = if !takes_size {
                    ""
                } else if size.is_empty() {
                    &sql[place.end..end]
                } else {
                    size
                };
                changes.push((place.start..end, format!("{own}{size}")));
            }
        }
        Ok(replaced(sql, &changes))
    }
}
