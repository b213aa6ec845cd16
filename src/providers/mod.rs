//! The providers, one folder each. This is the only list of them.

mod excel;
mod mssql;
mod mysql;
mod postgres;
mod sqlite;
mod text;

/// For its fuzz target.
#[doc(hidden)]
pub use postgres::binary::Form as PostgresForm;

use crate::connect::{Provider, Registry};
use crate::server::ServerProvider;

static SERVERS: [ServerProvider; 3] =
    [ServerProvider(&mssql::SqlServer), ServerProvider(&postgres::Postgres), ServerProvider(&mysql::MySql)];

pub fn all() -> Vec<&'static dyn Provider> {
    let files: [&dyn Provider; 3] = [&text::Text, &excel::Excel, &sqlite::Sqlite];
    files.into_iter().chain(SERVERS.iter().map(|server| server as _)).collect()
}

pub fn registry() -> Registry {
    Registry::new(all())
}
