//! Bulk loads. tiberius declares only some types rightly (see [`Form::of`]), so rows with any other wait in a temporary
//! table of those types, and an INSERT converts them.

use tiberius::{ColumnData, SqlBulkCopyOption, SqlBulkCopyOptions, TokenRow};

use super::SqlServer;
use super::errors::explain;
use super::link::SqlServerLink;
use super::read::borrowed;
use super::values::Form;
use crate::data::{Batch, DataType, Kind, Problem, Result, Slot};
use crate::server::options::TABLE_LOCK;
use crate::server::{Field, Load, Merge, PartKind, Staged};
use crate::sql::Dialect;

/// The bulk path takes no value of more than 65,535 bytes, and text doubles in UTF-16.
fn is_oversized(cell: &Slot) -> bool {
    matches!(cell, Slot::Text(span) | Slot::Binary(span) if span.range().len() > 32_000)
}

/// Babelfish's bulk load corrupts decimals and loses a millisecond of some `datetime` values.
fn form(field: &Field, is_babelfish: bool) -> Option<Form> {
    Form::of(field).filter(|form| !(is_babelfish && matches!(form, Form::Numeric | Form::DateTime)))
}

pub fn loads_directly(load: &Load, rows: &[Batch], is_babelfish: bool) -> bool {
    let is_plain = |field: &Field| form(field, is_babelfish).is_some() && load.default_for(field).is_none();
    let has_oversized =
        |batch: &Batch| load.sources.iter().flat_map(|source| &batch.columns[*source]).any(is_oversized);
    let is_odd = |field: &Field| field.column.name.contains(char::is_control);
    // Babelfish's bulk load goes past triggers, constraints, identities and the columns that it is not given.
    let table = &load.table;
    let has_rules = table.fields.len() != load.fields.len()
        || table.fields.iter().any(|field| field.column.identity)
        || table.parts.iter().any(|part| part.kind != PartKind::Grant);
    let must_wait = load.fields.iter().any(is_odd) || (is_babelfish && has_rules) || rows.iter().any(has_oversized);
    load.fields.iter().all(is_plain) && !must_wait
}

pub fn staged(field: &Field, is_babelfish: bool) -> Staged {
    let (native, converted) = (field.native(), format!("CONVERT({}, {{}})", field.native()));
    let (waiting, expression) = match (field.base.as_str(), field.column.data_type) {
        _ if form(field, is_babelfish).is_some() => (native, "{}".to_owned()),
        ("datetime" | "smalldatetime", _) => ("datetime2(3)", converted),
        // The style keeps white space between elements.
        ("xml", _) if !is_babelfish => ("nvarchar(max)", "CONVERT(xml, {}, 1)".to_owned()),
        // CONVERT to a length would cut what an INSERT refuses.
        ("nvarchar" | "nchar" | "text" | "ntext" | "json" | "vector", _) => ("nvarchar(max)", "{}".to_owned()),
        ("varchar" | "char", _) => ("nvarchar(max)", "CONVERT(varchar(max), {})".to_owned()),
        ("image", _) => ("varbinary(max)", "{}".to_owned()),
        (_, DataType::Binary { .. }) => {
            ("varbinary(max)", if field.column.native_is_local { "{}".to_owned() } else { converted })
        }
        _ => ("nvarchar(max)", converted),
    };
    // The temporary database may have another collation, which could not be compared with the column's.
    let collation = field.collation.as_ref().filter(|_| waiting.starts_with("nvarchar") && !is_babelfish);
    let declared = format!("{waiting}{} NULL", collation.map(|name| format!(" COLLATE {name}")).unwrap_or_default());
    Staged { field: Field::new(&SqlServer, "", waiting, waiting), declared, expression }
}

pub fn merge_sql(merge: &Merge, is_babelfish: bool) -> [String; 3] {
    let Merge { load, stage, columns, values, on, .. } = merge;
    let (table, hint) = (&load.quoted, if load.options.flag(&TABLE_LOCK) { " WITH (TABLOCK)" } else { "" });
    // A failed conversion would end the transaction, and with it the search for the row. This error does not.
    let check = |(at, field): (usize, &Field)| {
        let message =
            SqlServer.text_literal(&format!("'{}' is not well-formed XML", field.column.name.replace('%', "%%")));
        format!(
            "IF EXISTS (SELECT 1 FROM {stage} WHERE c{at} IS NOT NULL AND TRY_CONVERT(xml, c{at}) IS NULL) RAISERROR({message}, 16, 1) ELSE "
        )
    };
    let checks: String =
        load.fields.iter().enumerate().filter(|(_, field)| field.base == "xml" && !is_babelfish).map(check).collect();
    let counted = |sql: String| format!("{checks}{sql}; SELECT ROWCOUNT_BIG()");
    [
        counted(format!("UPDATE t SET {} FROM {table} t{hint} JOIN {stage} s ON {on}", merge.assigning(""))),
        counted(format!("DELETE s FROM {stage} s JOIN {table} t ON {on}")),
        // The order is that in which an identity column numbers them.
        counted(format!("INSERT INTO {table}{hint} ({columns}) SELECT {values} FROM {stage} s ORDER BY s.place")),
    ]
}

