use super::Dialect;
use crate::catalog::{Index, Table};

pub fn create_table(dialect: &dyn Dialect, table: &Table) -> String {
    let mut lines = Vec::new();
    for column in &table.columns {
        let native = column.native.clone().unwrap_or_else(|| dialect.native_type(column.data_type));
        let identity = dialect.traits().identity.filter(|_| column.identity).unwrap_or_default();
        let typed = format!("{} {native} {identity}", dialect.quote(&column.name));
        lines.push(format!("{}{}", typed.trim_end(), if column.not_null { " NOT NULL" } else { "" }));
    }
    if !table.primary_key.is_empty() {
        lines.push(format!("PRIMARY KEY ({})", dialect.quote_all(&mut table.primary_key.iter().map(String::as_str))));
    }
    let (name, options) = (dialect.quote_table(&table.name), dialect.traits().table_options);
    format!("CREATE TABLE {name} (\n  {}\n){options}", lines.join(",\n  "))
}

/// `verbs` stand before the column's name and before its type.
pub fn alter_type(
    dialect: &dyn Dialect,
    table: &Table,
    column: usize,
    native: &str,
    verbs: [&str; 2],
) -> Option<String> {
    let column = Some(&table.columns[column])
        .filter(|column| !column.identity && !column.computed && !column.native_is_local)?;
    let (table, name, [alter, to]) = (dialect.quote_table(&table.name), dialect.quote(&column.name), verbs);
    Some(format!("ALTER TABLE {table} {alter} {name} {to}{native}{}", column.restated.as_ref()?))
}

pub fn create_index(dialect: &dyn Dialect, table: &str, index: &Index) -> String {
    format!(
        "CREATE {}INDEX {} ON {} ({})",
        if index.unique { "UNIQUE " } else { "" },
        dialect.quote(&index.name),
        dialect.quote_table(table),
        dialect.quote_all(&mut index.columns.iter().map(String::as_str)),
    )
}
