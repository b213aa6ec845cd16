//! Logic and comparisons.

use super::{Class, Parser, Term, cast};
use crate::data::{DataType, OwnedValue, Value};
use crate::sql::tokens::Token;

impl Parser<'_> {
    pub(super) fn condition(&mut self) -> Option<Term> {
        self.nested(|parser| parser.chain("OR", |parser| parser.chain("AND", Self::negation)))
    }

    fn chain(&mut self, word: &str, part: fn(&mut Self) -> Option<Term>) -> Option<Term> {
        let first = part(self)?;
        if !self.peek().is_some_and(|next| next.is(&[word])) {
            return Some(first);
        }
        let mut parts = vec![self.as_condition(first)?];
        while self.words(word) {
            let next = part(self)?;
            parts.push(self.as_condition(next)?);
        }
        let joined = parts.join(&format!(" {word} "));
        Some(Term::new(if word == "OR" { format!("({joined})") } else { joined }, Class::Condition))
    }

    pub(super) fn as_condition(&self, term: Term) -> Option<String> {
        match term.class {
            Class::Condition => Some(term.sql),
            Class::Typed(DataType::Boolean) => {
                Some(format!("{} = {}", term.sql, self.translator.to.literal(Value::Boolean(true))))
            }
            _ => None,
        }
    }

    fn negation(&mut self) -> Option<Term> {
        if !self.words("not") {
            return self.comparison();
        }
        let negated = self.nested(Self::negation)?;
        Some(Term::new(format!("NOT ({})", self.as_condition(negated)?), Class::Condition))
    }

    fn comparison(&mut self) -> Option<Term> {
        let left = self.sum()?;
        let is_null =
            [("is null", "IS NULL"), ("is not null", "IS NOT NULL")].into_iter().find(|(words, _)| self.words(words));
        let operator = || ["<>", "!=", "<=", ">=", "==", "=", "<", ">"].into_iter();
        let sql = if let Some((_, test)) = is_null {
            (left.class != Class::Condition).then(|| format!("{} {test}", left.sql))?
        } else if let Some(operator) = operator().find(|symbols| self.symbols(symbols)) {
            match operator {
                "=" if self.words("any") => self.array().and_then(|items| self.among(&left, "IN", &items))?,
                "<>" if self.words("all") => self.array().and_then(|items| self.among(&left, "NOT IN", &items))?,
                _ => self
                    .sum()
                    .and_then(|right| self.compared(&left, &operator.replace("!=", "<>").replace("==", "="), &right))?,
            }
        } else if let Some(words) = ["IN", "NOT IN"].into_iter().find(|words| self.words(words)) {
            self.expect("(")?;
            let items = self.list(Self::sum)?;
            self.expect(")").and_then(|()| self.among(&left, words, &items))?
        } else if self.words("between") {
            let least = self.sum().filter(|_| self.words("and"))?;
            let most = self.sum()?;
            format!("{} AND {}", self.compared(&left, ">=", &least)?, self.compared(&left, "<=", &most)?)
        } else {
            return Some(left);
        };
        Some(Term::new(sql, Class::Condition))
    }

    /// PostgreSQL's spelling of a list: `(ARRAY[…])`, perhaps in more brackets and cast to text.
    fn array(&mut self) -> Option<Vec<Term>> {
        let opened = std::iter::from_fn(|| self.expect("(")).count();
        (self.words("array") && self.symbols("[")).then_some(())?;
        let items = self.list(Self::sum)?;
        self.expect("]")?;
        for _ in 0..opened {
            if self.symbols("::") {
                (self.words("text") && self.symbols("[]")).then_some(())?;
            }
            self.expect(")")?;
        }
        (self.peek() != Some(&Token::Symbol(':'))).then_some(items)
    }

    fn among(&self, left: &Term, words: &str, items: &[Term]) -> Option<String> {
        let each = |item: &Term| self.alike(left, item, false).map(|[_, item]| item);
        Some(format!("{} {words} ({})", left.sql, items.iter().map(each).collect::<Option<Vec<_>>>()?.join(", ")))
    }

    fn compared(&self, left: &Term, operator: &str, right: &Term) -> Option<String> {
        self.alike(left, right, !matches!(operator, "=" | "<>"))
            .map(|[left, right]| format!("{left} {operator} {right}"))
    }

    /// Both as the destination has to spell them, if it is certain to compare them as the source does.
    pub(super) fn alike(&self, left: &Term, right: &Term, by_order: bool) -> Option<[String; 2]> {
        let (Class::Typed(one), Class::Typed(other)) = (left.class, right.class) else { return None };
        let shared = match (&left.constant, &right.constant) {
            (_, Some(_)) => one,
            (Some(_), None) => other,
            _ if one.is_number() && other.is_number() && (one == DataType::Float) == (other == DataType::Float) => one,
            _ => (one.without_size() == other.without_size()).then_some(one)?,
        };
        let has_order = shared.is_number() || shared.has_date() || shared.is_time();
        let spelled = |term: &Term| {
            term.constant.as_ref().map_or(Some(term.sql.clone()), |constant| self.constant_as(constant, shared))
        };
        (has_order || !by_order).then_some([spelled(left)?, spelled(right)?])
    }

    fn constant_as(&self, constant: &OwnedValue, to: DataType) -> Option<String> {
        let is_text = matches!(constant, OwnedValue::Text(_));
        let value = match to {
            _ if constant.is_null() => constant.clone(),
            // How a fraction compares depends on the width of the float.
            DataType::Float => cast(constant, DataType::BIGINT).filter(|_| !is_text)?,
            _ if to.is_number() => Some(constant.clone()).filter(OwnedValue::is_number)?,
            DataType::Text { .. } => is_text.then_some(constant.clone())?,
            DataType::Boolean => cast(constant, to).filter(|_| !is_text)?,
            DataType::Date | DataType::DateTime { .. } | DataType::Time { .. } if is_text => {
                let value = cast(constant, to.without_size())?;
                // Where dates are text, they compare as they are spelled.
                let is_sure = self.translator.from.habits().has_exact_types
                    || value.view().to_string() == constant.view().to_string();
                is_sure.then_some(value)?
            }
            _ => return None,
        };
        Some(self.translator.to.literal(value.view()))
    }
}
