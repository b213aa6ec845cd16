//! The tables of a web page.

mod read;
mod tables;
mod write;

use crate::connect::options::{
    DATE_ORDER, DECIMAL_MARK, ENCODING, FILE_COLUMN, HEADER, HEADER_ROWS, KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_LAST,
    SKIP_ROWS,
};
use crate::connect::{Capabilities, Endpoint, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Result};
use crate::files::WholeFile;
use crate::stream::Input;

pub struct Html;

static INFO: ProviderInfo = ProviderInfo {
    id: "html",
    title: "HTML",
    table_noun: "table",
    extensions: &["html", "htm"],
    written_extensions: &["html", "htm"],
    capabilities: Capabilities { many_tables: true, typed: false, ..Capabilities::WHOLE_FILE },
    read_options: &[
        HEADER,
        HEADER_ROWS,
        SKIP_ROWS,
        SKIP_LAST,
        ENCODING,
        DECIMAL_MARK,
        DATE_ORDER,
        NULL_TEXT,
        KEEP_EMPTY_ROWS,
        FILE_COLUMN,
    ],
    ..ProviderInfo::FILE
};

impl Provider for Html {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    /// Many a site's "Excel export" is a page called `.xls`.
    fn recognizes(&self, head: &[u8]) -> bool {
        let head = String::from_utf8_lossy(head).to_lowercase();
        head.trim_start_matches(['\u{feff}', ' ', '\r', '\n', '\t']).starts_with('<')
            && ["<!doctype html", "<html", "<table", "<meta", "<style"].iter().any(|tag| head.contains(tag))
            && (!head.contains("<?xml") || head.contains("<html"))
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::HtmlSource::new(Input::open(&endpoint.location, cancel)?, endpoint.location.stem(), cancel)))
    }

    fn begin(&self, endpoint: &Endpoint, _: &Cancel) -> Result<Box<dyn Session>> {
        Ok(WholeFile::begin(endpoint, write::HtmlComposer::new(endpoint.location.stem())))
    }
}
