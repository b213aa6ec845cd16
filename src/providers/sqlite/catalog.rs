use rusqlite::{Connection, OptionalExtension, Params, Result, Row};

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
               WHERE schema = 'main' AND type <> 'shadow' AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
               ORDER BY name COLLATE NOCASE";
    collect(connection, sql, [], |row| {
        Ok(TableEntry {
            name: row.get(0)?,
            schema: Some("main".into()),
            kind: if row.get(1)? { "view" } else { "table" },
        })
    })
}

pub fn column(name: String, declared: String) -> Column {
    let data_type = types::of_column(&declared);
    Column { data_type, native: Some(declared), ..Column::untyped(name, Typing::PerValue) }
}

pub fn describe(connection: &Connection, name: &str) -> Result<Option<Table>> {
    let sql =
        "SELECT name, coalesce(sql, '') FROM sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE";
    let found = connection.prepare_cached(sql)?.query_row([name], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
    let Some((name, definition)): Option<(String, String)> = found else { return Ok(None) };

    let sql = "SELECT name, type, \"notnull\", dflt_value IS NOT NULL, hidden > 1, pk FROM pragma_table_xinfo(?) WHERE hidden <> 1";
    let mut columns = collect(connection, sql, [&name], |row| {
        let plain = column(row.get(0)?, row.get(1)?);
        Ok((
            Column { not_null: row.get(2)?, has_default: row.get(3)?, computed: row.get(4)?, ..plain },
            row.get::<_, u32>(5)?,
        ))
    })?;
    let has_defaults = columns.iter().any(|(column, _)| column.has_default);
    let mut key: Vec<_> = columns.iter_mut().filter(|(_, place)| *place > 0).collect();
    key.sort_by_key(|(_, place)| *place);
    // A lone INTEGER key is the rowid, which numbers rows by itself.
    if let [(only, _)] = key.as_mut_slice() {
        only.has_default |= only.native.as_ref().is_some_and(|native| native.eq_ignore_ascii_case("INTEGER"));
    }
    let primary_key = key.iter().map(|(column, _)| column.name.clone()).collect();

    let sql = "SELECT type, name FROM sqlite_schema
               WHERE type IN ('index', 'trigger') AND tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL ORDER BY 1, 2";
    let dependents: Vec<(String, String)> = collect(connection, sql, [&name], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let (indexes, has_other_indexes) = indexes(connection, &name)?;
    let words = definition.to_uppercase();
    let has_word =
        |word| words.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '"').any(|found| found == word);
    let uncarried = [
        (has_word("REFERENCES"), "foreign keys"),
        (has_defaults, "defaults"),
        (has_word("CHECK"), "checks"),
        (has_word("COLLATE"), "collations"),
        (has_other_indexes, "partial and expression indexes"),
        (dependents.iter().any(|(kind, _)| kind == "trigger"), "triggers"),
    ];
    Ok(Some(Table {
        name,
        columns: columns.into_iter().map(|(column, _)| column).collect(),
        primary_key,
        indexes,
        dependents: dependents.iter().map(|(kind, name)| format!("{kind} {name}")).collect(),
        uncarried: uncarried.into_iter().filter_map(|(has, what)| has.then_some(what)).collect(),
    }))
}

/// The indexes on plain columns, and whether there are others.
fn indexes(connection: &Connection, table: &str) -> Result<(Vec<Index>, bool)> {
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
    let has_others = plain.len() < listed.len();
    Ok((plain, has_others))
}
