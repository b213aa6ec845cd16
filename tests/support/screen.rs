//! The full-screen wizard with its real workers, drawn into memory.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use rowferry::connect::Registry;
use rowferry::data::Cancel;
use rowferry::engine::Sources;
use rowferry::tui::{App, Input};
use rowferry::wizard::{Launch, Message, Wizard};
use rowferry::worker::{self, Worker};
use unicode_width::UnicodeWidthStr;

use super::Folder;

pub struct Screen {
    pub wizard: Wizard,
    pub size: (u16, u16),
    app: App,
    worker: Worker,
    answers: mpsc::Receiver<Message>,
}

impl Screen {
    pub fn open(folder: &Folder, ends: &str) -> Self {
        Self::with_registry(rowferry::providers::registry(), folder, ends)
    }

    pub fn with_registry(registry: Registry, folder: &Folder, ends: &str) -> Self {
        let mut ends = ends.split_whitespace().map(str::to_owned);
        Self::launch(registry, folder, Launch { source: ends.next(), destination: ends.next(), ..Launch::default() })
    }

    pub fn edit(folder: &Folder, package: &str) -> Self {
        let sources = Sources::new(rowferry::providers::registry());
        let package = worker::reopen(&folder.path(package), &sources, &Cancel::default()).unwrap();
        Self::launch(sources.registry, folder, Launch { package: Some(package), ..Launch::default() })
    }

    fn launch(registry: Registry, folder: &Folder, launch: Launch) -> Self {
        let (sender, answers) = mpsc::channel();
        let (wizard, effects) = Wizard::new(registry.clone(), folder.root().to_owned(), launch);
        let mut worker = Worker::new(Arc::new(Sources::new(registry)), move |message| drop(sender.send(message)));
        worker.perform(effects);
        let mut screen = Self { wizard, size: (80, 24), app: App::default(), worker, answers };
        screen.settle();
        screen
    }

    fn settle(&mut self) {
        while !self.wizard.is_idle() {
            let message = self.answers.recv_timeout(Duration::from_secs(120)).expect("a worker should answer");
            self.app.deliver(vec![message], &mut self.wizard, &mut |effects| self.worker.perform(effects));
        }
        self.text();
    }

    pub fn input(&mut self, input: &Input) {
        let messages = self.app.handle(input, &self.wizard);
        self.app.deliver(messages, &mut self.wizard, &mut |effects| self.worker.perform(effects));
    }

    /// Presses keys without waiting for the wizard, as a fast typist does. `<Enter>` and the like name special keys.
    pub fn type_ahead(&mut self, keys: &str) -> &mut Self {
        parse(keys).iter().for_each(|input| self.input(input));
        self.settle();
        self
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        for input in parse(keys) {
            self.input(&input);
            self.settle();
        }
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.input(&Input::Paste(text.to_owned()));
        self.settle();
        self
    }

    pub fn text(&mut self) -> String {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| self.app.draw(&self.wizard, frame)).unwrap();
        let line = |cells: &[ratatui::buffer::Cell]| {
            let mut line = String::new();
            for (at, cell) in cells.iter().enumerate() {
                // The cell after a wide character is hidden by it.
                if at == 0 || cells[at - 1].symbol().width() < 2 {
                    line += cell.symbol();
                }
            }
            line.trim_end().to_owned() + "\n"
        };
        terminal.backend().buffer().content.chunks(self.size.0.max(1).into()).map(line).collect()
    }

    #[track_caller]
    pub fn shows(&mut self, parts: &[&str]) -> &mut Self {
        let text = self.text();
        for part in parts {
            assert!(text.contains(part), "no {part:?} on:\n{text}");
        }
        self
    }
}

pub fn parse(keys: &str) -> Vec<Input> {
    let key = |code, modifiers| Input::Key(KeyEvent::new(code, modifiers));
    let (mut inputs, mut rest) = (Vec::new(), keys);
    while let Some(first) = rest.chars().next() {
        let named = rest
            .strip_prefix('<')
            .and_then(|after| after.split_once('>'))
            .filter(|(name, _)| name.starts_with(char::is_uppercase));
        let Some((name, after)) = named else {
            inputs.push(key(KeyCode::Char(first), KeyModifiers::NONE));
            rest = &rest[first.len_utf8()..];
            continue;
        };
        let (name, times) = name.split_once('*').map_or((name, 1), |(name, times)| (name, times.parse().unwrap()));
        let (code, modifiers) = match name {
            "Enter" => (KeyCode::Enter, KeyModifiers::NONE),
            "Esc" => (KeyCode::Esc, KeyModifiers::NONE),
            "Tab" => (KeyCode::Tab, KeyModifiers::NONE),
            "BackTab" => (KeyCode::BackTab, KeyModifiers::SHIFT),
            "Up" => (KeyCode::Up, KeyModifiers::NONE),
            "Down" => (KeyCode::Down, KeyModifiers::NONE),
            "Left" => (KeyCode::Left, KeyModifiers::NONE),
            "Right" => (KeyCode::Right, KeyModifiers::NONE),
            "End" => (KeyCode::End, KeyModifiers::NONE),
            "Backspace" => (KeyCode::Backspace, KeyModifiers::NONE),
            "F1" => (KeyCode::F(1), KeyModifiers::NONE),
            "F5" => (KeyCode::F(5), KeyModifiers::NONE),
            "Clear" => (KeyCode::Char('u'), KeyModifiers::CONTROL),
            other => panic!("no key is called {other}"),
        };
        inputs.extend(std::iter::repeat_n(key(code, modifiers), times));
        rest = after;
    }
    inputs
}
