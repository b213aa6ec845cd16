//! The parts of a CREATE TABLE, for engines that give a table's definition only as text.

use super::tokens::{Lexicon, Token};

/// A text around its first brackets.
pub struct Outline<'a> {
    /// Up to the bracket.
    pub head: &'a str,
    /// What commas part inside it.
    pub items: Vec<&'a str>,
    /// After the closing one.
    pub tail: &'a str,
}

impl<'a> Outline<'a> {
    pub fn of(sql: &'a str, lexicon: Lexicon) -> Option<Self> {
        let (mut depth, mut start, mut head, mut items) = (0, 0, "", Vec::new());
        for (token, place) in lexicon.tokens(sql) {
            match (token, depth) {
                (Token::Symbol('('), 0) => (head, start, depth) = (&sql[..place.start], place.end, 1),
                (Token::Symbol('('), _) => depth += 1,
                (Token::Symbol(closer @ (',' | ')')), 1) => {
                    items.push(sql[start..place.start].trim());
                    start = place.end;
                    if closer == ')' {
                        return Some(Self { head, items, tail: &sql[start..] });
                    }
                }
                (Token::Symbol(')'), _) => depth -= 1,
                _ => {}
            }
        }
        None
    }

    /// What stands in the brackets after each `word` that is not itself in brackets, with the name after a CONSTRAINT before it.
    pub fn clauses(item: &'a str, word: &str, lexicon: Lexicon) -> Vec<(String, String)> {
        let (tokens, mut depth, mut found) = (lexicon.tokens(item), 0, Vec::new());
        for (at, (token, place)) in tokens.iter().enumerate() {
            depth += i32::from(*token == Token::Symbol('(')) - i32::from(*token == Token::Symbol(')'));
            if depth == 0
                && token.is(&[word])
                && let Some(inner) = Self::of(&item[place.end..], lexicon).filter(|inner| inner.head.trim().is_empty())
            {
                let name = match &tokens[..at] {
                    [.., (before, _), (name, _)] if before.is(&["constraint"]) => name.name().unwrap_or_default(),
                    _ => "",
                };
                found.push((name.to_owned(), inner.items.join(", ")));
            }
        }
        found
    }

    /// The name that a text starts with.
    pub fn first_name(item: &str, lexicon: Lexicon) -> Option<String> {
        lexicon.tokens(item).first()?.0.name().map(str::to_owned)
    }
}
