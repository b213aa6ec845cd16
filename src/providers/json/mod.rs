//! JSON and JSON Lines.

mod cursor;
mod keys;
mod layout;
mod read;
mod session;
mod write;

use crate::connect::options::{DATE_ORDER, DECIMAL_MARK, ENCODING, FILE_COLUMN, HEADER, flag};
use crate::connect::{Capabilities, Endpoint, Mode, OptionSpec, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Result};

pub struct Json(&'static ProviderInfo);

pub static DOCUMENT: Json = Json(&info("json", "JSON", &["json"], true));
pub static LINES: Json = Json(&info("jsonl", "JSON Lines", &["jsonl", "ndjson"], false));

const READ: &[OptionSpec] = &[
    ENCODING,
    OptionSpec { help: "Where the rows are arrays, whether the first holds the column names.", ..HEADER },
    DECIMAL_MARK,
    DATE_ORDER,
    LATE_KEYS,
    FILE_COLUMN,
];

const LATE_KEYS: OptionSpec =
    flag("late_keys", "Late keys", "false", "Look at all rows for keys, since the first ones do not have them all.");

const fn info(id: &'static str, title: &'static str, extensions: &'static [&str], many_tables: bool) -> ProviderInfo {
    ProviderInfo {
        id,
        title,
        table_noun: if many_tables { "table" } else { "file" },
        extensions,
        written_extensions: extensions,
        capabilities: Capabilities {
            many_tables,
            modes: &[Mode::Create, Mode::Append, Mode::Truncate, Mode::Replace],
            ..Capabilities::WHOLE_FILE
        },
        read_options: READ,
        ..ProviderInfo::FILE
    }
}

impl Provider for Json {
    fn info(&self) -> &'static ProviderInfo {
        self.0
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        let mut marks =
            head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).iter().filter(|byte| !byte.is_ascii_whitespace());
        matches!((marks.next(), marks.next()), (Some(b'['), Some(b'{')) | (Some(b'{'), Some(b'"')))
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::JsonSource::open(endpoint, cancel)?))
    }

    fn begin(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Session>> {
        Ok(Box::new(session::JsonSession::begin(endpoint, cancel)?))
    }
}
