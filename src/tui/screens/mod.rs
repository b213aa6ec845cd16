mod checklist;
mod columns;
mod findings;
mod format;
mod locate;
mod mend;
mod preview;
mod query;
mod review;
mod run;
mod start;
mod tables;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;

use super::keys::{Action, Binding, Input, Motion};
use super::theme;
use super::widgets::{self, Grid};
use crate::data::show;
use crate::wizard::{Message, Place, Wizard};

pub trait Screen {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding>;

    /// Takes an input before the bindings do, as a field does while the user types.
    fn capture(&mut self, _input: &Input, _wizard: &Wizard) -> Option<Vec<Message>> {
        None
    }

    /// With no messages, Enter and Esc have their usual meaning.
    fn act(&mut self, _action: Action, _wizard: &Wizard) -> Vec<Message> {
        Vec::new()
    }

    fn shift(&mut self, _motion: Motion, _wizard: &Wizard) -> Vec<Message> {
        Vec::new()
    }

    /// Its left and right parts.
    fn title(&self, wizard: &Wizard) -> (String, String) {
        (wizard.step.question().to_owned(), String::new())
    }

    /// Whether the reason for a refusal is on this screen already, next to its cause.
    fn shows_refusal(&self, _wizard: &Wizard) -> bool {
        false
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect);
}

/// In the order of the steps.
pub fn all() -> Vec<Box<dyn Screen>> {
    vec![
        Box::<start::Start>::default(),
        Box::new(locate::Locate::new(Place::Package)),
        Box::new(locate::Locate::new(Place::Source)),
        Box::<format::Format>::default(),
        Box::new(locate::Locate::new(Place::Destination)),
        Box::<tables::Tables>::default(),
        Box::<columns::Columns>::default(),
        Box::<preview::Preview>::default(),
        Box::<checklist::Checklist>::default(),
        Box::<checklist::Checklist>::default(),
        Box::<checklist::Checklist>::default(),
        Box::<review::Review>::default(),
        Box::<run::Run>::default(),
        Box::<mend::Mend>::default(),
    ]
}

/// The current table's first rows, or why there are none.
fn draw_peek(wizard: &Wizard, frame: &mut Frame, area: Rect) {
    let fault = wizard.table().and_then(|table| table.fault());
    let notes = wizard.glance.iter().flat_map(|glance| &glance.notes).take(1);
    let remarks: Vec<_> = match fault {
        Some(problem) => widgets::problem_lines(problem, area.width),
        None => notes.map(|note| widgets::line(&show::clip(note, area.width.into()), theme::WARNING)).collect(),
    };
    let (grid, below) = widgets::split_bottom(area, remarks.len());
    match &wizard.glance {
        Some(glance) if glance.columns.is_empty() => {
            frame.render_widget(widgets::line("It is empty.", theme::FAINT), grid)
        }
        Some(glance) => Grid::peek(glance, frame, grid),
        None if fault.is_none() => frame.render_widget(widgets::line("Reading…", theme::FAINT), grid),
        None => return frame.render_widget(Paragraph::new(remarks), area),
    }
    frame.render_widget(Paragraph::new(remarks), below);
}

fn peek_shows_refusal(wizard: &Wizard) -> bool {
    wizard.table().and_then(|table| table.fault()) == wizard.refusal.as_ref()
}

/// For screens that show one chosen table at a time.
fn switch_table(action: Action, wizard: &Wizard) -> Vec<Message> {
    let next = match action {
        Action::NextTable => wizard.chosen().find(|at| *at > wizard.current).or(wizard.chosen().next()),
        Action::PreviousTable => wizard.chosen().rfind(|at| *at < wizard.current).or(wizard.chosen().next_back()),
        _ => None,
    };
    next.map(Message::FocusTable).into_iter().collect()
}

fn has_several(wizard: &Wizard) -> bool {
    wizard.chosen().nth(1).is_some()
}

fn table_title(wizard: &Wizard) -> (String, String) {
    let place = wizard.chosen().position(|at| at == wizard.current).filter(|_| has_several(wizard));
    let place = place.map(|at| format!("{}/{}  ", at + 1, wizard.chosen().count())).unwrap_or_default();
    (place + &wizard.route(), wizard.size())
}
