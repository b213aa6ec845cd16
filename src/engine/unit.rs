use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Sources, guarded};
use crate::connect::{Endpoint, Role, Session};
use crate::data::{Cancel, Problem, Result};
use crate::store::Mark;
use crate::stream::Location;

type Shared = Arc<Mutex<Box<dyn Session>>>;

type Check = Box<dyn FnOnce(&mut dyn Session, &Sources) -> Result<()> + Send>;

/// Hears how far a commit has come.
pub trait Witness {
    /// Nothing shows yet, and little can fail any more.
    fn staged(&mut self) {}

    fn published(&mut self, _endpoint: &Endpoint) {}
}

impl Witness for () {}

/// A unit of work: sessions that are published together or not at all. It may span steps and tables.
/// Dropping it aborts.
pub struct Unit {
    pub cancel: Cancel,
    /// The steps that have done their work in it.
    pub marks: Mutex<Vec<(usize, Mark)>>,
    sessions: Mutex<Vec<(Endpoint, Shared)>>,
    checks: Mutex<Vec<(Location, Check)>>,
}

/// A step that panicked has failed, and its unit is about to be aborted, so a poisoned lock is still usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Unit {
    pub fn new(parent: &Cancel) -> Self {
        Self { cancel: parent.child(), marks: Mutex::default(), sessions: Mutex::default(), checks: Mutex::default() }
    }

    pub fn held(&self, location: &Location) -> Option<Shared> {
        let sessions = lock(&self.sessions);
        sessions.iter().find(|(held, _)| held.location.is_same(location)).map(|(_, session)| Arc::clone(session))
    }

    /// The session on a destination, begun on first use.
    pub fn session(&self, endpoint: &Endpoint) -> Result<Shared> {
        if let Some(session) = self.held(&endpoint.location) {
            return Ok(session);
        }
        let begun =
            crate::files::begin(endpoint, &self.cancel).map_err(|p| p.about(endpoint.label(Role::Destination)))?;
        let session = Arc::new(Mutex::new(begun));
        lock(&self.sessions).push((endpoint.clone(), Arc::clone(&session)));
        Ok(session)
    }

    pub fn check_when_staged(&self, location: &Location, check: Check) {
        lock(&self.checks).push((location.clone(), check));
    }

    /// Stages every session, and only then publishes each.
    pub fn commit(&self, sources: &Sources, witness: &mut dyn Witness) -> Result<()> {
        let sessions = std::mem::take(&mut *lock(&self.sessions));
        let at = |endpoint: &Endpoint, problem: Problem| problem.about(endpoint.label(Role::Destination));
        for (endpoint, session) in &sessions {
            guarded(|| lock(session).stage()).map_err(|problem| at(endpoint, problem))?;
            for (_, check) in lock(&self.checks).extract_if(.., |(location, _)| location.is_same(&endpoint.location)) {
                guarded(|| check(lock(session).as_mut(), sources))?;
            }
        }
        self.cancel.check()?;
        witness.staged();
        for (endpoint, session) in sessions {
            let session = Arc::into_inner(session).expect("no step runs during a commit");
            session
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner)
                .publish()
                .map_err(|problem| at(&endpoint, problem))?;
            witness.published(&endpoint);
        }
        Ok(())
    }

    pub fn abort(&self) {
        lock(&self.sessions).clear();
        lock(&self.checks).clear();
        lock(&self.marks).clear();
    }
}
