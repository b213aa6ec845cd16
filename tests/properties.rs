use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use rowferry::data::{Batch, Cast, Column, Conventions, DataType, Decimal, TableProfile, Typing, Value};

use crate::support::{Folder, screen};

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
    let outcome = runner.run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

fn awkward_text() -> impl Strategy<Value = String> {
    "[a,;|'\" \t\r\n\\\\é東😀0-2=<&_x]{0,8}"
}

#[test]
fn text_is_read_and_written_as_the_csv_crate_does() {
    let rows = prop::collection::vec(prop::collection::vec(awkward_text(), 3), 1..12);
    check(60, (rows, prop::sample::select(vec![b',', b';', b'\t']), any::<bool>()), |(rows, delimiter, crlf)| {
        let terminator = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).terminator(terminator).from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let folder = Folder::with("t.csv", writer.into_inner().unwrap());
        let format = format!(
            "--from 'delimiter={}' --from 'quote=\"' --from header=false --from skip_rows=0 --from keep_empty_rows=true",
            char::from(delimiter)
        );
        let written = folder.run(&format!("copy t.csv - {format}"));
        if rows.iter().flatten().all(|cell| cell.trim().is_empty()) {
            return;
        }
        let read: Vec<Vec<String>> =
            csv::Reader::from_reader(written.succeeds().out.as_bytes()).deserialize().map(Result::unwrap).collect();
        assert_eq!(read, rows);
    });
}

#[test]
fn any_text_survives_sqlite_a_workbook_and_a_text_file() {
    check(25, prop::collection::vec(prop::option::of(prop_oneof![awkward_text(), any::<String>()]), 1..20), |values| {
        let folder = Folder::new();
        let connection = rusqlite::Connection::open(folder.path("t.db")).unwrap();
        connection.execute_batch("CREATE TABLE t (id INTEGER, v TEXT); INSERT INTO t VALUES (0, 'text')").unwrap();
        values
            .iter()
            .for_each(|value| assert_eq!(connection.execute("INSERT INTO t VALUES (1, ?)", [value]).unwrap(), 1));
        for line in ["copy t.db t.xlsx", "copy t.xlsx t.csv.gz", "copy t.csv.gz back.db"] {
            folder.run(line).succeeds();
        }
        assert_eq!(folder.query("back.db", "SELECT * FROM t"), folder.query("t.db", "SELECT * FROM t"));
    });
}

#[test]
fn a_decimal_is_spelled_and_read_back_exactly_and_a_float_never_changes_it() {
    let units = prop_oneof![
        any::<i32>().prop_map(i128::from),
        any::<i64>().prop_map(i128::from),
        -(10_i128.pow(38) - 1)..10_i128.pow(38)
    ];
    check(3_000, (units, 0..=38_u8), |(units, scale)| {
        let number = Decimal::new(units, scale).unwrap();
        assert_eq!(Decimal::parse(&Value::Decimal(number).to_string()), Some(number));
        if let Some(float) = number.to_float() {
            assert_eq!(Decimal::from_float(float), Some(number.trimmed()));
        }
        assert!(number.to_float().is_some() || !number.fits(Decimal::FLOAT_DIGITS));
    });
}

#[test]
fn whatever_type_is_inferred_every_value_fits_it() {
    let forms = [
        "-?[0-9]{1,20}",
        "[(+-]?[0-9]{1,3}([.,' ][0-9]{3}){0,2}([.,][0-9]{1,20})?[)-]?",
        "[0-9]\\.?[0-9]{0,18}[eE][+-]?[0-9]{1,3}",
        "[0-3]?[0-9][/.][01]?[0-9][/.]20[0-9]{2}( [0-2][0-9]:[0-5][0-9])?",
        "20[0-9]{2}-[01][0-9]-[0-3][0-9]([ T][0-2][0-9]:[0-5][0-9]:[0-5][0-9](\\.[0-9]{1,9})?(Z|\\+01:00)?)?",
        "( ?|true|FALSE|[0-2]?[0-9]:[0-5][0-9](:[0-5][0-9])?( PM)?)",
    ];
    let column = prop::sample::subsequence(forms.to_vec(), 1..=2)
        .prop_flat_map(|forms| prop::collection::vec(prop::sample::select(forms).prop_flat_map(|form| form), 1..4));
    check(6_000, column, |texts| {
        let mut batch = Batch::default();
        batch.reset(1, "line");
        for (line, text) in (1..).zip(&texts) {
            batch.push(0, Value::Text(text));
            batch.end_row(line);
        }
        let mut profile = TableProfile::new(&[Column::untyped("c".into(), Typing::Spelled)], None);
        profile.add(&batch);
        let found = profile.conclude(Conventions::default()).remove(0);
        let readings =
            found.doubt.iter().flat_map(|doubt| doubt.readings).chain([(found.conventions, found.data_type)]);
        for (conventions, to) in readings.filter(|(_, to)| *to != DataType::TEXT) {
            let mut batch = batch.clone();
            Cast { to, conventions }.apply(&mut batch.columns[0], &mut batch.arena, &mut |_, value, misfit| {
                panic!("{value} as {to}: {misfit:?}")
            });
        }
    });
}

#[test]
fn no_keys_at_any_size_crash_the_wizard_or_destroy_data() {
    let keys = [
        "<Enter>",
        "<Enter>",
        "<Enter>",
        "<Esc>",
        "<Up>",
        "<Down>",
        "<Down>",
        "<Left>",
        "<Right>",
        "<Right>",
        "<Tab>",
        "<BackTab>",
        "<End>",
        "<Backspace>",
        "<Clear>",
        " ",
        "?",
        "a",
        "b",
        "e",
        "i",
        "k",
        "l",
        "m",
        "n",
        "r",
        "s",
        "t",
        "v",
        "1",
        "é",
    ];
    let sessions = (
        prop::sample::select(vec!["t.csv shop.db", "shop.db out.xlsx", "book.xlsx t.csv", "shop.db shop.db"]),
        0..5_usize,
        (45..150_u16, 12..40_u16),
    );
    let template = crate::support::shop();
    template.run("copy shop.db book.xlsx").succeeds();
    check(
        60,
        (sessions, prop::collection::vec(prop::sample::select(keys.to_vec()), 60)),
        |((ends, enters, size), keys)| {
            let folder = Folder::with("t.csv", "id,day,name\n1,03/04/2021,東京\n");
            ["shop.db", "book.xlsx"].iter().for_each(|name| folder.write(name, template.bytes(name)));
            let mut screen = screen::Screen::open(&folder, ends);
            screen.size = size;
            screen.press(&"<Enter>".repeat(enters));
            // Only the steps that choose no path are driven, so that nothing outside the folder is ever named.
            for keys in keys.chunks(3) {
                for input in screen::parse(&keys.concat()) {
                    if screen.wizard.place().is_none() && !screen.wizard.finished {
                        screen.input(&input);
                    }
                }
                screen.type_ahead("");
            }
            assert!(folder.read("t.csv").starts_with("id,day,name\n1,03/04/2021,東京\n"));
            assert_eq!(folder.query("shop.db", "SELECT count(*) FROM bills WHERE id <= 3"), ["3"]);
        },
    );
}
