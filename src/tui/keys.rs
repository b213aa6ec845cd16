//! The key map as data. The same bindings dispatch keys, fill the key bar and fill the help.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Debug)]
pub enum Input {
    Key(KeyEvent),
    Paste(String),
}

impl Input {
    /// The key, unless Ctrl or Alt is held with it.
    pub fn code(&self) -> Option<KeyCode> {
        match self {
            Self::Key(key) if !key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => Some(key.code),
            _ => None,
        }
    }

    pub fn is_control(&self, letter: char) -> bool {
        matches!(self, Self::Key(key) if key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char(letter))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Home,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move(Motion),
    Next,
    Back,
    Help,
    Quit,
    Complete,
    Test,
    SwitchPane,
    Toggle,
    ToggleAll,
    Filter,
    Query,
    Edit,
    Build,
    Load,
    Transform,
    Key,
    Nullable,
    Add,
    TableSettings,
    Sql,
    NextTable,
    PreviousTable,
    Inspect,
    Compare,
    Findings,
    SetAside,
    Widen,
    Retype,
    Cut,
    Run,
    Save,
    SaveAndRun,
}

#[derive(Clone, Copy)]
pub struct Binding {
    keys: &'static [(KeyCode, Action)],
    pub shown: &'static str,
    pub label: &'static str,
}

impl Binding {
    pub const fn new(shown: &'static str, label: &'static str, keys: &'static [(KeyCode, Action)]) -> Self {
        Self { keys, shown, label }
    }

    pub const fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub fn find(bindings: &[Self], input: &Input) -> Option<Action> {
        let code = input.code()?;
        bindings.iter().flat_map(|binding| binding.keys).find(|(key, _)| *key == code).map(|(_, action)| *action)
    }
}

/// A binding for one letter.
macro_rules! letter {
    ($letter:literal, $label:expr, $action:ident) => {
        Binding::new(concat!($letter), $label, &[(crossterm::event::KeyCode::Char($letter), Action::$action)])
    };
}
pub(super) use letter;

const fn motion(key: KeyCode, motion: Motion) -> (KeyCode, Action) {
    (key, Action::Move(motion))
}

const MOTIONS: &[(KeyCode, Action)] = &[
    motion(KeyCode::Up, Motion::Up),
    motion(KeyCode::Down, Motion::Down),
    motion(KeyCode::Left, Motion::Left),
    motion(KeyCode::Right, Motion::Right),
    motion(KeyCode::PageUp, Motion::PageUp),
    motion(KeyCode::PageDown, Motion::PageDown),
    motion(KeyCode::Home, Motion::Home),
    motion(KeyCode::End, Motion::End),
];

pub const MOVE: Binding = Binding::new("↑↓", "move", MOTIONS);
pub const ROAM: Binding = Binding::new("↑↓←→", "move", MOTIONS);
pub const CHANGE: Binding = Binding::new("←→", "or type to change", &[]);
pub const NEXT: Binding = Binding::new("Enter", "next", &[(KeyCode::Enter, Action::Next)]);
pub const BACK: Binding = Binding::new("Esc", "back", &[(KeyCode::Esc, Action::Back)]);
pub const HELP: Binding =
    Binding::new("?", "help", &[(KeyCode::Char('?'), Action::Help), (KeyCode::F(1), Action::Help)]);
pub const HELP_BY_F1: Binding = Binding::new("F1", "help", &[(KeyCode::F(1), Action::Help)]);
pub const QUIT: Binding = letter!('q', "quit", Quit);
pub const TOGGLE: Binding = Binding::new("space", "", &[(KeyCode::Char(' '), Action::Toggle)]);
pub const OTHER_TABLE: Binding =
    Binding::new("Tab", "next table", &[(KeyCode::Tab, Action::NextTable), (KeyCode::BackTab, Action::PreviousTable)]);
