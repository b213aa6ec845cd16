//! Moving between steps. An Enter that comes before the facts do waits for them, so typing ahead is safe.

use std::collections::HashSet;

use super::transfer::Entry;
use super::{Dialog, Effect, Finish, FormId, Lane, Message, Place, Question, Request, Step, Transferring, Wizard};
use crate::connect::{Depth, Mode};
use crate::data::{Kind, Problem, Remedy, show};
use crate::engine::Outcome;
use crate::stream::Location;

/// Why the wizard does not move on.
pub(super) enum Hold {
    Wait,
    Refuse(Problem),
    Ask(Question),
}

impl Wizard {
    pub(super) fn next(&mut self) {
        // The file may have been mended meanwhile, so Enter after such an error reads it again.
        let was_refused = self.refusal.take().is_some();
        self.transfer
            .iter_mut()
            .filter(|_| was_refused && self.dialog.is_none())
            .for_each(Transferring::forget_findings);
        if was_refused && self.table().is_some_and(|table| table.fault().is_some()) {
            self.read_again();
        }
        match self.dialog.clone() {
            Some(Dialog::Form(form)) => self.submit(form),
            Some(Dialog::Question(_)) => self.pick(0),
            Some(Dialog::Confirm(_)) => self.confirm(""),
            None if self.step == Step::Run => self.leave_run(),
            None if self.step == Step::Mend => self.edit_rejected_row(),
            None => self.pending += 1,
        }
    }

    pub(super) fn advance(&mut self) {
        while self.dialog.is_none() && self.is_pressed() {
            match self.try_to_leave() {
                Ok(()) => self.pending = self.pending.saturating_sub(1),
                Err(Hold::Wait) => return,
                Err(Hold::Refuse(problem)) => (self.refusal, self.pending, self.finish) = (Some(problem), 0, None),
                Err(Hold::Ask(question)) => (self.dialog, self.finish) = (Some(Dialog::Question(question)), None),
            }
        }
        self.pending = 0;
    }

    /// A draft that is being taken up presses Enter by itself.
    fn is_pressed(&mut self) -> bool {
        let goal = self.drafting.goal.take().filter(|goal| self.step < *goal && self.refusal.is_none());
        (self.drafting.goal, self.pending) = (goal, self.pending.max(goal.is_some().into()));
        self.pending > 0
    }

    fn try_to_leave(&mut self) -> Result<(), Hold> {
        if let Some((_, problem)) = self.drafts.values().next() {
            return Err(Hold::Refuse(problem.clone()));
        }
        match self.step {
            Step::Start | Step::Preview => {}
            Step::Package => {
                let path = self.location(Place::Package).path().map(ToOwned::to_owned).unwrap_or_default();
                self.pending = 0;
                self.ask(Lane::Act, 0, Request::OpenPackage(path));
                return Ok(());
            }
            Step::Source => self.require_open(Place::Source)?,
            Step::Destination => self.require_open(Place::Destination)?,
            Step::Format if self.listed().len() == 1 => self.require_readable(0)?,
            Step::Format => {}
            Step::Tables => self.require_tables()?,
            Step::Columns => self.require_plans(false)?,
            Step::Databases | Step::Objects | Step::Logins => {
                self.transfer.iter_mut().try_for_each(|transfer| transfer.require(self.step))?
            }
            Step::Review if self.transfer.is_some() => {
                // A package that has run is kept from running again by what it made, and can still be saved.
                if self.reopened.is_none() || self.finish.unwrap_or(self.default_finish()) != Finish::Save {
                    self.transfer.iter_mut().try_for_each(|transfer| transfer.require(Step::Review))?;
                }
                self.pending = 0;
                self.carry_out();
                return Ok(());
            }
            Step::Review => {
                self.require_plans(true).inspect_err(|hold| {
                    if !matches!(hold, Hold::Wait) && self.step == Step::Review {
                        let is_of_rows = matches!(hold, Hold::Refuse(problem) if problem.refused.is_some());
                        self.step = if is_of_rows { Step::Preview } else { Step::Columns };
                    }
                })?;
                self.pending = 0;
                self.carry_out();
                return Ok(());
            }
            Step::Run | Step::Mend => return Ok(()),
        }
        let next = self.steps().into_iter().find(|step| *step > self.step).unwrap_or(Step::Run);
        if next == Step::Destination && std::mem::take(&mut self.destination_given) {
            self.pending += 1;
        }
        self.go_to(next);
        Ok(())
    }

    fn require_open(&mut self, place: Place) -> Result<(), Hold> {
        self.absorb(place).map_err(Hold::Refuse)?;
        let refuse = |message: &str, fix: &str| Err(Hold::Refuse(Problem::usage(message).fix(fix)));
        match self.location(place) {
            location
                if place == Place::Destination
                    && self.source().is_some_and(|source| source.location == location && !source.is_database()) =>
            {
                refuse("this is the source", "Write to another file.")
            }
            _ if self.browser(place).opened => Ok(()),
            Location::Standard => {
                refuse("the wizard needs the terminal for itself", "Use rowferry copy with - for a pipe.")
            }
            _ if place == Place::Source && self.browser(place).locator.is_empty() => {
                refuse("no source is chosen", "Type a path or a URL, pick a file, or choose a server on the left.")
            }
            _ => Err(Hold::Wait),
        }
    }

