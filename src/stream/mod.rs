//! Opening, decompressing and decoding input, and writing files that appear whole or not at all.

mod address;
mod charset;
mod collection;
mod flusher;
mod growing;
mod inflation;
mod input;
mod lines;
mod output;
mod packing;
mod text;

pub use address::Address;
pub use charset::{Charset, Evidence};
pub use collection::{Collection, is_shown, unpack};
pub use growing::GrowingFile;
pub use inflation::check_inflation;
pub use input::{Input, InputReader};
pub use lines::TextReader;
pub use output::{Output, private_file, unwritable};
pub use packing::{Packed, Packing};
pub use text::TextStream;

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// Where a source or destination is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    File(PathBuf),
    /// Standard input or output.
    Standard,
    Server(Address),
}

impl Location {
    /// A path as it is typed, from the folder `base`.
    pub fn typed_path(text: &str, base: &Path) -> PathBuf {
        text.strip_prefix("~/")
            .zip(std::env::home_dir())
            .map_or_else(|| base.join(text), |(rest, home)| home.join(rest))
    }

    /// The same, so that it holds from any folder.
    pub fn absolute(text: &str, base: &Path) -> PathBuf {
        let path = Self::typed_path(text, base);
        std::path::absolute(&path).unwrap_or(path)
    }

    pub fn address(&self) -> Option<&Address> {
        if let Self::Server(address) = self { Some(address) } else { None }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The file's name without the ending of its compression.
    fn inner_name(&self) -> Option<&Path> {
        let path = self.path()?;
        let is_packed =
            self.packing().is_some() || path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
        Some(Path::new(if is_packed { path.file_stem()? } else { path.file_name()? }))
    }

    /// As its name says.
    pub fn packing(&self) -> Option<Packing> {
        Packing::of_extension(self.path()?.extension()?.to_str()?)
    }

    /// In lower case, and looking through `.gz` and the like.
    pub fn extension(&self) -> Option<String> {
        Some(self.inner_name()?.extension()?.to_string_lossy().to_lowercase())
    }

    /// What a table read from this file is called, or a file made from this database.
    pub fn stem(&self) -> String {
        if let Self::Server(address) = self {
            let name = if address.database.is_empty() { &address.scheme } else { &address.database };
            return name.replace(std::path::is_separator, "_");
        }
        let stem = self.inner_name().and_then(Path::file_stem).map_or("stdin".into(), |stem| stem.to_string_lossy());
        let of_folder = |folder: &Path| {
            let folder = std::path::absolute(Path::new(".").join(folder)).ok()?;
            let name = folder.canonicalize().unwrap_or(folder).file_name()?.to_string_lossy().into_owned();
            Some(name).filter(|name| !name.contains(collection::WILDCARDS))
        };
        let name = match self.path().zip(self.collection()) {
            Some((path, Collection::Folder)) => of_folder(path),
            Some((path, Collection::Glob)) => {
                let words = stem.split(collection::WILDCARDS).map(|part| part.rsplit(']').next().unwrap_or(part));
                let word = words.map(|word| word.trim_matches(['_', '-', '.', ' '])).find(|word| !word.is_empty());
                word.map(str::to_owned).or_else(|| of_folder(path.parent()?))
            }
            _ => Some(stem.into()),
        };
        name.unwrap_or("files".to_owned())
    }

    /// A pipe, a device or the standard streams: what is written there cannot be taken back.
    pub fn is_stream(&self) -> bool {
        match self {
            Self::File(path) => path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()),
            Self::Standard => true,
            Self::Server(_) => false,
        }
    }

    /// Whether a folder or a file with content is there. An empty file has nothing to lose.
    pub fn has_content(&self) -> bool {
        self.path()
            .and_then(|path| path.metadata().ok())
            .is_some_and(|found| found.is_dir() || (found.is_file() && found.len() > 0))
    }

    /// Whether both are one file, by any path or link, or would be once it is made.
    pub fn is_same(&self, other: &Self) -> bool {
        let planned = |path: &Path| {
            let path = std::path::absolute(path).ok()?;
            Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
        };
        match (self, other) {
            (Self::File(_), Self::File(_)) if self.is_stream() || other.is_stream() => false,
            (Self::File(a), Self::File(b)) => {
                a == b
                    || same_file::is_same_file(a, b)
                        .unwrap_or_else(|_| planned(a).is_some_and(|a| Some(a) == planned(b)))
            }
            (Self::Server(a), Self::Server(b)) => a == b,
            _ => false,
        }
    }

    /// As a user in the folder `here` would type it.
    pub fn typed_from(&self, here: &Path) -> String {
        let Some(path) = self.path() else { return self.to_string() };
        let text = self.keeping_its_end(path.strip_prefix(here).unwrap_or(path).to_string_lossy().into_owned());
        if text.starts_with(['-', '@']) || text.starts_with("~/") { format!("./{text}") } else { text }
    }

    /// Another spelling of its path, still with the separator at its end that alone marks a folder yet to be made.
    pub fn keeping_its_end(&self, spelling: String) -> String {
        let is_marked = |text: &str| text.ends_with(std::path::is_separator);
        match self.path().is_some_and(|path| is_marked(&path.to_string_lossy())) && !is_marked(&spelling) {
            true if spelling.is_empty() => "./".to_owned(),
            true => spelling + "/",
            false => spelling,
        }
    }

    /// The file's name alone, or the host and the database.
    pub fn short(&self) -> String {
        if let Self::Server(address) = self {
            return address.short();
        }
        self.path().and_then(Path::file_name).map_or_else(|| self.to_string(), |name| name.to_string_lossy().into())
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Standard => f.write_str("-"),
            Self::Server(address) => address.fmt(f),
        }
    }
}
