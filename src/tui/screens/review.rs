use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::Screen;
use crate::tui::keys::{self, Action, Binding, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Scroll};
use crate::wizard::{self, Finish, Message, Wizard};

#[derive(Default)]
pub struct Review {
    scroll: Scroll,
    /// The review and the width that `lines` were wrapped from. With thousands of tables that is too slow for every key.
    wrapped_from: (Vec<wizard::Line>, u16),
    lines: Vec<Line<'static>>,
}

impl Screen for Review {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        let (default, other) = match wizard.default_finish() {
            Finish::Run => ("run", letter!('s', "save", Save)),
            _ => ("save", letter!('r', "run", Run)),
        };
        vec![
            keys::MOVE.labelled("scroll"),
            keys::NEXT.labelled(default),
            other,
            letter!('b', "both", SaveAndRun),
            keys::BACK,
        ]
    }

    fn act(&mut self, action: Action, _: &Wizard) -> Vec<Message> {
        let finishes =
            [(Action::Run, Finish::Run), (Action::Save, Finish::Save), (Action::SaveAndRun, Finish::SaveAndRun)];
        finishes.into_iter().filter(|(bound, _)| *bound == action).map(|(_, finish)| Message::Finish(finish)).collect()
    }

    fn shift(&mut self, motion: Motion, _: &Wizard) -> Vec<Message> {
        self.scroll.shift(motion);
        Vec::new()
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        (
            wizard.step.question().to_owned(),
            (if wizard.is_scanning() { "still checking every row…" } else { "" }).to_owned(),
        )
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        if wizard.review.is_empty() {
            return frame.render_widget(widgets::line("Reading…", theme::FAINT), body);
        }
        if self.wrapped_from.0 != wizard.review || self.wrapped_from.1 != body.width {
            // What will be destroyed is at the top, and must not be scrolled out of sight when the review changes.
            *self = Self {
                scroll: Scroll::default(),
                wrapped_from: (wizard.review.clone(), body.width),
                lines: widgets::toned(&wizard.review, body.width),
            };
        }
        self.scroll.draw(frame, body, self.lines.len(), |at| self.lines[at].clone());
    }
}
