use std::fmt::{self, Display, Write};
use std::net::IpAddr;

use crate::data::{Problem, Result};

/// A database on a server, and who logs in. It has no place for a password, so it can be shown and saved.
/// An empty part is left to the provider's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub scheme: String,
    pub user: String,
    /// A name, an IP address, or the path of a Unix socket or its folder. Or else a list of `key=value` that says it all.
    pub host: String,
    pub instance: String,
    pub port: Option<u16>,
    pub database: String,
}

impl Address {
    /// The text is not repeated: in a URL that lacks its `@`, it is the password.
    pub fn parse_port(text: &str) -> Result<u16> {
        text.trim().parse().ok().filter(|port| *port > 0).ok_or_else(|| {
            Problem::usage("the port is not a number from 1 to 65535")
                .fix("A URL looks like scheme://user@host:port/database.")
        })
    }

    fn is_list(&self) -> bool {
        !self.is_socket() && self.host.contains('=')
    }

    pub fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// Whether what is sent to it stays on this machine.
    pub fn is_local(&self) -> bool {
        self.is_socket()
            || self.host.eq_ignore_ascii_case("localhost")
            || self.host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    pub fn with_database(&self, database: &str) -> Self {
        Self { database: database.to_owned(), ..self.clone() }
    }

    /// "loader@db1:1433", for the user whose password it is.
    pub fn login(&self) -> String {
        let url = self.with_database("").to_string();
        url.split_once("://").map_or(url.clone(), |(_, login)| login.to_owned())
    }

    /// "db1/Northwind"
    pub fn short(&self) -> String {
        let parts = [&self.host, &self.database]
            .into_iter()
            .filter(|part| !part.is_empty() && !part.starts_with('/') && !(self.is_list() && *part == &self.host));
        Some(parts.map(String::as_str).collect::<Vec<_>>().join("/"))
            .filter(|short| !short.is_empty())
            .unwrap_or_else(|| self.scheme.clone())
    }
}

struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '\0'..=' ' | '%' | '/' | '@' | ':' | '?' | '#' | ';' | '=' | '[' | ']' | ',' => {
                write!(f, "%{:02X}", c as u8)
            }
            _ => f.write_char(c),
        })
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_list() {
            return write!(f, "{}:{}", self.scheme, self.host);
        }
        write!(f, "{}://", self.scheme)?;
        if !self.user.is_empty() {
            write!(f, "{}@", Escaped(&self.user))?;
        }
        match self.host.parse() {
            Ok(IpAddr::V6(_)) => write!(f, "[{}]", self.host)?,
            _ => Escaped(&self.host).fmt(f)?,
        }
        if !self.instance.is_empty() {
            write!(f, "\\{}", Escaped(&self.instance))?;
        }
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))?;
        if self.database.is_empty() { Ok(()) } else { write!(f, "/{}", Escaped(&self.database)) }
    }
}
