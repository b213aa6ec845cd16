//! Apache Parquet, by the library's readers and writers of single columns.

mod leaves;
mod nested;
mod read;
mod write;

use crate::connect::options::{FILE_COLUMN, flag};
use crate::connect::{Endpoint, OptionKind, OptionSpec, Options, Provider, ProviderInfo, Session, Source};
use crate::data::{Cancel, Problem, Result};
use crate::files::WholeFile;
use crate::sql::{Offsets, Traits};
use crate::stream::Input;

pub struct Parquet;

const BINARY_AS_TEXT: OptionSpec = flag(
    "binary_as_text",
    "Binary as text",
    "false",
    "Take bytes with no stated meaning for UTF-8, as older writers meant them.",
);

const COMPRESSION: OptionSpec = OptionSpec {
    key: "compression",
    label: "Compression",
    kind: OptionKind::Choice(&[("snappy", "snappy"), ("zstd", "zstd"), ("gzip", "gzip"), ("none", "none")]),
    default: "snappy",
    help: "How its pages are compressed.",
};

static INFO: ProviderInfo = ProviderInfo {
    id: "parquet",
    title: "Parquet",
    extensions: &["parquet", "pq"],
    written_extensions: &["parquet", "pq"],
    magic: &[b"PAR1\x15"],
    read_options: &[BINARY_AS_TEXT, FILE_COLUMN],
    write_options: &[COMPRESSION],
    ..ProviderInfo::FILE
};

impl Provider for Parquet {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    /// It has nanoseconds too, but only for the years 1677 to 2262, so they have to be asked for.
    fn traits(&self, _: &Options) -> &'static Traits {
        &Traits { second_digits: 6, offsets: Offsets::Utc, ..Traits::UNLIMITED }
    }

    fn open(&self, endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
        Ok(Box::new(read::ParquetSource::open(Input::unpacked(&endpoint.location, cancel)?, endpoint.location.stem())?))
    }

    fn begin(&self, endpoint: &Endpoint, _: &Cancel) -> Result<Box<dyn Session>> {
        Ok(WholeFile::begin(endpoint, write::ParquetComposer::new(endpoint.options.text(&COMPRESSION))))
    }
}

fn damaged(what: impl std::fmt::Display) -> Problem {
    Problem::source(format!(
        "the file is damaged, or is not Parquet: {}",
        what.to_string().trim_start_matches("Parquet error: ")
    ))
    .fix("Get another copy of it.")
}

/// The day number of 1970-01-01, from which its dates count.
const EPOCH: i64 = 719_162;
