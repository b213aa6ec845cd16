use ratatui::Frame;
use ratatui::layout::Rect;

use super::Screen;
use crate::data::Spans;
use crate::tui::keys::{self, Binding, Input};
use crate::tui::widgets::{self, FormView, Ruler};
use crate::wizard::{FormId, Message, Wizard};

/// The rows that the preview keeps, whatever the form needs.
const PREVIEW_ROWS: usize = 9;

#[derive(Default)]
pub struct Format {
    form: FormView,
    ruler: Ruler,
}

impl Format {
    /// The key and the value of the field that is being edited on the ruler, and the lines to show under that.
    fn ruled<'a>(&self, wizard: &'a Wizard) -> Option<(String, Spans, &'a [String])> {
        let fields = wizard.form(FormId::Format);
        let field = self.form.resting_on(&fields).filter(|field| field.has_ruler)?;
        Some((field.key.clone(), field.value.parse().ok()?, &wizard.raw_lines))
    }
}

impl Screen for Format {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        if self.ruled(wizard).is_some() {
            return [&Ruler::BINDINGS[..], &[keys::MOVE.labelled("options"), keys::NEXT, keys::BACK]].concat();
        }
        vec![keys::MOVE, keys::CHANGE, keys::NEXT, keys::BACK]
    }

    fn capture(&mut self, input: &Input, wizard: &Wizard) -> Option<Vec<Message>> {
        if let Some((key, before, lines)) = self.ruled(wizard)
            && let mut spans = before.clone()
            && self.ruler.handle(input, &mut spans, lines)
        {
            return Some(Vec::from_iter(
                (spans != before).then(|| Message::set(FormId::Format, &key, spans.to_string())),
            ));
        }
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
        if let Some((_, spans, lines)) = self.ruled(wizard) {
            let area = widgets::under_rule(frame, rest, &self.ruler.position(&spans));
            return self.ruler.draw(&spans, lines, frame, area);
        }
        let preview = widgets::under_rule(frame, rest, "");
        super::draw_peek(wizard, frame, preview);
    }
}
