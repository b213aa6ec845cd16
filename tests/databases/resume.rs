//! Copies in batches, and runs that carry on after a failure or a kill.

use std::process::Stdio;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{Engine, Place, on_each_engine};
use crate::support::server::{Database, Server, on_each_server};
use crate::support::{Folder, lines, shop};

on_each_engine!(
    a_failed_copy_keeps_its_batches_and_resumes_after_them,
    a_change_in_the_committed_rows_is_noticed_at_either_end,
    every_type_resumes_into_a_table_that_the_job_made,
    rows_set_aside_before_and_after_a_checkpoint_are_in_one_file_once,
    checkpoints_are_left_out_of_listings_and_copies,
    a_kill_at_any_moment_leaves_old_or_new_rows_and_a_resumed_run_has_each_once,
);

const TABLE: &str = "CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n < 1000))";
const IDS: &str = "SELECT count(*), sum(id) FROM t";

fn ten(bad_row: usize) -> String {
    lines("id,n", 10, |id| format!("{id},{}", if id == bad_row { 5000 } else { id }))
}

fn a_failed_copy_keeps_its_batches_and_resumes_after_them(engine: Engine) {
    for mode in ["append", "truncate", "upsert"] {
        let (place, folder) = (Place::with(engine, TABLE), Folder::with("t.csv", ten(8)));
        let line = format!("copy t.csv {} --mode {mode} --batch-rows 3 --verify", place.url());
        folder.run(&line).exits(1).says(&["line 9", "holds 6 rows of this job", "--resume"]);
        assert_eq!(place.sql(IDS), ["6|21"]);
        folder.write("t.csv", ten(0));
        if mode == "append" {
            folder.run(&line).exits(1).says(&["an earlier run of this job added 6 rows", "--restart"]);
        }
        // The checkpoint is at the destination, so another machine can take over.
        let elsewhere = Folder::with("t.csv", ten(0));
        let resumed = format!("{line} --resume");
        elsewhere.run(&resumed).succeeds().says(&["after the 6 rows", "Read 10: 4 written, 0 set aside, 6 skipped"]);
        elsewhere.run(&resumed).succeeds().says(&["nothing to do"]);
        assert_eq!(place.sql(IDS), ["10|55"]);
    }
}

fn a_change_in_the_committed_rows_is_noticed_at_either_end(engine: Engine) {
    let (place, folder) = (Place::with(engine, TABLE), Folder::with("t.csv", ten(8)));
    let line = format!("copy t.csv {} --mode append --batch-rows 3 --resume", place.url());
    folder.run(&line).exits(1);
    for changed in [ten(0).replace("\n2,2\n", "\n2,9\n"), ten(0).replace("\n2,2\n", "\n"), "id,n\n1,1\n".to_owned()] {
        folder.write("t.csv", changed);
        folder.run(&line).exits(1).says(&["t.csv: it has changed", "--restart"]);
    }
    folder.write("t.csv", ten(0));
    place.execute("DELETE FROM t WHERE id = 6");
    folder.run(&line).exits(1).says(&["has 5 rows, where the earlier run had written 6"]);
    place.execute("DELETE FROM t");
    folder.run(&line).succeeds().says(&["started afresh"]);
    folder.write("t.csv", "id,n\n11,11\n");
    folder.run(&line).exits(1).says(&["has changed since this job finished"]);
    assert_eq!(place.sql(IDS), ["10|55"]);
}

fn every_type_resumes_into_a_table_that_the_job_made(engine: Engine) {
    let row = |id, key| {
        format!(
            "{key};{id},50;{id}e40;0{id};1{id}/03/2024;2024-03-09 14:30:0{id}.5;true;é{id};1234567890123456789{id},25"
        )
    };
    let rows = |last| lines("id;price;size;code;day;at;ok;name;long", 5, |id| row(id, if id == 5 { last } else { id }));
    for mode in ["create", "append", "replace"] {
        let (place, folder) = (Place::with(engine, "CREATE TABLE other (n int)"), Folder::with("t.csv", rows(1)));
        let line = format!("copy t.csv {} --mode {mode} --key id --batch-rows 2", place.url());
        folder.run(&line).exits(1).says(&["holds 4 rows"]);
        folder.write("t.csv", rows(5));
        folder.run(&format!("{line} --resume --verify")).succeeds().says(&["1 written"]);
        assert_eq!(place.sql(IDS), ["5|15"]);
    }
}

