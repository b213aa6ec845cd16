//! What is there is never lost unasked, nor by a run that fails.

use std::sync::atomic::{AtomicBool, Ordering};

use rowferry::data::Cancel;
use rowferry::engine::{self, Event, Outcome, Report, Run, Sources, Status};
use rowferry::package::PackageFile;

use super::{Engine, Place, copy, on_each_engine};
use crate::support::Folder;
use crate::support::server::{Server, on_each_server};

on_each_engine!(
    a_database_with_objects_is_refused_until_it_is_overwritten,
    a_cancel_at_any_stage_leaves_the_destination_as_it_was,
    a_move_drops_its_source_only_when_confirmed_and_whole,
    a_move_keeps_a_source_that_was_written_to,
);

const OLD: &str = "CREATE TABLE orders (old int)\nGO\nCREATE TABLE other (n int)\nGO\nINSERT INTO orders VALUES (7)\nGO\nCREATE VIEW totals AS SELECT old FROM orders";

/// Runs the command's package in this process, and calls `hook` as the part with this name starts, or at "commit".
fn run_with(from: &Place, to: &Place, options: &str, stage: &str, hook: impl Fn(&Cancel) + Sync) -> Report {
    let (folder, sources, cancel, has_run) =
        (Folder::new(), Sources::new(rowferry::providers::registry()), Cancel::default(), AtomicBool::new(false));
    folder.run(&format!("copy-database {} {} {options} --save p.toml", from.url(), to.url())).succeeds();
    for place in [from, to] {
        if let Place::Server(database) = place {
            sources
                .registry
                .secrets
                .keep(&rowferry::connect::Secrets::key(&database.address()), &database.server.login().1);
        }
    }
    let (_, bound) = PackageFile::open(&folder.path("p.toml"), &sources.registry, &[], true).unwrap();
    let events = |event: Event| {
        let is_due = match &event {
            Event::Part { report, .. } => report.status == Status::Running && report.name.starts_with(stage),
            other => stage == "commit" && *other == Event::Committing,
        };
        if is_due && !has_run.swap(true, Ordering::Relaxed) {
            hook(&cancel);
        }
    };
    let report = engine::run(Run {
        start: Default::default(),
        bound: &bound,
        sources: &sources,
        cancel: &cancel,
        events: &events,
        guesses: &Default::default(),
    });
    assert!(has_run.into_inner(), "{report:?}");
    report
}

fn a_database_with_objects_is_refused_until_it_is_overwritten(engine: Engine) {
    let (source, old) = (Place::shop(engine), Place::with(engine, OLD));
    copy(&source, &source, "--overwrite").exits(2).says(&["both a source and a destination"]);
    copy(&source, &old, "").exits(1).says(&["holds 2 tables and 1 view", "--overwrite", "is unchanged"]);
    assert_eq!(old.sql("SELECT old FROM totals"), ["7"]);
    copy(&source, &old, "--overwrite").succeeds();
    assert_eq!(
        (old.tables(), old.sql("SELECT goods FROM totals")),
        (vec!["customers".to_owned(), "orders".to_owned()], vec!["5".to_owned()])
    );
    assert!(!old.has_staging());
}

fn a_cancel_at_any_stage_leaves_the_destination_as_it_was(engine: Engine) {
    let (source, old, empty, missing) =
        (Place::shop(engine), Place::with(engine, OLD), Place::with(engine, "SELECT 1"), Place::unmade(engine));
    for stage in ["orders", "add foreign keys"] {
        for to in [&old, &empty, &missing] {
            let report = run_with(&source, to, "--overwrite", stage, Cancel::cancel);
            assert_eq!(report.outcome(), Outcome::Cancelled);
            assert!(
                ["is unchanged.", "was not created."].iter().any(|end| report.aftermath[0].ends_with(end)),
                "{:?}",
                report.aftermath
            );
            assert!(!to.has_staging());
        }
        assert_eq!((old.tables().len(), old.sql("SELECT old FROM totals")), (2, vec!["7".to_owned()]));
        assert!(empty.tables().is_empty() && !missing.exists());
    }
}

fn a_move_drops_its_source_only_when_confirmed_and_whole(engine: Engine) {
    let (source, moved) = (Place::shop(engine), Place::unmade(engine));
    let confirmed = format!("--move --confirm {}", source.name());
    copy(&source, &moved, "--move").exits(2).says(&["has not been confirmed"]);
    copy(&source, &moved, "--move --confirm another").exits(2);
    copy(&source, &moved, &format!("{confirmed} --skip-kind views")).exits(1).says(&["would lose view totals"]);
    assert!(source.exists() && !moved.exists());
    copy(&source, &moved, &confirmed).succeeds().says(&["Moved 2 tables"]);
    assert!(!source.exists());
    assert_eq!(moved.sql("SELECT goods FROM totals"), ["5"]);
}

