//! Views, routines, triggers, rules, synonyms and comments, and a list of whatever else there is.

use super::super::{LEXICON, SqlServer};
use super::Reading;
use crate::catalog::{Object, ObjectKind, Phase, Shape};
use crate::data::Result;
use crate::sql::Dialect;
use crate::sql::tokens::{Token, replaced};

/// A trigger on the database has no row in sys.objects.
const MODULES: &str = "SELECT m.object_id, SCHEMA_NAME(o.schema_id), COALESCE(o.name, t.name), COALESCE(RTRIM(CONVERT(varchar(2), o.type)), 'TR'), m.definition,
        m.uses_ansi_nulls, m.uses_quoted_identifier, t.parent_id, t.is_disabled
    FROM sys.sql_modules m LEFT JOIN sys.objects o ON o.object_id = m.object_id LEFT JOIN sys.triggers t ON t.object_id = m.object_id
    WHERE COALESCE(o.is_ms_shipped, t.is_ms_shipped) = 0 AND COALESCE(o.name, '') NOT LIKE '%[_]%diagram%' ORDER BY t.parent_id, 2, 3";
const BINDINGS: &str = "SELECT object_id, column_id, rule_object_id, 'sp_bindrule' FROM sys.columns WHERE rule_object_id > 0
    UNION ALL SELECT object_id, column_id, default_object_id, 'sp_bindefault' FROM sys.columns WHERE default_object_id > 0";
const SYNONYMS: &str =
    "SELECT object_id, SCHEMA_NAME(schema_id), name, base_object_name FROM sys.synonyms ORDER BY name";
const PROPERTIES: &str = "SELECT class, major_id, minor_id, name, CONVERT(nvarchar(4000), value), CASE class WHEN 3 THEN SCHEMA_NAME(major_id) END
    FROM sys.extended_properties WHERE name NOT LIKE 'microsoft[_]database[_]tools%' ORDER BY 1, 2, 3, 4";
const OTHERS: &str = "SELECT CONCAT(LOWER(REPLACE(type_desc, '_', ' ')), ' ', SCHEMA_NAME(schema_id), '.', name) COLLATE DATABASE_DEFAULT FROM sys.objects
        WHERE is_ms_shipped = 0 AND type NOT IN ('U', 'V', 'P', 'FN', 'IF', 'TF', 'TR', 'PK', 'UQ', 'F', 'C', 'D', 'R', 'SO', 'SN', 'TT', 'IT')
    UNION ALL SELECT CONCAT('assembly ', name) FROM sys.assemblies WHERE is_user_defined = 1
    UNION ALL SELECT CONCAT('XML schema collection ', name) FROM sys.xml_schema_collections WHERE xml_collection_id > 1
    UNION ALL SELECT CONCAT('full-text index of ', OBJECT_NAME(object_id)) FROM sys.fulltext_indexes
    UNION ALL SELECT CONCAT('certificate ', name) FROM sys.certificates
    UNION ALL SELECT CONCAT('key ', name) FROM sys.asymmetric_keys
    UNION ALL SELECT CONCAT('change tracking of ', OBJECT_NAME(object_id)) FROM sys.change_tracking_tables";
/// From SQL Server 2016.
const PROTECTIONS: &str = "SELECT CONCAT(CASE is_masked WHEN 1 THEN 'mask of ' ELSE 'encryption of ' END, OBJECT_NAME(object_id), '.', name) FROM sys.columns
    WHERE is_masked = 1 OR encryption_type IS NOT NULL";

/// The definition under the object's own name and schema, which sp_rename leaves as they were and the author may have left out.
fn renamed(definition: &str, quoted: &str, name: &str) -> (String, String) {
    let tokens = LEXICON.tokens(definition);
    let nouns = ["view", "proc", "procedure", "function", "trigger", "rule", "default"];
    let Some(start) =
        tokens.iter().position(|(token, _)| token.is(&nouns)).map(|at| at + 1).filter(|at| *at < tokens.len())
    else {
        return (definition.to_owned(), name.to_owned());
    };
    let end = start
        + 2 * tokens[start + 1..].as_chunks::<2>().0.iter().take_while(|pair| pair[0].0 == Token::Symbol('.')).count();
    // Babelfish's catalog has the name in lower case.
    match tokens[end].0.name().filter(|written| written.eq_ignore_ascii_case(name)) {
        Some(written) if end > start => (definition.to_owned(), written.to_owned()),
        written => {
            let own = written.unwrap_or(name);
            let quoted =
                quoted.strip_suffix(&SqlServer.quote(name)).unwrap_or_default().to_owned() + &SqlServer.quote(own);
            (replaced(definition, &[(tokens[start].1.start..tokens[end].1.end, quoted)]), own.to_owned())
        }
    }
}

