//! The tables of a file, with their types and keys.

use std::collections::HashMap;

use jetdb::{
    CatalogEntry, ColumnDef, ColumnType, IndexColumnOrder, IndexDef, ObjectProperties, ObjectType, PageReader,
    Relationship, TableDef, index_flags, index_type,
};

use super::unreadable;
use crate::catalog::{self, Index, Table, TableEntry};
use crate::data::{Cancel, Column, DataType, Result};
use crate::stream::{Input, Location};

pub struct Database {
    pub pages: PageReader,
    pub entries: Vec<CatalogEntry>,
    pub relationships: Vec<Relationship>,
}

pub struct StoredTable {
    pub definition: TableDef,
    /// The types of the results of its calculated columns.
    pub calculated: HashMap<String, ColumnType>,
    /// The places of the columns that Access shows, in its order.
    pub shown: Vec<usize>,
    properties: Option<ObjectProperties>,
}

impl Database {
    pub fn open(location: &Location, cancel: &Cancel) -> Result<Self> {
        let mut pages = PageReader::open_reader(Input::unpacked(location, cancel)?.raw()).map_err(unreadable)?;
        let entries = jetdb::read_catalog(&mut pages).map_err(unreadable)?;
        let relationships = jetdb::read_relationships_in(&mut pages, &entries).map_err(unreadable)?;
        Ok(Self { pages, entries, relationships })
    }

    /// A table that a user has only hidden is still theirs.
    pub fn listed(&self) -> Vec<TableEntry> {
        let is_users = |entry: &&CatalogEntry| {
            entry.object_type == ObjectType::Table && !entry.is_system_or_hidden() && !entry.name.starts_with("~TMP")
        };
        let mut tables = Vec::from_iter(self.entries.iter().filter(is_users).map(|entry| TableEntry {
            name: entry.name.clone(),
            kind: "table",
            ..TableEntry::default()
        }));
        tables.sort_by_key(|table| table.name.to_lowercase());
        tables
    }

    pub fn stored(&mut self, table: &str) -> Result<StoredTable> {
        let entry =
            jetdb::find_table(&self.entries, &catalog::find(&self.listed(), table)?.name).map_err(unreadable)?;
        let definition = jetdb::read_table_def(&mut self.pages, &entry.name, entry.table_page).map_err(unreadable)?;
        let mut shown = Vec::from_iter((0..definition.columns.len()).filter(|at| !definition.columns[*at].is_hidden()));
        shown.sort_by_key(|at| definition.columns[*at].display_index);
        let properties = jetdb::entry_properties(entry, definition.text_encoding).ok();
        Ok(StoredTable {
            calculated: jetdb::calculated_column_types_in(&self.entries, &definition),
            definition,
            shown,
            properties,
        })
    }
}

impl StoredTable {
    /// Of a column, or with no name of the table.
    pub fn property(&self, column: &str, name: &str) -> Option<&jetdb::Value> {
        let maps = self.properties.iter().flat_map(|all| &all.maps).filter(|map| map.name == column);
        maps.flat_map(|map| &map.properties).find(|property| property.name == name).map(|property| &property.value)
    }

    pub fn text_property(&self, column: &str, name: &str) -> Option<&str> {
        if let jetdb::Value::Text(text) = self.property(column, name)? {
            Some(text.trim()).filter(|text| !text.is_empty())
        } else {
            None
        }
    }

    fn data_type(&self, column: &ColumnDef) -> DataType {
        match self.calculated.get(&column.name.to_lowercase()).unwrap_or(&column.col_type) {
            ColumnType::Boolean => DataType::Boolean,
            ColumnType::Byte | ColumnType::Int => DataType::Integer { bits: 16 },
            ColumnType::Long => DataType::Integer { bits: 32 },
            ColumnType::BigInt => DataType::BIGINT,
            ColumnType::Money => DataType::Decimal { precision: 19, scale: 4 },
            ColumnType::Numeric if column.is_calculated => DataType::Numeric,
            ColumnType::Numeric => DataType::Numeric
                .with_size(&format!("{},{}", column.precision, column.scale))
                .unwrap_or(DataType::Numeric),
            ColumnType::Float | ColumnType::Double => DataType::Float,
            ColumnType::Timestamp | ColumnType::DateTimeExtended => DataType::DateTime { digits: None },
            ColumnType::Text if !column.is_calculated => {
                DataType::Text { length: Some(self.definition.shown_size(column).max(1).into()) }
            }
            ColumnType::Text | ColumnType::Memo | ColumnType::ComplexType => DataType::TEXT,
            ColumnType::Guid => DataType::Uuid,
            _ => DataType::BINARY,
        }
    }

    /// Those that users made, each with its columns and whether they descend. Access adds others for its relationships.
    pub fn indexes(&self) -> impl Iterator<Item = (&IndexDef, Vec<(String, bool)>)> {
        let column = |number: u16| {
            self.definition.columns.iter().find(|column| {
                column.col_num == number && !column.is_hidden() && column.col_type != ColumnType::ComplexType
            })
        };
        let own = self
            .definition
            .indexes
            .iter()
            .filter(|index| index.index_type != index_type::FOREIGN_KEY && !index.columns.is_empty());
        own.filter_map(move |index| {
            let parts = index
                .columns
                .iter()
                .map(|part| Some((column(part.col_num)?.name.clone(), part.order == IndexColumnOrder::Descending)));
            Some((index, parts.collect::<Option<_>>()?))
        })
    }

    pub fn describe(&self, relationships: &[Relationship]) -> Table {
        let mut table = Table { name: self.definition.name.clone(), ..Table::default() };
        for (index, parts) in self.indexes() {
            let columns = parts.into_iter().map(|(name, _)| name).collect();
            match index.index_type {
                index_type::PRIMARY => table.primary_key = columns,
                _ => table.indexes.push(Index {
                    name: index.name.clone(),
                    unique: index.flags & index_flags::UNIQUE != 0,
                    columns,
                }),
            }
        }
        // Access lets a column be made required while old rows still lack a value, so that proves nothing.
        table.columns =
            Vec::from_iter(self.shown.iter().map(|at| &self.definition.columns[*at]).map(|column| Column {
                name: column.name.clone(),
                data_type: self.data_type(column),
                not_null: table.primary_key.contains(&column.name),
                identity: column.is_auto_number() && column.col_type == ColumnType::Long,
                ..Column::default()
            }));
        let own = relationships.iter().filter(|link| link.from_table == table.name && link.has_referential_integrity());
        table.parents = own.map(|link| link.to_table.clone()).collect();
        table.uncarried.extend((!table.parents.is_empty()).then_some("foreign keys"));
        table
    }
}
