//! Text for people: counts, durations, and data made safe for a terminal.

use std::borrow::Cow;
use std::time::Duration;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "1 row", "1,200 rows".
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn duration(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{:.2} s", time.as_secs_f64()),
        1..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} kB", bytes / 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// "a, b or c", naming at most eight.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > 8 {
        let more = items.split_off(7).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The symbol that stands for a character which would steer a terminal.
pub fn symbol_for(c: char) -> Option<char> {
    match c {
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32),
        '\x7f' => Some('␡'),
        '\u{80}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => Some('\u{fffd}'),
        _ => None,
    }
}

/// Text on one line, with control characters as symbols.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.chars().any(|c| symbol_for(c).is_some()) {
        text.chars().map(|c| symbol_for(c).unwrap_or(c)).collect()
    } else {
        text.into()
    }
}

/// Printable text of at most `width` terminal cells.
pub fn clip(text: &str, width: usize) -> String {
    let mut out = String::new();
    let mut used = 0;
    for c in text.chars().map(|c| symbol_for(c).unwrap_or(c)) {
        used += c.width().unwrap_or(0);
        if used > width {
            while out.width() >= width && out.pop().is_some() {}
            return if width == 0 { out } else { out + "…" };
        }
        out.push(c);
    }
    out
}

/// Printable text of exactly `width` terminal cells.
pub fn pad(text: &str, width: usize, right_aligned: bool) -> String {
    let text = clip(text, width);
    let gap = " ".repeat(width.saturating_sub(text.width()));
    if right_aligned { gap + &text } else { text + &gap }
}

/// A user's value, short and in quotes, for a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", clip(text, 48))
}

/// The line and the column, from 1, of a byte of a text.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or_default().chars().count() + 1)
}

/// A message as a sentence of its own.
pub fn sentence(text: &str) -> String {
    format!("{text}{}", if text.ends_with(['.', '?']) { "" } else { "." })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_and_control_characters_keep_columns_aligned() {
        assert_eq!(pad("東京都", 5, false), "東京…");
        assert_eq!(pad("東京都", 4, false), "東… ");
        assert_eq!(pad("a\x1b[2J", 6, true), " a␛[2J");
        assert_eq!(count(1_234_567), "1,234,567");
    }
}
