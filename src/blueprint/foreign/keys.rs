//! Keys, indexes and foreign keys in the destination's words.

use std::collections::{BTreeSet, HashSet};

use super::tables::Clauses;
use super::{Foreign, UNCERTAIN};
use crate::catalog::{ForeignShape, KeyShape, ObjectKind, Phase, Shape};
use crate::sql::Inline;

/// The pairs of tables between which a delete, and an update, is passed on.
#[derive(Default)]
pub struct Cascades([HashSet<(usize, usize)>; 2]);

impl Cascades {
    /// Adds the step from a parent to a child, unless that would make a circle or a second path.
    fn admit(&mut self, event: usize, parent: usize, child: usize) -> bool {
        let reached = &mut self.0[event];
        let above: Vec<usize> =
            reached.iter().filter(|(_, to)| *to == parent).map(|(from, _)| *from).chain([parent]).collect();
        let below: Vec<usize> =
            reached.iter().filter(|(from, _)| *from == child).map(|(_, to)| *to).chain([child]).collect();
        let paths: Vec<(usize, usize)> = above.iter().flat_map(|from| below.iter().map(|to| (*from, *to))).collect();
        let is_single = paths.iter().all(|path| path.0 != path.1 && !reached.contains(path));
        reached.extend(paths.into_iter().filter(|_| is_single));
        is_single
    }
}

impl Foreign<'_, '_> {
    fn column_list(&self, table: usize, places: &[usize]) -> String {
        self.to.quote_all(&mut places.iter().map(|place| self.tables[&table].columns[*place].map.to.as_str()))
    }

    fn places(&self, table: usize, key: &KeyShape) -> Option<Vec<usize>> {
        self.tables.get(&table)?.positions(key.columns.iter().map(|(name, _)| name))
    }

    pub(super) fn is_referred_to(&self, table: usize, key: &KeyShape) -> bool {
        let (objects, places) = (&self.draft.original.objects, self.places(table, key).map(BTreeSet::from_iter));
        let refers = |key: &ForeignShape| {
            key.parent == objects[table].id
                && self.tables[&table].positions(&key.parent_columns).map(BTreeSet::from_iter) == places
        };
        objects.iter().any(|object| matches!(&object.shape, Shape::Foreign(key) if refers(key)))
    }

    pub(super) fn define_keys(&mut self, table: usize, clauses: &mut Clauses) {
        let (quoted, habits) = (self.quoted(table), self.to.habits());
        for (at, key) in self.keys_of(table) {
            let Some(places) = self.places(table, &key) else { continue };
            let columns = &self.tables[&table].columns;
            let mut conditions = Vec::new();
            match key.condition.as_ref().map(|sql| self.condition(table, sql)) {
                Some(_) if !habits.has_partial_indexes => self.keep_back(at, "the destination has no partial indexes"),
                // SQL Server's conditions are only comparisons with constants, joined by AND.
                Some(Some(sql))
                    if habits.counts_nulls
                        && [" OR ", "NOT (", "NOT IN", "] + ", "] - ", "] * ", " = [", " < [", " > [", "> ["]
                            .iter()
                            .any(|part| sql.contains(part)) =>
                {
                    self.keep_back(at, UNCERTAIN)
                }
                Some(None) => self.keep_back(at, UNCERTAIN),
                condition => {
                    conditions.extend(condition.flatten());
                    let nullable = places.iter().map(|place| &columns[*place].map).filter(|map| !map.not_null);
                    let nullable: Vec<String> =
                        nullable.map(|map| format!("{} IS NOT NULL", self.to.quote(&map.to))).collect();
                    let is_nullable_key = key.is_unique && habits.counts_nulls && !nullable.is_empty();
                    conditions
                        .extend(nullable.into_iter().filter(|_| is_nullable_key && !self.is_referred_to(table, &key)));
                    let ending =
                        places.iter().map(|place| format!("{}_", columns[*place].map.to)).collect::<String>() + "key";
                    let is_constraint = self.draft.original.objects[at].kind == ObjectKind::Key
                        && conditions.is_empty()
                        && !is_nullable_key;
                    if is_constraint {
                        self.add_key(table, at, &key, (&places, &ending), clauses);
                        continue;
                    }
                    let column = |(place, (_, descends)): (&usize, &(String, bool))| {
                        self.column_list(table, &[*place]) + if *descends { " DESC" } else { "" }
                    };
                    let list = places.iter().zip(&key.columns).map(column).collect::<Vec<_>>().join(", ");
                    let (name, unique) =
                        (self.name_part(table, at, true, &ending), if key.is_unique { "UNIQUE " } else { "" });
                    let only = if conditions.is_empty() {
                        String::new()
                    } else {
                        format!(" WHERE {}", conditions.join(" AND "))
                    };
                    self.make(
                        at,
                        Phase::AfterOwnRows,
                        format!("CREATE {unique}INDEX {name} ON {quoted} ({list}){only}"),
                    );
                }
            }
        }
    }

