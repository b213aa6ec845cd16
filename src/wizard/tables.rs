//! The tables on offer: what is known of each, and what the user chose for it.

use std::collections::HashSet;
use std::sync::Arc;

use super::browser::fuzzy;
use super::{Step, Wizard};
use crate::catalog::TableEntry;
use crate::connect::{Depth, Rows};
use crate::data::{Problem, Result, show};
use crate::engine::{Rehearsed, Survey};
use crate::plan::{Existing, Glance, TableChoice, TablePlan};

pub struct TableState {
    /// "table", "view", "sheet", "file" or "query".
    pub kind: &'static str,
    pub selected: bool,
    /// Its rows, by a server's statistics.
    pub estimate: Option<u64>,
    pub choice: TableChoice,
    /// Kept for display while a newer one is on its way.
    pub survey: Option<Result<Arc<Survey>>>,
    pub plan: Option<TablePlan>,
    /// Of the plan as it stands.
    pub rehearsed: Option<Result<Rehearsed>>,
    /// How far the survey is up to date.
    pub(super) looked: Option<Depth>,
    /// Inside, nothing if counting failed.
    pub(super) counted: Option<Option<u64>>,
    pub(super) existing: Option<Result<Option<Existing>>>,
    /// The user named the destination table.
    pub(super) named: bool,
}

impl TableState {
    fn new(kind: &'static str, rows: Rows) -> Self {
        let (survey, plan, looked, counted, existing) = Default::default();
        Self {
            kind,
            selected: true,
            estimate: None,
            choice: TableChoice::new(rows),
            survey,
            plan,
            rehearsed: None,
            looked,
            counted,
            existing,
            named: false,
        }
    }

    pub fn name(&self) -> &str {
        self.choice.rows.name()
    }

    pub fn surveyed(&self) -> Option<&Arc<Survey>> {
        self.survey.as_ref()?.as_ref().ok()
    }

    pub fn rows(&self) -> Option<u64> {
        let scanned = self.surveyed().filter(|survey| survey.complete && self.looked.is_some());
        scanned.map(|survey| survey.profile.rows).or(self.counted.flatten())
    }

    /// "1,200 rows", or "~1,200 rows" if they have not been counted.
    pub fn size(&self) -> Option<String> {
        let estimate = || self.estimate.map(|rows| format!("~{}", show::counted(rows, "row")));
        self.rows().map(|rows| show::counted(rows, "row")).or_else(estimate)
    }

    /// Why it cannot be read. A fault in the head may be a wrong guess, so it counts only once all has been looked at.
    pub fn fault(&self) -> Option<&Problem> {
        match self.survey.as_ref().filter(|_| self.looked.is_some())? {
            Ok(survey) => survey.fault.as_ref().filter(|_| self.looked == Some(Depth::Whole)),
            Err(problem) => Some(problem),
        }
    }

    /// Why it cannot be read, or cannot go where it is meant to.
    pub fn problem(&self) -> Option<&Problem> {
        self.fault().or(self.existing.as_ref().and_then(|existing| existing.as_ref().err()))
    }

    /// Whether reading the rest of it could not change the plan.
    pub fn is_settled(&self) -> bool {
        let needs_no_more = |plan: &TablePlan| {
            plan.survey.description.findings.is_empty()
                && plan.survey.fault.is_none()
                && plan.guess().columns.is_empty()
        };
        self.plan.as_ref().is_some_and(|plan| self.looked == Some(Depth::Whole) || needs_no_more(plan))
    }

    pub(super) fn forget_source(&mut self) {
        (self.looked, self.counted, self.plan) = (None, None, None);
    }
}

impl Wizard {
    pub fn table(&self) -> Option<&TableState> {
        self.tables.get(self.current)
    }

    pub fn plan(&self) -> Option<&TablePlan> {
        self.table()?.plan.as_ref()
    }

    pub fn query_index(&self) -> usize {
        self.tables.len().saturating_sub(1)
    }

    /// The source's tables, without the query.
    pub fn listed(&self) -> &[TableState] {
        &self.tables[..self.query_index()]
    }

    pub fn filtered(&self, filter: &str) -> Vec<usize> {
        fuzzy(filter, self.listed().iter().map(TableState::name))
    }

