use jiff::civil::Date;

/// What a column demands of its values beyond their portable type. A server would refuse a value that breaks one, or
/// change it without a word.
#[derive(Clone, Debug, PartialEq)]
pub enum Limit {
    /// The least and the greatest number, in units of `10^-scale`.
    Range {
        least: i128,
        most: i128,
        scale: u8,
    },
    /// Digits before and after the point. Fewer than none after it make the number end in zeros.
    Digits {
        whole: i32,
        scale: i32,
    },
    /// A 32-bit float.
    Single,
    /// Neither NaN nor infinite.
    Finite,
    Dates(Date, Date),
    /// Dates in UTC, for values with an offset.
    UtcDates(Date, Date),
    /// The largest offset from UTC, in minutes.
    Offset(i16),
    /// Times in 300ths of a second.
    Ticks,
    WholeMinutes,
    /// 1901 to 2155, or 0.
    Year,
    NoNul,
    /// The most UTF-16 code units.
    Utf16(u32),
    /// Text in a Windows code page, and the most bytes that it may take there.
    CodePage {
        page: u16,
        bytes: Option<u32>,
    },
    /// Binary of exactly this length, since a shorter value would be padded.
    Bytes(u32),
    /// Text of this many zeros and ones.
    Bits(u32),
    OneOf(Vec<String>),
    /// Any number of them, parted by commas.
    SomeOf(Vec<String>),
}
