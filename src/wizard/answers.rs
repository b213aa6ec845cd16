//! Takes in what the workers found.

use super::Transferring;
use super::{Answer, Dialog, Finish, FormId, Lane, Place, Question, Step, Wizard};
use crate::catalog::TableEntry;
use crate::connect::options::FORMAT;
use crate::connect::{Depth, Endpoint, Mode, Role, Rows};
use crate::data::Problem;
use crate::plan::{Reopened, TableChoice};

impl Wizard {
    pub(super) fn receive(&mut self, lane: Lane, serial: u64, answer: Answer) {
        let Some(at) = self.asked.accept(lane, serial) else { return };
        match answer {
            Answer::Listed(folder, entries) => {
                if let Some(place) = self.place() {
                    self.browser_mut(place).listing = Some((folder, entries));
                    self.match_entries(place);
                }
            }
            Answer::Source(Ok((endpoint, tables))) if tables.is_empty() => {
                let fix = if endpoint.is_server() {
                    "Leave the database empty, and Enter lists the others."
                } else {
                    "Choose another."
                };
                (self.refusal, self.pending) =
                    (Some(Problem::source("it has no tables").about(endpoint.location.short()).fix(fix)), 0);
            }
            Answer::Source(Ok((endpoint, tables))) => {
                self.remember(Place::Source, &endpoint);
                self.take_source(endpoint, tables);
            }
            Answer::Probed(Ok(probe)) => self.take_probe(probe),
            Answer::Reached(role, Ok((endpoint, databases))) => {
                let place = if role == Role::Source { Place::Source } else { Place::Destination };
                self.remember(place, &endpoint);
                self.browser_mut(place).opened = true;
                self.transfer
                    .iter_mut()
                    .for_each(|transfer| transfer.take_end(role, endpoint.clone(), databases.clone()));
            }
            Answer::Inventory(found) => {
                self.transfer.iter_mut().zip([found]).for_each(|(transfer, found)| transfer.take_inventory(at, found))
            }
            Answer::Assessed(made_for, found) => {
                if let Some(transfer) = &mut self.transfer {
                    transfer.take_assessment(at, *made_for, found);
                }
            }
            Answer::Remembered(Ok(())) => {}
            Answer::Remembered(Err(problem)) => {
                self.parting_notes = vec![format!("The connection was not saved: {problem}")]
            }
            Answer::Destination(Ok(opened)) => {
                self.remember(Place::Destination, &opened.0);
                self.browser_mut(Place::Destination).opened = true;
                self.destination = Some(opened);
                self.aim_tables();
            }
            Answer::Surveyed(depth, survey) => {
                let several = self.chosen().nth(1).is_some();
                let table = &mut self.tables[at];
                let is_whole = survey.as_ref().is_ok_and(|survey| survey.complete);
                let is_empty = survey.as_ref().is_ok_and(|survey| survey.description.table.columns.is_empty());
                table.selected &= !(is_empty && several && table.survey.is_none() && table.choice.steps.is_none());
                (table.survey, table.looked) = (Some(survey), Some(if is_whole { Depth::Whole } else { depth }));
                self.replan(at);
            }
            Answer::Counted(rows) => {
                self.tables[at].counted = Some(rows);
                if self.tables[at].plan.is_some() {
                    self.review.clear();
                }
            }
            Answer::Inspected(existing) => {
                // It may be this job's own, which only the run can tell.
                let is_own = self.resumes() && self.tables[at].choice.mode == Mode::Create;
                self.tables[at].existing = Some(existing.map(|found| found.filter(|_| !is_own)));
                self.replan(at);
            }
            Answer::Rehearsed(found) => {
                self.tables[at].rehearsed = found.map(|mut all| all.pop()).transpose();
                self.review.clear();
            }
            Answer::Package(Ok(package)) => {
                self.reopen(*package);
                self.restore_ends();
            }
            Answer::DraftKept => {}
            Answer::Rejects(read) => self.take_rejects(read),
            Answer::RejectsSaved(saved) => self.take_saved_rejects(saved),
            Answer::Text(Ok(text)) => {
                (self.query_text, self.dialog) = (text, None);
                self.check_query();
            }
            Answer::Text(Err(problem)) => self.refuse_field(FormId::QueryFile, problem),
            Answer::Saved(Ok(None)) => self.dialog = Some(Dialog::Question(Question::overwrite(&self.path_field))),
            Answer::Saved(Ok(path)) => {
                (self.saved, self.dialog) = (path, None);
                if self.finish == Some(Finish::SaveAndRun) {
                    self.begin_finish(Finish::Run);
                } else {
                    self.finished = true;
                }
            }
            Answer::Saved(Err(problem)) if self.reopened.is_none() => self.refuse_field(FormId::Save, problem),
            Answer::Ran(report) => self.end_run(report),
            Answer::Source(Err(problem))
            | Answer::Destination(Err(problem))
            | Answer::Package(Err(problem))
            | Answer::Probed(Err(problem))
            | Answer::Reached(_, Err(problem))
            | Answer::Saved(Err(problem)) => self.refuse_to_open(problem),
        }
    }

