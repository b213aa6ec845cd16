//! Text keeps the terminal's own colours, and accents are mid-tones that read on light and dark alike. Colour never
//! carries a meaning by itself: there is always a mark or a word too.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Style};

use crate::wizard::Tone;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().fg(Color::Indexed(244));
pub const ACCENT: Style = Style::new().fg(Color::Indexed(32));
pub const FOCUS: Style = ACCENT.bold();
pub const CURSOR: Style = Style::new().reversed();
pub const GOOD: Style = Style::new().fg(Color::Indexed(34));
pub const WARNING: Style = Style::new().fg(Color::Indexed(172));
pub const DANGER: Style = Style::new().fg(Color::Indexed(167)).bold();

pub fn of(tone: Tone) -> Style {
    match tone {
        Tone::Heading => STRONG,
        Tone::Plain => PLAIN,
        Tone::Code => FAINT,
        Tone::Command => ACCENT,
        Tone::Warning => WARNING,
        Tone::Danger => DANGER,
    }
}

pub fn remove_colour(buffer: &mut Buffer) {
    buffer.content.iter_mut().for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
}
