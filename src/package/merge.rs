//! Applies the difference between two renderings of a package to the user's own document, so that its comments, its
//! layout and whatever did not change stay as they are.

use toml_edit::{Array, ArrayOfTables, InlineTable, Item, TableLike, Value};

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
fn merge_list(item: &mut Item, own: Vec<Item>, old: &[Item], new: Vec<Item>) {
    let mut own: Vec<Option<Item>> = own.into_iter().map(Some).collect();
    let mut merged = Vec::new();
    for wanted in new {
        let known_by = |key: &str| {
            let agrees = |at: &usize| old[*at].get(key).zip(wanted.get(key)).is_some_and(|(a, b)| same(a, b));
            (0..old.len().min(own.len())).filter(|at| own[*at].is_some()).find(agrees)
        };
        let found = ["name", "from", "to"]
            .into_iter()
            .take(if wanted.get("task").is_some() { 1 } else { 3 })
            .find_map(known_by);
        merged.push(match found.and_then(|at| Some((own[at].take()?, &old[at]))) {
            Some((mut kept, before)) => {
                merge_item(&mut kept, before, &wanted);
                kept
            }
            None => wanted,
        });
    }
    let Some(array) = item.as_array_mut() else {
        *item = Item::ArrayOfTables(ArrayOfTables::from_iter(
            merged.into_iter().filter_map(|table| table.into_table().ok()),
        ));
        return;
    };
    keep_comments_of_removed(array, own.into_iter().flatten());
    array.clear();
    merged.into_iter().filter_map(|table| table.into_value().ok()).for_each(|value| array.push_formatted(value));
}

/// A comment at the end of one line is stored with the element of the next, and must not go with it.
fn keep_comments_of_removed(array: &mut Array, removed: impl Iterator<Item = Item>) {
    let comment =
        |value: Value| Some(value.decor().prefix()?.as_str()?.trim_end().to_owned()).filter(|text| text.contains('#'));
    let comments: String = removed
        .filter_map(|item| comment(item.into_value().ok()?))
        .map(|text| format!("\n  {}", text.trim_start()))
        .collect();
    if !comments.is_empty() {
        let trailing = array.trailing().as_str().unwrap_or_default().trim_end().to_owned();
        array.set_trailing(format!("{trailing}{comments}\n"));
    }
}
