//! Users and roles, their grants on this database, and what this login may do.

use glob::Pattern;

use super::super::{LEXICON, MySql};
use super::tables;
use crate::catalog::{Inventory, Object, ObjectKind, Phase, Shape};
use crate::data::Result;
use crate::server::{Link, Record, hidden_name};
use crate::sql::Dialect;
use crate::sql::tokens::Token;

pub const DEFINER: &str = "the right to make objects that run as ";
pub const STAGING: &str =
    "the right to create the databases _rowferry_new_… and _rowferry_old_…, through which tables are swapped";

/// For `user@host`, or a role's `name@`.
pub fn id(account: &str) -> String {
    format!("account:{}", account.trim_end_matches('@'))
}

/// A line of SHOW GRANTS that has an ON.
struct Grant<'a> {
    privileges: &'a str,
    /// `FUNCTION ` or the like.
    noun: &'a str,
    /// Nothing for `*`.
    database: Option<String>,
    object: Option<String>,
    is_grantable: bool,
}

impl<'a> Grant<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let tokens = LEXICON.tokens(line);
        let on = tokens.iter().position(|(token, _)| token.is(&["on"]))?;
        let dot = on + tokens[on..].iter().position(|(token, _)| *token == Token::Symbol('.'))?;
        let name = |at: usize| tokens.get(at).and_then(|(token, _)| token.name()).map(str::to_owned);
        Some(Self {
            privileges: line.strip_prefix("GRANT ").map(|_| line["GRANT ".len()..tokens[on].1.start].trim())?,
            noun: line[tokens[on].1.end..tokens[dot - 1].1.start].trim_start(),
            database: name(dot - 1),
            object: name(dot + 1),
            is_grantable: line.contains(" WITH GRANT OPTION"),
        })
    }

    /// A database's name in a grant is a pattern, as for LIKE.
    fn covers(&self, database: &str) -> bool {
        let as_glob = |pattern: &String| {
            Pattern::escape(pattern).replace("\\_", "\0").replace('_', "?").replace('%', "*").replace('\0', "_")
        };
        self.object.is_none()
            && self
                .database
                .as_ref()
                .is_none_or(|pattern| Pattern::new(&as_glob(pattern)).is_ok_and(|found| found.matches(database)))
    }
}

/// The privileges that this login has on whole databases.
pub struct Privileges(Vec<Record>);

impl Privileges {
    pub fn ask(link: &mut dyn Link) -> Result<Self> {
        link.fetch("SHOW GRANTS", &[]).map(Self)
    }

    pub fn has(&self, privilege: &str, database: &str) -> bool {
        let gives = |grant: Grant| {
            grant.covers(database)
                && grant.privileges.split(',').any(|given| [privilege, "ALL PRIVILEGES"].contains(&given.trim()))
        };
        self.0.iter().filter_map(|line| Grant::parse(line.text(0))).any(gives)
    }

    pub fn rights(&self, link: &mut dyn Link, database: &str) -> Result<Vec<String>> {
        let all =
            |privileges: &[&str], database: &str| privileges.iter().all(|privilege| self.has(privilege, database));
        let making = ["CREATE", "INSERT", "SELECT", "ALTER", "DROP"];
        let referring = "SELECT 1 FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE UNIQUE_CONSTRAINT_SCHEMA = ? AND CONSTRAINT_SCHEMA <> ?";
        // No database has an empty name, so only a grant on all of them covers it.
        let conditions = [
            (Inventory::CREATE_DATABASE, all(&making, database)),
            (Inventory::CREATE_OBJECTS, all(&making, database)),
            (Inventory::DROP_OBJECTS, all(&["DROP", "ALTER"], database)),
            (
                Inventory::DROP_DATABASE,
                all(&["DROP", "LOCK TABLES"], database) && link.fetch(referring, &[database; 2])?.is_empty(),
            ),
            (Inventory::CREATE_LOGINS, self.has("CREATE USER", "")),
            (Inventory::ALONE, true),
            (STAGING, ["new", "old"].iter().all(|age| all(&making, &hidden_name(age, database)))),
        ];
        let may_be_anyone =
            ["SUPER", "SET USER", "SET_USER_ID", "SET_ANY_DEFINER"].iter().any(|privilege| self.has(privilege, ""));
        let definers = if may_be_anyone { "*".to_owned() } else { current(link)? };
        Ok(conditions
            .into_iter()
            .filter(|(_, holds)| *holds)
            .map(|(right, _)| right.to_owned())
            .chain([format!("{DEFINER}{definers}")])
            .collect())
    }
}

fn current(link: &mut dyn Link) -> Result<String> {
    Ok(link.fetch("SELECT CURRENT_USER()", &[])?.pop().unwrap_or_default().text(0).to_owned())
}

