//! A file's tables while they are changed. New rows wait in temporary files, since its shape depends on how many tables come.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use super::cursor::Place;
use super::layout::Shape;
use super::read::JsonSource;
use super::write::JsonWriter;
use crate::catalog::Table;
use crate::connect::{Depth, Description, Endpoint, Session, Target, Writer};
use crate::data::{Cancel, Column, Kind, Problem, Result, Typing, json, names};
use crate::stream::{Output, Packed, unwritable};

#[derive(Default)]
struct Part {
    /// Without a name, it is the whole file and has not been asked for yet.
    table: Table,
    /// Where the rows that stay begin in the old file.
    kept: Option<Place>,
    /// Why no rows can be added to those.
    obstacle: Option<Problem>,
    spool: Option<File>,
}

pub struct JsonSession {
    endpoint: Endpoint,
    cancel: Cancel,
    old: Option<JsonSource>,
    shape: Shape,
    parts: Vec<Part>,
    is_changed: bool,
    staged: Option<Output>,
}

impl JsonSession {
    pub fn begin(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let old = endpoint.location.has_content().then(|| JsonSource::open(endpoint, cancel)).transpose()?;
        let shape = if endpoint.capabilities().many_tables { Shape::Array } else { Shape::Lines };
        let (endpoint, cancel) = (endpoint.clone(), cancel.clone());
        let mut session = Self { endpoint, cancel, old, shape, parts: Vec::new(), is_changed: false, staged: None };
        session.take_stock().map(|()| session)
    }

    fn take_stock(&mut self) -> Result<()> {
        let Some(old) = &mut self.old else { return Ok(()) };
        let layout = match old.layout(
            &mut Description::default(),
            &mut self.endpoint.options.clone(),
            Depth::Whole,
            &self.cancel,
        ) {
            Ok(layout) => layout,
            // A file that cannot be read is still there, to be refused or replaced.
            Err(problem) => {
                self.parts.push(Part { obstacle: Some(problem.as_kind(Kind::Destination)), ..Part::default() });
                return self.cancel.check();
            }
        };
        if layout.is_nested || !layout.others.is_empty() {
            return Err(Problem::destination(
                "it holds more than arrays of rows, and writing to it would lose the rest",
            )
            .fix("Choose another name, or remove the file."));
        }
        for array in layout.arrays.iter().filter(|array| array.keys.rows > 0 || layout.shape == Shape::Named) {
            let keys = Vec::from_iter(array.keys.columns().into_iter().map(|(_, name)| name));
            let is_plain = array.keys.is_flat() && array.first_row.is_none() && names::distinct(&keys).1.is_empty();
            let obstacle = (!is_plain).then(|| {
                Problem::destination("its rows are not flat objects with distinct keys, as the new ones would be")
                    .fix("Choose another name, or the mode replace.")
            });
            let columns = keys.into_iter().map(|name| Column::untyped(name, Typing::PerValue)).collect();
            let table = Table { name: array.path.clone(), columns, ..Table::default() };
            self.parts.push(Part { table, kept: Some(array.start), obstacle, spool: None });
        }
        self.shape = if self.parts.is_empty() { self.shape } else { layout.shape };
        Ok(())
    }

    fn position(&mut self, table: &str) -> Option<usize> {
        let is_alone = !self.endpoint.capabilities().many_tables;
        let is_it = |part: &Part| {
            is_alone
                || (part.table.name.is_empty() && self.shape != Shape::Named)
                || names::same(&part.table.name, table)
        };
        let at = self
            .parts
            .iter()
            .position(|part| part.table.name == table)
            .or_else(|| self.parts.iter().position(is_it))?;
        if self.parts[at].table.name.is_empty() {
            table.clone_into(&mut self.parts[at].table.name);
        }
        Some(at)
    }

    fn changing(&mut self, table: &str) -> Result<&mut Part> {
        let at = self.position(table).ok_or_else(|| Problem::destination(format!("there is no table {table}")))?;
        self.is_changed = true;
        let part = &mut self.parts[at];
        part.obstacle.clone().map_or(Ok(part), Err)
    }

