//! What Review says: losses, steps, SQL, notes and the equivalent command.

use std::path::Path;

use super::Wizard;
use crate::catalog::CHECKPOINTS;
use crate::connect::options::CREATE_DATABASE;
use crate::connect::{Mode, Role};
use crate::data::{Keyword, Problem, show};
use crate::engine::Start;
use crate::package::{CopyTask, IfExists, Package, SqlTask, TableRole, Task, Transaction};
use crate::plan::{TablePlan, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Heading,
    Plain,
    Code,
    /// Words for a shell, which may be broken between any two with a backslash.
    Command,
    Warning,
    Danger,
}

/// For a command, its words; otherwise one text.
pub type Line = (Tone, Vec<String>);

pub(super) fn line(tone: Tone, text: impl Into<String>) -> Line {
    (tone, vec![text.into()])
}

/// Those that have anything to say, each under its title.
pub(super) fn sections<const N: usize>(all: [(&str, Vec<Line>); N]) -> Vec<Line> {
    let filled = all.into_iter().filter(|(_, body)| !body.is_empty());
    filled
        .map(|(title, body)| [vec![line(Tone::Heading, title)], body].concat())
        .collect::<Vec<_>>()
        .join(&line(Tone::Plain, ""))
}

impl Wizard {
    fn plans(&self) -> impl Iterator<Item = &TablePlan> {
        self.chosen().filter_map(|at| self.tables[at].plan.as_ref())
    }

    /// What running will destroy, or may for all that the wizard can tell.
    pub fn losses(&self) -> Vec<String> {
        let others = self.reopened.as_ref().map(|package| package.other_steps()).filter(|steps| !steps.is_empty());
        let others =
            others.map(|steps| format!("The package also runs {}, which may change data.", show::list(steps, "and")));
        let own = match (&self.transfer, self.destination()) {
            (Some(transfer), _) => transfer.losses(),
            (None, destination) => self.plans().filter_map(|plan| plan.loss(destination?)).collect(),
        };
        own.into_iter().chain(others).collect()
    }

    /// "orders.csv to shop.db · orders"
    pub(super) fn route_of(&self, at: usize) -> Option<String> {
        let table = self.tables.get(at)?;
        let from = self.source()?.table_label(Role::Source, table.name());
        Some(format!("{from} to {}", self.destination()?.table_label(Role::Destination, &table.choice.into)))
    }

    /// The appends that this wizard has run already.
    pub(super) fn repeats(&self) -> Vec<String> {
        let appends =
            self.chosen().filter(|at| self.transfer.is_none() && self.tables[*at].choice.mode == Mode::Append);
        let routes = appends.filter_map(|at| self.route_of(at)).filter(|route| self.landed.contains(route));
        routes
            .map(|route| format!("Rows have just been copied from {route}, and may be added a second time."))
            .collect()
    }

    pub(super) fn review_lines(&self) -> Vec<Line> {
        let Some((package, _)) = self.package(Path::new("copy")) else { return Vec::new() };
        let commands = match &self.reopened {
            Some(package) => vec![package.command(&self.here)],
            None => self.with_job(|job| job.commands()).unwrap_or_default(),
        };
        let start = (self.start != Start::Afresh).then(|| format!("--{}", self.start.word()));
        let commands = commands.into_iter().map(|words: Vec<String>| words.into_iter().chain(start.clone()).collect());
        let joined = package.steps.iter().all(|step| step.transaction == Transaction::Join);
        sections([
            (
                "Found meanwhile; Enter goes to where it can be mended",
                self.obstacles().map(|problem| line(Tone::Danger, problem.to_string())).collect(),
            ),
            (
                "Bad rows",
                self.chosen()
                    .filter_map(|at| Some((at, self.rehearsal_verdict(at).filter(|(tone, _)| *tone != Tone::Plain)?)))
                    .map(|(at, (tone, text))| line(tone, self.naming(self.tables[at].name(), text)))
                    .collect(),
            ),
            ("Copied already", self.repeats().into_iter().map(|repeat| line(Tone::Danger, repeat)).collect()),
            ("Will be destroyed", self.losses().into_iter().map(|loss| line(Tone::Danger, loss)).collect()),
            ("Worth knowing", self.notes().into_iter().map(|note| line(Tone::Warning, note)).collect()),
            ("The same from a shell", commands.map(|words| (Tone::Command, words)).collect()),
            (if joined { "Steps, all or nothing" } else { "Steps" }, self.step_lines(&package)),
        ])
    }

