use std::collections::HashMap;

use super::spell::Spelling;
use crate::catalog::Table;
use crate::connect::{Target, Writer};
use crate::data::{Batch, Decimal, Problem, Result, Value, show};
use crate::stream::{Charset, Packed};

/// A file being written: its columns, its spelling and where the bytes go.
pub struct Open {
    pub table: Table,
    pub spelling: Spelling,
    pub sink: Packed,
    pub comma_columns: Vec<usize>,
}

impl Open {
    /// Writes UTF-8 text in the file's encoding. Returns false, writing nothing, if the encoding lacks a character.
    pub fn put(&mut self, text: &[u8]) -> Result<bool> {
        let mut encoded = Vec::new();
        let bytes = match self.spelling.charset {
            charset if charset == Charset::UTF_8 => text,
            charset if charset.encode(&String::from_utf8_lossy(text), &mut encoded) => &encoded,
            _ => return Ok(false),
        };
        self.sink.put(bytes).map(|()| true)
    }
}

pub struct TextWriter<'a> {
    open: &'a mut Open,
    /// For each of the file's columns, the batch's column that fills it.
    sources: Vec<Option<usize>>,
    text: Vec<u8>,
}

impl<'a> TextWriter<'a> {
    pub fn new(open: &'a mut Open, target: &Target) -> Self {
        let places: HashMap<&str, usize> = target.columns.iter().map(String::as_str).zip(0..).collect();
        let sources = open.table.column_names().map(|name| places.get(name).copied()).collect();
        Self { open, sources, text: Vec::new() }
    }

    /// Text keeps its spelling, and among decimal commas 1.250 would later be read as a thousand and more.
    fn refuse_decimal_points(&self, batch: &Batch) -> Result<()> {
        for (column, source) in
            self.open.comma_columns.iter().filter_map(|column| Some((*column, self.sources[*column]?)))
        {
            let has_point = |row: &usize| matches!(batch.get(*row, source), Value::Text(text) if Decimal::parse(text).is_some_and(|number| number.scale() > 0));
            if let Some(row) = (0..batch.rows()).find(has_point) {
                let value = show::quoted(&batch.get(row, source).to_string());
                return Err(Problem::value(format!("{value} has a point, and the file's column has decimal commas"))
                    .at(batch.position_of(row))
                    .in_column(&self.open.table.columns[column].name)
                    .fix("Give the column the type decimal, and it is written with a comma."));
            }
        }
        Ok(())
    }
}

impl Writer for TextWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.refuse_decimal_points(batch)?;
        self.text.clear();
        let values =
            |row| self.sources.iter().map(move |source| source.map_or(Value::Null, |column| batch.get(row, column)));
        (0..batch.rows()).for_each(|row| self.open.spelling.row(values(row), &mut self.text));
        if self.open.put(&self.text)? {
            return Ok(());
        }
        let spelling = &self.open.spelling;
        for row in 0..batch.rows() {
            for (value, name) in values(row).zip(self.open.table.column_names()) {
                if !spelling.charset.encode(&value.to_string(), &mut Vec::new()) {
                    return Err(spelling
                        .lacks(&show::quoted(&value.to_string()))
                        .at(batch.position_of(row))
                        .in_column(name));
                }
            }
        }
        Err(spelling.lacks("the delimiter or the NULL text"))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
