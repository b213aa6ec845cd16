//! The real binary in a pseudo-terminal.
#![cfg(unix)]

use crate::support::pty::Pty;
use crate::support::{ENDLESS, Folder, lines, shop};

const DOWN: &str = "\x1b[B";

fn zips() -> Folder {
    Folder::with("zips.csv", lines("zip,city", 40_000, |n| format!("{:05},Town {n}", n + 500)))
}

fn assert_zips(folder: &Folder) {
    assert_eq!(folder.query("z.db", "SELECT count(*), min(zip) FROM zips"), ["40000|'00501'"]);
}

#[test]
fn enter_alone_copies_a_clean_file_even_when_typed_ahead() {
    let folder = zips();
    let mut pty = Pty::start(&folder, "zips.csv z.db", &[]);
    pty.wait_for("rowferry").send("\r\r\r\r\r").wait_for("Copied 40,000 rows").send("\r");
    assert_eq!(pty.exit_code(), 0);
    assert!(pty.screen().contains("Copied 40,000 rows to z.db"));
    assert_zips(&folder);
}

#[test]
fn saved_instead_the_package_does_the_same_from_another_folder() {
    let folder = zips();
    let mut pty = Pty::start(&folder, "zips.csv z.db", &[]);
    pty.wait_for("[Format]").send("\r\r\r\r").wait_for("[Review]").send("s").wait_for("On a second run").send("\r");
    assert_eq!((pty.exit_code(), folder.files()), (0, vec!["zips.csv".to_owned(), "zips.toml".to_owned()]));
    Folder::new().run(&format!("run {}", folder.path("zips.toml").display())).succeeds();
    assert_zips(&folder);
}

#[test]
fn the_demo_needs_no_files() {
    let folder = Folder::new();
    let mut pty = Pty::start(&folder, "demo", &[]);
    pty.wait_for("semicolon").send("\r\r\r\r\r").wait_for("Copied 25,000 rows").send("\r");
    assert_eq!(pty.exit_code(), 0);
    let database = format!("{}/shop.db", folder.files()[0]);
    assert_eq!(
        folder.query(&database, "SELECT min(\"Ordered on\"), min(Postcode) FROM orders"),
        ["'2024-04-03'|'00184'"]
    );
}

#[test]
fn plain_asks_the_same_questions_line_by_line() {
    let folder = Folder::with("t.csv", "day,n\n03/04/2021,1\n");
    let mut pty = Pty::start(&folder, "--plain", &[]);
    for (question, answer) in [
        ("? What would you like to do?", "\r"),
        ("? Where do the rows come from?", "t.csv\r"),
        ("? Is the file read correctly?", "\r"),
        ("? Where should the rows go?", "\r"),
        ("? What should be copied?", "\r"),
        ("? How should the columns be copied?", "\r"),
        ("month first: it is 4 March 2021", "month\r"),
        ("DATE", "\r"),
        ("? The rows as they will land", "\r"),
        ("Save as a package", "\r"),
    ] {
        pty.wait_for(question).send(answer);
    }
    assert_eq!(pty.exit_code(), 0);
    assert!(!String::from_utf8_lossy(&pty.written).contains("\x1b[?1049h"));
    assert_eq!(folder.query("t.db", "SELECT * FROM t"), ["'2021-03-04'|1"]);
}

#[test]
fn the_terminal_is_given_back_after_ctrl_c_and_after_a_signal() {
    let folder = zips();
    for line in ["zips.csv z.db", "--plain zips.csv z.db"] {
        assert_eq!(Pty::start(&folder, line, &[]).wait_for("read correctly").send("\x03").exit_code(), 130);
        for signal in ["TERM", "HUP"] {
            assert_eq!(Pty::start(&folder, line, &[]).wait_for("read correctly").signal(signal).exit_code(), 130);
        }
    }
    assert_eq!(folder.files(), ["zips.csv"]);
}

#[test]
fn a_run_shows_its_progress_and_cancels_cleanly() {
    let folder = shop();
    let mut pty = Pty::start(&folder, "shop.db out.csv", &[]);
    pty.wait_for("[Tables]").send("s").wait_for("The query works").send("e").wait_for("new line");
    pty.send(&format!("\x15\x7f\x15\x1b[200~{ENDLESS}\x1b[201~\t"))
        .wait_for("1 column")
        .send("\r\r\r\r")
        .wait_for("rows/s");
    pty.send("\x03").wait_for("out.csv was not created").send("q");
    assert_eq!((pty.exit_code(), folder.files()), (130, vec!["shop.db".to_owned()]));
}

#[test]
fn copy_has_a_progress_bar_on_a_terminal() {
    let folder = shop();
    let mut pty = Pty::start(&folder, &format!("copy shop.db out.csv --query '{ENDLESS}'"), &[]);
    assert_eq!(pty.wait_for("rows/s").send("\x03").exit_code(), 130);
    assert!(pty.screen().contains("out.csv was not created"));
}

#[test]
fn it_draws_nothing_while_idle_little_for_a_move_and_follows_a_resize() {
    let names: Vec<String> = (0..1_000).map(|n| format!("column number {n}")).collect();
    let folder = Folder::with("wide.csv", lines(&names.join(","), 30, |n| vec![n.to_string(); 1_000].join(",")));
    let mut pty = Pty::start(&folder, "wide.csv w.db", &[]);
    pty.wait_for("[Format]").send("\r\r").wait_for("INTEGER").drain();
    assert_eq!(pty.drain(), 0);
    for _ in 0..14 {
        let before = pty.written.len();
        pty.send(DOWN).drain();
        assert!(pty.written.len() - before < 2_000);
    }
    pty.resize(120, 50)
        .wait_for("column number 35")
        .resize(40, 10)
        .wait_for("at least")
        .resize(80, 24)
        .wait_for("[Columns]");
}

#[test]
fn no_color_is_honoured() {
    let coloured = |environment| {
        let folder = zips();
        let mut pty = Pty::start(&folder, "zips.csv z.db", environment);
        pty.wait_for("? help");
        let screen = pty.emulator.screen();
        (0..24).any(|row| (0..80).any(|column| screen.cell(row, column).unwrap().fgcolor() != vt100::Color::Default))
    };
    assert_eq!((coloured(&[]), coloured(&[("NO_COLOR", "1")])), (true, false));
}

#[test]
fn preview_is_a_grid_that_reads_on_as_it_scrolls() {
    let folder = zips();
    let mut pty = Pty::start(&folder, "preview zips.csv", &[]);
    pty.wait_for("first 500 rows")
        .send(&"\x1b[6~".repeat(40))
        .wait_for("first 2,000 rows")
        .send("\x1b[F")
        .wait_for("Town 40000");
    assert_eq!(pty.send("q").exit_code(), 0);
}

#[test]
fn rows_written_to_a_terminal_cannot_steer_it() {
    let folder = Folder::with("t.csv", "a,b\n\x1b[2Jgone,1\n");
    let mut pty = Pty::start(&folder, "copy t.csv -", &[]);
    assert_eq!(pty.exit_code(), 0);
    assert_eq!(pty.screen().trim_end(), "a,b\n␛[2Jgone,1");
}
