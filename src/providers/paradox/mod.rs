//! Tables of Paradox 3 to 7, with their memo files.

mod fields;
mod header;
mod read;

use crate::connect::options::{ENCODING, FILE_COLUMN};
use crate::connect::{Capabilities, Endpoint, Provider, ProviderInfo, Source};
use crate::data::{Cancel, Problem, Result};

pub struct Paradox;

static INFO: ProviderInfo = ProviderInfo {
    id: "paradox",
    title: "Paradox",
    extensions: &["db"],
    capabilities: Capabilities::READ_ONLY,
    read_options: &[ENCODING, FILE_COLUMN],
    ..ProviderInfo::FILE
};

impl Provider for Paradox {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn recognizes(&self, head: &[u8]) -> bool {
        header::is_plausible(head)
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::ParadoxSource::open(&endpoint.location, cancel)?))
    }
}

fn damaged(what: impl std::fmt::Display) -> Problem {
    Problem::source(format!("the file is damaged, or is no Paradox table: {what}")).fix("Get another copy of it.")
}
