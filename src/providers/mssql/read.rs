use futures_util::TryStreamExt;
use tiberius::{ColumnData, ColumnType, QueryItem, ToSql};

use super::errors::explain;
use super::link::SqlServerLink;
use super::values::{decode, natural};
use super::{LEXICON, SqlServer};
use crate::data::{DataType, Decimal, OwnedValue, Problem, Result, Value};
use crate::server::{Field, Filling, Link, Read, only_reads};
use crate::sql::Dialect;
use crate::sql::script::check_marks;
use crate::sql::tokens::Token;

/// There is no read-only transaction, and no semicolon is needed between statements. But all of these words are
/// reserved, and nothing can be changed without one.
const CHANGING: [&str; 27] = [
    "insert",
    "update",
    "delete",
    "into",
    "exec",
    "execute",
    "create",
    "alter",
    "drop",
    "truncate",
    "grant",
    "deny",
    "revoke",
    "backup",
    "restore",
    "dbcc",
    "kill",
    "shutdown",
    "reconfigure",
    "checkpoint",
    "writetext",
    "updatetext",
    "trigger",
    "set",
    "use",
    "begin",
    "commit",
];

/// Babelfish ignores FMTONLY.
const COLUMNS_ONLY: &str = "SET ROWCOUNT 1; SET FMTONLY ON";
const ALL_ROWS: &str = "SET FMTONLY OFF; SET ROWCOUNT 0";

pub fn numbered(sql: &str) -> (String, usize) {
    LEXICON.number_marks(sql, |number| format!("@P{number}"))
}

pub fn parameters(values: &[OwnedValue]) -> Result<Vec<ColumnData<'_>>> {
    let all: Option<Vec<_>> = values.iter().map(|value| natural(value.view())).collect();
    all.ok_or_else(|| Problem::usage("a parameter has more digits of a second than SQL Server holds"))
}

pub fn borrowed<'a>(parameters: &'a [ColumnData]) -> Vec<&'a dyn ToSql> {
    parameters.iter().map(|parameter| parameter as _).collect()
}

/// Selects a column in a type that tiberius decodes exactly.
pub fn expression(field: &Field) -> String {
    let name = SqlServer.quote(&field.column.name);
    match (field.base.as_str(), field.column.data_type) {
        ("nvarchar" | "nchar", _) | ("varbinary" | "binary", _) if !field.column.native_is_local => name,
        // It would come as a double.
        ("money" | "smallmoney", _) => format!("CONVERT(decimal(19,4), {name})"),
        ("sql_variant", _) => format!(
            "CASE WHEN CONVERT(sysname, SQL_VARIANT_PROPERTY({name}, 'BaseType')) IN ('money', 'smallmoney') \
             THEN CONVERT(sql_variant, CONVERT(decimal(19,4), {name})) ELSE {name} END"
        ),
        // It cannot decode every code page.
        (_, DataType::Text { .. }) => format!("CONVERT({}, {name})", SqlServer.native_type(field.column.data_type)),
        ("rowversion", _) => name,
        (_, DataType::Binary { .. }) => format!("CONVERT(varbinary(max), {name})"),
        _ => name,
    }
}

/// All that a result's own metadata tells. A decimal's size then comes from its values.
fn native_of(kind: ColumnType) -> &'static str {
    match kind {
        ColumnType::Bit | ColumnType::Bitn => "bit",
        ColumnType::Int1 => "tinyint",
        ColumnType::Int2 => "smallint",
        ColumnType::Int4 | ColumnType::Null => "int",
        ColumnType::Int8 | ColumnType::Intn => "bigint",
        ColumnType::Float4 => "real",
        ColumnType::Float8 | ColumnType::Floatn => "float",
        ColumnType::Money | ColumnType::Money4 => "money",
        ColumnType::Decimaln | ColumnType::Numericn => "decimal",
        ColumnType::Guid => "uniqueidentifier",
        ColumnType::Daten => "date",
        ColumnType::Timen => "time(7)",
        ColumnType::Datetime | ColumnType::Datetime4 | ColumnType::Datetimen => "datetime",
        ColumnType::Datetime2 => "datetime2(7)",
        ColumnType::DatetimeOffsetn => "datetimeoffset(7)",
        ColumnType::BigVarBin | ColumnType::BigBinary | ColumnType::Image | ColumnType::Udt => "varbinary(max)",
        ColumnType::SSVariant => "sql_variant",
        ColumnType::Xml => "xml",
        _ => "nvarchar(max)",
    }
}

fn result_field(name: &str, native: &str) -> Field {
    let native = if native == "timestamp" { "rowversion" } else { native };
    let mut field = Field::new(&SqlServer, name, native, native);
    field.column.native_is_local |= matches!(native, "rowversion" | "decimal");
    field
}

