//! What the user has decided. Whatever is left out follows the facts, also when a longer look changes them.

use crate::connect::{Endpoint, Mode, Options, Rows, Selection};
use crate::data::{Conventions, DataType, Result, names};
use crate::transform::Transform;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColumnEdit {
    /// Nothing for a column that the user added.
    pub source: Option<String>,
    pub to: Option<String>,
    pub skip: bool,
    pub constant: Option<String>,
    pub transforms: Vec<Transform>,
    pub data_type: Option<DataType>,
    pub native: Option<String>,
    pub not_null: Option<bool>,
    pub key: Option<bool>,
    pub identity: Option<bool>,
    pub conventions: Conventions,
}

/// The steps that copy a table in a package that is being edited.
#[derive(Clone, Debug, PartialEq)]
pub struct StepNames {
    pub create: Option<String>,
    pub load: String,
    pub index: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableChoice {
    pub rows: Rows,
    /// Read options for this table, over the source's own.
    pub options: Options,
    pub into: String,
    pub mode: Mode,
    pub edits: Vec<ColumnEdit>,
    /// Columns of the table that is there, each with the type that it is to be given first.
    pub widened: Vec<(String, String)>,
    /// The user's own CREATE TABLE.
    pub create_sql: Option<String>,
    pub verify: bool,
    /// So many bad rows may be set aside, in this file.
    pub max_errors: u64,
    pub rejects: Option<String>,
    pub batch_rows: Option<u64>,
    pub steps: Option<StepNames>,
}

impl TableChoice {
    pub fn new(rows: Rows) -> Self {
        let (options, into, mode, edits) = Default::default();
        Self {
            rows,
            options,
            into,
            mode,
            edits,
            widened: Vec::new(),
            create_sql: None,
            verify: false,
            max_errors: 0,
            rejects: None,
            batch_rows: None,
            steps: None,
        }
    }

    pub fn selection(&self, source: &Endpoint) -> Selection {
        let options = source.options.among(source.info().read_options).with(&self.options);
        Selection { passes_bad_rows: self.max_errors > 0, ..Selection::new(self.rows.clone(), options) }
    }

    /// Names the destination table after the source's, within what the destination allows and `is_taken` leaves.
    pub fn propose_name(&mut self, source: &Endpoint, destination: &Endpoint, is_taken: impl Fn(&str) -> bool) {
        let wanted = match &self.rows {
            Rows::Query { .. } if !source.capabilities().many_tables => source.location.stem(),
            rows => rows.name().to_owned(),
        };
        // Only in a database's table does a dot set off a schema.
        let has_schemas = destination.provider.dialect().is_some_and(|dialect| dialect.traits().schemas);
        let wanted = if has_schemas && !source.is_database() { wanted.replace('.', "_") } else { wanted };
        self.into = destination.table_name(&wanted);
        if is_taken(&self.into) {
            self.rename(destination, is_taken);
        }
    }

    /// Gives the destination table the nearest name that is free.
    pub fn rename(&mut self, destination: &Endpoint, is_taken: impl Fn(&str) -> bool) {
        let mut stem = self.into.clone();
        loop {
            self.into = names::unused(&stem, |name| name == stem || is_taken(name));
            if destination.table_name(&self.into) == self.into || stem.pop().is_none() {
                return;
            }
        }
    }

    /// The position in `edits` of a source column's edit, which is added if there is none.
    pub fn edit_of(&mut self, source: &str) -> usize {
        self.edits.iter().position(|edit| edit.source.as_deref() == Some(source)).unwrap_or_else(|| {
            self.edits.push(ColumnEdit { source: Some(source.to_owned()), ..ColumnEdit::default() });
            self.edits.len() - 1
        })
    }
}

/// A type by its portable name, or else by the destination's own, which is then kept. On a server, where the
/// difference matters, a name such as `varchar` or `real` is the server's and not a portable type's other name.
pub fn parse_type(text: &str, destination: Option<&Endpoint>) -> Result<(DataType, Option<String>)> {
    let (name, size) = DataType::split(text);
    let is_plain =
        size.eq_ignore_ascii_case("max") || size.chars().all(|c| c.is_ascii_digit() || matches!(c, ',' | ' '));
    let native =
        destination.and_then(|destination| destination.provider.dialect()?.portable_type(text)).filter(|_| is_plain);
    let is_portable_name = DataType::names().any(|own| own.eq_ignore_ascii_case(name));
    // Without a size, several of a server's types hold one character or no decimals.
    let lacks_size = |portable: DataType| {
        size.is_empty()
            && text.parse::<DataType>().is_ok()
            && matches!(portable, DataType::Text { .. } | DataType::Binary { .. } | DataType::Numeric)
    };
    if let Some(portable) =
        native.filter(|found| destination.is_some_and(Endpoint::is_server) && !is_portable_name && !lacks_size(*found))
    {
        return Ok((portable, Some(text.trim().to_lowercase())));
    }
    text.parse()
        .map(|portable| (portable, None))
        .or_else(|problem| native.map(|portable| (portable, Some(text.trim().to_uppercase()))).ok_or(problem))
}
