use base64::prelude::{BASE64_STANDARD, Engine};
use quick_xml::escape::{escape, partial_escape};

use super::plan::{Form, Planned, declared_type};
use super::tokens::Token;
use super::tree::Tree;
use crate::data::{Problem, Result, Value, parse_iso};
use crate::files::Filler;
use crate::stream::TextReader;

#[derive(Default)]
struct Cell {
    text: String,
    is_there: bool,
}

/// Puts a table's rows together from the document's tokens.
pub struct Assembly<'a, 'b> {
    tree: &'a Tree,
    row: usize,
    columns: &'a [Planned],
    types: Vec<&'a str>,
    /// By node.
    column_of: Vec<Option<usize>>,
    is_scope: Vec<bool>,
    cells: Vec<Cell>,
    open: Vec<usize>,
    last: usize,
    /// The column that is taking XML, and the names of the elements that are open in it.
    markup: Option<(usize, Vec<String>)>,
    is_in_tag: bool,
    /// The text of a list's open item.
    item: Option<String>,
    null_text: Option<&'a str>,
    pub filler: Filler<'b>,
}

impl<'a, 'b> Assembly<'a, 'b> {
    pub fn new(
        tree: &'a Tree,
        row: usize,
        columns: &'a [Planned],
        null_text: Option<&'a str>,
        filler: Filler<'b>,
    ) -> Self {
        let (mut column_of, mut is_scope) = (vec![None; tree.nodes.len()], vec![false; tree.nodes.len()]);
        for (at, column) in columns.iter().enumerate() {
            (column_of[column.node], is_scope[column.scope]) = (Some(at), true);
        }
        Self {
            types: columns.iter().map(|column| declared_type(tree, column)).collect(),
            cells: columns.iter().map(|_| Cell::default()).collect(),
            columns,
            null_text,
            filler,
            tree,
            row,
            column_of,
            is_scope,
            open: Vec::new(),
            last: 0,
            markup: None,
            is_in_tag: false,
            item: None,
        }
    }

    /// Returns whether the token was inside XML that is kept as such.
    fn keep_markup(&mut self, token: &Token) -> bool {
        let Some((column, open)) = &mut self.markup else { return false };
        let out = &mut self.cells[*column].text;
        if !matches!(token, Token::Attribute(..) | Token::Nil) && std::mem::take(&mut self.is_in_tag) {
            out.push('>');
        }
        match token {
            Token::Open(name) => {
                open.push((*name).to_owned());
                (*out, self.is_in_tag) = (std::mem::take(out) + "<" + name, true);
            }
            Token::Attribute(..) | Token::Nil if open.is_empty() => return false,
            Token::Attribute(key, value) => *out += &format!(" {key}=\"{}\"", escape(*value)),
            Token::Nil => *out += " xsi:nil=\"true\"",
            Token::Text(text)
                if text.contains('\n')
                    && text.trim_ascii().is_empty()
                    && self.columns[*column].form == Form::Elements => {}
            Token::Text(text) => *out += &partial_escape(*text),
            Token::Close => {
                let name = open.pop();
                out.extend(name.iter().map(|name| format!("</{name}>")));
                if name.is_none() || (open.is_empty() && self.columns[*column].form == Form::Elements) {
                    self.markup = None;
                }
                return name.is_some();
            }
        }
        true
    }

    fn enter(&mut self, key: &str, is_attribute: bool) -> Result<usize> {
        let found = self.tree.child(*self.open.last().unwrap_or(&0), key, is_attribute, self.last);
        found.inspect(|node| self.last = *node).ok_or_else(|| Problem::source("it changed while it was being read"))
    }

    pub fn see(&mut self, token: Token, text: &mut TextReader) -> Result<bool> {
        if self.keep_markup(&token) {
            return Ok(true);
        }
        let top = *self.open.last().unwrap_or(&0);
        let column = self.column_of[top];
        match token {
            Token::Open(key) => self.open(key, text)?,
            Token::Attribute(key, value) => {
                let node = self.enter(key, true)?;
                if let Some(cell) = self.column_of[node].map(|column| &mut self.cells[column]) {
                    (cell.is_there, cell.text) = (true, std::mem::take(&mut cell.text) + value);
                }
            }
            Token::Text(content) => self
                .item
                .as_mut()
                .or(column.map(|at| &mut self.cells[at].text))
                .into_iter()
                .for_each(|out| *out += content),
            Token::Nil => {
                column.filter(|_| self.item.take().is_none()).into_iter().for_each(|at| self.cells[at].is_there = false)
            }
            Token::Close => {
                self.open.pop();
                if let Some(at) = column.filter(|at| self.columns[*at].form == Form::List) {
                    let out = &mut self.cells[at].text;
                    let opening = if out.pop().is_some() { "," } else { "[" };
                    *out += &format!("{opening}{}]", serde_json::Value::from(self.item.take()));
                }
                if top == self.row {
                    return self.end_row(text);
                } else if !self.open.contains(&self.row) {
                    text.mark();
                }
            }
        }
        Ok(true)
    }

    fn open(&mut self, key: &str, text: &mut TextReader) -> Result<()> {
        let node = self.enter(key, false)?;
        for (cell, _) in self
            .cells
            .iter_mut()
            .zip(self.columns)
            .take_while(|_| self.is_scope[node])
            .filter(|(_, column)| column.scope == node)
        {
            cell.text.clear();
            cell.is_there = false;
        }
        if node == self.row {
            self.filler.start(text.line());
        }
        if let Some(column) = self.column_of[node] {
            self.cells[column].is_there = true;
            match self.columns[column].form {
                Form::Text => {}
                Form::List => self.item = Some(String::new()),
                Form::Content => self.markup = Some((column, Vec::new())),
                Form::Elements => {
                    self.markup = Some((column, Vec::new()));
                    self.keep_markup(&Token::Open(key));
                    return Ok(());
                }
            }
        }
        self.open.push(node);
        Ok(())
    }

    fn end_row(&mut self, text: &mut TextReader) -> Result<bool> {
        for (at, cell) in
            self.cells.iter().enumerate().filter(|(_, cell)| cell.is_there && Some(&*cell.text) != self.null_text)
        {
            let (spelled, column) = (cell.text.as_str(), &self.columns[at]);
            let bytes = match self.types[at] {
                "base64Binary" => BASE64_STANDARD.decode(spelled.split_ascii_whitespace().collect::<String>()).ok(),
                "hexBinary" => spelled
                    .trim()
                    .as_bytes()
                    .chunks(2)
                    .map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
                    .collect(),
                _ => None,
            };
            let value = match self.types[at] {
                _ if let Some(bytes) = &bytes => Value::Binary(bytes),
                "dateTime" if let Some(moment) = parse_iso(spelled) => moment,
                "boolean" if matches!(spelled, "0" | "1") => Value::Boolean(spelled == "1"),
                _ if spelled.trim_ascii().is_empty() && self.tree.elements(column.node).next().is_some() => Value::Null,
                _ => Value::Text(spelled),
            };
            self.filler.set(at, value);
        }
        text.mark();
        self.filler.end(|| text.progress())
    }
}
