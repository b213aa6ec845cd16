//! What the providers of files share: batches, files that are written whole, and several files as one source or destination.

mod columns;
mod concatenation;
mod filler;
mod folder;
mod groups;
mod sidecar;
mod spool;
mod whole;
mod within;

pub use columns::{DeclaredEncoding, describe_grid, find_encoding, name_columns};
pub use filler::Filler;
pub use sidecar::beside;
pub use spool::Spool;
pub use whole::{Composer, Document, Rows, WholeFile};
pub use within::copy_by_spool;

use crate::connect::{Endpoint, Session, Source};
use crate::data::{Cancel, Result};

/// Opens any endpoint. One of files may stand for several.
pub fn open(endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Source>> {
    if endpoint.is_database() || endpoint.location.address().is_some() {
        return endpoint.provider.open(endpoint, cancel);
    }
    Ok(Box::new(concatenation::Concatenation::open(endpoint, cancel)?))
}

/// Begins work on any endpoint. A folder or an archive gets a file for each table.
pub fn begin(endpoint: &Endpoint, cancel: &Cancel) -> Result<Box<dyn Session>> {
    if endpoint.holds_files() {
        return Ok(Box::new(folder::FolderSession::begin(endpoint, cancel)?));
    }
    endpoint.provider.begin(endpoint, cancel)
}
