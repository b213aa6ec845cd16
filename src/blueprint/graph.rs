//! An inventory's objects by position, with what each belongs to and needs.

use std::collections::HashMap;

use glob::{MatchOptions, Pattern};

use super::{Logins, Scope, Selector};
use crate::catalog::{self, Object, ObjectKind, Shape};
use crate::data::{Problem, Result, names, show};

#[derive(Clone, Debug)]
pub struct Graph {
    pub objects: Vec<Object>,
    positions: HashMap<String, usize>,
    parts: Vec<Vec<usize>>,
}

impl Graph {
    pub fn new(objects: Vec<Object>) -> Self {
        let positions = objects.iter().map(|object| object.id.clone()).zip(0..).collect();
        let mut graph = Self { parts: vec![Vec::new(); objects.len()], objects, positions };
        for at in graph.all() {
            graph.owner(at).into_iter().for_each(|owner| graph.parts[owner].push(at));
        }
        graph
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.objects.len()
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn owner(&self, at: usize) -> Option<usize> {
        self.position(self.objects[at].owner.as_ref()?)
    }

    /// Its owner, that one's, and so on.
    pub fn owners(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.owner(at), |owner| self.owner(*owner))
    }

    pub fn parts(&self, at: usize) -> &[usize] {
        &self.parts[at]
    }

    /// Its owner among them.
    pub fn needs(&self, at: usize) -> Vec<usize> {
        self.owner(at).into_iter().chain(self.objects[at].needs.iter().filter_map(|id| self.position(id))).collect()
    }

    /// Those that are wanted, each after the ones that it needs.
    pub fn ordered(&self, wanted: &[bool]) -> Vec<usize> {
        let mut starts: Vec<usize> = self.all().filter(|at| wanted[*at]).collect();
        starts.sort_by_key(|at| (self.objects[*at].phase, self.objects[*at].kind));
        catalog::needs_first(wanted.len(), starts.into_iter(), |at| {
            self.needs(at).into_iter().filter(|need| wanted[*need]).collect()
        })
    }

    /// "view totals", "index by_city of orders"
    pub fn label(&self, at: usize) -> String {
        let (object, owner) = (&self.objects[at], self.owner(at).map(|owner| self.objects[owner].full_name()));
        let (noun, name) = (object.kind.noun(), &object.name);
        match (object.kind, owner) {
            (ObjectKind::Other | ObjectKind::Setting | ObjectKind::Permission, None) => name.clone(),
            (ObjectKind::Other | ObjectKind::Setting | ObjectKind::Permission, Some(owner)) => {
                format!("{name} of {owner}")
            }
            (_, Some(owner)) if let Shape::Identity { column, .. } = &object.shape => {
                format!("identity of {owner}.{column}")
            }
            (_, None) => format!("{noun} {}", object.full_name()),
            (_, Some(owner)) if name.is_empty() => match &object.shape {
                Shape::Foreign(key) => format!("{noun} ({}) of {owner}", key.columns.join(", ")),
                Shape::Key(key) => format!(
                    "{noun} ({}) of {owner}",
                    Vec::from_iter(key.columns.iter().map(|(name, _)| name.as_str())).join(", ")
                ),
                Shape::Check(condition) => format!("{noun} ({}) of {owner}", show::clip(condition, 40)),
                _ => format!("{noun} of {owner}"),
            },
            (kind, Some(owner)) if is_named_after_column(kind) => format!("{noun} of {owner}.{name}"),
            (_, Some(owner)) => format!("{noun} {name} of {owner}"),
        }
    }

    /// Which objects the scope takes. `home` is the schema that an empty one stands for.
    pub fn choose(&self, scope: &Scope, home: &str) -> Result<Vec<bool>> {
        let mut barred = vec![false; self.objects.len()];
        self.select(&scope.exclude, home, |_| true)?.into_iter().for_each(|at| barred[at] = true);
        let mut pending = self.select(&scope.objects, home, ObjectKind::is_only_a_part)?;
        let is_taken_unasked = |object: &Object| match object.kind {
            ObjectKind::Login => scope.logins == Logins::All,
            _ => object.owner.is_none() && scope.objects.is_empty(),
        };
        pending.extend(self.all().filter(|at| is_taken_unasked(&self.objects[*at])));
        let mut chosen = vec![false; self.objects.len()];
        while let Some(at) = pending.pop() {
            let is_unwanted = barred[at]
                || self.owners(at).any(|owner| barred[owner])
                || (self.objects[at].kind.is_of_logins() && scope.logins == Logins::None);
            if is_unwanted || std::mem::replace(&mut chosen[at], true) {
                continue;
            }
            let comes_along = |need: &usize| {
                !scope.without_dependencies
                    || matches!(self.objects[*need].kind, ObjectKind::Schema | ObjectKind::Login)
            };
            pending.extend(self.needs(at).into_iter().filter(comes_along).chain(self.parts(at).iter().copied()));
        }
        Ok(chosen)
    }

    /// A name is tried exactly before it is as a glob. A glob takes the parts of objects only if its kind `reaches_parts`.
    fn select(&self, selectors: &[Selector], home: &str, reaches_parts: fn(ObjectKind) -> bool) -> Result<Vec<usize>> {
        let spellings = |object: &Object| {
            let qualified = format!("{}.{}", if object.schema.is_empty() { home } else { &object.schema }, object.name);
            let own = if object.owner.is_some() { object.name.clone() } else { object.full_name() };
            // A routine may be named without its parameters.
            let bare = own
                .split_once('(')
                .filter(|_| matches!(object.kind, ObjectKind::Function | ObjectKind::Procedure))
                .map(|(bare, _)| bare.to_owned());
            [own, qualified].into_iter().chain(bare)
        };
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for at in self.all().filter(|_| !selectors.is_empty()) {
            spellings(&self.objects[at]).for_each(|name| by_name.entry(name).or_default().push(at));
        }
        let mut selected = Vec::new();
        for selector in selectors {
            let is_of_kind = |at: &usize| {
                selector
                    .kind
                    .map_or(!is_named_after_column(self.objects[*at].kind), |kind| kind == self.objects[*at].kind)
            };
            let mut found: Vec<usize> =
                by_name.get(&selector.name).into_iter().flatten().copied().filter(is_of_kind).collect();
            if found.is_empty()
                && let Ok(pattern) = Pattern::new(&selector.name)
            {
                let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
                let matches = |object: &Object| {
                    spellings(object).enumerate().any(|(at, name)| {
                        (at != 1 || selector.name.contains('.')) && pattern.matches_with(&name, options)
                    })
                };
                found.extend(self.all().filter(is_of_kind).filter(|at| {
                    (selector.kind.is_some_and(reaches_parts) || self.owner(*at).is_none())
                        && matches(&self.objects[*at])
                }));
            }
            if found.is_empty() && selector.whole_kind().is_none() {
                let known: Vec<String> = self
                    .all()
                    .filter(is_of_kind)
                    .map(|at| self.objects[at].full_name())
                    .filter(|name| !name.is_empty())
                    .collect();
                let noun = selector.kind.map_or("object", ObjectKind::noun);
                return Err(Problem::source(format!("there is no {noun} called {}", selector.name))
                    .fix(names::suggest(&selector.name, known.iter().map(String::as_str))));
            }
            selected.extend(found);
        }
        Ok(selected)
    }
}

fn is_named_after_column(kind: ObjectKind) -> bool {
    matches!(kind, ObjectKind::Default | ObjectKind::Formula | ObjectKind::Comment)
}
