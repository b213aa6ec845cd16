//! Some objects, only the schema or only the rows, and several databases.

use super::{Engine, Place, copy, on_each_engine};
use crate::support::Folder;
use crate::support::server::{Database, Server};

on_each_engine!(
    an_object_brings_what_it_needs,
    the_schema_and_the_rows_can_go_separately,
    objects_are_added_to_a_database_that_stays
);

fn an_object_brings_what_it_needs(engine: Engine) {
    let source = Place::shop(engine);
    source.execute("CREATE TABLE apart (n int)");
    let (with, without) = (Place::unmade(engine), Place::unmade(engine));
    copy(&source, &with, "--object total").exits(1).says(&["Did you mean totals?"]);
    copy(&source, &with, "--kind views").succeeds();
    assert_eq!(
        (with.tables().join(" "), with.sql("SELECT goods FROM totals")),
        ("customers orders".to_owned(), vec!["5".to_owned()])
    );
    copy(&source, &without, "--object 'views:tot*' --object customers --no-dependencies")
        .succeeds()
        .says(&["view totals: it needs the table orders"]);
    assert_eq!(without.tables(), ["customers"]);
}

fn the_schema_and_the_rows_can_go_separately(engine: Engine) {
    let (source, copied) = (Place::shop(engine), Place::unmade(engine));
    copy(&source, &copied, "--data-only").exits(1).says(&["no table customers or orders"]);
    copy(&source, &copied, "--schema-only").succeeds();
    assert_eq!(copied.sql("SELECT count(*) FROM customers"), ["0"]);
    copy(&source, &copied, "--data-only --verify").succeeds();
    copy(&source, &copied, "--data-only").exits(1).says(&["the table has rows", "is unchanged"]);
    source.execute("UPDATE orders SET quantity = 10 WHERE id = 1");
    copy(&source, &copied, "--data-only --overwrite").succeeds();
    assert_eq!(copied.sql("SELECT goods FROM totals"), ["13"]);
    copied.execute("INSERT INTO orders (customer) VALUES (1)");
}

fn objects_are_added_to_a_database_that_stays(engine: Engine) {
    let (source, there) =
        (Place::shop(engine), Place::with(engine, "CREATE TABLE mine (n int)\nGO\nINSERT INTO mine VALUES (1)"));
    copy(&source, &there, "--existing merge").succeeds();
    copy(&source, &there, "--existing merge --object totals")
        .exits(1)
        .says(&["has table customers, table orders and view totals already"]);
    copy(&source, &there, "--existing replace --object customers")
        .exits(1)
        .says(&["of orders refers to a table that would be replaced"]);
    source.execute("UPDATE orders SET quantity = 10 WHERE id = 1");
    copy(&source, &there, "--existing replace --object orders --object totals --no-dependencies").succeeds();
    assert_eq!(there.sql("SELECT goods + n FROM totals, mine"), ["14"]);
    assert!(there.try_sql("INSERT INTO orders (customer) VALUES (77)").is_err());
}

#[test]
fn rows_alone_do_not_fire_the_destinations_triggers() {
    let schema = "CREATE TABLE t (n int); CREATE TABLE log (n int); CREATE TRIGGER noted AFTER INSERT ON t BEGIN INSERT INTO log VALUES (new.n); END;";
    let (source, copied) =
        (Place::with(None, &format!("{schema} INSERT INTO t VALUES (1)")), Place::with(None, schema));
    copy(&source, &copied, "--data-only").succeeds();
    assert_eq!(copied.sql("SELECT n FROM log"), ["1"]);
}

#[test]
#[ignore = "needs a server"]
fn several_databases_go_in_one_run_under_their_own_or_new_names() {
    let sources =
        [Server::MySql; 2].map(|server| Database::with(server, "CREATE TABLE t AS SELECT DATABASE() AS name"));
    let renamed = Database::unmade(Server::Postgres);
    let kept = Database { server: Server::Postgres, name: sources[0].name.clone(), url: String::new() };
    let line = format!(
        "copy-database {} {} --database {} --database {}={} --json",
        Server::MySql.url(),
        Server::Postgres.url(),
        kept.name,
        sources[1].name,
        renamed.name
    );
    let report: serde_json::Value = serde_json::from_str(&Folder::new().out(&line)).unwrap();
    assert_eq!((&report["written"], &report["steps"][1]["tables"][0]["name"]), (&2.into(), &"t".into()));
    assert_eq!(
        [kept.sql("SELECT name FROM t"), renamed.sql("SELECT name FROM t")].concat(),
        sources.each_ref().map(|source| source.name.clone())
    );
}
