//! Puts defaults, checks and views into another engine's words. It knows a small part of SQL, in which the result is
//! certain to mean the same, and gives nothing for all the rest.

mod condition;
mod query;
mod term;

use std::collections::HashMap;

use super::tokens::{Placed, Token};
use super::{Builtin, Definitions};
use crate::data::{Cast, Conventions, DataType, DecimalMark, OwnedValue, Slot, Value, names};

/// How a column's values behave, if they do so alike in both engines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Typed(DataType),
    /// Text that the source compares by a collation.
    Collated,
    /// It can be selected and tested for NULL.
    Opaque,
    Condition,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub from: String,
    pub to: String,
    pub class: Class,
}

/// A table or a view, as the destination has it.
#[derive(Clone, Debug)]
pub struct Relation {
    pub id: String,
    pub quoted: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy)]
pub struct Translator<'a> {
    pub from: &'static dyn Definitions,
    pub to: &'static dyn Definitions,
    /// The source login's own schema.
    pub home: &'a str,
    /// By schema and name at the source, where the login's own schema is empty.
    pub relations: &'a HashMap<(String, String), Relation>,
}

pub struct Query {
    pub sql: String,
    pub fields: Vec<Field>,
    /// The ids of the relations that it reads.
    pub needs: Vec<String>,
}

#[derive(Clone)]
struct Term {
    sql: String,
    class: Class,
    /// It takes its type from what it meets.
    constant: Option<OwnedValue>,
}

impl Term {
    fn new(sql: String, class: Class) -> Self {
        Self { sql, class, constant: None }
    }
}

struct Parser<'a> {
    translator: Translator<'a>,
    sql: &'a str,
    tokens: Vec<Placed<'a>>,
    at: usize,
    depth: usize,
    /// The relations in scope, each with the name that the source calls it by, and its alias in the result.
    scope: Vec<(String, Option<String>, &'a Relation)>,
    /// Columns named outside an aggregate, and whether there has been one.
    bare_columns: Vec<String>,
    has_aggregate: bool,
}

impl<'a> Translator<'a> {
    fn parser(self, sql: &'a str) -> Parser<'a> {
        let tokens = self.from.habits().lexicon.tokens(sql);
        Parser {
            translator: self,
            sql,
            tokens,
            at: 0,
            depth: 0,
            scope: Vec::new(),
            bare_columns: Vec::new(),
            has_aggregate: false,
        }
    }

    /// What follows DEFAULT, for a column of this type.
    pub fn default(self, expression: &'a str, to: DataType) -> Option<String> {
        if let Some(builtin) = self.builtin(expression) {
            let builtin = match (builtin, to) {
                (Builtin::Instant, DataType::Zoned { .. }) => Builtin::Instant,
                (Builtin::Now, DataType::Zoned { .. }) if self.from.habits().has_session_zone => Builtin::Instant,
                (Builtin::Now | Builtin::Today, DataType::Date) => Builtin::Today,
                (Builtin::NowInUtc | Builtin::TodayInUtc, DataType::Date) => Builtin::TodayInUtc,
                (Builtin::Now | Builtin::NowInUtc, DataType::DateTime { .. }) | (Builtin::NewUuid, DataType::Uuid) => {
                    builtin
                }
                _ => return None,
            };
            return self.to.call(builtin, to);
        }
        let mut parser = self.parser(expression);
        let constant = parser.condition().filter(|_| parser.is_done()).and_then(|term| term.constant);
        let constant =
            constant.or_else(|| self.parser(expression).text_of_own_type().filter(|_| to == DataType::TEXT))?;
        // An engine spells a number or a flag as text in its own way.
        let is_respelled = matches!(to, DataType::Text { .. })
            && !matches!(constant, OwnedValue::Text(_) | OwnedValue::Null | OwnedValue::Integer(_));
        let is_read_as_bytes = matches!(to, DataType::Binary { .. }) && matches!(constant, OwnedValue::Text(_));
        let value = cast(&constant, to).filter(|_| !is_respelled && !is_read_as_bytes)?;
        // MySQL takes a default for long text only in brackets.
        let literal = self.to.literal(value.view());
        Some(if matches!(value, OwnedValue::Text(_) | OwnedValue::Binary(_)) {
            format!("({literal})")
        } else {
            literal
        })
    }

    /// For a column that had offsets, and holds its times in UTC.
    pub fn default_in_utc(self, expression: &'a str, to: DataType) -> Option<String> {
        let builtin = self.builtin(expression)?;
        let is_instant =
            builtin == Builtin::Instant || (builtin == Builtin::Now && self.from.habits().has_session_zone);
        self.to.call(Builtin::NowInUtc, to).filter(|_| is_instant)
    }

    /// A check's or a partial index's condition on one table.
    pub fn condition(self, expression: &'a str, table: &'a Relation, name: &str) -> Option<String> {
        let mut parser = self.parser(expression);
        parser.scope.push((name.to_owned(), None, table));
        let term = parser.condition().filter(|_| parser.is_done() && !parser.has_aggregate)?;
        parser.as_condition(term)
    }

    pub fn view(self, create_view: &'a str) -> Option<Query> {
        self.parser(create_view).view()
    }

    /// An expression that is one call with no arguments, or only a number of digits.
    fn builtin(self, expression: &str) -> Option<Builtin> {
        let mut text = expression.to_lowercase().split_whitespace().collect::<String>();
        text.retain(|c| !c.is_ascii_digit());
        let mut text = text.as_str();
        while let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            text = inner;
        }
        self.from.habits().calls.iter().find(|(call, _)| *call == text).map(|(_, builtin)| *builtin)
    }
}