fn a_move_keeps_a_source_that_was_written_to(engine: Engine) {
    for (write, blamed) in [
        ("UPDATE orders SET quantity = 9 WHERE id = 1", "the rows of orders changed"),
        ("CREATE TABLE late (n int)", "table late changed"),
    ] {
        let (source, moved) = (Place::shop(engine), Place::unmade(engine));
        let report = run_with(&source, &moved, &format!("--move --confirm {}", source.name()), "commit", |_| {
            source.execute(write)
        });
        assert!(report.problems().any(|problem| problem.message.contains(blamed)), "{report:?}");
        assert!(report.aftermath[0].contains("was not dropped"));
        source.execute("DELETE FROM orders");
        assert_eq!(moved.sql("SELECT goods FROM totals"), ["5"]);
    }
}

mod live {
    use super::*;

    on_each_server!(a_copy_is_of_one_moment);

    /// Between the tables, a writer adds a parent and a child, and takes another pair away.
    fn a_copy_is_of_one_moment(server: Server) {
        let source = Place::shop(Some(server));
        if let (Server::SqlServer, Place::Server(database)) = (server, &source)
            && !database.is_babelfish()
        {
            source.execute("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON");
        }
        for (jobs, stage) in [(1, "orders"), (1, "customers"), (2, "orders")] {
            let (copied, before) = (Place::unmade(None), source.sql("SELECT id, customer FROM orders ORDER BY 1"));
            let write = |_: &Cancel| {
                source.execute("DELETE FROM customers WHERE code = 'bo'; INSERT INTO customers (code) VALUES ('bo'); INSERT INTO orders (customer) SELECT max(id) FROM customers");
            };
            assert_eq!(
                run_with(&source, &copied, &format!("--jobs {jobs}"), stage, write).outcome(),
                Outcome::Succeeded
            );
            assert_eq!(
                copied.sql("SELECT o.id, c.id FROM orders o LEFT JOIN customers c ON c.id = o.customer ORDER BY 1"),
                before
            );
        }
    }
}

#[test]
#[ignore = "needs a server"]
fn mariadb_takes_back_a_swap_when_a_last_object_fails() {
    let engine = Some(Server::MySql);
    let (source, old) = (Place::shop(engine), Place::with(engine, include_str!("mariadb.sql")));
    let before = super::within::dump(&old);
    let report =
        run_with(&source, &old, "--overwrite", "add foreign keys", |_| old.execute("CREATE VIEW totals AS SELECT 1"));
    assert!(report.problems().any(|problem| problem.message.contains("view totals could not be made")), "{report:?}");
    old.execute("DROP VIEW totals");
    assert!(super::within::dump(&old) == before && !old.has_staging());
}

#[test]
#[ignore = "needs a server"]
fn review_names_the_rights_that_are_lacking() {
    let (source, missing) = (Place::shop(Some(Server::Postgres)), Place::unmade(Some(Server::Postgres)));
    let guest = format!("{}_guest", source.name());
    source.execute(&format!(
        "CREATE ROLE {guest} LOGIN PASSWORD 'guest'; GRANT SELECT ON customers, customers_id_seq TO {guest}"
    ));
    let as_guest = |place: &Place| format!("postgres://{guest}:guest@{}", place.url().rsplit_once('@').unwrap().1);
    let ran = Folder::new().run(&format!("copy-database {} {} --review", as_guest(&source), as_guest(&missing)));
    source.execute(&format!("DROP OWNED BY {guest}; DROP ROLE {guest}"));
    let review = ran.exits(1).out;
    assert!(
        review.contains("cannot read all of table orders") && review.contains("needs the right to create the database"),
        "{review}"
    );
}

#[test]
fn a_saved_move_holds_its_confirmation_and_no_other_database_passes_for_it() {
    let folder = Folder::new();
    folder.execute("a.db", "CREATE TABLE t (n)");
    folder.run("copy-database a.db b.db --move --confirm a.db --save p.toml").succeeds();
    folder.write("q.toml", folder.read("p.toml").replace("url = \"a.db\"", "url = \"c.db\""));
    folder.run("check q.toml").exits(2).says(&["confirmed for a.db, but the source is c.db"]);
    folder.run("run p.toml").succeeds();
    assert_eq!(folder.files(), ["b.db", "p.toml", "q.toml"]);
}

#[test]
#[ignore = "needs a server"]
fn a_copy_under_steady_writes_has_no_orphans() {
    for server in [Server::Postgres, Server::MySql] {
        let (source, is_done) = (Place::shop(Some(server)), AtomicBool::new(false));
        let write = || {
            for id in (10..).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                source.execute(&format!(
                    "INSERT INTO customers (id, code) VALUES ({id}, 'c{id}'); INSERT INTO orders (customer) VALUES ({id});
                    DELETE FROM customers WHERE id = {id} - 3"
                ));
            }
        };
        let copies = std::thread::scope(|scope| {
            scope.spawn(write);
            let copies = [None, Some(server), None, Some(server)]
                .map(Place::unmade)
                .map(|to| (copy(&source, &to, "--verify"), to));
            is_done.store(true, Ordering::Relaxed);
            copies
        });
        let mut newest = Vec::new();
        for (ran, copied) in copies {
            ran.succeeds();
            assert_eq!(
                copied.sql("SELECT count(*) FROM orders WHERE customer NOT IN (SELECT id FROM customers)"),
                ["0"]
            );
            newest.push(copied.sql("SELECT max(id) FROM customers"));
        }
        assert_ne!(newest[0], newest[3], "nothing was written meanwhile");
    }
}
