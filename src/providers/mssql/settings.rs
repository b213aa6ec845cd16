//! ADO.NET, ODBC and JDBC connection strings, and sqlcmd's variables.

use super::{AUTH, CERTIFICATE_NAME, INFO, STRICT};
use crate::connect::locator::{self, Pairs, pair};
use crate::connect::options::TLS;
use crate::data::{Problem, Result};
use crate::server::Login;
use crate::server::options::{CA_FILE, CONNECT_TIMEOUT};

const SERVER_KEYS: [&str; 6] = ["server", "datasource", "address", "addr", "networkaddress", "servername"];

pub fn connection_string(text: &str) -> Option<Result<Pairs>> {
    let pairs = match locator::scheme(text) {
        // In JDBC's form the settings follow the server. In a URL, a semicolon can only be in the password.
        Some((_, rest)) => {
            let (server, settings) = rest.split_once(';').filter(|(server, _)| !server.contains(['@', '/']))?;
            let is_password =
                server.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err()) && !server.contains('[');
            (!is_password)
                .then(|| locator::semicolon_pairs(settings).map(|pairs| [locator::url_pairs(server), pairs].concat()))?
        }
        None => {
            let names_server = |part: &str| {
                part.split_once('=').is_some_and(|(key, _)| SERVER_KEYS.contains(&pair(key, "").0.as_str()))
            };
            (text.contains(';') && text.split(';').any(names_server)).then(|| locator::semicolon_pairs(text))?
        }
    };
    // Such strings carry settings for pools, retries and other drivers, which mean nothing here.
    let is_known = |(key, _): &(String, String)| {
        own_key(key).is_some()
            || SERVER_KEYS.contains(&key.as_str())
            || [
                "host",
                "port",
                "instance",
                "encrypt",
                "trustservercertificate",
                "integratedsecurity",
                "trustedconnection",
                "authentication",
                "accesstoken",
                "domain",
            ]
            .contains(&key.as_str())
    };
    Some(pairs.map(|pairs| pairs.into_iter().filter(is_known).collect()))
}

fn own_key(key: &str) -> Option<&'static str> {
    Some(match key {
        "database" | "databasename" | "initialcatalog" => "database",
        "user" | "userid" | "uid" | "username" => "user",
        "password" | "pwd" => "password",
        "instancename" => "instance",
        "portnumber" => "port",
        "connecttimeout" | "connectiontimeout" | "timeout" | "logintimeout" => CONNECT_TIMEOUT.key,
        "hostnameincertificate" => CERTIFICATE_NAME.key,
        "servercertificate" | "certificate" => CA_FILE.key,
        _ => return INFO.options(None).iter().map(|spec| spec.key).find(|own| pair(own, "").0 == key),
    })
}

/// `tcp:host\instance,port`
fn server(value: &str) -> Result<Pairs> {
    let lower = value.to_lowercase();
    if ["np:", "lpc:", "(localdb)", "\\\\"].iter().any(|start| lower.starts_with(start)) {
        return Err(Problem::usage("named pipes, shared memory and LocalDB cannot be used")
            .fix("Name the server's host, and turn TCP on."));
    }
    let value = if lower.starts_with("tcp:") { &value[4..] } else { value };
    let (server, port) = value.split_once(',').unwrap_or((value, ""));
    let (host, instance) = server.split_once('\\').unwrap_or((server, ""));
    let parts = [("host", host.trim().trim_matches(['[', ']'])), ("instance", instance.trim()), ("port", port.trim())];
    Ok(parts.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| pair(key, value)).collect())
}

pub fn translate(settings: Pairs) -> Result<Pairs> {
    let stated = |key: &str| settings.iter().rfind(|(known, _)| known == key).map(|(_, value)| value.to_lowercase());
    let is_on = |value: &str| matches!(value, "true" | "yes" | "sspi" | "1");
    let tls = match (stated("encrypt").as_deref(), stated("trustservercertificate").as_deref().map(is_on)) {
        (Some("disable"), _) => Some("off"),
        (Some("false" | "no" | "optional"), _) => Some("prefer"),
        (Some("strict"), _) => Some("verify"),
        (_, Some(true)) => Some("trust"),
        (None, None) => None,
        _ => Some("verify"),
    };
    let mut translated = Pairs::from_iter(tls.map(|tls| pair(TLS.key, tls)));
    // Go's drivers put the instance in the path when the database is a parameter.
    let mut path_is_instance = settings.iter().filter(|(key, _)| key == "database").count() > 1;
    for (key, value) in &settings {
        let lower = value.to_lowercase();
        match key.as_str() {
            "encrypt" if lower == "strict" => translated.push(pair(STRICT.key, "true")),
            "integratedsecurity" | "trustedconnection" if is_on(&lower) => translated.push(pair(AUTH.key, "windows")),
            "authentication" if !matches!(lower.replace(' ', "").as_str(), "sqlpassword" | "notspecified") => {
                return Err(Problem::usage("rowferry does not sign in to Entra ID itself")
                    .fix("Set auth=token, and a password such as ${command:az account get-access-token …}."));
            }
            "accesstoken" => translated.extend([pair(AUTH.key, "token"), pair("password", value)]),
            "encrypt"
            | "trustservercertificate"
            | "integratedsecurity"
            | "trustedconnection"
            | "authentication"
            | "domain"
            | "driver" => {}
            "database" if std::mem::take(&mut path_is_instance) => translated.push(pair("instance", value)),
            _ if SERVER_KEYS.contains(&key.as_str()) => translated.extend(server(value)?),
            _ => match (own_key(key), settings.iter().find(|(key, _)| key == "domain")) {
                (Some("user"), Some((_, domain))) => translated.push(pair("user", &format!("{domain}\\{value}"))),
                (own, _) => translated.push(pair(own.unwrap_or(key), value)),
            },
        }
    }
    Ok(translated)
}

pub fn complete(login: &mut Login) {
    let address = &mut login.address;
    if address.host == "." || address.host.eq_ignore_ascii_case("(local)") {
        address.host.clear();
    }
    Login::default_to(&mut address.user, Login::variable("SQLCMDUSER"));
    Login::default_to(&mut address.database, Login::variable("SQLCMDDBNAME"));
    login.password = login.password.take().or_else(|| Login::variable("SQLCMDPASSWORD").map(Into::into));
}
