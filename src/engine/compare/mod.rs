//! Compares two sets of rows, whatever their order and their providers.

mod fingerprints;
mod reading;

use twox_hash::XxHash3_128;

pub use fingerprints::{Fingerprints, Total};
pub use reading::{Compared, encode};

use crate::connect::{Deliver, Flow};
use crate::data::{Batch, Cast, OwnedValue, Problem, Result, Value, show};
use crate::stream::unwritable;

const EXAMPLES: usize = 10;
/// The top of a row's fingerprint comes from its key, so that the examples of both sides are of the same keys.
const KEY_BITS: u128 = !(u128::MAX >> 32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Source,
    Destination,
}

/// Reads one side from its start.
pub type Replay<'a> = &'a mut dyn FnMut(Deliver) -> Result<()>;

struct Pair {
    name: String,
    at: [usize; 2],
    casts: [Cast; 2],
    by_instant: bool,
    is_padded: bool,
    is_key: bool,
}

#[derive(Default)]
pub struct Comparison {
    pairs: Vec<Pair>,
    /// The destination may have more rows, as after an append.
    pub allows_more: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    /// Of the source, and of the destination.
    pub rows: [u64; 2],
    pub unmatched: [u64; 2],
    /// Some of the rows that differ.
    pub examples: Vec<String>,
}

struct Example {
    print: u128,
    place: String,
    values: Vec<OwnedValue>,
}

impl Findings {
    pub fn is_same(&self) -> bool {
        self.unmatched == [0, 0]
    }

    pub fn summary(&self) -> String {
        let [source, destination] = self.rows.map(|rows| show::counted(rows, "row"));
        let [lacking, extra] = self.unmatched.map(show::count);
        if self.is_same() {
            return format!("{source}, all equal");
        }
        format!(
            "the source has {source}, {lacking} without a match; the destination has {destination}, {extra} without one"
        )
    }

    pub fn require_same(self) -> Result<()> {
        let differs = || Problem::value(format!("the rows differ: {}", self.summary())).showing(self.examples.clone());
        if self.is_same() { Ok(()) } else { Err(differs()) }
    }
}

impl Comparison {
    pub fn add_column(&mut self, name: &str, sides: &[Compared; 2], is_key: bool) {
        let (at, by_instant) = (sides.each_ref().map(|side| side.at), sides.iter().any(|side| side.lacks_offset));
        let is_padded = sides.iter().any(|side| side.is_padded);
        self.pairs.push(Pair {
            is_padded,
            name: name.to_owned(),
            at,
            casts: reading::casts(sides),
            by_instant,
            is_key,
        });
    }

    /// Gives each row's fingerprint with the batch as it is compared. A value that a cast refuses counts as it is.
    fn each_row(
        &self,
        side: Side,
        batch: &Batch,
        mut take: impl FnMut(u128, &Batch, usize) -> Result<()>,
    ) -> Result<()> {
        let mut cast = Batch { arena: batch.arena.clone(), ..Batch::default() };
        for pair in &self.pairs {
            let mut cells = batch.columns[pair.at[side as usize]].clone();
            pair.casts[side as usize].apply(&mut cells, &mut cast.arena, &mut |_, _, _| {});
            cast.columns.push(cells);
        }
        let (mut all, mut key) = (Vec::new(), Vec::new());
        for row in 0..batch.rows() {
            all.clear();
            key.clear();
            for (at, pair) in self.pairs.iter().enumerate() {
                let start = all.len();
                let value = match cast.get(row, at) {
                    Value::Text(text) if pair.is_padded => Value::Text(text.trim_end_matches(' ')),
                    value => value,
                };
                reading::encode(value, pair.casts[0].to, pair.by_instant, &mut all);
                if pair.is_key {
                    key.extend_from_slice(&all[start..]);
                }
            }
            take(XxHash3_128::oneshot(&key) & KEY_BITS | XxHash3_128::oneshot(&all) & !KEY_BITS, &cast, row)?;
        }
        Ok(())
    }

    pub fn note(&self, side: Side, batch: &Batch, prints: &mut Fingerprints) -> Result<()> {
        self.each_row(side, batch, |print, _, _| {
            prints.add(print).map_err(|error| unwritable(error).about("a temporary file"))
        })
    }

