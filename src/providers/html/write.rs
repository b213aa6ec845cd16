//! A page that needs no other file and has no script.

use quick_xml::escape::partial_escape;

use crate::catalog::Table;
use crate::data::{Result, Value};
use crate::files::{Composer, Document, Rows};

const STYLE: &str = "body{font-family:system-ui,sans-serif}table{border-collapse:collapse;margin-bottom:2em}\
caption{font-weight:bold;text-align:left;padding:.4em 0}th,td{border:1px solid #8886;padding:.2em .6em;text-align:left;vertical-align:top}\
.n{text-align:right;font-variant-numeric:tabular-nums}";

pub struct HtmlComposer {
    /// Until the page has begun.
    title: Option<String>,
    text: Vec<u8>,
}

impl HtmlComposer {
    pub fn new(title: String) -> Self {
        Self { title: Some(title), text: Vec::new() }
    }
}

impl Composer for HtmlComposer {
    fn start_table(&mut self, table: &mut Table, out: &mut Document) -> Result<()> {
        let mut text = self.title.take().map(|title| {
            let title = partial_escape(title);
            format!("<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<style>{STYLE}</style>\n</head>\n<body>\n")
        }).unwrap_or_default();
        let names: String = table.column_names().map(|name| format!("<th>{}</th>", partial_escape(name))).collect();
        let caption = partial_escape(&table.name);
        text += &format!(
            "<table style=\"white-space:pre-wrap\">\n<caption>{caption}</caption>\n<thead><tr>{names}</tr></thead>\n<tbody>\n"
        );
        out.put(text.as_bytes())
    }

    fn add_rows(&mut self, rows: &Rows, out: &mut Document) -> Result<()> {
        let text = &mut self.text;
        text.clear();
        for row in 0..rows.count() {
            text.extend_from_slice(b"<tr>");
            for column in 0..rows.table.columns.len() {
                let value = rows.get(row, column);
                text.extend_from_slice(match value {
                    Value::Text("") => b"<td data-empty>",
                    _ if value.is_number() => b"<td class=\"n\">",
                    _ => b"<td>",
                });
                match value {
                    Value::Text(content) if content.contains('\0') => {
                        return Err(rows
                            .refuse(row, column, "has a NUL, which HTML does not allow")
                            .fix("Correct the value, or write JSON."));
                    }
                    Value::Text(content) => text.extend_from_slice(partial_escape(content).as_bytes()),
                    _ => value.write(text),
                }
                text.extend_from_slice(b"</td>");
            }
            text.extend_from_slice(b"</tr>\n");
        }
        out.put(text)
    }

    fn end_table(&mut self, _: &Table, out: &mut Document) -> Result<()> {
        out.put(b"</tbody>\n</table>\n")
    }

    fn finish(&mut self, out: &mut Document) -> Result<()> {
        out.put(b"</body>\n</html>\n")
    }
}
