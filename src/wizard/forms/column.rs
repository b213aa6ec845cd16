//! The form for one column.

use super::Field;
use crate::connect::Mode;
use crate::data::{DataType, Problem, Result};
use crate::plan::{ColumnEdit, Verdict, parse_type};
use crate::transform::{Feed, Transform};
use crate::wizard::Wizard;

const READ_PATTERNS: [&str; 4] = ["%d/%m/%y", "%m/%d/%y", "%d-%m-%y", "%Y%m%d"];
const WRITE_PATTERNS: [&str; 5] = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d"];

/// The field that sets a transform. They are applied in this order.
fn field_of(transform: &Transform) -> (usize, &'static str) {
    match transform {
        Transform::NullIf(_) => (0, "null_if"),
        Transform::Trim => (0, "trim"),
        Transform::Substring { .. } => (1, "substring"),
        Transform::ParseDate(_) => (2, "parse_date"),
        Transform::AssumeZone(_) => (3, "assume_zone"),
        Transform::LocalTime(_) => (4, "local_time"),
        Transform::Round(_) => (5, "round"),
        Transform::FormatDate(_) => (6, "format_date"),
        Transform::Upper | Transform::Lower => (7, "case"),
    }
}

impl Wizard {
    pub(super) fn column_fields(&self) -> Option<Vec<Field>> {
        let (plan, destination) = (self.plan()?, self.destination()?);
        let column = plan.columns.get(self.column)?;
        let map = &column.map;
        let constant = match &map.feed {
            Feed::Constant(constant) => constant.as_str(),
            _ => "",
        };
        let constant = Field::text("constant", "Constant", constant, "A value for every row, instead of the source's.");
        if column.verdict == Verdict::Unfed {
            return Some(vec![constant]);
        }
        let mut fields = Vec::new();
        if let Some(table) = plan.given_table() {
            let names =
                table.columns.iter().filter(|column| !column.computed).map(|column| (&column.name, &column.name));
            fields.push(
                Field::choice("name", "Goes to", &map.to, names, "The table's column that it fills.")
                    .noted(plan.type_label(column, destination)),
            );
        } else {
            let data_type = map.data_type.unwrap_or_default();
            let is_chosen = column.edit.is_some_and(|at| plan.choice.edits[at].data_type.is_some());
            let base = data_type.without_size().to_string();
            let types = [("", "automatic")].into_iter().chain(DataType::names().map(|name| (name, name)));
            let note = if is_chosen {
                plan.type_label(column, destination)
            } else {
                format!("{}, as proposed", plan.type_label(column, destination))
            };
            fields.extend([
                Field::text("name", "Name", &map.to, "Its name at the destination."),
                Field::text("type", "Type", base, "Every value must fit it exactly; nothing is rounded or cut.")
                    .offering(types)
                    .noted(note),
                Field::text(
                    "size",
                    "Size",
                    data_type.size().unwrap_or_default(),
                    "Characters for text, 18,2 for a decimal, digits of a second for a time.",
                ),
            ]);
            fields.extend(destination.provider.dialect().map(|_| {
                Field::flag("nullable", "Allows NULL", !map.not_null, "Whether a row may have no value here.")
            }));
        }
        if destination.is_database() && (plan.given_table().is_none() || plan.choice.mode == Mode::Upsert) {
            fields.push(Field::flag(
                "key",
                "Key",
                map.key,
                "Part of the primary key, and of what an upsert matches on.",
            ));
        }
        if plan.given_table().is_none() && plan.route.can_number(map) {
            fields.push(Field::flag(
                "identity",
                "Identity",
                map.identity,
                "Whether the table numbers further rows here. The source's values are kept.",
            ));
        }
        let transform = |key: &str| {
            map.transforms
                .iter()
                .find(|transform| field_of(transform).1 == key)
                .map(ToString::to_string)
                .unwrap_or_default()
        };
        let argument = |key: &str| DataType::split(&transform(key)).1.to_owned();
        let patterns = |usual: &[&'static str]| {
            [("", "no")].into_iter().chain(usual.iter().map(|pattern| (*pattern, *pattern))).collect::<Vec<_>>()
        };
        fields.extend([
            Field::flag("skip", "Skip", column.verdict == Verdict::Skipped, "Leave this column out."),
            constant,
            Field::flag("trim", "Trim", !transform("trim").is_empty(), "Take spaces off both ends."),
            Field::choice(
                "case",
                "Letter case",
                &transform("case"),
                [("", "as it is"), ("upper", "UPPER"), ("lower", "lower")],
                "Change the case of letters.",
            ),
            Field::text(
                "substring",
                "Substring",
                argument("substring"),
                "Start and length, in characters from 1: 1,3 keeps the first three.",
            ),
            Field::text(
                "parse_date",
                "Read date as",
                argument("parse_date"),
                "A pattern for dates that are not recognised: %d day, %m month, %y year.",
            )
            .offering(patterns(&READ_PATTERNS)),
            Field::text(
                "format_date",
                "Write date as",
                argument("format_date"),
                "Turn a date into text: %d day, %m month, %Y year, %H:%M time.",
            )
            .offering(patterns(&WRITE_PATTERNS)),
        ]);
        let nulls = map
            .transforms
            .iter()
            .filter_map(|found| if let Transform::NullIf(text) = found { Some(text.as_str()) } else { None });
        fields.push(Field::text(
            "null_if",
            "NULL if",
            nulls.collect::<Vec<_>>().join("|"),
            "Values that stand for nothing, parted by |, such as n/a|-.",
        ));
        // Each of these is on offer only for the values that it suits.
        let read_as = column.source.map(|at| plan.inferences[at].data_type).unwrap_or_default();
        let is_local = matches!(read_as, DataType::Date | DataType::DateTime { .. });
        let has_decimals =
            read_as.size().is_some_and(|_| read_as.is_number()) || read_as == DataType::Float || read_as.is_time();
        let adjustments = [
            (
                has_decimals,
                "round",
                "Round to",
                "Decimals, or digits of a second, to keep. Times are cut, not rounded.",
                &["0", "2", "3", "6"][..],
            ),
            (
                is_local,
                "assume_zone",
                "Is in zone",
                "Give times the offset of this zone: UTC, +01:00 or Europe/Berlin.",
                &["UTC"],
            ),
            (
                matches!(read_as, DataType::Zoned { .. }),
                "local_time",
                "Local time in",
                "Drop the offset, as clocks in this zone showed it: UTC or Europe/Berlin.",
                &["UTC"],
            ),
        ];
        for (_, key, label, help, usual) in
            adjustments.into_iter().filter(|(suits, key, ..)| *suits || !transform(key).is_empty())
        {
            fields.push(Field::text(key, label, argument(key), help).offering(patterns(usual)));
        }
        Some(fields)
    }

