//! Puts the chosen objects in order, and accounts for every one that is not made.

use std::collections::{HashMap, HashSet};

use super::room::Identity;
use super::{Action, Content, Draft, Existing, Left, Logins, TableLoad, listed};
use crate::catalog::{self, Holds, Object, ObjectKind, Phase, Shape};
use crate::data::{Keyword, show};
use crate::sql::{Definitions, mentions};

fn fix_for(object: &Object) -> String {
    let option = match object.name.as_str() {
        "" => format!("--skip-kind {}", object.kind.word()),
        _ if object.owner.is_some() => format!("--exclude '{}:{}'", object.kind.word(), object.name),
        _ => format!("--exclude '{}:{}'", object.kind.word(), object.full_name()),
    };
    let cause = match object.kind {
        ObjectKind::ForeignKey => "Correct the rows that have no parent or spell its key in another letter case",
        _ => "Mend the cause",
    };
    format!("{cause}, or leave it out ({option}).")
}

impl Draft<'_> {
    /// `kept` are the destination's objects that stay. Afterwards only the objects that are made count as chosen.
    pub(super) fn assemble(&mut self, from: &dyn Definitions, to: &dyn Definitions, kept: &HashSet<Identity>) {
        self.account_for_unchosen();
        let order = self.graph.ordered(&self.chosen);
        if self.brief.scope.content == Content::Data {
            return self.assemble_data(&order, from, to, kept);
        }
        let mut phases: HashMap<usize, Phase> = HashMap::new();
        let mut loads: HashMap<usize, usize> = HashMap::new();
        for at in order {
            let is_there = |at: usize| kept.contains(&self.identity(at));
            let object = &self.graph.objects[at];
            let is_merged_setting = object.kind == ObjectKind::Setting
                && object.owner.is_none()
                && matches!(self.brief.scope.existing, Existing::Merge | Existing::Replace);
            let is_shared = match object.owner {
                None => {
                    matches!(object.kind, ObjectKind::Login | ObjectKind::Schema | ObjectKind::Extension)
                        || (object.kind == ObjectKind::Permission && object.drop.is_some())
                }
                Some(_) => false,
            };
            // A login that is there already stays as it is.
            let is_of_old_login = object.phase == Phase::Server && self.graph.owner(at).is_some_and(is_there);
            if (is_shared && is_there(at)) || is_of_old_login || is_merged_setting {
                self.chosen[at] = false;
                continue;
            }
            let unmet = self
                .graph
                .needs(at)
                .into_iter()
                .find(|need| !self.chosen[*need] && !is_there(*need) && !self.is_built_in(*need));
            let phase = self.phase_of(at, &phases, &loads);
            let obstacle = match unmet {
                _ if object.obstacle.is_some() => object.obstacle.clone(),
                Some(need) => Some(format!("it needs the {}, which is not copied", self.original.label(need))),
                None if object.table().is_some() && phase > Phase::BeforeRows => {
                    Some("it depends on an object that can be made only after the rows".to_owned())
                }
                None => None,
            };
            if let Some(why) = obstacle {
                self.chosen[at] = false;
                self.leave(at, why);
                continue;
            }
            self.graph.objects[at].shortfalls.clone().into_iter().for_each(|why| self.leave(at, why));
            phases.insert(at, phase);
            self.add_actions(at, phase, &loads);
            if let Some(load) = self.load_of(at, from, to) {
                loads.insert(at, self.blueprint.loads.len());
                self.blueprint.loads.push(load);
            }
        }
        self.blueprint.actions.sort_by_key(|action| action.phase);
        self.summarise(from, to);
    }

    /// Every database has it.
    fn is_built_in(&self, at: usize) -> bool {
        let object = &self.graph.objects[at];
        object.create.is_empty() && object.owner.is_none() && object.obstacle.is_none()
    }

    /// No earlier than what it needs.
    fn phase_of(&self, at: usize, phases: &HashMap<usize, Phase>, loads: &HashMap<usize, usize>) -> Phase {
        let (own, owner) = (self.graph.objects[at].phase, self.graph.owner(at));
        let own = if own == Phase::AfterOwnRows && owner.is_none_or(|table| !loads.contains_key(&table)) {
            Phase::AfterRows
        } else {
            own
        };
        let after = |need: usize| match phases.get(&need) {
            Some(Phase::AfterOwnRows) if own != Phase::AfterOwnRows || self.graph.owner(need) != owner => {
                Phase::AfterRows
            }
            phase => phase.copied().unwrap_or(Phase::Server),
        };
        self.graph.needs(at).into_iter().map(after).fold(own, Phase::max)
    }

    fn add_actions(&mut self, at: usize, phase: Phase, loads: &HashMap<usize, usize>) {
        let (object, label) = (&self.graph.objects[at], self.original.label(at));
        let public_text = object.definition.clone().filter(|_| object.kind == ObjectKind::Login);
        let action = Action {
            label,
            phase,
            sql: object.create.clone(),
            undo: object.drop.clone(),
            fix: fix_for(&self.original.objects[at]),
            public_text,
        };
        let fill = self.fill(at, phase);
        match self.graph.owner(at).and_then(|table| loads.get(&table)) {
            _ if action.sql.is_empty() => {}
            Some(load) if phase == Phase::AfterOwnRows => self.blueprint.loads[*load].afterwards.push(action),
            _ => self.blueprint.actions.push(action),
        }
        self.blueprint.actions.extend(fill);
    }

    fn fill(&self, at: usize, made: Phase) -> Option<Action> {
        let sql = self.graph.objects[at].fill.clone().filter(|_| self.brief.scope.content != Content::Schema)?;
        Some(Action {
            label: self.original.label(at),
            phase: made.max(Phase::AfterRows),
            sql: vec![sql],
            undo: None,
            fix: fix_for(&self.original.objects[at]),
            public_text: None,
        })
    }

    fn load_of(&self, at: usize, from: &dyn Definitions, to: &dyn Definitions) -> Option<TableLoad> {
        let (object, content) = (&self.graph.objects[at], self.brief.scope.content);
        let table = object
            .table()
            .filter(|table| matches!(table.rows, Holds::Own | Holds::Part) && content != Content::Schema)?;
        let (schema, name) = self.place(at);
        // Within an engine it keeps its schema, which need not be the destination login's own.
        let schema = if schema.is_empty() && self.brief.is_within_engine() { &self.brief.source.home } else { schema };
        let is_unchecked =
            |part: &usize| matches!(&self.original.objects[*part].shape, Shape::Foreign(key) if key.may_have_orphans);
        Some(TableLoad {
            from: listed(from, &object.schema, &object.name),
            to: listed(to, schema, name),
            label: object.full_name(),
            maps: self.maps.get(&at).cloned().unwrap_or_default(),
            verbatim: table.verbatim.clone().filter(|_| content == Content::Both),
            estimate: table.estimate,
            may_have_orphans: content == Content::Both
                && (self.brief.is_within_engine() || self.graph.parts(at).iter().any(is_unchecked)),
            afterwards: Vec::new(),
        })
    }

    /// The tables have their foreign keys already, so each follows those that it refers to.
    fn assemble_data(
        &mut self,
        order: &[usize],
        from: &dyn Definitions,
        to: &dyn Definitions,
        kept: &HashSet<Identity>,
    ) {
        let parents = |at: usize| {
            let keys = self.original.parts(at).iter().filter_map(|part| {
                if let Shape::Foreign(key) = &self.original.objects[*part].shape { Some(key) } else { None }
            });
            keys.filter_map(|key| self.original.position(&key.parent)).filter(|parent| self.chosen[*parent]).collect()
        };
        let tables = catalog::needs_first(self.chosen.len(), order.iter().copied(), parents);
        self.blueprint.loads = tables.into_iter().filter_map(|at| self.load_of(at, from, to)).collect();
        // Sequences of another engine, and those of tables that keep their rows, move past the new keys by themselves.
        let takes_state = |at: &&usize| {
            self.brief.is_within_engine()
                && self.brief.scope.existing != Existing::Merge
                && kept.contains(&self.identity(**at))
        };
        self.blueprint.actions =
            order.iter().filter(takes_state).filter_map(|at| self.fill(*at, Phase::AfterRows)).collect();
        self.blueprint.carried = vec![(ObjectKind::Table, self.blueprint.loads.len())];
    }

    fn leave(&mut self, at: usize, why: String) {
        let is_whole = !self.chosen[at];
        // The parts of an object that is left are listed with it.
        if is_whole && self.graph.owner(at).is_some_and(|owner| self.graph.objects[owner].obstacle.is_some()) {
            self.graph.objects[at].obstacle = Some(why);
            return;
        }
        let (mut texts, mut pending) = (Vec::new(), vec![at]);
        while let Some(next) = pending.pop() {
            texts.extend(Some(self.original.objects[next].text()).filter(|text| !text.is_empty()));
            pending.extend(
                self.graph
                    .parts(next)
                    .iter()
                    .rev()
                    .filter(|part| is_whole && !self.original.objects[**part].create.is_empty()),
            );
        }
        self.graph.objects[at].obstacle = is_whole.then(|| why.clone());
        self.blueprint.left.push(Left { label: self.original.label(at), why, definition: texts.join(";\n") });
    }

    fn account_for_unchosen(&mut self) {
        let is_own_loss =
            |at: &usize| !self.chosen[*at] && self.graph.owner(*at).is_none_or(|owner| self.chosen[owner]);
        let is_of_database = |at: &usize| {
            self.original.objects[*at].kind != ObjectKind::Login
                && self.original.objects[*at].shape != Shape::Implied
                && !self.is_built_in(*at)
        };
        let unchosen: Vec<usize> = self.graph.all().filter(is_own_loss).filter(is_of_database).collect();
        let is_inseparable = |at: &&usize| {
            self.brief.is_within_engine()
                && self.graph.objects[**at].create.is_empty()
                && self.graph.objects[**at].obstacle.is_none()
        };
        let (inseparable, unchosen): (Vec<usize>, Vec<usize>) = unchosen.iter().partition(is_inseparable);
        if !inseparable.is_empty() && self.brief.scope.content != Content::Data {
            let names = show::list(inseparable.iter().map(|at| self.original.label(*at)), "and");
            self.blueprint.notes.push(format!("Copied all the same, as part of a table's definition: {names}."));
        }
        let permissions = unchosen.iter().filter(|at| self.graph.objects[**at].kind == ObjectKind::Permission).count();
        if permissions > 0 && self.brief.scope.logins == Logins::None && self.brief.scope.content != Content::Data {
            let count = show::count(permissions as u64);
            self.blueprint.notes.push(format!(
                "Owners and permissions are not copied ({count} in all). Within one engine, --logins used copies them."
            ));
        }
        self.blueprint.unchosen = unchosen.into_iter().map(|at| self.original.label(at)).collect();
    }

    fn summarise(&mut self, from: &dyn Definitions, to: &dyn Definitions) {
        let counts = |at: &usize| match &self.original.objects[*at] {
            Object { shape: Shape::Implied, .. } => false,
            // The engine makes it, as a part of another.
            Object { definition: Some(text), owner: Some(_), kind: ObjectKind::Table, .. } if text.is_empty() => false,
            Object { shape: Shape::Identity { .. }, .. } => {
                self.brief.is_within_engine() && !self.graph.objects[*at].create.is_empty()
            }
            _ => !self.is_built_in(*at),
        };
        let count =
            |kind: ObjectKind| self.chosen().filter(counts).filter(|at| self.graph.objects[*at].kind == kind).count();
        self.blueprint.carried =
            ObjectKind::WORDS.iter().map(|(_, kind)| (*kind, count(*kind))).filter(|(_, count)| *count > 0).collect();
        let stores = self.chosen().filter(|at| {
            matches!(self.graph.objects[*at].kind, ObjectKind::Table | ObjectKind::Sequence)
                && !self.graph.objects[*at].create.is_empty()
        });
        self.blueprint.stores = stores.map(|at| listed(to, self.place(at).0, self.place(at).1)).collect();
        let Some(database) = self
            .brief
            .from
            .location
            .address()
            .map(|address| &address.database)
            .filter(|_| self.brief.is_within_engine())
        else {
            return;
        };
        let is_qualifier = self
            .graph
            .objects
            .iter()
            .any(|object| object.kind != ObjectKind::Login && object.name.eq_ignore_ascii_case(database));
        let reaches_back = |at: &usize| {
            self.graph.objects[*at]
                .create
                .iter()
                .any(|sql| mentions::names_database(sql, from.habits().lexicon, database))
        };
        let naming: Vec<String> =
            self.chosen().filter(|_| !is_qualifier).filter(reaches_back).map(|at| self.original.label(at)).collect();
        if !naming.is_empty() && self.brief.to.location.stem() != *database {
            self.blueprint.notes.push(format!(
                "These name the database {database}, and their copies will too: {}.",
                show::list(naming, "and")
            ));
        }
        let (own, theirs) = (&self.brief.source.options, &self.brief.ground.inventory.options);
        if self.brief.ground.exists && own != theirs {
            self.blueprint.notes.push(format!(
                "The destination was made with {}, and the source with {}.",
                theirs.trim(),
                own.trim()
            ));
        }
    }
}
