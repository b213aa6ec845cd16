//! The rehearsal of the table on screen, which nobody waits for, and the fixes for what it finds.

use super::{FormId, Message, Step, Tone, Wizard};
use crate::engine::{Cause, Rehearsal, Rehearsed};
use crate::plan::{Fix, FixKind};

impl Wizard {
    pub(super) fn due_rehearsal(&self) -> Option<Rehearsal> {
        let table = self
            .table()
            .filter(|table| self.step >= Step::Preview && table.rehearsed.is_none() && table.is_settled())?;
        let plan = table.plan.as_ref().filter(|plan| plan.blockers.is_empty())?;
        let loaded: Vec<String> = self.chosen().map(|at| self.tables[at].choice.into.clone()).collect();
        let rehearsal = plan.rehearsal(&self.ends()?, &loaded);
        // The rows of an earlier run would clash with themselves.
        Some(Rehearsal { is_kept: rehearsal.is_kept && !self.resumes(), ..rehearsal })
    }

    fn rehearsed(&self) -> Option<&Rehearsed> {
        self.table()?.rehearsed.as_ref()?.as_ref().ok()
    }

    pub fn causes(&self) -> &[Cause] {
        self.rehearsed().map_or(&[], |found| &found.misfits.all)
    }

    pub fn caveat(&self) -> Option<String> {
        self.rehearsed()?.caveat()
    }

    /// Whether some rows do not fit, or some rules were not tried.
    pub fn has_findings(&self) -> bool {
        !self.causes().is_empty() || self.caveat().is_some()
    }

    pub fn findings(&self) -> Vec<String> {
        self.rehearsed().into_iter().flat_map(|found| found.misfits.lines()).chain(self.caveat()).collect()
    }

    pub fn column_of_cause(&self, cause: usize) -> Option<usize> {
        self.plan()?.column_of(self.causes().get(cause)?)
    }

    pub fn fixes(&self, cause: usize) -> Vec<Fix> {
        let known = self.plan().zip(self.causes().get(cause)).zip(self.destination());
        known.map(|((plan, cause), destination)| plan.fixes(cause, destination)).unwrap_or_default()
    }

    pub(super) fn fix(&mut self, cause: usize, kind: FixKind) {
        let Some(fix) = self.fixes(cause).into_iter().find(|fix| fix.kind == kind) else { return };
        if let Some((column, native)) = fix.alteration() {
            let widened = &mut self.tables[self.current].choice.widened;
            widened.retain(|(known, _)| *known != column);
            widened.push((column, native));
        }
        self.edit_column(fix.column, |edit| fix.apply(edit));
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
        let rows = self.rehearsed()?.misfits.rows;
        (rows > self.table()?.choice.max_errors).then(|| Message::set(FormId::Table, "max_errors", rows.to_string()))
    }
}
