use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Location;
use super::flusher::Flusher;
use crate::data::{Kind, Problem, Result, names, show};

/// Where bytes are written. A file is staged beside its target and appears by rename; dropping this removes it.
pub enum Output {
    Staged {
        file: NamedTempFile,
        target: PathBuf,
        replaces: bool,
        flusher: Flusher,
    },
    Stream(Box<dyn Write + Send>),
    /// Standard output on a screen, where control characters in data must not steer it.
    Screen,
}

fn staging_prefix(target: &Path) -> String {
    format!(".rowferry-{:08x}-", names::checksum(&target.file_name().unwrap_or_default().to_string_lossy()))
}

pub fn unwritable(error: impl Into<io::Error>) -> Problem {
    Problem::io(Kind::Destination, &error.into())
}

/// Opens a file for adding to. What has to be made, its folders too, is for this user's eyes only.
pub fn private_file(path: &Path) -> Result<File> {
    let (mut folder, mut file) = (fs::DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    let opened =
        folder.recursive(true).create(folder_of(path)).and_then(|()| file.create(true).append(true).open(path));
    opened.map_err(|error| unwritable(error).about(path.display()))
}

impl Output {
    pub fn create(location: &Location) -> Result<Self> {
        match location {
            Location::Standard if io::stdout().is_terminal() => Ok(Self::Screen),
            Location::Standard => Ok(Self::Stream(Box::new(io::stdout()))),
            Location::File(path) if location.is_stream() => {
                Ok(Self::Stream(Box::new(File::options().append(true).open(path).map_err(unwritable)?)))
            }
            Location::File(path) => Self::stage(path),
            Location::Server(_) => Err(Problem::destination("this is not a file")),
        }
    }

    /// Says what would keep a file from being written there, without writing.
    pub fn check(path: &Path) -> Result<()> {
        let folder = folder_of(path);
        if path.is_dir() {
            Err(Problem::destination("this is a folder").fix("Add a file name."))
        } else if !folder.is_dir() {
            Err(Problem::destination(format!("there is no folder {}", folder.display())).fix("Create it first."))
        } else if path.metadata().is_ok_and(|found| found.permissions().readonly()) {
            Err(Problem::destination("the file is read-only"))
        } else {
            Ok(())
        }
    }

    fn stage(path: &Path) -> Result<Self> {
        Self::check(path)?;
        // Through a link, the file that it names is replaced and the link stays.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = target.metadata().ok().map(|found| found.permissions());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(existing.clone().unwrap_or_else(|| std::os::unix::fs::PermissionsExt::from_mode(0o666)));
        let file = builder.prefix(&staging_prefix(&target)).suffix(".tmp").tempfile_in(folder_of(&target));
        let file = file.map_err(|error| unwritable(error.kind()))?;
        if let Some(permissions) = &existing {
            file.as_file().set_permissions(permissions.clone()).map_err(unwritable)?;
        }
        let flusher = Flusher::start(file.as_file()).map_err(unwritable)?;
        Ok(Self::Staged { file, target, replaces: existing.is_some(), flusher })
    }

    /// The staged file, for libraries that seek in it or open it by path.
    pub fn staged(&self) -> Option<&NamedTempFile> {
        if let Self::Staged { file, .. } = self { Some(file) } else { None }
    }

    /// Makes what was written durable, so that publishing has little left that can fail.
    pub fn sync(&mut self) -> Result<()> {
        let synced = match self {
            Self::Staged { file, flusher, .. } => flusher.stop().and_then(|()| file.as_file().sync_all()),
            stream => stream.flush(),
        };
        synced.map_err(unwritable)
    }

    pub fn publish(self) -> Result<()> {
        let Self::Staged { file, target, replaces, .. } = self else { return Ok(()) };
        // Others for this target are a killed run's, or those of one that began from what this is about to replace.
        let is_rival = |path: &PathBuf| {
            path.file_name().is_some_and(|name| {
                name.to_string_lossy().starts_with(&staging_prefix(&target)) && Some(name) != file.path().file_name()
            })
        };
        let beside = fs::read_dir(folder_of(&target)).into_iter().flatten().flatten().map(|entry| entry.path());
        if !file.path().exists() {
            return Err(Problem::destination("another run has written the file meanwhile")
                .fix("Look at it, and run this again if it is still needed."));
        }
        beside.filter(is_rival).for_each(|path| drop(fs::remove_file(path)));
        let renamed = if replaces { file.persist(&target) } else { file.persist_noclobber(&target) };
        renamed.map_err(|failure| unwritable(failure.error))?;
        // The rename has happened; a file system that cannot sync a folder must not turn it into a failure.
        let _ = File::open(folder_of(&target)).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Flushes, syncs and publishes.
    pub fn finish(buffered: io::BufWriter<Self>) -> Result<()> {
        let mut output = buffered.into_inner().map_err(|error| unwritable(error.into_error()))?;
        output.sync().and_then(|()| output.publish())
    }

    /// Whether a file is there that starts so, as an earlier one of the same kind does.
    pub fn starts_with(path: &Path, start: &str) -> bool {
        let mut head = vec![0; start.len()];
        File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == start.as_bytes()
    }

    /// Writes a small file in one step.
    pub fn save(path: &Path, content: &[u8]) -> Result<()> {
        let write = || {
            let mut output = Self::stage(path)?;
            output.write_all(content).map_err(unwritable)?;
            output.sync()?;
            output.publish()
        };
        write().map_err(|problem| problem.about(path.display()))
    }

    /// Starts with the bytes of the file that it will replace.
    pub fn keep_existing(&mut self) -> io::Result<()> {
        if let Self::Staged { file, target, .. } = self {
            io::copy(&mut fs::File::open(target)?, file.as_file_mut())?;
        }
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Staged { file, .. } => file.as_file_mut().write(bytes),
            Self::Stream(stream) => stream.write(bytes),
            Self::Screen => {
                let inert = |c| if matches!(c, '\n' | '\t') { c } else { show::symbol_for(c).unwrap_or(c) };
                let text: String = String::from_utf8_lossy(bytes).chars().map(inert).collect();
                io::stdout().write_all(text.as_bytes()).map(|()| bytes.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Staged { .. } => Ok(()),
            Self::Stream(stream) => stream.flush(),
            Self::Screen => io::stdout().flush(),
        }
    }
}