    pub(super) fn set_column(&mut self, key: &str, value: &str) -> Result<()> {
        let Some((plan, column)) = self.plan().and_then(|plan| Some((plan, plan.columns.get(self.column)?))) else {
            return Ok(());
        };
        let (on, text) = (value == "true", Some(value.to_owned()).filter(|value| !value.is_empty()));
        let keeps_constant = column.source.is_none() && plan.given_table().is_none();
        let change: Box<dyn FnOnce(&mut ColumnEdit)> = match key {
            "name" if value.trim().is_empty() => return Err(Problem::usage("type a name")),
            "name" => Box::new(|edit| edit.to = text),
            "type" => {
                let parsed = text.map(|text| parse_type(&text, self.destination())).transpose()?;
                let (data_type, native) = parsed.map_or((None, None), |(data_type, native)| (Some(data_type), native));
                // A decimal needs a size, and the one that the values call for is the best start.
                let sized = column
                    .source
                    .map(|at| plan.inferences[at].data_type)
                    .filter(|found| Some(found.without_size()) == data_type);
                let data_type = sized.or(data_type.map(|chosen| {
                    if chosen == DataType::Numeric { DataType::Decimal { precision: 18, scale: 2 } } else { chosen }
                }));
                Box::new(move |edit| (edit.data_type, edit.native) = (data_type, native))
            }
            "size" => {
                let base = column.map.data_type.unwrap_or_default().without_size();
                let sized = format!("{base}({value})").parse()?;
                Box::new(move |edit| (edit.data_type, edit.native) = (Some(sized), None))
            }
            "nullable" => Box::new(move |edit| edit.not_null = Some(!on)),
            "key" => {
                // The keys that are shown become choices of their own, so that adding one does not drop the others.
                let keyed: Vec<usize> = (0..plan.columns.len()).filter(|at| plan.columns[*at].map.key).collect();
                keyed.into_iter().for_each(|at| self.edit_column(at, |edit| edit.key = Some(true)));
                Box::new(move |edit| edit.key = Some(on))
            }
            "identity" => Box::new(move |edit| edit.identity = Some(on)),
            "null_if" => {
                let nulls = value
                    .split('|')
                    .map(str::trim)
                    .filter(|text| !text.is_empty())
                    .map(|text| Transform::NullIf(text.to_owned()));
                Box::new(|edit| {
                    let others = edit.transforms.drain(..).filter(|old| !matches!(old, Transform::NullIf(_)));
                    edit.transforms = nulls.chain(others).collect();
                })
            }
            "skip" => Box::new(move |edit| edit.skip = on),
            "constant" => Box::new(move |edit| edit.constant = text.or(keeps_constant.then(String::new))),
            _ => {
                let spelled = match key {
                    "trim" => on.then(|| key.to_owned()),
                    "case" => text,
                    _ => text.map(|argument| format!("{key}({argument})")),
                };
                let (key, transform) = (key.to_owned(), spelled.map(|text| text.parse::<Transform>()).transpose()?);
                Box::new(move |edit| {
                    edit.transforms.retain(|old| field_of(old).1 != key);
                    let before = |new: &Transform| {
                        edit.transforms.iter().take_while(|old| field_of(old) < field_of(new)).count()
                    };
                    if let Some((at, transform)) = transform.map(|transform| (before(&transform), transform)) {
                        edit.transforms.insert(at, transform);
                    }
                })
            }
        };
        self.edit_column(self.column, change);
        Ok(())
    }
}
