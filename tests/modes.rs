//! The five modes, column mapping, and all or nothing.

use crate::support::{Folder, lines, shop};

fn people() -> Folder {
    let folder = Folder::with("people.csv", "ID,Full Name\n2,Bo\n3,Cy\n");
    folder.execute(
        "t.db",
        "CREATE TABLE people (id INTEGER PRIMARY KEY, full_name TEXT, team TEXT DEFAULT 'none');
         CREATE INDEX by_name ON people (full_name);
         INSERT INTO people VALUES (1, 'Ann', 'red'), (2, 'Old', 'blue');",
    );
    folder
}

const ALL: &str = "SELECT * FROM people";

#[test]
fn create_refuses_what_exists_and_names_the_other_modes() {
    let folder = people();
    folder.run("copy people.csv t.db").exits(1).says(&["people exists already", "append, truncate, replace or upsert"]);
    folder.write("out.csv", "precious");
    folder.run("copy people.csv out.csv").exits(1).says(&["exists already", "replace"]);
    assert_eq!((folder.read("out.csv"), folder.query("t.db", ALL).len()), ("precious".to_owned(), 2));
}

#[test]
fn truncate_keeps_the_table_and_matches_names_forgivingly() {
    let folder = people();
    folder.run("copy people.csv t.db --mode truncate").succeeds();
    assert_eq!(folder.query("t.db", ALL), ["2|'Bo'|'none'", "3|'Cy'|'none'"]);
    assert_eq!(folder.query("t.db", "SELECT name FROM pragma_index_list('people')"), ["'by_name'"]);
}

#[test]
fn replace_swaps_the_table_and_says_what_went_with_it() {
    let folder = people();
    folder.run("copy people.csv t.db --mode replace").succeeds().says(&["index by_name"]);
    assert_eq!(folder.columns("t.db", "people"), ["ID INTEGER", "Full Name TEXT"]);
}

#[test]
fn upsert_updates_only_the_mapped_columns() {
    let folder = people();
    folder.run("copy people.csv t.db --mode upsert").succeeds();
    assert_eq!(folder.query("t.db", ALL), ["1|'Ann'|'red'", "2|'Bo'|'blue'", "3|'Cy'|'none'"]);
}

#[test]
fn upsert_takes_any_key_that_tells_the_rows_apart() {
    let folder = Folder::with("t.csv", "code,n\na,5\nc,6\n");
    folder.execute("t.db", "CREATE TABLE t (code TEXT, n INTEGER); INSERT INTO t VALUES ('a', 1), ('b', 2), ('b', 3)");
    folder.run("copy t.csv t.db --mode upsert").exits(2).says(&["needs a key"]);
    folder.run("copy t.csv t.db --mode upsert --key code").succeeds();
    assert_eq!(
        folder.query("t.db", "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM t"),
        ["'a'|5|1", "'b'|2|1", "'b'|3|1", "'c'|6|1"]
    );
    for (rows, cause) in [("b,9", "matches 2 rows"), (",9", "key has no value")] {
        folder.write("t.csv", format!("code,n\n{rows}\n"));
        folder.run("copy t.csv t.db --mode upsert --key code").exits(1).says(&["line 2", cause]);
    }
}

#[test]
fn a_failure_in_the_last_row_leaves_every_destination_as_it_was() {
    let folder = people();
    folder.write("people.csv", lines("id,full_name", 30_000, |n| format!("{},x", n + 10)) + "oops,x\n");
    folder.write("out.csv", "id,full_name\n1,Ann\n");
    folder.run("copy out.csv out.xlsx --into people").succeeds();
    let (files, all_modes) = (folder.files(), ["append", "truncate", "replace", "upsert"]);
    for (destination, modes) in [("t.db", &all_modes[..]), ("out.csv", &all_modes[..3]), ("out.xlsx", &all_modes[..3])]
    {
        let contents = || {
            if destination == "t.db" {
                folder.query("t.db", ALL).concat().into_bytes()
            } else {
                folder.bytes(destination)
            }
        };
        let before = contents();
        for mode in modes {
            folder
                .run(&format!("copy people.csv {destination} --mode {mode} --type id=bigint"))
                .exits(1)
                .says(&["line 30,002", "is unchanged"]);
            assert_eq!((contents(), folder.files()), (before.clone(), files.clone()));
        }
    }
}

#[test]
fn several_tables_and_their_indexes_are_all_or_nothing() {
    let folder = shop();
    folder.execute("copy.db", "CREATE TABLE other (n); CREATE INDEX bills_customer ON other (n)");
    folder.run("copy shop.db copy.db").exits(1).says(&["bills_customer", "index bills", "copy.db is unchanged"]);
    assert_eq!(folder.out("tables copy.db"), "other\n");
}

#[test]
fn emptying_several_tables_takes_their_names_or_yes() {
    let folder = shop();
    folder.run("copy shop.db copy.db").succeeds();
    folder.run("copy shop.db copy.db --mode replace").exits(2).says(&["--yes"]);
    folder.run("copy shop.db copy.db --mode truncate --table '*bills'").exits(2).says(&["big_bills and bills"]);
    folder.run("copy shop.db copy.db --mode truncate --table bills --table customers").succeeds();
    folder.run("copy shop.db copy.db --mode replace --yes").succeeds();
}

