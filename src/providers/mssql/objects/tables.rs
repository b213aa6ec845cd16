//! Schemas, types, sequences and tables.

use std::collections::HashMap;

use super::super::SqlServer;
use super::super::catalog::declared_type;
use super::Reading;
use crate::catalog::{Object, ObjectKind, Phase, Shape, TableShape};
use crate::data::Result;
use crate::server::Record;
use crate::sql::Dialect;

const SCHEMAS: &str = "SELECT name FROM sys.schemas WHERE name NOT IN ('sys', 'INFORMATION_SCHEMA', 'guest') AND name NOT LIKE 'db[_]%' OR schema_id BETWEEN 5 AND 16383 ORDER BY name";
const ALIASES: &str = concat!(
    "SELECT c.user_type_id, SCHEMA_NAME(c.schema_id), c.name, t.native, c.is_nullable, c.is_assembly_type FROM sys.types c JOIN sys.types u ON u.user_type_id = c.user_type_id",
    declared_type!(),
    "WHERE c.is_user_defined = 1 AND c.is_table_type = 0 ORDER BY c.name"
);
/// With table types, which have a user_type_id.
const TABLES: &str = "SELECT object_id, SCHEMA_NAME(schema_id), name, NULL,
        (SELECT NULLIF(SUM(p.rows), 0) FROM sys.partitions p WHERE p.index_id < 2 AND p.object_id = t.object_id),
        HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME(schema_id)) + '.' + QUOTENAME(name), 'OBJECT', 'SELECT'),
        CASE WHEN OBJECTPROPERTY(object_id, 'TableTemporalType') = 2 THEN 'system-versioned' WHEN OBJECTPROPERTY(object_id, 'TableIsMemoryOptimized') = 1 THEN 'memory-optimized' END
    FROM sys.tables t WHERE is_ms_shipped = 0 AND name NOT IN ('sysdiagrams', 'dtproperties')
    UNION ALL SELECT type_table_object_id, SCHEMA_NAME(schema_id), name, user_type_id, NULL, 1, NULL FROM sys.table_types
    ORDER BY 2, 3";
const COLUMNS: &str = concat!(
    "SELECT c.object_id, c.column_id, c.name, t.native, CASE WHEN u.is_user_defined = 1 THEN c.user_type_id END, c.is_nullable, c.collation_name, c.is_identity,
        CONCAT(CASE c.is_sparse WHEN 1 THEN ' SPARSE' END, CASE c.is_rowguidcol WHEN 1 THEN ' ROWGUIDCOL' END),
        CASE WHEN c.xml_collection_id > 0 THEN 'its XML schema' WHEN c.is_filestream = 1 THEN 'FILESTREAM' WHEN c.is_column_set = 1 THEN 'being a column set' END
    FROM sys.columns c LEFT JOIN sys.types u ON u.user_type_id = c.user_type_id",
    declared_type!(),
    "ORDER BY c.object_id, c.column_id"
);
/// Babelfish has the names as they were written only here.
const SPELLINGS: &str = "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS";
const EXPRESSIONS: &str = "SELECT object_id, column_id, definition, CASE is_persisted WHEN 1 THEN ' PERSISTED' ELSE '' END, 1 FROM sys.computed_columns
    UNION ALL SELECT parent_object_id, parent_column_id, definition, CASE is_system_named WHEN 1 THEN '' ELSE name END, 0 FROM sys.default_constraints";
const SEQUENCES: &str = "SELECT object_id, SCHEMA_NAME(schema_id), name,
        CONCAT(TYPE_NAME(system_type_id), CASE WHEN TYPE_NAME(system_type_id) IN ('decimal', 'numeric') THEN CONCAT('(', precision, ',0)') END),
        CONVERT(nvarchar(40), start_value), CONVERT(nvarchar(40), increment), CONVERT(nvarchar(40), minimum_value), CONVERT(nvarchar(40), maximum_value),
        is_cycling, CONVERT(nvarchar(40), current_value) FROM sys.sequences ORDER BY name";
