//! What these steps wait for, and what keeps the user from moving on.

use std::sync::Arc;

use super::{DatabaseState, Entry, Transferring};
use crate::blueprint::{Content, Existing, Graph};
use crate::catalog::Inventory;
use crate::connect::{Endpoint, Role};
use crate::data::{Problem, Remedy, Result};
use crate::engine::Assessment;
use crate::plan::Transfer;
use crate::wizard::advance::Hold;
use crate::wizard::{FormId, Lane, Message, Question, Request, Step};

impl Transferring {
    /// With the database that it is about.
    pub(in crate::wizard) fn wanted(&self, lane: Lane, step: Step) -> Option<(usize, Request)> {
        match lane {
            Lane::Head if step >= Step::Objects => {
                let at = [self.current]
                    .into_iter()
                    .chain(self.chosen())
                    .find(|at| self.databases[*at].selected && self.databases[*at].graph.is_none())?;
                Some((at, Request::Inventory(self.transfer(at)?.from)))
            }
            Lane::Inspect if step == Step::Review => {
                let at = self.chosen().find(|at| self.assessed().all(|(done, ..)| done != *at))?;
                Some((at, Request::Assess(Box::new(self.transfer(at)?))))
            }
            _ => None,
        }
    }

    /// The choices stay as long as the source does.
    pub(in crate::wizard) fn take_end(&mut self, role: Role, end: Endpoint, databases: Vec<String>) {
        if role == Role::Source && self.end(0).is_none_or(|old| old.location != end.location) {
            let named = end.database_name();
            let state = |name: &String| DatabaseState {
                name: name.clone(),
                selected: *name == named || databases.len() == 1,
                ..DatabaseState::default()
            };
            self.databases = databases.iter().map(state).collect();
            self.current = self.chosen().next().unwrap_or(0);
            self.take_up_draft();
        }
        self.ends[usize::from(role == Role::Destination)] = Some((end, databases));
        self.forget_findings();
    }

    pub(in crate::wizard) fn take_inventory(&mut self, at: usize, found: Result<Inventory>) {
        let found = found.map(|inventory| Arc::new((Graph::new(inventory.objects), inventory.home)));
        if let Ok((graph, home)) = found.as_deref() {
            self.databases[at].tick_as_written(graph, home);
        }
        self.databases[at].graph = Some(found);
    }

    pub(in crate::wizard) fn take_assessment(&mut self, at: usize, transfer: Transfer, found: Result<Arc<Assessment>>) {
        self.databases[at].assessed = Some((transfer, found));
    }

    /// Either end may have changed since it was looked at.
    pub(in crate::wizard) fn forget_findings(&mut self) {
        for database in &mut self.databases {
            database.assessed = None;
            database.graph.take_if(|found| found.is_err());
        }
        self.is_confirmed = false;
    }

    pub(in crate::wizard) fn enter(&mut self, step: Step) {
        if step == Step::Objects && !self.databases[self.current].selected {
            self.next_database();
        }
        self.forget_findings();
    }

    pub fn fault(&self) -> Option<&Problem> {
        self.databases.get(self.current)?.graph.as_ref()?.as_ref().err()
    }

    pub(in crate::wizard) fn require(&mut self, step: Step) -> Result<(), Hold> {
        let refuse = |message: &str, fix: &str| Err(Hold::Refuse(Problem::usage(message).fix(fix)));
        match step {
            Step::Databases if self.chosen().next().is_none() => {
                refuse("no database is chosen", "Choose one with the space bar.")
            }
            Step::Databases => Transfer::check_together(&self.transfers())
                .map_err(|problem| Hold::Refuse(problem.fix("Press r to give the copy another name."))),
            Step::Objects => {
                for at in self.chosen().collect::<Vec<_>>() {
                    let database = &self.databases[at];
                    let hold = match &database.graph {
                        None => return Err(Hold::Wait),
                        Some(Err(problem)) => Err(Hold::Refuse(problem.clone())),
                        _ if self.copies_nothing(database) => {
                            refuse("nothing is chosen", "Choose an object with the space bar.")
                        }
                        _ if database.moves && (self.content != Content::Both || !self.script.trim().is_empty()) => {
                            refuse(
                                "a move copies the objects and their rows, and writes no script",
                                "Change the options, or go back and copy it.",
                            )
                        }
                        _ => continue,
                    };
                    self.current = at;
                    return hold;
                }
                Ok(())
            }
            Step::Review if self.assessed().count() < self.chosen().count() => Err(Hold::Wait),
            Step::Review => {
                let blocker = |(at, _, found): (usize, _, &Result<Arc<Assessment>>)| {
                    found.clone().and_then(|found| found.require_clear()).err().map(|problem| (at, problem))
                };
                let Some((at, problem)) = self.assessed().find_map(blocker) else { return Ok(()) };
                self.current = at;
                Err(if problem.remedy == Some(Remedy::Database) {
                    Hold::Ask(self.ask_about_existing(&problem))
                } else {
                    Hold::Refuse(problem)
                })
            }
            _ => Ok(()),
        }
    }

    fn ask_about_existing(&self, problem: &Problem) -> Question {
        let way = |existing: Existing| {
            let word = crate::data::Keyword::word(existing);
            (word.to_owned(), existing.meaning().to_owned(), Message::set(FormId::Database, "existing", word))
        };
        let back = match self.entry {
            Entry::Tables | Entry::Package => ("go back", "choose other objects", Message::GoTo(Step::Objects)),
            Entry::Start if self.end(1).is_some_and(Endpoint::is_server) => {
                ("another name", "leave it alone", Message::OpenForm(FormId::Database, "into"))
            }
            Entry::Start => ("another file", "leave it alone", Message::GoTo(Step::Destination)),
        };
        let others = [Existing::Merge, Existing::Replace, Existing::Overwrite].into_iter();
        let others = others.filter(|other| {
            *other != self.databases[self.current].existing
                && !(self.entry == Entry::Tables && *other == Existing::Overwrite)
        });
        let answers = [(back.0.to_owned(), back.1.to_owned(), back.2)].into_iter().chain(others.map(way));
        Question::new("It is there already", crate::data::show::sentence(&problem.headline()), answers)
    }

    /// What the user has to type before a source is dropped, unless that has been done.
    pub(in crate::wizard) fn unconfirmed_moves(&self) -> Option<String> {
        let moved: Vec<&str> = self
            .chosen()
            .map(|at| &self.databases[at])
            .filter(|database| database.moves)
            .map(|database| database.name.as_str())
            .collect();
        (!moved.is_empty() && !self.is_confirmed).then(|| moved.join(" "))
    }

    /// Returns whether that was still to be done.
    pub(in crate::wizard) fn confirm_moves(&mut self) -> bool {
        self.unconfirmed_moves().inspect(|_| self.is_confirmed = true).is_some()
    }
}
