//! Holds what a destination has stored against the rows that were sent to it.

use super::compare::{Compared, Comparison, Fingerprints, Replay, Side, Total};
use crate::catalog::Table;
use crate::connect::options::{KEEP_IDENTITY, KEEP_NULLS};
use crate::connect::{Deliver, Depth, Endpoint, Flow, Options, Rows, Selection, Source};
use crate::data::{Batch, Cancel, Column, DataType, Result, Typing, names};
use crate::transform::{ColumnMap, Mapper};

pub struct ReadBack {
    comparison: Comparison,
    sent: Fingerprints,
    pub table: String,
}

/// One table's way to its destination.
#[derive(Clone, Copy)]
pub struct Passage<'a> {
    pub ends: [&'a Endpoint; 2],
    pub source: &'a Table,
    pub destination: &'a Table,
    pub maps: &'a [ColumnMap],
    pub mapper: &'a Mapper,
}

impl Passage<'_> {
    /// Compares mapped batches with those that the destination's table gives.
    pub fn comparison(self) -> Comparison {
        let ([from, to], mut comparison) = (self.ends, Comparison::default());
        let finder = names::Finder::new(self.destination.column_names());
        for (at, (map, feed)) in self.maps.iter().zip(self.mapper.sources()).enumerate() {
            let Some(place) = finder.find(&map.to) else { continue };
            let stored = &self.destination.columns[place];
            let is_servers_own = (stored.identity && !to.options.flag(&KEEP_IDENTITY))
                || (stored.has_default && !to.options.flag(&KEEP_NULLS));
            if is_servers_own {
                continue;
            }
            let carried = feed.filter(|_| map.transforms.is_empty()).map(|at| self.source.columns[at].clone());
            let sent = match map.data_type.filter(|mapped| *mapped != DataType::Any) {
                Some(data_type) => Column { data_type, ..Column::default() },
                None => carried.unwrap_or_default(),
            };
            let typing = if to.capabilities().typed { stored.typing } else { Typing::Spelled };
            let mut sides = [
                Compared::new(at, &sent, None, from),
                Compared::new(place, &Column { typing, ..stored.clone() }, None, to),
            ];
            // What is written into a text file has a decimal point, unless its options say otherwise.
            sides[1].conventions.decimal_mark.get_or_insert(crate::data::DecimalMark::Point);
            comparison.add_column(&stored.name, &sides, self.destination.primary_key.contains(&stored.name));
        }
        comparison
    }
}

impl ReadBack {
    pub fn new(passage: Passage, allows_more: bool) -> Self {
        let mut comparison = passage.comparison();
        comparison.allows_more = allows_more;
        Self { comparison, sent: Fingerprints::default(), table: passage.destination.name.clone() }
    }

    /// Takes a batch that has been mapped.
    pub fn note(&mut self, batch: &Batch) -> Result<()> {
        self.comparison.note(Side::Source, batch, &mut self.sent)
    }

    /// `again` gives the mapped rows once more, to show those that are missing.
    pub fn check(self, stored: &mut dyn Source, options: Options, again: Replay, cancel: &Cancel) -> Result<Receipt> {
        let total = self.sent.total;
        let selection = Selection::new(Rows::Table(self.table), options);
        let selection = selection.pinned(&stored.describe(&selection, Depth::Whole, cancel)?);
        let mut read = |deliver: Deliver| stored.read(&selection, cancel, deliver).map(drop);
        let prints = [self.sent, self.comparison.fingerprints(Side::Destination, &mut read)?];
        self.comparison.conclude(prints, [again, &mut read])?.require_same()?;
        Ok(Receipt { comparison: self.comparison, total })
    }
}

/// What a source's rows came to when they were found equal.
pub struct Receipt {
    comparison: Comparison,
    total: Total,
}

impl Receipt {
    pub fn still_holds(&self, source: Replay) -> Result<bool> {
        Ok(self.comparison.fingerprints(Side::Source, source)?.total == self.total)
    }
}

/// Reads a source through a mapper.
pub fn read_mapped(
    source: &mut dyn Source,
    selection: &Selection,
    mapper: &Mapper,
    cancel: &Cancel,
    deliver: Deliver,
) -> Result<()> {
    let mut map = |batch: &mut Batch| -> Result<Flow> {
        mapper.apply(batch);
        deliver(batch)
    };
    source.read(selection, cancel, &mut map).map(drop)
}
