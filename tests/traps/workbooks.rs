use std::io::Read;

use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};

use crate::support::{Folder, lines, shop};

fn workbook(fill: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, rust_xlsxwriter::XlsxError>) -> Folder {
    let mut book = Workbook::new();
    fill(book.add_worksheet().set_name("t").unwrap()).unwrap();
    Folder::with("t.xlsx", book.save_to_buffer().unwrap())
}

fn part(folder: &Folder, file: &str, name: &str) -> String {
    let mut text = String::new();
    zip::ZipArchive::new(std::io::Cursor::new(folder.bytes(file)))
        .unwrap()
        .by_name(name)
        .unwrap()
        .read_to_string(&mut text)
        .unwrap();
    text
}

#[test]
fn text_after_numbers_turns_nothing_into_null() {
    for numbers in [8, 30_000] {
        let folder =
            workbook(|sheet| sheet.write(0, 0, "n")?.write_column(1, 0, 1..=numbers)?.write(numbers + 1, 0, "A17"));
        folder.run("copy t.xlsx t.db").succeeds();
        assert_eq!(
            folder.query("t.db", "SELECT min(n), max(n), count(n) FROM t"),
            [format!("'1'|'A17'|{}", numbers + 1)]
        );
    }
}

#[test]
fn numbers_typed_as_text_join_a_column_of_numbers_and_a_column_of_text_stays_text() {
    let folder = workbook(|sheet| {
        sheet
            .write_row(0, 0, ["amount", "code"])?
            .write(1, 0, 19.9)?
            .write_row(2, 0, ["1,234.5", "1.10"])?
            .write(3, 0, "25,000")
    });
    folder.run("copy t.xlsx t.db").succeeds().says(&["Column code: Stays text"]);
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["19.9|NULL", "1234.5|'1.10'", "25000|NULL"]);
}

#[test]
fn number_formats_give_codes_their_zeros_and_money_its_scale() {
    let styled = |code: &str| Format::new().set_num_format(code);
    let folder = workbook(|sheet| {
        sheet.write_row(0, 0, ["agent", "zip", "price", "share"])?;
        sheet.write_with_format(1, 0, 7, &styled("000"))?.write_with_format(
            1,
            1,
            5_010_001,
            &styled("00000\\-0000"),
        )?;
        sheet.write_with_format(1, 2, 19.9, &Format::new().set_num_format_index(4))?.write_with_format(
            1,
            3,
            0.125,
            &styled("0.0%"),
        )
    });
    assert_eq!(folder.out("copy t.xlsx -"), "agent,zip,price,share\n007,00501-0001,19.90,0.125\n");
    folder.run("copy t.xlsx t.db").succeeds();
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["'007'|'00501-0001'|19.9|0.125"]);
}

#[test]
fn dates_times_and_durations_are_right() {
    let styled = |code: &str| Format::new().set_num_format(code);
    let folder = workbook(|sheet| {
        sheet.write_row(0, 0, ["day", "moment", "time", "length", "early"])?;
        sheet.write_with_format(
            1,
            0,
            &ExcelDateTime::from_ymd(2024, 2, 29)?,
            &Format::new().set_num_format_index(14),
        )?;
        sheet.write_with_format(1, 1, 45_360.999_999_999, &styled("dd/mm/yyyy hh:mm"))?.write_with_format(
            1,
            2,
            0.75,
            &styled("h:mm"),
        )?;
        sheet.write_with_format(1, 3, 1.5, &styled("[h]:mm"))?.write_with_format(1, 4, 1, &styled("yyyy-mm-dd"))
    });
    assert_eq!(
        folder.out("copy t.xlsx -"),
        "day,moment,time,length,early\n2024-02-29,2024-03-10 00:00:00,18:00:00,36:00:00,1900-01-01\n"
    );
}

/// The workbook with one part's text changed.
fn patched(folder: &Folder, name: &str, from: &str, to: &str) -> Vec<u8> {
    let mut old = zip::ZipArchive::new(std::io::Cursor::new(folder.bytes("t.xlsx"))).unwrap();
    let mut new = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for at in 0..old.len() {
        if Some(at) != old.index_for_name(name) {
            new.raw_copy_file(old.by_index_raw(at).unwrap()).unwrap();
        }
    }
    let text = part(folder, "t.xlsx", name);
    assert!(text.contains(from));
    new.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut new, text.replace(from, to).as_bytes()).unwrap();
    new.finish().unwrap().into_inner()
}

