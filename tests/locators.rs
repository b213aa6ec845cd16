//! The ways of naming a server, and what becomes of a password, without a server.

use std::io::Read;
use std::net::{TcpListener, UdpSocket};
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use rowferry::connect::locator::masked;

use crate::support::Folder;

/// The address, and then each option.
fn understood(locator: &str) -> String {
    let (location, options) = rowferry::providers::registry().locate(locator, Path::new("")).unwrap();
    let mut options: Vec<String> = options.iter().map(|(key, value)| format!(" {key}={value}")).collect();
    options.sort();
    format!("{location}{}", options.concat())
}

#[test]
fn urls_and_connection_strings_mean_what_they_do_to_their_own_drivers() {
    for (locator, expected) in [
        (
            "postgresql://ann:p%40ss@db1:6432/shop?sslmode=require",
            "postgres://ann@db1:6432/shop password=p@ss tls=trust",
        ),
        ("postgres://ann:p@ss/w?rd@[::1]/shop", "postgres://ann@[::1]/shop password=p@ss/w?rd"),
        ("jdbc:postgresql://db1/shop?user=ann&ssl=true", "postgres://ann@db1/shop tls=verify"),
        ("host=db1 dbname='my shop' user=ann", "postgres://ann@db1/my shop"),
        ("mysql+pymysql://ann@db1/shop?charset=utf8mb4&ssl-mode=DISABLED", "mysql://ann@db1/shop tls=off"),
        ("mssql://sa@db1\\SALES/shop", "mssql://sa@db1\\SALES/shop"),
        ("sqlserver://sa@db1/SALES?database=shop", "mssql://sa@db1\\SALES/shop"),
        (
            "Server=tcp:db1,1444;Initial Catalog=shop;User ID=sa;Password=\"a;\"\"b\";TrustServerCertificate=True;Pooling=no",
            "mssql://sa@db1:1444/shop password=a;\"b tls=trust",
        ),
        (
            "Driver={ODBC Driver 18 for SQL Server};Server=db1\\SALES;Database=shop;UID=sa;PWD={a}};b};Encrypt=strict",
            "mssql://sa@db1\\SALES/shop password=a};b strict=true tls=verify",
        ),
        (
            "jdbc:sqlserver://db1:1444;databaseName=shop;integratedSecurity=true;loginTimeout=3",
            "mssql://db1:1444/shop auth=windows connect_timeout=3",
        ),
    ] {
        assert_eq!(understood(locator).replace("%20", " "), expected);
    }
}

#[test]
fn a_password_is_hidden_at_every_moment_of_typing_it() {
    let forms = ["postgres://ann:{}@db1:5432/shop", "mysql://db1/shop?password={}", "Server=db1;PWD={};Database=shop"];
    let check = |password: String| {
        for locator in forms.map(|form| form.replace("{}", &password)) {
            for (end, _) in locator.char_indices().chain([(locator.len(), ' ')]) {
                prop_assert!(!masked(&locator[..end]).contains(['X', 'Z', 'Ж']), "{}", masked(&locator[..end]));
            }
        }
        Ok(())
    };
    TestRunner::deterministic().run(&"[XZЖ][XZЖ0-9:#%! /]{0,9}", check).unwrap();
}

#[test]
fn a_faulty_command_line_or_package_does_not_repeat_the_password() {
    let package = "[connections.a]\nurl = 'postgres://ann:hunter2@localhost:1/shop'\n[connections.b]\n\
                   url = 'mysql://ann@localhost:1/shop'\npassword = 'hunter2'\n\
                   [[steps]]\nname = 'a'\ntask = 'copy'\nfrom = { connection = 'a' }\nto = { connection = 'b' }";
    let folder = Folder::with("p.toml", package);
    for command in [
        "check p.toml",
        "run p.toml",
        "tables postgres://ann:hunter2@localhost:port/shop",
        "tables oracle://ann:hunter2@localhost/shop",
        "tables 'Server=localhost;Password=\"hunter2'",
        "tables a b mysql://ann:hunter2@localhost/shop",
    ] {
        let ran = folder.run(command).exits(2);
        assert!(!ran.err.is_empty() && !(ran.out + &ran.err).contains("hunter2"), "{command}: {}", ran.err);
    }
}

#[test]
fn a_statement_at_which_mysql_would_commit_cannot_join_a_transaction() {
    let package = "[connections.a]\nurl = 'mysql://ann@localhost:1/shop'\n[[steps]]\nname = 'a'\ntask = 'sql'\n\
                   connection = 'a'\ntransaction = 'join'\nsql = 'CREATE VIEW v AS SELECT 1'";
    Folder::with("p.toml", package).run("check p.toml").exits(2).says(&["CREATE VIEW"]);
}

/// By MC-SQLR: the browser is asked on UDP port 1434, and names the instance's TCP port.
#[test]
fn a_named_instance_is_found_through_the_browser() {
    let (browser, instance) = (UdpSocket::bind("127.0.0.1:1434").unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let folder = Folder::new();
    let mut run = folder.command("tables 'mssql://sa:x@127.0.0.1\\SALES/shop?tls=trust'").spawn().unwrap();
    let mut request = [0; 64];
    let (length, client) = browser.recv_from(&mut request).unwrap();
    assert!(request[..length].starts_with(b"\x04SALES"));
    let text =
        format!("ServerName;DB1;InstanceName;SALES;IsClustered;No;tcp;{};;", instance.local_addr().unwrap().port());
    browser.send_to(&[&[5, text.len() as u8, 0], text.as_bytes()].concat(), client).unwrap();
    instance.accept().unwrap().0.read_exact(&mut request[..1]).unwrap();
    assert_eq!((request[0], run.wait().unwrap().code()), (0x12, Some(1)), "a PRELOGIN packet, and then a failure");
}
