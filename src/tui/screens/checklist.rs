//! Databases, Objects and Logins.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::Screen;
use crate::data::show;
use crate::tui::keys::{self, Action, Binding, Input, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor, LineInput};
use crate::wizard::{FormId, Item, Message, Step, Tick, Wizard, fuzzy};

#[derive(Default)]
pub struct Checklist {
    cursor: Cursor,
    filter: LineInput,
    filtering: bool,
}

fn items(wizard: &Wizard) -> &[Item] {
    wizard.transfer.as_ref().map_or(&[], |transfer| &transfer.checklist.items)
}

impl Checklist {
    /// The items that pass the filter, with the cursor on the one that the wizard has in view.
    fn shown(&mut self, wizard: &Wizard) -> Vec<usize> {
        let shown = match self.filter.text() {
            "" => (0..items(wizard).len()).collect(),
            filter => fuzzy(filter, items(wizard).iter().map(|item| item.name.as_str())),
        };
        let focus = wizard.transfer.as_ref().and_then(|transfer| transfer.focus(wizard.step));
        self.cursor.at =
            shown.iter().position(|at| Some(*at) == focus).unwrap_or(self.cursor.at.min(shown.len().saturating_sub(1)));
        shown
    }
}

impl Screen for Checklist {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        let several = wizard.transfer.as_ref().is_some_and(|transfer| transfer.has_several());
        let own = match wizard.step {
            _ if self.filtering => {
                return vec![keys::MOVE, keys::NEXT.labelled("keep the filter"), keys::BACK.labelled("clear it")];
            }
            Step::Logins => return vec![keys::MOVE.labelled("choose"), keys::NEXT, keys::BACK],
            Step::Databases => vec![letter!('r', "rename, move or overwrite", TableSettings)],
            _ => [letter!('o', "options", Edit)]
                .into_iter()
                .chain(several.then(|| keys::OTHER_TABLE.labelled("next database")))
                .collect(),
        };
        let long = [letter!('a', "all or none", ToggleAll), letter!('/', "filter", Filter)]
            .into_iter()
            .filter(|_| items(wizard).len() > 1);
        [keys::MOVE, keys::TOGGLE.labelled("choose")]
            .into_iter()
            .chain(long)
            .chain(own)
            .chain([keys::NEXT, keys::BACK])
            .collect()
    }

    fn capture(&mut self, input: &Input, wizard: &Wizard) -> Option<Vec<Message>> {
        match input.code() {
            _ if !self.filtering => return None,
            Some(KeyCode::Enter) => self.filtering = false,
            Some(KeyCode::Esc) => (self.filtering, self.filter) = (false, LineInput::default()),
            _ => self.filter.handle(input).then(|| self.cursor.at = 0)?,
        }
        Some(
            self.shown(wizard)
                .first()
                .filter(|_| self.filtering)
                .map(|at| Message::FocusItem(*at))
                .into_iter()
                .collect(),
        )
    }

    fn act(&mut self, action: Action, wizard: &Wizard) -> Vec<Message> {
        let (shown, items) = (self.shown(wizard), items(wizard));
        let current = shown.get(self.cursor.at).copied();
        self.filtering |= action == Action::Filter;
        // "None" is about objects. The kinds of their parts follow whichever are chosen next.
        let wholes: Vec<usize> = shown.iter().copied().filter(|at| !items[*at].is_of_parts()).collect();
        Vec::from_iter(match action {
            Action::Toggle => current.map(|at| Message::Tick(vec![at], items[at].tick != Tick::Yes)),
            Action::ToggleAll => Some(Message::Tick(
                wholes.clone(),
                wholes.iter().all(|at| matches!(items[*at].tick, Tick::No | Tick::Needed)),
            )),
            Action::TableSettings => current.map(|_| Message::OpenForm(FormId::Database, "")),
            Action::Edit => Some(Message::OpenForm(FormId::Objects, "")),
            Action::NextTable | Action::PreviousTable => Some(Message::NextDatabase),
            _ => None,
        })
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        let shown = self.shown(wizard);
        self.cursor.shift(motion, shown.len());
        shown
            .get(self.cursor.at)
            .filter(|_| wizard.step != Step::Objects)
            .map(|at| Message::FocusItem(*at))
            .into_iter()
            .collect()
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        (
            wizard.step.question().to_owned(),
            wizard.transfer.as_ref().map(|transfer| transfer.checklist.tally.clone()).unwrap_or_default(),
        )
    }

    fn shows_refusal(&self, wizard: &Wizard) -> bool {
        wizard.step == Step::Objects
            && wizard.transfer.as_ref().and_then(|transfer| transfer.fault()) == wizard.refusal.as_ref()
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let (Some(transfer), shown, items) = (&wizard.transfer, self.shown(wizard), items(wizard)) else { return };
        if items.is_empty() {
            let waiting = || {
                vec![widgets::line(if wizard.is_loading() { "Reading…" } else { "It holds no objects." }, theme::FAINT)]
            };
            return frame.render_widget(
                Paragraph::new(
                    transfer.fault().map_or_else(waiting, |problem| widgets::problem_lines(problem, body.width)),
                ),
                body,
            );
        }
        let (filter, rest) = widgets::split_top(body, usize::from(self.filtering || !self.filter.text().is_empty()));
        let typed = self.filter.spans(usize::from(body.width).saturating_sub(8), self.filtering);
        frame.render_widget(Line::from_iter([Span::styled("Filter  ", theme::FOCUS)].into_iter().chain(typed)), filter);
        let remarks = widgets::toned(&transfer.checklist.remarks, body.width);
        let (list, below) = widgets::split_bottom(rest, remarks.len() + usize::from(!remarks.is_empty()));
        let width = items.iter().map(|item| item.name.width() + 4).max().unwrap_or(0).min(usize::from(body.width) / 2);
        self.cursor.draw(frame, list, shown.len(), |at, style| {
            let item = &items[shown[at]];
            let (mark, tone) = match (item.tick, wizard.step) {
                (Tick::Yes, Step::Logins) => ("●", theme::GOOD),
                (_, Step::Logins) => ("○", theme::FAINT),
                (Tick::Yes, _) => ("[x]", theme::GOOD),
                (Tick::Partly, _) => ("[-]", theme::GOOD),
                (Tick::Needed, _) => ("[+]", theme::WARNING),
                (Tick::No, _) => ("[ ]", theme::FAINT),
            };
            let indent = if item.is_indented { "  " } else { "" };
            let style =
                if wizard.step == Step::Objects && !item.is_indented { theme::STRONG.patch(style) } else { style };
            vec![
                Span::styled(format!("{indent}{mark} "), tone),
                Span::styled(show::pad(&item.name, width - indent.len(), false), style),
                Span::styled(
                    show::clip(&format!(" {}", item.detail), usize::from(body.width).saturating_sub(width + 6)),
                    theme::FAINT,
                ),
            ]
        });
        if !remarks.is_empty() {
            let below = widgets::under_rule(frame, below, "");
            frame.render_widget(Paragraph::new(remarks), below);
        }
    }
}
