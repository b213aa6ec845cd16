use crate::support::screen::Screen;
use crate::support::{Folder, shop};

#[test]
fn a_package_that_is_opened_and_saved_unchanged_stays_the_same() {
    let folder = shop();
    folder.write("t.csv", "Title\n\nid;day;total;junk\n1;13/04/2021;1,50;x\n");
    for (name, copy) in [
        ("a.toml", "t.csv new.db --key id --skip junk --constant n=1"),
        ("b.toml", "shop.db copy.db --mode replace"),
        ("c.toml", "shop.db out.csv --query 'SELECT 1 AS n'"),
    ] {
        folder.run(&format!("copy {copy} --save {name}")).succeeds();
        let before = folder.read(name).replace("[[steps]]", "# why\n[[steps]]");
        folder.write(name, &before);
        let mut screen = Screen::edit(&folder, name);
        assert!(screen.shows(&["[Columns]"]).press("<Enter*3>").wizard.finished, "{}", screen.text());
        assert_eq!(folder.read(name), before);
    }
    assert_eq!(folder.files(), ["a.toml", "b.toml", "c.toml", "shop.db", "t.csv"]);
}

#[test]
fn a_change_keeps_comments_variables_and_other_steps() {
    let folder = Folder::new();
    folder.run("new load-file").succeeds();
    let stamp = "\n# Afterwards.\n[[steps]]\nname = \"stamp\"\ntask = \"sql\"\nconnection = \"shop\"\nafter = { load = \"success\" }\ntransaction = \"join\"\nsql = \"UPDATE shippers SET phone = 'none' WHERE phone IS NULL\"\n";
    folder.write("load-file.toml", folder.read("load-file.toml") + stamp);
    let before = folder.read("load-file.toml");
    Screen::edit(&folder, "load-file.toml").press("<Down>t<Down><Right><Enter*4>");
    assert!(!folder.path("shop.db").exists());
    let after = folder.read("load-file.toml");
    for comment in before.lines().filter_map(|line| line.find('#').map(|at| &line[at..])) {
        assert!(after.contains(comment), "{comment} is gone from:\n{after}");
    }
    insta::assert_snapshot!(after);
    folder.run("run load-file.toml").succeeds();
    assert_eq!(
        folder.query("shop.db", "SELECT company, phone FROM shippers WHERE id = 3"),
        ["'RÍO VERDE CARGO'|'none'"]
    );
}

#[test]
fn a_package_whose_table_now_exists_keeps_its_create_step() {
    let folder = Folder::with("t.csv", "a,b\n1,x\n");
    folder.run("copy t.csv t.db --mode append --save p.toml --run").succeeds();
    Screen::edit(&folder, "p.toml").press("m<Right><Enter*4>");
    let after = folder.read("p.toml");
    assert!(after.contains("CREATE TABLE") && after.contains("mode = \"truncate\""), "{after}");
    std::fs::remove_file(folder.path("t.db")).unwrap();
    folder.run("run p.toml").succeeds();
}

#[test]
fn a_package_is_opened_from_the_first_screen_and_its_own_sql_runs_only_with_consent() {
    let folder = Folder::new();
    folder.run("new upsert-with-log").succeeds();
    folder.run("run upsert-with-log.toml").succeeds();
    let mut screen = Screen::open(&folder, "");
    screen
        .press("<Down*2><Enter*2>")
        .shows(&["prices.csv → shop.db · prices (upsert)"])
        .press("<Enter*2>")
        .shows(&["rowferry run upsert-with-log.toml"])
        .press("r<Enter>")
        .shows(&["also runs prepare"]);
    screen.press("yes<Enter>").shows(&["Copied 3 rows"]);
    assert_eq!(folder.query("shop.db", "SELECT count(*) FROM loads"), ["2"]);
}

