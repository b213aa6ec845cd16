//! The verdict on each column, and what keeps the copy from starting.

use std::collections::HashSet;

use super::{Ends, TablePlan};
use crate::connect::options::HEADER;
use crate::connect::{Mode, Role};
use crate::data::{DataType, Problem, show};
use crate::engine::{already_exists, resume_order};
use crate::plan::assess::{Verdict, assess};
use crate::transform::Feed;

impl TablePlan {
    pub(super) fn assess_columns(&mut self) {
        let mut columns = std::mem::take(&mut self.columns);
        // Part of a composite key is not unique, so it is no key at all.
        let source_key = &self.source().primary_key;
        let is_lost = |name: &String| !columns.iter().any(|c| c.is_copied() && c.map.feed == Feed::Name(name.clone()));
        if self.given_table().is_none()
            && source_key.iter().any(is_lost)
            && !self.choice.edits.iter().any(|e| e.key == Some(true))
        {
            columns.iter_mut().for_each(|column| column.map.key = false);
            self.table.primary_key.clear();
        }
        for column in columns.iter_mut().filter(|column| column.is_copied()) {
            let is_constant = matches!(column.map.feed, Feed::Constant(_));
            let found = column.source.filter(|_| !is_constant).map(|at| &self.inferences[at]);
            let chosen =
                column.edit.is_some_and(|at| self.choice.edits[at].data_type.is_some()) || self.given_table().is_some();
            let wants_reading = column
                .map
                .data_type
                .is_some_and(|to| to != DataType::Any && (to.is_number() || to.has_date() || !chosen));
            (column.verdict, column.example_change) = match (column.target, &column.map.feed) {
                (_, Feed::Name(name)) if column.source.is_none() => {
                    let problem = Problem::value(format!("the source has no column {name}"));
                    (
                        Verdict::Impossible(
                            problem.fix("It was there when the copy was set up. Skip it, or go back to the source."),
                        ),
                        None,
                    )
                }
                (None, _) => {
                    let problem = Problem::value(format!("{} has no column for {}", self.table.name, column.map.to));
                    (Verdict::Impossible(problem.fix("Skip it, or map it to one of the table's columns.")), None)
                }
                _ if column.inferred && wants_reading && found.is_some_and(|found| found.doubt.is_some()) => {
                    (Verdict::Open, None)
                }
                (Some(at), _) => {
                    let source = column.source.map(|at| &self.survey.description.table.columns[at]);
                    assess(&column.map, (source, found), &self.table, at, &self.survey.head.numbering)
                }
            };
        }
        self.columns = columns;
    }

    pub(super) fn check(&mut self, Ends { source, destination }: &Ends) {
        let mut blockers = std::mem::take(&mut self.blockers);
        if self.choice.batch_rows.is_some() && destination.is_database() {
            let maps: Vec<_> = self.maps().cloned().collect();
            blockers.extend(resume_order(source, self.source(), &maps).err());
        }
        blockers.extend(destination.info().check_mode(self.choice.mode).err());
        if let Some(most) = destination
            .capabilities()
            .most_rows
            .filter(|most| self.survey.profile.rows + u64::from(destination.options.flag(&HEADER)) > *most)
        {
            let (noun, most) = (destination.info().table_noun, show::count(most));
            blockers.push(
                Problem::destination(format!("a {noun} holds at most {most} rows"))
                    .fix("Go back and choose another destination, or fewer rows with a query."),
            );
        }
        if self.existing.is_some() && self.choice.mode == Mode::Create {
            let problem = already_exists(destination, &self.choice.into);
            let hint = if self.choice.batch_rows.is_some() {
                " If an earlier run left it unfinished, add --resume."
            } else {
                ""
            };
            let fix = format!("{}{hint}", problem.fix.as_deref().unwrap_or_default());
            blockers.push(problem.fix(fix));
        }
        if self.kept_table().is_some_and(|table| table.columns.is_empty()) {
            blockers.push(
                Problem::destination("it has no columns that rows could be added to").fix("Use the mode replace."),
            );
        }
        let allowed = destination.table_name(&self.choice.into);
        if destination.capabilities().many_tables && (allowed != self.choice.into || allowed.is_empty()) {
            let noun = destination.info().table_noun;
            blockers.push(
                Problem::usage(format!("a {noun} cannot be called \"{}\"", self.choice.into))
                    .fix(format!("Try {allowed}.")),
            );
        }
        let mut names = HashSet::new();
        for column in &self.columns {
            let required = || column.target.map(|at| &self.table.columns[at]).is_some_and(|to| to.needs_value());
            match &column.verdict {
                Verdict::Impossible(problem) if problem.position.is_none() => blockers.push(problem.clone()),
                Verdict::Unfed if required() && self.choice.mode != Mode::Upsert => blockers.push(
                    Problem::value(format!("nothing fills {}, which does not allow NULL", column.map.to))
                        .fix("Map a column or a constant to it."),
                ),
                _ if column.is_copied() && !names.insert(column.map.to.to_lowercase()) => {
                    blockers.push(
                        Problem::value(format!("two columns go to {}", column.map.to)).fix("Rename or skip one."),
                    );
                }
                _ => {}
            }
        }
        if self.maps().next().is_none() {
            blockers.push(Problem::value(if self.source().columns.is_empty() {
                "the source is empty"
            } else {
                "every column is skipped"
            }));
        } else if self.choice.mode == Mode::Upsert && !self.maps().any(|map| map.key) {
            blockers.push(
                Problem::usage("an upsert needs a key to match rows by").fix("Mark one or more columns as the key."),
            );
        }
        let label = destination.table_label(Role::Destination, &self.choice.into);
        self.blockers = blockers.into_iter().map(|problem| problem.about(&label)).collect();
    }
}
