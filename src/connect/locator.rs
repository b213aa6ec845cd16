//! The text that names a server: URLs and lists of `key=value`. No message here repeats any of it but a key, since the
//! rest may be a password.

use percent_encoding::percent_decode_str;

use crate::data::{Problem, Result};

/// Keys are in lower case, without spaces, dashes and underscores.
pub type Pairs = Vec<(String, String)>;

const SECRET_KEYS: [&str; 3] = ["password", "pwd", "token"];

pub fn pair(key: &str, value: &str) -> (String, String) {
    (crate::data::names::loose(key), value.to_owned())
}

/// In lower case and without `jdbc:`, and the text after `://`.
pub fn scheme(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = text.trim().split_once("://")?;
    let is_scheme = scheme.len() > 1 && scheme.chars().all(|c| c.is_alphanumeric() || matches!(c, ':' | '+'));
    let scheme = scheme.to_lowercase();
    // What follows a + names a Python driver.
    is_scheme.then(|| (scheme.trim_start_matches("jdbc:").split('+').next().unwrap_or_default().to_owned(), rest))
}

/// Where the parameters begin. A `?` in a password is not followed by a key.
fn query_start(rest: &str) -> usize {
    let is_query = |at: &usize| {
        rest[at + 1..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || "_-+ ".contains(c)).starts_with('=')
    };
    rest.match_indices('?').map(|(at, _)| at).find(is_query).unwrap_or(rest.len())
}

/// The parts of a URL after its scheme. The login ends at the last `@`, so a password seldom needs escaping.
pub fn url_pairs(rest: &str) -> Pairs {
    let decoded = |key: &str, value: &str| pair(&key.replace('+', " "), &percent_decode_str(value).decode_utf8_lossy());
    let (place, query) = rest.split_at(query_start(rest));
    let (login, place) = place.rsplit_once('@').unwrap_or(("", place));
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (server, database) = place.split_once('/').unwrap_or((place, ""));
    let (host, port) = server.rsplit_once([':', ',']).filter(|(_, port)| !port.contains(']')).unwrap_or((server, ""));
    let host = percent_decode_str(host).decode_utf8_lossy();
    let (host, instance) = host.split_once('\\').unwrap_or((&host, ""));
    let parts = [("user", user), ("password", password), ("port", port), ("database", database)];
    let mut pairs: Pairs = parts.into_iter().map(|(key, value)| decoded(key, value)).collect();
    pairs.extend([pair("host", host.trim_matches(['[', ']'])), pair("instance", instance)]);
    let parameters = query.trim_start_matches('?').split('&').filter(|parameter| !parameter.is_empty());
    pairs.extend(
        parameters.map(|parameter| parameter.split_once('=').unwrap_or((parameter, ""))).map(|(k, v)| decoded(k, v)),
    );
    pairs.retain(|(_, value)| !value.is_empty());
    pairs
}

/// `a=1;b="x;y";c={z}`, as ADO.NET, ODBC and JDBC write it. Inside quotes or braces, the closing one is doubled.
pub fn semicolon_pairs(text: &str) -> Result<Pairs> {
    Ok(attributes(text)?.iter().map(|(key, value)| pair(key, value)).collect())
}

/// The same, with each key as it is written.
pub fn attributes(text: &str) -> Result<Vec<(String, String)>> {
    let malformed = || {
        Problem::usage("the connection string is not a list of key=value;")
            .fix("Put a value that has a semicolon in double quotes or braces.")
    };
    let (mut pairs, mut rest) = (Pairs::new(), text.trim_start_matches([';', ' ']));
    while !rest.trim().is_empty() {
        let (key, after) = rest.split_once('=').filter(|(key, _)| !key.contains(';')).ok_or_else(malformed)?;
        let (mut value, mut after) = (String::new(), after.trim_start());
        if let Some(opener) = after.chars().next().filter(|c| matches!(c, '"' | '\'' | '{')) {
            let closer = if opener == '{' { '}' } else { opener };
            loop {
                let (inside, next) = after[1..].split_once(closer).ok_or_else(malformed)?;
                (value, after) = (value + inside, next);
                if !after.starts_with(closer) {
                    break;
                }
                value.push(closer);
            }
        } else {
            let (bare, next) = after.split_at(after.find(';').unwrap_or(after.len()));
            (value, after) = (bare.trim_end().to_owned(), next);
        }
        pairs.push((key.trim().to_owned(), value));
        rest = after.trim_start_matches([';', ' ']);
    }
    Ok(pairs)
}

/// Where the value of the first key that names a secret begins.
fn secret_start(text: &str) -> Option<usize> {
    let lower = text.to_ascii_lowercase();
    let is_secret = |at: &usize| SECRET_KEYS.iter().any(|key| lower[..*at].trim_end().ends_with(key));
    lower.match_indices('=').map(|(at, _)| at).find(is_secret).map(|at| at + 1)
}

pub fn holds_secret(text: &str) -> bool {
    secret_start(text).is_some()
}

/// A locator as it may be shown while it is typed: a dot for each character that is, or may turn out to be, a password.
pub fn masked(text: &str) -> String {
    let in_login = text.find("://").and_then(|scheme| {
        let rest = &text[scheme + 3..];
        let place = &rest[..query_start(rest)];
        let colon = place.find(':').filter(|colon| !place[..*colon].contains(['[', ';']))?;
        let after_port = place[colon + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
        let is_port = after_port.starts_with(['/', ';']) && after_port.len() < place.len() - colon - 1;
        let end = place.rfind('@').or((!is_port).then_some(place.len()))?;
        // Until an @ or a / follows, digits may be a port or the start of a password.
        Some(scheme + 4 + colon..scheme + 3 + end)
    });
    let from = secret_start(text).unwrap_or(text.len());
    let hides = |at: usize| at >= from || in_login.as_ref().is_some_and(|range| range.contains(&at));
    text.char_indices().map(|(at, c)| if hides(at) { '•' } else { c }).collect()
}
