//! Numbers as people and programs spell them.

use super::{Decimal, DecimalMark};

#[derive(Clone, Copy, Debug)]
pub struct NumberText {
    pub mantissa: Decimal,
    pub exponent: Option<i32>,
    /// Has a decimal mark.
    pub marked: bool,
    /// Has separators between thousands.
    pub grouped: bool,
    /// Its spelling is probably part of its meaning: 00501, +4930123, 1E5.
    pub code_like: bool,
    /// Without decimals it may well be something else: 555 123 456, (030), 12-.
    pub unusual: bool,
}

impl NumberText {
    #[inline]
    pub fn exact(self) -> Option<Decimal> {
        self.exponent.map_or(Some(self.mantissa), |exponent| self.mantissa.shifted(exponent))
    }

    /// The double that gives these digits back, if there is one.
    pub fn float(self) -> Option<f64> {
        self.exponent.map_or_else(|| self.mantissa.to_float(), |exponent| self.mantissa.times_power_as_float(exponent))
    }
}

#[inline(always)]
pub fn parse(text: &str, mark: DecimalMark) -> Option<NumberText> {
    plain(text, mark).or_else(|| elaborate(text, byte_of(mark)))
}

#[inline(always)]
fn byte_of(mark: DecimalMark) -> u8 {
    if mark == DecimalMark::Point { b'.' } else { b',' }
}

/// The spelling of nearly every number, `-123.45`, in one pass. Hot loops try it by itself, which keeps its
/// result in registers.
#[inline(always)]
pub fn plain(text: &str, mark: DecimalMark) -> Option<NumberText> {
    let (text, mark) = (text.as_bytes(), byte_of(mark));
    let (negative, body) = text.strip_prefix(b"-").map_or((false, text), |body| (true, body));
    if body.len() > 19 || !body.last()?.is_ascii_digit() {
        return None;
    }
    let (mut units, mut scale) = (0_u64, 0);
    for (index, &byte) in body.iter().enumerate() {
        if byte.is_ascii_digit() {
            units = units * 10 + u64::from(byte - b'0');
        } else if byte == mark && scale == 0 {
            scale = body.len() - index - 1;
        } else {
            return None;
        }
    }
    Some(NumberText {
        mantissa: Decimal::new(if negative { -i128::from(units) } else { units.into() }, scale as u8)?,
        exponent: None,
        marked: scale > 0,
        grouped: false,
        code_like: body[0] == b'0' && body.get(1).is_some_and(u8::is_ascii_digit),
        unusual: false,
    })
}

#[inline(never)]
fn elaborate(text: &str, mark: u8) -> Option<NumberText> {
    let text = text.trim();
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let accounting = bracketed.or_else(|| text.strip_suffix('-'));
    let negated = accounting.or_else(|| text.strip_prefix(['-', '−']));
    let plus = text.strip_prefix('+').filter(|_| negated.is_none());
    let body = negated.or(plus).unwrap_or(text);

    let (body, exponent_text) = split_at_byte(body, |byte| byte | 0x20 == b'e');
    let exponent = exponent_text.map(|text| text.parse::<i16>().map(i32::from)).transpose().ok()?;
    let (whole, fraction) = split_at_byte(body, |byte| byte == mark);
    if body.is_empty() || fraction.is_some_and(|f| f.is_empty() || !f.bytes().all(|b| b.is_ascii_digit())) {
        return None;
    }
    let separator = whole.chars().find(|c| !c.is_ascii_digit());
    if separator.is_some_and(|separator| !is_grouped(whole, separator)) {
        return None;
    }
    let mut digits = body.bytes().filter(u8::is_ascii_digit);
    let units = digits
        .try_fold(0_u128, |units, byte| (units < LAST_SAFE).then(|| units * 10 + u128::from(byte - b'0')))?
        as i128;
    let scale = u8::try_from(fraction.map_or(0, str::len)).ok()?;
    let bare_exponent = exponent_text.is_some_and(|text| !text.starts_with(['+', '-']));
    Some(NumberText {
        mantissa: Decimal::new(if negated.is_some() { -units } else { units }, scale)?,
        exponent,
        marked: fraction.is_some(),
        grouped: separator.is_some(),
        code_like: (whole.len() > 1 && whole.starts_with('0'))
            || (fraction.is_none() && (plus.is_some() || bare_exponent)),
        unusual: separator == Some(' ') || (accounting.is_some() && separator.is_none()),
    })
}

/// Below this, one more digit still makes no more than 38.
const LAST_SAFE: u128 = 10_u128.pow(37);

/// What stands before an ASCII character, and what after it if it is there.
fn split_at_byte(text: &str, wanted: impl Fn(u8) -> bool) -> (&str, Option<&str>) {
    text.bytes().position(wanted).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

/// 1,234,567, or in lakhs 12,34,567.
fn is_grouped(whole: &str, separator: char) -> bool {
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = whole.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let middle = if separator == ',' && groups.clone().next().is_some_and(|g| g.len() == 2) { 2 } else { 3 };
    matches!(separator, ',' | '.' | ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’')
        && (1..=middle).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && digits(first)
        && digits(last)
        && groups.all(|group| group.len() == middle && digits(group))
}
