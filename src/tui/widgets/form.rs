use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::{Cursor, LineInput};
use crate::data::show;
use crate::tui::keys::{self, Action, Binding, Input, Motion};
use crate::tui::theme;
use crate::wizard::{Field, FormId, Message};

/// Any of the wizard's forms. Every change is sent at once, so whatever depends on it follows.
#[derive(Default)]
pub struct FormView {
    /// The field with the focus. Fields come and go, so it is remembered by key.
    key: String,
    cursor: Cursor,
    typing: Option<LineInput>,
}

impl FormView {
    pub const HELP_ROWS: usize = 2;

    pub fn starting_at(key: &str) -> Self {
        Self { key: key.to_owned(), ..Self::default() }
    }

    pub fn is_on_first(&self) -> bool {
        self.cursor.at == 0
    }

    /// The field with the focus, unless it is being typed into.
    pub fn resting_on<'a>(&self, fields: &'a [Field]) -> Option<&'a Field> {
        fields
            .iter()
            .find(|field| field.key == self.key)
            .or(fields.get(self.cursor.at))
            .filter(|_| self.typing.is_none())
    }

    fn follow(&mut self, fields: &[Field]) {
        self.cursor.at = fields
            .iter()
            .position(|field| field.key == self.key)
            .unwrap_or(self.cursor.at)
            .min(fields.len().saturating_sub(1));
        if let Some(field) = fields.get(self.cursor.at).filter(|field| field.key != self.key) {
            (self.key, self.typing) = (field.key.clone(), None);
        }
    }

    /// Goes back to showing the field's value, which something else may be about to change.
    pub fn stop_typing(&mut self) {
        self.typing = None;
    }

    /// Nothing if the input is not the form's.
    pub fn handle(&mut self, input: &Input, form: FormId, fields: &[Field]) -> Option<Vec<Message>> {
        self.follow(fields);
        let field = fields.get(self.cursor.at)?;
        let set = |value: &str| Some(vec![Message::set(form, &field.key, value)]);
        let now = field.choices.iter().position(|(value, _)| *value == field.value);
        let after = |step: usize| &field.choices[now.map_or(0, |now| (now + step) % field.choices.len())].0;
        let cycles = !field.choices.is_empty() && self.typing.is_none();
        let motion = match (input.code(), Binding::find(&[keys::MOVE], input)) {
            (Some(KeyCode::Right), _) if cycles => return set(after(1)),
            (Some(KeyCode::Char(' ')), _) if cycles && !field.free => return set(after(1)),
            (Some(KeyCode::Left), _) if cycles => return set(after(field.choices.len() - 1)),
            (Some(KeyCode::Char('?')), _) if self.typing.is_none() && !field.is_secret => return None,
            (Some(KeyCode::Char(c)), _) if !field.free => {
                let starts = |at: &usize| field.choices[*at].1.to_lowercase().starts_with(c.to_ascii_lowercase());
                let next =
                    (1..=field.choices.len()).map(|step| (now.unwrap_or(0) + step) % field.choices.len()).find(starts);
                return next.map_or(Some(Vec::new()), |at| set(&field.choices[at].0));
            }
            (Some(KeyCode::Tab), _) => Motion::Down,
            (Some(KeyCode::BackTab), _) => Motion::Up,
            (Some(KeyCode::Left | KeyCode::Right | KeyCode::Home | KeyCode::End), _) | (_, None) if field.free => {
                // Typing over one of the usual values replaces it; plain text is edited.
                let mut typing =
                    self.typing.clone().unwrap_or_else(|| LineInput::new(if cycles { "" } else { &field.value }));
                let before = self.typing.as_ref().map_or(&*field.value, LineInput::text).to_owned();
                typing.handle(input).then_some(())?;
                let typing = self.typing.insert(typing);
                return if typing.text() == before { Some(Vec::new()) } else { set(typing.text()) };
            }
            (_, Some(Action::Move(motion))) => motion,
            _ => return None,
        };
        self.cursor.shift(motion, fields.len());
        (self.key, self.typing) = (fields[self.cursor.at].key.clone(), None);
        Some(Vec::new())
    }

    /// The fields, and under them the help or the error of the one with the focus.
    pub fn draw(&mut self, fields: &[Field], focused: bool, frame: &mut Frame, area: Rect) {
        self.follow(fields);
        let (list, below) = super::split_bottom(area, Self::HELP_ROWS);
        let label_width = fields.iter().map(|field| field.label.width()).max().unwrap_or(0).min(26) + 2;
        let room = usize::from(area.width).saturating_sub(label_width + 2);
        let (current, typing) = (focused.then_some(self.cursor.at), &self.typing);
        self.cursor.draw_if(focused, frame, list, fields.len(), |at, style| {
            let field = &fields[at];
            let shown = field.shown();
            let shown = show::clip(if shown == " " { "space" } else { &shown }, room.saturating_sub(4));
            let mut spans = match typing {
                _ if Some(at) != current => vec![Span::raw(format!("  {shown}"))],
                None if !field.choices.is_empty() => vec![Span::styled(format!("‹ {shown} ›"), style)],
                _ => [
                    vec![Span::raw("  ")],
                    typing
                        .clone()
                        .unwrap_or_else(|| LineInput::new(&field.value))
                        .masked(|text| field.masked(text))
                        .spans(room.saturating_sub(2), true),
                ]
                .concat(),
            };
            let used: usize = spans.iter().map(Span::width).sum();
            let gap = 18_usize.saturating_sub(used).max(1);
            let (note, note_style) = field
                .error
                .as_ref()
                .map_or((field.note.clone(), theme::FAINT), |e| (format!("✗ {}", e.message), theme::DANGER));
            spans.push(Span::styled(" ".repeat(gap) + &show::clip(&note, room.saturating_sub(used + gap)), note_style));
            spans.insert(0, Span::styled(show::pad(&field.label, label_width - 2, false) + "  ", style));
            spans
        });
        let Some(field) = current.and_then(|at| fields.get(at)) else { return };
        let mut lines = match &field.error {
            Some(problem) => super::wrapped(&problem.to_string(), theme::DANGER, area.width),
            None => super::wrapped(&field.help, theme::FAINT, area.width),
        };
        if lines.len() == 1 {
            lines.insert(0, Line::default());
        }
        frame.render_widget(Paragraph::new(lines), below);
    }
}
