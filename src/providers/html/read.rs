use std::collections::BTreeMap;

use super::tables::{Row, walk};
use crate::catalog::{self, TableEntry};
use crate::connect::options::{HEADER, HEADER_ROWS, KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_ROWS};
use crate::connect::{Deliver, Depth, Description, Options, ReadSummary, Selection, Source};
use crate::data::{Cancel, OwnedValue, Result, Typing, Value, layout, names};
use crate::files::{DeclaredEncoding, Filler, describe_grid, find_encoding, name_columns};
use crate::stream::{Charset, Input};

const SAMPLE_ROWS: usize = 200;

/// What a look at the whole page shows of one table.
#[derive(Default)]
struct Outline {
    number: usize,
    name: String,
    width: usize,
    head: Vec<Row>,
}

pub struct HtmlSource {
    input: Input,
    stem: String,
    cancel: Cancel,
    encoding: DeclaredEncoding,
    outlines: Option<(Charset, Vec<Outline>)>,
}

/// Tables with no text, and those that only lay others out, are left out.
fn outlines(input: &Input, charset: Charset, cancel: &Cancel) -> Result<Vec<Outline>> {
    let mut found = BTreeMap::<usize, Outline>::new();
    walk(input, charset, cancel, &mut |table, row, _| {
        let outline = found.entry(table.number).or_default();
        if let Some(row) = row {
            outline.width =
                outline.width.max(row.cells.iter().rposition(|cell| cell.text.is_some()).map_or(0, |last| last + 1));
            outline.head.extend((outline.head.len() < SAMPLE_ROWS).then_some(row));
        } else if outline.width == 0
            || (table.is_inner && outline.head.len() == 1)
            || (table.holds_tables && (outline.width < 2 || outline.head.len() < 2))
        {
            found.remove(&table.number);
        } else {
            (outline.number, outline.name) = (table.number, table.name.clone());
        }
        Ok(true)
    })?;
    Ok(found.into_values().collect())
}

fn grid(rows: &[Row]) -> Vec<Vec<OwnedValue>> {
    let values =
        |row: &Row| row.cells.iter().map(|cell| cell.text.clone().map_or(OwnedValue::Null, OwnedValue::Text)).collect();
    rows.iter().map(values).collect()
}

impl HtmlSource {
    pub fn new(input: Input, stem: String, cancel: &Cancel) -> Self {
        Self { input, stem, cancel: cancel.clone(), encoding: DeclaredEncoding::after("charset"), outlines: None }
    }

    fn survey(&mut self, found: &mut Description, options: &mut Options, cancel: &Cancel) -> Result<Charset> {
        let charset = find_encoding(found, options, || self.encoding.of(&self.input, cancel))?;
        if self.outlines.as_ref().is_none_or(|(known, _)| *known != charset) {
            self.outlines = Some((charset, outlines(&self.input, charset, cancel)?));
        }
        Ok(charset)
    }

    fn entries(&self) -> (&[Outline], Vec<TableEntry>) {
        let outlines = self.outlines.as_ref().map_or(&[][..], |(_, outlines)| outlines);
        let name = |(at, outline): (usize, &Outline)| {
            if outline.name.is_empty() { format!("table_{}", at + 1) } else { outline.name.clone() }
        };
        let (kind, all) = match outlines {
            [_] => ("file", vec![self.stem.clone()]),
            _ => ("table", names::distinct(&Vec::from_iter(outlines.iter().enumerate().map(name))).0),
        };
        (outlines, all.into_iter().map(|name| TableEntry { name, kind, ..TableEntry::default() }).collect())
    }

