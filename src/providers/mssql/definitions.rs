use super::{LEXICON, SqlServer};
use crate::data::{DataType, Value};
use crate::sql::{Builtin, Comment, Definitions, Dialect, Habits, Inline};

impl SqlServer {
    /// `levels` are the kinds and names of what it is about, from the schema down.
    pub fn extended_property(&self, name: &str, text: &str, levels: &[(&str, &str)]) -> String {
        let levels = levels.iter().map(|(kind, name)| format!(", '{kind}', {}", self.text_literal(name)));
        format!(
            "EXEC sp_addextendedproperty {}, {}{}",
            self.text_literal(name),
            self.text_literal(text),
            levels.collect::<String>()
        )
    }

    /// Makes the next number follow `last`, and the highest key. A table that has never had a row starts at the number given.
    pub fn reseed(&self, quoted: &str, column: &str, last: i128, step: i64) -> String {
        let (extreme, beyond) = if step > 0 { ("max", '>') } else { ("min", '<') };
        let check = self
            .text_literal(&format!("DBCC CHECKIDENT ({}, RESEED, ", self.text_literal(quoted).trim_start_matches('N')));
        format!(
            "DECLARE @last decimal(38,0) = (SELECT {extreme}({}) FROM {quoted});\n\
            SET @last = CASE WHEN @last IS NULL THEN {} WHEN @last {beyond} {last} THEN @last ELSE {last} END;\n\
            DECLARE @sql nvarchar(max) = {check} + CONVERT(nvarchar(40), @last) + N') WITH NO_INFOMSGS';\nEXEC (@sql)",
            self.quote(column),
            last + i128::from(step),
        )
    }
}

impl Definitions for SqlServer {
    fn habits(&self) -> &'static Habits {
        &Habits {
            lexicon: LEXICON,
            inline: Inline::Nothing,
            shares_index_names: false,
            shares_key_names: true,
            shares_rule_names: true,
            widest_index: Some(4000),
            has_partial_indexes: true,
            folds_accents: false,
            wants_equal_key_types: true,
            counts_nulls: true,
            defers_keys: false,
            actions: &["CASCADE", "SET NULL", "SET DEFAULT"],
            cascades_once: true,
            has_exact_types: true,
            has_session_zone: false,
            has_identity_steps: true,
            has_one_identity: true,
            can_mute_triggers: true,
            calls: &[
                ("getdate()", Builtin::Now),
                ("sysdatetime()", Builtin::Now),
                ("current_timestamp", Builtin::Now),
                ("getutcdate()", Builtin::NowInUtc),
                ("sysutcdatetime()", Builtin::NowInUtc),
                ("sysdatetimeoffset()", Builtin::Instant),
                ("newid()", Builtin::NewUuid),
                ("newsequentialid()", Builtin::NewUuid),
            ],
            preamble: &["SET ANSI_NULLS ON; SET QUOTED_IDENTIFIER ON"],
            script_end: None,
            database_options: "",
        }
    }

    /// With a T, a date is read alike in every language. Text is kept from what sqlcmd takes for its own.
    fn own_literal(&self, value: Value) -> Option<String> {
        match value {
            Value::Binary(_) => Some(value.to_string()),
            Value::Date(_) => Some(format!("'{}'", value.to_string().replace('-', ""))),
            Value::DateTime(..) | Value::Zoned(..) => Some(format!("'{}'", value.to_string().replace(' ', "T"))),
            Value::Text(text) if text.contains(['\0', '\r', '\n']) || text.contains("$(") => {
                let apart = ['\0', '\r', '\n']
                    .iter()
                    .fold(self.text_literal(text), |sql, c| sql.replace(*c, &format!("' + NCHAR({}) + N'", *c as u8)));
                Some(format!("CONVERT(nvarchar(max), N'') + {}", apart.replace("$(", "$' + N'(")))
            }
            _ => None,
        }
    }

    fn call(&self, builtin: Builtin, _: DataType) -> Option<String> {
        let sql = match builtin {
            Builtin::Now | Builtin::Today => "SYSDATETIME()",
            Builtin::NowInUtc | Builtin::TodayInUtc => "SYSUTCDATETIME()",
            Builtin::Instant => "SYSDATETIMEOFFSET()",
            Builtin::NewUuid => "NEWID()",
            // LEN leaves trailing spaces out.
            Builtin::Length => return None,
        };
        Some(sql.to_owned())
    }

    fn joined(&self, one: &str, other: &str) -> String {
        format!("({one} + {other})")
    }

    fn exact_collation(&self, _: &str) -> Option<&'static str> {
        Some("Latin1_General_100_BIN2")
    }

    fn identity(&self, _: i128, step: i64) -> String {
        format!("IDENTITY(1,{step})")
    }

    fn continue_identity(&self, table: &str, column: &str, next: i128, step: i64) -> String {
        self.reseed(&self.quote_table(table), column, next - i128::from(step), step)
    }

    fn comment(&self, table: &str, is_view: bool, column: Option<&str>, text: &str) -> Comment {
        if text.encode_utf16().count() > 3_750 {
            return Comment::Impossible("it is longer than SQL Server allows");
        }
        let (schema, table) = self.split(table);
        let levels = [("SCHEMA", schema.as_deref().unwrap_or("dbo")), (if is_view { "VIEW" } else { "TABLE" }, &table)];
        let levels: Vec<_> = levels.into_iter().chain(column.map(|column| ("COLUMN", column))).collect();
        Comment::Statement(self.extended_property("MS_Description", text, &levels))
    }

    fn add_unchecked(&self, table: &str, constraint: &str, product: &str) -> Option<Vec<String>> {
        (product != "Babelfish").then(|| vec![format!("ALTER TABLE {table} WITH NOCHECK ADD {constraint}")])
    }

    fn in_script(&self, sql: &str) -> String {
        format!("{sql}\nGO\n")
    }

    fn around_rows(&self, table: &str) -> (Option<String>, &'static str, Option<String>) {
        let quoted = self.quote_table(table);
        let turn = |state| {
            Some(format!(
                "IF IDENT_SEED({}) IS NOT NULL SET IDENTITY_INSERT {quoted} {state}",
                self.text_literal(&quoted)
            ))
        };
        (turn("ON"), "", turn("OFF"))
    }
}
