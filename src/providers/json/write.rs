//! Rows as objects, one on each line.

use std::fs::File;
use std::io::Write;

use crate::catalog::Table;
use crate::connect::{Target, Writer};
use crate::data::{Batch, Problem, Result, Value, json, names};
use crate::stream::unwritable;

pub struct JsonWriter<'a> {
    spool: &'a mut File,
    /// What goes before each row.
    separator: &'static [u8],
    /// Each key's name, its text up to the value, and the batch's column that fills it.
    keys: Vec<(String, Vec<u8>, Option<usize>)>,
    text: Vec<u8>,
}

impl<'a> JsonWriter<'a> {
    pub fn new(spool: &'a mut File, separator: &'static [u8], table: &Table, target: &Target) -> Self {
        let finder = names::Finder::new(target.columns.iter().map(String::as_str));
        let key = |(at, name): (usize, &str)| {
            let mut text = vec![if at == 0 { b'{' } else { b',' }];
            json::quote(name, &mut text);
            text.push(b':');
            (name.to_owned(), text, finder.find(name))
        };
        Self { spool, separator, keys: table.column_names().enumerate().map(key).collect(), text: Vec::new() }
    }
}

impl Writer for JsonWriter<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let out = &mut self.text;
        out.clear();
        for row in 0..batch.rows() {
            out.extend_from_slice(self.separator);
            for (name, key, source) in &self.keys {
                out.extend_from_slice(key);
                match source.map_or(Value::Null, |column| batch.get(row, column)) {
                    Value::Float(number) if !number.is_finite() => {
                        let problem = Problem::value(format!("JSON has no number {number}")).at(batch.position_of(row));
                        return Err(problem.in_column(name).fix("Give the column the type text."));
                    }
                    value => json::write(value, out),
                }
            }
            out.push(b'}');
        }
        self.spool.write_all(out).map_err(unwritable)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
