//! Compares a source's tables with a destination's, paired as a copy would pair them.

use super::{Ends, Request, TableChoice};
use crate::catalog::{self, Table, TableEntry, name};
use crate::connect::{Deliver, Depth, Endpoint, Role, Rows, Selection, Source};
use crate::data::{Cancel, Column, DataType, Inference, Problem, Result, Typing, names, show};
use crate::engine::{Compared, Comparison, Findings, Side, Sources, Survey, read_mapped};
use crate::transform::{ColumnMap, Feed, Mapper, Route, pair_columns, table_for};

pub struct Verification<'a> {
    pub ends: &'a Ends,
    pub request: &'a Request,
    pub sources: &'a Sources,
    pub cancel: &'a Cancel,
}

pub struct Verified {
    pub table: String,
    /// Or why the rows could not be compared.
    pub findings: Result<Findings, String>,
    pub notes: Vec<String>,
}

impl Verified {
    pub fn is_same(&self) -> bool {
        self.findings.as_ref().is_ok_and(Findings::is_same)
    }
}

impl Verification<'_> {
    /// `tell` hears of each table as it is done. Returns notes on the whole.
    pub fn run(&self, tell: &mut dyn FnMut(Verified) -> Result<()>) -> Result<Vec<String>> {
        let (Ends { source, destination }, request) = (self.ends, self.request);
        let mut available = self.sources.with(source, self.cancel, |open| open.tables())?;
        let there = self.sources.with(destination, self.cancel, |open| open.tables_as_written())?;
        let is_whole = request.tables.is_empty() && request.query.is_none();
        // A view only shows what its tables hold.
        let has_tables = available.iter().any(|entry| entry.kind != "view");
        available.retain(|entry| entry.kind != "view" || !is_whole || !has_tables);
        let (rows, _) = request.rows(&available).map_err(|problem| problem.about(source.label(Role::Source)))?;
        let mut choices: Vec<TableChoice> = rows.into_iter().map(TableChoice::new).collect();
        request.place(&mut choices, &available, self.ends)?;
        let unread = |choice: &TableChoice| self.survey(source, &choice.selection(source), false);
        let surveys = choices.iter().map(unread).collect::<Result<Vec<_>>>()?;
        let tables = surveys.iter().map(|survey| &survey.description.table);
        request.edit(&mut choices.iter_mut().zip(tables).collect::<Vec<_>>(), Some(destination))?;

        let mut unpaired: Vec<&TableEntry> = there.iter().filter(|entry| entry.kind != "view").collect();
        for (choice, survey) in choices.iter().zip(&surveys) {
            let is_only_pair = choices.len() == 1 && there.len() == 1 && request.into.is_none() && is_whole;
            let found = there.first().filter(|_| is_only_pair || !destination.capabilities().many_tables);
            let (schema, bare) = name::split(choice.rows.name());
            let flattened = schema.map(|schema| format!("{schema}_{bare}"));
            let found = found.or_else(|| {
                [Some(&choice.into), flattened.as_ref()]
                    .into_iter()
                    .flatten()
                    .find_map(|name| catalog::lookup(&there, name))
            });
            unpaired.retain(|entry| Some(*entry) != found);
            let mut notes = Vec::new();
            let findings = match found {
                Some(entry) => self.compare(choice, survey, &entry.name, &mut notes)?,
                None => Err(format!("the destination has no {} {}", destination.info().table_noun, choice.into)),
            };
            tell(Verified { table: choice.rows.name().to_owned(), findings, notes })?;
        }
        let others = show::list(unpaired.iter().map(|entry| &entry.name), "and");
        let is_worth_saying = is_whole && source.is_database() && !unpaired.is_empty();
        Ok(Vec::from_iter(is_worth_saying.then(|| format!("Only the destination has {others}."))))
    }

    fn survey(&self, end: &Endpoint, selection: &Selection, of_values: bool) -> Result<Survey> {
        self.sources.with(end, self.cancel, |open| match of_values {
            true => Survey::whole(open, selection, self.cancel),
            false => Survey::unread(open, selection, Depth::Whole, self.cancel),
        })
    }

    fn inferences(&self, end: &Endpoint, survey: &Survey, are_needed: bool) -> Result<Vec<Inference>> {
        let are_needed = are_needed && survey.description.table.columns.iter().any(Compared::needs_values);
        if are_needed { Ok(self.survey(end, &survey.selection, true)?.inferences()) } else { Ok(Vec::new()) }
    }

    fn compare(
        &self,
        choice: &TableChoice,
        own: &Survey,
        into: &str,
        notes: &mut Vec<String>,
    ) -> Result<Result<Findings, String>> {
        let Ends { source, destination } = self.ends;
        let options = destination.options.among(destination.info().read_options);
        let other = self.survey(destination, &Selection::new(Rows::Table(into.to_owned()), options), false)?;
        let (table, theirs, route) =
            (&own.description.table, &other.description.table, Route::between(source, destination));
        let is_typed = choice.edits.iter().any(|edit| edit.data_type.is_some());
        let reads_values = source.capabilities().typed || destination.capabilities().typed;
        let found = self.inferences(source, own, reads_values || is_typed)?;
        let their_found = self.inferences(destination, &other, reads_values || is_typed)?;

        let (maps, columns) = mapping(choice, table, &found, &own.selection);
        let mapped = table_for(into, maps.iter());
        let pairs = pair_columns(&mapped, &own.selection.options, theirs, route);
        let lacking: Vec<&str> =
            mapped.column_names().zip(&pairs).filter(|(_, to)| to.is_none()).map(|(name, _)| name).collect();
        if !lacking.is_empty() {
            return Ok(Err(format!("the destination has no column {}", show::list(lacking, "or"))));
        }
        let more: Vec<&str> = theirs
            .column_names()
            .zip(0..)
            .filter(|(_, at)| !pairs.contains(&Some(*at)))
            .map(|(name, _)| name)
            .collect();
        notes.extend(
            (!more.is_empty()).then(|| format!("Only the destination has the column {}.", show::list(more, "and"))),
        );

        let mapper = Mapper::new(&maps, table, &mapped)?;
        let (mut comparison, has_keys) = (Comparison::default(), maps.iter().any(|map| map.key));
        for (at, ((column, feed), to)) in
            columns.iter().zip(mapper.sources()).zip(pairs.into_iter().flatten()).enumerate()
        {
            let stored = &theirs.columns[to];
            let sides = [
                Compared::new(at, column, feed.and_then(|at| found.get(at)), source),
                Compared::new(to, stored, their_found.get(to), destination),
            ];
            comparison.add_column(
                &column.name,
                &sides,
                if has_keys { maps[at].key } else { theirs.primary_key.contains(&stored.name) },
            );
        }
        let read_own = |deliver: Deliver| {
            self.sources.with(source, self.cancel, |open: &mut dyn Source| {
                read_mapped(open, &own.selection, &mapper, self.cancel, deliver)
            })
        };
        let read_other = |deliver: Deliver| {
            self.sources
                .with(destination, self.cancel, |open| open.read(&other.selection, self.cancel, deliver).map(drop))
        };
        let (mut read_own, mut read_other) = (&read_own, &read_other);
        let prints = std::thread::scope(|scope| {
            let others = scope.spawn(|| comparison.fingerprints(Side::Destination, &mut read_other));
            let prints = comparison.fingerprints(Side::Source, &mut read_own);
            Ok::<_, Problem>([prints?, others.join().expect("reading is guarded")?])
        })?;
        comparison.conclude(prints, [&mut read_own, &mut read_other]).map(Ok)
    }
}

