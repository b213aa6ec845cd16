//! CREATE TABLE in the destination's words, with the defaults, checks, identities and comments that it can have.

use super::{Foreign, UNCERTAIN};
use crate::catalog::{Phase, Shape};
use crate::data::DataType;
use crate::sql::translate::Translator;
use crate::sql::{Comment, Inline};

/// What stands in a table's definition besides its columns' names and types.
#[derive(Default)]
pub struct Clauses {
    /// By column.
    pub defaults: Vec<Option<String>>,
    pub comments: Vec<Option<String>>,
    pub identities: Vec<usize>,
    pub constraints: Vec<String>,
    pub comment: Option<Comment>,
}

impl Foreign<'_, '_> {
    pub(super) fn define_tables(&mut self) {
        let mut cascades = Default::default();
        for at in self.tables.keys().copied().collect::<Vec<_>>() {
            let width = self.tables[&at].columns.len();
            let mut clauses =
                Clauses { defaults: vec![None; width], comments: vec![None; width], ..Clauses::default() };
            for (part, shape) in self.parts(at) {
                match shape {
                    Shape::Identity { column, next, step } => {
                        self.identity(at, part, &column, (next, step), &mut clauses)
                    }
                    Shape::Default { column, expression } => self.default(at, part, &column, &expression, &mut clauses),
                    Shape::Check(expression) => self.check(at, part, &expression, &mut clauses),
                    Shape::Comment { column, text } => {
                        let inline = self.comment(at, part, column.as_deref(), &text);
                        match column.and_then(|name| self.tables[&at].position(&name)) {
                            Some(place) if let Some(Comment::Inline(sql) | Comment::Inside(sql)) = &inline => {
                                clauses.comments[place] = Some(sql.clone())
                            }
                            Some(_) => {}
                            None => clauses.comment = inline,
                        }
                    }
                    _ => {}
                }
            }
            self.define_keys(at, &mut clauses);
            self.define_foreign_keys(at, &mut clauses, &mut cascades);
            self.create_table(at, clauses);
        }
    }

    fn create_table(&mut self, at: usize, clauses: Clauses) {
        let (to, quoted) = (self.to, self.quoted(at));
        let collation = to.exact_collation(&self.draft.brief.ground.inventory.product);
        let mut lines = Vec::new();
        for (place, column) in self.tables[&at].columns.iter().enumerate() {
            let is_exact_text = column.is_exact && matches!(column.data_type, DataType::Text { .. });
            let words = [
                Some(to.quote(&column.map.to)),
                Some(to.native_type(column.data_type)),
                collation.filter(|_| is_exact_text).map(|name| format!("COLLATE {name}")),
                (column.map.not_null || clauses.identities.contains(&place)).then(|| "NOT NULL".to_owned()),
                clauses.defaults[place].clone(),
                clauses.comments[place].clone(),
            ];
            lines.push(words.into_iter().flatten().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "));
        }
        lines.extend(clauses.constraints);
        let (inside, comment) = match clauses.comment {
            Some(Comment::Inside(sql)) => (format!(" {sql}"), String::new()),
            Some(Comment::Inline(sql)) => (String::new(), format!(" {sql}")),
            _ => Default::default(),
        };
        self.make(
            at,
            Phase::BeforeRows,
            format!(
                "CREATE TABLE {quoted} ({inside}\n  {}\n){}{comment}",
                lines.join(",\n  "),
                to.traits().table_options
            ),
        );
        self.object(at).drop = Some(format!("DROP TABLE {quoted}"));
    }

    fn identity(&mut self, table: usize, at: usize, name: &str, (next, step): (i128, i64), clauses: &mut Clauses) {
        let (planned, habits) = (&self.tables[&table], self.to.habits());
        let Some(place) = planned
            .position(name)
            .filter(|place| matches!(planned.columns[*place].data_type, DataType::Integer { .. }))
        else {
            return self.keep_back(at, "the destination numbers rows only in a column of whole numbers");
        };
        let primary = self
            .keys_of(table)
            .into_iter()
            .find(|(_, key)| key.is_primary)
            .and_then(|(_, key)| planned.positions(key.columns.iter().map(|(name, _)| name)));
        let obstacle = match (habits.inline, primary.as_deref()) {
            _ if step < 1 => Some("it counts down"),
            _ if habits.has_one_identity && !clauses.identities.is_empty() => {
                Some("the destination numbers only one column of a table")
            }
            (Inline::PrimaryKey, key) if key.and_then(<[usize]>::first) != Some(&place) => {
                Some("the destination numbers only the first column of the primary key")
            }
            (Inline::AllKeys, key) if key != Some(&[place]) => {
                Some("the destination numbers only a column that is the whole primary key")
            }
            _ => None,
        };
        if let Some(why) = obstacle {
            return self.keep_back(at, why);
        }
        let (next, column) = (next.max(1), &planned.columns[place].map.to);
        let fill = self.to.continue_identity(&self.listed(table), column, next, step);
        clauses.defaults[place] = Some(self.to.identity(next, step));
        clauses.identities.push(place);
        let object = self.object(at);
        object.fill = Some(fill);
        object.shortfalls.extend(
            (step > 1 && !habits.has_identity_steps).then(|| format!("it counts by {step}, and its copy by 1")),
        );
    }

    fn default(&mut self, table: usize, at: usize, name: &str, expression: &str, clauses: &mut Clauses) {
        let planned = &self.tables[&table];
        let translated = |place: usize| {
            let column = &planned.columns[place];
            // A date that had to stay text would get its default in another spelling than its values have.
            let is_respelled = matches!(column.data_type, DataType::Text { .. })
                && !matches!(column.source.data_type, DataType::Text { .. } | DataType::Any);
            let is_in_utc = !column.map.transforms.is_empty();
            let translate = if is_in_utc { Translator::default_in_utc } else { Translator::default };
            Some((place, translate(self.translator(), expression, column.data_type).filter(|_| !is_respelled)?))
        };
        match planned.position(name).and_then(translated) {
            Some((place, sql)) => drop(clauses.defaults[place].get_or_insert(format!("DEFAULT {sql}"))),
            None => self.keep_back(at, UNCERTAIN),
        }
    }

    pub(super) fn condition(&self, table: usize, expression: &str) -> Option<String> {
        let key = self.key_of(table);
        self.translator().condition(expression, self.relations.get(&key)?, &key.1)
    }

    fn check(&mut self, table: usize, at: usize, expression: &str, clauses: &mut Clauses) {
        let Some(sql) = self.condition(table, expression) else { return self.keep_back(at, UNCERTAIN) };
        let planned = &self.tables[&table];
        let is_numbered = |place: &usize| sql.contains(&self.to.quote(&planned.columns[*place].map.to));
        let has_identity = |(_, shape): (usize, Shape)| {
            if let Shape::Identity { column, .. } = shape { planned.position(&column) } else { None }
        };
        if self.to.habits().inline == Inline::PrimaryKey
            && self.parts(table).into_iter().filter_map(has_identity).any(|place| is_numbered(&place))
        {
            return self.keep_back(at, "the destination allows no check on a column that numbers rows");
        }
        clauses.constraints.push(format!("CONSTRAINT {} CHECK ({sql})", self.name_part(table, at, false, "check")));
    }
}
