//! Foreign keys stay in force unless they would stand in the way of a load that is right as a whole: those that refer
//! to a table being emptied or replaced, to one that is loaded later, or to rows further on in the same load. Such a key
//! is suspended, and before the commit it is checked and put back.

use super::catalog::Database;
use super::{Record, ServerTable, Switch};
use crate::data::{Problem, Result, names, show};

#[derive(Clone, Debug)]
pub struct Side {
    /// As it is listed.
    pub name: String,
    pub quoted: String,
    pub columns: Vec<String>,
}

impl Side {
    /// A catalog may give a key's tables in another letter case than it lists them in.
    pub fn is(&self, table: &ServerTable) -> bool {
        names::same(&self.quoted, &table.quoted)
    }
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub name: String,
    pub child: Side,
    pub parent: Side,
    /// The server vouches for every row.
    pub trusted: bool,
    pub enforced: bool,
    pub may_alter: bool,
    pub definition: String,
}

#[derive(Clone)]
struct Suspended {
    key: ForeignKey,
    switch: Option<Switch>,
    /// Those are not this session's doing.
    orphans_before: u64,
}

#[derive(Clone, Default)]
pub struct Suspensions(Vec<Suspended>);

impl Database {
    /// Those from the table and those to it.
    pub fn foreign_keys(&mut self, table: &ServerTable) -> Result<Vec<ForeignKey>> {
        let records = self.ask(self.link.catalog().foreign_keys, &table.schema, &table.name)?;
        let side = |records: &[Record], at: usize| Side {
            name: self.listed_name(records[0].text(at), records[0].text(at + 1)),
            quoted: self.quoted(records[0].text(at), records[0].text(at + 1)),
            columns: records.iter().map(|record| record.text(at + 2).to_owned()).collect(),
        };
        let key = |records: &[Record]| ForeignKey {
            name: records[0].text(0).to_owned(),
            child: side(records, 1),
            parent: side(records, 4),
            trusted: records[0].flag(7),
            enforced: records[0].flag(8),
            may_alter: records[0].flag(9),
            definition: records[0].text(10).to_owned(),
        };
        Ok(records.chunk_by(|a, b| a.0[..3] == b.0[..3]).map(key).collect())
    }

    /// How many rows refer to a key that is not there, and the first column of one.
    fn orphans(&mut self, key: &ForeignKey) -> Result<(u64, String)> {
        let column = |alias: &str, name: &String| format!("{alias}.{}", self.driver.quote(name));
        let pairs = key.child.columns.iter().zip(&key.parent.columns);
        let matching: Vec<String> =
            pairs.map(|(child, parent)| format!("{} = {}", column("c", child), column("p", parent))).collect();
        let given: Vec<String> = key.child.columns.iter().map(|name| column("c", name) + " IS NOT NULL").collect();
        let sql = format!(
            "SELECT {}(*), max(CONCAT({}, '')) FROM {} c WHERE {} AND NOT EXISTS (SELECT 1 FROM {} p WHERE {})",
            self.driver.count_function(),
            column("c", &key.child.columns[0]),
            key.child.quoted,
            given.join(" AND "),
            key.parent.quoted,
            matching.join(" AND "),
        );
        self.link.turn_to(&key.child.name);
        let found = self.link.fetch(&sql, &[])?.pop().unwrap_or_default();
        Ok((found.number(0).unwrap_or(0), found.text(1).trim_end().to_owned()))
    }
}

impl Suspensions {
    pub fn suspend(&mut self, database: &mut Database, key: &ForeignKey) -> Result<()> {
        if self.0.iter().any(|known| known.key.name == key.name && known.key.child.name == key.child.name) {
            return Ok(());
        }
        let orphans_before = if key.trusted || !key.enforced { 0 } else { database.orphans(key)?.0 };
        let switch = database.link.key_switch(key);
        if let Some(switch) = &switch {
            // A table cannot be altered while checks on it are still pending.
            database.link.settle()?;
            database.link.run(&switch.off).map_err(|problem| {
                problem.fix(format!(
                    "{} refers to {}, so this needs the right to alter it.",
                    key.child.name, key.parent.name
                ))
            })?;
        }
        self.0.push(Suspended { key: key.clone(), switch, orphans_before });
        Ok(())
    }

    /// Whether a key of this table is suspended only in this list, so that its loads have to be told.
    pub fn needs_telling(&self, child: &str) -> bool {
        self.0.iter().any(|known| known.switch.is_none() && names::same(&known.key.child.name, child))
    }

    /// A table's own keys go with it.
    pub fn forget_child(&mut self, child: &str) {
        self.0.retain(|known| !names::same(&known.key.child.name, child));
    }

    pub fn restore(&mut self, database: &mut Database) -> Result<()> {
        for Suspended { key, switch, orphans_before } in self.0.drain(..) {
            let (child, parent) = (&key.child.name, &key.parent.name);
            let lost_key = |problem: Problem| {
                problem.fix(format!("{child} refers to {parent} by its key. Keep that key, or use the mode truncate."))
            };
            let (orphans, example) =
                if key.enforced { database.orphans(&key).map_err(lost_key)? } else { Default::default() };
            if orphans > orphans_before {
                let (rows, example) = (show::counted(orphans - orphans_before, "row"), show::quoted(&example));
                return Err(Problem::value(format!(
                    "{rows} of {child} would refer to a key that {parent} does not have, such as {example}"
                ))
                .in_column(&key.child.columns.join(", "))
                .fix(format!("Copy the missing rows of {parent} too, or correct those of {child}.")));
            }
            switch.iter().try_for_each(|switch| database.link.run(&switch.on).map(drop)).map_err(lost_key)?;
        }
        Ok(())
    }
}
