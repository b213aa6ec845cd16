use crate::support::Folder;

/// Each field is its name, type, length and flags. Each record starts with its mark of deletion.
fn table(version: u8, driver: u8, fields: &[(&str, u8, u8, u8)], records: &[&[u8]]) -> Vec<u8> {
    let mut bytes = vec![0; 32];
    (bytes[0], bytes[4], bytes[29]) = (version, records.len() as u8, driver);
    bytes[8..10].copy_from_slice(&(33 + 32 * fields.len() as u16).to_le_bytes());
    bytes[10] = 1 + fields.iter().map(|field| field.2).sum::<u8>();
    for (name, letter, length, flags) in fields {
        let mut entry = [0; 32];
        entry[..name.len()].copy_from_slice(name.as_bytes());
        (entry[11], entry[16], entry[18]) = (*letter, *length, *flags);
        bytes.extend(entry);
    }
    [bytes, vec![0x0d], records.concat(), vec![0x1a]].concat()
}

#[test]
fn values_are_exact_blanks_are_null_and_deleted_records_are_left_out() {
    let fields = [("CODE", b'C', 6, 0), ("SUM", b'N', 20, 0), ("DAY", b'D', 8, 0), ("OK", b'L', 1, 0)];
    let records: [&[u8]; 3] = [
        b" 00501 12345678901234567.8919991231T",
        b"*gone                  1.0020000101F",
        b"  a    ********************        ?",
    ];
    let ran = Folder::with("T.DBF", table(3, 0, &fields, &records)).run("copy T.DBF -").succeeds();
    assert_eq!(ran.out, "CODE,SUM,DAY,OK\n00501,12345678901234567.89,1999-12-31,true\n a,,,\n");
    ran.says(&["1 record marked as deleted"]);
}

#[test]
fn visual_foxpro_has_binary_types_and_bits_for_null_and_length() {
    let fields =
        [("N", b'I', 4, 2), ("COST", b'Y', 8, 0), ("AT", b'T', 8, 0), ("NAME", b'V', 5, 2), ("_NullFlags", b'0', 1, 5)];
    let record = |cost: i64, day: u32, name: &[u8], bits: u8| {
        [
            b" ",
            &(-7_i32).to_le_bytes()[..],
            &cost.to_le_bytes(),
            &day.to_le_bytes(),
            &(day.min(1) * 3_600_000).to_le_bytes(),
            name,
            &[bits],
        ]
        .concat()
    };
    let records = [
        record(i64::MIN, 2_451_545, b"ab  \x03", 0b010),
        record(-5, 0, b"abcde", 0b001),
        record(0, 0, b"     ", 0b100),
    ];
    let folder = Folder::with("t.dbf", table(0x32, 3, &fields, &records.each_ref().map(Vec::as_slice)));
    assert_eq!(
        folder.out("copy t.dbf -"),
        "N,COST,AT,NAME\n-7,-922337203685477.5808,2000-01-01 01:00:00,ab \n,-0.0005,,abcde\n-7,0.0000,,\n"
    );
}

#[test]
fn the_code_page_comes_from_the_option_the_cpg_file_the_header_or_the_text() {
    let read = |driver, text: &[u8], cpg: &str, options: &str| {
        let folder = Folder::with("t.dbf", table(3, driver, &[("A", b'C', text.len() as u8 - 1, 0)], &[text]));
        folder.write(if cpg.is_empty() { "other" } else { "t.CPG" }, cpg);
        folder.out(&format!("copy t.dbf - {options}"))
    };
    assert_eq!(read(2, b" K\x94ln", "", ""), "A\nKöln\n");
    assert_eq!(read(2, b" K\xf6ln", "", "--from encoding=latin1"), "A\nKöln\n");
    for cpg in ["ANSI 1252", "88591\r\n", "1252"] {
        assert_eq!(read(2, b" K\xf6ln", cpg, ""), "A\nKöln\n");
    }
    assert_eq!(read(0, " Köln".as_bytes(), "", ""), "A\nKöln\n");
    assert_eq!(read(0, b" K\xf6ln", "", ""), "A\nKöln\n");
}

#[test]
fn each_kind_of_memo_file_is_read_and_a_missing_one_is_named() {
    let start = |at: usize, size: [u8; 2]| [&vec![0; at][..], &size, &vec![0; 510 - at]].concat();
    let memos = [
        ("t.dbt", [&start(20, [0, 0])[..], b"a\r\nb \x1a\x1a"].concat()),
        ("t.DBT", [&start(20, [0, 2])[..], b"\xff\xff\x08\0\x0d\0\0\0a\r\nb junk"].concat()),
        ("t.fpt", [&start(6, [2, 0])[..], b"\0\0\0\x01\0\0\0\x05a\r\nb junk"].concat()),
    ];
    for (name, memo) in memos {
        let folder = Folder::with(
            "t.dbf",
            table(0x83, 3, &[("N", b'N', 1, 0), ("NOTE", b'M', 10, 0)], &[b" 1         1", b" 2          "]),
        );
        folder.run("copy t.dbf -").exits(1).says(&["memo file is missing"]);
        folder.write(name, &memo[..516]);
        folder.run("copy t.dbf -").exits(1).says(&["record 1, column NOTE", "memo file lacks"]);
        folder.write(name, memo);
        assert_eq!(folder.out("copy t.dbf -"), "N,NOTE\n1,\"a\r\nb \"\n2,\n");
    }
}

#[test]
fn a_damaged_table_is_refused() {
    let whole = table(3, 3, &[("DAY", b'D', 8, 0)], &[b" 20240229", b" 20230229"]);
    for (bytes, words) in [
        (&whole[..], "record 2, column DAY"),
        (&whole[..78], "ends after 1 of its 2"),
        (b"id,name\n", "no dBase table"),
    ] {
        let folder = Folder::with("t.dbf", bytes);
        folder.run("copy t.dbf a.db").exits(1).says(&[words]);
        assert_eq!(folder.files(), ["t.dbf"]);
    }
}

#[test]
fn long_names_are_cut_and_kept_apart_and_long_text_goes_to_a_memo_file() {
    let text = format!("customer_name,customer_number,größe\n{},1.50,a\n", "é".repeat(200));
    let folder = Folder::with("t.csv", &text);
    folder.run("copy t.csv t.dbf --verify").succeeds().says(&["customer_n"]);
    assert_eq!(folder.files(), ["t.cpg", "t.csv", "t.dbf", "t.dbt"]);
    assert_eq!(
        folder.out("copy t.dbf -"),
        text.replace("customer_name,customer_number,größe", "customer_n,customer_2,gr__e")
    );
}
