//! A file's objects. Tables, keys, relationships and plain defaults can cross to another engine, and all else is listed.

use jetdb::{ObjectType, Relationship, index_flags, index_type, relationship_flags};

use super::catalog::{Database, StoredTable};
use super::dialect::AccessDialect;
use super::unreadable;
use crate::catalog::{ForeignShape, Inventory, KeyShape, Object, ObjectKind, Shape, Table, TableShape};
use crate::data::{Column, DataType, Decimal, Result};
use crate::sql::Dialect;

const SETS_NULL: u32 = 0x2000;

fn id(table: &str) -> String {
    format!("table:{}", table.to_lowercase())
}

/// A default as standard SQL has it, if its meaning is certain.
fn default_sql(expression: &str, column: &Column) -> Option<String> {
    let expression = expression.trim_start_matches('=').trim();
    let quoted = expression
        .strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'))
        .filter(|text| !text.replace("\"\"", "").contains('"'));
    match (expression.to_lowercase().as_str(), column.data_type) {
        ("yes" | "true" | "on" | "-1" | "1", DataType::Boolean) => Some("1".to_owned()),
        ("no" | "false" | "off" | "0", DataType::Boolean) => Some("0".to_owned()),
        ("now()" | "date()" | "genguid()", _) => Some(expression.to_owned()),
        (_, DataType::Text { .. }) => quoted.map(|text| AccessDialect.text_literal(&text.replace("\"\"", "\""))),
        (_, to) => Decimal::parse(expression).filter(|_| to.is_number()).map(|_| expression.to_owned()),
    }
}

fn column_parts(owner: &Object, stored: &StoredTable, column: &Column) -> Vec<Object> {
    let (name, mut parts) = (&column.name, Vec::new());
    if column.identity {
        parts.push(owner.part(ObjectKind::Sequence, name).shaped(Shape::Identity {
            column: name.clone(),
            next: 1,
            step: 1,
        }));
    } else if let Some(expression) =
        stored.text_property(name, "DefaultValue").filter(|text| !text.eq_ignore_ascii_case("null"))
    {
        let shape = default_sql(expression, column)
            .map_or(Shape::Native, |expression| Shape::Default { column: name.clone(), expression });
        parts.push(
            owner.part(ObjectKind::Default, name).defined_as(format!("[{name}] DEFAULT {expression}")).shaped(shape),
        );
    }
    if stored.property(name, "Required") == Some(&jetdb::Value::Bool(true)) && !column.not_null {
        let rule = format!("[{name}] IS NOT NULL");
        parts.push(
            owner
                .part(ObjectKind::Check, &format!("{name} required"))
                .defined_as(&rule)
                .kept_back("Access does not hold older rows to it"),
        );
    }
    parts.extend(
        stored
            .text_property(name, "Expression")
            .map(|formula| owner.part(ObjectKind::Formula, name).defined_as(format!("[{name}] = {formula}"))),
    );
    parts
}

fn table_objects(stored: &StoredTable, table: &Table) -> Vec<Object> {
    let is_text = |column: &&Column| matches!(column.data_type, DataType::Text { .. });
    // Access compares all text without regard to case.
    let collated = table.columns.iter().filter(is_text).map(|column| column.name.clone()).collect();
    let shape = TableShape { estimate: Some(stored.definition.num_rows.into()), collated, ..TableShape::default() };
    let columns = Vec::from_iter(table.columns.iter().map(|column| format!("[{}] {}", column.name, column.data_type)))
        .join(",\n  ");
    let owner = Object::new(id(&table.name), ObjectKind::Table, &table.name);
    let mut objects =
        vec![owner.clone().defined_as(format!("[{}] (\n  {columns}\n)", table.name)).shaped(Shape::Table(shape))];
    for (index, columns) in stored.indexes() {
        let (is_primary, names) = (
            index.index_type == index_type::PRIMARY,
            Vec::from_iter(columns.iter().map(|(name, _)| format!("[{name}]"))).join(", "),
        );
        let key = KeyShape {
            is_primary,
            is_unique: is_primary || index.flags & index_flags::UNIQUE != 0,
            columns,
            condition: None,
        };
        let (kind, name, words) = if is_primary {
            (ObjectKind::Key, "", "PRIMARY KEY")
        } else {
            (ObjectKind::Index, index.name.as_str(), if key.is_unique { "UNIQUE INDEX" } else { "INDEX" })
        };
        objects.push(owner.part(kind, name).defined_as(format!("{words} ({names})")).shaped(Shape::Key(key)));
    }
    objects.extend(table.columns.iter().flat_map(|column| column_parts(&owner, stored, column)));
    for name in [""].into_iter().chain(table.column_names()) {
        let rule = stored.text_property(name, "ValidationRule");
        objects.extend(rule.map(|rule| {
            owner.part(ObjectKind::Check, name).defined_as(rule).kept_back("validation rules are not translated")
        }));
        let shape =
            |text: &str| Shape::Comment { column: (!name.is_empty()).then(|| name.to_owned()), text: text.to_owned() };
        objects.extend(
            stored
                .text_property(name, "Description")
                .map(|text| owner.part(ObjectKind::Comment, name).defined_as(text).shaped(shape(text))),
        );
    }
    objects
}

