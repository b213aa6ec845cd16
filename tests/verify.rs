//! `verify`, and `--verify`.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Folder;

const ORDERS: &str = "id;code;price;day;ok\n1;007;1.234,50;13/04/2021;true\n2;\"\";0,10;01/02/2021;false\n3;;;;\n";

#[test]
fn a_copy_equals_its_source_in_every_provider_however_values_are_spelled() {
    let folder = Folder::with("o.csv", ORDERS);
    for (from, to) in
        [("o.csv", "o.db"), ("o.db", "o.xlsx"), ("o.xlsx", "p.tsv.gz"), ("o.db", "q.csv"), ("o.csv", "r.csv")]
    {
        folder.run(&format!("copy {from} {to} --verify")).succeeds().says(&["Copied and verified 3 rows"]);
        folder.run(&format!("verify {from} {to}")).succeeds().says(&["no difference"]);
    }
    folder.run("verify o.xlsx o.csv").succeeds();
    folder.run("verify o.csv q.csv").exits(1);
}

#[test]
fn rows_that_differ_are_paired_by_key_and_shown() {
    let folder = Folder::with("o.csv", ORDERS);
    folder.run("copy o.csv o.db --key id").succeeds();
    folder.execute("o.db", "UPDATE o SET code = '7', price = 1234.5 WHERE id = 1; UPDATE o SET code = NULL WHERE id = 2; UPDATE o SET id = 4 WHERE id = 3");
    insta::assert_snapshot!(folder.run("verify o.csv o.db").exits(1).out, @r#"
    ✗ o: the source has 3 rows, 3 without a match; the destination has 3 rows, 3 without one
      id=1: code is "007" in the source and "7" in the destination
      id=2: code is "" in the source and NULL in the destination
      only in the source, line 4: id=3, code=NULL, price=NULL, day=NULL, ok=NULL
      only in the destination, row 3: id=4, code=NULL, price=NULL, day=NULL, ok=NULL
    "#);
    let report: serde_json::Value = serde_json::from_str(&folder.run("verify o.csv o.db --json").exits(1).out).unwrap();
    assert_eq!((&report["status"], &report["tables"][0]["only_in_source"]), (&"different".into(), &3.into()));
}

#[test]
fn a_missing_table_or_column_is_a_difference_and_mappings_apply() {
    let folder = Folder::with("o.csv", "a,b\n x ,1\n");
    folder.run("copy o.csv o.db --map name=a --transform name=trim --skip b").succeeds();
    assert!(folder.run("verify o.csv o.db").exits(1).out.contains("has no column a or b"));
    assert!(folder.run("verify o.csv o.db --into p").exits(1).out.contains("has no table p"));
    folder.run("verify o.csv o.db --map name=a --transform name=trim --skip b").succeeds();
}

#[test]
fn a_copy_that_the_destination_changes_is_undone() {
    let folder = Folder::with("t.csv", "n,name\n1,ana\n");
    folder.execute("t.db", "CREATE TABLE t (n int, name text); INSERT INTO t VALUES (0, 'old')");
    folder.run("copy t.csv t.db --mode append --verify").succeeds();
    folder.execute(
        "t.db",
        "DELETE FROM t WHERE n = 1; CREATE TRIGGER loud AFTER INSERT ON t BEGIN UPDATE t SET name = upper(name); END",
    );
    folder
        .run("copy t.csv t.db --mode append --verify")
        .exits(1)
        .says(&["only in the source, line 2: n=1, name=\"ana\"", "t.db is unchanged"]);
    assert_eq!(folder.query("t.db", "SELECT n FROM t"), ["0"]);
    folder.run("copy t.csv - --verify").exits(2).says(&["cannot be read back"]);
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn order_never_matters_and_every_row_counts(rows in prop::collection::vec(("[ab]{0,2}", "[ab]{0,2}"), 1..8), others in prop::collection::vec(("[ab]{0,2}", "[ab]{0,2}"), 0..2), dropped in 0..2_usize) {
        let (folder, mut one) = (Folder::new(), rows.clone());
        let mut other: Vec<_> = rows.into_iter().rev().skip(dropped).chain(others).collect();
        for (name, rows) in [("a.db", &one), ("b.db", &other)] {
            let inserts: String = rows.iter().map(|(x, y)| format!("INSERT INTO t VALUES ('{x}', '{y}');")).collect();
            folder.execute(name, &format!("CREATE TABLE t (x text, y text); {inserts}"));
        }
        one.sort();
        other.sort();
        folder.run("verify a.db b.db").exits(i32::from(one != other));
    }
}
