//! Against real servers. The tests whose path has `mssql::` in it need the one that `ROWFERRY_TEST_MSSQL` names.

mod connecting;
mod faults;
mod long_loads;
mod modes;
mod reading;
mod rules;
mod types;
mod wizard;