    fn add_key(
        &mut self,
        table: usize,
        at: usize,
        key: &KeyShape,
        (places, ending): (&[usize], &str),
        clauses: &mut Clauses,
    ) {
        let (inline, mut list) = (self.to.habits().inline, self.column_list(table, places));
        if key.is_primary && clauses.identities == places {
            list += self.to.identity_in_key();
        }
        let constraint = match key.is_primary {
            // Where the rows are stored by it, it has no name of its own.
            true if inline == Inline::PrimaryKey => format!("PRIMARY KEY ({list})"),
            true => format!("CONSTRAINT {} PRIMARY KEY ({list})", self.name_part(table, at, false, "pkey")),
            false => format!("CONSTRAINT {} UNIQUE ({list})", self.name_part(table, at, false, ending)),
        };
        if inline == Inline::AllKeys || (inline == Inline::PrimaryKey && key.is_primary) {
            return clauses.constraints.push(constraint);
        }
        self.make(at, Phase::AfterOwnRows, format!("ALTER TABLE {} ADD {constraint}", self.quoted(table)));
    }

    pub(super) fn define_foreign_keys(&mut self, table: usize, clauses: &mut Clauses, cascades: &mut Cascades) {
        for (at, shape) in self.parts(table) {
            let Shape::Foreign(key) = shape else { continue };
            match self.foreign_key(table, at, &key, cascades) {
                Err(why) => self.keep_back(at, why),
                Ok((_, constraint)) if self.to.habits().inline == Inline::AllKeys => {
                    clauses.constraints.push(constraint)
                }
                Ok((name, constraint)) => {
                    let (quoted, product) = (self.quoted(table), &self.draft.brief.ground.inventory.product);
                    let checked = || Some(vec![format!("ALTER TABLE {quoted} ADD {constraint}")]);
                    let Some(create) = (if key.may_have_orphans {
                        self.to.add_unchecked(&quoted, &constraint, product)
                    } else {
                        checked()
                    }) else {
                        self.keep_back(
                            at,
                            "the source does not vouch for its rows, and the destination has no unchecked keys",
                        );
                        continue;
                    };
                    if key.may_have_orphans {
                        let label = self.draft.original.label(at);
                        self.draft.blueprint.notes.push(format!(
                            "The {label} may not hold for the source's rows, so they are not checked against its copy."
                        ));
                    }
                    let object = self.object(at);
                    (object.phase, object.create) = (Phase::AfterRows, create);
                    object.drop = Some(format!("ALTER TABLE {quoted} DROP CONSTRAINT {name}"));
                }
            }
        }
    }

    /// Its name and its definition, or why it has none.
    fn foreign_key(
        &mut self,
        table: usize,
        at: usize,
        key: &ForeignShape,
        cascades: &mut Cascades,
    ) -> Result<(String, String), &'static str> {
        let habits = self.to.habits();
        let parent = self
            .draft
            .original
            .position(&key.parent)
            .filter(|parent| self.tables.contains_key(parent))
            .ok_or("the table that it refers to is not copied")?;
        let ends = self.tables[&table].positions(&key.columns).zip(self.tables[&parent].positions(&key.parent_columns));
        let (own, theirs) =
            ends.filter(|(own, theirs)| own.len() == theirs.len()).ok_or("it refers to columns that are not there")?;
        let serves = |(_, unique): &(usize, KeyShape)| unique.is_unique && unique.condition.is_none();
        let is_of_these = |places: &Vec<usize>| BTreeSet::from_iter(places) == BTreeSet::from_iter(&theirs);
        let referred = self
            .keys_of(parent)
            .iter()
            .filter(|found| serves(found))
            .filter_map(|(_, unique)| self.places(parent, unique))
            .find(is_of_these);
        let referred = referred.ok_or("what it refers to is not a key at the destination")?;
        // Some engines want the columns in the order of the key that they refer to.
        let own: Vec<usize> = referred
            .iter()
            .filter_map(|place| theirs.iter().position(|other| other == place))
            .map(|at| own[at])
            .collect();

        let (mut ending, mut shortfalls) = (String::new(), Vec::new());
        for (event, (word, action)) in [("DELETE", &key.on_delete), ("UPDATE", &key.on_update)].into_iter().enumerate()
        {
            let is_passed_on = !matches!(action.as_str(), "NO ACTION" | "RESTRICT" | "");
            let columns = &self.tables[&table].columns;
            let is_possible = habits.actions.contains(&action.as_str())
                && !(action == "SET NULL" && own.iter().any(|place| columns[*place].map.not_null));
            if is_possible && !(is_passed_on && habits.cascades_once && !cascades.admit(event, parent, table)) {
                ending += &format!(" ON {word} {action}");
            } else if is_passed_on {
                shortfalls.push(format!(
                    "it is copied without ON {word} {action}, which the destination does not allow here"
                ));
            }
        }
        match (key.is_deferred, habits.defers_keys) {
            (true, true) => ending += " DEFERRABLE INITIALLY DEFERRED",
            (true, false) => shortfalls.push("it is checked at the commit, and its copy at once".to_owned()),
            _ => {}
        }
        let word =
            own.iter().map(|place| format!("{}_", self.tables[&table].columns[*place].map.to)).collect::<String>()
                + "fkey";
        let name = self.name_part(table, at, false, &word);
        let (own, referred, quoted) =
            (self.column_list(table, &own), self.column_list(parent, &referred), self.quoted(parent));
        self.object(at).shortfalls = shortfalls;
        self.object(at).needs.push(key.parent.clone());
        Ok((name.clone(), format!("CONSTRAINT {name} FOREIGN KEY ({own}) REFERENCES {quoted} ({referred}){ending}")))
    }
}
