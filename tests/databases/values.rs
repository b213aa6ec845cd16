//! Between engines, values that a column's declared type does not lead one to expect, and those written afterwards.

use super::{Place, copy};
use crate::support::Folder;
use crate::support::server::Server;

#[test]
#[ignore = "needs a server"]
fn what_sqlite_keeps_beside_flags_and_bytes_arrives_as_it_is_stored() {
    let source = Place::with(
        None,
        "CREATE TABLE t (id integer PRIMARY KEY, word boolean, number boolean, bytes blob);
        INSERT INTO t VALUES (1, 1, 1, x'ff'), (2, 0, 0, '0xFF'), (3, 't', 2, '')",
    );
    let (whole, table) = (Place::unmade(Some(Server::Postgres)), Place::with(Some(Server::Postgres), ""));
    copy(&source, &whole, "--verify").succeeds();
    Folder::new().run(&format!("copy {} {}", source.url(), table.url())).succeeds();
    for place in [whole, table] {
        let rows = place.sql("SELECT word, number + 1, encode(bytes, 'hex') FROM t ORDER BY id");
        assert_eq!(rows, ["1|2|ff", "0|1|30784646", "t|3|"]);
    }
}

#[test]
#[ignore = "needs a server"]
fn bytes_in_a_text_column_are_not_respelled_unasked() {
    let source = Place::with(None, "CREATE TABLE t (name text); INSERT INTO t VALUES ('Ana'), (x'426f')");
    let copied = Place::unmade(Some(Server::Postgres));
    copy(&source, &copied, "").exits(1).says(&["column name", "--type 't.name=text'"]);
    assert!(!copied.exists());
}

#[test]
#[ignore = "needs a server"]
fn a_tinyint_of_width_one_is_a_flag_only_if_its_values_are() {
    let script = "CREATE TABLE t (flag tinyint(1), stars tinyint(1))\nGO\nINSERT INTO t VALUES (1, 1), (0, 5)";
    let (source, copied) = (Place::with(Some(Server::MySql), script), Place::unmade(Some(Server::Postgres)));
    copy(&source, &copied, "--verify").succeeds();
    assert_eq!(copied.sql("SELECT sum(stars) FROM t WHERE flag OR stars > 1"), ["6"]);
}

#[test]
#[ignore = "needs a server"]
fn a_decimal_with_no_size_rounds_nothing_that_is_written_later() {
    let script = "CREATE TABLE t (n numeric)\nGO\nINSERT INTO t VALUES (1)";
    for (from, to) in [(Some(Server::Postgres), Server::MySql), (None, Server::Postgres)] {
        let (source, copied) = (Place::with(from, script), Place::unmade(Some(to)));
        copy(&source, &copied, "--verify").succeeds();
        copied.execute("INSERT INTO t VALUES (0.75)");
        assert_eq!(copied.sql("SELECT count(*) FROM t WHERE n * 4 = 3"), ["1"]);
    }
}

#[test]
#[ignore = "needs a server"]
fn instants_go_to_mariadb_in_utc_with_their_defaults() {
    let source = Place::with(
        Some(Server::Postgres),
        "CREATE TYPE mood AS ENUM ('ok', 'sad');
        CREATE TABLE t (id int, at timestamptz NOT NULL DEFAULT now(), mood mood DEFAULT 'ok', more jsonb DEFAULT '{}');
        INSERT INTO t (id, at) VALUES (1, '1960-06-01 12:00:00.5+02')",
    );
    let copied = Place::unmade(Some(Server::MySql));
    copy(&source, &copied, "--verify").succeeds().says(&["t.at holds its times in UTC"]);
    Folder::new().run(&format!("verify {} {}", source.url(), copied.url())).succeeds();
    copied.execute("INSERT INTO t (id) VALUES (2)");
    assert_eq!(copied.sql("SELECT id FROM t WHERE at = '1960-06-01 10:00:00.5'"), ["1"]);
    let fresh = "SELECT mood, more FROM t WHERE at BETWEEN UTC_TIMESTAMP() - INTERVAL 10 MINUTE AND UTC_TIMESTAMP(6)";
    assert_eq!(copied.sql(fresh), ["ok|{}"]);
}

#[test]
#[ignore = "needs a server"]
fn an_index_shortens_its_column_no_more_than_it_must() {
    let source = Place::with(
        None,
        "CREATE TABLE t (url text, name text, gone int); CREATE INDEX by_url ON t (url);
        CREATE INDEX by_name ON t (name) WHERE gone IS NULL",
    );
    let copied = Place::unmade(Some(Server::MySql));
    copy(&source, &copied, "").succeeds().says(&["t.url gets a length of 768", "no partial indexes"]);
    copied.execute("INSERT INTO t VALUES (repeat('x', 768), repeat('x', 5000), NULL)");
}

#[test]
#[ignore = "needs a server"]
fn a_key_that_holds_only_without_regard_to_case_fails_with_a_way_out() {
    let source = Place::with(
        None,
        "CREATE TABLE p (id text COLLATE nocase PRIMARY KEY); CREATE TABLE t (p text REFERENCES p);
        INSERT INTO p VALUES ('A'); INSERT INTO t VALUES ('a')",
    );
    let copied = Place::unmade(Some(Server::Postgres));
    copy(&source, &copied, "").exits(1).says(&["foreign key (p) of t", "letter case", "--skip-kind foreign-keys"]);
    copy(&source, &copied, "--skip-kind foreign-keys").succeeds();
}
