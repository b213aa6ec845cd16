//! Reads the objects that the SQL files beside this one describe, each as JSON, and links them by pg_depend.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::super::Postgres;
use crate::catalog::{Object, ObjectKind, Phase, Shape};
use crate::data::{Keyword, Problem, Result};
use crate::server::{Link, Record};
use crate::sql::Dialect;

const OF_DATABASE: [&str; 5] = [
    include_str!("types.sql"),
    include_str!("tables.sql"),
    include_str!("keys.sql"),
    include_str!("code.sql"),
    include_str!("about.sql"),
];
const ROLES: &str = include_str!("roles.sql");
const DEPENDENCIES: &str = "SELECT DISTINCT classid::regclass || ':' || objid, refclassid::regclass || ':' || refobjid, deptype
    FROM pg_catalog.pg_depend WHERE objid >= 16384 AND (refobjid >= 16384 OR refobjid = 2200) AND deptype IN ('n', 'a', 'i', 'e')
        AND (classid, objid) <> (refclassid, refobjid) ORDER BY 1, 2";
/// With no path to search, the server qualifies every name that it prints.
const QUALIFIED: &str = "SET LOCAL search_path = ''; SET LOCAL jit = off; SET LOCAL standard_conforming_strings = on";
const SEQUENCES_AT_ONCE: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    id: String,
    kind: String,
    schema: Option<String>,
    name: String,
    owner: Option<String>,
    /// Parted by spaces.
    needs: Option<String>,
    phase: Phase,
    create: Option<String>,
    fill: Option<String>,
    drop: Option<String>,
    definition: Option<String>,
    obstacle: Option<String>,
    shortfall: Option<String>,
    right: Option<String>,
    is_unreadable: bool,
    shape: Shape,
    /// It stands for itself, although the server takes it for an inner part of another.
    is_own_object: bool,
    /// It is of no interest unless its owner is one of the objects itself.
    is_about_owner_alone: bool,
    /// A sequence's name, and its step.
    sequence: Option<String>,
    step: i64,
    /// The column that it numbers, and the sequence's id.
    numbers: Option<(String, String)>,
}

fn rows(link: &mut dyn Link, sql: &str) -> Result<Vec<Row>> {
    let facts = "SELECT current_setting('server_version_num'), current_setting('is_superuser') = 'on'";
    let facts = link.fetch(facts, &[])?.pop().unwrap_or_default();
    let compression = if facts.number(0) >= Some(140_000) { "attcompression::text" } else { "''" };
    let sql = sql
        .replace("/* compression */ ''", compression)
        .replace("/* roles */ pg_roles", if facts.flag(1) { "pg_authid" } else { "pg_roles" });
    let records = link.fetch(&format!("{QUALIFIED};\n{sql}\nSET LOCAL search_path TO DEFAULT"), &[])?;
    let parsed = |record: &Record| {
        serde_json::from_str(record.text(0))
            .map_err(|error| Problem::source(format!("the catalog cannot be read: {error}")))
    };
    records.iter().map(parsed).collect()
}

pub fn roles(link: &mut dyn Link) -> Result<Vec<Object>> {
    Ok(linked(rows(link, ROLES)?, &[], ""))
}

pub fn objects(link: &mut dyn Link, home: &str) -> Result<Vec<Object>> {
    let mut rows = rows(link, &(OF_DATABASE.concat() + ROLES))?;
    rows.retain(|row| row.schema.as_ref().is_none_or(|schema| !schema.starts_with("pg_temp_")));
    position_sequences(link, &mut rows)?;
    Ok(linked(rows, &link.fetch(DEPENDENCIES, &[])?, home))
}

