//! The rehearsal of the table on screen, which nobody waits for.

use super::{FormId, Message, Step, Tone, Wizard};
use crate::engine::{Rehearsal, Rehearsed};

impl Wizard {
    pub(super) fn due_rehearsal(&self) -> Option<Rehearsal> {
        let table = self
            .table()
            .filter(|table| self.step >= Step::Preview && table.rehearsed.is_none() && table.is_settled())?;
        let plan = table.plan.as_ref().filter(|plan| plan.blockers.is_empty())?;
        let loaded: Vec<String> = self.chosen().map(|at| self.tables[at].choice.into.clone()).collect();
        Some(plan.rehearsal(&self.ends()?, &loaded))
    }

    /// What the rehearsal found, if some rows do not fit or some rules were not tried.
    pub fn findings(&self) -> Vec<String> {
        let found = self.table().and_then(|table| table.rehearsed.as_ref()?.as_ref().ok());
        found.into_iter().flat_map(|found| found.misfits.lines().into_iter().chain(found.caveat())).collect()
    }

    /// Nothing until it has ended.
    pub fn rehearsal_verdict(&self, at: usize) -> Option<(Tone, String)> {
        let table = self.tables.get(at)?;
        Some(match table.rehearsed.as_ref()? {
            Err(problem) => (Tone::Warning, format!("It could not be rehearsed: {}.", problem.headline())),
            Ok(found) if found.misfits.rows == 0 => (Tone::Plain, found.summary()),
            Ok(found) if found.misfits.rows <= table.choice.max_errors => {
                (Tone::Warning, format!("{} The run sets such rows aside.", found.summary()))
            }
            Ok(found) => (Tone::Danger, format!("{} The run would fail.", found.summary())),
        })
    }

    /// Makes room for the rows that do not fit, if there is too little.
    pub fn set_misfits_aside(&self) -> Option<Message> {
        let table = self.table()?;
        let Rehearsed { misfits, .. } = table.rehearsed.as_ref()?.as_ref().ok()?;
        (misfits.rows > table.choice.max_errors)
            .then(|| Message::set(FormId::Table, "max_errors", misfits.rows.to_string()))
    }
}
