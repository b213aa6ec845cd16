//! Choosing a source, a destination or a package: providers, a locator, a file browser and the provider's options.

use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph};

use super::Screen;
use crate::connect::locator;
use crate::data::show;
use crate::tui::keys::{self, Action, Binding, Input, Motion};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor, FormView, LineInput};
use crate::wizard::{Entry, FormId, Message, Place, Wizard};

const COMPLETE: Binding = Binding::new("Tab", "complete", &[(KeyCode::Tab, Action::Complete)]);
const TEST: Binding = Binding::new("F5", "test", &[(KeyCode::F(5), Action::Test)]);
const SWITCH: Binding = Binding::new("Shift-Tab", "", &[(KeyCode::BackTab, Action::SwitchPane)]);

#[derive(Clone, Copy, PartialEq)]
enum Pane {
    Locator,
    Providers,
    Options,
}

pub struct Locate {
    place: Place,
    pane: Pane,
    input: LineInput,
    files: Cursor,
    /// The user has moved into the list since last typing.
    browsing: bool,
    options: FormView,
}

impl Locate {
    pub fn new(place: Place) -> Self {
        Self {
            place,
            pane: Pane::Locator,
            input: LineInput::default(),
            files: Cursor::default(),
            browsing: false,
            options: FormView::default(),
        }
    }

    fn form(&self) -> FormId {
        FormId::End(self.place)
    }

    fn is_server(&self, wizard: &Wizard) -> bool {
        wizard.address(self.place).is_some()
    }

    /// It is no file, and has no form either.
    fn is_connection_string(&self, wizard: &Wizard) -> bool {
        !self.is_server(wizard) && wizard.provider(self.place).is_some_and(|found| !found.info().schemes.is_empty())
    }

    fn follow(&mut self, wizard: &Wizard) {
        let locator = &wizard.browser(self.place).locator;
        if self.input.text() != locator {
            (self.input, self.files, self.browsing) = (LineInput::new(locator), Cursor::default(), false);
        }
        if self.pane == Pane::Options && wizard.form(self.form()).is_empty() {
            self.pane = Pane::Locator;
        }
    }

    /// The entry that Enter takes. A destination's name is usually new, so there it is only one that the user moved to.
    fn highlighted(&self, wizard: &Wizard) -> Option<usize> {
        (self.files.at < wizard.browser(self.place).matches.len()
            && (self.browsing || self.place != Place::Destination))
            .then_some(self.files.at)
    }

    fn next_pane(&self, wizard: &Wizard) -> Pane {
        match self.pane {
            Pane::Locator if self.place != Place::Package => Pane::Providers,
            Pane::Providers if !wizard.form(self.form()).is_empty() => Pane::Options,
            _ => Pane::Locator,
        }
    }

    /// Its place in the list, in which detection comes first.
    fn provider_position(&self, wizard: &Wizard) -> usize {
        let picked = wizard.browser(self.place).provider.map(|provider| provider.info().id);
        wizard
            .providers_for(self.place)
            .iter()
            .position(|provider| Some(provider.info().id) == picked)
            .map_or(0, |at| at + 1)
    }

    fn draw_providers(&self, wizard: &Wizard, frame: &mut Frame, area: Rect) {
        let block = Block::new().borders(Borders::RIGHT).border_style(theme::FAINT);
        let (heading, list) = widgets::split_top(block.inner(area), 2);
        frame.render_widget(block, area);
        frame.render_widget(
            widgets::line("Kind", if self.pane == Pane::Providers { theme::FOCUS } else { theme::STRONG }),
            heading,
        );
        let (providers, picked) = (wizard.providers_for(self.place), self.provider_position(wizard));
        let mut cursor = Cursor::default();
        cursor.at = picked;
        cursor.draw_if(self.pane == Pane::Providers, frame, list, providers.len() + 1, |at, style| {
            let title = at.checked_sub(1).map_or("Detect", |at| providers[at].info().title);
            vec![Span::styled(format!("{} {title}", if at == picked { "●" } else { "○" }), style)]
        });
    }