pub fn accounts(link: &mut dyn Link, database: &str, privileges: &Privileges) -> Result<Vec<Object>> {
    if !privileges.has("SELECT", "mysql") {
        let (own, why) = (current(link)?, "this login cannot read the server's accounts");
        let unseen =
            Object::new("accounts", ObjectKind::Permission, "permissions").kept_back(why).shaped(Shape::Implied);
        return Ok(vec![Object::new(id(&own), ObjectKind::Login, own).kept_back(why), unseen]);
    }
    // Without it, MySQL 8 prints the bytes of a hash as they are. MariaDB has no such setting.
    let _ = link.run("SET print_identified_with_as_hex = ON");
    let mut objects = Vec::new();
    for record in link.fetch("SELECT User, Host FROM mysql.user WHERE User NOT IN ('', 'PUBLIC', 'mariadb.sys') AND User NOT LIKE 'mysql.%' ORDER BY 1, 2", &[])? {
        let (name, is_role) = (format!("{}@{}", record.text(0), record.text(1)), record.text(1).is_empty());
        let account = [record.text(0), record.text(1)][..2 - usize::from(is_role)].iter().map(|part| MySql.quote(part)).collect::<Vec<_>>().join("@");
        let noun = if is_role { "ROLE" } else { "USER" };
        let Some(lines) = show(link, &format!("GRANTS FOR {account}"))? else { continue };
        let create = if is_role {
            Some(format!("CREATE ROLE {account}"))
        } else {
            show(link, &format!("CREATE USER {account}"))?.and_then(|shown| Some(shown.first()?.text(0).to_owned()))
        };
        let Some(create) = create else { continue };
        let login = Object::new(id(&name), ObjectKind::Login, name.trim_end_matches('@')).made_by(Phase::Server, create).dropped_by(format!("DROP {noun} IF EXISTS {account}"));
        let public = format!("CREATE {noun} {account}{}", if is_role { "" } else { " ACCOUNT LOCK" });
        let login = Object { right: Some(Inventory::CREATE_LOGINS.to_owned()), ..login.defined_as(public) };
        // A role's lines go on with those of the roles that it has.
        let is_own = |line: &&Record| line.text(0).contains(&format!(" TO {account}")) || line.text(0).starts_with("SET DEFAULT ROLE");
        objects.extend(lines.iter().filter(is_own).filter_map(|line| permission(&login, &account, line.text(0), database)));
        objects.push(login);
    }
    Ok(objects)
}

/// Nothing if the account has been dropped since it was listed.
fn show(link: &mut dyn Link, what: &str) -> Result<Option<Vec<Record>>> {
    const NO_SUCH_ACCOUNT: [&str; 3] = ["1133", "1141", "1396"];
    match link.fetch(&format!("SHOW {what}"), &[]) {
        Err(problem) if problem.code.as_deref().is_some_and(|code| NO_SUCH_ACCOUNT.contains(&code)) => Ok(None),
        answer => answer.map(Some),
    }
}

fn permission(login: &Object, account: &str, line: &str, database: &str) -> Option<Object> {
    let Some(grant) = Grant::parse(line) else {
        let roles = LEXICON.tokens(line).into_iter().take_while(|(token, _)| !token.is(&["to", "for", "on"]));
        let roles: Vec<String> =
            roles.filter_map(|(token, _)| if let Token::Quoted(name) = token { Some(name) } else { None }).collect();
        let needs =
            roles.iter().cloned().chain(roles.chunks(2).map(|pair| pair.join("@"))).map(|role| id(&role)).collect();
        let name =
            format!("{} {}", if line.starts_with("SET") { "default role" } else { "membership of" }, roles.first()?);
        return Some(Object { needs, ..login.part(ObjectKind::Permission, &name).made_by(Phase::Server, line) });
    };
    let (privileges, ending) = (grant.privileges, if grant.is_grantable { " WITH GRANT OPTION" } else { "" });
    let Some(pattern) = &grant.database else {
        let global = login.part(ObjectKind::Permission, &format!("{privileges} on all databases"));
        return (privileges != "USAGE")
            .then(|| global.made_by(Phase::Server, format!("GRANT {privileges} ON *.* TO {account}{ending}")));
    };
    (pattern.replace('\\', "") == database).then_some(())?;
    // Without a database, it is the one that the statement runs in.
    let subject = format!("{}{}", grant.noun, grant.object.as_ref().map_or("*".to_owned(), |name| MySql.quote(name)));
    let name = format!("{privileges} on {subject} for {}", login.name);
    let permission = Object::new(&name, ObjectKind::Permission, &name)
        .made_by(Phase::Last, format!("GRANT {privileges} ON {subject} TO {account}{ending}"));
    let owner = grant
        .object
        .map(|name| if grant.noun.is_empty() { tables::id(&name) } else { format!("{}:{name}", grant.noun.trim()) });
    Some(Object {
        owner,
        needs: vec![login.id.clone()],
        ..permission.dropped_by(format!("REVOKE {privileges} ON {subject} FROM {account}"))
    })
}
