use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::time::Duration;

use flate2::read::MultiGzDecoder;

use super::Location;
use crate::data::{Cancel, Kind, Problem, Result};

/// A pipe can be read only once in a process, so what it held is kept for every later reader.
static SPOOLED: LazyLock<Mutex<HashMap<Location, Input>>> = LazyLock::new(Mutex::default);

/// An open file that any number of readers can go through, each from its own position.
#[derive(Clone)]
pub struct Input {
    file: Arc<Mutex<File>>,
    size: u64,
}

impl Input {
    pub fn open(location: &Location, cancel: &Cancel) -> Result<Self> {
        let opened = match location {
            _ if location.is_stream() => return Self::spool(location, cancel),
            Location::File(path) if path.is_dir() => return Err(Problem::source("this is a folder, not a file")),
            Location::File(path) => File::open(path).and_then(Self::from_file),
            _ => return Err(Problem::source("this is not a file")),
        };
        opened.map_err(|error| Problem::io(Kind::Source, &error))
    }

    fn from_file(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), file: Arc::new(Mutex::new(file)) })
    }

    fn spool(location: &Location, cancel: &Cancel) -> Result<Self> {
        let mut spooled = SPOOLED.lock().expect("spooling does not panic");
        if let Some(input) = spooled.get(location) {
            return Ok(input.clone());
        }
        let path = location.path().map(ToOwned::to_owned);
        let copy = move || {
            let mut file = tempfile::tempfile()?;
            match path {
                Some(path) => io::copy(&mut File::open(path)?, &mut file)?,
                None => io::copy(&mut io::stdin().lock(), &mut file)?,
            };
            Self::from_file(file)
        };
        // On a thread, since a read from a silent pipe cannot be cancelled.
        let (done, copied) = mpsc::channel();
        std::thread::spawn(move || done.send(copy()));
        loop {
            if let Ok(result) = copied.recv_timeout(Duration::from_millis(50)) {
                let input = result.map_err(|error| Problem::io(Kind::Source, &error))?;
                spooled.insert(location.clone(), input.clone());
                return Ok(input);
            }
            cancel.check()?;
        }
    }

    /// The first bytes as stored, by which formats are told apart.
    pub fn magic(&self) -> Vec<u8> {
        let mut head = Vec::new();
        // A file that cannot be read has no magic; the reader that follows reports why.
        let _ = self.raw().take(16).read_to_end(&mut head);
        head
    }

    /// A fingerprint of the bytes as stored.
    pub fn print(&self) -> Result<u64> {
        let mut printer = super::growing::Printer::default();
        let copied = io::copy(&mut io::BufReader::with_capacity(1 << 18, self.raw()), &mut printer);
        copied.map(|_| std::hash::Hasher::finish(&printer.0)).map_err(|error| Problem::io(Kind::Source, &error))
    }

    pub fn is_gzip(&self) -> bool {
        self.magic().starts_with(&[0x1f, 0x8b])
    }

    pub fn raw(&self) -> InputReader {
        InputReader { input: self.clone(), position: 0 }
    }

    /// The bytes, decompressed if they are gzip.
    pub fn content(&self) -> Content {
        if self.is_gzip() {
            Content::Gzip(Box::new(MultiGzDecoder::new(self.raw())), 0)
        } else {
            Content::Plain(self.raw())
        }
    }
}

pub struct InputReader {
    input: Input,
    position: u64,
}

impl Read for InputReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.input.file.lock().expect("reading does not panic");
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for InputReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.input.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub enum Content {
    Plain(InputReader),
    /// With the bytes that it has given.
    Gzip(Box<MultiGzDecoder<InputReader>>, u64),
}

impl Content {
    /// How much of the stored file has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let raw = match self {
            Self::Plain(raw) => raw,
            Self::Gzip(decoder, _) => decoder.get_ref(),
        };
        raw.position as f64 / raw.input.size.max(1) as f64
    }

    /// Appends up to `limit` bytes. Fewer means the end.
    pub fn append(&mut self, buffer: &mut Vec<u8>, limit: usize) -> Result<usize> {
        let reader: &mut dyn Read = match self {
            Self::Plain(raw) => raw,
            Self::Gzip(decoder, unpacked) => {
                super::check_inflation(decoder.get_ref().position, *unpacked)?;
                *unpacked += limit as u64;
                decoder
            }
        };
        buffer.reserve(limit);
        reader.take(limit as u64).read_to_end(buffer).map_err(|error| {
            Problem::source(format!("the file cannot be read to its end: {}", Problem::io(Kind::Source, &error)))
        })
    }
}
