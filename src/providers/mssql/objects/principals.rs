//! The server's logins, and the database's users, roles and permissions.

use super::super::SqlServer;
use super::Reading;
use crate::catalog::{Inventory, Object, ObjectKind, Phase};
use crate::data::Result;
use crate::sql::Dialect;

const LOGINS: &str = "SELECT name, type, is_disabled, CONVERT(varchar(600), CONVERT(varbinary(256), LOGINPROPERTY(name, 'PasswordHash')), 1), CONVERT(varchar(200), sid, 1)
    FROM sys.server_principals WHERE type IN ('S', 'U', 'G') AND name NOT LIKE '##%' AND name NOT LIKE 'NT %\\%' ORDER BY name";
const BABELFISH_LOGINS: &str =
    "SELECT name, type, is_disabled FROM sys.server_principals WHERE type IN ('S', 'U') ORDER BY name";
const SERVER_ROLES: &str = "SELECT m.name, r.name FROM sys.server_role_members JOIN sys.server_principals r ON r.principal_id = role_principal_id
    JOIN sys.server_principals m ON m.principal_id = member_principal_id ORDER BY 1, 2";
const USERS: &str = "SELECT name, type, default_schema_name, SUSER_SNAME(sid) FROM sys.database_principals
    WHERE type IN ('S', 'U', 'G', 'R') AND name NOT IN ('dbo', 'guest', 'public', 'sys', 'INFORMATION_SCHEMA', 'db_owner') AND principal_id NOT BETWEEN 16384 AND 16393 ORDER BY type, name";
const MEMBERS: &str = "SELECT m.name, r.name FROM sys.database_role_members JOIN sys.database_principals r ON r.principal_id = role_principal_id
    JOIN sys.database_principals m ON m.principal_id = member_principal_id WHERE m.name <> 'dbo' ORDER BY 1, 2";
/// State, permission, grantee, class, object_id, column_id and schema.
const PERMISSIONS: &str = "SELECT state, permission_name, USER_NAME(grantee_principal_id), class, major_id, minor_id, CASE class WHEN 3 THEN SCHEMA_NAME(major_id) END
    FROM sys.database_permissions WHERE major_id >= 0 AND type <> 'CO' AND NOT (class = 0 AND grantee_principal_id = 0) ORDER BY 4, 5, 6, 3, 2";
/// Its sys.database_permissions is empty.
const BABELFISH_PERMISSIONS: &str =
    "SELECT 'G', PRIVILEGE, GRANTEE, 1, OBJECT_ID(QUOTENAME(TABLE_OWNER) + '.' + QUOTENAME(TABLE_NAME)), 0, NULL
    FROM sys.sp_table_privileges_view WHERE GRANTEE NOT IN ('dbo', 'db_owner') ORDER BY 5, 3, 2";

fn login_id(name: &str) -> String {
    format!("login:{}", name.to_lowercase())
}

fn user_id(name: &str) -> String {
    format!("user:{}", name.to_lowercase())
}

