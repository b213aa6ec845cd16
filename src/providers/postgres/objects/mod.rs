//! Whole databases.

mod inventory;

use std::time::Duration;

use super::Postgres;
use super::read::TEXT_FORMS;
use crate::catalog::{Inventory, Object};
use crate::connect::Groundwork;
use crate::data::{Problem, Result};
use crate::server::objects::{Connect, Joined, Objects, Siting, rights, rights_query};
use crate::server::{Link, Record, hidden_name};
use crate::sql::Dialect;

/// A new database can take this one's name, and nothing of it but its objects would be lost.
const MAY_SWAP: &str = "the right to swap the database";
const THIS_LOGIN: &str = "FROM pg_catalog.pg_roles WHERE rolname = current_user";
const IS_ALONE: &str = "NOT EXISTS (SELECT FROM pg_catalog.pg_stat_activity
    WHERE datname = current_database() AND usesysid IS NOT NULL AND application_name <> current_setting('application_name'))";
const BEGIN_READING: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
const SETTINGS: &str = "SET LOCAL synchronize_seqscans = off; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0";

fn server_rights(link: &mut dyn Link, more: &[(&str, &str)]) -> Result<Vec<String>> {
    let [superuser, databases, logins] = ["rolsuper", "rolsuper OR rolcreatedb", "rolsuper OR rolcreaterole"]
        .map(|flag| format!("(SELECT {flag} {THIS_LOGIN})"));
    let own = [
        ("a superuser", superuser.as_str()),
        (Inventory::CREATE_DATABASE, &databases),
        (Inventory::CREATE_LOGINS, &logins),
    ];
    let extensions = format!(
        "SELECT DISTINCT format('the extension %s on the server, and the right to create it', name) FROM pg_catalog.pg_available_extension_versions v
        WHERE {superuser} OR NOT superuser OR (to_jsonb(v) ->> 'trusted')::boolean"
    );
    link.fetch(&format!("{} UNION ALL {extensions}", rights_query(&[&own, more].concat())), &[]).map(rights)
}

impl Objects for Postgres {
    fn snapshot(&self, first: &mut dyn Link, more: usize, connect: Connect) -> Result<Joined> {
        // TRUNCATE, and an ALTER that rewrites a table, would empty it for a snapshot that was taken before.
        let readable = "SELECT string_agg('ONLY ' || oid::regclass, ', ') FROM pg_catalog.pg_class
            WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't' AND has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(oid, 'SELECT')";
        let tables = first.fetch(readable, &[])?.pop().unwrap_or_default();
        let lock = tables.get(0).map(|tables| format!("LOCK TABLE {tables} IN ACCESS SHARE MODE;")).unwrap_or_default();
        let shared = first
            .fetch(&format!("{BEGIN_READING}; {SETTINGS}; {TEXT_FORMS}; {lock} SELECT pg_export_snapshot()"), &[])?
            .pop()
            .unwrap_or_default();
        // Another reader could wait for ever behind a statement that waits for the first.
        let join = format!(
            "{BEGIN_READING}; SET TRANSACTION SNAPSHOT {}; {SETTINGS}; SET LOCAL lock_timeout = '60s'; {TEXT_FORMS}",
            self.text_literal(shared.text(0))
        );
        let joined = |_| connect().and_then(|mut link| link.run(&join).map(|_| link)).ok();
        Ok(((0..more).map_while(joined).collect(), None))
    }

