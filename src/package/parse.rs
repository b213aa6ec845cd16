//! From TOML to the model, collecting every flaw on the way.

use std::cell::RefCell;

use toml_edit::{Item, TableLike, Value};

use super::{Connection, CopyFrom, CopyTask, CopyTo, Flaw, ObjectsTask, Package, SqlTask, Step, TableRole, Task};
use crate::blueprint::{Scope, Selector};
use crate::connect::Options;
use crate::data::{Conventions, Decimal, Keyword, OwnedValue, Problem, Result, names};
use crate::transform::{ColumnMap, Feed};

pub const FROM_KEYS: [&str; 4] = ["connection", "table", "query", "parameters"];

pub fn parse(root: &dyn TableLike) -> (Package, Vec<Flaw>) {
    let flaws = RefCell::default();
    let package = package(Fields { table: root, path: Vec::new(), known: Vec::new(), flaws: &flaws });
    (package, flaws.into_inner())
}

fn package(mut fields: Fields) -> Package {
    match fields.number("format") {
        None | Some(Package::FORMAT) => {}
        Some(other) => fields.flag(
            "format",
            Problem::usage(format!("this version reads format 1, not {other}")).fix("Upgrade rowferry."),
        ),
    }
    let package = Package {
        name: fields.text("name").unwrap_or_default(),
        description: fields.text("description"),
        fail_on_first_error: fields.boolean("fail_on_first_error").unwrap_or(false),
        max_parallel: fields.count("max_parallel"),
        variables: fields.table("variables").map(|all| all.entries(variable)).unwrap_or_default(),
        connections: fields.table("connections").map(connections).unwrap_or_default(),
        steps: fields.tables("steps").into_iter().map(step).collect(),
    };
    if package.steps.is_empty() {
        fields.flag("steps", Problem::usage("the package has no steps").fix("Add one under [[steps]]."));
    }
    fields.finish();
    package
}

fn variable(item: &Item) -> Result<OwnedValue> {
    match item.as_value() {
        Some(Value::Integer(number)) => Ok(OwnedValue::Integer(*number.value())),
        Some(Value::Boolean(flag)) => Ok(OwnedValue::Boolean(*flag.value())),
        Some(Value::Float(_)) => Decimal::parse(&scalar(item)?)
            .map(OwnedValue::Decimal)
            .ok_or_else(|| Problem::usage("this is not an exact number")),
        _ => scalar(item).map(OwnedValue::Text),
    }
}

fn scalar(item: &Item) -> Result<String> {
    match item.as_value() {
        Some(Value::String(text)) => Ok(text.value().clone()),
        Some(Value::Integer(number)) => Ok(number.value().to_string()),
        Some(Value::Float(number)) => Ok(number.value().to_string()),
        Some(Value::Boolean(flag)) => Ok(flag.value().to_string()),
        Some(Value::Datetime(moment)) => Ok(moment.value().to_string()),
        _ => Err(Problem::usage("this must be text, a number, true or false")),
    }
}

fn connections(mut all: Fields) -> Vec<Connection> {
    let names: Vec<&str> = all.table.iter().map(|(name, _)| name).collect();
    let connection = |name: &str, mut fields: Fields| Connection {
        name: name.to_owned(),
        url: fields.required("url"),
        options: fields.options(),
    };
    names.into_iter().filter_map(|name| Some(connection(name, all.table(name)?))).collect()
}

fn step(mut fields: Fields) -> Step {
    let name = fields.required("name");
    let after =
        fields.table("after").map(|after| after.entries(|item| Keyword::from_word(&scalar(item)?))).unwrap_or_default();
    let transaction = fields.parsed("transaction", Keyword::from_word).unwrap_or_default();
    let rollback_on_failure = fields.boolean("rollback_on_failure").unwrap_or(true);
    let task = match fields.required("task").as_str() {
        "copy" => Task::Copy(copy(&mut fields)),
        "sql" => Task::Sql(sql(&mut fields)),
        "copy-objects" => Task::Objects(objects(&mut fields)),
        other => {
            if !other.is_empty() {
                fields.flag(
                    "task",
                    Problem::usage(format!("{other} is not a task"))
                        .fix(names::suggest(other, ["copy", "sql", "copy-objects"])),
                );
            }
            return Step { name, task: Task::Copy(CopyTask::default()), after, transaction, rollback_on_failure };
        }
    };
    fields.finish();
    Step { name, task, after, transaction, rollback_on_failure }
}