    fn require_readable(&mut self, at: usize) -> Result<(), Hold> {
        let table = &self.tables[at];
        let is_empty = table.surveyed().is_some_and(|survey| survey.description.table.columns.is_empty());
        let problem = match table.fault() {
            Some(fault) => fault.clone(),
            None if table.looked.is_none() || table.surveyed().is_some_and(|survey| survey.fault.is_some()) => {
                return Err(Hold::Wait);
            }
            None if is_empty => Problem::source(format!("there is nothing to copy in {}", table.name())),
            None => return Ok(()),
        };
        Err(self.show_fault(at, problem))
    }

    /// Goes to a table that has a problem, and for a file that cannot be read to its format.
    fn show_fault(&mut self, at: usize, problem: Problem) -> Hold {
        if self.tables[at].fault().is_some()
            && !self.uses_query
            && self.steps().contains(&Step::Format)
            && self.listed().len() == 1
        {
            self.step = Step::Format;
        }
        self.focus(at);
        if problem.remedy != Some(Remedy::SetAside) || self.uses_query {
            return Hold::Refuse(problem);
        }
        let answers = [
            ("go back", "mend the file or its format".to_owned(), Message::ReadAgain),
            (
                "set aside",
                "such rows go to a file; Preview counts them".to_owned(),
                Message::set(FormId::Table, "max_errors", "1"),
            ),
        ];
        let text = format!("{} {}", show::sentence(&problem.headline()), problem.fix.as_deref().unwrap_or_default());
        Hold::Ask(Question::new(
            "A row does not fit",
            text,
            answers.map(|(name, meaning, effect)| (name.to_owned(), meaning, effect)),
        ))
    }

    pub(super) fn read_again(&mut self) {
        self.tables[self.current].forget_source();
        self.effects.push(Effect::Refresh);
    }

    fn require_tables(&mut self) -> Result<(), Hold> {
        if self.uses_query {
            self.check_query();
        }
        let chosen: Vec<usize> = self.chosen().collect();
        if chosen.is_empty() {
            return Err(Hold::Refuse(Problem::usage("nothing is chosen").fix("Choose a table, or write a query.")));
        }
        let mut names = HashSet::new();
        for at in chosen {
            self.require_readable(at)?;
            let into = &self.tables[at].choice.into;
            if !names.insert(into.to_lowercase()) {
                return Err(Hold::Refuse(Problem::usage(format!("two tables go to {into}")).fix("Rename one.")));
            }
        }
        Ok(())
    }

    /// `settled` also waits until every row has had its say about the types.
    fn require_plans(&mut self, settled: bool) -> Result<(), Hold> {
        let chosen: Vec<usize> = self.chosen().collect();
        if let Some((at, problem)) = chosen.iter().find_map(|at| Some((*at, self.tables[*at].problem()?.clone()))) {
            return Err(self.show_fault(at, problem));
        }
        if chosen.iter().any(|at| self.tables[*at].plan.is_none()) {
            return Err(Hold::Wait);
        }
        if let Some(question) = Question::existing(self) {
            return Err(Hold::Ask(question));
        }
        for at in chosen {
            let table = &self.tables[at];
            let Some(plan) = &table.plan else { continue };
            // Preview shows all such rows, with their fixes.
            let impossible = plan.first_impossible().filter(|(_, problem)| settled || problem.position.is_none());
            let (column, hold) = match (impossible, plan.blockers.first(), plan.open_question()) {
                (None, Some(blocker), _) => (self.column, Hold::Refuse(blocker.clone())),
                // A later row may answer the question, or give the evidence that a value lacked.
                (Some(_), ..) | (.., Some(_)) if table.looked != Some(Depth::Whole) && !table.is_settled() => {
                    return Err(Hold::Wait);
                }
                (Some((column, problem)), ..) => (column, Hold::Refuse(problem.clone())),
                (.., Some((column, doubt))) => (column, Hold::Ask(Question::doubt(plan, column, doubt))),
                _ if settled && !table.is_settled() => return Err(Hold::Wait),
                _ => continue,
            };
            self.focus(at);
            self.column = column;
            return Err(hold);
        }
        Ok(())
    }

