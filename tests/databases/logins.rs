//! Users, roles and permissions. A test declares its login first, so that it is dropped after the databases.

use super::within::assert_same_dump;
use super::{Place, copy};
use crate::support::Folder;
use crate::support::server::{Server, on_each_server};

on_each_server!(permissions_are_copied_only_on_request, a_script_makes_the_logins_without_their_passwords);

/// A user that may read customers by way of a role. Dropping it removes both.
struct Reader {
    server: Server,
    name: String,
}

impl Reader {
    fn of(server: Server, source: &Place) -> Self {
        let name = format!("{}_u", source.name());
        let script = server.pick(
            "CREATE ROLE @r; CREATE ROLE @ LOGIN PASSWORD 'Its-0wn' IN ROLE @r; GRANT SELECT ON customers TO @r; GRANT UPDATE (city) ON customers TO @",
            "CREATE ROLE @r; CREATE USER @ IDENTIFIED BY 'Its-0wn'; GRANT @r TO @; GRANT SELECT ON customers TO @r; GRANT UPDATE (city) ON customers TO @",
            "CREATE LOGIN @ WITH PASSWORD = 'Its-0wn'; CREATE USER @ FOR LOGIN @; CREATE ROLE @r; ALTER ROLE @r ADD MEMBER @; GRANT SELECT ON customers TO @r",
        );
        script.split("; ").for_each(|sql| source.execute(&sql.replace('@', &name)));
        Self { server, name }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        for sql in
            self.server.pick(["DROP ROLE @", "DROP ROLE @r"], ["DROP USER @", "DROP ROLE @r"], ["DROP LOGIN @"; 2])
        {
            let _ = self.server.administer(&sql.replace('@', &self.name));
        }
    }
}

fn permissions_are_copied_only_on_request(server: Server) {
    let reader;
    let (source, plain, whole) = (Place::shop(Some(server)), Place::unmade(Some(server)), Place::unmade(Some(server)));
    reader = Reader::of(server, &source);
    copy(&source, &plain, "").succeeds().says(&["--logins used"]);
    copy(&source, &plain, &format!("--overwrite --move --confirm {}", source.name()))
        .exits(1)
        .says(&["would lose", "SELECT"]);
    copy(&source, &whole, "--logins used").succeeds();
    let sql = server.pick(
        "SELECT count(*) FROM information_schema.table_privileges WHERE grantee = '@r'",
        "SELECT count(*) FROM mysql.tables_priv WHERE User = '@r' AND Db = DATABASE()",
        "SELECT count(*) FROM sys.database_role_members WHERE USER_NAME(role_principal_id) = '@r'",
    );
    assert_eq!([&plain, &whole].map(|place| place.sql(&sql.replace('@', &reader.name)).concat()), ["0", "1"]);
}

fn a_script_makes_the_logins_without_their_passwords(server: Server) {
    let reader;
    let source = Place::shop(Some(server));
    reader = Reader::of(server, &source);
    let script = Folder::new().out(&format!(
        "copy-database {} {} --logins used --schema-only --script -",
        source.url(),
        source.url()
    ));
    let made = server.pick(
        format!("CREATE ROLE {} LOGIN;", reader.name),
        format!("CREATE USER `{}`@`%` ACCOUNT LOCK;", reader.name),
        format!("CREATE LOGIN [{}]", reader.name),
    );
    assert!(script.contains(&made), "{script}");
    assert!(["SCRAM", "IDENTIFIED", "HASHED"].iter().all(|secret| !script.contains(secret)), "{script}");
}

#[test]
#[ignore = "needs a server"]
fn postgres_owners_grants_and_default_privileges_give_the_same_dump() {
    let reader;
    let (source, copied) = (Place::shop(Some(Server::Postgres)), Place::unmade(Some(Server::Postgres)));
    reader = Reader::of(Server::Postgres, &source);
    let more = "CREATE SCHEMA own AUTHORIZATION @; ALTER TABLE orders OWNER TO @; REVOKE TRUNCATE ON orders FROM @; GRANT ALL ON orders TO @r WITH GRANT OPTION;
        SET ROLE @r; GRANT SELECT ON orders TO PUBLIC; RESET ROLE; GRANT USAGE ON SEQUENCE orders_id_seq TO @r; REVOKE USAGE ON SCHEMA public FROM PUBLIC;
        GRANT USAGE ON SCHEMA public TO @r; CREATE FUNCTION own.f() RETURNS int LANGUAGE sql AS 'SELECT 1'; ALTER FUNCTION own.f OWNER TO @;
        REVOKE ALL ON FUNCTION own.f FROM PUBLIC; CREATE POLICY mine ON customers TO @r USING (id = 1);
        ALTER DEFAULT PRIVILEGES FOR ROLE @ IN SCHEMA own GRANT SELECT, INSERT ON TABLES TO @r; ALTER DEFAULT PRIVILEGES FOR ROLE @ REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC";
    source.execute(&more.replace('@', &reader.name));
    copy(&source, &copied, "").succeeds();
    assert_eq!(
        copied.sql("SELECT has_function_privilege('public', 'own.f()', 'EXECUTE')"),
        ["f"],
        "a denial is always copied"
    );
    copy(&source, &copied, "--logins used --overwrite").succeeds();
    assert_same_dump(&source, &copied);
}
