//! A table's first rows, ready to be shown.

use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::{ColumnPlan, Ends, Request, TableChoice, TablePlan};
use crate::connect::options::{DATE_ORDER, DECIMAL_MARK};
use crate::connect::{Endpoint, Rows};
use crate::data::{
    Batch, Cancel, Column, Conventions, DataType, DateOrder, DecimalMark, Inference, Problem, Result, Value, show,
};
use crate::engine::{Sources, Survey};
use crate::stream::Location;
use crate::transform::Mapper;

#[derive(Clone, Debug, Default)]
pub struct GlanceColumn {
    pub name: String,
    pub type_label: String,
    pub is_number: bool,
    /// The source column that feeds it: its position, and its name.
    pub source: Option<(usize, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Glance {
    pub columns: Vec<GlanceColumn>,
    pub rows: Batch,
    /// These are all the rows there are.
    pub complete: bool,
    pub notes: Vec<String>,
    /// By option, what the columns show about how numbers and dates are spelled.
    pub conventions: Vec<(&'static str, String)>,
}

impl Glance {
    /// The rows as the source holds them, under the types that they seem to have.
    pub fn of_source(survey: &Survey, stated: Conventions) -> Self {
        let inferences = survey.profile.conclude(stated);
        let found = survey.description.table.columns.iter().zip(&inferences);
        let conventions = found.clone().filter_map(|(column, found)| convention_shown(&column.name, found)).collect();
        let column = |(column, found): (&Column, &Inference)| GlanceColumn {
            name: column.name.clone(),
            type_label: format!("{}{}", found.data_type, if found.doubt.is_some() { "?" } else { "" }),
            is_number: found.data_type.is_number(),
            source: None,
        };
        Self { conventions, ..Self::new(found.map(column).collect(), survey.head.clone(), survey) }
    }

    /// The rows as they will land, through the mapping that the run uses.
    pub fn of_plan(plan: &TablePlan, label: impl Fn(&ColumnPlan) -> String) -> Result<Self> {
        let mapper = Mapper::new(&plan.maps().cloned().collect::<Vec<_>>(), plan.source(), &plan.table)?;
        let mut rows = plan.survey.head.clone();
        mapper.apply(&mut rows);
        let copied = plan.columns.iter().filter(|column| column.is_copied()).zip(mapper.sources());
        let column = |(column, source): (&ColumnPlan, Option<usize>)| GlanceColumn {
            name: column.map.to.clone(),
            type_label: label(column),
            is_number: plan.value_type(column).is_number(),
            source: source.map(|at| (at, plan.source().columns[at].name.clone())),
        };
        Ok(Self::new(copied.map(column).collect(), rows, &plan.survey))
    }

    fn new(columns: Vec<GlanceColumn>, rows: Batch, survey: &Survey) -> Self {
        let complete = survey.complete && rows.rows() as u64 == survey.profile.rows;
        Self {
            columns,
            rows,
            complete,
            notes: [survey.description.notes.clone(), survey.summary.all_notes()].concat(),
            conventions: Vec::new(),
        }
    }

    /// Reads the first `count` rows with no destination in mind. Also returns what stopped the reading, if anything did.
    pub fn read(
        source: &Endpoint,
        rows: &Rows,
        request: &Request,
        count: usize,
        sources: &Sources,
        cancel: &Cancel,
    ) -> Result<(Self, Option<Problem>)> {
        let mut choice = TableChoice { into: "preview".to_owned(), ..TableChoice::new(rows.clone()) };
        let survey =
            sources.with(source, cancel, |open| Survey::first_rows(count, open, &choice.selection(source), cancel))?;
        request.edit(&mut [(&mut choice, &survey.description.table)], None)?;
        let provider = sources.registry.scratch_provider().unwrap_or(source.provider);
        let destination = Endpoint::new(provider, Location::Standard);
        let plan = TablePlan::new(&Ends { source: source.clone(), destination }, &choice, Arc::new(survey), None);
        let mut glance = Self::of_plan(&plan, |column| plan.value_type(column).to_string())?;
        glance.notes = [plan.notes(), plan.survey.summary.all_notes()].concat();
        Ok((glance, plan.survey.fault.clone()))
    }

    /// The value that a landed cell was made from.
    pub fn source_value(&self, row: usize, column: usize) -> Option<Value<'_>> {
        self.columns[column].source.as_ref().map(|(at, _)| self.rows.arena.get(&self.rows.unmapped[*at][row]))
    }

    pub fn problem_at(&self, row: usize, column: usize) -> Option<&Problem> {
        let found =
            self.rows.rejections.binary_search_by_key(&(row, column), |rejection| (rejection.row, rejection.column));
        found.ok().map(|at| &self.rows.rejections[at].problem)
    }

    /// Names, types and up to `count` rows as aligned lines of text.
    pub fn to_lines(&self, count: usize) -> Vec<String> {
        let mut lines = vec![String::new(); 3 + count.min(self.rows.rows())];
        for (at, column) in self.columns.iter().enumerate() {
            let values = (0..lines.len() - 3).map(|row| self.rows.get(row, at).brief());
            let mut cells: Vec<String> =
                [column.name.clone(), column.type_label.clone()].into_iter().chain(values).collect();
            let width = cells.iter().map(|cell| show::clip(cell, 60).width()).max().unwrap_or(0);
            cells.insert(2, "-".repeat(width));
            lines
                .iter_mut()
                .zip(cells)
                .for_each(|(line, cell)| *line += &(show::pad(&cell, width, column.is_number) + "  "));
        }
        lines.into_iter().map(|line| line.trim_end().to_owned()).collect()
    }
}

fn convention_shown(column: &str, found: &Inference) -> Option<(&'static str, String)> {
    let (option, reading) = match (&found.doubt, found.data_type, found.conventions) {
        (Some(doubt), ..) => return Some((doubt.option, format!("{column} could be either: {}", doubt.example))),
        (_, to, Conventions { date_order: Some(DateOrder::DayFirst), .. }) if to.has_date() => {
            (DATE_ORDER.key, "the day first")
        }
        (_, to, Conventions { date_order: Some(DateOrder::MonthFirst), .. }) if to.has_date() => {
            (DATE_ORDER.key, "the month first")
        }
        (_, DataType::Decimal { .. } | DataType::Float, Conventions { decimal_mark: Some(mark), .. }) => {
            (DECIMAL_MARK.key, if mark == DecimalMark::Point { "a decimal point" } else { "a decimal comma" })
        }
        _ => return None,
    };
    Some((option, format!("{column} has {reading}")))
}

impl TablePlan {
    /// The type of a column's values, also where they are copied as they are.
    pub fn value_type(&self, column: &ColumnPlan) -> DataType {
        let found = column.source.map(|at| self.inferences[at].data_type);
        column.map.data_type.filter(|chosen| *chosen != DataType::Any).or(found).unwrap_or(DataType::TEXT)
    }
}
