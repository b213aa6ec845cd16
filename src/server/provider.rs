use super::catalog::Database;
use super::session::ServerSession;
use super::source::ServerSource;
use super::{Driver, Login, Tls};
use crate::connect::locator::Pairs;
use crate::connect::options::CREATE_DATABASE;
use crate::connect::{Capabilities, Databases, Endpoint, Mode, Probe, Provider, ProviderInfo, Role, Session, Source};
use crate::data::{Cancel, Problem, Remedy, Result, names, show};
use crate::sql::Dialect;

pub const CAPABILITIES: Capabilities = Capabilities {
    many_tables: true,
    typed: true,
    modes: &[Mode::Create, Mode::Append, Mode::Truncate, Mode::Replace, Mode::Upsert],
    most_rows: None,
    single_writer: false,
    fallback: false,
};

/// The provider for a driver's kind of server.
pub struct ServerProvider(pub &'static dyn Driver);

pub(super) fn lacks_database(problem: &Problem) -> bool {
    problem.remedy == Some(Remedy::Database)
}

/// A connection from which other databases can be listed and created.
pub(super) fn lobby(driver: &'static dyn Driver, login: &mut Login, role: Role, cancel: &Cancel) -> Result<Database> {
    let mut attempt = Err(Problem::usage("the server has no database to start from"));
    for database in driver.lobbies() {
        *login = login.with_database(database);
        attempt = login.connect(driver, role, cancel);
        if !attempt.as_ref().is_err_and(lacks_database) {
            break;
        }
    }
    Database::new(driver, attempt?)
}

/// A database that a session created. It is dropped again unless the session publishes.
pub struct NewDatabase {
    driver: &'static dyn Driver,
    login: Login,
    pub kept: bool,
}

impl NewDatabase {
    fn run(&self, verb: &str, cancel: &Cancel) -> Result<()> {
        let sql = format!("{verb} DATABASE {}", self.driver.quote(&self.login.address.database));
        lobby(self.driver, &mut self.login.clone(), Role::Destination, cancel)?.link.run(&sql).map(drop)
    }
}

impl Drop for NewDatabase {
    fn drop(&mut self) {
        // The session's connection has closed, but the server may need a moment to notice.
        for attempt in (0..5).take_while(|_| !self.kept) {
            std::thread::sleep(std::time::Duration::from_millis(attempt * 100));
            if self.run("DROP", &Cancel::default()).is_ok() {
                return;
            }
        }
    }
}

impl ServerProvider {
    /// Adds the databases that there are to the news that one is missing.
    pub(super) fn with_choices(&self, problem: Problem, endpoint: &Endpoint, cancel: &Cancel) -> Problem {
        let (Some(address), true) = (endpoint.location.address(), lacks_database(&problem)) else { return problem };
        let Ok(Probe { databases, .. }) = self.probe(endpoint, cancel) else { return problem };
        let others = names::suggest(&address.database, databases.iter().map(String::as_str));
        match address.database.as_str() {
            "" => problem
                .reworded("no database is named")
                .fix(format!("End the URL in /DATABASE. There is {}.", show::list(databases, "and"))),
            named if databases.iter().any(|known| known == named) => problem.fix("Ask for the right to use it."),
            _ => problem.fix(format!("{others} As a destination, create_database=true creates it.")),
        }
    }
}

impl Provider for ServerProvider {
    fn info(&self) -> &'static ProviderInfo {
        self.0.info()
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(self.0)
    }

    fn databases(&self) -> Option<&dyn Databases> {
        Some(self)
    }

    fn connection_string(&self, text: &str) -> Option<Result<Pairs>> {
        self.0.connection_string(text)
    }

    fn translate(&self, settings: Pairs) -> Result<Pairs> {
        self.0.translate(settings)
    }

    fn probe(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Probe> {
        let mut login = Login::new(self.0, endpoint)?;
        let (mut database, is_open) = match login.connect(self.0, Role::Source, cancel) {
            Err(problem) if lacks_database(&problem) => (lobby(self.0, &mut login, Role::Source, cancel)?, false),
            link => (Database::new(self.0, link?)?, true),
        };
        let protection = match login.tls {
            Tls::Verify => "encrypted and verified",
            Tls::Trust => "encrypted",
            Tls::Off if login.address.is_socket() => "by a local socket",
            Tls::Off => "not encrypted",
        };
        let listed = database.link.fetch(database.link.catalog().databases, &[])?;
        Ok(Probe {
            summary: format!("{}, {protection}", database.about.text(0)),
            databases: listed.iter().map(|record| record.text(0).to_owned()).collect(),
            database: database.about.get(1).filter(|_| is_open).map(str::to_owned),
        })
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        let opened = ServerSource::open(self.0, Login::new(self.0, endpoint)?, cancel);
        Ok(Box::new(opened.map_err(|problem| self.with_choices(problem, endpoint, cancel))?))
    }

    fn begin(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Session>> {
        let (mut login, mut created) = (Login::new(self.0, endpoint)?, None);
        let mut link = login.connect(self.0, Role::Destination, cancel);
        if link.as_ref().is_err_and(lacks_database) && endpoint.options.flag(&CREATE_DATABASE) {
            let mut new = NewDatabase { driver: self.0, login: login.clone(), kept: true };
            new.run("CREATE", cancel)?;
            new.kept = false;
            (link, created) = (login.connect(self.0, Role::Destination, cancel), Some(new));
        }
        let opened = link
            .and_then(|link| Database::new(self.0, link))
            .and_then(|mut found| found.require_database().map(|()| found));
        let database = opened.map_err(|problem| self.with_choices(problem, endpoint, cancel))?;
        Ok(Box::new(ServerSession::begin(database, created)?))
    }
}
