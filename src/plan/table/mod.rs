//! One table's plan: the user's choices laid over the facts.

mod check;
mod words;

use std::collections::HashSet;
use std::sync::Arc;

use super::{ColumnEdit, Existing, TableChoice, Verdict};
use crate::catalog::{Index, Table};
use crate::connect::{Endpoint, Mode, Selection};
use crate::data::{Column, Conventions, Doubt, Inference, Problem, names};
use crate::engine::{Guess, Rehearsal, Survey};
use crate::sql::ddl;
use crate::transform::{ColumnMap, Feed, Route, pair_columns, table_for};

#[derive(Clone, Debug, PartialEq)]
pub struct Ends {
    pub source: Endpoint,
    pub destination: Endpoint,
}

#[derive(Clone, Debug)]
pub struct ColumnPlan {
    /// Its position in the choice's edits, if it has one.
    pub edit: Option<usize>,
    pub source: Option<usize>,
    pub map: ColumnMap,
    /// Its position in the destination table, unless it is skipped or has no place there.
    pub target: Option<usize>,
    pub verdict: Verdict,
    pub example_change: Option<String>,
    /// Its type or conventions rest on the values that have been seen.
    inferred: bool,
}

impl ColumnPlan {
    pub fn is_copied(&self) -> bool {
        !matches!(self.verdict, Verdict::Skipped | Verdict::Unfed)
    }
}

#[derive(Clone)]
pub struct TablePlan {
    pub choice: TableChoice,
    pub survey: Arc<Survey>,
    pub existing: Option<Existing>,
    pub inferences: Vec<Inference>,
    pub columns: Vec<ColumnPlan>,
    /// The destination table as it is or will be.
    pub table: Table,
    /// What keeps the copy from starting, whatever the rows hold.
    pub blockers: Vec<Problem>,
    /// The statements that widen the existing table.
    pub alterations: Vec<String>,
    pub route: Route,
    stated: Conventions,
    /// What the user's own SQL makes.
    own_table: Option<Table>,
}

impl TablePlan {
    pub fn new(ends: &Ends, choice: &TableChoice, survey: Arc<Survey>, existing: Option<Existing>) -> Self {
        let stated = choice.selection(&ends.source).options.conventions();
        let inferences = survey.profile.conclude(stated);
        let (columns, table, blockers) = Default::default();
        let into = existing.as_ref().map_or(&choice.into, |existing| &existing.table.name).clone();
        let mut plan = Self {
            choice: TableChoice { into, ..choice.clone() },
            route: Route::between(&ends.source, &ends.destination),
            survey,
            existing,
            inferences,
            columns,
            table,
            blockers,
            stated,
            own_table: None,
            alterations: Vec::new(),
        };
        if let Some((dialect, sql)) =
            ends.destination.provider.dialect().zip(choice.create_sql.as_ref()).filter(|_| plan.kept_table().is_none())
        {
            plan.own_table = dialect
                .table_made_by(sql, &choice.into)
                .map_err(|problem| plan.blockers.push(problem))
                .unwrap_or_default();
        }
        for (existing, widened) in plan.existing.iter_mut().zip([&choice.widened]).filter(|_| choice.mode.keeps_table())
        {
            for column in widened {
                let altered = super::fixes::alter(&mut existing.table, column, &ends.destination);
                plan.alterations.extend(altered.map_err(|problem| plan.blockers.push(problem)).unwrap_or_default());
            }
        }
        plan.map_columns();
        plan.table = match (plan.kept_table(), &plan.own_table) {
            (Some(kept), _) => kept.clone(),
            (None, Some(own)) => Table { indexes: plan.new_table(&ends.destination).indexes, ..own.clone() },
            (None, None) => plan.new_table(&ends.destination),
        };
        plan.assess_columns();
        plan.check(ends);
        plan
    }

    pub fn source(&self) -> &Table {
        &self.survey.description.table
    }

    /// The existing table, if the rows go into it as it stands.
    pub fn kept_table(&self) -> Option<&Table> {
        self.existing.as_ref().filter(|_| self.choice.mode.keeps_table()).map(|existing| &existing.table)
    }

    /// The table whose columns are not the plan's to choose: one that is kept, or one that the user's own SQL makes.
    pub fn given_table(&self) -> Option<&Table> {
        self.kept_table().or(self.own_table.as_ref())
    }

    pub fn maps(&self) -> impl Iterator<Item = &ColumnMap> + Clone {
        self.columns.iter().filter(|column| column.is_copied()).map(|column| &column.map)
    }

