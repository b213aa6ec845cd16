//! Changes to one table's choices. Each is followed by a new plan.

use std::collections::HashSet;

use super::{FormId, Wizard};
use crate::connect::options::{DATE_ORDER, DECIMAL_MARK};
use crate::connect::{Mode, Rows};
use crate::data::{Conventions, DataType, Keyword, Problem, names};
use crate::plan::ColumnEdit;

impl Wizard {
    /// Changes how a table is read.
    pub(super) fn set_option(&mut self, at: usize, key: &str, value: Option<&str>) {
        let table = &mut self.tables[at];
        match value {
            Some(value) => table.choice.options.set(key, value),
            None => drop(table.choice.options.remove(key)),
        }
        // Conventions only change what is concluded from a table's profile, so its rows need not be read again.
        let only_concludes =
            [DECIMAL_MARK.key, DATE_ORDER.key].contains(&key) && matches!(table.choice.rows, Rows::Table(_));
        if !only_concludes || table.surveyed().is_some_and(|survey| survey.selection.options.get(key).is_some()) {
            table.forget_source();
        }
        self.replan(at);
    }

    pub(super) fn set_mode(&mut self, at: usize, mode: Mode) {
        let table = &mut self.tables[at];
        table.choice.mode = mode;
        if !matches!(table.existing, Some(Ok(None))) {
            table.existing = None;
        }
        self.replan(at);
    }

    /// Changes the edit of one of the current plan's columns, making one if there is none.
    pub(super) fn edit_column(&mut self, column: usize, change: impl FnOnce(&mut ColumnEdit)) {
        let Some((plan, column)) = self.plan().and_then(|plan| Some((plan, plan.columns.get(column)?))) else { return };
        let source = column.source.map(|at| plan.source().columns[at].name.clone());
        let (known, fresh) = (
            column.edit,
            ColumnEdit { to: source.is_none().then(|| column.map.to.clone()), source, ..ColumnEdit::default() },
        );
        let edits = &mut self.tables[self.current].choice.edits;
        let at = known.unwrap_or_else(|| {
            edits.push(fresh);
            edits.len() - 1
        });
        change(&mut edits[at]);
        let is_added = edits[at].source.is_none();
        if is_added && (edits[at].skip || edits[at].constant.is_none()) {
            edits.remove(at);
        } else if is_added && known.is_none() {
            self.replan(self.current);
            self.column = self
                .plan()
                .and_then(|plan| plan.columns.iter().position(|column| column.edit == Some(at)))
                .unwrap_or(0);
        }
        self.replan(self.current);
    }

    pub(super) fn add_column(&mut self) {
        let Some(plan) = self.plan().filter(|plan| plan.given_table().is_none()) else {
            return self.refusal =
                Some(Problem::usage("this table's columns are given; one of them can take a constant"));
        };
        let name = names::unused("new_column", |name| plan.maps().any(|map| map.to == name));
        self.column = plan.columns.len();
        self.tables[self.current].choice.edits.push(ColumnEdit {
            to: Some(name),
            constant: Some(String::new()),
            ..ColumnEdit::default()
        });
        self.replan(self.current);
        self.open_form(FormId::Column, "name");
    }

    pub(super) fn set_create_sql(&mut self, sql: Option<String>) {
        self.tables[self.current].choice.create_sql = None;
        self.replan(self.current);
        let generated =
            self.plan().zip(self.destination()).and_then(|(plan, destination)| plan.create_sql(destination));
        self.tables[self.current].choice.create_sql =
            sql.filter(|sql| !sql.trim().is_empty() && Some(sql.trim()) != generated.as_deref());
        self.replan(self.current);
    }

    pub(super) fn settle_doubt(&mut self, reading: Option<Conventions>) {
        match reading {
            Some(Conventions { date_order: Some(order), .. }) => {
                self.set_option(self.current, DATE_ORDER.key, Some(order.word()))
            }
            Some(Conventions { decimal_mark: Some(mark), .. }) => {
                self.set_option(self.current, DECIMAL_MARK.key, Some(mark.word()))
            }
            _ => self.edit_column(self.column, |edit| edit.data_type = Some(DataType::TEXT)),
        }
    }

    pub(super) fn in_the_way(&self) -> Vec<usize> {
        self.chosen()
            .filter(|at| {
                self.tables[*at].choice.mode == Mode::Create && matches!(self.tables[*at].existing, Some(Ok(Some(_))))
            })
            .collect()
    }

    pub(super) fn ignore_existing(&mut self) {
        for at in self.in_the_way() {
            self.tables[at].existing = Some(Ok(None));
            self.replan(at);
        }
    }

    pub(super) fn settle_existing(&mut self, mode: Option<Mode>) {
        let Some((destination, there)) = self.destination.clone() else { return };
        let planned = self.tables.iter().map(|table| &table.choice.into);
        let mut taken: HashSet<String> =
            there.iter().map(|table| &table.name).chain(planned).map(|name| name.to_lowercase()).collect();
        for at in self.in_the_way() {
            if mode.is_none() {
                let table = &mut self.tables[at];
                table.choice.rename(&destination, |name| taken.contains(&name.to_lowercase()));
                table.named = taken.insert(table.choice.into.to_lowercase());
            }
            self.set_mode(at, mode.unwrap_or(Mode::Create));
        }
    }
}
