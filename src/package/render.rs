//! From the model to TOML that a person can read.

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};

use super::{CopyTask, ObjectsTask, Package, SqlTask, Step, TableRole, Task, Transaction};
use crate::connect::Options;
use crate::data::{Keyword, OwnedValue};
use crate::transform::{ColumnMap, Feed};

/// Keys in order; one with no value is left out.
type Entries<'a> = Vec<(&'a str, Option<Value>)>;

fn some(value: impl Into<Value>) -> Option<Value> {
    Some(value.into())
}

fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Option<Value> {
    Some(Array::from_iter(items)).filter(|array| !array.is_empty()).map(Value::Array)
}

fn inline(entries: Entries) -> Value {
    Value::InlineTable(InlineTable::from_iter(entries.into_iter().filter_map(|(key, value)| Some((key, value?)))))
}

fn table(entries: Entries) -> Table {
    Table::from_iter(entries.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

fn options(options: &Options) -> Entries<'_> {
    let typed = |text: &str| match (text.parse::<bool>(), text.parse::<u32>()) {
        (Ok(flag), _) => some(flag),
        (_, Ok(number)) if number.to_string() == text => some(i64::from(number)),
        _ => some(text),
    };
    options.iter().map(|(key, value)| (key, typed(value))).collect()
}

pub fn render(package: &Package) -> DocumentMut {
    let mut root = table(vec![
        ("format", some(Package::FORMAT)),
        ("name", some(&package.name)),
        ("description", package.description.as_ref().and_then(some)),
        ("fail_on_first_error", package.fail_on_first_error.then_some(true.into())),
        ("max_parallel", package.max_parallel.and_then(|most| some(most as i64))),
    ]);
    if !package.variables.is_empty() {
        let variable = |value: &OwnedValue| match value {
            OwnedValue::Integer(number) => some(*number),
            OwnedValue::Boolean(flag) => some(*flag),
            OwnedValue::Decimal(number) => some(number.nearest_float()),
            other => some(other.view().to_string()),
        };
        root["variables"] =
            Item::Table(table(package.variables.iter().map(|(name, value)| (&**name, variable(value))).collect()));
    }
    let mut connections = Table::new();
    connections.set_implicit(true);
    for connection in &package.connections {
        connections[&connection.name] =
            Item::Table(table([vec![("url", some(&connection.url))], options(&connection.options)].concat()));
    }
    root["connections"] = Item::Table(connections);
    root["steps"] = Item::ArrayOfTables(ArrayOfTables::from_iter(package.steps.iter().map(step)));
    root.into()
}

fn step(step: &Step) -> Table {
    let after = step.after.iter().map(|(name, outcome)| (name.as_str(), some(outcome.word())));
    let (task, rest) = match &step.task {
        Task::Copy(task) => ("copy", copy(task)),
        Task::Sql(task) => ("sql", sql(task)),
        Task::Objects(task) => ("copy-objects", objects(task)),
    };
    let mut table = table(vec![
        ("name", some(&step.name)),
        ("task", some(task)),
        ("after", (!step.after.is_empty()).then(|| inline(after.collect()))),
        ("transaction", (step.transaction != Transaction::Own).then(|| step.transaction.word().into())),
        ("rollback_on_failure", (!step.rollback_on_failure).then_some(false.into())),
    ]);
    table.extend(rest.into_iter().filter_map(|(key, found)| Some((key, value(found?)))));
    table
}

fn copy(copy: &CopyTask) -> Entries<'_> {
    let CopyTask { from, to, .. } = copy;
    let source = vec![
        ("connection", some(&from.connection)),
        ("table", from.table.as_ref().and_then(some)),
        ("query", from.query.as_ref().and_then(some)),
        ("parameters", list(&from.parameters)),
    ];
    let destination = vec![
        ("connection", some(&to.connection)),
        ("table", to.table.as_ref().and_then(some)),
        ("mode", some(to.mode.word())),
    ];
    let mut columns = Array::new();
    copy.columns.iter().for_each(|map| columns.push_formatted(column(map).decorated("\n  ", "")));
    columns.set_trailing_comma(true);
    columns.set_trailing("\n");
    vec![
        ("from", Some(inline([source, options(&from.options)].concat()))),
        ("to", Some(inline(destination))),
        ("columns", (!columns.is_empty()).then_some(Value::Array(columns))),
        ("skip", list(&copy.skip)),
        ("verify", copy.verify.then_some(true.into())),
        ("max_errors", (copy.max_errors > 0).then(|| i64::try_from(copy.max_errors).unwrap_or(i64::MAX).into())),
        ("rejects", copy.rejects.as_ref().and_then(some)),
        ("batch_rows", copy.batch_rows.map(|rows| i64::try_from(rows).unwrap_or(i64::MAX).into())),
    ]
}

fn column(map: &ColumnMap) -> Value {
    let feed = match &map.feed {
        Feed::Name(name) => ("from", some(name)),
        Feed::Position(position) => ("from", some(*position as i64)),
        Feed::Constant(constant) => ("value", some(constant)),
    };
    inline(vec![
        ("to", some(&map.to)),
        feed,
        ("transform", list(map.transforms.iter().map(ToString::to_string))),
        ("type", map.data_type.and_then(|data_type| some(data_type.to_string()))),
        ("native", map.native.as_ref().and_then(some)),
        ("nullable", map.not_null.then_some(false.into())),
        ("key", map.key.then_some(true.into())),
        ("identity", map.identity.then_some(true.into())),
        ("drop_zeros", map.conventions.drop_zeros.then_some(true.into())),
        ("decimal_mark", map.conventions.decimal_mark.and_then(|mark| some(mark.word()))),
        ("date_order", map.conventions.date_order.and_then(|order| some(order.word()))),
    ])
}

fn objects(task: &ObjectsTask) -> Entries<'_> {
    let (scope, end) = (&task.scope, |name: &String| Some(inline(vec![("connection", some(name))])));
    vec![
        ("from", end(&task.from)),
        ("to", end(&task.to)),
        ("objects", list(scope.objects.iter().map(ToString::to_string))),
        ("exclude", list(scope.exclude.iter().map(ToString::to_string))),
        ("dependencies", some(!scope.without_dependencies)),
        ("types", list(scope.spelled_types())),
        ("content", some(scope.content.word())),
        ("logins", some(scope.logins.word())),
        ("existing", some(scope.existing.word())),
        ("verify", some(task.verify)),
        ("drop_source", task.drop_source.as_ref().and_then(some)),
        ("script", task.script.as_ref().and_then(some)),
        ("report", task.report.as_ref().and_then(some)),
        ("jobs", task.jobs.and_then(|jobs| some(jobs as i64))),
    ]
}

fn sql(task: &SqlTask) -> Entries<'_> {
    let mut entries = vec![("connection", some(&task.connection))];
    match &task.table {
        Some((table, TableRole::Creates(if_exists))) => {
            entries.extend([("creates", some(table)), ("if_exists", some(if_exists.word()))])
        }
        Some((table, TableRole::Completes)) => entries.push(("completes", some(table))),
        None => {}
    }
    entries.extend([("sql", some(&task.sql)), ("parameters", list(&task.parameters))]);
    entries
}