/// Its sys.sequences is empty, and it lists those of identity columns too.
const BABELFISH_SEQUENCES: &str = "SELECT o.object_id, SEQUENCE_SCHEMA, SEQUENCE_NAME, DATA_TYPE, START_VALUE, INCREMENT, MINIMUM_VALUE, MAXIMUM_VALUE, CYCLE_OPTION
    FROM INFORMATION_SCHEMA.SEQUENCES JOIN sys.objects o ON o.type = 'SO' AND o.name = SEQUENCE_NAME AND SCHEMA_NAME(o.schema_id) = SEQUENCE_SCHEMA
    WHERE NOT EXISTS (SELECT 1 FROM pg_catalog.pg_depend WHERE CAST(objid AS int) = o.object_id AND deptype = 'i') ORDER BY 3";

/// What is written after a column's type, by object_id and column_id.
type Expressions = HashMap<(String, String), Record>;

impl Reading<'_> {
    pub(super) fn schemas_and_types(&mut self) -> Result<()> {
        for record in self.ask(SCHEMAS)? {
            let (name, quoted) = (record.text(0), SqlServer.quote(record.text(0)));
            let schema =
                Object::new(format!("schema:{}", name.to_lowercase()), ObjectKind::Schema, name).shaped(Shape::Schema);
            let is_usual = name == "dbo";
            self.objects.push(if is_usual {
                schema
            } else {
                schema
                    .made_by(Phase::BeforeRows, format!("CREATE SCHEMA {quoted}"))
                    .dropped_by(format!("DROP SCHEMA {quoted}"))
            });
        }
        for record in self.ask(ALIASES)? {
            let id = format!("type:{}", record.text(0));
            let alias = self.object(id.clone(), ObjectKind::Type, record.text(1), record.text(2));
            let (quoted, rule) = (self.quoted(&alias), if record.flag(4) { "NULL" } else { "NOT NULL" });
            let alias = alias
                .made_by(Phase::BeforeRows, format!("CREATE TYPE {quoted} FROM {} {rule}", record.text(3)))
                .dropped_by(format!("DROP TYPE {quoted}"));
            self.add(&id, if record.flag(5) { alias.kept_back("it comes from an assembly") } else { alias });
        }
        for record in self.ask(if self.is_babelfish { BABELFISH_SEQUENCES } else { SEQUENCES })? {
            let sequence = self.object(record.text(0).to_owned(), ObjectKind::Sequence, record.text(1), record.text(2));
            let quoted = self.quoted(&sequence);
            let last = if self.is_babelfish {
                self.ask(&format!("SELECT last_value FROM {quoted}"))?.pop().unwrap_or_default().number(0)
            } else {
                record.number::<i128>(9)
            };
            let [start, step, least, most] = [4, 5, 6, 7].map(|at| record.number::<i128>(at).unwrap_or(1));
            let cycle = if record.flag(8) { " CYCLE" } else { "" };
            let create = format!(
                "CREATE SEQUENCE {quoted} AS {} START WITH {start} INCREMENT BY {step} MINVALUE {least} MAXVALUE {most}{cycle}",
                record.text(3)
            );
            // The catalog does not tell whether the current value has been used.
            let fill =
                last.map(|last| format!("ALTER SEQUENCE {quoted} RESTART WITH {}", (last + step).clamp(least, most)));
            self.add(
                record.text(0),
                Object {
                    fill,
                    ..sequence.made_by(Phase::BeforeRows, create).dropped_by(format!("DROP SEQUENCE {quoted}"))
                },
            );
        }
        Ok(())
    }

    pub(super) fn tables(&mut self) -> Result<()> {
        let mut spelled: HashMap<String, String> = HashMap::new();
        for record in if self.is_babelfish { self.ask(SPELLINGS)? } else { Vec::new() } {
            for count in [2, 3] {
                spelled.insert(
                    (0..count).map(|at| record.text(at).to_lowercase()).collect::<Vec<_>>().join("\0"),
                    record.text(count - 1).to_owned(),
                );
            }
        }
        let spelling = |names: &[&str]| {
            spelled.get(&names.join("\0").to_lowercase()).map_or(names[names.len() - 1], String::as_str).to_owned()
        };
        let mut columns: HashMap<String, Vec<Record>> = HashMap::new();
        self.ask(COLUMNS)?
            .into_iter()
            .for_each(|column| columns.entry(column.text(0).to_owned()).or_default().push(column));
        let expressions: Expressions = self
            .ask(EXPRESSIONS)?
            .into_iter()
            .map(|record| ((record.text(0).to_owned(), record.text(1).to_owned()), record))
            .collect();
        let placements = self.partitions()?;
        for record in self.ask(TABLES)? {
            let (object_id, schema, name) =
                (record.text(0), record.text(1), spelling(&[record.text(1), record.text(2)]));
            let mut own = columns.remove(object_id).unwrap_or_default();
            own.iter_mut().for_each(|column| column.0[2] = Some(spelling(&[schema, &name, column.text(2)])));
            let mut table = self.object(
                record.get(3).map_or(object_id.to_owned(), |id| format!("type:{id}")),
                ObjectKind::Table,
                schema,
                &name,
            );
            let (quoted, mut parts, mut lines) = (self.quoted(&table), Vec::new(), Vec::new());
            for column in &own {
                lines.push(self.define_column(
                    &mut table,
                    column,
                    expressions.get(&(object_id.to_owned(), column.text(1).to_owned())),
                    &mut parts,
                )?);
            }
            let lines = lines.join(",\n  ");
            let table = if record.get(3).is_some() {
                parts.clear();
                Object {
                    kind: ObjectKind::Type,
                    ..table
                        .made_by(Phase::BeforeRows, format!("CREATE TYPE {quoted} AS TABLE (\n  {lines}\n)"))
                        .dropped_by(format!("DROP TYPE {quoted}"))
                }
            } else {
                let is_exact =
                    |collation: &str| ["_bin", "_cs_as"].iter().any(|part| collation.to_lowercase().contains(part));
                let collated = own
                    .iter()
                    .filter(|column| column.get(6).is_some_and(|collation| !is_exact(collation)))
                    .map(|column| column.text(2).to_owned())
                    .collect();
                let shape = Shape::Table(TableShape { estimate: record.number(4), collated, ..TableShape::default() });
                table
                    .shortfalls
                    .extend(record.get(6).map(|kind| format!("it is {kind}, and its copy is a plain table")));
                let placement = placements.get(object_id);
                let placed = &placement
                    .map(|(scheme, column)| format!(" ON {} ({})", SqlServer.quote(scheme), SqlServer.quote(column)))
                    .unwrap_or_default();
                table.needs.extend(placement.map(|(scheme, _)| format!("partition scheme {scheme}")));
                self.placed.extend(placement.map(|_| object_id.to_owned()));
                let table = table
                    .made_by(Phase::BeforeRows, format!("CREATE TABLE {quoted} (\n  {lines}\n){placed}"))
                    .dropped_by(format!("DROP TABLE {quoted}"));
                parts.extend(
                    (!placed.is_empty()).then(|| table.part(ObjectKind::Setting, "partitions").defined_as(placed)),
                );
                Object { is_unreadable: !record.flag(5), shape, ..table }
            };
            self.add(object_id, table);
            self.known.entry(object_id.to_owned()).or_default().1 =
                own.iter().map(|column| (column.text(1).to_owned(), column.text(2).to_owned())).collect();
            self.objects.extend(parts);
        }
        // Views have columns too, for their indexes and comments.
        for (object_id, own) in columns {
            self.view_columns.insert(
                object_id,
                own.iter().map(|column| (column.text(1).to_owned(), column.text(2).to_owned())).collect(),
            );
        }
        Ok(())
    }

    fn define_column(
        &mut self,
        table: &mut Object,
        column: &Record,
        expression: Option<&Record>,
        parts: &mut Vec<Object>,
    ) -> Result<String> {
        let (name, quoted) = (column.text(2).to_owned(), SqlServer.quote(column.text(2)));
        if let Some(formula) = expression.filter(|found| found.flag(4)) {
            let rule = if column.flag(5) || formula.text(3).is_empty() || self.is_babelfish { "" } else { " NOT NULL" };
            let line = format!("{quoted} AS {}{}{rule}", formula.text(2), formula.text(3));
            parts.push(table.part(ObjectKind::Formula, &name).defined_as(&line));
            return Ok(line);
        }
        let alias = column.get(4).and_then(|id| self.find(&format!("type:{id}")));
        table.needs.extend(alias.iter().map(|(alias, _)| alias.id.clone()));
        table.shortfalls.extend(column.get(9).map(|lost| format!("its column {name} is copied without {lost}")));
        // Babelfish's own collations have no name that SQL Server knows, and the destination's default may be another.
        let collation =
            column.get(6).filter(|collation| alias.is_none() && !(self.is_babelfish && *collation == self.collation));
        let mut line = format!("{quoted} {}", alias.map_or(column.text(3).to_owned(), |(_, quoted)| quoted));
        line += &format!("{}{}", collation.map(|name| format!(" COLLATE {name}")).unwrap_or_default(), column.text(8));
        if column.flag(7) {
            let table_name = self.quoted(table);
            let sql = "SELECT CONVERT(nvarchar(40), IDENT_SEED(?)), CONVERT(nvarchar(40), IDENT_INCR(?)), CONVERT(nvarchar(40), IDENT_CURRENT(?))";
            let counter = self.link.fetch(sql, &[table_name.as_str(); 3])?.pop().unwrap_or_default();
            let (seed, step, last) = (
                counter.number(0).unwrap_or(1_i128),
                counter.number(1).unwrap_or(1),
                counter.number(2).unwrap_or(1_i128),
            );
            line += &format!(" IDENTITY({seed},{step})");
            // The current value of one that has never been used is its seed, which is still to come.
            let is_unused = last == seed
                && self
                    .ask(&format!("SELECT 1 WHERE EXISTS (SELECT 1 FROM {table_name})"))
                    .is_ok_and(|rows| rows.is_empty());
            let shape = Shape::Identity {
                column: name.clone(),
                next: if is_unused { seed } else { last + i128::from(step) },
                step,
            };
            let fill = (!is_unused).then(|| SqlServer.reseed(&table_name, &name, last, step));
            parts.push(Object { fill, ..table.part(ObjectKind::Sequence, &name).defined_as(&line).shaped(shape) });
        }
        line += if column.flag(5) { " NULL" } else { " NOT NULL" };
        if let Some(default) = expression {
            let sql = self.readable_default(default.text(2), table);
            let named = Some(default.text(3))
                .filter(|name| !name.is_empty())
                .map(|name| format!(" CONSTRAINT {}", SqlServer.quote(name)));
            line += &format!("{} DEFAULT {sql}", named.unwrap_or_default());
            parts.push(
                table
                    .part(ObjectKind::Default, &name)
                    .defined_as(&line)
                    .shaped(Shape::Default { column: name, expression: sql }),
            );
        }
        Ok(line)
    }

    /// Babelfish shows a sequence by the name that PostgreSQL has for it, `database_schema.name`.
    fn readable_default(&self, sql: &str, table: &mut Object) -> String {
        let inner = sql
            .strip_prefix("nextval('")
            .and_then(|rest| rest.split('\'').next())
            .filter(|_| self.is_babelfish)
            .unwrap_or_default()
            .replace('"', "");
        let is_it = |object: &&Object| {
            object.kind == ObjectKind::Sequence && {
                let (schema, name) = (self.schema(object).to_lowercase(), object.name.to_lowercase());
                inner.ends_with(&format!("_{schema}.{name}"))
                    || inner == format!("{schema}.{name}")
                    || (inner == name && object.schema.is_empty())
            }
        };
        let Some(sequence) = self.objects.iter().filter(|_| !inner.is_empty()).find(is_it) else {
            return sql.to_owned();
        };
        table.needs.push(sequence.id.clone());
        format!("NEXT VALUE FOR {}", self.quoted(sequence))
    }
}
