//! A database's objects. SQLite keeps each one's SQL as it was written, and a table's keys, defaults and checks are part of that.

use rusqlite::{Connection, Result};

use super::catalog::{collect, structure};
use super::types::SqliteDialect;
use crate::catalog::{ForeignShape, Holds, Inventory, KeyShape, Object, ObjectKind, Phase, Shape, TableShape};
use crate::sql::tokens::Lexicon;
use crate::sql::{Dialect, Outline, mentions};

const LEXICON: Lexicon = Lexicon::AnyQuotes;

fn id(name: &str) -> String {
    format!("table:{}", name.to_ascii_lowercase())
}

fn has_words(sql: &str, words: &[&str]) -> bool {
    LEXICON
        .tokens(sql)
        .windows(words.len())
        .any(|tokens| tokens.iter().zip(words).all(|((token, _), word)| token.is(&[word])))
}

pub fn inventory(connection: &Connection) -> Result<Inventory> {
    let sql = "SELECT COALESCE(l.type, s.type), s.name, s.tbl_name, s.sql FROM sqlite_schema s LEFT JOIN pragma_table_list l
        ON l.schema = 'main' AND l.name = s.name AND s.type = 'table' WHERE s.sql IS NOT NULL AND s.name NOT LIKE 'sqlite!_%' ESCAPE '!'
        AND s.tbl_name <> ? ORDER BY s.rowid";
    let listed: Vec<(String, String, String, String)> =
        collect(connection, sql, [crate::catalog::CHECKPOINTS], |row| row.try_into())?;
    let mut objects = Vec::new();
    for (kind, name, table, sql) in &listed {
        let (quoted, owner) = (SqliteDialect.quote(name), Object::new(id(table), ObjectKind::Table, table));
        let made = |object: Object, phase, noun: &str| {
            object.made_by(phase, sql).dropped_by(format!("DROP {noun} IF EXISTS {quoted}"))
        };
        match kind.as_str() {
            "view" => objects.push(
                made(Object::new(id(name), ObjectKind::View, name), Phase::Last, "VIEW")
                    .shaped(Shape::View(sql.clone())),
            ),
            "trigger" => objects.push(made(owner.part(ObjectKind::Trigger, name), Phase::Last, "TRIGGER")),
            "index" => {
                let condition = Outline::of(sql, LEXICON)
                    .and_then(|outline| Some(outline.tail[LEXICON.tokens(outline.tail).first()?.1.end..].to_owned()));
                let key =
                    KeyShape { is_unique: has_words(sql, &["create", "unique"]), condition, ..KeyShape::default() };
                objects.push(
                    owner
                        .part(ObjectKind::Index, name)
                        .made_by(Phase::AfterOwnRows, sql)
                        .shaped(key_shape(connection, name, key)?),
                );
            }
            "virtual" => {
                let is_known = connection.prepare(&format!("SELECT 1 FROM {quoted}")).is_ok();
                let table = made(owner, Phase::BeforeRows, "TABLE")
                    .shaped(Shape::Table(TableShape { rows: Holds::None, ..TableShape::default() }));
                objects.push(if is_known {
                    table
                } else {
                    Object { drop: None, ..table.kept_back("its module is not built into rowferry") }
                });
            }
            // A virtual table makes these itself, and they are given the source's rows in place of its own.
            "shadow" => {
                let whole = listed.iter().find(|(kind, whole, ..)| {
                    kind == "virtual" && name.rsplit_once('_').is_some_and(|(start, _)| start == whole)
                });
                let emptied = owner
                    .made_by(Phase::BeforeRows, format!("DELETE FROM {quoted}"))
                    .defined_as(String::new())
                    .shaped(Shape::Table(TableShape { rows: Holds::Part, ..TableShape::default() }));
                objects.push(Object { owner: whole.map(|(_, whole, ..)| id(whole)), ..emptied });
            }
            _ => objects.extend(table_objects(connection, made(owner, Phase::BeforeRows, "TABLE"), sql)?),
        }
    }
    for pragma in ["user_version", "application_id"] {
        let value: i64 = connection.query_row(&format!("PRAGMA {pragma}"), [], |row| row.get(0))?;
        objects.extend((value != 0).then(|| {
            Object::new(pragma, ObjectKind::Setting, pragma).made_by(Phase::Last, format!("PRAGMA {pragma} = {value}"))
        }));
    }
    mentions::link(&mut objects, LEXICON, "main");
    let rights = [Inventory::DROP_DATABASE, Inventory::ALONE].map(str::to_owned).into();
    Ok(Inventory {
        product: format!("SQLite {}", rusqlite::version()),
        home: "main".to_owned(),
        objects,
        rights,
        ..Inventory::default()
    })
}

