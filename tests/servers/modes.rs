//! The five modes, all or nothing, with foreign keys and sequences.

use crate::support::server::{Database, Server, on_each_server};
use crate::support::{Folder, lines};

on_each_server!(
    each_mode_does_what_it_says,
    a_late_bad_row_leaves_the_destination_as_it_was_in_every_mode,
    a_failure_in_one_table_undoes_the_others_whether_they_are_new_or_not,
    a_killed_run_shows_nothing_and_the_next_one_tidies_up,
    an_upsert_lets_the_last_row_of_a_key_win_and_refuses_a_key_that_is_not_one,
    an_upsert_never_merges_keys_that_the_source_tells_apart,
    an_upsert_of_some_columns_needs_no_value_for_the_others,
    children_that_sort_first_a_cycle_and_a_forward_reference_all_load,
    emptying_a_referenced_table_takes_no_rows_from_another,
    keys_are_kept_and_the_next_insert_gets_a_fresh_one,
    a_table_is_never_copied_onto_itself_but_can_be_beside_itself,
    a_new_database_stays_only_if_the_run_succeeds,
    a_package_joins_sql_and_copies_in_one_transaction,
);

const ROWS: &str = "SELECT id, name FROM t ORDER BY id";

fn with_t(server: Server) -> Database {
    Database::with(
        server,
        "CREATE TABLE t (id int PRIMARY KEY, name varchar(20)); INSERT INTO t VALUES (1, 'old'), (2, 'old')",
    )
}

fn each_mode_does_what_it_says(server: Server) {
    let (db, folder) = (with_t(server), Folder::with("T.csv", "ID,Name\n3,new\n"));
    let copy = |options: &str| folder.run(&format!("copy T.csv {} {options}", db.url));
    copy("").exits(1).says(&["exists already", "append"]);
    copy("--mode append").succeeds();
    assert_eq!(db.sql(ROWS), ["1|old", "2|old", "3|new"]);
    folder.write("T.csv", "ID,Name\n2,changed\n4,added\n");
    copy("--mode upsert").succeeds();
    assert_eq!(db.sql(ROWS), ["1|old", "2|changed", "3|new", "4|added"]);
    db.sql("CREATE INDEX by_name ON t (name)");
    copy("--mode truncate").succeeds();
    assert_eq!(db.sql(ROWS), ["2|changed", "4|added"]);
    folder.write("T.csv", "other\nx\n");
    copy("--mode replace").succeeds().says(&["dropped its index by_name"]);
    assert_eq!((db.sql("SELECT * FROM t"), db.tables()), (vec!["x".to_owned()], vec!["t".to_owned()]));
}

fn a_late_bad_row_leaves_the_destination_as_it_was_in_every_mode(server: Server) {
    let db = Database::with(
        server,
        "CREATE TABLE t (id int PRIMARY KEY, name varchar(20) UNIQUE); INSERT INTO t VALUES (0, 'old')",
    );
    let folder =
        Folder::with("t.csv", lines("id,name", 250_000, |n| format!("{n},n{}", if n == 240_000 { 7 } else { n })));
    for mode in ["append", "truncate", "upsert", "replace --key name", "create --into u --key name"] {
        let ran = folder.run(&format!("copy t.csv {} --mode {mode}", db.url));
        ran.exits(1).says(&["t.csv, line 240,001, column name: \"n7\" is already in", "is unchanged"]);
        assert_eq!((db.sql(ROWS), db.tables()), (vec!["0|old".to_owned()], vec!["t".to_owned()]), "{mode}");
    }
}

fn a_failure_in_one_table_undoes_the_others_whether_they_are_new_or_not(server: Server) {
    let (db, folder) = (with_t(server), Folder::new());
    db.sql("CREATE TABLE z (id int CHECK (id > 0))");
    folder.execute(
        "s.db",
        "CREATE TABLE t (id INTEGER, name TEXT); INSERT INTO t VALUES (3, 'new');
         CREATE TABLE u (id INTEGER); CREATE INDEX u_id ON u (id); INSERT INTO u VALUES (1);
         CREATE TABLE z (id INTEGER); INSERT INTO z VALUES (-1)",
    );
    folder.run(&format!("copy s.db {} --mode append", db.url)).exits(1).says(&["row 1", "\"-1\""]);
    assert_eq!((db.sql(ROWS).len(), db.tables().join(" ")), (2, "t z".to_owned()));
    folder.execute("s.db", "UPDATE z SET id = 1");
    folder.run(&format!("copy s.db {} --mode append", db.url)).succeeds();
    assert_eq!(
        (db.sql(ROWS).len(), db.tables().join(" "), db.sql("SELECT * FROM u").len()),
        (3, "t u z".to_owned(), 1)
    );
}

