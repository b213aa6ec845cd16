//! A file of each format, cut short or with bytes changed, is read or refused. It never ends in a panic.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRunner;

use crate::support::{Folder, lines};

#[test]
fn no_damaged_file_ends_in_a_panic() {
    let folder = Folder::with("t.csv", lines("id,name,day,sum", 9, |n| format!("{n},é{n},2024-03-0{n},{n}.50")));
    folder.write("t.mdb", super::access::shop());
    folder.write("p.db", super::paradox::table());
    let written = ["t.parquet", "t.dbf", "t.xml", "t.html", "t.prn", "t.json", "t.zip", "t.csv.zst"];
    written.iter().for_each(|name| drop(folder.run(&format!("copy t.csv {name}")).succeeds()));
    let mut runner = TestRunner::deterministic();
    for name in written.into_iter().chain(["t.mdb", "p.db"]) {
        let (whole, mut refused) = (folder.bytes(name), 0);
        let used = Vec::from_iter((0..whole.len()).filter(|at| whole[*at] != 0));
        for round in 0..30 {
            let (mut bytes, random) = (whole.clone(), runner.rng());
            match round % 3 {
                0 => bytes.truncate(random.random_range(1..whole.len())),
                _ => (0..round % 4 + 1).for_each(|_| bytes[used[random.random_range(0..used.len())]] = random.random()),
            }
            folder.write(name, bytes);
            let ran = folder.run(&format!("copy {name} out.sqlite --mode replace"));
            assert!(ran.code <= 2 && !ran.err.contains("panicked"), "{name}, round {round}: {ran:#?}");
            refused += usize::from(ran.code != 0);
        }
        assert!(refused > 0 || ["t.prn", "t.html"].contains(&name), "{name}");
    }
}
