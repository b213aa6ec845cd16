//! The rows that a run set aside.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::Paragraph;

use super::Screen;
use crate::data::show;
use crate::tui::keys::{self, Action, Binding, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor};
use crate::wizard::{Message, Wizard};

const DETAIL_ROWS: usize = 5;

#[derive(Default)]
pub struct Mend {
    cursor: Cursor,
}

impl Screen for Mend {
    fn bindings(&self, _: &Wizard) -> Vec<Binding> {
        vec![keys::MOVE, keys::NEXT.labelled("edit"), letter!('r', "replay these rows", Run), keys::BACK, keys::QUIT]
    }

    fn act(&mut self, action: Action, _: &Wizard) -> Vec<Message> {
        Vec::from_iter((action == Action::Run).then_some(Message::Replay))
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        self.cursor.shift(motion, wizard.mending.as_ref().map_or(0, |mending| mending.file.rows.len()));
        vec![Message::FocusRejected(self.cursor.at)]
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        let (Some(mending), Some(aside)) = (&wizard.mending, wizard.set_aside.first()) else {
            return Default::default();
        };
        let edited = mending.edited.iter().filter(|is_edited| **is_edited).count() as u64;
        let name = aside.path.file_name().unwrap_or_default().display();
        (
            format!("Set aside in {name}"),
            format!("{} · {} edited", show::counted(mending.file.rows.len() as u64, "row"), show::count(edited)),
        )
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let Some(mending) = &wizard.mending else { return };
        let (rows, rest) = (&mending.file.rows, usize::from(body.width).saturating_sub(32));
        let line = |[mark, line, column, reason]: [&str; 4]| {
            format!(
                "{mark} {}  {}  {}",
                show::pad(line, 8, true),
                show::pad(column, 16, false),
                show::clip(reason, rest)
            )
        };
        let (heading, body) = widgets::split_top(body, 1);
        frame.render_widget(
            widgets::line(&format!("  {}", line([" ", "Line", "Column", "Why"])), theme::FAINT),
            heading,
        );
        let (list, details) = widgets::split_bottom(body, DETAIL_ROWS);
        self.cursor.at = mending.row;
        self.cursor.draw(frame, list, rows.len(), |at, style| {
            let (column, reason) = rows[at].blame();
            vec![Span::styled(
                line([if mending.edited[at] { "✓" } else { " " }, &rows[at].line, column, reason]),
                style,
            )]
        });
        let Some(row) = wizard.rejected_row() else { return };
        let details = widgets::under_rule(
            frame,
            details,
            if mending.edited[mending.row] { "The row as it is now" } else { "The row" },
        );
        frame.render_widget(
            Paragraph::new(widgets::wrapped(&show::clip(&row.text, 1_000), theme::PLAIN, details.width)),
            details,
        );
    }
}
