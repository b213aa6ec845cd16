//! Tables as a server's catalog describes them. Each server answers the same questions in the same shape.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{Driver, Link};
use crate::catalog::{CHECKPOINTS, Index, Table, TableEntry, name};
use crate::data::{Column, DataType, Result, Typing, names};
use crate::sql::{Declared, Dialect};

/// The queries. In those about one table, the `?` marks are its schema and its name, in turn.
pub struct Catalog {
    /// Product and version; the database; the login's own schema; what tells this database from every other.
    pub about: &'static str,
    pub databases: &'static str,
    /// Schema, name, whether it is a view, estimated rows.
    pub tables: &'static str,
    /// The same for one table, in any letter case, the exact one first.
    pub find: &'static str,
    /// A row if the schema `?` exists.
    pub schema: &'static str,
    /// Name, type, built-in type, not null, default, identity, computed, collation, and what [`Link::refine`] reads.
    pub columns: &'static str,
    /// A [`PartKind`], name, column, details, and a second name; a row for each column, in order.
    pub parts: &'static str,
    /// Those from or to a table: name, the child's schema, table and column, the parent's, whether the server vouches
    /// for it, whether it is enforced, whether this login may alter it, and its definition; a row for each column.
    pub foreign_keys: &'static str,
    /// Schema, name and SQL of views and functions.
    pub definitions: &'static str,
}

/// A row of text.
#[derive(Clone, Debug, Default)]
pub struct Record(pub Vec<Option<String>>);

impl Record {
    pub fn get(&self, at: usize) -> Option<&str> {
        self.0.get(at)?.as_deref()
    }

    pub fn text(&self, at: usize) -> &str {
        self.get(at).unwrap_or_default()
    }

    pub fn flag(&self, at: usize) -> bool {
        matches!(self.text(at), "1" | "true" | "t")
    }

    pub fn number<T: std::str::FromStr>(&self, at: usize) -> Option<T> {
        self.text(at).parse().ok()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub column: Column,
    /// The name of its built-in type, without a size.
    pub base: String,
    pub default: Option<String>,
    pub collation: Option<String>,
}

impl Field {
    /// `built_in` differs from `native` where that is a domain or an alias. A type that the map lacks is text.
    pub fn new(dialect: &dyn Dialect, name: &str, native: &str, built_in: &str) -> Self {
        let portable = dialect.portable_type(built_in);
        let column = Column {
            name: name.to_owned(),
            data_type: portable.unwrap_or(DataType::TEXT),
            // No other engine can declare these, so their values decide what they become.
            typing: if matches!(portable, Some(DataType::Numeric | DataType::Any)) {
                Typing::PerValue
            } else {
                Typing::Declared
            },
            native: Some(native.to_owned()),
            native_is_local: portable.is_none() || native != built_in,
            limits: dialect.limits(built_in),
            ..Column::default()
        };
        Self { column, base: Declared::new(built_in).name, ..Self::default() }
    }

    pub fn native(&self) -> &str {
        self.column.native.as_deref().unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Primary,
    Unique,
    /// Its second name, if it has one, is the name that its maker gave it.
    Index,
    /// Partial, on an expression or a prefix, or not a tree.
    SpecialIndex,
    Check,
    /// Its details and second name are the parent's schema and table.
    Foreign,
    Trigger,
    Grant,
    /// Anything else that is dropped with the table. Its name says what it is.
    Attached,
    /// Something that only this kind of server has, and knows by its name. The details of one whose name starts with
    /// "note" are shown to whoever reads the table.
    Other,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: PartKind,
    pub name: String,
    pub columns: Vec<String>,
    pub details: String,
    pub second_name: String,
}

#[derive(Clone, Debug)]
pub struct ServerTable {
    /// Under the name that it is listed by.
    pub table: Table,
    /// As the catalog knows it.
    pub schema: String,
    pub name: String,
    pub quoted: String,
    pub is_view: bool,
    pub estimate: Option<u64>,
    pub fields: Vec<Field>,
    pub parts: Vec<Part>,
}

impl ServerTable {
    pub fn parts(&self, kind: PartKind) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.kind == kind)
    }

