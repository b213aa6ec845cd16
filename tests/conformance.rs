//! What every provider in the registry must do, through the contract alone.

use jiff::civil::{date, time};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rowferry::catalog::Table;
use rowferry::connect::{Depth, Endpoint, Flow, Mode, Options, Rows, Selection, Session, Target};
use rowferry::data::{Batch, Cancel, Clock, Column, DataType, Decimal, Kind, Origin, Value};
use rowferry::sql::Offsets;
use rowferry::stream::Location;

use crate::support::Folder;
use crate::support::server::{Database, Server};

/// An empty place of one provider, which lasts as long as this does.
struct Subject {
    endpoint: Endpoint,
    /// For a command line.
    locator: String,
    folder: Folder,
    database: Option<Database>,
}

impl Subject {
    fn files() -> Vec<Self> {
        let subject = |provider: &'static dyn rowferry::connect::Provider| {
            let folder = Folder::new();
            let path = folder.path(&format!("t.{}", provider.info().written_extensions.first()?));
            let locator = shlex::try_quote(path.to_str()?).unwrap().into();
            Some(Self { endpoint: Endpoint::new(provider, Location::File(path)), locator, folder, database: None })
        };
        let is_read = |provider: &&dyn rowferry::connect::Provider| !provider.info().extensions.is_empty();
        rowferry::providers::all().into_iter().filter(is_read).filter_map(subject).collect()
    }

    #[cfg(feature = "odbc")]
    fn through_odbc() -> Self {
        let subject = Self::on(Server::Postgres);
        let text = subject.database.as_ref().unwrap().odbc();
        let endpoint = crate::support::server::endpoint(&text);
        Self { endpoint, locator: shlex::try_quote(&text).unwrap().into(), ..subject }
    }

    fn is(&self, id: &str) -> bool {
        self.endpoint.info().id == id
    }

    /// The nearest text that its format has. Where fields are filled up with spaces, a blank one is NULL.
    fn nearest(&self, text: &str) -> Option<String> {
        match self.endpoint.info().id {
            "fixed" => Some(text.replace(['\r', '\n'], "/").trim_matches(' ').to_owned()),
            "dbase" => Some(text.trim_end_matches(' ').to_owned()),
            _ => return Some(text.to_owned()),
        }
        .filter(|text| !text.is_empty())
    }

    fn numbered(&self, range: std::ops::Range<i64>) -> Batch {
        let text = self.nearest("two\nlines").unwrap();
        batch(&range.map(|n| vec![Value::Integer(n), Value::Text(&text)]).collect::<Vec<_>>())
    }

    fn on(server: Server) -> Self {
        let database = Database::new(server);
        Self {
            endpoint: database.endpoint(),
            locator: database.url.clone(),
            folder: Folder::new(),
            database: Some(database),
        }
    }

    /// Its files or tables, hidden ones too.
    fn contents(&self) -> Vec<String> {
        let mut all = self.database.as_ref().map_or_else(|| self.folder.files(), Database::tables);
        all.dedup_by(|name, before| (before.as_str(), name.as_str()) == ("t.cpg", "t.dbf"));
        all
    }
}

/// Makes a test of each function for the files, and for each server.
macro_rules! on_each_provider {
    ($($test:ident),+ $(,)?) => {
        mod files {
            $(#[test]
            fn $test() {
                super::Subject::files().iter().for_each(super::$test);
            })+
        }
        #[cfg(feature = "odbc")]
        mod odbc {
            $(#[test]
            #[ignore = "needs a server"]
            fn $test() {
                super::$test(&super::Subject::through_odbc());
            })+
        }
        mod servers {
            $(fn $test(server: super::Server) {
                super::$test(&super::Subject::on(server));
            })+
            crate::support::server::on_each_server!($($test),+);
        }
    };
}

on_each_provider!(
    edge_values_of_every_type_come_back_with_the_same_spelling,
    nothing_shows_until_it_is_published_and_an_abort_leaves_no_trace,
    the_modes_that_a_provider_declares_work,
    a_read_restarts_at_any_row_stops_when_asked_and_can_be_cancelled,
    on_request_a_batch_is_taken_whole_or_not_at_all,
    random_tables_come_back_with_every_value,
);

