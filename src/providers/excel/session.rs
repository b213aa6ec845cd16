use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::Excel;
use super::parts::Parts;
use super::sheet::SheetWriter;
use super::styles::Styles;
use crate::catalog::Table;
use crate::connect::options::HEADER;
use crate::connect::{Endpoint, Provider, Session, Target, Writer};
use crate::data::{Cancel, Kind, Problem, Result};
use crate::stream::{Input, Output};

/// Higher levels take several times as long for a file a tenth smaller.
const COMPRESSION: i64 = 2;

pub struct ExcelSession {
    zip: Option<ZipWriter<BufWriter<File>>>,
    output: Output,
    parts: Parts,
    styles: Styles,
    header: bool,
    dropped: Vec<String>,
    /// Sheets made in this session, by name in lower case, and whether each has been filled.
    created: HashMap<String, (Table, bool)>,
}

fn unwritable(error: impl Into<io::Error>) -> Problem {
    Problem::io(Kind::Destination, &error.into())
}

impl ExcelSession {
    pub fn begin(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let location = &endpoint.location;
        if location.is_gzip_named() {
            return Err(Problem::usage("a workbook is compressed already").fix("Leave .gz off its name."));
        }
        let mut parts =
            if location.has_content() { Parts::of(&Input::open(location, cancel)?)? } else { Parts::empty() };
        let styles = Styles::add_to(&mut parts.styles)?;
        let output = Output::create(location)?;
        // A zip file is written with seeks, so one for a stream is built aside and sent when it is whole.
        let file = output
            .staged()
            .map_or_else(tempfile::tempfile, |staged| staged.as_file().try_clone())
            .map_err(unwritable)?;
        let (zip, header) =
            (Some(ZipWriter::new(BufWriter::with_capacity(256 << 10, file))), endpoint.options.flag(&HEADER));
        Ok(Self { zip, output, parts, styles, header, dropped: Vec::new(), created: HashMap::new() })
    }

    fn created(&mut self, name: &str) -> Option<&mut (Table, bool)> {
        self.created.get_mut(&name.to_lowercase())
    }
}

impl Session for ExcelSession {
    fn describe(&mut self, name: &str) -> Result<Option<Table>> {
        if let Some((table, _)) = self.created(name) {
            return Ok(Some(table.clone()));
        }
        let is_there = self.parts.had_sheet(name) && !self.dropped.contains(&name.to_lowercase());
        Ok(is_there.then(|| Table { name: name.to_owned(), ..Table::default() }))
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        let allowed = Excel.table_name(&table.name);
        if allowed != table.name {
            return Err(
                Problem::usage(format!("a sheet cannot be called {}", table.name)).fix(format!("Call it {allowed}."))
            );
        }
        self.created.insert(table.name.to_lowercase(), (table.clone(), false));
        Ok(())
    }

    fn drop_table(&mut self, name: &str) -> Result<()> {
        self.dropped.push(name.to_lowercase());
        Ok(())
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        let Some((_, filled @ false)) = self.created(&target.table) else {
            return Err(Problem::destination("a sheet is written once, by the step that makes it"));
        };
        *filled = true;
        let zip = self.zip.as_mut().expect("nothing is written after staging");
        let options = SimpleFileOptions::default().compression_level(Some(COMPRESSION));
        zip.start_file(self.parts.claim(&target.table), options).map_err(unwritable)?;
        Ok(Box::new(SheetWriter::new(zip, &self.styles, self.parts.is_1904, &target.columns, self.header)?))
    }

    fn stage(&mut self) -> Result<()> {
        let mut zip = self.zip.take().expect("a session is staged once");
        self.parts.list_sheets()?;
        self.parts.write(&mut zip).map_err(unwritable)?;
        let mut file =
            zip.finish().map_err(unwritable)?.into_inner().map_err(|error| unwritable(error.into_error()))?;
        if self.output.staged().is_none() {
            file.rewind().and_then(|()| io::copy(&mut file, &mut self.output)).map_err(unwritable)?;
        }
        self.output.sync()
    }

    fn publish(self: Box<Self>) -> Result<()> {
        // Windows cannot rename over a file that is still open for reading.
        drop(self.parts);
        self.output.publish()
    }
}
