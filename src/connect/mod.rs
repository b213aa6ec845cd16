//! The contract between providers and everything else.

mod databases;
pub mod locator;
pub mod options;
mod provider;
mod registry;
mod saved;
mod secrets;
mod session;
mod source;

pub use databases::{Databases, Ground, Groundwork, Seized, Site, Snapshot, Undo};
pub use options::{OptionKind, OptionSpec, Options};
pub use provider::{Capabilities, Endpoint, Mode, NewScratch, Probe, Provider, ProviderInfo, Role};
pub use registry::Registry;
pub use saved::{Saved, SavedConnections, own_home};
pub use secrets::{Reference, Secrets};
pub use session::{Savepoint, Session, Target, Writer};
pub use source::{Deliver, Depth, Description, Finding, Flow, Punctuation, ReadSummary, Rows, Selection, Source};
