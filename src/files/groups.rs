//! The files that a location stands for, and the tables that they make.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use crate::catalog::{self, TableEntry};
use crate::connect::{Depth, Endpoint, Options, Rows, Selection, Source};
use crate::data::{Cancel, Kind, Problem, Result, names, show};
use crate::stream::{Collection, Location, is_shown, unpack};

const MOST_OPEN: usize = 32;

/// One of the collection's tables.
#[derive(Clone)]
pub struct Group {
    pub entry: TableEntry,
    /// Each a file's place among the members, and its own name for the table.
    pub parts: Vec<(usize, String)>,
}

pub struct Members {
    pub endpoint: Endpoint,
    pub collection: Option<Collection>,
    locations: Vec<Location>,
    /// As users know them.
    pub names: Arc<[String]>,
    /// A note on what a folder or an archive holds besides.
    pub passed_over: Option<String>,
    open: Vec<(usize, Box<dyn Source>)>,
    tables: Option<Vec<Vec<TableEntry>>>,
    /// It outlasts the sources that read from it.
    _unpacked: Option<TempDir>,
}

fn others(location: &Location, members: &[PathBuf]) -> Result<Option<String>> {
    let stems = BTreeSet::from_iter(members.iter().map(|member| member.with_extension("")));
    // One with a member's name goes with it, as memos do.
    let other = location.members()?.into_iter().find(|path| !stems.contains(&path.with_extension("")));
    let entries = location.path().and_then(|path| path.read_dir().ok()).into_iter().flatten().flatten();
    let inner = entries.map(|entry| entry.path()).filter(|path| path.is_dir() && is_shown(path)).min();
    let name = |path: PathBuf| show::quoted(&path.file_name().unwrap_or_default().to_string_lossy());
    let notes = [
        other.map(|path| format!("Files of other formats, such as {}, are not read.", name(path))),
        inner.map(|path| format!("Folders in it, such as {}, are read only by a glob with **.", name(path))),
    ];
    Ok(notes.into_iter().flatten().reduce(|one, other| one + " " + &other))
}

impl Members {
    pub fn of(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let (collection, mut unpacked, mut passed_over) = (endpoint.location.collection(), None, None);
        let (mut names, mut locations) = (vec![endpoint.location.short()], vec![endpoint.location.clone()]);
        if let Some((path, collection)) = endpoint.location.path().zip(collection) {
            let mut members = endpoint.members()?;
            passed_over = others(&endpoint.location, &members)?;
            if let Some(note) = passed_over.as_ref().filter(|_| members.is_empty()) {
                return Err(Problem::source("it has no file of a format that is read").fix(note));
            }
            if collection == Collection::Archive {
                let folder = unpacked.insert(tempfile::tempdir().map_err(|error| Problem::io(Kind::Source, &error))?);
                unpack(path, folder.path(), cancel)?;
                members.iter_mut().for_each(|member| *member = folder.path().join(&member));
            } else if members.is_empty() && collection == Collection::Glob {
                return Err(Problem::source("there is no such file, and none matches it as a pattern"));
            }
            let shared = |folder: &&Path| members.iter().all(|member| member.starts_with(folder));
            let folder = members.first().and_then(|first| first.ancestors().skip(1).find(shared)).unwrap_or(path);
            let name = |member: &PathBuf| member.strip_prefix(folder).unwrap_or(member).display().to_string();
            names = members.iter().map(name).collect();
            locations = members.into_iter().map(Location::File).collect();
        }
        let (endpoint, names) = (endpoint.clone(), names.into());
        let mut all = Self {
            endpoint,
            collection,
            locations,
            names,
            passed_over,
            open: Vec::new(),
            tables: None,
            _unpacked: unpacked,
        };
        if collection.is_none() {
            all.with(0, cancel, |_| Ok(()))?;
        }
        Ok(all)
    }

