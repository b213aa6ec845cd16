//! Within one engine, a copy has all that a dump would.

use std::process::Command;

use super::{Place, copy};
use crate::support::Folder;
use crate::support::server::Server;

/// As the engine's own tool gives it, without what differs between any two dumps.
pub fn dump(place: &Place) -> String {
    let Place::Server(database) = place else {
        return place.sql("SELECT sql FROM sqlite_schema ORDER BY name").join("\n");
    };
    let mut command = client(place, database.server.pick("pg_dump", "mariadb-dump", ""));
    let output = command
        .args(database.server.pick(&[][..], &["--routines", "--events", "--skip-comments"], &[]))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout).replace(&format!("`{}`", database.name), "DATABASE");
    text.lines().filter(|line| !line.contains("restrict ")).collect::<Vec<_>>().join("\n")
}

/// One of the engine's own programs, logged in to the database.
pub fn client(place: &Place, program: &str) -> Command {
    let Place::Server(database) = place else { unreachable!() };
    let (mut command, (address, password)) = (Command::new(program), database.server.login());
    if database.server == Server::Postgres {
        command.arg(&database.url);
    } else {
        let login = [
            format!("-h{}", address.host),
            format!("-P{}", address.port.unwrap()),
            format!("-u{}", address.user),
            format!("-p{password}"),
        ];
        command.args(["--no-defaults", "--protocol=tcp"]).args(login).arg(&database.name);
    }
    command
}

#[track_caller]
pub fn assert_same_dump(one: &Place, other: &Place) {
    let (one, other) = (dump(one), dump(other));
    let first = one.lines().zip(other.lines()).find(|(a, b)| a != b);
    assert!(one == other, "the dumps differ, first at {first:#?}");
}

fn is_copied_overwritten_and_scripted_alike(server: Server, script: &str) {
    let (source, copied) = (Place::with(Some(server), script), Place::unmade(Some(server)));
    assert!(dump(&source).contains("TRIGGER"));
    for options in ["", "--overwrite --verify", "--existing replace"] {
        let ran = copy(&source, &copied, options).succeeds();
        assert!(!ran.err.contains("not copied"), "{}", ran.err);
        assert_same_dump(&source, &copied);
        assert!(!copied.has_staging());
    }
    let (folder, scripted) = (Folder::new(), Place::with(Some(server), ""));
    folder
        .run(&format!("copy-database {} {} --script all.sql", source.url(), scripted.url()))
        .succeeds()
        .says(&["ran nothing"]);
    assert!(scripted.tables().is_empty());
    let mut command = client(&scripted, server.pick("psql", "mariadb", ""));
    let ran = command
        .args(server.pick(&["-Xq", "-vON_ERROR_STOP=1"][..], &[], &[]))
        .stdin(std::fs::File::open(folder.path("all.sql")).unwrap())
        .output()
        .unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    assert_same_dump(&source, &scripted);
}

#[test]
#[ignore = "needs a server"]
fn postgres_gives_the_same_dump() {
    is_copied_overwritten_and_scripted_alike(Server::Postgres, include_str!("postgres.sql"));
}

#[test]
#[ignore = "needs a server"]
fn mariadb_gives_the_same_dump() {
    is_copied_overwritten_and_scripted_alike(Server::MySql, include_str!("mariadb.sql"));
}

#[test]
#[ignore = "needs a server"]
fn a_postgres_database_with_settings_of_its_own_is_overwritten_in_place() {
    let (source, copied) = (
        Place::with(Some(Server::Postgres), include_str!("postgres.sql")),
        Place::with(Some(Server::Postgres), include_str!("postgres.sql")),
    );
    copied.execute(&format!("REVOKE CONNECT ON DATABASE {} FROM PUBLIC; CREATE SCHEMA more; CREATE TABLE more.t (a int); SELECT lo_create(0)", copied.name()));
    source.execute(&format!("ALTER DATABASE {} SET search_path = public, \"Sales Dept\"", source.name()));
    copy(&source, &copied, "--overwrite").succeeds();
    assert_same_dump(&source, &copied);
    assert_eq!(
        copied.sql(
            "SELECT has_database_privilege('public', current_database(), 'CONNECT'), current_setting('search_path')"
        ),
        ["f|public, \"Sales Dept\""]
    );
}

