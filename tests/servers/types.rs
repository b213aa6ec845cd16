//! Every built-in type, edge values, and very large ones.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::Folder;
use crate::support::server::{Database, Server, on_each_server};

on_each_server!(
    edge_values_come_back_from_a_new_table_as_they_went_in,
    every_built_in_type_survives_within_the_engine_and_by_way_of_a_file,
    random_numbers_and_times_are_stored_as_the_server_itself_reads_them,
    a_value_of_100_megabytes_goes_in_and_comes_out,
    a_type_can_be_the_servers_own,
    edge_values_go_from_it_to_every_other_provider_and_back,
);

/// Babelfish has no seventh digit of a second.
fn edges(db: &Database) -> String {
    let last = if db.is_babelfish() { "999999" } else { "9999999" };
    format!(
        "id,whole,flag,exact,money,float,text,bytes,day,clock,moment,zoned\n\
         1,-9223372036854775808,true,9999999999999999999999999999999999.9999,922337203685477.58,1e-300,\"\",0x,0001-01-01,00:00:00,0001-01-01 00:00:00,0001-01-01 12:00:00-09:30\n\
         2,9223372036854775807,false,-0.0001,-0.01,0.30000000000000004,\" \"\"a\"\",\t\\N\\\r\n😀 \",0x00FF5C090A0D,9999-12-31,23:59:59.{last},9999-12-31 23:59:59.{last},9999-12-31 23:59:59.{last}+14:00\n\
         3,,,,,,,,,,,\n\
         4,0,true,1.5000,1.50,-1.7976931348623157e+308,NULL,0x00,2024-02-29,14:30:00.5,2024-03-31 02:30:00.997,2024-10-27 02:30:00+00:00\n"
    )
}

fn load_edges(db: &Database, folder: &Folder) {
    folder.write("t.csv", edges(db));
    folder.run(&format!("copy t.csv {} --type bytes=binary --type float=float", db.url)).succeeds();
}

fn in_order(folder: &Folder, source: &str) -> String {
    folder.out(&format!("copy {source} - --query 'SELECT * FROM t ORDER BY id'"))
}

fn edge_values_come_back_from_a_new_table_as_they_went_in(server: Server) {
    let (db, folder) = (Database::new(server), Folder::new());
    load_edges(&db, &folder);
    assert_eq!(in_order(&folder, &db.url), edges(&db));
}

fn edge_values_go_from_it_to_every_other_provider_and_back(server: Server) {
    let (db, folder) = (Database::new(server), Folder::new());
    load_edges(&db, &folder);
    let others = [Database::new(Server::Postgres), Database::new(Server::MySql)];
    for other in others.iter().map(|other| other.url.as_str()).chain(["other.db", "other.xlsx", "other.csv"]) {
        folder.run(&format!("copy {} {other} --table t", db.url)).succeeds();
        folder.run(&format!("copy {other} {} --into t --mode truncate", db.url)).succeeds();
        assert_eq!(in_order(&folder, &db.url), edges(&db), "by way of {other}");
    }
}