    /// Each source column with its first edit, then the edits that add columns.
    fn rows(&mut self) -> Vec<(Option<usize>, Option<usize>)> {
        let source = &self.survey.description.table;
        let finder = names::Finder::new(source.column_names());
        let mut rows: Vec<_> = (0..source.columns.len()).map(|at| (Some(at), None)).collect();
        for (index, edit) in self.choice.edits.iter().enumerate() {
            match edit.source.clone().map_or(Ok(None), |name| Feed::Name(name).find(source, &finder)) {
                Ok(Some(at)) if rows[at].1.is_none() => rows[at].1 = Some(index),
                Ok(at) => rows.push((at, Some(index))),
                Err(_) if edit.skip => {}
                Err(_) => rows.push((None, Some(index))),
            }
        }
        rows
    }

    fn map_columns(&mut self) {
        let (rows, route) = (self.rows(), self.route);
        let (source, kept) = (self.source(), self.given_table());
        let pairs = kept.map(|table| pair_columns(source, &self.survey.selection.options, table, route));
        let in_kept = names::Finder::new(kept.iter().flat_map(|table| table.column_names()));
        let edits = &self.choice.edits;
        let claimed: HashSet<usize> =
            edits.iter().filter(|e| !e.skip).filter_map(|e| in_kept.find(e.to.as_ref()?)).collect();
        let keys_chosen = edits.iter().any(|edit| edit.key == Some(true));
        let (unedited, fitted) = (ColumnEdit::default(), route.fit_names(source.column_names()));
        let plan_column = |(at, index): (Option<usize>, Option<usize>)| {
            let (edit, column) = (index.map_or(&unedited, |index| &edits[index]), at.map(|at| &source.columns[at]));
            let paired = pairs.as_ref().zip(at).and_then(|(pairs, at)| pairs[at]).filter(|to| !claimed.contains(to));
            let target = edit.to.as_ref().map_or(paired, |to| in_kept.find(to));
            let existing = kept.zip(target).map(|(table, target)| &table.columns[target]);
            let from = column.map(|column| &column.name).or(edit.source.as_ref()).cloned().unwrap_or_default();
            let own = || {
                at.filter(|_| edit.to.is_none())
                    .map_or_else(|| route.fit_name(edit.to.as_ref().unwrap_or(&from)), |at| fitted[at].clone())
            };
            let to = existing.map_or_else(own, |column| column.name.clone());
            let fed = column.filter(|_| edit.constant.is_none());
            let was_key = match kept {
                Some(table) => !keys_chosen && self.choice.mode == Mode::Upsert && table.primary_key.contains(&to),
                None => !keys_chosen && source.primary_key.contains(&from),
            };
            let carried_not_null =
                kept.is_none() && (edit.key == Some(true) || fed.is_some_and(|column| column.not_null));
            let mut map = ColumnMap {
                transforms: edit.transforms.clone(),
                data_type: edit.data_type,
                native: edit.native.clone(),
                not_null: edit.not_null.unwrap_or(carried_not_null),
                key: edit.key.unwrap_or(was_key),
                identity: edit.identity.unwrap_or(fed.is_some_and(|column| route.carries_identity(source, column))),
                conventions: edit.conventions,
                ..ColumnMap::new(to, edit.constant.clone().map_or(Feed::Name(from), Feed::Constant))
            };
            let inferred = route.needs_values(&map, fed, existing);
            route.complete(&mut map, fed, fed.and(at).map(|at| &self.inferences[at]), existing);
            let is_unique = |column: &Column| {
                source.indexes.iter().any(|index| index.unique && index.columns.contains(&column.name))
            };
            if existing.is_none() && edit.data_type.is_none() && fed.is_some_and(is_unique) {
                map.data_type = map.data_type.map(|data_type| route.as_key(data_type));
            }
            let only_explains =
                kept.is_some() && target.is_none() && fed.is_some_and(|column| names::is_of_rejects(&column.name));
            let verdict = if edit.skip || only_explains || existing.is_some_and(|column| column.computed) {
                Verdict::Skipped
            } else {
                Verdict::Safe
            };
            ColumnPlan { edit: index, source: at, map, target, verdict, example_change: None, inferred }
        };
        let mut columns: Vec<ColumnPlan> = rows.into_iter().map(plan_column).collect();
        let fed: HashSet<usize> =
            columns.iter().filter(|column| column.is_copied()).filter_map(|column| column.target).collect();
        for (at, column) in kept
            .iter()
            .flat_map(|table| table.columns.iter().enumerate())
            .filter(|(at, c)| !fed.contains(at) && !c.computed)
        {
            let map = ColumnMap::new(&column.name, Feed::Constant(String::new()));
            columns.push(ColumnPlan {
                edit: None,
                source: None,
                map,
                target: Some(at),
                verdict: Verdict::Unfed,
                example_change: None,
                inferred: false,
            });
        }
        if kept.is_none() {
            columns
                .iter_mut()
                .filter(|column| column.is_copied())
                .enumerate()
                .for_each(|(at, column)| column.target = Some(at));
        }
        self.columns = columns;
    }

