//! A copy as the command line states it.

use std::collections::{HashMap, HashSet};

use super::{ColumnEdit, Ends, TableChoice, parse_type};
use crate::catalog::{self, Table, TableEntry};
use crate::connect::{Endpoint, Mode, Role, Rows};
use crate::data::{Problem, Result, names, show};
use crate::engine::Start;
use crate::transform::Transform;

type Pairs = Vec<(String, String)>;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub tables: Vec<String>,
    pub query: Option<String>,
    pub into: Option<String>,
    pub mode: Mode,
    /// The user accepts emptying or replacing tables that were not named one by one.
    pub yes: bool,
    pub keys: Vec<String>,
    pub no_key: bool,
    pub identities: Vec<String>,
    pub no_identity: bool,
    /// Destination column and source column.
    pub maps: Pairs,
    pub skips: Vec<String>,
    pub types: Pairs,
    pub widened: Pairs,
    pub transforms: Pairs,
    pub constants: Pairs,
    pub not_null: Vec<String>,
    pub nullable: Vec<String>,
    pub create_sql: Option<String>,
    pub verify: bool,
    pub max_errors: u64,
    pub rejects: Option<String>,
    pub batch_rows: Option<u64>,
    pub start: Start,
}

impl Request {
    /// What to read, and whether the user named each of them.
    pub fn rows(&self, available: &[TableEntry]) -> Result<(Vec<Rows>, bool)> {
        if let Some(sql) = &self.query {
            return Ok((vec![Rows::query(sql)], true));
        }
        let (mut chosen, mut all_named) = (Vec::new(), !self.tables.is_empty());
        for wanted in &self.tables {
            let (found, named) = catalog::select(available, wanted)?;
            chosen.extend(found);
            all_named &= named;
        }
        if self.tables.is_empty() {
            chosen.extend(available);
        }
        if chosen.is_empty() {
            return Err(Problem::source("there are no tables"));
        }
        let mut seen = HashSet::new();
        Ok((
            chosen
                .into_iter()
                .filter(|table| seen.insert(&table.name))
                .map(|table| Rows::Table(table.name.clone()))
                .collect(),
            all_named,
        ))
    }

    /// Names the destination tables and sets their mode.
    pub fn place(&self, choices: &mut [TableChoice], available: &[TableEntry], ends: &Ends) -> Result<()> {
        let Ends { source, destination } = ends;
        if choices.len() > 1
            && (!destination.capabilities().many_tables
                || self.into.is_some()
                || !self.widened.is_empty()
                || self.create_sql.is_some())
        {
            let names = show::list(choices.iter().map(|choice| choice.rows.name()), "or");
            let why = if destination.capabilities().many_tables {
                "these options are for one table".to_owned()
            } else {
                format!("{} holds one table", destination.label(Role::Destination))
            };
            return Err(Problem::usage(format!("{why}, and the source has {}", choices.len()))
                .fix(format!("Choose with --table: {names}.")));
        }
        if self.create_sql.is_some() && !destination.is_database() {
            return Err(Problem::usage("--create-sql is for a database"));
        }
        // Every table is named, chosen or not, so that one whose name had to be shortened never takes another's place.
        let (mut taken, mut proposed) = (HashSet::new(), HashMap::new());
        for table in available {
            let mut choice = TableChoice::new(Rows::Table(table.name.clone()));
            choice.propose_name(source, destination, |name| taken.contains(&name.to_lowercase()));
            taken.insert(choice.into.to_lowercase());
            proposed.insert(table.name.as_str(), choice.into);
        }
        let is_one = choices.len() == 1;
        for choice in choices {
            match self.into.as_ref().or(proposed.get(choice.rows.name()).filter(|_| self.query.is_none())) {
                Some(into) => {
                    choice.into = destination.provider.dialect().map_or(into.clone(), |dialect| dialect.respell(into))
                }
                None => choice.propose_name(source, destination, |_| false),
            }
            (choice.mode, choice.create_sql, choice.verify) = (self.mode, self.create_sql.clone(), self.verify);
            choice.batch_rows = self.batch_rows;
            for (column, name) in &self.widened {
                let (portable, native) = parse_type(name, Some(destination))?;
                let native = native.or(destination.provider.dialect().map(|dialect| dialect.native_type(portable)));
                choice.widened.push((column.clone(), native.unwrap_or_default()));
            }
            let own =
                |path: &String| format!("{}-{}.csv", path.trim_end_matches(".csv"), names::for_file(&choice.into));
            choice.rejects = if is_one { self.rejects.clone() } else { self.rejects.as_ref().map(own) };
        }
        Ok(())
    }

