//! MySQL 8 and MariaDB 10.3 and later, through mysql_async.

mod catalog;
mod connection;
mod definitions;
mod link;
mod objects;
mod read;
mod script;
mod settings;
mod staging;
mod types;
mod write;

use crate::connect::ProviderInfo;
use crate::connect::locator::Pairs;
use crate::connect::options::{CREATE_DATABASE, KEEP_NULLS, PASSWORD, TLS};
use crate::data::Result;
use crate::server::objects::Objects;
use crate::server::options::{CA_FILE, CHECK_CONSTRAINTS, CONNECT_TIMEOUT, KEEP_IDENTITY, TABLE_LOCK};
use crate::server::{CAPABILITIES, Driver, Failure, Link, Login, Violation, Wire};
use crate::sql::tokens::Lexicon;

pub struct MySql;

const LEXICON: Lexicon = Lexicon::Backticks;

static INFO: ProviderInfo = ProviderInfo {
    id: "mysql",
    title: "MySQL, MariaDB",
    table_noun: "table",
    extensions: &[],
    written_extensions: &[],
    schemes: &["mysql", "mariadb"],
    address_parts: &[],
    port: Some(3306),
    magic: &[],
    capabilities: CAPABILITIES,
    connect_options: &[PASSWORD, TLS, CA_FILE, CONNECT_TIMEOUT],
    read_options: &[],
    write_options: &[CREATE_DATABASE, KEEP_IDENTITY, KEEP_NULLS, CHECK_CONSTRAINTS, TABLE_LOCK],
};

impl Driver for MySql {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn objects(&self) -> &'static dyn Objects {
        &MySql
    }

    fn translate(&self, settings: Pairs) -> Result<Pairs> {
        settings::translate(settings)
    }

    fn complete(&self, login: &mut Login) -> Result<()> {
        settings::complete(login)
    }

    fn lobbies(&self) -> &'static [&'static str] {
        &[""]
    }

    fn connect(&self, login: &Login, wire: Wire) -> Result<Box<dyn Link>, Failure> {
        Ok(Box::new(link::MySqlLink::new(connection::Connection::open(login, wire)?, login)))
    }

    fn violation(&self, code: &str) -> Option<Violation> {
        match code {
            "1062" | "1586" => Some(Violation::Duplicate),
            "1452" | "1216" | "3819" | "4025" => Some(Violation::Constraint),
            _ => None,
        }
    }
}