impl Reading<'_> {
    pub(super) fn code(&mut self) -> Result<()> {
        for record in self.ask(MODULES)? {
            let (kind, noun) = match record.text(3) {
                "V" => (ObjectKind::View, "VIEW"),
                "P" => (ObjectKind::Procedure, "PROCEDURE"),
                "TR" => (ObjectKind::Trigger, "TRIGGER"),
                "R" => (ObjectKind::Rule, "RULE"),
                "D" => (ObjectKind::Rule, "DEFAULT"),
                _ => (ObjectKind::Function, "FUNCTION"),
            };
            let mut object =
                self.object(record.text(0).to_owned(), kind, record.get(1).unwrap_or(self.home), record.text(2));
            let table = record.get(7).and_then(|parent| self.find(parent));
            let is_on_database = record.get(1).is_none();
            let quoted = if is_on_database { SqlServer.quote(&object.name) } else { self.quoted(&object) };
            object.drop = Some(format!("DROP {noun} {quoted}{}", if is_on_database { " ON DATABASE" } else { "" }));
            object.owner = table.as_ref().map(|(table, _)| table.id.clone());
            object.phase = if kind == ObjectKind::Trigger { Phase::Last } else { Phase::BeforeRows };
            let Some((sql, name)) = record.get(4).map(|definition| renamed(definition, &quoted, record.text(2))) else {
                self.add(record.text(0), object.kept_back("its definition is encrypted, or hidden from this login"));
                continue;
            };
            let unusual: Vec<&str> = [(5, "ANSI_NULLS"), (6, "QUOTED_IDENTIFIER")]
                .into_iter()
                .filter(|(at, _)| !record.flag(*at))
                .map(|(_, setting)| setting)
                .collect();
            let turn = |state: &'static str| unusual.iter().map(move |setting| format!("SET {setting} {state}"));
            let disable = record.flag(8).then(|| match &table {
                Some((_, table)) => format!("ALTER TABLE {table} DISABLE TRIGGER {}", SqlServer.quote(&name)),
                None => format!("DISABLE TRIGGER {quoted} ON DATABASE"),
            });
            object.create = turn("OFF").chain([sql.clone()]).chain(turn("ON")).chain(disable).collect();
            object.shape = if kind == ObjectKind::View { Shape::View(sql.clone()) } else { Shape::Native };
            self.add(record.text(0), Object { name, ..object.defined_as(sql) });
            self.known.entry(record.text(0).to_owned()).or_default().1 =
                self.view_columns.remove(record.text(0)).unwrap_or_default();
        }
        Ok(())
    }

    pub(super) fn the_rest(&mut self) -> Result<()> {
        for record in if self.is_babelfish { Vec::new() } else { self.ask(BINDINGS)? } {
            let Some((((table, quoted), column), (rule, bound))) = self
                .find(record.text(0))
                .zip(self.column(record.text(0), record.text(1)))
                .zip(self.find(record.text(2)))
            else {
                continue;
            };
            let sql = format!(
                "EXEC {} {}, {}",
                record.text(3),
                SqlServer.text_literal(&bound),
                SqlServer.text_literal(&format!("{quoted}.{}", SqlServer.quote(&column)))
            );
            let binding =
                table.part(ObjectKind::Setting, &format!("{} on {column}", rule.name)).made_by(Phase::AfterRows, sql);
            self.objects.push(Object { needs: vec![rule.id], ..binding });
        }
        for record in self.ask(SYNONYMS)? {
            let synonym = self.object(record.text(0).to_owned(), ObjectKind::Other, record.text(1), record.text(2));
            let quoted = self.quoted(&synonym);
            self.add(
                record.text(0),
                synonym
                    .made_by(Phase::BeforeRows, format!("CREATE SYNONYM {quoted} FOR {}", record.text(3)))
                    .dropped_by(format!("DROP SYNONYM {quoted}")),
            );
        }
        for record in self.ask(PROPERTIES)? {
            let (property, text) = (record.text(3), record.text(4));
            let found = self
                .find(record.text(1))
                .filter(|(owner, _)| record.text(0) == "1" && owner.kind != ObjectKind::Trigger)
                .map(|(owner, _)| owner);
            let (column, id) = (self.column(record.text(1), record.text(2)), format!("property:{:?}", &record.0[..4]));
            let comment = match (found, record.text(0)) {
                (Some(owner), _) => {
                    let level = if owner.kind == ObjectKind::Other {
                        "SYNONYM".to_owned()
                    } else {
                        owner.kind.noun().to_uppercase()
                    };
                    let levels: Vec<_> = [("SCHEMA", self.schema(&owner)), (&level, &owner.name)]
                        .into_iter()
                        .chain(column.as_deref().map(|name| ("COLUMN", name)))
                        .collect();
                    let is_portable =
                        property == "MS_Description" && matches!(owner.kind, ObjectKind::Table | ObjectKind::View);
                    let shape = if is_portable {
                        Shape::Comment { column: column.clone(), text: text.to_owned() }
                    } else {
                        Shape::Native
                    };
                    owner
                        .part(ObjectKind::Comment, column.as_deref().unwrap_or_default())
                        .made_by(Phase::Last, SqlServer.extended_property(property, text, &levels))
                        .shaped(shape)
                }
                (_, "0") => Object::new("", ObjectKind::Setting, format!("property {property}"))
                    .made_by(Phase::Last, SqlServer.extended_property(property, text, &[]))
                    .dropped_by(format!("EXEC sp_dropextendedproperty {}", SqlServer.text_literal(property))),
                (_, "3") => {
                    let schema =
                        Object::new(format!("schema:{}", record.text(5).to_lowercase()), ObjectKind::Schema, "");
                    schema.part(ObjectKind::Comment, "").made_by(
                        Phase::Last,
                        SqlServer.extended_property(property, text, &[("SCHEMA", record.text(5))]),
                    )
                }
                _ => Object::new("", ObjectKind::Comment, property)
                    .defined_as(text)
                    .kept_back("comments on keys, indexes, triggers and parameters are not copied"),
            };
            self.objects.push(Object { id, ..comment });
        }
        let more = if self.major_version >= 13 { self.ask(PROTECTIONS)? } else { Vec::new() };
        for record in if self.is_babelfish { Vec::new() } else { self.ask(OTHERS)? }.into_iter().chain(more) {
            self.objects.push(
                Object::new(record.text(0), ObjectKind::Other, record.text(0))
                    .kept_back("objects of this kind are not copied"),
            );
        }
        Ok(())
    }
}
