//! Each row as an element with its table's name, and in it one for each column.

use std::fs::File;
use std::io::{Read, Seek, Write};

use super::names;
use crate::catalog::Table;
use crate::data::{DataType, Result, Value};
use crate::files::{Composer, Document, Rows};
use crate::stream::unwritable;

const OPENING: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<dataset xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\">\n";
const SCHEMA_OPENING: &str = "<xs:schema id=\"dataset\" xmlns:xs=\"http://www.w3.org/2001/XMLSchema\">
  <xs:element name=\"dataset\"><xs:complexType><xs:choice minOccurs=\"0\" maxOccurs=\"unbounded\">\n";
const SCHEMA_CLOSING: &str = "  </xs:choice></xs:complexType></xs:element>\n</xs:schema>\n";

pub struct XmlComposer {
    /// It has to name every table before any row, so the rows wait in a file.
    schema: Option<(String, File)>,
    /// The row's opening and closing tags, and then each column's.
    tags: Vec<[String; 2]>,
    text: Vec<u8>,
}

fn schema_type(data_type: DataType) -> &'static str {
    match data_type {
        DataType::Boolean => "boolean",
        DataType::Integer { bits: ..=16 } => "short",
        DataType::Integer { bits: ..=32 } => "int",
        DataType::Integer { .. } => "long",
        DataType::Decimal { .. } | DataType::Numeric => "decimal",
        DataType::Float => "double",
        DataType::Binary { .. } => "hexBinary",
        DataType::Date => "date",
        DataType::Time { .. } => "time",
        DataType::DateTime { .. } | DataType::Zoned { .. } => "dateTime",
        DataType::Any | DataType::Text { .. } | DataType::Uuid => "string",
    }
}

/// Returns whether XML allows all of its characters.
fn escape(text: &str, out: &mut Vec<u8>) -> bool {
    let mut done = 0;
    for (at, byte) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, ..0x20 | b'&' | b'<' | b'>' | 0xef)) {
        let escaped: &[u8] = match byte {
            b'&' => b"&amp;",
            b'<' => b"&lt;",
            b'>' => b"&gt;",
            b'\r' => b"&#13;",
            b'\t' | b'\n' => continue,
            0xef if !text[at..].starts_with(['\u{fffe}', '\u{ffff}']) => continue,
            _ => return false,
        };
        out.extend_from_slice(&text.as_bytes()[done..at]);
        out.extend_from_slice(escaped);
        done = at + 1;
    }
    out.extend_from_slice(&text.as_bytes()[done..]);
    true
}

/// As XML Schema spells it.
fn write_typed(value: Value, out: &mut Vec<u8>) {
    let start = out.len();
    value.write(out);
    match value {
        Value::DateTime(..) | Value::Zoned(..) => out[start + "2000-01-01".len()] = b'T',
        Value::Binary(_) => drop(out.drain(start..start + "0x".len())),
        Value::Float(number) if number.is_infinite() => out[start..].make_ascii_uppercase(),
        _ => {}
    }
}

impl XmlComposer {
    pub fn new(has_schema: bool) -> Result<Self> {
        let schema = has_schema
            .then(tempfile::tempfile)
            .transpose()
            .map_err(unwritable)?
            .map(|file| (SCHEMA_OPENING.to_owned(), file));
        Ok(Self { schema, tags: Vec::new(), text: Vec::new() })
    }
}

impl Composer for XmlComposer {
    fn start_table(&mut self, table: &mut Table, out: &mut Document) -> Result<()> {
        if self.tags.is_empty() {
            out.put(OPENING.as_bytes())?;
        }
        let all = Vec::from_iter([table.name.as_str()].into_iter().chain(table.column_names()).map(names::encode));
        self.tags = all.iter().map(|name| [format!("<{name}>"), format!("</{name}>")]).collect();
        if let Some((schema, _)) = &mut self.schema {
            *schema += &format!("    <xs:element name=\"{}\"><xs:complexType><xs:sequence>\n", all[0]);
            for (name, column) in all[1..].iter().zip(&table.columns) {
                let (kind, nil) = (
                    schema_type(column.data_type),
                    if column.not_null { "" } else { " minOccurs=\"0\" nillable=\"true\"" },
                );
                *schema += &format!("      <xs:element name=\"{name}\" type=\"xs:{kind}\"{nil}/>\n");
            }
            *schema += "    </xs:sequence></xs:complexType></xs:element>\n";
        }
        Ok(())
    }

    fn add_rows(&mut self, rows: &Rows, out: &mut Document) -> Result<()> {
        let (text, [row_opening, row_closing]) = (&mut self.text, &self.tags[0]);
        text.clear();
        for row in 0..rows.count() {
            text.extend_from_slice(row_opening.as_bytes());
            for (column, [opening, closing]) in self.tags[1..].iter().enumerate() {
                text.extend_from_slice(opening.as_bytes());
                match rows.get(row, column) {
                    Value::Null => {
                        text.pop();
                        text.extend_from_slice(b" xsi:nil=\"true\"/>");
                        continue;
                    }
                    Value::Text(content) if escape(content, text) => {}
                    Value::Text(_) => {
                        return Err(rows
                            .refuse(row, column, "has a control character, which XML does not allow")
                            .fix("Correct the value, or write JSON."));
                    }
                    value if self.schema.is_some() => write_typed(value, text),
                    value => value.write(text),
                }
                text.extend_from_slice(closing.as_bytes());
            }
            text.extend_from_slice(row_closing.as_bytes());
            text.push(b'\n');
        }
        match &mut self.schema {
            Some((_, waiting)) => waiting.write_all(text).map_err(unwritable),
            None => out.put(text),
        }
    }

    fn end_table(&mut self, _: &Table, _: &mut Document) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, out: &mut Document) -> Result<()> {
        if let Some((schema, mut waiting)) = self.schema.take() {
            out.put((schema + SCHEMA_CLOSING).as_bytes()).and_then(|()| waiting.rewind().map_err(unwritable))?;
            self.text.resize(1 << 18, 0);
            while let count @ 1.. = waiting.read(&mut self.text).map_err(unwritable)? {
                out.put(&self.text[..count])?;
            }
        }
        out.put(b"</dataset>\n")
    }
}
