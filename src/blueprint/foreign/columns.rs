//! The types of a table's columns at the destination: those of a table copy, adjusted so that keys can be made on them.

use glob::{MatchOptions, Pattern};

use super::{Foreign, listed};
use crate::blueprint::{Studier, Study};
use crate::catalog::{Holds, KeyShape, Shape, Table, TableShape};
use crate::data::{Column, DataType, Decimal, Inference, Result, names, show};
use crate::sql::Offsets;
use crate::sql::translate::{Class, Field, Relation};
use crate::transform::{ColumnMap, Feed, Route, Transform};

const SPARE_DECIMALS: u8 = 10;

pub struct PlannedColumn {
    pub map: ColumnMap,
    pub source: Column,
    pub data_type: DataType,
    /// Only the same texts may be equal in it.
    pub is_exact: bool,
    is_collated: bool,
    /// Its longest text, if its values have been read.
    longest: Option<u32>,
}

pub struct PlannedTable {
    pub columns: Vec<PlannedColumn>,
    finder: names::Finder,
}

impl PlannedTable {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.finder.find(name)
    }

    pub fn positions<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Option<Vec<usize>> {
        names.into_iter().map(|name| self.position(name)).collect()
    }
}

/// Of a text or binary type, where none stands for any.
fn length(data_type: DataType) -> Option<u32> {
    if let DataType::Text { length } | DataType::Binary { length } = data_type {
        Some(length.unwrap_or(u32::MAX))
    } else {
        None
    }
}

impl Foreign<'_, '_> {
    pub(super) fn plan_columns(&mut self, study: Studier) -> Result<()> {
        let route = Route::between(self.draft.brief.from, self.draft.brief.to);
        let is_open = |at: &usize| {
            self.draft.original.objects[*at].table().is_some() && self.draft.graph.objects[*at].obstacle.is_none()
        };
        for at in self.draft.chosen().filter(is_open).collect::<Vec<_>>() {
            let (object, keys) = (self.draft.original.objects[at].clone(), self.keys_of(at));
            let is_indexed = |column: &Column| {
                keys.iter().flat_map(|(_, key)| &key.columns).any(|(name, _)| names::same(name, &column.name))
            };
            let is_too_wide = |column: &Column| {
                length(column.data_type).zip(self.to.traits().longest_key).is_some_and(|(own, most)| own > most)
            };
            let needs_values = |table: &Table| {
                let plain = |column: &Column| ColumnMap::new(&column.name, Feed::Name(column.name.clone()));
                table.columns.iter().any(|column| {
                    route.needs_values(&plain(column), Some(column), None)
                        || (is_indexed(column) && is_too_wide(column))
                })
            };
            let found = study(&listed(self.from, &object.schema, &object.name), &needs_values)?;
            if found.table.columns.is_empty() {
                self.keep_back(at, "it has no columns");
                continue;
            }
            let shape = object.table().cloned().unwrap_or_default();
            let planned = self.plan_table(at, found, &shape, route);
            self.tables.insert(at, planned);
            self.object(at).shape =
                Shape::Table(TableShape { rows: Holds::Own, estimate: shape.estimate, ..TableShape::default() });
            self.fit_identities(at);
            keys.iter().for_each(|(part, key)| self.fit_key(at, *part, key));
        }
        // A column may refer to one that refers to another in its turn.
        for _ in 0..self.tables.len() {
            if !self.match_foreign_keys() {
                break;
            }
        }
        for at in self.tables.keys().copied().collect::<Vec<_>>() {
            let (columns, owner) = (&self.tables[&at].columns, self.draft.original.objects[at].full_name());
            let shortened = |column: &PlannedColumn| {
                let fitted =
                    length(column.data_type).filter(|fitted| Some(*fitted) < column.map.data_type.and_then(length))?;
                Some(format!(
                    "{owner}.{} gets a length of {}, so that the destination can index it.",
                    column.source.name,
                    show::count(fitted.into())
                ))
            };
            self.draft.blueprint.notes.extend(columns.iter().filter_map(shortened));
            let field = |column: &PlannedColumn| Field {
                from: column.source.name.clone(),
                to: column.map.to.clone(),
                class: self.class(column),
            };
            let relation = Relation {
                id: self.draft.graph.objects[at].id.clone(),
                quoted: self.quoted(at),
                fields: columns.iter().map(field).collect(),
            };
            self.draft.maps.insert(
                at,
                columns
                    .iter()
                    .map(|column| ColumnMap { data_type: Some(column.data_type), ..column.map.clone() })
                    .collect(),
            );
            self.relations.insert(self.key_of(at), relation);
        }
        if self.tables.values().flat_map(|table| &table.columns).any(|column| column.is_collated)
            && self.to.exact_collation("").is_none()
        {
            self.draft.blueprint.notes.push(
                "Text that the source compares without regard to case is compared exactly at the destination."
                    .to_owned(),
            );
        }
        Ok(())
    }

