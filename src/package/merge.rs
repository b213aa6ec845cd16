//! Applies the difference between two renderings of a package to the user's own document, so that its comments, its
//! layout and whatever did not change stay as they are.

use toml_edit::{ArrayOfTables, InlineTable, Item, TableLike, Value};

pub fn merge(document: &mut dyn TableLike, old: &dyn TableLike, new: &dyn TableLike) {
    for (key, _) in old.iter().filter(|(key, _)| !new.contains_key(key)) {
        document.remove(key);
    }
    for (key, wanted) in new.iter() {
        match (document.get_mut(key), old.get(key)) {
            (_, Some(before)) if same(before, wanted) => {}
            (Some(item), Some(before)) => merge_item(item, before, wanted),
            (Some(item), None) => replace(item, wanted),
            (None, _) => drop(document.insert(key, wanted.clone())),
        }
    }
}

fn same(a: &Item, b: &Item) -> bool {
    match (a.as_table_like(), b.as_table_like(), elements(a), elements(b)) {
        (Some(a), Some(b), ..) => a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b))),
        (.., Some(a), Some(b)) => a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| same(a, b)),
        _ => a.to_string().trim() == b.to_string().trim(),
    }
}

fn merge_item(item: &mut Item, old: &Item, new: &Item) {
    if let (Some(table), Some(old), Some(new)) = (item.as_table_like_mut(), old.as_table_like(), new.as_table_like()) {
        let keys = table.len();
        merge(table, old, new);
        // The space before the closing brace belongs to the value that was last.
        let is_one_line =
            |inline: &InlineTable| !Value::from(inline.clone()).decorated("", "").to_string().contains('\n');
        if let Some(inline) = item.as_inline_table_mut().filter(|inline| inline.len() != keys && is_one_line(inline)) {
            inline.fmt();
        }
    } else if let (Some(own), Some(old), Some(new)) = (elements(item), elements(old), elements(new)) {
        merge_list(item, own, &old, new);
    } else {
        replace(item, new);
    }
}

fn replace(item: &mut Item, new: &Item) {
    let decor = item.as_value().map(|value| value.decor().clone());
    *item = new.clone();
    if let Some((value, decor)) = item.as_value_mut().zip(decor) {
        *value.decor_mut() = decor;
    }
}

/// The tables of a list of tables, in either of TOML's two spellings.
fn elements(item: &Item) -> Option<Vec<Item>> {
    match item.as_array_of_tables() {
        Some(tables) => Some(tables.iter().cloned().map(Item::Table).collect()),
        None => {
            item.as_array()?.iter().map(|value| value.is_inline_table().then(|| Item::Value(value.clone()))).collect()
        }
    }
}

/// `own` and `old` are the same list, as the user wrote it and as it is rendered.
fn merge_list(item: &mut Item, mut own: Vec<Item>, old: &[Item], new: Vec<Item>) {
    // A comment at the end of a line is stored with whatever comes next. It is taken off, to stay with its own line.
    let (last_comment, closing) = split_first_line(item.as_array().and_then(|array| array.trailing().as_str()));
    let mut comments: Vec<String> = own.iter_mut().map(take_comment_before).chain([last_comment]).collect();
    let opening_comment = comments.remove(0);
    let mut own: Vec<Option<(Item, String)>> = own.into_iter().zip(comments).map(Some).collect();
    let mut merged = Vec::new();
    for wanted in new {
        let known_by = |key: &str| {
            let agrees = |at: &usize| old[*at].get(key).zip(wanted.get(key)).is_some_and(|(a, b)| same(a, b));
            (0..old.len().min(own.len())).filter(|at| own[*at].is_some()).find(agrees)
        };
        let keys: &[&str] = if wanted.get("task").is_some() { &["name"] } else { &["from", "to"] };
        merged.push(match keys.iter().find_map(|key| known_by(key)).and_then(|at| Some((own[at].take()?, &old[at]))) {
            Some(((mut kept, comment), before)) => {
                merge_item(&mut kept, before, &wanted);
                (kept, comment)
            }
            None => (wanted, String::new()),
        });
    }
    let Some(array) = item.as_array_mut() else {
        *item = Item::ArrayOfTables(
            merged.into_iter().filter_map(|(table, _)| table.into_table().ok()).collect::<ArrayOfTables>(),
        );
        return;
    };
    array.clear();
    let mut pending = opening_comment;
    for (mut value, comment) in
        merged.into_iter().filter_map(|(item, comment)| Some((item.into_value().ok()?, comment)))
    {
        let prefix = ending_line(std::mem::replace(&mut pending, comment), prefix_of(&value).unwrap_or(" "));
        value.decor_mut().set_prefix(prefix);
        array.push_formatted(value);
    }
    // The comments of removed elements are still the user's words, and go to the end.
    let removed = own
        .into_iter()
        .flatten()
        .flat_map(|(item, comment)| [item.as_value().and_then(prefix_of).unwrap_or_default().to_owned(), comment]);
    pending.extend(removed.filter(|text| text.contains('#')).map(|text| format!("\n  {}", text.trim())));
    array.set_trailing(ending_line(pending, &closing));
}

fn prefix_of(value: &Value) -> Option<&str> {
    value.decor().prefix()?.as_str()
}

/// The comment on the first line of some space between values, and the rest of that space.
fn split_first_line(space: Option<&str>) -> (String, String) {
    let space = space.unwrap_or_default();
    let (comment, rest) = space.split_at(space.find('\n').filter(|end| space[..*end].contains('#')).unwrap_or(0));
    (comment.to_owned(), rest.to_owned())
}

fn take_comment_before(item: &mut Item) -> String {
    let Some(value) = item.as_value_mut() else { return String::new() };
    let (comment, rest) = split_first_line(prefix_of(value));
    value.decor_mut().set_prefix(rest);
    comment
}

/// A comment and the space after it, which has to start a new line.
fn ending_line(comment: String, space: &str) -> String {
    let line_break = if comment.is_empty() || space.contains('\n') { "" } else { "\n" };
    comment + line_break + space
}
