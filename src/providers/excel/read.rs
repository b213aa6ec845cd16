use std::collections::HashMap;
use std::ops::Range;

use super::range::{CellRange, RANGE, cell_name, column_letters};
use super::workbook::{Cell, Workbook};
use crate::catalog::TableEntry;
use crate::connect::options::{HEADER, KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_ROWS};
use crate::connect::{Deliver, Depth, Description, Flow, Options, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, OwnedValue, Problem, Result, Slot, Typing, Value, layout, show};
use crate::files::{describe_grid, name_columns};

const SAMPLE_ROWS: u32 = 200;
const GO_ON: Result<Flow> = Ok(Flow::Continue(()));
const STOP: Result<Flow> = Ok(Flow::Break(()));

pub struct ExcelSource {
    workbook: Workbook,
    /// The columns in use, by sheet, range and first row, where the whole sheet has been searched for them.
    extents: HashMap<(String, String, u32), Range<u32>>,
}

/// Where the table lies in its sheet.
pub struct Placement {
    pub description: Description,
    options: Options,
    range: CellRange,
    /// Counted from 0, and so also the number of rows above the data.
    pub first_row: u32,
    pub columns: Range<u32>,
    titles: u64,
}

fn widened(columns: Option<Range<u32>>, column: u32) -> Option<Range<u32>> {
    Some(columns.map_or(column..column + 1, |columns| columns.start.min(column)..columns.end.max(column + 1)))
}

impl ExcelSource {
    pub fn new(workbook: Workbook) -> Self {
        Self { workbook, extents: HashMap::new() }
    }

    /// Visits the cells within `range`, from the row `top` on.
    fn walk(
        &mut self,
        sheet: &str,
        range: &CellRange,
        top: u32,
        mut visit: impl FnMut(&Cell) -> Result<Flow>,
    ) -> Result<()> {
        self.workbook.walk(sheet, |cell| match cell.row {
            row if row > *range.rows.end() => STOP,
            row if row < top || !range.columns.contains(&cell.column) => GO_ON,
            _ => visit(cell),
        })
    }

    pub fn place(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Placement> {
        let (sheet, mut options) = (selection.rows.name(), selection.options.clone());
        let range = CellRange::parse(options.text(&RANGE))?;
        let skip_stated = options.get(SKIP_ROWS.key).is_some();
        let top = range.rows.start().saturating_add(options.count(&SKIP_ROWS) as u32);
        let (mut cells, mut stated) = (Vec::<(u32, u32, OwnedValue)>::new(), 0..0);
        self.walk(sheet, &range, top, |cell| {
            stated = cell.stated_area.start.1..cell.stated_area.end.1 + 1;
            if cells.first().is_some_and(|(first, ..)| cell.row >= first.saturating_add(SAMPLE_ROWS)) {
                return STOP;
            }
            cells.push((cell.row, cell.column, cell.value.owned()));
            GO_ON
        })?;
        cells.retain(|(.., value)| !value.view().is_blank());
        let extent = |cells: &[(u32, u32, OwnedValue)]| {
            cells.iter().fold(None, |all, cell| widened(all, cell.1)).unwrap_or(0..0)
        };
        let narrow =
            |columns: &Range<u32>| (columns.len() <= Batch::MAX_COLUMNS).then_some(()).ok_or_else(Batch::too_wide);
        narrow(&extent(&cells))?;
        let mut table_row = cells.iter().map(|(row, ..)| *row).min().unwrap_or(top);
        let above = if skip_stated {
            0
        } else {
            layout::rows_above(&grid(&cells, table_row, &extent(&cells)), options.flag(&HEADER)) as u32
        };
        table_row += above;
        let why = match cells.first() {
            Some((.., title)) if above > 0 => {
                format!("{} is not part of the table", show::quoted(&title.view().to_string()))
            }
            _ => format!("the table starts in row {}", table_row + 1),
        };
        let mut description = Description::default();
        description.find(&mut options, &SKIP_ROWS, table_row - top, why);
        cells.retain(|(row, ..)| *row >= table_row);

        let key = (sheet.to_owned(), options.text(&RANGE).to_owned(), table_row);
        let mut columns = self.extents.get(&key).cloned().unwrap_or_else(|| extent(&cells));
        let may_be_wider = stated.clone().any(|column| range.columns.contains(&column) && !columns.contains(&column));
        if depth == Depth::Whole && may_be_wider && !self.extents.contains_key(&key) {
            let mut found = None;
            self.walk(sheet, &range, table_row, |cell| {
                if !cell.value.is_blank() {
                    found = widened(found.take(), cell.column);
                }
                cancel.check().and(GO_ON)
            })?;
            columns = found.unwrap_or(0..0);
            self.extents.insert(key, columns.clone());
        }
        if *range.columns.end() < u32::MAX {
            columns = *range.columns.start()..range.columns.end() + 1;
        }

        narrow(&columns)?;
        let rows = grid(&cells, table_row, &columns);
        let (height, names) = describe_grid(&mut description, &mut options, &rows, columns.len());
        name_columns(&mut description, &names, Typing::PerValue);
        description.table.name = sheet.to_owned();
        let first_row = table_row + height as u32;
        Ok(Placement { description, titles: options.count(&SKIP_ROWS) as u64, options, range, first_row, columns })
    }
}

fn grid(cells: &[(u32, u32, OwnedValue)], top: u32, columns: &Range<u32>) -> Vec<Vec<OwnedValue>> {
    let height = cells.iter().map(|(row, ..)| row - top + 1).max().unwrap_or(0);
    let mut rows = vec![vec![OwnedValue::Null; columns.len()]; height as usize];
    for (row, column, value) in cells {
        rows[(row - top) as usize][(column - columns.start) as usize] = value.clone();
    }
    rows
}

impl Source for ExcelSource {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(self
            .workbook
            .sheet_names()
            .map(|name| TableEntry { name: name.clone(), kind: "sheet", ..TableEntry::default() })
            .collect())
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description> {
        Ok(self.place(selection, depth, cancel)?.description)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let placement = self.place(selection, Depth::Head, cancel)?;
        let next_row = selection.restart.map_or(placement.first_row, |origin| origin.position as u32 - 1);
        let mut rows = RowBuilder {
            columns: placement.columns.clone(),
            null_text: placement.options.get(NULL_TEXT.key),
            keep_empty: placement.options.flag(&KEEP_EMPTY_ROWS) || placement.columns.len() == 1,
            next_row,
            batch: Batch::default(),
            summary: ReadSummary { titles: placement.titles, ..ReadSummary::default() },
            errors: None,
            stopped: false,
            cancel,
            deliver,
        };
        rows.batch.reset(placement.columns.len(), "row");
        let walked = self.walk(selection.rows.name(), &placement.range, next_row, |cell| rows.add(cell));
        if !rows.stopped {
            let _ = rows.flush()?;
        }
        walked?;
        rows.summary.notes.extend(rows.errors.map(|(count, first)| {
            format!("{} hold an Excel error, first {first}. They are copied as text.", show::counted(count, "cell"))
        }));
        rows.summary.notes.extend(self.workbook.uncalculated(selection.rows.name())?.map(|(row, column)| {
            let cell = cell_name(row, column);
            format!("Formulas such as that in {cell} have no saved result and are NULL. Open and save the workbook to calculate them.")
        }));
        Ok(rows.summary)
    }
}

/// Gathers cells into batches of rows.
struct RowBuilder<'a> {
    columns: Range<u32>,
    null_text: Option<&'a str>,
    keep_empty: bool,
    next_row: u32,
    batch: Batch,
    summary: ReadSummary,
    /// How many error cells there were, and the first.
    errors: Option<(u64, String)>,
    stopped: bool,
    cancel: &'a Cancel,
    deliver: Deliver<'a>,
}

