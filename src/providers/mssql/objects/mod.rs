//! Whole databases. Babelfish has most of the catalog's views, and where it differs that is said.

mod code;
mod keys;
mod principals;
mod tables;

use std::collections::{HashMap, HashSet};

use super::{LEXICON, SqlServer};
use crate::catalog::{Inventory, Object, ObjectKind};
use crate::connect::Groundwork;
use crate::data::{Problem, Result};
use crate::server::objects::{Connect, Joined, Objects, Siting, rights, rights_query};
use crate::server::{Link, Record};
use crate::sql::{Dialect, mentions};

const IS_OWNER: &str = "IS_SRVROLEMEMBER('sysadmin') = 1 OR IS_MEMBER('db_owner') = 1";
const OTHER_SESSIONS: &str = "SELECT 1 FROM sys.sysprocesses WHERE dbid = DB_ID() AND spid <> @@SPID AND spid > 50";
const SERVER_RIGHTS: [(&str, &str); 2] = [
    (
        Inventory::CREATE_DATABASE,
        "IS_SRVROLEMEMBER('sysadmin') = 1 OR HAS_PERMS_BY_NAME(NULL, NULL, 'CREATE ANY DATABASE') = 1",
    ),
    (
        Inventory::CREATE_LOGINS,
        "IS_SRVROLEMEMBER('sysadmin') = 1 OR HAS_PERMS_BY_NAME(NULL, NULL, 'ALTER ANY LOGIN') = 1",
    ),
];

/// The catalog being read, and the objects so far.
struct Reading<'a> {
    link: &'a mut dyn Link,
    is_babelfish: bool,
    major_version: u32,
    home: &'a str,
    collation: String,
    objects: Vec<Object>,
    /// By object_id: the place in `objects`, and the columns' names by column_id.
    known: HashMap<String, (usize, HashMap<String, String>)>,
    view_columns: HashMap<String, HashMap<String, String>>,
    /// The object_id of each partitioned table.
    placed: HashSet<String>,
}

impl Reading<'_> {
    fn ask(&mut self, sql: &str) -> Result<Vec<Record>> {
        self.link.fetch(sql, &[])
    }

    fn object(&self, id: String, kind: ObjectKind, schema: &str, name: &str) -> Object {
        let own = if schema.eq_ignore_ascii_case(self.home) { "" } else { schema };
        Object {
            schema: own.to_owned(),
            needs: vec![format!("schema:{}", schema.to_lowercase())],
            ..Object::new(id, kind, name)
        }
    }

    fn schema<'b>(&'b self, object: &'b Object) -> &'b str {
        if object.schema.is_empty() { self.home } else { &object.schema }
    }

    fn quoted(&self, object: &Object) -> String {
        format!("{}.{}", SqlServer.quote(self.schema(object)), SqlServer.quote(&object.name))
    }

    /// With its quoted name.
    fn find(&self, object_id: &str) -> Option<(Object, String)> {
        let Object { id, kind, schema, name, .. } = &self.objects[self.known.get(object_id)?.0];
        let object = Object { schema: schema.clone(), ..Object::new(id, *kind, name) };
        Some((object.clone(), self.quoted(&object)))
    }

    fn column(&self, object_id: &str, column_id: &str) -> Option<String> {
        self.known.get(object_id)?.1.get(column_id).cloned()
    }

    fn add(&mut self, object_id: &str, object: Object) {
        self.known.entry(object_id.to_owned()).or_default().0 = self.objects.len();
        self.objects.push(object);
    }
}

fn reading<'a>(link: &'a mut dyn Link, about: &'a Record) -> Reading<'a> {
    let major_version =
        about.text(0).rsplit(' ').next().and_then(|version| version.split('.').next()?.parse().ok()).unwrap_or(0);
    let (collation, objects, known, view_columns, placed) = Default::default();
    Reading {
        link,
        is_babelfish: about.text(0) == "Babelfish",
        major_version,
        home: about.text(2),
        collation,
        objects,
        known,
        view_columns,
        placed,
    }
}

impl Objects for SqlServer {
    /// A snapshot is one connection's own.
    fn snapshot(&self, first: &mut dyn Link, more: usize, connect: Connect) -> Result<Joined> {
        if !first
            .fetch("SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1", &[])?
            .is_empty()
        {
            // It is taken at the first look at a table.
            first.run("SET TRANSACTION ISOLATION LEVEL SNAPSHOT")?;
            return first.begin().map(|()| (Vec::new(), None));
        }
        let caveat = "The source does not allow snapshots, so its tables are read at different moments, and what is written meanwhile may be \
            copied in part or make a key fail. Stop its writers, or turn ALLOW_SNAPSHOT_ISOLATION on.";
        Ok(((0..more).map_while(|_| connect().ok()).collect(), Some(caveat.to_owned())))
    }

