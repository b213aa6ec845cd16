//! Cell references such as `B3:F200`. Rows and columns count from 0 here.

use std::ops::RangeInclusive;

use crate::connect::{OptionKind, OptionSpec};
use crate::data::{Problem, Result};

pub const RANGE: OptionSpec = OptionSpec {
    key: "range",
    label: "Range",
    kind: OptionKind::Text { usual: &[], check: |text| CellRange::parse(text).map(drop) },
    default: "",
    help: "The cells to read, such as B3:F200, B:F, or B3 for all from there.",
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellRange {
    pub rows: RangeInclusive<u32>,
    pub columns: RangeInclusive<u32>,
}

impl CellRange {
    pub fn parse(text: &str) -> Result<Self> {
        let (first, last) = text.split_once(':').unwrap_or((text, ""));
        let range = corner(first).zip(corner(last)).map(|((top, left), (bottom, right))| Self {
            rows: top.unwrap_or(0)..=bottom.unwrap_or(u32::MAX),
            columns: left.unwrap_or(0)..=right.unwrap_or(u32::MAX),
        });
        range
            .filter(|range| !range.rows.is_empty() && !range.columns.is_empty())
            .ok_or_else(|| Problem::usage(format!("\"{text}\" is not a range")).fix("Write it as B3:F200, B:F or B3."))
    }
}

/// A row and a column, either of which may be left out.
fn corner(text: &str) -> Option<(Option<u32>, Option<u32>)> {
    let text = text.trim().replace('$', "").to_uppercase();
    let (letters, digits) = text.split_at(text.bytes().take_while(u8::is_ascii_uppercase).count());
    let row = if digits.is_empty() { None } else { Some(digits.parse::<u32>().ok()?.checked_sub(1)?) };
    let column = || letters.bytes().fold(0, |number, letter| number * 26 + u32::from(letter - b'A' + 1)).checked_sub(1);
    (letters.len() <= 3).then(|| (row, column()))
}

pub fn column_letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { column_letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

pub fn cell_name(row: u32, column: u32) -> String {
    format!("{}{}", column_letters(column), u64::from(row) + 1)
}