    pub(super) fn keys_of(&self, table: usize) -> Vec<(usize, KeyShape)> {
        let mut keys: Vec<_> = self
            .parts(table)
            .into_iter()
            .filter_map(|(at, shape)| if let Shape::Key(key) = shape { Some((at, key)) } else { None })
            .collect();
        keys.sort_by_key(|(_, key)| (!key.is_primary, !key.is_unique));
        keys
    }

    fn plan_table(
        &mut self,
        at: usize,
        Study { table, inferences }: Study,
        shape: &TableShape,
        route: Route,
    ) -> PlannedTable {
        let (finder, owner) = (names::Finder::new(table.column_names()), self.draft.original.objects[at].full_name());
        let mut columns = Vec::new();
        for (place, source) in table.columns.into_iter().enumerate() {
            let (found, label) = (inferences.get(place), format!("{owner}.{}", source.name));
            let name = self.naming.give(&format!("\0columns {at}"), &[&source.name]);
            self.naming.note(format!("column {label}"), &source.name, &name);
            let stated = self.stated_type(&label);
            let mut map = ColumnMap {
                not_null: source.not_null,
                data_type: stated,
                ..ColumnMap::new(name, Feed::Name(source.name.clone()))
            };
            self.keep_instants(&mut map, &source, found, &label);
            route.complete(&mut map, Some(&source), found, None);
            if stated.is_none() && source.data_type == DataType::Numeric {
                self.leave_room_for_decimals(&mut map, &label);
            }
            let data_type = map.data_type.unwrap_or_default();
            let fell_to_text = matches!(data_type, DataType::Text { .. })
                && !matches!(source.data_type, DataType::Text { .. } | DataType::Any);
            if let Some(found) = found.filter(|_| fell_to_text && stated.is_none()) {
                let why = route.needs_text(found).or(found.fell_to_text.then_some(found.evidence.clone()));
                self.draft.blueprint.notes.push(format!(
                    "{label}: {}",
                    why.unwrap_or("Stays text: no other type there holds all of its values.".to_owned())
                ));
            }
            let is_collated = shape.collated.iter().any(|name| finder.find(name) == Some(place));
            let longest = found
                .filter(|found| found.has_text || matches!(source.data_type, DataType::Text { .. }))
                .map(|found| found.longest as u32);
            columns.push(PlannedColumn { map, source, data_type, is_exact: !is_collated, is_collated, longest });
        }
        PlannedTable { columns, finder }
    }

