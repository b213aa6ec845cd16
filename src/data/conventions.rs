use super::{Problem, Result, names};

/// An enum whose variants users name with a word.
pub trait Keyword: Copy + PartialEq + 'static {
    const WORDS: &'static [(&'static str, Self)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, variant)| *variant == self).map_or("", |(word, _)| word)
    }

    fn from_word(word: &str) -> Result<Self> {
        let found = Self::WORDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
        found.map(|(_, variant)| *variant).ok_or_else(|| {
            Problem::usage(format!("\"{word}\" is not a choice here"))
                .fix(names::suggest(word, Self::WORDS.iter().map(|(word, _)| *word)))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl Keyword for DecimalMark {
    const WORDS: &'static [(&'static str, Self)] = &[(".", Self::Point), (",", Self::Comma)];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    /// Only spellings that need no order, such as 2021-04-03.
    YearFirst,
}

impl Keyword for DateOrder {
    const WORDS: &'static [(&'static str, Self)] =
        &[("dmy", Self::DayFirst), ("mdy", Self::MonthFirst), ("ymd", Self::YearFirst)];
}

/// How text spells numbers and dates. Where one is unknown, a value that depends on it is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conventions {
    pub decimal_mark: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
    /// Text that looks like a code, such as 00501 or +49, may be read as a number.
    pub drop_zeros: bool,
}

impl Conventions {
    pub fn or(self, other: Self) -> Self {
        Self {
            decimal_mark: self.decimal_mark.or(other.decimal_mark),
            date_order: self.date_order.or(other.date_order),
            drop_zeros: self.drop_zeros || other.drop_zeros,
        }
    }
}
