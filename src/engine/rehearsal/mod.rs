//! Puts every row through the run's mapping and the destination's rules, and only reads.

mod keys;

use std::time::{Duration, Instant};

use self::keys::Keys;
use super::pump::{Stages, pump};
use super::sieve::{self, Sieve};
use super::{Causes, Sources};
use crate::catalog::{Inventory, Table};
use crate::connect::{Endpoint, Mode, Role, Selection, Target};
use crate::data::{Batch, Cancel, Problem, Result, show};
use crate::stream::{Location, unwritable};
use crate::transform::{ColumnMap, Mapper};

const MOST_LINES: usize = 10_000;

/// One table's copy.
#[derive(Clone, Debug, PartialEq)]
pub struct Rehearsal {
    pub from: Endpoint,
    pub to: Endpoint,
    pub selection: Selection,
    pub source: Table,
    pub maps: Vec<ColumnMap>,
    /// As it is, or will be.
    pub table: Table,
    pub mode: Mode,
    /// The table is there, and is not made anew.
    pub is_kept: bool,
    /// All the tables that the run loads.
    pub loaded: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rehearsed {
    pub rows: u64,
    pub misfits: Causes,
    /// Their lines, or the first of very many.
    pub lines: Vec<u64>,
    /// The destination's rules that only a run can try.
    pub untried: Vec<String>,
    pub elapsed: Duration,
}

impl Rehearsed {
    pub fn summary(&self) -> String {
        let (rows, bad) = (show::counted(self.rows, "row"), self.misfits.rows);
        match bad {
            0 => format!("Rehearsed {rows}: all fit."),
            1 => format!("Rehearsed {rows}: 1 does not fit."),
            _ => format!("Rehearsed {rows}: {} do not fit.", show::count(bad)),
        }
    }

    pub fn caveat(&self) -> Option<String> {
        (!self.untried.is_empty()).then(|| format!("Only a run can try {}.", show::list(&self.untried, "and")))
    }
}

impl Rehearsal {
    /// The tables have one destination.
    pub fn run_all(all: &[Self], sources: &Sources, cancel: &Cancel) -> Result<Vec<Rehearsed>> {
        let kept = all.iter().find(|one| one.is_kept).map(|one| &one.to);
        let look = |to: &Endpoint| {
            Some(
                to.provider
                    .databases()?
                    .ground(to, cancel)
                    .map_err(|problem| problem.about(to.label(Role::Destination))),
            )
        };
        let inventory = kept.and_then(look).transpose()?.unwrap_or_default().inventory;
        all.iter().map(|one| one.run(&inventory, sources, cancel)).collect()
    }

    fn run(&self, inventory: &Inventory, sources: &Sources, cancel: &Cancel) -> Result<Rehearsed> {
        let (started, mapper) = (Instant::now(), Mapper::new(&self.maps, &self.source, &self.table)?);
        let (mut keys, untried) = Keys::of(self, &mapper.names(), inventory);
        let mut found = self.read(&mapper, &mut keys, sources, cancel)?;
        // Which of two rows with one key is refused depends on their order, and on what else is wrong with them.
        if keys.find_suspects(self, sources, cancel)? {
            found = self.read(&mapper, &mut keys, sources, cancel)?;
        }
        Ok(Rehearsed { untried, elapsed: started.elapsed(), ..found })
    }

    fn read(&self, mapper: &Mapper, keys: &mut Keys, sources: &Sources, cancel: &Cancel) -> Result<Rehearsed> {
        // What a file can hold only its writer knows, so the rows go to one that is thrown away.
        let folder = tempfile::tempdir().map_err(unwritable)?;
        let name = format!("rehearsal.{}", self.to.written_extension());
        let scratch = Endpoint { location: Location::File(folder.path().join(name)), ..self.to.clone() };
        let mut session = (!self.to.is_database()).then(|| scratch.provider.begin(&scratch, cancel)).transpose()?;
        let target = Target {
            table: self.table.name.clone(),
            columns: mapper.names(),
            whole_batches: true,
            options: self.to.options.among(self.to.info().write_options),
            ..Target::default()
        };
        let mut writer = session
            .as_mut()
            .map(|session| session.create(&self.table).and_then(|()| session.writer(&target)))
            .transpose()?;
        let mut found = Rehearsed::default();
        let mut judge = |batch: &mut Batch| {
            let mut bad = sieve::rejected(batch, 0..batch.rows());
            keys.see(batch, &mut bad)?;
            if let Some(writer) = &mut writer {
                Sieve { writer: writer.as_mut(), taken: &mut |_| Ok(()), most: u64::MAX }.pass(
                    batch,
                    0..batch.rows(),
                    &mut bad,
                )?;
            }
            found.rows += batch.rows() as u64;
            bad.values().for_each(|problem| found.misfits.add(problem));
            found.lines.extend(bad.keys().map(|row| batch.origins[*row].line).take(MOST_LINES - found.lines.len()));
            Ok(())
        };
        let upsert_key: Vec<usize> =
            (0..self.maps.len()).filter(|at| self.mode == Mode::Upsert && self.maps[*at].key).collect();
        let mut map = |batch: &mut Batch| {
            mapper.apply(batch);
            super::copy::require_keys(batch, &upsert_key, &target.columns, &self.table);
            Ok(())
        };
        let selection = Selection { passes_bad_rows: true, ..self.selection.clone() };
        let blame = |problem: Problem| problem.about(self.from.table_label(Role::Source, selection.rows.name()));
        sources.with(&self.from, cancel, |source| {
            pump(source, &selection, cancel, Stages::one(&mut map), &mut judge).map_err(blame)
        })?;
        Ok(found)
    }
}