    fn inventory(&self, link: &mut dyn Link, about: &Record) -> Result<Inventory> {
        const SEES_ALL: &str = "the right to see every definition";
        let may =
            |permission: &str| format!("{IS_OWNER} OR HAS_PERMS_BY_NAME(DB_NAME(), 'DATABASE', '{permission}') = 1");
        let (create, see, control) = (may("CREATE TABLE"), may("VIEW DEFINITION"), may("CONTROL"));
        let alone = format!("NOT EXISTS ({OTHER_SESSIONS} AND COALESCE(program_name, '') NOT LIKE 'rowferry%')");
        let drop = format!("({control}) AND DB_NAME() NOT IN ('master', 'model', 'msdb', 'tempdb')");
        let own = [
            (Inventory::CREATE_OBJECTS, create.as_str()),
            (SEES_ALL, &see),
            (Inventory::DROP_OBJECTS, &control),
            (Inventory::DROP_DATABASE, &drop),
            (Inventory::ALONE, &alone),
        ];
        let rights = rights(link.fetch(&rights_query(&[&SERVER_RIGHTS[..], &own].concat()), &[])?);

        let mut reading = reading(link, about);
        reading.collation = reading
            .ask("SELECT collation_name FROM sys.databases WHERE name = DB_NAME()")?
            .pop()
            .unwrap_or_default()
            .text(0)
            .to_owned();
        reading.schemas_and_types()?;
        reading.tables()?;
        reading.code()?;
        reading.keys()?;
        reading.the_rest()?;
        reading.logins()?;
        reading.users()?;
        let Reading { mut objects, is_babelfish, collation, .. } = reading;
        let unseen = Object::new("unseen", ObjectKind::Other, "any objects that are hidden")
            .kept_back("without VIEW DEFINITION, this login cannot tell whether there are more");
        objects.extend((!rights.iter().any(|right| right == SEES_ALL)).then_some(unseen));
        mentions::link(&mut objects, LEXICON, about.text(2));
        let options = if is_babelfish { String::new() } else { format!(" COLLATE {collation}") };
        Ok(Inventory { objects, options, rights, ..Inventory::default() })
    }

    fn outside(&self, lobby: &mut dyn Link, about: &Record, _: &str) -> Result<Inventory> {
        let rights = rights(lobby.fetch(&rights_query(&SERVER_RIGHTS), &[])?);
        let mut reading = reading(lobby, about);
        reading.logins()?;
        Ok(Inventory { home: "dbo".to_owned(), objects: reading.objects, rights, ..Inventory::default() })
    }

    /// A database that is renamed keeps the names of its files, so one that holds objects is changed in a transaction.
    fn siting(&self, database: &str, work: &Groundwork) -> Option<Siting> {
        let (quoted, is_babelfish) = (self.quote(database), work.ground.inventory.product == "Babelfish");
        let create = (
            format!("CREATE DATABASE {quoted}{}", if is_babelfish { "" } else { work.options }),
            Some(format!("DROP DATABASE {quoted}")),
        );
        (!work.ground.exists || work.is_empty())
            .then(|| Siting { prepare: Vec::from_iter((!work.ground.exists).then_some(create)), ..Siting::default() })
    }

    fn lock(&self, link: &mut dyn Link, tables: &[(&Object, String)]) -> Result<()> {
        link.run("SET LOCK_TIMEOUT 10000")?;
        link.begin()?;
        tables.iter().try_for_each(|(_, quoted)| {
            link.run(&format!("SELECT TOP (1) 0 FROM {quoted} WITH (TABLOCK, HOLDLOCK)")).map(drop)
        })
    }

    /// The server drops no database that another session is in.
    fn retire(&self, mut locked: Box<dyn Link>, _: &mut dyn Link, database: &str, _: &[String]) -> Result<()> {
        // This run's own connections may take a moment to go.
        for _ in 0..40 {
            if locked.fetch(OTHER_SESSIONS, &[])?.is_empty() {
                return locked
                    .run(&format!("COMMIT TRANSACTION; USE master; DROP DATABASE {}", self.quote(database)))
                    .map(drop);
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        Err(Problem::source("another session is connected to it")
            .fix("End that session, make sure that it changed nothing, and drop the database."))
    }
}
