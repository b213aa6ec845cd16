//! Values: constants, columns, arithmetic and the few functions that all engines agree on.

use super::{Class, Parser, Term, cast, only};
use crate::data::{DataType, Decimal, OwnedValue};
use crate::sql::Builtin;
use crate::sql::tokens::{Lexicon, Token};

/// Words of which a type's name may go on.
const TYPE_WORDS: [&str; 6] = ["varying", "precision", "with", "without", "time", "zone"];

impl Term {
    fn is_text(&self) -> bool {
        matches!(self.class, Class::Typed(DataType::Text { .. }) | Class::Collated)
    }

    fn is_whole(&self) -> bool {
        matches!(self.class, Class::Typed(DataType::Integer { .. }))
    }
}

impl Parser<'_> {
    pub(super) fn sum(&mut self) -> Option<Term> {
        let mut left = self.product()?;
        let lexicon = self.translator.from.habits().lexicon;
        while let Some(operator) = ["+", "-", "||"].into_iter().find(|symbols| self.symbols(symbols)) {
            let right = self.product()?;
            left = match (operator, lexicon) {
                ("||", Lexicon::DollarQuotes | Lexicon::AnyQuotes) => self.joined(left, right)?,
                ("+", Lexicon::Brackets) if left.is_text() => self.joined(left, right)?,
                ("||", _) => return None,
                _ => self.computed(&left, operator, &right)?,
            };
        }
        Some(left)
    }

    fn product(&mut self) -> Option<Term> {
        let mut left = self.factor()?;
        while self.symbols("*") {
            left = self.factor().and_then(|right| self.computed(&left, "*", &right))?;
        }
        Some(left)
    }

    fn is_exact(&self, term: &Term) -> bool {
        let has_decimals = [self.translator.from, self.translator.to].iter().all(|end| end.habits().has_exact_types);
        term.is_whole()
            || (has_decimals && matches!(term.class, Class::Typed(DataType::Decimal { .. } | DataType::Numeric)))
    }

    fn computed(&self, left: &Term, operator: &str, right: &Term) -> Option<Term> {
        let to = if left.is_whole() && right.is_whole() { DataType::BIGINT } else { DataType::Numeric };
        (self.is_exact(left) && self.is_exact(right))
            .then(|| Term::new(format!("({} {operator} {})", left.sql, right.sql), Class::Typed(to)))
    }

    fn joined(&self, left: Term, right: Term) -> Option<Term> {
        (left.is_text() && right.is_text())
            .then(|| Term::new(self.translator.to.joined(&left.sql, &right.sql), Class::Collated))
    }

    fn constant(&self, value: OwnedValue) -> Term {
        let data_type = match value {
            OwnedValue::Integer(_) => DataType::BIGINT,
            OwnedValue::Decimal(_) => DataType::Numeric,
            OwnedValue::Text(_) => DataType::TEXT,
            OwnedValue::Boolean(_) => DataType::Boolean,
            _ => DataType::Any,
        };
        Term { sql: self.translator.to.literal(value.view()), class: Class::Typed(data_type), constant: Some(value) }
    }

    fn factor(&mut self) -> Option<Term> {
        let mut term = self.nested(Self::primary)?;
        while self.symbols("::") {
            term = self.converted(term)?;
        }
        Some(term)
    }

    /// A cast, which is taken only where it changes nothing.
    fn converted(&mut self, term: Term) -> Option<Term> {
        let mut name = self.name()?;
        while self.peek().is_some_and(|next| next.is(&TYPE_WORDS)) {
            name = format!("{name} {}", self.name()?);
        }
        if self.symbols("(") {
            name = format!("{name}({})", self.list(Self::name)?.join(","));
            self.expect(")")?;
        }
        let to = self.translator.from.portable_type(&name).filter(|_| self.peek() != Some(&Token::Symbol('[')))?;
        let is_text = matches!(to, DataType::Text { .. }) && (name.contains("char") || name.ends_with("text"));
        match (&term.constant, term.class) {
            (Some(OwnedValue::Text(_) | OwnedValue::Null), _)
                if is_text || to.has_date() || to.is_time() || to == DataType::Uuid =>
            {
                cast(term.constant.as_ref()?, to).map(|_| term)
            }
            (Some(constant), _) if to.is_number() => {
                let number = cast(constant, to).and_then(|_| cast(constant, DataType::Numeric))?;
                Some(
                    self.constant(
                        cast(&number, DataType::BIGINT)
                            .filter(|_| matches!(to, DataType::Integer { .. }))
                            .unwrap_or(number),
                    ),
                )
            }
            (None, _) if is_text && to == DataType::TEXT && term.is_text() => Some(term),
            (None, _) if to == DataType::Numeric && self.is_exact(&term) => Some(term),
            _ => None,
        }
    }

    fn primary(&mut self) -> Option<Term> {
        let (token, place) = self.tokens.get(self.at)?.clone();
        let is_glued = |at: usize| matches!(self.tokens.get(at), Some((Token::Text, next)) if next.start == place.end);
        match token {
            Token::Symbol('(') => {
                self.at += 1;
                self.condition().filter(|_| self.symbols(")"))
            }
            Token::Symbol('-') => {
                self.at += 1;
                let number = self.nested(Self::primary)?.constant.filter(OwnedValue::is_number)?;
                self.number(&format!("-{}", number.view()))
            }
            Token::Text => self.text(),
            Token::Word(prefix) if is_glued(self.at + 1) => {
                self.at += 1;
                let (prefix, term) = (prefix.to_lowercase(), self.text()?);
                match prefix.as_str() {
                    "n" | "_utf8mb4" | "_utf8mb3" => Some(term),
                    "b" => self
                        .number(&term.constant?.view().to_string())
                        .filter(|bit| matches!(bit.constant, Some(OwnedValue::Integer(0 | 1)))),
                    _ => None,
                }
            }
            Token::Word(word) if word.starts_with(|c: char| c.is_ascii_digit()) => {
                let rest = &self.sql[place.start..];
                let digits = &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '.').unwrap_or(rest.len())];
                self.at += self.tokens[self.at..]
                    .iter()
                    .take_while(|(_, next)| next.start < place.start + digits.len())
                    .count();
                self.number(digits)
            }
            _ if self.words("null") => Some(self.constant(OwnedValue::Null)),
            _ if self.words("true") => Some(self.constant(OwnedValue::Boolean(true))),
            _ if self.words("false") => Some(self.constant(OwnedValue::Boolean(false))),
            Token::Word(function) if matches!(self.tokens.get(self.at + 1), Some((Token::Symbol('('), _))) => {
                self.at += 2;
                self.call(&function.to_lowercase()).filter(|_| self.symbols(")"))
            }
            _ => self.column(),
        }
    }

    fn number(&self, digits: &str) -> Option<Term> {
        let number =
            digits.parse().map(OwnedValue::Integer).ok().or_else(|| Decimal::parse(digits).map(OwnedValue::Decimal));
        number.filter(|_| !digits.contains(char::is_alphabetic)).map(|number| self.constant(number))
    }

    fn text(&mut self) -> Option<Term> {
        let inside = self.sql[self.tokens[self.at].1.clone()].strip_prefix('\'')?.strip_suffix('\'')?;
        self.at += 1;
        let may_escape = inside.contains('\\') && self.translator.from.habits().lexicon == Lexicon::Backticks;
        (!may_escape).then(|| self.constant(OwnedValue::Text(inside.replace("''", "'"))))
    }

    /// `'ok'::mood` or `'{}'::jsonb`, which PostgreSQL spells as it does the type's values.
    pub(super) fn text_of_own_type(&mut self) -> Option<OwnedValue> {
        let text = (self.peek() == Some(&Token::Text)).then(|| self.text())??.constant;
        self.expect("::").and_then(|()| self.path())?;
        self.symbols("[]");
        text.filter(|_| self.is_done())
    }

    fn column(&mut self) -> Option<Term> {
        let path = self.path()?;
        let (name, qualifier) = (path.last()?, path.len().checked_sub(2).map(|at| &path[at]));
        let relations = match qualifier {
            Some(qualifier) => vec![only(self.scope.iter(), |(known, ..)| known, qualifier)?],
            None => self.scope.iter().collect(),
        };
        let fields =
            relations.iter().flat_map(|(_, alias, relation)| relation.fields.iter().map(move |field| (alias, field)));
        let (alias, field) = only(fields, |(_, field)| &field.from, name)?;
        let sql =
            alias.iter().map(|alias| format!("{alias}.")).collect::<String>() + &self.translator.to.quote(&field.to);
        self.bare_columns.push(sql.clone());
        Some(Term::new(sql, field.class))
    }

    fn call(&mut self, function: &str) -> Option<Term> {
        let before = self.bare_columns.len();
        if matches!(function, "count" | "count_big") && self.symbols("*") {
            self.has_aggregate = true;
            return Some(Term::new("COUNT(*)".to_owned(), Class::Typed(DataType::BIGINT)));
        }
        let first = self.sum()?;
        let called = |term: &Term, class| {
            Term::new(format!("{}({})", function.trim_end_matches("_big").to_uppercase(), term.sql), class)
        };
        let is_length = self.translator.from.habits().calls.contains(&(function, Builtin::Length));
        let has_order = matches!(first.class, Class::Typed(to) if to.is_number() || to.has_date());
        let aggregate = match function {
            "count" | "count_big" if first.class != Class::Condition => called(&first, Class::Typed(DataType::BIGINT)),
            "sum" if self.is_exact(&first) => called(&first, first.class),
            "min" | "max" if has_order => called(&first, first.class),
            "abs" if self.is_exact(&first) => return Some(called(&first, first.class)),
            "cast" if self.words("as") => return self.converted(first),
            "coalesce" | "ifnull" if first.constant.is_none() && self.symbols(",") => {
                let other = self.sum()?;
                let is_text = first.is_text() && other.is_text();
                let [one, another] =
                    if is_text { [first.sql.clone(), other.sql.clone()] } else { self.alike(&first, &other, false)? };
                let class = if is_text {
                    Class::Collated
                } else if first.is_whole() && !other.is_whole() {
                    other.class
                } else {
                    first.class
                };
                return Some(Term::new(format!("COALESCE({one}, {another})"), class));
            }
            // Only MySQL's gives NULL for a NULL, as the operators do.
            "concat" if self.translator.from.habits().lexicon == Lexicon::Backticks && self.symbols(",") => {
                return self.list(Self::sum)?.into_iter().try_fold(first, |all, next| self.joined(all, next));
            }
            _ if is_length && first.is_text() => {
                let sql = self.translator.to.call(Builtin::Length, DataType::BIGINT)?.replace("{}", &first.sql);
                return Some(Term::new(sql, Class::Typed(DataType::BIGINT)));
            }
            _ => return None,
        };
        self.has_aggregate = true;
        self.bare_columns.truncate(before);
        Some(aggregate)
    }
}
