//! What a user asks of a database's copy.

use std::fmt::{self, Display};

use crate::catalog::ObjectKind;
use crate::data::{DataType, Keyword, Problem, Result};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    /// Empty for all.
    pub objects: Vec<Selector>,
    pub exclude: Vec<Selector>,
    /// What the chosen objects need is not chosen along with them.
    pub without_dependencies: bool,
    /// Between engines, the types of columns, each named as `table.column` or by a glob of that.
    pub types: Vec<(String, DataType)>,
    pub content: Content,
    pub logins: Logins,
    pub existing: Existing,
}

impl Scope {
    /// `orders.day=text`
    pub fn parse_type(text: &str) -> Result<(String, DataType)> {
        let (column, name) = text
            .rsplit_once('=')
            .ok_or_else(|| Problem::usage(format!("{text} is not of the form TABLE.COLUMN=TYPE")))?;
        Ok((column.trim().to_owned(), name.trim().parse()?))
    }

    pub fn spelled_types(&self) -> impl Iterator<Item = String> {
        self.types.iter().map(|(column, data_type)| format!("{column}={data_type}"))
    }
}

/// `orders`, `sales.*` or `views:report*`.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector {
    pub kind: Option<ObjectKind>,
    pub name: String,
}

impl Selector {
    pub fn parse(text: &str) -> Self {
        let kinded = text.split_once(':').and_then(|(kind, name)| Some((ObjectKind::from_word(kind).ok()?, name)));
        Self { kind: kinded.map(|(kind, _)| kind), name: kinded.map_or(text, |(_, name)| name).to_owned() }
    }

    pub fn all(kind: ObjectKind) -> Self {
        Self { kind: Some(kind), name: "*".to_owned() }
    }

    pub fn whole_kind(&self) -> Option<ObjectKind> {
        self.kind.filter(|_| self.name == "*")
    }
}

impl Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind.iter().try_for_each(|kind| write!(f, "{}:", kind.word()))?;
        f.write_str(&self.name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Content {
    #[default]
    Both,
    Schema,
    Data,
}

impl Keyword for Content {
    const WORDS: &'static [(&'static str, Self)] =
        &[("both", Self::Both), ("schema", Self::Schema), ("data", Self::Data)];
}

impl Content {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Both => "the objects and their rows",
            Self::Schema => "the objects, with no rows",
            Self::Data => "rows, into tables that are there",
        }
    }
}

/// Which logins, users and roles are copied, with the owners and the permissions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Logins {
    #[default]
    None,
    Used,
    All,
}

impl Keyword for Logins {
    const WORDS: &'static [(&'static str, Self)] = &[("none", Self::None), ("used", Self::Used), ("all", Self::All)];
}

impl Logins {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::None => "no logins, owners or permissions",
            Self::Used => "permissions, and the logins that they name",
            Self::All => "permissions, and every login of the server",
        }
    }
}

/// What happens if the destination holds objects or, where only data is copied, rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    #[default]
    Stop,
    Merge,
    Replace,
    Overwrite,
}

impl Keyword for Existing {
    const WORDS: &'static [(&'static str, Self)] =
        &[("stop", Self::Stop), ("merge", Self::Merge), ("replace", Self::Replace), ("overwrite", Self::Overwrite)];
}

impl Existing {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Stop => "refuse, and change nothing",
            Self::Merge => "add to what is there; stop if a name is taken",
            Self::Replace => "drop the objects of the same names first",
            Self::Overwrite => "drop everything that it holds",
        }
    }

    pub fn destroys(self) -> bool {
        matches!(self, Self::Replace | Self::Overwrite)
    }
}
