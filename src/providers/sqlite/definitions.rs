use super::types::SqliteDialect;
use crate::data::{DataType, Decimal, Value};
use crate::sql::tokens::Lexicon;
use crate::sql::{Builtin, Comment, Definitions, Dialect, Habits, Inline};

impl Definitions for SqliteDialect {
    fn habits(&self) -> &'static Habits {
        &Habits {
            lexicon: Lexicon::AnyQuotes,
            inline: Inline::AllKeys,
            shares_index_names: true,
            shares_key_names: false,
            shares_rule_names: false,
            widest_index: None,
            has_partial_indexes: true,
            folds_accents: false,
            wants_equal_key_types: false,
            counts_nulls: false,
            defers_keys: true,
            actions: &["CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT"],
            cascades_once: false,
            has_exact_types: false,
            has_session_zone: false,
            has_identity_steps: false,
            has_one_identity: true,
            can_mute_triggers: true,
            calls: &[
                ("current_timestamp", Builtin::NowInUtc),
                ("datetime('now')", Builtin::NowInUtc),
                ("datetime('now','localtime')", Builtin::Now),
                ("current_date", Builtin::TodayInUtc),
                ("date('now')", Builtin::TodayInUtc),
                ("date('now','localtime')", Builtin::Today),
                ("length", Builtin::Length),
            ],
            preamble: &["SAVEPOINT copy"],
            script_end: Some("RELEASE copy"),
            database_options: "",
        }
    }

    fn own_literal(&self, value: Value) -> Option<String> {
        match value {
            Value::Text(text) if text.contains(['\0', '\r']) => {
                Some(format!("CAST({} AS TEXT)", self.literal(Value::Binary(text.as_bytes()))))
            }
            Value::Float(number) if number.is_infinite() => {
                Some(if number > 0.0 { "9e999" } else { "-9e999" }.to_owned())
            }
            // As a number it would be read as a double.
            Value::Decimal(number) if !number.trimmed().fits(Decimal::FLOAT_DIGITS) => Some(format!("'{value}'")),
            _ => None,
        }
    }

    fn call(&self, builtin: Builtin, _: DataType) -> Option<String> {
        let sql = match builtin {
            Builtin::Now => "(datetime('now', 'localtime'))",
            Builtin::NowInUtc => "CURRENT_TIMESTAMP",
            Builtin::Instant => "(datetime('now') || '+00:00')",
            Builtin::Today => "(date('now', 'localtime'))",
            Builtin::TodayInUtc => "CURRENT_DATE",
            Builtin::Length => "length({})",
            Builtin::NewUuid => return None,
        };
        Some(sql.to_owned())
    }

    fn identity(&self, _: i128, _: i64) -> String {
        String::new()
    }

    fn identity_in_key(&self) -> &'static str {
        " AUTOINCREMENT"
    }

    /// Without AUTOINCREMENT's counter, the next key follows the highest. With it, it follows whichever is higher.
    fn continue_identity(&self, table: &str, _: &str, next: i128, _: i64) -> String {
        let (name, last) = (self.text_literal(table), next - 1);
        format!(
            "DELETE FROM sqlite_sequence WHERE name = {name} AND seq < {last};\nINSERT INTO sqlite_sequence SELECT {name}, {last} WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = {name})"
        )
    }

    /// It keeps a table's SQL as it was written.
    fn comment(&self, _: &str, is_view: bool, _: Option<&str>, text: &str) -> Comment {
        if is_view || text.contains("*/") {
            Comment::Impossible("SQLite has no place for it")
        } else {
            Comment::Inside(format!("/* {text} */"))
        }
    }

    fn add_unchecked(&self, _: &str, _: &str, _: &str) -> Option<Vec<String>> {
        None
    }
}
