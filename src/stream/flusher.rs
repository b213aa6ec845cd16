use std::fs::File;
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

const EVERY: Duration = Duration::from_millis(60);

/// Sends a growing file to disk in the background, so that the sync at the end has little left to wait for.
pub struct Flusher(Option<(Sender<()>, JoinHandle<io::Result<()>>)>);

impl Flusher {
    pub fn start(file: &File) -> io::Result<Self> {
        let (file, (running, stopped)) = (file.try_clone()?, mpsc::channel());
        let flush = move || {
            while stopped.recv_timeout(EVERY) == Err(RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            Ok(())
        };
        Ok(Self(Some((running, std::thread::spawn(flush)))))
    }

    /// The system reports a failed write only once, so one that was seen here must be passed on.
    pub fn stop(&mut self) -> io::Result<()> {
        let Some((running, thread)) = self.0.take() else { return Ok(()) };
        drop(running);
        thread.join().expect("flushing does not panic")
    }
}
