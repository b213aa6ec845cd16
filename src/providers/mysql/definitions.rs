use super::{LEXICON, MySql};
use crate::data::{Clock, DataType, Value, days};
use crate::sql::{Builtin, Comment, Definitions, Dialect, Habits, Inline};

/// Puts back what a statement had to have set otherwise.
pub const USUAL_SESSION: &str =
    "SET NAMES utf8mb4, sql_mode = @rowferry_mode, time_zone = DEFAULT, foreign_key_checks = 1";

impl Definitions for MySql {
    fn habits(&self) -> &'static Habits {
        &Habits {
            lexicon: LEXICON,
            inline: Inline::PrimaryKey,
            shares_index_names: false,
            shares_key_names: false,
            shares_rule_names: true,
            widest_index: Some(768),
            has_partial_indexes: false,
            folds_accents: true,
            wants_equal_key_types: true,
            counts_nulls: false,
            defers_keys: false,
            actions: &["CASCADE", "SET NULL", "RESTRICT", "NO ACTION"],
            cascades_once: false,
            has_exact_types: true,
            has_session_zone: true,
            has_identity_steps: false,
            has_one_identity: true,
            can_mute_triggers: false,
            calls: &[
                ("current_timestamp()", Builtin::Now),
                ("current_timestamp", Builtin::Now),
                ("now()", Builtin::Now),
                ("utc_timestamp()", Builtin::NowInUtc),
                ("curdate()", Builtin::Today),
                ("utc_date()", Builtin::TodayInUtc),
                ("uuid()", Builtin::NewUuid),
                ("char_length", Builtin::Length),
            ],
            // A source may hold the zero dates that the usual mode refuses.
            preamble: &[
                "SET @rowferry_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
                USUAL_SESSION,
            ],
            script_end: None,
            database_options: " CHARACTER SET utf8mb4",
        }
    }

    /// An instant is written in UTC, which [`Definitions::around_rows`] makes the session's zone.
    fn own_literal(&self, value: Value) -> Option<String> {
        match value {
            Value::Text(text) if text.contains(['\0', '\r']) => {
                Some(self.text_literal(text).replace('\0', "\\0").replace('\r', "\\r"))
            }
            Value::Zoned(date, clock, east) => {
                let (day, nanos) = days::in_utc(date, clock, east);
                Some(self.literal(Value::DateTime(days::date_of(day)?, Clock::at(nanos)?)))
            }
            _ => None,
        }
    }

    fn call(&self, builtin: Builtin, to: DataType) -> Option<String> {
        // A default has to have as many digits as its column.
        let digits = DataType::split(&self.native_type(to)).1.to_owned();
        Some(match builtin {
            Builtin::Now | Builtin::Instant => format!("CURRENT_TIMESTAMP({digits})"),
            Builtin::NowInUtc => format!("(UTC_TIMESTAMP({digits}))"),
            Builtin::Today => "(CURDATE())".to_owned(),
            Builtin::TodayInUtc => "(UTC_DATE())".to_owned(),
            Builtin::NewUuid => "(UUID())".to_owned(),
            Builtin::Length => "CHAR_LENGTH({})".to_owned(),
        })
    }

    fn joined(&self, one: &str, other: &str) -> String {
        format!("CONCAT({one}, {other})")
    }

    /// Unlike `utf8mb4_bin`, these also tell trailing spaces apart. Where the server is not known, that has to do.
    fn exact_collation(&self, product: &str) -> Option<&'static str> {
        Some(match product.split(' ').next() {
            Some("MariaDB") => "utf8mb4_nopad_bin",
            Some("MySQL") => "utf8mb4_0900_bin",
            _ => "utf8mb4_bin",
        })
    }

    fn identity(&self, _: i128, _: i64) -> String {
        self.traits().identity.unwrap_or_default().to_owned()
    }

    /// The server never goes below the highest key.
    fn continue_identity(&self, table: &str, _: &str, next: i128, _: i64) -> String {
        format!("ALTER TABLE {} AUTO_INCREMENT = {next}", self.quote(table))
    }

    fn comment(&self, _: &str, is_view: bool, column: Option<&str>, text: &str) -> Comment {
        match () {
            () if is_view => Comment::Impossible("MySQL has no comments on views"),
            () if text.chars().count() > if column.is_some() { 1024 } else { 2048 } => {
                Comment::Impossible("it is longer than MySQL allows")
            }
            () if text.contains(|c| c > '\u{ffff}') => {
                Comment::Impossible("it has characters that MySQL's catalog does not hold")
            }
            () => Comment::Inline(format!("COMMENT {}", self.text_literal(text))),
        }
    }

    fn add_unchecked(&self, table: &str, constraint: &str, _: &str) -> Option<Vec<String>> {
        Some(vec![
            "SET foreign_key_checks = 0".to_owned(),
            format!("ALTER TABLE {table} ADD {constraint}"),
            USUAL_SESSION.to_owned(),
        ])
    }

    fn in_script(&self, sql: &str) -> String {
        let has_body = !sql.starts_with("INSERT") && LEXICON.statements(sql).len() > 1;
        if has_body { format!("DELIMITER ;;;\n{sql}\n;;;\nDELIMITER ;\n") } else { format!("{sql};\n") }
    }

    fn around_rows(&self, _: &str) -> (Option<String>, &'static str, Option<String>) {
        (Some("SET time_zone = '+00:00'".to_owned()), "", Some(USUAL_SESSION.to_owned()))
    }
}