#[test]
fn every_template_is_saved_as_it_was_and_a_step_that_is_not_shown_survives_a_change() {
    let folder = Folder::new();
    for name in folder.out("new").lines() {
        folder.run(&format!("new {name}")).succeeds();
        let (path, before) = (format!("{name}.toml"), folder.read(&format!("{name}.toml")));
        assert!(Screen::edit(&folder, &path).press("<Enter*3>").wizard.finished, "{name}");
        assert_eq!(folder.read(&path), before);
    }
    Screen::edit(&folder, "query-to-workbook.toml").press("e<Clear>area<Enter*4>");
    folder.run("run query-to-workbook.toml --set since=2024-02-10").succeeds();
    assert_eq!(folder.out("tables report.xlsx"), "By region\nAll sales\n");
    assert_eq!(folder.out("copy report.xlsx - --table 'By region'"), "area,orders,total\nWest,1,112.00\n");
}

#[test]
fn a_renamed_column_is_renamed_in_the_tables_sql_and_its_indexes() {
    let folder = shop();
    folder.run("copy shop.db copy.db --table bills --save p.toml").succeeds();
    Screen::edit(&folder, "p.toml").press("<Down>e<Clear>client<Enter*4>");
    folder.run("run p.toml").succeeds();
    assert_eq!(folder.query("copy.db", "SELECT name FROM pragma_index_info('bills_customer')"), ["'client'"]);
}

const BY_HAND: &str = r#"[variables]
file = "a.csv"
[connections.in]
url = "${file}"
[connections.out]
url = "h.db"
[[steps]]
name = "load"
task = "copy"
from = { connection = "in" }
to = { connection = "out", table = "people", mode = "replace" }
columns = [ # in this order
  { to = "id", from = 1 }, # the id
  { to = "who", from = "name", transform = ["upper"] }, # shout
]
[[steps]]
name = "index"
task = "sql"
connection = "out"
after = { load = "success" }
sql = "CREATE INDEX by_who ON people (who)"
"#;

fn by_hand() -> Folder {
    let folder = Folder::with("p.toml", BY_HAND);
    folder.write("a.csv", "id,name\n1,Ann\n");
    folder
}

#[test]
fn another_source_goes_into_the_variable_and_comments_stay_on_their_lines() {
    let folder = by_hand();
    folder.write("b.csv", "id,name,extra\n2,Bo,x\n");
    Screen::edit(&folder, "p.toml").press("<Esc*4><Clear>b.csv<Enter*7>");
    insta::assert_snapshot!(folder.read("p.toml"));
}

#[test]
fn another_kind_of_destination_is_written_in_its_own_format() {
    let folder = Folder::with("a.csv", "id,name\n1,Ann\n");
    folder.run("copy a.csv k.csv --save p.toml").succeeds();
    Screen::edit(&folder, "p.toml").press("<Esc*2><Clear>out.db<Enter*5>");
    folder.run("run p.toml").succeeds();
    assert_eq!(folder.out("copy out.db - --from format=sqlite"), "id,name\n1,Ann\n");
}

#[test]
fn a_query_in_place_of_the_table_keeps_its_step_and_its_columns() {
    let folder = by_hand();
    Screen::edit(&folder, "p.toml").press("<Esc>s<Enter*4>");
    folder.run("run p.toml").succeeds();
    assert!(folder.read("p.toml").contains("query = "));
    assert_eq!(folder.query("h.db", "SELECT * FROM people INDEXED BY by_who"), ["1|'ANN'"]);
}

#[test]
fn changes_made_elsewhere_are_not_saved_over_and_unsaved_ones_are_pointed_out() {
    let folder = by_hand();
    let mut screen = Screen::edit(&folder, "p.toml");
    folder.write("p.toml", format!("{BY_HAND}# added meanwhile\n"));
    screen
        .press("k<Enter*3>")
        .shows(&["changed since it was opened"])
        .press("ryes<Enter>")
        .shows(&["Copied 1 row", "not saved"]);
    assert!(folder.read("p.toml").ends_with("# added meanwhile\n"));
}

#[test]
fn enter_alone_does_not_retarget_a_package_that_has_run() {
    let folder = Folder::with("t.csv", "a,b\n1,2\n");
    folder.run("copy t.csv t.db --save p.toml --run").succeeds();
    let saved = folder.read("p.toml");
    let mut screen = Screen::open(&folder, "");
    screen.press("<Down*2><Enter><Enter>").shows(&["[Columns]"]).press("<Enter>").shows(&["▸ no change"]);
    screen.press("<Enter><Enter><Enter>").shows(&["[Review]"]).press("<Enter>");
    assert_eq!(folder.read("p.toml"), saved);
}