fn rows_set_aside_before_and_after_a_checkpoint_are_in_one_file_once(engine: Engine) {
    let rows = lines("id,n", 12, |id| format!("{id},{}", if [2, 7, 8, 11].contains(&id) { 5000 } else { id }));
    let (place, folder) = (Place::with(engine, TABLE), Folder::with("t.csv", rows));
    let line = format!("copy t.csv {} --mode append --batch-rows 3 --resume --max-errors", place.url());
    let set_aside = || {
        Vec::from_iter(
            folder.read("t-rejects.csv").lines().skip(1).map(|line| line.split(',').next().unwrap().to_owned()),
        )
    };
    folder.run(&format!("{line} 2")).exits(1).says(&["holds 5 rows"]);
    assert_eq!(set_aside(), ["3"]);
    folder.run(&format!("{line} 4")).exits(3).says(&["Read 12: 3 written, 4 set aside, 5 skipped"]);
    assert_eq!(
        (set_aside(), place.sql(IDS)),
        (["3", "8", "9", "12"].map(String::from).to_vec(), vec!["8|50".to_owned()])
    );
    assert_eq!(folder.files(), ["t-rejects.csv", "t.csv"]);
}

fn checkpoints_are_left_out_of_listings_and_copies(engine: Engine) {
    let (place, folder) = (Place::with(engine, TABLE), Folder::with("t.csv", ten(0)));
    folder.run(&format!("copy t.csv {} --mode append --batch-rows 4", place.url())).succeeds();
    assert!(place.tables().contains(&"_rowferry_checkpoints".to_owned()));
    assert_eq!(folder.out(&format!("tables {}", place.url())), "t\n");
    let copy = Place::unmade(engine);
    super::copy(&place, &copy, "").succeeds();
    assert_eq!(copy.tables(), ["t"]);
}

fn a_kill_at_any_moment_leaves_old_or_new_rows_and_a_resumed_run_has_each_once(engine: Engine) {
    const ROWS: usize = 4_000;
    let folder = Folder::with("t.csv", lines("id,name", ROWS, |id| format!("{id},row {id}")));
    let (place, mut runner) = (Place::with(engine, "CREATE TABLE other (n int)"), TestRunner::deterministic());
    let state = || match place.tables().contains(&"t".to_owned()) {
        true => place.sql("SELECT count(*), count(DISTINCT id) FROM t").remove(0),
        false => "none".to_owned(),
    };
    let kills = if engine == Some(Server::SqlServer) { 1 } else { 4 };
    for (mode, batches) in ["create", "append", "truncate", "replace", "upsert"]
        .into_iter()
        .flat_map(|mode| [(mode, ""), (mode, "--batch-rows 250")])
    {
        let reset = || {
            place.execute("DROP TABLE IF EXISTS _rowferry_checkpoints");
            let _ = std::fs::remove_dir_all(folder.path(".rowferry"));
            place.execute("DROP TABLE IF EXISTS t");
            if mode != "create" {
                place.execute("CREATE TABLE t (id int, name varchar(20))");
                place.execute("INSERT INTO t VALUES (0, 'old')");
            }
        };
        let key = if mode == "upsert" { "--key id" } else { "" };
        let line = format!("copy t.csv {} --mode {mode} {key} {batches}", place.url());
        let rows = ROWS + usize::from(matches!(mode, "append" | "upsert"));
        let (old, new) = (if mode == "create" { "none" } else { "1|1" }, format!("{rows}|{rows}"));
        reset();
        let started = Instant::now();
        folder.run(&line).succeeds();
        let whole = started.elapsed();
        for _ in 0..kills {
            reset();
            let moment = whole.mul_f64((0.05..1.0_f64).new_tree(&mut runner).unwrap().current());
            let mut run = folder.command(&line).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(moment);
            run.kill().and_then(|()| run.wait()).unwrap();
            place.await_quiet();
            let (left, what) = (state(), format!("{mode} {batches}, killed after {moment:?}"));
            assert!(!batches.is_empty() || left == old || left == new, "{what}: {left}");
            // One transaction is all there or not at all, so it is only run again if it is not.
            if !batches.is_empty() || left != new {
                let again = if batches.is_empty() { "--restart" } else { "--resume" };
                folder.run(&format!("{line} {again}")).succeeds();
                let hidden =
                    Vec::from_iter(place.tables().into_iter().filter(|name| name.starts_with("_rowferry_new")));
                assert_eq!(hidden, [""; 0], "{what}");
            }
            assert_eq!(state(), new, "{what}, which left {left}");
        }
    }
    assert_eq!(folder.files(), ["t.csv"]);
}

