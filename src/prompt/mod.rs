//! `--plain`: the same wizard as line-by-line prompts. In every list, the first choice is the wizard's proposal.

mod checklist;
mod forms;
mod locator;
mod steps;

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use inquire::{InquireError, Password, Select, Text};

use crate::data::show;
use crate::engine::Sources;
use crate::wizard::{Effect, Line, Message, Tone, Wizard};
use crate::worker::{Worker, on_signal};

type Asked = Result<Vec<Message>, InquireError>;

pub fn run(wizard: &mut Wizard, effects: Vec<Effect>, sources: Arc<Sources>) -> io::Result<()> {
    let (sender, answers) = mpsc::channel();
    let (signals, prompting) = (sender.clone(), Arc::new(AtomicBool::new(false)));
    let is_prompting = Arc::clone(&prompting);
    on_signal(move |signal| {
        // A prompt cannot be interrupted, and while one is open there is nothing to undo.
        if is_prompting.load(Ordering::Relaxed) {
            let _ = crossterm::terminal::disable_raw_mode();
            let _ = crossterm::execute!(io::stderr(), crossterm::event::DisableBracketedPaste, crossterm::cursor::Show);
            std::process::exit(130);
        }
        let _ = signals.send(signal.into());
    })?;
    let mut worker = Worker::new(sources, move |message| drop(sender.send(message)));
    worker.perform(effects);
    let mut progress = steps::RunProgress::default();
    while !wizard.finished {
        let messages = if wizard.is_loading() || steps::needs_every_row(wizard) {
            let message = answers.recv().map_err(io::Error::other)?;
            if let Message::Event(event) = &message {
                progress.show(event);
            }
            vec![message]
        } else if let Ok(message) = answers.try_recv() {
            vec![message]
        } else {
            prompting.store(true, Ordering::Relaxed);
            let asked = steps::ask(wizard);
            prompting.store(false, Ordering::Relaxed);
            match asked {
                Ok(messages) => messages,
                Err(InquireError::OperationCanceled) => vec![Message::Back],
                Err(InquireError::OperationInterrupted) => vec![Message::Quit],
                Err(other) => return Err(io::Error::other(other)),
            }
        };
        messages.into_iter().for_each(|message| worker.perform(wizard.update(message)));
    }
    Ok(())
}

/// Nothing of what is typed is shown.
pub fn ask_secret(question: &str) -> Result<String, InquireError> {
    Password::new(&show::printable(question)).without_confirmation().prompt()
}

pub fn ask_text(question: &str) -> Result<String, InquireError> {
    Text::new(&show::printable(question)).prompt()
}

fn say(text: &str) {
    // If the terminal has gone, the next prompt says so.
    let _ = writeln!(io::stderr(), "{}", show::printable(text));
}

/// Without colour, so a mark or an indent tells each line's tone.
pub fn plain_lines(lines: &[Line]) -> impl Iterator<Item = String> {
    lines.iter().flat_map(|(tone, words)| {
        let indent = match tone {
            Tone::Heading => "",
            Tone::Danger => "✗ ",
            _ => "  ",
        };
        words.join(" ").split('\n').map(|line| format!("{indent}{line}").trim_end().to_owned()).collect::<Vec<_>>()
    })
}

fn say_lines(lines: &[Line]) {
    plain_lines(lines).for_each(|line| say(&line));
}

/// The position of the chosen label.
fn choose(question: &str, labels: impl IntoIterator<Item = String>, start: usize) -> Result<usize, InquireError> {
    let labels = labels.into_iter().map(|label| show::clip(&label, 76)).collect();
    let (question, help) = (show::printable(question), "↑↓ move, type to filter, Enter chooses, Esc goes back");
    Ok(Select::new(&question, labels)
        .with_starting_cursor(start)
        .with_page_size(14)
        .with_help_message(help)
        .raw_prompt()?
        .index)
}

/// Asks which of several things to do.
fn menu(question: &str, mut choices: Vec<(String, Vec<Message>)>) -> Asked {
    let chosen = choose(question, choices.iter().map(|(label, _)| label.clone()), 0)?;
    Ok(choices.swap_remove(chosen).1)
}
