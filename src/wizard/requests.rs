//! After every change, works out what the wizard needs to know and does not, and asks for exactly that.

use std::collections::HashMap;

use super::{Dialog, Effect, FormId, Lane, Place, Request, Step, TableState, Wizard};
use crate::connect::{Depth, Role};
use crate::plan::Inspection;

/// The request under way in each lane, with its serial number and the table that it is about.
#[derive(Default)]
pub struct Asked {
    lanes: HashMap<Lane, (u64, usize, Request)>,
    serial: u64,
}

impl Asked {
    pub fn is_busy(&self, lane: Lane) -> bool {
        self.lanes.contains_key(&lane)
    }

    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    /// The table that an answer is about, unless the answer is stale.
    pub fn accept(&mut self, lane: Lane, serial: u64) -> Option<usize> {
        self.lanes.get(&lane).filter(|(expected, ..)| *expected == serial)?;
        self.lanes.remove(&lane).map(|(_, table, _)| table)
    }
}

impl Wizard {
    pub(super) fn ask(&mut self, lane: Lane, table: usize, request: Request) {
        self.asked.serial += 1;
        self.asked.lanes.insert(lane, (self.asked.serial, table, request.clone()));
        self.effects.push(Effect::Ask(lane, self.asked.serial, Box::new(request)));
    }

    pub(super) fn ask_for_what_is_missing(&mut self) {
        for lane in [Lane::List, Lane::Open, Lane::Head, Lane::Scan, Lane::Count, Lane::Inspect, Lane::Rehearse] {
            let wanted = if self.step >= Step::Run || self.finished { None } else { self.wanted(lane) };
            match (wanted, self.asked.lanes.get(&lane)) {
                (Some((table, request)), Some((_, asked_table, asked)))
                    if table == *asked_table && request == *asked => {}
                (Some((table, request)), _) => self.ask(lane, table, request),
                (None, Some(_)) => {
                    self.asked.lanes.remove(&lane);
                    self.effects.push(Effect::Cancel(lane));
                }
                (None, None) => {}
            }
        }
    }

    /// The table that the query builder is showing the columns of.
    pub(super) fn builder_table(&self) -> Option<usize> {
        self.listed().iter().position(|table| table.name() == self.builder.table)
    }

    fn wanted(&self, lane: Lane) -> Option<(usize, Request)> {
        if lane == Lane::List {
            let place = self.place()?;
            let folder = self
                .folder(place)
                .filter(|folder| self.browser(place).listing.as_ref().is_none_or(|(listed, _)| listed != folder))?;
            return Some((0, Request::List(folder)));
        }
        if lane == Lane::Open {
            let (place, role) = match self.step {
                Step::Source => (Place::Source, Role::Source),
                Step::Destination => (Place::Destination, Role::Destination),
                _ => return None,
            };
            if self.needs_probe(place) {
                return Some((0, Request::Probe(self.location(place), self.open_options(place, role))));
            }
            let open = if self.transfer.is_some() { Request::Reach } else { Request::Open };
            let request = || (0, open(role, self.location(place), self.open_options(place, role)));
            return (self.pending > 0 && !self.browser(place).opened).then(request);
        }
        if let Some(transfer) = &self.transfer {
            return transfer.wanted(lane, self.step);
        }
        let source = self.source().filter(|_| self.step >= Step::Format)?;
        let selection = |at: usize| self.tables[at].choice.selection(source);
        let is_chosen = |at: &usize| {
            if self.uses_query {
                *at == self.query_index()
            } else {
                self.listed().get(*at).is_some_and(|table| table.selected)
            }
        };
        // Work that is under way and still needed goes on; then comes the table on screen; then the rest, in order.
        let under_way = self.asked.lanes.get(&lane).map(|(_, at, _)| *at).filter(is_chosen);
        let rest = self.chosen().filter(|_| self.step >= Step::Tables);
        let mut candidates = under_way.into_iter().chain(Some(self.current).filter(is_chosen)).chain(rest.clone());
        let state = |at: &usize| -> &TableState { &self.tables[*at] };
        match lane {
            Lane::Head => {
                let building = self.builder_table().filter(|_| self.dialog == Some(Dialog::Form(FormId::Builder)));
                let shown = building.into_iter().chain(self.table().map(|_| self.current));
                let at = shown.chain(rest).find(|at| state(at).looked.is_none())?;
                Some((at, Request::Survey(source.clone(), selection(at), Depth::Head)))
            }
            Lane::Scan => {
                // A server's table is read through only once a plan is known to need that.
                let is_worth_it = |at: &usize| !source.is_server() || state(at).plan.is_some();
                let at = candidates.filter(is_worth_it).find(|at| {
                    state(at).looked == Some(Depth::Head) && state(at).surveyed().is_some() && !state(at).is_settled()
                })?;
                Some((at, Request::Survey(source.clone(), selection(at), Depth::Whole)))
            }
            Lane::Count if source.is_server() => None,
            Lane::Count => {
                let will_be_scanned = |at: &usize| is_chosen(at) && !state(at).is_settled();
                let listed = (0..self.query_index()).filter(|_| self.step == Step::Tables && !self.uses_query);
                let under_way = self
                    .asked
                    .lanes
                    .get(&lane)
                    .map(|(_, at, _)| *at)
                    .filter(|at| *at < self.tables.len() && self.step >= Step::Tables);
                let uncounted =
                    |at: &usize| state(at).counted.is_none() && state(at).rows().is_none() && !will_be_scanned(at);
                let at = under_way.into_iter().chain(rest).chain(listed).find(uncounted)?;
                Some((at, Request::Count(source.clone(), selection(at))))
            }
            Lane::Inspect => {
                let (destination, there) = self.destination.as_ref().filter(|_| self.step >= Step::Tables)?;
                let at = candidates.find(|at| {
                    state(at).existing.is_none() && state(at).looked.is_some() && state(at).surveyed().is_some()
                })?;
                let inspection = Inspection::of(source, destination, &self.tables[at].choice);
                let alike = inspection.in_the_way(there).into_iter().cloned().collect();
                Some((at, Request::Inspect(Box::new(inspection), alike)))
            }
            Lane::Rehearse => Some((self.current, Request::Rehearse(Box::new(self.due_rehearsal()?)))),
            Lane::List | Lane::Open | Lane::Draft | Lane::Act => None,
        }
    }
}
