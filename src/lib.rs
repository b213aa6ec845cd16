//! Copies tables between files and databases.
//!
//! The modules are layers, and each uses only those before it here. `docs/architecture.md` describes them.

pub mod data;

pub mod catalog;

pub mod stream;

pub mod sql;

pub mod connect;

pub mod files;

pub mod server;

pub mod providers;

pub mod transform;

pub mod blueprint;

pub mod package;

pub mod store;

pub mod engine;

pub mod plan;

pub mod wizard;

pub mod worker;

pub mod tui;

pub mod prompt;

pub mod cli;
