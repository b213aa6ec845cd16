//! Every screen at 80×24.

use insta::assert_snapshot;

use crate::support::screen::Screen;
use crate::support::{Folder, lines, shop};

pub fn orders() -> Folder {
    let row = |n: usize| {
        format!(
            "{n};{:05};{:02}/04/2021;{}.{:03},50;{}",
            n * 37,
            n / 100 + 3,
            n % 9 + 1,
            n % 1_000,
            ["東京", "", "\"a\tb\nc\""][n % 3]
        )
    };
    Folder::with("orders.csv", lines("Exported orders\n\norder_id;postcode;ordered_on;price;note", 1_200, row))
}

#[test]
fn from_start_to_review() {
    let folder = orders();
    folder.write("notes/readme.md", "");
    let mut screen = Screen::open(&folder, "");
    assert_snapshot!("start", screen.text());
    assert_snapshot!("source", screen.press("<Enter>").text());
    assert_snapshot!("source_error", screen.press("missing.csv<Enter>").text());
    assert_snapshot!("format", screen.press("<Clear>ord<Enter>").text());
    assert_snapshot!("destination", screen.press("<Enter>out.tsv").text());
    assert_snapshot!("columns", screen.press("<Clear>shop.db<Enter*2>k<Down*4> <Up*2>").text());
    assert_snapshot!("column_form", screen.press("e").text());
    assert_snapshot!("help", screen.press("<Esc>?").text());
    assert_snapshot!("preview", screen.press("<Esc><Enter><Down><Right*3>").text());
    assert_snapshot!("review", screen.press("<Enter>").text());
    assert_snapshot!("save", screen.press("s<Down><Right>").text());
}

#[test]
fn tables_and_queries() {
    let folder = shop();
    let mut screen = Screen::open(&folder, "shop.db report.xlsx");
    assert_snapshot!("tables", screen.press(" <Down*2>").text());
    assert_snapshot!("builder", screen.press("<Up>sb<Down>t<Down>><Down>10").text());
    assert_snapshot!("query", screen.press("<Enter>").text());
    screen.size = (150, 24);
    assert_snapshot!("preview_side_by_side", screen.press("<Enter*2>").text());
}

#[test]
fn an_existing_table() {
    let folder = shop();
    folder.write("customers.csv", "ID,Name,Post code,Age\n1,Ann,this postcode is too long,40\n");
    let mut screen = Screen::open(&folder, "customers.csv shop.db");
    assert_snapshot!("exists", screen.press("<Enter*3>").text());
    assert_snapshot!("impossible", screen.press("<Down><Enter><Down*2>").text());
    assert_snapshot!("failed", screen.press(" <Down> <Enter*3>").text());
    assert_snapshot!("confirm", screen.press("<Enter>m<Right><Enter*4>").text());
}

#[test]
fn a_question() {
    let folder = Folder::with("t.csv", "day,n\n03/04/2021,1\n");
    assert_snapshot!("question", Screen::open(&folder, "t.csv t.db").press("<Enter*3>").text());
}
