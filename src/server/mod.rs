//! What all database servers have in common. A provider supplies a [`Driver`] with its type map and catalog queries, and
//! a [`Link`] that moves rows. The source, the session, the modes and the blame for a bad row are written here, once.

mod blame;
mod catalog;
mod databases;
mod filling;
mod foreign_keys;
mod link;
mod load;
mod loader;
mod login;
pub mod objects;
pub mod options;
mod provider;
mod session;
mod site;
mod source;
mod suspects;
pub mod tabbed;
mod trial;
mod uses;
mod wire;
mod writer;

pub use catalog::{Catalog, Field, Part, PartKind, Record, ServerTable};
pub use filling::Filling;
pub use foreign_keys::ForeignKey;
pub use link::{Driver, Link, Merge, Read, Shared, Staged, Switch, Violation, hidden_name, only_reads, savepoint_sql};
pub use load::Load;
pub use login::{Failure, Login, Tls};
pub use provider::{CAPABILITIES, ServerProvider};
pub use wire::{KEEPALIVE, Wire, lost};
