//! Takes over the terminal, and gives it back whatever happens.

use std::io::{self, BufWriter, Stderr};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver, Sender};

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEventKind};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

use super::{Input, theme};
use crate::worker::{Signal, on_signal};

pub enum Happening<T> {
    Input(Input),
    Resize,
    Work(T),
    Signal(Signal),
}

pub struct Terminal<T> {
    /// Its own drop panics on a terminal that has gone.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stderr>>>>,
    sender: Sender<Happening<T>>,
    receiver: Receiver<Happening<T>>,
    colour: bool,
}

fn restore() {
    // There is nobody left to tell if this fails.
    let _ = execute!(io::stderr(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    let _ = disable_raw_mode();
}

impl<T: Send + 'static> Terminal<T> {
    pub fn open() -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let stop = sender.clone();
        on_signal(move |signal| drop(stop.send(Happening::Signal(signal))))?;
        let (report, own_thread) = (std::panic::take_hook(), std::thread::current().id());
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == own_thread {
                restore();
                report(panic);
            }
        }));
        let screen = ManuallyDrop::new(ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
            32 << 10,
            io::stderr(),
        )))?);
        let colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let terminal = Self { screen, sender: sender.clone(), receiver, colour };
        enable_raw_mode()?;
        execute!(io::stderr(), EnterAlternateScreen, EnableBracketedPaste)?;
        std::thread::spawn(move || read_input(&sender));
        Ok(terminal)
    }

    pub fn sender(&self) -> impl Fn(T) + Send + Sync + use<T> {
        let sender = self.sender.clone();
        move |work| drop(sender.send(Happening::Work(work)))
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let paint = |frame: &mut Frame| {
            draw(frame);
            if !self.colour {
                theme::remove_colour(frame.buffer_mut());
            }
        };
        self.screen.draw(paint).map(drop)
    }

    /// Waits for something to happen, and takes all that has, so that a burst is drawn once.
    pub fn wait(&self) -> impl Iterator<Item = Happening<T>> {
        self.receiver.iter().take(1).chain(self.receiver.try_iter().take(200))
    }
}

fn read_input<T>(sender: &Sender<Happening<T>>) {
    loop {
        let happening = match event::read() {
            Ok(Event::Key(key)) if key.kind != KeyEventKind::Release => Happening::Input(Input::Key(key)),
            Ok(Event::Paste(text)) => Happening::Input(Input::Paste(text)),
            Ok(Event::Resize(..)) => Happening::Resize,
            Ok(_) => continue,
            Err(_) => return drop(sender.send(Happening::Signal(Signal::Hangup))),
        };
        if sender.send(happening).is_err() {
            return;
        }
    }
}

impl<T> Drop for Terminal<T> {
    fn drop(&mut self) {
        // After a panic the hook has done it, and doing it again would wipe the message.
        if !std::thread::panicking() {
            restore();
        }
    }
}