impl Place {
    /// Until the server has noticed that a run is gone.
    fn await_quiet(&self) {
        let Self::Server(database) = self else { return };
        match database.server {
            Server::Postgres => database.await_rows("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'rowferry'", &["0"]),
            Server::MySql => database.await_rows("SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE()", &["1"]),
            Server::SqlServer => std::thread::sleep(Duration::from_secs(1)),
        }
    }
}

mod sources {
    use super::*;

    on_each_server!(a_table_or_a_query_resumes_by_its_key_or_is_refused);

    fn a_table_or_a_query_resumes_by_its_key_or_is_refused(server: Server) {
        let values = Vec::from_iter(
            [5, 9, 1, 7, 3, 10, 2, 8, 4, 6].map(|id| format!("({id}, {})", if id == 8 { 5000 } else { id })),
        );
        let script = format!(
            "CREATE TABLE keyed (id int PRIMARY KEY, n int)\nGO\nCREATE TABLE heap (id int, n int)\nGO\nINSERT INTO heap VALUES {0}\nGO\nINSERT INTO keyed VALUES {0}",
            values.join(", ")
        );
        let source = Database::with(server, &script);
        for (what, table) in [("--table keyed", "keyed"), ("--query 'SELECT id, n FROM heap' --key id", "heap")] {
            let folder = Folder::new();
            folder.execute("a.db", TABLE);
            let line = format!("copy {} a.db --into t --mode append --batch-rows 3 --resume", source.url);
            folder.run(&format!("{line} --table heap")).exits(1).says(&["has no unique key", "--key"]);
            folder.run(&format!("{line} {what}")).exits(1);
            assert_eq!(folder.query("a.db", IDS), ["6|21"]);
            source.sql(&format!("UPDATE {table} SET n = 0 WHERE id IN (2, 8)"));
            folder.run(&format!("{line} {what}")).exits(1).says(&["it has changed"]);
            source.sql(&format!("UPDATE {table} SET n = 2 WHERE id = 2"));
            folder.run(&format!("{line} {what}")).succeeds();
            assert_eq!(folder.query("a.db", IDS), ["10|55"]);
        }
        let within = format!("copy {0} {0} --table keyed --into twin --batch-rows 3", source.url);
        Folder::new().run(&within).succeeds();
        assert_eq!(source.sql("SELECT count(*) FROM twin"), ["10"]);
    }
}

const STEPS: &str = r#"
[connections.text]
url = "t.csv"
[connections.shop]
url = "a.db"

[[steps]]
name = "log"
task = "sql"
connection = "shop"
sql = "INSERT INTO log VALUES ('began')"

[[steps]]
name = "load"
task = "copy"
after = { log = "success" }
from = { connection = "text" }
to = { connection = "shop", table = "t", mode = "append" }
BATCHES

[[steps]]
name = "complain"
task = "sql"
after = { load = "failure" }
connection = "shop"
sql = "INSERT INTO log VALUES ('failed')"
"#;

#[test]
fn a_package_resumes_at_the_step_that_failed() {
    for batches in ["", "batch_rows = 3"] {
        let folder = Folder::with("p.toml", STEPS.replace("BATCHES", batches));
        folder.write("t.csv", ten(8));
        folder.execute("a.db", &format!("{TABLE}; CREATE TABLE log (what text)"));
        folder.run("run p.toml --rehearse").succeeds().says(&["Rehearsed 10 rows", "What log and complain would do"]);
        folder.run("run p.toml").exits(1);
        folder.run("run p.toml --resume").exits(1);
        folder.write("t.csv", ten(0));
        folder.run("run p.toml --resume").succeeds().says(&["An earlier run had done log"]);
        folder.run("run p.toml --resume").succeeds().says(&["nothing to do"]);
        assert_eq!(folder.query("a.db", "SELECT what FROM log"), ["'began'", "'failed'", "'failed'"]);
        assert_eq!(folder.query("a.db", IDS), ["10|55"]);
    }
}

