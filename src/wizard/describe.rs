//! The wizard's state in words, for both front ends.

use super::{Lane, Line, Step, Tone, Wizard};
use crate::connect::{Depth, Mode, Role};
use crate::data::{Keyword, Typing, show};
use crate::engine::Outcome;
use crate::plan::{ColumnPlan, Verdict};
use crate::stream::Location;
use crate::transform::Feed;

/// One line of the list of columns.
pub struct ColumnRow {
    pub mark: &'static str,
    pub source: String,
    pub example: String,
    pub destination: String,
    pub type_label: String,
    pub null: &'static str,
    pub key: &'static str,
}

impl Wizard {
    /// "orders.csv → shop.db · orders (new table)"
    pub fn route(&self) -> String {
        let (Some(table), Some(ends)) = (self.table(), self.ends()) else { return String::new() };
        let fate = match (table.plan.as_ref().map(|plan| plan.existing.is_some()), table.choice.mode) {
            (None, _) => String::new(),
            (Some(false), _) => format!(" (new {})", ends.destination.info().table_noun),
            (Some(true), Mode::Create) => " (exists)".to_owned(),
            (Some(true), mode) => format!(" ({})", mode.word()),
        };
        let from = if self.uses_query || ends.source.capabilities().many_tables {
            table.name().to_owned()
        } else {
            ends.source.label(Role::Source)
        };
        format!("{from} → {}{fate}", ends.destination.table_label(Role::Destination, &table.choice.into))
    }

    /// "1,000,000 rows · 12 columns"
    pub fn size(&self) -> String {
        let Some((table, survey)) = self.table().and_then(|table| Some((table, table.surveyed()?))) else {
            return String::new();
        };
        let rows = table.size().map(|rows| rows + " · ");
        let rows = rows.unwrap_or_else(|| {
            if table.problem().is_some() || !self.is_scanning() { String::new() } else { "counting… · ".to_owned() }
        });
        format!("{rows}{}", show::counted(survey.description.table.columns.len() as u64, "column"))
    }

    pub fn column_row(&self, column: &ColumnPlan) -> Option<ColumnRow> {
        let (plan, destination) = (self.plan()?, self.destination()?);
        let target = column.target.filter(|_| column.verdict != Verdict::Skipped).map(|at| &plan.table.columns[at]);
        let has_rules = destination.is_database();
        let is_primary = target.is_some_and(|target| plan.table.primary_key.contains(&target.name));
        let example = match (&column.map.feed, column.source) {
            (Feed::Constant(_), _) if column.verdict == Verdict::Unfed => String::new(),
            (Feed::Constant(constant), _) => format!("= {constant}"),
            (_, source) => source
                .and_then(|at| plan.inferences[at].example())
                .map(|value| value.view().brief())
                .unwrap_or_default(),
        };
        Some(ColumnRow {
            mark: match column.verdict {
                Verdict::Safe => "✓",
                Verdict::Lossy(_) => "!",
                Verdict::Impossible(_) => "✗",
                Verdict::Open => "?",
                Verdict::Skipped | Verdict::Unfed => "–",
            },
            source: match (column.source, &column.map.feed) {
                (Some(at), _) => plan.source().columns[at].name.clone(),
                (None, Feed::Name(missing)) => missing.clone(),
                _ => (if column.verdict == Verdict::Unfed { "(nothing)" } else { "(constant)" }).to_owned(),
            },
            example,
            destination: match (target, &column.verdict) {
                (Some(target), _) => target.name.clone(),
                (None, Verdict::Skipped) => "(skipped)".to_owned(),
                (None, _) => "(no match)".to_owned(),
            },
            type_label: target.map(|_| plan.type_label(column, destination)).unwrap_or_default(),
            null: target
                .filter(|_| has_rules)
                .map_or("", |target| if target.not_null || column.map.not_null { "no" } else { "yes" }),
            key: if is_primary && has_rules {
                "PK"
            } else if column.map.key && target.is_some() && has_rules {
                "key"
            } else {
                ""
            },
        })
    }

