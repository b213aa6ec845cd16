//! Puts one segment of rows into a table: straight in, or by way of a temporary table.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Field, Link, Merge, ServerTable};
use crate::connect::Options;
use crate::connect::options::KEEP_NULLS;
use crate::data::{Batch, Problem, Result, Value};
use crate::sql::Dialect;

pub const EXACT_KEYS: &str =
    "If case, accents or trailing spaces tell keys apart, give the column a binary collation in the CREATE TABLE.";

/// Where the rows of a bulk statement go.
#[derive(Clone)]
pub struct Load {
    pub table: Arc<ServerTable>,
    /// The table, or the temporary one in which its rows wait.
    pub quoted: String,
    pub is_stage: bool,
    pub fields: Vec<Field>,
    /// For each field, its column in the batches.
    pub sources: Vec<usize>,
    pub options: Options,
    /// See [`crate::connect::Target::is_being_built`].
    pub is_being_built: bool,
}

impl Load {
    pub fn column_list(&self, dialect: &dyn Dialect) -> String {
        dialect.quote_all(&mut self.fields.iter().map(|field| field.column.name.as_str()))
    }

    /// The default that takes the place of NULL in this field, if one does.
    pub fn default_for<'a>(&self, field: &'a Field) -> Option<&'a str> {
        field.default.as_deref().filter(|_| !self.options.flag(&KEEP_NULLS))
    }
}

pub struct Stage {
    load: Load,
    /// Each field as the table would get it.
    pub values: Vec<String>,
    clear: String,
    pub drop: String,
    /// See [`Link::merge_sql`].
    statements: [String; 3],
    /// The batches' columns by which an upsert matches.
    keys: Vec<usize>,
    /// Finds keys that only the server takes for the same.
    lookalikes: Option<String>,
}

impl Stage {
    /// `keys` are positions in the batches.
    pub fn create(link: &mut dyn Link, dialect: &dyn Dialect, load: &Load, keys: &[usize], name: &str) -> Result<Self> {
        let (mut fields, mut declared, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (at, field) in load.fields.iter().enumerate() {
            let mut staged = link.staged(field);
            staged.field.column.name = format!("c{at}");
            declared.push(format!("c{at} {}", staged.declared.replace("{}", &format!("c{at}"))));
            let value = staged.expression.replace("{}", &format!("s.c{at}"));
            values
                .push(load.default_for(field).map_or(value.clone(), |default| format!("COALESCE({value}, {default})")));
            fields.push(Field { default: None, ..staged.field });
        }
        let (name, [create, clear, drop]) = link.stage_sql(name, &declared.join(", "));
        link.run(&create)?;
        let pairs = |wanted: &dyn Fn(&Field, bool) -> bool| -> Vec<(String, String)> {
            let all = load.fields.iter().zip(&load.sources).zip(&values);
            let chosen = all.filter(|((field, source), _)| wanted(field, keys.contains(source)));
            chosen.map(|((field, _), value)| (dialect.quote(&field.column.name), value.clone())).collect()
        };
        let on: Vec<String> =
            pairs(&|_, is_key| is_key).iter().map(|(name, value)| format!("t.{name} = {value}")).collect();
        let differences: Vec<String> = pairs(&|field, is_key| is_key && field.base.contains("varchar"))
            .iter()
            .filter_map(|(name, value)| {
                Some(format!("{} <> {}", link.exactly(&format!("t.{name}"))?, link.exactly(value)?))
            })
            .collect();
        // In a table that was empty, every row is the source's own, and the source tells those keys apart.
        let has_rows = format!("SELECT 1 WHERE EXISTS (SELECT 1 FROM {})", load.quoted);
        let lookalikes = (!differences.is_empty() && link.fetch(&has_rows, &[])?.is_empty()).then(|| {
            let (on, differ) = (on.join(" AND "), differences.join(" OR "));
            format!("SELECT 1 WHERE EXISTS (SELECT 1 FROM {name} s JOIN {} t ON {on} WHERE {differ})", load.quoted)
        });
        let assignments = pairs(&|field, is_key| !is_key && !field.column.identity);
        let sets_nothing = assignments.is_empty();
        let merge = Merge {
            load,
            stage: &name,
            columns: load.column_list(dialect),
            values: values.join(", "),
            assignments,
            on: on.join(" AND "),
        };
        let mut statements = link.merge_sql(&merge);
        if sets_nothing {
            statements[0].clear();
        }
        let load = Load { quoted: name, is_stage: true, fields, ..load.clone() };
        Ok(Self { load, values, clear, drop, statements, keys: keys.to_vec(), lookalikes })
    }

    pub fn name(&self) -> &str {
        &self.load.quoted
    }

    /// Puts these rows in place of those that it had.
    pub fn fill(&self, link: &mut dyn Link, rows: &[Batch]) -> Result<u64> {
        link.run(&self.clear)?;
        link.load(&self.load, rows).and_then(|waiting| all_stored(waiting, rows).map(|()| waiting))
    }

    pub fn apply(&self, link: &mut dyn Link, rows: &[Batch]) -> Result<()> {
        let [update, take_out, insert] = &self.statements;
        let latest = self.latest_of_each_key(rows).map(|batch| [batch]);
        let rows = latest.as_ref().map_or(rows, |latest| latest);
        let waiting = self.fill(link, rows)?;
        if let Some(sql) = &self.lookalikes
            && !link.fetch(sql, &[])?.is_empty()
        {
            return Err(Problem::value("to the server, its key is that of an earlier row, which is spelled otherwise")
                .fix(EXACT_KEYS));
        }
        let mut matched = 0;
        if !self.keys.is_empty() {
            let updated = if update.is_empty() { None } else { Some(link.run(update)?) };
            matched = link.run(take_out)?;
            if updated.is_some_and(|updated| updated > matched) {
                return Err(Problem::value("its key matches several rows of the table")
                    .fix("Choose key columns that tell the rows apart."));
            } else if updated.is_some_and(|updated| updated < matched) {
                return Err(Problem::value("another row has the same key, or a trigger discarded the change"));
            }
        }
        // MariaDB demands a value for every NOT NULL column even of an INSERT of no rows.
        if matched == waiting { Ok(()) } else { all_stored(matched + link.run(insert)?, rows) }
    }

    /// Of rows with the same key the last one counts, as if they came one by one. Nothing if all keys differ.
    fn latest_of_each_key(&self, rows: &[Batch]) -> Option<Batch> {
        if self.keys.is_empty() {
            return None;
        }
        let (mut last, mut superseded) = (HashMap::new(), std::collections::HashSet::new());
        for (at, batch) in rows.iter().enumerate() {
            for row in (0..batch.rows()).filter(|row| self.keys.iter().all(|key| batch.get(*row, *key) != Value::Null))
            {
                let mut key = Vec::new();
                for column in &self.keys {
                    batch.get(row, *column).write(&mut key);
                    key.push(0xff);
                }
                superseded.extend(last.insert(key, (at, row)));
            }
        }
        let mut latest = (!superseded.is_empty()).then(Batch::default)?;
        for (at, batch) in rows.iter().enumerate() {
            latest.extend_with(batch, (0..batch.rows()).filter(|row| !superseded.contains(&(at, *row))));
        }
        Some(latest)
    }
}

pub fn all_stored(stored: u64, rows: &[Batch]) -> Result<()> {
    if stored == rows.iter().map(|batch| batch.rows() as u64).sum::<u64>() {
        return Ok(());
    }
    Err(Problem::value("the row was not stored: a trigger or an index of the table discarded it"))
}
