//! Which character separates the fields.

use super::detect::SAMPLE_ROWS;
use super::options::DELIMITERS;
use crate::data::show;

/// The `sep=;` line that Excel understands.
pub fn declared(line: &str) -> Option<&str> {
    let (word, delimiter) = line.trim_matches('"').split_once('=')?;
    (word.eq_ignore_ascii_case("sep") && delimiter.chars().count() == 1).then_some(delimiter)
}

pub fn guess<'a>(text: &str, named: Option<&'a str>) -> (&'a str, String) {
    if is_list_with_commas(text) {
        return (";", "one column, whose values have commas".to_owned());
    }
    // Where two fit equally, the rarer is the delimiter if the commas could all be decimal marks or punctuation.
    let is_data = |(at, _): (usize, &str)| {
        let (before, after) =
            (text[..at].bytes().next_back().unwrap_or(0), text[at + 1..].bytes().next().unwrap_or(b' '));
        after == b' ' || (before.is_ascii_digit() && after.is_ascii_digit())
    };
    let order = if text.match_indices(',').all(is_data) { ["\t", ";", "|", ","] } else { ["\t", ",", ";", "|"] };
    let candidates = named.into_iter().chain(order);
    let best = candidates.filter_map(|candidate| Some((fit(text, candidate.as_bytes()[0])?, candidate)));
    let Some(((_, rows, width), found)) = best.reduce(|best, next| if next.0.0 > best.0.0 { next } else { best })
    else {
        return (named.unwrap_or(","), "no line has one, so there is one column".to_owned());
    };
    let name = DELIMITERS.iter().find(|(known, _)| *known == found).map_or(found, |(_, name)| name);
    (found, format!("{name}s split {} into {width} fields", show::counted(rows as u64, "line")))
}

/// A heading over values such as `1,5` or `Smith, John`, and nothing else that could be a delimiter.
fn is_list_with_commas(text: &str) -> bool {
    let mut lines = text.lines().take(SAMPLE_ROWS);
    let is_number = |line: &str| line.replace([',', '.'], "").parse::<i64>().is_ok();
    let is_words = |line: &str| {
        line.matches(", ").count() == line.matches(',').count()
            && !line.contains(|c: char| c.is_ascii_digit() || "\";|\t".contains(c))
    };
    lines.next().is_some_and(|header| !header.contains(',') && !is_number(header))
        && lines.clone().next().is_some_and(|first| !first.is_empty())
        && lines.clone().any(|line| line.contains(','))
        && lines.all(|line| line.matches(',').count() <= 1 && (is_number(line) || is_words(line)))
}

/// A score for how evenly a delimiter splits the text, with the commonest width and the number of rows that have it.
fn fit(text: &str, delimiter: u8) -> Option<(usize, usize, usize)> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let widths: Vec<usize> =
        reader.byte_records().take(SAMPLE_ROWS).map_while(|record| Some(record.ok()?.len())).collect();
    let split: Vec<usize> = widths.iter().copied().filter(|width| *width > 1).collect();
    let (rows, width) = split.iter().map(|width| (split.iter().filter(|w| *w == width).count(), *width)).max()?;
    let plausible = widths[0] > 1 || split.len() * 2 > widths.len() || (rows > 1 && widths.last() == Some(&width));
    plausible.then(|| ((rows + split.len()) * 1000 / widths.len(), rows, width))
}
