//! The integration tests, in one binary so that they link once. Those marked `ignore` need other programs, which
//! `tests/run` installs.

mod away;
mod commands;
mod conformance;
#[cfg(unix)]
mod databases;
mod independent;
mod interruptions;
mod limits;
mod locators;
mod modes;
mod packages;
mod properties;
mod queries;
mod repository;
#[cfg(unix)]
mod servers;
mod support;
mod terminal;
mod traps;
mod verify;
mod wizard;
mod workflow;
