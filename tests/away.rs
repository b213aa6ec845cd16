//! A terminal that is lost, and the next start.
#![cfg(unix)]

use crate::support::pty::Pty;
use crate::support::server::{Database, Server};
use crate::support::{Folder, shop};

#[test]
fn a_run_finishes_without_its_terminal_and_the_next_start_says_how_once() {
    let folder = shop();
    folder.write("t.csv", "n\n1\n2\n");
    let mut pty = Pty::start(&folder, "t.csv shop.db", &[]);
    pty.wait_for("[Format]").send("\r\r\r\r").wait_for("[Review]");
    // The run has to wait for this.
    let holder = rusqlite::Connection::open(folder.path("shop.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    let code = pty.send("\r").wait_for("Copying").exit_code_without_terminal(|| {
        assert!(folder.out("history").contains("running"));
        drop(holder);
    });
    assert_eq!((code, folder.query("shop.db", "SELECT sum(n) FROM t")), (0, vec!["3".to_owned()]));
    Pty::start(&folder, "t.csv", &[]).wait_for("While you were away, t.csv → shop.db: Copied 2 rows");
    let mut again = Pty::start(&folder, "", &[]);
    again.wait_for("Recent runs").wait_for("succeeded  t.csv → shop.db");
    assert!(!String::from_utf8_lossy(&again.written).contains("While you were away"));
    assert!(!again.screen().contains("at Run"));
}

#[test]
fn the_history_has_each_receipt_and_knows_a_run_that_was_killed() {
    let folder = Folder::with("t.csv", "n\n 1\n2\n");
    folder.run("copy t.csv a.db --transform n=trim --verify").succeeds();
    folder.run("copy t.csv a.db").exits(1);
    let mut waiting = folder.command("copy - b.db").spawn().unwrap();
    while !folder.out("history").contains("running") {}
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
    let runs: serde_json::Value = serde_json::from_str(&folder.out("history --json")).unwrap();
    assert_eq!([0, 1, 2].map(|at| runs[at]["status"].as_str().unwrap()), ["killed", "failed", "succeeded"]);
    assert_eq!(
        [&runs[2]["written"], &runs[2]["changed"], &runs[2]["verified"]].map(ToString::to_string),
        ["2", "1", "true"]
    );
    let mode =
        |name| std::os::unix::fs::PermissionsExt::mode(&folder.path(name).metadata().unwrap().permissions()) & 0o777;
    assert_eq!(mode(".rowferry/runs"), 0o700);
}

#[test]
fn a_copy_goes_ahead_where_no_history_can_be_kept() {
    let folder = Folder::with("t.csv", "n\n1\n");
    folder.write(".rowferry", "");
    folder.run("copy t.csv a.db").succeeds().says(&["This run is not in the history"]);
}

#[test]
fn a_wizard_that_was_cut_off_is_offered_again_until_it_is_finished() {
    let folder = Folder::with("t.csv", "id,name\n1,ana\n");
    let mut pty = Pty::start(&folder, "t.csv a.db", &[]);
    pty.wait_for("[Format]").send("\r\r").wait_for("[Columns]").send("k\x1b[B ").wait_for("(skipped)").drain();
    pty.signal("KILL");
    Pty::start(&folder, "t.csv", &[]).wait_for("It was left unfinished").wait_for("t.csv → a.db, at Columns");
    let mut again = Pty::start(&folder, "", &[]);
    again.wait_for("Carry on").send("\x1b[F\r").wait_for("(skipped)").send("\r\r\r").wait_for("Done").send("\r");
    assert_eq!(
        (again.exit_code(), folder.query("a.db", "SELECT name, pk FROM pragma_table_info('t')")),
        (0, vec!["'id'|1".to_owned()])
    );
    assert!(!Pty::start(&folder, "", &[]).wait_for("Recent runs").screen().contains("Carry on"));
}

#[test]
fn a_query_is_kept_while_it_is_typed() {
    let folder = shop();
    let mut pty = Pty::start(&folder, "shop.db q.csv", &[]);
    pty.wait_for("[Tables]").send("s").wait_for("The query works").send("e WHERE 7 = 7").wait_for("7 = 7").drain();
    pty.signal("KILL");
    Pty::start(&folder, "", &[]).wait_for("Carry on").send("\x1b[F\r").wait_for("WHERE 7 = 7");
}

#[test]
fn the_wizard_for_databases_is_offered_again_too() {
    let folder = shop();
    let mut pty = Pty::start(&folder, "copy-database shop.db", &[]);
    pty.wait_for("[Destination]")
        .send("twin.db\r")
        .wait_for("[Databases]")
        .send("\r")
        .wait_for("big_bills")
        .send("\x1b[B\x1b[B\x1b[B ")
        .wait_for("0 of 1")
        .drain();
    assert_eq!(pty.signal("HUP").exit_code(), 130);
    let mut again = Pty::start(&folder, "", &[]);
    again
        .wait_for("shop.db → twin.db, at Objects")
        .send("\x1b[F\r")
        .wait_for("big_bills")
        .send("\r")
        .wait_for("[Review]");
    assert_eq!(again.send("\r").wait_for("Done").send("\r").exit_code(), 0);
    assert_eq!(folder.out("tables twin.db"), "bills\ncustomers\n");
}

#[test]
#[ignore = "needs a server"]
fn neither_a_draft_nor_the_history_holds_a_password() {
    let (db, folder) = (Database::with(Server::Postgres, "CREATE TABLE t (n int)"), Folder::new());
    let password = Server::Postgres.login().1;
    folder.run(&format!("copy {} a.db --batch-rows 1 --key n", db.url)).succeeds();
    let mut pty = Pty::start(&folder, &format!("{} b.db", db.url), &[]);
    assert_eq!(pty.wait_for("[Tables]").send("\r").wait_for("[Columns]").signal("HUP").exit_code(), 130);
    for path in glob::glob(&format!("{}/.rowferry/**/*.json*", folder.root().display())).unwrap() {
        assert!(!std::fs::read_to_string(path.unwrap()).unwrap().contains(&password));
    }
    let mut typed = Pty::start(&folder, &format!("{} b.db", db.url), &[]);
    assert_eq!(typed.wait_for("left unfinished").send("\r").wait_for("[Columns]").signal("HUP").exit_code(), 130);
    let mut again = Pty::start(&folder, "", &[]);
    again
        .wait_for("Carry on")
        .send("\x1b[F\r")
        .wait_for("Log in to")
        .send(&format!("{password}\r"))
        .wait_for("[Columns]");
}