    pub fn fingerprints(&self, side: Side, replay: Replay) -> Result<Fingerprints> {
        let mut prints = Fingerprints::default();
        replay(&mut |batch| self.note(side, batch, &mut prints).map(Flow::Continue)).map(|()| prints)
    }

    /// The sides are read again only if they differ.
    pub fn conclude(&self, prints: [Fingerprints; 2], [source, destination]: [Replay; 2]) -> Result<Findings> {
        let rows = prints.each_ref().map(|side| side.total.rows);
        let [lacking, mut extra] = Fingerprints::unmatched(prints, EXAMPLES).map_err(unwritable)?;
        let own = self.find(Side::Source, lacking.examples, source)?;
        if self.allows_more {
            extra = Default::default();
        }
        let mut others = self.find(Side::Destination, extra.examples, destination)?;
        let mut examples = Vec::new();
        for row in own {
            let has_its_key = |other: &Example| {
                self.pairs.iter().any(|pair| pair.is_key) && (row.print ^ other.print) & KEY_BITS == 0
            };
            examples.push(match others.iter().position(has_its_key) {
                Some(at) => self.changed(&row, &others.remove(at)),
                None => self.alone(&row, "source"),
            });
        }
        examples.extend(others.iter().map(|row| self.alone(row, "destination")));
        Ok(Findings { rows, unmatched: [lacking.count, extra.count], examples })
    }

    fn find(&self, side: Side, mut wanted: Vec<u128>, replay: Replay) -> Result<Vec<Example>> {
        let mut found = Vec::new();
        if wanted.is_empty() {
            return Ok(found);
        }
        replay(&mut |batch| {
            self.each_row(side, batch, |print, cast, row| {
                if let Some(at) = wanted.iter().position(|known| *known == print) {
                    wanted.swap_remove(at);
                    let values = (0..self.pairs.len()).map(|column| cast.get(row, column).owned()).collect();
                    found.push(Example { print, place: batch.position_of(row), values });
                }
                Ok(())
            })
            .map(Flow::Continue)
        })?;
        Ok(found)
    }

    fn listed(&self, row: &Example, wanted: fn(&Pair) -> bool) -> String {
        let cells = self.pairs.iter().zip(&row.values).filter(|(pair, _)| wanted(pair));
        cells.map(|(pair, value)| format!("{}={}", pair.name, shown(value.view(), 0))).collect::<Vec<_>>().join(", ")
    }

    fn alone(&self, row: &Example, side: &str) -> String {
        show::clip(&format!("only in the {side}, {}: {}", row.place, self.listed(row, |_| true)), 400)
    }

    fn changed(&self, row: &Example, other: &Example) -> String {
        let change = |(pair, (old, new)): (&Pair, (&OwnedValue, &OwnedValue))| {
            let [(old, one), (new, another)] = [old, new].map(|value| {
                let mut bytes = Vec::new();
                reading::encode(value.view(), pair.casts[0].to, pair.by_instant, &mut bytes);
                (value.view(), bytes)
            });
            let shared = old.to_string().chars().zip(new.to_string().chars()).take_while(|(a, b)| a == b).count();
            (one != another).then(|| {
                format!(
                    "{} is {} in the source and {} in the destination",
                    pair.name,
                    shown(old, shared),
                    shown(new, shared)
                )
            })
        };
        let changes: Vec<String> =
            self.pairs.iter().zip(row.values.iter().zip(&other.values)).filter_map(change).collect();
        format!("{}: {}", self.listed(row, |pair| pair.is_key), changes.join("; "))
    }
}

/// A long value is shown from shortly before its `shared` first characters end.
fn shown(value: Value, shared: usize) -> String {
    let skipped = if shared > 36 { shared - 12 } else { 0 };
    let text = format!(
        "{}{}",
        if skipped > 0 { "…" } else { "" },
        String::from_iter(value.to_string().chars().skip(skipped).take(60))
    );
    match value {
        Value::Null => "NULL".to_owned(),
        Value::Text(_) => show::quoted(&text),
        _ => show::clip(&text, 48),
    }
}
