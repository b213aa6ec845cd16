use std::net::TcpListener;
use std::process::Command;

use crate::support::server::{Database, Server, on_each_server, variable};
use crate::support::{Folder, Ran};

on_each_server!(
    a_password_comes_from_a_variable_a_file_or_a_command_and_is_never_shown,
    a_saved_package_refers_to_the_password_and_says_where,
    a_saved_connection_stands_for_its_url,
    a_certificate_that_cannot_be_verified_is_refused_until_it_is_trusted,
    a_failure_to_connect_is_explained,
);

fn with_t(server: Server) -> Database {
    Database::with(server, "CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
}

fn ran(command: &mut Command) -> Ran {
    Ran::from(command.output().unwrap())
}

fn a_password_comes_from_a_variable_a_file_or_a_command_and_is_never_shown(server: Server) {
    let (db, password) = (with_t(server), server.login().1);
    let folder = Folder::with("secret", format!("{password}\n"));
    let tables =
        |options: &str| ran(folder.command(&format!("tables '{}' {options}", db.address())).env("SECRET", &password));
    for reference in ["${env:SECRET}", "${file:secret}", "${command:cat secret}"] {
        assert_eq!(tables(&format!("--from 'password={reference}'")).succeeds().out, "t\n");
    }
    tables("").exits(1).says(&["needs a password", "${env:NAME}"]);
    tables("--from 'password=${env:UNSET}'").exits(2).says(&["UNSET", "not set"]);
    let failed = tables("--from 'password=${command:cat secret; cat secret >&2; false}'").exits(2);
    let wrong = folder.run(&format!("copy {} - --json", db.url.replace(&password, "wr0ng"))).exits(2);
    let refused = folder
        .run(&format!("copy {} t.csv --json", db.url.replace(&password, "wr0ng")))
        .exits(1)
        .says(&["login was refused"]);
    let surplus = folder.run(&format!("tables t.csv {}", db.url)).exits(2);
    for Ran { out, err, .. } in [failed, wrong, refused, surplus] {
        assert!(![&password, "wr0ng"].iter().any(|secret| out.contains(secret) || err.contains(secret)), "{out}{err}");
    }
}

fn a_saved_package_refers_to_the_password_and_says_where(server: Server) {
    let (db, password, folder) = (with_t(server), server.login().1, Folder::new());
    let saved = folder.run(&format!("copy {} t.csv --mode replace --save p.toml --run", db.url)).succeeds();
    let name = saved.err.split("environment variable ").nth(1).and_then(|rest| rest.split('.').next()).unwrap();
    let package = folder.read("p.toml");
    assert!(package.contains(&format!("password = \"${{env:{name}}}\"")) && !package.contains(&password), "{package}");
    folder.run("check p.toml").succeeds();
    folder.run("run p.toml").exits(1).says(&[name, "not set"]);
    ran(folder.command("run p.toml").env(name, &password)).succeeds();
    assert_eq!(folder.read("t.csv"), "id\n1\n");
}

fn a_saved_connection_stands_for_its_url(server: Server) {
    let (db, password) = (with_t(server), server.login().1);
    let folder = Folder::with("secret", &password);
    folder.run(&format!("connections add typed {}", db.url)).succeeds().says(&["is not saved", "_PASSWORD"]);
    folder
        .run(&format!(
            "connections add shop '{}' --set 'password=${{file:secret}}' --set keep_nulls=false",
            db.address()
        ))
        .succeeds();
    assert!(!folder.read(".rowferry/connections.toml").contains(&password));
    assert_eq!(folder.out("connections"), "typed\nshop\n");
    assert!(folder.run("connections test shop").succeeds().says(&["Connected", "encrypted"]).out.contains(&db.name));
    assert_eq!(ran(folder.command("copy @shop -").current_dir(folder.path(".rowferry"))).succeeds().out, "id\n1\n");
    folder.run("connections remove shop").succeeds();
    folder.run("tables @shop").exits(2).says(&["no connection is saved as shop"]);
}

fn a_certificate_that_cannot_be_verified_is_refused_until_it_is_trusted(server: Server) {
    let (db, folder) = (with_t(server), Folder::new());
    folder.run(&format!("tables {} --from tls=verify", db.url)).exits(1).says(&[
        "certificate is self-signed",
        "ca_file",
        "tls=trust",
    ]);
    folder.run(&format!("tables {} --from tls=trust", db.url)).succeeds();
}

fn a_failure_to_connect_is_explained(server: Server) {
    let (folder, scheme) = (Folder::new(), server.login().0.scheme);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let tables =
        |port: u16| folder.run(&format!("tables '{scheme}://u:p@127.0.0.1:{port}/d?connect_timeout=1'")).exits(1);
    let port = silent.local_addr().unwrap().port();
    tables(port).says(&[&format!("port {port} of 127.0.0.1 did not answer within 1 s")]);
    drop(silent);
    tables(port).says(&["nothing is listening on port"]);
    let db = with_t(server);
    folder
        .run(&format!("tables {}", db.url.replace(&db.name, &format!("{}x", db.name))))
        .exits(1)
        .says(&["Did you mean rowferry_test"]);
}

/// These need the certificates and sockets of the servers that `tests/with-servers` starts.
mod throwaway {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn a_ca_file_verifies_the_certificate_and_its_name() {
        for db in [Server::Postgres, Server::MySql].map(with_t) {
            let test = |url: &str| {
                Folder::new()
                    .run(&format!("connections test {url} --set ca_file={}/ca.pem", variable("ROWFERRY_TEST_SERVERS")))
            };
            test(&db.url).succeeds().says(&["encrypted and verified"]);
            test(&db.url.replace("@localhost", "@127.0.0.1")).exits(1).says(&["not made out to 127.0.0.1"]);
        }
    }

    /// On Linux, 0.0.0.0 reaches the servers on loopback without being one of its addresses.
    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs a server"]
    fn any_other_host_is_verified_by_default() {
        for db in [Server::Postgres, Server::MySql].map(with_t) {
            Folder::new()
                .run(&format!("tables {}", db.url.replace("@localhost", "@0.0.0.0")))
                .exits(1)
                .says(&["certificate"]);
        }
    }

    #[test]
    #[ignore = "needs a server"]
    fn the_servers_own_variables_files_and_sockets_are_used() {
        use std::os::unix::fs::PermissionsExt;
        let ([postgres, mysql], folder, sockets) =
            ([Server::Postgres, Server::MySql].map(with_t), Folder::new(), variable("ROWFERRY_TEST_SERVERS"));
        let (address, password) = Server::Postgres.login();
        let (port, user) = (address.port.unwrap().to_string(), address.user);
        let variables = [("PGHOST", &sockets), ("PGPORT", &port), ("PGUSER", &user), ("PGDATABASE", &postgres.name)];
        ran(folder.command("connections test postgres://").envs(variables).env("PGPASSWORD", &password))
            .succeeds()
            .says(&["local socket"]);
        folder.write(".pgpass", format!("# none\nother:*:*:*:wrong\nlocalhost:{port}:*:{user}:{password}\n"));
        let tables =
            || folder.run(&format!("tables 'host=localhost port={port} user={user} dbname={}'", postgres.name));
        tables().exits(1).says(&["needs a password"]);
        std::fs::set_permissions(folder.path(".pgpass"), std::fs::Permissions::from_mode(0o600)).unwrap();
        assert_eq!(tables().succeeds().out, "t\n");

        folder.write(".my.cnf", format!("[mysqld]\nuser = mysql\n[client]\nuser = {user}\npassword = \"{password}\" # mine\nsocket={sockets}/mariadb.sock\n"));
        folder.run(&format!("connections test mysql:///{}", mysql.name)).succeeds().says(&["local socket"]);
    }
}
