//! The wizard's fixes for what a rehearsal finds, and its replay of rows that were set aside.

use super::{Engine, Place, on_each_engine};
use crate::support::Folder;
use crate::support::screen::Screen;
use crate::support::server::{Database, Server, on_each_server};

on_each_engine!(rows_that_were_set_aside_are_edited_and_replayed, a_copy_in_batches_is_resumed_with_one_key);

const TO_PREVIEW: &str = "<Enter*3><Down><Enter><Enter>";

fn open(folder: &Folder, source: &str, place: &Place) -> Screen {
    Screen::open(folder, &format!("{source} {}", place.url().trim_matches('\'')))
}

#[test]
fn each_cause_has_its_fixes_and_they_become_part_of_the_package() {
    let folder = Folder::with(
        "t.csv",
        "id,city,n,price\n1,Bonn,1,1.50\n2,Villingen-Schwenningen,2,2\n3,Ulm,n/a,3\n4,Jena,-,4\n5,Hof,5,5.555\n",
    );
    folder.execute("a.db", "CREATE TABLE t (id int PRIMARY KEY, city varchar(9), n int, price decimal(6,2))");
    let mut screen = Screen::open(&folder, "t.csv a.db");
    screen.press(TO_PREVIEW);
    insta::assert_snapshot!(screen.text());
    screen.press("c").shows(&["3 do not fit", "treat \"n/a\" and \"-\" as NULL"]);
    screen.press("n").shows(&["1 does not fit", "round to 2 decimals"]).press("c").shows(&["all fit"]);
    screen.press("<Enter>").shows(&["null_if(n/a)"]).press("b<Enter>").shows(&["Done", "5 written (4 changed)"]);
    let rows = ["1|'Bonn'|1|1.5", "2|'Villingen'|2|2", "3|'Ulm'|NULL|3", "4|'Jena'|NULL|4", "5|'Hof'|5|5.56"];
    assert_eq!(folder.query("a.db", "SELECT * FROM t"), rows);
    folder.execute("a.db", "DELETE FROM t");
    assert!(folder.out("run t.toml --json").contains("\"changed\": 4"));
    assert_eq!(folder.query("a.db", "SELECT * FROM t"), rows);
}

#[test]
fn a_moment_at_midnight_is_not_changed_by_losing_its_time() {
    let folder = Folder::with("t.csv", "at\n2021-04-03 00:00:00\n2021-04-03 10:05:00\n");
    folder.run("copy t.csv a.db --transform 'at=format_date(%Y-%m-%d)'").succeeds().says(&["2 written (1 changed)"]);
}

#[test]
fn a_row_that_cannot_be_split_says_nothing_of_the_columns() {
    let folder = Folder::with("t.csv", "id,n\n1,1\n2,2\n3,3\n4,4,4\n5,5\n");
    let mut screen = Screen::open(&folder, "t.csv a.db");
    screen.press("<Enter>").shows(&["A row does not fit"]).press("<Down><Enter><Enter><Enter>").shows(&["[Columns]"]);
    assert!(!screen.text().contains("NULL in"), "{}", screen.text());
}

#[test]
fn a_column_of_a_new_table_is_widened_or_retyped() {
    let folder = Folder::with("t.csv", "a,b\n1,1\n70000,x\n");
    folder.run("copy t.csv a.db --type a=smallint --type b=int --max-errors 1 --save p.toml").succeeds();
    let mut screen = Screen::edit(&folder, "p.toml");
    screen.press("<Enter>f").shows(&["is too large", "widen to INTEGER"]).press("w").shows(&["make the column TEXT"]);
    screen.press("r").shows(&["all fit"]).press("<Enter><Enter>");
    folder.run("run p.toml").succeeds();
    assert_eq!(folder.query("a.db", "SELECT * FROM t"), ["1|'1'", "70000|'x'"]);
}

mod widening {
    use super::*;

    on_each_server!(a_column_on_a_server_is_widened_and_keeps_all_else);

    fn a_column_on_a_server_is_widened_and_keeps_all_else(server: Server) {
        let collation = server.pick("\"C\"", "utf8mb4_bin", "Latin1_General_CS_AS");
        let script = format!(
            "CREATE TABLE t (n smallint, city varchar(5) COLLATE {collation} DEFAULT 'Bonn' NOT NULL {})",
            server.pick("", "COMMENT 'it''s'", "")
        );
        let (db, folder) = (Database::with(server, &script), Folder::with("t.csv", "n,city\n70000,Ulm\n2,Villingen\n"));
        let settings = format!(
            "SELECT CONCAT(COLLATION_NAME, IS_NULLABLE, left(COLUMN_DEFAULT, 6) {}) FROM INFORMATION_SCHEMA.COLUMNS WHERE COLUMN_NAME = 'city' AND TABLE_NAME = 't' {}",
            server.pick("", ", COLUMN_COMMENT", ""),
            server.pick("", "AND TABLE_SCHEMA = DATABASE()", "")
        );
        let (before, place) = (db.sql(&settings), Place::Server(db));
        let mut screen = open(&folder, "t.csv", &place);
        screen.press(TO_PREVIEW).shows(&["widen the table's column to bigint"]).press("w").shows(&[server.pick(
            "varying(9)",
            "varchar(9)",
            "varchar(9)",
        )]);
        screen.press("w").shows(&["all fit"]).press("<Enter>").shows(&["--widen", "widen columns"]).press("<Enter>");
        // Babelfish cannot be told to keep a column's collation or its NOT NULL.
        if server == Server::SqlServer {
            screen.shows(&["not currently supported", "is unchanged"]);
            folder.write("t.csv", "n,city\n70000,Ulm\n");
            folder.run(&format!("copy t.csv {} --mode append --widen n=bigint", place.url())).succeeds();
            return assert_eq!(
                (place.sql("SELECT n FROM t"), place.sql(&settings)),
                (vec!["70000".to_owned()], before)
            );
        }
        screen.shows(&["Done"]);
        assert_eq!(
            (place.sql("SELECT city FROM t WHERE n < 80000 ORDER BY n"), place.sql(&settings)),
            (vec!["Villingen".to_owned(), "Ulm".to_owned()], before)
        );
        folder.write("t.csv", "n,city\n3,Villingen-Schwenningen\n");
        folder.run(&format!("copy t.csv {} --mode append --widen 'city=varchar(30)'", place.url())).succeeds();
    }
}