fn foreign_key(link: &Relationship) -> Object {
    let action = |flag: u32, action: &str| (link.flags & flag != 0).then(|| action.to_owned());
    let key = ForeignShape {
        columns: link.columns.iter().map(|pair| pair.from_column.clone()).collect(),
        parent: id(&link.to_table),
        parent_columns: link.columns.iter().map(|pair| pair.to_column.clone()).collect(),
        on_delete: action(relationship_flags::CASCADE_DELETE, "CASCADE")
            .or(action(SETS_NULL, "SET NULL"))
            .unwrap_or("NO ACTION".to_owned()),
        on_update: action(relationship_flags::CASCADE_UPDATE, "CASCADE").unwrap_or("NO ACTION".to_owned()),
        ..ForeignShape::default()
    };
    let text = format!(
        "FOREIGN KEY ([{}]) REFERENCES [{}] ([{}])",
        key.columns.join("], ["),
        link.to_table,
        key.parent_columns.join("], [")
    );
    let part = Object::new(id(&link.from_table), ObjectKind::Table, "")
        .part(ObjectKind::ForeignKey, &link.name)
        .defined_as(text);
    match link.has_referential_integrity() {
        true => Object { needs: vec![key.parent.clone()], ..part.shaped(Shape::Foreign(key)) },
        false => part.kept_back("Access does not enforce it"),
    }
}

pub fn of(database: &mut Database) -> Result<Inventory> {
    let (listed, mut objects) = (database.listed(), Vec::new());
    for entry in &listed {
        let stored = database.stored(&entry.name)?;
        objects.extend(table_objects(&stored, &stored.describe(&database.relationships)));
    }
    let has_ends = |link: &&Relationship| {
        [&link.from_table, &link.to_table].iter().all(|name| listed.iter().any(|table| id(&table.name) == id(name)))
    };
    objects.extend(database.relationships.iter().filter(has_ends).map(foreign_key));
    for query in jetdb::read_queries_in(&mut database.pages, &database.entries)
        .map_err(unreadable)?
        .iter()
        .filter(|query| !query.name.starts_with('~'))
    {
        let view = Object::new(format!("query:{}", query.name), ObjectKind::View, &query.name);
        objects.push(view.defined_as(jetdb::query_to_sql(query)).kept_back("Access's queries are not translated"));
    }
    for entry in database.entries.iter().filter(|entry| !entry.name.starts_with('~')) {
        let why = match entry.object_type {
            ObjectType::LinkedTable | ObjectType::LinkedOdbcTable => {
                "it only links to a table that is stored elsewhere"
            }
            ObjectType::Form | ObjectType::Report | ObjectType::Macro | ObjectType::Module => {
                "forms, reports, macros and modules run only in Access"
            }
            _ => continue,
        };
        objects.push(
            Object::new(format!("{:?}:{}", entry.object_type, entry.name), ObjectKind::Other, &entry.name)
                .kept_back(why),
        );
    }
    Ok(Inventory { product: "Access".to_owned(), objects, ..Inventory::default() })
}
