//! The steps Databases, Objects and Logins as data: each is a list to tick, and some lines that explain it.

use std::collections::BTreeMap;

use super::{DatabaseState, Transferring, is_listed};
use crate::blueprint::{Existing, Logins};
use crate::catalog::ObjectKind;
use crate::data::{Keyword, show};
use crate::wizard::{Line, Step, Tone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tick {
    Yes,
    No,
    /// Some of those under it.
    Partly,
    /// Not chosen, but copied because another object needs it.
    Needed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    Database(usize),
    Kind(ObjectKind),
    /// The parts of objects that are of this kind.
    Parts(ObjectKind),
    Object(usize),
    Logins(Logins),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub tick: Tick,
    pub name: String,
    pub detail: String,
    pub is_indented: bool,
    subject: Subject,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checklist {
    pub items: Vec<Item>,
    /// What stands at the right of the title.
    pub tally: String,
    pub remarks: Vec<Line>,
}

impl Item {
    pub fn is_of_parts(&self) -> bool {
        matches!(self.subject, Subject::Parts(_))
    }
}

fn item(subject: Subject, is_ticked: bool, name: &str, detail: String) -> Item {
    Item {
        tick: if is_ticked { Tick::Yes } else { Tick::No },
        name: name.to_owned(),
        detail,
        is_indented: matches!(subject, Subject::Object(_)),
        subject,
    }
}

impl Transferring {
    pub(in crate::wizard) fn refresh(&mut self, step: Step) {
        self.checklist = match step {
            Step::Databases => self.list_databases(),
            Step::Objects => self.list_objects(&self.databases[self.current]),
            Step::Logins => self.list_logins(),
            _ => Checklist::default(),
        };
    }

    /// The place in the list of what the step's keys act on.
    pub fn focus(&self, step: Step) -> Option<usize> {
        let subject = match step {
            Step::Databases => Subject::Database(self.current),
            Step::Logins => Subject::Logins(self.logins),
            _ => return None,
        };
        self.checklist.items.iter().position(|item| item.subject == subject)
    }

    pub(in crate::wizard) fn focus_on(&mut self, at: usize) {
        match self.checklist.items.get(at).map(|item| item.subject) {
            Some(Subject::Database(database)) => self.current = database,
            Some(Subject::Logins(logins)) => self.logins = logins,
            _ => {}
        }
    }

    pub fn has_several(&self) -> bool {
        self.chosen().nth(1).is_some()
    }

    pub(in crate::wizard) fn next_database(&mut self) {
        self.current = self.chosen().find(|at| *at > self.current).or(self.chosen().next()).unwrap_or(self.current);
    }

    pub(in crate::wizard) fn tick(&mut self, places: &[usize], is_on: bool) {
        for subject in places.iter().filter_map(|at| Some(self.checklist.items.get(*at)?.subject)).collect::<Vec<_>>() {
            let database = &mut self.databases[self.current];
            let objects: Vec<usize> = match (subject, database.graph()) {
                (Subject::Object(at), _) => vec![at],
                (Subject::Kind(kind), Some(graph)) => {
                    graph.all().filter(|at| is_listed(&graph.objects[*at]) && graph.objects[*at].kind == kind).collect()
                }
                _ => Vec::new(),
            };
            database.written.take_if(|_| !matches!(subject, Subject::Logins(_)));
            for at in objects {
                if is_on {
                    database.unticked.remove(&at)
                } else {
                    database.unticked.insert(at)
                };
            }
            match subject {
                Subject::Database(at) => self.databases[at].selected = is_on,
                Subject::Logins(logins) => self.logins = logins,
                Subject::Parts(kind) => {
                    database.skipped_kinds.retain(|skipped| *skipped != kind);
                    database.skipped_kinds.extend((!is_on).then_some(kind));
                }
                Subject::Kind(_) | Subject::Object(_) => {}
            }
        }
    }

    /// Whether the destination is known to have a database of that name.
    pub(super) fn is_there(&self, name: &String) -> bool {
        self.ends[1].as_ref().is_some_and(|(_, there)| there.contains(name))
    }

    fn list_databases(&self) -> Checklist {
        let row = |(at, database): (usize, &DatabaseState)| {
            let detail = self.transfer(at).filter(|_| database.selected).map(|transfer| {
                let into = transfer.to.database_name();
                let fate = match database.existing {
                    _ if !transfer.to.is_server()
                        && self.end(1).is_some_and(|typed| typed.location != transfer.to.location) =>
                    {
                        "a file of its own"
                    }
                    _ if !self.is_there(&into) => "new",
                    Existing::Stop => "exists; used if it is empty",
                    other => other.word(),
                };
                format!("{} → {into} ({fate})", if database.moves { "move" } else { "copy" })
            });
            item(Subject::Database(at), database.selected, &database.name, detail.unwrap_or_default())
        };
        let tally = format!("{} of {} chosen", self.chosen().count(), show::count(self.databases.len() as u64));
        Checklist { items: self.databases.iter().enumerate().map(row).collect(), tally, remarks: Vec::new() }
    }

    /// Which of a database's objects are copied as things stand.
    fn copied(&self, database: &DatabaseState) -> Vec<bool> {
        let Some((graph, home)) = database.graph.as_ref().and_then(|found| found.as_deref().ok()) else {
            return Vec::new();
        };
        let scope = self.scope(database);
        let has_none = scope.objects.is_empty() && !database.unticked.is_empty();
        graph.choose(&scope, home).ok().filter(|_| !has_none).unwrap_or_else(|| vec![false; graph.objects.len()])
    }

    pub(super) fn copies_nothing(&self, database: &DatabaseState) -> bool {
        !database.unticked.is_empty() && !self.copied(database).contains(&true)
    }

    fn list_objects(&self, database: &DatabaseState) -> Checklist {
        let Some(graph) = database.graph() else { return Checklist::default() };
        let (copied, mut items) = (self.copied(database), Vec::new());
        let (mut listed, mut parts) = (BTreeMap::<_, Vec<usize>>::new(), BTreeMap::<_, Vec<usize>>::new());
        for (at, object) in graph.objects.iter().enumerate() {
            let rank = ObjectKind::WORDS.iter().position(|(_, kind)| *kind == object.kind);
            if is_listed(object) {
                listed.entry((rank, object.kind)).or_default().push(at);
            } else if object.owner.is_some() && object.kind.is_only_a_part() {
                parts.entry((rank, object.kind)).or_default().push(at);
            }
        }
        let heading = |kind: ObjectKind| kind.counted(2)[2..3].to_uppercase() + &kind.counted(2)[3..];
        let share = |objects: &[usize]| {
            format!(
                "{} of {}",
                show::count(objects.iter().filter(|at| copied[**at]).count() as u64),
                show::count(objects.len() as u64)
            )
        };
        for ((_, kind), objects) in &listed {
            let ticked = objects.iter().filter(|at| !database.unticked.contains(at)).count();
            let all = item(Subject::Kind(*kind), ticked > 0, &heading(*kind), share(objects));
            items
                .push(Item { tick: if (1..objects.len()).contains(&ticked) { Tick::Partly } else { all.tick }, ..all });
            for (at, object) in objects.iter().map(|at| (*at, &graph.objects[*at])) {
                let size = object
                    .table()
                    .and_then(|table| table.estimate)
                    .map(|rows| format!("about {}", show::counted(rows, "row")));
                let plain = item(
                    Subject::Object(at),
                    !database.unticked.contains(&at),
                    &object.full_name(),
                    size.unwrap_or_default(),
                );
                items.push(if plain.tick == Tick::No && copied[at] {
                    Item { tick: Tick::Needed, detail: "needed by another".to_owned(), ..plain }
                } else {
                    plain
                });
            }
        }
        let of_parts = |((_, kind), objects): ((Option<usize>, ObjectKind), Vec<usize>)| {
            item(
                Subject::Parts(kind),
                !database.skipped_kinds.contains(&kind),
                &heading(kind),
                format!("{}, with their tables", share(&objects)),
            )
        };
        items.extend(parts.into_iter().map(of_parts));
        let how = [
            Some(format!("Copies {}", self.content.meaning())),
            self.without_dependencies.then(|| "without what they need".to_owned()),
            self.verify.then(|| "and compares every row".to_owned()),
            (!self.script.trim().is_empty()).then(|| "as a script that is not run".to_owned()),
        ];
        let remarks = vec![(Tone::Plain, vec![how.into_iter().flatten().collect::<Vec<_>>().join(", ") + "."])];
        let place = self
            .chosen()
            .position(|at| at == self.current)
            .filter(|_| self.has_several())
            .map(|at| format!(" ({} of {})", at + 1, self.chosen().count()));
        Checklist { items, tally: format!("{}{}", database.name, place.unwrap_or_default()), remarks }
    }

    fn list_logins(&self) -> Checklist {
        let choice = |(word, logins): &(&str, Logins)| {
            item(Subject::Logins(*logins), *logins == self.logins, word, logins.meaning().to_owned())
        };
        let mut names: Vec<&str> = Vec::new();
        for database in self.chosen().map(|at| &self.databases[at]) {
            let objects = database.graph().into_iter().flat_map(|graph| &graph.objects).zip(self.copied(database));
            names.extend(
                objects
                    .filter(|(object, is_copied)| *is_copied && object.kind == ObjectKind::Login)
                    .map(|(object, _)| object.name.as_str()),
            );
        }
        names.sort_unstable();
        names.dedup();
        let remark = match self.logins {
            Logins::None => "The copy belongs to the login that makes it.".to_owned(),
            _ if names.is_empty() => "No permission names a login.".to_owned(),
            _ => format!(
                "That is {}. A login that the destination has already stays as it is.",
                show::list(names, "and")
            ),
        };
        Checklist {
            items: Logins::WORDS.iter().map(choice).collect(),
            tally: String::new(),
            remarks: vec![(Tone::Plain, vec![remark])],
        }
    }
}