fn rows_that_were_set_aside_are_edited_and_replayed(engine: Engine) {
    let place = Place::with(
        engine,
        "CREATE TABLE t (id int PRIMARY KEY, price decimal(6,2), day date)\nGO\nINSERT INTO t VALUES (3, 0, NULL)",
    );
    let folder = Folder::with(
        "t.csv",
        "id;price;day\n1;1,50;13/04/2021\n2;lots;03/04/2021\n3;3,25;03/04/2021\n4;4;03/04/2021;x\n5;5;\n6;6;\n",
    );
    let mut screen = open(&folder, "t.csv", &place);
    screen
        .press("<Enter>")
        .shows(&["A row does not fit"])
        .press("<Down><Enter>")
        .press(TO_PREVIEW)
        .shows(&["3 do not fit"]);
    screen
        .press("x<Enter><Enter>")
        .shows(&["3 set aside"])
        .press("e")
        .shows(&["Set aside in t-rejects.csv", "3 rows · 0 edited"]);
    screen.press("<Enter><Clear>4;4;\"03<Enter>").shows(&["quote is not closed"]);
    screen.press("<Clear>4;4;03/04/2021<Enter><End><Enter><Clear>2,75<Enter>").shows(&["2 edited"]);
    assert!(folder.read("t-rejects.csv").contains(";2;2,75;03/04/2021\n"));
    screen.press("r").shows(&["Done", "2 written, 1 set aside", "source line 4"]);
    assert_eq!(
        folder.read("t-rejects.csv"),
        "rowferry_line;rowferry_reason;id;price;day\n4;column id: 3 is already in t;3;3,25;03/04/2021\n"
    );
    screen.press("e<Enter><Clear>7<Enter>r").shows(&["1 written, 0 set aside"]);
    assert_eq!(place.sql("SELECT count(*) FROM t WHERE day = '2021-04-03' AND price IN (2.75, 3.25, 4)"), ["3"]);
    assert_eq!(folder.files(), ["t.csv"]);
}

#[test]
fn the_rejects_of_a_typed_source_are_replayed_with_their_types() {
    let folder = Folder::new();
    let table = "CREATE TABLE t (id integer UNIQUE, price real, photo blob, note text)";
    folder.execute("a.db", &format!("{table}; INSERT INTO t VALUES (1, 1.5, x'00ff', '')"));
    folder.execute("b.db", &format!("{table}; INSERT INTO t (id) VALUES (1)"));
    let mut screen = Screen::open(&folder, "a.db b.db");
    screen.press("<Enter><Enter><Down><Enter><Enter>x<Enter><Enter>e<Enter><Clear>2<Enter>r").shows(&["1 written"]);
    assert_eq!(folder.query("b.db", "SELECT * FROM t WHERE id = 2"), ["2|1.5|[0, 255]|''"]);
}

#[test]
fn an_append_that_is_half_done_is_resumed_and_one_that_is_done_is_not_repeated_unasked() {
    let folder = Folder::with("t.csv", "id\n1\n2\n3\n9\n");
    folder.execute("a.db", "CREATE TABLE t (id int CHECK (id < 5))");
    folder.run("copy t.csv a.db --mode append --batch-rows 2").exits(1);
    folder.write("t.csv", "id\n1\n2\n3\n4\n");
    let mut screen = Screen::open(&folder, "t.csv a.db");
    screen.press("<Enter*3><Down><Enter>m<Down*3>2<Enter><Enter*3>").shows(&["did not finish", "r resume"]);
    screen.press("r").shows(&["Done", "2 written"]);
    screen.press("<Esc>").shows(&["Copied already"]).press("<Enter>").shows(&["Type yes"]);
    assert_eq!(folder.query("a.db", "SELECT count(*) FROM t"), ["4"]);
}

fn a_copy_in_batches_is_resumed_with_one_key(engine: Engine) {
    let place = Place::with(engine, "CREATE TABLE t (id int CHECK (id < 5))");
    let folder = Folder::with("t.csv", "id\n1\n2\n3\n9\n");
    let mut screen = open(&folder, "t.csv", &place);
    screen
        .press("<Enter*3><Down><Enter>m<Down*3>2<Enter><Enter><Enter>")
        .shows(&["_rowferry_checkpoints", "--batch-rows 2"]);
    screen.press("<Enter>").shows(&["The copy failed", "holds 2 rows of this job"]);
    folder.write("t.csv", "id\n1\n2\n3\n4\n");
    screen.press("r").shows(&["Done", "2 written"]);
    assert_eq!(place.sql("SELECT count(*), sum(id) FROM t"), ["4|10"]);
}
