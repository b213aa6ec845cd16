//! Fills in what a mapping leaves out. The wizard, the command line and hand-written packages all go through here.

use super::{ColumnMap, Transform};
use crate::catalog::Table;
use crate::connect::options::HEADER;
use crate::connect::{Endpoint, Options};
use crate::data::{Column, Conventions, DataType, Inference, Typing, names};

/// For each source column, the destination column of the same name, forgiving case and spacing. A source without a
/// header has no names, and goes by position if the widths agree.
pub fn pair_columns(source: &Table, options: &Options, destination: &Table) -> Vec<Option<usize>> {
    let writable: Vec<usize> = (0..destination.columns.len()).filter(|at| !destination.columns[*at].computed).collect();
    let is_nameless = |table: &Table| table.column_names().enumerate().all(|(at, name)| name == names::positional(at));
    if (!options.flag(&HEADER) || is_nameless(destination)) && writable.len() == source.columns.len() {
        return writable.into_iter().map(Some).collect();
    }
    let (in_destination, in_source) =
        (names::Finder::new(destination.column_names()), names::Finder::new(source.column_names()));
    let mutual =
        |(at, name)| in_destination.find(name).filter(|to| in_source.find(&destination.columns[*to].name) == Some(at));
    source.column_names().enumerate().map(mutual).collect()
}

/// What the two ends mean for the choice of types.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    typed: bool,
    same_engine: bool,
    has_native_types: bool,
}

impl Route {
    pub const INTO_SCRATCH: Self = Self { typed: true, same_engine: false, has_native_types: true };

    pub fn between(source: &Endpoint, destination: &Endpoint) -> Self {
        Self {
            typed: destination.capabilities().typed,
            same_engine: source.info().id == destination.info().id,
            has_native_types: destination.is_database(),
        }
    }

    /// The column's type, unless only its values can tell.
    fn settled_type(self, map: &ColumnMap, source: Option<&Column>, existing: Option<&Column>) -> Option<DataType> {
        let transformed = map.transforms.iter().rev().find_map(Transform::yields);
        let carried = source.filter(|source| {
            let same_native = existing.map_or(source.native.is_some(), |existing| existing.native == source.native);
            self.same_engine && source.typing == Typing::PerValue && (same_native || !self.has_native_types)
        });
        map.data_type
            .or((!self.typed || (carried.is_some() && map.transforms.is_empty())).then_some(DataType::Any))
            .or(existing.map(|existing| existing.data_type).filter(|declared| *declared != DataType::Any))
            .or(transformed)
            .or(source
                .map_or(Some(DataType::TEXT), |source| (source.typing == Typing::Declared).then_some(source.data_type)))
    }

    /// Whether the column cannot be copied rightly without looking at its values first.
    pub fn needs_values(self, map: &ColumnMap, source: Option<&Column>, existing: Option<&Column>) -> bool {
        let Some(data_type) = self.settled_type(map, source, existing) else { return true };
        let (mark, order) = conventions_used(map, data_type);
        let unknown =
            (mark && map.conventions.decimal_mark.is_none()) || (order && map.conventions.date_order.is_none());
        unknown
            && source.is_some_and(|source| {
                source.typing == Typing::Spelled || (source.typing == Typing::PerValue && map.data_type.is_none())
            })
    }

    pub fn complete(
        self,
        map: &mut ColumnMap,
        source: Option<&Column>,
        found: Option<&Inference>,
        existing: Option<&Column>,
    ) {
        let was_typed = map.data_type.is_some() || !map.transforms.is_empty();
        let data_type =
            self.settled_type(map, source, existing).or(found.map(|found| found.data_type)).unwrap_or(DataType::TEXT);
        map.data_type = Some(data_type);
        if self.same_engine && !was_typed && existing.is_none() {
            map.native = map.native.take().or(source.and_then(|source| source.native.clone()));
        }
        let (mark, order) = conventions_used(map, data_type);
        let (stated, found, has_text) = (
            map.conventions,
            found.map(|found| found.conventions).unwrap_or_default(),
            found.is_some_and(|found| found.has_text),
        );
        // Conventions are worth stating only where there is, or will be, text to read by them.
        let reads_text = has_text || source.is_some_and(|source| source.typing == Typing::Spelled);
        let known = if reads_text { stated.or(found) } else { stated };
        map.conventions = Conventions {
            decimal_mark: known.decimal_mark.filter(|_| mark),
            date_order: known.date_order.filter(|_| order),
            drop_zeros: known.drop_zeros && mark,
        };
    }
}

/// Whether the column reads numbers from text, and whether dates.
fn conventions_used(map: &ColumnMap, data_type: DataType) -> (bool, bool) {
    let has = |wanted: fn(&Transform) -> bool| map.transforms.iter().any(wanted);
    let reads_dates = data_type.has_date() || has(|transform| matches!(transform, Transform::FormatDate(_)));
    (data_type.is_number(), reads_dates && !has(|transform| matches!(transform, Transform::ParseDate(_))))
}
