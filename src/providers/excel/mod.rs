//! Workbooks: xlsx, xls, xlsb and ods are read with calamine, and xlsx is written as a stream.

mod cells;
mod kept_rows;
mod parts;
mod range;
mod read;
mod session;
mod sheet;
mod styles;
mod workbook;
mod xml;

use crate::connect::options::{
    DATE_ORDER, DECIMAL_MARK, FILE_COLUMN, HEADER, HEADER_ROWS, KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_LAST, SKIP_ROWS,
};
use crate::connect::{Capabilities, Endpoint, Mode, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Result};
use crate::stream::Input;

pub struct Excel;

static INFO: ProviderInfo = ProviderInfo {
    id: "excel",
    title: "Excel",
    table_noun: "sheet",
    extensions: &["xlsx", "xls", "xlsb", "xlsm", "ods"],
    written_extensions: &["xlsx"],
    schemes: &[],
    address_parts: &[],
    port: None,
    magic: &[workbook::ZIP_MAGIC, workbook::COMPOUND_MAGIC],
    capabilities: Capabilities {
        many_tables: true,
        typed: true,
        modes: &[Mode::Create, Mode::Append, Mode::Truncate, Mode::Replace],
        most_rows: Some(sheet::MOST_ROWS),
        single_writer: false,
        fallback: false,
    },
    connect_options: &[],
    read_options: &[
        range::RANGE,
        HEADER,
        SKIP_ROWS,
        DECIMAL_MARK,
        DATE_ORDER,
        NULL_TEXT,
        KEEP_EMPTY_ROWS,
        HEADER_ROWS,
        SKIP_LAST,
        FILE_COLUMN,
    ],
    write_options: &[HEADER],
};

const LONGEST_SHEET_NAME: usize = 31;

impl Provider for Excel {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::ExcelSource::new(workbook::Workbook::open(&Input::unpacked(&endpoint.location, cancel)?)?)))
    }

    fn begin(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Session>> {
        Ok(Box::new(session::ExcelSession::begin(endpoint, cancel)?))
    }

    fn table_name(&self, wanted: &str) -> String {
        let mut units = 0;
        let allowed = wanted.chars().map(|c| if c.is_control() || "[]:*?/\\".contains(c) { '_' } else { c });
        let fitting = allowed.take_while(|c| {
            units += c.len_utf16();
            units <= LONGEST_SHEET_NAME
        });
        match fitting.collect::<String>().trim_matches('\'') {
            "" => "Sheet1".to_owned(),
            // Excel keeps this name for its own change log.
            reserved if reserved.eq_ignore_ascii_case("History") => format!("{reserved}_"),
            name => name.to_owned(),
        }
    }
}
