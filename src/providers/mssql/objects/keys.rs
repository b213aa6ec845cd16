//! Keys, indexes, checks, foreign keys and partitions.

use std::collections::HashMap;

use super::super::SqlServer;
use super::Reading;
use crate::catalog::{ForeignShape, KeyShape, Object, ObjectKind, Phase, Shape};
use crate::data::Result;
use crate::server::Record;
use crate::sql::{Definitions, Dialect};

const INDEXES: &str = "SELECT i.object_id, i.index_id, i.name, i.type, i.is_unique, i.is_primary_key, i.is_unique_constraint, i.filter_definition, i.is_disabled,
        CONCAT(CASE WHEN i.fill_factor > 0 THEN CONCAT(', FILLFACTOR = ', i.fill_factor) END, CASE i.ignore_dup_key WHEN 1 THEN ', IGNORE_DUP_KEY = ON' END,
            (SELECT ', DATA_COMPRESSION = ' + MAX(p.data_compression_desc) FROM sys.partitions p WHERE p.object_id = i.object_id AND p.index_id = i.index_id AND p.data_compression IN (1, 2)))
    FROM sys.indexes i WHERE i.type > 0 AND i.is_hypothetical = 0 ORDER BY i.object_id, i.index_id";
const INDEX_COLUMNS: &str = "SELECT object_id, index_id, column_id, key_ordinal, is_descending_key, is_included_column, partition_ordinal FROM sys.index_columns
    ORDER BY key_ordinal, index_column_id";
/// Its sys.indexes has no filters.
const BABELFISH_FILTERS: &str =
    "SELECT CAST(i.indrelid AS int), CAST(c.relname AS nvarchar(128)), pg_get_expr(i.indpred, i.indrelid)
    FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid WHERE i.indpred IS NOT NULL";
const CHECKS: &str = "SELECT parent_object_id, name, definition, is_not_trusted, is_disabled, is_system_named FROM sys.check_constraints ORDER BY name";
const FOREIGN_KEYS: &str = "SELECT object_id, parent_object_id, name, referenced_object_id, is_not_trusted, is_disabled,
    REPLACE(delete_referential_action_desc, '_', ' '), REPLACE(update_referential_action_desc, '_', ' '), is_not_for_replication FROM sys.foreign_keys ORDER BY name";
const FOREIGN_COLUMNS: &str = "SELECT constraint_object_id, parent_column_id, referenced_column_id FROM sys.foreign_key_columns ORDER BY constraint_column_id";
const PARTITIONS: &str = "SELECT f.name, f.boundary_value_on_right, TYPE_NAME(p.user_type_id), p.max_length, p.precision, p.scale, CONVERT(nvarchar(4000), v.value, 126)
    FROM sys.partition_functions f JOIN sys.partition_parameters p ON p.function_id = f.function_id
    LEFT JOIN sys.partition_range_values v ON v.function_id = f.function_id ORDER BY f.name, v.boundary_id";
const SCHEMES: &str = "SELECT s.name, f.name FROM sys.partition_schemes s JOIN sys.partition_functions f ON f.function_id = s.function_id ORDER BY s.name";
const PLACEMENTS: &str = "SELECT i.object_id, s.name, COL_NAME(i.object_id, k.column_id) FROM sys.indexes i JOIN sys.partition_schemes s ON s.data_space_id = i.data_space_id
    JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.partition_ordinal = 1 WHERE i.index_id < 2";

fn grouped(records: Vec<Record>, width: usize) -> HashMap<Vec<Option<String>>, Vec<Record>> {
    let mut groups: HashMap<_, Vec<Record>> = HashMap::new();
    records.into_iter().for_each(|record| groups.entry(record.0[..width].to_vec()).or_default().push(record));
    groups
}

fn list(names: &[String]) -> String {
    SqlServer.quote_all(&mut names.iter().map(String::as_str))
}

