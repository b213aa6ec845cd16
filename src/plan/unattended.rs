//! Plans and runs a copy with no questions asked.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{Ends, Inspection, Job, Request, TableChoice, TablePlan};
use crate::connect::{Depth, Mode, Role, Source};
use crate::data::{Cancel, DataType, Kind, Problem, Result, show};
use crate::engine::{self, Event, Guess, Record, Rehearsal, Rehearsed, Report, Run, Sources, Start, Survey};
use crate::package::{Bound, Package, UNSAVED};

pub struct Unattended<'a> {
    pub ends: &'a Ends,
    pub request: &'a Request,
    pub sources: &'a Sources,
    pub cancel: &'a Cancel,
    /// The current folder.
    pub here: &'a Path,
}

pub struct Planned {
    pub tables: Vec<TablePlan>,
    pub notes: Vec<String>,
}

impl Unattended<'_> {
    /// With `may_guess`, types come from each table's head, and the run has to confirm them.
    pub fn plan(&self, may_guess: bool) -> Result<Planned> {
        let Self { ends, request, sources, cancel, .. } = *self;
        ends.destination.info().check_mode(request.mode)?;
        let at_source = |problem: Problem| problem.about(ends.source.label(Role::Source));
        let available = sources.with(&ends.source, cancel, |source| source.tables())?;
        let (rows, all_named) = request.rows(&available).map_err(at_source)?;
        let there = Inspection::tables(&ends.destination, sources, cancel)?;
        let format = if may_guess { Depth::Head } else { Depth::Whole };
        // On a server, a head costs a round trip or a whole run of a query, so it is read only if values matter.
        let skips_heads = may_guess && ends.source.is_server();
        let (mut choices, mut surveys, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for choice in
            rows.iter().map(|rows| TableChoice { max_errors: request.max_errors, ..TableChoice::new(rows.clone()) })
        {
            let survey = if skips_heads {
                let unread =
                    |source: &mut dyn Source| Survey::unread(source, &choice.selection(&ends.source), format, cancel);
                Arc::new(sources.with(&ends.source, cancel, unread)?)
            } else {
                self.survey(&choice, format, Depth::Head)?
            };
            if survey.description.table.columns.is_empty() && rows.len() > 1 {
                notes.push(format!("{} is empty and was left out.", choice.rows.name()));
            } else {
                choices.push(choice);
                surveys.push(survey);
            }
        }
        if surveys.iter().all(|survey| survey.description.table.columns.is_empty()) {
            return Err(at_source(Problem::source("it is empty: there are no columns to copy")));
        }
        request.place(&mut choices, &available, ends)?;
        let mut editable: Vec<_> =
            choices.iter_mut().zip(surveys.iter().map(|survey| &survey.description.table)).collect();
        request.edit(&mut editable, Some(&ends.destination))?;

        let mut tables = Vec::new();
        for (choice, survey) in choices.iter().zip(surveys) {
            let existing = Inspection { count: false, ..Inspection::of(&ends.source, &ends.destination, choice) }
                .run(&there, sources, cancel)?;
            // It may be this job's own, which only the run can tell.
            let existing = existing.filter(|_| request.start != Start::Resume || request.mode != Mode::Create);
            let mut plan = TablePlan::new(ends, choice, survey, existing);
            if skips_heads && plan.maps().any(|map| map.data_type != Some(DataType::Any) || !map.transforms.is_empty())
            {
                plan = TablePlan::new(ends, choice, self.survey(choice, format, Depth::Head)?, plan.existing);
            }
            plan.blockers.first().cloned().map_or(Ok(()), Err)?;
            if !may_guess && !plan.survey.complete && !plan.guess().columns.is_empty() {
                plan = TablePlan::new(ends, choice, self.survey(choice, Depth::Whole, Depth::Whole)?, plan.existing);
            }
            let prefix = if choices.len() > 1 { format!("{}: ", choice.rows.name()) } else { String::new() };
            notes.extend(plan.notes().into_iter().map(|note| format!("{prefix}{note}")));
            tables.push(plan);
        }
        notes.extend(TablePlan::uncarried(tables.iter(), &ends.destination));
        let destroyed: Vec<&str> =
            tables.iter().filter(|plan| plan.existing.is_some()).map(|plan| plan.choice.into.as_str()).collect();
        if request.mode.destroys_rows() && tables.len() > 1 && !destroyed.is_empty() && !all_named && !request.yes {
            return Err(Problem::usage(format!("this would destroy the rows of {}", show::list(destroyed, "and")))
                .fix("Name each table with --table, or add --yes."));
        }
        Ok(Planned { tables, notes })
    }

    /// A fault in the head may be a wrong guess of the format, which a look at the whole source settles.
    fn survey(&self, choice: &TableChoice, format: Depth, rows: Depth) -> Result<Arc<Survey>> {
        let selection = choice.selection(&self.ends.source);
        let survey = self.sources.with(&self.ends.source, self.cancel, |source| {
            Survey::take(source, &selection, format, rows, self.cancel)
        })?;
        match survey.fault {
            None => Ok(Arc::new(survey)),
            Some(_) if format == Depth::Head => self.survey(choice, Depth::Whole, rows),
            Some(fault) => Err(fault.about(self.ends.source.table_label(Role::Source, choice.rows.name()))),
        }
    }

    pub fn rehearse(&self) -> Result<(Planned, Vec<Rehearsed>)> {
        let ends = [&self.ends.source.location, &self.ends.destination.location];
        self.request
            .rejects
            .iter()
            .try_for_each(|path| engine::check_rejects_path(path.as_ref(), ends, self.sources))?;
        let request = &Request { max_errors: u64::MAX, ..self.request.clone() };
        let mut planned = Unattended { request, ..*self }.plan(false)?;
        planned.tables.iter_mut().for_each(|plan| plan.choice.max_errors = self.request.max_errors);
        let loaded: Vec<String> = planned.tables.iter().map(|plan| plan.choice.into.clone()).collect();
        let all: Vec<Rehearsal> = planned.tables.iter().map(|plan| plan.rehearsal(self.ends, &loaded)).collect();
        Rehearsal::run_all(&all, self.sources, self.cancel).map(|found| (planned, found))
    }

    pub fn package(&self, planned: &Planned, name: &str, folder: &Path) -> (Package, Vec<String>) {
        Job { ends: self.ends, tables: &planned.tables.iter().collect::<Vec<_>>(), here: self.here }
            .package(name, folder)
    }

    fn bind(&self, planned: &Planned) -> Result<(Bound, Vec<String>)> {
        let (package, loads) = self.package(planned, UNSAVED, Path::new(""));
        Ok((package.bind_to_run(&self.sources.registry, Path::new(""))?, loads))
    }

    /// Copies, in one pass if the head of each table told the truth. `watch` is called before each attempt.
    pub fn run<W: Fn(Event) + Sync>(&self, watch: impl Fn(&Bound) -> W) -> Result<(Planned, Report)> {
        let Request { tables, query, into, start, .. } = self.request;
        let record = Record::of_copy(
            [&self.ends.source, &self.ends.destination],
            &format!("{tables:?} {query:?} {into:?}"),
            *start,
            self.sources,
        );
        let mut ran = self.run_recorded(&record, watch);
        match &mut ran {
            Ok((_, report)) => record.end(report),
            Err(problem) => record.end(&mut Report::stopped_by(problem.clone())),
        }
        ran
    }

    fn run_recorded<W: Fn(Event) + Sync>(
        &self,
        record: &Record,
        watch: impl Fn(&Bound) -> W,
    ) -> Result<(Planned, Report)> {
        let attempt = |bound: &Bound, guesses: &HashMap<String, Guess>| {
            engine::run_recorded(
                Run {
                    bound,
                    sources: self.sources,
                    cancel: self.cancel,
                    events: &watch(bound),
                    start: self.request.start,
                    guesses,
                },
                record,
            )
        };
        let to = &self.ends.destination;
        let commits_early =
            to.is_database() && (self.request.batch_rows.is_some() || self.request.start == Start::Resume);
        let may_guess = !to.location.is_stream() && !commits_early;
        let planned = self.plan(may_guess)?;
        let (bound, loads) = self.bind(&planned)?;
        let unconfirmed = loads.into_iter().zip(&planned.tables).filter(|(_, plan)| may_guess && !plan.survey.complete);
        let guesses: HashMap<String, Guess> = unconfirmed.map(|(step, plan)| (step, plan.guess())).collect();
        let report = attempt(&bound, &guesses);
        if guesses.is_empty() || !report.problems().any(|problem| matches!(problem.kind, Kind::Source | Kind::Value)) {
            return Ok((planned, report));
        }
        let replanned = self.plan(false)?;
        let (rebound, _) = self.bind(&replanned)?;
        let missed = report.problems().any(Guess::is_miss);
        if rebound == bound && !missed {
            return Ok((planned, report));
        }
        let again = attempt(&rebound, &HashMap::new());
        Ok((replanned, Report { elapsed: report.elapsed + again.elapsed, ..again }))
    }
}
