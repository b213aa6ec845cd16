use ratatui::Frame;
use ratatui::layout::Rect;

use super::Screen;
use crate::tui::keys::{self, Binding, Input};
use crate::tui::widgets::{self, FormView};
use crate::wizard::{FormId, Message, Wizard};

/// The rows that the preview keeps, whatever the form needs.
const PREVIEW_ROWS: usize = 9;

#[derive(Default)]
pub struct Format {
    form: FormView,
}

impl Screen for Format {
    fn bindings(&self, _: &Wizard) -> Vec<Binding> {
        vec![keys::MOVE, keys::CHANGE, keys::NEXT, keys::BACK]
    }

    fn capture(&mut self, input: &Input, wizard: &Wizard) -> Option<Vec<Message>> {
        self.form.handle(input, FormId::Format, &wizard.form(FormId::Format))
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        let name = wizard.source().map(|source| source.location.short()).unwrap_or_default();
        (format!("Is {name} read correctly?"), wizard.size())
    }

    fn shows_refusal(&self, wizard: &Wizard) -> bool {
        super::peek_shows_refusal(wizard)
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let fields = wizard.form(FormId::Format);
        let room = usize::from(body.height).saturating_sub(PREVIEW_ROWS - 1).max(4);
        let (form, rest) = widgets::split_top(body, (fields.len() + FormView::HELP_ROWS).min(room));
        self.form.draw(&fields, true, frame, form);
        let preview = widgets::under_rule(frame, rest, "");
        super::draw_peek(wizard, frame, preview);
    }
}
