//! Tables and their parts, from SHOW CREATE TABLE. Indexes and foreign keys are taken out of it, to follow the rows.

use std::collections::HashMap;

use super::super::definitions::USUAL_SESSION;
use super::super::{LEXICON, MySql};
use super::{Shown, unqualified};
use crate::catalog::{ForeignShape, KeyShape, Object, ObjectKind, Phase, Shape, TableShape};
use crate::data::Result;
use crate::server::{Link, Record};
use crate::sql::tokens::Token;
use crate::sql::{Definitions, Dialect, Outline};

const TABLES: &str = "SELECT TABLE_NAME, TABLE_TYPE, TABLE_ROWS, TABLE_COMMENT FROM information_schema.TABLES
    WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE NOT IN ('VIEW', 'TEMPORARY') AND TABLE_NAME NOT LIKE '!_rowferry!_%' ESCAPE '!' ORDER BY 1";
/// MariaDB lists a default as SQL, and MySQL as its value.
const COLUMNS: &str = "SELECT TABLE_NAME, COLUMN_NAME,
        CASE WHEN VERSION() LIKE '%MariaDB%' THEN NULLIF(COLUMN_DEFAULT, 'NULL')
            WHEN COLUMN_DEFAULT IS NULL OR EXTRA LIKE '%DEFAULT_GENERATED%' OR DATA_TYPE = 'bit' THEN COLUMN_DEFAULT
            WHEN DATA_TYPE LIKE '%binary' THEN CONCAT('X', COLUMN_DEFAULT)
            ELSE CONCAT('''', REPLACE(REPLACE(COLUMN_DEFAULT, '\\\\', '\\\\\\\\'), '''', ''''''), '''') END,
        EXTRA, COALESCE(GENERATION_EXPRESSION, ''), COLLATION_NAME LIKE '%!_ci' ESCAPE '!', COLUMN_COMMENT, DATA_TYPE, PRIVILEGES LIKE '%select%'
    FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() ORDER BY ORDINAL_POSITION";

pub fn id(name: &str) -> String {
    format!("table:{name}")
}

pub fn tables(link: &mut dyn Link, database: &str) -> Result<Vec<Object>> {
    let mut columns: HashMap<String, Vec<Record>> = HashMap::new();
    link.fetch(COLUMNS, &[])?
        .into_iter()
        .for_each(|column| columns.entry(column.text(0).to_owned()).or_default().push(column));
    let mut objects = Vec::new();
    for record in link.fetch(TABLES, &[])? {
        let (name, quoted) = (record.text(0), MySql.quote(record.text(0)));
        let (kind, noun) = if record.text(1) == "SEQUENCE" {
            (ObjectKind::Sequence, "SEQUENCE")
        } else {
            (ObjectKind::Table, "TABLE")
        };
        let object = Object::new(id(name), kind, name).dropped_by(format!("DROP {noun} IF EXISTS {quoted}"));
        match Shown::ask(link, noun, name)? {
            None => objects.push(Object { is_unreadable: true, ..object }),
            Some(shown) if kind == ObjectKind::Sequence => {
                let state = link
                    .fetch(&format!("SELECT next_not_cached_value, cycle_count FROM {quoted}"), &[])?
                    .pop()
                    .unwrap_or_default();
                let fill = Some(format!("DO SETVAL({quoted}, {}, 0, {})", state.text(0), state.text(1)));
                objects.push(Object { fill, ..object.made_by(Phase::BeforeRows, shown.0.text(1)) });
            }
            Some(shown) => objects.extend(table(
                object,
                shown.0.text(1),
                &record,
                columns.get(name).map_or(&[], Vec::as_slice),
                database,
            )),
        }
    }
    Ok(objects)
}

fn table(mut table: Object, sql: &str, record: &Record, columns: &[Record], database: &str) -> Vec<Object> {
    let Some(Outline { head, items, tail }) = Outline::of(sql, LEXICON) else {
        return vec![table.kept_back("its definition cannot be read")];
    };
    let (quoted, mut parts, mut kept) = (MySql.quote(&table.name), Vec::new(), Vec::new());
    let keys: Vec<Option<Object>> = items.iter().map(|item| key(&table, item)).collect();
    // InnoDB stores the rows by the first unique key, and a column that numbers them must lead some key.
    let numbered = columns.iter().find(|column| column.text(3).contains("auto_increment")).map(|column| column.text(1));
    let leads = |key: &Object| matches!(&key.shape, Shape::Key(key) if key.is_primary && numbered.is_none_or(|name| key.columns[0].0 == name));
    let keeps_keys = !keys.iter().flatten().any(leads)
        && (numbered.is_some() || keys.iter().flatten().any(|key| key.kind == ObjectKind::Key));
    for (item, key) in items.iter().zip(keys) {
        match (key, foreign_key(&table, item, database)) {
            (_, Some(key)) => parts.push(key),
            (Some(key), _) if !keeps_keys && key.name != "PRIMARY" => {
                parts.push(key.made_by(Phase::AfterOwnRows, format!("ALTER TABLE {quoted} ADD {item}")))
            }
            (key, _) => {
                parts.extend(key.map(|key| key.defined_as(*item)));
                kept.push(if item.contains("nextval(") { unqualified(item, database) } else { (*item).to_owned() });
            }
        }
        for (name, expression) in
            Outline::clauses(item, "check", LEXICON).into_iter().filter(|_| !item.contains("NOT ENFORCED"))
        {
            let check = table
                .part(ObjectKind::Check, &name)
                .defined_as(format!("CHECK ({expression})"))
                .shaped(Shape::Check(expression));
            parts.push(Object { id: format!("{}/{}", check.id, parts.len()), ..check });
        }
    }
    let next =
        tail.split_once("AUTO_INCREMENT=").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok()).unwrap_or(1);
    for (column, item) in columns.iter().zip(&items) {
        parts.extend(column_parts(&table, column, item, next, database));
    }
    if !record.text(3).is_empty() {
        parts.push(
            table
                .part(ObjectKind::Comment, "")
                .defined_as(record.text(3))
                .shaped(Shape::Comment { column: None, text: record.text(3).to_owned() }),
        );
    }
    parts.extend(
        tail.find("PARTITION BY").map(|at| table.part(ObjectKind::Setting, "partitions").defined_as(&tail[at..])),
    );
    if record.text(1) == "SYSTEM VERSIONED" {
        parts.push(table.part(ObjectKind::Other, "history").kept_back("only its present rows are copied"));
    }
    let create = format!("{head}(\n  {}\n){tail}", kept.join(",\n  "));
    // A timestamp's default was shown in UTC.
    table.create = if create.contains(" timestamp") {
        vec!["SET time_zone = '+00:00'".to_owned(), create, USUAL_SESSION.to_owned()]
    } else {
        vec![create]
    };
    table.definition = (table.create.len() > 1).then_some(sql.to_owned());
    table.is_unreadable = columns.iter().any(|column| !column.flag(8));
    let collated = columns.iter().filter(|column| column.flag(5)).map(|column| column.text(1).to_owned()).collect();
    let is_elsewhere = ["FEDERATED", "MRG_MyISAM", "MRG_MYISAM", "CONNECT", "SPIDER"]
        .iter()
        .any(|engine| tail.starts_with(&format!(" ENGINE={engine}")));
    let rows = if is_elsewhere { crate::catalog::Holds::None } else { Default::default() };
    [vec![table.shaped(Shape::Table(TableShape { rows, estimate: record.number(2), collated, verbatim: None }))], parts]
        .concat()
}