impl RowBuilder<'_> {
    #[inline]
    fn add(&mut self, cell: &Cell) -> Result<Flow> {
        let place = || cell_name(cell.row, cell.column);
        if !self.columns.contains(&cell.column) {
            if cell.value.is_blank() {
                return GO_ON;
            }
            let (left, right) = (self.columns.start.min(cell.column), self.columns.end.max(cell.column + 1) - 1);
            return Err(Problem::source(format!("cell {} is outside the table's columns", place())).fix(format!(
                "Set range={}:{} to take it in.",
                column_letters(left),
                column_letters(right)
            )));
        }
        if cell.row + 1 < self.next_row {
            return Err(Problem::source(format!("the workbook is damaged: cell {} is stored out of order", place())));
        }
        if !self.keep_empty && cell.row > self.next_row {
            self.summary.empty_rows += u64::from(cell.row - self.next_row);
            self.next_row = cell.row;
        }
        while self.next_row <= cell.row {
            if self.batch.is_full() {
                let last_row = cell.stated_area.end.0;
                self.batch.progress = (last_row >= cell.row).then(|| f64::from(cell.row) / f64::from(last_row));
                if self.flush()?.is_break() {
                    return STOP;
                }
            }
            self.next_row += 1;
            self.batch.columns.iter_mut().for_each(|column| column.push(Slot::Null));
            self.batch.end_row(self.next_row.into());
        }
        if !matches!(cell.value, Value::Text(text) if Some(text) == self.null_text) {
            if cell.is_error {
                self.errors.get_or_insert_with(|| (0, format!("{} in {}", cell.value, place()))).0 += 1;
            }
            let (row, slot) = (self.batch.rows() - 1, self.batch.arena.store(cell.value));
            self.batch.columns[(cell.column - self.columns.start) as usize][row] = slot;
        }
        GO_ON
    }

    fn flush(&mut self) -> Result<Flow> {
        self.stopped = true;
        self.cancel.check().and_then(|()| self.batch.check_size())?;
        let flow = if self.batch.rows() > 0 { (self.deliver)(&mut self.batch)? } else { Flow::Continue(()) };
        self.stopped = flow.is_break();
        self.batch.reset(self.columns.len(), "row");
        Ok(flow)
    }
}