    fn inventory(&self, link: &mut dyn Link, about: &Record) -> Result<Inventory> {
        let options = "SELECT concat(format(' TEMPLATE template0 ENCODING %L LC_COLLATE %L LC_CTYPE %L', pg_encoding_to_char(encoding), datcollate, datctype),
                CASE j ->> 'datlocprovider' WHEN 'i' THEN ' LOCALE_PROVIDER icu ICU_LOCALE ' WHEN 'b' THEN ' LOCALE_PROVIDER builtin BUILTIN_LOCALE ' END
                || quote_literal(COALESCE(j ->> 'datlocale', j ->> 'daticulocale')))
            FROM pg_catalog.pg_database d, to_jsonb(d) j WHERE datname = current_database()";
        let this = "FROM pg_catalog.pg_database d WHERE datname = current_database()";
        let may_swap = format!(
            "{IS_ALONE} AND (SELECT rolsuper OR rolcreatedb {THIS_LOGIN}) AND (SELECT pg_get_userbyid(datdba) = current_user AND datacl IS NULL AND datconnlimit = -1
                AND datname <> 'postgres' AND NOT datistemplate AND dattablespace = 1663 AND shobj_description(oid, 'pg_database') IS NULL
                AND NOT EXISTS (SELECT FROM pg_catalog.pg_db_role_setting WHERE setdatabase = d.oid) {this})"
        );
        let more = [
            (
                Inventory::CREATE_OBJECTS,
                "has_schema_privilege(COALESCE(current_schema(), 'pg_catalog'), 'CREATE') AND NOT pg_is_in_recovery()",
            ),
            (
                Inventory::DROP_OBJECTS,
                "NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid >= 16384 AND relpersistence <> 't' AND NOT pg_has_role(relowner, 'USAGE'))",
            ),
            (
                Inventory::DROP_DATABASE,
                &format!(
                    "(SELECT pg_has_role(datdba, 'USAGE') AND NOT datistemplate AND datname <> 'postgres' {this})"
                ),
            ),
            (Inventory::ALONE, IS_ALONE),
            (MAY_SWAP, &may_swap),
        ];
        Ok(Inventory {
            objects: inventory::objects(link, about.text(2))?,
            options: link.fetch(options, &[])?.pop().unwrap_or_default().text(0).to_owned(),
            rights: server_rights(link, &more)?,
            ..Inventory::default()
        })
    }

    fn outside(&self, lobby: &mut dyn Link, _: &Record, _: &str) -> Result<Inventory> {
        Ok(Inventory {
            home: "public".to_owned(),
            objects: inventory::roles(lobby)?,
            rights: server_rights(lobby, &[])?,
            ..Inventory::default()
        })
    }

    fn siting(&self, database: &str, work: &Groundwork) -> Option<Siting> {
        let [new, old] = ["new", "old"].map(|age| hidden_name(age, database));
        let claim = Some(format!("SELECT pg_try_advisory_lock(hashtext('{new}'))"));
        if work.is_empty() {
            return Some(Siting { claim, ..Siting::default() });
        } else if work.ground.exists && !(work.is_whole && work.ground.inventory.grants(MAY_SWAP)) {
            return None;
        }
        let ([drop_new, drop_old], database) =
            ([&new, &old].map(|name| format!("DROP DATABASE IF EXISTS {name}")), self.quote(database));
        let retire =
            if work.ground.exists { format!("ALTER DATABASE {database} RENAME TO {old}; ") } else { String::new() };
        Some(Siting {
            claim,
            prepare: vec![
                (drop_old.clone(), None),
                (drop_new.clone(), None),
                (format!("CREATE DATABASE {new}{}", work.options), Some(drop_new)),
            ],
            publish: Some(format!("{retire}ALTER DATABASE {new} RENAME TO {database}")),
            tidy: Vec::from_iter(work.ground.exists.then_some((old, drop_old))),
            stage: Some(new),
            swap: Vec::new(),
        })
    }

    fn lock(&self, link: &mut dyn Link, tables: &[(&Object, String)]) -> Result<()> {
        let locks: String =
            tables.iter().map(|(_, quoted)| format!("LOCK TABLE ONLY {quoted} IN SHARE MODE;")).collect();
        link.begin()?;
        link.run(&format!("SET LOCAL lock_timeout = '10s'; SET LOCAL statement_timeout = 0; {locks}")).map(drop)
    }

    fn retire(&self, mut locked: Box<dyn Link>, lobby: &mut dyn Link, database: &str, _: &[String]) -> Result<()> {
        let (quoted, own) =
            (self.quote(database), locked.fetch("SELECT pg_backend_pid()", &[])?.pop().unwrap_or_default());
        let others =
            "SELECT 'x' FROM pg_catalog.pg_stat_activity WHERE datname = ? AND usesysid IS NOT NULL AND pid::text <> ?";
        lobby.run(&format!("ALTER DATABASE {quoted} ALLOW_CONNECTIONS false"))?;
        let mut work = || {
            // This run's own connections may take a moment to go.
            for _ in 0..40 {
                if lobby.fetch(others, &[database, own.text(0)])?.is_empty() {
                    return Ok(());
                }
                std::thread::sleep(Duration::from_millis(50));
            }
            Err(Problem::source("another session is connected to it")
                .fix("End that session, make sure that it changed nothing, and drop the database."))
        };
        let dropped = work().and_then(|()| {
            drop(locked);
            lobby.run(&format!("DROP DATABASE {quoted}")).map(drop)
        });
        dropped
            .or_else(|problem| lobby.run(&format!("ALTER DATABASE {quoted} ALLOW_CONNECTIONS true")).and(Err(problem)))
    }
}
