//! Names as SQL Server, Access and .NET put them into XML, with `_x0020_` for a character that it does not allow.

use std::fmt::Write;

/// By the stricter rules of XML's fourth edition, which .NET and expat keep to.
fn is_allowed(c: char, is_first: bool) -> bool {
    let is_letter = matches!(c, 'A'..='Z' | 'a'..='z' | '_' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ı' | 'Ł'..='ň' | 'Ŋ'..='ž' | 'Α'..='Ρ' | 'Σ'..='ώ' | 'А'..='я' | 'ぁ'..='ゔ' | 'ァ'..='ヺ' | '一'..='龥' | '가'..='힣');
    is_letter || (!is_first && matches!(c, '0'..='9' | '-' | '.'))
}

pub fn encode(name: &str) -> String {
    let mut encoded = String::new();
    for (at, c) in name.char_indices() {
        let _ = match u32::from(c) {
            _ if is_allowed(c, at == 0) && !name[at..].starts_with("_x") => encoded.write_char(c),
            code @ ..=0xffff => write!(encoded, "_x{code:04X}_"),
            code => write!(encoded, "_x{code:08X}_"),
        };
    }
    encoded
}

/// Without its prefix, and as it was meant.
pub fn decode(name: &str) -> String {
    let (mut rest, mut decoded) = (name.rsplit(':').next().unwrap_or(name), String::new());
    while let Some((before, after)) = rest.split_once("_x") {
        let escape = after.split_once('_').filter(|(digits, _)| matches!(digits.len(), 4 | 8));
        let escape =
            escape.and_then(|(digits, after)| Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after)));
        decoded += before;
        match escape {
            Some((c, _)) => decoded.push(c),
            None => decoded += "_x",
        }
        rest = escape.map_or(after, |(_, after)| after);
    }
    decoded + rest
}
