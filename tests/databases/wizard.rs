//! The Copy Database wizard, by keyboard.

use super::Place;
use crate::support::Folder;
use crate::support::screen::Screen;
use crate::support::server::Server;

fn shop() -> (Place, Screen) {
    let place = Place::shop(None);
    let Place::File(folder) = &place else { unreachable!() };
    folder.execute("shop.db", "CREATE TABLE apart (n int)");
    let screen = Screen::open(folder, "");
    (place, screen)
}

fn folder(place: &Place) -> &Folder {
    let Place::File(folder) = place else { unreachable!() };
    folder
}

#[test]
fn enter_alone_copies_a_database_whole() {
    let (place, mut screen) = shop();
    screen.press("<Down><Enter><Enter><Enter>").shows(&["Which databases?", "copy → shop-copy.db (new)"]);
    insta::assert_snapshot!("objects", screen.press("<Enter>").text());
    insta::assert_snapshot!("review", screen.press("<Enter>").text().replace(rusqlite::version(), "x.xx.x"));
    screen.press("<Enter>").shows(&["Done", "✓ orders", "3 rows in", "Copied 3 tables, 1 view"]);
    assert_eq!(folder(&place).query("shop-copy.db", "SELECT goods FROM totals"), ["5"]);
}

#[test]
fn objects_are_chosen_with_what_they_need_and_saved_as_a_package() {
    let (place, mut screen) = shop();
    screen.press("<Down><Enter*4>a<Enter>").shows(&["nothing is chosen"]);
    screen.press("/totals<Enter> /<Esc>").shows(&["[+] customers", "needed by another", "[ ] apart"]);
    screen
        .press("os<Enter>")
        .shows(&["with no rows"])
        .press("<Enter>")
        .shows(&["--kind views --schema-only", "Not chosen: table apart"])
        .press("s<Enter>");
    let folder = folder(&place);
    folder.run("run shop.toml").succeeds();
    assert_eq!(
        folder
            .query(
                "shop-copy.db",
                "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%' ORDER BY 1"
            )
            .len(),
        3
    );
}

#[test]
fn overwriting_is_asked_for_and_a_move_is_confirmed_by_name() {
    let (place, mut screen) = shop();
    let folder = folder(&place);
    folder.execute("shop-copy.db", "CREATE TABLE mine (n int)");
    screen.press("<Down><Enter>shop.db<Enter><Enter>rm<Enter>").shows(&["move → shop-copy.db (exists"]);
    screen
        .press("<Enter><Enter>")
        .shows(&["It cannot run as it is", "holds 1 table"])
        .press("<Enter>")
        .shows(&["It is there already"]);
    screen.press("<End><Enter>").shows(&[
        "Will be destroyed",
        "loses everything that it holds: 1 table",
        "shop.db is dropped",
    ]);
    screen.press("<Enter>yes<Enter>").shows(&["Type shop.db to go ahead"]);
    assert_eq!(folder.files(), ["shop-copy.db", "shop.db"]);
    screen.press("<Clear>shop.db<Enter>").shows(&["Moved 3 tables"]);
    assert_eq!(folder.files(), ["shop-copy.db"]);
}

#[test]
fn the_first_wizard_copies_objects_into_a_database_that_stays() {
    let (place, _) = shop();
    let folder = folder(&place);
    folder.execute("there.db", "CREATE TABLE mine (n int)");
    let mut screen = Screen::open(folder, "shop.db there.db");
    screen
        .shows(&["o objects"])
        .press("o")
        .shows(&["Which objects?"])
        .press("<Esc>")
        .shows(&["What should be copied?"]);
    screen.press("o<Enter>").shows(&["--existing merge"]).press("<Enter>").shows(&["Done"]);
    assert_eq!(folder.query("there.db", "SELECT goods, (SELECT count(*) FROM mine) FROM totals"), ["5|0"]);
}

#[test]
#[ignore = "needs a server"]
fn a_servers_database_is_picked_renamed_and_copied_with_its_logins() {
    let (source, copied, folder) =
        (Place::shop(Some(Server::Postgres)), Place::unmade(Some(Server::Postgres)), Folder::new());
    let mut screen = Screen::open(&folder, "");
    screen
        .press("<Down><Enter>")
        .paste(&Server::Postgres.url())
        .press("<Enter>")
        .paste(&Server::Postgres.url())
        .press("<Enter>");
    screen.press("/").paste(source.name()).press("<Enter> <Enter>").shows(&["both a source and a destination"]);
    screen.press("r<Clear>").paste(copied.name()).press("<Enter>").shows(&["(new)"]);
    screen
        .press("<Enter><Enter>")
        .shows(&["Should logins and permissions be copied?"])
        .press("<Down><Enter>")
        .shows(&["--logins used", "one moment"]);
    screen.press("<Enter>").shows(&["Done"]);
    assert_eq!(copied.sql("SELECT goods FROM totals"), ["5"]);
}

#[test]
fn a_saved_package_is_reopened_and_only_what_changes_is_rewritten() {
    let (place, _) = shop();
    let folder = folder(&place);
    folder
        .run("copy-database shop.db b.db --exclude 'apa*' --exclude indexes:by_day --jobs 3 --save p.toml --run")
        .succeeds();
    let saved = format!("# Mine\n{}", folder.read("p.toml"));
    folder.write("p.toml", &saved);
    let open = || {
        let mut screen = Screen::open(folder, "");
        screen.press("<Down*2><Enter>p.toml<Enter>").shows(&["[Objects]", "[ ] apart", "[x] orders"]);
        screen
    };
    open().press("<Enter><Enter>");
    assert_eq!(folder.read("p.toml"), saved);
    open().press("/totals<Enter> <Enter><Enter>");
    let revised = folder.read("p.toml");
    assert!(revised.starts_with("# Mine") && revised.contains("jobs = 3"), "{revised}");
    std::fs::remove_file(folder.path("b.db")).unwrap();
    folder.run("run p.toml").succeeds();
    let made = folder.query("b.db", "SELECT name FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY 1");
    assert_eq!(made, ["'customers'", "'orders'"]);
}

#[test]
#[ignore = "needs a server"]
fn several_databases_get_a_file_each() {
    let (sources, folder) = ([Place::shop(Some(Server::Postgres)), Place::shop(Some(Server::Postgres))], Folder::new());
    let mut screen = Screen::open(&folder, "");
    screen.press("<Down><Enter>").paste(&Server::Postgres.url()).press("<Enter><Enter>");
    for source in &sources {
        screen
            .press("/")
            .paste(source.name())
            .press("<Enter> ")
            .shows(&[&format!("→ {}.db", source.name())])
            .press("/<Esc>");
    }
    screen.press("<Enter*3>").shows(&["Done"]);
    for source in &sources {
        assert_eq!(folder.query(&format!("{}.db", source.name()), "SELECT goods FROM totals"), ["5"]);
    }
}
