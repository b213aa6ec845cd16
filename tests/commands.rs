use std::io::{BufRead, BufReader};

use crate::support::{Folder, lines, shop};

#[test]
fn tables_lists_bare_names_when_piped() {
    assert_eq!(shop().out("tables shop.db"), "big_bills\nbills\ncustomers\n");
}

#[test]
fn a_table_is_named_bare_quoted_qualified_or_by_glob() {
    let folder = Folder::new();
    folder.execute("t.db", "CREATE TABLE \"a*\" AS SELECT 1 AS star; CREATE TABLE ab AS SELECT 1 AS plain; CREATE TABLE \"x.y z\" AS SELECT 1 AS dotted");
    for (name, header) in [
        ("a*", "star"),
        ("AB", "plain"),
        ("main.ab", "plain"),
        ("[x.y z]", "dotted"),
        ("main.\"x.y z\"", "dotted"),
        ("x*", "dotted"),
    ] {
        assert_eq!(folder.out(&format!("copy t.db - --table '{name}'")), format!("{header}\n1\n"), "{name}");
    }
    folder.run("copy t.db - --table abb").exits(1).says(&["no table called abb", "Did you mean ab?"]);
    folder.run("copy t.db -").exits(2).says(&["holds one table", "--table"]);
}

#[test]
fn preview_prints_names_types_and_rows_when_piped() {
    let folder = Folder::with("t.csv", "id;city;total\n1;東京;1.234,50\n22;;7,00\n3;x;1,00\n");
    let expected = "    id  city          total\nbigint  text  decimal(18,2)\n------  ----  -------------\n     1  東京        1234.50\n    22  NULL           7.00\n";
    assert_eq!(folder.out("preview t.csv --rows 2"), expected);
}

#[test]
fn content_decides_whatever_the_name_says() {
    let folder = shop();
    folder.run("copy shop.db BOOK.XLSX --table bills").succeeds();
    for (from, to) in [("shop.db", "data.bin"), ("BOOK.XLSX", "book.csv")] {
        folder.write(to, folder.bytes(from));
        assert!(folder.out(&format!("tables {to}")).contains("bills\n"));
    }
    folder.write("export.dat", "a|b\n1|2\n");
    assert_eq!(folder.out("copy export.dat - --to format=tsv"), "a\tb\n1\t2\n");
}

#[test]
fn standard_input_is_typed_from_every_row() {
    let folder = Folder::new();
    folder.pipe("copy - t.db", lines("n,m", 40_000, |n| format!("{n},1")) + "x,1\n").succeeds();
    assert_eq!(folder.columns("t.db", "stdin"), ["n TEXT", "m INTEGER"]);
    let ran = folder.pipe("copy - - --to delimiter=tab --to header=false --to null_text=NULL", "a,b\n1,\n").succeeds();
    assert_eq!((&*ran.out, &*ran.err), ("1\tNULL\n", ""));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = Folder::with("t.csv", lines("a,b", 200_000, |n| format!("{n},x")));
    let mut child = folder.command("copy t.csv -").spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[test]
fn a_table_goes_through_sqlite_and_back_byte_for_byte() {
    let row = |n: usize| {
        let note = ["", "plain", "\"a, b\"", "\"two\nlines \"\"quoted\"\"\""][n % 4];
        format!(
            "{n},{:05},Łódź,{}.{:02},2024-02-{:02},2024-03-09 14:30:{:02},{note}",
            n % 1_000,
            n / 7,
            n % 100,
            n % 28 + 1,
            n % 60
        )
    };
    let csv = lines("id,postcode,city,price,day,moment,note", 20_000, row);
    let folder = Folder::with("t.csv", &csv);
    let ran = folder.run("copy t.csv t.db").succeeds();
    assert_eq!((ran.err.lines().count(), &*ran.out), (2, ""), "no progress bar when piped: {}", ran.err);
    folder.run("copy t.db back.csv").succeeds();
    assert!(folder.read("back.csv") == csv);
}

#[test]
fn wrong_usage_exits_2_and_says_how_to_mend_it() {
    let folder = Folder::with("t.csv", "a,b\n1,2\n");
    for (line, said) in [
        ("copy t.csv t.db --from delimeter=x", "Did you mean delimiter?"),
        ("copy t.csv t.db --from header=maybe", "true or false"),
        ("copy t.csv t.db --type a=intger", "not a type"),
        ("copy t.csv t.xls", "read but not written"),
        ("copy t.csv t.dat", "which format"),
        ("copy t.csv t.mdb", "read but not written"),
        ("copy t.csv t.xlsx --mode upsert", "truncate or replace"),
        ("copy t.csv - --json", "standard output"),
        ("t.csv t.db", "needs a terminal"),
    ] {
        folder.run(line).exits(2).says(&[said]);
    }
    assert!(!folder.run("copy t.csv other://ann:hunter2@db/shop").exits(2).err.contains("hunter2"));
    assert_eq!(folder.files(), ["t.csv"]);
    folder.run("copy missing.csv t.db").exits(1).says(&["missing.csv", "no such file"]);
    folder.run("copy t.csv nowhere/t.db").exits(1).says(&["no folder nowhere"]);
}

#[test]
fn json_reports_a_failure_too() {
    let folder = Folder::with("t.csv", "a,b\n1,x\n");
    let json: serde_json::Value =
        serde_json::from_str(&folder.run("copy t.csv t.db --type b=date --json").exits(1).out).unwrap();
    assert_eq!(
        [&json["status"], &json["errors"][0]["position"], &json["errors"][0]["column"], &json["steps"][0]["status"]],
        ["failed", "line 2", "b", "rolled back"]
    );
    assert_eq!(json["written"], 0);
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().out(&format!("completions {shell}")).contains("preview"));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_cancels_the_copy_and_leaves_nothing_behind() {
    let folder = shop();
    use crate::support::ENDLESS;
    let child = folder.command(&format!("copy shop.db out.csv --query '{ENDLESS}'")).spawn().unwrap();
    while folder.files().len() < 2 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    crate::support::signal(child.id(), "INT");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), folder.files()), (Some(130), vec!["shop.db".to_owned()]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("out.csv was not created"));
}

#[cfg(unix)]
#[test]
fn a_hangup_lets_the_copy_finish() {
    use std::io::Write;
    let folder = Folder::new();
    let mut child = folder.command("copy - t.db").spawn().unwrap();
    // More than a pipe holds, so the program is under way once this returns.
    child.stdin.as_mut().unwrap().write_all(lines("a,b", 200_000, |n| format!("{n},x")).as_bytes()).unwrap();
    crate::support::signal(child.id(), "HUP");
    assert!(child.wait_with_output().unwrap().status.success());
    assert_eq!(folder.query("t.db", "SELECT count(*) FROM stdin"), ["200000"]);
}
