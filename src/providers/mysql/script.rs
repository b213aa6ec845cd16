//! What a user's statement means for the transaction, and its text with staged tables under their hidden names.

use super::staging::{Staging, new_name};
use super::{LEXICON, MySql};
use crate::sql::Dialect;
use crate::sql::tokens::{Placed, Token, replaced};

const BEFORE_TABLE: [&str; 8] = ["table", "into", "update", "from", "join", "on", "references", "exists"];
const COMMITTING: [&str; 11] =
    ["create", "alter", "drop", "rename", "truncate", "grant", "revoke", "analyze", "optimize", "repair", "flush"];

#[derive(Debug, PartialEq)]
pub enum Effect {
    CreatesTable {
        name: String,
        unless_there: bool,
    },
    DropsTable {
        name: String,
        if_there: bool,
    },
    /// The server commits before and after it.
    Commits,
    EndsTransaction,
    Undoable,
}

/// The body of a routine has semicolons of its own, and runs to the end.
pub fn statements(sql: &str) -> Vec<&str> {
    let mut statements = LEXICON.statements(sql);
    let is_routine = |statement: &&str| {
        let tokens = LEXICON.tokens(statement);
        tokens[0].0.is(&["create"])
            && tokens.iter().take(8).any(|(token, _)| token.is(&["trigger", "procedure", "function", "event"]))
    };
    if let Some(at) = statements.iter().position(is_routine) {
        statements[at] = &sql[statements[at].as_ptr().addr() - sql.as_ptr().addr()..];
        statements.truncate(at + 1);
    }
    statements
}

pub fn effect(statement: &str) -> Effect {
    let tokens: Vec<Token> = LEXICON.tokens(statement).into_iter().map(|(token, _)| token).collect();
    let words = tokens.iter().skip(2).take_while(|token| token.is(&["if", "not", "exists"])).count();
    let (name, next) = (tokens.get(2 + words).and_then(Token::name).map(str::to_owned), tokens.get(3 + words));
    match (&tokens[..], name) {
        ([first, table, ..], Some(name))
            if table.is(&["table"]) && first.is(&["create"]) && next != Some(&Token::Symbol('.')) =>
        {
            Effect::CreatesTable { name, unless_there: words > 0 }
        }
        ([first, table, ..], Some(name)) if table.is(&["table"]) && first.is(&["drop"]) && next.is_none() => {
            Effect::DropsTable { name, if_there: words > 0 }
        }
        ([_, second, ..], _) if second.is(&["temporary"]) => Effect::Undoable,
        ([first, rest @ ..], _)
            if first.is(&["set"]) && rest.iter().any(|token| token.is(&["autocommit", "@@autocommit"])) =>
        {
            Effect::EndsTransaction
        }
        ([first, ..], _) if first.is(&["begin", "start", "commit", "rollback", "xa", "lock", "unlock"]) => {
            Effect::EndsTransaction
        }
        ([first, ..], _) if first.is(&COMMITTING) => Effect::Commits,
        _ => Effect::Undoable,
    }
}

/// The first words of a statement that no rollback undoes.
pub fn lasting_statement(sql: &str) -> Option<String> {
    let lasting = statements(sql).into_iter().find(|statement| effect(statement) == Effect::Commits)?;
    Some(lasting.split_whitespace().take(2).collect::<Vec<_>>().join(" "))
}

/// The statement for the tables as they are staged, and whether the first table that it names is one of them.
pub fn redirected(statement: &str, staging: &Staging) -> (String, bool) {
    let tokens = LEXICON.tokens(statement);
    let is_table =
        |pair: &&[Placed]| pair[0].0.is(&BEFORE_TABLE) && pair[1].0.name().is_some() && !pair[1].0.is(&["if"]);
    let is_staged = |token: &Token| token.name().is_some_and(|name| staging.is_created(name));
    let is_about_staged = tokens.windows(2).find(is_table).is_some_and(|pair| is_staged(&pair[1].0));
    let stands_for_table = |at: usize| {
        let is_qualifier = tokens.get(at + 1).is_some_and(|(next, _)| *next == Token::Symbol('.'));
        is_qualifier || at.checked_sub(1).is_some_and(|before| tokens[before].0.is(&BEFORE_TABLE))
    };
    let staged = tokens.iter().enumerate().filter(|(at, (token, _))| is_staged(token) && stands_for_table(*at));
    let changes: Vec<_> = staged
        .map(|(_, (token, place))| (place.clone(), MySql.quote(&new_name(token.name().unwrap_or_default()))))
        .collect();
    (replaced(statement, &changes), is_about_staged)
}
