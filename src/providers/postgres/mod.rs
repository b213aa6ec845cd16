//! PostgreSQL 12 and later, through tokio-postgres.

pub(super) mod binary;
mod catalog;
mod connect;
mod definitions;
mod errors;
mod line;
mod link;
mod objects;
mod read;
mod settings;
mod sharing;
#[cfg(test)]
mod tests;
mod types;
mod verbatim;
mod write;

use crate::connect::ProviderInfo;
use crate::connect::locator::Pairs;
use crate::connect::options::{CREATE_DATABASE, KEEP_NULLS, PASSWORD, TLS};
use crate::data::Result;
use crate::server::objects::Objects;
use crate::server::options::{CA_FILE, CHECK_CONSTRAINTS, CONNECT_TIMEOUT, FIRE_TRIGGERS, KEEP_IDENTITY, TABLE_LOCK};
use crate::server::{CAPABILITIES, Driver, Failure, Link, Login, Violation, Wire};
use crate::sql::tokens::Lexicon;

pub struct Postgres;

const LEXICON: Lexicon = Lexicon::DollarQuotes;

static INFO: ProviderInfo = ProviderInfo {
    id: "postgres",
    title: "PostgreSQL",
    table_noun: "table",
    extensions: &[],
    written_extensions: &[],
    schemes: &["postgres", "postgresql"],
    address_parts: &[],
    port: Some(5432),
    magic: &[],
    capabilities: CAPABILITIES,
    connect_options: &[PASSWORD, TLS, CA_FILE, CONNECT_TIMEOUT],
    read_options: &[],
    write_options: &[CREATE_DATABASE, KEEP_IDENTITY, KEEP_NULLS, CHECK_CONSTRAINTS, FIRE_TRIGGERS, TABLE_LOCK],
};

impl Driver for Postgres {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn objects(&self) -> &'static dyn Objects {
        &Postgres
    }

    fn connection_string(&self, text: &str) -> Option<Result<Pairs>> {
        settings::keyword_string(text)
    }

    fn translate(&self, settings: Pairs) -> Result<Pairs> {
        settings::translate(settings)
    }

    fn complete(&self, login: &mut Login) -> Result<()> {
        settings::complete(login)
    }

    fn lobbies(&self) -> &'static [&'static str] {
        &["postgres", "template1"]
    }

    fn connect(&self, login: &Login, wire: Wire) -> Result<Box<dyn Link>, Failure> {
        Ok(Box::new(connect::connect(login, wire)?))
    }

    fn violation(&self, code: &str) -> Option<Violation> {
        match code {
            "23505" => Some(Violation::Duplicate),
            "23503" | "23514" => Some(Violation::Constraint),
            _ => None,
        }
    }
}
