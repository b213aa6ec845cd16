//! Runs on files that are killed, or that meet another.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use rowferry::stream::{Location, Output};

use crate::support::Folder;

#[test]
fn a_killed_run_leaves_the_old_rows_or_the_new_and_the_next_one_tidies_up() {
    const ROWS: usize = 20_000;
    let folder = Folder::new();
    folder.write("old.csv", "id,name\n0,old\n");
    folder.write("t.csv", format!("id,name\n{}", (1..=ROWS).map(|id| format!("{id},row {id}\n")).collect::<String>()));
    let all = ["append", "truncate", "replace", "upsert"];
    for (file, modes) in [("out.csv", &all[..3]), ("out.db", &all[..]), ("out.xlsx", &all[2..3])] {
        let into = if file.ends_with("csv") { "" } else { "--into t" };
        for (mode, wait) in modes.iter().flat_map(|mode| [10, 35, 80, 160].map(|wait| (mode, wait))) {
            folder.run(&format!("copy old.csv {file} {into} --mode replace")).succeeds();
            let key = if *mode == "upsert" { "--key id" } else { "" };
            let mut run = folder
                .command(&format!("copy t.csv {file} {into} --mode {mode} {key}"))
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(Duration::from_millis(wait));
            run.kill().and_then(|()| run.wait()).unwrap();
            let rows = folder.out(&format!("copy {file} -")).lines().count() - 1;
            let new = ROWS + usize::from(matches!(*mode, "append" | "upsert"));
            assert!(rows == 1 || rows == new, "{file}, {mode}, after {wait} ms: {rows} rows");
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
