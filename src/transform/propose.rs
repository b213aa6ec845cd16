//! Fills in what a mapping leaves out. The wizard, the command line and hand-written packages all go through here.

use super::{ColumnMap, Transform};
use crate::catalog::Table;
use crate::connect::options::HEADER;
use crate::connect::{Endpoint, Options, Provider};
use crate::data::{Column, Conventions, DataType, Inference, Typing, names, show};
use crate::sql::{Offsets, Traits};

/// For each source column, the destination column of the same name, forgiving case and spacing. A source without a
/// header has no names, and goes by position if the widths agree.
pub fn pair_columns(source: &Table, options: &Options, destination: &Table, route: Route) -> Vec<Option<usize>> {
    let writable: Vec<usize> = (0..destination.columns.len()).filter(|at| !destination.columns[*at].computed).collect();
    let is_nameless = |table: &Table| table.column_names().enumerate().all(|(at, name)| name == names::positional(at));
    if (!options.flag(&HEADER) || is_nameless(destination)) && writable.len() == source.columns.len() {
        return writable.into_iter().map(Some).collect();
    }
    // Rows that were set aside from such a source have its positions as their names.
    let own: Vec<&str> = source.column_names().skip_while(|name| names::is_of_rejects(name)).collect();
    let added = source.columns.len() - own.len();
    if added > 0
        && own.len() == writable.len()
        && own.iter().enumerate().all(|(at, name)| *name == names::positional(at))
    {
        return std::iter::repeat_n(None, added).chain(writable.into_iter().map(Some)).collect();
    }
    let fitted = route.fit_names(source.column_names());
    let (in_destination, in_source) =
        (names::Finder::new(destination.column_names()), names::Finder::new(fitted.iter().map(String::as_str)));
    let mutual = |(at, name): (usize, &String)| {
        in_destination.find(name).filter(|to| in_source.find(&destination.columns[*to].name) == Some(at))
    };
    fitted.iter().enumerate().map(mutual).collect()
}

/// What the two ends mean for the choice of types.
#[derive(Clone, Copy)]
pub struct Route {
    typed: bool,
    pub same_engine: bool,
    has_native_types: bool,
    traits: &'static Traits,
    provider: Option<&'static dyn Provider>,
}

impl Route {
    pub const INTO_SCRATCH: Self =
        Self { typed: true, same_engine: false, has_native_types: true, traits: &Traits::UNLIMITED, provider: None };

    pub fn between(source: &Endpoint, destination: &Endpoint) -> Self {
        Self {
            typed: destination.provider.wants_types(&destination.options),
            same_engine: source.info().id == destination.info().id,
            has_native_types: destination.is_database(),
            traits: destination.provider.traits(&destination.options),
            provider: Some(destination.provider),
        }
    }

