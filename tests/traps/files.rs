use std::io::Write;

use crate::support::{Folder, land, lines, utf16, windows_1252};

const CLEAN: &str = "id,city,total\n1,Zürich,19.90\n2,São Paulo,0.10\n";

#[track_caller]
fn assert_same_as_clean(content: impl AsRef<[u8]>) {
    let ((columns, rows, _), (clean_columns, clean_rows, _)) = (land(&content, ""), land(CLEAN, ""));
    assert_eq!((columns, rows), (clean_columns, clean_rows), "{}", String::from_utf8_lossy(content.as_ref()));
}

#[test]
fn encodings_and_line_ends_give_the_same_result_as_clean_utf8() {
    assert_same_as_clean(format!("\u{feff}{CLEAN}"));
    assert_same_as_clean(utf16(CLEAN, u16::to_le_bytes));
    assert_same_as_clean(utf16(&CLEAN.replace(',', "\t"), u16::to_be_bytes));
    assert_same_as_clean(windows_1252(CLEAN));
    assert_same_as_clean(format!("sep=;\r\n{}", CLEAN.replace(',', ";")));
    assert_same_as_clean(CLEAN.replace('\n', "\r"));
    assert_same_as_clean(CLEAN.replace('\n', "\r\n") + "\x1a");
    assert_same_as_clean(CLEAN.trim_end());
    assert_same_as_clean(CLEAN.replace(',', "|"));
    assert_same_as_clean(CLEAN.replace(',', ", ").replace(" Zürich", "\"Zürich\""));
    assert_same_as_clean(CLEAN.replace(',', ", ").replace("Zürich", "\"Zürich\""));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    assert_same_as_clean(gzip.finish().unwrap());
}

#[test]
fn windows_1252_whose_first_accent_is_at_the_end() {
    let folder =
        Folder::with("t.csv", windows_1252(&(lines("id,city", 60_000, |n| format!("{n},Oslo")) + "0,Zürich\n")));
    folder.run("copy t.csv t.db").succeeds();
    assert_eq!(folder.query("t.db", "SELECT city, (SELECT count(*) FROM t) FROM t WHERE id = 0"), ["'Zürich'|60001"]);
    assert!(folder.out("copy t.csv -").ends_with("\n0,Zürich\n"));
}

#[test]
fn one_damaged_byte_in_utf8_is_an_error_and_not_another_encoding() {
    let folder = Folder::with("t.csv", [CLEAN.as_bytes(), b"3,Bad \xff,1.00\n"].concat());
    folder.run("copy t.csv t.db").exits(1).says(&["line 4", "not utf-8", "encoding"]);
}

#[test]
fn a_dos_code_page_can_be_named() {
    assert_eq!(land(b"city,n\nK\x94ln,1\n", "--from encoding=cp850").1, ["'Köln'|1"]);
}

#[test]
fn titles_blank_rows_and_trailing_delimiters_give_the_same_result() {
    assert_same_as_clean(format!("Sales report\n\n{CLEAN}"));
    assert_same_as_clean(format!("Sales report,,\n,,\n{CLEAN},,\n"));
    assert_same_as_clean(format!("\"Big\" sales, north and south\nExported,2024-03-09\n\n{CLEAN}"));
    assert_same_as_clean(format!("\n\n{}", CLEAN.replace('\n', "\n\n")));
    assert_same_as_clean(CLEAN.replace('\n', ",\n"));
    assert_same_as_clean(CLEAN.replace("0\n", "0,\n"));
}

#[test]
fn skipped_lines_are_counted_and_an_option_keeps_empty_rows() {
    let csv = "Report\n\na,b\n1,2\n\n,\n3,4\n";
    let json: serde_json::Value =
        serde_json::from_str(&land(csv, "--json").2.says(&["2 lines above", "2 empty rows"]).out).unwrap();
    assert_eq!([&json["read"], &json["written"], &json["skipped"]], [6, 2, 4]);
    assert_eq!(land(csv, "--from keep_empty_rows=true").1, ["1|2", "NULL|NULL", "NULL|NULL", "3|4"]);
}

#[test]
fn sparse_first_rows_of_data_are_not_taken_for_a_title() {
    assert_eq!(land("1,,,\n2,a,b,c\n3,d,e,f\n", "").1.len(), 3);
    assert_eq!(land(",x\n0,1.5\n1,2.5\n", "").0, ["column_1 INTEGER", "x DECIMAL(18,1)"]);
    assert_eq!(land("name,town,job,pet\nAnn,,,\nBo,Oslo,cook,cat\n", "").1.len(), 2);
}

#[test]
fn a_blank_line_inside_a_file_of_one_column_is_a_null() {
    assert_eq!(land("n\n1\n\n\n3\n\n", "").1, ["1", "NULL", "NULL", "3"]);
}

#[test]
fn awkward_names_become_valid_and_distinct_and_each_change_is_shown() {
    let long = "x".repeat(300);
    let (columns, rows, ran) =
        land(format!("id,,ID,\"say \"\"hi\"\"\",[a].b c,select,\"two\nlines\",{long}\n1,2,3,4,5,6,7,8\n"), "");
    let names: Vec<&str> = columns.iter().map(|column| column.trim_end_matches(" INTEGER")).collect();
    assert_eq!(names, ["id", "column_2", "ID_2", "say \"hi\"", "[a].b c", "select", "two lines", &long[..128]]);
    assert_eq!(rows, ["1|2|3|4|5|6|7|8"]);
    ran.says(&["Column 2 has no name", "is called \"ID_2\"", "Line breaks in 1 column name", "Column 8"]);
}

