//! Rules about the source and the docs.

use std::path::{Path, PathBuf};

use rowferry::connect::{OptionKind, OptionSpec};

use crate::support::Folder;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

fn sources(folder: &str) -> Vec<PathBuf> {
    let found: Vec<PathBuf> =
        glob::glob(&format!("{}/src/{folder}/**/*.rs", root().display())).unwrap().map(Result::unwrap).collect();
    assert!(!found.is_empty(), "src/{folder} has no source");
    found
}

fn layers() -> Vec<String> {
    read("src/lib.rs")
        .lines()
        .filter_map(|line| Some(line.strip_prefix("pub mod ")?.strip_suffix(';')?.to_owned()))
        .collect()
}

#[track_caller]
fn assert_absent(folder: &str, forbidden: &[String]) {
    for path in sources(folder) {
        let text = read(&path).to_lowercase();
        forbidden.iter().for_each(|word| assert!(!text.contains(word), "{} has {word}", path.display()));
    }
}

#[test]
fn a_layer_uses_only_those_before_it() {
    let layers = layers();
    for (at, layer) in layers.iter().enumerate() {
        let later = layers[at + 1..].iter().map(|later| format!("crate::{later}"));
        assert_absent(layer, &later.chain(["crate::{".to_owned(), "crate::providers".to_owned()]).collect::<Vec<_>>());
    }
}

#[test]
fn only_a_provider_knows_its_own_name_and_library() {
    let words = [
        "\"sqlite",
        "\"excel",
        "\"xlsx",
        "\"csv",
        "rusqlite",
        "calamine",
        "csv::",
        "\"mssql",
        "\"postgres",
        "\"mysql",
        "tiberius",
        "tokio_postgres",
        "mysql_async",
    ]
    .map(str::to_owned);
    layers().iter().filter(|layer| *layer != "providers").for_each(|layer| assert_absent(layer, &words));
}

#[test]
fn the_wizard_does_no_io_and_the_engine_never_prints() {
    assert_absent(
        "wizard",
        &["std::fs", "std::io", "std::thread", "ratatui", "crossterm", "inquire", "sources::", "&sources"]
            .map(str::to_owned),
    );
    assert_absent("tui/screens", &["std::fs", "std::io", "std::thread"].map(str::to_owned));
    for layer in layers().iter().take_while(|layer| *layer != "tui") {
        assert_absent(layer, &["print!", "println!", "stderr"].map(str::to_owned));
    }
}

#[test]
fn the_reference_has_every_option_as_it_is_declared() {
    let reference = read("docs/providers.md") + &read("docs/servers.md");
    let row = |spec: &OptionSpec| {
        let values = match spec.kind {
            OptionKind::Flag => "`true`, `false`".to_owned(),
            OptionKind::Count => "a number".to_owned(),
            OptionKind::Choice(choices) => {
                choices.iter().map(|(value, _)| format!("`{value}`")).collect::<Vec<_>>().join(", ")
            }
            OptionKind::Text { .. } | OptionKind::Secret | OptionKind::Spans => "text".to_owned(),
            OptionKind::Path => "a path".to_owned(),
        };
        format!("| `{}` | {values} | {} |\n", spec.key, spec.help)
    };
    for info in rowferry::providers::all().into_iter().map(|provider| provider.info()) {
        for specs in [info.connect_options, info.read_options, info.write_options] {
            let lacking: String = specs.iter().map(row).filter(|row| !reference.contains(row)).collect();
            assert!(lacking.is_empty(), "the docs should have, for {}:\n{lacking}", info.title);
        }
    }
}

#[test]
fn the_type_maps_in_the_docs_are_those_in_use() {
    let servers = rowferry::providers::all().into_iter().filter(|provider| provider.info().port.is_some());
    let servers: Vec<_> = servers.map(|provider| (provider.info().title, provider.dialect().unwrap())).collect();
    let code = |names: &[&str]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let titles: Vec<&str> = servers.iter().map(|(title, _)| *title).collect();
    let mut expected = format!("| Type | {} |\n|---|---|---|---|\n", titles.join(" | "));
    let portable = "boolean smallint int bigint decimal(18,2) float text(50) text binary(16) binary uuid date time(3) \
                    datetime(3) datetimeoffset(3)";
    for name in portable.split(' ') {
        let natives = servers.iter().map(|(_, dialect)| code(&[&dialect.native_type(name.parse().unwrap())]));
        expected += &format!("| `{name}` | {} |\n", natives.collect::<Vec<_>>().join(" | "));
    }
    for (title, dialect) in servers {
        expected += &format!("\n## From {title}\n\n| Its type | Read as | Notes |\n|---|---|---|\n");
        for row in dialect.type_map() {
            expected += &format!("| {} | `{}` | {} |\n", code(row.names), row.portable, row.remark);
        }
    }
    assert!(read("docs/type-maps.md").ends_with(&expected), "docs/type-maps.md should end in:\n{expected}");
}

#[test]
fn the_packages_in_the_docs_are_valid() {
    let manual = read("docs/packages.md");
    let examples: Vec<&str> = manual.split("```toml\n").skip(1).filter_map(|block| block.split("```").next()).collect();
    assert!(!examples.is_empty());
    examples.into_iter().for_each(|example| drop(Folder::with("p.toml", example).run("check p.toml").succeeds()));
}