    fn refuse_field(&mut self, form: FormId, problem: Problem) {
        self.drafts.insert((form, "path".to_owned()), (self.path_field.clone(), problem));
        self.dialog = Some(Dialog::Form(form));
    }

    /// Choices are kept when the same source is opened again, or another file takes its place in a package.
    fn take_source(&mut self, endpoint: Endpoint, entries: Vec<TableEntry>) {
        self.browser_mut(Place::Source).opened = true;
        let keeps = self.source().is_none_or(|old| old.location == endpoint.location) || self.reopened.is_some();
        let restored = self.take_restored();
        let (old, query_text, uses_query) =
            (std::mem::take(&mut self.tables), self.query_text.clone(), self.uses_query);
        let is_first = self.source.is_none();
        let single = !endpoint.capabilities().many_tables;
        // Few want all of a server's database, and each table that is chosen is looked at.
        let is_all_chosen = !endpoint.is_server() || entries.len() == 1;
        self.source = Some(endpoint);
        self.list_tables(entries, is_all_chosen);
        let previous: Vec<_> = match &self.reopened {
            _ if let Some(choices) = restored => {
                choices.into_iter().map(|(choice, named)| (choice, true, named)).collect()
            }
            Some(package) if is_first => package.choices.iter().map(|choice| (choice.clone(), true, true)).collect(),
            _ => old.into_iter().filter(|_| keeps).map(|table| (table.choice, table.selected, table.named)).collect(),
        };
        if !previous.is_empty() {
            (self.query_text, self.uses_query) = (query_text, uses_query);
            self.tables.iter_mut().for_each(|table| table.selected = false);
        }
        for (choice, selected, named) in previous {
            let at = match &choice.rows {
                Rows::Query { .. } => Some(self.query_index()),
                Rows::Table(name) => self.listed().iter().position(|table| single || table.name() == name),
            };
            let Some(table) = at.map(|at| &mut self.tables[at]) else { continue };
            let rows = if let Rows::Table(_) = choice.rows { table.choice.rows.clone() } else { choice.rows.clone() };
            (table.choice, table.selected, table.named) = (TableChoice { rows, ..choice }, selected, named);
        }
        self.focus(self.first_chosen());
        self.aim_tables();
    }

    /// Opens both ends again and goes on to the columns, as if the user had pressed Enter at each step.
    pub(super) fn reopen(&mut self, package: Reopened) {
        if let Some((_, task)) = &package.objects {
            self.transfer = Some(Transferring::reopened(&package.ends, task));
            self.reopened = Some(package);
            return self.go_to(Step::Objects);
        }
        for (place, endpoint) in
            [(Place::Source, &package.ends.source), (Place::Destination, &package.ends.destination)]
        {
            self.set_locator(place, endpoint.location.typed_from(&self.here));
            let browser = self.browser_mut(place);
            (browser.provider, browser.options) = (Some(endpoint.provider), endpoint.options.clone());
            browser.provider_was_detected = endpoint.options.get(FORMAT.key).is_none();
        }
        let query = package
            .choices
            .iter()
            .find_map(|choice| if let Rows::Query { sql, .. } = &choice.rows { Some(sql.clone()) } else { None });
        (self.uses_query, self.query_text) = (query.is_some(), query.unwrap_or_default());
        (self.source, self.destination, self.destination_given) = (None, None, false);
        let has_format = Step::Format.applies_to(&package.ends.source);
        (self.step, self.pending, self.reopened) = (Step::Source, 3 + usize::from(has_format), Some(package));
    }
}
