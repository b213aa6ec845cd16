//! Text whose fields have fixed places in each line.

mod breaks;
mod read;
mod write;

use crate::connect::options::{
    DATE_ORDER, DECIMAL_MARK, ENCODING, FILE_COLUMN, HEADER, HEADER_ROWS, KEEP_EMPTY_ROWS, LINE_END, NULL_TEXT,
    SKIP_LAST, SKIP_ROWS, flag,
};
use crate::connect::{Capabilities, Endpoint, OptionKind, OptionSpec, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Result};
use crate::files::WholeFile;
use crate::stream::Input;

pub struct Fixed;

const FIELDS: OptionSpec = OptionSpec {
    key: "fields",
    label: "Fields",
    kind: OptionKind::Spans,
    default: "",
    help: "Each field's first and last character, as in 1-18,19-28. A last one such as 29- takes the rest of the line.",
};

const RAGGED: OptionSpec = flag("ragged", "Ragged right", "false", "Leave out the spaces at the end of each line.");

static INFO: ProviderInfo = ProviderInfo {
    id: "fixed",
    title: "Fixed width",
    extensions: &["prn", "fwf"],
    written_extensions: &["prn", "fwf"],
    capabilities: Capabilities { typed: false, ..Capabilities::WHOLE_FILE },
    read_options: &[
        FIELDS,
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
    write_options: &[FIELDS, HEADER, RAGGED, ENCODING, LINE_END],
    ..ProviderInfo::FILE
};

impl Provider for Fixed {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::FixedSource::new(Input::open(&endpoint.location, cancel)?, endpoint.location.stem())))
    }

    fn begin(&self, endpoint: &Endpoint, _: &Cancel) -> Result<Box<dyn Session>> {
        Ok(WholeFile::begin(endpoint, write::FixedComposer::new(&endpoint.options)?))
    }
}
