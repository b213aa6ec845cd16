use crate::support::{Folder, SHOP, lines, shop};

#[test]
fn one_bad_row_in_a_bulk_batch_is_the_one_that_is_named() {
    let folder = Folder::with("t.csv", lines("id,v", 5_000, |n| format!("{},x", if n == 3_333 { 17 } else { n })));
    folder.execute("t.db", "CREATE TABLE t (id INTEGER PRIMARY KEY ON CONFLICT IGNORE, v TEXT)");
    folder.run("copy t.csv t.db --mode append").exits(1).says(&[
        "line 3,334",
        "column id",
        "\"17\" is already in t",
        "t.db is unchanged",
    ]);
    assert_eq!(folder.query("t.db", "SELECT count(*) FROM t"), ["0"]);
}

#[test]
fn children_may_sort_before_their_parents_and_keys_may_form_a_cycle() {
    let schema = "CREATE TABLE a (id INTEGER PRIMARY KEY, z INTEGER NOT NULL REFERENCES z);
                  CREATE TABLE z (id INTEGER PRIMARY KEY, a INTEGER NOT NULL REFERENCES a);";
    let folder = Folder::new();
    folder.execute("from.db", &format!("{schema} INSERT INTO a VALUES (1, 9); INSERT INTO z VALUES (9, 1);"));
    folder.execute("to.db", schema);
    folder.run("copy from.db to.db --mode append").succeeds();
    assert_eq!(folder.query("to.db", "SELECT * FROM a JOIN z ON z.id = a.z"), ["1|9|9|1"]);
}

#[test]
fn emptying_a_referenced_table_costs_no_other_table_its_rows() {
    let folder = shop();
    folder.execute(
        "copy.db",
        &format!("{SHOP} CREATE TRIGGER tidy AFTER DELETE ON customers BEGIN DELETE FROM bills; END;"),
    );
    for mode in ["truncate", "replace"] {
        folder.run(&format!("copy shop.db copy.db --table customers --mode {mode}")).succeeds();
        assert_eq!(folder.query("copy.db", "SELECT count(*) FROM bills"), ["3"]);
    }
}

#[test]
fn rows_that_would_break_a_foreign_key_are_refused() {
    let folder = shop();
    folder.write("customers.csv", "id,name\n2,Only one\n");
    folder.run("copy customers.csv shop.db --mode truncate").exits(1).says(&[
        "2 rows of bills",
        "customers",
        "shop.db is unchanged",
    ]);
    folder.write("bills.csv", "id,customer\n4,77\n");
    folder.run("copy bills.csv shop.db --mode append").exits(1).says(&["column customer", "77"]);
    assert_eq!(folder.query("shop.db", "SELECT (SELECT count(*) FROM customers), count(*) FROM bills"), ["3|3"]);
}

#[test]
fn orphans_that_were_there_before_do_not_stop_a_copy() {
    let folder = shop();
    folder.execute("shop.db", "INSERT INTO bills (id, customer) VALUES (9, 99)");
    folder.write("bills.csv", "id,customer\n4,1\n");
    folder.run("copy bills.csv shop.db --mode append").succeeds();
    assert_eq!(folder.query("shop.db", "SELECT count(*) FROM bills"), ["5"]);
}

#[test]
fn identity_values_are_kept_and_the_next_insert_gets_a_fresh_one() {
    let folder = Folder::new();
    folder.execute(
        "from.db",
        "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, v); INSERT INTO t VALUES (5, 'a'), (40, 'b')",
    );
    folder.run("copy from.db to.db").succeeds();
    folder.execute("to.db", "INSERT INTO t (v) VALUES ('c')");
    assert_eq!(folder.query("to.db", "SELECT id FROM t"), ["5", "40", "41"]);
}

#[test]
fn within_sqlite_types_keys_indexes_and_even_misfit_values_are_kept() {
    let folder = shop();
    folder.execute(
        "shop.db",
        "INSERT INTO bills VALUES (4, 1, 1710000000, 'free'), (5, 1, '2024-03-09T01:02:03', 1.23456)",
    );
    folder.run("copy shop.db copy.db --table bills --table customers").succeeds();
    for sql in [
        "SELECT * FROM bills",
        "SELECT * FROM customers",
        "SELECT name, type, \"notnull\", pk FROM pragma_table_info('bills')",
        "SELECT name FROM pragma_index_list('bills')",
    ] {
        assert_eq!(folder.query("copy.db", sql), folder.query("shop.db", sql));
    }
}