/// `key` lacks only its columns.
fn key_shape(connection: &Connection, index: &str, key: KeyShape) -> Result<Shape> {
    let sql = "SELECT name, \"desc\" FROM pragma_index_xinfo(?) WHERE key ORDER BY seqno";
    let columns: Vec<(Option<String>, bool)> = collect(connection, sql, [index], |row| row.try_into())?;
    let columns = columns.into_iter().map(|(name, descends)| Some((name?, descends))).collect::<Option<_>>();
    Ok(columns.map_or(Shape::Native, |columns| Shape::Key(KeyShape { columns, ..key })))
}

fn table_objects(connection: &Connection, table: Object, sql: &str) -> Result<Vec<Object>> {
    let (name, items) = (&table.name, Outline::of(sql, LEXICON).map(|outline| outline.items).unwrap_or_default());
    let described = structure(connection, name)?.unwrap_or_default();
    let mut parts = Vec::new();
    if !described.primary_key.is_empty() {
        let key = KeyShape {
            is_primary: true,
            is_unique: true,
            columns: described.primary_key.iter().map(|name| (name.clone(), false)).collect(),
            condition: None,
        };
        parts.push((
            ObjectKind::Key,
            String::new(),
            format!("PRIMARY KEY ({})", described.primary_key.join(", ")),
            Shape::Key(key),
        ));
    }
    for index in
        collect(connection, "SELECT name FROM pragma_index_list(?) WHERE origin = 'u' ORDER BY name", [name], |row| {
            row.get::<_, String>(0)
        })?
    {
        let shape = key_shape(connection, &index, KeyShape { is_unique: true, ..KeyShape::default() })?;
        let columns = if let Shape::Key(key) = &shape {
            Vec::from_iter(key.columns.iter().map(|(name, _)| name.as_str())).join(", ")
        } else {
            String::new()
        };
        parts.push((ObjectKind::Key, String::new(), format!("UNIQUE ({columns})"), shape));
    }
    let defaults = "SELECT name, dflt_value FROM pragma_table_xinfo(?) WHERE dflt_value IS NOT NULL AND upper(dflt_value) <> 'NULL'";
    for (column, expression) in collect(connection, defaults, [name], |row| <(String, String)>::try_from(row))? {
        parts.push((
            ObjectKind::Default,
            column.clone(),
            format!("{column} DEFAULT {expression}"),
            Shape::Default { column, expression },
        ));
    }
    let mut collated = Vec::new();
    for (at, item) in items.iter().enumerate() {
        let column = described.columns.get(at);
        for (name, expression) in Outline::clauses(item, "check", LEXICON) {
            parts.push((ObjectKind::Check, name, format!("CHECK ({expression})"), Shape::Check(expression)));
        }
        parts.extend(
            column
                .filter(|column| column.computed)
                .map(|column| (ObjectKind::Formula, column.name.clone(), (*item).to_owned(), Shape::Native)),
        );
        collated.extend(
            column
                .filter(|_| has_words(item, &["collate"]) && !has_words(item, &["collate", "binary"]))
                .map(|column| column.name.clone()),
        );
    }
    parts.extend(
        defined_keys(connection, name, &items)?
            .into_iter()
            .map(|(name, text, key)| (ObjectKind::ForeignKey, name, text, Shape::Foreign(key))),
    );

    let part = |(number, (kind, name, text, shape)): (usize, (ObjectKind, String, String, Shape))| {
        let needs = Vec::from_iter(if let Shape::Foreign(key) = &shape { Some(key.parent.clone()) } else { None });
        Object {
            id: format!("{}/{number}", table.id),
            needs,
            phase: Phase::AfterRows,
            ..table.part(kind, &name).defined_as(text).shaped(shape)
        }
    };
    let mut objects: Vec<Object> = parts.into_iter().enumerate().map(part).collect();
    if let Some(column) =
        described.columns.iter().find(|column| column.identity && !has_words(sql, &["without", "rowid"]))
    {
        let last = connection
            .query_row("SELECT seq FROM sqlite_sequence WHERE name = ?", [name], |row| row.get::<_, i64>(0))
            .ok();
        let literal = SqliteDialect.text_literal(name);
        let fill = last.map(|last| format!("DELETE FROM sqlite_sequence WHERE name = {literal};\nINSERT INTO sqlite_sequence VALUES ({literal}, {last})"));
        let shape = Shape::Identity { column: column.name.clone(), next: i128::from(last.unwrap_or(0)) + 1, step: 1 };
        objects.push(Object { fill, ..table.part(ObjectKind::Sequence, &column.name).shaped(shape) });
    }
    objects.insert(0, table.shaped(Shape::Table(TableShape { collated, ..TableShape::default() })));
    Ok(objects)
}

