use std::collections::HashSet;

use super::{ColumnMap, Feed, Transform, limits};
use crate::catalog::Table;
use crate::data::{
    Arena, Batch, Cast, Column, Conventions, DataType, DecimalMark, Kind, Limit, Misfit, Problem, Rejection, Result,
    Slot, Typing, Value, names,
};

/// Turns batches of source rows into batches of destination rows. Runs and previews use the same one.
pub struct Mapper {
    columns: Vec<Compiled>,
}

struct Compiled {
    name: String,
    source: Option<usize>,
    constant: String,
    /// The type that its source declares, where that may hold values of any other.
    loosely: Option<DataType>,
    transforms: Vec<Transform>,
    conventions: Conventions,
    casts: Vec<Cast>,
    limits: Vec<Limit>,
    /// The column holds more digits than a decimal does. Such a number stays text, which the server reads.
    takes_long_numbers: bool,
    type_name: String,
    not_null: bool,
}

impl Mapper {
    pub fn new(maps: &[ColumnMap], source: &Table, destination: &Table) -> Result<Self> {
        let (in_source, in_destination) =
            (names::Finder::new(source.column_names()), names::Finder::new(destination.column_names()));
        let mut taken = HashSet::new();
        let compile = |map: &ColumnMap| {
            let at = in_destination.find(&map.to).ok_or_else(|| {
                Problem::value(format!("{} has no column {}", destination.name, map.to))
                    .fix(names::suggest(&map.to, destination.column_names()))
            })?;
            if !taken.insert(at) {
                return Err(Problem::value(format!("two columns go to {}", map.to)).fix("Rename or skip one."));
            }
            let feed = map.feed.find(source, &in_source)?;
            let (from, to) = (feed.map(|at| &source.columns[at]), &destination.columns[at]);
            // Only values of its own type may reach a server's column as they are.
            let is_foreign = !map.transforms.is_empty() || from.is_none_or(|from| from.native != to.native);
            let must_cast = map.data_type == Some(DataType::Any) && to.typing == Typing::Declared && is_foreign;
            let map = if must_cast { &ColumnMap { data_type: None, ..map.clone() } } else { map };
            Ok(Compiled::new(map, feed, from, destination, at))
        };
        Ok(Self { columns: maps.iter().map(compile).collect::<Result<_>>()? })
    }

    /// A mapper for one column, whose values are the only column of the batches that it gets.
    pub fn single(map: &ColumnMap, from: Option<&Column>, destination: &Table, at: usize) -> Self {
        let source = (!matches!(map.feed, Feed::Constant(_))).then_some(0);
        Self { columns: vec![Compiled::new(map, source, from, destination, at)] }
    }

    /// The destination's own spelling of each mapped column's name.
    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub fn sources(&self) -> impl Iterator<Item = Option<usize>> {
        self.columns.iter().map(|column| column.source)
    }

    /// Maps the batch in place, and fails with the first value that does not fit.
    pub fn apply_strictly(&self, batch: &mut Batch) -> Result<()> {
        self.apply(batch);
        batch.rejections.first().map_or(Ok(()), |rejection| Err(rejection.problem.clone()))
    }