fn a_killed_run_shows_nothing_and_the_next_one_tidies_up(server: Server) {
    use std::io::Read;
    let (db, folder) = (with_t(server), Folder::with("t.csv", "id,name\n5,new\n"));
    // The second step fills a pipe that nobody reads, so the first one's work stays pending.
    folder.write("big.csv", lines("n", 400_000, |n| n.to_string()));
    let package =         "[connections]\nt = { url = 't.csv' }\nbig = { url = 'big.csv' }\nout = { url = '-' }\ndb = { url = '${env:DB}' }
         [[steps]]\nname = 'a'\ntask = 'copy'\nfrom = { connection = 't' }\nto = { connection = 'db', table = 't', mode = 'replace' }\ntransaction = 'join'
         [[steps]]\nname = 'b'\ntask = 'copy'\nafter = { a = 'success' }\nfrom = { connection = 'big' }\nto = { connection = 'out' }\ntransaction = 'join'";
    folder.write("p.toml", package);
    let mut run = folder.command("run p.toml").env("DB", format!("{}/{}", server.url(), db.name)).spawn().unwrap();
    run.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(
        (db.sql(ROWS), folder.out(&format!("tables {}", db.url))),
        (vec!["1|old".to_owned(), "2|old".to_owned()], "t\n".to_owned())
    );
    folder.run(&format!("copy t.csv {} --mode replace", db.url)).succeeds();
    assert_eq!((db.sql(ROWS), db.tables()), (vec!["5|new".to_owned()], vec!["t".to_owned()]));
}

fn an_upsert_lets_the_last_row_of_a_key_win_and_refuses_a_key_that_is_not_one(server: Server) {
    let (db, folder) = (with_t(server), Folder::with("t.csv", "id,name\n2,first\n9,first\n2,last\n9,last\n1,old\n"));
    folder.run(&format!("copy t.csv {} --mode upsert", db.url)).succeeds().says(&["5 rows"]);
    assert_eq!(db.sql(ROWS), ["1|old", "2|last", "9|last"]);
    folder.write("t.csv", "id\n1\n7\n");
    folder.run(&format!("copy t.csv {} --mode upsert", db.url)).succeeds();
    assert_eq!(db.sql(ROWS), ["1|old", "2|last", "7|NULL", "9|last"]);
    db.sql("CREATE TABLE heap (k int, v int); INSERT INTO heap VALUES (1, 0), (1, 0)");
    folder.write("heap.csv", "k,v\n2,5\n1,5\n");
    folder
        .run(&format!("copy heap.csv {} --mode upsert --key k", db.url))
        .exits(1)
        .says(&["line 3", "matches several rows"]);
}

const FAMILY: &str = "
    CREATE TABLE z_parent (id int PRIMARY KEY, favourite int);
    CREATE TABLE a_child (id int PRIMARY KEY, parent int, twin int,
      CONSTRAINT to_parent FOREIGN KEY (parent) REFERENCES z_parent (id) ON DELETE CASCADE,
      CONSTRAINT to_twin FOREIGN KEY (twin) REFERENCES a_child (id))";

fn an_upsert_never_merges_keys_that_the_source_tells_apart(server: Server) {
    let (db, folder) = (Database::new(server), Folder::with("t.csv", "k,v\na,1\nb,2\nb,3\nA,4\n"));
    let ran = folder.run(&format!("copy t.csv {} --mode upsert --key k", db.url));
    if server == Server::Postgres {
        assert_eq!(db.sql("SELECT k, v FROM t ORDER BY v"), ["a|1", "b|3", "A|4"]);
    } else {
        ran.exits(1).says(&["line 5", "spelled otherwise", "binary collation"]);
    }
}