    /// What will be copied.
    pub fn chosen(&self) -> impl DoubleEndedIterator<Item = usize> + Clone + '_ {
        (0..self.tables.len()).filter(|at| {
            if *at == self.query_index() { self.uses_query } else { !self.uses_query && self.tables[*at].selected }
        })
    }

    pub(super) fn first_chosen(&self) -> usize {
        self.chosen().next().unwrap_or(0)
    }

    pub(super) fn list_tables(&mut self, entries: Vec<TableEntry>, selected: bool) {
        let state = |entry: TableEntry| TableState {
            selected,
            estimate: entry.estimate,
            ..TableState::new(entry.kind, Rows::Table(entry.name))
        };
        let tables = entries.into_iter().map(state);
        self.tables = tables.chain([TableState::new("query", Rows::query(""))]).collect();
        (self.uses_query, self.builder) = (false, Default::default());
        self.query_text.clear();
        self.focus(0);
    }

    /// Fits the choices to a destination that has just been opened.
    pub(super) fn aim_tables(&mut self) {
        let Some(ends) = self.ends() else { return };
        let keep = self.chosen().find(|at| *at == self.current).or(self.chosen().next());
        let mut taken = HashSet::new();
        for (at, table) in self.tables.iter_mut().enumerate() {
            let is_query = matches!(table.choice.rows, Rows::Query { .. });
            if !table.named {
                table.choice.propose_name(&ends.source, &ends.destination, |name| {
                    !is_query && taken.contains(&name.to_lowercase())
                });
            }
            taken.insert(table.choice.into.to_lowercase());
            table.selected &= ends.destination.capabilities().many_tables || Some(at) == keep;
            table.choice.create_sql.take_if(|_| !ends.destination.is_database());
            (table.existing, table.plan) = (None, None);
        }
    }

    pub(super) fn replan(&mut self, at: usize) {
        let (ends, table) = (self.ends(), &mut self.tables[at]);
        table.rehearsed = None;
        table.plan = match (ends, table.surveyed().filter(|_| table.looked.is_some()), &table.existing) {
            (Some(ends), Some(survey), Some(Ok(existing))) => {
                Some(TablePlan::new(&ends, &table.choice, Arc::clone(survey), existing.clone()))
            }
            _ => None,
        };
        if at == self.current {
            self.glance = None;
        }
        self.review.clear();
    }

    pub(super) fn refresh_views(&mut self) {
        if self.glance.is_none() {
            self.glance = match (self.step, self.table(), self.ends()) {
                (Step::Format | Step::Tables, Some(table), _) => table.surveyed().map(|survey| {
                    Glance::of_source(
                        survey,
                        table.choice.options.conventions().or(survey.selection.options.conventions()),
                    )
                }),
                (Step::Preview, Some(TableState { plan: Some(plan), .. }), Some(ends)) => {
                    Glance::of_plan(plan, |column| plan.type_label(column, &ends.destination)).ok()
                }
                _ => None,
            };
        }
        if let Some(plan) = self.plan() {
            self.column = self.column.min(plan.columns.len().saturating_sub(1));
        }
        // With very many tables, the review is not rebuilt for each one that is scanned.
        if self.step == Step::Review && self.review.is_empty() && (self.chosen().count() <= 50 || self.is_settled()) {
            self.review = self.review_lines();
        }
    }

    pub fn is_settled(&self) -> bool {
        self.chosen().all(|at| self.tables[at].is_settled())
    }

    pub(super) fn focus(&mut self, at: usize) {
        (self.current, self.column, self.glance) = (at.min(self.query_index()), 0, None);
    }

    pub(super) fn select(&mut self, indexes: &[usize], selected: bool) {
        let only_one = self.destination().is_some_and(|destination| !destination.capabilities().many_tables);
        if only_one && selected {
            self.tables.iter_mut().for_each(|table| table.selected = false);
        }
        indexes.iter().take(if only_one { 1 } else { usize::MAX }).for_each(|at| self.tables[*at].selected = selected);
    }

    pub(super) fn use_query(&mut self, wanted: bool) {
        if wanted && self.query_text.trim().is_empty() {
            self.builder.table =
                self.listed().get(self.current).map(|table| table.name().to_owned()).unwrap_or_default();
            self.write_built_query();
            // A query in place of one table starts with all that was decided for it.
            if let [only] = self.chosen().collect::<Vec<_>>()[..]
                && only == self.current
            {
                let (at, choice, named) =
                    (self.query_index(), self.tables[only].choice.clone(), self.tables[only].named);
                let query = &mut self.tables[at];
                let into = if named { choice.into.clone() } else { query.choice.into.clone() };
                (query.choice, query.named) = (TableChoice { rows: query.choice.rows.clone(), into, ..choice }, named);
            }
        }
        self.uses_query = wanted;
        self.focus(if wanted { self.query_index() } else { self.first_chosen() });
        if wanted {
            self.check_query();
        }
    }

    pub(super) fn check_query(&mut self) {
        let (at, text) = (self.query_index(), self.query_text.clone());
        // The format that was settled for a file also holds for queries on it.
        let file_options = self
            .source()
            .filter(|source| !source.capabilities().many_tables)
            .map(|_| self.tables[0].choice.options.clone());
        let query = &mut self.tables[at];
        let options = query.choice.options.with(&file_options.unwrap_or_default());
        if let Rows::Query { sql, parameters } = &mut query.choice.rows
            && (*sql != text || options != query.choice.options)
        {
            parameters.truncate(text.matches('?').count());
            (*sql, query.choice.options, query.existing, query.survey) = (text, options, None, None);
            query.forget_source();
            self.focus(at);
        }
    }
}
