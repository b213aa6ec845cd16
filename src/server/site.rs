//! Carries out a [`Siting`].

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::catalog::Database;
use super::objects::{Siting, Undoable};
use super::provider::lobby;
use super::session::ServerSession;
use super::{Driver, Link, Login};
use crate::catalog::Phase;
use crate::connect::{Role, Session, Site, Undo};
use crate::data::{Cancel, Problem, Result};

/// A server needs a moment to notice that a connection has closed.
const ATTEMPTS: u64 = 5;

pub struct ServerSite {
    driver: &'static dyn Driver,
    login: Login,
    siting: Siting,
    /// It holds the claim. Nothing cancels it, since it also has to clear up.
    lobby: Mutex<Database>,
    /// Whether the database that is built in goes as a whole if the run fails.
    is_disposable: bool,
    prepared: Vec<String>,
    swapped: Option<Vec<String>>,
}

/// Runs statements until one fails, noting how to undo each.
fn run_all(link: &mut dyn Link, statements: &[Undoable], undoing: &mut Vec<String>) -> Result<()> {
    statements.iter().try_for_each(|(sql, undo)| link.run(sql).map(|_| undoing.extend(undo.clone())))
}

fn insist(link: &mut dyn Link, sql: &str) -> Result<()> {
    let mut attempt = |number: u64| {
        std::thread::sleep(Duration::from_millis(number * 100));
        link.run(sql).map(drop)
    };
    (1..ATTEMPTS).fold(attempt(0), |result, number| result.or_else(|_| attempt(number)))
}

impl ServerSite {
    pub fn prepare(
        driver: &'static dyn Driver,
        login: Login,
        siting: Siting,
        is_new: bool,
        cancel: &Cancel,
    ) -> Result<Self> {
        // Where nothing has to be done from outside, the login may not be allowed there.
        let mut outside = match siting.prepare.is_empty() {
            true => Database::new(driver, login.clone().connect(driver, Role::Destination, cancel)?)?,
            false => lobby(driver, &mut login.clone(), Role::Destination, cancel)?,
        };
        outside.link.wire().cancel = Cancel::default();
        if let Some(claim) = &siting.claim
            && !outside.link.fetch(claim, &[])?.first().is_some_and(|record| record.flag(0))
        {
            return Err(
                Problem::destination("another run is copying into this database").fix("Let it finish, then try again.")
            );
        }
        let is_disposable = is_new || siting.stage.is_some();
        let mut site = Self {
            driver,
            login,
            siting,
            lobby: Mutex::new(outside),
            is_disposable,
            prepared: Vec::new(),
            swapped: None,
        };
        let link = site.lobby.get_mut().unwrap_or_else(PoisonError::into_inner).link.as_mut();
        match run_all(link, &site.siting.prepare, &mut site.prepared) {
            Ok(()) => Ok(site),
            Err(problem) => Err(problem.showing(site.abandon(&[]))),
        }
    }

    fn lobby(&mut self) -> &mut dyn Link {
        self.lobby.get_mut().unwrap_or_else(PoisonError::into_inner).link.as_mut()
    }

    fn connect(&self, cancel: &Cancel) -> Result<Box<dyn Link>> {
        let stage = self.siting.stage.as_ref().filter(|_| self.swapped.is_none());
        let mut login = stage.map_or(self.login.clone(), |stage| self.login.with_database(stage));
        let mut link = login.connect(self.driver, Role::Destination, cancel)?;
        self.driver.habits().preamble.iter().try_for_each(|sql| link.run(sql).map(drop)).map(|()| link)
    }

    fn undo_inside(&mut self, done: &[Undo]) -> Result<()> {
        let is_needed = |phase: Phase| {
            phase != Phase::Server && (!self.is_disposable || (phase == Phase::Last && self.swapped.is_some()))
        };
        let made: Vec<&String> = done.iter().rev().filter(|(phase, _)| is_needed(*phase)).map(|(_, sql)| sql).collect();
        if made.is_empty() && self.swapped.is_none() {
            return Ok(());
        }
        let mut link = self.connect(&Cancel::default())?;
        // Some were never committed. What does remain is found by the engine's look afterwards.
        made.into_iter().for_each(|sql| drop(link.run(sql)));
        let swapped = self.swapped.iter().flatten().rev();
        let failures: Vec<Problem> = swapped.filter_map(|sql| link.run(sql).err()).collect();
        failures.into_iter().next().map_or(Ok(()), Err)
    }
}

impl Site for ServerSite {
    fn open(&self, cancel: &Cancel) -> Result<Box<dyn Session>> {
        Ok(Box::new(ServerSession::begin(Database::new(self.driver, self.connect(cancel)?)?, None)?))
    }

    fn turn(&mut self) -> Result<bool> {
        if self.siting.swap.is_empty() {
            return Ok(false);
        }
        self.swapped = Some(Vec::new());
        let mut link = self.connect(&Cancel::default())?;
        run_all(link.as_mut(), &self.siting.swap, self.swapped.get_or_insert_default()).map(|()| true)
    }

    fn publish(&mut self) -> Result<Vec<String>> {
        let Siting { publish, tidy, .. } = self.siting.clone();
        publish.iter().try_for_each(|sql| self.lobby().run(sql).map(drop))?;
        let remains = |(name, sql): &(String, String)| {
            insist(self.lobby(), sql).err().map(|problem| {
                format!("The database {name} is no longer needed, but could not be dropped: {}.", problem.message)
            })
        };
        Ok(tidy.iter().filter_map(remains).collect())
    }

    fn abandon(&mut self, done: &[Undo]) -> Vec<String> {
        if let Err(problem) = self.undo_inside(done) {
            let names: Vec<&str> = self.siting.tidy.iter().map(|(name, _)| name.as_str()).collect();
            let kept = if names.is_empty() {
                String::new()
            } else {
                format!(" Look for its tables in {}.", names.join(" and "))
            };
            return vec![format!("It could not be put back: {}.{kept}", problem.message)];
        }
        let logins = done.iter().rev().filter(|(phase, _)| *phase == Phase::Server).map(|(_, sql)| sql.clone());
        let statements: Vec<String> = self.prepared.drain(..).rev().chain(logins).collect();
        let failure = |sql: String| {
            insist(self.lobby(), &sql)
                .err()
                .map(|problem| format!("{sql} is still to be run, since {}.", problem.message))
        };
        statements.into_iter().filter_map(failure).collect()
    }
}