impl Reading<'_> {
    /// Adds the functions and schemes, and returns each partitioned table's scheme and column by object_id.
    pub(super) fn partitions(&mut self) -> Result<HashMap<String, (String, String)>> {
        let functions = self.ask(PARTITIONS)?;
        if functions.is_empty() {
            return Ok(HashMap::new());
        }
        for values in functions.chunk_by(|a, b| a.0[0] == b.0[0]) {
            let (function, quoted) = (&values[0], SqlServer.quote(values[0].text(0)));
            let length: i32 = function.number(3).unwrap_or(1);
            let size = match function.text(2) {
                "char" | "varchar" | "binary" | "varbinary" => format!("({length})"),
                "nchar" | "nvarchar" => format!("({})", length / 2),
                "decimal" | "numeric" => format!("({},{})", function.text(4), function.text(5)),
                "time" | "datetime2" | "datetimeoffset" => format!("({})", function.text(5)),
                _ => String::new(),
            };
            let bounds: Vec<String> =
                values.iter().filter_map(|value| value.get(6)).map(|bound| SqlServer.text_literal(bound)).collect();
            let sql = format!(
                "CREATE PARTITION FUNCTION {quoted} ({}{size}) AS RANGE {} FOR VALUES ({})",
                function.text(2),
                if function.flag(1) { "RIGHT" } else { "LEFT" },
                bounds.join(", ")
            );
            let name = format!("partition function {}", function.text(0));
            self.objects.push(
                Object::new(&name, ObjectKind::Other, &name)
                    .made_by(Phase::BeforeRows, sql)
                    .dropped_by(format!("DROP PARTITION FUNCTION {quoted}")),
            );
        }
        for record in self.ask(SCHEMES)? {
            let (name, quoted) = (format!("partition scheme {}", record.text(0)), SqlServer.quote(record.text(0)));
            let sql = format!(
                "CREATE PARTITION SCHEME {quoted} AS PARTITION {} ALL TO ([PRIMARY])",
                SqlServer.quote(record.text(1))
            );
            let scheme = Object::new(&name, ObjectKind::Other, &name)
                .made_by(Phase::BeforeRows, sql)
                .dropped_by(format!("DROP PARTITION SCHEME {quoted}"));
            self.objects.push(Object { needs: vec![format!("partition function {}", record.text(1))], ..scheme });
        }
        let placed =
            |record: Record| (record.text(0).to_owned(), (record.text(1).to_owned(), record.text(2).to_owned()));
        Ok(self.ask(PLACEMENTS)?.into_iter().map(placed).collect())
    }

    pub(super) fn keys(&mut self) -> Result<()> {
        let columns = grouped(self.ask(INDEX_COLUMNS)?, 2);
        let filters = if self.is_babelfish { self.ask(BABELFISH_FILTERS)? } else { Vec::new() };
        for mut record in self.ask(INDEXES)? {
            if let Some(filter) = filters.iter().find(|filter| filter.0[0] == record.0[0] && filter.0[1] == record.0[2])
            {
                record.0[7] = Some(filter.text(2).to_owned());
            }
            self.index(&record, columns.get(&record.0[..2]).map_or(&[], Vec::as_slice));
        }
        for record in self.ask(CHECKS)? {
            let (Some((table, quoted)), name) = (self.find(record.text(0)), SqlServer.quote(record.text(1))) else {
                continue;
            };
            if table.kind == ObjectKind::Type {
                self.add_to_type(record.text(0), &format!("CHECK ({})", record.text(2)));
                continue;
            }
            let check = table.part(ObjectKind::Check, record.text(1)).shaped(if record.flag(3) {
                Shape::Native
            } else {
                Shape::Check(record.text(2).to_owned())
            });
            self.objects.push(constraint(
                check,
                (&quoted, &name),
                &format!("CHECK ({})", record.text(2)),
                [record.flag(3), record.flag(4)],
            ));
        }
        let columns = grouped(self.ask(FOREIGN_COLUMNS)?, 1);
        for record in self.ask(FOREIGN_KEYS)? {
            let Some(((table, quoted), (parent, referred))) = self.find(record.text(1)).zip(self.find(record.text(3)))
            else {
                continue;
            };
            let names = |table: usize, at: usize| {
                columns
                    .get(&record.0[..1])
                    .into_iter()
                    .flatten()
                    .filter_map(|pair| self.column(record.text(table), pair.text(at)))
                    .collect::<Vec<_>>()
            };
            let (on_delete, on_update) = (record.text(6).to_owned(), record.text(7).to_owned());
            let shape = ForeignShape {
                columns: names(1, 1),
                parent: parent.id.clone(),
                parent_columns: names(3, 2),
                on_delete,
                on_update,
                is_deferred: false,
                may_have_orphans: record.flag(4),
            };
            let ending = if record.flag(8) { " NOT FOR REPLICATION" } else { "" };
            let sql = format!(
                "FOREIGN KEY ({}) REFERENCES {referred} ({}) ON DELETE {} ON UPDATE {}{ending}",
                list(&shape.columns),
                list(&shape.parent_columns),
                shape.on_delete,
                shape.on_update
            );
            let key = table.part(ObjectKind::ForeignKey, record.text(2)).shaped(if record.flag(5) {
                Shape::Native
            } else {
                Shape::Foreign(shape)
            });
            self.objects.push(Object {
                needs: vec![parent.id],
                ..constraint(key, (&quoted, &SqlServer.quote(record.text(2))), &sql, [record.flag(4), record.flag(5)])
            });
        }
        Ok(())
    }

    /// A table type has to be given all that it has at once.
    fn add_to_type(&mut self, object_id: &str, clause: &str) {
        if let Some(sql) = self.known.get(object_id).and_then(|(at, _)| self.objects[*at].create.first_mut()) {
            sql.insert_str(sql.len() - "\n)".len(), &format!(",\n  {clause}"));
        }
    }

    fn index(&mut self, record: &Record, columns: &[Record]) {
        let Some((table, quoted)) = self.find(record.text(0)) else { return };
        let (is_primary, is_constraint) = (record.flag(5), record.flag(5) || record.flag(6));
        let mut name = record.text(2);
        if self.is_babelfish && !is_constraint && name.len() > 32 {
            // It adds the table's name and a checksum.
            name = &name[..name.floor_char_boundary(name.len() - 32)];
            name = name.strip_suffix(&table.name.to_lowercase()).filter(|own| !own.is_empty()).unwrap_or(name);
        }
        let named = |wanted: &dyn Fn(&Record) -> bool| {
            columns
                .iter()
                .filter(|column| wanted(column))
                .filter_map(|column| Some((self.column(record.text(0), column.text(2))?, column.flag(4))))
                .collect::<Vec<_>>()
        };
        let (keyed, included) = (named(&|column| column.text(3) != "0"), named(&|column| column.flag(5)));
        let sorted = keyed
            .iter()
            .map(|(name, descends)| SqlServer.quote(name) + if *descends { " DESC" } else { "" })
            .collect::<Vec<_>>()
            .join(", ");
        let included: Vec<String> = included.into_iter().map(|(name, _)| name).collect();
        let order = match record.text(3) {
            _ if self.is_babelfish => "",
            "1" | "5" => " CLUSTERED",
            _ => " NONCLUSTERED",
        };
        let (key, own) = (if is_primary { "PRIMARY KEY" } else { "UNIQUE" }, SqlServer.quote(name));
        if table.kind == ObjectKind::Type {
            return self.add_to_type(
                record.text(0),
                &if is_constraint {
                    format!("{key}{order} ({sorted})")
                } else {
                    format!("INDEX {own}{order} ({sorted})")
                },
            );
        }
        let options = record.text(9).strip_prefix(", ").map(|options| format!(" WITH ({options})")).unwrap_or_default();
        let only = record.get(7).map(|filter| format!(" WHERE {filter}")).unwrap_or_default();
        let more = if included.is_empty() { String::new() } else { format!(" INCLUDE ({})", list(&included)) };
        // Otherwise it would be partitioned as its table is.
        let apart = if self.placed.contains(record.text(0)) && columns.iter().all(|column| column.text(6) == "0") {
            " ON [PRIMARY]"
        } else {
            ""
        };
        let shape = Shape::Key(KeyShape {
            is_primary,
            is_unique: record.flag(4),
            columns: keyed,
            condition: record.get(7).map(str::to_owned),
        });
        let index = table.part(if is_constraint { ObjectKind::Key } else { ObjectKind::Index }, name);
        let made = |sql: String| index.clone().made_by(Phase::AfterOwnRows, sql);
        self.objects.push(match record.text(3) {
            _ if record.flag(8) => index.kept_back("it is disabled"),
            "1" | "2" if is_constraint => {
                made(format!("ALTER TABLE {quoted} ADD CONSTRAINT {own} {key}{order} ({sorted}){options}{apart}"))
                    .shaped(shape)
            }
            "1" | "2" => made(format!(
                "CREATE{}{order} INDEX {own} ON {quoted} ({sorted}){more}{only}{options}{apart}",
                if record.flag(4) { " UNIQUE" } else { "" }
            ))
            .shaped(shape),
            "5" => made(format!("CREATE CLUSTERED COLUMNSTORE INDEX {own} ON {quoted}")),
            "6" => made(format!("CREATE NONCLUSTERED COLUMNSTORE INDEX {own} ON {quoted} ({}){only}", list(&included))),
            _ => index.kept_back("XML, spatial and hash indexes are not copied"),
        });
    }
}

fn constraint(
    object: Object,
    (table, name): (&str, &str),
    definition: &str,
    [is_untrusted, is_disabled]: [bool; 2],
) -> Object {
    let constraint = format!("CONSTRAINT {name} {definition}");
    let mut create = SqlServer
        .add_unchecked(table, &constraint, "")
        .filter(|_| is_untrusted)
        .unwrap_or_else(|| vec![format!("ALTER TABLE {table} ADD {constraint}")]);
    create.extend(is_disabled.then(|| format!("ALTER TABLE {table} NOCHECK CONSTRAINT {name}")));
    Object {
        phase: Phase::AfterRows,
        create,
        ..object.dropped_by(format!("ALTER TABLE {table} DROP CONSTRAINT {name}"))
    }
}
