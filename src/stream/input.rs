use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, LazyLock, Mutex, mpsc};
use std::time::Duration;

use flate2::read::MultiGzDecoder;

use super::{Location, Packing};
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
        let _ = self.raw().take(512).read_to_end(&mut head);
        head
    }

    /// A fingerprint of the bytes as stored.
    pub fn print(&self) -> Result<u64> {
        let mut printer = super::growing::Printer::default();
        let copied = io::copy(&mut io::BufReader::with_capacity(1 << 18, self.raw()), &mut printer);
        copied.map(|_| std::hash::Hasher::finish(&printer.0)).map_err(|error| Problem::io(Kind::Source, &error))
    }

    pub fn packing(&self) -> Option<Packing> {
        Packing::of_content(&self.magic())
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// For a format that is read with seeks. A compressed file is unpacked to a temporary one.
    pub fn unpacked(location: &Location, cancel: &Cancel) -> Result<Self> {
        let (input, failed) = (Self::open(location, cancel)?, |error| Problem::io(Kind::Source, &error));
        if input.packing().is_none() {
            return Ok(input);
        }
        let (mut content, mut file, mut bytes) = (input.content(), tempfile::tempfile().map_err(failed)?, Vec::new());
        while content.append(&mut bytes, 1 << 20)? > 0 {
            cancel.check().and_then(|()| file.write_all(&bytes).map_err(failed))?;
            bytes.clear();
        }
        Self::from_file(file).map_err(failed)
    }

    /// The bytes from `start` on, as many of `length` as there are.
    pub fn bytes_at(&self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(self.size.saturating_sub(start) as usize));
        InputReader { input: self.clone(), position: start }.take(length as u64).read_to_end(&mut bytes).map(|_| bytes)
    }

    pub fn raw(&self) -> InputReader {
        InputReader { input: self.clone(), position: 0 }
    }

    /// The bytes, decompressed if need be.
    pub fn content(&self) -> Content {
        let reader = match self.packing() {
            None => Reader::Plain(self.raw()),
            Some(Packing::Gzip) => Reader::Gzip(Box::new(MultiGzDecoder::new(self.raw()))),
            Some(Packing::Zstd) => Reader::Zstd(zstd::Decoder::new(self.raw()).expect("a decoder needs only memory")),
        };
        Content { reader, given: 0 }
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

enum Reader {
    Plain(InputReader),
    Gzip(Box<MultiGzDecoder<InputReader>>),
    Zstd(zstd::Decoder<'static, BufReader<InputReader>>),
}

pub struct Content {
    reader: Reader,
    given: u64,
}

impl Content {
    fn raw(&self) -> &InputReader {
        match &self.reader {
            Reader::Plain(raw) => raw,
            Reader::Gzip(decoder) => decoder.get_ref(),
            Reader::Zstd(decoder) => decoder.get_ref().get_ref(),
        }
    }

    /// How much of the stored file has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.raw().position as f64 / self.raw().input.size.max(1) as f64
    }

    /// Appends up to `limit` bytes. Fewer means the end.
    pub fn append(&mut self, buffer: &mut Vec<u8>, limit: usize) -> Result<usize> {
        super::check_inflation(self.raw().position, self.given)?;
        let reader: &mut dyn Read = match &mut self.reader {
            Reader::Plain(raw) => raw,
            Reader::Gzip(decoder) => decoder,
            Reader::Zstd(decoder) => decoder,
        };
        buffer.reserve(limit);
        reader.take(limit as u64).read_to_end(buffer).inspect(|count| self.given += *count as u64).map_err(|error| {
            Problem::source(format!("the file cannot be read to its end: {}", Problem::io(Kind::Source, &error)))
        })
    }
}
