//! After a run: editing the rows that it set aside, and loading only those.

use std::path::PathBuf;

use super::{Field, FormId, Lane, Request, Step, Wizard};
use crate::connect::Endpoint;
use crate::data::Result;
use crate::engine::Report;
use crate::plan::{Job, RejectedRow, RejectsFile};
use crate::transform::Feed;

const WHOLE_ROW: &str = "row";

/// A table's file of rejects.
#[derive(Clone)]
pub struct SetAside {
    pub(super) table: usize,
    step: String,
    pub path: PathBuf,
}

pub struct Mending {
    pub file: RejectsFile,
    pub row: usize,
    pub edited: Vec<bool>,
    /// The file's text, as it was last read or saved.
    saved: String,
}

impl Wizard {
    /// `loads` are the run's copy steps, each with its table.
    pub(super) fn note_rejects(&mut self, report: &Report, loads: &[(String, usize, Option<u64>)]) {
        for (step, table, _) in loads {
            let Some(ended) = report.copies().find(|ended| ended.name == *step) else { continue };
            self.set_aside.retain(|known| known.table != *table);
            self.set_aside.extend(ended.rejects.clone().map(|path| SetAside {
                table: *table,
                step: step.clone(),
                path,
            }));
        }
    }

    fn with_rejects<T>(&self, work: impl FnOnce(Job, &Endpoint, &SetAside) -> T) -> Option<T> {
        let aside = self.set_aside.first()?;
        let (plan, ends) = (self.tables.get(aside.table)?.plan.as_ref()?, self.ends()?);
        let job = Job { ends: &ends, tables: &[plan], here: &self.here };
        Some(work(job, &job.rejects_source(plan, aside.path.clone(), &self.registry)?, aside))
    }

    pub fn can_mend(&self) -> bool {
        self.step == Step::Run && !self.is_running() && self.with_rejects(|_, _, _| ()).is_some()
    }

    pub(super) fn open_rejects(&mut self) {
        if let Some(source) = self.with_rejects(|_, source, _| source.clone()) {
            self.effects.push(super::Effect::Refresh);
            self.ask(Lane::Act, 0, Request::ReadRejects(source));
        }
    }

    pub(super) fn take_rejects(&mut self, read: Result<(RejectsFile, String)>) {
        match read {
            Ok((file, saved)) => {
                self.mending = Some(Mending { edited: vec![false; file.rows.len()], file, row: 0, saved });
                (self.step, self.current) = (Step::Mend, self.set_aside[0].table);
            }
            Err(problem) => self.refusal = Some(problem),
        }
    }

    pub fn rejected_row(&self) -> Option<&RejectedRow> {
        self.mending.as_ref().and_then(|mending| mending.file.rows.get(mending.row))
    }

    /// The source's column that fills the one that the row's reason names.
    pub fn blamed_field(&self) -> Option<usize> {
        let name = self.rejected_row()?.blame().0;
        let Feed::Name(source) = &self.plan()?.maps().find(|map| map.to == name)?.feed else { return None };
        self.mending.as_ref()?.file.columns.iter().position(|column| column == source)
    }

    pub(super) fn rejected_fields(&self) -> Vec<Field> {
        let Some((mending, row)) = self.mending.as_ref().zip(self.rejected_row()) else { return Vec::new() };
        let Some(fields) = &row.fields else {
            return vec![Field::text(WHOLE_ROW, "Row", &row.text, row.blame().1)];
        };
        let blamed = self.blamed_field();
        let field = |(at, (name, value)): (usize, (&String, &Option<String>))| {
            let help =
                if Some(at) == blamed { row.blame().1 } else { "As the source would spell it. Nothing is NULL." };
            Field::text(&at.to_string(), name, value.clone().unwrap_or_default(), help)
        };
        mending.file.columns.iter().zip(fields).enumerate().map(field).collect()
    }

    pub(super) fn edit_rejected_row(&mut self) {
        if self.rejected_row().is_some() {
            self.open_form(FormId::Rejected, &self.blamed_field().unwrap_or(0).to_string());
        }
    }

    pub(super) fn set_rejected(&mut self, key: &str, value: &str) -> Result<()> {
        let Some(Mending { file, row, edited, .. }) = &mut self.mending else { return Ok(()) };
        match key.parse() {
            Ok(column) => file.set_field(*row, column, value),
            Err(_) => file.set_text(*row, value)?,
        }
        edited[*row] = true;
        Ok(())
    }

    /// Edits go to the file at once, so that none is lost with the terminal.
    pub(super) fn save_rejects(&mut self) {
        let Some((mending, aside)) = self.mending.as_ref().zip(self.set_aside.first()) else { return };
        let (path, text, before) = (aside.path.clone(), mending.file.to_text(), mending.saved.clone());
        if text != before && mending.edited.contains(&true) {
            self.ask(Lane::Act, 0, Request::SaveRejects { path, text, before });
        }
    }

    pub(super) fn take_saved_rejects(&mut self, saved: Result<String>) {
        match (saved, &mut self.mending) {
            (Ok(text), Some(mending)) => mending.saved = text,
            (saved, _) => self.refusal = saved.err(),
        }
    }

    pub(super) fn replay(&mut self) {
        let Some((package, aside)) =
            self.with_rejects(|job, source, aside| (job.replay(source, &aside.step), aside.clone()))
        else {
            return;
        };
        let earlier = self.running.as_ref().and_then(|running| running.report.as_ref());
        self.parting_notes
            .extend(earlier.into_iter().filter(|report| report.copies().next().is_some()).flat_map(Report::summary));
        self.follow(&package, vec![(aside.step, aside.table, None)]).is_replay = true;
        self.ask(Lane::Act, 0, Request::Replay(Box::new(package), aside.path));
    }
}
