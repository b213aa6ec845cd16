//! Resolving what was typed, and asking for a password where there is someone to ask.

use std::io::{IsTerminal, stderr, stdin};
use std::path::Path;

use super::args::Pair;
use super::{Context, output};
use crate::connect::{Endpoint, Role};
use crate::data::{Problem, Remedy, Result, show};

const MOST_ATTEMPTS: usize = 3;

pub fn is_attended() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

impl Context {
    /// Without a role, the options of both are allowed.
    pub(super) fn resolve(&self, locator: &str, options: &[Pair], role: Option<Role>) -> Result<Endpoint> {
        let (registry, here) = (&self.sources.registry, Path::new(""));
        let (location, mut stated) = registry.locate(locator, here)?;
        // A saved connection serves as either end.
        if let Ok(provider) = registry.choose(&location, &stated, role) {
            stated = stated.among(&provider.info().options(role));
        }
        registry.resolve(location, &stated.with(&options.iter().cloned().collect()), role, here)
    }

    pub(super) fn reach(&self, locator: &str, options: &[Pair], role: Role) -> Result<Endpoint> {
        let endpoint = self.resolve(locator, options, Some(role))?;
        self.log_in(&endpoint).map(|()| endpoint)
    }

    /// Other failures are left to the work itself, which reports them in their place.
    pub(super) fn log_in(&self, endpoint: &Endpoint) -> Result<()> {
        for attempt in (0..).take_while(|_| endpoint.is_server() && is_attended()) {
            match self.sources.with(endpoint, &self.cancel, |_| Ok(())) {
                Err(problem) if attempt == MOST_ATTEMPTS => return Err(problem),
                Err(problem) if self.ask_password(&problem)? => {}
                Err(problem) if problem.remedy != Some(Remedy::Database) => return Err(problem),
                _ => break,
            }
        }
        Ok(())
    }

    /// Returns whether a password would mend the problem, and has been given.
    pub(super) fn ask_password(&self, problem: &Problem) -> Result<bool> {
        let Some(Remedy::Password(login)) = problem.remedy.as_ref().filter(|_| is_attended()) else { return Ok(false) };
        output::say(&show::sentence(&problem.headline()));
        let password =
            crate::prompt::ask_secret(&format!("Password for {login}:")).map_err(|_| Problem::cancelled())?;
        self.sources.registry.secrets.keep(login, &password);
        Ok(true)
    }
}
