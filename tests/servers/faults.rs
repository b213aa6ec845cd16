//! Connections that are cut, servers that stop, rights that are lacking, and runs that meet.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::server::{Database, Server, on_each_server};
use crate::support::{Folder, Ran, lines, relay, signal};

on_each_server!(
    a_cut_connection_fails_a_copy_whole_and_one_in_batches_carries_on,
    a_copy_in_batches_carries_on_when_its_source_is_cut_off,
    of_two_runs_of_one_job_only_one_adds_each_row,
);

const ROWS: usize = 20_000;
/// About a third of the way.
const BYTES: usize = 700_000;
const TABLE: &str = "CREATE TABLE t (id int PRIMARY KEY, name varchar(120))\nGO\nINSERT INTO t VALUES (0, 'old')";
const COUNTS: &str = "SELECT count(*), count(DISTINCT id) FROM t";

fn rows() -> Folder {
    Folder::with("t.csv", lines("id,name", ROWS, |id| format!("{id},{}", "x".repeat(101))))
}

fn cut(db: &Database) -> String {
    shlex::try_quote(&relay::breaking(&format!("{}/{}", db.server.url(), db.name), BYTES, || {})).unwrap().into()
}

fn a_cut_connection_fails_a_copy_whole_and_one_in_batches_carries_on(server: Server) {
    let (db, folder) = (Database::with(server, TABLE), rows());
    for mode in ["truncate", "replace"] {
        folder
            .run(&format!("copy t.csv {} --mode {mode}", cut(&db)))
            .exits(1)
            .says(&["the connection was lost", "is unchanged"]);
        assert_eq!(db.sql("SELECT name FROM t"), ["old"]);
    }
    let ran = folder.run(&format!("copy t.csv {} --mode append --batch-rows 2000 --verify", cut(&db))).succeeds();
    ran.says(&["Trying again in 1 s", "after 1 fault", "Read 20,000: 20,000 written"]);
    assert_eq!(db.sql(COUNTS), ["20001|20001"]);
}

fn a_copy_in_batches_carries_on_when_its_source_is_cut_off(server: Server) {
    let (db, folder) = (Database::with(server, TABLE), rows());
    folder.run(&format!("copy t.csv {} --mode truncate", db.url)).succeeds();
    folder.run(&format!("copy {} a.db", cut(&db))).exits(1).says(&["the connection was lost", "a.db was not created"]);
    folder.run(&format!("copy {} a.db --batch-rows 1000", cut(&db))).succeeds().says(&["after 1 fault"]);
    assert_eq!(folder.query("a.db", COUNTS), ["20000|20000"]);
}

fn of_two_runs_of_one_job_only_one_adds_each_row(server: Server) {
    let db = Database::with(server, "CREATE TABLE t (id int, name varchar(120))\nGO\nCREATE TABLE first (n int)");
    Folder::with("first.csv", "n\n1\n")
        .run(&format!("copy first.csv {} --mode append --batch-rows 1", db.url))
        .succeeds();
    let (line, folders) = (format!("copy t.csv {} --mode append --batch-rows 500 --resume", db.url), [rows(), rows()]);
    let runs = folders.each_ref().map(|folder| folder.command(&line).spawn().unwrap());
    let mut ran = runs.map(|run| Ran::from(run.wait_with_output().unwrap()));
    ran.sort_by_key(|ran| ran.code);
    let [winner, other] = ran;
    winner.succeeds();
    assert!(other.code == 0 || other.err.contains("another run of this job"), "{other:?}");
    assert_eq!(db.sql(COUNTS), ["20000|20000"]);
}

#[test]
#[ignore = "needs a server"]
fn a_right_that_is_lacking_is_named_and_nothing_is_lost() {
    for server in [Server::Postgres, Server::MySql] {
        let (db, folder) = (Database::with(server, TABLE), Folder::with("t.csv", "id,name\n1,new\n"));
        let user = format!("{}_u", db.name);
        let account = server.pick(user.clone(), format!("{user}@'%'"), String::new());
        db.sql(&format!(
            "CREATE USER {account} {} 'pw'; GRANT SELECT ON t TO {account}",
            server.pick("PASSWORD", "IDENTIFIED BY", "")
        ));
        let address = db.address();
        let url = format!("{}://{user}:pw@127.0.0.1:{}/{}", address.scheme, address.port.unwrap(), db.name);
        for mode in ["append", "truncate", "replace", "upsert"] {
            let ran = folder.run(&format!("copy t.csv {url} --mode {mode}")).exits(1).says(&["is unchanged"]);
            assert!(ran.err.contains("Ask for"), "{ran:?}");
        }
        db.sql(&format!("GRANT INSERT ON t TO {account}"));
        folder
            .run(&format!("copy t.csv {url} --mode append --batch-rows 1"))
            .exits(1)
            .says(&["_rowferry_checkpoints", "Ask for the right"]);
        assert_eq!(db.sql("SELECT name FROM t"), ["old"]);
        drop(db);
        server.administer(&format!("DROP USER {account}")).unwrap();
    }
}

/// It ends when its input does.
struct Kept(Child);

impl Drop for Kept {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "starts servers of its own"]
fn a_server_that_stops_in_the_middle_of_a_load_loses_nothing() {
    let told = "echo $ROWFERRY_TEST_SERVERS $ROWFERRY_TEST_POSTGRES/postgres $ROWFERRY_TEST_MYSQL/made?create_database=true; cat";
    let mut launcher = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/with-servers"));
    let mut servers = Kept(
        launcher
            .args(["sh", "-c", told])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let line = BufReader::new(servers.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let [home, postgres, mysql] = <[&str; 3]>::try_from(Vec::from_iter(line.split(' '))).unwrap();
    for (name, url, pid_file, stop) in
        [("postgres", postgres, "postgres/postmaster.pid", "QUIT"), ("mariadb", mysql, "mariadb.pid", "KILL")]
    {
        let (folder, pid_file) = (rows(), format!("{home}/{pid_file}"));
        folder.write("old.csv", "id,name\n0,old\n");
        folder.run(&format!("copy old.csv {url} --into t --key id")).succeeds();
        let count = || {
            let (line, deadline) = (
                format!("copy {} - --query '{COUNTS}'", url.split('?').next().unwrap()),
                Instant::now() + Duration::from_secs(60),
            );
            loop {
                let ran = folder.run(&line);
                if ran.code == 0 || Instant::now() > deadline {
                    return ran.succeeds().out.lines().nth(1).unwrap().to_owned();
                }
                std::thread::sleep(Duration::from_millis(100));
            }
        };
        for (options, exit, said, expected) in [
            ("truncate", 1, "is unchanged", "1,1"),
            ("append --batch-rows 2000", 0, "from its checkpoint", "20001,20001"),
        ] {
            let (pid_file, again) = (pid_file.clone(), format!("{home}/start-{name}"));
            let stop_and_start = move || {
                signal(std::fs::read_to_string(pid_file).unwrap().lines().next().unwrap().parse().unwrap(), stop);
                assert!(Command::new("bash").arg(again).status().unwrap().success());
            };
            folder
                .run(&format!("copy t.csv {} --mode {options}", relay::breaking(url, BYTES, stop_and_start)))
                .exits(exit)
                .says(&[said]);
            assert_eq!(count(), expected);
        }
    }
}
