use encoding_rs::{Decoder, DecoderResult};

use super::input::Content;
use super::{Charset, Input};
use crate::data::Result;

/// A file as decoded text, piece by piece. Bytes that the encoding does not allow are an error, never replaced.
pub struct TextStream {
    content: Content,
    charset: Charset,
    decoder: Option<Decoder>,
    bytes: Vec<u8>,
    damaged: bool,
    ended: bool,
}

impl TextStream {
    pub fn new(input: &Input, charset: Charset) -> Self {
        let decoder = if let Charset::Standard(encoding) = charset { Some(encoding.new_decoder()) } else { None };
        Self { content: input.content(), charset, decoder, bytes: Vec::new(), damaged: false, ended: false }
    }

    pub fn ended(&self) -> bool {
        self.ended
    }

    pub fn progress(&self) -> f64 {
        self.content.progress()
    }

    /// Appends the text of about `amount` more bytes. Text before a bad byte arrives first, and the error next time.
    pub fn append(&mut self, text: &mut String, amount: usize) -> Result<()> {
        if self.damaged {
            return Err(self.charset.misfit());
        }
        if self.ended {
            return Ok(());
        }
        self.bytes.clear();
        let last = self.content.append(&mut self.bytes, amount)? < amount;
        self.damaged = match (&mut self.decoder, self.charset) {
            (Some(decoder), _) => {
                text.reserve(decoder.max_utf8_buffer_length_without_replacement(self.bytes.len()).unwrap_or(0));
                decoder.decode_to_string_without_replacement(&self.bytes, text, last).0 != DecoderResult::InputEmpty
            }
            (None, charset) => charset.decode(&self.bytes).map(|decoded| text.push_str(&decoded)).is_err(),
        };
        self.ended = last && !self.damaged;
        Ok(())
    }
}