#[test]
fn backslashes_and_quotes_inside_bare_fields_are_data() {
    assert_eq!(
        land("a,b\n\"C:\\dir\\\",5\" nail\n\"Big\" Joe,x\n", "").1,
        ["'C:\\dir\\'|'5\" nail'", "'\"Big\" Joe'|'x'"]
    );
    assert_eq!(land("a,b\n\"say \\\"hi\\\", ok\",1\n", "").1, ["'say \"hi\", ok'|1"]);
}

#[test]
fn a_broken_row_is_an_error_with_the_line_where_it_began() {
    for (rest, cause) in [
        ("3,\"open\n4,x\n5,y\n", "never closes"),
        ("3,\"open\n4,\"x\"\n5,y\n", "quote opens"),
        ("3,x,y\n4,z\n", "3 fields"),
    ] {
        let folder = Folder::with("t.csv", format!("id,name\n1,\"two\nlines\"\n2,b\n{rest}"));
        folder.run("copy t.csv t.db").exits(1).says(&["t.csv", "line 5", cause]);
        assert_eq!(folder.files(), ["t.csv"]);
    }
}

#[test]
fn short_rows_are_padded_and_reported_or_refused_on_request() {
    let csv = "a,b,c\n1,2,3\n4,5\n6,7,8\n";
    let (_, rows, ran) = land(csv, "");
    assert_eq!(rows[1], "4|5|NULL");
    ran.says(&["too few fields", "line 3"]);
    Folder::with("t.csv", csv).run("copy t.csv t.db --from short_rows=error").exits(1).says(&["line 3"]);
}

#[test]
fn a_field_larger_than_any_buffer_survives() {
    let long = "line, \"\"quoted\"\"\r\n".repeat(60_000);
    let csv = format!("id,text\n1,\"{long}\"\n2,short\n");
    let folder = Folder::with("t.csv", &csv);
    folder.run("copy t.csv t.db").succeeds();
    assert!(folder.out("copy t.db -") == csv);
}

#[test]
fn damaged_and_foreign_files_get_a_clear_error() {
    let folder = Folder::with("t.csv", CLEAN);
    for name in ["t.xlsx", "t.db", "t.csv.gz"] {
        folder.run(&format!("copy t.csv {name}")).succeeds();
        let whole = folder.bytes(name);
        folder.write(name, &whole[..whole.len() / 2]);
        folder.run(&format!("copy {name} out.csv")).exits(1).says(&[name]);
    }
    folder.write("empty.csv", "");
    folder.run("copy empty.csv out.csv").exits(1).says(&["empty"]);
    folder.write("picture.csv", [0, 0, 0, 1, 0, 0, 7, 0, 0, 0, 0, 9]);
    folder.run("copy picture.csv out.csv").exits(1).says(&["not delimited text"]);
    assert!(!folder.path("out.csv").exists());
}

#[test]
fn an_escape_sequence_in_data_does_not_reach_the_screen() {
    let folder = Folder::with("t.csv", "a\x1b[31m,b\n\x1b]0;title\x07,1\n");
    let (preview, error) =
        (folder.run("preview t.csv").succeeds(), folder.run("copy t.csv t.db --type 1=date").exits(1));
    assert!(preview.out.contains("␛]0;title␇") && error.err.contains("␛]0;title␇"));
    assert!(![preview.out, preview.err, error.err].concat().contains('\x1b'));
}

#[test]
fn weak_evidence_goes_to_windows_1252_strong_evidence_elsewhere_and_the_guess_is_named() {
    let (_, rows, ran) = land(windows_1252("item,price\nTea,£5\nnaïve,£7\n"), "");
    assert_eq!(rows, ["'Tea'|'£5'", "'naïve'|'£7'"]);
    ran.says(&["read as windows-1252"]);
    for (encoding, text) in [
        (encoding_rs::WINDOWS_1250, "Łódź i Gdańsk są piękne; żółć, Wrocław, Białystok"),
        (encoding_rs::WINDOWS_1251, "Москва и Санкт-Петербург"),
        (encoding_rs::SHIFT_JIS, "東京都の住所とお名前です"),
    ] {
        assert_eq!(land(encoding.encode(&format!("n,text\n1,\"{text}\"\n")).0, "").1, [format!("1|'{text}'")]);
    }
}

#[test]
fn a_stated_code_page_does_not_garble_a_utf8_file() {
    Folder::with("t.csv", CLEAN).run("copy t.csv t.db --from encoding=windows-1252").exits(1).says(&["is UTF-8"]);
}

#[test]
fn a_header_with_blank_names_and_a_list_with_commas_lose_no_row() {
    assert_eq!(land("name,\nAnn,x\nBob,y\n", "").1, ["'Ann'|'x'", "'Bob'|'y'"]);
    assert_eq!(land("name\nSmith, John\nDoe, Jane\n", "").1, ["'Smith, John'", "'Doe, Jane'"]);
    assert_eq!(land("A1,,,\nA2,foo,bar,baz\nA3,1,2,3\n", "--from header=false").1.len(), 3);
    assert_eq!(land("1,a;b\n2,d;e\n", "").1, ["1|'a;b'", "2|'d;e'"]);
    assert_eq!(land("1,5;a\n2,5;b\n", "").1, ["1.5|'a'", "2.5|'b'"]);
}

#[test]
fn more_columns_than_the_limit_are_refused() {
    Folder::with("t.csv", "a,".repeat(20_001)).run("copy t.csv out.csv").exits(1).says(&["line 1", "limit of 20,000"]);
    Folder::with("t.csv", "a,".repeat(2_001))
        .run("copy t.csv t.db")
        .exits(1)
        .says(&["too many columns", "t.db was not created"]);
}