    pub fn with<T>(
        &mut self,
        at: usize,
        cancel: &Cancel,
        work: impl FnOnce(&mut dyn Source) -> Result<T>,
    ) -> Result<T> {
        cancel.check()?;
        let blame = |problem: Problem| match self.collection {
            Some(_) if problem.kind == Kind::Source => problem.about(&self.names[at]),
            _ => problem,
        };
        let mut source = match self.open.iter().position(|(known, _)| *known == at) {
            Some(place) => self.open.remove(place).1,
            None => {
                let member = Endpoint { location: self.locations[at].clone(), ..self.endpoint.clone() };
                member.provider.open(&member, cancel).map_err(blame)?
            }
        };
        source.heed(cancel);
        let result = work(source.as_mut()).map_err(blame);
        // Files are read in their order, again and again, so it is the first that are worth keeping.
        self.open.truncate(MOST_OPEN);
        self.open.push((at, source));
        result
    }

    fn tables(&mut self, cancel: &Cancel) -> Result<Vec<Vec<TableEntry>>> {
        if self.tables.is_none() {
            let all = (0..self.locations.len()).map(|at| self.with(at, cancel, |source| source.tables()));
            self.tables = Some(all.collect::<Result<_>>()?);
        }
        Ok(self.tables.clone().unwrap_or_default())
    }

    /// Each file's tables by themselves.
    pub fn separate(&mut self, cancel: &Cancel) -> Result<Vec<Group>> {
        let (mut raw, mut parts) = (Vec::new(), Vec::new());
        for (at, tables) in self.tables(cancel)?.into_iter().enumerate() {
            let (stem, is_alone) = (self.locations[at].stem(), tables.len() == 1);
            for table in tables {
                raw.push(if is_alone { stem.clone() } else { format!("{stem}_{}", table.name) });
                parts.push(vec![(at, table.name)]);
            }
        }
        let group = |(name, parts)| Group { entry: TableEntry { name, kind: "table", ..TableEntry::default() }, parts };
        Ok(names::distinct(&raw).0.into_iter().zip(parts).map(group).collect())
    }

    /// All files as one table, or where they have several, those of each name.
    pub fn combined(&mut self, cancel: &Cancel) -> Result<Vec<Group>> {
        let (tables, mut groups) = (self.tables(cancel)?, Vec::<Group>::new());
        let is_one = tables.iter().all(|tables| tables.len() <= 1);
        for (at, table) in
            tables.into_iter().enumerate().flat_map(|(at, tables)| tables.into_iter().map(move |table| (at, table)))
        {
            let (part, name) =
                ((at, table.name.clone()), if is_one { self.endpoint.location.stem() } else { table.name });
            match groups.iter_mut().find(|group| names::same(&group.entry.name, &name)) {
                Some(group) => group.parts.push(part),
                None => groups.push(Group {
                    entry: TableEntry { name, kind: "files", ..TableEntry::default() },
                    parts: vec![part],
                }),
            }
        }
        Ok(groups)
    }

    fn are_alike(&mut self, groups: &[Group], cancel: &Cancel) -> Result<bool> {
        let [only] = groups else { return Ok(groups.iter().all(|group| group.parts.len() == self.locations.len())) };
        let mut shapes = BTreeSet::new();
        for (at, table) in &only.parts {
            let selection = Selection::new(Rows::Table(table.clone()), Options::default());
            let found = self.with(*at, cancel, |source| source.describe(&selection, Depth::Head, cancel));
            // One that cannot be read says so when it is.
            let columns = found.iter().flat_map(|found| found.table.column_names().map(names::loose));
            shapes.extend(Some(BTreeSet::from_iter(columns)).filter(|columns| !columns.is_empty()));
            if shapes.len() > 1 {
                break;
            }
        }
        cancel.check().map(|()| shapes.len() <= 1)
    }

    /// A glob's files are one table, and so are those of a folder or an archive if they have the same columns.
    pub fn listed(&mut self, cancel: &Cancel) -> Result<Vec<Group>> {
        let combined = self.combined(cancel)?;
        let is_one = self.collection == Some(Collection::Glob)
            || (self.locations.len() > 1 && self.are_alike(&combined, cancel)?);
        if is_one { Ok(combined) } else { self.separate(cancel) }
    }

    pub fn find(&mut self, table: &str, listed: &[Group], cancel: &Cancel) -> Result<Group> {
        let groups = [listed.to_vec(), self.separate(cancel)?, self.combined(cancel)?].concat();
        let entries = Vec::from_iter(groups.iter().map(|group| group.entry.clone()));
        let found = catalog::find(&entries, table)?;
        Ok(groups.into_iter().find(|group| group.entry == *found).expect("each entry is a group's"))
    }
}