    /// Where a column cannot have offsets, times that are all in UTC lose nothing without them.
    fn keep_instants(&mut self, map: &mut ColumnMap, source: &Column, found: Option<&Inference>, label: &str) {
        let (DataType::Zoned { digits }, traits) = (source.data_type, self.to.traits()) else { return };
        let fits = |found: &Inference| {
            found.off_utc.is_none()
                && found.unusual_digits.is_none()
                && matches!(found.data_type, DataType::Zoned { .. })
        };
        let is_lossless = traits.offsets == Offsets::Lacking && found.is_some_and(fits);
        if map.data_type.map_or(is_lossless, |stated| matches!(stated, DataType::DateTime { .. })) {
            map.transforms.push(Transform::LocalTime("UTC".to_owned()));
            map.data_type
                .get_or_insert(DataType::DateTime { digits: digits.map(|digits| digits.min(traits.second_digits)) });
            self.draft.blueprint.notes.push(format!("{label} holds its times in UTC, with no offset."));
        }
    }

    /// The type that today's values need would round those that are written later.
    fn leave_room_for_decimals(&mut self, map: &mut ColumnMap, label: &str) {
        let is_unbounded = !self.to.native_type(DataType::Numeric).contains('(');
        let scale = match map.data_type.filter(|_| self.to.habits().has_exact_types) {
            Some(DataType::Integer { .. } | DataType::Decimal { .. }) if is_unbounded => {
                return map.data_type = Some(DataType::Numeric);
            }
            Some(DataType::Decimal { precision: Decimal::MAX_DIGITS, scale }) => scale,
            Some(DataType::Decimal { scale, .. }) => scale.max(SPARE_DECIMALS),
            Some(DataType::Integer { .. } | DataType::Numeric) if !is_unbounded => SPARE_DECIMALS,
            _ => return,
        };
        map.data_type = Some(DataType::Decimal { precision: Decimal::MAX_DIGITS, scale });
        self.draft
            .blueprint
            .notes
            .push(format!("{label} gets {scale} decimals, since the destination has no decimal without a size."));
    }

    /// The last of the user's that is for this column.
    fn stated_type(&mut self, label: &str) -> Option<DataType> {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        let is_for_it = |wanted: &str| {
            names::same(wanted, label) || Pattern::new(wanted).is_ok_and(|pattern| pattern.matches_with(label, options))
        };
        let stated = self.draft.brief.scope.types.iter().filter(|(wanted, _)| is_for_it(wanted));
        self.draft.unused_types.retain(|wanted| !is_for_it(wanted));
        stated.map(|(_, data_type)| *data_type).next_back()
    }

    /// Only a whole number of at most 64 bits can number rows everywhere.
    fn fit_identities(&mut self, table: usize) {
        for (_, shape) in self.parts(table) {
            if let (Shape::Identity { column, next, .. }, Some(planned)) = (shape, self.tables.get_mut(&table))
                && let Some(column) = planned.position(&column).map(|at| &mut planned.columns[at])
                && matches!(column.data_type, DataType::Decimal { scale: 0, .. })
                && i64::try_from(next).is_ok()
            {
                column.data_type = DataType::BIGINT;
            }
        }
    }

    /// Gives the key's columns a length that the destination can index, if their values allow it.
    fn fit_key(&mut self, table: usize, at: usize, key: &KeyShape) {
        let (habits, usual) = (self.to.habits(), self.to.traits().longest_key);
        // A column that others refer to passes its length on, and they may share an index with more.
        let is_roomy = key.columns.len() == 1 && !key.is_primary && !self.is_referred_to(table, key);
        let Some(planned) =
            self.tables.get_mut(&table).filter(|_| key.condition.is_none() || habits.has_partial_indexes)
        else {
            return;
        };
        let Some(places) = planned.positions(key.columns.iter().map(|(name, _)| name)) else {
            return self.keep_back(at, "it is not on plain columns");
        };
        let mut lengths: Vec<Option<u32>> =
            places.iter().map(|place| length(planned.columns[*place].data_type)).collect();
        if let Some((widest, usual)) = habits.widest_index.zip(usual) {
            let width =
                |lengths: &[Option<u32>]| lengths.iter().map(|length| u64::from(length.unwrap_or(2))).sum::<u64>();
            let is_single = lengths.len() == 1;
            if width(&lengths) > widest.into() && !(is_single && lengths[0] <= Some(widest)) {
                for (length, place) in lengths.iter_mut().zip(&places).filter(|(length, _)| **length > Some(usual)) {
                    let longest = planned.columns[*place].longest.unwrap_or(0);
                    *length = Some(if longest <= usual && !is_roomy {
                        usual
                    } else {
                        longest.max(if is_single { widest } else { 0 })
                    });
                }
                if width(&lengths) > widest.into() {
                    return self.keep_back(
                        at,
                        format!("its values are wider than the {widest} characters that the destination can index"),
                    );
                }
            }
        }
        for (place, fitted) in places.into_iter().zip(lengths) {
            let column = &mut planned.columns[place];
            if let Some(fitted) = fitted.filter(|fitted| length(column.data_type) != Some(*fitted)) {
                column.data_type = column.data_type.with_size(&fitted.to_string()).unwrap_or(column.data_type);
            }
            column.map.not_null |= key.is_primary;
            column.is_exact |= key.is_unique && habits.folds_accents;
        }
    }

