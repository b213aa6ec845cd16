//! Other programs read what rowferry writes.

use std::process::Command;

use crate::support::{Folder, Ran, shop};

fn python(folder: &Folder, script: &str) -> String {
    let python = std::env::var("ROWFERRY_TEST_PYTHON").expect("tests/run sets ROWFERRY_TEST_PYTHON");
    let output = Command::new(python)
        .args(["-X", "utf8", "-W", "error::UserWarning", "-c", script])
        .current_dir(folder.root())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs openpyxl; tests/run installs it"]
fn openpyxl_finds_typed_cells_a_frozen_header_and_fitting_widths() {
    let folder = Folder::with(
        "t.csv",
        "id,zip,price,day,at,ok,text\n1,00501,19.90,2024-03-09,2024-03-09 14:30:00,true,=SUM(A1:A9) and a rather long remark\n",
    );
    folder.run("copy t.csv t.xlsx").succeeds();
    let script = "import openpyxl
sheet = openpyxl.load_workbook('t.xlsx')['t']
print(sheet.freeze_panes, sheet['A1'].font.bold, sheet['C2'].number_format, [sheet.column_dimensions[c].width for c in 'AEG'])
for cell in sheet[2]: print(cell.data_type, cell.value)";
    let expected = "A2 True 0.00 [8.0, 22.0, 39.0]\nn 1\ns 00501\nn 19.9\nd 2024-03-09 00:00:00\nd 2024-03-09 14:30:00\nb True\ns =SUM(A1:A9) and a rather long remark\n";
    assert_eq!(python(&folder, script), expected);
}

#[test]
#[ignore = "needs openpyxl; tests/run installs it"]
fn a_workbook_from_openpyxl_keeps_its_formatting_when_a_sheet_is_replaced() {
    let folder = Folder::with("data.csv", "n,day\n5,2024-03-09\n");
    let make = "import openpyxl
book = openpyxl.Workbook(); mine = book.active; mine.title = 'mine'; book.create_sheet('data')['A1'] = 'old'
mine['A1'] = '=data!A2*2'; mine['A1'].font = openpyxl.styles.Font(italic=True); mine['A1'].number_format = '0.0 \"kg\"'
book.save('t.xlsx')";
    python(&folder, make);
    folder.run("copy data.csv t.xlsx --mode replace").succeeds();
    folder.run("copy data.csv t.xlsx --mode append").succeeds();
    let look = "import openpyxl
book = openpyxl.load_workbook('t.xlsx'); cell = book['mine']['A1']
print(book.sheetnames, cell.value, cell.font.italic, cell.number_format, book['data']['B3'].value)";
    assert_eq!(python(&folder, look), "['mine', 'data'] =data!A2*2 True 0.0 \"kg\" 2024-03-09 00:00:00\n");
}

#[test]
#[ignore = "needs Python; tests/run installs it"]
fn pythons_sqlite_and_gzip_read_what_is_written() {
    let folder = shop();
    folder.run("copy shop.db copy.db").succeeds();
    folder.run("copy shop.db names.csv.gz --query 'SELECT name FROM customers' --to encoding=utf-16le").succeeds();
    let script = "import sqlite3, gzip, csv
database = sqlite3.connect('copy.db')
print(database.execute('PRAGMA integrity_check').fetchone(), database.execute('SELECT sum(total) FROM bills').fetchone())
print(list(csv.reader(gzip.open('names.csv.gz', 'rt', encoding='utf-16'))))";
    assert_eq!(python(&folder, script), "('ok',) (270.0,)\n[['name'], ['Zoë'], ['東京商事'], ['']]\n");
}

const TYPED: &str = "id,zip,price,wide,day,at,zoned,ok,text
1,00501,19.90,12345678901234567890.123,0001-01-01,2024-03-09 14:30:00.123456,2024-03-09 14:30:00+02:00,true,\"<é> & \"\"😀\"\"\"
2,,,,,,,,
";

#[test]
#[ignore = "needs pyarrow; tests/run installs it"]
fn pyarrow_reads_each_type_under_each_codec() {
    let folder = Folder::with("t.csv", TYPED);
    let script = "import pyarrow.parquet as pq
table = pq.read_table('t.parquet')
for field, column in zip(table.schema, table.columns): print(field.type, *column.cast('string').to_pylist())";
    let expected =
        "int64 1 2\nstring 00501 None\ndecimal128(18, 2) 19.90 None\ndecimal128(38, 3) 12345678901234567890.123 None
date32[day] 0001-01-01 None\ntimestamp[us] 2024-03-09 14:30:00.123456 None\nstring 2024-03-09 14:30:00+02:00 None
bool true None\nstring <é> & \"😀\" None\n";
    for codec in ["snappy", "zstd", "gzip", "none"] {
        folder.run(&format!("copy t.csv t.parquet --mode replace --to compression={codec} --verify")).succeeds();
        assert_eq!(python(&folder, script), expected);
    }
}

#[test]
#[ignore = "needs pyarrow; tests/run installs it"]
fn parquet_from_pyarrow_keeps_its_values_and_nested_ones_are_json() {
    let (folder, script) = (Folder::new(), "import pyarrow as pa, pyarrow.parquet as pq, decimal
table = pa.table({'u': pa.array([2**64 - 1, None], pa.uint64()), 'f': pa.array([0.1, None], pa.float32()),
  'd': pa.array([decimal.Decimal('-' + '9' * 36 + '.01'), None]), 'z': pa.array([1_000_000_001, None], pa.timestamp('ns', 'Asia/Tokyo')),
  'l': [[[1, None], []], None], 's': [{'a': 'x', 'b': None}, None], 'm': pa.array([[('k', 1)], []], pa.map_(pa.string(), pa.int8()))})
for codec in ['snappy', 'gzip', 'brotli', 'lz4', 'zstd']: pq.write_table(table, codec + '.parquet', compression=codec, row_group_size=1)");
    python(&folder, script);
    let expected = r#"u,f,d,z,l,s,m
18446744073709551615,0.1,-999999999999999999999999999999999999.01,1970-01-01 00:00:01.000000001+00:00,"[[1,null],[]]","{""a"":""x"",""b"":null}","{""k"":1}"
,,,,,,{}
"#;
    assert_eq!(folder.files().len(), 5);
    folder.files().iter().for_each(|name| assert_eq!(folder.out(&format!("copy {name} -")), expected, "{name}"));
}

#[test]
#[ignore = "needs dbfread; tests/run installs it"]
fn dbfread_reads_fields_and_memos() {
    let folder = Folder::with(
        "t.csv",
        format!("id,zip,price,day,ok,note\n1,00501,-19.90,2024-03-09,true,{}\n2,,,,,\n", "é".repeat(300)),
    );
    folder.run("copy t.csv t.dbf --to encoding=windows-1252").succeeds();
    let script = "import dbfread\nfor record in dbfread.DBF('t.dbf'): print(*record.values(), sep='|')";
    assert_eq!(
        python(&folder, script),
        format!("1|00501|-19.9|2024-03-09|True|{}\n2||None|None|None|None\n", "é".repeat(300))
    );
}

#[test]
#[ignore = "needs xmllint; tests/run installs it"]
fn xmllint_reads_xml_and_html_and_finds_the_rows_valid_by_their_schema() {
    let folder = Folder::with("t.csv", TYPED);
    let xmllint = |line: &str| {
        let output = Command::new("xmllint").args(shlex::split(line).unwrap()).current_dir(folder.root()).output();
        Ran::from(output.unwrap()).succeeds().out
    };
    folder.run("copy t.csv t.html").succeeds();
    folder.run("copy t.csv t.xml --to schema=true").succeeds();
    assert_eq!(xmllint("--html --xpath 'string(//td[9])' t.html"), "<é> & \"😀\"\n");
    assert_eq!(xmllint("--xpath 'string(//t/text)' t.xml"), "<é> & \"😀\"\n");
    let schema = xmllint("--xpath '/dataset/*[1]' t.xml");
    let document = folder.read("t.xml");
    folder.write("t.xsd", schema);
    folder.write(
        "rows.xml",
        [&document[..document.find("<xs:").unwrap()], document.split_once("</xs:schema>").unwrap().1].concat(),
    );
    xmllint("--noout --schema t.xsd rows.xml");
}
