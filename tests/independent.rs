//! Other programs read what rowferry writes.

use std::process::Command;

use crate::support::{Folder, shop};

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