#[test]
fn appending_to_a_text_file_continues_it_in_its_own_style() {
    let folder = Folder::with("old.csv", b"Name;Id\r\nJos\xe9 Pe\xf1a;1");
    folder.write("new.csv", "id,name\n2,\"Zoë; Jr\"\n");
    folder.run("copy new.csv old.csv --mode append").succeeds();
    assert_eq!(folder.bytes("old.csv"), b"Name;Id\r\nJos\xe9 Pe\xf1a;1\r\n\"Zo\xeb; Jr\";2\r\n");
    folder.run("copy new.csv log.csv.gz").succeeds();
    folder.run("copy new.csv log.csv.gz --mode append").succeeds();
    assert_eq!(folder.out("copy log.csv.gz -"), "id,name\n2,Zoë; Jr\n2,Zoë; Jr\n");
}

#[test]
fn a_column_with_no_place_in_the_table_is_not_dropped_unseen() {
    let folder = people();
    folder.write("people.csv", "id,nick,age\n7,Di,40\n");
    folder.run("copy people.csv t.db --mode append").exits(1).says(&["no column for nick"]);
    folder.run("copy people.csv t.db --mode append --map full_name=nick --skip age --constant team=green").succeeds();
    assert_eq!(folder.query("t.db", ALL)[2], "7|'Di'|'green'");
}

#[test]
fn a_file_with_no_header_goes_in_by_position() {
    let folder = people();
    folder.write("people.csv", "8;Ed;red\n9;Flo;blue\n");
    folder.run("copy people.csv t.db --mode append").succeeds();
    assert_eq!(folder.query("t.db", ALL)[2..], ["8|'Ed'|'red'", "9|'Flo'|'blue'"]);
}

#[test]
fn a_new_table_takes_names_types_keys_constants_and_transforms() {
    let folder = Folder::with("t.csv", "id,name,born,junk\n1, straße ,13/04/2021,x\n");
    let options = "--map person=name --map initial=name --skip junk --key id --not-null person --type 'person=varchar(20)' \
        --constant batch=7 --type batch=int --transform person=trim --transform person=upper --transform 'initial=substring(2,1)' \
        --transform 'born=format_date(%d.%m.%Y)'";
    folder.run(&format!("copy t.csv t.db {options}")).succeeds();
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["1|'STRASSE'|'13.04.2021'|'s'|7"]);
    assert_eq!(
        folder.query("t.db", "SELECT name, type, \"notnull\", pk FROM pragma_table_info('t')"),
        [
            "'id'|'INTEGER'|1|1",
            "'person'|'VARCHAR(20)'|1|0",
            "'born'|'TEXT'|0|0",
            "'initial'|'TEXT'|0|0",
            "'batch'|'INTEGER'|0|0"
        ]
    );
    folder.run("copy t.csv u.db --skip nmae").exits(2).says(&["no column nmae", "Did you mean name?"]);
}

#[cfg(unix)]
#[test]
fn replacing_a_file_keeps_its_permissions_and_the_link_to_it() {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    let folder = Folder::with("t.csv", "a,b\n1,2\n");
    folder.write("private.csv", "old");
    std::fs::set_permissions(folder.path("private.csv"), PermissionsExt::from_mode(0o600)).unwrap();
    symlink("private.csv", folder.path("link.csv")).unwrap();
    folder.run("copy t.csv link.csv --mode replace").succeeds();
    assert!(folder.path("link.csv").is_symlink());
    assert_eq!(
        (folder.read("private.csv"), folder.path("private.csv").metadata().unwrap().permissions().mode() & 0o777),
        ("a,b\n1,2\n".to_owned(), 0o600)
    );

    assert!(std::process::Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let mut writer = folder.command("copy t.csv pipe").spawn().unwrap();
    assert_eq!(folder.read("pipe"), "a,b\n1,2\n");
    assert!(writer.wait().unwrap().success() && folder.path("pipe").metadata().unwrap().file_type().is_fifo());
}

#[test]
fn numbers_are_appended_with_the_files_own_decimal_mark() {
    let folder = Folder::with("old.csv", "a;b\nx;1,5\n");
    folder.execute("t.db", "CREATE TABLE t (a TEXT, b DECIMAL(9,3)); INSERT INTO t VALUES ('z', 1.25)");
    folder.run("copy t.db old.csv --mode append").succeeds();
    folder.write("new.csv", "a,b\ny,2.500\n");
    folder.run("copy new.csv old.csv --mode append").exits(1).says(&["line 2", "decimal commas", "type decimal"]);
    folder.run("copy new.csv old.csv --mode append --type b=decimal").succeeds();
    assert_eq!(folder.read("old.csv"), "a;b\nx;1,5\nz;1,250\ny;2,500\n");
}

#[test]
fn truncating_a_text_file_keeps_all_that_stands_above_its_rows() {
    let folder = Folder::with("old.csv", "\u{feff}sep=;\r\nStock\r\n\r\na;;a;b\r\n1;2;3;1,125\r\n");
    folder.execute("t.db", "CREATE TABLE t (a INTEGER, b REAL); INSERT INTO t VALUES (9, 1.125)");
    folder.run("copy t.db old.csv --mode truncate").succeeds();
    assert_eq!(folder.read("old.csv"), "\u{feff}sep=;\r\nStock\r\n\r\na;;a;b\r\n9;;;1,125\r\n");
    folder.write("blank.csv", "\n");
    folder.run("copy t.db blank.csv --mode append").exits(1).says(&["mode replace"]);
}
