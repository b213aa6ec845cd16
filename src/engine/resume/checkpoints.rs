//! The table at a destination in which steps' marks are committed together with their work.

use std::collections::HashMap;

use crate::catalog::{CHECKPOINTS, Table};
use crate::connect::{Endpoint, Flow, Options, Rows, Selection, Session};
use crate::data::{Batch, Cancel, Column, DataType, Kind, OwnedValue, Problem, Result, show};
use crate::store::Mark;

const LONGEST_NAME: u32 = 200;

pub struct Checkpoints<'a> {
    session: &'a mut dyn Session,
    quoted: String,
}

fn text(mark: &Mark) -> OwnedValue {
    OwnedValue::Text(serde_json::to_string(mark).expect("a mark is plain data"))
}

fn of_table(problem: Problem) -> Problem {
    let message = format!("the checkpoint could not be kept in {CHECKPOINTS}: {}", problem.message);
    match problem.kind == Kind::Destination && problem.code.is_some() && !problem.is_transient {
        true => {
            problem.reworded(message).fix("Ask for the right to create and change that table, or commit no batches.")
        }
        false => problem,
    }
}

impl<'a> Checkpoints<'a> {
    pub fn of(session: &'a mut dyn Session, destination: &Endpoint) -> Self {
        let quoted = destination.provider.dialect().map(|dialect| dialect.quote(CHECKPOINTS)).unwrap_or_default();
        Self { session, quoted }
    }

    pub fn create(&mut self) -> Result<()> {
        let column = |(name, length): (&str, u32)| Column {
            name: name.to_owned(),
            data_type: DataType::Text { length: Some(length) },
            not_null: true,
            ..Column::default()
        };
        let columns = [("id", 32), ("step", 2 * LONGEST_NAME), ("mark", 1_000)].map(column).to_vec();
        let table =
            Table { name: CHECKPOINTS.to_owned(), columns, primary_key: vec!["id".to_owned()], ..Table::default() };
        self.session.create(&table).map_err(of_table)
    }

    /// By their steps' keys. Nothing if there is no such table.
    pub fn read(&mut self, cancel: &Cancel) -> Result<Option<HashMap<String, Mark>>> {
        let is_there = self.session.describe(CHECKPOINTS)?.is_some();
        let Some(source) = self.session.as_source().filter(|_| is_there) else { return Ok(None) };
        let mut marks = HashMap::new();
        let mut take = |batch: &mut Batch| {
            for row in 0..batch.rows() {
                let mark = serde_json::from_str(&batch.get(row, 2).to_string());
                marks.extend(mark.ok().map(|mark| (batch.get(row, 0).to_string(), mark)));
            }
            Ok(Flow::Continue(()))
        };
        let selection = Selection::new(Rows::Table(CHECKPOINTS.to_owned()), Options::default());
        source.read(&selection, cancel, &mut take).map_err(of_table).map(|_| Some(marks))
    }

    pub fn clear(&mut self, key: &str) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE id = ?", self.quoted);
        self.session.change_rows(&sql, &[OwnedValue::Text(key.to_owned())]).map(drop).map_err(of_table)
    }

    /// Fails unless the mark is still the `old` one, so that of two runs only one goes on.
    pub fn advance(&mut self, key: &str, step: &str, old: Option<&Mark>, new: &Mark) -> Result<()> {
        let (table, key) = (&self.quoted, OwnedValue::Text(key.to_owned()));
        let changed = match old {
            Some(old) => {
                let sql = format!("UPDATE {table} SET mark = ? WHERE id = ? AND mark = ?");
                self.session.change_rows(&sql, &[text(new), key, text(old)])
            }
            None => {
                let step = OwnedValue::Text(show::printable(step).chars().take(LONGEST_NAME as usize).collect());
                self.session.change_rows(&format!("INSERT INTO {table} VALUES (?, ?, ?)"), &[key, step, text(new)])
            }
        };
        match changed {
            Ok(1) => Ok(()),
            Err(problem) if problem.kind != Kind::Value => Err(of_table(problem)),
            _ => Err(Problem::destination("another run of this job has committed meanwhile")
                .fix("Let it finish. If it does not, run this one again with --resume.")),
        }
    }
}
