use std::collections::VecDeque;

use crossterm::event::KeyCode;
use ratatui::Frame;

use super::dialog::DialogView;
use super::help::Help;
use super::keys::{self, Action, Binding, Input};
use super::screens::{self, Screen};
use super::{chrome, theme, widgets};
use crate::wizard::{Dialog, Effect, FormId, Message, Step, Wizard};

/// What only the screen needs to remember: cursors, scrolling and text being typed.
pub struct App {
    /// By step.
    screens: Vec<Box<dyn Screen>>,
    dialog: DialogView,
    help: Option<Help>,
    /// Keys typed ahead, for a screen that is not there yet.
    held: VecDeque<Input>,
}

impl Default for App {
    fn default() -> Self {
        Self { screens: screens::all(), dialog: DialogView::default(), help: None, held: VecDeque::new() }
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
        if bindings.iter().all(|binding| binding.label != keys::HELP.label) {
            bindings.push(keys::HELP);
        }
        bindings
    }

    fn is_between_screens(wizard: &Wizard) -> bool {
        let lacks_columns =
            wizard.step == Step::Columns && wizard.dialog.is_none() && wizard.plan().is_none() && wizard.is_loading();
        !wizard.is_running() && (wizard.is_waiting() || lacks_columns)
    }

    pub fn handle(&mut self, input: &Input, wizard: &Wizard) -> Vec<Message> {
        if input.is_control('c') || input.code() == Some(KeyCode::Esc) {
            self.held.clear();
        } else if !self.held.is_empty() || (Self::is_between_screens(wizard) && input.code() != Some(KeyCode::Enter)) {
            self.held.push_back(input.clone());
            return Vec::new();
        }
        self.dispatch(input, wizard)
    }

    /// Gives the wizard these messages, and then those of any keys that were waiting for it.
    pub fn deliver(&mut self, messages: Vec<Message>, wizard: &mut Wizard, perform: &mut dyn FnMut(Vec<Effect>)) {
        let mut next = Some(messages);
        while let Some(messages) = next {
            messages.into_iter().for_each(|message| perform(wizard.update(message)));
            next = self.release(wizard);
        }
    }

    /// Plays the next key that was typed ahead, if its screen has come. None is given to a question or an error.
    fn release(&mut self, wizard: &Wizard) -> Option<Vec<Message>> {
        if wizard.refusal.is_some()
            || wizard.step == Step::Run
            || matches!(wizard.dialog, Some(Dialog::Question(_) | Dialog::Confirm(_) | Dialog::Form(FormId::Password)))
        {
            self.held.clear();
        }
        let input = self.held.pop_front_if(|_| !Self::is_between_screens(wizard))?;
        Some(self.dispatch(&input, wizard))
    }

    fn dispatch(&mut self, input: &Input, wizard: &Wizard) -> Vec<Message> {
        if input.is_control('c') {
            return vec![if wizard.is_running() { Message::CancelRun } else { Message::Quit }];
        }
        if let Some(help) = &mut self.help {
            self.help = help.stays_open(input).then_some(*help);
            return Vec::new();
        }
        let action = Binding::find(&self.bindings(wizard), input);
        let screen = self.active(wizard);
        let is_help_key = input.code() == Some(KeyCode::F(1));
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
            _ => wizard
                .news
                .iter()
                .filter(|_| wizard.step != Step::Start)
                .flat_map(|news| widgets::wrapped(news, theme::WARNING, frame.area().width.saturating_sub(2)))
                .collect(),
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
