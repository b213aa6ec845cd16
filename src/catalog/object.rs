//! Everything that a database holds, each object in its own engine's words and, where it has one, in a portable shape.

use serde::Deserialize;

use crate::data::Keyword;

/// Objects that do not depend on each other are made in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectKind {
    /// Also a user or a role.
    Login,
    Schema,
    Extension,
    Collation,
    Type,
    Function,
    Table,
    Sequence,
    Default,
    /// What a computed column is computed by.
    Formula,
    /// Primary or unique.
    Key,
    Index,
    Check,
    ForeignKey,
    View,
    Procedure,
    #[default]
    Other,
    Rule,
    Trigger,
    Policy,
    Comment,
    Setting,
    /// A grant, a membership or an owner.
    Permission,
    Event,
}

impl Keyword for ObjectKind {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("tables", Self::Table),
        ("views", Self::View),
        ("procedures", Self::Procedure),
        ("functions", Self::Function),
        ("triggers", Self::Trigger),
        ("keys", Self::Key),
        ("foreign-keys", Self::ForeignKey),
        ("indexes", Self::Index),
        ("defaults", Self::Default),
        ("checks", Self::Check),
        ("formulas", Self::Formula),
        ("sequences", Self::Sequence),
        ("types", Self::Type),
        ("schemas", Self::Schema),
        ("extensions", Self::Extension),
        ("collations", Self::Collation),
        ("rules", Self::Rule),
        ("policies", Self::Policy),
        ("events", Self::Event),
        ("comments", Self::Comment),
        ("settings", Self::Setting),
        ("others", Self::Other),
        ("logins", Self::Login),
        ("permissions", Self::Permission),
    ];
}

impl ObjectKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::ForeignKey => "foreign key",
            Self::Index => "index",
            Self::Policy => "policy",
            Self::Other => "other object",
            plain => plain.word().trim_end_matches('s'),
        }
    }

    /// "1 index", "3 indexes"
    pub fn counted(self, count: usize) -> String {
        let noun = match self {
            _ if count == 1 => self.noun().to_owned(),
            Self::Index | Self::Policy => self.word().to_owned(),
            _ => format!("{}s", self.noun()),
        };
        format!("{} {noun}", crate::data::show::count(count as u64))
    }

    /// Choosing all objects of such a kind is to choose what they belong to.
    pub fn is_only_a_part(self) -> bool {
        matches!(
            self,
            Self::Key
                | Self::ForeignKey
                | Self::Index
                | Self::Check
                | Self::Default
                | Self::Trigger
                | Self::Policy
                | Self::Comment
        )
    }

    /// It is copied only on request.
    pub fn is_of_logins(self) -> bool {
        matches!(self, Self::Login | Self::Permission)
    }

    /// One of the same name at the destination serves as well, and a database that has only these is empty.
    pub fn is_furniture(self) -> bool {
        self.is_of_logins() || matches!(self, Self::Schema | Self::Extension | Self::Setting)
    }
}

/// When an object is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// It belongs to the server, and outlasts the database.
    Server,
    #[default]
    BeforeRows,
    /// As soon as its own table has its rows.
    AfterOwnRows,
    AfterRows,
    /// Once the rows have been compared, and the tables stand under their own names.
    Last,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    /// Distinct within the inventory.
    pub id: String,
    pub kind: ObjectKind,
    /// Empty in the login's own schema, and for what has none.
    pub schema: String,
    pub name: String,
    /// The id of the object that it is a part of, as an index is of its table.
    pub owner: Option<String>,
    /// Ids of what must be made first.
    pub needs: Vec<String>,
    pub phase: Phase,
    /// Empty if it is made with its owner.
    pub create: Vec<String>,
    /// Gives it its state once the rows are in: a sequence's position, or a stored query's result.
    pub fill: Option<String>,
    /// Nothing if it goes with its owner.
    pub drop: Option<String>,
    /// Its text for people, where `create` is empty or holds a password's hash.
    pub definition: Option<String>,
    /// Why it cannot be copied.
    pub obstacle: Option<String>,
    /// What its copy lacks.
    pub shortfalls: Vec<String>,
    /// One of [`Inventory::rights`] that it takes at the destination.
    pub right: Option<String>,
    pub is_unreadable: bool,
    pub shape: Shape,
}