fn copy(fields: &mut Fields) -> CopyTask {
    let from = |mut from: Fields| CopyFrom {
        connection: from.required("connection"),
        table: from.text("table"),
        query: from.text("query"),
        parameters: from.list("parameters", |name| Ok(name.to_owned())),
        options: from.options(),
    };
    let to = |mut to: Fields| {
        let mode = to.parsed("mode", Keyword::from_word).unwrap_or_default();
        let found = CopyTo { connection: to.required("connection"), table: to.text("table"), mode };
        to.finish();
        found
    };
    ["from", "to"].into_iter().for_each(|key| fields.require(key));
    CopyTask {
        from: fields.table("from").map(from).unwrap_or_default(),
        to: fields.table("to").map(to).unwrap_or_default(),
        columns: fields.tables("columns").into_iter().map(column).collect(),
        skip: fields.list("skip", |name| Ok(name.to_owned())),
        verify: fields.boolean("verify").unwrap_or(false),
        max_errors: fields
            .read("max_errors", "a number from 0 up", |item| item.as_integer()?.try_into().ok())
            .unwrap_or(0),
        rejects: fields.text("rejects"),
        batch_rows: fields.count("batch_rows").map(|rows| rows as u64),
    }
}

fn column(mut fields: Fields) -> ColumnMap {
    let position = |item: &Item| item.as_integer()?.try_into().ok().filter(|n| *n > 0).map(Feed::Position);
    let from = fields.read("from", "a column's name, or its position from 1", |item| {
        item.as_str().map(|name| Feed::Name(name.to_owned())).or_else(|| position(item))
    });
    let constant = fields.read("value", "text, a number, true or false", |item| scalar(item).ok().map(Feed::Constant));
    if from.is_some() && constant.is_some() {
        fields.flag("value", Problem::usage("a column has either from or value, not both"));
    }
    let to = match &from {
        Some(Feed::Name(name)) => fields.text("to").unwrap_or_else(|| name.clone()),
        _ => fields.required("to"),
    };
    let map = ColumnMap {
        feed: from.or(constant).unwrap_or_else(|| Feed::Name(to.clone())),
        to,
        transforms: fields.list("transform", str::parse),
        data_type: fields.parsed("type", str::parse),
        native: fields.text("native"),
        not_null: fields.boolean("nullable") == Some(false),
        key: fields.boolean("key").unwrap_or(false),
        identity: fields.boolean("identity").unwrap_or(false),
        conventions: Conventions {
            decimal_mark: fields.parsed("decimal_mark", Keyword::from_word),
            date_order: fields.parsed("date_order", Keyword::from_word),
            drop_zeros: fields.boolean("drop_zeros").unwrap_or(false),
        },
    };
    fields.finish();
    map
}

fn sql(fields: &mut Fields) -> SqlTask {
    let if_exists = fields.parsed("if_exists", Keyword::from_word);
    let (creates, completes) = (fields.text("creates"), fields.text("completes"));
    if if_exists.is_some() && creates.is_none() {
        fields.flag("if_exists", Problem::usage("if_exists needs creates, which names the table"));
    }
    if creates.is_some() && completes.is_some() {
        fields.flag("completes", Problem::usage("a step either creates a table or completes one"));
    }
    let creates = creates.map(|table| (table, TableRole::Creates(if_exists.unwrap_or_default())));
    SqlTask {
        connection: fields.required("connection"),
        sql: fields.required("sql"),
        parameters: fields.list("parameters", |name| Ok(name.to_owned())),
        table: creates.or(completes.map(|table| (table, TableRole::Completes))),
    }
}

fn objects(fields: &mut Fields) -> ObjectsTask {
    let connection = |mut end: Fields| {
        let name = end.required("connection");
        end.finish();
        name
    };
    ["from", "to"].into_iter().for_each(|key| fields.require(key));
    ObjectsTask {
        from: fields.table("from").map(connection).unwrap_or_default(),
        to: fields.table("to").map(connection).unwrap_or_default(),
        scope: Scope {
            objects: fields.list("objects", |text| Ok(Selector::parse(text))),
            exclude: fields.list("exclude", |text| Ok(Selector::parse(text))),
            without_dependencies: fields.boolean("dependencies") == Some(false),
            types: fields.list("types", Scope::parse_type),
            content: fields.parsed("content", Keyword::from_word).unwrap_or_default(),
            logins: fields.parsed("logins", Keyword::from_word).unwrap_or_default(),
            existing: fields.parsed("existing", Keyword::from_word).unwrap_or_default(),
        },
        verify: fields.boolean("verify").unwrap_or(false),
        drop_source: fields.text("drop_source"),
        script: fields.text("script"),
        report: fields.text("report"),
        jobs: fields.count("jobs"),
    }
}

