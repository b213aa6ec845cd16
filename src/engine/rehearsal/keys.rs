//! Unique and foreign keys, in bounded memory. A first reading sorts a fingerprint of every key, the destination's too,
//! and keeps only those that clash or lack a parent. If there are any, a second reading judges their rows in order.

use twox_hash::XxHash3_128;

use super::Rehearsal;
use crate::blueprint::{Graph, listed};
use crate::catalog::{Inventory, ObjectKind, Shape};
use crate::connect::{Flow, Mode, Options, Role, Rows, Selection};
use crate::data::{Batch, Cancel, Cast, Conventions, DataType, Problem, Result, Value, names};
use crate::engine::Sources;
use crate::engine::compare::{Fingerprints, encode};
use crate::engine::sieve::BadRows;
use crate::stream::unwritable;

/// The low bits of a fingerprint.
const IS_FOREIGN: u64 = 0b10;
/// While sorting, the key is the source's. In a suspect, no row has taken the key yet.
const IS_NEW: u64 = 0b01;

struct Part {
    /// In the mapped batches.
    at: usize,
    name: String,
    data_type: DataType,
    ignores_case: bool,
    is_padded: bool,
}

struct Key {
    parts: Vec<Part>,
    /// The table whose rows count, and its columns.
    stored: Option<(String, Vec<String>)>,
    is_foreign: bool,
    /// NULL is a value like any other.
    counts_nulls: bool,
}

pub struct Keys {
    all: Vec<Key>,
    table: String,
    /// Until the suspects are known.
    prints: Option<Fingerprints>,
    /// In order.
    suspects: Vec<u64>,
}

impl Key {
    /// Nothing if a NULL exempts the row.
    fn print<'a>(&self, number: usize, value: impl Fn(usize) -> Value<'a>, bytes: &mut Vec<u8>) -> Option<u64> {
        bytes.clear();
        for (at, part) in self.parts.iter().enumerate() {
            match value(at) {
                Value::Null if !self.counts_nulls => return None,
                Value::Text(text) if part.ignores_case => {
                    encode(Value::Text(&text.trim_end_matches(' ').to_lowercase()), part.data_type, true, bytes)
                }
                Value::Text(text) if part.is_padded => {
                    encode(Value::Text(text.trim_end_matches(' ')), part.data_type, true, bytes)
                }
                value => encode(value, part.data_type, true, bytes),
            }
        }
        Some(
            (XxHash3_128::oneshot_with_seed(number as u64, bytes) as u64) << 2
                | if self.is_foreign { IS_FOREIGN } else { 0 },
        )
    }

    fn problem(&self, table: &str, batch: &Batch, row: usize) -> Problem {
        let values = Vec::from_iter(self.parts.iter().map(|part| batch.get(row, part.at).cited())).join(", ");
        let problem = match self.stored.as_ref().filter(|_| self.is_foreign) {
            Some((parent, _)) => Problem::value(format!("{values} is not a key of {parent}"))
                .fix(format!("Copy the missing rows of {parent} too, or correct the value.")),
            None => Problem::value(format!("{values} is already in {table}"))
                .fix("Remove the duplicate, or use the mode upsert to update such rows."),
        };
        problem
            .at(batch.position_of(row))
            .in_column(&Vec::from_iter(self.parts.iter().map(|part| part.name.as_str())).join(", "))
    }
}