#[test]
fn a_1904_workbook_has_the_right_dates_when_read_and_when_added_to() {
    let folder = workbook(|sheet| {
        sheet.write(0, 0, "day")?.write_with_format(1, 0, 42_735, &Format::new().set_num_format("yyyy-mm-dd"))
    });
    folder.write("t.xlsx", patched(&folder, "xl/workbook.xml", "<workbookPr ", "<workbookPr date1904=\"1\" "));
    assert_eq!(folder.out("copy t.xlsx -"), "day\n2021-01-01\n");
    folder.write("more.csv", "day\n2024-03-09\n");
    folder.run("copy more.csv t.xlsx").succeeds();
    assert_eq!(folder.out("copy t.xlsx - --table more"), "day\n2024-03-09\n");
}

#[test]
fn error_cells_are_kept_and_reported() {
    let folder =
        workbook(|sheet| sheet.write(0, 0, "n")?.write(1, 0, 1)?.write(2, 0, Formula::new("=NA()").set_result("#N/A")));
    folder.run("copy t.xlsx t.db").succeeds().says(&["Excel error", "#N/A in A3"]);
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["'1'", "'#N/A'"]);
    folder.run("copy t.xlsx u.db --from null_text=#N/A").succeeds();
    assert_eq!(folder.query("u.db", "SELECT * FROM t"), ["1", "NULL"]);
}

#[test]
fn a_table_is_found_under_a_title_and_a_range_can_choose_part_of_it() {
    let folder = workbook(|sheet| {
        sheet.write(0, 0, "Quarterly figures")?.write_row(2, 1, ["a", "b", "c"])?.write_row(3, 1, [1, 2, 3])?.write_row(
            5,
            1,
            [4, 5, 6],
        )
    });
    assert_eq!(folder.run("copy t.xlsx -").says(&["2 lines above", "1 empty row"]).out, "a,b,c\n1,2,3\n4,5,6\n");
    assert_eq!(folder.out("copy t.xlsx - --from range=C3:D4"), "b,c\n2,3\n");
}

#[test]
fn a_value_far_down_and_outside_the_header_is_not_lost() {
    let folder = workbook(|sheet| sheet.write(0, 0, "n")?.write_column(1, 0, 1..=30_000)?.write(29_000, 1, "stray"));
    folder.run("copy t.xlsx t.db").succeeds();
    assert_eq!(folder.query("t.db", "SELECT * FROM t WHERE column_2 IS NOT NULL"), ["29000|'stray'"]);
}

#[test]
fn what_excel_cannot_hold_is_refused_and_never_cut() {
    let folder = Folder::with("tall.csv", lines("n", 1_048_576, |_| "1".to_owned()));
    folder.run("copy tall.csv out.xlsx").exits(1).says(&[
        "1,048,576 rows",
        "line 1,048,577",
        "out.xlsx was not created",
    ]);
    folder.write("long.csv", format!("id,text\n1,{}\n", "x".repeat(32_768)));
    folder.run("copy long.csv out.xlsx").exits(1).says(&["32,767", "line 2", "column text"]);
    assert_eq!(folder.files(), ["long.csv", "tall.csv"]);
}

#[test]
fn formulas_markup_and_control_characters_stay_text() {
    let csv = "text,n\n=1+1,1\n<b>&amp;</b>,2\n\" two\r\nlines \",3\n\x01_x0041_,4\n";
    let folder = Folder::with("t.csv", csv);
    folder.run("copy t.csv t.xlsx").succeeds();
    assert_eq!(folder.out("copy t.xlsx -"), csv);
    assert!(!part(&folder, "t.xlsx", "xl/worksheets/sheet1.xml").contains("<f>"));
}

#[test]
fn a_database_goes_through_a_workbook_with_every_value_equal() {
    let folder = shop();
    folder.run("copy shop.db shop.xlsx --skip photo").succeeds();
    assert_eq!(folder.out("tables shop.xlsx"), "big_bills\nbills\ncustomers\n");
    folder.run("copy shop.xlsx back.db").succeeds();
    for sql in ["SELECT * FROM bills", "SELECT id, name, postcode FROM customers"] {
        assert_eq!(folder.query("back.db", sql), folder.query("shop.db", sql));
    }
}

#[test]
fn writing_one_sheet_leaves_the_others_as_they_are() {
    let folder = workbook(|sheet| {
        sheet.write_with_format(0, 0, "mine", &Format::new().set_italic())?.write(
            1,
            0,
            Formula::new("=1+1").set_result("2"),
        )
    });
    let before = part(&folder, "t.xlsx", "xl/worksheets/sheet1.xml");
    folder.write("new.csv", "a,day\n1,2024-03-09\n");
    folder.run("copy new.csv t.xlsx").succeeds();
    let styles = part(&folder, "t.xlsx", "xl/styles.xml");
    folder.run("copy new.csv t.xlsx").exits(1).says(&["sheet new exists already", "replace"]);
    folder.write("new.csv", "b\n2.50\n");
    folder.run("copy new.csv t.xlsx --mode replace").succeeds();
    assert_eq!(
        (folder.out("tables t.xlsx"), folder.out("copy t.xlsx - --table new")),
        ("t\nnew\n".to_owned(), "b\n2.50\n".to_owned())
    );
    assert_eq!(
        (part(&folder, "t.xlsx", "xl/worksheets/sheet1.xml"), part(&folder, "t.xlsx", "xl/styles.xml")),
        (before, styles)
    );
}

