//! The integration tests, in one binary so that they link once. Those marked `ignore` need other programs, which
//! `tests/run` installs.

mod commands;
mod conformance;
mod independent;
mod modes;
mod packages;
mod properties;
mod queries;
mod repository;
mod support;
mod terminal;
mod traps;
mod wizard;
mod workflow;