fn an_upsert_of_some_columns_needs_no_value_for_the_others(server: Server) {
    let db = Database::with(
        server,
        "CREATE TABLE t (id int PRIMARY KEY, a int, b int NOT NULL); INSERT INTO t VALUES (1, 2, 3)",
    );
    Folder::with("t.csv", "id,a\n1,9\n").run(&format!("copy t.csv {} --mode upsert", db.url)).succeeds();
    assert_eq!(db.sql("SELECT * FROM t"), ["1|9|3"]);
}

fn children_that_sort_first_a_cycle_and_a_forward_reference_all_load(server: Server) {
    let (db, folder) = (Database::with(server, FAMILY), Folder::new());
    folder.execute(
        "s.db",
        "CREATE TABLE z_parent (id INTEGER, favourite INTEGER); INSERT INTO z_parent VALUES (1, 140000);
         CREATE TABLE a_child (id INTEGER, parent INTEGER, twin INTEGER);
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 140000)
         INSERT INTO a_child SELECT i, 1, CASE i WHEN 1 THEN 140000 END FROM n",
    );
    folder.run(&format!("copy s.db {} --mode append", db.url)).succeeds();
    db.sql("ALTER TABLE z_parent ADD CONSTRAINT to_favourite FOREIGN KEY (favourite) REFERENCES a_child (id)");
    folder.execute("s.db", "DELETE FROM a_child WHERE id BETWEEN 2 AND 139999");
    folder.run(&format!("copy s.db {} --mode truncate --yes", db.url)).succeeds();
    folder.execute(
        "s.db",
        "UPDATE a_child SET id = id + 1, parent = 2, twin = twin + 1; UPDATE z_parent SET id = 2, favourite = 2",
    );
    folder.run(&format!("copy s.db {} --mode append", db.url)).succeeds();
    assert_eq!(db.sql("SELECT count(*) FROM a_child"), ["4"]);
    for orphan in ["a_child VALUES (7, 99, NULL)", "a_child VALUES (7, 1, 99)", "z_parent VALUES (7, 99)"] {
        assert!(server.try_sql(&db.name, &format!("INSERT INTO {orphan}")).is_err(), "a key is gone: {orphan}");
    }
}

fn emptying_a_referenced_table_takes_no_rows_from_another(server: Server) {
    let db = Database::with(
        server,
        &format!("{FAMILY}; INSERT INTO z_parent VALUES (1, 0), (2, 0); INSERT INTO a_child VALUES (1, 2, NULL)"),
    );
    let folder = Folder::with("z_parent.csv", "id,favourite\n1,5\n");
    let copy = |mode: &str| folder.run(&format!("copy z_parent.csv {} --mode {mode}", db.url));
    copy("truncate")
        .exits(1)
        .says(&["1 row of a_child would refer to a key that z_parent does not have, such as \"2\""]);
    assert_eq!(db.sql("SELECT count(*) FROM z_parent"), ["2"]);
    folder.write("z_parent.csv", "id,favourite\n2,5\n");
    copy("truncate").succeeds();
    let replaced = copy("replace --key id --type id=int");
    if server == Server::MySql {
        replaced.exits(1).says(&["a_child refers to it", "truncate"])
    } else {
        replaced.succeeds()
    };
    assert_eq!(
        (db.sql("SELECT * FROM z_parent"), db.sql("SELECT id FROM a_child")),
        (vec!["2|5".to_owned()], vec!["1".to_owned()])
    );
    db.sql("DELETE FROM z_parent");
    assert!(db.sql("SELECT id FROM a_child").is_empty(), "the key lost its cascade");
}

