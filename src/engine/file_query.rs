//! Queries on sources that have no SQL: the tables that a query names are loaded into a scratch database first.

use super::Survey;
use super::pump::{Stages, pump};
use crate::catalog::TableEntry;
use crate::connect::{Deliver, Depth, Description, NewScratch, ReadSummary, Rows, Selection, Session, Source, Target};
use crate::data::{Cancel, Problem, Result, show};
use crate::transform::{ColumnMap, Feed, Mapper, Route, table_for};

pub struct FileQuery {
    file: Box<dyn Source>,
    new_scratch: NewScratch,
    scratch: Option<Box<dyn Session>>,
    /// What the scratch database holds, with the notes from loading it.
    loaded: Vec<(Selection, Vec<String>)>,
}

impl FileQuery {
    pub fn new(file: Box<dyn Source>, new_scratch: NewScratch) -> Self {
        Self { file, new_scratch, scratch: None, loaded: Vec::new() }
    }

    /// Loads what the query names. Returns the findings and notes of those tables.
    fn prepare(&mut self, query: &Selection, cancel: &Cancel) -> Result<Description> {
        let (tables, mut gathered) = (self.file.tables()?, Description::default());
        for name in self.tables_behind(&query.rows)? {
            let selection = Selection::new(Rows::Table(name), query.options.clone());
            let description = self.file.describe(&selection, Depth::Whole, cancel)?;
            let selection = selection.pinned(&description);
            if description.table.columns.is_empty() {
                continue;
            }
            if !self.loaded.iter().any(|(loaded, _)| *loaded == selection) {
                self.loaded.retain(|(loaded, _)| loaded.rows != selection.rows);
                let notes = self.load(&selection, cancel)?;
                self.loaded.push((selection.clone(), notes));
            }
            gathered.notes.extend(
                self.loaded.iter().filter(|(loaded, _)| *loaded == selection).flat_map(|(_, notes)| notes.clone()),
            );
            if tables.len() == 1 {
                gathered.findings = description.findings;
            }
        }
        Ok(gathered)
    }

    fn load(&mut self, selection: &Selection, cancel: &Cancel) -> Result<Vec<String>> {
        // A load that fails leaves a table half filled, so the database goes with it.
        let loaded = std::mem::take(&mut self.loaded);
        let mut scratch = self.scratch.take().map_or_else(self.new_scratch, Ok)?;
        let survey = Survey::whole(self.file.as_mut(), selection, cancel)?;
        let (source, name) = (&survey.description.table, selection.rows.name());
        let mut notes = [survey.description.notes.clone(), survey.summary.all_notes()].concat();
        let mut maps = Vec::new();
        for (column, found) in source.columns.iter().zip(survey.inferences()) {
            let mut map = ColumnMap::new(&column.name, Feed::Name(column.name.clone()));
            Route::INTO_SCRATCH.complete(&mut map, Some(column), Some(&found), None);
            maps.push(map);
            notes.extend(found.doubt_note(&column.name));
        }
        let table = table_for(name, maps.iter());
        if scratch.describe(name)?.is_some() {
            scratch.drop_table(name)?;
        }
        scratch.create(&table)?;
        let mapper = Mapper::new(&maps, source, &table)?;
        let mut writer =
            scratch.writer(&Target { table: name.to_owned(), columns: mapper.names(), ..Target::default() })?;
        pump(
            self.file.as_mut(),
            selection,
            cancel,
            Stages::one(&mut |batch| mapper.apply_strictly(batch)),
            &mut |batch| writer.write(batch),
        )?;
        writer.finish()?;
        (self.scratch, self.loaded) = (Some(scratch), loaded);
        Ok(notes)
    }

    fn on_scratch<T>(&mut self, work: impl FnOnce(&mut dyn Source) -> Result<T>) -> Result<T> {
        if self.scratch.is_none() {
            self.scratch = Some((self.new_scratch)()?);
        }
        let scratch = self.scratch.as_mut().and_then(|scratch| scratch.as_source());
        work(scratch.ok_or_else(|| Problem::source("the scratch database cannot be read"))?).or_else(|problem| {
            if !problem.message.contains("no such table") {
                return Err(problem);
            }
            let names: Vec<String> = self.file.tables()?.iter().map(|table| format!("\"{}\"", table.name)).collect();
            Err(problem.fix(format!("In a query, call it {}.", show::list(names, "or"))))
        })
    }
}

impl Source for FileQuery {
    fn heed(&mut self, cancel: &Cancel) {
        self.file.heed(cancel);
    }

    fn tables_as_written(&mut self) -> Result<Vec<TableEntry>> {
        self.file.tables_as_written()
    }

    fn has_table(&mut self, name: &str) -> Result<bool> {
        self.file.has_table(name)
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        self.file.tables()
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description> {
        if let Rows::Table(_) = selection.rows {
            return self.file.describe(selection, depth, cancel);
        }
        let Description { findings, notes, .. } = self.prepare(selection, cancel)?;
        let result = self.on_scratch(|scratch| scratch.describe(selection, depth, cancel))?;
        Ok(Description { findings, notes: [notes, result.notes].concat(), ..result })
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        if let Rows::Table(_) = selection.rows {
            return self.file.read(selection, cancel, deliver);
        }
        self.prepare(selection, cancel)?;
        self.on_scratch(|scratch| scratch.read(selection, cancel, deliver))
    }

    /// Every table whose name occurs in the query. Loading one too many only costs time.
    fn tables_behind(&mut self, rows: &Rows) -> Result<Vec<String>> {
        let Rows::Query { sql, .. } = rows else { return self.file.tables_behind(rows) };
        let sql = sql.to_lowercase().replace("\"\"", "\"");
        Ok(self
            .file
            .tables()?
            .into_iter()
            .map(|table| table.name)
            .filter(|name| sql.contains(&name.to_lowercase()))
            .collect())
    }
}