    /// With the table's number on the page, and how many of its rows are titles and header.
    fn find(&mut self, selection: &Selection, cancel: &Cancel) -> Result<(Description, Charset, usize, [usize; 2])> {
        let (mut found, mut options) = (Description::default(), selection.options.clone());
        let charset = self.survey(&mut found, &mut options, cancel)?;
        let (outlines, entries) = self.entries();
        let entry = catalog::find(&entries, selection.rows.name())?;
        let (outline, _) =
            outlines.iter().zip(&entries).find(|(_, own)| *own == entry).expect("each entry is an outline's");
        let is_title = |row: &&Row| {
            outline.width > 1 && row.cells.iter().skip(1).all(|cell| cell.is_spanned) && outline.head.len() > 1
        };
        let titles = outline.head.iter().take_while(is_title).count().min(outline.head.len() - 1);
        let is_marked = |row: &&Row| row.is_heading && row.cells.iter().any(|cell| cell.text.is_some());
        let above = match outline.head[titles..].first().filter(is_marked) {
            Some(_) => titles,
            None => layout::rows_above(&grid(&outline.head), options.flag(&HEADER)).max(titles),
        };
        found.find(
            &mut options,
            &SKIP_ROWS,
            above,
            if above > 0 { "they are titles" } else { "the table starts at the top" },
        );
        let mut rows = outline.head.get(options.count(&SKIP_ROWS)..).unwrap_or_default().to_vec();
        // A further row of the header names columns that the one above leaves open. One across all begins a section.
        let continues = |[above, row]: &&[Row; 2]| {
            is_marked(&row) && !is_title(&row) && above.cells.iter().any(|cell| cell.text.is_none())
        };
        if rows.first().filter(is_marked).is_some() {
            let marked = 1 + rows.array_windows().take_while(continues).count();
            found.find(&mut options, &HEADER, true, "the page marks it as one");
            found.find(
                &mut options,
                &HEADER_ROWS,
                if marked < rows.len().min(6) { marked } else { 1 },
                "the page marks them",
            );
        }
        for row in rows.iter_mut().take(options.count(&HEADER_ROWS)) {
            (1..row.cells.len())
                .for_each(|at| row.cells[at].text = row.cells[at - usize::from(row.cells[at].is_spanned)].text.clone());
        }
        let (height, raw) = describe_grid(&mut found, &mut options, &grid(&rows), outline.width);
        name_columns(&mut found, &raw, Typing::Spelled);
        found.table.name.clone_from(&entry.name);
        Ok((found, charset, outline.number, [options.count(&SKIP_ROWS), height]))
    }
}

impl Source for HtmlSource {
    fn heed(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        if self.outlines.is_none() {
            self.survey(&mut Description::default(), &mut Options::default(), &self.cancel.clone())?;
        }
        Ok(self.entries().1)
    }

    fn describe(&mut self, selection: &Selection, _: Depth, cancel: &Cancel) -> Result<Description> {
        self.find(selection, cancel).map(|(found, ..)| found)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (found, charset, number, [titles, height]) = self.find(selection, cancel)?;
        let (width, null_text) = (found.table.columns.len(), selection.options.get(NULL_TEXT.key));
        let keeps_empty = selection.options.flag(&KEEP_EMPTY_ROWS) || width == 1;
        let (mut filler, mut seen) = (Filler::new(width, "row", selection, cancel, deliver), 0);
        let mut summary = ReadSummary { titles: titles as u64, ..ReadSummary::default() };
        let walked = walk(&self.input, charset, cancel, &mut |table, row, text| {
            let Some(row) = row.filter(|_| table.number == number) else { return Ok(table.number != number) };
            seen += 1;
            let is_empty = !keeps_empty && row.cells.iter().all(|cell| cell.text.is_none());
            if seen <= titles + height || is_empty {
                summary.empty_rows += u64::from(seen > titles + height);
                return Ok(true);
            }
            filler.start(seen as u64);
            for (column, cell) in row.cells.iter().take(width).enumerate() {
                cell.text
                    .as_deref()
                    .filter(|text| Some(*text) != null_text)
                    .into_iter()
                    .for_each(|text| filler.set(column, Value::Text(text)));
            }
            filler.end(|| text.progress())
        });
        filler.finish(walked).map(|()| summary)
    }
}
