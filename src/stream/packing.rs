//! Compression of a whole file.

use std::io::{self, Write};

use flate2::write::GzEncoder;

use super::{Location, Output, unwritable};
use crate::data::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Gzip,
    Zstd,
}

impl Packing {
    pub fn of_extension(extension: &str) -> Option<Self> {
        match extension.to_lowercase().as_str() {
            "gz" => Some(Self::Gzip),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn of_content(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a frame that readers skip, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }
}

pub enum Packed {
    Plain(Output),
    Gzip(Box<GzEncoder<Output>>),
    Zstd(zstd::Encoder<'static, Output>),
}

impl Packed {
    /// Compressed as its name says.
    pub fn create(location: &Location) -> Result<Self> {
        Self::new(Output::create(location)?, location.packing())
    }

    pub fn new(output: Output, packing: Option<Packing>) -> Result<Self> {
        Ok(match packing {
            None => Self::Plain(output),
            Some(Packing::Gzip) => Self::Gzip(Box::new(GzEncoder::new(output, flate2::Compression::new(3)))),
            Some(Packing::Zstd) => {
                let mut encoder = zstd::Encoder::new(output, 0).map_err(unwritable)?;
                encoder.include_checksum(true).map(|()| Self::Zstd(encoder)).map_err(unwritable)?
            }
        })
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(unwritable)
    }

    /// The output, complete and durable.
    pub fn finish(self) -> Result<Output> {
        let mut output = match self {
            Self::Plain(output) => output,
            Self::Gzip(encoder) => encoder.finish().map_err(unwritable)?,
            Self::Zstd(encoder) => encoder.finish().map_err(unwritable)?,
        };
        output.sync().map(|()| output)
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(output) => output,
            Self::Gzip(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
        }
    }
}

impl Write for Packed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}