fn batch(rows: &[Vec<Value>]) -> Batch {
    let mut batch = Batch::default();
    batch.reset(rows[0].len(), "row");
    for (line, row) in (1..).zip(rows) {
        row.iter().enumerate().for_each(|(column, value)| batch.push(column, *value));
        batch.end_row(line);
    }
    batch
}

const NUMBERED: [DataType; 2] = [DataType::BIGINT, DataType::TEXT];

fn target(width: usize) -> Target {
    Target { table: "t".into(), columns: (0..width).map(|at| format!("c{at}")).collect(), ..Target::default() }
}

fn create(endpoint: &Endpoint, types: &[DataType]) -> Box<dyn Session> {
    let column = |(name, data_type): (String, &DataType)| Column { name, data_type: *data_type, ..Column::default() };
    let columns = target(types.len()).columns.into_iter().zip(types).map(column).collect();
    let mut session = endpoint.provider.begin(endpoint, &Cancel::default()).unwrap();
    if session.describe("t").unwrap().is_some() {
        session.drop_table("t").unwrap();
    }
    session.create(&Table { name: "t".into(), columns, ..Table::default() }).unwrap();
    session
}

fn write(session: &mut dyn Session, rows: &Batch) {
    let mut writer = session.writer(&target(rows.columns.len())).unwrap();
    writer.write(rows).unwrap();
    writer.finish().unwrap();
}

fn publish(mut session: Box<dyn Session>, rows: &Batch) {
    write(session.as_mut(), rows);
    session.stage().unwrap();
    session.publish().unwrap();
}

fn selection() -> Selection {
    Selection::new(Rows::Table("t".into()), Options::default())
}

fn spelled(batch: &Batch) -> Vec<Vec<Option<String>>> {
    let cell =
        |row, column| Some(batch.get(row, column)).filter(|value| !value.is_null()).map(|value| value.to_string());
    (0..batch.rows()).map(|row| (0..batch.columns.len()).map(|column| cell(row, column)).collect()).collect()
}

fn read(endpoint: &Endpoint, restart: Option<Origin>) -> Batch {
    let (mut source, mut all) = (endpoint.provider.open(endpoint, &Cancel::default()).unwrap(), Batch::default());
    let mut keep = |batch: &mut Batch| {
        assert!(batch.rows() * batch.columns.len() <= 2 * Batch::MAX_CELLS, "{endpoint:?} does not cap its batches");
        all.extend_from(batch, usize::MAX);
        Ok(Flow::Continue(()))
    };
    source.read(&Selection { restart, ..selection() }, &Cancel::default(), &mut keep).unwrap();
    all
}

fn edge_values_of_every_type_come_back_with_the_same_spelling(subject: &Subject) {
    let decimal = |text| Value::Decimal(Decimal::parse(text).unwrap());
    let traits = subject.endpoint.provider.traits(&subject.endpoint.options);
    // What a destination lacks never reaches its writer: the plan makes such a column text.
    let is_babelfish = subject.database.as_ref().is_some_and(Database::is_babelfish);
    let (digits, offsets) = (traits.second_digits.min(if is_babelfish { 6 } else { 7 }), traits.offsets);
    let texts = ["", " \"a\",\r\n😀 "].map(|text| subject.nearest(text));
    let nanos = 1_000_000_000 - 10_i32.pow(9 - u32::from(digits));
    let (last, noon) = (Clock { time: time(23, 59, 59, nanos), digits }, Clock { time: time(12, 0, 0, 0), digits: 0 });
    let (first_day, last_day) = (date(1, 1, 1), date(9999, 12, 31));
    let columns: [(&str, [Value; 2]); 11] = [
        ("bigint", [Value::Integer(i64::MIN), Value::Integer(i64::MAX)]),
        ("boolean", [Value::Boolean(true), Value::Boolean(false)]),
        ("decimal(38,4)", [decimal("9999999999999999999999999999999999.9999"), decimal("-0.0010")]),
        ("decimal(15,2)", [decimal("9999999999999.99"), decimal("5.00")]),
        ("float", [Value::Float(1.0e-300), Value::Float(0.1 + 0.2)]),
        ("text", texts.each_ref().map(|text| text.as_deref().map_or(Value::Null, Value::Text))),
        ("binary", [Value::Binary(&[0, 255]), Value::Binary(&[])]),
        ("date", [Value::Date(first_day), Value::Date(last_day)]),
        ("time", [Value::Time(last), Value::Time(noon)]),
        ("datetime", [Value::DateTime(last_day, last), Value::DateTime(date(2024, 2, 29), noon)]),
        match offsets {
            Offsets::Kept => {
                ("datetimeoffset", [Value::Zoned(first_day, noon, -570), Value::Zoned(last_day, last, 840)])
            }
            _ => {
                ("datetimeoffset", [Value::Zoned(date(1970, 1, 2), noon, 0), Value::Zoned(date(2037, 12, 31), last, 0)])
            }
        },
    ];
    let mut rows: Vec<Vec<Value>> = (0..2).map(|row| columns.iter().map(|(_, values)| values[row]).collect()).collect();
    rows.push([Value::Integer(0)].into_iter().chain([Value::Null; 10]).collect());
    let rows = batch(&rows);
    let endpoint = subject.endpoint.clone();
    publish(create(&endpoint, &columns.map(|(name, _)| name.parse().unwrap())), &rows);
    assert_eq!(spelled(&read(&endpoint, None)), spelled(&rows), "{endpoint:?}");
}

