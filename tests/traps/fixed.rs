use crate::support::screen::Screen;
use crate::support::{Folder, as_csv, lines, windows_1252};

const REPORT: &str = "Code  Full name      Sum\n00501 Zoë Müller    1.50\n7     Al        12345.00\n";
const ROWS: &str = "Code,Full name,Sum\n00501,Zoë Müller,1.50\n7,Al,12345.00\n";

#[test]
fn the_same_rows_read_alike_however_they_are_printed() {
    let report = "Code  Full name        Sum\n00501 Zoë Müller      1.50\n7     Al          12345.00\n";
    for text in [
        report.to_owned(),
        report.replace('\n', "   \r\n"),
        format!("Sales of the year by customer\n\n{report}\n\x1a"),
        report.replacen('\n', "\n----- ---------- ---------\n", 1) + "\n(2 rows affected)\n",
        " Code  | Full name  |   Sum\n-------+------------+----------\n 00501 | Zoë Müller |     1.50\n 7     | Al         | 12345.00\n(2 rows)\n".to_owned(),
    ] {
        assert_eq!(as_csv("t.prn", &text, ""), ROWS, "{text}");
    }
    assert_eq!(as_csv("t.txt", windows_1252(report), "--from format=fixed"), ROWS);
}

#[test]
fn fields_that_touch_are_stated_and_the_last_may_be_ragged() {
    assert_eq!(as_csv("t.prn", REPORT, "--from fields=1-6,7-16,17-"), ROWS);
    let ran = Folder::with("t.prn", REPORT).run("copy t.prn - --from fields=1-6,7-16").succeeds();
    ran.says(&["after the last field"]);
    Folder::with("t.prn", REPORT).run("copy t.prn - --from fields=1-6,3-9").exits(2);
}

#[test]
fn a_long_value_far_down_is_not_cut_in_two() {
    let text = lines("name      n", 5_000, |n| if n < 5_000 { "ab cd     1" } else { "abcdefgh  2" }.to_owned());
    assert_eq!(as_csv("t.prn", text, "").lines().last(), Some("abcdefgh,2"));
}

#[test]
fn a_value_is_never_cut_to_fit() {
    let folder = Folder::with("t.csv", ROWS);
    folder.run("copy t.csv t.prn --to fields=1-5,6-14,15-22").exits(1).says(&["line 2", "Full name", "10 characters"]);
    folder.run("copy t.csv t.prn --to fields=1-6,7-16,17-24").succeeds();
    assert_eq!(folder.read("t.prn"), "  CodeFull name      Sum\n 00501Zoë Müller    1.50\n     7Al        12345.00\n");
    folder.write("t.csv", "a\n\"x\ny\"\n");
    folder.run("copy t.csv u.prn").exits(1).says(&["line 2", "line break"]);
}

#[test]
fn breaks_are_set_on_a_ruler() {
    let folder = Folder::with("t.prn", "ID NAMEQTY\n1  Anna 12\n2  Bert345\n");
    let mut screen = Screen::open(&folder, "t.prn");
    screen.press("<Right*7> ");
    insta::assert_snapshot!(screen.text());
    screen.press("<Enter>out.csv<Enter*5>").shows(&["Copied 2 rows"]);
    assert_eq!(folder.read("out.csv"), "ID,NAME,QTY\n1,Anna,12\n2,Bert,345\n");
}

#[test]
fn frames_wide_characters_and_a_rule_over_a_total_lose_nothing() {
    let rule = "+----+------+------+";
    for text in [
        " id | city | amt\n----+------+------\n  1 | 東京 | 1234\n  2 | Rome | 5678\n".to_owned(),
        format!(
            "{rule}\n| id | city | amt  |\n{rule}\n|  1 | 東京 | 1234 |\n|  2 | Rome | 5678 |\n{rule}\n2 rows in set (0.00 sec)\n"
        ),
        "id  city   amt\n 1  東京    1234\n--  ----  ----\n 2  Rome  5678\n".to_owned(),
    ] {
        assert_eq!(as_csv("t.prn", &text, ""), "id,city,amt\n1,東京,1234\n2,Rome,5678\n", "{text}");
    }
    Folder::with("t.csv", "a\n1\n3\n").run("copy t.csv t.prn --verify").succeeds();
}

#[test]
fn a_saved_package_follows_a_report_that_has_grown_wider() {
    let folder = Folder::with("t.prn", "ID  NAME  AMT\n1   Ann    10\n");
    folder.run("copy t.prn o.csv --save p.toml").succeeds();
    folder.write("t.prn", "ID  NAME       AMT\n1   Annabella   10\n");
    folder.run("run p.toml").succeeds();
    assert_eq!(folder.read("o.csv"), "ID,NAME,AMT\n1,Annabella,10\n");
}
