//! Runs a driver's futures on the calling thread, until they end or the work is cancelled.

use std::future::Future;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use crate::connect::Role;
use crate::data::{Cancel, Kind, Problem, Result};

const CANCEL_CHECK: Duration = Duration::from_millis(25);
/// A silent connection is probed after this long, so that one that was cut is noticed and a firewall keeps one open.
pub const KEEPALIVE: Duration = Duration::from_secs(30);
const FAREWELL: Duration = Duration::from_millis(700);

/// Each connection has a runtime of its own, so its sockets close when it is dropped and no thread runs while it is idle.
pub struct Wire {
    runtime: Option<Runtime>,
    pub role: Role,
    pub cancel: Cancel,
    /// A request was left unfinished, so the server may still be at it and the connection is of no more use.
    pub abandoned: bool,
    /// A source's transaction outlasts each read.
    pub holds_snapshot: bool,
}

impl Wire {
    pub fn new(role: Role, cancel: &Cancel) -> Result<Self> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(|error| Problem::io(Kind::Usage, &error))?;
        Ok(Self { runtime: Some(runtime), role, cancel: cancel.clone(), abandoned: false, holds_snapshot: false })
    }

    pub fn kind(&self) -> Kind {
        if self.role == Role::Source { Kind::Source } else { Kind::Destination }
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is there until the drop")
    }

    pub fn wait<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.cancel.check()?;
        if self.abandoned {
            return Err(lost(self.kind(), "an earlier request was cut off"));
        }
        let cancelled = async {
            while !self.cancel.is_cancelled() {
                tokio::time::sleep(CANCEL_CHECK).await;
            }
        };
        let result = self.runtime().block_on(async {
            tokio::select! {
                biased;
                result = work => result,
                () = cancelled => Err(Problem::cancelled()),
            }
        });
        self.abandoned |= result.as_ref().is_err_and(|problem| problem.kind == Kind::Cancelled);
        result
    }

    /// For the last words of a connection that is being dropped. They are not waited for long.
    pub fn briefly(&self, work: impl Future) {
        self.at_most(FAREWELL, work);
    }

    pub fn at_most(&self, time: Duration, work: impl Future) {
        // Whether it ended in time or not, the connection closes next.
        let _ = self.runtime().block_on(async { tokio::time::timeout(time, work).await });
    }
}

pub fn lost(kind: Kind, why: impl std::fmt::Display) -> Problem {
    Problem::new(kind, format!("the connection was lost: {why}"))
        .fix("Check the server and the network, and try again.")
        .transient_if(true)
}

impl Drop for Wire {
    /// A name that is still being looked up must not hold up the drop.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
