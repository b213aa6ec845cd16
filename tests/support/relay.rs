//! A way to a server on this machine that breaks once, after so many bytes.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

type Fault = Option<(usize, Box<dyn FnOnce() + Send>)>;

/// The URL by way of the relay. `at_break` is called just before the connection that is in use is cut.
pub fn breaking(url: &str, after_bytes: usize, at_break: impl FnOnce() + Send + 'static) -> String {
    let (login, rest) = url.rsplit_once('@').unwrap();
    let (server, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.replace("localhost", "127.0.0.1"));
    let relayed = format!("{login}@127.0.0.1:{}/{database}", listener.local_addr().unwrap().port());
    let fault: Arc<Mutex<Fault>> = Arc::new(Mutex::new(Some((after_bytes, Box::new(at_break)))));
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(&server) else { continue };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (from, to, fault) = (from.try_clone().unwrap(), to.try_clone().unwrap(), Arc::clone(&fault));
                std::thread::spawn(move || pass(from, to, &fault));
            }
        }
    });
    relayed
}

fn pass(mut from: TcpStream, mut to: TcpStream, fault: &Mutex<Fault>) {
    let mut buffer = [0; 8192];
    let _ = to.set_nodelay(true);
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        let due = fault.lock().unwrap().take_if(|(left, _)| {
            *left = left.saturating_sub(count);
            *left == 0
        });
        if due.map(|(_, at_break)| at_break()).is_some() || to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    [from, to].iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
}