    fn draw_locator(&self, wizard: &Wizard, frame: &mut Frame, area: Rect) -> Rect {
        let (focused, browser) = (self.pane == Pane::Locator, wizard.browser(self.place));
        let label = match self.is_server(wizard) {
            true => "URL   ",
            false if self.is_connection_string(wizard) => "DSN   ",
            false => "File  ",
        };
        let mut spans = vec![Span::styled(label, if focused { theme::FOCUS } else { theme::STRONG })];
        // With a server picked, the scheme may be left out.
        let has_login = browser
            .locator
            .split_once('@')
            .is_some_and(|(login, _)| login.contains(':') && !login.contains(['/', '\\']));
        let has_scheme = browser.locator.contains("://") || !(self.is_server(wizard) || has_login);
        let mask = |text: &str| {
            if has_scheme { locator::masked(text) } else { locator::masked(&format!("://{text}")).split_off(3) }
        };
        spans.extend(self.input.masked(mask).spans(usize::from(area.width).saturating_sub(6), focused));
        let hint = match self.place {
            _ if self.is_server(wizard) => {
                if browser.locator.is_empty() { "paste one, or fill in the form" } else { "" }.to_owned()
            }
            _ if self.is_connection_string(wizard) => String::new(),
            Place::Destination if wizard.names_new_folder(self.place) => {
                "  a new folder, with a file for each table".to_owned()
            }
            Place::Destination if browser.split().1.is_empty() => {
                format!("{}  (or type a name)", wizard.proposed_destination())
            }
            _ if browser.locator.is_empty() => "type to filter, or paste a path or a URL".to_owned(),
            _ => String::new(),
        };
        spans.push(Span::styled(show::printable(&hint).into_owned(), theme::FAINT));
        let mut lines = vec![Line::from(spans)];
        let refusal = wizard.refusal.iter().filter(|_| wizard.dialog.is_none());
        lines.extend(refusal.flat_map(|problem| widgets::problem_lines(problem, area.width)));
        let tested = browser.tested.iter().filter(|_| wizard.refusal.is_none());
        lines.extend(tested.flat_map(|summary| widgets::wrapped(&format!("✓ {summary}"), theme::GOOD, area.width)));
        lines.push(Line::default());
        let (top, rest) = widgets::split_top(area, lines.len());
        frame.render_widget(Paragraph::new(lines), top);
        rest
    }

    fn draw_files(&mut self, wizard: &Wizard, frame: &mut Frame, area: Rect) {
        let (matches, shown) =
            (&wizard.browser(self.place).matches, self.pane == Pane::Locator && self.highlighted(wizard).is_some());
        if matches.is_empty() && !wizard.is_loading() {
            let text = match self.place {
                _ if self.is_connection_string(wizard) => "  A data source's name, or a connection string.",
                _ if wizard.names_new_folder(self.place) => "",
                Place::Destination => "  A new file.",
                _ if wizard.browser(self.place).locator.contains(['*', '?']) => {
                    "  Enter reads the files that match as one table."
                }
                _ => "  No file matches.",
            };
            frame.render_widget(widgets::line(text, theme::FAINT), area);
        }
        self.files.draw_if(shown, frame, area, matches.len(), |at, style| {
            let entry = &matches[at];
            let (name, details) = match entry.size {
                _ if let Some(url) = &entry.url => {
                    return vec![
                        Span::styled(show::pad(&entry.name, 14, false) + " ", style),
                        Span::styled(show::clip(url, usize::from(area.width).saturating_sub(18)), theme::FAINT),
                    ];
                }
                None => (format!("{}/", entry.name), String::new()),
                _ if entry.name == Entry::WHOLE_FOLDER => (
                    "./".to_owned(),
                    format!(
                        "{:>25}",
                        if self.place == Place::Source { "all files here" } else { "a file for each table" }
                    ),
                ),
                Some(size) => (
                    entry.name.clone(),
                    format!("{:>15} {:>9}", wizard.kind_of(self.place, entry).unwrap_or_default(), show::size(size)),
                ),
            };
            let style = if entry.size.is_none() { theme::ACCENT.patch(style) } else { style };
            vec![
                Span::styled(show::pad(&name, usize::from(area.width).min(80).saturating_sub(27), false), style),
                Span::styled(details, theme::FAINT),
            ]
        });
    }
}

