//! The outline of a document: each path of elements once, with what is known of all that have it.

use std::collections::{HashMap, HashSet};

use super::names;
use super::tokens::{Token, Types, second_root, walk};
use crate::data::{Cancel, Problem, Result, names as matching, show};
use crate::stream::{Charset, Input};

const MOST_PATHS: usize = 100_000;
/// Roots whose children are rows, also where a table has only one: those of .NET, of Access and of this program.
const DATA_SETS: [&str; 5] = ["dataset", "NewDataSet", "DocumentElement", "dataroot", "ROWSET"];

#[derive(Default)]
pub struct Node {
    /// As it is written.
    key: String,
    pub parent: usize,
    pub is_attribute: bool,
    /// In the order of their first appearance.
    pub children: Vec<usize>,
    by_key: [HashMap<String, usize>; 2],
    /// The one that came after it last time.
    next: usize,
    pub count: u64,
    /// One parent has it more than once.
    pub repeats: bool,
    pub has_text: bool,
    /// It has text and elements side by side.
    pub is_mixed: bool,
    /// Its elements do not always come in one order.
    pub is_shuffled: bool,
    last_parent: u64,
}

impl Node {
    pub fn name(&self) -> String {
        names::decode(&self.key)
    }
}

/// The first node is the document itself.
pub struct Tree {
    pub nodes: Vec<Node>,
    pub types: Types,
    pub charset: Charset,
    pub is_fragment: bool,
}

#[derive(Default)]
struct Open {
    node: usize,
    number: u64,
    last_child: usize,
    has_text: bool,
}

impl Tree {
    pub fn of(input: &Input, charset: Charset, cancel: &Cancel) -> Result<Self> {
        match Self::outline(input, charset, false, cancel) {
            Err(problem) if problem.message == second_root().message => Self::outline(input, charset, true, cancel),
            outlined => outlined,
        }
    }

    fn outline(input: &Input, charset: Charset, is_fragment: bool, cancel: &Cancel) -> Result<Self> {
        let mut tree = Self { nodes: vec![Node::default()], types: Types::new(), charset, is_fragment };
        let (mut open, mut opened, mut last) = (vec![Open::default()], 0, 0);
        let types = walk(input, charset, is_fragment, cancel, &mut |token, text| {
            let top = open.last_mut().expect("the document stays open");
            match token {
                Token::Open(key) => {
                    let node = tree.enter(top.node, key, false, &mut last)?;
                    tree.nodes[node].repeats |=
                        std::mem::replace(&mut tree.nodes[node].last_parent, top.number) == top.number && top.node > 0;
                    tree.nodes[top.node].is_shuffled |= std::mem::replace(&mut top.last_child, node) > node;
                    opened += 1;
                    open.push(Open { node, number: opened, ..Open::default() });
                }
                Token::Attribute(key, _) => drop(tree.enter(top.node, key, true, &mut last)?),
                Token::Text(content) => top.has_text |= !content.trim_ascii().is_empty(),
                Token::Nil => {}
                Token::Close => {
                    tree.nodes[top.node].has_text |= top.has_text;
                    tree.nodes[top.node].is_mixed |= top.has_text && top.last_child > 0;
                    open.pop();
                    text.mark();
                }
            }
            Ok(true)
        })?;
        Ok(Self { types, ..tree })
    }

    /// Rows mostly have the same elements in the same order, so the one after `last` is tried first.
    #[inline]
    pub fn child(&self, parent: usize, key: &str, is_attribute: bool, last: usize) -> Option<usize> {
        let (likely, node) = (self.nodes[last].next, &self.nodes[self.nodes[last].next]);
        let is_likely = (node.parent, node.is_attribute) == (parent, is_attribute) && node.key == key;
        if is_likely { Some(likely) } else { self.nodes[parent].by_key[usize::from(is_attribute)].get(key).copied() }
    }

    fn enter(&mut self, parent: usize, key: &str, is_attribute: bool, last: &mut usize) -> Result<usize> {
        let node = self.child(parent, key, is_attribute, *last).unwrap_or(self.nodes.len());
        if node == MOST_PATHS {
            return Err(Problem::source(format!(
                "it has more than the limit of {} different elements",
                show::count(MOST_PATHS as u64)
            )));
        } else if node == self.nodes.len() {
            self.nodes.push(Node { key: key.to_owned(), parent, is_attribute, ..Node::default() });
            self.nodes[parent].children.push(node);
            self.nodes[parent].by_key[usize::from(is_attribute)].insert(key.to_owned(), node);
        }
        self.nodes[std::mem::replace(last, node)].next = node;
        self.nodes[node].count += 1;
        Ok(node)
    }

