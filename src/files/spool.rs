use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use crate::data::Result;
use crate::stream::unwritable;

const NULL: u32 = u32::MAX;

/// Cells that wait in a temporary file, for a format whose header depends on all of them.
pub struct Spool {
    file: File,
    pending: Vec<u8>,
    pub rows: u64,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile().map_err(unwritable)?, pending: Vec::new(), rows: 0 })
    }

    /// Forgets the cells since the last `keep`.
    pub fn begin(&mut self) {
        self.pending.clear();
    }

    #[inline]
    pub fn push(&mut self, cell: Option<&[u8]>) {
        self.pending.extend(cell.map_or(NULL, |bytes| bytes.len() as u32).to_le_bytes());
        self.pending.extend_from_slice(cell.unwrap_or_default());
    }

    pub fn keep(&mut self, rows: usize) -> Result<()> {
        self.rows += rows as u64;
        self.file.write_all(&self.pending).map_err(unwritable)
    }

    /// Gives each cell again, with its column.
    pub fn replay(&mut self, width: usize, mut each: impl FnMut(usize, Option<&[u8]>) -> Result<()>) -> Result<()> {
        self.file.rewind().map_err(unwritable)?;
        let (mut file, mut cell) = (BufReader::with_capacity(1 << 18, &self.file), Vec::new());
        let mut next = |cell: &mut Vec<u8>| -> io::Result<bool> {
            let mut length = [0; 4];
            file.read_exact(&mut length)?;
            let length = Some(u32::from_le_bytes(length)).filter(|length| *length != NULL);
            cell.resize(length.unwrap_or(0) as usize, 0);
            file.read_exact(cell).map(|()| length.is_some())
        };
        for column in (0..self.rows).flat_map(|_| 0..width) {
            let has_value = next(&mut cell).map_err(unwritable)?;
            each(column, has_value.then_some(&cell))?;
        }
        Ok(())
    }
}