fn nothing_shows_until_it_is_published_and_an_abort_leaves_no_trace(subject: &Subject) {
    let endpoint = subject.endpoint.clone();

    let mut session = create(&endpoint, &NUMBERED);
    write(session.as_mut(), &subject.numbered(0..3));
    session.stage().unwrap();
    let shown = endpoint.provider.open(&endpoint, &Cancel::default()).and_then(|mut source| source.tables());
    assert!(!endpoint.location.has_content() || shown.unwrap().is_empty(), "{endpoint:?}");
    drop(session);
    assert_eq!(subject.contents(), [""; 0]);

    publish(create(&endpoint, &NUMBERED), &subject.numbered(0..3));
    let mut session = create(&endpoint, &NUMBERED);
    write(session.as_mut(), &subject.numbered(10..20));
    session.stage().unwrap();
    drop(session);
    assert_eq!(
        (spelled(&read(&endpoint, None)), subject.contents().len()),
        (spelled(&subject.numbered(0..3)), 1),
        "{endpoint:?}"
    );
}

fn the_modes_that_a_provider_declares_work(subject: &Subject) {
    let endpoint = subject.endpoint.clone();
    for (mode, expected) in [(Mode::Append, 0..5), (Mode::Truncate, 3..5)]
        .into_iter()
        .filter(|(mode, _)| endpoint.capabilities().modes.contains(mode))
    {
        publish(create(&endpoint, &NUMBERED), &subject.numbered(0..3));
        let mut session = endpoint.provider.begin(&endpoint, &Cancel::default()).unwrap();
        assert_eq!(session.describe("t").unwrap().unwrap().column_names().collect::<Vec<_>>(), ["c0", "c1"]);
        if mode == Mode::Truncate {
            session.empty("t").unwrap();
        }
        publish(session, &subject.numbered(3..5));
        assert_eq!(spelled(&read(&endpoint, None)), spelled(&subject.numbered(expected)), "{endpoint:?}");
    }
}

fn a_read_restarts_at_any_row_stops_when_asked_and_can_be_cancelled(subject: &Subject) {
    let endpoint = subject.endpoint.clone();
    publish(create(&endpoint, &NUMBERED), &subject.numbered(0..30_000));
    let all = read(&endpoint, None);
    assert!(all.origins.is_sorted_by(|a, b| a.line < b.line), "{endpoint:?}");
    let rest = read(&endpoint, Some(all.origins[25_000]));
    assert_eq!(
        (spelled(&rest), &rest.origins[..]),
        (spelled(&subject.numbered(25_000..30_000)), &all.origins[25_000..]),
        "{endpoint:?}"
    );

    let (cancel, mut batches) = (Cancel::default(), 0);
    let mut source = endpoint.provider.open(&endpoint, &cancel).unwrap();
    assert_eq!(source.tables().unwrap()[0].name, "t");
    assert_eq!(source.describe(&selection(), Depth::Whole, &cancel).unwrap().table.columns.len(), 2);
    assert_eq!(source.count(&selection(), &cancel).unwrap(), 30_000);
    let mut stop = |_: &mut Batch| {
        batches += 1;
        Ok(Flow::Break(()))
    };
    source.read(&selection(), &cancel, &mut stop).unwrap();
    assert_eq!(batches, 1, "{endpoint:?}");
    cancel.cancel();
    assert_eq!(source.read(&selection(), &cancel, &mut |_| Ok(Flow::Continue(()))).unwrap_err().kind, Kind::Cancelled);
}