/// Each type with two literals.
fn built_in(db: &Database) -> Vec<(&'static str, &'static str, &'static str)> {
    let postgres = vec![
        ("smallint", "-32768", "32767"),
        ("real", "0.15", "'NaN'"),
        ("double precision", "'-Infinity'", "4.9e-324"),
        ("numeric", "'NaN'", "123456789012345678901234567890123456789012345.000100"),
        ("numeric(60,30)", "-0.000000000000000000000000000001", "1e29"),
        ("numeric(38,0)", "99999999999999999999999999999999999999", "10000"),
        ("money", "'-92233720368547758.08'", "'0.01'"),
        ("char(3)", "'a'", "''"),
        ("name", "'a'", "'é'"),
        ("date", "'infinity'", "'0044-03-15 BC'"),
        ("time", "'24:00:00'", "'00:00:00.000001'"),
        ("timetz", "'14:30:00+05:45'", "'00:00:00-12'"),
        ("timestamp(3)", "'-infinity'", "'20000-02-29 01:02:03.5'"),
        ("timestamptz", "'2024-10-27 02:30:00.5+01'", "'0001-01-01 00:00:00+01'"),
        ("interval", "'1 year -2 mons 3 days -04:05:06.7'", "'0'"),
        ("uuid", "'6f9619ff-8b86-d011-b42d-00c04fc964ff'", "'00000000-0000-0000-0000-000000000000'"),
        ("json", "'{\"b\": 1,  \"a\": \"\\n\"}'", "'null'"),
        ("jsonb", "'[1.10, {\"a\": null}]'", "'\"\"'"),
        ("xml", "'<a b=\"1\"> <c/></a>'", "'text'"),
        ("int[]", "'{{1,NULL},{3,4}}'", "'[2:2]={7}'"),
        ("text[]", "ARRAY['a,b', '', NULL, 'back\\slash']", "'{}'"),
        ("bit(3)", "B'010'", "B'111'"),
        ("varbit", "B''", "B'0010'"),
        ("inet", "'10.0.0.1'", "'::1/64'"),
        ("cidr", "'10.0.0.0/8'", "'::/0'"),
        ("macaddr", "'08:00:2b:01:02:03'", "'00:00:00:00:00:00'"),
        ("point", "'(0.1,1e300)'", "'(0,0)'"),
        ("polygon", "'((0,0),(1,1),(2,0))'", "'((0,0))'"),
        ("tstzrange", "'[2024-01-01 00:00+00,)'", "'empty'"),
        ("tsvector", "'a:1 b:2'", "''"),
        ("oid", "4294967295", "0"),
        ("mood", "'sad'", "'it''s fine'"),
        ("pair", "ROW(1, 'a b')", "ROW(NULL, NULL)"),
        ("short", "'abc'", "''"),
    ];
    let mysql = vec![
        ("tinyint(1)", "1", "0"),
        ("tinyint unsigned", "255", "0"),
        ("mediumint", "-8388608", "8388607"),
        ("int unsigned", "4294967295", "0"),
        ("bigint unsigned", "18446744073709551615", "0"),
        ("decimal(65,30)", "-0.000000000000000000000000000001", "1234567.5"),
        ("float", "0.15", "16777216"),
        ("bit(1)", "1", "0"),
        ("bit(64)", "18446744073709551615", "5"),
        ("year", "2155", "0"),
        ("time(6)", "'-838:59:59'", "'00:00:00.000001'"),
        ("datetime(6)", "'1000-01-01'", "'9999-12-31 23:59:59.999999'"),
        ("timestamp(2) NULL", "'2038-01-18 03:14:07.25'", "'1971-01-01'"),
        ("char(3)", "'a'", "''"),
        ("varchar(9) CHARACTER SET latin1", "'é€'", "'\\\\\\0'"),
        ("tinytext CHARACTER SET utf16", "'😀'", "''"),
        ("binary(2)", "0x00FF", "0xF05C"),
        ("blob", "0xE25C0A", "''"),
        ("enum('1','it''s','')", "'it''s'", "'1'"),
        ("set('a','b')", "'a,b'", "''"),
        ("json", "'{\"a\": [1, \"é\"]}'", "'null'"),
        ("geometry", "ST_GeomFromText('POINT(1 2)')", "ST_GeomFromText('LINESTRING(0 0,9.5 9)')"),
    ];
    let mut sql_server = vec![
        ("bit", "1", "0"),
        ("tinyint", "255", "0"),
        ("real", "0.15", "-3.4e38"),
        ("decimal(38,0)", "99999999999999999999999999999999999999", "-1"),
        ("numeric(9,9)", "0.999999999", "-0.5"),
        ("money", "-922337203685477.5807", "922337203685477.5807"),
        ("smallmoney", "-214748.3648", "0.0001"),
        ("char(3)", "'é'", "''"),
        ("nchar(3)", "N'東京都'", "N''"),
        ("varchar(max)", "REPLICATE(CONVERT(varchar(max), 'é'), 70000)", "''"),
        ("nvarchar(3000)", "REPLICATE(N'東', 3000)", "N' '"),
        ("text", "'é'", "''"),
        ("ntext", "N'😀'", "N''"),
        ("binary(2)", "0x00FF", "0x0000"),
        ("image", "0x89504E47", "0x00"),
        ("uniqueidentifier", "'6F9619FF-8B86-D011-B42D-00C04FC964FF'", "'00000000-0000-0000-0000-000000000000'"),
        ("time(3)", "'23:59:59.999'", "'00:00:00'"),
        ("datetime", "'1753-01-01T00:00:00.003'", "'9999-12-31T23:59:59.997'"),
        ("smalldatetime", "'1900-01-01T00:00:00'", "'2079-06-06T23:59:00'"),
        ("datetime2(0)", "'0001-01-01'", "'9999-12-31 23:59:59'"),
        ("datetimeoffset(2)", "'2024-01-01 00:00:00.25+14:00'", "'2024-12-31 23:00:00-09:30'"),
        ("xml", "N'<a b=\"é\"><c/></a>'", "N'<b/>'"),
        ("sysname NULL", "N'é'", "N''"),
        ("sql_variant", "CONVERT(sql_variant, N'text')", "CONVERT(sql_variant, N'東')"),
    ];
    if db.server == Server::SqlServer && !db.is_babelfish() {
        sql_server.extend([
            ("datetime2(7)", "'0001-01-01 00:00:00.0000001'", "'9999-12-31 23:59:59.9999999'"),
            ("varchar(9) COLLATE SQL_Latin1_General_CP850_BIN", "N'╬'", "''"),
            ("hierarchyid", "hierarchyid::Parse('/1/2/')", "hierarchyid::Parse('/3/')"),
            ("geography", "geography::Point(1, 2, 4326)", "geography::Parse('LINESTRING(0 0,1 1)')"),
        ]);
    }
    db.server.pick(postgres, mysql, sql_server)
}

