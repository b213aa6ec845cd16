//! Feeds any bytes to each of the parsers that are written here. None may panic or hang.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use rowferry::blueprint::{Scope, Selector};
use rowferry::catalog::{Table, name};
use rowferry::connect::{Depth, Endpoint, Options, Reference, Rows, Selection, Target, locator};
use rowferry::data::{
    Batch, Cancel, Cast, Column, Conventions, DataType, DateOrder, Decimal, DecimalMark, Keyword, TableProfile, Typing,
    Value, names, parse_iso,
};
use rowferry::engine::Survey;
use rowferry::package::PackageFile;
use rowferry::providers::{PostgresForm, registry};
use rowferry::sql::Outline;
use rowferry::sql::translate::{Class, Field, Relation, Translator};
use rowferry::stream::Location;
use rowferry::transform::Transform;

pub struct FuzzTarget {
    pub name: &'static str,
    /// It may write in the folder.
    pub feed: fn(&[u8], &Path),
    pub seeds: &'static [&'static str],
}

pub const TARGETS: [FuzzTarget; 13] = [
    FuzzTarget {
        name: "text",
        feed: text,
        seeds: &[
            "0Title\n\nid;name;day\r\n1;\"a;\"\"b\";13/04/2021\r\n2;;\r\n",
            "1sep=|\na|b\n'x'|'y'\n",
            "2a, b\n\"c\\\"d\", 1\n\n",
            "5\u{feff}a\tb\r1\té\r",
        ],
    },
    FuzzTarget {
        name: "values",
        feed: values,
        seeds: &[
            "round(2)\n(1.234,56)\n-1e-7\n+0049\n12345678901234567890123456789012345678",
            "assume_zone(Europe/Berlin)\n9999-12-31T23:59:59.9999999+14:00\n13/04/2021 2:30 PM\n3 Mar 2024",
            "parse_date(%d-%m-%y)\n0xdeadbeef\n{6F9619FF-8B86-D011-B42D-00C04FC964FF}\ntrue",
            "substring(2,3)\ndecimal(38,10)\nlocal_time(+01:00)\nformat_date(%Y %j)\nnull_if(n/a)",
        ],
    },
    FuzzTarget {
        name: "sql",
        feed: sql,
        seeds: &[
            "CREATE VIEW v AS SELECT t.n, sum(price * 2) AS s FROM t JOIN t u ON u.n = t.n WHERE code IN ('a', N'b') GROUP BY t.n",
            "((n)::numeric >= (0)::numeric) AND NOT code = ANY (ARRAY['x'::text]) OR at BETWEEN '2024-01-01' AND now()",
            "CREATE TABLE `a` ([b] int CHECK (b > -1.5) /* c */, \"d\" text DEFAULT $x$?$x$); -- e\nGO\nDROP TABLE IF EXISTS a; SELECT ? ORDER BY 1",
        ],
    },
    FuzzTarget {
        name: "locator",
        feed: locators,
        seeds: &[
            "postgres://ann:p%40w@[::1]:5432/db?sslmode=require&host=/tmp",
            "Server=tcp:db1\\inst,1433;Database={a;b};User Id='x';Password=\"y\";Encrypt=true",
            "jdbc:sqlserver://db1:1433;databaseName=x;user=a",
            "mysql://a@b/c",
            "views:[a.b].\"c\"*",
            "${env:NAME}",
        ],
    },
    FuzzTarget {
        name: "package",
        feed: package,
        seeds: &[concat!(
            "format = 1\n[variables]\nf = 't.csv'\nn = 1.5\n[connections.a]\nurl = '${f}'\ndelimiter = ';'\n[connections.b]\nurl = 'b.db'\n",
            "[[steps]]\nname = 'x' # why\ntask = 'copy'\nbatch_rows = 5\nfrom = { connection = 'a' }\nto = { connection = 'b', mode = 'upsert' }\n",
            "columns = [{ to = 'a', from = 1, transform = ['trim'], type = 'int', key = true }, { to = 'b', value = '$${n}' }]\n",
            "[[steps]]\nname = 'y'\ntask = 'sql'\nconnection = 'b'\nafter = { x = 'failure' }\nsql = 'SELECT ?'\nparameters = ['n']\n",
            "[[steps]]\nname = 'z'\ntask = 'copy-objects'\nfrom = { connection = 'b' }\nto = { connection = 'b' }\nobjects = ['views:a*']\n",
        )],
    },
    FuzzTarget { name: "workbook", feed: workbook, seeds: &[WORKBOOK] },
    FuzzTarget {
        name: "json",
        feed: |bytes, folder| survey_all(file(folder, "t.json", bytes)),
        seeds: &[
            r#"{"n": 1e5, "a": {"t": [{"k": {"x": "\u00e9", "y": [1, null]}}, {"k": -1.50}]}, "u": [["h"], [true]], "v": []}"#,
            "{\"a\":1}\n[2]\n3\n",
        ],
    },
    FuzzTarget {
        name: "xml",
        feed: |bytes, folder| survey_all(file(folder, "t.xml", bytes)),
        seeds: &[
            "<?xml version='1.0' encoding='utf-8'?><a xmlns:xsi='x'><o n='1'><t>a&amp;</t><t xsi:nil='true'/><l><k>x</k></l><l/></o><o>b<i>c</i></o></a>",
            "<dataset><xs:schema><xs:element name='t'><xs:element name='b' type='xs:hexBinary'/></xs:element></xs:schema><t><b>00</b><_x0020_/></t></dataset>",
        ],
    },
    FuzzTarget {
        name: "html",
        feed: |bytes, folder| survey_all(file(folder, "t.html", bytes)),
        seeds: &[
            "<meta charset=latin1><table id=a><caption>c</caption><thead><tr><th rowspan=2>a<th colspan=2>b<tr><th>c<tbody><tr><td>1<br>&eacute;<td><p hidden>x</p><table><tr><td><pre> 2</table>",
        ],
    },
    FuzzTarget {
        name: "fixed",
        feed: |bytes, folder| survey_all(file(folder, "t.prn", bytes)),
        seeds: &["Title\n\nid  name\n--- ----\n  1 Zoë\n(1 row)\n", " a | b\r\n---+---\r\n 1 | x y\r\n"],
    },
    FuzzTarget {
        name: "paradox",
        feed: paradox,
        seeds: &["\x04\x04\x0c\x0c\x17\x02\0\0\0\0\0\0\x01\x02\x03\x04ab\0\0\0\0\x02\0\0\0\0\0"],
    },
    FuzzTarget { name: "dbase", feed: dbase, seeds: &[DBASE] },
    FuzzTarget {
        name: "postgres",
        feed: postgres,
        seeds: &["\0\0\x22\x01", "\0\0\0\0\x7f\0\0\x01", "\0\x02\0\0@\0\0\x02\0\x07\x13\x01"],
    },
];

