use crate::support::Folder;
use crate::support::jet::Cell::{Long, Moment, Money, Null, Text};
use crate::support::jet::{Table, database};
use crate::support::screen::Screen;

pub fn shop() -> Vec<u8> {
    let bills =
        vec![vec![Long(1), Long(2), Money(i64::MAX), Moment(45_360.5)], vec![Long(2), Null, Money(-5), Moment(-1.25)]];
    let people = vec![vec![Long(1), Text("Zoë 東京 ")], vec![Long(2), Text("")], vec![Long(3), Null]];
    let tables = vec![
        Table { name: "Bills", columns: &["ID", "Payer", "Total", "Paid at"], rows: bills, is_keyed: true },
        Table { name: "People", columns: &["ID", "Name"], rows: people, is_keyed: true },
    ];
    database(tables, &[["Bills", "Payer", "People", "ID"]])
}

#[test]
fn money_is_exact_and_a_time_before_1899_counts_forwards() {
    let folder = Folder::with("shop.MDB", shop());
    assert_eq!(folder.out("tables shop.MDB"), "Bills\nPeople\n");
    assert_eq!(folder.out("copy shop.MDB - --table people"), "ID,Name\n1,Zoë 東京 \n2,\"\"\n3,\n");
    assert_eq!(
        folder.out("copy shop.MDB - --table bills"),
        "ID,Payer,Total,Paid at\n1,2,922337203685477.5807,2024-03-09 12:00:00\n2,,-0.0005,1899-12-29 06:00:00\n"
    );
}

#[test]
fn a_database_is_copied_with_its_keys_and_relationships() {
    let folder = Folder::with("shop.mdb", shop());
    folder.run("copy-database shop.mdb shop.db").succeeds();
    assert_eq!(folder.query("shop.db", "SELECT name FROM pragma_table_info('People') WHERE pk"), ["'ID'"]);
    let links = folder.query("shop.db", r#"SELECT "from", "table", "to" FROM pragma_foreign_key_list('Bills')"#);
    assert_eq!(links, ["'Payer'|'People'|'ID'"]);
    folder.run("verify shop.mdb shop.db").succeeds();
}

#[test]
fn the_wizard_lists_its_tables() {
    let folder = Folder::with("shop.mdb", shop());
    let mut screen = Screen::open(&folder, "");
    screen.press("<Down><Enter>shop.mdb<Enter><Enter><Enter>").shows(&["[x] Bills", "[x] People", "Foreign keys"]);
    screen.press("<Enter><Enter>").shows(&["Copied 2 tables"]);
}
