//! Against real servers. The tests whose path has `mssql::` in it need the one that `ROWFERRY_TEST_MSSQL` names.

mod connecting;
mod faults;
mod long_loads;
mod modes;
#[cfg(feature = "odbc")]
mod odbc;
mod reading;
mod rules;
mod scripts;
mod types;
mod wizard;
