//! Tables that were laid out for people.

use crate::support::{Folder, as_csv};

#[test]
fn a_header_of_two_rows_gives_one_name_for_each_column() {
    let text = "Staff by grade,,,,\n,,,,\nUnit,Junior,,Senior,\n,Heads,FTE,Heads,FTE\nA,1,0.5,2,1.5\nB,3,2.5,4,3.5\n";
    let expected = "Unit,Junior Heads,Junior FTE,Senior Heads,Senior FTE\nA,1,0.5,2,1.5\nB,3,2.5,4,3.5\n";
    assert_eq!(as_csv("t.csv", text, ""), expected);
}

#[test]
fn totals_and_footnotes_can_be_left_out() {
    let text = "id,sum\n1,5\n2,6\nTotal,11\n\n* estimated\n";
    assert_eq!(as_csv("t.csv", text, "--from skip_last=2"), "id,sum\n1,5\n2,6\n");
    let text = "town,n,sum\nBonn,1,5\nUlm,2,6\nTotal:,3,11\n\nSource: our own count,,\n";
    Folder::with("t.csv", text).run("copy t.csv a.db").succeeds().says(&["2 rows", "skip_last=2"]);
}

#[test]
fn a_row_of_units_is_pointed_out() {
    let text = "id,weight\n,kg\n1,5\n2,6\n";
    Folder::with("t.csv", text).run("copy t.csv a.db").succeeds().says(&["\"kg\"", "header_rows=2"]);
    assert_eq!(as_csv("t.csv", text, "--from header_rows=2"), "id,weight kg\n1,5\n2,6\n");
}

#[test]
fn a_sparse_top_row_of_groups_is_no_title() {
    let text = "Unit,Staff,,,,Costs,,,\n,Junior,,Senior,,Pay,Rent,Tax,Other\n,Heads,FTE,Heads,FTE,,,,\nA,1,2,3,4,5,6,7,8\nB,1,2,3,4,5,6,7,8\n";
    assert!(as_csv("t.csv", text, "").starts_with("Unit,Staff Junior Heads,Staff Junior FTE,Staff Senior Heads,"));
}

#[test]
fn a_csv_for_excel_follows_the_locale_and_has_no_formula() {
    let folder = Folder::with("t.csv", "=name,sum\n=1+1,-1.50\n@x,2.00\n");
    for (locale, expected) in [
        ("en_US.UTF-8", "\u{feff}'=name,sum\r\n'=1+1,-1.50\r\n'@x,2.00\r\n"),
        ("de_DE.UTF-8", "\u{feff}'=name;sum\r\n'=1+1;-1,50\r\n'@x;2,00\r\n"),
    ] {
        let mut command = folder.command("copy t.csv o.csv --to preset=excel --mode replace");
        assert!(command.env("LC_ALL", locale).output().unwrap().status.success());
        assert_eq!(folder.read("o.csv"), expected);
    }
}

#[test]
fn years_may_be_names_and_a_row_of_words_may_be_data() {
    let table = "Country,2020,2021\nFR,67,68\nDE,83,84\n";
    assert_eq!(as_csv("t.csv", format!("Population\n{table}"), ""), table);
    let text = "Town,Sales,,,\n,2023,,2024,\n,Q1,Q2,Q1,Q2\nA,1,2,3,4\nB,5,6,7,8\n";
    assert!(as_csv("t.csv", text, "").starts_with("Town,Sales 2023 Q1,Sales 2023 Q2,Sales 2024 Q1,Sales 2024 Q2\nA,"));
    let text = "name,score,,grade\nAnn,absent,sick,none\nBob,3,1,2\nCy,4,2,3\n";
    assert_eq!(as_csv("t.csv", text, "").lines().nth(1), Some("Ann,absent,sick,none"));
}

#[test]
fn the_advice_on_units_can_be_followed_in_fixed_width_too() {
    let text = "id  weight\n        kg\n 1       5\n 2       6\n";
    Folder::with("t.prn", text).run("copy t.prn a.db").succeeds().says(&["header_rows=2"]);
    assert_eq!(as_csv("t.prn", text, "--from header_rows=2"), "id,weight kg\n1,5\n2,6\n");
}
