//! The options that servers share.

use crate::connect::options::flag;
pub use crate::connect::options::{FIRE_TRIGGERS, KEEP_IDENTITY};
use crate::connect::{OptionKind, OptionSpec};

pub const CA_FILE: OptionSpec = OptionSpec {
    key: "ca_file",
    label: "CA file",
    kind: OptionKind::Path,
    default: "",
    help: "A PEM file with the authority that signed the server's certificate, if this machine does not know it.",
};

pub const CONNECT_TIMEOUT: OptionSpec = OptionSpec {
    key: "connect_timeout",
    label: "Time-out",
    kind: OptionKind::Count,
    default: "15",
    help: "Seconds to wait for a connection; 0 waits for ever.",
};

pub const CHECK_CONSTRAINTS: OptionSpec = flag(
    "check_constraints",
    "Check constraints",
    "true",
    "Hold the rows to foreign keys and checks. Without it the server no longer vouches for them.",
);

pub const TABLE_LOCK: OptionSpec =
    flag("table_lock", "Table lock", "false", "Keep other writers out of the table until the run ends.");
