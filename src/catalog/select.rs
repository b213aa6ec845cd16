//! Finding tables by the names and patterns that users type.

use glob::{MatchOptions, Pattern};

use super::TableEntry;
use crate::data::{Problem, Result, names};

/// The table called `name` or `schema.name`, bare or quoted as in SQL. Exact spelling wins over another letter case.
pub fn find<'a>(tables: &'a [TableEntry], wanted: &str) -> Result<&'a TableEntry> {
    let parts = unquote(wanted);
    let matching = |same: fn(&str, &str) -> bool| {
        tables.iter().find(|table| same(&table.name, wanted)).or_else(|| {
            tables.iter().find(|table| match parts.as_slice() {
                [name] => same(&table.name, name),
                [schema, name] => same(&table.name, name) && table.schema.as_ref().is_some_and(|s| same(s, schema)),
                _ => false,
            })
        })
    };
    matching(|a, b| a == b).or_else(|| matching(names::same)).ok_or_else(|| {
        Problem::source(format!("there is no table called {wanted}"))
            .fix(names::suggest(wanted, tables.iter().map(|table| table.name.as_str())))
    })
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

fn unquote(text: &str) -> Vec<String> {
    let (mut parts, mut part, mut closer) = (Vec::new(), String::new(), None);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match closer {
            Some(end) if c == end && chars.next_if_eq(&end).is_none() => closer = None,
            None if matches!(c, '"' | '`') => closer = Some(c),
            None if c == '[' => closer = Some(']'),
            None if c == '.' => parts.push(std::mem::take(&mut part)),
            _ => part.push(c),
        }
    }
    parts.push(part);
    parts
}
