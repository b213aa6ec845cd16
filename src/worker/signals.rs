use std::io;

/// Calls `stop` on a thread of its own for each signal that asks the program to end.
#[cfg(unix)]
pub fn on_signal(mut stop: impl FnMut() + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::spawn(move || signals.forever().for_each(|_| stop()));
    Ok(())
}

#[cfg(not(unix))]
pub fn on_signal(mut stop: impl FnMut() + Send + 'static) -> io::Result<()> {
    use std::sync::atomic::{AtomicBool, Ordering};
    let raised = std::sync::Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, raised.clone())?;
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(std::time::Duration::from_millis(100));
            if raised.swap(false, Ordering::Relaxed) {
                stop();
            }
        }
    });
    Ok(())
}
