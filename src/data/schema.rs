use super::{DataType, Limit};

/// How far a column's declared type can be trusted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Typing {
    /// Every value has the declared type.
    #[default]
    Declared,
    /// Each value has a type of its own, and the declared type, if any, is only a hint.
    PerValue,
    /// Every value is text that may spell something else.
    Spelled,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    pub name: String,
    pub data_type: DataType,
    pub typing: Typing,
    /// The type as its own engine spells it, so that a copy within that engine keeps it.
    pub native: Option<String>,
    /// `native` is of no use in a new table: it is a type of this database alone, or one that the server fills in.
    pub native_is_local: bool,
    /// What has to follow a new type in ALTER TABLE, for the column to keep all else. Nothing if that is not known.
    pub restated: Option<String>,
    pub limits: Vec<Limit>,
    pub not_null: bool,
    /// The table numbers its rows in this column.
    pub identity: bool,
    /// The table supplies a value when none is given: a default or an identity.
    pub has_default: bool,
    /// The table computes it, and it cannot be written.
    pub computed: bool,
}

impl Column {
    /// Whether a server fills its text up with spaces.
    pub fn is_padded(&self) -> bool {
        let name = DataType::split(self.native.as_deref().unwrap_or_default()).0;
        self.typing == Typing::Declared && ["char", "character", "nchar", "bpchar"].contains(&name)
    }

    /// A row cannot be added without it.
    pub fn needs_value(&self) -> bool {
        self.not_null && !self.has_default
    }

    pub fn untyped(name: String, typing: Typing) -> Self {
        Self { name, typing, ..Self::default() }
    }
}
