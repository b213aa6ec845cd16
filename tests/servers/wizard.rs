//! Servers in the wizard, by keyboard alone.

use crate::support::screen::Screen;
use crate::support::server::{Database, Server, on_each_server};
use crate::support::{Folder, shop};

on_each_server!(
    the_form_a_password_and_a_new_database_take_a_shop_there_and_back,
    a_password_is_on_no_screen_and_in_no_package,
    a_certificate_is_explained_and_trusted_only_on_request,
    editing_a_package_runs_no_command_for_its_password,
);

fn the_form_a_password_and_a_new_database_take_a_shop_there_and_back(server: Server) {
    let (db, folder, (address, password)) = (Database::unmade(server), shop(), server.login());
    let mut screen = Screen::open(&folder, "shop.db");
    screen.press(&format!("<BackTab><Down*{}><Enter>", server.pick(5, 6, 4))).shows(&["Host", "Password", "Database"]);
    let port = address.port.map(|port| port.to_string()).unwrap_or_default();
    screen.press(&format!(
        "{}<Down>{}{port}<Down>{}<Enter>",
        address.host,
        server.pick("", "", "<Down>"),
        address.user
    ));
    screen.shows(&["Log in to", "needs a password"]).press("nonsense<Enter>").shows(&["the login was refused"]);
    screen
        .paste(&password)
        .press("<Enter>")
        .shows(&["Which database?"])
        .press("<End><Enter>")
        .press(&db.name)
        .press("<Enter>");
    screen
        .shows(&["[Tables]", "customers"])
        .press("<Enter*3>")
        .shows(&["is created if it is missing"])
        .press("<Enter>")
        .shows(&["Copied 7 rows to 3 tables"]);
    assert_eq!(db.sql("SELECT name FROM customers ORDER BY id"), ["Zoë", "東京商事", ""]);

    let mut screen = Screen::open(&folder, &format!("{}/{} back.db", server.url(), db.name));
    screen.shows(&["0 of 3 chosen"]).press("a<Enter*4>").shows(&["Copied 7 rows"]);
    for table in ["customers", "bills"] {
        let all = format!("SELECT * FROM {table} ORDER BY id");
        assert_eq!(folder.query("back.db", &all), folder.query("shop.db", &all));
    }
}

fn a_password_is_on_no_screen_and_in_no_package(server: Server) {
    let (db, folder, password) = (Database::with(server, "CREATE TABLE t (id int)"), Folder::new(), server.login().1);
    let mut screen = Screen::open(&folder, "");
    screen.press("<Enter>");
    let typed = format!("{}/{}", server.url(), db.name);
    let keys = typed.chars().map(String::from).chain(
        ["<F5>", "<Down>", "<Down*4>", "<Enter>", "t.csv<Enter>", "<Enter>", "<Enter>", "<Enter>", "s", "<Enter>"]
            .map(String::from),
    );
    for key in keys {
        let text = screen.press(&key).text();
        assert!(!text.contains(&password[..4]), "after {key}:\n{text}");
        assert!(key != "<F5>" || text.contains("✓ Connected"), "{text}");
    }
    let package = folder.read(&format!("{}.toml", db.name));
    assert!(package.contains("password = \"${env:") && !package.contains(&password), "{package}");
}

fn a_certificate_is_explained_and_trusted_only_on_request(server: Server) {
    let (db, folder) = (Database::with(server, "CREATE TABLE t (id int)"), Folder::new());
    let mut screen = Screen::open(&folder, &format!("{}/{}?tls=verify", server.url(), db.name));
    screen.shows(&["Is this the right server?", "self-signed"]).press("<Enter>").shows(&["[Source]"]);
    screen.press("<Enter><Down*2><Enter>").shows(&["[Destination]"]);
    assert_eq!(screen.wizard.source().unwrap().options.get("tls"), Some("trust"));
}

fn editing_a_package_runs_no_command_for_its_password(server: Server) {
    let (db, password) = (Database::with(server, "CREATE TABLE t (id int)"), server.login().1);
    let folder = Folder::with("secret", &password);
    let reference = format!("${{command:touch {0}/ran; cat {0}/secret}}", folder.root().display());
    folder.run(&format!("copy '{}' t.csv --from 'password={reference}' --save p.toml", db.address())).succeeds();
    std::fs::remove_file(folder.path("ran")).unwrap();
    let mut screen = Screen::open(&folder, "");
    screen
        .press("<Down*2><Enter><Enter>")
        .shows(&["editing does not run"])
        .paste(&password)
        .press("<Enter>")
        .shows(&["[Columns]"]);
    screen.press("e<Clear>key<Enter><Enter*3>");
    assert!(folder.read("p.toml").contains(&reference) && folder.read("p.toml").contains("to = \"key\""));
    assert!(!folder.path("ran").exists());
}

#[cfg(unix)]
#[test]
#[ignore = "needs a server"]
fn a_command_and_the_plain_wizard_ask_for_the_password_and_do_not_echo_it() {
    let db = Database::with(Server::Postgres, "CREATE TABLE stock (id int)");
    let (folder, password) = (Folder::new(), db.server.login().1);
    for (line, then) in [("tables", "stock"), ("--plain", "Where should the rows go?")] {
        let mut pty = crate::support::pty::Pty::start(&folder, &format!("{line} {}", db.address()), &[]);
        pty.wait_for("Password").send("nonsense\r").wait_for("the login was refused").drain();
        pty.send(&format!("{password}\r")).wait_for(then);
        assert!(!String::from_utf8_lossy(&pty.written).contains(&password[..4]));
    }
    let mut pty = crate::support::pty::Pty::start(&folder, "--plain", &[]);
    pty.wait_for("What would you like to do?").send("\r").wait_for("Where do the rows come from?");
    pty.send(&format!("{}/{}\r", db.server.url(), db.name)).wait_for("> Connect").send("\r");
    pty.wait_for("Where should the rows go?");
    assert!(!String::from_utf8_lossy(&pty.written).contains(&password[..2]));
}