impl Reading<'_> {
    pub(super) fn logins(&mut self) -> Result<()> {
        for record in self.ask(if self.is_babelfish { BABELFISH_LOGINS } else { LOGINS })? {
            let (name, quoted) = (record.text(0), SqlServer.quote(record.text(0)));
            let start = SqlServer.text_literal(&format!("CREATE LOGIN {quoted} WITH PASSWORD = 'Aa-"));
            let unknown =
                format!("DECLARE @sql nvarchar(max) = {start} + CONVERT(nvarchar(36), NEWID()) + N'''';\nEXEC (@sql)");
            let (create, public) = match (record.text(1), record.get(3)) {
                ("S", Some(hash)) => (
                    format!(
                        "CREATE LOGIN {quoted} WITH PASSWORD = {hash} HASHED, SID = {}, CHECK_POLICY = OFF",
                        record.text(4)
                    ),
                    unknown,
                ),
                ("S", None) => (unknown.clone(), unknown),
                _ => (format!("CREATE LOGIN {quoted} FROM WINDOWS"), format!("CREATE LOGIN {quoted} FROM WINDOWS")),
            };
            let mut login = Object::new(login_id(name), ObjectKind::Login, name)
                .made_by(Phase::Server, create)
                .defined_as(public)
                .dropped_by(format!("DROP LOGIN {quoted}"));
            login.create.extend(record.flag(2).then(|| format!("ALTER LOGIN {quoted} DISABLE")));
            login.shortfalls.extend(
                (record.text(1) == "S" && record.get(3).is_none())
                    .then(|| "its password cannot be read, so its copy gets one that nobody knows".to_owned()),
            );
            self.objects.push(Object { right: Some(Inventory::CREATE_LOGINS.to_owned()), ..login });
        }
        for record in self.ask(SERVER_ROLES)? {
            let sql = format!(
                "ALTER SERVER ROLE {} ADD MEMBER {}",
                SqlServer.quote(record.text(1)),
                SqlServer.quote(record.text(0))
            );
            let login = self.objects.iter().find(|login| login.id == login_id(record.text(0)));
            let membership = login.map(|login| {
                login
                    .part(ObjectKind::Permission, &format!("membership of {}", record.text(1)))
                    .made_by(Phase::Server, sql)
            });
            self.objects.extend(membership);
        }
        Ok(())
    }

    pub(super) fn users(&mut self) -> Result<()> {
        for record in self.ask(USERS)? {
            let (name, quoted, is_role) = (record.text(0), SqlServer.quote(record.text(0)), record.text(1) == "R");
            let login = record.get(3).filter(|_| !is_role);
            let schema = record
                .get(2)
                .filter(|schema| !is_role && !schema.is_empty())
                .map(|schema| format!(" WITH DEFAULT_SCHEMA = {}", SqlServer.quote(schema)));
            let (noun, rest) = match login {
                _ if is_role => ("ROLE", String::new()),
                Some(login) => ("USER", format!(" FOR LOGIN {}", SqlServer.quote(login))),
                None => ("USER", " WITHOUT LOGIN".to_owned()),
            };
            let user = Object::new(user_id(name), ObjectKind::Permission, format!("{} {name}", noun.to_lowercase()))
                .dropped_by(format!("DROP {noun} {quoted}"));
            self.objects.push(Object {
                needs: Vec::from_iter(login.map(login_id)),
                ..user.made_by(Phase::BeforeRows, format!("CREATE {noun} {quoted}{rest}{}", schema.unwrap_or_default()))
            });
        }
        for record in self.ask(MEMBERS)? {
            let (member, role, name) = (
                SqlServer.quote(record.text(0)),
                SqlServer.quote(record.text(1)),
                format!("membership of {} for {}", record.text(1), record.text(0)),
            );
            let membership = Object::new(&name, ObjectKind::Permission, &name)
                .made_by(Phase::Last, format!("ALTER ROLE {role} ADD MEMBER {member}"));
            self.objects.push(Object {
                needs: vec![user_id(record.text(0)), user_id(record.text(1))],
                ..membership.dropped_by(format!("ALTER ROLE {role} DROP MEMBER {member}"))
            });
        }
        for record in self.ask(if self.is_babelfish { BABELFISH_PERMISSIONS } else { PERMISSIONS })? {
            let column = self
                .column(record.text(4), record.text(5))
                .map(|name| format!(" ({})", SqlServer.quote(&name)))
                .unwrap_or_default();
            let (owner, subject) = match (record.text(3), self.find(record.text(4))) {
                ("0", _) => (None, Some(String::new())),
                ("1", Some((owner, quoted))) => (Some(owner.id), Some(format!(" ON {quoted}{column}"))),
                ("1", None) => continue,
                ("3", _) => (
                    Some(format!("schema:{}", record.text(6).to_lowercase())),
                    Some(format!(" ON SCHEMA::{}", SqlServer.quote(record.text(6)))),
                ),
                _ => (None, None),
            };
            let (verb, ending) = (
                if record.text(0) == "D" { "DENY" } else { "GRANT" },
                if record.text(0) == "W" { " WITH GRANT OPTION" } else { "" },
            );
            let sql = format!(
                "{verb} {}{} TO {}{ending}",
                record.text(1),
                subject.as_deref().unwrap_or_default(),
                SqlServer.quote(record.text(2))
            );
            let permission = Object::new(
                format!("{:?}", record.0),
                ObjectKind::Permission,
                format!("{verb} {} to {}", record.text(1), record.text(2)),
            );
            let permission = if subject.is_some() {
                permission.made_by(Phase::Last, sql)
            } else {
                permission.kept_back("it is on something other than an object, a schema or the database")
            };
            self.objects.push(Object { owner, needs: vec![user_id(record.text(2))], ..permission });
        }
        Ok(())
    }
}
