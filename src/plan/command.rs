//! The shell command that does what a job does.

use std::path::Path;

use super::{Job, Reopened, TablePlan};
use crate::connect::{Endpoint, Mode, Rows};
use crate::data::Keyword;
use crate::stream::Location;
use crate::transform::Feed;

impl Job<'_> {
    /// One command, or one for each table if they need different options. Each word is quoted for a shell.
    pub fn commands(&self) -> Vec<Vec<String>> {
        let (source, destination) = (&self.ends.source, &self.ends.destination);
        let path = |endpoint: &Endpoint| quote(&endpoint.location.typed_from(self.here));
        let mut start = vec!["rowferry copy".to_owned(), path(source), path(destination)];
        start.extend(destination.saved_options().iter().map(|(key, value)| flag("to", &format!("{key}={value}"))));
        let parts: Vec<(Option<String>, Vec<String>)> =
            self.tables.iter().map(|plan| (self.selector(plan), self.settings(plan))).collect();
        let is_plain = |plan: &&TablePlan| plan.choice.edits.is_empty() && matches!(plan.choice.rows, Rows::Table(_));
        if let [(_, shared), ..] = &parts[..]
            && self.tables.iter().all(is_plain)
            && parts.iter().all(|(_, settings)| settings == shared)
        {
            return vec![
                start
                    .into_iter()
                    .chain(parts.iter().filter_map(|(selector, _)| selector.clone()))
                    .chain(shared.clone())
                    .collect(),
            ];
        }
        parts
            .into_iter()
            .map(|(selector, settings)| start.iter().cloned().chain(selector).chain(settings).collect())
            .collect()
    }

    fn selector(&self, plan: &TablePlan) -> Option<String> {
        match &plan.choice.rows {
            Rows::Table(name) => self.ends.source.capabilities().many_tables.then(|| flag("table", name)),
            Rows::Query { sql, .. } => Some(flag("query", sql.trim())),
        }
    }

    fn settings(&self, plan: &TablePlan) -> Vec<String> {
        let (choice, mut words) = (&plan.choice, Vec::new());
        let mut proposed = choice.clone();
        proposed.propose_name(&self.ends.source, &self.ends.destination, |_| false);
        if proposed.into != choice.into && self.ends.destination.capabilities().many_tables {
            words.push(flag("into", &choice.into));
        }
        if choice.mode != Mode::Create {
            words.push(flag("mode", choice.mode.word()));
        }
        words.extend(
            self.ends
                .source
                .saved_options()
                .with(&choice.options)
                .iter()
                .map(|(key, value)| flag("from", &format!("{key}={value}"))),
        );
        let keys_edited = choice.edits.iter().any(|edit| edit.key.is_some());
        for column in &plan.columns {
            let (to, from) = (&column.map.to, column.source.map(|at| &plan.source().columns[at].name));
            let pair = |name: &str, value: &dyn std::fmt::Display| flag(name, &format!("{to}={value}"));
            words.extend((keys_edited && column.map.key && column.is_copied()).then(|| flag("key", to)));
            let Some(edit) = column.edit.map(|at| &choice.edits[at]) else { continue };
            words.extend(from.filter(|_| edit.skip || edit.constant.is_some()).map(|from| flag("skip", from)));
            if edit.skip {
                continue;
            }
            match &column.map.feed {
                Feed::Constant(constant) => words.push(pair("constant", constant)),
                Feed::Name(from) if edit.to.as_ref().is_some_and(|to| to != from) => words.push(pair("map", from)),
                _ => {}
            }
            words.extend(edit.transforms.iter().map(|transform| pair("transform", transform)));
            words.extend(
                edit.data_type
                    .map(|portable| pair("type", &edit.native.clone().unwrap_or_else(|| portable.to_string()))),
            );
            words.extend(edit.identity.map(|on| if on { flag("identity", to) } else { "--no-identity".to_owned() }));
            words.extend(edit.not_null.map(|not_null| flag(if not_null { "not-null" } else { "nullable" }, to)));
        }
        if keys_edited && !plan.maps().any(|map| map.key) && !plan.source().primary_key.is_empty() {
            words.push("--no-key".to_owned());
        }
        words.extend(choice.widened.iter().map(|(column, native)| flag("widen", &format!("{column}={native}"))));
        words.extend(choice.verify.then(|| "--verify".to_owned()));
        words.extend((choice.max_errors > 0).then(|| flag("max-errors", &choice.max_errors.to_string())));
        words.extend(choice.batch_rows.map(|rows| flag("batch-rows", &rows.to_string())));
        words.extend(choice.create_sql.iter().map(|sql| flag("create-sql", sql)));
        words
    }
}

impl Reopened {
    pub fn command(&self, here: &Path) -> Vec<String> {
        vec!["rowferry run".to_owned(), quote(&Location::File(self.file.path.clone()).typed_from(here))]
    }
}

pub(super) fn flag(name: &str, value: &str) -> String {
    format!("--{name}{}{}", if value.starts_with('-') { "=" } else { " " }, quote(value))
}

pub(super) fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "=_-./,:@%".contains(c));
    let word = if word == "delimiter=\t" { "delimiter=tab".to_owned() } else { word.replace('\0', "") };
    if is_plain { word } else { shlex::try_quote(&word).map(Into::into).unwrap_or_default() }
}
