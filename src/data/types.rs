use std::fmt::{self, Display};
use std::str::FromStr;

use super::{Decimal, Problem, names};

/// The portable types. Every provider maps its own to and from these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DataType {
    /// Each value stays what it is.
    #[default]
    Any,
    Boolean,
    Integer {
        bits: u8,
    },
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// An exact number with no fixed scale.
    Numeric,
    Float,
    Text {
        length: Option<u32>,
    },
    Binary {
        length: Option<u32>,
    },
    /// Held as text of 32 hexadecimal digits and four dashes.
    Uuid,
    Date,
    /// `digits` of a second. With none stated, each value keeps its own.
    Time {
        digits: Option<u8>,
    },
    DateTime {
        digits: Option<u8>,
    },
    /// A date and time with its offset from UTC.
    Zoned {
        digits: Option<u8>,
    },
}

/// Each type's own name first, then what else people call it.
const NAMES: &[(&[&str], DataType)] = &[
    (&["text", "varchar", "nvarchar", "char", "nchar", "string"], DataType::TEXT),
    (&["bigint", "integer", "int8"], DataType::BIGINT),
    (&["int", "int4"], DataType::Integer { bits: 32 }),
    (&["smallint", "int2"], DataType::Integer { bits: 16 }),
    (&["decimal", "numeric", "number"], DataType::Numeric),
    (&["float", "double", "double precision", "real"], DataType::Float),
    (&["boolean", "bool", "bit"], DataType::Boolean),
    (&["date"], DataType::Date),
    (&["time"], DataType::Time { digits: None }),
    (&["datetime", "datetime2", "timestamp"], DataType::DateTime { digits: None }),
    (&["datetimeoffset", "timestamptz"], DataType::Zoned { digits: None }),
    (&["binary", "varbinary", "blob"], DataType::Binary { length: None }),
    (&["uuid", "uniqueidentifier", "guid"], DataType::Uuid),
    (&["any"], DataType::Any),
];

impl DataType {
    pub const TEXT: Self = Self::Text { length: None };
    pub const BINARY: Self = Self::Binary { length: None };
    pub const BIGINT: Self = Self::Integer { bits: 64 };

    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().map(|(names, _)| names[0])
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Decimal { .. } | Self::Numeric | Self::Float)
    }

    /// Whether it has a time of day.
    pub fn is_time(self) -> bool {
        matches!(self, Self::Time { .. } | Self::DateTime { .. } | Self::Zoned { .. })
    }

    pub fn has_date(self) -> bool {
        matches!(self, Self::Date | Self::DateTime { .. } | Self::Zoned { .. })
    }

    /// The same type with no length, precision or digits.
    pub fn without_size(self) -> Self {
        match self {
            Self::Decimal { .. } => Self::Numeric,
            Self::Text { .. } => Self::TEXT,
            Self::Binary { .. } => Self::Binary { length: None },
            Self::Time { .. } => Self::Time { digits: None },
            Self::DateTime { .. } => Self::DateTime { digits: None },
            Self::Zoned { .. } => Self::Zoned { digits: None },
            other => other,
        }
    }

    /// What stands in brackets after the name: "18,2", "50" or nothing.
    pub fn size(self) -> Option<String> {
        match self {
            Self::Decimal { precision, scale } => Some(format!("{precision},{scale}")),
            Self::Text { length } | Self::Binary { length } => length.map(|length| length.to_string()),
            Self::Time { digits } | Self::DateTime { digits } | Self::Zoned { digits } => digits.map(|d| d.to_string()),
            _ => None,
        }
    }

    /// This type with the given size, if it can have that size.
    pub fn with_size(self, size: &str) -> Option<Self> {
        if size.trim().is_empty() || size.trim().eq_ignore_ascii_case("max") {
            return Some(self.without_size());
        }
        let numbers: Vec<u32> = size.split(',').map(|part| part.trim().parse().ok()).collect::<Option<_>>()?;
        let decimal = |precision: u32, scale: u32| {
            ((1..=u32::from(Decimal::MAX_DIGITS)).contains(&precision) && scale <= precision)
                .then_some(Self::Decimal { precision: precision as u8, scale: scale as u8 })
        };
        match (self.without_size(), numbers.as_slice()) {
            (Self::Numeric, &[precision]) => decimal(precision, 0),
            (Self::Numeric, &[precision, scale]) => decimal(precision, scale),
            (Self::Text { .. }, &[length @ 1..=u32::MAX]) => Some(Self::Text { length: Some(length) }),
            (Self::Binary { .. }, &[length @ 1..=u32::MAX]) => Some(Self::Binary { length: Some(length) }),
            (Self::Time { .. }, &[digits @ 0..=9]) => Some(Self::Time { digits: Some(digits as u8) }),
            (Self::DateTime { .. }, &[digits @ 0..=9]) => Some(Self::DateTime { digits: Some(digits as u8) }),
            (Self::Zoned { .. }, &[digits @ 0..=9]) => Some(Self::Zoned { digits: Some(digits as u8) }),
            _ => None,
        }
    }

    /// Splits "decimal(18, 2)" into "decimal" and "18, 2".
    pub fn split(text: &str) -> (&str, &str) {
        let sized = text.trim().strip_suffix(')').and_then(|text| text.split_once('('));
        sized.map_or((text.trim(), ""), |(name, size)| (name.trim(), size))
    }
}

impl Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMES.iter().find(|(_, known)| *known == self.without_size()) {
            Some((names, _)) => f.write_str(names[0])?,
            None => f.write_str("int")?,
        }
        self.size().iter().try_for_each(|size| write!(f, "({size})"))
    }
}

impl FromStr for DataType {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let (name, size) = Self::split(text);
        let Some((_, base)) = NAMES.iter().find(|(names, _)| names.iter().any(|n| n.eq_ignore_ascii_case(name))) else {
            return Err(Problem::usage(format!("{text} is not a type")).fix(names::suggest(name, Self::names())));
        };
        base.with_size(size).ok_or_else(|| {
            Problem::usage(format!("{name} cannot have the size ({size})"))
                .fix("Sizes look like text(50), decimal(18,2) with at most 38 digits, or datetime(3) with at most 9.")
        })
    }
}
