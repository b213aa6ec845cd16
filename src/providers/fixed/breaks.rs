//! Suggests where fields begin, from the places that are blank in every line.

use std::ops::Range;

use crate::data::Spans;

/// By place, how many lines have something there.
#[derive(Clone, Default)]
pub struct Ink(Vec<u64>);

/// A line of dashes under a header, as sqlcmd, psql and Oracle's clients print.
pub fn is_rule(line: &str) -> bool {
    line.contains("--") | line.contains("==") | line.contains("- -") && line.bytes().all(|byte| b"-=+ ".contains(&byte))
}

/// The count that they print under the rows, such as "(3 rows affected)".
pub fn is_row_count(line: &str) -> bool {
    let is_mysqls = line.ends_with(" sec)") && (line.contains(" rows in set (") || line.starts_with("1 row in set ("));
    let inner = line
        .strip_prefix('(')
        .and_then(|line| line.trim_end().strip_suffix(')'))
        .and_then(|line| line.split_once(" row"));
    is_mysqls
        || inner.is_some_and(|(count, rest)| {
            count.parse::<u64>().is_ok() && ["", "s", " affected", "s affected", "(s) affected"].contains(&rest)
        })
}

/// Between rows, it stands over a total or closes a frame.
pub fn is_inner_rule(line: &str) -> bool {
    line.trim_start().starts_with(['-', '=', '+']) && is_rule(line)
}

impl Ink {
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a String>) -> Self {
        let mut ink = Self::default();
        lines.into_iter().for_each(|line| ink.add(line));
        ink
    }

    pub fn add(&mut self, line: &str) {
        self.0.resize(self.0.len().max(line.len()), 0);
        match line.is_ascii() {
            true => self.0.iter_mut().zip(line.bytes()).for_each(|(count, byte)| *count += u64::from(byte != b' ')),
            false => self.0.iter_mut().zip(line.chars()).for_each(|(count, c)| *count += u64::from(c != ' ')),
        }
    }

    fn at(&self, place: usize) -> u64 {
        self.0.get(place).copied().unwrap_or(0)
    }

    fn has_any(&self, run: &Range<usize>) -> bool {
        run.clone().any(|place| self.at(place) > 0)
    }

    pub fn runs(&self) -> Vec<Range<usize>> {
        runs(self.0.len(), |place| self.at(place) > 0)
    }
}

fn runs(length: usize, is_in: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let starts = (0..length).filter(|place| is_in(*place) && (*place == 0 || !is_in(place - 1)));
    starts.map(|start| start..(start..length).find(|place| !is_in(*place)).unwrap_or(length)).collect()
}

/// How many of the first lines stand above the table.
pub fn titles(lines: &[String]) -> usize {
    let fields =
        |from: usize| Ink::of(lines[from..].iter().filter(|line| !is_rule(line) && !is_row_count(line))).runs().len();
    let words = |line: &String| line.split_whitespace().count();
    let top = lines.len().saturating_sub(1).min(10);
    let first = lines.iter().take(top).take_while(|line| line.trim().is_empty()).count();
    let is_underlined = |at: &usize| {
        let follows_rows = *at > first
            && words(&lines[at - 1]) > 0
            && !is_rule(&lines[at - 1])
            && fields(first) >= words(&lines[at + 1]).max(2);
        is_rule(&lines[at + 1])
            && !is_rule(&lines[*at])
            && (words(&lines[at + 1]) > 1 || lines[at + 1].contains('+'))
            && !follows_rows
    };
    let is_set_apart = |at: &usize| {
        *at > first && lines[at - 1].trim().is_empty() && words(&lines[*at]) > 0 && !lines[first].trim().contains("  ")
    };
    // Prose runs across the gaps between fields, and has none of its own.
    let hides_gaps = |at: &usize| {
        *at > first
            && !lines[at - 1].trim().contains("  ")
            && fields(*at) > fields(first)
            && words(&lines[at - 1]) != fields(*at)
            && !lines[*at].contains(|c: char| c.is_ascii_digit())
    };
    let found = (first..top)
        .find(is_underlined)
        .or_else(|| (first..top).find(is_set_apart))
        .or_else(|| (first..top.min(first + 4)).find(hides_gaps));
    found.unwrap_or(first)
}

/// `body` is that of all lines but the first, and but a rule under it.
pub fn suggest(first: &String, rule: Option<&String>, body: &Ink) -> (Spans, &'static str) {
    let head = Ink::of([first]);
    let is_inked = |place: usize| head.at(place) + body.at(place) > 0;
    if let Some(rule) = rule {
        let dashes = runs(rule.len(), |place| b"-=".contains(&rule.as_bytes()[place]));
        let starts = Vec::from_iter(dashes.iter().enumerate().map(|(at, run)| if at == 0 { 0 } else { run.start }));
        let mut spans = Spans::starting_at(&starts);
        let is_barred =
            rule.contains('+') && dashes.iter().rev().skip(1).all(|run| first.chars().nth(run.end) == Some('|'));
        if is_barred {
            spans.0.iter_mut().rev().skip(1).for_each(|span| span.end -= 1);
        }
        if is_barred && rule.starts_with('+') {
            return (Spans(dashes), "the frame shows them");
        } else if dashes.len() > 1 && (is_barred || starts[1..].iter().all(|start| !is_inked(start - 1))) {
            return (spans, "the dashes under the header show them");
        }
    }
    let (all, mut fields) = (runs(head.0.len().max(body.0.len()), is_inked), Vec::<Range<usize>>::new());
    let is_named = !first.contains(|c: char| c.is_ascii_digit()) && all.iter().any(|run| body.has_any(run));
    // A name of two words, or values that all have a space in one place, are still one field.
    let is_whole = |run: &Range<usize>| !is_named || (head.has_any(run) && body.has_any(run));
    for run in all {
        match fields.last_mut() {
            Some(last) if last.end + 1 == run.start && !(is_whole(last) && is_whole(&run)) => last.end = run.end,
            _ => fields.push(run),
        }
    }
    // The gap goes to the field that would grow into it.
    let start = |[before, run]: &[Range<usize>; 2]| {
        if body.at(run.end - 1) > body.at(run.start) { before.end + 1 } else { run.start }
    };
    (
        Spans::starting_at(&Vec::from_iter([0].into_iter().chain(fields.array_windows().map(start)))),
        "gaps run through every line",
    )
}
