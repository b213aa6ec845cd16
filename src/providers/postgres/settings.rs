//! libpq's parameters, variables and password file: <https://www.postgresql.org/docs/current/libpq-connect.html>

use std::path::{Path, PathBuf};

use crate::connect::locator::{Pairs, pair};
use crate::connect::options::TLS;
use crate::data::{Problem, Result};
use crate::server::Login;
use crate::server::options::{CA_FILE, CONNECT_TIMEOUT};
use crate::stream::Address;

const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// `host=db1 dbname=shop`
pub fn keyword_string(text: &str) -> Option<Result<Pairs>> {
    let words = shlex::split(text)?;
    let pairs: Pairs =
        words.iter().map(|word| word.split_once('=').map(|(key, value)| pair(key, value))).collect::<Option<_>>()?;
    let is_ours = pairs.iter().any(|(key, value)| matches!(key.as_str(), "host" | "dbname") && !value.contains(';'));
    (is_ours && (pairs.len() > 1 || pairs[0].0 == "dbname")).then_some(Ok(pairs))
}

fn tls_of(mode: &str) -> Result<&'static str> {
    match mode {
        "disable" | "false" => Ok("off"),
        "allow" | "prefer" => Ok("prefer"),
        "require" => Ok("trust"),
        "verify-ca" | "verify-full" | "true" => Ok("verify"),
        _ => Err(Problem::usage("sslmode must be disable, allow, prefer, require, verify-ca or verify-full")),
    }
}

pub fn translate(settings: Pairs) -> Result<Pairs> {
    // With a root certificate, libpq's `require` verifies.
    let has_authority = settings.iter().any(|(key, _)| key == "sslrootcert");
    let mut translated = Pairs::new();
    for (key, value) in settings {
        translated.push(match key.as_str() {
            "dbname" => pair("database", &value),
            "sslmode" if has_authority && value == "require" => pair(TLS.key, "verify"),
            "sslmode" | "ssl" => pair(TLS.key, tls_of(&value)?),
            "sslrootcert" if value == "system" => continue,
            "sslrootcert" => pair(CA_FILE.key, &value),
            "applicationname" | "channelbinding" | "clientencoding" => continue,
            _ => (key, value),
        });
    }
    Ok(translated)
}

pub fn complete(login: &mut Login) -> Result<()> {
    let address = &mut login.address;
    Login::default_to(&mut address.host, Login::variable("PGHOST"));
    Login::default_to(&mut address.user, Login::variable("PGUSER").or_else(Login::system_user));
    Login::default_to(&mut address.database, Login::variable("PGDATABASE").or(Some(address.user.clone())));
    let port =
        Login::variable("PGPORT").filter(|_| address.port.is_none()).map(|port| Address::parse_port(&port)).transpose();
    let port = address.port.or(port.map_err(|problem| problem.about("PGPORT"))?).unwrap_or(5432);
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    Login::default_to(&mut address.host, SOCKET_FOLDERS.into_iter().find(has_socket).map(str::to_owned));
    address.port = Some(port);
    let variables =
        [("sslmode", "PGSSLMODE"), ("sslrootcert", "PGSSLROOTCERT"), ("connecttimeout", "PGCONNECT_TIMEOUT")];
    let stated = variables.into_iter().filter_map(|(key, name)| Some(pair(key, &Login::variable(name)?))).collect();
    for (key, value) in translate(stated)? {
        let spec = [TLS, CA_FILE, CONNECT_TIMEOUT].into_iter().find(|spec| pair(spec.key, "").0 == key);
        if let Some(spec) = spec.filter(|spec| login.options.get(spec.key).is_none()) {
            login.options.set(spec.key, spec.accept(&value)?);
        }
    }
    if login.password.is_none() {
        login.password = Login::variable("PGPASSWORD").or_else(|| from_password_file(&login.address)).map(Into::into);
    }
    Ok(())
}

fn from_password_file(address: &Address) -> Option<String> {
    let usual = || match Login::variable("APPDATA").filter(|_| cfg!(windows)) {
        Some(folder) => Some(Path::new(&folder).join("postgresql/pgpass.conf")),
        None => Some(std::env::home_dir()?.join(".pgpass")),
    };
    let path = Login::variable("PGPASSFILE").map(PathBuf::from).or_else(usual)?;
    // libpq ignores a file that others can read.
    #[cfg(unix)]
    (std::os::unix::fs::MetadataExt::mode(&path.metadata().ok()?) & 0o077 == 0).then_some(())?;
    let is_usual = address.host.is_empty() || SOCKET_FOLDERS.contains(&address.host.as_str());
    let wanted = [
        if is_usual { "localhost" } else { &address.host },
        &address.port?.to_string(),
        &address.database,
        &address.user,
    ];
    let text = std::fs::read_to_string(path).ok()?;
    let mut lines = text.lines().filter(|line| !line.starts_with('#')).map(fields);
    let found = lines
        .find(|line| line.len() > 4 && line.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted));
    found.map(|mut line| line.swap_remove(4))
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut chars) = (Vec::new(), String::new(), line.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => field.extend(chars.next()),
            ':' => fields.push(std::mem::take(&mut field)),
            _ => field.push(c),
        }
    }
    fields.into_iter().chain([field]).collect()
}
