//! Rehearsing a copy into a table with rules, and setting aside the rows that break them.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use super::{Engine, Place, on_each_engine};
use crate::support::Folder;
use crate::support::screen::Screen;
use crate::support::server::Server;

on_each_engine!(
    bad_rows_are_foreseen_set_aside_and_loaded_again,
    one_bad_row_too_many_changes_nothing,
    a_rehearsal_predicts_the_rows_that_a_run_sets_aside,
);

const TABLES: &str = "CREATE TABLE towns (id int PRIMARY KEY)\nGO\nINSERT INTO towns VALUES (1), (2)\nGO
CREATE TABLE people (id int PRIMARY KEY, badge int NOT NULL UNIQUE, town int, CONSTRAINT lives FOREIGN KEY (town) REFERENCES towns (id))\nGO
INSERT INTO people VALUES (1, 100, 1)";
const PEOPLE: &str = "id;badge;town\n2;102;1\n1;103;1\n4;n/a;2\n5;105;9\n6;106;\n6;107;2\n8;108;1;9\n9;\"109\";2\n";

fn load(place: &Place, options: &str) -> String {
    format!("copy people.csv {} --mode append {options}", place.url())
}

fn bad_rows_are_foreseen_set_aside_and_loaded_again(engine: Engine) {
    let (place, folder) = (Place::with(engine, TABLES), Folder::new());
    folder.write("people.csv", PEOPLE);
    let causes = [
        "2 rows, column id",
        "line 3: \"1\" is already in people",
        "line 7: \"6\" is already in people",
        "line 4: \"n/a\" is not a whole number",
        "line 5: \"9\" is not a key of towns",
        "line 8: this row has 4 fields",
    ];
    folder.run(&load(&place, "--rehearse")).exits(1).says(&causes).says(&["8 rows: 5 do not fit", "--max-errors 5"]);
    folder.run(&load(&place, "--rehearse --max-errors 5")).succeeds();
    assert_eq!((place.sql("SELECT id FROM people"), folder.files().len()), (vec!["1".to_owned()], 1));

    folder
        .run(&load(&place, "--max-errors 5 --verify"))
        .exits(3)
        .says(&causes)
        .says(&["Read 8: 3 written, 5 set aside"]);
    assert_eq!(place.sql("SELECT id FROM people ORDER BY 1"), ["1", "2", "6", "9"]);
    let rejects = folder.read("people-rejects.csv");
    let rows: Vec<[&str; 2]> =
        rejects.lines().map(|line| line.splitn(3, ';').collect::<Vec<_>>()).map(|all| [all[0], all[2]]).collect();
    assert_eq!(
        rows,
        [
            ["rowferry_line", "id;badge;town"],
            ["3", "1;103;1"],
            ["4", "4;n/a;2"],
            ["5", "5;105;9"],
            ["7", "6;107;2"],
            ["8", "8;108;1;9"]
        ]
    );

    let mended = [(";1;103", ";3;103"), ("n/a;2", "104;2"), (";9\n", "\n"), ("105\n", "105;1\n"), (";6;107", ";7;107")];
    folder.write("people-rejects.csv", mended.into_iter().fold(rejects, |text, (old, new)| text.replace(old, new)));
    folder.run(&format!("copy people-rejects.csv {} --into people --mode append", place.url())).succeeds();
    assert_eq!(place.sql("SELECT count(*), sum(id) FROM people"), ["9|45"]);
}

fn one_bad_row_too_many_changes_nothing(engine: Engine) {
    let (place, folder) = (Place::with(engine, TABLES), Folder::new());
    folder.write("people.csv", PEOPLE);
    folder.run(&load(&place, "--max-errors 4")).exits(1).says(&["line 8", "one more than the 4 rows", "is unchanged"]);
    assert_eq!((place.sql("SELECT id FROM people"), folder.files().len()), (vec!["1".to_owned()], 1));
}

