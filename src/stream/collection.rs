//! Locations that stand for several files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::{Location, check_inflation};
use crate::data::{Cancel, Kind, Problem, Result, show};

const MOST_FILES: usize = 100_000;
pub(super) const WILDCARDS: [char; 3] = ['*', '?', '['];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    Glob,
    Folder,
    Archive,
}

fn unreadable(error: impl Into<io::Error>) -> Problem {
    Problem::io(Kind::Source, &error.into())
}

fn archive(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    let opened = ZipArchive::new(BufReader::new(File::open(path).map_err(unreadable)?));
    opened.map_err(|error| Problem::source(format!("it cannot be read as a zip file: {error}")))
}

/// What macOS and Office leave beside users' files is passed over.
pub fn is_shown(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && !name.starts_with("~$") && !path.starts_with("__MACOSX")
}

impl Location {
    pub fn collection(&self) -> Option<Collection> {
        let path = self.path()?;
        let text = path.to_string_lossy();
        if text.ends_with(std::path::is_separator) || path.is_dir() {
            Some(Collection::Folder)
        } else if text.contains(WILDCARDS) && !path.exists() {
            Some(Collection::Glob)
        } else {
            path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip")).then_some(Collection::Archive)
        }
    }

    /// Whether it is a folder or an archive, whose files may each be a table.
    pub fn holds_files(&self) -> bool {
        matches!(self.collection(), Some(Collection::Folder | Collection::Archive))
    }

    /// Its files in the order of their names. Those of an archive are as it names them.
    pub fn members(&self) -> Result<Vec<PathBuf>> {
        let Some((path, collection)) = self.path().zip(self.collection()) else { return Ok(Vec::new()) };
        let mut found: Vec<PathBuf> = match collection {
            Collection::Folder => {
                let entries = path.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unreadable)?;
                entries.into_iter().map(|entry| entry.path()).filter(|path| path.is_file()).collect()
            }
            Collection::Glob => {
                // The part that exists may have brackets in its name.
                let known = path.ancestors().find(|part| part.is_dir()).unwrap_or(Path::new(""));
                let rest = path.strip_prefix(known).unwrap_or(path);
                let pattern = Path::new(&glob::Pattern::escape(&known.to_string_lossy())).join(rest);
                let options = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
                let matches = glob::glob_with(&pattern.to_string_lossy(), options).map_err(|error| {
                    Problem::usage(format!("there is no such file, and it is no pattern: {}", error.msg))
                })?;
                let paths: Result<Vec<_>, _> = matches.take(2 * MOST_FILES).collect();
                paths.map_err(unreadable)?.into_iter().filter(|path| path.is_file()).collect()
            }
            Collection::Archive => {
                let mut archive = archive(path)?;
                let name = |at| archive.by_index_raw(at).ok().filter(|entry| entry.is_file())?.enclosed_name();
                (0..self::archive(path)?.len()).filter_map(name).collect()
            }
        };
        found.retain(|path| is_shown(path));
        found.sort();
        if found.len() > MOST_FILES {
            return Err(Problem::source(format!(
                "it has more than the limit of {} files",
                show::count(MOST_FILES as u64)
            )));
        }
        Ok(found)
    }
}

/// Unpacks every file, also those that are not shown, and nothing outside `folder`.
pub fn unpack(path: &Path, folder: &Path, cancel: &Cancel) -> Result<()> {
    let (mut archive, packed, mut unpacked) = (archive(path)?, path.metadata().map_err(unreadable)?.len(), 0);
    for at in 0..archive.len() {
        let mut entry =
            archive.by_index(at).map_err(|error| Problem::source(format!("it cannot be unpacked: {error}")))?;
        let Some(name) = entry.enclosed_name().filter(|_| entry.is_file()) else { continue };
        let target = folder.join(&name);
        let made = std::fs::create_dir_all(target.parent().unwrap_or(folder)).and_then(|()| File::create_new(&target));
        let mut file = made.map_err(|error| unreadable(error).about(name.display()))?;
        while let copied @ 1.. = io::copy(&mut (&mut entry).take(8 << 20), &mut file).map_err(unreadable)? {
            unpacked += copied;
            cancel.check().and_then(|()| check_inflation(packed, unpacked))?;
        }
    }
    Ok(())
}
