//! Where a file's tables are, and which keys they have.

use super::cursor::{Cursor, Item, Place, invalid};
use super::keys::{DEEPEST, Keys, string, strings, too_deep};
use crate::connect::Depth;
use crate::data::{Cancel, Result};
use crate::stream::{Charset, Input};

#[derive(Clone)]
pub struct Array {
    /// The keys that lead to it, with dots between them. Empty if it is the whole file.
    pub path: String,
    pub start: Place,
    pub keys: Keys,
    /// If that is an array itself, and so may be a header.
    pub first_row: Option<Vec<String>>,
    /// One of the next rows has something that could be no name.
    pub has_values_below: bool,
    /// Only its first rows have been seen.
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// One value after another.
    Lines,
    Array,
    /// An object with tables among its members.
    Named,
}

pub struct Layout {
    pub charset: Charset,
    pub shape: Shape,
    pub arrays: Vec<Array>,
    /// The first few members that are in no table.
    pub others: Vec<String>,
    pub is_nested: bool,
}

/// A file that is one table shows its keys in so much of its text.
const HEAD_BYTES: u64 = 1 << 20;
const MOST_OTHERS: usize = 5;

fn scan_rows(cursor: &mut Cursor, in_array: bool, path: String, depth: Depth) -> Result<Array> {
    let mut array = Array {
        path,
        start: cursor.place(),
        keys: Keys::default(),
        first_row: None,
        has_values_below: false,
        is_cut_short: false,
    };
    cursor.rows(in_array, |cursor| {
        cursor.item(|row, _, place| {
            if let (Item::Array(values), 0) = (&row, array.keys.rows) {
                array.first_row = Some(strings(values)?);
            } else if let (Item::Array(values), ..=20) = (&row, array.keys.rows) {
                array.has_values_below |= !strings(values)?.iter().all(|text| is_like_name(text));
            }
            array.is_cut_short = depth == Depth::Head && place.offset > HEAD_BYTES;
            array.keys.add(row, &mut |_, _| Ok(())).map(|()| !array.is_cut_short)
        })
    })?;
    Ok(array)
}

impl Layout {
    /// With `may_be_named`, a lone object is searched for tables, and is not one row.
    pub fn of(input: &Input, charset: Charset, may_be_named: bool, depth: Depth, cancel: &Cancel) -> Result<Self> {
        let begin = |shape| {
            let layout = Self { charset, shape, arrays: Vec::new(), others: Vec::new(), is_nested: false };
            Cursor::at(Place::START, input, charset, cancel).map(|cursor| (layout, cursor))
        };
        let (mut whole, mut cursor) = begin(Shape::Array)?;
        if cursor.take(b'[')? {
            whole.arrays.push(scan_rows(&mut cursor, true, String::new(), depth)?);
        } else if may_be_named && cursor.take(b'{')? {
            whole.shape = Shape::Named;
            whole.search(&mut cursor, "", 0)?;
        }
        let has_tables = whole.arrays.iter().any(|array| array.keys.rows > 0 || whole.others.is_empty());
        if has_tables && (whole.arrays[0].is_cut_short || cursor.peek()?.is_none()) {
            return Ok(whole);
        }
        let (lines, mut cursor) = begin(Shape::Lines)?;
        Ok(Self { arrays: vec![scan_rows(&mut cursor, false, String::new(), depth)?], ..lines })
    }

    /// Goes through an object that has been opened.
    fn search(&mut self, cursor: &mut Cursor, parent: &str, depth: usize) -> Result<()> {
        let mut has_more = !cursor.take(b'}')?;
        while has_more {
            let path = cursor.item(|_, raw, _| match raw.starts_with('"') {
                true => Ok(format!("{parent}{}", string(raw)?)),
                false => Err(invalid("key must be a string")),
            })?;
            cursor.expect(b':')?;
            let skip = |cursor: &mut Cursor| cursor.item(|_, _, _| Ok(true));
            if depth == DEEPEST {
                return Err(too_deep().at_line(cursor.place().line));
            } else if cursor.take(b'{')? {
                self.is_nested = true;
                self.search(cursor, &format!("{path}."), depth + 1)?;
            } else if !cursor.take(b'[')? {
                skip(cursor).map(|_| self.pass_over(path))?;
            } else if matches!(cursor.peek()?, Some(b'{' | b'[' | b']')) {
                self.arrays.push(scan_rows(cursor, true, path, Depth::Whole)?);
            } else {
                cursor.rows(true, skip).map(|()| self.pass_over(path))?;
            }
            has_more = cursor.goes_on(b'}')?;
        }
        Ok(())
    }

    fn pass_over(&mut self, path: String) {
        self.others.extend((self.others.len() < MOST_OTHERS).then_some(path));
    }
}

pub fn is_like_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && !["true", "false", "null"].contains(&text)
}
