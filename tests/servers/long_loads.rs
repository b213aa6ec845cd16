//! A long load into a new table, which two connections share.

use crate::support::server::{Database, Server};
use crate::support::{Folder, lines};

const ROWS: usize = 60_000;
const SUMMARY: &str = "SELECT count(*), count(DISTINCT id), sum(length(padding)) FROM t";

fn long(bad_rows: &[usize]) -> Folder {
    let padding = "x".repeat(1_000);
    let row = |n| format!("{n},{},{padding}", if bad_rows.contains(&n) { "oops" } else { "[]" });
    Folder::with("t.csv", lines("id,data,padding", ROWS, row))
}

fn copy(db: &Database, options: &str) -> String {
    format!("copy t.csv {} --create-sql 'CREATE TABLE t (id int NOT NULL, data json, padding text)' {options}", db.url)
}

#[test]
#[ignore = "needs a server"]
fn each_row_arrives_once_in_the_table_that_was_asked_for() {
    let db = Database::with(
        Server::Postgres,
        "CREATE TABLE t (old int); CREATE TABLE makers (pid int);
         CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO makers VALUES (pg_backend_pid()); END';
         CREATE EVENT TRIGGER noting ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION note()",
    );
    long(&[]).run(&copy(&db, "--mode replace")).succeeds();
    assert_eq!(db.sql("SELECT count(DISTINCT pid) FROM makers"), ["2"]);
    assert_eq!(
        (db.sql(SUMMARY), db.tables()),
        (vec!["60000|60000|60000000".to_owned()], vec!["makers".into(), "t".into()])
    );
    let columns = "SELECT data_type, is_nullable FROM information_schema.columns WHERE table_name = 't' ORDER BY ordinal_position";
    assert_eq!(db.sql(columns), ["integer|NO", "json|YES", "text|YES"]);
}

#[test]
#[ignore = "needs a server"]
fn the_first_bad_row_is_named_and_nothing_is_left() {
    let db = Database::with(Server::Postgres, "CREATE TABLE t (old int); INSERT INTO t VALUES (1)");
    let bad_rows: Vec<usize> = (30_000..40_000).step_by(500).collect();
    long(&bad_rows).run(&copy(&db, "--mode replace")).exits(1).says(&["line 30,001, column data: \"oops\""]);
    assert_eq!((db.sql("TABLE t"), db.tables()), (vec!["1".to_owned()], vec!["t".to_owned()]));
}

#[test]
#[ignore = "needs a server"]
fn on_mysql_it_is_all_or_nothing_too() {
    let db = Database::with(Server::MySql, "CREATE TABLE t (old int); INSERT INTO t VALUES (1)");
    let line = format!(
        "copy t.csv {} --mode replace --verify --create-sql 'CREATE TABLE t (id int, data char(2), padding text)'",
        db.url
    );
    long(&[50_000]).run(&line).exits(1).says(&["line 50,001, column data: \"oops\""]);
    assert_eq!((db.sql("SELECT * FROM t"), db.tables()), (vec!["1".to_owned()], vec!["t".to_owned()]));
    long(&[]).run(&line).succeeds();
    assert_eq!((db.sql(SUMMARY), db.tables()), (vec!["60000|60000|60000000".to_owned()], vec!["t".to_owned()]));
}

#[test]
#[ignore = "needs a server"]
fn what_a_killed_one_leaves_is_hidden_and_goes_with_the_next() {
    let (db, folder) = (Database::new(Server::Postgres), long(&[]));
    let mut run = folder.command(&copy(&db, "")).spawn().unwrap();
    db.await_rows("SELECT count(*) FROM pg_tables WHERE tablename LIKE '%rowferry_new%'", &["1"]);
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(folder.out(&format!("tables {}", db.url)), "");
    db.await_rows(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'rowferry'",
        &["0"],
    );
    folder.run(&copy(&db, "")).succeeds();
    assert_eq!((db.sql(SUMMARY), db.tables()), (vec!["60000|60000|60000000".to_owned()], vec!["t".to_owned()]));
}

#[test]
#[ignore = "needs a server"]
fn a_schema_that_only_this_transaction_sees_is_loaded_by_it_alone() {
    let db = Database::new(Server::Postgres);
    long(&[]).run(&format!("copy t.csv {} --into fresh.t", db.url)).succeeds();
    assert_eq!(db.sql("SELECT count(*) FROM fresh.t"), ["60000"]);
}
