//! Fills in what a `copy` step leaves out about its columns.

use super::Copy;
use crate::catalog::Table;
use crate::connect::{Description, Role, Selection};
use crate::data::{DataType, Problem, Result, names};
use crate::engine::{StepReport, Survey};
use crate::transform::{ColumnMap, Feed, Route, pair_columns};

impl Copy<'_> {
    /// The step's columns with everything filled in, reading the source through first if that takes its values.
    pub(super) fn maps(
        &self,
        selection: &Selection,
        description: &Description,
        existing: Option<&Table>,
        report: &mut StepReport,
    ) -> Result<Vec<ColumnMap>> {
        let (source, at_source) = (&description.table, |problem: Problem| problem.about(self.from.label(Role::Source)));
        let in_source = names::Finder::new(source.column_names());
        let skipped: Vec<usize> = self.task.skip.iter().filter_map(|name| in_source.find(name)).collect();
        let (mut maps, route) = (self.task.columns.clone(), Route::between(self.from, self.to));
        if maps.is_empty() {
            maps = by_name(source, selection, existing, &skipped, route).map_err(at_source)?;
            report.notes.extend(description.notes.iter().cloned());
        }
        let feeds =
            maps.iter().map(|map| map.feed.find(source, &in_source)).collect::<Result<Vec<_>>>().map_err(at_source)?;
        let mut known = vec![false; source.columns.len()];
        feeds.iter().flatten().chain(&skipped).for_each(|at| known[*at] = true);
        let why = if self.task.columns.is_empty() { "the table computes it" } else { "the package does not list it" };
        let new = source.column_names().zip(known).filter(|(name, known)| !known && !names::is_of_rejects(name));
        report.notes.extend(new.map(|(name, _)| format!("The source's column {name} was not copied: {why}.")));

        let in_existing = names::Finder::new(existing.iter().flat_map(|table| table.column_names()));
        let ends = |map: &ColumnMap, feed: Option<usize>| {
            (
                feed.map(|at| &source.columns[at]),
                existing.zip(in_existing.find(&map.to)).map(|(table, at)| &table.columns[at]),
            )
        };
        maps.iter_mut().for_each(|map| map.conventions = map.conventions.or(selection.options.conventions()));
        let needs_values = |map: &ColumnMap, feed| {
            let (from, to) = ends(map, feed);
            // Whole numbers are read without a decimal mark, and the rare one that needs it is refused.
            route.needs_values(map, from, to) && !matches!(map.data_type, Some(DataType::Integer { .. }))
        };
        let mut inferences = Vec::new();
        if maps.iter().zip(&feeds).any(|(map, feed)| needs_values(map, *feed)) {
            inferences =
                self.with_source(|source| Survey::whole(source, selection, &self.context.unit.cancel))?.inferences();
        }
        for (map, feed) in maps.iter_mut().zip(feeds) {
            let ((from, to), found) = (ends(map, feed), feed.and_then(|at| inferences.get(at)));
            let undecided = found.filter(|_| map.data_type.is_none() && to.is_none() && needs_values(map, feed));
            report.notes.extend(undecided.and_then(|found| route.text_note(found, &map.to)));
            route.complete(map, from, found, to);
        }
        Ok(maps)
    }
}

fn by_name(
    source: &Table,
    selection: &Selection,
    existing: Option<&Table>,
    skipped: &[usize],
    route: Route,
) -> Result<Vec<ColumnMap>> {
    let pairs = existing.map(|table| (table, pair_columns(source, &selection.options, table, route)));
    let (mut maps, fitted) = (Vec::new(), route.fit_names(source.column_names()));
    for (at, column) in source.columns.iter().enumerate().filter(|(at, _)| !skipped.contains(at)) {
        let mut map = ColumnMap::new(&fitted[at], Feed::Name(column.name.clone()));
        if let Some((table, pairs)) = &pairs {
            if pairs[at].is_none() && names::is_of_rejects(&column.name) {
                continue;
            }
            let to = &table.columns[pairs[at].ok_or_else(|| {
                Problem::value(format!("{} has no column for {}", table.name, column.name))
                    .fix("List it in skip, or list the columns.")
            })?];
            if to.computed {
                continue;
            }
            map.to.clone_from(&to.name);
        } else {
            (map.not_null, map.key) = (column.not_null, source.primary_key.contains(&column.name));
            map.identity = route.carries_identity(source, column);
        }
        maps.push(map);
    }
    if maps.is_empty() { Err(Problem::source("there are no columns to copy")) } else { Ok(maps) }
}
