//! What the destination has to give up or has already, and the rights that the run takes.

use std::collections::{BTreeMap, HashSet};

use super::{Content, Draft, Existing, Graph};
use crate::catalog::{Holds, ObjectKind};
use crate::connect::{Databases, Role};
use crate::data::{Problem, Remedy, show};
use crate::sql::Definitions;

/// What makes two objects of a database the same: a kind, a schema, an owner's name and a name.
pub type Identity = (ObjectKind, String, String, String);

fn identity(kind: ObjectKind, (schema, name): (&str, &str), owner: &str) -> Identity {
    let kind = if kind == ObjectKind::View { ObjectKind::Table } else { kind };
    (kind, schema.to_lowercase(), owner.to_lowercase(), name.to_lowercase())
}

fn identity_in(graph: &Graph, at: usize) -> Identity {
    let object = &graph.objects[at];
    let owner =
        graph.owner(at).filter(|_| object.kind != ObjectKind::Table).map_or("", |owner| &graph.objects[owner].name);
    identity(object.kind, (&object.schema, &object.name), owner)
}

impl Draft<'_> {
    pub(super) fn identity(&self, at: usize) -> Identity {
        let kind = self.graph.objects[at].kind;
        let owner = self.graph.owner(at).filter(|_| kind != ObjectKind::Table).map_or("", |owner| self.place(owner).1);
        identity(kind, self.place(at), owner)
    }

    fn block(&mut self, role: Role, message: String, fix: &str) {
        let (problem, end) = match role {
            Role::Source => (Problem::source(message), self.brief.from),
            Role::Destination => (Problem::destination(message), self.brief.to),
        };
        self.blueprint.blockers.push(problem.about(end.label(role)).fix(fix));
    }

    fn offer_other_ways(&mut self) {
        let last = self.blueprint.blockers.pop();
        self.blueprint.blockers.extend(last.map(|problem| problem.mended_by(Remedy::Database)));
    }

    pub(super) fn may_read(&mut self) -> bool {
        let unreadable: Vec<String> = self
            .chosen()
            .filter(|at| self.graph.objects[*at].is_unreadable)
            .map(|at| self.original.label(at))
            .collect();
        if !unreadable.is_empty() {
            let message = format!("this login cannot read all of {}", show::list(&unreadable, "and"));
            self.block(Role::Source, message, "Ask for the right to, or leave those objects out.");
        }
        unreadable.is_empty()
    }

    /// Decides what is dropped, and returns the objects that stay.
    pub(super) fn make_room(&mut self, to: &dyn Definitions) -> HashSet<Identity> {
        let (there, scope) = (Graph::new(self.brief.ground.inventory.objects.clone()), self.brief.scope);
        if scope.content == Content::Data {
            self.require_tables(&there, to);
            return there.all().map(|at| identity_in(&there, at)).collect();
        }
        let coming: HashSet<Identity> = self
            .chosen()
            .filter(|at| self.graph.objects[*at].is_content() && self.graph.objects[*at].obstacle.is_none())
            .map(|at| self.identity(at))
            .collect();
        let is_in_the_way = |at: &usize| match scope.existing {
            Existing::Stop | Existing::Overwrite => there.objects[*at].is_content(),
            Existing::Merge | Existing::Replace => {
                there.objects[*at].is_content() && coming.contains(&identity_in(&there, *at))
            }
        };
        let in_the_way: Vec<usize> = there.all().filter(is_in_the_way).collect();
        let mut goes = vec![false; there.objects.len()];
        match scope.existing {
            _ if in_the_way.is_empty() => {}
            Existing::Stop => {
                let message = format!("the database exists, and holds {}", tally(&there, &in_the_way));
                self.block(Role::Destination, message, "Choose another name, or overwrite it (--overwrite).");
                self.offer_other_ways();
            }
            Existing::Merge => {
                let message = format!(
                    "the database has {} already",
                    show::list(in_the_way.iter().map(|at| there.label(*at)), "and")
                );
                self.block(Role::Destination, message, "Leave those out, or replace them (--existing replace).");
                self.offer_other_ways();
            }
            Existing::Replace | Existing::Overwrite => {
                in_the_way.iter().for_each(|at| goes[*at] = true);
                let is_whole = scope.existing == Existing::Overwrite;
                for at in there.all().filter(|at| {
                    is_whole && matches!(there.objects[*at].kind, ObjectKind::Schema | ObjectKind::Extension)
                }) {
                    goes[at] = there.objects[at].drop.is_some();
                }
                there.all().for_each(|at| goes[at] |= there.owners(at).any(|owner| goes[owner]));
                let named = show::list(in_the_way.iter().map(|at| there.label(*at)), "and");
                let what =
                    if is_whole { format!("everything that it holds: {}", tally(&there, &in_the_way)) } else { named };
                self.blueprint.losses.push(format!("{} loses {what}.", self.brief.to.label(Role::Destination)));
                self.blueprint.is_whole = is_whole;
            }
        }
        let is_stranded = |at: &usize| {
            there.objects[*at].kind == ObjectKind::ForeignKey
                && !goes[*at]
                && there.needs(*at).iter().any(|need| goes[*need])
        };
        if let Some(key) = there.all().find(is_stranded) {
            let message = format!("the {} refers to a table that would be replaced", there.label(key));
            self.block(Role::Destination, message, "Copy its table too, or copy only the data.");
        }
        self.blueprint.clears = there.ordered(&goes).into_iter().map(|at| there.objects[at].clone()).collect();
        there.all().filter(|at| !goes[*at]).map(|at| identity_in(&there, at)).collect()
    }

    /// For a copy of rows alone.
    fn require_tables(&mut self, there: &Graph, to: &dyn Definitions) {
        let tables: BTreeMap<Identity, usize> = there
            .all()
            .filter(|at| there.objects[*at].table().is_some())
            .map(|at| (identity_in(there, at), at))
            .collect();
        let loaded: Vec<usize> = self
            .chosen()
            .filter(|at| {
                self.graph.objects[*at].table().is_some_and(|table| matches!(table.rows, Holds::Own | Holds::Part))
            })
            .collect();
        let (found, missing): (Vec<usize>, Vec<usize>) =
            loaded.iter().partition(|at| tables.contains_key(&self.identity(**at)));
        if !missing.is_empty() {
            let names = show::list(missing.iter().map(|at| self.place(*at).1), "or");
            self.block(
                Role::Destination,
                format!("there is no table {names} to take the rows"),
                "Copy the schema too.",
            );
        }
        let parts = found.iter().flat_map(|at| there.parts(tables[&self.identity(*at)]));
        let triggers: Vec<String> =
            parts.filter(|at| there.objects[**at].kind == ObjectKind::Trigger).map(|at| there.label(*at)).collect();
        if !triggers.is_empty() && !to.habits().can_mute_triggers {
            let message = format!("the {} would fire on the copied rows", show::list(triggers, "and"));
            self.block(
                Role::Destination,
                message,
                "Copy the schema too, which makes triggers after the rows, or drop them for the time.",
            );
        }
        if self.brief.scope.existing.destroys() && !found.is_empty() {
            let names = show::list(found.iter().map(|at| self.place(*at).1), "and");
            self.blueprint
                .losses
                .push(format!("{} loses the rows of {names}.", self.brief.to.label(Role::Destination)));
        }
    }

    pub(super) fn check_rights(&mut self, to: &dyn Databases) {
        let mut needed: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        if self.brief.scope.content != Content::Data {
            needed.extend(
                to.rights_for(&self.blueprint.groundwork(self.brief.ground))
                    .into_iter()
                    .map(|right| (right, Vec::new())),
            );
            for at in self.chosen() {
                self.graph.objects[at]
                    .right
                    .iter()
                    .for_each(|right| needed.entry(right).or_default().push(self.original.label(at)));
            }
        }
        let (held, lacking): (Vec<_>, Vec<_>) =
            needed.into_iter().partition(|(right, _)| self.brief.ground.inventory.grants(right));
        let message = |(right, objects): (&str, Vec<String>)| match objects.is_empty() {
            true => (format!("the copy needs {right}"), "Ask for it, or log in as another user."),
            false => {
                (format!("copying {} needs {right}", show::list(objects, "and")), "Ask for it, or leave that out.")
            }
        };
        let (rights, lacking): (Vec<String>, Vec<_>) =
            (held.into_iter().map(|(right, _)| right.to_owned()).collect(), lacking.into_iter().map(message).collect());
        self.blueprint.rights = rights;
        lacking.into_iter().for_each(|(message, fix)| self.block(Role::Destination, message, fix));
    }
}

/// "3 tables and 1 view"
fn tally(graph: &Graph, objects: &[usize]) -> String {
    let mut counts: BTreeMap<ObjectKind, usize> = BTreeMap::new();
    objects.iter().for_each(|at| *counts.entry(graph.objects[*at].kind).or_default() += 1);
    show::list(counts.into_iter().map(|(kind, count)| kind.counted(count)), "and")
}
