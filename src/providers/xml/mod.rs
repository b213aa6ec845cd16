//! XML in which an element repeats for each row.

mod names;
mod plan;
mod read;
mod rows;
mod tokens;
mod tree;
mod write;

use crate::connect::options::{DATE_ORDER, DECIMAL_MARK, ENCODING, FILE_COLUMN, NULL_TEXT, flag};
use crate::connect::{
    Capabilities, Endpoint, OptionKind, OptionSpec, Options, Provider, ProviderInfo, Session, Source,
};
use crate::data::{Cancel, Result};
use crate::files::WholeFile;
use crate::stream::Input;

pub struct Xml;

const ROW: OptionSpec = OptionSpec {
    key: "row",
    label: "Row element",
    kind: OptionKind::ANY_TEXT,
    default: "",
    help: "The element that is one row: its name, or a path such as orders/order.",
};

const SCHEMA: OptionSpec =
    flag("schema", "Schema", "false", "Start with an XML Schema of the tables, as a .NET DataSet does.");

static INFO: ProviderInfo = ProviderInfo {
    id: "xml",
    title: "XML",
    table_noun: "table",
    extensions: &["xml"],
    written_extensions: &["xml"],
    capabilities: Capabilities { many_tables: true, typed: false, ..Capabilities::WHOLE_FILE },
    read_options: &[ROW, ENCODING, DECIMAL_MARK, DATE_ORDER, NULL_TEXT, FILE_COLUMN],
    write_options: &[SCHEMA],
    ..ProviderInfo::FILE
};

impl Provider for Xml {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn wants_types(&self, options: &Options) -> bool {
        options.flag(&SCHEMA)
    }

    /// A workbook of Excel 2003 is XML too, but its rows are not a table's.
    fn recognizes(&self, head: &[u8]) -> bool {
        let head = String::from_utf8_lossy(head);
        head.trim_start_matches('\u{feff}').starts_with("<?xml")
            && !head.contains("mso-application")
            && !head.contains("<html")
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::XmlSource::new(Input::open(&endpoint.location, cancel)?, endpoint.location.stem(), cancel)))
    }

    fn begin(&self, endpoint: &Endpoint, _: &Cancel) -> Result<Box<dyn Session>> {
        Ok(WholeFile::begin(endpoint, write::XmlComposer::new(endpoint.options.flag(&SCHEMA))?))
    }
}
