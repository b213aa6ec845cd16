use std::sync::Mutex;

use super::file_query::FileQuery;
use super::guarded;
use crate::connect::options::{FORMAT, PASSWORD};
use crate::connect::{Endpoint, Registry, Role, Source};
use crate::data::{Cancel, Result, names};
use crate::store::Store;
use crate::stream::{Address, Location};

/// Opens sources, and keeps idle ones so that looking at a source and then copying it opens it once.
pub struct Sources {
    pub registry: Registry,
    /// Where runs are recorded, if anywhere.
    pub store: Option<Store>,
    idle: Mutex<Vec<(Endpoint, Box<dyn Source>)>>,
}

const MOST_IDLE: usize = 6;

impl Sources {
    pub fn new(registry: Registry) -> Self {
        Self { registry, store: None, idle: Mutex::default() }
    }

    pub fn with_store(self, store: Option<Store>) -> Self {
        Self { store, ..self }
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
        // A package names a typed password by a reference, and is still the same login.
        let mut login = key.clone();
        login.options.remove(PASSWORD.key);
        let kept = {
            let mut idle = self.idle();
            idle.iter().rposition(|(known, _)| *known == login).map(|at| idle.remove(at).1)
        };
        let lend = || {
            let mut source = kept.map_or_else(|| self.open(&key, cancel), Ok)?;
            source.heed(cancel);
            let result = work(source.as_mut());
            let mut idle = self.idle();
            idle.push((login, source));
            let surplus = idle.len().saturating_sub(MOST_IDLE);
            idle.drain(..surplus);
            result
        };
        guarded(lend).map_err(|problem| problem.about(endpoint.label(Role::Source)))
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        let source = crate::files::open(endpoint, cancel)?;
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

    /// Whether both are one file or one database, which a server may have several addresses for.
    pub fn is_one_place(&self, one: &Endpoint, other: &Endpoint, cancel: &Cancel) -> bool {
        let may_be = |a: &Address, b: &Address| {
            a.scheme == b.scheme
                && (a.database.is_empty() || b.database.is_empty() || names::same(&a.database, &b.database))
        };
        let identity = |endpoint| self.with(endpoint, cancel, |source| source.identity()).ok().flatten();
        let is_other = |member: std::path::PathBuf| other.location.is_same(&Location::File(member));
        one.location.is_same(&other.location)
            || (other.location.has_content() && one.members().is_ok_and(|members| members.into_iter().any(is_other)))
            || (one.location.address().zip(other.location.address()).is_some_and(|(a, b)| may_be(a, b))
                && identity(other).is_some_and(|found| Some(found) == identity(one)))
    }

    /// Closes what is open on a location that is about to change.
    pub fn forget(&self, location: &Location) {
        self.idle().retain(|(known, _)| !known.location.is_same(location));
    }

    /// Closes what is open on any database of a server, or on a file.
    pub fn forget_server(&self, endpoint: &Endpoint) {
        let server = |endpoint: &Endpoint| endpoint.with_database("").location;
        self.idle().retain(|(known, _)| !server(known).is_same(&server(endpoint)));
    }

    /// It never waits for a server to say goodbye.
    pub fn forget_all(&self) {
        let servers: Vec<_> = self.idle().drain(..).filter(|(endpoint, _)| endpoint.is_server()).collect();
        if !servers.is_empty() {
            std::thread::spawn(move || drop(servers));
        }
    }
}