fn a_rehearsal_predicts_the_rows_that_a_run_sets_aside(engine: Engine) {
    let field = |most: u32| prop_oneof![40 => (1..most).prop_map(|n| n.to_string()), 1 => Just("x".to_owned()), 1 => Just(String::new()), 1 => Just("9".to_owned())];
    let rows = prop::collection::vec((1..600_u32, field(1_500), field(3)), 300);
    let mut runner = TestRunner::deterministic();
    for mode in ["append", "truncate", "append --batch-rows 70"] {
        let (place, folder) = (Place::with(engine, TABLES), Folder::new());
        let lines = rows
            .new_tree(&mut runner)
            .unwrap()
            .current()
            .into_iter()
            .map(|(id, badge, town)| format!("{id},{badge},{town}\n"));
        folder.write("people.csv", format!("id,badge,town\n{}", lines.collect::<String>()));
        let result = |options: &str, exit| -> Value {
            let line = format!("copy people.csv {} --mode {mode} --max-errors 300 --json {options}", place.url());
            serde_json::from_str(&folder.run(&line).exits(exit).out).unwrap()
        };
        let (foreseen, ran) = (result("--rehearse", 0), result("", 3));
        assert_eq!(foreseen["tables"][0]["rejected"], ran["rejected"]);
        let line = |row: &str| row.split(',').next().unwrap().parse::<u64>().unwrap();
        assert_eq!(
            foreseen["tables"][0]["lines"],
            Value::from_iter(folder.read("people-rejects.csv").lines().skip(1).map(line))
        );
        let stored = ran["written"].as_u64().unwrap() + u64::from(mode != "truncate");
        assert_eq!((place.sql("SELECT count(*) FROM people"), &ran["read"]), (vec![stored.to_string()], &300.into()));
    }
}

#[test]
fn a_files_own_limits_are_rehearsed_and_a_tables_rows_are_set_aside_as_csv() {
    let folder = Folder::new();
    folder.execute("a.db", "CREATE TABLE t (name text, note text); INSERT INTO t VALUES ('Ana', 'x'), ('Łódź, \"PL\"', ''), ('Łeba', NULL)");
    let line = "copy a.db out.csv --to encoding=windows-1252";
    folder.run(&format!("{line} --rehearse")).exits(1).says(&["2 do not fit"]);
    folder.run(&format!("{line} --max-errors 9")).exits(3);
    assert_eq!(folder.read("out.csv"), "name,note\nAna,x\n");
    assert_eq!(
        folder.out("copy t-rejects.csv - --skip rowferry_reason"),
        "rowferry_line,name,note\n2,\"Łódź, \"\"PL\"\"\",\"\"\n3,Łeba,\n"
    );
    folder.run(&format!("{line} --max-errors 9 --mode replace")).exits(3).says(&["t-rejects_2.csv"]);
    folder.run(&format!("{line} --max-errors 9 --mode append --rejects a.db")).exits(1).says(&["take the place of"]);
    folder.write("mine.csv", "a\n");
    folder
        .run(&format!("{line} --max-errors 9 --mode append --rejects mine.csv"))
        .exits(1)
        .says(&["is not one of rejected"]);
}

#[test]
fn a_trigger_that_ends_the_transaction_ends_the_run() {
    let folder = Folder::new();
    folder.execute("a.db", "CREATE TABLE t (n int); CREATE TRIGGER no BEFORE INSERT ON t WHEN new.n = 2 BEGIN SELECT RAISE(ROLLBACK, 'not two'); END");
    folder.write("t.csv", "n\n1\n2\n3\n");
    folder.run("copy t.csv a.db --mode append --rehearse").succeeds().says(&["Only a run can try trigger no of t"]);
    folder.run("copy t.csv a.db --mode append --max-errors 9").exits(1).says(&["not two"]);
    assert_eq!(folder.query("a.db", "SELECT count(*) FROM t"), ["0"]);
}

