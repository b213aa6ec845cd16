use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::Screen;
use crate::connect::Provider;
use crate::data::show;
use crate::tui::keys::{self, Action, Binding, Motion};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor};
use crate::wizard::{Message, Wizard};

#[derive(Default)]
pub struct Start {
    cursor: Cursor,
}

impl Screen for Start {
    fn bindings(&self, _: &Wizard) -> Vec<Binding> {
        vec![keys::MOVE, keys::NEXT.labelled("choose"), keys::QUIT]
    }

    fn act(&mut self, action: Action, _: &Wizard) -> Vec<Message> {
        Vec::from_iter((action == Action::Next).then(|| Wizard::starts()[self.cursor.at].0.clone()))
    }

    fn shift(&mut self, motion: Motion, _: &Wizard) -> Vec<Message> {
        self.cursor.shift(motion, Wizard::starts().len());
        Vec::new()
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let (menu, rest) = widgets::split_top(widgets::split_top(body, 1).1, Wizard::starts().len());
        self.cursor.draw(frame, menu, Wizard::starts().len(), |at, style| {
            let (_, name, meaning) = Wizard::starts()[at];
            vec![Span::styled(show::pad(name, 20, false), style), Span::styled(meaning, theme::FAINT)]
        });
        let kind = |provider: &dyn Provider| {
            let info = provider.info();
            let names = info
                .extensions
                .iter()
                .map(|extension| format!(".{extension}"))
                .chain(info.schemes.iter().map(|scheme| format!("{scheme}://")));
            widgets::line(
                &format!("    {}{}", show::pad(info.title, 18, false), names.collect::<Vec<_>>().join(" ")),
                theme::FAINT,
            )
        };
        let mut lines = vec![widgets::line("  It knows these kinds of source and destination:", theme::FAINT)];
        lines.extend(wizard.registry.providers().map(kind));
        lines.extend([
            Line::default(),
            widgets::line("  New here? rowferry demo walks through a copy with sample data.", theme::FAINT),
        ]);
        let about = widgets::split_bottom(rest, lines.len() + 1).1;
        frame.render_widget(Paragraph::new(lines), about);
    }
}