/// One TOML table. It remembers the keys that were asked for, so that the rest can be reported as unknown.
struct Fields<'a> {
    table: &'a dyn TableLike,
    path: Vec<String>,
    known: Vec<&'a str>,
    flaws: &'a RefCell<Vec<Flaw>>,
}

impl<'a> Fields<'a> {
    fn flag(&self, key: &str, problem: Problem) {
        self.flaws.borrow_mut().push(Flaw { path: [&self.path[..], &[key.to_owned()]].concat(), problem });
    }

    fn read<T>(&mut self, key: &'a str, expected: &str, convert: impl FnOnce(&'a Item) -> Option<T>) -> Option<T> {
        self.known.push(key);
        let converted = convert(self.table.get(key)?);
        if converted.is_none() {
            self.flag(key, Problem::usage(format!("{key} must be {expected}")));
        }
        converted
    }

    fn text(&mut self, key: &'a str) -> Option<String> {
        self.read(key, "text in quotes", |item| item.as_str().map(str::to_owned))
    }

    fn number(&mut self, key: &'a str) -> Option<i64> {
        self.read(key, "a whole number", Item::as_integer)
    }

    fn count(&mut self, key: &'a str) -> Option<usize> {
        self.read(key, "a number from 1 up", |item| item.as_integer()?.try_into().ok().filter(|n| *n > 0))
    }

    fn boolean(&mut self, key: &'a str) -> Option<bool> {
        self.read(key, "true or false", Item::as_bool)
    }

    fn require(&self, key: &str) {
        if self.table.get(key).is_none_or(|item| item.as_str() == Some("")) {
            self.flag(key, Problem::usage(format!("{key} is missing")));
        }
    }

    fn required(&mut self, key: &'a str) -> String {
        self.require(key);
        self.text(key).unwrap_or_default()
    }

    fn parsed<T>(&mut self, key: &'a str, parse: impl FnOnce(&str) -> Result<T>) -> Option<T> {
        parse(&self.text(key)?).map_err(|problem| self.flag(key, problem)).ok()
    }

    /// A list of texts. One text alone is a list of one.
    fn list<T>(&mut self, key: &'a str, parse: impl Fn(&str) -> Result<T>) -> Vec<T> {
        let texts = self.read(key, "a list of texts in quotes", |item| match item.as_str() {
            Some(one) => Some(vec![one]),
            None => item.as_array()?.iter().map(Value::as_str).collect(),
        });
        texts
            .into_iter()
            .flatten()
            .filter_map(|text| parse(text).map_err(|problem| self.flag(key, problem)).ok())
            .collect()
    }

    fn nested(&self, table: &'a dyn TableLike, keys: &[String]) -> Self {
        Self { table, path: [&self.path[..], keys].concat(), known: Vec::new(), flaws: self.flaws }
    }

    fn table(&mut self, key: &'a str) -> Option<Self> {
        let table = self.read(key, "a table, such as { name = \"value\" }", Item::as_table_like)?;
        Some(self.nested(table, &[key.to_owned()]))
    }

    fn tables(&mut self, key: &'a str) -> Vec<Self> {
        let tables: Option<Vec<&dyn TableLike>> =
            self.read(key, "a list of tables", |item| match item.as_array_of_tables() {
                Some(tables) => Some(tables.iter().map(|table| table as _).collect()),
                None => item.as_array()?.iter().map(|value| value.as_inline_table().map(|table| table as _)).collect(),
            });
        tables
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(at, table)| self.nested(table, &[key.to_owned(), at.to_string()]))
            .collect()
    }

    /// Every key that has not been asked for, with its value.
    fn entries<T>(self, convert: impl Fn(&Item) -> Result<T>) -> Vec<(String, T)> {
        let rest = self.table.iter().filter(|(key, _)| !self.known.contains(key));
        rest.filter_map(|(key, item)| Some((key.to_owned(), convert(item).map_err(|p| self.flag(key, p)).ok()?)))
            .collect()
    }

    /// The remaining keys are the provider's to judge.
    fn options(self) -> Options {
        self.entries(scalar).into_iter().collect()
    }

    fn finish(self) {
        for (key, _) in self.table.iter().filter(|(key, _)| !self.known.contains(key)) {
            self.flag(
                key,
                Problem::usage(format!("{key} is not a known key")).fix(names::suggest(key, self.known.clone())),
            );
        }
    }
}