impl Keys {
    /// With the rules of the table that are not among them. `columns` are those of the mapped batches.
    pub fn of(copy: &Rehearsal, columns: &[String], inventory: &Inventory) -> (Self, Vec<String>) {
        let (table, mut untried) = (&copy.table, Vec::new());
        let mut keys = Self {
            all: Vec::new(),
            table: table.name.clone(),
            prints: Some(Fingerprints::default()),
            suspects: Vec::new(),
        };
        let Some(dialect) = copy.to.provider.databases().map(|found| found.definitions()) else {
            return (keys, untried);
        };
        let (graph, is_upsert) = (Graph::new(inventory.objects.clone()), copy.mode == Mode::Upsert);
        let name_of = |at: usize| listed(dialect, &graph.objects[at].schema, &graph.objects[at].name);
        let tables = || graph.all().filter(|at| copy.is_kept && graph.objects[*at].table().is_some());
        let there = tables()
            .find(|at| name_of(*at) == table.name)
            .or_else(|| tables().find(|at| names::same(&name_of(*at), &table.name)));
        let ignores_case = |owner: Option<usize>, name: &String| match owner.and_then(|at| graph.objects[at].table()) {
            Some(shape) => shape.collated.iter().any(|collated| names::same(collated, name)),
            None => dialect.exact_collation("").is_some(),
        };
        // A column that is not mapped gets a value that is not known here.
        let key = |own: &[String], owner: Option<usize>, theirs: &[String]| {
            let part = |(name, counterpart): (&String, &String)| {
                let at = columns.iter().position(|mapped| names::same(mapped, name))?;
                let column = table.columns.iter().find(|column| column.name == columns[at])?;
                let (data_type, is_padded) = (column.data_type.without_size(), column.is_padded());
                Some(Part {
                    at,
                    name: columns[at].clone(),
                    data_type,
                    is_padded,
                    ignores_case: ignores_case(owner, counterpart),
                })
            };
            let parts =
                own.iter().zip(theirs).map(part).collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty())?;
            Some(Key {
                parts,
                stored: owner.map(|at| (name_of(at), theirs.to_vec())),
                is_foreign: false,
                counts_nulls: false,
            })
        };
        let unique = |names: &[String]| {
            let key = key(names, there, names)?;
            Some(Key {
                stored: key.stored.filter(|_| copy.mode == Mode::Append),
                counts_nulls: dialect.habits().counts_nulls,
                ..key
            })
        };
        let is_matched_on = |names: &[String]| copy.maps.iter().all(|map| map.key == names.contains(&map.to));
        let Some(at) = there else {
            let indexes = table.indexes.iter().filter(|index| index.unique).map(|index| &index.columns);
            keys.all.extend(
                [&table.primary_key]
                    .into_iter()
                    .chain(indexes)
                    .filter(|names| !(is_upsert && is_matched_on(names)))
                    .filter_map(|names| unique(names)),
            );
            return (keys, untried);
        };
        for part in graph.parts(at).iter().copied() {
            match (&graph.objects[part].shape, graph.objects[part].kind) {
                (Shape::Key(shape), _) if shape.is_unique => {
                    let names: Vec<String> = shape.columns.iter().map(|(name, _)| name.clone()).collect();
                    match is_upsert {
                        true if is_matched_on(&names) => {}
                        false if shape.condition.is_none() => keys.all.extend(unique(&names)),
                        _ => untried.push(graph.label(part)),
                    }
                }
                (Shape::Foreign(shape), _) => {
                    let is_settled =
                        |parent: &usize| !copy.loaded.iter().any(|name| names::same(name, &name_of(*parent)));
                    match graph.position(&shape.parent).filter(is_settled) {
                        None => untried.push(graph.label(part)),
                        parent => keys.all.extend(
                            key(&shape.columns, parent, &shape.parent_columns)
                                .map(|key| Key { is_foreign: true, ..key }),
                        ),
                    }
                }
                (Shape::Native, ObjectKind::Index)
                    if graph.objects[part].text().to_uppercase().contains(" UNIQUE ") =>
                {
                    untried.push(graph.label(part))
                }
                (_, ObjectKind::Check | ObjectKind::Trigger)
                | (Shape::Native, ObjectKind::Key | ObjectKind::ForeignKey) => untried.push(graph.label(part)),
                _ => {}
            }
        }
        (keys, untried)
    }

    /// Adds to `bad` only in the second reading.
    pub fn see(&mut self, batch: &Batch, bad: &mut BadRows) -> Result<()> {
        let (mut bytes, mut claimed) = (Vec::new(), Vec::new());
        for row in (0..batch.rows()).filter(|_| !self.all.is_empty()) {
            for (number, key) in self.all.iter().enumerate() {
                let print = key.print(number, |at| batch.get(row, key.parts[at].at), &mut bytes);
                match (print.filter(|_| !bad.contains_key(&row)), &mut self.prints) {
                    (None, _) => {}
                    (Some(print), Some(prints)) => prints.add((print | IS_NEW).into()).map_err(unwritable)?,
                    (Some(print), None) => {
                        match self.suspects.binary_search_by_key(&print, |suspect| suspect & !IS_NEW) {
                            Ok(at) if self.suspects[at] & IS_NEW != 0 => claimed.push(at),
                            Ok(_) => drop(bad.insert(row, key.problem(&self.table, batch, row))),
                            Err(_) => {}
                        }
                    }
                }
            }
            claimed.drain(..).filter(|_| !bad.contains_key(&row)).for_each(|at| self.suspects[at] &= !IS_NEW);
        }
        Ok(())
    }

    /// Ends the first reading. Returns whether a second is needed.
    pub fn find_suspects(&mut self, copy: &Rehearsal, sources: &Sources, cancel: &Cancel) -> Result<bool> {
        let Some(mut prints) = self.prints.take().filter(|prints| prints.total.rows > 0) else { return Ok(false) };
        for (number, key) in self.all.iter().enumerate() {
            let (Some((table, columns)), Some(dialect)) = (&key.stored, copy.to.provider.dialect()) else { continue };
            let sql = format!(
                "SELECT {} FROM {}",
                dialect.quote_all(&mut columns.iter().map(String::as_str)),
                dialect.quote_table(table)
            );
            let mut bytes = Vec::new();
            let mut note = |batch: &mut Batch| {
                for (cells, part) in batch.columns.iter_mut().zip(&key.parts) {
                    Cast { to: part.data_type, conventions: Conventions::default() }.apply(
                        cells,
                        &mut batch.arena,
                        &mut |_, _, _| {},
                    );
                }
                let mut all =
                    (0..batch.rows()).filter_map(|row| key.print(number, |at| batch.get(row, at), &mut bytes));
                all.try_for_each(|print| prints.add(print.into())).map(Flow::Continue).map_err(unwritable)
            };
            let selection = Selection::new(Rows::query(&sql), Options::default());
            sources.with(&copy.to, cancel, |stored| {
                stored
                    .read(&selection, cancel, &mut note)
                    .map_err(|problem| problem.about(copy.to.table_label(Role::Destination, table)))
            })?;
        }
        // A key of the destination's comes just before the same key of the source's.
        let mut previous = None;
        let mut judge = |print: u128| {
            let (print, key) = (print as u64, print as u64 & !IS_NEW);
            let before = previous.replace(print).filter(|before| before & !IS_NEW == key);
            let suspect = if print & IS_FOREIGN == 0 { before } else { before.is_none().then_some(key) };
            let is_known = self.suspects.last().is_some_and(|last| last & !IS_NEW == key);
            self.suspects.extend(suspect.filter(|_| print & IS_NEW != 0 && !is_known));
        };
        prints.in_order(&mut judge).map_err(unwritable)?;
        Ok(!self.suspects.is_empty())
    }
}
