use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::parts::Parts;
use super::read::{ExcelSource, Placement};
use super::sheet::{SheetWriter, Start};
use super::styles::Styles;
use super::workbook::Workbook;
use super::{Excel, kept_rows};
use crate::catalog::Table;
use crate::connect::options::HEADER;
use crate::connect::{Depth, Endpoint, Options, Provider, Rows, Selection, Session, Source, Target, Writer};
use crate::data::{Cancel, Kind, Problem, Result, names};
use crate::stream::{Input, Output, unwritable};

/// Higher levels take several times as long for a file a tenth smaller.
const COMPRESSION: i64 = 2;

/// What has happened to a sheet in this session.
enum Change {
    Dropped,
    Emptied,
    Created(Table),
    Written,
}

pub struct ExcelSession {
    zip: Option<ZipWriter<BufWriter<File>>>,
    output: Output,
    parts: Parts,
    styles: Styles,
    options: Options,
    cancel: Cancel,
    /// The workbook that is there, and a reader of it once one is needed.
    existing: Option<(Input, Option<ExcelSource>)>,
    /// By the sheet's name in lower case.
    changes: HashMap<String, Change>,
}

impl ExcelSession {
    pub fn begin(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let location = &endpoint.location;
        if location.packing().is_some() {
            return Err(Problem::usage("a workbook is compressed already").fix("End its name in .xlsx."));
        }
        let input = location.has_content().then(|| Input::open(location, cancel)).transpose()?;
        let mut parts = input.as_ref().map_or_else(|| Ok(Parts::empty()), Parts::of)?;
        let styles = Styles::add_to(&mut parts.styles)?;
        let output = Output::create(location)?;
        // A zip file is written with seeks, so one for a stream is built aside and sent when it is whole.
        let file = output
            .staged()
            .map_or_else(tempfile::tempfile, |staged| staged.as_file().try_clone())
            .map_err(unwritable)?;
        let zip = Some(ZipWriter::new(BufWriter::with_capacity(256 << 10, file)));
        let (options, cancel, existing) =
            (endpoint.options.among(endpoint.info().write_options), cancel.clone(), input.map(|input| (input, None)));
        Ok(Self { zip, output, parts, styles, options, cancel, existing, changes: HashMap::new() })
    }

    /// Where the table lies in a sheet that was there.
    fn place(&mut self, name: &str) -> Result<Option<Placement>> {
        let Some((input, source)) = self.existing.as_mut().filter(|_| self.parts.had_sheet(name)) else {
            return Ok(None);
        };
        let source = match source {
            Some(source) => source,
            None => source.insert(ExcelSource::new(Workbook::open(input)?)),
        };
        let Some(sheet) = source.tables()?.into_iter().find(|sheet| names::same(&sheet.name, name)) else {
            return Err(
                Problem::destination(format!("{name} is a chart, and holds no cells")).fix("Choose another name.")
            );
        };
        source
            .place(&Selection::new(Rows::Table(sheet.name), self.options.clone()), Depth::Head, &self.cancel)
            .map(Some)
    }
}

impl Session for ExcelSession {
    fn describe(&mut self, name: &str) -> Result<Option<Table>> {
        match self.changes.get(&name.to_lowercase()) {
            Some(Change::Dropped) => Ok(None),
            Some(Change::Created(table)) => Ok(Some(table.clone())),
            Some(Change::Written) => {
                Err(Problem::destination(format!("the sheet {name} has been written in this transaction already"))
                    .fix("Commit between the two steps."))
            }
            Some(Change::Emptied) | None => {
                Ok(self.place(name).map_err(|p| p.as_kind(Kind::Destination))?.map(|found| found.description.table))
            }
        }
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        let allowed = Excel.table_name(&table.name);
        if allowed != table.name {
            return Err(
                Problem::usage(format!("a sheet cannot be called {}", table.name)).fix(format!("Call it {allowed}."))
            );
        }
        self.changes.insert(table.name.to_lowercase(), Change::Created(table.clone()));
        Ok(())
    }

    fn drop_table(&mut self, name: &str) -> Result<()> {
        self.changes.insert(name.to_lowercase(), Change::Dropped);
        Ok(())
    }

    fn empty(&mut self, name: &str) -> Result<()> {
        self.changes.insert(name.to_lowercase(), Change::Emptied);
        Ok(())
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        let change = self.changes.insert(target.table.to_lowercase(), Change::Written);
        let placement = if matches!(change, Some(Change::Created(_))) { None } else { self.place(&target.table)? };
        let zip = self.zip.as_mut().expect("nothing is written after staging");
        let options = SimpleFileOptions::default().compression_level(Some(COMPRESSION));
        zip.start_file(self.parts.claim(&target.table, placement.is_some()), options).map_err(unwritable)?;
        let (places, start) = match placement {
            None => ((0..).zip(&target.columns).collect(), Start::Afresh { header: self.options.flag(&HEADER) }),
            Some(Placement { description, first_row, columns, .. }) => {
                let kept = kept_rows::copy(
                    self.parts.read_sheet(&target.table)?,
                    first_row.into(),
                    change.is_some(),
                    zip,
                    &self.cancel,
                )?;
                let places: HashMap<&str, u32> = description.table.column_names().zip(columns).collect();
                (target.columns.iter().map(|name| (places[name.as_str()], name)).collect(), Start::After(kept))
            }
        };
        Ok(Box::new(SheetWriter::new(zip, &self.styles, self.parts.is_1904, places, start)?))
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

    fn staged_file(&self, _: &str) -> Option<std::path::PathBuf> {
        Some(self.output.staged()?.path().to_owned())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        // Windows cannot rename over a file that is still open for reading.
        drop((self.parts, self.existing));
        self.output.publish()
    }
}
