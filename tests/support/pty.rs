//! The real binary on a pseudo-terminal, with a terminal emulator reading what it draws.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{BINARY, Folder};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Pty {
    pub emulator: vt100::Parser,
    /// Everything that the program has written.
    pub written: Vec<u8>,
    master: Box<dyn MasterPty>,
    keyboard: Box<dyn Write>,
    output: Receiver<Vec<u8>>,
    child: Box<dyn Child>,
}

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().unwrap()
}

impl Pty {
    pub fn start(folder: &Folder, line: &str, environment: &[(&str, &str)]) -> Self {
        let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.args(shlex::split(line).unwrap());
        command.cwd(folder.root());
        command.env_remove("NO_COLOR");
        command.env("TERM", "xterm-256color");
        command.env("TMPDIR", folder.root());
        command.env("ROWFERRY_HOME", folder.path(".rowferry"));
        environment.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = reader.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        let keyboard = pair.master.take_writer().unwrap();
        Self {
            emulator: vt100::Parser::new(cells(24), cells(80), 0),
            written: Vec::new(),
            master: pair.master,
            keyboard,
            output,
            child,
        }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn screen(&self) -> String {
        self.emulator.screen().contents()
    }

    fn receive(&mut self, wait: Duration) -> Result<(), RecvTimeoutError> {
        let bytes = self.output.recv_timeout(wait)?;
        self.emulator.process(&bytes);
        self.written.extend(bytes);
        Ok(())
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !self.screen().contains(text) {
            let received = self.receive(deadline.saturating_duration_since(Instant::now()));
            assert!(received.is_ok(), "no {text:?} on:\n{}", self.screen());
        }
        self
    }

    /// Reads until the program has been silent for a while, and returns how many bytes that was.
    pub fn drain(&mut self) -> usize {
        let before = self.written.len();
        while self.receive(Duration::from_millis(400)).is_ok() {}
        self.written.len() - before
    }

    pub fn resize(&mut self, cols: u16, rows: u16) -> &mut Self {
        self.emulator.screen_mut().set_size(cells(rows), cells(cols));
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        self
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        super::signal(self.child.process_id().unwrap(), name);
        self
    }

    /// Closes the terminal, as a dropped SSH session does, and waits for the program's end after `meanwhile`.
    pub fn exit_code_without_terminal(&mut self, meanwhile: impl FnOnce()) -> u32 {
        self.output = mpsc::channel().1;
        // What is drawn next ends the thread that holds the terminal open.
        self.resize(81, 24).keyboard = Box::new(std::io::sink());
        self.master = native_pty_system().openpty(PtySize::default()).unwrap().master;
        std::thread::sleep(Duration::from_millis(300));
        meanwhile();
        self.child.wait().unwrap().exit_code()
    }

    /// Waits for the end, and checks that the terminal was given back.
    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        loop {
            match self.receive(PATIENCE) {
                Ok(()) => {}
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("it is still running:\n{}", self.screen()),
            }
        }
        let screen = self.emulator.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        let modes = format!("{:?}", self.master.get_termios().unwrap().local_flags);
        assert!(modes.contains("ICANON") && modes.contains("ISIG"), "still in raw mode: {modes}");
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}