fn every_built_in_type_survives_within_the_engine_and_by_way_of_a_file(server: Server) {
    let (db, copy, folder) = (Database::new(server), Database::new(server), Folder::new());
    let types = built_in(&db);
    if server == Server::Postgres {
        db.sql("CREATE TYPE mood AS ENUM ('sad', 'it''s fine'); CREATE TYPE pair AS (a int, b text); CREATE DOMAIN short AS varchar(3)");
    }
    let each = |part: &dyn Fn(usize) -> String| (0..types.len()).map(part).collect::<Vec<_>>().join(", ");
    db.sql(&format!("CREATE TABLE t (id int PRIMARY KEY, {})", each(&|at| format!("c{at} {}", types[at].0))));
    db.sql(&format!(
        "INSERT INTO t VALUES (1, {}); INSERT INTO t VALUES (2, {}); INSERT INTO t (id) VALUES (3)",
        each(&|at| types[at].1.to_owned()),
        each(&|at| types[at].2.to_owned())
    ));
    // As the server itself spells each value.
    let spelled = each(&|at| match (server, types[at].0) {
        (Server::Postgres, _) => format!("c{at}"),
        (Server::MySql, "float") => format!("c{at} + 0e0"),
        (Server::MySql, native) if native.contains("CHARACTER SET") => format!("c{at}"),
        (Server::MySql, _) => format!("HEX(CONCAT(c{at}))"),
        (_, "binary(2)" | "image" | "hierarchyid" | "geography") => {
            format!("CONVERT(varbinary(max), c{at})")
        }
        (_, "money" | "smallmoney") => format!("CONVERT(nvarchar(max), CONVERT(decimal(19,4), c{at}))"),
        (_, "datetime" | "smalldatetime") => format!("CONVERT(nvarchar(max), CONVERT(datetime2(3), c{at}))"),
        _ => format!("CONVERT(nvarchar(max), c{at})"),
    });
    let rows = |db: &Database| db.sql(&format!("SELECT {spelled} FROM t ORDER BY id"));
    let original = rows(&db);
    folder.run(&format!("copy {} {}", db.url, copy.url)).succeeds();
    assert_eq!(rows(&copy), original);
    for mode in ["truncate", "upsert"] {
        folder.run(&format!("copy {} {} --mode {mode}", db.url, copy.url)).succeeds();
        assert_eq!(rows(&copy), original, "{mode}");
    }

    // What only this engine has goes out as text, and does not come back by itself into a column of dates or numbers.
    let is_own = |at: &usize| {
        server
            .pick(&["numeric", "date", "time", "timestamp(3)", "timestamptz"][..], &["time(6)"], &[])
            .contains(&types[*at].0)
    };
    (0..types.len()).filter(is_own).for_each(|at| drop(db.sql(&format!("UPDATE t SET c{at} = NULL"))));
    let original = rows(&db);
    folder.run(&format!("copy {} t.csv", db.url)).succeeds();
    folder.run(&format!("copy t.csv {} --mode truncate", db.url)).succeeds();
    assert_eq!(rows(&db), original);
}