impl Screen for Locate {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        let switch = SWITCH.labelled(match self.next_pane(wizard) {
            _ if self.place == Place::Package => "",
            Pane::Locator if self.is_server(wizard) => "URL",
            Pane::Locator => "file",
            Pane::Providers => "kind",
            Pane::Options if self.is_server(wizard) => "form",
            Pane::Options => "options",
        });
        match self.pane {
            Pane::Locator | Pane::Options if self.is_server(wizard) => {
                vec![keys::MOVE, switch, TEST, keys::NEXT.labelled("connect"), keys::BACK, keys::HELP_BY_F1]
            }
            Pane::Locator => vec![keys::MOVE, COMPLETE, switch, keys::NEXT, keys::BACK],
            Pane::Providers => vec![keys::MOVE.labelled("choose"), switch, keys::NEXT.labelled("done"), keys::BACK],
            Pane::Options => vec![keys::MOVE, keys::CHANGE.labelled("change"), switch, keys::NEXT, keys::BACK],
        }
    }

    fn capture(&mut self, input: &Input, wizard: &Wizard) -> Option<Vec<Message>> {
        self.follow(wizard);
        match (self.pane, input.code()) {
            (_, Some(KeyCode::BackTab | KeyCode::Enter | KeyCode::F(5))) if self.pane == Pane::Options => {
                self.options.stop_typing();
                return None;
            }
            (_, Some(KeyCode::BackTab)) => return None,
            (Pane::Options, Some(KeyCode::Up)) if self.is_server(wizard) && self.options.is_on_first() => {
                self.options.stop_typing();
                self.pane = Pane::Locator;
            }
            (Pane::Locator, Some(KeyCode::Down | KeyCode::Tab))
            | (Pane::Providers, Some(KeyCode::Enter | KeyCode::Tab | KeyCode::Right))
                if self.is_server(wizard) =>
            {
                self.pane = Pane::Options;
            }
            // Whichever field it is pasted into, a whole connection string fills in the form.
            (Pane::Options, _)
                if let Input::Paste(text) = input
                    && wizard.registry.by_text(text).is_some() =>
            {
                self.options.stop_typing();
                return Some(vec![Message::set(self.form(), "location", text.trim())]);
            }
            (Pane::Options, _) => return self.options.handle(input, self.form(), &wizard.form(self.form())),
            (Pane::Providers, Some(KeyCode::Enter | KeyCode::Tab | KeyCode::Right)) => self.pane = Pane::Locator,
            (_, Some(KeyCode::Char('?'))) if self.input.text().is_empty() => return None,
            (Pane::Locator, Some(KeyCode::Left)) if self.input.text().is_empty() => self.pane = self.next_pane(wizard),
            _ => {
                self.input.handle(input).then_some(())?;
                (self.pane, self.files, self.browsing) = (Pane::Locator, Cursor::default(), false);
                return Some(vec![Message::set(self.form(), "location", self.input.text())]);
            }
        }
        Some(Vec::new())
    }

    fn act(&mut self, action: Action, wizard: &Wizard) -> Vec<Message> {
        let highlighted = self.highlighted(wizard).filter(|_| self.pane == Pane::Locator && !wizard.is_waiting());
        match (action, highlighted) {
            (Action::SwitchPane, _) => self.pane = self.next_pane(wizard),
            (Action::Test, _) => return vec![Message::TestConnection],
            (Action::Complete, _) => return vec![Message::Complete(self.files.at)],
            (Action::Next, Some(at)) if wizard.browser(self.place).matches[at].size.is_none() => {
                return vec![Message::Complete(at)];
            }
            (Action::Next, Some(at)) => return vec![Message::Complete(at), Message::Next],
            _ => {}
        }
        Vec::new()
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        if self.pane == Pane::Providers {
            let (providers, mut cursor) = (wizard.providers_for(self.place), Cursor::default());
            cursor.at = self.provider_position(wizard);
            cursor.shift(motion, providers.len() + 1);
            return vec![Message::set(
                self.form(),
                "provider",
                cursor.at.checked_sub(1).map_or("", |at| providers[at].info().id),
            )];
        }
        let was_in_list = self.highlighted(wizard).is_some();
        self.browsing = !(motion == Motion::Up && self.files.at == 0);
        if was_in_list {
            self.files.shift(motion, wizard.browser(self.place).matches.len());
        }
        Vec::new()
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        let from = wizard
            .source()
            .filter(|_| self.place == Place::Destination)
            .map(|source| format!("from {}", source.location.short()));
        (wizard.question().to_owned(), from.unwrap_or_default())
    }

    fn shows_refusal(&self, _: &Wizard) -> bool {
        true
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        self.follow(wizard);
        let side = if self.place == Place::Package { 0 } else { 20 };
        let [providers, main] =
            Layout::horizontal([Constraint::Length(side), Constraint::Fill(1)]).spacing(1).areas(body);
        self.draw_providers(wizard, frame, providers);
        let fields = wizard.form(self.form());
        let rest = self.draw_locator(wizard, frame, main);
        if self.is_server(wizard) {
            return self.options.draw(&fields, self.pane == Pane::Options, frame, rest);
        }
        let (files, options) = widgets::split_bottom(
            rest,
            if fields.is_empty() { 0 } else { fields.len().min(6) + FormView::HELP_ROWS + 1 },
        );
        self.draw_files(wizard, frame, files);
        if !fields.is_empty() {
            let options = widgets::under_rule(frame, options, &wizard.form_title(self.form()));
            self.options.draw(&fields, self.pane == Pane::Options, frame, options);
        }
    }
}