    pub fn other(&self, name: &str) -> Option<&Part> {
        self.parts(PartKind::Other).find(|part| part.name == name)
    }
}

/// A connection, and what has been read of its catalog.
pub struct Database {
    pub driver: &'static dyn Driver,
    pub link: Box<dyn Link>,
    pub about: Record,
    known: HashMap<String, Option<Arc<ServerTable>>>,
}

impl Database {
    pub fn new(driver: &'static dyn Driver, mut link: Box<dyn Link>) -> Result<Self> {
        let about = link.fetch(link.catalog().about, &[])?.pop().unwrap_or_default();
        Ok(Self { driver, link, about, known: HashMap::new() })
    }

    /// Another connection to the same database.
    pub fn on(&self, link: Box<dyn Link>) -> Self {
        Self { driver: self.driver, link, about: self.about.clone(), known: HashMap::new() }
    }

    pub fn home(&self) -> &str {
        self.about.text(2)
    }

    pub fn listed_name(&self, schema: &str, table: &str) -> String {
        match schema == self.home() {
            true if !self.driver.traits().schemas => table.to_owned(),
            at_home => name::join((!at_home).then_some(schema), table),
        }
    }

    pub fn quoted(&self, schema: &str, table: &str) -> String {
        format!("{}.{}", self.driver.quote(schema), self.driver.quote(table))
    }

    pub fn tables(&mut self) -> Result<Vec<TableEntry>> {
        let records = self.link.fetch(self.link.catalog().tables, &[])?;
        let entry = |record: &Record| TableEntry {
            name: self.listed_name(record.text(0), record.text(1)),
            schema: (record.text(0) == self.home()).then(|| self.home().to_owned()),
            kind: if record.flag(2) { "view" } else { "table" },
            estimate: record.number(3),
        };
        let mut entries: Vec<TableEntry> =
            records.iter().filter(|record| record.text(1) != CHECKPOINTS).map(entry).collect();
        entries.sort_by_cached_key(|entry| (entry.kind == "view", entry.schema.is_none(), entry.name.to_lowercase()));
        Ok(entries)
    }

    /// Runs a catalog query about one table. Every `?` in it is a mark.
    pub fn ask(&mut self, sql: &str, schema: &str, table: &str) -> Result<Vec<Record>> {
        let marks = sql.matches('?').count();
        self.link.fetch(sql, &[schema, table].into_iter().cycle().take(marks).collect::<Vec<_>>())
    }

    pub fn forget(&mut self) {
        self.known.clear();
    }

    /// After a commit, the tables that were hidden have their own names.
    pub fn forget_hidden(&mut self) {
        self.known.retain(|_, found| found.as_ref().is_none_or(|table| !table.name.starts_with("_rowferry_new_")));
    }

    pub fn table(&mut self, wanted: &str) -> Result<Option<Arc<ServerTable>>> {
        let Some(actual) = self.link.turn_to(wanted) else { return Ok(None) };
        if !self.known.contains_key(wanted) {
            let found = self.describe(&actual)?.map(|mut found| {
                if actual != wanted {
                    wanted.clone_into(&mut found.table.name);
                }
                Arc::new(found)
            });
            self.known.insert(wanted.to_owned(), found);
        }
        Ok(self.known[wanted].clone())
    }

