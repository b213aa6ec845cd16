use std::sync::Mutex;

use super::file_query::FileQuery;
use super::guarded;
use crate::connect::options::FORMAT;
use crate::connect::{Endpoint, Registry, Role, Source};
use crate::data::{Cancel, Result};
use crate::stream::Location;

/// Opens sources, and keeps idle ones so that looking at a source and then copying it opens it once.
pub struct Sources {
    pub registry: Registry,
    idle: Mutex<Vec<(Endpoint, Box<dyn Source>)>>,
}

const MOST_IDLE: usize = 4;

impl Sources {
    pub fn new(registry: Registry) -> Self {
        Self { registry, idle: Mutex::default() }
    }

    fn idle(&self) -> std::sync::MutexGuard<'_, Vec<(Endpoint, Box<dyn Source>)>> {
        self.idle.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// Lends a source. Any source can run a query: one without SQL of its own does so in a scratch database.
    pub fn with<T>(
        &self,
        endpoint: &Endpoint,
        cancel: &Cancel,
        work: impl FnOnce(&mut dyn Source) -> Result<T>,
    ) -> Result<T> {
        let key = Endpoint {
            options: endpoint.options.among(&[&[FORMAT], endpoint.info().connect_options].concat()),
            ..endpoint.clone()
        };
        let kept = {
            let mut idle = self.idle();
            idle.iter().rposition(|(known, _)| *known == key).map(|at| idle.remove(at).1)
        };
        let lend = || {
            let mut source = kept.map_or_else(|| self.open(&key, cancel), Ok)?;
            let result = work(source.as_mut());
            let mut idle = self.idle();
            idle.push((key.clone(), source));
            let surplus = idle.len().saturating_sub(MOST_IDLE);
            idle.drain(..surplus);
            result
        };
        guarded(lend).map_err(|problem| problem.about(endpoint.label(Role::Source)))
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        let source = endpoint.provider.open(endpoint, cancel)?;
        Ok(
            match (
                endpoint.provider.dialect(),
                self.registry.scratch_provider().and_then(|provider| provider.scratch()),
            ) {
                (None, Some(scratch)) => Box::new(FileQuery::new(source, scratch)),
                _ => source,
            },
        )
    }

    /// Closes what is open on a location that is about to change.
    pub fn forget(&self, location: &Location) {
        self.idle().retain(|(known, _)| !known.location.is_same(location));
    }

    pub fn forget_all(&self) {
        self.idle().clear();
    }
}
