use jetdb::{ComplexColumn, ComplexValues, TableRows, Value as Stored};

use super::catalog::{Database, StoredTable};
use super::unreadable;
use crate::catalog::TableEntry;
use crate::connect::{Deliver, Depth, Description, ReadSummary, Selection, Source};
use crate::data::days::{MILLIS_PER_DAY, moment_after};
use crate::data::{Cancel, Clock, Decimal, Problem, Result, Value, json, parse_iso, show};
use crate::files::Filler;

/// The day number of 1899-12-30, from which it counts.
const EPOCH: i64 = 693_593;

/// Before the epoch the days are negative, and the time of day is still counted forwards.
fn moment(days: f64) -> Option<Value<'static>> {
    let millis = (days.abs() < 1e7).then_some((days.fract().abs() * MILLIS_PER_DAY as f64).round() as i64)?;
    moment_after(EPOCH + days.trunc() as i64, millis)
}

fn with_value<T>(stored: &Stored, work: impl FnOnce(Value) -> T) -> Result<T> {
    let value = match stored {
        Stored::Null => Some(Value::Null),
        Stored::Bool(flag) => Some(Value::Boolean(*flag)),
        Stored::Byte(number) => Some(Value::Integer((*number).into())),
        Stored::Int(number) => Some(Value::Integer((*number).into())),
        Stored::Long(number) => Some(Value::Integer((*number).into())),
        Stored::BigInt(number) => Some(Value::Integer(*number)),
        Stored::Float(number) => Some(Value::single(*number)),
        Stored::Double(number) => Some(Value::Float(*number)),
        Stored::Money(digits) | Stored::Numeric(digits) => Decimal::parse(digits).map(Value::Decimal),
        Stored::Text(text) => Some(Value::Text(text)),
        Stored::Binary(bytes) => Some(Value::Binary(bytes)),
        Stored::Timestamp(days) => moment(*days),
        Stored::DateTimeExtended(text) => parse_iso(text)
            .map(|found| if let Value::Date(date) = found { Value::DateTime(date, Clock::MIDNIGHT) } else { found }),
        Stored::Guid(text) => return Ok(work(Value::Text(&text.trim_matches(['{', '}']).to_lowercase()))),
        _ => None,
    };
    value.map(work).ok_or_else(|| {
        Problem::source("a value is not of its column's type").fix("Compact and repair the file in Access.")
    })
}

/// A field of several values, of attachments or of a memo's versions, as a JSON array. Nothing if it has none.
fn listed(values: ComplexValues) -> Result<Option<String>> {
    let items: Vec<Vec<(&str, Stored)>> = match values {
        ComplexValues::MultiValue(values) => values.into_iter().map(|value| vec![("", value)]).collect(),
        ComplexValues::Attachment(files) => {
            files.into_iter().map(|file| vec![("name", file.name), ("data", file.data)]).collect()
        }
        ComplexValues::VersionHistory(versions) => {
            versions.into_iter().map(|old| vec![("modified", old.modified), ("value", old.value)]).collect()
        }
        _ => return Err(Problem::source("the column is of a kind that cannot be read")),
    };
    let mut text = Vec::new();
    for item in &items {
        text.push(if text.is_empty() { b'[' } else { b',' });
        for (at, (key, value)) in item.iter().enumerate() {
            text.extend(format!("{}\"{key}\":", if at == 0 { '{' } else { ',' }).bytes().filter(|_| item.len() > 1));
            with_value(value, |value| json::write(value, &mut text))?;
        }
        text.extend((item.len() > 1).then_some(b'}'));
    }
    Ok((!items.is_empty()).then(|| String::from_utf8_lossy_owned(text) + "]"))
}

impl Database {
    fn fill(&mut self, table: &StoredTable, filler: &mut Filler) -> Result<()> {
        let StoredTable { definition, calculated, shown, .. } = table;
        let complex = |at: &usize| {
            jetdb::read_complex_column(&mut self.pages, &self.entries, definition, &definition.columns[*at])
        };
        let complex: Vec<Option<ComplexColumn>> =
            shown.iter().map(complex).collect::<Result<_, _>>().map_err(unreadable)?;
        let (mut rows, mut count) = (TableRows::new(definition, calculated), 0);
        while let Some(row) = rows.next_row(&mut self.pages).map_err(unreadable)? {
            count += 1;
            filler.start(count);
            for (column, at) in shown.iter().enumerate() {
                let set = match (&complex[column], &row.values[*at]) {
                    (Some(complex), Stored::Long(number)) => complex
                        .values(&mut self.pages, *number)
                        .map_err(unreadable)
                        .and_then(listed)
                        .map(|text| text.iter().for_each(|text| filler.set(column, Value::Text(text)))),
                    (_, stored) => with_value(stored, |value| filler.set(column, value)),
                };
                set.map_err(|problem| filler.blame(&definition.columns[*at].name, problem))?;
            }
            if !filler.end(|| count as f64 / f64::from(definition.num_rows))? {
                return Ok(());
            }
        }
        let message = format!("{} cannot be read", show::counted(rows.skipped_rows() as u64, "row"));
        (rows.skipped_rows() == 0).ok_or_else(|| Problem::source(message).fix("Compact and repair the file in Access."))
    }
}

impl Source for Database {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(self.listed())
    }

    fn describe(&mut self, selection: &Selection, _: Depth, _: &Cancel) -> Result<Description> {
        let table = self.stored(selection.rows.name())?.describe(&self.relationships);
        Ok(Description { table, ..Description::default() })
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let table = self.stored(selection.rows.name())?;
        let mut filler = Filler::new(table.shown.len(), "row", selection, cancel, deliver);
        let filled = self.fill(&table, &mut filler);
        filler.finish(filled).map(|()| ReadSummary::default())
    }
}
