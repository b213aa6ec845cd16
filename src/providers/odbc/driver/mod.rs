//! A connection through the system's driver manager.

mod read;
mod session;
mod types;
mod write;

use std::collections::HashMap;

use odbc_api::{Connection, ConnectionOptions, Cursor};
use secrecy::ExposeSecret;
pub use session::OdbcSession;

use super::attribute;
use crate::catalog::name;
use crate::connect::{Endpoint, Secrets};
use crate::data::{Cancel, Kind, Problem, Remedy, Result};

const LOGIN_SECONDS: u32 = 15;

/// Otherwise PostgreSQL's driver rolls back by itself on an error, savepoints too, holds a whole result in memory, and
/// calls booleans text.
const FOR_POSTGRES: &str = "Protocol=7.4-0;UseDeclareFetch=1;Fetch=10000;BoolsAsChar=0";

pub struct Link {
    connection: Connection<'static>,
    quote: Option<char>,
    /// By the names that they are listed with, the tables' schemas and own names.
    places: HashMap<String, (String, String)>,
    /// In a session, what has been read is not rolled back.
    is_writing: bool,
    /// Its driver gives every blob of an array the first one's length, and says that times have no fractions.
    is_sqlite: bool,
    cancel: Cancel,
}

/// Errors of the classes 22 and 23 are about a row's values.
fn explain(error: odbc_api::Error, kind: Kind) -> Problem {
    let odbc_api::Error::Diagnostics { record, .. } = &error else { return Problem::new(kind, error) };
    let (state, text) = (record.state.as_str(), record.to_string());
    let mut words = text.split_once("Message: ").map_or(text.as_str(), |(_, words)| words);
    // Each layer puts its name in front.
    while let Some((_, rest)) = words.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        words = rest;
    }
    let words =
        words.trim_start_matches("ERROR: ").lines().next().unwrap_or_default().trim_end_matches([';', ' ', '\0']);
    let is_of_values = kind == Kind::Destination
        && (state.starts_with("22") || state.starts_with("23") || words.contains("constraint failed"));
    let problem = Problem::new(if is_of_values { Kind::Value } else { kind }, words).with_code(state);
    if state.starts_with("IM") || state == "01000" {
        problem.fix("odbcinst -q -s lists the data sources, and odbcinst -q -d the drivers.")
    } else {
        problem
    }
}

fn reading(error: odbc_api::Error) -> Problem {
    explain(error, Kind::Source)
}

fn writing(error: odbc_api::Error) -> Problem {
    explain(error, Kind::Destination)
}

/// A small result whole, with nothing for NULL.
fn texts(mut cursor: impl Cursor) -> Result<Vec<Vec<String>>, odbc_api::Error> {
    let (mut rows, width, mut bytes) = (Vec::new(), cursor.num_result_cols()?.cast_unsigned(), Vec::new());
    while let Some(mut row) = cursor.next_row()? {
        let text = |column| row.get_text(column, &mut bytes).map(|_| String::from_utf8_lossy(&bytes).into_owned());
        rows.push((1..=width).map(text).collect::<Result<_, _>>()?);
    }
    Ok(rows)
}

impl Link {
    pub fn open(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let address = endpoint.location.address().ok_or_else(|| Problem::usage("this is no ODBC locator"))?;
        let password = endpoint.secrets.password(address, endpoint.password_reference())?;
        let secret = password.as_ref().map(|password| password.expose_secret());
        let text = [address.host.clone()]
            .into_iter()
            .chain(secret.map(|secret| attribute("PWD", secret)))
            .collect::<Vec<_>>()
            .join(";");
        let options = ConnectionOptions { login_timeout_sec: Some(LOGIN_SECONDS), ..ConnectionOptions::default() };
        let connect = |text: &str| odbc_api::environment()?.connect_with_connection_string(text, options);
        let connection = connect(&text)
            .and_then(|first| match first.database_management_system_name().as_deref() {
                Ok("PostgreSQL") => connect(&format!("{text};{FOR_POSTGRES}")),
                _ => Ok(first),
            })
            .map_err(|error| {
                let problem = reading(error);
                // A driver may repeat what it was given.
                let message = secret
                    .filter(|secret| !secret.is_empty())
                    .map_or(problem.message.clone(), |secret| problem.message.replace(secret, "…"));
                let is_of_login = problem.code.as_deref().is_some_and(|state| state.starts_with("28"))
                    || message.contains("password");
                let problem = problem.reworded(message);
                if is_of_login { problem.mended_by(Remedy::Password(Secrets::key(address))) } else { problem }
            })?;
        // A source that has no transactions can still be read.
        let _ = connection.set_autocommit(false);
        let quote = connection.identifier_quote_char().map_err(reading)?;
        let is_sqlite = connection.database_management_system_name().is_ok_and(|name| name == "SQLite");
        Ok(Self { connection, quote, is_sqlite, places: HashMap::new(), is_writing: false, cancel: cancel.clone() })
    }

    fn quoted(&self, name: &str) -> Result<String> {
        match self.quote {
            Some(quote) => Ok(format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))),
            None if name.chars().all(|c| c.is_alphanumeric() || c == '_') => Ok(name.to_owned()),
            None => Err(Problem::usage(format!("the driver has no quotes, which {name} would need"))),
        }
    }

    /// The schema, if one is known, and the table's own name.
    fn place(&self, table: &str) -> (String, String) {
        let (schema, own) = name::split(table);
        self.places.get(table).cloned().unwrap_or((schema.unwrap_or_default(), own))
    }

    fn quoted_table(&self, table: &str) -> Result<String> {
        let (schema, own) = self.place(table);
        Ok(if schema.is_empty() {
            self.quoted(&own)?
        } else {
            format!("{}.{}", self.quoted(&schema)?, self.quoted(&own)?)
        })
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.connection.execute(sql, (), None).map(drop).map_err(writing)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Closing the connection ends the transaction anyway.
        let _ = self.connection.rollback();
    }
}