    pub(super) fn back(&mut self) {
        // While a server is being waited for, going back only stops that.
        let is_connecting =
            self.asked.is_busy(Lane::Open) && self.place().is_some_and(|place| self.address(place).is_some());
        self.drafts.clear();
        (self.finish, self.asking, self.drafting.goal) = Default::default();
        if self.dialog == Some(Dialog::Form(FormId::Rejected)) {
            self.save_rejects();
        }
        self.browsers.iter_mut().for_each(|browser| browser.probing = false);
        if self.dialog.take().is_some() || is_connecting {
            return;
        }
        match self.step {
            Step::Run if self.is_running() => self.cancel_run(),
            Step::Run if self.has_failed_replay() => self.step = Step::Mend,
            Step::Run => self.return_from_run(Step::Review),
            Step::Mend => self.step = Step::Run,
            Step::Objects if self.transfer.take_if(|transfer| transfer.entry == Entry::Tables).is_some() => {
                self.go_to(Step::Tables)
            }
            step => self.go_to(self.steps().into_iter().rfind(|earlier| *earlier < step).unwrap_or(Step::Start)),
        }
    }

    pub(super) fn go_to(&mut self, step: Step) {
        (self.step, self.glance) = (step, None);
        self.review.clear();
        if self
            .transfer
            .take_if(|transfer| step == Step::Start || (transfer.entry == Entry::Tables && step < Step::Objects))
            .is_some()
        {
            self.browsers.iter_mut().for_each(|browser| browser.opened = false);
            self.reopened = None;
        }
        if let Some(place) = self.place() {
            // The file may be changed while the user is here, so it is opened again on the way forward.
            let browser = self.browser_mut(place);
            (browser.opened, browser.listing) = (false, None);
            self.effects.push(Effect::Refresh);
        }
        if let Some(transfer) = &mut self.transfer {
            return transfer.enter(step);
        }
        let is_shown = if step == Step::Format {
            self.current < self.query_index()
        } else {
            self.chosen().any(|at| at == self.current)
        };
        if !is_shown && step >= Step::Format {
            self.focus(if step == Step::Format { 0 } else { self.first_chosen() });
        }
        if step == Step::Tables && self.uses_query {
            self.check_query();
        }
    }

    pub(super) fn begin_finish(&mut self, finish: Finish) {
        (self.finish, self.pending) = (Some(finish), 1);
    }

    /// What Enter does in Review. A package that was opened to be edited is saved, not run.
    pub fn default_finish(&self) -> Finish {
        if self.reopened.is_some() && self.saved.is_none() { Finish::Save } else { Finish::Run }
    }

    pub(super) fn carry_out(&mut self) {
        let default = self.default_finish();
        match *self.finish.get_or_insert(default) {
            Finish::Save if self.reopened.is_some() => self.save(true),
            // A package that moves a database holds the confirmation, so saving needs it too.
            _ if self.transfer.as_ref().is_some_and(|transfer| transfer.unconfirmed_moves().is_some()) => {
                self.dialog = Some(Dialog::Confirm(self.losses()))
            }
            Finish::Run => match [self.repeats(), self.losses()].concat() {
                losses if losses.is_empty() => self.start_run(),
                losses => self.dialog = Some(Dialog::Confirm(losses)),
            },
            _ if self.reopened.is_some() => self.save(true),
            _ => self.open_form(FormId::Save, ""),
        }
    }

    /// Tables that this copy makes, for which a saved package has to know what to do the next time.
    pub(super) fn fresh_tables(&self) -> Vec<usize> {
        self.chosen()
            .filter(|at| self.transfer.is_none() && matches!(self.tables[*at].existing, Some(Ok(None))))
            .collect()
    }

    pub(super) fn second_run_modes(&self) -> Vec<Mode> {
        let all_keyed = self
            .fresh_tables()
            .iter()
            .all(|at| self.tables[*at].plan.as_ref().is_some_and(|plan| plan.maps().any(|map| map.key)));
        self.destination()
            .iter()
            .flat_map(|found| found.capabilities().modes)
            .copied()
            .filter(|mode| all_keyed || *mode != Mode::Upsert)
            .collect()
    }

    pub(super) fn quit_after_run(&mut self) {
        if self.is_running() {
            self.running.iter_mut().for_each(|running| running.then_quit = true);
        } else {
            self.finished = true;
        }
    }

    /// The step at which a failed run can be mended.
    pub fn mending_step(&self) -> Option<Step> {
        let report = self.running.as_ref()?.report.as_ref().filter(|report| report.outcome() != Outcome::Succeeded)?;
        Some(match report.problems().next().map(|problem| problem.kind) {
            _ if self.has_failed_replay() => Step::Mend,
            _ if self.transfer.is_some() => Step::Review,
            _ if report.problems().any(|problem| problem.remedy == Some(Remedy::Resume)) => Step::Columns,
            Some(Kind::Source) if self.uses_query => Step::Tables,
            Some(Kind::Source) if self.steps().contains(&Step::Format) => Step::Format,
            Some(Kind::Source) => Step::Source,
            Some(Kind::Destination) => Step::Destination,
            Some(Kind::Value | Kind::Usage) => Step::Columns,
            _ => Step::Review,
        })
    }
}