/// The same value in the type, if there is one.
fn cast(value: &OwnedValue, to: DataType) -> Option<OwnedValue> {
    let mut arena = crate::data::Arena::default();
    let (mut cells, mut fits) = ([arena.store(value.view())], true);
    let conventions = Conventions { decimal_mark: Some(DecimalMark::Point), ..Conventions::default() };
    Cast { to, conventions }.apply(&mut cells, &mut arena, &mut |_, _, _| fits = false);
    (fits && (cells[0] != Slot::Null || value.view() == Value::Null)).then(|| arena.get(&cells[0]).owned())
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&Token<'a>> {
        self.tokens.get(self.at).map(|(token, _)| token)
    }

    fn is_done(&self) -> bool {
        self.tokens[self.at..].iter().all(|(token, _)| *token == Token::Symbol(';'))
    }

    /// Moves past these words, if all of them come next.
    fn words(&mut self, words: &str) -> bool {
        let count = words.split(' ').count();
        let next = self.tokens.get(self.at..self.at + count);
        let found =
            next.is_some_and(|next| next.iter().zip(words.split(' ')).all(|((token, _), word)| token.is(&[word])));
        self.at += if found { count } else { 0 };
        found
    }

    /// Moves past these symbols, if they come next with no space between them.
    fn symbols(&mut self, symbols: &str) -> bool {
        let found = matches!(self.tokens.get(self.at), Some((Token::Symbol(_), place)) if self.sql[place.start..].starts_with(symbols));
        self.at += if found { symbols.len() } else { 0 };
        found
    }

    fn expect(&mut self, symbols: &str) -> Option<()> {
        self.symbols(symbols).then_some(())
    }

    fn name(&mut self) -> Option<String> {
        let name = self.peek()?.name()?.to_owned();
        self.at += 1;
        Some(name)
    }

    /// A name with whatever qualifies it.
    fn path(&mut self) -> Option<Vec<String>> {
        let mut path = vec![self.name()?];
        while matches!(self.tokens.get(self.at + 1), Some((next, _)) if next.name().is_some()) && self.symbols(".") {
            path.push(self.name()?);
        }
        Some(path)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.symbols(",") {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// Guards the stack against an expression of many brackets.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = (self.depth < 64).then(|| parse(self)).flatten();
        self.depth -= 1;
        parsed
    }
}

/// The one of exactly this name, or else the only one of it in any letter case.
fn only<T>(candidates: impl Iterator<Item = T> + Clone, name: impl Fn(&T) -> &str, wanted: &str) -> Option<T> {
    let single = |same: fn(&str, &str) -> bool| {
        let mut matching = candidates.clone().filter(|candidate| same(name(candidate), wanted));
        matching.next().filter(|_| matching.next().is_none())
    };
    single(|a, b| a == b).or_else(|| single(names::same))
}
