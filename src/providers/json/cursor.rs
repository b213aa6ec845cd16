//! Steps through a document of any size. serde_json parses each row, and only the brackets around rows are read here.

use std::borrow::Cow;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::data::{Batch, Cancel, Problem, Result};
use crate::stream::{Charset, Input, TextStream};

const CHUNK: usize = 256 << 10;

#[derive(serde::Deserialize)]
pub struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// An object's members, in their order and as they are written.
pub struct Members<'a>(pub Vec<(Key<'a>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Gather;
        impl<'a> Visitor<'a> for Gather {
            type Value = Members<'a>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Members<'a>, M::Error> {
                let mut members = Vec::with_capacity(16);
                while let Some(member) = map.next_entry()? {
                    members.push(member);
                }
                Ok(Members(members))
            }
        }
        deserializer.deserialize_map(Gather)
    }
}

/// A value, opened by one level.
pub enum Item<'a> {
    Object(Members<'a>),
    Array(Vec<&'a RawValue>),
    Scalar(&'a RawValue),
}

impl<'a> Item<'a> {
    /// The first in `text`, and its length.
    pub fn parse(text: &'a str) -> Option<serde_json::Result<(Self, usize)>> {
        fn first<'a, T: Deserialize<'a>>(
            text: &'a str,
            wrap: fn(T) -> Item<'a>,
        ) -> Option<serde_json::Result<(Item<'a>, usize)>> {
            let mut values = serde_json::Deserializer::from_str(text).into_iter();
            Some(values.next()?.map(|value| (wrap(value), values.byte_offset())))
        }
        match text.as_bytes().first()? {
            b'{' => first(text, Self::Object),
            b'[' => first(text, Self::Array),
            _ => first(text, Self::Scalar),
        }
    }
}

pub fn invalid(what: impl std::fmt::Display) -> Problem {
    let what = what.to_string();
    Problem::source(format!("this is not valid JSON: {}", what.split(" at line ").next().unwrap_or_default()))
        .fix("Correct it there. JSON has names and text in double quotes, no comments, no NaN and no comma after the last item.")
}

/// A byte of the decoded text, and its line.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u64,
    pub line: u64,
}

impl Place {
    pub const START: Self = Self { offset: 0, line: 1 };
}

pub struct Cursor<'a> {
    stream: TextStream,
    cancel: &'a Cancel,
    text: String,
    at: usize,
    place: Place,
}

impl<'a> Cursor<'a> {
    pub fn at(place: Place, input: &Input, charset: Charset, cancel: &'a Cancel) -> Result<Self> {
        let mut cursor = Self { stream: TextStream::new(input, charset), cancel, text: String::new(), at: 0, place };
        let mut left = place.offset as usize;
        while left > cursor.text.len() {
            (left, cursor.at) = (left - cursor.text.len(), cursor.text.len());
            if !cursor.more()? {
                return Err(Problem::source("it changed while it was being read"));
            }
        }
        cursor.at = left;
        Ok(cursor)
    }

    pub fn place(&self) -> Place {
        self.place
    }

    pub fn progress(&self) -> f64 {
        self.stream.progress()
    }

    fn more(&mut self) -> Result<bool> {
        self.cancel.check()?;
        if self.stream.ended() {
            return Ok(false);
        }
        self.text.drain(..std::mem::take(&mut self.at));
        if self.text.len() > Batch::MAX_ROW_BYTES {
            return Err(Batch::row_too_large().fix("Look for a bracket that never closes.").at_line(self.place.line));
        }
        let amount = CHUNK.max(self.text.len());
        let appended = self.stream.append(&mut self.text, amount);
        appended
            .map(|()| true)
            .map_err(|problem| problem.at_line(self.place.line + self.text.matches('\n').count() as u64))
    }

    fn advance(&mut self, length: usize) {
        let passed = &self.text.as_bytes()[self.at..self.at + length];
        self.place.line += memchr::memchr_iter(b'\n', passed).count() as u64;
        self.place.offset += length as u64;
        self.at += length;
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = &self.text[self.at..];
            self.advance(rest.len() - rest.trim_ascii_start().len());
            if let Some(byte) = self.text.as_bytes().get(self.at) {
                return Ok(Some(*byte));
            } else if !self.more()? {
                return Ok(None);
            }
        }
    }

    pub fn take(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()? == Some(byte);
        self.advance(is_next.into());
        Ok(is_next)
    }

    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.take(byte)? {
            Ok(())
        } else {
            Err(invalid(format!("expected `{}`", byte as char)).at_line(self.place.line))
        }
    }

    /// After an item, whether another follows before `closer`.
    pub fn goes_on(&mut self, closer: u8) -> Result<bool> {
        if self.take(closer)? {
            return Ok(false);
        }
        self.expect(b',')?;
        if self.peek()? == Some(closer) { Err(invalid("trailing comma").at_line(self.place.line)) } else { Ok(true) }
    }

    /// Lends the next value, with its text and its place.
    pub fn item<T>(&mut self, work: impl FnOnce(Item, &str, Place) -> Result<T>) -> Result<T> {
        self.peek()?;
        loop {
            let (mut rest, ended, line) = (&self.text[self.at..], self.stream.ended(), self.place.line);
            if !ended {
                // A number may go on in the next piece.
                rest = rest.trim_end_matches(|c: char| c.is_ascii_digit() || ".eE+-".contains(c));
            }
            match Item::parse(rest) {
                Some(Ok((item, length))) => {
                    let done = work(item, &rest[..length], self.place).map_err(|problem| problem.at_line(line));
                    self.advance(length);
                    return done;
                }
                Some(Err(error)) if ended || !error.is_eof() => {
                    let within = if error.is_eof() { 0 } else { error.line().saturating_sub(1) as u64 };
                    return Err(invalid(error).at_line(line + within));
                }
                None if ended => return Err(invalid("it ends too early").at_line(line)),
                _ => self.more()?,
            };
        }
    }

    /// Lends each row up to the end of the open array, or of the text, until `each` returns false.
    pub fn rows(&mut self, in_array: bool, mut each: impl FnMut(&mut Self) -> Result<bool>) -> Result<()> {
        let mut has_more = if in_array { !self.take(b']')? } else { self.peek()?.is_some() };
        while has_more && each(self)? {
            has_more = if in_array { self.goes_on(b']')? } else { self.peek()?.is_some() };
        }
        Ok(())
    }
}
