use rowferry::wizard::{Step, Tone};

use crate::support::screen::Screen;
use crate::support::{Folder, lines, shop};

#[test]
fn enter_alone_never_destroys_anything() {
    let folder = shop();
    folder.write("bills.csv", "id,customer\n9,1\n");
    folder.write("taken.csv", "precious");
    Screen::open(&folder, "bills.csv shop.db").press("<Enter*12>");
    Screen::open(&folder, "bills.csv taken.csv").press("<Enter*20>");
    assert_eq!(folder.query("shop.db", "SELECT (SELECT count(*) FROM bills), count(*) FROM bills_2"), ["3|1"]);
    assert_eq!(folder.read("taken.csv"), "precious");

    let mut screen = Screen::open(&folder, "bills.csv shop.db");
    screen
        .press("<Enter*2>m<Right*3><Enter*3>")
        .shows(&["Will be destroyed", "loses its 3 rows and index bills_customer"]);
    screen.press("<Enter*9>").shows(&["Nothing happens until"]);
    assert_eq!(folder.query("shop.db", "SELECT count(*) FROM bills"), ["3"]);
    screen.press("yes<Enter>").shows(&["Copied 1 row"]);
    assert_eq!(folder.query("shop.db", "SELECT * FROM bills"), ["9|1"]);
}

#[test]
fn keys_typed_ahead_wait_for_the_last_row() {
    let folder = Folder::with("t.csv", lines("day,n", 60_000, |n| format!("03/04/2021,{n}")) + "13/04/2021,007\n");
    let mut screen = Screen::open(&folder, "t.csv t.db");
    screen.press("<Enter*2>").shows(&["day first: line 60,002 has \"13/04/2021\""]);
    let mut hasty = Screen::open(&folder, "");
    hasty.press("<Enter>t.csv").type_ahead("<Enter*7>").shows(&["Copied 60,001 rows"]);
    assert_eq!(folder.query("t.db", "SELECT * FROM t LIMIT 1"), ["'2021-04-03'|'1'"]);
}

#[test]
fn the_preview_follows_each_change_of_format() {
    let folder = Folder::with("t.txt", b"a~b\nK\x94ln~-\nBonn~5\n");
    let mut screen = Screen::open(&folder, "t.txt t.db");
    screen.shows(&["1 column"]).press("~").shows(&["2 columns", "your choice"]);
    screen
        .press("<Down*4>nonsense")
        .shows(&["✗ nonsense is not a known encoding"])
        .press("<Enter>")
        .shows(&["[Format]"]);
    screen.press("<Clear>cp850").shows(&["Köln"]).press("<Down*3>-").shows(&["NULL", "bigint"]).press("<Enter*5>");
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["'Köln'|NULL", "'Bonn'|5"]);
}

#[test]
fn going_back_loses_nothing() {
    let folder = Folder::with("t.csv", "a,b\n1,x\n");
    let mut screen = Screen::open(&folder, "t.csv t.db");
    screen.press("<Enter>r<Clear>things<Enter*2>e<Clear>first<Enter><Down> <Enter*2>");
    screen.press("<Esc*7>").shows(&["What would you like to do?"]).press("<Enter*8>").shows(&["Copied 1 row"]);
    assert_eq!(folder.columns("t.db", "things"), ["first INTEGER"]);
}

#[test]
fn the_browser_completes_descends_and_takes_a_pasted_path() {
    let folder = Folder::with("exports/2024 march/Sales Figures.dat", "a;b\n1;2\n");
    let mut screen = Screen::open(&folder, "");
    screen
        .press("<Enter>exp<Tab>")
        .shows(&["File  exports/", "2024 march/"])
        .press("<Enter>sfg<Enter>")
        .shows(&["Is Sales Figures.dat read"]);
    screen
        .press("<Enter><BackTab><Down*2><Enter>")
        .shows(&["Sales Figures.xlsx"])
        .paste("exports/report\n")
        .press("<Enter*5>");
    assert_eq!(folder.out("copy exports/report.xlsx -"), "a,b\n1,2\n");
}

