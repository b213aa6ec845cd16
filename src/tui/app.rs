use ratatui::Frame;

use super::dialog::DialogView;
use super::help::Help;
use super::keys::{self, Action, Binding, Input};
use super::screens::{self, Screen};
use super::{chrome, theme, widgets};
use crate::wizard::{Message, Wizard};

/// What only the screen needs to remember: cursors, scrolling and text being typed.
pub struct App {
    /// By step.
    screens: Vec<Box<dyn Screen>>,
    dialog: DialogView,
    help: Option<Help>,
}

impl Default for App {
    fn default() -> Self {
        Self { screens: screens::all(), dialog: DialogView::default(), help: None }
    }
}

impl App {
    /// The screen that has the keys.
    fn active(&mut self, wizard: &Wizard) -> &mut dyn Screen {
        self.dialog.follow(wizard);
        if wizard.dialog.is_some() { &mut self.dialog } else { self.screens[wizard.step as usize].as_mut() }
    }

    fn bindings(&mut self, wizard: &Wizard) -> Vec<Binding> {
        let mut bindings = self.active(wizard).bindings(wizard);
        bindings.push(keys::HELP);
        bindings
    }

    pub fn handle(&mut self, input: &Input, wizard: &Wizard) -> Vec<Message> {
        if input.is_control('c') {
            return vec![if wizard.is_running() { Message::CancelRun } else { Message::Quit }];
        }
        if let Some(help) = &mut self.help {
            self.help = help.stays_open(input).then_some(*help);
            return Vec::new();
        }
        let action = Binding::find(&self.bindings(wizard), input);
        let screen = self.active(wizard);
        let is_help_key = input.code() == Some(crossterm::event::KeyCode::F(1));
        if let Some(messages) = (!is_help_key).then(|| screen.capture(input, wizard)).flatten() {
            return messages;
        }
        let Some(action) = action else { return Vec::new() };
        let messages = screen.act(action, wizard);
        match action {
            _ if !messages.is_empty() => return messages,
            Action::Next => return vec![Message::Next],
            Action::Back => return vec![Message::Back],
            Action::Quit => return vec![Message::Quit],
            Action::Help => self.help = Some(Help::default()),
            Action::Move(motion) => return screen.shift(motion, wizard),
            _ => {}
        }
        Vec::new()
    }

    pub fn draw(&mut self, wizard: &Wizard, frame: &mut Frame) {
        if chrome::is_too_small(frame) {
            return;
        }
        let bindings = self.bindings(wizard);
        let screen = self.screens[wizard.step as usize].as_mut();
        let refusal = wizard.refusal.as_ref().filter(|_| wizard.dialog.is_none() && !screen.shows_refusal(wizard));
        let status = match (refusal, wizard.activity()) {
            (Some(problem), _) => widgets::problem_lines(problem, frame.area().width.saturating_sub(2)),
            (_, Some(activity)) => vec![widgets::line(activity, theme::ACCENT)],
            _ => Vec::new(),
        };
        let shown = if self.help.is_some() { Help::BINDINGS } else { &bindings };
        let body =
            chrome::draw(frame, chrome::breadcrumb(wizard, frame.area().width), screen.title(wizard), status, shown);
        screen.draw(wizard, frame, body);
        if wizard.dialog.is_some() {
            self.dialog.draw(wizard, frame, body);
        }
        if let Some(help) = &mut self.help {
            help.draw(wizard, &bindings, frame, body);
        }
    }
}