fn random_numbers_and_times_are_stored_as_the_server_itself_reads_them(server: Server) {
    let row = (
        "-?[1-9][0-9]{0,30}\\.[0-9]{7}|-?0\\.0{0,6}",
        "[1-9][0-9]{0,8}\\.[0-9]{2}",
        0..3_652_059_i64,
        0..86_400_000_000_i64,
    );
    let rows = proptest::collection::vec(row, 300).new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let rows = rows.into_iter().enumerate().map(|(id, (wide, narrow, day, micros))| {
        let moment = jiff::civil::date(1, 1, 1).at(0, 0, 0, 0)
            + jiff::SignedDuration::new(day * 86_400, 0)
            + jiff::SignedDuration::from_micros(micros);
        [
            id.to_string(),
            if wide.len() < 9 || wide.contains("-0.") {
                format!("{:0<8}1", wide.trim_start_matches('-'))
            } else {
                wide
            },
            narrow,
            moment.strftime("%Y-%m-%d %H:%M:%S%.f").to_string(),
        ]
    });
    let rows: Vec<[String; 4]> = rows.collect();
    let columns = format!(
        "(id int, wide decimal(38,7), narrow decimal(11,2), moment {})",
        server.pick("timestamp", "datetime(6)", "datetime2(6)")
    );
    let literals: Vec<String> =
        rows.iter().map(|[id, wide, narrow, moment]| format!("({id}, '{wide}', '{narrow}', '{moment}')")).collect();
    let db = Database::with(
        server,
        &format!(
            "CREATE TABLE t {columns}; CREATE TABLE typed {columns}; INSERT INTO typed VALUES {}",
            literals.join(", ")
        ),
    );
    let csv = crate::support::lines("id,wide,narrow,moment", rows.len(), |n| rows[n - 1].join(","));
    let folder = Folder::with("t.csv", &csv);
    folder.run(&format!("copy t.csv {} --mode append", db.url)).succeeds();
    let equal = "SELECT count(*) FROM t JOIN typed o ON o.id = t.id AND o.wide = t.wide AND o.narrow = t.narrow AND o.moment = t.moment";
    assert_eq!(db.sql(equal), ["300"]);
    assert_eq!(folder.out(&format!("copy {} - --query 'SELECT * FROM typed ORDER BY id'", db.url)), csv);
}

fn a_value_of_100_megabytes_goes_in_and_comes_out(server: Server) {
    let (db, folder) = (Database::new(server), Folder::new());
    folder.execute(
        "s.db",
        "CREATE TABLE t (id INTEGER, picture BLOB, story TEXT);
         INSERT INTO t VALUES (1, x'01', 'a'), (2, randomblob(100000000), printf('%.*c', 5000000, 'é')), (3, NULL, NULL)",
    );
    folder.run(&format!("copy s.db {}", db.url)).succeeds();
    folder.run(&format!("copy {} s.db --into back", db.url)).succeeds();
    let equal = "SELECT count(*) FROM t JOIN back b ON b.id = t.id AND b.picture IS t.picture AND b.story IS t.story";
    assert_eq!(folder.query("s.db", equal), ["3"]);
}

