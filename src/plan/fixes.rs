//! The changes that would let a rehearsal's misfits in.

use super::{ColumnEdit, TablePlan};
use crate::catalog::Table;
use crate::connect::Endpoint;
use crate::data::{Column, DataType, Decimal, Misfit, Problem, Result, names, show};
use crate::engine::Cause;
use crate::sql::Dialect;
use crate::transform::Transform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixKind {
    Widen,
    Retype,
    Null,
    Cut,
}

#[derive(Clone, Debug, PartialEq)]
enum Change {
    Type(DataType),
    /// A column of the table that is there, and its new type in the destination's words.
    Alter(String, String),
    AllowNull,
    /// They go before the column's other transforms.
    First(Vec<Transform>),
    Last(Transform),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub kind: FixKind,
    /// "widen to nvarchar(23)"
    pub label: String,
    /// Its place in the plan.
    pub column: usize,
    change: Change,
}

impl Fix {
    /// The column of the existing table that it alters, and that column's new type.
    pub fn alteration(&self) -> Option<(String, String)> {
        if let Change::Alter(column, native) = &self.change { Some((column.clone(), native.clone())) } else { None }
    }

    pub fn apply(&self, edit: &mut ColumnEdit) {
        match &self.change {
            Change::Type(data_type) => (edit.data_type, edit.native) = (Some(*data_type), None),
            Change::Alter(..) => (edit.data_type, edit.native) = (None, None),
            Change::AllowNull => edit.not_null = Some(false),
            Change::First(transforms) => edit.transforms = [&transforms[..], &edit.transforms].concat(),
            Change::Last(transform) => edit.transforms.push(transform.clone()),
        }
    }
}

/// The least type of the same kind that holds the cause's values too.
fn wider(now: DataType, cause: &Cause) -> Option<DataType> {
    let decimal = |whole: u8, scale: u8| {
        let (whole, scale) = cause.digits.map(|(before, after)| (before.max(whole), after.max(scale)))?;
        (whole + scale <= Decimal::MAX_DIGITS).then_some(DataType::Decimal { precision: whole + scale, scale })
    };
    let found = match (cause.misfit()?, now) {
        (Misfit::TooLong(_), DataType::Text { .. }) => DataType::Text { length: Some(cause.longest) },
        (Misfit::TooLong(_), DataType::Binary { .. }) => DataType::Binary { length: Some(cause.longest) },
        (_, DataType::Integer { bits }) if bits < 64 && matches!(cause.digits, Some((..=18, 0))) => DataType::BIGINT,
        (_, DataType::Integer { bits }) => decimal((1_u64 << (bits - 1)).ilog10() as u8 + 1, 0)?,
        (_, DataType::Decimal { precision, scale }) => decimal(precision - scale, scale)?,
        (Misfit::LosesTime, DataType::Date) => DataType::DateTime { digits: None },
        _ => return None,
    };
    Some(found).filter(|found| *found != now)
}

/// A text type keeps its name for as long as every server has it in that size.
fn native_for(wider: DataType, column: &Column, dialect: &dyn Dialect) -> String {
    match (wider, DataType::split(column.native.as_deref().unwrap_or_default())) {
        (DataType::Text { length: Some(length) }, (name, size))
            if !size.is_empty() && length <= if column.is_padded() { 255 } else { 4_000 } =>
        {
            format!("{name}({length})")
        }
        _ => dialect.native_type(wider),
    }
}

/// Gives the table's column its new type, and returns the statement that does the same.
pub(super) fn alter(
    table: &mut Table,
    (name, native): &(String, String),
    destination: &Endpoint,
) -> Result<Option<String>> {
    let at = names::Finder::new(table.column_names()).find(name).ok_or_else(|| {
        Problem::usage(format!("there is no column {name} to widen")).fix(names::suggest(name, table.column_names()))
    })?;
    if table.columns[at].native.as_ref().is_some_and(|now| now.eq_ignore_ascii_case(native)) {
        return Ok(None);
    }
    let dialect = destination.provider.dialect();
    let altered = dialect.and_then(|dialect| {
        Some((dialect.alter_type(table, at, native)?, dialect.portable_type(native)?, dialect.limits(native)))
    });
    let (sql, data_type, limits) = altered.ok_or_else(|| {
        Problem::usage(format!("{name} cannot be made {native} without the risk of losing some of its settings"))
            .fix("Alter the table yourself.")
    })?;
    table.columns[at] = Column { data_type, limits, native: Some(native.clone()), ..table.columns[at].clone() };
    Ok(Some(sql))
}