/// The source's columns with the user's edits, and what each is once it has been mapped.
fn mapping(
    choice: &TableChoice,
    table: &Table,
    found: &[Inference],
    selection: &Selection,
) -> (Vec<ColumnMap>, Vec<Column>) {
    let mut choice = choice.clone();
    for name in table.column_names() {
        choice.edit_of(name);
    }
    let position = |name: &Option<String>| table.column_names().position(|own| Some(own) == name.as_deref());
    choice.edits.sort_by_cached_key(|edit| position(&edit.source).unwrap_or(usize::MAX));
    let map = |edit: super::ColumnEdit| {
        let (at, from) = (position(&edit.source), edit.source.unwrap_or_default());
        let is_plain = edit.constant.is_none() && edit.transforms.is_empty() && edit.data_type.is_none();
        let shown = at.and_then(|at| found.get(at)).map(|found| found.conventions).unwrap_or_default();
        let map = ColumnMap {
            data_type: edit.data_type.or(Some(DataType::Any)),
            transforms: edit.transforms,
            key: edit.key.unwrap_or_else(|| table.primary_key.iter().any(|key| names::same(key, &from))),
            conventions: selection.options.conventions().or(shown),
            ..ColumnMap::new(edit.to.unwrap_or(from.clone()), edit.constant.map_or(Feed::Name(from), Feed::Constant))
        };
        let typing = if edit.data_type.is_some() { Typing::Declared } else { Typing::Spelled };
        let edited = Column { data_type: edit.data_type.unwrap_or_default(), typing, ..Column::default() };
        let column =
            Column { name: map.to.clone(), ..at.filter(|_| is_plain).map_or(edited, |at| table.columns[at].clone()) };
        (map, column)
    };
    choice.edits.into_iter().filter(|edit| !edit.skip).map(map).unzip()
}
