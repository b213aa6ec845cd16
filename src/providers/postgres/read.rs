use std::error::Error;
use std::pin::pin;

use bytes::BytesMut;
use futures_util::TryStreamExt;
use tokio_postgres::types::{Format, FromSql, IsNull, ToSql, Type, to_sql_checked};

use super::binary::Form;
use super::errors::explain;
use super::link::{PostgresLink, send_ahead};
use super::{LEXICON, Postgres, catalog};
use crate::connect::Role;
use crate::data::{DataType, OwnedValue, Problem, Result, Value};
use crate::server::{Field, Filling, Link, Read, ServerTable, only_reads};
use crate::sql::Dialect;
use crate::sql::script::check_marks;

/// Makes text forms the same on every server. They last only as long as the transaction, so a pool may share the connection.
pub const TEXT_FORMS: &str = "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; \
                              SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex";

type Converted<T> = Result<T, Box<dyn Error + Sync + Send>>;

/// A parameter in text form, which the server reads as whatever type it needs there.
#[derive(Debug)]
pub struct Spelled<'a>(pub Value<'a>);

impl ToSql for Spelled<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        let text = self.0.to_string();
        out.extend_from_slice(
            if let Value::Binary(_) = self.0 { text.replacen('0', "\\", 1) } else { text }.as_bytes(),
        );
        Ok(if self.0.is_null() { IsNull::Yes } else { IsNull::No })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

struct Raw<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    #[inline]
    fn from_sql(_: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(Self(raw))
    }

    #[inline]
    fn accepts(_: &Type) -> bool {
        true
    }
}

/// Without parameters a `?` is left alone, since it is also an operator.
pub fn with_numbered_marks(sql: &str, parameters: usize) -> (String, usize) {
    if parameters == 0 { (sql.to_owned(), 0) } else { LEXICON.number_marks(sql, |number| format!("${number}")) }
}

/// Money has the scale of the database's locale.
pub fn scale_money(field: &mut Field, scale: Option<u8>) {
    if let ("money", Some(scale)) = (field.base.as_str(), scale) {
        field.column.data_type = DataType::Decimal { precision: 19, scale };
    }
}

/// The table without those that inherit from it.
pub fn only(table: &ServerTable) -> String {
    format!("{}{}", if table.other("note of heirs").is_some() { "ONLY " } else { "" }, table.quoted)
}

fn expression(name: &str, field: &Field) -> String {
    match (field.base.as_str(), Form::of(field)) {
        ("money", _) => format!("{name}::money::numeric"),
        // A cast to text would add /32.
        ("inet", _) => format!("abbrev({name})"),
        (_, None) => format!("{name}::text"),
        _ => name.to_owned(),
    }
}

impl PostgresLink {
    pub fn describe_query(&mut self, sql: &str, parameters: &[OwnedValue]) -> Result<Vec<Field>> {
        if !LEXICON.is_one_query(sql) {
            return Err(only_reads());
        }
        let ((numbered, marks), kind) = (with_numbered_marks(sql, parameters.len()), self.line.wire.kind());
        check_marks(marks, parameters.len())?;
        let statement = self
            .line
            .wire
            .wait(async { self.client.prepare(&numbered).await.map_err(|error| explain(error, kind, &numbered)) })?;
        let columns = statement.columns();
        let array = |number: fn(&tokio_postgres::Column) -> String| {
            format!("{{{}}}", columns.iter().map(number).collect::<Vec<_>>().join(","))
        };
        let (types, modifiers) =
            (array(|column| column.type_().oid().to_string()), array(|column| column.type_modifier().to_string()));
        let records = self.fetch(catalog::RESULT_TYPES, &[&types, &modifiers])?;
        let field = |(column, record): (&tokio_postgres::Column, &crate::server::Record)| {
            let mut field = Field::new(&Postgres, column.name(), record.text(0), record.text(1));
            scale_money(&mut field, record.number(2));
            field
        };
        if columns.is_empty() { Err(only_reads()) } else { Ok(columns.iter().zip(&records).map(field).collect()) }
    }

    pub fn stream_rows(&mut self, read: &Read, filling: &mut Filling) -> Result<()> {
        let (from, names, fields, parameters): (_, Vec<String>, _, &[OwnedValue]) = match *read {
            Read::Table(table) => (
                only(table),
                table.table.column_names().map(|name| Postgres.quote(name)).collect(),
                &table.fields[..],
                &[],
            ),
            Read::Query { sql, parameters, fields } => {
                let names: Vec<String> = (0..fields.len()).map(|at| format!("c{at}")).collect();
                let query = with_numbered_marks(&LEXICON.statements(sql).concat(), parameters.len()).0;
                (format!("({query}) q({})", names.join(", ")), names, fields, parameters)
            }
        };
        let list: Vec<String> = names.iter().zip(fields).map(|(name, field)| expression(name, field)).collect();
        let limit = filling.limit.map(|rows| format!(" LIMIT {rows}")).unwrap_or_default();
        let sql = format!("SELECT {} FROM {from}{}{limit}", list.join(", "), filling.order);
        let forms: Vec<Form> = fields.iter().map(|field| Form::of(field).unwrap_or(Form::Text)).collect();
        let (kind, is_source) =
            (self.line.wire.kind(), self.line.wire.role == Role::Source && !self.line.wire.holds_snapshot);
        let (failed, client) = (|error| explain(error, kind, ""), &self.client);
        if is_source {
            // A scan that joins another in progress would start in the middle of the table.
            send_ahead(client, &format!("BEGIN READ ONLY; SET LOCAL synchronize_seqscans = off; {TEXT_FORMS}"));
        }
        self.line.wire.wait(async {
            let parameters = parameters.iter().map(|value| (Spelled(value.view()), Type::UNKNOWN));
            let mut rows = pin!(client.query_typed_raw(&sql, parameters).await.map_err(failed)?);
            let (mut spare, mut is_first) = (String::new(), true);
            while let Some(row) = rows.try_next().await.map_err(failed)? {
                if std::mem::take(&mut is_first)
                    && let Some(at) = forms.iter().zip(row.columns()).position(|(form, sent)| !form.reads(sent.type_()))
                {
                    return Err(
                        filling.blame(at, Problem::source("the column's type has just been changed").fix("Try again."))
                    );
                }
                for (at, form) in forms.iter().enumerate() {
                    let raw: Option<Raw> = row.try_get(at).map_err(failed)?;
                    match raw.map_or(Some(Value::Null), |raw| form.decode(raw.0, &mut spare)) {
                        Some(value) => filling.batch.push(at, value),
                        None => {
                            return Err(
                                filling.blame(at, Problem::source("the server sent a value that is not of its type"))
                            );
                        }
                    }
                }
                if filling.end_row()?.is_break() {
                    return Ok(());
                }
            }
            if is_source {
                send_ahead(client, "ROLLBACK");
                // Lets the connection's task send it.
                tokio::task::yield_now().await;
            }
            Ok(())
        })
    }
}
