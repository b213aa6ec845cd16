//! A provider that the program has never heard of works in the wizard, from its declarations alone.

use rowferry::catalog::{Table, TableEntry};
use rowferry::connect::{
    Capabilities, Deliver, Depth, Description, Endpoint, OptionKind, OptionSpec, Provider, ProviderInfo, ReadSummary,
    Registry, Selection, Session, Source,
};
use rowferry::data::{Batch, Cancel, Column, DataType, Problem, Result, Value};

use crate::support::Folder;
use crate::support::screen::Screen;

const BEADS: OptionSpec = OptionSpec {
    key: "beads",
    label: "Beads on the wire",
    kind: OptionKind::Count,
    default: "2",
    help: "How many rows.",
};
const COLOUR: OptionSpec = OptionSpec {
    key: "colour",
    label: "Bead colour",
    kind: OptionKind::Choice(&[("r", "red"), ("g", "green")]),
    default: "r",
    help: "Their colour.",
};

static INFO: ProviderInfo = ProviderInfo {
    id: "abacus",
    title: "Abacus",
    table_noun: "wire",
    extensions: &[],
    written_extensions: &[],
    schemes: &["abacus"],
    address_parts: &[],
    port: None,
    magic: &[],
    capabilities: Capabilities {
        many_tables: false,
        typed: true,
        modes: &[],
        most_rows: None,
        single_writer: false,
        fallback: false,
    },
    connect_options: &[COLOUR],
    read_options: &[BEADS],
    write_options: &[],
};

struct Abacus;
struct Wire(String);

impl Provider for Abacus {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn open(&self, endpoint: &Endpoint, _: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(Wire(endpoint.options.text(&COLOUR).to_owned())))
    }

    fn begin(&self, _: &Endpoint, _: &Cancel) -> Result<Box<dyn Session>> {
        Err(Problem::usage("an abacus is only read"))
    }
}

impl Source for Wire {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(vec![TableEntry { name: "beads".into(), kind: "wire", ..TableEntry::default() }])
    }

    fn describe(&mut self, _: &Selection, _: Depth, _: &Cancel) -> Result<Description> {
        let column = |name: &str, data_type| Column { name: name.into(), data_type, ..Column::default() };
        let columns = vec![column("n", DataType::BIGINT), column("colour", DataType::Text { length: Some(5) })];
        Ok(Description { table: Table { name: "beads".into(), columns, ..Table::default() }, ..Description::default() })
    }

    fn read(&mut self, selection: &Selection, _: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let mut batch = Batch::default();
        batch.reset(2, "bead");
        for n in 1..=selection.options.count(&BEADS) {
            batch.push(0, Value::Integer(n as i64));
            batch.push(1, Value::Text(&self.0));
            batch.end_row(n as u64);
        }
        deliver(&mut batch).map(|_| ReadSummary::default())
    }
}

#[test]
fn its_options_become_forms_and_its_rows_arrive() {
    let (folder, registry) = (Folder::new(), Registry::new([rowferry::providers::all(), vec![&Abacus]].concat()));
    let mut screen = Screen::with_registry(registry, &folder, "");
    screen.shows(&["Abacus"]).press("<Enter>").paste("abacus://desk").shows(&["Abacus options", "Bead colour"]);
    screen.press("<BackTab*2><Right><Enter>").shows(&["Beads on the wire"]).press("<Right>").shows(&["3 rows"]);
    assert!(!screen.press("<Enter>").text().contains("Abacus"), "it cannot be a destination");
    screen.press("t.db<Enter*5>").shows(&["Copied 3 rows"]);
    assert_eq!(
        (folder.columns("t.db", "beads")[1].as_str(), folder.query("t.db", "SELECT * FROM beads").join(" ")),
        ("colour VARCHAR(5)", "1|'g' 2|'g' 3|'g'".to_owned())
    );
}
