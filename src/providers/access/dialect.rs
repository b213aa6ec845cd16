//! What another engine needs to know of Access in order to read its definitions. Nothing is ever written in it.

use crate::data::{DataType, Value};
use crate::sql::tokens::Lexicon;
use crate::sql::{Builtin, Comment, Definitions, Dialect, Habits, Inline};

pub struct AccessDialect;

impl Dialect for AccessDialect {
    fn native_type(&self, portable: DataType) -> String {
        portable.to_string()
    }

    fn portable_type(&self, _: &str) -> Option<DataType> {
        None
    }
}

impl Definitions for AccessDialect {
    fn habits(&self) -> &'static Habits {
        &Habits {
            lexicon: Lexicon::AnyQuotes,
            inline: Inline::Nothing,
            shares_index_names: false,
            shares_key_names: false,
            shares_rule_names: true,
            widest_index: None,
            has_partial_indexes: false,
            folds_accents: false,
            wants_equal_key_types: true,
            counts_nulls: false,
            defers_keys: false,
            actions: &["CASCADE", "SET NULL"],
            cascades_once: false,
            has_exact_types: true,
            has_session_zone: false,
            has_identity_steps: true,
            has_one_identity: true,
            can_mute_triggers: false,
            calls: &[("now()", Builtin::Now), ("date()", Builtin::Today), ("genguid()", Builtin::NewUuid)],
            preamble: &[],
            script_end: None,
            database_options: "",
        }
    }

    fn own_literal(&self, _: Value) -> Option<String> {
        None
    }

    fn call(&self, _: Builtin, _: DataType) -> Option<String> {
        None
    }

    fn identity(&self, _: i128, _: i64) -> String {
        String::new()
    }

    fn continue_identity(&self, _: &str, _: &str, _: i128, _: i64) -> String {
        String::new()
    }

    fn comment(&self, _: &str, _: bool, _: Option<&str>, _: &str) -> Comment {
        Comment::Impossible("Access is only read")
    }

    fn add_unchecked(&self, _: &str, _: &str, _: &str) -> Option<Vec<String>> {
        None
    }
}