#[test]
fn a_truncate_commits_nothing_until_it_has_a_good_row() {
    let rows = |good| lines("id,n", 9, |id| format!("{id},{}", if id == good { 1 } else { 5000 }));
    let folder = Folder::with("t.csv", rows(0));
    folder.execute("a.db", &format!("{TABLE}; INSERT INTO t VALUES (77, 0)"));
    let line = "copy t.csv a.db --mode truncate --batch-rows 2 --max-errors 20";
    folder.run(line).exits(1).says(&["every row is bad"]);
    assert_eq!(folder.query("a.db", IDS), ["1|77"]);
    folder.write("t.csv", rows(6));
    folder.run(line).exits(3).says(&["1 written, 8 set aside"]);
    assert_eq!(folder.query("a.db", IDS), ["1|6"]);
}

#[test]
fn a_replace_that_fails_in_its_first_batch_says_that_the_old_table_is_gone() {
    let folder = Folder::with("t.csv", "id\n1\n1\n");
    folder.execute("a.db", TABLE);
    folder.run("copy t.csv a.db --mode replace --key id --batch-rows 5").exits(1).says(&["had its name is gone"]);
}

#[test]
fn a_half_done_append_is_known_by_its_rows_under_another_name() {
    let folder = Folder::with("t.csv", ten(8));
    folder.execute("a.db", "CREATE TABLE t (id int, n int CHECK (n < 1000))");
    let line = |file: &str| format!("copy {file} a.db --into t --mode append --batch-rows 3 --resume");
    folder.run(&line("t.csv")).exits(1);
    folder.write("mended.csv", ten(0));
    folder.run(&line("mended.csv")).exits(1).says(&["a job of another name began with the same row, added 6 rows"]);
    folder.write("other.csv", "id,n\n100,1\n");
    folder.run(&line("other.csv")).succeeds();
    assert_eq!(folder.query("a.db", IDS), ["7|121"]);
}

#[test]
fn the_steps_that_were_done_are_checked_too() {
    let folder = Folder::new();
    folder.execute(
        "s.db",
        "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (9)",
    );
    folder.execute("d.db", "CREATE TABLE a (n int); CREATE TABLE b (n int CHECK (n < 5))");
    let line = "copy s.db d.db --table a --table b --mode append --batch-rows 1 --resume";
    folder.run(line).exits(1);
    folder.execute("d.db", "DELETE FROM a");
    folder.run(line).exits(1).says(&["a has 0 rows, where the earlier run had written 1"]);
    folder.execute("s.db", "UPDATE b SET n = 2");
    folder.run(line).succeeds().says(&["s.db has changed since load a was done"]);
    assert_eq!(folder.query("d.db", "SELECT a.n, b.n FROM a, b"), ["1|2"]);
}

#[test]
fn a_copy_of_a_database_that_has_gone_is_made_again() {
    let folder = shop();
    folder.run("copy-database shop.db a.db").succeeds();
    folder.run("copy-database shop.db a.db --resume").succeeds().says(&["nothing to do"]);
    std::fs::remove_file(folder.path("a.db")).unwrap();
    folder.run("copy-database shop.db a.db --resume").succeeds();
    folder.run("verify shop.db a.db").succeeds();
}

#[test]
fn a_newer_run_in_one_transaction_counts_for_more_than_an_old_checkpoint() {
    let (one, other) = (Folder::with("t.csv", ten(0)), Folder::with("t.csv", "id,n\n11,1\n"));
    let line = format!("copy t.csv {} --mode append", one.path("a.db").display());
    one.run(&format!("{line} --batch-rows 3")).succeeds();
    other.run(&line).succeeds();
    other.run(&format!("{line} --resume")).succeeds().says(&["nothing to do"]);
}

