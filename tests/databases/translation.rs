//! What is translated with certainty, and what is not.

use std::collections::HashMap;

use rowferry::data::DataType;
use rowferry::sql::Definitions;
use rowferry::sql::translate::{Class, Field, Relation, Translator};

fn dialect(id: &str) -> &'static dyn Definitions {
    rowferry::providers::all()
        .into_iter()
        .find(|provider| provider.info().id == id)
        .unwrap()
        .databases()
        .unwrap()
        .definitions()
}

fn with<T>(from: &str, to: &str, work: impl FnOnce(Translator, &Relation) -> T) -> T {
    let typed = |name: &str| Class::Typed(name.parse().unwrap());
    let classes = [
        ("n", typed("int")),
        ("price", typed("decimal(9,2)")),
        ("code", typed("text")),
        ("name", Class::Collated),
        ("ok", typed("boolean")),
        ("at", typed("datetime")),
    ];
    let fields = classes.map(|(name, class)| Field { from: name.into(), to: name.into(), class }).into();
    let table = Relation { id: "t".into(), quoted: dialect(to).quote("t"), fields };
    let relations = HashMap::from([((String::new(), "t".to_owned()), table.clone())]);
    work(Translator { from: dialect(from), to: dialect(to), home: "dbo", relations: &relations }, &table)
}

#[test]
fn conditions() {
    let cases = [
        (
            "postgres",
            "mssql",
            "((price > (0)::numeric) AND (ok OR (n = ANY (ARRAY[1, '-2'::integer]))))",
            Some("[price] > 0 AND ([ok] = 1 OR [n] IN (1, -2))"),
        ),
        (
            "postgres",
            "mysql",
            "((code)::text = ANY ((ARRAY['a'::character varying, 'b\\'::character varying])::text[]))",
            Some("`code` IN ('a', 'b\\\\')"),
        ),
        (
            "mssql",
            "postgres",
            "([ok]=(0) OR NOT [at]<'2020-01-02')",
            Some("(\"ok\" = false OR NOT (\"at\" < '2020-01-02 00:00:00'))"),
        ),
        (
            "mysql",
            "sqlite",
            "`n` between 1 and 2 * `n` - 1 and char_length(`name`) > 0",
            Some("\"n\" >= 1 AND \"n\" <= ((2 * \"n\") - 1) AND length(\"name\") > 0"),
        ),
        ("mysql", "postgres", "`name` = 'a'", None),
        ("mysql", "postgres", "length(`code`) < 3", None),
        ("mysql", "postgres", "`n` > 0 || `n` < -5", None),
        ("postgres", "mysql", "code < 'm'::text", None),
        ("postgres", "mysql", "n / 2 > 1", None),
        ("postgres", "mysql", "(price)::integer > 1", None),
        ("postgres", "sqlite", "price * 3 = 0.3", None),
        ("sqlite", "postgres", "at > '2020-01-02'", None),
        ("sqlite", "postgres", "code LIKE 'a%'", None),
        ("sqlite", "postgres", "n = '1'", None),
        ("sqlite", "postgres", "n > 1e3", None),
        ("sqlite", "postgres", "n > 0); DROP TABLE t; --", None),
    ];
    for (from, to, sql, expected) in cases {
        assert_eq!(
            with(from, to, |translator, table| translator.condition(sql, table, "t")).as_deref(),
            expected,
            "{sql}"
        );
    }
    let deep = format!("{}n > 0{}", "(".repeat(100_000), ")".repeat(100_000));
    assert_eq!(with("sqlite", "postgres", |translator, table| translator.condition(&deep, table, "t")), None);
}

#[test]
fn defaults() {
    let cases = [
        ("mssql", "postgres", "((1))", "boolean", Some("true")),
        ("mssql", "mysql", "(getdate())", "datetime(3)", Some("CURRENT_TIMESTAMP(3)")),
        ("mssql", "sqlite", "(N'it''s')", "text", Some("('it''s')")),
        ("sqlite", "postgres", "CURRENT_TIMESTAMP", "datetime", Some("(now() AT TIME ZONE 'UTC')")),
        ("postgres", "sqlite", "now()", "datetime", Some("(datetime('now', 'localtime'))")),
        ("postgres", "mssql", "'2020-02-29'::date", "date", Some("'20200229'")),
        ("postgres", "mysql", "'-1.50'::numeric", "decimal(5,2)", Some("-1.50")),
        ("mssql", "postgres", "(getdate())", "datetimeoffset", None),
        ("mssql", "postgres", "('03/04/2021')", "date", None),
        ("mysql", "postgres", "'0000-00-00'", "date", None),
        ("postgres", "mysql", "1.005", "decimal(5,2)", None),
        ("sqlite", "postgres", "''", "int", None),
    ];
    for (from, to, sql, data_type, expected) in cases {
        let data_type: DataType = data_type.parse().unwrap();
        assert_eq!(with(from, to, |translator, _| translator.default(sql, data_type)).as_deref(), expected, "{sql}");
    }
}

#[test]
fn views() {
    let translated = |from, sql: &str| {
        with(from, "postgres", |translator, _| {
            translator.view(&format!("CREATE VIEW v AS {sql}")).map(|query| query.sql)
        })
    };
    assert_eq!(
        translated("mssql", "SELECT a.n, name + N'!' loud FROM dbo.t a WHERE a.ok = 1").unwrap(),
        "SELECT \"a\".\"n\" AS \"n\", (\"a\".\"name\" || '!') AS \"loud\"\nFROM \"t\" \"a\"\nWHERE \"a\".\"ok\" = true"
    );
    for sql in [
        "SELECT n, code FROM t GROUP BY n",
        "SELECT code, max(n) AS most FROM t",
        "SELECT DISTINCT name FROM t",
        "SELECT n FROM t ORDER BY n LIMIT 1",
        "SELECT n FROM t UNION SELECT n FROM t",
        "SELECT avg(n) AS mean FROM t",
        "SELECT n > 1 AS large FROM t",
        "SELECT a.n FROM t a JOIN t b USING (n)",
        "SELECT a.n FROM t a RIGHT JOIN t b ON a.n = b.n",
        "SELECT n FROM other",
    ] {
        assert_eq!(translated("sqlite", sql), None, "{sql}");
    }
}
