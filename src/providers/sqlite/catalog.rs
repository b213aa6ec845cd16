use std::collections::HashMap;

use rusqlite::{Connection, Params, Result, Row};

use super::types;
use crate::catalog::{Index, Table, TableEntry};
use crate::data::{Column, Typing};

pub fn collect<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl Params,
    item: fn(&Row) -> Result<T>,
) -> Result<Vec<T>> {
    connection.prepare_cached(sql)?.query_map(parameters, item)?.collect()
}

pub fn tables(connection: &Connection) -> Result<Vec<TableEntry>> {
    let sql = "SELECT name, type = 'view' FROM pragma_table_list
               WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' AND name <> ?
               ORDER BY name COLLATE NOCASE";
    collect(connection, sql, [crate::catalog::CHECKPOINTS], |row| {
        Ok(TableEntry {
            name: row.get(0)?,
            schema: Some("main".into()),
            kind: if row.get(1)? { "view" } else { "table" },
            estimate: None,
        })
    })
}

pub fn column(name: String, declared: String) -> Column {
    let data_type = types::of_column(&declared);
    Column { data_type, native: Some(declared), ..Column::untyped(name, Typing::PerValue) }
}

/// ANY keeps values as they are only in a STRICT table. Elsewhere it is a column with no type that does.
pub fn is_any(column: &Column) -> bool {
    column.native.as_ref().is_some_and(|native| native.eq_ignore_ascii_case("ANY"))
}

/// What only the schema table tells. It has no index, so it is read once and not for each table.
#[derive(Default)]
pub struct Schema {
    version: Option<i64>,
    /// By name in lower case.
    tables: HashMap<String, Definition>,
}

#[derive(Default)]
struct Definition {
    name: String,
    sql: String,
    /// The kinds and names of its indexes and triggers.
    dependents: Vec<(String, String)>,
}

impl Schema {
    fn refresh(&mut self, connection: &Connection) -> Result<()> {
        let version = Some(connection.query_row("PRAGMA schema_version", [], |row| row.get(0))?);
        if self.version != version {
            self.tables.clear();
            let sql = "SELECT tbl_name, type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY 2, 3";
            for (table, kind, name, sql) in
                collect(connection, sql, [], |row| <(String, String, String, String)>::try_from(row))?
            {
                let known = self.tables.entry(table.to_ascii_lowercase()).or_default();
                match kind.as_str() {
                    "index" | "trigger" => known.dependents.push((kind, name)),
                    _ => (known.name, known.sql) = (name, sql),
                }
            }
            self.version = version;
        }
        Ok(())
    }

    pub fn has(&mut self, connection: &Connection, name: &str) -> Result<bool> {
        self.refresh(connection)?;
        Ok(self.tables.get(&name.to_ascii_lowercase()).is_some_and(|known| known.name == name))
    }

    pub fn describe(&mut self, connection: &Connection, name: &str) -> Result<Option<Table>> {
        self.refresh(connection)?;
        let Some((mut table, Definition { sql, dependents, .. })) =
            structure(connection, name)?.zip(self.tables.get(&name.to_ascii_lowercase()))
        else {
            return Ok(None);
        };
        let words = sql.to_uppercase();
        let has_word =
            |word| words.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '"').any(|found| found == word);
        let is_plain_index = |name: &String| table.indexes.iter().any(|index| index.name == *name);
        let uncarried = [
            (has_word("REFERENCES"), "foreign keys"),
            (has_word("DEFAULT"), "defaults"),
            (has_word("CHECK"), "checks"),
            (has_word("COLLATE"), "collations"),
            (
                dependents.iter().any(|(kind, name)| kind == "index" && !is_plain_index(name)),
                "partial and expression indexes",
            ),
            (dependents.iter().any(|(kind, _)| kind == "trigger"), "triggers"),
        ];
        table.uncarried = uncarried.into_iter().filter_map(|(has, what)| has.then_some(what)).collect();
        table.dependents = dependents.iter().map(|(kind, name)| format!("{kind} {name}")).collect();
        Ok(Some(table))
    }
}

/// A table's columns, key and plain indexes.
pub fn structure(connection: &Connection, name: &str) -> Result<Option<Table>> {
    let sql = "SELECT name, type, \"notnull\", dflt_value IS NOT NULL, hidden > 1, pk FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1";
    let mut columns = collect(connection, sql, [name], |row| {
        let plain = column(row.get(0)?, row.get(1)?);
        Ok((
            Column { not_null: row.get(2)?, has_default: row.get(3)?, computed: row.get(4)?, ..plain },
            row.get::<_, u32>(5)?,
        ))
    })?;
    if columns.is_empty() {
        return Ok(None);
    }
    if columns.iter().any(|(column, _)| is_any(column)) {
        let sql = "SELECT strict FROM pragma_table_list(?) WHERE schema = 'main'";
        if connection.query_row(sql, [name], |row| row.get(0))? {
            columns
                .iter_mut()
                .filter(|(column, _)| is_any(column))
                .for_each(|(column, _)| column.native = Some(String::new()));
        }
    }
    let mut key: Vec<_> = columns.iter_mut().filter(|(_, place)| *place > 0).collect();
    key.sort_by_key(|(_, place)| *place);
    // A lone INTEGER key is the rowid, which numbers rows by itself.
    if let [(only, _)] = key.as_mut_slice() {
        only.identity = only.native.as_ref().is_some_and(|native| native.eq_ignore_ascii_case("INTEGER"));
        only.has_default |= only.identity;
    }
    let primary_key = key.iter().map(|(column, _)| column.name.clone()).collect();

    let columns = columns.into_iter().map(|(column, _)| column).collect();
    Ok(Some(Table {
        name: name.to_owned(),
        columns,
        primary_key,
        indexes: indexes(connection, name)?,
        parents: collect(connection, "SELECT DISTINCT \"table\" FROM pragma_foreign_key_list(?)", [name], |row| {
            row.get(0)
        })?,
        ..Table::default()
    }))
}

fn indexes(connection: &Connection, table: &str) -> Result<Vec<Index>> {
    let sql =
        "SELECT name, \"unique\", partial, origin = 'u' FROM pragma_index_list(?) WHERE origin <> 'pk' ORDER BY name";
    let listed: Vec<(String, bool, bool, bool)> = collect(connection, sql, [table], |row| row.try_into())?;
    let mut plain = Vec::new();
    for (name, unique, partial, unnamed) in &listed {
        let sql = "SELECT name FROM pragma_index_info(?) ORDER BY seqno";
        let columns: Option<Vec<String>> = collect(connection, sql, [name], |row| row.get(0))?.into_iter().collect();
        if let Some(columns) = columns.filter(|_| !partial) {
            let name = if *unnamed { format!("{table}_{}_key", columns.join("_")) } else { name.clone() };
            plain.push(Index { name, unique: *unique, columns });
        }
    }
    Ok(plain)
}