#[test]
fn a_step_that_commits_batches_cannot_join_a_transaction() {
    let folder = Folder::with("p.toml", STEPS.replace("BATCHES", "batch_rows = 3\ntransaction = \"join\""));
    folder.run("check p.toml").exits(2).says(&["cannot join a transaction"]);
}

#[test]
fn a_finished_copy_is_not_done_again_whatever_its_destination() {
    for (destination, options) in
        [("out.db", ""), ("out.db", "--batch-rows 4"), ("out.csv", "--batch-rows 4"), ("out.xlsx", "")]
    {
        for mode in ["create", "append"] {
            let folder = Folder::with("t.csv", ten(0));
            let line = format!("copy t.csv {destination} --mode {mode}");
            folder.run(&format!("{line} {options}")).succeeds();
            for options in [options, "", "--batch-rows 2"] {
                folder.run(&format!("{line} {options} --resume")).succeeds().says(&["nothing to do"]);
            }
            std::fs::remove_file(folder.path(destination)).unwrap();
            folder.run(&format!("{line} {options} --resume")).succeeds();
            assert_eq!(folder.out(&format!("copy {destination} -")), ten(0));
        }
    }
}

#[test]
fn a_copy_in_one_transaction_takes_the_place_of_one_that_was_left_half_done() {
    let folder = Folder::with("t.csv", ten(8));
    folder.execute("a.db", TABLE);
    folder.run("copy t.csv a.db --mode truncate --batch-rows 3").exits(1);
    folder.write("t.csv", ten(0));
    folder.run("copy t.csv a.db --mode truncate").succeeds();
    folder.run("copy t.csv a.db --mode truncate --batch-rows 3 --resume").succeeds().says(&["nothing to do"]);
    assert_eq!(folder.query("a.db", IDS), ["10|55"]);
}

#[test]
fn an_attempt_that_came_to_nothing_is_resumed_and_not_the_finished_run_before_it() {
    for batches in ["", "--batch-rows 2"] {
        let folder = shop();
        let line = format!("copy shop.db a.db --table customers --mode replace {batches}");
        folder.run(&line).succeeds();
        std::fs::rename(folder.path("shop.db"), folder.path("away.db")).unwrap();
        folder.run(&line).exits(1);
        std::fs::rename(folder.path("away.db"), folder.path("shop.db")).unwrap();
        folder.run(&format!("{line} --resume")).succeeds().says(&["3 written"]);
        folder.run("copy shop.db a.db --table missing").exits(1);
        folder.run(&format!("{line} --resume")).succeeds().says(&["nothing to do"]);
    }
}

#[test]
fn several_tables_go_in_batches_with_their_keys_checked() {
    let folder = shop();
    folder.run("copy-database shop.db a.db --schema-only").succeeds();
    folder.execute("shop.db", "UPDATE bills SET customer = 9 WHERE id = 3");
    let line = "copy shop.db a.db --table bills --table customers --mode append --batch-rows 2 --resume";
    folder.run(line).exits(1).says(&["\"9\" is not a key of customers", "bills holds 2 rows"]);
    folder.execute("shop.db", "UPDATE bills SET customer = 1 WHERE id = 3");
    folder.run(line).succeeds();
    folder.run("verify shop.db a.db").succeeds();
}

#[test]
#[ignore = "needs a server"]
fn a_copy_of_databases_resumes_at_the_one_that_failed() {
    let [one, other] = ["'24:00'", "'12:00'"].map(|time| {
        Database::with(Server::Postgres, &format!("CREATE TABLE t (at time); INSERT INTO t VALUES ({time})"))
    });
    let (folder, copies) = (Folder::new(), [0, 1].map(|_| Database::unmade(Server::MySql)));
    let line = format!(
        "copy-database {} {} --database {}={} --database {}={}",
        Server::Postgres.url(),
        Server::MySql.url(),
        other.name,
        copies[0].name,
        one.name,
        copies[1].name
    );
    folder.run(&line).exits(1);
    one.sql("UPDATE t SET at = '23:00'");
    folder.run(&format!("{line} --resume")).succeeds().says(&["An earlier run had done"]);
    assert_eq!(copies.map(|copy| copy.sql("SELECT hour(at) FROM t").remove(0)), ["12", "23"]);
}