    pub fn elements(&self, of: usize) -> impl Iterator<Item = usize> {
        self.nodes[of].children.iter().copied().filter(|child| !self.nodes[*child].is_attribute)
    }

    /// From the root down to it.
    pub fn lineage(&self, node: usize) -> Vec<usize> {
        let mut all =
            Vec::from_iter(std::iter::successors(Some(node), |at| Some(self.nodes[*at].parent).filter(|at| *at > 0)));
        all.reverse();
        all
    }

    pub fn path(&self, node: usize) -> String {
        Vec::from_iter(self.lineage(node).into_iter().map(|at| self.nodes[at].name())).join("/")
    }

    /// Whether one is the other, or holds it.
    pub fn are_related(&self, one: usize, other: usize) -> bool {
        self.lineage(one).contains(&other) || self.lineage(other).contains(&one)
    }

    /// The commonest element whose path ends so, and if possible one that `is_near`.
    pub fn find(&self, wanted: &str, is_near: impl Fn(usize) -> bool) -> Result<usize> {
        let elements = || (1..self.nodes.len()).filter(|at| !self.nodes[*at].is_attribute);
        let steps = Vec::from_iter(wanted.trim_matches('/').rsplit('/').map(names::decode));
        let ends_so = |at: &usize| {
            let own = self.lineage(*at);
            matching::same(&self.path(*at), wanted)
                || (own.len() >= steps.len()
                    && own.iter().rev().zip(&steps).all(|(at, step)| matching::same(&self.nodes[*at].name(), step)))
        };
        elements().rev().filter(ends_so).max_by_key(|at| (is_near(*at), self.nodes[*at].count)).ok_or_else(|| {
            let known = Vec::from_iter(
                elements().filter(|at| !self.nodes[*at].children.is_empty()).map(|at| self.nodes[at].name()),
            );
            Problem::source(format!("it has no element {wanted}"))
                .fix(matching::suggest(wanted, known.iter().map(String::as_str)))
        })
    }

    /// The outermost elements that repeat and hold values. If none does, the one that is the only row.
    pub fn rows(&self) -> Vec<usize> {
        let is_record = |at: &usize| !self.nodes[*at].children.is_empty();
        if DATA_SETS.contains(&self.nodes[1].name().as_str())
            && self.elements(1).all(|at| is_record(&at))
            && !self.elements(1).any(|at| self.only_wraps(at))
        {
            return self.elements(1).collect();
        }
        let found = self.outermost(|at| self.nodes[at].repeats || self.is_roots_item(at));
        // A table of one row is known by others whose rows have the same name.
        let mark = |at: usize| (&self.nodes[at].key, self.lineage(at).len());
        let marks = HashSet::<_>::from_iter(found.into_iter().map(mark));
        let found = self.outermost(|at| marks.contains(&mark(at)));
        let inner = |at: &usize| match self.elements(*at).collect::<Vec<_>>()[..] {
            [only]
                if self.nodes[only].repeats
                    || (is_record(&only) && (*at == 1 || self.nodes[*at].children.len() == 1)) =>
            {
                Some(only)
            }
            _ => None,
        };
        let only = std::iter::successors(Some(1), inner).last().filter(|at| *at > 1 || is_record(at));
        if found.is_empty() { Vec::from_iter(only) } else { found }
    }

    fn outermost(&self, is_row: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut found, mut waiting) = (Vec::new(), vec![1]);
        while let Some(at) = waiting.pop() {
            match !self.nodes[at].children.is_empty() && is_row(at) && !self.only_wraps(at) {
                true => found.push(at),
                false => waiting.extend(self.elements(at).collect::<Vec<_>>().into_iter().rev()),
            }
        }
        found
    }

    /// As `order` is of `orders`, also where there is only one.
    fn is_roots_item(&self, at: usize) -> bool {
        let (root, own) = (self.nodes[1].name().to_lowercase(), self.nodes[at].name().to_lowercase());
        self.nodes[at].parent == 1 && root.strip_prefix(&own).is_some_and(|rest| ["s", "es", "list"].contains(&rest))
    }

    fn only_wraps(&self, at: usize) -> bool {
        matches!(self.nodes[at].children[..], [only] if self.nodes[only].repeats && !self.nodes[only].children.is_empty())
    }
}
