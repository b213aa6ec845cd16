//! The wizard's forms, questions and confirmations, in a box over the screen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::keys::{self, Action, Binding, Input, Motion};
use super::screens::Screen;
use super::theme;
use super::widgets::{self, Cursor, FormView, LineInput};
use crate::data::show;
use crate::wizard::{Dialog, FormId, Message, Wizard};

#[derive(Default)]
pub struct DialogView {
    shown: Option<Dialog>,
    form: FormView,
    answer: Cursor,
    consent: LineInput,
}

impl DialogView {
    /// Starts afresh when the wizard opens another dialog.
    pub fn follow(&mut self, wizard: &Wizard) {
        if self.shown != wizard.dialog {
            *self = Self {
                shown: wizard.dialog.clone(),
                form: FormView::starting_at(&wizard.first_field),
                ..Self::default()
            };
        }
    }

    fn draw_form(&mut self, form: FormId, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let (fields, width) = (wizard.form(form), widgets::popup_width(body));
        let column = wizard.plan().and_then(|plan| plan.columns.get(wizard.column));
        let (mut below, room): (Vec<Line>, usize) = match (form, column) {
            (FormId::Column, Some(column)) => (widgets::toned(&wizard.explain_column(column), width), 2),
            (FormId::Builder, _) => (widgets::wrapped(&wizard.query_text.replace('\n', " "), theme::ACCENT, width), 3),
            _ => (Vec::new(), 0),
        };
        below.resize(room, Line::default());
        let rule = usize::from(room > 0);
        let inner =
            widgets::popup(frame, body, &wizard.form_title(form), fields.len() + FormView::HELP_ROWS + rule + room);
        let (top, bottom) = widgets::split_bottom(inner, rule + room);
        self.form.draw(&fields, true, frame, top);
        if room > 0 {
            let bottom = widgets::under_rule(frame, bottom, "");
            frame.render_widget(Paragraph::new(below), bottom);
        }
    }
}

impl Screen for DialogView {
    fn bindings(&self, _: &Wizard) -> Vec<Binding> {
        match self.shown {
            Some(Dialog::Form(form @ (FormId::Save | FormId::QueryFile))) => {
                vec![
                    keys::MOVE,
                    keys::CHANGE,
                    keys::NEXT.labelled(if form == FormId::Save { "save" } else { "load" }),
                    keys::BACK,
                ]
            }
            Some(Dialog::Form(FormId::Password)) => vec![keys::NEXT.labelled("log in"), keys::BACK, keys::HELP_BY_F1],
            Some(Dialog::Form(FormId::NewDatabase)) => vec![keys::NEXT, keys::BACK],
            Some(Dialog::Form(_)) => {
                vec![keys::MOVE, keys::CHANGE, keys::NEXT.labelled("done"), keys::BACK.labelled("close")]
            }
            Some(Dialog::Question(_)) => vec![keys::MOVE, keys::NEXT.labelled("choose"), keys::BACK],
            _ => vec![keys::NEXT.labelled("confirm"), keys::BACK.labelled("keep the data")],
        }
    }

    fn capture(&mut self, input: &Input, wizard: &Wizard) -> Option<Vec<Message>> {
        match self.shown {
            Some(Dialog::Form(form)) => self.form.handle(input, form, &wizard.form(form)),
            Some(Dialog::Confirm(_)) => self.consent.handle(input).then(Vec::new),
            _ => None,
        }
    }

    fn act(&mut self, action: Action, _: &Wizard) -> Vec<Message> {
        match (action, &self.shown) {
            // If it is refused, the same form opens again.
            (Action::Next, Some(Dialog::Form(FormId::Password))) => {
                self.form.stop_typing();
                Vec::new()
            }
            (Action::Next, Some(Dialog::Question(_))) => vec![Message::Pick(self.answer.at)],
            (Action::Next, Some(Dialog::Confirm(_))) => vec![Message::Confirm(self.consent.text().to_owned())],
            _ => Vec::new(),
        }
    }

    fn shift(&mut self, motion: Motion, _: &Wizard) -> Vec<Message> {
        if let Some(Dialog::Question(question)) = &self.shown {
            self.answer.shift(motion, question.answers.len());
        }
        Vec::new()
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let width = widgets::popup_width(body);
        match &wizard.dialog {
            None => {}
            Some(Dialog::Form(form)) => self.draw_form(*form, wizard, frame, body),
            Some(Dialog::Question(question)) => {
                let text = widgets::wrapped(&question.text, theme::PLAIN, width);
                let inner = widgets::popup(frame, body, question.title, text.len() + 1 + question.answers.len());
                let (top, list) = widgets::split_top(inner, text.len() + 1);
                frame.render_widget(Paragraph::new(text), top);
                let widest = question.answers.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
                self.answer.draw(frame, list, question.answers.len(), |at, style| {
                    let (name, meaning) = &question.answers[at];
                    vec![
                        Span::styled(show::pad(name, widest + 3, false), style),
                        Span::styled(show::printable(meaning).into_owned(), theme::FAINT),
                    ]
                });
            }
            Some(Dialog::Confirm(losses)) => {
                let mut text: Vec<Line> =
                    losses.iter().take(4).flat_map(|loss| widgets::wrapped(loss, theme::DANGER, width)).collect();
                text.extend((losses.len() > 4).then(|| {
                    widgets::line(&format!("…and {} more, listed in Review.", losses.len() - 4), theme::DANGER)
                }));
                let inner = widgets::popup(frame, body, "This cannot be undone", text.len() + 3);
                let (top, bottom) = widgets::split_bottom(inner, 2);
                frame.render_widget(Paragraph::new(text), top);
                let (prompt, hint) = widgets::split_bottom(bottom, 1);
                let label = format!("Type {} to go ahead: ", show::printable(&wizard.consent()));
                let typed = self.consent.spans(usize::from(width).saturating_sub(label.len()), true);
                frame.render_widget(
                    Line::from_iter([Span::styled(label, theme::STRONG)].into_iter().chain(typed)),
                    prompt,
                );
                frame.render_widget(
                    widgets::line(wizard.refusal.as_ref().map_or("", |refusal| &refusal.message), theme::WARNING),
                    hint,
                );
            }
        }
    }
}