    /// Gives each referring column the type of the one that it refers to. Returns whether that changed any.
    fn match_foreign_keys(&mut self) -> bool {
        let mut has_changed = false;
        for table in self.tables.keys().copied().collect::<Vec<_>>() {
            for (_, shape) in self.parts(table) {
                let Shape::Foreign(key) = shape else { continue };
                let Some(parent) = self.draft.original.position(&key.parent).and_then(|at| self.tables.get(&at)) else {
                    continue;
                };
                let wanted = |name: &String| {
                    parent.position(name).map(|at| (parent.columns[at].data_type, parent.columns[at].is_exact))
                };
                for (name, wanted) in key.columns.iter().zip(key.parent_columns.iter().map(wanted).collect::<Vec<_>>())
                {
                    let Some(((data_type, is_exact), child)) = wanted.zip(self.tables.get_mut(&table)) else {
                        continue;
                    };
                    let Some(column) = child.position(name).map(|at| &mut child.columns[at]) else { continue };
                    let is_alike = std::mem::discriminant(&column.data_type) == std::mem::discriminant(&data_type);
                    let data_type =
                        if is_alike && !self.to.habits().wants_equal_key_types { column.data_type } else { data_type };
                    has_changed |= (column.data_type, column.is_exact) != (data_type, is_exact);
                    (column.data_type, column.is_exact) = (data_type, is_exact);
                }
            }
        }
        has_changed
    }

    fn class(&self, column: &PlannedColumn) -> Class {
        let native = column.source.native.as_deref().unwrap_or_default().to_lowercase();
        let name = DataType::split(&native).0;
        let is_exact = [self.from, self.to].map(|end| end.habits().has_exact_types);
        match column.data_type {
            DataType::Text { .. }
                if !matches!(column.source.data_type, DataType::Text { .. }) || column.source.native_is_local =>
            {
                Class::Opaque
            }
            DataType::Text { .. } if name.ends_with("[]") || !(name.contains("char") || name.ends_with("text")) => {
                Class::Opaque
            }
            // A text of a fixed length is compared without its padding.
            DataType::Text { .. }
                if column.is_collated || (is_exact[0] && name.contains("char") && !name.contains("var")) =>
            {
                Class::Collated
            }
            DataType::Decimal { precision: 16.., .. } | DataType::Numeric
                if !is_exact[1] && self.to.native_type(column.data_type).contains("TEXT") =>
            {
                Class::Opaque
            }
            DataType::Decimal { .. } if native.contains("text") => Class::Opaque,
            DataType::Decimal { scale: 31.., .. } | DataType::Binary { .. } | DataType::Any => Class::Opaque,
            DataType::Zoned { .. } if is_exact != [true; 2] => Class::Opaque,
            _ if !column.map.transforms.is_empty() => Class::Opaque,
            typed => Class::Typed(typed),
        }
    }
}
