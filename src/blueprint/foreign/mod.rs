//! Rewrites the chosen objects for another engine. What has no certain counterpart there gets an obstacle.

mod columns;
mod keys;
mod naming;
mod tables;

use std::collections::{BTreeMap, HashMap};

use self::columns::PlannedTable;
use self::naming::Naming;
use super::{Draft, Studier, listed};
use crate::catalog::{Holds, Object, ObjectKind, Phase, Shape};
use crate::data::Result;
use crate::sql::translate::{Relation, Translator};
use crate::sql::{Comment, Definitions};

const UNCERTAIN: &str = "its SQL cannot be translated with certainty";

struct Foreign<'a, 'b> {
    draft: &'a mut Draft<'b>,
    from: &'static dyn Definitions,
    to: &'static dyn Definitions,
    naming: Naming,
    tables: BTreeMap<usize, PlannedTable>,
    relations: HashMap<(String, String), Relation>,
}

pub(super) fn translate(
    draft: &mut Draft,
    from: &'static dyn Definitions,
    to: &'static dyn Definitions,
    study: Studier,
) -> Result<()> {
    for object in &mut draft.graph.objects {
        let obstacle = match &object.shape {
            Shape::Native => Some(object.obstacle.clone().unwrap_or_else(|| only_native(object).to_owned())),
            Shape::Table(_) if object.owner.is_some() => {
                Some("its rows are copied with those of its table, as one table".to_owned())
            }
            Shape::Table(table) if table.rows == Holds::None => {
                Some("its rows are not stored in the usual way".to_owned())
            }
            _ => None,
        };
        let Object { id, kind, schema, name, owner, .. } = std::mem::take(object);
        *object = Object { id, kind, schema, name, owner, obstacle, ..Object::default() };
    }
    let mut foreign =
        Foreign { draft, from, to, naming: Naming::new(to), tables: BTreeMap::new(), relations: HashMap::new() };
    foreign.name_relations();
    foreign.plan_columns(study)?;
    foreign.define_tables();
    for at in foreign.draft.original.ordered(&foreign.draft.chosen) {
        if let Shape::View(sql) = foreign.draft.original.objects[at].shape.clone() {
            foreign.define_view(at, &sql);
        }
    }
    foreign.draft.blueprint.renamed = foreign.naming.renamed;
    Ok(())
}

fn only_native(object: &Object) -> &'static str {
    match object.kind {
        ObjectKind::Type => "types are not translated; its columns get the nearest built-in type, without its rules",
        ObjectKind::Formula => "formulas are not translated; the column is copied with its present values",
        ObjectKind::Function | ObjectKind::Procedure | ObjectKind::Trigger | ObjectKind::Rule | ObjectKind::Event => {
            "code is not translated between engines"
        }
        ObjectKind::Index | ObjectKind::Key => {
            "it is not on plain columns, or is of a kind that only its own engine has"
        }
        ObjectKind::Check | ObjectKind::ForeignKey => {
            "the source does not hold its own rows to it, or it is of a kind that only its own engine has"
        }
        ObjectKind::View => "a view that stores its result is not translated",
        ObjectKind::Comment => "only comments on tables, views and columns are translated",
        ObjectKind::Login | ObjectKind::Permission => "logins and permissions are copied only within one engine",
        _ => "the destination's engine has no certain counterpart",
    }
}

impl Foreign<'_, '_> {
    fn object(&mut self, at: usize) -> &mut Object {
        &mut self.draft.graph.objects[at]
    }

    fn keep_back(&mut self, at: usize, why: impl Into<String>) {
        self.object(at).obstacle = Some(why.into());
    }

    fn make(&mut self, at: usize, phase: Phase, sql: String) {
        let object = self.object(at);
        object.phase = phase;
        object.create.push(sql);
    }

    /// Its chosen parts that still stand a chance, with their shapes.
    fn parts(&self, at: usize) -> Vec<(usize, Shape)> {
        let Draft { graph, original, chosen, .. } = &*self.draft;
        let open = graph.parts(at).iter().filter(|part| chosen[**part] && graph.objects[**part].obstacle.is_none());
        open.map(|part| (*part, original.objects[*part].shape.clone())).collect()
    }

    fn listed(&self, at: usize) -> String {
        let (schema, name) = self.draft.place(at);
        listed(self.to, schema, name)
    }

    fn quoted(&self, at: usize) -> String {
        self.to.quote_table(&self.listed(at))
    }

    fn translator(&self) -> Translator<'_> {
        Translator { from: self.from, to: self.to, home: &self.draft.brief.source.home, relations: &self.relations }
    }

    fn key_of(&self, at: usize) -> (String, String) {
        let object = &self.draft.original.objects[at];
        (object.schema.clone(), object.name.clone())
    }

    fn define_view(&mut self, at: usize, sql: &str) {
        let Some(query) = self.translator().view(sql) else { return self.keep_back(at, UNCERTAIN) };
        let (quoted, key) = (self.quoted(at), self.key_of(at));
        self.make(at, Phase::Last, format!("CREATE VIEW {quoted} AS\n{}", query.sql));
        let view = self.object(at);
        view.drop = Some(format!("DROP VIEW {quoted}"));
        view.needs.extend(query.needs);
        let relation = Relation { id: view.id.clone(), quoted, fields: query.fields };
        self.relations.insert(key, relation);
        for (part, shape) in self.parts(at) {
            match shape {
                Shape::Comment { column, text } => drop(self.comment(at, part, column.as_deref(), &text)),
                Shape::Implied => {}
                _ => self.keep_back(part, "only a table has such a thing at the destination"),
            }
        }
    }

    /// Returns what has to stand in the table's definition.
    fn comment(&mut self, owner: usize, at: usize, column: Option<&str>, text: &str) -> Option<Comment> {
        let fields = &self.relations.get(&self.key_of(owner))?.fields;
        let column = column.map(|name| {
            fields.iter().find(|field| crate::data::names::same(&field.from, name)).map_or(name, |field| &field.to)
        });
        match self.to.comment(&self.listed(owner), !self.tables.contains_key(&owner), column, text) {
            inline @ (Comment::Inline(_) | Comment::Inside(_)) => return Some(inline),
            Comment::Statement(sql) => self.make(at, Phase::Last, sql),
            Comment::Impossible(why) => self.keep_back(at, why),
        }
        None
    }
}