impl TablePlan {
    /// The plan's column that a cause is about.
    pub fn column_of(&self, cause: &Cause) -> Option<usize> {
        let name = cause.examples[0].column.as_ref()?;
        self.columns.iter().position(|column| column.is_copied() && column.map.to == *name)
    }

    pub fn fixes(&self, cause: &Cause, destination: &Endpoint) -> Vec<Fix> {
        let Some((at, misfit)) = self.column_of(cause).zip(cause.misfit()) else { return Vec::new() };
        let (map, is_new) = (&self.columns[at].map, self.given_table().is_none());
        let Some((target, to)) = self.columns[at].target.map(|target| (target, &self.table.columns[target])) else {
            return Vec::new();
        };
        let now = if is_new { map.data_type.unwrap_or_default() } else { to.data_type };
        let dialect = destination.provider.dialect();
        let spelled =
            |portable: DataType| dialect.map_or(portable.to_string(), |dialect| dialect.native_type(portable));
        let widen = wider(now, cause).and_then(|wider| {
            if is_new {
                return Some((format!("widen to {}", spelled(wider)), Change::Type(wider)));
            }
            let native = native_for(wider, to, dialect?);
            dialect?.alter_type(self.kept_table()?, target, &native)?;
            Some((format!("widen the table's column to {native}"), Change::Alter(to.name.clone(), native)))
        });
        let retype = (is_new && now != DataType::TEXT && misfit != Misfit::Missing)
            .then(|| (format!("make the column {}", spelled(DataType::TEXT)), Change::Type(DataType::TEXT)));
        let null = match (misfit, &cause.values) {
            (Misfit::Missing, _) => {
                (is_new && !map.key).then(|| ("let the column be NULL".to_owned(), Change::AllowNull))
            }
            (Misfit::TooLong(_), _) | (_, None) => None,
            (_, Some(values)) => (!to.not_null && !map.not_null && !map.key).then(|| {
                let label =
                    format!("treat {} as NULL", show::list(values.iter().map(|value| show::quoted(value)), "and"));
                (label, Change::First(values.iter().map(|value| Transform::NullIf(value.trim().to_owned())).collect()))
            }),
        };
        let cut = match (misfit, now) {
            (Misfit::TooLong(_), DataType::Text { length: Some(length) }) => Some((
                format!("cut to {}", show::counted(length.into(), "character")),
                Transform::Substring { start: 1, length: Some(length as usize) },
            )),
            (Misfit::WrongKind, DataType::Integer { .. }) if cause.digits.is_some() => {
                Some(("round to whole numbers".to_owned(), Transform::Round(0)))
            }
            (
                Misfit::TooManyDecimals,
                DataType::Decimal { scale: kept, .. }
                | DataType::Time { digits: Some(kept) }
                | DataType::DateTime { digits: Some(kept) }
                | DataType::Zoned { digits: Some(kept) },
            ) => Some((
                format!("{} to {}", if now.is_time() { "cut" } else { "round" }, show::counted(kept.into(), "decimal")),
                Transform::Round(kept),
            )),
            (Misfit::LosesTime, _) => {
                Some(("cut off the time of day".to_owned(), Transform::FormatDate(Transform::DATE_ALONE.to_owned())))
            }
            _ => None,
        };
        let cut = cut
            .filter(|(_, transform)| !map.transforms.contains(transform))
            .map(|(label, transform)| (label, Change::Last(transform)));
        [(FixKind::Widen, widen), (FixKind::Retype, retype), (FixKind::Null, null), (FixKind::Cut, cut)]
            .into_iter()
            .filter_map(|(kind, found)| found.map(|(label, change)| Fix { kind, label, column: at, change }))
            .collect()
    }
}
