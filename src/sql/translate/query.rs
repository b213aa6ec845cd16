//! A view's SELECT: columns and expressions of joined tables, filtered and grouped.

use super::{Class, Field, Parser, Query, Term, only};
use crate::data::names;
use crate::sql::tokens::Token;

/// Words that may follow a table or a column, and so are not its alias.
const CLAUSES: [&str; 22] = [
    "from",
    "where",
    "group",
    "having",
    "order",
    "union",
    "except",
    "intersect",
    "limit",
    "offset",
    "fetch",
    "window",
    "join",
    "inner",
    "left",
    "right",
    "full",
    "cross",
    "natural",
    "on",
    "using",
    "with",
];

impl Parser<'_> {
    pub(super) fn view(mut self) -> Option<Query> {
        let view = self.tokens.iter().position(|(token, _)| token.is(&["view"]))?;
        self.at = view + 1;
        self.words("if not exists");
        self.path().filter(|_| self.words("as select"))?;
        let is_distinct = self.words("distinct");
        // The columns can be read only once the tables are known.
        let list = self.at;
        let from = list + self.tokens[list..].iter().position(|(token, _)| token.is(&["from"]))?;
        self.at = from + 1;
        let mut rest = format!("\nFROM {}", self.list(Self::joins)?.join(", "));
        if self.words("where") {
            rest += &format!("\nWHERE {}", self.condition().and_then(|term| self.as_condition(term))?);
        }
        let mut groups = Vec::new();
        if self.words("group by") {
            groups = self.list(|parser| {
                parser.sum().filter(|term| term.constant.is_none() && is_told_apart(term)).map(|term| term.sql)
            })?;
            rest += &format!("\nGROUP BY {}", groups.join(", "));
        }
        self.bare_columns.clear();
        if self.words("having") {
            rest += &format!("\nHAVING {}", self.condition().and_then(|term| self.as_condition(term))?);
        }
        self.is_done().then_some(())?;

        self.at = list;
        let items: Vec<(String, Term)> = self.list(Self::item).filter(|_| self.at == from)?.concat();
        let is_grouped = (groups.is_empty() && !self.has_aggregate)
            || self.bare_columns.iter().all(|column| groups.contains(column));
        (is_grouped && (!is_distinct || items.iter().all(|(_, term)| is_told_apart(term)))).then_some(())?;
        let (mut fields, mut columns) = (Vec::<Field>::new(), Vec::new());
        for (name, term) in items {
            let to = self.translator.to.fit_name(&name);
            (term.class != Class::Condition && fields.iter().all(|field| !names::same(&field.to, &to))).then_some(())?;
            columns.push(format!("{} AS {}", term.sql, self.translator.to.quote(&to)));
            fields.push(Field { from: name, to, class: term.class });
        }
        let sql = format!("SELECT {}{}{rest}", if is_distinct { "DISTINCT " } else { "" }, columns.join(", "));
        Some(Query { sql, fields, needs: self.scope.iter().map(|(.., relation)| relation.id.clone()).collect() })
    }

    fn item(&mut self) -> Option<Vec<(String, Term)>> {
        let start = self.at;
        let qualifier = self.path().filter(|_| self.symbols(".")).and_then(|mut path| path.pop());
        self.at = if qualifier.is_some() { self.at } else { start };
        if self.symbols("*") {
            let mut all = Vec::new();
            for (_, alias, relation) in self
                .scope
                .iter()
                .filter(|(known, ..)| qualifier.as_ref().is_none_or(|wanted| names::same(known, wanted)))
            {
                let sql = |field: &Field| {
                    format!("{}.{}", alias.as_deref().unwrap_or_default(), self.translator.to.quote(&field.to))
                };
                all.extend(
                    relation.fields.iter().map(|field| (field.from.clone(), Term::new(sql(field), field.class))),
                );
            }
            self.bare_columns.extend(all.iter().map(|(_, term)| term.sql.clone()));
            return Some(all).filter(|all| !all.is_empty());
        }
        let term = self.sum()?;
        let is_column = self.bare_columns.last() == Some(&term.sql);
        let own = self.tokens[self.at - 1].0.name().filter(|_| is_column).map(str::to_owned);
        Some(vec![(self.alias().or(own)?, term)])
    }

    fn alias(&mut self) -> Option<String> {
        let is_there = self.words("as") || self.peek().is_some_and(|next| next.name().is_some() && !next.is(&CLAUSES));
        is_there.then(|| self.name()).flatten()
    }

    fn joins(&mut self) -> Option<String> {
        let mut sql = self.nested(Self::table)?;
        let kinds = [
            ("join", "JOIN"),
            ("inner join", "JOIN"),
            ("left join", "LEFT JOIN"),
            ("left outer join", "LEFT JOIN"),
            ("cross join", "JOIN"),
        ];
        while let Some((_, kind)) = kinds.into_iter().find(|(words, _)| self.words(words)) {
            // A join on the right would need its brackets, which not every engine reads alike.
            let table = (self.peek() != Some(&Token::Symbol('('))).then(|| self.table()).flatten()?;
            sql += &match self.words("on") {
                true => format!("\n  {kind} {table} ON {}", self.condition().and_then(|term| self.as_condition(term))?),
                false if kind == "JOIN" => format!("\n  CROSS JOIN {table}"),
                false => return None,
            };
        }
        Some(sql)
    }

    fn table(&mut self) -> Option<String> {
        if self.symbols("(") {
            return self.joins().filter(|_| self.symbols(")"));
        }
        let path = self.path()?;
        let (schema, name) = match &path[..] {
            [name] => ("", name),
            [schema, name] => (schema.as_str(), name),
            _ => return None,
        };
        let is_in_schema = |own: &String| {
            if own.is_empty() {
                schema.is_empty() || names::same(schema, self.translator.home)
            } else {
                names::same(own, schema)
            }
        };
        let candidates = self.translator.relations.iter().filter(|((own, _), _)| is_in_schema(own));
        let (_, relation) = only(candidates, |((_, own), _)| own, name)?;
        let known = self.alias().unwrap_or_else(|| name.clone());
        self.scope.iter().all(|(other, ..)| !names::same(other, &known)).then_some(())?;
        let alias = self.translator.to.quote(&self.translator.to.fit_name(&known));
        self.scope.push((known, Some(alias.clone()), relation));
        Some(if alias == relation.quoted { alias } else { format!("{} {alias}", relation.quoted) })
    }
}

/// Whether both engines take the same of its values for equal.
fn is_told_apart(term: &Term) -> bool {
    matches!(term.class, Class::Typed(_))
}
