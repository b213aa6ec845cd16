//! From what a source holds and what the user chose to all that a database's copy will do, and all that it will not.
//! It does no I/O.

mod assemble;
mod foreign;
mod graph;
mod room;
mod scope;

use std::collections::HashMap;

pub use graph::Graph;
pub use scope::{Content, Existing, Logins, Scope, Selector};

use crate::catalog::{Inventory, Object, ObjectKind, Phase, Table, Verbatim, name};
use crate::connect::{Databases, Endpoint, Ground, Groundwork, Role};
use crate::data::{Inference, Problem, Result};
use crate::sql::Definitions;
use crate::transform::ColumnMap;

/// Statements that make one object, or give it its state.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub label: String,
    pub phase: Phase,
    pub sql: Vec<String>,
    pub undo: Option<String>,
    /// What the user can do if the destination refuses it.
    pub fix: String,
    /// What a script has in its place, so that it holds no password's hash.
    pub public_text: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableLoad {
    /// As each end lists it.
    pub from: String,
    pub to: String,
    /// What the user calls it.
    pub label: String,
    /// Empty for every column as it is.
    pub maps: Vec<ColumnMap>,
    pub verbatim: Option<Verbatim>,
    pub estimate: Option<u64>,
    pub may_have_orphans: bool,
    /// Its keys and indexes.
    pub afterwards: Vec<Action>,
}

/// An object that was chosen and is not copied, or not whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Left {
    pub label: String,
    pub why: String,
    /// As the source has it.
    pub definition: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blueprint {
    /// In the order of their phases.
    pub actions: Vec<Action>,
    pub loads: Vec<TableLoad>,
    /// The destination's objects that go, each after those that it needs.
    pub clears: Vec<Object>,
    /// What is destroyed, in words.
    pub losses: Vec<String>,
    pub carried: Vec<(ObjectKind, usize)>,
    pub left: Vec<Left>,
    /// The source's objects that were not chosen.
    pub unchosen: Vec<String>,
    pub renamed: Vec<String>,
    pub notes: Vec<String>,
    /// Why it cannot run.
    pub blockers: Vec<Problem>,
    pub rights: Vec<String>,
    options: String,
    is_whole: bool,
    stores: Vec<String>,
}

/// A source's table, and what its values show if they were looked at.
pub struct Study {
    pub table: Table,
    pub inferences: Vec<Inference>,
}

/// Describes a table, and reads it through if the function says so of that description.
pub type Studier<'a> = &'a mut dyn FnMut(&str, &dyn Fn(&Table) -> bool) -> Result<Study>;

#[derive(Clone, Copy)]
pub struct Brief<'a> {
    pub from: &'a Endpoint,
    pub to: &'a Endpoint,
    pub source: &'a Inventory,
    pub ground: &'a Ground,
    pub scope: &'a Scope,
}

/// The blueprint in the making.
struct Draft<'a> {
    brief: Brief<'a>,
    /// As the source has them, and as they will be made.
    original: Graph,
    graph: Graph,
    chosen: Vec<bool>,
    /// The schema and the name at the destination, where they differ.
    places: HashMap<usize, (String, String)>,
    maps: HashMap<usize, Vec<ColumnMap>>,
    /// The names in the scope's types that no column has had yet.
    unused_types: Vec<&'a String>,
    blueprint: Blueprint,
}

pub fn databases(endpoint: &Endpoint, role: Role) -> Result<&'static dyn Databases> {
    endpoint.provider.databases().ok_or_else(|| {
        Problem::usage(format!("{} is not a database", endpoint.info().title))
            .about(endpoint.label(role))
            .fix("To copy its rows, use rowferry copy.")
    })
}

/// A table's name as its provider lists it.
pub fn listed(dialect: &dyn Definitions, schema: &str, table: &str) -> String {
    if dialect.traits().schemas {
        name::join(Some(schema).filter(|schema| !schema.is_empty()), table)
    } else {
        table.to_owned()
    }
}

impl Brief<'_> {
    pub fn is_within_engine(&self) -> bool {
        self.from.info().id == self.to.info().id
    }

    pub fn draw(self, study: Studier) -> Result<Blueprint> {
        let (from, to) = (databases(self.from, Role::Source)?, databases(self.to, Role::Destination)?);
        let graph = Graph::new(self.source.objects.clone());
        let chosen = graph
            .choose(self.scope, &self.source.home)
            .map_err(|problem| problem.about(self.from.label(Role::Source)))?;
        let options =
            if self.is_within_engine() { &self.source.options } else { to.definitions().habits().database_options };
        let blueprint = Blueprint { options: options.to_owned(), ..Blueprint::default() };
        let mut draft = Draft {
            brief: self,
            original: graph.clone(),
            graph,
            chosen,
            places: HashMap::new(),
            maps: HashMap::new(),
            unused_types: self.scope.types.iter().map(|(column, _)| column).collect(),
            blueprint,
        };
        if draft.may_read() && !self.is_within_engine() {
            foreign::translate(&mut draft, from.definitions(), to.definitions(), study)?;
        }
        if let Some(column) = draft.unused_types.first().filter(|_| draft.blueprint.blockers.is_empty()) {
            let why = if self.is_within_engine() {
                "Within one engine, every column keeps its type."
            } else {
                "Write it as TABLE.COLUMN, with the schema before a table of another."
            };
            return Err(Problem::usage(format!("{column} is not a column whose type can be given")).fix(why));
        }
        let kept = draft.make_room(to.definitions());
        draft.assemble(from.definitions(), to.definitions(), &kept);
        draft.check_rights(to);
        Ok(draft.blueprint)
    }
}

impl Draft<'_> {
    fn place(&self, at: usize) -> (&str, &str) {
        let object = &self.graph.objects[at];
        self.places.get(&at).map_or((&object.schema, &object.name), |(schema, name)| (schema, name))
    }

    fn chosen(&self) -> impl Iterator<Item = usize> {
        self.graph.all().filter(|at| self.chosen[*at])
    }
}

impl Blueprint {
    pub fn groundwork<'a>(&'a self, ground: &'a Ground) -> Groundwork<'a> {
        Groundwork {
            ground,
            options: &self.options,
            clears: &self.clears,
            is_whole: self.is_whole,
            stores: &self.stores,
        }
    }

    pub fn during(&self, phases: &[Phase]) -> impl Iterator<Item = &Action> {
        self.actions.iter().filter(|action| phases.contains(&action.phase))
    }

    /// "11 tables, 2 views and 10 indexes". After so many kinds, the rest are counted together.
    pub fn contents(&self, most_kinds: usize) -> String {
        let (named, rest) = self.carried.split_at(if self.carried.len() > most_kinds.saturating_add(1) {
            most_kinds
        } else {
            self.carried.len()
        });
        let rest = rest
            .iter()
            .map(|(_, count)| *count)
            .reduce(|all, count| all + count)
            .map(|count| (ObjectKind::Other, count));
        let counts: Vec<String> = named.iter().chain(&rest).map(|(kind, count)| kind.counted(*count)).collect();
        match counts.split_last() {
            Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
            Some((only, _)) => only.clone(),
            None => "no objects".to_owned(),
        }
    }
}
