//! Character encodings: their names, the guess, and writing in them.

use std::borrow::Cow;
use std::collections::HashSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use oem_cp::code_table::{DECODING_TABLE_CP_MAP, ENCODING_TABLE_CP_MAP};

use super::Input;
use crate::data::{Cancel, Problem, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charset {
    Standard(&'static Encoding),
    /// A DOS code page, by number.
    Dos(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Marked,
    AsciiHead,
    Ascii,
    Valid,
    Declared,
    Guessed,
}

impl Evidence {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Marked => "it starts with a byte order mark",
            Self::AsciiHead => "plain ASCII so far",
            Self::Ascii => "plain ASCII throughout",
            Self::Valid => "its accents and symbols are valid UTF-8",
            Self::Declared => "the file says so",
            Self::Guessed => "not UTF-8; guessed from its accents",
        }
    }
}

const SAMPLE: usize = 64 << 10;

impl Charset {
    pub const UTF_8: Self = Self::Standard(UTF_8);

    pub fn named(name: &str) -> Result<Self> {
        let dos = || {
            let page = name.to_lowercase().trim_start_matches(char::is_alphabetic).parse().ok()?;
            DECODING_TABLE_CP_MAP.get(&page).map(|_| Self::Dos(page))
        };
        Encoding::for_label_no_replacement(name.as_bytes()).map(Self::Standard).or_else(dos).ok_or_else(|| {
            Problem::usage(format!("{name} is not a known encoding"))
                .fix("Use a name such as utf-8, utf-16le, windows-1252, shift_jis or cp850.")
        })
    }

    /// By the number that Windows gives it.
    pub fn of_code_page(page: u16) -> Option<Self> {
        let name = match page {
            932 => "shift_jis",
            936 => "gbk",
            949 => "euc-kr",
            950 => "big5",
            65001 => "utf-8",
            _ => &format!("cp{page}"),
        };
        Self::named(name).ok()
    }

    pub fn name(self) -> String {
        match self {
            Self::Standard(encoding) => encoding.name().to_lowercase(),
            Self::Dos(page) => format!("cp{page}"),
        }
    }

    /// The file's encoding and the reason. Unless `whole`, a head of plain ASCII is taken for UTF-8.
    pub fn guess(input: &Input, whole: bool, cancel: &Cancel) -> Result<(Self, Evidence)> {
        let (mut content, mut bytes) = (input.content(), Vec::new());
        let mut more = content.append(&mut bytes, SAMPLE)? == SAMPLE;
        if let Some((encoding, _)) = Encoding::for_bom(&bytes) {
            return Ok((Self::Standard(encoding), Evidence::Marked));
        }
        while whole && more && bytes.is_ascii() {
            cancel.check()?;
            bytes.drain(..bytes.len() - 64);
            more = content.append(&mut bytes, SAMPLE)? == SAMPLE;
        }
        more = more && (bytes.is_ascii() || content.append(&mut bytes, SAMPLE)? == SAMPLE);
        Ok(Self::of_sample(&bytes, more))
    }

    /// For a file whose head names its encoding after `marker`. Programs save files anew and leave that name, so
    /// a byte order mark and valid UTF-8 count for more.
    pub fn declared(input: &Input, marker: &str, cancel: &Cancel) -> Result<(Self, Evidence)> {
        let (guessed, mut head) = (Self::guess(input, true, cancel)?, Vec::new());
        input.content().append(&mut head, 4 << 10)?;
        let head = String::from_utf8_lossy(&head).to_lowercase();
        let named = head.split(marker).skip(1).find_map(|rest| {
            let name = rest.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
            Self::named(name.split(['"', '\'', ' ', ';', '>', '/']).next()?).ok()
        });
        let holds =
            |named: &Self| guessed.1 == Evidence::Guessed && *named != Self::UTF_8 && !named.needs_byte_order_mark();
        Ok(named.filter(holds).map_or(guessed, |named| (named, Evidence::Declared)))
    }

    /// `more` says that the text goes on after these bytes.
    pub fn of_sample(bytes: &[u8], more: bool) -> (Self, Evidence) {
        if bytes.is_ascii() {
            return (Self::UTF_8, if more { Evidence::AsciiHead } else { Evidence::Ascii });
        }
        // One damaged byte must give an error, and not have a UTF-8 file misread as another encoding.
        let (valid, damaged) = bytes.utf8_chunks().fold((0, 0), |(valid, damaged), chunk| {
            let accents = chunk.valid().bytes().filter(|byte| *byte >= 0xc0).count();
            (valid + accents, damaged + usize::from(!chunk.invalid().is_empty()))
        });
        if valid >= damaged {
            return (Self::UTF_8, Evidence::Valid);
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, !more);
        // So few different bytes, such as a lone £, are no evidence; a Western domain then favours the commonest encoding.
        let different: HashSet<&u8> = bytes.iter().filter(|byte| !byte.is_ascii()).collect();
        let domain = (different.len() <= 3).then_some(&b"uk"[..]);
        (Self::Standard(detector.guess(domain, Utf8Detection::Deny)), Evidence::Guessed)
    }

    pub(super) fn misfit(self) -> Problem {
        Problem::source(format!("there are bytes that are not {}", self.name()))
            .fix("Set encoding to the one that the file was saved in, or repair that line.")
    }

    /// Bytes that the encoding does not allow are an error, never replaced.
    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        let decoded = match self {
            Self::Standard(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes),
            Self::Dos(page) => {
                DECODING_TABLE_CP_MAP.get(&page).and_then(|table| table.decode_string_checked(bytes)).map(Cow::Owned)
            }
        };
        decoded.ok_or_else(|| self.misfit())
    }

    /// Such an encoding takes any bytes, so reading a file in the wrong one gives no error.
    pub fn is_single_byte(self) -> bool {
        !matches!(self, Self::Standard(encoding) if !encoding.is_single_byte())
    }

    pub fn needs_byte_order_mark(self) -> bool {
        matches!(self, Self::Standard(encoding) if encoding == UTF_16LE || encoding == UTF_16BE)
    }

    /// Appends `text` in this encoding. Returns false, leaving part of it, if a character is not in the encoding.
    pub fn encode(self, text: &str, out: &mut Vec<u8>) -> bool {
        match self {
            Self::Standard(encoding) if encoding == UTF_16LE => {
                out.extend(text.encode_utf16().flat_map(u16::to_le_bytes))
            }
            Self::Standard(encoding) if encoding == UTF_16BE => {
                out.extend(text.encode_utf16().flat_map(u16::to_be_bytes))
            }
            Self::Standard(encoding) => match encoding.encode(text) {
                (bytes, _, false) => out.extend_from_slice(&bytes),
                _ => return false,
            },
            Self::Dos(page) => {
                match ENCODING_TABLE_CP_MAP.get(&page).and_then(|table| oem_cp::encode_string_checked(text, table)) {
                    Some(bytes) => out.extend(bytes),
                    None => return false,
                }
            }
        }
        true
    }
}