    /// Applies the column options to each table that has the column. One that no table has is an error.
    pub fn edit(&self, tables: &mut [(&mut TableChoice, &Table)], destination: Option<&Endpoint>) -> Result<()> {
        for (to, from) in &self.maps {
            apply(tables, from, false, &|choice, at| match choice.edits[at].to {
                None => choice.edits[at].to = Some(to.clone()),
                Some(_) => choice.edits.push(ColumnEdit { to: Some(to.clone()), ..choice.edits[at].clone() }),
            })?;
        }
        self.skips
            .iter()
            .try_for_each(|column| apply(tables, column, false, &|choice, at| choice.edits[at].skip = true))?;
        for (choice, source) in tables.iter_mut() {
            for (to, constant) in &self.constants {
                let replaced = position(source, to).map(|at| choice.edit_of(&source.columns[at].name));
                let edit =
                    ColumnEdit { to: Some(to.clone()), constant: Some(constant.clone()), ..ColumnEdit::default() };
                match replaced.filter(|at| choice.edits[*at].to.is_none()) {
                    Some(at) => choice.edits[at] = ColumnEdit { source: choice.edits[at].source.take(), ..edit },
                    None => choice.edits.push(edit),
                }
            }
            for column in source.columns.iter().filter(|column| column.identity && self.no_identity) {
                let at = choice.edit_of(&column.name);
                choice.edits[at].identity = Some(false);
            }
            for name in source.primary_key.iter().filter(|_| self.no_key) {
                let at = choice.edit_of(name);
                choice.edits[at].key = Some(false);
            }
        }
        self.refine(tables, destination)
    }

    fn refine(&self, tables: &mut [(&mut TableChoice, &Table)], destination: Option<&Endpoint>) -> Result<()> {
        let mut each = |column: &str, change: &dyn Fn(&mut ColumnEdit)| {
            apply(tables, column, true, &|choice, at| change(&mut choice.edits[at]))
        };
        for (column, name) in &self.types {
            let (data_type, native) = parse_type(name, destination)?;
            each(column, &|edit| (edit.data_type, edit.native) = (Some(data_type), native.clone()))?;
        }
        for (column, transform) in &self.transforms {
            let transform: Transform = transform.parse()?;
            each(column, &|edit| edit.transforms.push(transform.clone()))?;
        }
        self.keys.iter().try_for_each(|column| each(column, &|edit| edit.key = Some(true)))?;
        self.identities.iter().try_for_each(|column| each(column, &|edit| edit.identity = Some(true)))?;
        self.not_null.iter().try_for_each(|column| each(column, &|edit| edit.not_null = Some(true)))?;
        self.nullable.iter().try_for_each(|column| each(column, &|edit| edit.not_null = Some(false)))?;
        let skipped_key =
            tables.iter().flat_map(|(choice, _)| &choice.edits).find(|edit| edit.skip && edit.key == Some(true));
        skipped_key
            .and_then(|edit| edit.source.as_ref())
            .map_or(Ok(()), |name| Err(Problem::usage(format!("{name} cannot be both skipped and a key"))))
    }
}

/// A source column by name, or by its position from 1.
fn position(source: &Table, column: &str) -> Option<usize> {
    let numbered = || column.parse::<usize>().ok()?.checked_sub(1).filter(|at| *at < source.columns.len());
    names::Finder::new(source.column_names()).find(column).or_else(numbered)
}

/// Changes a column's edit in each table that has the column.
fn apply(
    tables: &mut [(&mut TableChoice, &Table)],
    column: &str,
    by_destination_name: bool,
    change: &dyn Fn(&mut TableChoice, usize),
) -> Result<()> {
    let mut found = false;
    for (choice, source) in tables.iter_mut() {
        let renamed = choice
            .edits
            .iter()
            .position(|edit| by_destination_name && !edit.skip && edit.to.as_deref() == Some(column));
        let at = renamed.or_else(|| Some(choice.edit_of(&source.columns[position(source, column)?].name)));
        found |= at.inspect(|at| change(choice, *at)).is_some();
    }
    let known = tables.iter().flat_map(|(_, source)| source.column_names());
    found
        .then_some(())
        .ok_or_else(|| Problem::usage(format!("the source has no column {column}")).fix(names::suggest(column, known)))
}
