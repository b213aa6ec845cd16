use crate::support::Folder;

/// A table of version 7 with a key, in code page 850. Each of its two records has a block, and the second comes first.
pub fn table() -> Vec<u8> {
    let fields: [(&str, u8, u8); 6] =
        [("Id", 0x04, 4), ("City", 0x01, 6), ("Day", 0x02, 4), ("Sum", 0x05, 8), ("Ok", 0x09, 1), ("Note", 0x0c, 14)];
    let mut header = vec![0; 0x78];
    for (at, number) in [(0, 37), (2, 2048), (6, 2), (0x0e, 2), (0x21, 6), (0x23, 1), (0x6a, 850_u16)] {
        header[at..][..2].copy_from_slice(&number.to_le_bytes());
    }
    (header[5], header[0x39]) = (1, 12);
    header.extend(fields.iter().flat_map(|(_, kind, size)| [*kind, *size]));
    header.extend([0; 4 + 6 * 4 + 261]);
    header.extend(fields.iter().flat_map(|(name, ..)| name.bytes().chain([0])));
    header.resize(2048, 0);
    let (day, sum) = ((738_954_u32 | 1 << 31).to_be_bytes(), (!(-19.9_f64).to_bits()).to_be_bytes());
    let first = [&b"\x7f\xff\xff\xffK\x94ln\0\0"[..], &day, &sum, b"\x81", b"a lo\xff\x10\0\0\x0b\0\0\0\0\0"].concat();
    let second = [&b"\x80\0\0\x07"[..], &[0; 19], b"abc\0\0\0\0\0\x03\0\0\0\0\0"].concat();
    let block = |next: u8, record: Vec<u8>| [vec![next, 0, 0, 0, 0, 0], record, vec![0; 1024 - 43]].concat();
    [header, block(0, second), block(1, first)].concat()
}

#[test]
fn records_come_in_the_order_of_their_chain_with_memos_and_the_stated_code_page() {
    let folder = Folder::with("T.DB", table());
    folder.run("copy T.DB -").exits(1).says(&["record 1, column Note", "memo file is missing"]);
    folder.write("T.MB", [&[0; 4096][..], b"\x02\x01\0\x0b\0\0\0\0\0a long m\x82mo"].concat());
    let expected = "Id,City,Day,Sum,Ok,Note\n-1,Köln,2024-03-09,-19.9,true,a long mémo\n7,,,,,abc\n";
    assert_eq!(folder.out("copy T.DB -"), expected);
    folder.run("copy T.DB out.sqlite").succeeds();
    assert_eq!(folder.query("out.sqlite", "SELECT name FROM pragma_table_info('T') WHERE pk"), ["'Id'"]);
}

#[test]
fn it_is_not_taken_for_sqlite_and_written_over() {
    let folder = Folder::with("t.db", table());
    folder.write("t.csv", "a\n1\n");
    assert_ne!(folder.run("copy t.csv t.db --mode replace").code, 0);
    assert_eq!(folder.bytes("t.db"), table());
}

#[test]
fn an_encrypted_table_and_a_circle_of_blocks_are_refused() {
    for (at, words) in [(0x25, "encrypted"), (2048, "circle")] {
        let mut bytes = table();
        (bytes[at], bytes[3072 + 6 + 31]) = (2, 4);
        Folder::with("t.db", bytes).run("copy t.db -").exits(1).says(&[words]);
    }
}
