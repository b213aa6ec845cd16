//! Views, routines, triggers and events. Each is made under the settings that it was written with.

use super::super::definitions::USUAL_SESSION;
use super::super::{LEXICON, MySql};
use super::{Shown, accounts, tables, unqualified};
use crate::catalog::{Object, ObjectKind, Phase, Shape};
use crate::data::Result;
use crate::server::Link;
use crate::sql::Dialect;

/// What SHOW CREATE calls it, its name, its definer, and a trigger's table.
const CODE: &str = "SELECT 'VIEW', CAST(TABLE_NAME AS BINARY), CAST(DEFINER AS BINARY), NULL, 0 FROM information_schema.VIEWS WHERE TABLE_SCHEMA = DATABASE()
    UNION ALL SELECT CAST(ROUTINE_TYPE AS BINARY), ROUTINE_NAME, DEFINER, NULL, ROUTINE_TYPE = 'PACKAGE BODY' FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE()
    UNION ALL SELECT 'TRIGGER', TRIGGER_NAME, DEFINER, CAST(EVENT_OBJECT_TABLE AS BINARY), ACTION_ORDER FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()
    UNION ALL SELECT 'EVENT', EVENT_NAME, DEFINER, NULL, 0 FROM information_schema.EVENTS WHERE EVENT_SCHEMA = DATABASE()
    ORDER BY 5, 1, 2";

pub fn code(link: &mut dyn Link, database: &str) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for record in link.fetch(CODE, &[])? {
        let (noun, name, definer) = (record.text(0), record.text(1), record.text(2));
        // The columns of SHOW CREATE's answer that have the SQL, the mode and the time zone.
        let (object, at, mode, zone) = match noun {
            "VIEW" => (Object::new(tables::id(name), ObjectKind::View, name), 1, None, None),
            "TRIGGER" => (
                Object::new(tables::id(record.text(3)), ObjectKind::Table, "").part(ObjectKind::Trigger, name),
                2,
                Some(1),
                None,
            ),
            "EVENT" => (Object::new(format!("event:{name}"), ObjectKind::Event, name), 3, Some(1), Some(2)),
            "FUNCTION" => (Object::new(format!("{noun}:{name}"), ObjectKind::Function, name), 2, Some(1), None),
            _ => (Object::new(format!("{noun}:{name}"), ObjectKind::Procedure, name), 2, Some(1), None),
        };
        let object = object.dropped_by(format!("DROP {noun} IF EXISTS {}", MySql.quote(name)));
        let Some(Shown(shown)) = Shown::ask(link, noun, name)?.filter(|shown| shown.0.get(at).is_some()) else {
            objects.push(Object {
                phase: Phase::Last,
                ..object.kept_back("its definition cannot be read by this login, or names something that is not there")
            });
            continue;
        };
        let sql = if object.kind == ObjectKind::Trigger {
            in_this_database(shown.text(at), database)
        } else {
            shown.text(at).to_owned()
        };
        // The text is sent as UTF-8, whatever it first was.
        let is_same_bytes = sql.is_ascii() || shown.text(at + 1).starts_with("utf8");
        let settings = [
            ("sql_mode", mode),
            ("time_zone", zone),
            ("character_set_client", is_same_bytes.then_some(at + 1)),
            ("collation_connection", is_same_bytes.then_some(at + 2)),
        ];
        let settings = settings
            .into_iter()
            .filter_map(|(setting, at)| Some(format!("{setting} = {}", MySql.text_literal(shown.text(at?)))));
        let setting =
            Some(settings.collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty()).map(|all| format!("SET {all}"));
        objects.push(Object {
            phase: Phase::Last,
            create: setting.into_iter().chain([sql.clone(), USUAL_SESSION.to_owned()]).collect(),
            needs: vec![accounts::id(definer)],
            right: Some(format!("{}{definer}", accounts::DEFINER)),
            shape: if object.kind == ObjectKind::View { Shape::View(sql.clone()) } else { Shape::Native },
            ..object.defined_as(sql)
        });
    }
    Ok(objects)
}

/// A trigger's head may name the database, which would make it on the source's table.
fn in_this_database(sql: &str, database: &str) -> String {
    let body =
        LEXICON.tokens(sql).into_iter().find(|(token, _)| token.is(&["each"])).map_or(0, |(_, place)| place.start);
    unqualified(&sql[..body], database) + &sql[body..]
}