    fn separator(&self) -> &'static [u8] {
        if self.shape == Shape::Lines { b"\n" } else { b",\n" }
    }

    fn write_rows(&self, part: &Part, out: &mut dyn Write) -> Result<()> {
        let (separator, mut is_first) = (self.separator(), true);
        for (old, start) in self.old.iter().zip(part.kept) {
            old.rows(start, &self.cancel, |cursor| {
                let before = if std::mem::take(&mut is_first) { b"" } else { separator };
                cursor.item(|_, text, _| {
                    out.write_all(before)
                        .and_then(|()| out.write_all(text.as_bytes()))
                        .map(|()| true)
                        .map_err(unwritable)
                })
            })?;
        }
        let Some(mut spool) = part.spool.as_ref() else { return Ok(()) };
        let start = spool.seek(SeekFrom::Start(if is_first { separator.len() as u64 } else { 0 }));
        start
            .and_then(|_| io::copy(&mut io::BufReader::with_capacity(1 << 18, spool), out))
            .map(drop)
            .map_err(unwritable)
    }

    fn write_all(&self, out: &mut dyn Write) -> Result<()> {
        let is_named = self.shape == Shape::Named || self.parts.len() != 1;
        let [opening, closing] = if self.shape == Shape::Lines { ["", "\n"] } else { ["[\n", "\n]"] };
        let mut text = Vec::from(if is_named { "{\n" } else { "" });
        for (at, part) in self.parts.iter().enumerate() {
            if is_named {
                text.extend_from_slice(if at > 0 { b",\n" } else { b"" });
                json::quote(&part.table.name, &mut text);
                text.extend_from_slice(b": ");
            }
            text.extend_from_slice(opening.as_bytes());
            out.write_all(&std::mem::replace(&mut text, closing.into())).map_err(unwritable)?;
            self.write_rows(part, out)?;
        }
        text.extend_from_slice(if is_named {
            b"\n}\n"
        } else if self.shape == Shape::Lines {
            b""
        } else {
            b"\n"
        });
        out.write_all(&text).map_err(unwritable)
    }
}

impl Session for JsonSession {
    fn describe(&mut self, table: &str) -> Result<Option<Table>> {
        let found = self.position(table).map(|at| &self.parts[at]);
        // An empty array has no columns, and nothing to lose.
        Ok(found
            .filter(|part| !part.table.columns.is_empty() || part.obstacle.is_some())
            .map(|part| part.table.clone()))
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        self.drop_table(&table.name)?;
        if self.shape == Shape::Lines && !self.parts.is_empty() {
            return Err(Problem::destination("it has a row on each line, and so holds only one table")
                .fix("Choose another name."));
        }
        self.parts.push(Part { table: table.clone(), ..Part::default() });
        Ok(())
    }

    fn drop_table(&mut self, table: &str) -> Result<()> {
        self.position(table).map(|at| self.parts.remove(at));
        if self.parts.is_empty() && self.endpoint.capabilities().many_tables && self.shape == Shape::Lines {
            self.shape = Shape::Array;
        }
        self.is_changed = true;
        Ok(())
    }

    fn empty(&mut self, table: &str) -> Result<()> {
        self.changing(table).map(|part| (part.kept, part.spool) = (None, None))
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        let (separator, part) = (self.separator(), self.changing(&target.table)?);
        let spool = part.spool.take().map_or_else(tempfile::tempfile, Ok).map_err(unwritable)?;
        Ok(Box::new(JsonWriter::new(part.spool.insert(spool), separator, &part.table, target)))
    }

    fn stage(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_changed) {
            return Ok(());
        }
        let mut out = BufWriter::with_capacity(1 << 16, Packed::create(&self.endpoint.location)?);
        self.write_all(&mut out)?;
        self.staged = Some(out.into_inner().map_err(|error| unwritable(error.into_error()))?.finish()?);
        Ok(())
    }

    fn staged_file(&self, _: &str) -> Option<std::path::PathBuf> {
        Some(self.staged.as_ref()?.staged()?.path().to_owned())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        self.staged.map_or(Ok(()), Output::publish)
    }
}
