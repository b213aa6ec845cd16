//! Through Debian's drivers for PostgreSQL and SQLite.

use crate::support::screen::Screen;
use crate::support::server::{Database, Server};
use crate::support::{Folder, lines, shop};

fn postgres(script: &str) -> (Database, String) {
    let database = Database::with(Server::Postgres, script);
    let locator = shlex::try_quote(&database.odbc()).unwrap().into();
    (database, locator)
}

#[test]
#[ignore = "needs a driver"]
fn sqlite_is_read_and_written() {
    let folder = shop();
    let [shop, copy] = ["shop", "copy"].map(|name| format!("'odbc:Driver=SQLite3;Database={name}.db'"));
    assert_eq!(folder.out(&format!("copy {shop} - --table customers")), folder.out("copy shop.db - --table customers"));
    assert_eq!(folder.out(&format!("copy {shop} - --query 'SELECT count(*) AS n FROM bills'")), "n\n3\n");
    folder.write("t.csv", "id,name,sum\n9007199254740993,東京😀,0.30000000000000004\n2,\"\",\n");
    folder.run(&format!("copy t.csv {copy} --type sum=float")).succeeds();
    assert_eq!(
        folder.query("copy.db", "SELECT * FROM t"),
        ["9007199254740993|'東京😀'|0.30000000000000004", "2|''|NULL"]
    );
}

#[test]
#[ignore = "needs a server"]
fn a_row_that_fails_inside_an_array_is_named_or_set_aside() {
    let (database, locator) = postgres("CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n > 0))");
    let folder = Folder::with("t.csv", lines("id,n", 3_000, |id| format!("{id},{}", if id == 1_234 { 0 } else { 1 })));
    folder.run(&format!("copy t.csv {locator} --mode append")).exits(1).says(&["line 1,235", "t_n_check"]);
    assert_eq!(database.sql("SELECT count(*) FROM t"), ["0"]);
    folder.run(&format!("copy t.csv {locator} --mode append --max-errors 1 --rejects bad.csv")).says(&["1 set aside"]);
    assert_eq!(database.sql("SELECT count(*) FROM t"), ["2999"]);
}

#[test]
#[ignore = "needs a server"]
fn no_long_value_is_cut_in_either_direction() {
    let (database, locator) = postgres(
        "CREATE TABLE t AS SELECT n, repeat('é😀', n * n * 40000) AS words, decode(repeat('ff00', n * 70000), 'hex') AS bytes,
         repeat('😀', 10)::varchar(10) AS short, (1.5 / 7)::numeric(30,20) AS ratio FROM generate_series(0, 2) n",
    );
    Folder::new().run(&format!("copy {locator} {locator} --table t --into u")).succeeds();
    assert_eq!(
        database.sql("SELECT count(*) FROM t JOIN u USING (n, words, bytes, short) WHERE t.ratio = u.ratio"),
        ["3"]
    );
}

#[test]
#[ignore = "needs a server"]
fn the_password_is_neither_shown_nor_saved() {
    let ((_database, locator), folder) = (postgres("SELECT 1"), Folder::with("t.csv", "a\n1\n"));
    let password = Server::Postgres.login().1;
    let saved = folder.run(&format!("copy t.csv {locator} --save p.toml")).succeeds();
    let failed = folder.run(&format!("copy t.csv {}", locator.replace("Database=", "Database=no"))).exits(1);
    for text in [saved.err, failed.err, folder.read("p.toml")] {
        assert!(!text.contains(&password), "{text}");
    }
}

#[test]
#[ignore = "needs a driver"]
fn the_wizard_takes_a_connection_string() {
    let folder = shop();
    let mut screen = Screen::open(&folder, "");
    screen.press("<Enter><BackTab><Down*7><Enter>").shows(&["DSN", "connection string"]);
    screen.paste(&format!("Driver=SQLite3;Database={}", folder.path("shop.db").display()));
    screen.press("<Enter>out.xlsx<Enter>").shows(&["customers", "big_bills"]);
}

#[test]
#[ignore = "needs a driver"]
fn sqlites_driver_cuts_no_blob_no_time_and_no_text() {
    let (folder, to) = (Folder::new(), "'odbc:Driver=SQLite3;Database=b.db'");
    folder.execute("a.db", "CREATE TABLE t (b BLOB, at DATETIME); CREATE TABLE u AS SELECT 'a' || char(0) || 'b' AS text;
        INSERT INTO t VALUES (x'', '2024-01-01 10:11:12.123456'), (x'0102', NULL), (x'0A000C0D', NULL), (NULL, NULL), (x'FF', NULL)");
    folder.run(&format!("copy a.db {to} --table t")).succeeds();
    assert_eq!(folder.query("b.db", "SELECT * FROM t"), folder.query("a.db", "SELECT * FROM t"));
    folder.run(&format!("copy a.db {to} --table u")).exits(1).says(&["row 1", "NUL"]);
}
