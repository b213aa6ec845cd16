//! The file beside a table that holds its long values, in numbered blocks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use crate::data::{Batch, Kind, Problem, Result};
use crate::files::beside;

pub const DBASE_BLOCK: usize = 512;
const DBASE_IV_MARK: [u8; 4] = [0xff, 0xff, 0x08, 0x00];
pub const DBASE_III_END: u8 = 0x1a;

pub struct Memos {
    file: BufReader<File>,
    is_foxpro: bool,
    block: u64,
}

impl Memos {
    pub fn of(table: Option<&Path>, is_foxpro: bool) -> Result<Self> {
        let find = |extension| Some((beside(table?, extension)?, extension == "fpt"));
        let (path, is_foxpro) =
            (if is_foxpro { ["fpt", "dbt"] } else { ["dbt", "fpt"] }).into_iter().find_map(find).ok_or_else(|| {
                Problem::source("its memo file is missing").fix("Put the .fpt or .dbt file of the same name beside it.")
            })?;
        let mut head = [0; 22];
        let opened = File::open(&path).and_then(|mut file| file.read_exact(&mut head).map(|()| file));
        let file = opened.map_err(|error| Problem::io(Kind::Source, &error).about(path.display()))?;
        let stated =
            if is_foxpro { u16::from_be_bytes([head[6], head[7]]) } else { u16::from_le_bytes([head[20], head[21]]) };
        // dBase III leaves anything where dBase IV states the size.
        let block = Some(u64::from(stated))
            .filter(|size| *size > 0 && (is_foxpro || size % 64 == 0))
            .unwrap_or(DBASE_BLOCK as u64);
        Ok(Self { file: BufReader::with_capacity(1024, file), is_foxpro, block })
    }

    /// Reads the value that a field points to, and returns whether it points to any.
    pub fn fetch(&mut self, pointer: &[u8], value: &mut Vec<u8>) -> io::Result<bool> {
        let number = match pointer.try_into() {
            _ if pointer.iter().all(|byte| b" \0".contains(byte)) && pointer.len() != 4 => 0,
            Ok(binary) if &binary != b"    " => u32::from_le_bytes(binary),
            Ok(_) => 0,
            Err(_) => String::from_utf8_lossy(pointer).trim_matches([' ', '\0']).parse().map_err(io::Error::other)?,
        };
        if number == 0 {
            return Ok(false);
        }
        value.clear();
        self.file.seek(SeekFrom::Start(u64::from(number) * self.block))?;
        let head = self.file.fill_buf()?;
        let length = match head.get(4..8).and_then(|length| length.try_into().ok()) {
            Some(length) if self.is_foxpro => u32::from_be_bytes(length),
            Some(length) if head.starts_with(&DBASE_IV_MARK) => u32::from_le_bytes(length).saturating_sub(8),
            _ if self.is_foxpro || head.is_empty() => return Err(io::ErrorKind::UnexpectedEof.into()),
            _ => {
                (&mut self.file).take(Batch::MAX_ROW_BYTES as u64).read_until(DBASE_III_END, value)?;
                return value
                    .pop_if(|last| *last == DBASE_III_END)
                    .map(|_| true)
                    .ok_or(io::ErrorKind::UnexpectedEof.into());
            }
        };
        self.file.consume(8);
        let read = (&mut self.file).take(u64::from(length).min(Batch::MAX_ROW_BYTES as u64)).read_to_end(value)?;
        if read == length as usize { Ok(true) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}
