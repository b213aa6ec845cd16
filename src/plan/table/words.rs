//! A plan in words.

use std::collections::BTreeSet;

use super::{ColumnPlan, TablePlan};
use crate::connect::{Endpoint, Mode, Role};
use crate::data::{DataType, show};
use crate::plan::Verdict;

impl TablePlan {
    /// What a user who sees no screens should be told.
    pub fn notes(&self) -> Vec<String> {
        let mut notes: Vec<String> = self.survey.description.notes.iter().cloned().chain(self.shortened()).collect();
        for column in &self.columns {
            let (name, found) = (&column.map.to, column.source.map(|at| &self.inferences[at]));
            let is_computed = column.target.is_some_and(|at| self.table.columns[at].computed);
            notes.extend(match &column.verdict {
                Verdict::Skipped if is_computed => Some(format!("Column {name} is not copied: the table computes it.")),
                Verdict::Skipped | Verdict::Unfed => None,
                Verdict::Lossy(loss) if column.map.conventions.drop_zeros => Some(format!("Column {name}: {loss}")),
                _ => found
                    .filter(|_| column.inferred && column.map.data_type == Some(DataType::TEXT))
                    .and_then(|found| self.route.text_note(found, name)),
            });
        }
        notes
    }

    /// Why a column of times is text, if that is for want of a type at the destination.
    pub fn forced_text(&self, column: &ColumnPlan) -> Option<String> {
        let is_forced = column.inferred && column.is_copied() && column.map.data_type == Some(DataType::TEXT);
        self.route.needs_text(&self.inferences[column.source.filter(|_| is_forced)?])
    }

    /// The columns whose names are too long for a new table.
    pub fn shortened(&self) -> impl Iterator<Item = String> {
        let wanted = |column: &ColumnPlan| {
            let renamed = column.edit.and_then(|at| self.choice.edits[at].to.as_ref());
            let name = renamed.or(column.source.map(|at| &self.source().columns[at].name))?;
            let why = if name.len() > column.map.to.len() { "too long a name" } else { "not a name that it allows" };
            (self.route.fit_name(name) != *name)
                .then(|| format!("{} is {why}, and is {}.", show::quoted(name), column.map.to))
        };
        self.columns.iter().filter(|column| column.is_copied() && self.given_table().is_none()).filter_map(wanted)
    }

    /// Says what the source's tables have that their new copies will not.
    pub fn uncarried<'a>(plans: impl Iterator<Item = &'a Self>, destination: &Endpoint) -> Option<String> {
        let created = plans.filter(|plan| plan.kept_table().is_none() && destination.is_database());
        let kinds: BTreeSet<&str> =
            created.flat_map(|plan| plan.source().uncarried.iter().chain(&plan.table.uncarried).copied()).collect();
        (!kinds.is_empty()).then(|| format!("The source's {} are not copied.", show::list(kinds, "and")))
    }

    /// What the copy destroys or overwrites at the destination.
    pub fn loss(&self, destination: &Endpoint) -> Option<String> {
        let existing =
            self.existing.as_ref().filter(|existing| existing.rows != Some(0) || self.choice.mode == Mode::Replace)?;
        let place = destination.table_label(Role::Destination, &self.choice.into);
        let rows = existing.rows.map_or("content".to_owned(), |rows| show::counted(rows, "row"));
        let with = show::list(std::iter::once(&format!("its {rows}")).chain(&existing.table.dependents), "and");
        match self.choice.mode {
            Mode::Replace => Some(format!("{place} is replaced, and loses {with}.")),
            Mode::Truncate => Some(format!("{place} is emptied of its {rows}.")),
            Mode::Upsert => Some(format!("In {place}, any of its {rows} whose key matches is overwritten.")),
            Mode::Create | Mode::Append => None,
        }
    }

    /// A column's type as the destination will name it.
    pub fn type_label(&self, column: &ColumnPlan, destination: &Endpoint) -> String {
        let declared = self.given_table().zip(column.target).and_then(|(table, at)| table.columns[at].native.clone());
        match (
            declared.or(column.map.native.clone()),
            column.map.data_type.unwrap_or_default(),
            destination.provider.dialect(),
        ) {
            (Some(native), ..) if !native.is_empty() => native,
            (_, DataType::Any, _) => "as it is".to_owned(),
            (_, portable, Some(dialect)) => dialect.native_type(portable),
            (_, portable, None) => portable.to_string(),
        }
    }
}
