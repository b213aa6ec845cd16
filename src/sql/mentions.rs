//! What an object depends on, for engines that do not say: the tables, views, routines and types that its SQL names.

use std::collections::HashMap;

use super::tokens::{Lexicon, Token};
use crate::catalog::{Object, ObjectKind};

/// Words after which a name is a table's, a routine's or a sequence's.
const BEFORE_OBJECT: [&str; 11] =
    ["from", "join", "into", "update", "table", "apply", "exec", "execute", "call", "for", "references"];
/// Words that end a list of tables.
const AFTER_TABLES: [&str; 8] = ["select", "where", "group", "order", "having", "set", "on", "values"];

/// Adds to each object's needs. `home` is the schema that an empty one stands for.
pub fn link(objects: &mut [Object], lexicon: Lexicon, home: &str) {
    let mut known: HashMap<(String, String), Vec<(String, ObjectKind)>> = HashMap::new();
    let is_named = |kind| {
        matches!(
            kind,
            ObjectKind::Table
                | ObjectKind::View
                | ObjectKind::Function
                | ObjectKind::Procedure
                | ObjectKind::Type
                | ObjectKind::Sequence
                | ObjectKind::Other
        )
    };
    let schema_of = |object: &Object| if object.schema.is_empty() { home } else { &object.schema }.to_lowercase();
    for object in objects.iter().filter(|object| object.owner.is_none() && is_named(object.kind)) {
        known
            .entry((schema_of(object), object.name.to_lowercase()))
            .or_default()
            .push((object.id.clone(), object.kind));
    }
    let has_code = |kind| {
        !matches!(kind, ObjectKind::Comment | ObjectKind::Login | ObjectKind::Permission | ObjectKind::ForeignKey)
    };
    for object in objects.iter_mut().filter(|object| has_code(object.kind)) {
        let (sql, own) = (object.create.join("\n"), [schema_of(object), home.to_lowercase()]);
        let tokens: Vec<Token> = lexicon.tokens(&sql).into_iter().map(|(token, _)| token).collect();
        let mut is_in_tables = false;
        for (at, token) in tokens.iter().enumerate() {
            is_in_tables = token.is(&["from"]) || (is_in_tables && !token.is(&AFTER_TABLES));
            let Some(name) = token.name().map(str::to_lowercase) else { continue };
            let (schemas, before) = match &tokens[..at] {
                [before @ .., schema, Token::Symbol('.')] => {
                    (Vec::from_iter(schema.name().map(str::to_lowercase)), before)
                }
                before => (own.to_vec(), before),
            };
            let opener = before.iter().rfind(|token| **token != Token::Symbol('('));
            let is_read = opener.is_some_and(|word| {
                word.is(&BEFORE_OBJECT) || word.is(&["nextval"]) || (is_in_tables && *word == Token::Symbol(','))
            });
            let is_called = tokens.get(at + 1) == Some(&Token::Symbol('('));
            let Some(found) = schemas.into_iter().find_map(|schema| known.get(&(schema, name.clone()))) else {
                continue;
            };
            // A table's own definition names other tables only in its foreign keys, which are objects of their own.
            let fits = |kind: ObjectKind| match kind {
                ObjectKind::Type => object.kind != ObjectKind::Type || at > 4,
                ObjectKind::Function => is_called,
                ObjectKind::Table => is_read && object.kind != ObjectKind::Table,
                _ => is_read,
            };
            object
                .needs
                .extend(found.iter().filter(|(id, kind)| *id != object.id && fits(*kind)).map(|(id, _)| id.clone()));
        }
        object.needs.sort();
        object.needs.dedup();
    }
}

/// Whether the SQL reaches into a database of this name.
pub fn names_database(sql: &str, lexicon: Lexicon, database: &str) -> bool {
    let is_it = |pair: &[super::tokens::Placed]| {
        pair[1].0 == Token::Symbol('.') && pair[0].0.name().is_some_and(|name| name.eq_ignore_ascii_case(database))
    };
    sql.to_lowercase().contains(&database.to_lowercase()) && lexicon.tokens(sql).windows(2).any(is_it)
}