fn column_parts(table: &Object, column: &Record, item: &str, next: i128, database: &str) -> Vec<Object> {
    let (name, extra) = (column.text(1).to_owned(), column.text(3).to_lowercase());
    let part = |kind, name: &str| table.part(kind, name).defined_as(item);
    let mut parts = Vec::new();
    parts.extend(
        extra
            .contains("auto_increment")
            .then(|| part(ObjectKind::Sequence, &name).shaped(Shape::Identity { column: name.clone(), next, step: 1 })),
    );
    parts.extend((!column.text(4).is_empty()).then(|| part(ObjectKind::Formula, &name)));
    parts.extend(extra.contains("on update").then(|| part(ObjectKind::Setting, &format!("ON UPDATE of {name}"))));
    parts.extend(
        matches!(column.text(7), "enum" | "set")
            .then(|| part(ObjectKind::Setting, &format!("list of labels of {name}"))),
    );
    parts.extend(Some(column.text(6)).filter(|text| !text.is_empty()).map(|text| {
        part(ObjectKind::Comment, &name).shaped(Shape::Comment { column: Some(name.clone()), text: text.to_owned() })
    }));
    parts.extend(column.get(2).map(|expression| {
        let default = part(ObjectKind::Default, &name)
            .shaped(Shape::Default { column: name.clone(), expression: expression.to_owned() });
        // It names its sequence's database, which changes when staged tables are moved.
        let again = format!(
            "ALTER TABLE {} ALTER {} SET DEFAULT ({})",
            MySql.quote(&table.name),
            MySql.quote(&name),
            unqualified(expression, database)
        );
        if expression.contains("nextval(") { default.made_by(Phase::Last, again) } else { default }
    }));
    parts
}