#[test]
fn sqlite_keeps_its_sql_its_versions_and_its_full_text_index() {
    let source = Place::with(
        None,
        "PRAGMA user_version = 7; CREATE TABLE log (what ANY) STRICT; CREATE TABLE [a b] (k text PRIMARY KEY COLLATE NOCASE, v, w AS (v || k)) WITHOUT ROWID;
        INSERT INTO [a b] VALUES ('x', 1), ('y', '1'), ('z', x'01'); CREATE INDEX by_v ON [a b] (lower(v)) WHERE v IS NOT NULL;
        CREATE VIEW late AS SELECT * FROM early; CREATE VIEW early AS SELECT k FROM `a b`;
        CREATE TRIGGER noted AFTER INSERT ON [a b] BEGIN INSERT INTO log VALUES (new.k); END;
        CREATE VIRTUAL TABLE words USING fts5(body); INSERT INTO words VALUES ('quick fox'), ('slow dog')",
    );
    let copied = Place::unmade(None);
    for options in ["--verify", "--overwrite"] {
        copy(&source, &copied, options).succeeds();
        assert_same_dump(&source, &copied);
        assert_eq!(copied.sql("SELECT typeof(v) FROM [a b]"), ["integer", "text", "blob"]);
        assert_eq!(
            copied
                .sql("SELECT body, (SELECT count(*) FROM log), (SELECT * FROM pragma_user_version) FROM words('fox')"),
            ["quick fox|0|7"]
        );
    }
}

mod mssql {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn views_routines_triggers_types_and_sequences_work_in_the_copy() {
        let source = Place::with(
            Some(Server::SqlServer),
            "CREATE SCHEMA Sales\nGO\nCREATE TYPE Sales.Code FROM varchar(10) NOT NULL\nGO\nCREATE TYPE Lines AS TABLE (Id int NOT NULL PRIMARY KEY)\nGO
CREATE SEQUENCE Sales.Tickets AS int START WITH 5 INCREMENT BY 2\nGO
CREATE TABLE Sales.[All Orders] (Id int IDENTITY(10,5) PRIMARY KEY, Code Sales.Code, Qty int, Twice AS Qty * 2 PERSISTED, Ticket int DEFAULT NEXT VALUE FOR Sales.Tickets)
CREATE TABLE Log (What int)\nGO
CREATE UNIQUE INDEX ByQty ON Sales.[All Orders] (Qty) WHERE Qty > 0
INSERT INTO Sales.[All Orders] (Code, Qty) VALUES ('a', 0), ('b', 0), ('c', 3)\nGO
CREATE FUNCTION Sales.Plus(@n int) RETURNS int AS BEGIN RETURN @n + 1 END\nGO
CREATE VIEW Sales.Zed AS SELECT Id, Sales.Plus(Twice) AS More FROM Sales.[All Orders]\nGO
CREATE VIEW Best AS SELECT max(More) AS Most FROM Sales.Zed\nGO
CREATE PROCEDURE Report AS DECLARE @l Lines; SELECT Most FROM Best\nGO
CREATE TRIGGER Sales.Noted ON Sales.[All Orders] AFTER INSERT AS INSERT INTO dbo.Log SELECT Id FROM inserted",
        );
        let copied = Place::unmade(Some(Server::SqlServer));
        for options in ["--verify", "--overwrite"] {
            let ran = copy(&source, &copied, options).succeeds();
            assert!(!ran.err.contains("not copied"), "{}", ran.err);
            assert_eq!(copied.sql("EXEC Report"), ["7"]);
            copied.execute("INSERT INTO Sales.[All Orders] (Code, Qty) VALUES ('d', 0)");
            assert_eq!(
                copied
                    .sql("SELECT What, Ticket FROM Log JOIN Sales.[All Orders] ON Id = What; SELECT count(*) FROM Log"),
                ["25|11", "1"]
            );
            assert!(copied.try_sql("INSERT INTO Sales.[All Orders] (Code, Qty) VALUES ('e', 3)").is_err());
        }
    }
}