fn a_type_can_be_the_servers_own(server: Server) {
    let (db, folder) = (Database::new(server), Folder::with("t.csv", "a,b,at\nx,0.5,2024-07-01 12:00:00.1234567\n"));
    let (text, number) =
        (server.pick("character varying(7)", "char(7)", "varchar(7)"), server.pick("real", "mediumint", "money"));
    let options = format!(
        "--type 'a={text}' --type b={number} --transform 'at=assume_zone(Europe/Berlin)' --transform 'at=round(3)' --transform 'b=round(0)'"
    );
    folder.run(&format!("copy t.csv {} {options} --save p.toml --run", db.url)).succeeds();
    assert!(folder.read("p.toml").contains(&format!("native = \"{text}\"")));
    let types = db.sql(&format!(
        "SELECT DATA_TYPE FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_NAME = 't' {} ORDER BY ORDINAL_POSITION",
        server.pick("", "AND TABLE_SCHEMA = DATABASE()", "")
    ));
    assert_eq!(
        types,
        [&text[..text.len() - 3], number, server.pick("timestamp with time zone", "timestamp", "datetimeoffset")]
    );
    assert!(folder.out(&format!("copy {} -", db.url)).ends_with(server.pick(
        "10:00:00.123+00:00\n",
        "10:00:00.123+00:00\n",
        "12:00:00.123+02:00\n"
    )));
}

mod only_postgres {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn what_another_engine_cannot_hold_is_refused_and_never_null() {
        let db = Database::with(
            Server::Postgres,
            "CREATE TABLE t (day date, n numeric); INSERT INTO t VALUES ('2024-01-01', 1.5), ('infinity', 'NaN')",
        );
        let folder = Folder::new();
        folder.run(&format!("copy {} t.db", db.url)).exits(1).says(&["row 2, column day: \"infinity\" is not a date"]);
        folder.run(&format!("copy {} t.db --type day=text", db.url)).succeeds();
        assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["'2024-01-01'|'1.5'", "'infinity'|'NaN'"]);
    }

    #[test]
    #[ignore = "needs a server"]
    fn times_get_a_type_of_times_unless_a_row_far_down_needs_more() {
        let db = Database::new(Server::Postgres);
        let last = |n: usize, usual: &'static str, odd: &'static str| if n == 60_000 { odd } else { usual };
        let row = |n| {
            format!(
                "2024-01-01 00:00:00.5000000,2024-01-01 00:00:00{},2024-01-01 00:00:00Z,2024-01-01 00:00:00{}",
                last(n, "", ".0000001"),
                last(n, "Z", "+01:00")
            )
        };
        let folder = Folder::with("t.csv", crate::support::lines("a,b,c,d", 60_000, row));
        folder.run(&format!("copy t.csv {}", db.url)).succeeds().says(&[
            "Column b: Stays text",
            "6 digits",
            "Column d: Stays text",
            "offsets",
        ]);
        let types = db.sql("SELECT pg_typeof(a), pg_typeof(b), pg_typeof(c), pg_typeof(d) FROM t LIMIT 1");
        assert_eq!(types, ["timestamp without time zone|text|timestamp with time zone|text"]);
    }
}

mod only_mysql {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn a_zero_date_is_refused_elsewhere_and_never_null() {
        let db = Database::with(
            Server::MySql,
            "SET sql_mode = ''; CREATE TABLE t (day date); INSERT INTO t VALUES ('0000-00-00')",
        );
        Folder::new()
            .run(&format!("copy {} t.db", db.url))
            .exits(1)
            .says(&["row 1, column day: \"0000-00-00\" is not a date"]);
        assert_eq!(Folder::new().out(&format!("copy {} -", db.url)), "day\n0000-00-00\n");
    }
}
