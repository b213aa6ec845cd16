//! The providers, one folder each. This is the only list of them.

mod access;
mod dbase;
mod excel;
mod fixed;
mod html;
mod json;
mod mssql;
mod mysql;
mod odbc;
mod paradox;
mod parquet;
mod postgres;
mod script;
mod sqlite;
mod text;
mod xml;

/// For its fuzz target.
#[doc(hidden)]
pub use postgres::binary::Form as PostgresForm;

use crate::connect::{Provider, Registry};
use crate::server::ServerProvider;

static SERVERS: [ServerProvider; 3] =
    [ServerProvider(&mssql::SqlServer), ServerProvider(&postgres::Postgres), ServerProvider(&mysql::MySql)];

/// In the order in which the wizard offers them. Of two with one extension, the first has it unless the content says otherwise.
pub fn all() -> Vec<&'static dyn Provider> {
    let usual: [&dyn Provider; 3] = [&text::Text, &excel::Excel, &sqlite::Sqlite];
    let others: [&dyn Provider; 11] = [
        &odbc::Odbc,
        &fixed::Fixed,
        &json::DOCUMENT,
        &json::LINES,
        &xml::Xml,
        &html::Html,
        &parquet::Parquet,
        &dbase::Dbase,
        &access::Access,
        &paradox::Paradox,
        &script::Script,
    ];
    usual.into_iter().chain(SERVERS.iter().map(|server| server as _)).chain(others).collect()
}

pub fn registry() -> Registry {
    Registry::new(all())
}
