//! Input past a stated limit is refused, and input of any other shape breaks no parser.

#[path = "fuzz/targets.rs"]
mod targets;

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::Folder;

const MEBIBYTE: usize = 1 << 20;

#[test]
fn no_small_change_to_a_sound_input_breaks_a_parser() {
    let folder = Folder::new();
    for target in &targets::TARGETS {
        let changes =
            prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, "[-(\"',;<>0-9 \né]{0,2}"), 0..4);
        let changed = |(seed, changes): (&str, Vec<(prop::sample::Index, usize, String)>)| {
            let mut bytes = seed.as_bytes().to_vec();
            for (place, length, text) in changes {
                let at = place.index(bytes.len() + 1);
                bytes.splice(at..bytes.len().min(at + length), text.bytes());
            }
            (target.feed)(&bytes, folder.root());
            Ok(())
        };
        let ran = TestRunner::deterministic().run(&(prop::sample::select(target.seeds), changes), changed);
        assert!(ran.is_ok(), "{}: {ran:?}", target.name);
    }
}

#[test]
fn a_gzip_file_that_unpacks_past_the_limit_is_refused() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    member.write_all("\n".repeat(4 * MEBIBYTE).as_bytes()).unwrap();
    let folder = Folder::with("t.csv.gz", member.finish().unwrap().repeat(1_000));
    folder.run("copy t.csv.gz t.db --save p.toml").exits(1).says(&["past the limit of 600 times"]);
}

#[test]
fn a_workbook_that_unpacks_past_the_limit_is_refused_at_either_end_whatever_size_it_states() {
    let folder = Folder::with("t.csv", "a\n1\n");
    folder.run("copy t.csv t.xlsx").succeeds();
    let mut zip = zip::ZipWriter::new_append(std::io::Cursor::new(folder.bytes("t.xlsx"))).unwrap();
    zip.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default().compression_level(Some(9)))
        .unwrap();
    zip.write_all(b"<sst><si><t>").unwrap();
    (0..300).for_each(|_| zip.write_all(&[b'a'; MEBIBYTE]).unwrap());
    let mut bytes = zip.finish().unwrap().into_inner();
    folder.write("t.xlsx", &bytes);
    folder.run("copy t.xlsx t.db").exits(1).says(&["past the limit of 600 times"]);
    folder.run("copy t.csv t.xlsx --into more").exits(1).says(&["past the limit of 600 times"]);
    let size = (300 * MEBIBYTE as u32 + 12).to_le_bytes();
    for at in Vec::from_iter(memchr::memmem::find_iter(&bytes, &size)) {
        bytes[at..at + 4].copy_from_slice(&(MEBIBYTE as u32).to_le_bytes());
    }
    folder.write("t.xlsx", &bytes);
    folder.run("copy t.xlsx t.db").exits(1).says(&["larger than"]);
}

#[test]
fn a_row_past_the_limit_is_refused() {
    let folder = Folder::new();
    folder.execute("a.db", "CREATE TABLE t (n); INSERT INTO t VALUES (1)");
    for values in ["zeroblob(900000000)", "zeroblob(150000000), zeroblob(150000000)"] {
        folder
            .run(&format!("copy a.db b.db --query 'SELECT {values} FROM t'"))
            .exits(1)
            .says(&["larger than the limit of 256 MiB"]);
    }
}

#[test]
fn too_many_columns_are_refused() {
    let folder = Folder::with("t.csv", format!("{}\n", ["a"; 20_001].join(",")));
    folder.run("copy t.csv t.db").exits(1).says(&["line 1", "limit of 20,000"]);
}

#[test]
fn deep_nesting_is_refused_in_a_package_and_in_a_query() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(50_000), close.repeat(50_000));
    let folder = Folder::with("p.toml", format!("name = {}", nested("[", "]")));
    folder.run("check p.toml").exits(2).says(&["p.toml:1:", "recurs"]);
    folder.write("t.csv", "a\n1\n");
    folder.run(&format!("copy t.csv - --query 'SELECT {}'", nested("(", ")"))).exits(1).says(&["limit"]);
}
