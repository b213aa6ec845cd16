//! Pieces that screens are made of. Users' text passes through `show`, so it cannot steer the terminal.

mod cursor;
mod editor;
mod form;
mod grid;
mod line_input;
mod ruler;

pub use cursor::{Cursor, Scroll};
pub use editor::Editor;
pub use form::FormView;
pub use grid::Grid;
pub use line_input::LineInput;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding};
pub use ruler::Ruler;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::theme;
use crate::data::{Problem, show};
use crate::wizard::{self, Tone};

pub fn line(text: &str, style: Style) -> Line<'static> {
    Line::styled(show::printable(text).into_owned(), style)
}

/// Text broken at spaces to fit. Later lines keep the first one's indent.
pub fn wrapped(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    let (text, width) = (show::printable(text), usize::from(width).max(8));
    let indent = " ".repeat((text.len() - text.trim_start().trim_start_matches("- ").len()).min(width / 2));
    let mut lines = vec![String::new()];
    let mut used = 0;
    for word in text.split_inclusive(' ') {
        let mut starts_line = used > indent.len() && used + word.trim_end().width() > width;
        for c in word.chars() {
            if std::mem::take(&mut starts_line) || (c != ' ' && used + c.width().unwrap_or(0) > width) {
                lines.push(indent.clone());
                used = indent.len();
            }
            used += c.width().unwrap_or(0);
            lines.last_mut().into_iter().for_each(|line| line.push(c));
        }
    }
    lines.into_iter().map(|text| Line::styled(text, style)).collect()
}

pub fn toned(lines: &[wizard::Line], width: u16) -> Vec<Line<'static>> {
    let each = |(tone, words): &wizard::Line| -> Vec<Line<'static>> {
        let text = if *tone == Tone::Command { command(words, usize::from(width)) } else { words.concat() };
        let lines: Vec<&str> = if *tone == Tone::Command { text.lines().collect() } else { vec![&text] };
        lines.into_iter().flat_map(|text| wrapped(text, theme::of(*tone), width)).collect()
    };
    lines.iter().flat_map(each).collect()
}

/// A shell command over several lines, so that it can be copied from the screen as it is.
fn command(words: &[String], width: usize) -> String {
    let mut text = String::new();
    for word in words {
        let used = text.lines().last().unwrap_or_default().width();
        let needed = word.lines().next().unwrap_or_default().width();
        text += if text.is_empty() {
            ""
        } else if used + needed + 3 > width {
            " \\\n  "
        } else {
            " "
        };
        text += &if needed + 4 > width && !word.contains('\n') { broken(word, width) } else { word.clone() };
    }
    text
}

/// A word too long for a line, in quoted pieces that a shell joins again.
fn broken(word: &str, width: usize) -> String {
    let in_pieces = |part: &String| {
        let chars: Vec<char> = part.chars().collect();
        let quoted = |piece: &[char]| shlex::try_quote(&String::from_iter(piece)).unwrap_or_default().into_owned();
        chars.chunks((width / 2).saturating_sub(4).max(1)).map(quoted).collect::<Vec<_>>().join("\\\n")
    };
    shlex::split(word).unwrap_or_default().iter().map(in_pieces).collect::<Vec<_>>().join(" ")
}

pub fn problem_lines(problem: &Problem, width: u16) -> Vec<Line<'static>> {
    let fix = problem.fix.iter().flat_map(|fix| wrapped(fix, theme::PLAIN, width));
    wrapped(&format!("✗ {}", show::sentence(&problem.headline())), theme::DANGER, width)
        .into_iter()
        .chain(fix)
        .collect()
}

pub fn rule(frame: &mut Frame, area: Rect, label: &str) {
    let label = if label.is_empty() {
        String::new()
    } else {
        format!("─ {} ", show::clip(label, usize::from(area.width).saturating_sub(4)))
    };
    let rest = "─".repeat(usize::from(area.width).saturating_sub(label.width()));
    frame.render_widget(Span::styled(label + &rest, theme::FAINT), area);
}

/// Draws a rule along the top, and returns what is under it.
pub fn under_rule(frame: &mut Frame, area: Rect, label: &str) -> Rect {
    let (top, rest) = split_top(area, 1);
    rule(frame, top, label);
    rest
}

pub fn split_top(area: Rect, rows: usize) -> (Rect, Rect) {
    let height = rows.min(area.height.into()) as u16;
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}

pub fn split_bottom(area: Rect, rows: usize) -> (Rect, Rect) {
    split_top(area, usize::from(area.height).saturating_sub(rows))
}

/// The width inside a popup.
pub fn popup_width(body: Rect) -> u16 {
    body.width.min(92).saturating_sub(6)
}

/// Draws a box for up to `rows` rows over the middle of `body`, and returns its inside.
pub fn popup(frame: &mut Frame, body: Rect, title: &str, rows: usize) -> Rect {
    let height = (rows + 2).min(body.height.into()) as u16;
    let area = body.centered(Constraint::Length(popup_width(body) + 4), Constraint::Length(height));
    let title = Span::styled(format!(" {} ", show::clip(title, popup_width(body).into())), theme::FOCUS);
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(theme::ACCENT)
        .title(title)
        .padding(Padding::horizontal(1));
    frame.buffer_mut().set_style(body, theme::FAINT.not_bold().not_reversed());
    frame.render_widget(Clear, Rect { x: 0, width: frame.area().width, ..area });
    frame.render_widget(&block, area);
    block.inner(area)
}
