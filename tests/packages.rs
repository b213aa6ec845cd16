//! The package file: saving, checking, variables and templates.

use crate::support::{Folder, shop};

#[test]
fn a_saved_package_spells_everything_out() {
    let folder = Folder::with("orders.csv", "Export\n\nid;day;total;note\n1;13/04/2021;1.234,50;x\n");
    folder.run("copy orders.csv shop.db --key id --skip note --save nightly.toml").succeeds();
    insta::assert_snapshot!(folder.read("nightly.toml"));
    assert!(!folder.path("shop.db").exists());
    folder.run("copy orders.csv shop.db --save nightly.toml").exits(1).says(&["exists already"]);
}

#[test]
fn create_load_and_index_are_separate_steps() {
    let folder = shop();
    folder.run("copy shop.db copy.db --table bills --save p.toml").succeeds();
    insta::assert_snapshot!(folder.read("p.toml"));
}

#[test]
fn a_package_runs_the_same_from_another_folder() {
    let (folder, elsewhere) = (Folder::with("data/${odd}.csv", "zip,n\n00501,1\n"), Folder::new());
    folder.write("jobs/keep", "");
    folder.run("copy 'data/${odd}.csv' jobs/z.db --into z --save jobs/z.toml").succeeds();
    elsewhere.run(&format!("run {}", folder.path("jobs/z.toml").display())).succeeds();
    assert_eq!(
        (folder.query("jobs/z.db", "SELECT * FROM z"), elsewhere.files()),
        (vec!["'00501'|1".to_owned()], vec![])
    );
    folder.run("run jobs/z.toml").exits(1).says(&["exists already"]);
}

#[test]
fn next_months_file_is_read_in_the_same_way() {
    let folder = Folder::with("t.csv", "day,code\n13/04/2021,007\n");
    folder.run("copy t.csv t.db --mode append --save p.toml --run").succeeds();
    folder.write("t.csv", "day,code\n03/05/2021,8\n");
    folder.run("run p.toml").succeeds();
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["'2021-04-13'|'007'", "'2021-05-03'|'8'"]);
}

const SHORT: &str = r#"
[variables]
file = "a.csv"
[connections.in]
url = "${file}"
[connections.out]
url = "${env:ROWFERRY_TEST_TARGET}"
[[steps]]
name = "load"
task = "copy"
from = { connection = "in" }
to = { connection = "out" }
"#;

#[test]
fn a_hand_written_package_may_leave_out_whatever_has_a_default() {
    let folder = Folder::with("p.toml", SHORT);
    folder.write("b.csv", "day;price\n13/04/2021;1,50\n");
    folder.run("check p.toml").succeeds();
    folder.run("run p.toml").exits(2).says(&["ROWFERRY_TEST_TARGET is not set"]);
    assert!(
        folder
            .command("run p.toml --set file=b.csv")
            .env("ROWFERRY_TEST_TARGET", "t.db")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        (folder.columns("t.db", "b"), folder.query("t.db", "SELECT * FROM b")),
        (vec!["day DATE".to_owned(), "price DECIMAL(18,2)".to_owned()], vec!["'2021-04-13'|1.5".to_owned()])
    );
    folder.run("run p.toml --set fiel=b.csv").exits(2).says(&["Did you mean file?"]);
}

#[test]
fn check_reports_every_problem_at_once_with_line_and_column() {
    let broken = r#"format = 1
nmae = "x"

[connections.text]
url = "${fiel}"

[connections.file]
url = "a.csv"
delimeter = ";"
header = "perhaps"

[[steps]]
name = "load"
task = "copy"
from = { connection = "fiel" }
to = { connection = "file", mode = "upsert" }
columns = [{ to = "a", type = "nubmer", transform = ["shout"] }]
after = { stamp = "success" }

[[steps]]
name = "stamp"
task = "sql"
connection = "file"
after = { load = "success", missing = "sucess" }
"#;
    let folder = Folder::with("p.toml", broken);
    insta::assert_snapshot!(folder.run("check p.toml").exits(2).err);
    folder.run("run p.toml").exits(2);
    assert_eq!(folder.files(), ["p.toml"]);
    folder.write("p.toml", "format = 1\nname = \n");
    folder.run("check p.toml").exits(2).says(&["p.toml:2:8"]);
    folder.write("p.toml", format!("format = 2\n{SHORT}"));
    folder.run("check p.toml").exits(2).says(&["reads format 1"]);
}

#[test]
fn variables_reach_sql_as_parameters_and_never_as_text() {
    let package = |sql: &str| {
        format!(
            "[variables]\nwho = \"\"\ncount = 1\n[connections.db]\nurl = \"t.db\"\n[[steps]]\nname = \"s\"\ntask = \"sql\"\nconnection = \"db\"\n{sql}"
        )
    };
    let folder = Folder::with(
        "p.toml",
        package("sql = \"CREATE TABLE t (a, b); INSERT INTO t VALUES (?, ?)\"\nparameters = [\"who\", \"count\"]"),
    );
    folder.run("run p.toml --set count=many").exits(2).says(&["whole number"]);
    folder.run("run p.toml --set \"who=x'); DROP TABLE t; --\" --set count=7").succeeds();
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["'x'); DROP TABLE t; --'|7"]);
    folder.write("p.toml", package("sql = \"SELECT '${who}'\""));
    folder.run("check p.toml").exits(2).says(&["not spliced"]);
}

#[test]
fn every_template_runs_twice_as_it_is_written() {
    let results = [
        (
            "load-file",
            "copy shop.db - --query 'SELECT company, source_file FROM shippers LIMIT 1 OFFSET 1'",
            "company,source_file\nNorthern Parcel,shippers.txt\n",
        ),
        (
            "query-to-workbook",
            "copy report.xlsx - --table 'By region'",
            "region,orders,total\nWest,1,112.00\nSouth,2,27.35\nNorth,2,0.30\n",
        ),
        (
            "upsert-with-log",
            "copy shop.db - --query 'SELECT min(sku) a, count(*) b, (SELECT count(*) FROM loads) c FROM prices'",
            "a,b,c\n00417,3,2\n",
        ),
    ];
    assert_eq!(Folder::new().out("new").lines().collect::<Vec<_>>(), results.map(|(name, ..)| name));
    for (name, look, expected) in results {
        let folder = Folder::new();
        for line in [
            format!("new {name}"),
            format!("check {name}.toml"),
            format!("run {name}.toml"),
            format!("run {name}.toml"),
        ] {
            folder.run(&line).succeeds();
        }
        assert_eq!(folder.out(look), expected);
        folder.run(&format!("new {name}")).exits(1).says(&["nothing was written"]);
    }
}
