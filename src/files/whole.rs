//! The session of a format whose files are written from start to end, and so are made or replaced whole.

use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::beside;
use crate::catalog::Table;
use crate::connect::{Endpoint, Session, Target, Writer};
use crate::data::{Batch, Cancel, Problem, Result, Value, names, show};
use crate::stream::{Location, Output, Packed, unwritable};

/// A batch, with its columns in the table's order.
pub struct Rows<'a> {
    pub table: &'a Table,
    batch: &'a Batch,
    sources: &'a [Option<usize>],
}

impl Rows<'_> {
    pub fn count(&self) -> usize {
        self.batch.rows()
    }

    pub fn bytes(&self) -> usize {
        self.batch.bytes()
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> Value<'_> {
        match self.sources[column] {
            Some(source) => self.batch.get(row, source),
            None => Value::Null,
        }
    }

    /// "VALUE" and then `what`, about one cell.
    pub fn refuse(&self, row: usize, column: usize, what: impl std::fmt::Display) -> Problem {
        let problem = Problem::value(format!("{} {what}", self.get(row, column).cited()));
        problem.at(self.batch.position_of(row)).in_column(&self.table.columns[column].name)
    }
}

/// The file that is being written, and those that go beside it.
pub struct Document {
    out: Packed,
    /// Where it waits, if it is a plain file.
    staged: Option<PathBuf>,
    sidecars: Vec<(&'static str, TempPath)>,
}

impl Document {
    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.put(bytes)
    }

    /// Writes and empties the buffer once it is worth a write.
    #[inline]
    pub fn spill(&mut self, buffer: &mut Vec<u8>) -> Result<()> {
        if buffer.len() >= Batch::MAX_BYTES {
            self.put(buffer).map(|()| buffer.clear())?;
        }
        Ok(())
    }

    pub fn takes_sidecars(&self) -> bool {
        self.staged.is_some()
    }

    /// Adds a file of the same name with another extension.
    pub fn add_sidecar(&mut self, extension: &'static str, mut content: impl std::io::Read) -> Result<()> {
        let Some(path) = self.staged.as_ref().map(|path| path.with_extension(extension)) else { return Ok(()) };
        let mut file = std::fs::File::create_new(&path).map_err(unwritable)?;
        self.sidecars.push((extension, TempPath::try_from_path(path).map_err(unwritable)?));
        let permissions = self.staged.as_ref().and_then(|path| path.metadata().ok()).map(|found| found.permissions());
        permissions.into_iter().try_for_each(|same| file.set_permissions(same)).map_err(unwritable)?;
        std::io::copy(&mut content, &mut file)
            .and_then(|_| file.flush())
            .and_then(|()| file.sync_all())
            .map_err(unwritable)
    }
}

/// Writes a format. Tables come one after another.
pub trait Composer: Send {
    /// It may add limits to the table's columns.
    fn start_table(&mut self, table: &mut Table, out: &mut Document) -> Result<()>;

    /// Takes all of the rows or none.
    fn add_rows(&mut self, rows: &Rows, out: &mut Document) -> Result<()>;

    fn end_table(&mut self, table: &Table, out: &mut Document) -> Result<()>;

    fn finish(&mut self, _out: &mut Document) -> Result<()> {
        Ok(())
    }
}

fn own_sidecar(path: &Path, extension: &str) -> Option<PathBuf> {
    beside(path, extension).filter(|old| old.file_stem() == path.file_stem())
}

/// A short one, such as a note of the encoding, may be left from an earlier copy.
fn is_equal(old: &Path, new: &Path) -> bool {
    let short =
        |path: &Path| path.metadata().ok().filter(|found| found.len() < 100).and_then(|_| std::fs::read(path).ok());
    short(old).is_some_and(|old| Some(old) == short(new))
}

