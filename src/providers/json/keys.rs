//! The keys that a table's rows have between them, nested ones too, and the columns that they become.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::value::RawValue;

use super::cursor::{Item, invalid};
use crate::data::{Batch, Problem, Result, Value, names, show};

pub const DEEPEST: usize = 64;

pub fn too_deep() -> Problem {
    Problem::source(format!("its objects are nested deeper than the limit of {DEEPEST}"))
}

#[derive(Clone, Default)]
struct Node {
    key: String,
    children: Vec<usize>,
    by_key: HashMap<String, usize>,
    has_value: bool,
    last_row: u64,
}

/// The first node is the row itself.
#[derive(Clone)]
pub struct Keys {
    nodes: Vec<Node>,
    pub rows: u64,
}

impl Default for Keys {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], rows: 0 }
    }
}

impl Keys {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Rows mostly have their keys in one order, so `likely` saves a lookup.
    fn child(&mut self, parent: usize, key: &str, likely: usize) -> Result<usize> {
        let Node { children, by_key, .. } = &self.nodes[parent];
        let known = children.get(likely).filter(|child| self.nodes[**child].key == key).or_else(|| by_key.get(key));
        let child = known.copied().unwrap_or(self.nodes.len());
        if child == self.nodes.len() {
            if child > Batch::MAX_COLUMNS {
                return Err(
                    Batch::too_wide().fix("Each different key is a column. Put values that serve as keys into rows.")
                );
            }
            self.nodes.push(Node { key: key.to_owned(), ..Node::default() });
            self.nodes[parent].children.push(child);
            self.nodes[parent].by_key.insert(key.to_owned(), child);
        }
        if std::mem::replace(&mut self.nodes[child].last_row, self.rows) == self.rows {
            return Err(Problem::source(format!("the key {} is twice in one object", show::quoted(key)))
                .fix("Rename one of them."));
        }
        Ok(child)
    }

    /// Gives each of the row's values that is not null, with its node.
    pub fn add<'a>(&mut self, row: Item<'a>, each: &mut impl FnMut(usize, &'a str) -> Result<()>) -> Result<()> {
        self.rows += 1;
        self.open(row, 0, 0, each)
    }

    fn open<'a>(
        &mut self,
        item: Item<'a>,
        node: usize,
        depth: usize,
        each: &mut impl FnMut(usize, &'a str) -> Result<()>,
    ) -> Result<()> {
        match item {
            _ if depth > DEEPEST => Err(too_deep()),
            Item::Scalar(raw) => self.leaf(node, raw.get(), each),
            Item::Array(values) => values.into_iter().enumerate().try_for_each(|(at, raw)| {
                let child = self.child(node, &names::positional(at), at)?;
                self.leaf(child, raw.get(), each)
            }),
            Item::Object(members) if members.0.is_empty() && node > 0 => self.leaf(node, "{}", each),
            Item::Object(members) => members.0.into_iter().enumerate().try_for_each(|(at, (key, raw))| {
                let child = self.child(node, &key.0, at)?;
                match raw.get().starts_with('{').then(|| Item::parse(raw.get())).flatten() {
                    Some(inner) => self.open(inner.map_err(invalid)?.0, child, depth + 1, each),
                    None => self.leaf(child, raw.get(), each),
                }
            }),
        }
    }

    #[inline]
    fn leaf<'a>(
        &mut self,
        node: usize,
        raw: &'a str,
        each: &mut impl FnMut(usize, &'a str) -> Result<()>,
    ) -> Result<()> {
        if raw == "null" {
            return Ok(());
        }
        self.nodes[node].has_value = true;
        each(node, raw)
    }

    /// Each column's node and name. A key that holds only objects and nulls needs no column of its own.
    pub fn columns(&self) -> Vec<(usize, String)> {
        let (mut columns, mut waiting) = (Vec::new(), vec![(0, "value".to_owned())]);
        while let Some((at, name)) = waiting.pop() {
            let node = &self.nodes[at];
            let path = |key: &String| if at == 0 { key.clone() } else { format!("{name}.{key}") };
            waiting.extend(node.children.iter().rev().map(|child| (*child, path(&self.nodes[*child].key))));
            columns.extend((node.has_value || (at > 0 && node.children.is_empty())).then_some((at, name)));
        }
        columns
    }

    /// Whether each row is an object with no other in it.
    pub fn is_flat(&self) -> bool {
        !self.nodes[0].has_value && self.nodes[0].children.len() == self.nodes.len() - 1
    }
}

pub fn string(raw: &str) -> Result<Cow<'_, str>> {
    if raw.contains('\\') {
        serde_json::from_str(raw).map(Cow::Owned).map_err(invalid)
    } else {
        Ok(raw[1..raw.len() - 1].into())
    }
}

pub fn strings(values: &[&RawValue]) -> Result<Vec<String>> {
    let text = |raw: &str| if raw.starts_with('"') { string(raw).map(Cow::into_owned) } else { Ok(raw.to_owned()) };
    values.iter().map(|raw| text(raw.get())).collect()
}

/// Without the white space between its tokens, so that a file reads the same however it is indented.
fn compact(json: &str) -> String {
    let (mut in_string, mut is_escaped) = (false, false);
    let keeps = |c: &char| {
        in_string ^= *c == '"' && !is_escaped;
        is_escaped = *c == '\\' && !is_escaped;
        in_string || !c.is_ascii_whitespace()
    };
    json.chars().filter(keeps).collect()
}

/// Lends a value that is not null. A number that no type holds exactly stays as it is written.
#[inline]
pub fn with_value<T>(raw: &str, work: impl FnOnce(Value) -> T) -> Result<T> {
    Ok(match raw.as_bytes()[0] {
        b'"' => work(Value::Text(&string(raw)?)),
        b't' | b'f' => work(Value::Boolean(raw == "true")),
        b'[' | b'{' => work(Value::Text(&compact(raw))),
        _ => work(Value::number(raw).unwrap_or(Value::Text(raw))),
    })
}
