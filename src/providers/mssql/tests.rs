//! The generated T-SQL and the value encodings, held to Microsoft's documentation without a server.

use std::sync::Arc;

use jiff::civil::{date, time};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use tiberius::ColumnData;
use tiberius::numeric::Numeric;
use tiberius::time::{Date, DateTime, DateTime2, DateTimeOffset, SmallDateTime, Time};

use super::values::{Form, decode, natural};
use super::{SqlServer, link, read, write};
use crate::catalog::Table;
use crate::connect::Options;
use crate::data::{Batch, Clock, Column, Decimal, Value, days};
use crate::server::{Field, Load, Merge, ServerTable};
use crate::sql::ddl;

fn field(native: &str) -> Field {
    Field::new(&SqlServer, "a]b", native, native)
}

fn load(natives: &[&str], options: Options) -> Load {
    let (fields, quoted): (Vec<Field>, _) = (natives.iter().copied().map(field).collect(), "[dbo].[t]".to_owned());
    let table = ServerTable {
        table: Table::default(),
        schema: "dbo".into(),
        name: "t".into(),
        quoted: quoted.clone(),
        is_view: false,
        estimate: None,
        fields: fields.clone(),
        parts: Vec::new(),
    };
    Load {
        table: Arc::new(table),
        quoted,
        is_stage: false,
        sources: (0..fields.len()).collect(),
        fields,
        options,
        is_being_built: false,
    }
}

fn spelled(data: ColumnData<'static>) -> String {
    decode(&data, &mut String::new()).unwrap().to_string()
}

#[test]
fn a_new_table_has_quoted_names_an_identity_and_unicode_text() {
    let column = |name: &str, data_type: &str| Column {
        name: name.into(),
        data_type: data_type.parse().unwrap(),
        ..Column::default()
    };
    let columns = vec![
        Column { identity: true, not_null: true, ..column("id", "int") },
        column("a]b", "text(4001)"),
        column("at", "datetimeoffset"),
    ];
    let table = Table { name: "sales.Order Lines".into(), columns, primary_key: vec!["id".into()], ..Table::default() };
    assert_eq!(
        ddl::create_table(&SqlServer, &table).split_whitespace().collect::<Vec<_>>().join(" "),
        "CREATE TABLE [sales].[Order Lines] ( [id] int IDENTITY(1,1) NOT NULL, [a]]b] nvarchar(max), \
         [at] datetimeoffset(7), PRIMARY KEY ([id]) )"
    );
}

#[test]
fn a_column_is_selected_in_a_type_that_the_driver_reads_exactly() {
    for (native, expected) in [
        ("int", "[a]]b]"),
        ("nvarchar(9)", "[a]]b]"),
        ("rowversion", "[a]]b]"),
        ("money", "CONVERT(decimal(19,4), [a]]b])"),
        ("varchar(9)", "CONVERT(nvarchar(9), [a]]b])"),
        ("varchar(8000)", "CONVERT(nvarchar(max), [a]]b])"),
        ("ntext", "CONVERT(nvarchar(max), [a]]b])"),
        ("xml", "CONVERT(nvarchar(max), [a]]b])"),
        ("image", "CONVERT(varbinary(max), [a]]b])"),
        ("geography", "CONVERT(varbinary(max), [a]]b])"),
    ] {
        assert_eq!(read::expression(&field(native)), expected, "{native}");
    }
}

#[test]
fn a_type_that_cannot_go_in_bulk_waits_in_one_that_can_and_is_never_cut() {
    for (native, declared, expression) in [
        ("int", "int NULL", "{}"),
        ("decimal(18,2)", "decimal(18,2) NULL", "{}"),
        ("money", "money NULL", "{}"),
        ("decimal(9,9)", "nvarchar(max) NULL", "CONVERT(decimal(9,9), {})"),
        ("smalldatetime", "datetime2(3) NULL", "CONVERT(smalldatetime, {})"),
        ("datetimeoffset(7)", "nvarchar(max) NULL", "CONVERT(datetimeoffset(7), {})"),
        ("varchar(9)", "nvarchar(max) NULL", "CONVERT(varchar(max), {})"),
        ("ntext", "nvarchar(max) NULL", "{}"),
        ("xml", "nvarchar(max) NULL", "CONVERT(xml, {}, 1)"),
        ("image", "varbinary(max) NULL", "{}"),
        ("hierarchyid", "varbinary(max) NULL", "CONVERT(hierarchyid, {})"),
    ] {
        let staged = write::staged(&field(native), false);
        assert_eq!((staged.declared.as_str(), staged.expression.as_str()), (declared, expression), "{native}");
        assert!(Form::of(&staged.field).is_some(), "{native}");
    }
}

#[test]
fn rows_go_straight_in_unless_a_type_or_a_size_forbids_it() {
    let holding = |text: &str| {
        let mut batch = Batch::default();
        batch.reset(1, "row");
        batch.push(0, Value::Text(text));
        batch.end_row(1);
        [batch]
    };
    let is_direct =
        |native, text: &str| write::loads_directly(&load(&[native], Options::default()), &holding(text), false);
    assert!(is_direct("nvarchar(max)", "short"));
    assert!(!is_direct("nvarchar(max)", &"x".repeat(40_000)));
    assert!(!is_direct("ntext", "short"));
}

