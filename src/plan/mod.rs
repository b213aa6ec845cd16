//! From a user's choices to a package, for the wizard and the command line alike. Plans are made
//! from facts without I/O, so the wizard can remake them on every key.

mod assess;
mod build;
mod choices;
mod command;
mod facts;
mod fixes;
mod glance;
mod rehearse;
mod reopen;
mod replay;
mod request;
mod revise;
mod table;
mod transfer;
mod unattended;
mod verify;

pub use assess::Verdict;
pub use build::Job;
pub use choices::{ColumnEdit, StepNames, TableChoice, parse_type};
pub use facts::{Existing, Inspection};
pub use fixes::{Fix, FixKind};
pub use glance::{Glance, GlanceColumn};
pub use rehearse::rehearse_package;
pub use reopen::Reopened;
pub use replay::{RejectedRow, RejectsFile};
pub use request::Request;
pub use table::{ColumnPlan, Ends, TablePlan};
pub use transfer::Transfer;
pub use unattended::{Planned, Unattended};
pub use verify::{Verification, Verified};
