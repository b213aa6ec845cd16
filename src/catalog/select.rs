//! Finding tables by the names and patterns that users type.

use glob::{MatchOptions, Pattern};

use super::{TableEntry, name};
use crate::data::{Problem, Result, names};

/// The table called `name` or `schema.name`, bare or quoted as in SQL. Exact spelling wins over another letter case.
pub fn find<'a>(tables: &'a [TableEntry], wanted: &str) -> Result<&'a TableEntry> {
    lookup(tables, wanted).ok_or_else(|| {
        Problem::source(format!("there is no table called {wanted}"))
            .fix(names::suggest(wanted, tables.iter().map(|table| table.name.as_str())))
    })
}

pub fn lookup<'a>(tables: &'a [TableEntry], wanted: &str) -> Option<&'a TableEntry> {
    let (schema, bare) = name::split(wanted);
    let (qualified, alone) = (name::join(schema.as_deref(), &bare), name::join(None, &bare));
    let matching = |same: fn(&str, &str) -> bool| {
        let is_in_schema = |table: &TableEntry| {
            schema.as_ref().is_none_or(|wanted| table.schema.as_ref().is_some_and(|own| same(own, wanted)))
        };
        let is_it = |table: &&TableEntry| {
            same(&table.name, &qualified)
                || (is_in_schema(table) && (same(&table.name, &bare) || same(&table.name, &alone)))
        };
        tables.iter().find(|table| same(&table.name, wanted)).or_else(|| tables.iter().find(is_it))
    };
    matching(|a, b| a == b).or_else(|| matching(names::same)).or(tables.first().filter(|only| only.kind == "file"))
}

/// The table of that name, or else all that match it as a glob. Also says whether it was named.
pub fn select<'a>(tables: &'a [TableEntry], wanted: &str) -> Result<(Vec<&'a TableEntry>, bool)> {
    find(tables, wanted).map(|table| (vec![table], true)).or_else(|missing| {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        let pattern = Pattern::new(wanted).map_err(|_| missing.clone())?;
        let matches = |table: &&TableEntry| {
            let qualified =
                table.schema.as_ref().filter(|_| wanted.contains('.')).map(|s| format!("{s}.{}", table.name));
            [Some(&table.name), qualified.as_ref()].into_iter().flatten().any(|n| pattern.matches_with(n, options))
        };
        let found: Vec<_> = tables.iter().filter(matches).collect();
        if found.is_empty() { Err(missing) } else { Ok((found, false)) }
    })
}