fn key(table: &Object, item: &str) -> Option<Object> {
    let Outline { head, items, .. } = Outline::of(item, LEXICON)?;
    let words: Vec<Token> = LEXICON.tokens(head).into_iter().map(|(token, _)| token).collect();
    let first =
        words.first().filter(|first| first.is(&["primary", "unique", "key", "fulltext", "spatial", "vector"]))?;
    let (is_primary, is_unique) = (first.is(&["primary"]), first.is(&["primary", "unique"]));
    let column = |item: &&str| match &LEXICON.tokens(item)[..] {
        // An index on the start of a column serves as one on all of it, but a key does not.
        [(Token::Quoted(name), _), rest @ ..] if !is_unique || rest.iter().all(|(word, _)| word.is(&["desc"])) => {
            Some((name.clone(), item.ends_with("DESC")))
        }
        _ => None,
    };
    let columns: Option<Vec<_>> = items.iter().map(column).collect();
    let shape = columns
        .filter(|_| is_unique || first.is(&["key"]))
        .map_or(Shape::Native, |columns| Shape::Key(KeyShape { is_primary, is_unique, columns, condition: None }));
    let name = words
        .iter()
        .find_map(|word| if let Token::Quoted(name) = word { Some(name.as_str()) } else { None })
        .unwrap_or("PRIMARY");
    Some(table.part(if is_unique { ObjectKind::Key } else { ObjectKind::Index }, name).shaped(shape))
}

fn foreign_key(table: &Object, item: &str, database: &str) -> Option<Object> {
    let own = Outline::of(item, LEXICON)
        .filter(|own| own.head.starts_with("CONSTRAINT") && own.head.trim_end().ends_with("FOREIGN KEY"))?;
    let (theirs, name) = (Outline::of(own.tail, LEXICON)?, LEXICON.tokens(own.head).get(1)?.0.name()?.to_owned());
    let names = |items: &[&str]| items.iter().filter_map(|item| Outline::first_name(item, LEXICON)).collect();
    let action = |event: &str| {
        let after = theirs.tail.split_once(event).map_or("", |(_, after)| after.trim_start());
        ["CASCADE", "SET NULL", "SET DEFAULT", "RESTRICT"]
            .into_iter()
            .find(|action| after.starts_with(action))
            .unwrap_or("NO ACTION")
            .to_owned()
    };
    let parent = match &LEXICON.tokens(&unqualified(theirs.head, database))[..] {
        [_, (parent, _)] => parent.name().map(id),
        _ => None,
    };
    let shape = |parent: &String| {
        let (columns, parent_columns) = (names(&own.items), names(&theirs.items));
        Shape::Foreign(ForeignShape {
            columns,
            parent: parent.clone(),
            parent_columns,
            on_delete: action("ON DELETE"),
            on_update: action("ON UPDATE"),
            ..ForeignShape::default()
        })
    };
    let quoted = MySql.quote(&table.name);
    // The rows are one moment's, and as sound as the source's.
    let create = MySql.add_unchecked(&quoted, item, "")?;
    let key = table.part(ObjectKind::ForeignKey, &name).shaped(parent.as_ref().map_or(Shape::Native, shape));
    let key = key
        .defined_as(format!("ALTER TABLE {quoted} ADD {item}"))
        .dropped_by(format!("ALTER TABLE {quoted} DROP FOREIGN KEY {}", MySql.quote(&name)));
    Some(Object { phase: Phase::AfterRows, create, needs: Vec::from_iter(parent), ..key })
}
