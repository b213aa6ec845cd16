//! The options that servers share.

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

const fn flag(key: &'static str, label: &'static str, default: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec { key, label, kind: OptionKind::Flag, default, help }
}

pub const KEEP_IDENTITY: OptionSpec = flag(
    "keep_identity",
    "Identity insert",
    "true",
    "Store the source's values in an identity column. Otherwise the server numbers the rows.",
);

pub const CHECK_CONSTRAINTS: OptionSpec = flag(
    "check_constraints",
    "Check constraints",
    "true",
    "Hold the rows to foreign keys and checks. Without it the server no longer vouches for them.",
);

pub const FIRE_TRIGGERS: OptionSpec =
    flag("fire_triggers", "Fire triggers", "true", "Fire the table's triggers, as an INSERT would.");

pub const TABLE_LOCK: OptionSpec =
    flag("table_lock", "Table lock", "false", "Keep other writers out of the table until the run ends.");