fn on_request_a_batch_is_taken_whole_or_not_at_all(subject: &Subject) {
    // Each file refuses one of these: NaN, a NUL, text too long for a cell, or a character outside the encoding. A server
    // refuses text that is too long for its column.
    let (mut unfit, mut endpoint) = ("Ł".repeat(40_000), subject.endpoint.clone());
    let (types, first) = if subject.database.is_some() {
        ([DataType::BIGINT, DataType::Text { length: Some(9) }], Value::Integer(0))
    } else {
        unfit.push('\0');
        endpoint.options = Options::from_iter([("encoding", "windows-1252")]).among(endpoint.info().write_options);
        (if subject.is("parquet") { NUMBERED } else { [DataType::Any; 2] }, Value::Float(f64::NAN))
    };
    let mut session = create(&endpoint, &types);
    let mut writer = session.writer(&Target { whole_batches: true, ..target(2) }).unwrap();
    let mut bad = subject.numbered(100..300);
    bad.extend_from(&batch(&[vec![first, Value::Text(&unfit)]]), 1);
    writer.write(&subject.numbered(0..2)).unwrap();
    assert_eq!(writer.write(&bad).unwrap_err().kind, Kind::Value, "{endpoint:?}");
    writer.write(&subject.numbered(2..4)).unwrap();
    writer.finish().unwrap();
    session.stage().unwrap();
    session.publish().unwrap();
    assert_eq!(spelled(&read(&endpoint, None)), spelled(&subject.numbered(0..4)), "{endpoint:?}");
}

#[test]
fn a_text_row_remembers_its_line_and_its_original_text() {
    let Subject { endpoint, folder, .. } = Subject::files().swap_remove(0);
    folder.write("t.csv", "a;b\r\n1;\"x\"\"\ny\"\r\n\r\n2;z\r\n");
    let mut seen = Vec::new();
    let mut keep = |batch: &mut Batch| {
        seen.extend(batch.origins.iter().map(|origin| (origin.line, batch.arena.text[origin.text.range()].to_owned())));
        Ok(Flow::Continue(()))
    };
    endpoint
        .provider
        .open(&endpoint, &Cancel::default())
        .unwrap()
        .read(&selection(), &Cancel::default(), &mut keep)
        .unwrap();
    assert_eq!(seen, [(2, "1;\"x\"\"\ny\"".to_owned()), (5, "2;z".to_owned())]);
}

/// Spelled as every provider gives it back.
const SAMPLE: &str = "id,flag,exact,wide,ratio,name,code,picture,day,moment
-9223372036854775808,true,-0.0010,9999999999999999999999999999999999.9999,1e-300,AWKWARD,00501,0x00FF5C0A,0001-01-01,9999-12-31 23:59:59.999999
0,,,,,,,,,
9223372036854775807,false,19.9000,-0.0001,0.30000000000000004,EMPTY,NULL,0x00,9999-12-31,2024-02-29 12:00:00.000001
";

fn rows_are_equal_between_each_pair(places: impl Fn() -> Vec<Subject>, is_wanted: impl Fn(&Subject, &Subject) -> bool) {
    let (folder, destinations) = (Folder::new(), places());
    for from in places() {
        let mut loaded = String::new();
        for to in destinations.iter().filter(|to| is_wanted(&from, to)) {
            let fitted = |text| from.nearest(text).and_then(|text| to.nearest(&text));
            let field = |text| match fitted(text) {
                Some(text) => format!("\"{}\"", text.replace('"', "\"\"")),
                None => String::new(),
            };
            let sample = SAMPLE.replace("AWKWARD", &field(" \"a\",\t\\N\r\n😀 ")).replace("EMPTY", &field(""));
            if loaded != sample {
                folder.write("t.csv", &sample);
                let types = "--type picture=binary --type ratio=float";
                folder.run(&format!("copy t.csv {} --mode replace {types}", from.locator)).succeeds();
                loaded = sample;
            }
            folder.run(&format!("copy {} {} --mode replace", from.locator, to.locator)).succeeds();
            let back = folder.out(&format!("copy {} -", to.locator));
            assert_eq!(back, loaded, "{:?} to {:?}", from.endpoint, to.endpoint);
        }
    }
}

