//! Whole databases.

mod accounts;
mod code;
mod tables;

use self::accounts::Privileges;
use super::{LEXICON, MySql};
use crate::catalog::{Inventory, Object, ObjectKind, Phase};
use crate::connect::Groundwork;
use crate::data::{Problem, Result, show};
use crate::server::objects::{Connect, Joined, Objects, Siting, Undoable};
use crate::server::{Link, Record, hidden_name};
use crate::sql::tokens::{Token, replaced};
use crate::sql::{Dialect, mentions};

const NO_SUCH_TABLE: &str = "1146";
const BEGIN_READING: &str =
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT SNAPSHOT";

/// The answer to SHOW CREATE.
struct Shown(Record);

impl Shown {
    /// Nothing if the server refuses.
    fn ask(link: &mut dyn Link, noun: &str, name: &str) -> Result<Option<Self>> {
        match link.fetch(&format!("SHOW CREATE {noun} {}", MySql.quote(name)), &[]) {
            Err(problem) if problem.code.is_some() => Ok(None),
            answer => Ok(answer?.pop().map(Self)),
        }
    }
}

/// The SQL without this database's name before other names.
fn unqualified(sql: &str, database: &str) -> String {
    let tokens = LEXICON.tokens(sql);
    let qualifiers =
        tokens.windows(2).filter(|pair| pair[0].0.name() == Some(database) && pair[1].0 == Token::Symbol('.'));
    replaced(sql, &qualifiers.map(|pair| (pair[0].1.start..pair[1].1.end, String::new())).collect::<Vec<_>>())
}

fn lock_tables<'a>(quoted: impl Iterator<Item = &'a str>, how: &str) -> Option<String> {
    Some(quoted.map(|table| format!("{table} {how}")).collect::<Vec<_>>().join(", "))
        .filter(|list| !list.is_empty())
        .map(|list| format!("LOCK TABLES {list}"))
}

impl Objects for MySql {
    /// Connections see the same moment only if nobody writes while they begin.
    fn snapshot(&self, first: &mut dyn Link, more: usize, connect: Connect) -> Result<Joined> {
        let sql = "SELECT TABLE_NAME, COALESCE(e.TRANSACTIONS, 'YES') = 'YES' FROM information_schema.TABLES t LEFT JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE
            WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')";
        let tables = first.fetch(sql, &[])?;
        let quoted: Vec<String> = tables.iter().map(|table| self.quote(table.text(0))).collect();
        let wanted = if more > 0 && tables.len() > 1 { more + 1 } else { 0 };
        let mut links: Vec<Box<dyn Link>> = (0..wanted).map_while(|_| connect().ok()).collect();
        let lock = lock_tables(quoted.iter().map(String::as_str), "READ").unwrap_or_default();
        let gate =
            links.pop().and_then(|mut gate| gate.run(&format!("SET lock_wait_timeout = 1; {lock}")).ok().map(|_| gate));
        if gate.is_none() {
            links.clear();
        }
        first.run(BEGIN_READING)?;
        links.iter_mut().try_for_each(|link| link.run(BEGIN_READING).map(drop))?;
        gate.into_iter().try_for_each(|mut gate| gate.run("UNLOCK TABLES").map(drop))?;
        let unsafe_tables: Vec<&str> =
            tables.iter().filter(|table| !table.flag(1)).map(|table| table.text(0)).collect();
        let caveat = format!(
            "The engine of {} has no snapshots, so what is written there during the copy may be copied in part.",
            show::list(&unsafe_tables, "and")
        );
        Ok((links, (!unsafe_tables.is_empty()).then_some(caveat)))
    }

    fn inventory(&self, link: &mut dyn Link, about: &Record) -> Result<Inventory> {
        let database = about.text(1);
        link.run(
            "SET @rowferry_own_mode = @@sql_mode, sql_mode = '', sql_quote_show_create = 1, time_zone = '+00:00'",
        )?;
        let privileges = Privileges::ask(link)?;
        let mut objects = [
            tables::tables(link, database)?,
            code::code(link, database)?,
            accounts::accounts(link, database, &privileges)?,
        ]
        .concat();
        link.run("SET sql_mode = @rowferry_own_mode, time_zone = DEFAULT")?;
        // The catalog leaves out, without a word, what a login has no rights on.
        for (privilege, unseen) in
            [("SELECT", "tables, views and routines"), ("TRIGGER", "triggers"), ("EVENT", "events")]
        {
            let why =
                format!("without {privilege} on the whole database, this login cannot tell whether there are more");
            objects.extend((!privileges.has(privilege, database)).then(|| {
                Object::new(unseen, ObjectKind::Other, format!("any {unseen} that are hidden")).kept_back(why)
            }));
        }
        let ids: std::collections::HashSet<String> = objects.iter().map(|object| object.id.clone()).collect();
        // A grant outlasts its table.
        objects.retain(|object| object.owner.as_ref().is_none_or(|owner| ids.contains(owner)));
        mentions::link(&mut objects, LEXICON, database);
        let options = link.fetch(
            "SELECT CONCAT(' CHARACTER SET ', @@character_set_database, ' COLLATE ', @@collation_database)",
            &[],
        )?;
        let options = options.first().map(|record| record.text(0).to_owned()).unwrap_or_default();
        Ok(Inventory { objects, options, rights: privileges.rights(link, database)?, ..Inventory::default() })
    }

