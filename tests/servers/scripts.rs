//! A script that rowferry writes makes the same rows on its server.

use crate::support::Folder;
use crate::support::server::{Database, Server, on_each_server};

const ROWS: &str = "id,\"a'b\"\"c`d\",price,day,at,ok,picture
1,\"'); DROP TABLE t; -- \\' é😀\n$(x) \"\"\",-19.90,0001-01-01,2024-03-09 14:30:00.123456,true,0x00275C
2,\"\",,,,,
";

fn script(dialect: &str) -> Folder {
    let folder = Folder::with("t.csv", ROWS);
    folder.run(&format!("copy t.csv t.sql --to dialect={dialect} --type picture=binary")).succeeds();
    folder
}

on_each_server!(every_value_arrives);

fn every_value_arrives(server: Server) {
    let folder = script(server.pick("postgres", "mysql", "mssql"));
    let database = Database::with(server, &folder.read("t.sql"));
    assert_eq!(folder.out(&format!("copy {} -", database.url)), ROWS);
}

#[test]
fn every_value_arrives_in_sqlite() {
    let folder = script("sqlite");
    folder.execute("t.db", &folder.read("t.sql"));
    assert_eq!(folder.out("copy t.db -"), ROWS);
    folder.run("copy t.sql -").exits(2).says(&["not read"]);
}