fn files_and(servers: &[Server]) -> Vec<Subject> {
    Subject::files().into_iter().chain(servers.iter().copied().map(Subject::on)).collect()
}

#[test]
#[ignore = "needs a server"]
fn rows_are_equal_between_each_pair_of_providers() {
    let places = || {
        let all = files_and(&[Server::Postgres, Server::MySql]).into_iter();
        #[cfg(feature = "odbc")]
        let all = all.chain([Subject::through_odbc()]);
        all.collect()
    };
    rows_are_equal_between_each_pair(places, |_, _| true);
}

mod mssql {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn rows_are_equal_to_and_from_each_provider() {
        rows_are_equal_between_each_pair(
            || files_and(&[Server::Postgres, Server::MySql, Server::SqlServer]),
            |from, to| from.is("mssql") || to.is("mssql"),
        );
    }
}

/// Each type with the spellings that it is given and has to give back.
const RANDOM: [(&str, &str); 11] = [
    ("bigint", "-?[1-9][0-9]{0,17}|0"),
    ("smallint", "-?[1-9][0-9]{0,3}"),
    ("decimal(9,2)", "-?[1-9][0-9]{0,6}\\.[0-9]{2}"),
    ("decimal(38,10)", "-?[1-9][0-9]{0,27}\\.[0-9]{10}"),
    ("float", "-?[1-9][0-9]{0,5}\\.[0-9]{0,7}[1-9]"),
    ("boolean", "true|false"),
    ("text", "[a-z0-9,;'\" \\t\\n\\\\é東😀=<&_%]{0,12}"),
    ("text(8)", "[a-zé0-9]{0,8}"),
    ("binary", "0x([0-9A-F]{2}){1,9}"),
    ("date", "[1-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-8])"),
    ("datetime(3)", "[1-9][0-9]{3}-1[0-2]-2[0-8] [01][0-9]:[0-5][0-9]:[0-5][0-9]\\.[0-9]{2}[1-9]"),
];

fn random_tables_come_back_with_every_value(subject: &Subject) {
    let mut runner = TestRunner::deterministic();
    let column =
        (prop::sample::select(&RANDOM[..]), "[a-zé][a-z .'\"é]{0,6}[a-z]").prop_flat_map(|((kind, values), name)| {
            (Just((kind, name)), prop::collection::vec(prop::option::weighted(0.85, values), 25))
        });
    let is_slow = subject.database.as_ref().is_some_and(|database| database.server == Server::SqlServer);
    for _ in 0..if is_slow { 2 } else { 8 } {
        let columns = prop::collection::vec(column.clone(), 1..9).new_tree(&mut runner).unwrap().current();
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
        let names: String = columns
            .iter()
            .enumerate()
            .map(|(at, ((_, name), _))| if subject.is("dbase") { format!("c{at}") } else { format!("{name}{at}") })
            .map(|name| format!(",{}", quoted(&name)))
            .collect();
        let row = |id: usize| {
            columns
                .iter()
                .map(|(_, values)| values[id - 1].as_deref().and_then(|text| subject.nearest(text)))
                .map(|text| format!(",{}", text.as_deref().map(quoted).unwrap_or_default()))
                .collect::<String>()
        };
        let folder =
            Folder::with("t.csv", crate::support::lines(&format!("id{names}"), 25, |id| format!("{id}{}", row(id))));
        let types: String =
            columns.iter().zip(2..).map(|(((kind, _), _), at)| format!(" --type '{at}={kind}'")).collect();
        folder.run(&format!("copy t.csv {} --mode replace --from header=true {types}", subject.locator)).succeeds();
        folder.run(&format!("copy {} back.csv --table t {types}", subject.locator)).succeeds();
        // Rows may come back in any order. csv cannot tell NULL from empty text, which verify does.
        let read = |name| {
            let mut rows: Vec<Vec<String>> = csv::ReaderBuilder::new()
                .has_headers(false)
                .from_path(folder.path(name))
                .unwrap()
                .deserialize()
                .map(Result::unwrap)
                .collect();
            rows.sort();
            rows
        };
        assert_eq!(read("back.csv"), read("t.csv"), "{types}");
        folder.run(&format!("verify t.csv back.csv --into back --from header=true {types}")).succeeds();
    }
}
