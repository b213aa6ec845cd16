use crate::support::Folder;
use crate::support::server::{Database, Server, on_each_server};

on_each_server!(
    tables_and_views_are_listed_and_found_however_they_are_named,
    a_source_is_never_written_to,
    a_preview_asks_only_for_what_it_shows,
    cancelling_stops_the_query_on_the_server,
    a_query_keeps_its_types_its_order_and_its_parameters,
);

fn tables_and_views_are_listed_and_found_however_they_are_named(server: Server) {
    let db = Database::with(
        server,
        "CREATE TABLE t (id int); INSERT INTO t VALUES (1)\nGO\nCREATE VIEW v AS SELECT id FROM t",
    );
    let folder = Folder::with("t.csv", "id\n2\n");
    let qualified = server.pick("'\"public\".\"T\"'", &format!("{}.t", db.name), "[dbo].[T]").to_owned();
    assert_eq!(folder.out(&format!("copy {} - --table {qualified}", db.url)), "id\n1\n");
    if server == Server::MySql {
        return assert_eq!(folder.out(&format!("tables {}", db.url)), "t\nv\n");
    }
    folder.run(&format!("copy t.csv {} --into {qualified} --mode append", db.url)).succeeds();
    folder.run(&format!("copy t.csv {} --into sales.t", db.url)).succeeds();
    folder.run(&format!("copy {0} {0} --table t --into sales.t --mode append", db.url)).succeeds();
    assert_eq!(folder.out(&format!("tables {}", db.url)), "t\nsales.t\nv\n");
    assert_eq!(folder.out(&format!("copy {} - --table 'sales.*'", db.url)), "id\n2\n1\n2\n");
}

fn a_source_is_never_written_to(server: Server) {
    let function = server.pick(
        "CREATE FUNCTION sweep() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1'",
        "CREATE FUNCTION sweep() RETURNS int DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END",
        "CREATE PROCEDURE sweep AS DELETE FROM t SELECT 1",
    );
    let db = Database::with(server, &format!("CREATE TABLE t (id int); INSERT INTO t VALUES (1)\nGO\n{function}"));
    for query in [
        "DELETE FROM t",
        "DELETE FROM t RETURNING id",
        "SELECT id FROM t; DELETE FROM t",
        "SELECT 1 AS a DELETE FROM t",
        "WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone",
        "WITH x AS (SELECT id FROM t) DELETE FROM x",
        "SELECT * INTO u FROM t",
        "SELECT sweep()",
        "SELECT 1 AS a EXEC sweep",
    ] {
        Folder::new().run(&format!("copy {} - --query '{query}'", db.url)).exits(1);
    }
    assert_eq!((db.sql("SELECT id FROM t"), db.tables()), (vec!["1".to_owned()], vec!["t".to_owned()]));
}

fn a_preview_asks_only_for_what_it_shows(server: Server) {
    let db = Database::with(
        server,
        "CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10)",
    );
    // Reading all of it would take hours.
    let joins: String = (0..11).map(|at| format!(" CROSS JOIN t t{at}")).collect();
    db.sql(&format!("CREATE VIEW vast AS SELECT t.id FROM t{joins}"));
    for what in ["--table vast", "--query 'SELECT id FROM vast'"] {
        assert_eq!(Folder::new().out(&format!("preview {} {what} --rows 5", db.url)).lines().count(), 3 + 5);
    }
}

fn cancelling_stops_the_query_on_the_server(server: Server) {
    let db = Database::with(
        server,
        "CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10)",
    );
    let joins: String = (0..11).map(|at| format!(" JOIN t t{at} ON t{at}.id + t.id > 0")).collect();
    let busy = server.pick(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE '%sum(t.id%' AND state = 'active' AND pid <> pg_backend_pid()",
        "SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE 'SELECT sum(t.id%'",
        "SELECT count(*) FROM sys.dm_exec_sessions WHERE program_name = 'rowferry' AND database_id = DB_ID()",
    );
    let sum: String = (0..11).map(|at| format!(" * (t{at}.id - t{at}.id)")).collect();
    let run = Folder::new();
    let copy = run
        .command(&format!("copy {} out.csv --query 'SELECT sum(t.id{sum}) AS n FROM t{joins}'", db.url))
        .spawn()
        .unwrap();
    db.await_rows(busy, &["1"]);
    crate::support::signal(copy.id(), "INT");
    assert_eq!(copy.wait_with_output().unwrap().status.code(), Some(130));
    db.await_rows(busy, &["0"]);
}

fn a_query_keeps_its_types_its_order_and_its_parameters(server: Server) {
    let money = server.pick("money", "decimal(19,4)", "money");
    let db = Database::with(
        server,
        &format!(
            "CREATE TABLE t (id int, name varchar(9), price {money}, day date); INSERT INTO t VALUES (1, 'a', 19.9, '2024-03-09'), (2, 'it''s', 0.1, NULL), (3, 'it''s', 5, NULL)"
        ),
    );
    let folder = Folder::with(
        "p.toml",
        format!(
            "[variables]\nname = \"it's\"\nid = 1\n[connections]\nout = {{ url = 'out.db' }}\ndb = {{ url = '{}', password = '${{command:cat secret}}' }}
             [[steps]]\nname = 'a'\ntask = 'copy'\nto = {{ connection = 'out', table = 't' }}
             from = {{ connection = 'db', parameters = ['name', 'id'], query = \"SELECT id, id, '?' AS mark, price, day FROM t -- ?\\nWHERE name = ? OR id = ? ORDER BY 1 DESC;\" }}",
            db.address()
        ),
    );
    folder.write("secret", server.login().1);
    folder.run("run p.toml").succeeds();
    let cents = server.pick("", "00", "00");
    let expected = [
        format!("3|3|'?'|'5.00{cents}'|NULL"),
        format!("2|2|'?'|'0.10{cents}'|NULL"),
        format!("1|1|'?'|'19.90{cents}'|'2024-03-09'"),
    ];
    assert_eq!(folder.query("out.db", "SELECT * FROM t"), expected);
    folder.run(&format!("preview {} --query 'SELECT nonsense FROM t'", db.url)).exits(1).says(&["nonsense"]);
}

mod only_postgres {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn partitions_and_heirs_give_each_row_once() {
        let db = Database::with(
            Server::Postgres,
            "CREATE TABLE whole (id int) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF whole DEFAULT; INSERT INTO whole VALUES (1);
             CREATE TABLE elder (id int); CREATE TABLE heir () INHERITS (elder); INSERT INTO elder VALUES (2); INSERT INTO heir VALUES (3)",
        );
        let folder = Folder::new();
        folder.run(&format!("copy {} t.db", db.url)).succeeds().says(&["3 rows to 3 tables", "inherit"]);
        folder.run(&format!("copy t.db {} --table elder --table whole --mode truncate", db.url)).succeeds();
        assert_eq!(db.sql("SELECT id FROM whole UNION ALL SELECT id FROM elder ORDER BY 1"), ["1", "2", "3"]);
    }
}