    /// The source's key and indexes go with it, as far as all their columns do.
    fn new_table(&self, destination: &Endpoint) -> Table {
        let (mut table, source, into) = (table_for(&self.choice.into, self.maps()), self.source(), &self.choice.into);
        let renamed = |names: &[String]| -> Option<Vec<String>> {
            names
                .iter()
                .map(|name| Some(self.maps().find(|map| map.feed == Feed::Name(name.clone()))?.to.clone()))
                .collect()
        };
        if let Some(ordered) = renamed(&source.primary_key).filter(|key| key.len() == table.primary_key.len())
            && ordered.iter().all(|name| table.primary_key.contains(name))
        {
            table.primary_key = ordered;
        }
        let Some(dialect) = destination.provider.dialect() else { return table };
        // Some engines want an index's name to be unique among those of all tables.
        let bare = dialect.split(into).1;
        let is_distinct = |name: &str| {
            *into == source.name && (self.route.same_engine || name.to_lowercase().contains(&bare.to_lowercase()))
        };
        let too_long = |name: &String| {
            table.columns.iter().any(|c| c.name == *name && self.route.as_key(c.data_type) != c.data_type)
        };
        let mut indexes = Vec::new();
        for index in &source.indexes {
            let name = dialect.fit_name(&if is_distinct(&index.name) {
                index.name.clone()
            } else {
                format!("{bare}_{}", index.name)
            });
            match renamed(&index.columns) {
                Some(columns) if !index.unique && columns.iter().any(too_long) => {
                    table.uncarried.push("indexes on long text")
                }
                columns => indexes.extend(columns.map(|columns| Index { name, unique: index.unique, columns })),
            }
        }
        for column in &mut table.columns {
            column.limits =
                dialect.limits(&column.native.clone().unwrap_or_else(|| dialect.native_type(column.data_type)));
        }
        Table { indexes, ..table }
    }

    /// A bad row does not count where it may be set aside.
    pub fn first_impossible(&self) -> Option<(usize, &Problem)> {
        self.columns.iter().enumerate().find_map(|(at, column)| {
            let Verdict::Impossible(problem) = &column.verdict else { return None };
            (problem.position.is_none() || self.choice.max_errors == 0).then_some((at, problem))
        })
    }

    /// The first column that needs the user's answer.
    pub fn open_question(&self) -> Option<(usize, &Doubt)> {
        let (at, column) = self.columns.iter().enumerate().find(|(_, column)| column.verdict == Verdict::Open)?;
        Some((at, self.inferences[column.source?].doubt.as_ref()?))
    }

    /// The CREATE TABLE that will run, for a new table in a database.
    pub fn create_sql(&self, destination: &Endpoint) -> Option<String> {
        let dialect = destination.provider.dialect().filter(|_| self.kept_table().is_none())?;
        Some(self.choice.create_sql.clone().unwrap_or_else(|| ddl::create_table(dialect, &self.table)))
    }

    /// `loaded` are the names of all the tables that the run fills.
    pub fn rehearsal(&self, ends: &Ends, loaded: &[String]) -> Rehearsal {
        let stated = self.choice.selection(&ends.source).options;
        let conventions =
            |map: &ColumnMap| ColumnMap { conventions: map.conventions.or(stated.conventions()), ..map.clone() };
        let mode = self.choice.mode;
        Rehearsal {
            from: ends.source.clone(),
            to: ends.destination.clone(),
            selection: Selection {
                options: self.survey.selection.options.with(&stated),
                ..self.survey.selection.clone()
            },
            source: self.source().clone(),
            maps: self.maps().map(conventions).collect(),
            table: self.table.clone(),
            mode,
            is_kept: self.kept_table().is_some(),
            loaded: if self.kept_table().is_some() { loaded.to_vec() } else { Vec::new() },
        }
    }

    pub fn guess(&self) -> Guess {
        let relied_on = self
            .columns
            .iter()
            .filter(|column| column.inferred && column.is_copied())
            .filter_map(|column| column.source);
        Guess { columns: relied_on.map(|at| (at, self.inferences[at].clone())).collect(), stated: self.stated }
    }
}
