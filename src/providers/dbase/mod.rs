//! Tables of dBase III and IV, Clipper, FoxPro and Visual FoxPro, with their memo files.

mod fields;
mod header;
mod memo;
mod read;
mod write;

use crate::connect::options::{ENCODING, FILE_COLUMN};
use crate::connect::{Endpoint, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Problem, Result};
use crate::files::WholeFile;
use crate::stream::Charset;

pub struct Dbase;

static INFO: ProviderInfo = ProviderInfo {
    id: "dbase",
    title: "dBase, FoxPro",
    extensions: &["dbf"],
    written_extensions: &["dbf"],
    read_options: &[ENCODING, FILE_COLUMN],
    write_options: &[ENCODING],
    ..ProviderInfo::FILE
};

impl Provider for Dbase {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn column_names(&self, wanted: Vec<String>) -> Vec<String> {
        write::field_names(wanted)
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::DbaseSource::open(&endpoint.location, cancel)?))
    }

    fn begin(&self, endpoint: &Endpoint, _: &Cancel) -> Result<Box<dyn Session>> {
        Ok(WholeFile::begin(endpoint, write::DbaseComposer::new(Charset::named(endpoint.options.text(&ENCODING))?)?))
    }
}

fn damaged(what: impl std::fmt::Display) -> Problem {
    Problem::source(format!("the file is damaged, or is no dBase table: {what}")).fix("Get another copy of it.")
}
