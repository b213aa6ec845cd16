//! Which elements and attributes fill which columns.

use super::tree::Tree;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    /// It repeats within a row, and its texts become a JSON array.
    List,
    /// It repeats within a row and has parts, so it stays XML.
    Elements,
    /// It has text and elements side by side, so what is in it stays XML.
    Content,
}

pub struct Planned {
    pub node: usize,
    pub name: String,
    pub form: Form,
    /// The element for which it has one value: the row, or one around it.
    pub scope: usize,
}

fn gather(tree: &Tree, at: usize, name: String, scope: usize, columns: &mut Vec<Planned>) {
    let node = &tree.nodes[at];
    let form = match node {
        _ if at == scope => Form::Text,
        _ if node.repeats && node.children.is_empty() => Form::List,
        _ if node.repeats => Form::Elements,
        _ if node.is_mixed => Form::Content,
        _ => Form::Text,
    };
    if form != Form::Text || node.has_text || node.children.is_empty() {
        columns.push(Planned { node: at, name: if name.is_empty() { node.name() } else { name.clone() }, form, scope });
    }
    let attributes =
        node.children.iter().copied().filter(|child| form != Form::Elements && tree.nodes[*child].is_attribute);
    for child in attributes.chain(tree.elements(at).filter(|_| form == Form::Text)) {
        let own = tree.nodes[child].name();
        gather(tree, child, if name.is_empty() { own } else { format!("{name}.{own}") }, scope, columns);
    }
}

/// A row inside an element that repeats also gets the values that that one has before it, such as an order's number.
pub fn columns(tree: &Tree, row: usize) -> Vec<Planned> {
    let mut columns = Vec::new();
    for &[outer, inner] in tree.lineage(row).array_windows().filter(|[outer, _]| tree.nodes[*outer].repeats) {
        let node = &tree.nodes[outer];
        let is_before = |child: &&usize| {
            tree.nodes[**child].is_attribute || (**child < inner && !node.is_shuffled && !tree.nodes[**child].repeats)
        };
        for child in node.children.iter().filter(is_before) {
            gather(tree, *child, format!("{}.{}", node.name(), tree.nodes[*child].name()), outer, &mut columns);
        }
    }
    gather(tree, row, String::new(), row, &mut columns);
    columns
}

/// By an inline schema, or nothing.
pub fn declared_type<'a>(tree: &'a Tree, column: &Planned) -> &'a str {
    let node = &tree.nodes[column.node];
    let declared = tree.types.get(&(tree.nodes[node.parent].name(), node.name()));
    declared.filter(|_| column.form == Form::Text).map_or("", String::as_str)
}
