//! All sixteen pairs of engines.

use super::{Engine, Place, copy};
use crate::support::Folder;
use crate::support::server::Server;

fn a_database_arrives_with_its_rules(from: Engine, to: Engine) {
    let (source, copied) = (Place::shop(from), Place::unmade(to));
    let ran = copy(&source, &copied, "").succeeds().says(&["2 tables, 1 view"]);
    assert!(!ran.err.contains("not copied"), "{}", ran.err);
    Folder::new().run(&format!("verify {} {}", source.url(), copied.url())).succeeds();
    assert_eq!(copied.sql("SELECT id, goods FROM totals"), ["1|5"]);

    copied.execute("INSERT INTO orders (customer) VALUES (2)");
    assert_eq!(
        copied.sql("SELECT id, quantity FROM orders WHERE price IS NULL"),
        ["5|1"],
        "the key of the deleted row is not used again"
    );
    copied.execute("INSERT INTO customers (code) VALUES ('cy')");
    assert_eq!(copied.sql("SELECT id FROM customers WHERE city = 'it''s here'"), ["3"]);
    for refused in [
        "INSERT INTO customers (code) VALUES ('ana')",
        "INSERT INTO customers (code) VALUES (NULL)",
        "INSERT INTO orders (customer) VALUES (77)",
        "INSERT INTO orders (customer, quantity) VALUES (1, 100)",
    ] {
        assert!(copied.try_sql(refused).is_err(), "{refused}");
    }
    copied.execute("DELETE FROM customers WHERE id = 1");
    assert_eq!(copied.sql("SELECT count(*) FROM orders"), ["2"]);
    copied.execute(to.map_or("DROP INDEX by_day", |server| {
        server.pick("DROP INDEX by_day", "DROP INDEX by_day ON orders", "DROP INDEX by_day ON orders")
    }));
}

macro_rules! pairs {
    ($($name:ident: $from:expr, $to:expr;)+) => {
        $(#[test]
        #[ignore = "needs a server"]
        fn $name() {
            use crate::support::server::Server::*;
            crate::databases::across::a_database_arrives_with_its_rules($from, $to);
        })+
    };
}

#[test]
fn sqlite_to_sqlite() {
    a_database_arrives_with_its_rules(None, None);
}

pairs! {
    sqlite_to_postgres: None, Some(Postgres);
    sqlite_to_mysql: None, Some(MySql);
    postgres_to_sqlite: Some(Postgres), None;
    postgres_to_postgres: Some(Postgres), Some(Postgres);
    postgres_to_mysql: Some(Postgres), Some(MySql);
    mysql_to_sqlite: Some(MySql), None;
    mysql_to_postgres: Some(MySql), Some(Postgres);
    mysql_to_mysql: Some(MySql), Some(MySql);
}

mod mssql {
    pairs! {
        from_sqlite: None, Some(SqlServer);
        from_postgres: Some(Postgres), Some(SqlServer);
        from_mysql: Some(MySql), Some(SqlServer);
        to_sqlite: Some(SqlServer), None;
        to_postgres: Some(SqlServer), Some(Postgres);
        to_mysql: Some(SqlServer), Some(MySql);
        to_itself: Some(SqlServer), Some(SqlServer);
    }
}

mod from_sqlite {
    use super::*;
    use crate::support::server::on_each_server;

    on_each_server!(
        keys_that_differ_in_case_or_accents_stay_apart,
        orphans_are_carried_and_said,
        what_cannot_be_carried_is_listed_before_and_reported_after
    );

