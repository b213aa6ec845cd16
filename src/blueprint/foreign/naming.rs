//! Names that the destination allows, and that differ there in more than letter case.

use std::collections::{HashMap, HashSet};

use super::Foreign;
use crate::catalog::{ObjectKind, Phase, Shape};
use crate::data::names;
use crate::sql::Definitions;

pub struct Naming {
    to: &'static dyn Definitions,
    /// By the space that they are in.
    taken: HashSet<(String, String)>,
    pub renamed: Vec<String>,
}

impl Naming {
    pub fn new(to: &'static dyn Definitions) -> Self {
        Self { to, taken: HashSet::new(), renamed: Vec::new() }
    }

    /// The first of the `wanted` that is free, or else the last with a number.
    pub fn give(&mut self, space: &str, wanted: &[&str]) -> String {
        let fitted = |name: &str| self.to.fit_name(name.trim_end());
        let is_taken = |name: &str| self.taken.contains(&(space.to_lowercase(), fitted(name).to_lowercase()));
        let free = wanted.iter().find(|name| !is_taken(name)).map(|name| (*name).to_owned());
        let name = fitted(&free.unwrap_or_else(|| names::unused(wanted[wanted.len() - 1], is_taken)));
        self.taken.insert((space.to_lowercase(), name.to_lowercase()));
        name
    }

    pub fn note(&mut self, label: String, old: &str, new: &str) {
        self.renamed.extend((old != new).then(|| format!("{label} → {new}")));
    }
}

impl Foreign<'_, '_> {
    /// Chosen or not, so that each has the same name whatever is copied with it. Those in the login's own schema go first.
    pub(super) fn name_relations(&mut self) {
        let (original, has_schemas) = (self.draft.original.clone(), self.to.traits().schemas);
        let mut schemas: HashMap<&str, (String, &str)> = HashMap::new();
        for at in original.all().filter(|at| original.objects[*at].shape == Shape::Schema && has_schemas) {
            let (object, home) = (&original.objects[at], &self.draft.brief.ground.inventory.home);
            if object.name == self.draft.brief.source.home || names::same(&object.name, home) {
                continue;
            }
            let name = self.naming.give("\0schemas", &[&object.name]);
            self.naming.note(original.label(at), &object.name, &name);
            self.make(at, Phase::BeforeRows, format!("CREATE SCHEMA {}", self.to.quote(&name)));
            self.object(at).drop = Some(format!("DROP SCHEMA {}", self.to.quote(&name)));
            self.draft.places.insert(at, (String::new(), name.clone()));
            schemas.insert(&object.name, (name, &object.id));
        }
        let is_relation = |at: &usize| {
            matches!(original.objects[*at].shape, Shape::Table(_) | Shape::View(_)) && original.owner(*at).is_none()
        };
        let mut relations: Vec<usize> = original.all().filter(is_relation).collect();
        relations.sort_by_key(|at| (original.objects[*at].kind, !original.objects[*at].schema.is_empty()));
        for at in relations {
            let (object, schema) = (&original.objects[at], schemas.get(original.objects[at].schema.as_str()));
            let wanted = if has_schemas || object.schema.is_empty() {
                object.name.clone()
            } else {
                format!("{}_{}", object.schema, object.name)
            };
            let wanted = if has_schemas { wanted } else { self.draft.brief.to.provider.table_name(&wanted) };
            let space = schema.map(|(name, _)| name.clone()).unwrap_or_default();
            let name = self.naming.give(&space, &[&wanted]);
            if self.draft.chosen[at] {
                self.naming.note(original.label(at), &object.name, &name);
            }
            self.object(at).needs.extend(schema.map(|(_, id)| (*id).to_owned()));
            self.draft.places.insert(at, (space, name));
        }
    }

    /// For a key, an index or a check. One that has no name at the source is called after its table and `ending`.
    pub(super) fn name_part(&mut self, table: usize, at: usize, as_index: bool, ending: &str) -> String {
        let (object, habits) = (&self.draft.original.objects[at], self.to.habits());
        let is_shared = match object.kind {
            _ if as_index => habits.shares_index_names,
            ObjectKind::Key => habits.shares_key_names,
            _ => habits.shares_rule_names,
        };
        let (schema, owner) = self.draft.place(table);
        let space = if is_shared {
            schema.to_owned()
        } else {
            format!("{schema}\0{owner}\0{}", object.kind == ObjectKind::Check)
        };
        let is_unnamed = object.name.is_empty() || object.name.eq_ignore_ascii_case("primary");
        let longer = format!("{owner}_{}", if is_unnamed { ending } else { &object.name });
        if is_unnamed {
            return self.to.quote(&self.naming.give(&space, &[&longer]));
        }
        let name = self.naming.give(&space, &[&object.name, &longer]);
        self.naming.note(self.draft.original.label(at), &object.name, &name);
        self.to.quote(&name)
    }
}
