use crate::support::{Folder, lines, shop, utf16, windows_1252};

fn as_csv(name: &str, content: impl AsRef<[u8]>) -> String {
    crate::support::as_csv(name, content, "")
}

#[test]
fn the_same_rows_read_alike_however_they_are_saved() {
    let rows = [r#"{"id":1,"name":"Zoë Müller","tags":["a b",2]}"#, r#"{"tags":[],"name":"","id":2}"#];
    let (array, expected) =
        (format!("[{}]", rows.join(",")), "id,name,tags\n1,Zoë Müller,\"[\"\"a b\"\",2]\"\n2,\"\",[]\n");
    let spaced = array.replace(',', ",\r\n\t").replace(':', " : ");
    for name in ["t.json", "T.JSONL", "t.ndjson"] {
        for text in [&array, &spaced, &rows.join("\n\n"), &format!("\u{feff}{array}"), &array.replace('ë', "\\u00eb")]
        {
            assert_eq!(as_csv(name, text), expected, "{name}: {text}");
        }
        assert_eq!(as_csv(name, utf16(&array, u16::to_le_bytes)), expected);
        assert_eq!(as_csv(name, windows_1252(&array)), expected);
    }
    assert_eq!(as_csv("t.json", format!(r#"{{"count":2,"result":{{"data":{array}}},"more":[]}}"#)), expected);
}

#[test]
fn any_row_may_bring_a_key_and_nested_objects_are_flattened() {
    let row = |id| {
        if id < 30_000 {
            format!(r#"{{"id":{id},"at":null}}"#)
        } else {
            r#"{"late":true,"at":{"x":{"y":1.50},"z":{}}}"#.to_owned()
        }
    };
    let csv = as_csv("t.jsonl", lines("", 30_000, row));
    assert_eq!((csv.lines().next(), csv.lines().last()), (Some("id,at.x.y,at.z,late"), Some(",1.50,{},true")));
}

#[test]
fn no_number_is_rounded_and_no_code_becomes_one() {
    let values = [
        "9007199254740993",
        "12345678901234567.89",
        "1234567890123456789012345678901234567890123",
        "1e-300",
        "1e999",
        "1.00000000000000000001e5",
    ];
    for value in values {
        let folder = Folder::with("t.json", format!(r#"[{{"n":{value},"code":"00501","id":"7"}}]"#));
        folder.run("copy t.json a.db").succeeds();
        assert_eq!(folder.out("copy a.db -"), format!("n,code,id\n{value},00501,7\n"));
        assert_eq!(folder.query("a.db", "SELECT code, id FROM t"), ["'00501'|'7'"]);
    }
}

#[test]
fn rows_may_be_arrays_or_single_values_and_one_object_is_one_row() {
    assert_eq!(as_csv("t.json", r#"[["id","name"],[1,"a"],[2]]"#), "id,name\n1,a\n2,\n");
    assert_eq!(as_csv("t.jsonl", "[1,\"a\"]\n[2,\"b\"]"), "column_1,column_2\n1,a\n2,b\n");
    assert_eq!(as_csv("t.json", r#"[["Ann","Rome"],["Bob","Oslo"]]"#), "column_1,column_2\nAnn,Rome\nBob,Oslo\n");
    assert_eq!(as_csv("t.json", "[1, 2]"), "value\n1\n2\n");
    assert_eq!(as_csv("t.json", r#"{"id":1,"tags":[]}"#), "id,tags\n1,[]\n");
}

#[test]
fn a_fault_is_named_with_its_line() {
    let deep = format!("{}1{}", r#"{"a":"#.repeat(100_000), "}".repeat(100_000));
    let wide = format!("[{}]", Vec::from_iter((0..30_000).map(|key| format!(r#"{{"k{key}":1}}"#))).join(","));
    for (text, words) in [
        ("[{\"a\":1},\n{\"a\":\nNaN}]", ["line 3", "not valid JSON"]),
        ("[{\"a\":1},\n]", ["line 2", "trailing comma"]),
        ("[{\"a\":1},\n{\"a\":\"x", ["line 2", "not valid JSON"]),
        ("[{\"a\":1}\n{\"a\":1}]", ["line 2", "expected `,`"]),
        ("[{\"a\":1},\n{\"a\":1,\"a\":2}]", ["line 2", "\"a\" is twice"]),
        ("[]", ["t.json", "it is empty"]),
        (&deep, ["line 1", "limit of 64"]),
        (&format!("[{deep}]"), ["line 1", "limit of 64"]),
        (&wide, ["line 1", "20,000 columns"]),
    ] {
        Folder::with("t.json", text).run("copy t.json a.db").exits(1).says(&words);
    }
}

#[test]
fn one_table_is_written_as_an_array_that_answers_to_any_name() {
    let folder = Folder::with("t.csv", "id,price,day,note\n1,19.90,2024-03-09,\"a\"\"\n\"\n2,,,\n");
    let rows = [
        r#"{"id":1,"price":19.90,"day":"2024-03-09","note":"a\"\n"}"#,
        r#"{"id":2,"price":null,"day":null,"note":null}"#,
    ];
    for (name, expected) in [
        ("o.json", format!("[\n{}\n]\n", [rows, rows].concat().join(",\n"))),
        ("o.jsonl", [rows, rows].concat().join("\n") + "\n"),
    ] {
        folder.run(&format!("copy t.csv {name} --verify")).succeeds();
        folder.run(&format!("copy t.csv {name}")).exits(1).says(&["exists already"]);
        folder.run(&format!("copy t.csv {name} --mode append --verify")).succeeds();
        folder.run(&format!("copy t.csv {name} --mode append --resume")).succeeds().says(&["nothing to do"]);
        assert_eq!(folder.read(name), expected);
        folder.run(&format!("copy t.csv {name}.gz")).succeeds();
        assert_eq!(folder.out(&format!("copy {name}.gz -")), folder.read("t.csv"));
    }
    assert_eq!(folder.out("copy t.csv - --to format=jsonl"), rows.join("\n") + "\n");
}

#[test]
fn several_tables_share_a_document_and_each_is_changed_alone() {
    let folder = shop();
    folder.run("copy shop.db o.json --table customers --table bills --verify").succeeds();
    folder.write("bills.csv", "n\n5\n");
    folder.run("copy bills.csv o.json --mode replace").succeeds();
    let document: serde_json::Value = serde_json::from_str(&folder.read("o.json")).unwrap();
    assert_eq!(
        (document["customers"].as_array().unwrap().len(), document["bills"].to_string()),
        (3, r#"[{"n":5}]"#.to_owned())
    );
    assert_eq!(folder.out("tables o.json"), "customers\nbills\n");
    folder.run("copy o.json - --table missing").exits(1).says(&["customers or bills"]);
}

#[test]
fn writing_never_loses_or_spoils_what_a_file_holds() {
    for (text, mode, words) in [
        (r#"{"version":2,"t":[{"n":1}]}"#, "replace", "would lose the rest"),
        (r#"[{"n":{"deep":1}}]"#, "append", "not flat objects"),
        ("[{\"n\":1},", "create", "t.json"),
        ("[{\"n\":1},", "append", "t.json"),
    ] {
        let folder = Folder::with("t.json", text);
        folder.write("t.csv", if mode == "append" && text.contains("deep") { "n.deep\n2\n" } else { "n\n2\n" });
        folder.run(&format!("copy t.csv t.json --mode {mode}")).exits(1).says(&[words]);
        assert_eq!(folder.read("t.json"), text);
    }
}
