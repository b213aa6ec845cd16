//! Runs on files that are killed, that meet another, or that find no room.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rowferry::stream::{Location, Output};

use crate::support::Folder;

#[test]
fn a_killed_run_leaves_the_old_rows_or_the_new_and_the_next_one_tidies_up() {
    const ROWS: usize = 20_000;
    let folder = Folder::new();
    folder.write("old.csv", "id,name\n0,old\n");
    folder.write("t.csv", format!("id,name\n{}", (1..=ROWS).map(|id| format!("{id},row {id}\n")).collect::<String>()));
    let mut runner = TestRunner::deterministic();
    let all = ["append", "truncate", "replace", "upsert"];
    for (file, modes) in [("out.csv", &all[..3]), ("out.db", &all[..]), ("out.xlsx", &all[..3])] {
        let into = if file.ends_with("csv") { "" } else { "--into t" };
        let waits = (0..160_u64).prop_map(|wait| wait * wait / 160);
        for mode in modes.iter().flat_map(|mode| [mode; 4]) {
            let wait = waits.new_tree(&mut runner).unwrap().current();
            folder.run(&format!("copy old.csv {file} {into} --mode replace")).succeeds();
            let key = if *mode == "upsert" { "--key id" } else { "" };
            let line = format!(
                "copy t.csv {file} {into} --mode {mode} {key} {}",
                if file.ends_with("db") { "" } else { "--batch-rows 9" }
            );
            let _ = std::fs::remove_dir_all(folder.path(".rowferry"));
            let mut run = folder.command(&line).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(Duration::from_millis(wait));
            run.kill().and_then(|()| run.wait()).unwrap();
            let rows = folder.out(&format!("copy {file} -")).lines().count() - 1;
            let new = ROWS + usize::from(matches!(*mode, "append" | "upsert"));
            assert!(rows == 1 || rows == new, "{file}, {mode}, after {wait} ms: {rows} rows");
            if !file.ends_with("db") {
                folder.run(&format!("{line} --resume")).succeeds();
                assert_eq!(
                    folder.out(&format!("copy {file} -")).lines().count() - 1,
                    new,
                    "{file}, {mode}, resumed after {wait} ms"
                );
            }
        }
        folder.run(&format!("copy old.csv {file} {into} --mode replace")).succeeds();
    }
    assert_eq!(folder.files(), ["old.csv", "out.csv", "out.db", "out.xlsx", "t.csv"]);
}

#[test]
fn of_two_runs_on_one_file_the_later_fails() {
    let folder = Folder::new();
    folder.write("out.csv", "n\n1\n");
    folder.write("more.csv", "n\n2\n");
    let mut slower = Output::create(&Location::File(folder.path("out.csv"))).unwrap();
    slower.write_all(b"n\n1\n3\n").unwrap();
    folder.run("copy more.csv out.csv --mode append").succeeds();
    assert!(slower.sync().and_then(|()| slower.publish()).unwrap_err().message.contains("another run"));
    assert_eq!(folder.read("out.csv"), "n\n1\n2\n");
}

#[test]
fn a_database_whose_writer_was_killed_is_read_as_it_was() {
    let folder = Folder::new();
    folder.execute("a.db", "CREATE TABLE t (n); INSERT INTO t VALUES (1)");
    let writer = rusqlite::Connection::open(folder.path("a.db")).unwrap();
    let spill =
        "PRAGMA cache_size = 1; BEGIN; DELETE FROM t; INSERT INTO t VALUES (zeroblob(200000)), (zeroblob(200000))";
    writer.execute_batch(spill).unwrap();
    for ending in ["db", "db-journal"] {
        folder.write(&format!("killed.{ending}"), folder.bytes(&format!("a.{ending}")));
    }
    assert_eq!(folder.out("copy killed.db -"), "n\n1\n");
    assert!(!folder.path("killed.db-journal").exists());
}

#[test]
fn a_locked_database_is_waited_for_and_then_named() {
    let folder = Folder::with("t.csv", "n\n2\n");
    folder.execute("a.db", "CREATE TABLE t (n); INSERT INTO t VALUES (1)");
    let holder = rusqlite::Connection::open(folder.path("a.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    folder.run("copy t.csv a.db --mode truncate").exits(1).says(&["locked by another program", "a.db is unchanged"]);
    drop(holder);
    assert_eq!(folder.query("a.db", "SELECT n FROM t"), ["1"]);
}

/// No file may grow past 256 KB, which fails a write as a full disk does.
#[test]
#[cfg(unix)]
fn a_disk_with_no_room_loses_nothing() {
    let folder = Folder::with(
        "t.csv",
        crate::support::lines("id,name", 60_000, |id| {
            format!("{id},{:x}", (id as u128).wrapping_mul(u128::MAX / 7_919 * 13))
        }),
    );
    folder.write("old.csv", "id,name\n0,old\n");
    let cramped = |line: &str| {
        let mut shell = std::process::Command::new("bash");
        shell.args(["-c", &format!("ulimit -f 256; exec \"$0\" {line}"), crate::support::BINARY]);
        crate::support::Ran::from(
            shell.current_dir(folder.root()).env("ROWFERRY_HOME", folder.path(".rowferry")).output().unwrap(),
        )
    };
    for file in ["out.csv", "out.csv.gz", "out.db", "out.xlsx"] {
        folder.run(&format!("copy old.csv {file} --into t")).succeeds();
        cramped(&format!("copy t.csv {file} --into t --mode replace")).exits(1).says(&["room", "is unchanged"]);
        assert_eq!(folder.out(&format!("copy {file} -")), "id,name\n0,old\n");
    }
    let line = "copy t.csv out.db --mode append --batch-rows 1000";
    cramped(line).exits(1).says(&["room", "--resume"]);
    folder.run(&format!("{line} --resume")).succeeds();
    assert_eq!(folder.query("out.db", "SELECT count(*), count(DISTINCT id) FROM t"), ["60001|60001"]);
    assert_eq!(folder.files(), ["old.csv", "out.csv", "out.csv.gz", "out.db", "out.xlsx", "t.csv"]);
    #[cfg(target_os = "linux")]
    folder.run("copy t.csv /dev/full --to format=text").exits(1).says(&["no space left on device", "Make room"]);
}