#[test]
fn source_and_destination_may_not_be_the_same() {
    let folder = shop();
    folder.write("t.csv", "a,b\n1,2\n");
    folder.run("copy t.csv ./t.csv --mode replace").exits(1).says(&["same file"]);
    std::fs::hard_link(folder.path("shop.db"), folder.path("alias.db")).unwrap();
    for source in ["--table bills", "--query 'SELECT * FROM bills'", "--table big_bills"] {
        folder
            .run(&format!("copy shop.db alias.db {source} --into BILLS --mode truncate"))
            .exits(1)
            .says(&["same table"]);
    }
    assert_eq!(
        (folder.read("t.csv"), folder.query("shop.db", "SELECT count(*) FROM bills")),
        ("a,b\n1,2\n".to_owned(), vec!["3".to_owned()])
    );
}

#[test]
fn a_table_can_be_copied_to_another_in_the_same_database() {
    let folder = Folder::with("t.csv", lines("id,text", 60_000, |n| format!("{n},row number {n} with some more text")));
    folder.run("copy t.csv t.db").succeeds();
    folder.run("copy t.db t.db --table t --into backup").succeeds();
    assert_eq!(folder.query("t.db", "SELECT count(*) FROM t JOIN backup USING (id, text)"), ["60000"]);
}

#[test]
fn a_saved_package_meets_reordered_added_and_missing_columns() {
    let folder = Folder::with("t.csv", "id,name,secret\n1,Ann,x\n");
    folder.run("copy t.csv t.db --skip secret --mode append --save p.toml --run").succeeds();
    folder.write("t.csv", "secret,Name,extra,ID\nx,Bo,y,2\n");
    let ran = folder.run("run p.toml").succeeds().says(&["column extra was not copied"]);
    assert!(!ran.err.contains("secret"));
    folder.write("t.csv", "id,secret\n3,x\n");
    folder.run("run p.toml").exits(1).says(&["no column name", "t.db is unchanged"]);
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["1|'Ann'", "2|'Bo'"]);
}

#[test]
fn text_that_is_not_utf8_is_an_error_with_its_row() {
    let folder = Folder::new();
    folder.execute("t.db", "CREATE TABLE t (a TEXT, b TEXT); INSERT INTO t VALUES ('ok', 'ok'), (CAST(x'C3' AS TEXT), CAST(x'A9' AS TEXT))");
    folder.run("copy t.db out.csv").exits(1).says(&["row 2", "column a", "UTF-8"]);
}

#[test]
fn a_locked_database_gives_a_clear_error() {
    let folder = shop();
    folder.write("new.csv", "a,b\n1,2\n");
    let holder = rusqlite::Connection::open(folder.path("shop.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    folder.run("copy new.csv shop.db").exits(1).says(&["locked by another program", "shop.db is unchanged"]);
}

#[test]
fn any_keeps_values_only_in_a_strict_table() {
    let folder = Folder::with("loose.csv", "id,v\n1,00501\n");
    folder.execute("t.db", "CREATE TABLE s (id INT, v ANY) STRICT; CREATE TABLE loose (id INT, v ANY)");
    folder.run("copy loose.csv t.db --mode append").exits(1).says(&["into a number"]);
    folder.run("copy loose.csv t.db --mode append --into s").succeeds();
    folder.run("copy t.db copy.db --table s").succeeds();
    assert_eq!(folder.query("copy.db", "SELECT * FROM s"), ["1|'00501'"]);
}

#[test]
fn triggers_keep_their_own_conflict_rules_and_computed_columns_are_reported() {
    let folder = Folder::with("t.csv", "id,twice\n1,x\n2,y\n");
    folder.execute(
        "t.db",
        "CREATE TABLE log (k PRIMARY KEY); CREATE TABLE t (id INT, twice AS (id * 2));
         CREATE TRIGGER note AFTER INSERT ON t BEGIN INSERT OR IGNORE INTO log VALUES ('x'); END",
    );
    folder.run("copy t.csv t.db --mode append").succeeds().says(&["twice is not copied"]);
    assert_eq!(folder.query("t.db", "SELECT * FROM t, log"), ["1|2|'x'", "2|4|'x'"]);
}

#[test]
fn sql_that_makes_only_a_temporary_table_is_refused() {
    let folder = shop();
    folder.write("bills.csv", "id\n1\n");
    for sql in ["CREATE TEMP TABLE bills (id)", "CREATE TEMP TABLE bills AS SELECT 1 AS id"] {
        folder
            .run(&format!("copy bills.csv shop.db --mode replace --create-sql '{sql}'"))
            .exits(1)
            .says(&["not create bills"]);
    }
    assert_eq!(folder.query("shop.db", "SELECT count(*) FROM bills"), ["3"]);
}