impl SqlServerLink {
    pub fn describe_query(&mut self, sql: &str, values: &[OwnedValue]) -> Result<Vec<Field>> {
        let tokens: Vec<Token> = LEXICON.tokens(sql).into_iter().map(|(token, _)| token).collect();
        let starts_well = tokens
            .iter()
            .find(|token| **token != Token::Symbol(';'))
            .is_some_and(|first| first.is(&["select", "with"]) || *first == Token::Symbol('('));
        let uses_sequence =
            tokens.windows(3).any(|words| words[0].is(&["next"]) && words[1].is(&["value"]) && words[2].is(&["for"]));
        if !starts_well
            || uses_sequence
            || LEXICON.statements(sql).len() != 1
            || tokens.iter().any(|token| token.is(&CHANGING))
        {
            return Err(only_reads());
        }
        let (sql, marks) = numbered(sql);
        check_marks(marks, values.len())?;
        if !self.is_babelfish {
            let declared = |(value, number): (&OwnedValue, usize)| format!("@P{number} {}", parameter_type(value));
            let declared = values.iter().zip(1..).map(declared).collect::<Vec<_>>().join(", ");
            // Where it fails, running the query gives a better message, or else the columns after all.
            if let Ok(records) = self
                .fetch("EXEC sys.sp_describe_first_result_set ?, ?", &[&sql, &declared])
                .map_err(|problem| problem.code.clone())
                && !records.is_empty()
            {
                let field = |record: &crate::server::Record| {
                    let is_users_clr_type =
                        record.get(14).is_some() && SqlServer.portable_type(record.text(5)).is_none();
                    result_field(record.text(2), if is_users_clr_type { "varbinary(max)" } else { record.text(5) })
                };
                return Ok(records.iter().filter(|record| !record.flag(0)).map(field).collect());
            }
        }
        let (parameters, kind, client) = (parameters(values)?, self.wire.kind(), &mut self.client);
        let failed = |error| explain(error, kind, true);
        let fields = self.wire.wait(async {
            let parameters = borrowed(&parameters);
            let mut result =
                client.query(format!("{COLUMNS_ONLY}; {sql}\n; {ALL_ROWS}"), &parameters).await.map_err(failed)?;
            let columns = result.columns().await.map_err(failed)?.unwrap_or_default();
            let fields: Vec<Field> =
                columns.iter().map(|column| result_field(column.name(), native_of(column.column_type()))).collect();
            result.into_results().await.map_err(failed).map(|_| fields)
        });
        let fields = fields.inspect_err(|_| drop(self.run(ALL_ROWS)))?;
        if fields.is_empty() { Err(only_reads()) } else { Ok(fields) }
    }

    pub fn stream_rows(&mut self, read: &Read, filling: &mut Filling) -> Result<()> {
        let (sql, fields, values): (_, _, &[OwnedValue]) = match *read {
            Read::Table(table) => {
                let top = filling.limit.map(|rows| format!("TOP ({rows}) ")).unwrap_or_default();
                let list: Vec<String> = table.fields.iter().map(expression).collect();
                (
                    format!("SELECT {top}{} FROM {}{}", list.join(", "), table.quoted, filling.order),
                    &table.fields[..],
                    &[],
                )
            }
            Read::Query { sql, parameters, fields } => {
                match (numbered(&LEXICON.ordered(sql, &filling.order)).0, filling.limit) {
                    (sql, Some(rows)) => (format!("SET ROWCOUNT {rows}; {sql}\n; SET ROWCOUNT 0"), fields, parameters),
                    (sql, None) => (sql, fields, parameters),
                }
            }
        };
        let is_money: Vec<bool> = fields.iter().map(|field| field.base.ends_with("money")).collect();
        let (parameters, kind, client) = (parameters(values)?, self.wire.kind(), &mut self.client);
        let failed = |error| explain(error, kind, matches!(read, Read::Query { .. }));
        self.wire.wait(async {
            let (parameters, mut spare) = (borrowed(&parameters), String::new());
            let mut items = client.query(sql, &parameters).await.map_err(failed)?;
            while let Some(item) = items.try_next().await.map_err(failed)? {
                let row = match item {
                    QueryItem::Row(row) => row,
                    QueryItem::Metadata(result)
                        if result.result_index() == 0 && result.columns().len() == fields.len() =>
                    {
                        continue;
                    }
                    QueryItem::Metadata(_) => return Err(only_reads()),
                };
                for (at, (_, data)) in row.cells().enumerate() {
                    match decode(data, &mut spare) {
                        Some(Value::Float(amount)) if is_money[at] => {
                            let exact =
                                Decimal::from_float_at(amount, 4).ok_or_else(|| filling.blame(at, inexact_money()))?;
                            filling.batch.push(at, Value::Decimal(exact));
                        }
                        Some(value) => filling.batch.push(at, value),
                        None => {
                            return Err(
                                filling.blame(at, Problem::source("the server sent a value outside its type's range"))
                            );
                        }
                    }
                }
                if filling.end_row()?.is_break() {
                    break;
                }
            }
            Ok(())
        })
    }
}

fn inexact_money() -> Problem {
    Problem::source("the driver cannot read so large an amount of money exactly")
        .fix("In the query, use CAST(… AS decimal(19,4)).")
}

fn parameter_type(value: &OwnedValue) -> String {
    SqlServer.native_type(match value {
        OwnedValue::Boolean(_) => DataType::Boolean,
        OwnedValue::Integer(_) => DataType::BIGINT,
        OwnedValue::Decimal(number) => {
            DataType::Decimal { precision: number.digits().max(number.scale() + 1).min(38), scale: number.scale() }
        }
        OwnedValue::Text(text) if text.len() <= 4000 => DataType::Text { length: Some(4000) },
        _ => DataType::TEXT,
    })
}
