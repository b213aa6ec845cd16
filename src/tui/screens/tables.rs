use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::Screen;
use super::query::Query;
use crate::data::{Keyword, show};
use crate::tui::keys::{self, Action, Binding, Input, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor, LineInput};
use crate::wizard::{FormId, Message, Wizard};

#[derive(Default)]
pub struct Tables {
    cursor: Cursor,
    filter: LineInput,
    filtering: bool,
    query: Query,
}

impl Tables {
    /// The tables that pass the filter, with the cursor on the wizard's current one.
    fn shown(&mut self, wizard: &Wizard) -> Vec<usize> {
        let shown = wizard.filtered(self.filter.text());
        self.cursor.at = shown.iter().position(|at| *at == wizard.current).unwrap_or(0);
        shown
    }

    fn draw_list(&mut self, wizard: &Wizard, shown: &[usize], frame: &mut Frame, area: Rect) {
        let name_width = (usize::from(area.width).saturating_sub(34) / 2).min(40);
        let many = wizard.destination().is_some_and(|destination| destination.capabilities().many_tables);
        self.cursor.draw(frame, area, shown.len(), |at, style| {
            let table = &wizard.tables[shown[at]];
            let unknown = if wizard.source().is_some_and(|source| source.is_server()) { "" } else { "…" };
            let rows = table.size().unwrap_or(if table.problem().is_some() { "✗" } else { unknown }.to_owned());
            let into = wizard
                .destination()
                .filter(|_| !many)
                .map_or(table.choice.into.clone(), |destination| destination.location.short());
            let exists = table.plan.as_ref().filter(|plan| plan.existing.is_some());
            let fate = exists.map(|plan| {
                format!(
                    " ({})",
                    if plan.choice.mode == Default::default() { "exists" } else { plan.choice.mode.word() }
                )
            });
            let target =
                if table.selected { format!("  → {into}{}", fate.unwrap_or_default()) } else { String::new() };
            vec![
                Span::styled(
                    if table.selected { "[x] " } else { "[ ] " },
                    if table.selected { theme::GOOD } else { theme::FAINT },
                ),
                Span::styled(show::pad(table.name(), name_width, false), style),
                Span::styled(format!(" {:<5}{rows:>16}", table.kind), theme::FAINT),
                Span::raw(show::clip(&target, usize::from(area.width).saturating_sub(name_width + 28))),
            ]
        });
    }
}

impl Screen for Tables {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        if wizard.uses_query {
            return self.query.bindings(wizard);
        } else if self.filtering {
            return vec![keys::MOVE, keys::NEXT.labelled("keep the filter"), keys::BACK.labelled("clear it")];
        }
        let several = [
            keys::MOVE,
            keys::TOGGLE.labelled("choose"),
            letter!('a', "all or none", ToggleAll),
            letter!('/', "filter", Filter),
        ];
        let several = several.into_iter().filter(|binding| {
            wizard.listed().len() > 1 || (binding.shown == "space" && wizard.chosen().next().is_none())
        });
        several
            .chain([letter!('r', "rename", TableSettings), letter!('s', "SQL query", Query)])
            .chain(wizard.offers_objects().then_some(letter!('o', "objects", Edit)))
            .chain([keys::NEXT, keys::BACK])
            .collect()
    }

    fn capture(&mut self, input: &Input, wizard: &Wizard) -> Option<Vec<Message>> {
        if wizard.uses_query {
            return self.query.capture(input, wizard);
        }
        match input.code() {
            _ if !self.filtering => return None,
            Some(KeyCode::Enter) => self.filtering = false,
            Some(KeyCode::Esc) => (self.filtering, self.filter) = (false, LineInput::default()),
            _ => self.filter.handle(input).then_some(())?,
        }
        let shown = wizard.filtered(self.filter.text());
        Some(shown.first().filter(|_| self.filtering).map(|at| Message::FocusTable(*at)).into_iter().collect())
    }

    fn act(&mut self, action: Action, wizard: &Wizard) -> Vec<Message> {
        if wizard.uses_query {
            return self.query.act(action, wizard);
        }
        let shown = self.shown(wizard);
        let current = shown.get(self.cursor.at).copied();
        self.filtering |= action == Action::Filter;
        Vec::from_iter(match action {
            Action::Toggle => current.map(|at| Message::Select(vec![at], !wizard.tables[at].selected)),
            Action::ToggleAll => {
                Some(Message::Select(shown.clone(), !shown.iter().any(|at| wizard.tables[*at].selected)))
            }
            Action::TableSettings => current.map(|_| Message::OpenForm(FormId::Table, "into")),
            Action::Query => Some(Message::UseQuery(true)),
            Action::Edit => Some(Message::UseObjects),
            _ => None,
        })
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        let shown = self.shown(wizard);
        self.cursor.shift(motion, shown.len());
        shown.get(self.cursor.at).map(|at| Message::FocusTable(*at)).into_iter().collect()
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        if wizard.uses_query {
            return (wizard.route(), wizard.size());
        }
        let (chosen, all) = (wizard.chosen().count(), show::count(wizard.listed().len() as u64));
        let shown = (!self.filter.text().is_empty())
            .then(|| wizard.filtered(self.filter.text()).into_iter().filter(|at| wizard.tables[*at].selected).count());
        let hidden = shown
            .filter(|shown| *shown < chosen)
            .map(|shown| format!(" ({} chosen are hidden)", show::count((chosen - shown) as u64)));
        (
            format!("{}{}", wizard.step.question(), hidden.unwrap_or_default()),
            format!("{} of {all} chosen", show::count(chosen as u64)),
        )
    }

    fn shows_refusal(&self, wizard: &Wizard) -> bool {
        super::peek_shows_refusal(wizard)
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        if wizard.uses_query {
            return self.query.draw(wizard, frame, body);
        }
        let shown = self.shown(wizard);
        let (filter, rest) = widgets::split_top(body, usize::from(self.filtering || !self.filter.text().is_empty()));
        let typed = self.filter.spans(usize::from(body.width).saturating_sub(8), self.filtering);
        frame.render_widget(Line::from_iter([Span::styled("Filter  ", theme::FOCUS)].into_iter().chain(typed)), filter);
        let (list, rest) = widgets::split_top(rest, wizard.listed().len().min(usize::from(rest.height) * 3 / 5));
        self.draw_list(wizard, &shown, frame, list);
        match wizard.listed().get(wizard.current).filter(|_| !shown.is_empty()) {
            Some(table) => {
                let peek = widgets::under_rule(frame, rest, table.name());
                super::draw_peek(wizard, frame, peek);
            }
            None => frame.render_widget(
                widgets::line("  There is no such table.", theme::FAINT),
                Rect { height: 1, y: list.y, ..body },
            ),
        }
    }
}