    fn describe(&mut self, wanted: &str) -> Result<Option<ServerTable>> {
        let ((schema, table), catalog) = (self.driver.split(wanted), self.link.catalog());
        let schema = schema.unwrap_or_else(|| self.home().to_owned());
        let Some(found) = self.ask(catalog.find, &schema, &table)?.into_iter().next() else { return Ok(None) };
        let (schema, name) = (found.text(0), found.text(1));
        let fields: Vec<Field> =
            self.ask(catalog.columns, schema, name)?.iter().map(|record| self.field(record)).collect();
        let parts = parts(&self.ask(catalog.parts, schema, name)?, &fields);
        Ok(Some(ServerTable {
            table: self.portable(self.listed_name(schema, name), &fields, &parts),
            quoted: self.quoted(schema, name),
            schema: schema.to_owned(),
            name: name.to_owned(),
            is_view: found.flag(2),
            estimate: found.number(3),
            fields,
            parts,
        }))
    }

    fn field(&self, record: &Record) -> Field {
        let mut field = Field::new(self.driver, record.text(0), record.text(1), record.text(2));
        (field.default, field.collation) = (record.get(4).map(str::to_owned), record.get(7).map(str::to_owned));
        let column = &mut field.column;
        (column.not_null, column.identity, column.computed) = (record.flag(3), record.flag(5), record.flag(6));
        column.has_default = column.identity || field.default.is_some();
        self.link.refine(&mut field, record);
        field
    }

    fn portable(&self, name: String, fields: &[Field], parts: &[Part]) -> Table {
        let mut table =
            Table { name, columns: fields.iter().map(|field| field.column.clone()).collect(), ..Table::default() };
        let mut uncarried = BTreeSet::new();
        uncarried.extend(
            fields
                .iter()
                .any(|f| f.default.is_some() && !f.column.identity && !f.column.computed)
                .then_some("defaults"),
        );
        uncarried.extend(fields.iter().any(|field| field.column.computed).then_some("column formulas"));
        for part in parts {
            let (noun, left) = match part.kind {
                PartKind::Primary => {
                    table.primary_key.clone_from(&part.columns);
                    continue;
                }
                PartKind::Unique | PartKind::Index => {
                    let name = if part.second_name.is_empty() { &part.name } else { &part.second_name };
                    let (name, columns) = (name.clone(), part.columns.clone());
                    table.indexes.push(Index { name, unique: part.kind == PartKind::Unique, columns });
                    ("index", None)
                }
                PartKind::SpecialIndex => ("index", Some("partial and expression indexes")),
                PartKind::Check => ("check", Some("checks")),
                PartKind::Foreign => {
                    table.parents.push(self.listed_name(&part.details, &part.second_name));
                    ("foreign key", Some("foreign keys"))
                }
                PartKind::Trigger => ("trigger", Some("triggers")),
                PartKind::Grant => ("grants to", None),
                PartKind::Attached => {
                    table.dependents.push(part.name.clone());
                    continue;
                }
                PartKind::Other => continue,
            };
            uncarried.extend(left);
            table.dependents.push(format!("{noun} {}", part.name));
        }
        Table { uncarried: uncarried.into_iter().collect(), ..table }
    }
}

fn parts(records: &[Record], fields: &[Field]) -> Vec<Part> {
    let finder = names::Finder::new(fields.iter().map(|field| field.column.name.as_str()));
    let spelled = |name: &str| finder.find(name).map_or(name, |at| &fields[at].column.name).to_owned();
    let part = |records: &[Record]| Part {
        kind: match records[0].text(0) {
            "primary" => PartKind::Primary,
            "unique" => PartKind::Unique,
            "index" => PartKind::Index,
            "special" => PartKind::SpecialIndex,
            "check" => PartKind::Check,
            "foreign" => PartKind::Foreign,
            "trigger" => PartKind::Trigger,
            "grant" => PartKind::Grant,
            "attached" => PartKind::Attached,
            _ => PartKind::Other,
        },
        name: records[0].text(1).to_owned(),
        columns: records.iter().filter_map(|record| record.get(2)).map(spelled).collect(),
        details: records[0].text(3).to_owned(),
        second_name: records[0].text(4).to_owned(),
    };
    records.chunk_by(|a, b| a.0[..2] == b.0[..2]).map(part).collect()
}