fn keys_are_kept_and_the_next_insert_gets_a_fresh_one(server: Server) {
    let (db, folder) = (Database::new(server), Folder::with("t.csv", "id,name\n0,zero\n70,appended\n"));
    folder.execute("s.db", "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO t VALUES (40, 'copied')");
    let fresh = || db.sql("INSERT INTO t (name) VALUES ('fresh')");
    folder.run(&format!("copy s.db {}", db.url)).succeeds();
    fresh();
    folder.run(&format!("copy t.csv {} --mode append", db.url)).succeeds();
    fresh();
    assert_eq!(db.sql(ROWS), ["0|zero", "40|copied", "41|fresh", "70|appended", "71|fresh"]);
    folder.run(&format!("copy t.csv {} --mode append --to keep_identity=false", db.url)).succeeds();
    assert_eq!(db.sql("SELECT name FROM t WHERE id > 71 ORDER BY id"), ["zero", "appended"]);
}

fn a_table_is_never_copied_onto_itself_but_can_be_beside_itself(server: Server) {
    let (db, folder) = (with_t(server), Folder::new());
    db.sql("CREATE VIEW seen AS SELECT * FROM t");
    let other_address =
        db.url.replacen(&format!("@{}", db.address().host), &format!("@{}", db.address().host.to_uppercase()), 1);
    for (to, what) in
        [(&db.url, "--table t"), (&db.url, "--table seen"), (&other_address, "--query 'SELECT * FROM seen'")]
    {
        folder.run(&format!("copy {} {to} {what} --into t --mode truncate", db.url)).exits(1).says(&["the same table"]);
    }
    folder.run(&format!("copy {0} {0} --table seen --into beside", db.url)).succeeds();
    assert_eq!(
        (db.sql(ROWS), db.sql("SELECT * FROM beside ORDER BY id").len()),
        (vec!["1|old".to_owned(), "2|old".to_owned()], 2)
    );
}

fn a_new_database_stays_only_if_the_run_succeeds(server: Server) {
    let (db, folder) = (Database::unmade(server), Folder::with("t.csv", "id\n1\n1\n"));
    let copy = |options: &str| folder.run(&format!("copy t.csv {} {options}", db.url));
    copy("").exits(1).says(&[&db.name, "create_database=true"]);
    copy("--to create_database=true --key id").exits(1).says(&["line 3"]);
    assert!(server.try_sql(&db.name, "SELECT 1").is_err());
    copy("--to create_database=true").succeeds();
    assert_eq!(db.sql("SELECT id FROM t"), ["1", "1"]);
}

fn a_package_joins_sql_and_copies_in_one_transaction(server: Server) {
    let (db, folder) = (with_t(server), Folder::with("in.csv", "id,name\n3,new\n"));
    let package = |last: &str| {
        let step = |name: &str, after: &str, rest: &str| {
            format!("[[steps]]\nname = '{name}'\ntransaction = 'join'\nafter = {{ {after} }}\n{rest}\n")
        };
        let steps = [
            step(
                "a",
                "",
                "task = 'copy'\nfrom = { connection = 'file' }\nto = { connection = 'db', table = 'arrivals' }",
            ),
            step(
                "b",
                "a = 'success'",
                "task = 'sql'\nconnection = 'db'\nsql = 'UPDATE arrivals SET name = ? WHERE id = ?'\nparameters = ['name', 'id']",
            ),
            step(
                "c",
                "b = 'success'",
                "task = 'copy'\nfrom = { connection = 'db', table = 'arrivals' }\nto = { connection = 'db', table = 't', mode = 'append' }",
            ),
            step("d", "c = 'success'", &format!("task = 'sql'\nconnection = 'db'\nsql = '{last}'")),
        ];
        let head = format!(
            "[variables]\nname = \"it's ?\"\nid = 3\n[connections.file]\nurl = 'in.csv'\n[connections.db]\nurl = '{}'\npassword = '${{file:secret}}'\n",
            db.address()
        );
        folder.write("p.toml", head + &steps.concat());
        folder.run("run p.toml")
    };
    folder.write("secret", server.login().1 + "\n");
    package("SELECT nonsense FROM t").exits(1).says(&["nonsense", "is unchanged"]);
    package("COMMIT").exits(1).says(&["ends a transaction"]);
    assert_eq!((db.sql(ROWS).len(), db.tables()), (2, vec!["t".to_owned()]));
    package("DROP TABLE arrivals").succeeds();
    assert_eq!((db.sql(ROWS).pop(), db.tables()), (Some("3|it's ?".to_owned()), vec!["t".to_owned()]));
}