    /// The nearest names that the destination allows for a table's columns.
    pub fn fit_names<'a>(self, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        let fit = |name| match self.provider.and_then(Provider::dialect) {
            Some(dialect) => dialect.fit_name(name),
            None => names::shortened(name, self.traits.longest_name),
        };
        let fitted = names.map(fit).collect();
        if let Some(provider) = self.provider { provider.column_names(fitted) } else { fitted }
    }

    pub fn fit_name(self, name: &str) -> String {
        self.fit_names([name].into_iter()).remove(0)
    }

    /// The column's type, unless only its values can tell.
    fn settled_type(self, map: &ColumnMap, source: Option<&Column>, existing: Option<&Column>) -> Option<DataType> {
        let transformed = map.transforms.iter().rev().find_map(Transform::yields);
        let carried = source.filter(|source| {
            let is_declarable = source.native.is_some() && !source.native_is_local;
            let same_native = existing.map_or(is_declarable, |existing| existing.native == source.native);
            let stays = if self.has_native_types { same_native } else { source.typing == Typing::PerValue };
            self.same_engine && source.typing != Typing::Spelled && stays
        });
        let declared = |source: &Column| {
            // Where times are stored as text, digits that no value needs would only be padding.
            let is_padding = self.traits.second_digits == 9 && source.data_type.is_time();
            let declared = if is_padding { source.data_type.without_size() } else { source.data_type };
            Some(declared).filter(|declared| source.typing == Typing::Declared && !self.may_not_hold(*declared))
        };
        map.data_type
            .or((!self.typed || (carried.is_some() && map.transforms.is_empty())).then_some(DataType::Any))
            .or(existing.map(|existing| existing.data_type).filter(|declared| *declared != DataType::Any))
            .or(transformed)
            .or(source.map_or(Some(DataType::TEXT), declared))
    }

    /// Whether the destination's type for it holds only some of its values.
    fn may_not_hold(self, data_type: DataType) -> bool {
        let traits = self.traits;
        match data_type {
            DataType::Zoned { .. } if traits.offsets != Offsets::Kept => true,
            DataType::Time { digits } | DataType::DateTime { digits } | DataType::Zoned { digits } => {
                digits.unwrap_or(9) > traits.second_digits
            }
            _ => false,
        }
    }

    /// Why a column of times has to be text at the destination, if it does.
    pub fn needs_text(self, found: &Inference) -> Option<String> {
        let (traits, is_zoned) = (self.traits, matches!(found.data_type, DataType::Zoned { .. }));
        let finest = found.unusual_digits.as_ref().filter(|(digits, _)| *digits > traits.second_digits);
        let (witness, loss) = match (finest, &found.off_utc) {
            _ if !self.may_not_hold(found.data_type) => return None,
            (Some((_, witness)), _) => (witness, format!("keeps only {} digits of a second", traits.second_digits)),
            (_, Some(witness)) if is_zoned && traits.offsets != Offsets::Kept => {
                (witness, "keeps no offsets".to_owned())
            }
            _ if is_zoned && traits.offsets == Offsets::Lacking => {
                return Some(
                    "Stays text: the destination has no type for times with an offset that holds every year."
                        .to_owned(),
                );
            }
            _ => return None,
        };
        let example = show::quoted(&witness.value.view().to_string());
        Some(format!("Stays text: it has {example}, and the destination {loss}."))
    }

    /// Why a column that may hold numbers or dates is copied as text.
    pub fn text_note(self, found: &Inference, column: &str) -> Option<String> {
        let forced = self.needs_text(found).map(|why| format!("Column {column}: {why} A type for it overrides that."));
        forced.or_else(|| found.doubt_note(column))
    }

    /// The type with a length that the destination can index.
    pub fn as_key(self, data_type: DataType) -> DataType {
        let Some(most) = self.traits.longest_key else { return data_type };
        let cut = |length: Option<u32>| Some(length.map_or(most, |length| length.min(most)));
        match data_type {
            DataType::Text { length } => DataType::Text { length: cut(length) },
            DataType::Binary { length } => DataType::Binary { length: cut(length) },
            other => other,
        }
    }

    /// Whether a source's column goes on numbering rows in a new table, which has room for only one that does.
    pub fn carries_identity(self, source: &Table, column: &Column) -> bool {
        let first = source.columns.iter().find(|column| column.identity);
        let leads_key = source.primary_key.first() == Some(&column.name) || !self.traits.numbers_only_keys;
        column.identity && leads_key && (self.same_engine || first.is_some_and(|first| first.name == column.name))
    }

    /// Whether a new table's column can number its rows.
    pub fn can_number(self, map: &ColumnMap) -> bool {
        let whole = |data_type| matches!(data_type, DataType::Integer { .. });
        self.traits.identity.is_some()
            && (map.key || !self.traits.numbers_only_keys)
            && map.data_type.is_some_and(|to| whole(to) || (to == DataType::Any && map.native.is_some()))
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
        let inferred = || found.filter(|found| self.needs_text(found).is_none()).map(|found| found.data_type);
        let mut data_type = self.settled_type(map, source, existing).or_else(inferred).unwrap_or(DataType::TEXT);
        if map.key && map.data_type.is_none() && existing.is_none() {
            data_type = self.as_key(data_type);
        }
        map.data_type = Some(data_type);
        if self.same_engine && !was_typed && existing.is_none() {
            let native = source.filter(|source| !source.native_is_local).and_then(|source| source.native.clone());
            map.native = map.native.take().or(native);
        }
        map.identity &= existing.is_none() && self.can_number(map);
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
    let reads_dates = data_type.has_date()
        || has(|transform| {
            matches!(transform, Transform::FormatDate(_) | Transform::AssumeZone(_) | Transform::LocalTime(_))
        });
    (data_type.is_number(), reads_dates && !has(|transform| matches!(transform, Transform::ParseDate(_))))
}