#[test]
fn an_upsert_updates_and_then_inserts_in_the_order_of_the_source() {
    let load = load(&["int"], Options::from_iter([("table_lock", "true")]));
    let merge = Merge {
        load: &load,
        stage: "#s",
        columns: "[k], [v]".into(),
        values: "s.c0, s.c1".into(),
        assignments: vec![("[v]".into(), "s.c1".into())],
        on: "t.[k] = s.c0".into(),
    };
    let expected = [
        "UPDATE t SET [v] = s.c1 FROM [dbo].[t] t WITH (TABLOCK) JOIN #s s ON t.[k] = s.c0",
        "DELETE s FROM #s s JOIN [dbo].[t] t ON t.[k] = s.c0",
        "INSERT INTO [dbo].[t] WITH (TABLOCK) ([k], [v]) SELECT s.c0, s.c1 FROM #s s ORDER BY s.place",
    ];
    assert_eq!(write::merge_sql(&merge, false), expected.map(|sql| format!("{sql}; SELECT ROWCOUNT_BIG()")));
}

#[test]
fn a_script_is_parted_only_at_a_go_that_stands_alone() {
    let script = "SELECT 'a\nGO\n' AS go /*\nGO\n*/\r\n  go \r\nSELECT [?], '?', ? -- ?\nGO";
    let batches: Vec<_> = link::batches(script).into_iter().map(|batch| read::numbered(batch.trim())).collect();
    assert_eq!(
        batches,
        [("SELECT 'a\nGO\n' AS go /*\nGO\n*/".to_owned(), 0), ("SELECT [?], '?', @P1 -- ?".to_owned(), 1)]
    );
    assert!(link::ends_transaction("UPDATE t SET a = 1 COMMIT"));
    assert!(!link::ends_transaction("UPDATE t SET [commit] = 'ROLLBACK'"));
    assert!(!link::ends_transaction("CREATE PROCEDURE p AS BEGIN TRAN; COMMIT"));
}

#[test]
fn dates_and_times_count_from_the_documented_days_in_the_documented_units() {
    let clock = |hour, nanos| Clock { time: time(hour, 59, 59, nanos), digits: 7 };
    let (last, last_day) = (date(9999, 12, 31), Date::new(3_652_058));
    let cases = [
        (Form::Date.encode(Value::Date(date(1, 1, 1))), ColumnData::Date(Some(Date::new(0))), "0001-01-01"),
        (
            Form::DateTime.encode(Value::DateTime(date(1753, 1, 1), Clock::MIDNIGHT)),
            ColumnData::DateTime(Some(DateTime::new(-53_690, 0))),
            "1753-01-01 00:00:00",
        ),
        (
            Form::DateTime.encode(Value::DateTime(last, clock(23, 997_000_000))),
            ColumnData::DateTime(Some(DateTime::new(2_958_463, 25_919_999))),
            "9999-12-31 23:59:59.997",
        ),
        (
            Form::DateTime2 { digits: 7 }.encode(Value::DateTime(last, clock(23, 999_999_900))),
            ColumnData::DateTime2(Some(DateTime2::new(last_day, Time::new(863_999_999_999, 7)))),
            "9999-12-31 23:59:59.9999999",
        ),
        // The date and the time travel in UTC.
        (
            natural(Value::Zoned(date(1, 1, 2), clock(0, 0), 120)),
            ColumnData::DateTimeOffset(Some(DateTimeOffset::new(
                DateTime2::new(Date::new(0), Time::new(827_990_000_000, 7)),
                120,
            ))),
            "0001-01-02 00:59:59+02:00",
        ),
    ];
    for (encoded, expected, text) in cases {
        assert_eq!((encoded, spelled(expected.clone())), (Some(expected), text.to_owned()));
    }
    assert_eq!(spelled(ColumnData::SmallDateTime(Some(SmallDateTime::new(65_535, 1_439)))), "2079-06-06 23:59:00");
    assert_eq!(Form::DateTime2 { digits: 3 }.encode(Value::DateTime(last, clock(0, 100))), None);
}

#[test]
fn a_number_is_sent_in_its_columns_width_or_not_at_all() {
    assert_eq!(Form::U8.encode(Value::Integer(255)), Some(ColumnData::U8(Some(255))));
    assert_eq!(Form::I16.encode(Value::Null), Some(ColumnData::I16(None)));
    assert_eq!([Form::U8.encode(Value::Integer(-1)), Form::I32.encode(Value::Integer(1 << 31))], [None, None]);
    let widest = "-9999999999999999999999999999999999.9999";
    let expected = ColumnData::Numeric(Some(Numeric::new_with_scale(1 - 10_i128.pow(38), 4)));
    assert_eq!(Form::Numeric.encode(Value::Decimal(Decimal::parse(widest).unwrap())), Some(expected.clone()));
    assert_eq!(spelled(expected), widest);
}

#[test]
fn any_moment_comes_back_as_it_was_sent() {
    let moments = (1..3_652_058_i64, 0..864_000_000_000_i64, -840..=840_i16, 0..25_920_000_u32);
    let check = |(day, ticks, east, fragments): (i64, i64, i16, u32)| {
        let zoned = Value::Zoned(days::date_of(day).unwrap(), Clock::at(ticks * 100).unwrap(), east);
        prop_assert_eq!(spelled(natural(zoned).unwrap()), zoned.to_string());
        let (old, mut spare) = (ColumnData::DateTime(Some(DateTime::new(day as i32 / 2, fragments))), String::new());
        prop_assert_eq!(Form::DateTime.encode(decode(&old, &mut spare).unwrap()), Some(old.clone()));
        Ok(())
    };
    TestRunner::deterministic().run(&moments, check).unwrap();
}
