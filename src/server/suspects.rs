//! Asks the server which rows of a batch its keys would refuse. One query finds them all, by the server's own idea of
//! equal values, where halving takes about ten statements for each.

use super::catalog::Database;
use super::load::Stage;
use super::{Field, ForeignKey, Load, PartKind};
use crate::data::{Batch, DataType, Result, Value};

pub struct Suspects {
    /// It holds the keys' columns, and last each row's place.
    pub stage: Stage,
    sources: Vec<usize>,
    query: String,
}

impl Suspects {
    /// Nothing if no key of the table is made of the loaded columns.
    pub fn prepare(
        database: &mut Database,
        load: &Load,
        foreign_keys: &[ForeignKey],
        is_upsert: bool,
    ) -> Result<Option<Self>> {
        let (driver, mut used) = (database.driver, Vec::new());
        let mut places = |columns: &[String]| -> Option<Vec<usize>> {
            let field =
                |name: &String| load.fields.iter().position(|field| field.column.name.eq_ignore_ascii_case(name));
            let place =
                |at| used.iter().position(|known| *known == at).unwrap_or_else(|| (used.push(at), used.len() - 1).1);
            Some(
                columns
                    .iter()
                    .map(field)
                    .collect::<Option<Vec<_>>>()
                    .filter(|all| !all.is_empty())?
                    .into_iter()
                    .map(place)
                    .collect(),
            )
        };
        let unique = load
            .table
            .parts
            .iter()
            .filter(|part| !is_upsert && matches!(part.kind, PartKind::Primary | PartKind::Unique));
        let unique: Vec<_> = unique.filter_map(|part| Some((places(&part.columns)?, &part.columns))).collect();
        let foreign: Vec<_> =
            foreign_keys.iter().filter_map(|key| Some((places(&key.child.columns)?, &key.parent))).collect();
        if used.is_empty() {
            return Ok(None);
        }
        let number = driver.native_type(DataType::Integer { bits: 32 });
        let fields = used
            .iter()
            .map(|at| Field { default: None, ..load.fields[*at].clone() })
            .chain([Field::new(driver, "place", &number, &number)]);
        let keys = Load { fields: fields.collect(), sources: (0..=used.len()).collect(), ..load.clone() };
        let stage = Stage::create(database.link.as_mut(), driver, &keys, &[], "rowferry_keys")?;
        let value = |at: &usize| stage.values[*at].as_str();
        let given =
            |key: &[usize]| key.iter().map(|at| format!("s.c{at} IS NOT NULL")).collect::<Vec<_>>().join(" AND ");
        let exists = |key: &[usize], table: &str, columns: &[String]| {
            let pairs = key.iter().zip(columns).map(|(at, name)| format!("t.{} = {}", driver.quote(name), value(at)));
            // Unlike EXISTS, this is never turned into a pass over the whole table.
            format!("(SELECT count(*) FROM {table} t WHERE {})", pairs.collect::<Vec<_>>().join(" AND "))
        };
        let place = format!("s.c{}", used.len());
        // MariaDB miscounts where a window and a subquery stand in one expression.
        let turn = |(number, (key, _)): (usize, &(Vec<usize>, _))| {
            format!(
                ", row_number() OVER (PARTITION BY {} ORDER BY {place}) AS turn{number}",
                key.iter().map(value).collect::<Vec<_>>().join(", ")
            )
        };
        let turns: String = unique.iter().enumerate().map(turn).collect();
        let is_taken = unique.iter().enumerate().map(|(number, (key, columns))| {
            format!("({} AND (s.turn{number} > 1 OR {} > 0))", given(key), exists(key, &load.quoted, columns))
        });
        let is_orphan = foreign
            .iter()
            .map(|(key, parent)| format!("({} AND {} = 0)", given(key), exists(key, &parent.quoted, &parent.columns)));
        let query = format!(
            "SELECT {place} FROM (SELECT s.*{turns} FROM {} s) s WHERE {}",
            stage.name(),
            is_taken.chain(is_orphan).collect::<Vec<_>>().join(" OR ")
        );
        Ok(Some(Self { sources: used.iter().map(|at| load.sources[*at]).collect(), stage, query }))
    }

    /// In order.
    pub fn find(&self, database: &mut Database, batch: &Batch) -> Result<Vec<usize>> {
        let mut keys = [Batch::default()];
        keys[0].reset(self.sources.len() + 1, batch.numbering.noun);
        for row in 0..batch.rows() {
            self.sources.iter().enumerate().for_each(|(at, source)| keys[0].push(at, batch.get(row, *source)));
            keys[0].push(self.sources.len(), Value::Integer(row as i64));
            keys[0].end_row(batch.origins[row].line);
        }
        self.stage.fill(database.link.as_mut(), &keys)?;
        let found = database.link.fetch(&self.query, &[])?;
        let mut rows: Vec<usize> =
            found.iter().filter_map(|record| record.number(0)).filter(|row| *row < batch.rows()).collect();
        rows.sort_unstable();
        Ok(rows)
    }
}
