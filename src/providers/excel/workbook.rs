//! One way to walk the cells of a sheet, whichever of the four formats the workbook has.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::BufReader;

use calamine::{Data, DataRef, Dimensions, Ods, Reader, SheetType, Sheets, Xls, Xlsb, Xlsx};
use zip::ZipArchive;

use super::cells::{self, Look};
use crate::connect::Flow;
use crate::data::{Problem, Result, Value, show};
use crate::stream::{Input, InputReader, check_inflation};

pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
pub const COMPOUND_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0";

pub struct Cell<'a> {
    pub row: u32,
    pub column: u32,
    pub value: Value<'a>,
    /// It holds an error such as #N/A, which `value` spells.
    pub is_error: bool,
    /// The area that the sheet says it uses. It may be absent or wrong.
    pub stated_area: Dimensions,
}

pub struct Workbook {
    sheets: Sheets<BufReader<InputReader>>,
    is_1904: bool,
    /// The last walk's empty cells that stand in rows with values: for each column, the row of the first.
    gaps: HashMap<u32, u32>,
}

pub fn unreadable(error: impl Display) -> Problem {
    let text = error.to_string();
    if text.contains("password") {
        return Problem::source("the workbook is protected by a password").fix("Save a copy without one.");
    }
    Problem::source(format!("the workbook cannot be read: {text}"))
}

/// A part that is held in memory may be this large.
const LARGEST_HELD_PART: u64 = 2 << 30;

/// A zip file whose parts unpack to no more than is allowed.
pub fn open_archive(input: &Input) -> Result<ZipArchive<BufReader<InputReader>>> {
    let mut archive = ZipArchive::new(BufReader::new(input.raw())).map_err(unreadable)?;
    let (mut packed, mut unpacked) = (0_u64, 0_u64);
    for at in 0..archive.len() {
        let part = archive.by_index_raw(at).map_err(unreadable)?;
        (packed, unpacked) = (packed.saturating_add(part.compressed_size()), unpacked.saturating_add(part.size()));
        check_inflation(part.compressed_size(), part.size())?;
        if part.size() > LARGEST_HELD_PART && !part.name().is_ok_and(|name| name.starts_with("xl/worksheets/")) {
            let (size, most) = (show::size(part.size()), show::size(LARGEST_HELD_PART));
            return Err(Problem::source(format!("a part of it unpacks to {size}, past the limit of {most}"))
                .fix("Save its sheets as CSV."));
        }
    }
    check_inflation(packed, unpacked).map(|()| archive)
}

impl Workbook {
    pub fn open(input: &Input) -> Result<Self> {
        let (magic, reader) = (input.magic(), || BufReader::with_capacity(64 << 10, input.raw()));
        let sheets = if magic.starts_with(COMPOUND_MAGIC) {
            // An encrypted xlsx comes in the same container as xls, and only its own reader says so.
            Xls::new(reader()).map(Sheets::Xls).map_err(|error| match Xlsx::new(reader()) {
                Err(locked @ calamine::XlsxError::Password) => unreadable(locked),
                _ => unreadable(error),
            })?
        } else if magic.starts_with(ZIP_MAGIC) {
            let archive = open_archive(input)?;
            match (archive.index_for_name("content.xml"), archive.index_for_name("xl/workbook.bin")) {
                (Some(_), _) => Sheets::Ods(Ods::new(reader()).map_err(unreadable)?),
                (_, Some(_)) => Sheets::Xlsb(Xlsb::new(reader()).map_err(unreadable)?),
                _ => Sheets::Xlsx(Xlsx::new(reader()).map_err(unreadable)?),
            }
        } else {
            return Err(
                Problem::source("this is not a workbook").fix("If it is text under a workbook's name, set format=csv.")
            );
        };
        let is_1904 = match &sheets {
            Sheets::Xls(book) => book.has_1904_epoch(),
            Sheets::Xlsx(book) => book.has_1904_epoch(),
            Sheets::Xlsb(book) => book.has_1904_epoch(),
            Sheets::Ods(_) => false,
        };
        Ok(Self { sheets, is_1904, gaps: HashMap::new() })
    }

    pub fn sheet_names(&self) -> impl Iterator<Item = &String> {
        self.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).map(|sheet| &sheet.name)
    }

    /// A formula with no saved result, among the cells that the last walk found empty. Programs save results for all
    /// formulas or for none, so the first formula decides.
    pub fn uncalculated(&mut self, sheet: &str) -> Result<Option<(u32, u32)>> {
        let (Sheets::Xlsx(book), Some(last_row)) = (&mut self.sheets, self.gaps.values().max()) else {
            return Ok(None);
        };
        let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
        while let Some(cell) =
            reader.next_cell_with_formula_metadata().map_err(unreadable)?.filter(|cell| cell.pos.0 <= *last_row)
        {
            if cell.formula.is_some() {
                return Ok((cell.value == DataRef::Empty).then_some(cell.pos));
            }
        }
        Ok(None)
    }

    /// Visits the cells that hold something, row by row.
    pub fn walk(&mut self, sheet: &str, mut visit: impl FnMut(&Cell) -> Result<Flow>) -> Result<()> {
        let (is_1904, plain, mut scratch) = (self.is_1904, Look::default(), String::new());
        let mut stops = |(row, column), data: &DataRef, look: &Look, stated_area| -> Result<bool> {
            let is_error = matches!(data, DataRef::Error(_));
            let cell =
                Cell { row, column, value: cells::value(data, look, is_1904, &mut scratch), is_error, stated_area };
            Ok(!cell.value.is_null() && visit(&cell)?.is_break())
        };
        match &mut self.sheets {
            Sheets::Xlsx(book) => {
                let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
                let look =
                    |style: &calamine::Style| style.number_format.as_ref().map(|format| Look::of(&format.format_code));
                let looks: Vec<Look> = reader.styles().iter().map(|style| look(style).unwrap_or_default()).collect();
                let mut filled_row = None;
                self.gaps.clear();
                while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
                    let (row, column) = cell.get_position();
                    if !matches!(cell.get_value(), DataRef::Empty) {
                        filled_row = Some(row);
                    } else if filled_row == Some(row) || style == 0 {
                        self.gaps.entry(column).or_insert(row);
                    }
                    if stops((row, column), cell.get_value(), looks.get(style).unwrap_or(&plain), reader.dimensions())?
                    {
                        break;
                    }
                }
            }
            Sheets::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(sheet).map_err(unreadable)?;
                while let Some(cell) = reader.next_cell().map_err(unreadable)?
                    && !stops(cell.get_position(), cell.get_value(), &plain, reader.dimensions())?
                {}
            }
            whole => {
                let range = whole.worksheet_range(sheet).map_err(unreadable)?;
                let area = Dimensions::new(range.start().unwrap_or_default(), range.end().unwrap_or_default());
                for (row, column, data) in range.used_cells() {
                    if stops((area.start.0 + row as u32, area.start.1 + column as u32), &borrowed(data), &plain, area)?
                    {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) => DataRef::SharedString(text),
        Data::Bool(flag) => DataRef::Bool(*flag),
        Data::DateTime(serial) => DataRef::DateTime(*serial),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}
