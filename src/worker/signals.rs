use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

static HAS_HUNG_UP: AtomicBool = AtomicBool::new(false);

/// Whether nobody is left to read what the program says.
pub fn has_hung_up() -> bool {
    HAS_HUNG_UP.load(Ordering::Relaxed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Stop,
    /// The terminal has gone. A run goes on to its end, as it would under nohup.
    Hangup,
}

/// Calls `hear` on a thread of its own for each signal.
#[cfg(unix)]
pub fn on_signal(mut hear: impl FnMut(Signal) + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
    // A file past the user's limit of size then fails its write, instead of ending the program.
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ])?;
    std::thread::spawn(move || {
        for signal in signals.forever().filter(|signal| *signal != SIGXFSZ) {
            HAS_HUNG_UP.fetch_or(signal == SIGHUP, Ordering::Relaxed);
            hear(if signal == SIGHUP { Signal::Hangup } else { Signal::Stop });
        }
    });
    Ok(())
}

#[cfg(not(unix))]
pub fn on_signal(mut hear: impl FnMut(Signal) + Send + 'static) -> io::Result<()> {
    let raised = std::sync::Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, raised.clone())?;
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(std::time::Duration::from_millis(100));
            if raised.swap(false, Ordering::Relaxed) {
                hear(Signal::Stop);
            }
        }
    });
    Ok(())
}