fn file(folder: &Path, name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

fn endpoint(path: PathBuf) -> Endpoint {
    let location = Location::File(path);
    Endpoint::new(registry().by_extension(&location).unwrap(), location)
}

/// The first byte chooses what is stated, and not detected.
fn text(bytes: &[u8], folder: &Path) {
    let Some((choice, bytes)) = bytes.split_first() else { return };
    let stated = [
        ("header", "true"),
        ("keep_empty_rows", "true"),
        ("escape", "backslash"),
        ("delimiter", "é|"),
        ("skip_spaces", "true"),
        ("short_rows", "pad"),
        ("encoding", "utf-16le"),
        ("quote", "none"),
    ];
    let options: Options =
        stated.into_iter().enumerate().filter(|(bit, _)| choice >> bit & 1 == 1).map(|(_, pair)| pair).collect();
    let (source, cancel) = (endpoint(file(folder, "t.csv", bytes)), Cancel::default());
    let selection =
        Selection { passes_bad_rows: bytes.len() % 2 == 0, ..Selection::new(Rows::Table("t".into()), options) };
    let mut source = source.provider.open(&source, &cancel).unwrap();
    // A survey of the head reads on this thread, where a panic is not turned into a problem.
    drop(
        Survey::take(source.as_mut(), &selection, Depth::Whole, Depth::Head, &cancel).map(|survey| survey.inferences()),
    );
}

/// Each line is a value, and perhaps also a type or a transform.
fn values(bytes: &[u8], _: &Path) {
    let (text, mut batch) = (String::from_utf8_lossy(bytes), Batch::default());
    batch.reset(1, "line");
    for (line, value) in (1..9).zip(text.lines()) {
        let _ = (Decimal::parse(value), parse_iso(value));
        batch.push(0, Value::Text(value));
        batch.end_row(line);
    }
    let mut profile = TableProfile::new(&[Column::untyped("c".into(), Typing::Spelled)], None);
    profile.add(&batch);
    let found = profile.conclude(Conventions::default()).remove(0);
    let stated = Conventions {
        decimal_mark: Some(DecimalMark::WORDS[bytes.len() % 2].1),
        date_order: Some(DateOrder::WORDS[bytes.len() % 3].1),
        drop_zeros: true,
    };
    for conventions in [found.conventions, stated] {
        for to in
            DataType::names().flat_map(str::parse).chain(text.lines().flat_map(str::parse)).chain([found.data_type])
        {
            let (cast, mut batch) = (Cast { to, conventions }, batch.clone());
            cast.apply(&mut batch.columns[0], &mut batch.arena, &mut |_, value, misfit| {
                drop(cast.explain(value, misfit))
            });
            (0..batch.rows()).for_each(|row| drop(batch.get(row, 0).to_string()));
        }
        for transform in text.lines().filter_map(|line| line.parse::<Transform>().ok()) {
            let mut changed = batch.clone();
            transform.yields();
            transform.apply(&mut changed.columns[0], &mut changed.arena, conventions, &mut |_, _| {});
            (0..batch.rows())
                .for_each(|row| _ = transform.changes(batch.get(row, 0), changed.get(row, 0), conventions));
        }
    }
}

fn sql(bytes: &[u8], _: &Path) {
    let sql = &*String::from_utf8_lossy(bytes);
    let dialects = Vec::from_iter(
        rowferry::providers::all().into_iter().filter_map(|provider| Some(provider.databases()?.definitions())),
    );
    let columns = [("n", "int"), ("price", "decimal(9,2)"), ("code", "text"), ("ok", "boolean"), ("at", "datetime")];
    let fields = columns.map(|(name, to)| Field {
        from: name.into(),
        to: name.into(),
        class: Class::Typed(to.parse().unwrap()),
    });
    let table = Relation { id: "t".into(), quoted: "t".into(), fields: fields.into() };
    let relations = HashMap::from([((String::new(), "t".to_owned()), table.clone())]);
    for (at, from) in dialects.iter().enumerate() {
        let lexicon = from.habits().lexicon;
        let _ = (
            lexicon.statements(sql),
            lexicon.is_one_query(sql),
            lexicon.number_marks(sql, |_| "x".into()),
            lexicon.ordered(sql, " ORDER BY 1"),
        );
        let _ = (Outline::of(sql, lexicon), Outline::clauses(sql, "check", lexicon), Outline::first_name(sql, lexicon));
        let _ = (from.lasting_statement(sql), from.portable_type(sql), from.limits(sql), from.in_script(sql));
        let to = dialects[(at + 1 + bytes.len() % 3) % dialects.len()];
        let translator = Translator { from: *from, to, home: "dbo", relations: &relations };
        let _ = (translator.view(sql), translator.condition(sql, &table, "t"));
        columns.iter().for_each(|(_, to)| drop(translator.default(sql, to.parse().unwrap())));
    }
}

fn locators(bytes: &[u8], folder: &Path) {
    let text = &*String::from_utf8_lossy(bytes);
    let _ =
        registry().locate(text, folder).map(|(location, _)| (location.to_string(), location.short(), location.stem()));
    let _ = (
        locator::masked(text),
        Reference::parse(text),
        name::split(text),
        Selector::parse(text),
        Scope::parse_type(text),
    );
    let _ = (
        names::distinct(&Vec::from_iter(text.split(',').map(str::to_owned))),
        names::shortened(text, 20),
        names::for_file(text),
    );
}

fn package(bytes: &[u8], folder: &Path) {
    if let Ok((opened, _)) = PackageFile::open(&file(folder, "p.toml", bytes), &registry(), &[], false) {
        let mut revised = opened.package.clone();
        revised.steps.rotate_left(1);
        revised.name.push('x');
        let _ = (opened.revised_text(&revised), revised.to_text());
    }
}

fn survey_all(path: PathBuf) {
    let (file, cancel) = (endpoint(path), Cancel::default());
    let Ok(mut source) = file.provider.open(&file, &cancel) else { return };
    for table in source.tables().unwrap_or_default() {
        let selection = Selection::new(Rows::Table(table.name), Options::default());
        drop(
            Survey::take(source.as_mut(), &selection, Depth::Whole, Depth::Head, &cancel)
                .map(|survey| survey.inferences()),
        );
    }
}

const DBASE: &str = concat!(
    "0\0\0\0\x01\0\0\0a\0\x0d\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0",
    "A\0\0\0\0\0\0\0\0\0\0N\0\0\0\0\x08\0\x02\0\0\0\0\0\0\0\0\0\0\0\0\0",
    "B\0\0\0\0\0\0\0\0\0\0M\0\0\0\0\x04\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0",
    "\r 20240229\0\0\0\0",
);

/// The same bytes are its memo file, of one kind or the other.
fn dbase(bytes: &[u8], folder: &Path) {
    let name = ["t.fpt", "u.dbt"][bytes.len() % 2];
    file(folder, name, bytes);
    survey_all(file(folder, &format!("{}.dbf", &name[..1]), bytes));
}

/// The bytes are the kinds of three fields, and then the blocks. They are also the memo file, and a table by themselves.
fn paradox(bytes: &[u8], folder: &Path) {
    let Some((kinds, blocks)) = bytes.split_at_checked(6) else { return };
    let mut table = vec![0; 0x100];
    for (at, byte) in [(0, 40), (3, 1), (5, 1), (6, 1), (0x0e, 1), (0x21, 3), (0x39, 3)] {
        table[at] = byte;
    }
    table[0x58..][..6].copy_from_slice(kinds);
    file(folder, "t.mb", bytes);
    survey_all(file(folder, "t.db", &[&table, blocks, &[0; 40]].concat()));
    let whole = Endpoint::new(
        registry().providers().find(|found| found.info().id == "paradox").unwrap(),
        Location::File(file(folder, "u.db", bytes)),
    );
    drop(whole.provider.open(&whole, &Cancel::default()));
}

/// A value as the server sends it in binary.
fn postgres(bytes: &[u8], _: &Path) {
    for form in PostgresForm::ALL {
        drop(form.decode(bytes, &mut String::new()).map(|value| value.to_string()));
    }
}

/// The parts of a workbook, and a range of its cells, with a line of `~` between them.
const WORKBOOK: &str = r#"<Types><Default Extension="xml" ContentType="application/xml"/><Override PartName="/xl/worksheets/sheet1.xml" ContentType="x"/></Types>
~
<workbook xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><workbookPr date1904="1"/><sheets><sheet name="t" sheetId="1" r:id="rId1"/></sheets></workbook>
~
<Relationships><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet1.xml"/></Relationships>
~
<styleSheet><numFmts count="1"><numFmt numFmtId="164" formatCode="[$-409]000\-0.0;&quot;d&quot;"/></numFmts><fonts count="1"><font/></fonts><cellXfs count="2"><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>
~
<worksheet><dimension ref="A1:A2"/><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>c</t></is></c></row><row r="2"><c r="A2" s="1"><v>7</v></c></row></sheetData></worksheet>
~
$A$1:B9"#;

/// Reads it, adds a row to its sheet, and adds a sheet.
fn workbook(bytes: &[u8], folder: &Path) {
    let text = String::from_utf8_lossy(bytes);
    let (mut parts, mut zip) = (text.split("\n~\n"), zip::ZipWriter::new(std::io::Cursor::new(Vec::new())));
    let package = r#"<Relationships><Relationship Id="rId1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#;
    let entries = [
        "[Content_Types].xml",
        "xl/workbook.xml",
        "xl/_rels/workbook.xml.rels",
        "xl/styles.xml",
        "xl/worksheets/sheet1.xml",
    ];
    for (name, part) in entries.into_iter().zip(&mut parts).chain([("_rels/.rels", package)]) {
        zip.start_file(
            name,
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(part.as_bytes()).unwrap();
    }
    let (book, cancel) = (endpoint(file(folder, "t.xlsx", &zip.finish().unwrap().into_inner())), Cancel::default());
    let selection =
        Selection::new(Rows::Table("t".into()), Options::from_iter(parts.next().map(|range| ("range", range))));
    drop(
        book.provider
            .open(&book, &cancel)
            .and_then(|mut source| Survey::take(source.as_mut(), &selection, Depth::Whole, Depth::Head, &cancel)),
    );
    let Ok(mut session) = book.provider.begin(&book, &cancel) else { return };
    let mut row = Batch::default();
    row.reset(1, "row");
    row.push(0, Value::Integer(1));
    row.end_row(1);
    let _ = session.create(&Table {
        name: "new".into(),
        columns: vec![Column::untyped("c".into(), Typing::PerValue)],
        ..Table::default()
    });
    for table in ["t", "new"] {
        let target = Target { table: table.into(), columns: vec!["c".into()], ..Target::default() };
        if session.describe(table).is_ok_and(|found| found.is_some_and(|found| found.column_names().eq(["c"]))) {
            drop(session.writer(&target).and_then(|mut writer| writer.write(&row).and_then(|()| writer.finish())));
        }
    }
    drop(session.stage());
}
