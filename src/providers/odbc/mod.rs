//! Any database that has an ODBC driver. Its locators are always understood, and reached only with the feature `odbc`.

mod dialect;
#[cfg(feature = "odbc")]
mod driver;

use crate::connect::locator::{self, Pairs, pair};
use crate::connect::options::{PASSWORD, flag};
use crate::connect::{Capabilities, Endpoint, Mode, OptionSpec, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Problem, Result};
use crate::sql::Dialect;

pub struct Odbc;

const ROW_BY_ROW: OptionSpec = flag(
    "row_by_row",
    "Row by row",
    "false",
    "Fetch each value by itself, for a driver that understates their lengths.",
);

static INFO: ProviderInfo = ProviderInfo {
    id: "odbc",
    title: "ODBC",
    table_noun: "table",
    schemes: &["odbc"],
    capabilities: Capabilities {
        many_tables: true,
        modes: &[Mode::Create, Mode::Append, Mode::Truncate, Mode::Replace],
        ..Capabilities::WHOLE_FILE
    },
    connect_options: &[PASSWORD],
    read_options: &[ROW_BY_ROW],
    ..ProviderInfo::FILE
};

fn attribute(key: &str, value: &str) -> String {
    let needs_braces = value.contains([';', '{', '}']) || value.trim() != value;
    if needs_braces { format!("{key}={{{}}}", value.replace('}', "}}")) } else { format!("{key}={value}") }
}

/// The attributes without the password are the address's host, and one of them is its name in messages.
fn settings(attributes: Pairs) -> Result<Pairs> {
    let is_among = |key: &str, known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(key));
    let (passwords, rest): (Pairs, Pairs) =
        attributes.into_iter().partition(|(key, _)| is_among(key, &["pwd", "password"]));
    let is_secret = |key: &&String| {
        ["pwd", "password", "passphrase", "token", "secret"].iter().any(|word| key.to_lowercase().contains(word))
    };
    if let Some(key) = rest.iter().map(|(key, _)| key).find(is_secret) {
        return Err(Problem::usage(format!(
            "{key} looks like a secret, and only PWD is kept out of packages and messages"
        ))
        .fix("Put it in the data source's own settings."));
    }
    let value = |keys: &[&str]| rest.iter().find(|(key, _)| is_among(key, keys)).map(|(_, value)| value.as_str());
    let name = value(&["dsn"]).or(value(&["database", "dbq"])).or(value(&["driver", "filedsn"])).ok_or_else(|| {
        Problem::usage("it names no data source and no driver")
            .fix("Write odbc:DSN=NAME or odbc:Driver=NAME;… with the driver's own attributes.")
    })?;
    let host = Vec::from_iter(rest.iter().map(|(key, value)| attribute(key, value))).join(";");
    let own = [pair("host", &host), pair("database", name.rsplit(['/', '\\']).next().unwrap_or(name))];
    Ok(own.into_iter().chain(passwords.iter().map(|(_, password)| pair("password", password))).collect())
}

#[cfg(not(feature = "odbc"))]
fn not_built<T>() -> Result<T> {
    Err(Problem::usage("this rowferry was built without ODBC")
        .fix("Install it with --features odbc. On Unix that needs unixODBC and its headers."))
}

impl Provider for Odbc {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn dialect(&self) -> Option<&'static dyn Dialect> {
        Some(&dialect::OdbcDialect)
    }

    fn connection_string(&self, text: &str) -> Option<Result<Pairs>> {
        let rest = text.trim().split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case(INFO.id))?.1;
        Some(match rest {
            _ if rest.starts_with("//") => Err(Problem::usage("ODBC has no URL").fix("Write odbc:DSN=NAME;UID=USER.")),
            _ if rest.contains('=') => locator::attributes(rest).and_then(settings),
            name => settings(Vec::from_iter((!name.is_empty()).then(|| ("DSN".to_owned(), name.to_owned())))),
        })
    }

    fn open(&self, _endpoint: &Endpoint, _cancel: &Cancel) -> Result<Box<dyn Source>> {
        cfg_select! {
            feature = "odbc" => Ok(Box::new(driver::Link::open(_endpoint, _cancel)?)),
            _ => not_built(),
        }
    }

    fn begin(&self, _endpoint: &Endpoint, _cancel: &Cancel) -> Result<Box<dyn Session>> {
        cfg_select! {
            feature = "odbc" => Ok(Box::new(driver::OdbcSession::begin(_endpoint, _cancel)?)),
            _ => not_built(),
        }
    }
}
