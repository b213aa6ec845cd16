//! A file that grows with each commit, and can be cut back to where an earlier commit left it.

use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;

/// Hashes what is written to it.
#[derive(Default)]
pub(super) struct Printer(pub XxHash3_64);

impl Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct GrowingFile {
    path: PathBuf,
    /// What has been written since the last save.
    waiting: BufWriter<File>,
    length: u64,
    printer: Printer,
}

impl GrowingFile {
    /// The file is replaced at the first save.
    pub fn new(path: &Path) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            waiting: BufWriter::new(tempfile::tempfile()?),
            length: 0,
            printer: Printer::default(),
        })
    }

    /// Nothing unless the file still starts as it did at that save.
    pub fn reopen(path: &Path, (length, print): (u64, u64)) -> Option<Self> {
        let mut growing = Self { length, ..Self::new(path).ok()? };
        io::copy(&mut File::open(path).ok()?.take(length), &mut growing.printer).ok()?;
        (growing.printer.0.finish() == print).then_some(growing)
    }

    /// Makes it durable, and gives its length and its fingerprint.
    pub fn save(&mut self) -> io::Result<(u64, u64)> {
        self.waiting.flush()?;
        let (waiting, mut file) =
            (self.waiting.get_mut(), File::options().create(true).truncate(false).write(true).open(&self.path)?);
        if waiting.stream_position()? > 0 || file.metadata()?.len() != self.length {
            file.set_len(self.length)?;
            file.seek(io::SeekFrom::End(0))?;
            waiting.rewind()?;
            io::copy(&mut BufReader::new(&*waiting), &mut self.printer)?;
            waiting.rewind()?;
            self.length += io::copy(waiting, &mut file)?;
            file.sync_data()?;
            waiting.set_len(0).and_then(|()| waiting.rewind())?;
        }
        Ok((self.length, self.printer.0.finish()))
    }
}

impl Write for GrowingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.waiting.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
