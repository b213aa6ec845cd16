//! Whole databases on a server: a snapshot to read, a site to build on, and a source to drop.

use super::catalog::Database;
use super::provider::{ServerProvider, lacks_database, lobby};
use super::site::ServerSite;
use super::{Driver, Link, Login};
use crate::catalog::{CHECKPOINTS, Holds, Inventory, Object, ObjectKind};
use crate::connect::{Databases, Endpoint, Ground, Groundwork, Role, Seized, Site, Snapshot, Source};
use crate::data::{Cancel, Result};
use crate::sql::Definitions;

impl Database {
    fn inventory(&mut self) -> Result<Inventory> {
        let mut found = self.driver.objects().inventory(self.link.as_mut(), &self.about)?;
        let is_own = |object: &Object| object.kind == ObjectKind::Table && object.name == CHECKPOINTS;
        let mut hidden: Vec<String> =
            found.objects.extract_if(.., |object| is_own(object)).map(|object| object.id).collect();
        while let Some(owner) = hidden.pop() {
            hidden.extend(found.objects.extract_if(.., |part| part.owner.as_ref() == Some(&owner)).map(|part| part.id));
        }
        Ok(Inventory { product: self.about.text(0).to_owned(), home: self.home().to_owned(), ..found })
    }
}

fn open(driver: &'static dyn Driver, login: &Login, role: Role, cancel: &Cancel) -> Result<Database> {
    let mut database = Database::new(driver, login.clone().connect(driver, role, cancel)?)?;
    database.require_database().map(|()| database)
}

impl Databases for ServerProvider {
    fn definitions(&self) -> &'static dyn Definitions {
        self.0
    }

    fn snapshot(&self, endpoint: &Endpoint, readers: usize, cancel: &Cancel) -> Result<Snapshot> {
        let (driver, mut login) = (self.0, Login::new(self.0, endpoint)?);
        let mut first = open(driver, &login, Role::Source, cancel)
            .map_err(|problem| self.with_choices(problem, endpoint, cancel))?;
        let mut connect = || login.connect(driver, Role::Source, cancel);
        let (links, caveat) = driver.objects().snapshot(first.link.as_mut(), readers - 1, &mut connect)?;
        let inventory = first.inventory()?;
        let others: Vec<Database> = links.into_iter().map(|link| first.on(link)).collect();
        let reader = |mut database: Database| {
            database.link.wire().holds_snapshot = true;
            Box::new(database) as Box<dyn Source>
        };
        Ok(Snapshot { inventory, readers: [first].into_iter().chain(others).map(reader).collect(), caveat })
    }

    fn ground(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Ground> {
        let mut login = Login::new(self.0, endpoint)?;
        let name = login.address.database.clone();
        match open(self.0, &login, Role::Destination, cancel) {
            Ok(mut database) => Ok(Ground { exists: true, inventory: database.inventory()? }),
            Err(problem) if lacks_database(&problem) && !name.is_empty() => {
                let mut outside = lobby(self.0, &mut login, Role::Destination, cancel)?;
                let listed = outside.link.fetch(outside.link.catalog().databases, &[])?;
                if listed.iter().any(|record| record.text(0) == name) {
                    return Err(problem.fix("Ask for the right to use it."));
                }
                let found = self.0.objects().outside(outside.link.as_mut(), &outside.about, &name)?;
                Ok(Ground {
                    exists: false,
                    inventory: Inventory { product: outside.about.text(0).to_owned(), ..found },
                })
            }
            Err(problem) => Err(problem),
        }
    }

    fn rights_for(&self, work: &Groundwork) -> Vec<&'static str> {
        let first = if work.ground.exists { Inventory::CREATE_OBJECTS } else { Inventory::CREATE_DATABASE };
        let more = if work.clears.is_empty() { &[] } else { self.0.objects().rights_to_clear() };
        [&[first], more].concat()
    }

    fn site(&self, endpoint: &Endpoint, work: &Groundwork, cancel: &Cancel) -> Result<Option<Box<dyn Site>>> {
        let login = Login::new(self.0, endpoint)?;
        let Some(siting) = self.0.objects().siting(&login.address.database, work) else { return Ok(None) };
        Ok(Some(Box::new(ServerSite::prepare(self.0, login, siting, !work.ground.exists, cancel)?)))
    }

    fn seize(&self, endpoint: &Endpoint, known: &Inventory, cancel: &Cancel) -> Result<Box<dyn Seized>> {
        let login = Login::new(self.0, endpoint)?;
        let mut database = open(self.0, &login, Role::Destination, cancel)?;
        let stores =
            known.objects.iter().filter(|object| object.table().is_some_and(|table| table.rows != Holds::None));
        let quoted = |table: &Object| {
            database.quoted(if table.schema.is_empty() { database.home() } else { &table.schema }, &table.name)
        };
        let tables: Vec<(&Object, String)> = stores.map(|table| (table, quoted(table))).collect();
        self.0.objects().lock(database.link.as_mut(), &tables)?;
        Ok(Box::new(SeizedDatabase {
            database,
            login,
            tables: tables.into_iter().map(|(_, quoted)| quoted).collect(),
            cancel: cancel.clone(),
        }))
    }
}

struct SeizedDatabase {
    database: Database,
    login: Login,
    tables: Vec<String>,
    cancel: Cancel,
}

impl Seized for SeizedDatabase {
    fn source(&mut self) -> &mut dyn Source {
        &mut self.database
    }

    /// On a connection of its own, since one that has locked tables may be kept from everything else.
    fn inventory(&mut self) -> Result<Inventory> {
        open(self.database.driver, &self.login, Role::Source, &self.cancel)?.inventory()
    }

    fn drop_database(self: Box<Self>) -> Result<()> {
        let Self { database: Database { driver, mut link, about, .. }, mut login, tables, cancel } = *self;
        let mut outside = lobby(driver, &mut login, Role::Destination, &cancel)?;
        // From here on, cutting it off would leave the outcome unknown.
        for link in [&mut link, &mut outside.link] {
            Link::wire(link.as_mut()).cancel = Cancel::default();
        }
        driver.objects().retire(link, outside.link.as_mut(), about.text(1), &tables)
    }
}