pub struct WholeFile {
    endpoint: Endpoint,
    composer: Box<dyn Composer>,
    /// The file that is there now counts, until it is dropped.
    keeps_file: bool,
    /// Only the last takes rows.
    tables: Vec<Table>,
    document: Option<Document>,
    staged: Option<(Output, Vec<(&'static str, TempPath)>)>,
}

impl WholeFile {
    pub fn begin(endpoint: &Endpoint, composer: impl Composer + 'static) -> Box<dyn Session> {
        let (endpoint, keeps_file, composer) = (endpoint.clone(), endpoint.location.has_content(), Box::new(composer));
        Box::new(Self { endpoint, composer, keeps_file, tables: Vec::new(), document: None, staged: None })
    }

    fn position(&self, table: &str) -> Option<usize> {
        self.tables.iter().position(|made| !self.endpoint.capabilities().many_tables || names::same(&made.name, table))
    }

    /// Replacing some tables is no consent to lose the rest. A file that cannot be read has none to tell of.
    fn refuse_to_lose_others(&self) -> Result<()> {
        let Endpoint { provider, location, .. } = &self.endpoint;
        if !provider.info().capabilities.many_tables || !location.has_content() {
            return Ok(());
        }
        let old = provider.open(&self.endpoint, &Cancel::default()).and_then(|mut source| source.tables());
        let old = old.ok().filter(|old| old.len() > 1).unwrap_or_default();
        let lost = Vec::from_iter(old.iter().map(|table| &table.name).filter(|name| self.position(name).is_none()));
        lost.is_empty().ok_or_else(|| {
            Problem::destination(format!("it is written whole, and would lose {}", show::list(&lost, "and")))
                .fix("Copy those tables too, write to another file, or delete this one first.")
        })
    }

    fn closed(table: &str) -> Problem {
        Problem::destination(format!("{table} has been written, and this format cannot go back to it"))
            .fix("Write each table in one step, or in steps that follow each other.")
    }
}

impl Session for WholeFile {
    fn describe(&mut self, table: &str) -> Result<Option<Table>> {
        Ok(self.position(table).map(|at| self.tables[at].clone()).or(self.keeps_file.then(Table::default)))
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        let document = match self.document.take() {
            Some(document) => document,
            None => {
                let (output, packing) = (Output::create(&self.endpoint.location)?, self.endpoint.location.packing());
                let staged = output.staged().filter(|_| packing.is_none()).map(|file| file.path().to_owned());
                Document { out: Packed::new(output, packing)?, staged, sidecars: Vec::new() }
            }
        };
        let (out, mut table) = (self.document.insert(document), table.clone());
        self.tables.last().map_or(Ok(()), |last| self.composer.end_table(last, out))?;
        self.composer.start_table(&mut table, out).map(|()| self.tables.push(table))
    }

    fn drop_table(&mut self, table: &str) -> Result<()> {
        self.keeps_file = false;
        self.position(table).map_or(Ok(()), |_| Err(Self::closed(table)))
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        let is_open = self.position(&target.table).is_some_and(|at| at + 1 == self.tables.len());
        let open = self.tables.last().zip(self.document.as_mut()).filter(|_| is_open);
        let (table, out) = open.ok_or_else(|| Self::closed(&target.table))?;
        let finder = names::Finder::new(target.columns.iter().map(String::as_str));
        let sources = table.column_names().map(|name| finder.find(name)).collect();
        Ok(Box::new(TableWriter { composer: self.composer.as_mut(), table, out, sources }))
    }

    fn stage(&mut self) -> Result<()> {
        let Some((mut document, last)) = self.document.take().zip(self.tables.last()) else { return Ok(()) };
        self.composer.end_table(last, &mut document).and_then(|()| self.composer.finish(&mut document))?;
        self.refuse_to_lose_others()?;
        let new = self.endpoint.location.path().filter(|path| !path.exists());
        let in_the_way =
            |(extension, own): &(&str, TempPath)| own_sidecar(new?, extension).filter(|old| !is_equal(old, own));
        if let Some(taken) = document.sidecars.iter().find_map(in_the_way) {
            let name = Location::File(taken).short();
            return Err(Problem::destination(format!("it needs {name} beside it, which exists already"))
                .fix("Delete that, or choose another name."));
        }
        self.staged = Some((document.out.finish()?, document.sidecars));
        Ok(())
    }

    fn staged_file(&self, _: &str) -> Option<PathBuf> {
        Some(self.staged.as_ref()?.0.staged()?.path().to_owned())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        let Some((output, sidecars)) = self.staged else { return Ok(()) };
        for ((extension, file), path) in sidecars.into_iter().zip(self.endpoint.location.path().into_iter().cycle()) {
            file.persist(own_sidecar(path, extension).unwrap_or_else(|| path.with_extension(extension)))
                .map_err(|failure| unwritable(failure.error))?;
        }
        output.publish()
    }
}

struct TableWriter<'a> {
    composer: &'a mut dyn Composer,
    table: &'a Table,
    out: &'a mut Document,
    sources: Vec<Option<usize>>,
}

impl Writer for TableWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.composer.add_rows(&Rows { table: self.table, batch, sources: &self.sources }, self.out)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
