//! The full-screen front end. It draws the wizard's state and turns keys into messages; it does no I/O on data.

mod app;
mod chrome;
mod dialog;
mod help;
mod keys;
mod screens;
mod terminal;
mod theme;
mod viewer;
mod widgets;

use std::io;
use std::sync::Arc;

pub use app::App;
pub use keys::Input;
pub use viewer::view;

use self::terminal::{Happening, Terminal};
use crate::engine::Sources;
use crate::wizard::{Effect, Message, Wizard};
use crate::worker::Worker;

/// Runs the wizard until it is finished. Nothing is drawn unless something has happened.
pub fn run(wizard: &mut Wizard, effects: Vec<Effect>, sources: Arc<Sources>) -> io::Result<()> {
    let mut terminal = Terminal::<Message>::open()?;
    let mut worker = Worker::new(sources, terminal.sender());
    let mut app = App::default();
    worker.perform(effects);
    while !wizard.finished {
        // A terminal that has gone must not end the program before a running copy has ended.
        if terminal.draw(|frame| app.draw(wizard, frame)).is_err() {
            worker.perform(wizard.update(Message::QuitAfterRun));
        }
        if wizard.finished {
            break;
        }
        for happening in terminal.wait() {
            let messages = match happening {
                _ if wizard.finished => break,
                Happening::Input(input) => app.handle(&input, wizard),
                Happening::Work(message) => vec![message],
                Happening::Resize => Vec::new(),
                Happening::Signal(signal) => vec![signal.into()],
            };
            app.deliver(messages, wizard, &mut |effects| worker.perform(effects));
        }
    }
    Ok(())
}
