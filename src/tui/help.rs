use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::keys::{self, Action, Binding, Input};
use super::theme;
use super::widgets::{self, Scroll};
use crate::data::show;
use crate::wizard::{Dialog, FormId, Step, Wizard};

#[derive(Clone, Copy, Default)]
pub struct Help {
    scroll: Scroll,
}

fn explanation(wizard: &Wizard) -> &'static str {
    match (&wizard.dialog, wizard.step) {
        (Some(Dialog::Form(FormId::Builder)), _) => {
            "Choose a table, conditions, an order and the columns to show. The query below follows each change, \
             and replaces what was in the editor."
        }
        (Some(Dialog::Form(FormId::Password)), _) => {
            "The password is kept in memory until you quit. A package or a saved connection gets only a reference to \
             an environment variable in its place."
        }
        (Some(Dialog::Form(_)), _) => {
            "Each change takes effect at once. ←→ goes through the usual values; where any value is allowed, type \
             it. Ctrl-U clears a field."
        }
        (Some(Dialog::Question(_)), _) => "The first answer is the safe one: it loses nothing.",
        (Some(Dialog::Confirm(_)), _) => {
            "The run is all or nothing, so a failure or a cancel leaves the data as it is. Once it succeeds, what \
             is listed here is gone."
        }
        (_, Step::Start) => {
            "Enter takes the proposal on each screen and moves on. Esc goes back and loses nothing. Nothing is \
             written before the last step, and Enter alone never destroys anything."
        }
        (_, Step::Package) => {
            "Pick a package to open in the wizard. Opening runs none of its steps, and saving keeps its comments."
        }
        _ if wizard.place().is_some_and(|place| wizard.address(place).is_some()) => {
            "Fill in the form, or paste a URL or an ADO.NET or JDBC string above it. F5 tests the connection. With no \
             database, Enter lists them. What is left empty comes from the server's usual variables and files, and a \
             password that is needed is asked for."
        }
        (_, Step::Source) => {
            "Type or paste a path or a URL, or pick a file. Typing filters the list: a few letters in order are \
             enough. The kind is detected; on the left, choose a server, or a kind of file if its name misleads."
        }
        (_, Step::Format) => {
            "These settings were detected, each for the reason beside it, and the rows below follow any change. A \
             type with ? can be read in two ways; you will be asked which."
        }
        (_, Step::Destination) => {
            "Type a new name or a URL, or pick a file to add to. The ending decides the kind, unless you choose one, \
             or a server, on the left. Nothing is written yet."
        }
        (_, Step::Tables) if wizard.uses_query => {
            "The query's result is copied. On a file or a workbook it is in SQLite's dialect, and each table is \
             named after its file or sheet. A query only reads."
        }
        (_, Step::Tables) => {
            "Choose what to copy. Below are the first rows of the one under the cursor. A query can filter, join \
             or sum instead, also on a file. Between databases, objects also brings foreign keys, defaults, views and code."
        }
        (_, Step::Columns) => {
            "Types come from every row; the evidence is below. k marks a key, n allows or refuses NULL, a adds a \
             constant column, m says what to do if the table exists.\n\
             ✓ safe: every value arrives unchanged\n\
             ! lossy: every row arrives, but a value or its spelling changes\n\
             ✗ impossible: a known row would be refused\n\
             ? the values can be read in two ways\n\
             – not copied"
        }
        (_, Step::Preview) => {
            "The first rows, put through the same conversions as the run, with the source's for comparison. A \
             value that would be refused has a ✗.\n\
             Meanwhile every row is rehearsed against the types and keys of the destination, and nothing is written. Rows \
             that do not fit are listed by cause. A fix becomes part of the package, and the rehearsal starts again."
        }
        (_, Step::Databases) => {
            "Choose one or several. Each is copied whole, under its own name unless you give another. A database that is missing is created and an empty one is used; one that holds objects is refused unless you overwrite it. A move drops the source afterwards."
        }
        (_, Step::Objects) => {
            "Choose by kind or one by one. The options say whether rows are copied, and can write a script instead.\n\
[x] chosen\n\
[-] some are chosen\n\
[+] not chosen, but needed by one that is"
        }
        (_, Step::Logins) => {
            "Logins belong to the server and not to the database. Passwords are copied as hashes, where this login may read them."
        }
        (_, Step::Review) if wizard.transfer.is_some() => {
            "All that will be copied, and each object that cannot be, with the reason. A failed or cancelled run leaves both ends as they were."
        }
        (_, Step::Review) => {
            "All that will happen, in order. A saved package states every column, type and detected setting, so \
             that it reads next month's file in the same way."
        }
        (_, Step::Run) => {
            "Until the run succeeds, the destination stays as it was. Cancelling undoes what has been done. \
             Only a copy in batches keeps those that it has committed, and can be resumed after them."
        }
        (_, Step::Mend) => {
            "Each edit is saved in the file at once. Replaying adds these rows to the table by the same mapping. Those that \
             still do not fit stay in the file, and the others leave it."
        }
    }
}

impl Help {
    pub const BINDINGS: &[Binding] =
        &[keys::MOVE.labelled("scroll"), Binding::new("Esc", "close", &[(KeyCode::Esc, Action::Back)])];

    /// Any key but a motion closes it.
    pub fn stays_open(&mut self, input: &Input) -> bool {
        let Some(Action::Move(motion)) = Binding::find(Self::BINDINGS, input) else { return false };
        self.scroll.shift(motion);
        true
    }

    pub fn draw(&mut self, wizard: &Wizard, bindings: &[Binding], frame: &mut Frame, body: Rect) {
        let width = widgets::popup_width(body);
        let mut lines: Vec<Line> =
            explanation(wizard).lines().flat_map(|text| widgets::wrapped(text, theme::PLAIN, width)).collect();
        lines.push(Line::default());
        let keys: Vec<_> =
            bindings.iter().map(|binding| (binding.shown, binding.label)).chain([("Ctrl-C", "quit")]).collect();
        for pair in keys.chunks(2) {
            let entry = |(key, label): &(&str, &str)| {
                [
                    Span::styled(show::pad(key, 10, false), theme::FOCUS),
                    Span::raw(show::pad(label, usize::from(width / 2).saturating_sub(10), false)),
                ]
            };
            lines.push(Line::from_iter(pair.iter().flat_map(entry)));
        }
        let inner = widgets::popup(frame, body, &format!("Help: {}", wizard.step.name()), lines.len());
        self.scroll.draw(frame, inner, lines.len(), |at| lines[at].clone());
    }
}
