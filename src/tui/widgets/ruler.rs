use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthChar;

use crate::data::{Spans, show};
use crate::tui::keys::{Binding, Input};
use crate::tui::theme;

/// A file's first lines under a scale, with a bar wherever a field begins.
#[derive(Default)]
pub struct Ruler {
    /// The cursor's character, and the first one shown.
    place: usize,
    first: usize,
}

impl Ruler {
    pub const BINDINGS: [Binding; 3] =
        [Binding::new("←→", "move", &[]), Binding::new("[ ]", "jump", &[]), Binding::new("space", "break", &[])];

    /// Whether the key was the ruler's. It may have changed the spans.
    pub fn handle(&mut self, input: &Input, spans: &mut Spans, lines: &[String]) -> bool {
        let last = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0).saturating_sub(1);
        let mut starts = spans.0.iter().map(|span| span.start);
        self.place = match input.code() {
            Some(KeyCode::Left) => self.place.saturating_sub(1),
            Some(KeyCode::Right) => self.place + 1,
            Some(KeyCode::Home) => 0,
            Some(KeyCode::End) => last,
            Some(KeyCode::Char('[')) => starts.rfind(|start| *start < self.place).unwrap_or(0),
            Some(KeyCode::Char(']')) => starts.find(|start| *start > self.place).unwrap_or(last),
            Some(KeyCode::Char(' ')) => {
                spans.toggle(self.place);
                self.place
            }
            _ => return false,
        }
        .min(last);
        true
    }

    /// "character 19, in field 2 (19-28)"
    pub fn position(&self, spans: &Spans) -> String {
        let within = spans.0.iter().position(|span| span.contains(&self.place));
        let field = within.map_or("in no field".to_owned(), |at| {
            format!("in field {} ({})", at + 1, Spans(vec![spans.0[at].clone()]))
        });
        format!("character {}, {field}", self.place + 1)
    }

    pub fn draw(&mut self, spans: &Spans, lines: &[String], frame: &mut Frame, area: Rect) {
        let has_bar = |place: usize| place > 0 && spans.breaks_before(place);
        let width = |from: usize, to: usize| (from..=to).map(|place| 1 + usize::from(has_bar(place))).sum::<usize>();
        self.first = self.first.min(self.place.saturating_sub(8)).max(self.place.saturating_sub(area.width.into()));
        while self.first < self.place && width(self.first, self.place) + 8 > area.width.into() {
            self.first += 1;
        }
        let row = |character: &mut dyn FnMut(usize) -> char, is_scale: bool| {
            let cell = |place: usize| {
                let is_read = spans.0.iter().any(|span| span.contains(&place));
                let style = if place == self.place {
                    theme::CURSOR
                } else if is_read && !is_scale {
                    theme::PLAIN
                } else {
                    theme::FAINT
                };
                let bar = has_bar(place).then(|| Span::styled("│", theme::ACCENT));
                bar.into_iter().chain([Span::styled(character(place).to_string(), style)])
            };
            Line::from_iter((self.first..self.first + usize::from(area.width)).flat_map(cell))
        };
        // Each tenth place has its number, ending there.
        let mut scale = |place: usize| {
            let ten = (place + 1).next_multiple_of(10);
            let digit = ten.to_string().chars().nth_back(ten - place - 1);
            if place == self.place { '▼' } else { digit.unwrap_or(if place % 5 == 4 { '+' } else { '·' }) }
        };
        // Every character takes one cell here, so that the bars stay straight.
        let shown = |c: char| show::symbol_for(c).unwrap_or(if c.width() == Some(1) { c } else { '□' });
        let body = lines.iter().take(area.height.into()).map(|line| {
            let mut characters = line.chars().skip(self.first);
            row(&mut |_| characters.next().map_or(' ', shown), false)
        });
        frame.render_widget(Paragraph::new(Vec::from_iter([row(&mut scale, true)].into_iter().chain(body))), area);
    }
}
