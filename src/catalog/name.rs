//! Table names on servers that have schemas. `orders` is in the login's own schema and `sales.orders` in another.
//! A part with a dot in it is quoted.

/// The schema, if one is named, and the table.
pub fn split(name: &str) -> (Option<String>, String) {
    match part(name) {
        Some((table, "")) => (None, table),
        Some((schema, rest)) => match rest.strip_prefix('.').and_then(part) {
            Some((table, "")) => (Some(schema), table),
            _ => (None, name.to_owned()),
        },
        None => (None, name.to_owned()),
    }
}

/// The first part of a name, and the text after it.
fn part(text: &str) -> Option<(String, &str)> {
    let closer = match text.chars().next()? {
        '[' => ']',
        quote @ ('"' | '`') => quote,
        _ => {
            let (bare, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
            return (!bare.is_empty()).then(|| (bare.to_owned(), rest));
        }
    };
    let (mut name, mut rest) = (String::new(), &text[1..]);
    loop {
        let (inside, after) = rest.split_once(closer)?;
        name += inside;
        let Some(after) = after.strip_prefix(closer) else { return Some((name, after)) };
        name.push(closer);
        rest = after;
    }
}

pub fn join(schema: Option<&str>, table: &str) -> String {
    let part = |part: &str| {
        let is_bare = !part.contains('.') && !part.starts_with(['"', '[', '`']);
        if is_bare { part.to_owned() } else { format!("\"{}\"", part.replace('"', "\"\"")) }
    };
    schema.into_iter().chain([table]).map(part).collect::<Vec<_>>().join(".")
}