    /// The verdict on a column, and the evidence for its type.
    pub fn explain_column(&self, column: &ColumnPlan) -> Vec<Line> {
        let Some((table, plan)) = self.table().zip(self.plan()) else { return Vec::new() };
        let found = column
            .source
            .filter(|_| column.is_copied() && !matches!(column.map.feed, Feed::Constant(_)))
            .map(|at| &plan.inferences[at]);
        let is_typed = self.destination().is_some_and(|destination| destination.capabilities().typed);
        let verdict = match &column.verdict {
            Verdict::Safe if !is_typed && column.example_change.is_none() => {
                Some((Tone::Plain, "Safe: each value keeps its spelling.".to_owned()))
            }
            Verdict::Safe if column.source.is_none() => {
                Some((Tone::Plain, "The same value in every row. Skipping it removes it.".to_owned()))
            }
            Verdict::Safe => None,
            Verdict::Lossy(loss) => Some((Tone::Warning, format!("Lossy: {loss}"))),
            Verdict::Impossible(problem) => Some((Tone::Danger, format!("Impossible: {problem}"))),
            Verdict::Open => Some((Tone::Warning, "Its values can be read in two ways. Enter asks which.".to_owned())),
            Verdict::Skipped => Some((Tone::Plain, "Skipped: it is not copied.".to_owned())),
            Verdict::Unfed if column.target.map(|at| &plan.table.columns[at]).is_some_and(|to| to.needs_value()) => {
                Some((
                    Tone::Warning,
                    "Nothing fills it and it needs a value, so no new row can be added. It can take a constant."
                        .to_owned(),
                ))
            }
            Verdict::Unfed => {
                Some((Tone::Plain, "Nothing fills it, so new rows get its default. It can take a constant.".to_owned()))
            }
        };
        let evidence = found.filter(|_| is_typed).map(|found| {
            let safe = if column.verdict == Verdict::Safe { "Safe. " } else { "" };
            let nulls = if found.nulls > 0 {
                format!(" NULL in {}.", show::counted(found.nulls, "row"))
            } else {
                String::new()
            };
            let seen = show::count(plan.survey.profile.rows);
            let is_declared = column.source.is_some_and(|at| plan.source().columns[at].typing == Typing::Declared);
            let partial = if table.looked == Some(Depth::Whole) || (is_declared && nulls.is_empty()) {
                String::new()
            } else {
                format!(" (From the first {seen} rows.)")
            };
            (
                Tone::Plain,
                format!("{safe}{}{nulls}{partial}", plan.forced_text(column).as_ref().unwrap_or(&found.evidence)),
            )
        });
        let transforms = (!column.map.transforms.is_empty())
            .then(|| format!("{}: ", show::list(column.map.transforms.iter().map(ToString::to_string), "then")));
        let change =
            column.example_change.clone().or(transforms.as_ref().map(|_| "the examples do not change.".to_owned()));
        let change = change.map(|change| (Tone::Plain, transforms.unwrap_or_default() + &change));
        [verdict, change, evidence].into_iter().flatten().map(|(tone, text)| (tone, vec![text])).collect()
    }

    /// How the run ended.
    pub fn result(&self) -> Vec<Line> {
        let Some(report) = self.running.as_ref().and_then(|running| running.report.as_ref()) else { return Vec::new() };
        let mut lines = match report.outcome() {
            Outcome::Succeeded => [Tone::Heading, Tone::Plain].into_iter().zip(report.summary()).collect(),
            Outcome::Cancelled => vec![(Tone::Warning, "Cancelled.".to_owned())],
            Outcome::Failed => Vec::new(),
        };
        for problem in report.problems() {
            lines.push((Tone::Danger, show::sentence(&problem.headline())));
            lines.extend(problem.evidence.iter().chain(&problem.fix).map(|line| (Tone::Plain, line.clone())));
        }
        let notes = report.steps.iter().filter(|step| step.took_effect()).flat_map(|step| &step.notes);
        lines.extend(report.aftermath.iter().chain(&report.notes).chain(notes).map(|text| (Tone::Plain, text.clone())));
        for step in report.copies() {
            lines.extend(step.rejects.iter().map(|path| {
                (Tone::Warning, format!("Set aside in {}:", Location::File(path.clone()).typed_from(&self.here)))
            }));
            lines.extend(step.rejected.lines().into_iter().map(|line| (Tone::Plain, format!("  {line}"))));
        }
        if self.running.as_ref().is_some_and(|running| running.is_unsaved) {
            lines.push((
                Tone::Warning,
                "Your changes to the package are not saved. Esc goes back to Review, which saves.".to_owned(),
            ));
        }
        lines.into_iter().map(|(tone, text)| (tone, vec![text])).collect()
    }

    /// What the user is waiting for, if anything.
    pub fn activity(&self) -> Option<&'static str> {
        match self.step {
            _ if self.place().is_some_and(|place| self.address(place).is_some()) && self.asked.is_busy(Lane::Open) => {
                Some("Connecting… Esc stops.")
            }
            _ if !self.is_waiting() => None,
            Step::Run | Step::Mend => None,
            Step::Source | Step::Destination | Step::Package => Some("Opening…"),
            _ if self.is_scanning() => Some("Checking every row first…"),
            _ => Some("Reading…"),
        }
    }
}
