use super::Transform;
use crate::catalog::Table;
use crate::data::{Column, Conventions, DataType, Problem, Result, names, show};

/// Where a destination column's values come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Feed {
    Name(String),
    /// Counted from 1.
    Position(usize),
    Constant(String),
}

impl Feed {
    /// Its column in the source. A constant has none.
    pub fn find(&self, source: &Table, finder: &names::Finder) -> Result<Option<usize>> {
        match self {
            Self::Constant(_) => Ok(None),
            Self::Position(position) if (1..=source.columns.len()).contains(position) => Ok(Some(position - 1)),
            Self::Position(position) => {
                let count = show::counted(source.columns.len() as u64, "column");
                Err(Problem::value(format!("there is no column {position}: the source has {count}")))
            }
            Self::Name(name) => finder.find(name).map(Some).ok_or_else(|| {
                Problem::value(format!("the source has no column {name}"))
                    .fix(names::suggest(name, source.column_names()))
            }),
        }
    }
}

/// How one destination column is filled.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnMap {
    pub to: String,
    pub feed: Feed,
    pub transforms: Vec<Transform>,
    /// Unless given: the type of the column that is there, or else the one that the values have.
    pub data_type: Option<DataType>,
    /// The type to declare, where it is not the destination's usual one for `data_type`.
    pub native: Option<String>,
    pub not_null: bool,
    /// Part of a new table's primary key, and of what an upsert matches on.
    pub key: bool,
    /// A new table numbers further rows in this column.
    pub identity: bool,
    pub conventions: Conventions,
}

impl ColumnMap {
    pub fn new(to: impl Into<String>, feed: Feed) -> Self {
        let (transforms, conventions) = Default::default();
        Self {
            to: to.into(),
            feed,
            transforms,
            data_type: None,
            native: None,
            not_null: false,
            key: false,
            identity: false,
            conventions,
        }
    }
}

/// The table that these columns make.
pub fn table_for<'a>(name: &str, maps: impl Iterator<Item = &'a ColumnMap> + Clone) -> Table {
    let column = |map: &ColumnMap| Column {
        name: map.to.clone(),
        data_type: map.data_type.unwrap_or_default(),
        native: map.native.clone(),
        not_null: map.not_null,
        identity: map.identity,
        ..Column::default()
    };
    let primary_key = maps.clone().filter(|map| map.key).map(|map| map.to.clone()).collect();
    Table { name: name.to_owned(), columns: maps.map(column).collect(), primary_key, ..Table::default() }
}