/// What another engine needs to know. Expressions are in the source's dialect.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// It has a meaning only in its own engine.
    #[default]
    Native,
    /// Another object's shape says it all, or no other engine has a use for it.
    Implied,
    Schema,
    Table(TableShape),
    Identity {
        column: String,
        next: i128,
        step: i64,
    },
    Default {
        column: String,
        expression: String,
    },
    Key(KeyShape),
    Foreign(ForeignShape),
    Check(String),
    /// Its whole CREATE VIEW.
    View(String),
    Comment {
        column: Option<String>,
        text: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct TableShape {
    pub rows: Holds,
    /// By the source's statistics.
    pub estimate: Option<u64>,
    /// Text columns in which different texts may compare as equal.
    pub collated: Vec<String>,
    pub verbatim: Option<Verbatim>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    #[default]
    Own,
    /// It shows the rows that its parts store.
    InParts,
    /// It stores some of its owner's rows.
    Part,
    /// They are somewhere else.
    None,
}

/// Statements by which rows pass between two servers of one kind without being decoded.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Verbatim {
    pub export: String,
    pub import: String,
    pub count: String,
}

/// Of a key or an index.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct KeyShape {
    pub is_primary: bool,
    pub is_unique: bool,
    /// Each with whether it descends.
    pub columns: Vec<(String, bool)>,
    pub condition: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ForeignShape {
    pub columns: Vec<String>,
    /// The id of a table.
    pub parent: String,
    pub parent_columns: Vec<String>,
    /// As SQL has them, such as `SET NULL`.
    pub on_delete: String,
    pub on_update: String,
    pub is_deferred: bool,
    pub may_have_orphans: bool,
}

impl Object {
    pub fn new(id: impl Into<String>, kind: ObjectKind, name: impl Into<String>) -> Self {
        Self { id: id.into(), kind, name: name.into(), ..Self::default() }
    }

    /// A part of this object.
    pub fn part(&self, kind: ObjectKind, name: &str) -> Self {
        let id = format!("{}/{}/{name}", self.id, kind.word());
        Self { schema: self.schema.clone(), owner: Some(self.id.clone()), ..Self::new(id, kind, name) }
    }

    pub fn made_by(self, phase: Phase, sql: impl Into<String>) -> Self {
        Self { phase, create: vec![sql.into()], ..self }
    }

    pub fn dropped_by(self, sql: impl Into<String>) -> Self {
        Self { drop: Some(sql.into()), ..self }
    }

    pub fn shaped(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub fn defined_as(self, definition: impl Into<String>) -> Self {
        Self { definition: Some(definition.into()), ..self }
    }

    pub fn kept_back(self, why: impl Into<String>) -> Self {
        Self { obstacle: Some(why.into()), ..self }
    }

    /// Whether a database that has it is not empty.
    pub fn is_content(&self) -> bool {
        self.owner.is_none() && !self.kind.is_furniture() && self.drop.is_some()
    }

    pub fn full_name(&self) -> String {
        if self.schema.is_empty() { self.name.clone() } else { format!("{}.{}", self.schema, self.name) }
    }

    pub fn text(&self) -> String {
        self.definition.clone().unwrap_or_else(|| self.create.join(";\n"))
    }

    pub fn table(&self) -> Option<&TableShape> {
        if let Shape::Table(table) = &self.shape { Some(table) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inventory {
    /// With its version.
    pub product: String,
    /// The login's own schema.
    pub home: String,
    pub objects: Vec<Object>,
    /// What follows the name in a CREATE DATABASE that makes one like it.
    pub options: String,
    /// What this login may do there, each as it would be named if it were missing. A `*` stands for any ending.
    pub rights: Vec<String>,
}

impl Inventory {
    pub const CREATE_DATABASE: &str = "the right to create the database";
    pub const CREATE_OBJECTS: &str = "the right to create objects";
    pub const CREATE_LOGINS: &str = "the right to create logins";
    pub const DROP_OBJECTS: &str = "the right to drop the objects that are there";
    pub const DROP_DATABASE: &str = "the right to drop the database";
    pub const ALONE: &str = "the database to itself, with no other session connected";

    pub fn grants(&self, right: &str) -> bool {
        self.rights.iter().any(|held| held.strip_suffix('*').map_or(held == right, |start| right.starts_with(start)))
    }
}
