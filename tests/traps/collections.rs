//! Several files as one table, a folder for several tables, and packed files.

use crate::support::{Folder, shop, windows_1252};

fn months() -> Folder {
    let folder = Folder::with("in/2024-01.csv", "id,city\n1,Bonn\n");
    folder.write("in/2024-02.csv", windows_1252("CITY;id\r\nKöln;2\r\n"));
    folder.write("in/.hidden.csv", "id,city\n9,x\n");
    folder
}

#[test]
fn like_files_are_one_table_whose_columns_go_by_name() {
    let folder = months();
    for source in ["'in/*.csv'", "in", "in/"] {
        assert_eq!(folder.out(&format!("copy {source} -")), "id,city\n1,Bonn\n2,Köln\n");
    }
    let named = folder.out("copy 'in/*.csv' - --from file_column=file");
    assert_eq!(named, "id,city,file\n1,Bonn,2024-01.csv\n2,Köln,2024-02.csv\n");
    folder.run("copy 'in/*.tsv' -").exits(1).says(&["none matches"]);
}

#[test]
fn a_bad_value_is_named_with_its_file_and_the_types_fit_all_files() {
    let folder = months();
    folder.write("in/2024-03.csv", "id,city\n3,Ulm\nA7,Kiel\n");
    folder.run("copy 'in/*.csv' a.db --type id=int").exits(1).says(&["2024-03.csv", "line 3", "A7"]);
    folder.run("copy 'in/*.csv' a.db --into t").succeeds();
    assert_eq!(folder.query("a.db", "SELECT id FROM t"), ["'1'", "'2'", "'3'", "'A7'"]);
}

#[test]
fn unlike_files_are_tables_of_their_own() {
    let folder = months();
    folder.write("in/prices.csv", "item,price\nx,1.50\n");
    folder.run("copy in a.db").succeeds();
    assert_eq!(folder.query("a.db", "SELECT * FROM prices"), ["'x'|1.5"]);
    assert_eq!(folder.out("tables a.db"), "2024-01\n2024-02\nprices\n");
}

#[test]
fn a_copy_never_reads_what_it_writes() {
    let folder = months();
    folder.run("copy 'in/*.csv' in/all.csv").succeeds();
    folder.run("copy 'in/*.csv' in/all.csv --mode replace").exits(1).says(&["all.csv"]);
    assert_eq!(folder.read("in/all.csv").lines().count(), 3);
}

#[test]
fn a_folder_or_a_zip_takes_many_tables_and_gives_them_back() {
    let folder = shop();
    let bills = folder.out("copy shop.db - --table bills");
    for (place, options) in [("out/", ""), ("typed/", "--to format=parquet"), ("all.zip", "")] {
        folder.run(&format!("copy shop.db {place} --table bills --table customers {options} --verify")).succeeds();
        assert_eq!(folder.out(&format!("tables {place}")), "bills\ncustomers\n");
        assert_eq!(folder.out(&format!("copy {place} - --table bills")), bills);
        folder.run(&format!("copy shop.db {place} --table bills {options}")).exits(1).says(&["exists already"]);
    }
    assert_eq!(folder.read("out/bills.csv"), bills);
}

#[test]
fn a_tables_name_cannot_lead_out_of_the_folder_and_a_failure_leaves_nothing() {
    let folder = Folder::new();
    folder.execute(
        "a.db",
        "CREATE TABLE \"../up\" (n); INSERT INTO \"../up\" VALUES (1); CREATE TABLE z (t); INSERT INTO z VALUES ('Ł')",
    );
    folder.run("copy a.db out/ --to encoding=latin1").exits(1);
    assert_eq!(folder.files(), ["a.db"]);
    folder.run("copy a.db out/").succeeds();
    assert_eq!(
        (folder.files(), folder.path("out").read_dir().unwrap().count()),
        (vec!["a.db".into(), "out".into()], 2)
    );
}

#[test]
fn any_format_may_be_packed() {
    let folder = Folder::with("t.csv", "id,city\n1,Köln\n");
    for name in ["a.csv.zst", "a.jsonl.zst", "a.xml.gz", "a.csv.zip", "a.parquet.zip", "a.html.zst", "a.prn.gz"] {
        folder.run(&format!("copy t.csv {name}")).succeeds();
        assert_eq!(folder.out(&format!("copy {name} -")), folder.read("t.csv"), "{name}");
        let whole = folder.bytes(name);
        folder.write(name, &whole[..whole.len() - 9]);
        folder.run(&format!("copy {name} a.db")).exits(1).says(&[name]);
    }
}

#[test]
fn one_files_conventions_are_not_forced_on_another_of_a_different_form() {
    let folder = Folder::with("de.csv", "v;day\n2,5;13/04/2021\n");
    folder.write("us.csv", "v,day\n1.234,03/04/2021\n");
    folder.run("copy '*.csv' a.db --into t").succeeds().says(&["decimal_mark", "date_order"]);
    assert_eq!(folder.query("a.db", "SELECT * FROM t"), ["'2,5'|'13/04/2021'", "'1.234'|'03/04/2021'"]);
}

#[test]
fn what_a_folder_holds_besides_is_named() {
    let folder = months();
    folder.write("in/old/2023.csv", "id,city\n0,Ulm\n");
    folder.write("in/notes.json", "[]");
    folder.run("copy in -").succeeds().says(&["notes.json", "\"old\""]);
    assert_eq!(folder.out("copy 'in/**/*.csv' -").lines().count(), 4);
}

#[test]
fn an_archives_other_files_stay_as_they_are() {
    let (folder, mut zip) = (Folder::with("a.csv", "n\n2\n"), zip::ZipWriter::new(std::io::Cursor::new(Vec::new())));
    for name in ["2023/a.csv", "2024/a.csv"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default().unix_permissions(0o600)).unwrap();
        std::io::Write::write_all(&mut zip, b"n\n1\n").unwrap();
    }
    folder.write("t.zip", zip.finish().unwrap().into_inner());
    folder.run("copy a.csv t.zip --mode replace").succeeds();
    assert_eq!(folder.out("copy t.zip -"), "n\n1\n1\n2\n");
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(folder.bytes("t.zip"))).unwrap();
    assert_eq!(zip.by_name("2023/a.csv").unwrap().unix_mode().map(|mode| mode & 0o777), Some(0o600));
}

#[test]
fn a_file_that_is_written_whole_loses_no_table_that_was_not_named() {
    let folder = shop();
    for name in ["t.xml", "t.html"] {
        let both = format!("copy shop.db {name} --table bills --table customers --mode replace");
        folder.run(&both).succeeds();
        let before = folder.read(name);
        folder.run(&format!("copy shop.db {name} --table bills --mode replace")).exits(1).says(&["lose customers"]);
        assert_eq!(folder.read(name), before);
        folder.run(&both).succeeds();
    }
    folder.write("t.cpg", "mine");
    folder.run("copy shop.db t.dbf --table bills").exits(1).says(&["t.cpg"]);
    assert_eq!(folder.read("t.cpg"), "mine");
    folder.write("t.cpg", "UTF-8");
    folder.run("copy shop.db t.dbf --table bills").succeeds();
}