    /// What the reading of every row has turned up since the columns were accepted.
    fn obstacles(&self) -> impl Iterator<Item = &Problem> {
        let faults = self.chosen().filter_map(|at| self.tables[at].problem());
        faults.chain(
            self.plans()
                .filter_map(|plan| plan.first_impossible().map(|(_, problem)| problem).or(plan.blockers.first())),
        )
    }

    /// Where there are several tables, a line has to say which it is about.
    fn naming(&self, table: &str, text: String) -> String {
        if self.plans().nth(1).is_some() { format!("{table}: {text}") } else { text }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for plan in self.plans() {
            let lossy = plan.columns.iter().filter_map(|column| match &column.verdict {
                Verdict::Lossy(loss) => Some(format!("{}: {loss}", column.map.to)),
                _ => plan.forced_text(column).map(|why| format!("{}: {why}", column.map.to)),
            });
            let own = plan
                .survey
                .summary
                .all_notes()
                .into_iter()
                .chain(plan.survey.description.notes.clone())
                .chain(plan.shortened())
                .chain(lossy);
            notes.extend(own.map(|note| self.naming(plan.choice.rows.name(), note)));
        }
        notes.extend(self.destination().and_then(|destination| TablePlan::uncarried(self.plans(), destination)));
        if let Some(to) = self.destination().filter(|_| self.with_job(|job| job.is_batched()) == Some(true)) {
            notes.push(format!("It commits as it goes, so a failure leaves the batches so far in place. Its checkpoints are kept in the table {CHECKPOINTS} of {}, which is made if it is missing.", to.label(Role::Destination)));
        }
        notes.extend(
            self.resumes()
                .then(|| "It carries on after what an earlier run of this job committed, if there is one.".to_owned()),
        );
        let created = self.destination().filter(|destination| destination.options.flag(&CREATE_DATABASE));
        notes.extend(
            created.map(|found| format!("The database {} is created if it is missing.", found.location.stem())),
        );
        [notes, self.password_notes()].concat()
    }

    fn step_lines(&self, package: &Package) -> Vec<Line> {
        let loads = self.with_job(|job| job.package("", Path::new("")).1).unwrap_or_default();
        let tables: std::collections::HashMap<&String, usize> = loads.iter().zip(self.chosen()).collect();
        let mut lines = Vec::new();
        for (number, step) in package.steps.iter().enumerate() {
            let (summary, sql) = match &step.task {
                Task::Copy(copy) => {
                    (self.describe_copy(copy, tables.get(&step.name).copied()), copy.from.query.as_deref())
                }
                Task::Objects(task) => (format!(": objects from {} to {}", task.from, task.to), None),
                Task::Sql(task) => (describe_sql(task).to_owned(), Some(task.sql.as_str())),
            };
            lines.push(line(Tone::Plain, format!("{}. {}{summary}", number + 1, step.name)));
            lines.extend(sql.into_iter().flat_map(str::lines).map(|sql| line(Tone::Code, format!("   {sql}"))));
        }
        lines
    }

    fn describe_copy(&self, copy: &CopyTask, table: Option<usize>) -> String {
        let Some((at, route)) = table.and_then(|at| Some((at, self.route_of(at)?))) else {
            return format!(": {}", copy.to.mode.word());
        };
        let rows = self.tables[at].size().unwrap_or("the rows".to_owned());
        let how = match copy.to.mode {
            Mode::Create | Mode::Append => String::new(),
            other => format!(" ({})", other.word()),
        };
        format!(": {rows} from {route}{how}")
    }
}

fn describe_sql(task: &SqlTask) -> &'static str {
    match task.table {
        Some((_, TableRole::Creates(IfExists::Replace))) => ", after dropping the table if it is there",
        Some((_, TableRole::Creates(IfExists::Keep))) => ", unless the table is there",
        _ => "",
    }
}