fn encoded<'a>(
    load: &'a Load,
    forms: &'a [Form],
    batch: &'a Batch,
    row: usize,
) -> impl Iterator<Item = Result<ColumnData<'a>>> {
    forms.iter().zip(&load.sources).zip(&load.fields).map(move |((form, source), field)| {
        let misfit =
            || Problem::value(format!("it is not of the type {}", field.native())).in_column(&field.column.name);
        form.encode(batch.get(row, *source)).ok_or_else(misfit)
    })
}

impl SqlServerLink {
    /// Rows with an oversized value, which only a temporary table gets, go in one by one and in their turn.
    pub fn load_rows(&mut self, load: &Load, batches: &[Batch]) -> Result<u64> {
        let forms: Option<Vec<Form>> = load.fields.iter().map(Form::of).collect();
        let forms = forms.ok_or_else(|| Problem::destination("a column's type cannot be loaded in bulk"))?;
        let is_large = |batch: &Batch, row: usize| {
            load.is_stage && load.sources.iter().any(|source| is_oversized(&batch.columns[*source][row]))
        };
        let rows: Vec<(&Batch, usize, bool)> = batches
            .iter()
            .flat_map(|batch| (0..batch.rows()).map(move |row| (batch, row, is_large(batch, row))))
            .collect();
        let mut stored = 0;
        for run in rows.chunk_by(|a, b| !a.2 && !b.2) {
            stored += match *run {
                [(batch, row, true)] => {
                    self.insert(load, &encoded(load, &forms, batch, row).collect::<Result<Vec<_>>>()?)?
                }
                _ => self.bulk(load, &forms, run)?,
            };
        }
        Ok(stored)
    }

    fn insert(&mut self, load: &Load, values: &[ColumnData]) -> Result<u64> {
        let marks: Vec<String> = (1..=values.len()).map(|number| format!("@P{number}")).collect();
        let sql =
            format!("INSERT INTO {} ({}) VALUES ({})", load.quoted, load.column_list(&SqlServer), marks.join(", "));
        self.wire.wait(async {
            self.client.execute(sql, &borrowed(values)).await.map_err(|error| explain(error, Kind::Destination, false))
        })?;
        Ok(1)
    }

    fn bulk(&mut self, load: &Load, forms: &[Form], rows: &[(&Batch, usize, bool)]) -> Result<u64> {
        let names: Vec<String> = load.fields.iter().map(|field| SqlServer.quote(&field.column.name)).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut options = SqlBulkCopyOptions::empty() | SqlBulkCopyOption::KeepNulls;
        if !self.is_babelfish {
            // Those that are to be left out have been disabled.
            options |=
                SqlBulkCopyOption::KeepIdentity | SqlBulkCopyOption::CheckConstraints | SqlBulkCopyOption::FireTriggers;
            options.set(SqlBulkCopyOption::TableLock, load.is_stage || load.options.flag(&TABLE_LOCK));
        }
        let failed = |error| match error {
            tiberius::error::Error::BulkInput(words) => Problem::value(words),
            other => explain(other, Kind::Destination, false),
        };
        let client = &mut self.client;
        self.wire.wait(async {
            let mut request =
                client.bulk_insert_with_options(&load.quoted, &names, options, &[]).await.map_err(failed)?;
            let mut sent = Ok(());
            for (batch, row, _) in rows {
                let mut values = TokenRow::with_capacity(forms.len());
                sent = match encoded(load, forms, batch, *row)
                    .try_for_each(|value| value.map(|value| values.push(value)))
                {
                    Ok(()) => request.send(values).await.map_err(failed),
                    misfit => misfit,
                };
                if sent.is_err() {
                    break;
                }
            }
            // A load that is not ended hangs the next request.
            let counts = request.finalize().await.map_err(failed);
            let (counts, all) = (sent.and(counts)?, rows.len() as u64);
            // Triggers add counts of their own.
            Ok(if counts.rows_affected().contains(&all) {
                all
            } else {
                counts.rows_affected().last().copied().unwrap_or(0)
            })
        })
    }
}