    fn keys_that_differ_in_case_or_accents_stay_apart(server: Server) {
        let source = Place::with(
            None,
            "CREATE TABLE \"all tags\" (id integer PRIMARY KEY, name text NOT NULL UNIQUE, other text UNIQUE);
            CREATE TABLE uses (tag text REFERENCES \"all tags\" (name));
            INSERT INTO \"all tags\" (name) VALUES ('e'), ('E'), ('é'); INSERT INTO uses VALUES ('E')",
        );
        let copied = Place::unmade(Some(server));
        copy(&source, &copied, "--verify").succeeds();
        let table = server.pick("\"all tags\"", "`all tags`", "[all tags]");
        assert_eq!(copied.sql(&format!("SELECT id FROM {table} t JOIN uses u ON u.tag = t.name")), ["2"]);
    }

    fn orphans_are_carried_and_said(server: Server) {
        let source = Place::with(
            None,
            "PRAGMA foreign_keys = OFF; CREATE TABLE p (id integer PRIMARY KEY); CREATE TABLE c (p int REFERENCES p); INSERT INTO c VALUES (9)",
        );
        let copied = Place::unmade(Some(server));
        copy(&source, &copied, "").succeeds().says(&["foreign key (p) of c"]);
        assert_eq!(copied.sql("SELECT p FROM c"), ["9"]);
    }

    fn what_cannot_be_carried_is_listed_before_and_reported_after(server: Server) {
        let source = Place::with(
            None,
            "CREATE TABLE t (a int CHECK (a % 2 = 0), b text DEFAULT (hex(randomblob(4))), c int AS (a + 1)); INSERT INTO t (a) VALUES (2);
            CREATE INDEX by_sum ON t (a + 1); CREATE VIEW v AS SELECT a / 2 AS half FROM t; CREATE VIEW w AS SELECT half FROM v;
            CREATE TRIGGER touch AFTER INSERT ON t BEGIN SELECT 1; END",
        );
        let (copied, folder) = (Place::unmade(Some(server)), Folder::new());
        let review = folder.out(&format!("copy-database {} {} --review", source.url(), copied.url()));
        for object in [
            "check (a % 2 = 0) of t: ",
            "default of t.b: ",
            "formula of t.c: ",
            "index by_sum of t: ",
            "view v: ",
            "view w: ",
            "trigger touch of t: ",
        ] {
            assert!(review.contains(object), "{object} in {review}");
        }
        assert!(!copied.exists() && folder.files().is_empty());
        folder.write("left.sql", "mine");
        folder
            .run(&format!("copy-database {} {} --report left.sql", source.url(), copied.url()))
            .succeeds()
            .says(&["7 objects are not copied", "left_2.sql"]);
        assert_eq!(folder.read("left.sql"), "mine");
        for definition in ["CHECK (a % 2 = 0)", "hex(randomblob(4))", "SELECT a / 2 AS half", "CREATE TRIGGER touch"] {
            assert!(folder.read("left_2.sql").contains(definition), "{definition}");
        }
        assert_eq!(copied.sql("SELECT a, c FROM t"), ["2|3"]);
    }
}

#[test]
#[ignore = "needs a server"]
fn names_that_collide_or_are_too_long_are_resolved_and_shown() {
    let source = Place::with(
        Some(Server::Postgres),
        "CREATE SCHEMA sales; CREATE TABLE sales.orders (n int); CREATE TABLE sales_orders (n int); CREATE TABLE \"Item\" (a int, \"A\" int); CREATE TABLE item (n int);
        INSERT INTO sales.orders VALUES (1); INSERT INTO sales_orders VALUES (2); INSERT INTO \"Item\" VALUES (3, 4); INSERT INTO item VALUES (5)",
    );
    let file = Place::unmade(None);
    copy(&source, &file, "--verify").succeeds().says(&[
        "table sales.orders → sales_orders_2",
        "table item → item_2",
        "column Item.A → A_2",
    ]);
    assert_eq!(
        file.sql("SELECT x.n, y.n, a, A_2, z.n FROM sales_orders_2 x, sales_orders y, Item, item_2 z"),
        ["1|2|3|4|5"]
    );

    let long = "n".repeat(70);
    let source = Place::with(
        None,
        &format!(
            "CREATE TABLE {long}1 ({long}1 int PRIMARY KEY, {long}2 int); CREATE TABLE {long}2 (a int REFERENCES {long}1)"
        ),
    );
    let copied = Place::unmade(Some(Server::Postgres));
    copy(&source, &copied, "").succeeds().says(&["Renamed: table", "Renamed: column"]);
    assert_eq!(copied.tables().len(), 2);
}

#[test]
#[ignore = "needs a server"]
fn the_rows_of_partitions_are_copied_once_and_comments_follow() {
    let source = Place::with(Some(Server::Postgres), include_str!("postgres.sql"));
    let copied = Place::unmade(Some(Server::MySql));
    copy(&source, &copied, "--verify").succeeds().says(&["with 65 rows"]);
    assert_eq!(
        copied.tables(),
        ["animals", "birds", "customers", "homes", "lines", "log", "rooms", "sales dept_orders"]
    );
    let comment = "SELECT COLUMN_COMMENT FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND COLUMN_COMMENT <> ''";
    assert_eq!(copied.sql(comment), ["as on the door"]);
}

#[test]
#[ignore = "needs a server"]
fn a_value_that_the_destination_lacks_is_named_with_the_way_round() {
    let source = Place::with(
        Some(Server::MySql),
        "SET sql_mode = ''; CREATE TABLE t (id bigint unsigned AUTO_INCREMENT PRIMARY KEY, day date); INSERT INTO t (day) VALUES ('0000-00-00')",
    );
    let copied = Place::unmade(Some(Server::Postgres));
    copy(&source, &copied, "").exits(1).says(&["column day", "0000-00-00", "--type 't.day=text'", "was not created"]);
    copy(&source, &copied, "--type t.dya=text").exits(1).says(&["t.dya is not a column"]);
    copy(&source, &copied, "--type t.day=text").succeeds();
    assert_eq!(
        copied.sql("INSERT INTO t DEFAULT VALUES; SELECT id, day FROM t ORDER BY 1"),
        ["1|0000-00-00", "2|NULL"]
    );
}
