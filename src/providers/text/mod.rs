//! Delimited text: CSV, TSV and the like, in files or on the standard streams.

mod delimiter;
mod detect;
mod options;
mod preset;
mod read;
mod session;
mod spell;
mod split;
mod write;

use crate::connect::options::{HEADER, SKIP_ROWS};
use crate::connect::{Capabilities, Endpoint, Mode, Options, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Result};
use crate::stream::Location;

pub struct Text;

const EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "tab", "psv"];

static INFO: ProviderInfo = ProviderInfo {
    id: "text",
    title: "Delimited text",
    table_noun: "file",
    extensions: EXTENSIONS,
    written_extensions: EXTENSIONS,
    schemes: &[],
    address_parts: &[],
    port: None,
    magic: &[],
    capabilities: Capabilities {
        many_tables: false,
        typed: false,
        modes: &[Mode::Create, Mode::Append, Mode::Truncate, Mode::Replace],
        most_rows: None,
        single_writer: false,
        fallback: true,
    },
    connect_options: &[],
    read_options: options::READ,
    write_options: options::WRITE,
};

impl Provider for Text {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn rejects_options(&self, original: Option<&Options>) -> Options {
        let plain = Options::from_iter([(options::DELIMITER.key, ","), (options::QUOTE.key, "\"")]);
        let own = [(options::ENCODING.key, "utf-8"), (HEADER.key, "true"), (SKIP_ROWS.key, "0")];
        original.unwrap_or(&plain).with(&own.into_iter().collect())
    }

    /// Numbers have to be such before they can be given the locale's decimal mark.
    fn wants_types(&self, options: &Options) -> bool {
        preset::is_for_excel(options)
    }

    fn implied(&self, location: &Location, key: &str) -> Option<&'static str> {
        options::delimiter_of(&location.extension()?).filter(|_| key == options::DELIMITER.key)
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::TextSource::open(endpoint, cancel)?))
    }

    fn begin(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Session>> {
        Ok(Box::new(session::TextSession::begin(endpoint, cancel)))
    }
}