#[test]
fn table_names_that_excel_forbids_become_distinct_sheet_names() {
    let folder = Folder::new();
    let long = "a_very_long_table_name_that_goes_on";
    folder
        .execute("t.db", &format!("CREATE TABLE \"a/b:c\" (n); CREATE TABLE {long}_1 (n); CREATE TABLE {long}_2 (n)"));
    folder.run("copy t.db t.xlsx").succeeds();
    assert_eq!(
        folder.out("tables t.xlsx"),
        "a_b_c\na_very_long_table_name_that_goe\na_very_long_table_name_that_g_2\n"
    );
}

#[test]
fn a_formula_with_no_saved_result_is_reported() {
    let folder = workbook(|sheet| {
        sheet.write_row(0, 0, ["n", "twice"])?.write(1, 0, 2)?.write(1, 1, Formula::new("=A2*2").set_result("4"))
    });
    assert_eq!(folder.run("copy t.xlsx -").succeeds().err, "");
    folder.write("t.xlsx", patched(&folder, "xl/worksheets/sheet1.xml", "<v>4</v>", "<v></v>"));
    folder.run("copy t.xlsx -").succeeds().says(&["B2", "no saved result"]);
}

#[test]
fn a_shortened_name_never_replaces_another_tables_sheet() {
    let (folder, long) = (Folder::new(), "a_very_long_table_name_that_goes_on");
    folder.execute(
        "t.db",
        &format!("CREATE TABLE {long}_1 AS SELECT 1 AS first; CREATE TABLE {long}_2 AS SELECT 2 AS second"),
    );
    folder.run("copy t.db t.xlsx").succeeds();
    folder.run(&format!("copy t.db t.xlsx --table {long}_2 --mode replace")).succeeds();
    assert_eq!(folder.out("copy t.xlsx - --table '*goe'"), "first\n1\n");
}

#[test]
fn rows_are_appended_to_or_swapped_in_a_table_that_someone_laid_out() {
    let folder = workbook(|sheet| {
        sheet
            .write(0, 0, "Stock & <more>")?
            .write_row(2, 1, ["Item", "Count", "Checked"])?
            .write(3, 1, "Tea")?
            .write(3, 2, 4)?;
        sheet.write_blank(8, 1, &Format::new().set_bold())?.autofilter(2, 1, 3, 3)
    });
    folder.write("t.csv", "checked,item\n2024-03-09,Jam\n");
    folder.run("copy t.csv t.xlsx --mode append").succeeds();
    assert_eq!(
        folder.run("copy t.xlsx -").says(&["2 lines above"]).out,
        "Item,Count,Checked\nTea,4,\nJam,,2024-03-09\n"
    );
    assert!(part(&folder, "t.xlsx", "xl/worksheets/sheet1.xml").contains("<c r=\"B5\""));
    folder.run("copy t.csv t.xlsx --mode truncate").succeeds();
    assert_eq!(folder.out("copy t.xlsx -"), "Item,Count,Checked\nJam,,2024-03-09\n");
    assert_eq!(folder.out("copy t.xlsx - --from range=A1:A1"), "Stock & <more>\n");
    assert!(part(&folder, "t.xlsx", "xl/worksheets/sheet1.xml").contains("<autoFilter"));
}

#[test]
fn no_merge_or_link_is_left_over_new_rows() {
    let folder = workbook(|sheet| {
        sheet.merge_range(0, 0, 0, 1, "Title", &Format::new())?.write_row(2, 0, ["id", "v"])?.write_column(
            3,
            0,
            [1, 2],
        )?;
        sheet.merge_range(3, 1, 4, 1, "both", &Format::new())?.write_url(5, 1, "mailto:old@example.org")
    });
    folder.write("t.csv", "id,v\n7,x\n8,y\n9,z\n");
    folder.run("copy t.csv t.xlsx --mode truncate").succeeds();
    let sheet = part(&folder, "t.xlsx", "xl/worksheets/sheet1.xml");
    assert!(
        sheet.contains("<mergeCells count=\"1\"><mergeCell ref=\"A1:B1\">")
            && !sheet.contains("B4:B5")
            && !sheet.contains("hyperlink"),
        "{sheet}"
    );
    assert_eq!(folder.out("copy t.xlsx -"), folder.read("t.csv"));
}
