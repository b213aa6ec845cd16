use std::path::{Path, PathBuf};

use crate::data::names;

/// The file of the same name with this extension, in whatever letter case.
pub fn beside(table: &Path, extension: &str) -> Option<PathBuf> {
    let wanted = table.with_extension(extension).file_name()?.to_string_lossy().into_owned();
    let folder = std::path::absolute(table).ok()?.parent()?.read_dir().ok()?;
    let alike = folder.flatten().filter(|entry| names::same(&entry.file_name().to_string_lossy(), &wanted));
    alike.map(|entry| entry.path()).max_by_key(|path| path.file_stem() == table.file_stem())
}