fn position_sequences(link: &mut dyn Link, rows: &mut [Row]) -> Result<()> {
    let mut sequences: Vec<&mut Row> =
        rows.iter_mut().filter(|row| row.sequence.is_some() && !row.is_unreadable).collect();
    let mut counters = HashMap::new();
    for some in sequences.chunks_mut(SEQUENCES_AT_ONCE) {
        let sql: String = some
            .iter()
            .flat_map(|row| &row.sequence)
            .map(|name| format!("SELECT last_value, is_called FROM {name};"))
            .collect();
        for (row, record) in some.iter_mut().zip(link.fetch(&sql, &[])?) {
            let (name, last, is_called) = (
                Postgres.text_literal(row.sequence.as_deref().unwrap_or_default()),
                record.number(0).unwrap_or(1_i128),
                record.flag(1),
            );
            row.fill = Some(format!("SELECT pg_catalog.setval({name}, {last}, {is_called})"));
            counters.insert(row.id.clone(), (last + if is_called { row.step.into() } else { 0 }, row.step));
        }
    }
    for row in rows {
        if let Some((column, sequence)) = row.numbers.take()
            && let Some((next, step)) = counters.get(&sequence)
        {
            row.shape = Shape::Identity { column, next: *next, step: *step };
        }
    }
    Ok(())
}

fn linked(mut rows: Vec<Row>, dependencies: &[Record], home: &str) -> Vec<Object> {
    let of_kind = |kinds: &'static str| {
        dependencies
            .iter()
            .filter(move |record| kinds.contains(record.text(2)))
            .map(|record| (record.text(0), record.text(1)))
    };
    let (mut wholes, members): (HashMap<&str, &str>, HashSet<&str>) =
        (of_kind("i").collect(), of_kind("e").map(|(member, _)| member).collect());
    for row in rows.iter().filter(|row| row.is_own_object) {
        wholes.remove(row.id.as_str());
    }
    wholes.extend(of_kind("e"));
    rows.retain(|row| !wholes.contains_key(row.id.as_str()));
    // What lies inside an object, or comes with an extension, is known by that one's id.
    let chain = |id: &str| {
        std::iter::successors(Some(id.to_owned()), |id| wholes.get(id.as_str()).map(|whole| (*whole).to_owned()))
            .take(8)
            .collect::<Vec<_>>()
    };
    let known: HashSet<String> = rows.iter().map(|row| row.id.clone()).collect();
    let resolved = |id: &str| chain(id).into_iter().find(|id| known.contains(id));
    for row in &mut rows {
        let is_inner =
            |owner: &String| row.is_about_owner_alone || chain(owner).iter().any(|id| members.contains(id.as_str()));
        row.owner = row.owner.take().map(|owner| resolved(&owner).filter(|_| !is_inner(&owner)).unwrap_or(owner));
    }
    let mut needs: HashMap<String, Vec<String>> = HashMap::new();
    for (own, other) in of_kind("na")
        .filter(|(own, _)| !members.contains(own))
        .filter_map(|(own, other)| resolved(own).zip(resolved(other)))
    {
        needs.entry(own).or_default().push(other);
    }
    let mut schemas: HashMap<String, String> = HashMap::new();
    let mut objects = Vec::new();
    // A part is in its owner's schema, and is left out if its owner is.
    schemas.extend(
        rows.iter()
            .filter(|row| row.schema.is_some() || row.owner.is_none())
            .map(|row| (row.id.clone(), row.schema.clone().unwrap_or_default())),
    );
    for row in rows {
        let Some(schema) = row
            .owner
            .as_ref()
            .map_or(schemas.get(&row.id), |owner| schemas.get(owner).and(schemas.get(&row.id).or(schemas.get(owner))))
            .cloned()
        else {
            continue;
        };
        schemas.insert(row.id.clone(), schema.clone());
        let mut needs = needs.remove(&row.id).unwrap_or_default();
        needs.extend(row.needs.iter().flat_map(|ids| ids.split(' ')).filter_map(resolved));
        needs.retain(|need| *need != row.id);
        objects.push(Object {
            kind: ObjectKind::from_word(&row.kind).unwrap_or_default(),
            schema: if schema == home { String::new() } else { schema },
            id: row.id,
            name: row.name,
            owner: row.owner,
            needs,
            phase: row.phase,
            create: Vec::from_iter(row.create),
            fill: row.fill,
            drop: row.drop,
            definition: row.definition,
            obstacle: row.obstacle,
            shortfalls: Vec::from_iter(row.shortfall),
            right: row.right,
            is_unreadable: row.is_unreadable,
            shape: row.shape,
        });
    }
    objects
}
