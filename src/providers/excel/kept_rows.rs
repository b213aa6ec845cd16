//! Copies the part of an existing sheet that stays, so that new rows can follow it.

use std::io::{BufRead, Write};

use quick_xml::events::{BytesStart, Event};

use super::range::CellRange;
use super::xml::{Element, MAIN, Part, damaged};
use crate::data::{Cancel, Result};
use crate::stream::unwritable;

/// A sheet that has been written up to the end of its rows.
pub struct KeptRows {
    pub last_row: u64,
    /// Everything from the end of the rows on: filters, merged cells, page setup.
    pub tail: Vec<u8>,
    /// What a new row has to declare, in a sheet whose elements have a prefix.
    pub namespace: String,
}

/// Keeps the rows `above` the data, and unless `emptied` the data too, but not the empty rows after it.
pub fn copy(sheet: impl BufRead, above: u64, emptied: bool, out: &mut dyn Write, cancel: &Cancel) -> Result<KeptRows> {
    let (mut reader, mut held) = (quick_xml::Reader::from_reader(sheet), quick_xml::Writer::new(Vec::new()));
    reader.config_mut().expand_empty_elements = true;
    let (mut kept, mut buffer) = (KeptRows { last_row: 0, tail: Vec::new(), namespace: String::new() }, Vec::new());
    let (mut row, mut has_content, mut in_rows) = (0, false, true);
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(damaged)?;
        let mut passes_on = false;
        match &event {
            Event::Eof if in_rows => return Err(damaged("a sheet has no end")),
            Event::Eof => {
                let last_row = kept.last_row.max(above);
                return Ok(KeptRows { tail: without_marks_below(last_row, held.into_inner())?, last_row, ..kept });
            }
            // The stated area would be wrong, and a sheet may do without.
            Event::Start(start) if start.local_name().as_ref() == "dimension" => continue,
            Event::End(end) if end.local_name().as_ref() == "dimension" => continue,
            Event::Start(start) if in_rows => match start.local_name().as_ref() {
                "sheetData" => {
                    kept.namespace = start.name().prefix().map(|_| format!(" xmlns=\"{MAIN}\"")).unwrap_or_default();
                    passes_on = true;
                }
                "row" => (row, has_content) = (number_of(start).unwrap_or(row + 1), false),
                "v" | "is" | "f" => has_content = true,
                _ => {}
            },
            Event::End(end) if in_rows && end.local_name().as_ref() == "sheetData" => {
                held.get_mut().clear();
                in_rows = false;
            }
            Event::End(end) if in_rows && end.local_name().as_ref() == "row" => {
                cancel.check()?;
                if emptied && row > above {
                    held.get_mut().clear();
                } else if has_content {
                    (kept.last_row, passes_on) = (row, true);
                }
            }
            _ => {}
        }
        held.write_event(event).map_err(damaged)?;
        if passes_on {
            out.write_all(held.get_ref()).map_err(unwritable)?;
            held.get_mut().clear();
        }
    }
}

/// A merge would hide new values, and a link would lead from them to where an old one led.
fn without_marks_below(last_row: u64, tail: Vec<u8>) -> Result<Vec<u8>> {
    let mut tail = Part(String::from_utf8(tail).map_err(damaged)?);
    let is_below = |mark: &Element| {
        let last_cell = mark.attribute("ref").rsplit(':').next().unwrap_or_default();
        CellRange::parse(last_cell).is_ok_and(|cell| u64::from(*cell.rows.start()) >= last_row)
    };
    for list in ["mergeCells", "hyperlinks"] {
        match tail.find(list)? {
            // Excel refuses a list with nothing in it.
            Some((whole, marks)) if marks.iter().all(is_below) => tail.0.replace_range(whole.whole, ""),
            Some(_) => tail.remove(list, is_below).and_then(|()| tail.append(list, &[]))?,
            None => {}
        }
    }
    Ok(tail.0.into_bytes())
}

fn number_of(row: &BytesStart) -> Option<u64> {
    row.try_get_attribute("r").ok()??.value.parse().ok()
}
