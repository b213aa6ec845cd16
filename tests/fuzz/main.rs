//! libFuzzer's way into the target that FUZZ_TARGET names. `tests/fuzz/run` builds and runs it.

#![no_main]

mod targets;

use std::path::PathBuf;
use std::sync::LazyLock;

use targets::{FuzzTarget, TARGETS};

static CHOSEN: LazyLock<(&FuzzTarget, PathBuf)> = LazyLock::new(|| {
    let [name, folder] =
        ["FUZZ_TARGET", "FUZZ_FOLDER"].map(|name| std::env::var(name).expect("tests/fuzz/run sets it"));
    (TARGETS.iter().find(|target| target.name == name).expect("there is no such target"), folder.into())
});

fn prepare() {
    let (target, folder) = &*CHOSEN;
    for (number, seed) in target.seeds.iter().enumerate() {
        std::fs::write(folder.join(format!("corpus/seed-{number}")), seed).unwrap();
    }
    // The program turns calamine's panics on damaged workbooks into errors, and they are not this project's to mend.
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("calamine")) {
            abort(panic);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: prepare(), |bytes: &[u8]| {
    let (target, folder) = &*CHOSEN;
    let _ = std::panic::catch_unwind(|| (target.feed)(bytes, folder));
});