#[test]
fn the_equivalent_command_does_the_same() {
    let folder = Folder::with("my data.csv", "id,name,day,junk\n1, ann ,03/04/2021,x\n");
    let mut screen = Screen::open(&folder, "");
    screen.press("<Enter*3>wizard.db<Enter>r<Clear>it's<Enter*2>k<Down>e<Clear>full name<Down>text(9)<Enter>t <Down><Right><Enter>");
    screen.press("<Down*2> a<Clear>batch<Down*6>-7<Enter*2><Down><Enter*3>").shows(&["[Review]"]);
    let command = screen.wizard.review.iter().find(|(tone, _)| *tone == Tone::Command).unwrap().1.join(" ");
    screen.press("<Enter>");
    folder.run(&command.replace("rowferry ", "").replace("wizard.db", "command.db")).succeeds();
    assert_eq!(folder.query("wizard.db", "SELECT * FROM \"it's\""), ["1|'ANN'|'2021-04-03'|'-7'"]);
    for sql in ["SELECT sql FROM sqlite_schema", "SELECT * FROM \"it's\""] {
        assert_eq!(folder.query("command.db", sql), folder.query("wizard.db", sql), "{command}");
    }
}

#[test]
fn edited_sql_makes_the_table_and_its_rules_hold() {
    let folder = Folder::with("t.csv", "a,b\n1,toolong\n");
    let mut screen = Screen::open(&folder, "t.csv t.db");
    screen
        .press("<Enter*2>s<Left><Backspace>")
        .paste(", made TEXT DEFAULT 'by hand', CHECK (a > 1)")
        .press("<Esc><Enter*3>");
    screen.shows(&["The copy failed", "line 2", "CHECK constraint", "t.db was not created", "mend it in Columns"]);
    folder.write("t.csv", "a,b\n2,mended\n");
    screen.press("<Enter>").shows(&["[Columns]", "mended"]).press("<Enter*3>");
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["2|'mended'|'by hand'"]);
}

#[test]
fn tables_are_filtered_chosen_and_renamed() {
    let folder = shop();
    let mut screen = Screen::open(&folder, "shop.db copy.db");
    screen.press("a<Enter>").shows(&["nothing is chosen"]).press("/bls<Enter>a").shows(&["2 of 3 chosen"]);
    screen
        .press("/<Clear>big<Enter>r<Clear>bills<Enter*2>")
        .shows(&["two tables go to bills"])
        .press("r<Clear>large<Enter*5>");
    assert_eq!(folder.out("tables copy.db"), "bills\nlarge\n");
}

#[test]
fn a_query_is_loaded_from_a_file_checked_and_copied() {
    let folder = Folder::with("t.csv", "who;paid\nAnn;0,10\nAnn;0,20\n");
    folder.write("good.sql", "SELECT who, sum(paid) AS total\r\nFROM t GROUP BY who;\r\n");
    let mut screen = Screen::open(&folder, "t.csv out.csv");
    screen.press("<Enter>se oops oops<Esc>").shows(&["SQL line 2", "syntax error"]).press("<Enter>");
    assert_eq!(screen.wizard.step, Step::Tables);
    screen
        .press("lbad.sql<Enter>")
        .shows(&["no such file"])
        .press("<Clear>good.sql<Enter>")
        .shows(&["The query works"])
        .press("<Enter*4>");
    assert_eq!(folder.read("out.csv"), "who,total\nAnn,0.3\n");
}

#[test]
fn each_sheet_has_its_own_format() {
    let folder = shop();
    folder.run("copy shop.db shop.xlsx --table bills --table customers --skip photo").succeeds();
    let mut screen = Screen::open(&folder, "shop.xlsx copy.db");
    screen.shows(&["‹ bills ›"]).press("<Right><Down>A1:B2").shows(&["1 row · 2 columns"]).press("<Enter*5>");
    assert_eq!(folder.query("copy.db", "SELECT *, (SELECT count(*) FROM bills) FROM customers"), ["1|'Zoë'|3"]);
}

