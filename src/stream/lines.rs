//! Decoded text for parsers that pull it, with a count of the lines that they have taken.

use std::io::{self, BufRead, Read};

use super::{Charset, Input, TextStream};
use crate::data::{Batch, Cancel, Problem, Result};

const CHUNK: usize = 128 << 10;

pub struct TextReader<'a> {
    stream: TextStream,
    cancel: &'a Cancel,
    text: String,
    at: usize,
    /// The line at `counted`.
    line: u64,
    counted: usize,
    since_mark: usize,
    fault: Option<Problem>,
}

impl<'a> TextReader<'a> {
    pub fn new(input: &Input, charset: Charset, cancel: &'a Cancel) -> Self {
        let stream = TextStream::new(input, charset);
        Self { stream, cancel, text: String::new(), at: 0, line: 1, counted: 0, since_mark: 0, fault: None }
    }

    pub fn line(&mut self) -> u64 {
        self.line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.counted..self.at]).count() as u64;
        self.counted = self.at;
        self.line
    }

    pub fn progress(&self) -> f64 {
        self.stream.progress()
    }

    /// Says that the parser holds nothing of what it has taken. It may hold no more than a row's worth.
    pub fn mark(&mut self) {
        self.since_mark = 0;
    }

    /// What made a read fail, if that is why the parser did, and otherwise its own complaint.
    pub fn blame(&mut self, complaint: Problem) -> Problem {
        self.fault.take().unwrap_or(complaint).at_line(self.line())
    }

    fn refill(&mut self) -> Result<()> {
        self.line();
        self.since_mark += self.text.len();
        self.text.clear();
        (self.at, self.counted) = (0, 0);
        if self.since_mark > Batch::MAX_ROW_BYTES {
            return Err(Batch::row_too_large().fix("Look for something that opens before there and never closes."));
        }
        self.cancel.check().and_then(|()| self.stream.append(&mut self.text, CHUNK))
    }

    /// The next line without its end, which is LF, CRLF or CR.
    pub fn next_line(&mut self, line: &mut String) -> Result<bool> {
        line.clear();
        self.mark();
        while self.has_more()? {
            let rest = &self.text[self.at..];
            let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes());
            line.push_str(&rest[..end.unwrap_or(rest.len())]);
            let ends_in_cr = end.map(|end| rest.as_bytes()[end] == b'\r');
            self.at += end.map_or(rest.len(), |end| end + 1);
            if let Some(ends_in_cr) = ends_in_cr {
                self.at += usize::from(ends_in_cr && self.has_more()? && self.text.as_bytes()[self.at] == b'\n');
                return Ok(true);
            }
        }
        Ok(!line.is_empty())
    }

    fn has_more(&mut self) -> Result<bool> {
        while self.at == self.text.len() && !self.stream.ended() {
            self.refill().map_err(|problem| problem.at_line(self.line))?;
        }
        Ok(self.at < self.text.len())
    }
}

impl BufRead for TextReader<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.text.len()
            && let Err(problem) = self.has_more()
        {
            self.fault = Some(problem);
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(&self.text.as_bytes()[self.at..])
    }

    #[inline]
    fn consume(&mut self, amount: usize) {
        self.at += amount;
    }
}

impl Read for TextReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
