use super::{LEXICON, Postgres};
use crate::data::{DataType, Value};
use crate::sql::{Builtin, Comment, Definitions, Dialect, Habits, Inline};

impl Definitions for Postgres {
    fn habits(&self) -> &'static Habits {
        &Habits {
            lexicon: LEXICON,
            inline: Inline::Nothing,
            shares_index_names: true,
            shares_key_names: true,
            shares_rule_names: false,
            widest_index: None,
            has_partial_indexes: true,
            folds_accents: false,
            wants_equal_key_types: false,
            counts_nulls: false,
            defers_keys: true,
            actions: &["CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT"],
            cascades_once: false,
            has_exact_types: true,
            has_session_zone: true,
            has_identity_steps: true,
            has_one_identity: false,
            can_mute_triggers: true,
            calls: &[
                ("now()", Builtin::Now),
                ("current_timestamp", Builtin::Now),
                ("current_timestamp()", Builtin::Now),
                ("localtimestamp", Builtin::Now),
                ("transaction_timestamp()", Builtin::Now),
                ("now()attimezone'utc'::text", Builtin::NowInUtc),
                ("timezone('utc'::text,now())", Builtin::NowInUtc),
                ("current_date", Builtin::Today),
                ("gen_random_uuid()", Builtin::NewUuid),
                ("length", Builtin::Length),
                ("char_length", Builtin::Length),
            ],
            preamble: &[
                "SET check_function_bodies = false; SET standard_conforming_strings = on; SET xmloption = content; \
                SET statement_timeout = 0; SET client_min_messages = warning",
            ],
            script_end: None,
            database_options: "",
        }
    }

    fn own_literal(&self, value: Value) -> Option<String> {
        match value {
            Value::Boolean(flag) => Some(flag.to_string()),
            Value::Float(number) => Some(format!("'{number:e}'")),
            Value::Binary(_) => Some(format!("'\\x{}'", &value.to_string()[2..])),
            _ => None,
        }
    }

    fn call(&self, builtin: Builtin, _: DataType) -> Option<String> {
        let sql = match builtin {
            Builtin::Now | Builtin::Instant => "CURRENT_TIMESTAMP",
            Builtin::NowInUtc => "(now() AT TIME ZONE 'UTC')",
            Builtin::Today => "CURRENT_DATE",
            Builtin::TodayInUtc => "(now() AT TIME ZONE 'UTC')::date",
            Builtin::NewUuid => "gen_random_uuid()",
            Builtin::Length => "length({})",
        };
        Some(sql.to_owned())
    }

    fn identity(&self, _: i128, step: i64) -> String {
        let counting = if step == 1 { String::new() } else { format!(" (INCREMENT BY {step})") };
        format!("{}{counting}", self.traits().identity.unwrap_or_default())
    }

    fn continue_identity(&self, table: &str, column: &str, next: i128, step: i64) -> String {
        let (table, quoted) = (self.quote_table(table), self.quote(column));
        let sequence = format!("pg_get_serial_sequence({}, {})", self.text_literal(&table), self.text_literal(column));
        format!("SELECT setval({sequence}, GREATEST({next}, max({quoted})::bigint + {step}), false) FROM {table}")
    }

    fn comment(&self, table: &str, is_view: bool, column: Option<&str>, text: &str) -> Comment {
        let subject = match (column, self.quote_table(table)) {
            (Some(column), table) => format!("COLUMN {table}.{}", self.quote(column)),
            (None, table) => format!("{} {table}", if is_view { "VIEW" } else { "TABLE" }),
        };
        Comment::Statement(format!("COMMENT ON {subject} IS {}", self.text_literal(text)))
    }

    fn add_unchecked(&self, table: &str, constraint: &str, _: &str) -> Option<Vec<String>> {
        Some(vec![format!("ALTER TABLE {table} ADD {constraint} NOT VALID")])
    }

    fn around_rows(&self, _: &str) -> (Option<String>, &'static str, Option<String>) {
        (None, " OVERRIDING SYSTEM VALUE", None)
    }
}