    /// Maps the batch in place. Values that do not fit are listed in its rejections, by row.
    pub fn apply(&self, batch: &mut Batch) {
        std::mem::swap(&mut batch.columns, &mut batch.unmapped);
        let Batch { arena, columns, unmapped, origins, rejections, changed, .. } = batch;
        let mut before = Vec::new();
        columns.resize_with(self.columns.len(), Vec::new);
        for (index, (column, cells)) in self.columns.iter().zip(columns).enumerate() {
            cells.resize(origins.len(), Slot::Null);
            match column.source {
                Some(source) => cells.copy_from_slice(&unmapped[source]),
                None => cells.fill(arena.store(Value::Text(&column.constant))),
            }
            let mut refuse = |row, problem| rejections.push(Rejection { row, column: index, problem });
            for transform in &column.transforms {
                before.clone_from(cells);
                transform.apply(cells, arena, column.conventions, &mut refuse);
                changed.resize(origins.len(), false);
                for ((old, new), changed) in before.iter().zip(cells.iter()).zip(changed.iter_mut()) {
                    *changed = *changed
                        || (old != new && transform.changes(arena.get(old), arena.get(new), column.conventions));
                }
            }
            column.as_stored(cells, arena);
            for cast in &column.casts {
                cast.apply(cells, arena, &mut |row, value, misfit| {
                    if !(column.takes_long_numbers && limits::long_number(value).is_some()) {
                        refuse(row, cast.explain(value, misfit));
                    }
                });
            }
            for limit in &column.limits {
                limits::check(limit, &column.type_name, cells, arena, &mut refuse);
            }
            for row in (0..cells.len()).filter(|row| column.not_null && cells[*row] == Slot::Null) {
                refuse(
                    row,
                    Cast { to: DataType::Any, conventions: column.conventions }.explain(Value::Null, Misfit::Missing),
                );
            }
        }
        let mut rejections = std::mem::take(&mut batch.rejections);
        rejections.sort_by_key(|rejection| (rejection.row, rejection.column));
        rejections.dedup_by_key(|rejection| (rejection.row, rejection.column));
        batch.rejections = rejections
            .into_iter()
            .map(|found| {
                let problem = found.problem.at(batch.position_of(found.row));
                // What the reader has against a row is not about one column.
                let problem = if problem.kind == Kind::Source {
                    problem
                } else {
                    problem.in_column(&self.columns[found.column].name)
                };
                Rejection { problem, ..found }
            })
            .collect();
    }
}

impl Compiled {
    /// Beside other values, a flag is the 1 or 0 that it is stored as, and text among bytes is its own bytes.
    fn as_stored(&self, cells: &mut [Slot], arena: &mut Arena) {
        match (self.loosely, self.casts.first().map(|cast| cast.to)) {
            (Some(DataType::Boolean), Some(DataType::Text { .. })) => {
                for cell in cells {
                    if let Slot::Boolean(flag) = *cell {
                        *cell = Slot::Integer(flag.into());
                    }
                }
            }
            (Some(DataType::Binary { .. }), Some(DataType::Binary { .. })) => {
                for cell in cells.iter_mut().filter(|cell| !matches!(cell, Slot::Null | Slot::Binary(_))) {
                    let text = arena.get(cell).to_string();
                    *cell = arena.store(Value::Binary(text.as_bytes()));
                }
            }
            _ => {}
        }
    }

    fn new(map: &ColumnMap, source: Option<usize>, from: Option<&Column>, destination: &Table, at: usize) -> Self {
        let column = &destination.columns[at];
        let (wanted, declared) = (map.data_type.unwrap_or(column.data_type), column.data_type);
        // The table may be stricter than the mapping, as when its SQL was edited.
        let also_declared = wanted != DataType::Any && wanted != declared && wanted.without_size() != declared;
        // A type with a size refuses all that the same type without one would.
        let is_implied = also_declared && declared.without_size() == wanted;
        let types = [(!is_implied).then_some(wanted), also_declared.then_some(declared)].into_iter().flatten();
        let numbers_itself = column.has_default && destination.primary_key == [column.name.clone()];
        Self {
            name: column.name.clone(),
            source,
            constant: if let Feed::Constant(constant) = &map.feed { constant.clone() } else { String::new() },
            loosely: from.filter(|from| from.typing == Typing::PerValue).map(|from| from.data_type),
            transforms: map.transforms.clone(),
            conventions: map.conventions,
            casts: types.map(|to| Cast { to, conventions: map.conventions }).collect(),
            limits: column.limits.clone(),
            takes_long_numbers: [wanted, declared] == [DataType::Numeric; 2]
                && map.conventions.decimal_mark != Some(DecimalMark::Comma)
                && column.limits.iter().any(|limit| matches!(limit, Limit::Digits { .. })),
            type_name: column.native.clone().unwrap_or_else(|| declared.to_string()),
            not_null: map.not_null || (column.not_null && !numbers_itself),
        }
    }
}
