use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui_textarea::{TextArea, WrapMode};

use crate::tui::keys::{Action, Binding, Input};
use crate::tui::theme;

/// Several lines of SQL being edited. Enter starts a new line here, so Esc or Tab is the way out.
pub struct Editor(TextArea<'static>);

impl Editor {
    pub const BINDINGS: [Binding; 4] = [
        Binding::new("Esc", "done", &[(KeyCode::Esc, Action::Back), (KeyCode::Tab, Action::Back)]),
        Binding::new("Enter", "new line", &[]),
        Binding::new("Ctrl-Z", "undo", &[]),
        // A question mark is text here.
        Binding::new("F1", "help", &[(KeyCode::F(1), Action::Help)]),
    ];

    pub fn new(text: &str) -> Self {
        let mut area = TextArea::from(text.lines());
        area.set_cursor_line_style(theme::PLAIN);
        area.set_line_number_style(theme::FAINT);
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.move_cursor(ratatui_textarea::CursorMove::Bottom);
        area.move_cursor(ratatui_textarea::CursorMove::End);
        Self(area)
    }

    pub fn text(&self) -> String {
        self.0.lines().join("\n")
    }

    /// Returns whether the editing goes on.
    pub fn handle(&mut self, input: &Input) -> bool {
        match input {
            _ if Binding::find(&Self::BINDINGS, input).is_some() => return false,
            _ if input.is_control('z') => self.0.undo(),
            _ if input.is_control('u') => self.0.delete_line_by_head(),
            Input::Key(key) => self.0.input(*key),
            Input::Paste(text) => self.0.insert_str(text.replace("\r\n", "\n").replace('\r', "\n")),
        };
        true
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        frame.render_widget(&self.0, area);
    }
}