/// Each with its name and the text that it stands in. The pragma lists them from the last that was written to the first.
/// Each with its parent's name, in the order of their definitions.
pub(super) fn foreign_keys(connection: &Connection, table: &str) -> Result<Vec<(String, ForeignShape)>> {
    let sql = "SELECT id, \"table\", \"from\", \"to\", on_delete, on_update FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq";
    type Column = (i64, String, String, Option<String>, String, String);
    let rows: Vec<Column> = collect(connection, sql, [table], |row| row.try_into())?;
    let key = |columns: &[Column]| {
        let (_, parent, _, _, on_delete, on_update) = &columns[0];
        let stated: Option<Vec<String>> = columns.iter().map(|column| column.3.clone()).collect();
        let key = ForeignShape {
            columns: columns.iter().map(|column| column.2.clone()).collect(),
            parent: id(parent),
            parent_columns: stated
                .map_or_else(|| structure(connection, parent).map(|found| found.unwrap_or_default().primary_key), Ok)?,
            on_delete: on_delete.clone(),
            on_update: on_update.clone(),
            is_deferred: false,
            may_have_orphans: false,
        };
        Ok((parent.clone(), key))
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(key).collect()
}

/// Each with its name and its text.
fn defined_keys(connection: &Connection, table: &str, items: &[&str]) -> Result<Vec<(String, String, ForeignShape)>> {
    let keys = foreign_keys(connection, table)?;
    // SQLite enforces them only on request, and cannot check one whose parent has no such key.
    let check = "SELECT DISTINCT fkid FROM pragma_foreign_key_check(?)";
    let broken =
        (!keys.is_empty()).then(|| collect(connection, check, [table], |row| row.get::<_, i64>(0)).ok()).flatten();
    let mut texts = items.iter().filter(|item| has_words(item, &["references"]));
    let defined = |(number, (_, key)): (i64, (String, ForeignShape))| {
        let text = texts.next().copied().unwrap_or_default();
        let name = match &LEXICON.tokens(text)[..] {
            [(first, _), (name, _), ..] if first.is(&["constraint"]) => name.name().unwrap_or_default().to_owned(),
            _ => String::new(),
        };
        let is_deferred = has_words(text, &["initially", "deferred"]) && !has_words(text, &["not", "deferrable"]);
        let may_have_orphans = broken.as_ref().is_none_or(|broken| broken.contains(&number));
        (name, text.to_owned(), ForeignShape { is_deferred, may_have_orphans, ..key })
    };
    Ok((0..keys.len() as i64).rev().zip(keys).map(defined).collect())
}