    fn outside(&self, lobby: &mut dyn Link, _: &Record, database: &str) -> Result<Inventory> {
        let privileges = Privileges::ask(lobby)?;
        Ok(Inventory {
            objects: accounts::accounts(lobby, database, &privileges)?,
            rights: privileges.rights(lobby, database)?,
            ..Inventory::default()
        })
    }

    /// No transaction covers DDL, but one RENAME moves any number of tables at once.
    fn siting(&self, database: &str, work: &Groundwork) -> Option<Siting> {
        let ([new, old], quoted) = (["new", "old"].map(|age| hidden_name(age, database)), self.quote(database));
        let claim = Some(format!("SELECT GET_LOCK('{new}', 1)"));
        let create = |name: &str| -> Undoable {
            (format!("CREATE DATABASE {name}{}", work.options), Some(format!("DROP DATABASE {name}")))
        };
        if work.clears.is_empty() {
            return Some(Siting {
                claim,
                prepare: Vec::from_iter((!work.ground.exists).then(|| create(&quoted))),
                ..Siting::default()
            });
        }
        let afresh = |name: &String| [(format!("DROP DATABASE IF EXISTS {name}"), None), create(name)];
        let is_store = |object: &&Object| {
            object.owner.is_none() && matches!(object.kind, ObjectKind::Table | ObjectKind::Sequence)
        };
        let retired = work
            .clears
            .iter()
            .filter(is_store)
            .map(|table| [&quoted, &old].map(|place| format!("{place}.{}", self.quote(&table.name))));
        let moves: Vec<[String; 2]> = retired
            .chain(work.stores.iter().map(|name| [&new, &quoted].map(|place| format!("{place}.{}", self.quote(name)))))
            .collect();
        let rename = |moves: Vec<String>| format!("SET lock_wait_timeout = 60; RENAME TABLE {}", moves.join(", "));
        let forth = rename(moves.iter().map(|[from, to]| format!("{from} TO {to}")).collect());
        let back = rename(moves.iter().rev().map(|[from, to]| format!("{to} TO {from}")).collect());
        // A table with a trigger cannot leave its database, and views and routines cannot at all.
        let is_code = |object: &&Object| object.phase == Phase::Last && object.kind != ObjectKind::Permission;
        let code = work
            .clears
            .iter()
            .rev()
            .filter(is_code)
            .filter_map(|object| Some((object.drop.clone()?, Some(object.create.join("\n;\n")))));
        Some(Siting {
            claim,
            prepare: [afresh(&new), afresh(&old)].concat(),
            swap: code
                .chain([if moves.is_empty() { ("DO 0".to_owned(), None) } else { (forth, Some(back)) }])
                .collect(),
            tidy: [&old, &new].map(|name| (name.clone(), format!("DROP DATABASE {name}"))).into(),
            stage: Some(new),
            publish: None,
        })
    }

    fn rights_to_clear(&self) -> &'static [&'static str] {
        &[Inventory::DROP_OBJECTS, accounts::STAGING]
    }

    fn lock(&self, link: &mut dyn Link, tables: &[(&Object, String)]) -> Result<()> {
        let lock = lock_tables(tables.iter().map(|(_, quoted)| quoted.as_str()), "WRITE");
        lock.into_iter().try_for_each(|sql| link.run(&format!("SET lock_wait_timeout = 10; {sql}")).map(drop))
    }

    /// A locked table can be dropped, and a writer that was waiting for it then fails.
    fn retire(&self, mut locked: Box<dyn Link>, _: &mut dyn Link, database: &str, tables: &[String]) -> Result<()> {
        if !tables.is_empty() {
            // MySQL 8 drops them, and then reports that one is missing for a view that reads it.
            match locked.run(&format!("SET foreign_key_checks = 0; DROP TABLE {}", tables.join(", "))) {
                Err(problem) if problem.code.as_deref() != Some(NO_SUCH_TABLE) => return Err(problem),
                _ => locked.run("UNLOCK TABLES")?,
            };
        }
        let half_done = |problem: Problem| problem.fix("Its tables have been dropped. Drop the rest yourself.");
        locked.run(&format!("DROP DATABASE {}", self.quote(database))).map(drop).map_err(half_done)
    }
}