#[test]
fn saving_asks_about_a_second_run_and_can_run_too() {
    let folder = Folder::with("t.csv", "id,v\n1,a\n");
    folder.write("t.toml", "# mine");
    let mut screen = Screen::open(&folder, "t.csv t.db");
    screen
        .press("<Enter*2>k<Enter*2>b<Down>u<Enter>")
        .shows(&["t.toml exists"])
        .press("<Enter><Clear>job.toml<Enter>")
        .shows(&["Copied 1 row"]);
    folder.write("t.csv", "id,v\n1,b\n2,c\n");
    folder.run("run job.toml").succeeds();
    assert_eq!(
        (folder.read("t.toml"), folder.query("t.db", "SELECT * FROM t").join(" ")),
        ("# mine".to_owned(), "1|'b' 2|'c'".to_owned())
    );
}

#[test]
fn any_key_typed_ahead_goes_to_the_screen_that_it_was_meant_for() {
    let folder = Folder::with("t.csv", "code,city\n1,Oslo\n");
    Screen::open(&folder, "t.csv t.db").type_ahead("<Enter*2>k<Down>e<Clear>town<Enter*4>").shows(&["Copied 1 row"]);
    assert_eq!(folder.query("t.db", "SELECT name, pk FROM pragma_table_info('t')"), ["'code'|1", "'town'|0"]);
}

#[test]
fn hundreds_of_tables_are_copied_with_enter_alone() {
    let folder = Folder::new();
    folder.execute(
        "many.db",
        &format!("BEGIN; {} COMMIT", lines("", 300, |n| format!("CREATE TABLE t{n} AS SELECT {n} AS n;"))),
    );
    Screen::open(&folder, "many.db copy.db").press("<Enter*4>").shows(&["Copied 300 rows to 300 tables"]);
}

#[test]
fn the_users_own_sql_decides_the_columns_and_is_checked_before_the_run() {
    let folder = Folder::with("t.csv", "a,b\n1,toolong\n");
    let mut screen = Screen::open(&folder, "t.csv t.db");
    screen
        .press("<Enter*2>s<Up><Up><Up><End><Clear>")
        .paste("CREATE TABLE other (")
        .press("<Esc><Enter>")
        .shows(&["does not create t"]);
    screen
        .press("s<Up*3><End><Clear>")
        .paste("CREATE TABLE t (extra TEXT,")
        .press("<Down*2><End><Clear>")
        .paste("b CHAR(3)")
        .press("<Esc><Down>");
    screen.shows(&["CHAR(3)", "(nothing)", "Impossible", "has 7 characters"]);
}

#[cfg(unix)]
#[test]
fn a_long_command_is_broken_so_that_a_shell_reads_it_back() {
    let name = format!("{}.csv", "it's a long name ".repeat(6));
    let folder = Folder::with(&name, "a,b\n1,2\n");
    let text = Screen::open(&folder, "").press("<Enter*3>t.db<Enter*4>").text();
    let lines = text.lines().map(|line| line.strip_prefix(' ').unwrap_or(line));
    let command: Vec<&str> =
        lines.skip_while(|line| !line.starts_with("rowferry copy")).take_while(|line| !line.is_empty()).collect();
    let words = std::process::Command::new("sh")
        .args(["-c", &format!("printf '%s|' {}", command.join("\n"))])
        .output()
        .unwrap()
        .stdout;
    assert_eq!(String::from_utf8(words).unwrap(), format!("rowferry|copy|{name}|t.db|"));
}

#[test]
fn a_table_that_appears_after_review_is_not_replaced_unasked() {
    let folder = Folder::with("t.csv", "a,b\n1,2\n");
    let mut screen = Screen::open(&folder, "t.csv t.db");
    screen.press("<Enter*2>m<Right*3><Enter*3>").shows(&["[Review]"]);
    folder.execute("t.db", "CREATE TABLE t AS SELECT 42");
    screen.press("<Enter>").shows(&["exists already"]);
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["42"]);
}

#[test]
fn a_broken_row_far_down_is_shown_with_the_format_and_enter_reads_the_mended_file() {
    let good = lines("a,b", 60_000, |n| format!("{n},x"));
    let folder = Folder::with("t.csv", format!("{good}1,2,3\n"));
    let mut screen = Screen::open(&folder, "t.csv t.db");
    screen.type_ahead("<Enter*6>").shows(&["[Review]", "Found meanwhile", "line 60,002"]);
    screen.press("<Enter>").shows(&["[Format]", "line 60,002", "3 fields"]);
    folder.write("t.csv", good);
    screen.press("<Enter*7>").shows(&["Copied 60,000 rows"]);
}