#[test]
fn a_package_sets_rows_aside_beside_itself_also_within_one_database() {
    let folder = Folder::new();
    folder.execute("a.db", "CREATE TABLE t (n text); INSERT INTO t VALUES ('1'), ('x'), ('3'); CREATE TABLE u (n int)");
    folder
        .run("copy a.db a.db --table t --into u --mode append --max-errors 1 --rejects bad.csv --save p.toml")
        .succeeds();
    assert!(folder.read("p.toml").contains("max_errors = 1\nrejects = \"bad.csv\""));
    folder.run("run p.toml").exits(3);
    assert_eq!(
        (folder.query("a.db", "SELECT sum(n) FROM u"), folder.read("bad.csv").lines().count()),
        (vec!["4".to_owned()], 2)
    );
}

#[test]
fn the_wizard_rehearses_in_preview_and_sets_rows_aside_with_one_key() {
    let folder = Folder::new();
    folder.execute("a.db", "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (2)");
    folder.write("t.csv", "id\n1\n2\n3\n");
    let mut screen = Screen::open(&folder, "t.csv a.db");
    screen.press("<Enter><Enter><Enter>").shows(&["It is there already"]).press("<Down><Enter><Enter>");
    screen.shows(&["[Preview]", "Rehearsed 3 rows: 1 does not fit. The run would fail."]);
    screen.shows(&["line 3  \"2\" is already in t"]).press("x").shows(&["The run sets such rows aside"]);
    screen.press("<Enter>").shows(&["--max-errors 1"]).press("<Enter>").shows(&[
        "Done",
        "t-rejects.csv",
        "1 set aside",
    ]);
    assert_eq!(folder.query("a.db", "SELECT count(*) FROM t"), ["3"]);
}

#[test]
fn a_letter_among_whole_numbers_is_a_flag_only_on_request() {
    let folder = Folder::with("t.csv", "n\n10\ny\nNo\ntrue\n");
    folder.execute("a.db", "CREATE TABLE t (n int)");
    folder.run("copy t.csv a.db --mode append --max-errors 2").exits(3);
    folder.write("t.csv", "n\ny\nNo\n");
    folder.run("copy t.csv a.db --mode append --type n=boolean").succeeds();
    assert_eq!(folder.query("a.db", "SELECT n FROM t"), ["10", "1", "1", "0"]);
}

#[test]
fn rows_of_a_file_with_no_header_load_again_and_a_table_is_never_swapped_for_none() {
    let folder = Folder::with("t.csv", "x,2\ny,4\n");
    folder.execute("a.db", "CREATE TABLE t (a int, b int); INSERT INTO t VALUES (0, 0)");
    let line = "copy t.csv a.db --from header=false --max-errors 5 --type 1=int --mode";
    for options in ["truncate", "replace", "truncate --rehearse"] {
        folder.run(&format!("{line} {options}")).exits(1).says(&["2 rows, column"]);
    }
    folder.run(&format!("{line} append")).exits(3);
    folder.write("t-rejects.csv", folder.read("t-rejects.csv").replace(",x,", ",1,").replace(",y,", ",3,"));
    folder.run("copy t-rejects.csv a.db --into t --mode append").succeeds();
    assert_eq!(folder.query("a.db", "SELECT a * 10 + b FROM t"), ["0", "12", "34"]);
}

#[test]
fn the_wizard_offers_to_set_aside_rows_with_too_many_fields() {
    let folder = Folder::with("t.csv", "id,name\n1,a\n2,b,c\n3,d\n4,e,f\n5,g\n");
    let mut screen = Screen::open(&folder, "t.csv a.db");
    screen.press("<Enter>").shows(&["A row does not fit", "ine 3"]).press("<Down><Enter>");
    screen
        .press("<Enter*3>")
        .shows(&["[Preview]", "2 do not fit"])
        .press("x<Enter><Enter>")
        .shows(&["Done", "2 set aside"]);
    assert_eq!(folder.query("a.db", "SELECT sum(id) FROM t"), ["9"]);
}

#[test]
#[ignore = "needs a server"]
fn the_padding_of_a_fixed_length_makes_no_difference() {
    let place = Place::with(Some(Server::Postgres), "CREATE TABLE people (code char(4) PRIMARY KEY)");
    let folder = Folder::with("people.csv", "code\nab\n");
    folder.run(&load(&place, "--verify")).succeeds();
    folder.run(&load(&place, "--rehearse")).exits(1).says(&["is already in people"]);
}
