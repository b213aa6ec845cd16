//! The parameters of the usual URLs, and the `mysql` client's variables and option file:
//! <https://dev.mysql.com/doc/refman/8.4/en/option-files.html>

use std::collections::HashMap;

use crate::connect::locator::{Pairs, pair};
use crate::connect::options::TLS;
use crate::data::{Problem, Result};
use crate::server::Login;
use crate::server::options::CA_FILE;
use crate::stream::Address;

const SOCKETS: [&str; 3] = ["/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"];

pub fn translate(settings: Pairs) -> Result<Pairs> {
    let mut translated = Pairs::new();
    for (key, value) in settings {
        translated.push(match (key.as_str(), value.to_lowercase().as_str()) {
            ("socket" | "unixsocket", _) => pair("host", &value),
            ("sslca", _) => pair(CA_FILE.key, &value),
            ("sslmode", "disabled" | "disable") | ("usessl" | "ssl", "false") => pair(TLS.key, "off"),
            ("sslmode", "preferred") => pair(TLS.key, "prefer"),
            ("sslmode", "required" | "trust") => pair(TLS.key, "trust"),
            ("sslmode", mode) if mode.starts_with("verify") => pair(TLS.key, "verify"),
            ("usessl" | "ssl", "true") => pair(TLS.key, "verify"),
            ("sslmode", _) => {
                return Err(Problem::usage(
                    "ssl-mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY",
                ));
            }
            // These tell other drivers what rowferry always does.
            (
                "charset"
                | "characterencoding"
                | "useunicode"
                | "servertimezone"
                | "allowpublickeyretrieval"
                | "parsetime",
                _,
            ) => continue,
            _ => (key, value),
        });
    }
    Ok(translated)
}

fn option_file() -> HashMap<String, String> {
    let text =
        std::env::home_dir().and_then(|home| std::fs::read_to_string(home.join(".my.cnf")).ok()).unwrap_or_default();
    let (mut options, mut is_ours) = (HashMap::new(), false);
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if let Some(group) = line.strip_prefix('[') {
            is_ours = ["client]", "client-server]", "client-mariadb]", "mysql]"]
                .iter()
                .any(|ours| group.to_lowercase().starts_with(ours));
        } else if let Some((key, value)) = line.split_once('=').filter(|_| is_ours) {
            let value = value.trim();
            let quoted =
                ['"', '\''].into_iter().find_map(|quote| Some(value.strip_prefix(quote)?.rsplit_once(quote)?.0));
            let value = quoted.unwrap_or_else(|| value.split('#').next().unwrap_or_default().trim_end());
            options.extend([pair(key, &value.replace("\\\\", "\\"))]);
        }
    }
    options
}

pub fn complete(login: &mut Login) -> Result<()> {
    let (mut file, address) = (option_file(), &mut login.address);
    // What the file says of one server or user does not hold for another.
    let differs = |key: &str, given: &str| !given.is_empty() && file.get(key).is_some_and(|stated| stated != given);
    let is_for_here = file.get("host").is_none_or(|host| host == "localhost");
    let applies =
        address.host.is_empty() || (is_for_here && address.is_local()) || file.get("host") == Some(&address.host);
    if !applies {
        file.clear();
    } else if differs("user", &address.user) {
        file.remove("password");
    }
    let mut setting = |key: &str, variable: &str| file.remove(key).or_else(|| Login::variable(variable));
    let (host, socket) = (setting("host", "MYSQL_HOST"), setting("socket", "MYSQL_UNIX_PORT"));
    let port = setting("port", "MYSQL_TCP_PORT").map(|port| Address::parse_port(&port)).transpose()?;
    let password = setting("password", "MYSQL_PWD");
    Login::default_to(&mut address.host, host);
    // As with the mysql client, localhost with no port is the socket.
    if matches!(address.host.as_str(), "" | "localhost") && address.port.is_none() {
        let usual = || {
            SOCKETS.into_iter().find(|path| port.is_none() && std::path::Path::new(path).exists()).map(str::to_owned)
        };
        address.host = socket.or_else(usual).unwrap_or_default();
    }
    address.port = address.port.or(port);
    Login::default_to(&mut address.user, file.remove("user").or_else(Login::system_user));
    Login::default_to(&mut address.database, file.remove("database"));
    login.password = login.password.take().or(password.map(Into::into));
    if let Some(path) = file.remove("sslca").filter(|_| login.ca_file().is_none()) {
        login.options.set(CA_FILE.key, path);
    }
    Ok(())
}
