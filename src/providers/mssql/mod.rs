//! SQL Server 2012 and later, Azure SQL and Babelfish, through tiberius.

mod catalog;
mod connect;
mod definitions;
mod errors;
mod link;
mod objects;
mod read;
mod settings;
#[cfg(test)]
mod tests;
mod types;
mod values;
mod write;

use crate::connect::locator::Pairs;
use crate::connect::options::{CREATE_DATABASE, KEEP_NULLS, PASSWORD, TLS};
use crate::connect::{OptionKind, OptionSpec, ProviderInfo};
use crate::data::Result;
use crate::server::objects::Objects;
use crate::server::options::{CA_FILE, CHECK_CONSTRAINTS, CONNECT_TIMEOUT, FIRE_TRIGGERS, KEEP_IDENTITY, TABLE_LOCK};
use crate::server::{CAPABILITIES, Driver, Failure, Link, Login, Violation, Wire};
use crate::sql::tokens::Lexicon;

pub struct SqlServer;

const LEXICON: Lexicon = Lexicon::Brackets;

const AUTH: OptionSpec = OptionSpec {
    key: "auth",
    label: "Login kind",
    kind: OptionKind::Choice(&[("sql", "SQL Server"), ("windows", "Windows"), ("token", "access token")]),
    default: "",
    help: "Unless given: windows for a user such as DOMAIN\\name, and otherwise sql. A token takes the password's place.",
};

const CERTIFICATE_NAME: OptionSpec = OptionSpec {
    key: "certificate_name",
    label: "Certificate name",
    kind: OptionKind::ANY_TEXT,
    default: "",
    help: "The name that the certificate is made out to, if that is not the host's.",
};

const STRICT: OptionSpec = OptionSpec {
    key: "strict",
    label: "Strict TLS",
    kind: OptionKind::Flag,
    default: "false",
    help: "Encrypt from the first byte (TDS 8.0), for a server that forces strict encryption.",
};

static INFO: ProviderInfo = ProviderInfo {
    id: "mssql",
    title: "SQL Server",
    table_noun: "table",
    extensions: &[],
    written_extensions: &[],
    schemes: &["mssql", "sqlserver"],
    address_parts: &["instance"],
    port: Some(1433),
    magic: &[],
    capabilities: CAPABILITIES,
    connect_options: &[PASSWORD, AUTH, TLS, CA_FILE, CERTIFICATE_NAME, STRICT, CONNECT_TIMEOUT],
    read_options: &[],
    write_options: &[CREATE_DATABASE, KEEP_IDENTITY, KEEP_NULLS, CHECK_CONSTRAINTS, FIRE_TRIGGERS, TABLE_LOCK],
};

impl Driver for SqlServer {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn objects(&self) -> &'static dyn Objects {
        &SqlServer
    }

    fn connection_string(&self, text: &str) -> Option<Result<Pairs>> {
        settings::connection_string(text)
    }

    fn translate(&self, settings: Pairs) -> Result<Pairs> {
        settings::translate(settings)
    }

    fn complete(&self, login: &mut Login) -> Result<()> {
        settings::complete(login);
        Ok(())
    }

    fn lobbies(&self) -> &'static [&'static str] {
        &["master", ""]
    }

    fn connect(&self, login: &Login, wire: Wire) -> Result<Box<dyn Link>, Failure> {
        Ok(Box::new(connect::connect(login, wire)?))
    }

    fn count_function(&self) -> &'static str {
        "count_big"
    }

    fn violation(&self, code: &str) -> Option<Violation> {
        match code {
            "2627" | "2601" => Some(Violation::Duplicate),
            "547" => Some(Violation::Constraint),
            _ => None,
        }
    }
}
