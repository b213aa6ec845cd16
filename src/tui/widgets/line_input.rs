use crossterm::event::KeyCode;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use crate::data::show;
use crate::tui::keys::Input;
use crate::tui::theme;

/// One line of text being typed.
#[derive(Clone, Default)]
pub struct LineInput {
    text: String,
    /// In bytes.
    caret: usize,
}

impl LineInput {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), caret: text.len() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns whether the input was for this field.
    pub fn handle(&mut self, input: &Input) -> bool {
        let before = self.text[..self.caret].char_indices().next_back().map_or(0, |(at, _)| at);
        let after = self.caret + self.text[self.caret..].chars().next().map_or(0, char::len_utf8);
        let is_break = |c: char| c.is_whitespace() || std::path::is_separator(c);
        let word = self.text[..self.caret].trim_end_matches(is_break).trim_end_matches(|c| !is_break(c)).len();
        let (caret, end) = (self.caret, self.text.len());
        let (range, insert) = match (input, input.code()) {
            (Input::Paste(text), _) => (caret..caret, text.trim_matches(['\r', '\n']).replace(['\r', '\n'], " ")),
            (_, Some(KeyCode::Char(c))) => (caret..caret, c.to_string()),
            (_, Some(KeyCode::Backspace)) => (before..caret, String::new()),
            (_, Some(KeyCode::Delete)) => (caret..after, String::new()),
            (_, Some(KeyCode::Left)) => (before..before, String::new()),
            (_, Some(KeyCode::Right)) => (after..after, String::new()),
            (_, code) if code == Some(KeyCode::Home) || input.is_control('a') => (0..0, String::new()),
            (_, code) if code == Some(KeyCode::End) || input.is_control('e') => (end..end, String::new()),
            // Some terminals send Ctrl-H for Backspace.
            _ if input.is_control('h') => (before..caret, String::new()),
            _ if input.is_control('u') => (0..caret, String::new()),
            _ if input.is_control('k') => (caret..end, String::new()),
            _ if input.is_control('w') => (word..caret, String::new()),
            _ => return false,
        };
        self.caret = range.start + insert.len();
        self.text.replace_range(range, &insert);
        true
    }

    /// The same with its text as `mask` shows it, character for character.
    pub fn masked(&self, mask: impl Fn(&str) -> String) -> Self {
        let text = mask(&self.text);
        let caret = text.char_indices().nth(self.text[..self.caret].chars().count()).map_or(text.len(), |(at, _)| at);
        Self { text, caret }
    }

    /// The part around the caret that fits in `width`.
    pub fn spans(&self, width: usize, focused: bool) -> Vec<Span<'static>> {
        let (before, rest) = self.text.split_at(self.caret);
        let reversed = |text: &str| text.chars().rev().collect::<String>();
        let before = reversed(&show::clip(&reversed(before), width.saturating_sub(2)));
        let (under, after) = rest.split_at(rest.chars().next().map_or(0, char::len_utf8));
        let after = show::clip(after, width.saturating_sub(before.width() + 2));
        let under = show::printable(if under.is_empty() { " " } else { under }).into_owned();
        vec![
            Span::raw(before),
            Span::styled(under, if focused { theme::CURSOR } else { theme::PLAIN }),
            Span::raw(after),
        ]
    }
}
