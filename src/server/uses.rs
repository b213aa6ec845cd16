//! The tables that a query or a view may read, found by the names in its SQL. Naming one too many only costs a refusal
//! that another name avoids; missing one could empty the very table that is being read.

use std::collections::{HashMap, HashSet};

use super::catalog::Database;
use crate::catalog::name;
use crate::connect::Rows;
use crate::data::Result;
use crate::sql::tokens::{Lexicon, Token};

/// A schema and a name.
type Named = (String, String);

/// In both of the spellings that a table in the login's own schema has.
pub fn tables_behind(database: &mut Database, rows: &Rows) -> Result<Vec<String>> {
    let (lexicon, home) = (database.driver.habits().lexicon, database.home().to_owned());
    let mut pending = match rows {
        Rows::Table(table) => {
            let (schema, table) = database.driver.split(table);
            vec![(schema.unwrap_or(home.clone()), table)]
        }
        Rows::Query { sql, .. } => names_in(lexicon, sql, &[&home]),
    };
    let lower = |(schema, table): &Named| (schema.to_lowercase(), table.to_lowercase());
    let mut definitions: HashMap<Named, String> = HashMap::new();
    for record in database.link.fetch(database.link.catalog().definitions, &[])? {
        let sql = definitions.entry(lower(&(record.text(0).to_owned(), record.text(1).to_owned()))).or_default();
        *sql += &format!("\n{}", record.text(2));
    }
    let (mut seen, mut behind) = (HashSet::new(), Vec::new());
    while let Some(named) = pending.pop() {
        if !seen.insert(lower(&named)) {
            continue;
        }
        match definitions.get(&lower(&named)) {
            // This login may use it without seeing what it does.
            Some(sql) if sql.trim().is_empty() => {
                return Ok(database.tables()?.into_iter().map(|entry| entry.name).collect());
            }
            Some(sql) => pending.extend(names_in(lexicon, sql, &[&home, &named.0])),
            None => {}
        }
        behind.extend([database.listed_name(&named.0, &named.1), name::join(Some(&named.0), &named.1)]);
    }
    Ok(behind)
}

/// Every name that follows a FROM or is called as a function. A bare one is taken to be in each of `schemas`.
fn names_in(lexicon: Lexicon, sql: &str, schemas: &[&str]) -> Vec<Named> {
    let tokens: Vec<Token> = lexicon.tokens(sql).into_iter().map(|(token, _)| token).collect();
    let from = tokens.iter().position(|token| token.is(&["from", "table"])).unwrap_or(tokens.len());
    let mut names = Vec::new();
    for (at, name) in tokens.iter().enumerate().filter_map(|(at, token)| Some((at, token.name()?))) {
        match &tokens[..at] {
            _ if at < from && tokens.get(at + 1) != Some(&Token::Symbol('(')) => {}
            [.., before] if before.is(&["as"]) => {}
            [.., schema, Token::Symbol('.')] if let Some(schema) = schema.name() => {
                names.push((schema.to_owned(), name.to_owned()))
            }
            _ => names.extend(schemas.iter().map(|schema| ((*schema).to_owned(), name.to_owned()))),
        }
    }
    names
}
