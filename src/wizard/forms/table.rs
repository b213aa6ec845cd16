//! The form for where one table goes, and how.

use super::Field;
use crate::connect::Mode;
use crate::data::{Keyword, Problem, Result};
use crate::engine::Start;
use crate::wizard::Wizard;

fn number(text: &str) -> Result<u64> {
    let digits = text.trim().replace([',', '_'], "");
    if digits.is_empty() { Ok(0) } else { digits.parse().map_err(|_| Problem::usage("type a number")) }
}

impl Wizard {
    pub(super) fn table_fields(&self) -> Vec<Field> {
        let (Some(table), Some(destination)) = (self.table(), self.destination()) else { return Vec::new() };
        let (choice, shown) = (&table.choice, |count: u64| if count > 0 { count.to_string() } else { String::new() });
        let is_there = match table.existing {
            Some(Ok(Some(_))) => "exists",
            Some(Ok(None)) => "new",
            _ => "",
        };
        let name = Field::text("into", "Name", &choice.into, "Its name at the destination.").noted(is_there);
        let modes = destination.capabilities().modes.iter().map(|mode| (mode.word(), mode.word()));
        let mode = Field::choice("mode", "Mode", choice.mode.word(), modes, "What to do if it is there already.");
        let verify =
            Field::flag("verify", "Verify", choice.verify, "Read it back, and keep it only if every row is equal.");
        let help = "So many bad rows may go to a file instead of failing the copy.";
        let limit = Field::text("max_errors", "Set aside", shown(choice.max_errors), help)
            .noted(if choice.max_errors == 0 { "no rows" } else { "rows at most" });
        let help = "A copy that is cut off keeps the batches that it has committed, and can be resumed after them.";
        let batches = Field::text("batch_rows", "Commit every", shown(choice.batch_rows.unwrap_or(0)), help)
            .noted(if choice.batch_rows.is_some() { "rows" } else { "once: all or nothing" });
        let starts = Start::WORDS.iter().map(|(word, _)| (*word, *word));
        let start =
            Field::choice("start", "Start", self.start.word(), starts, "What to make of an earlier run of this job.")
                .noted(self.start.meaning());
        let has_start = choice.batch_rows.is_some() || self.start != Start::Afresh;
        [
            destination.capabilities().many_tables.then_some(name),
            Some(mode.noted(choice.mode.meaning())),
            Some(verify),
            Some(limit),
            destination.is_database().then_some(batches),
            has_start.then_some(start),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    pub(super) fn set_table(&mut self, key: &str, value: &str) -> Result<()> {
        let at = self.current;
        // None of these changes which rows fit.
        let rehearsed =
            self.tables[at].rehearsed.clone().filter(|_| matches!(key, "max_errors" | "verify" | "batch_rows"));
        match key {
            "mode" => self.set_mode(at, Mode::from_word(value)?),
            "start" => self.set_start(Start::from_word(value)?),
            "verify" => self.tables[at].choice.verify = value == "true",
            "batch_rows" => self.tables[at].choice.batch_rows = Some(number(value)?).filter(|rows| *rows > 0),
            "max_errors" => {
                self.tables[at].choice.max_errors = number(value)?;
                if self.tables[at].fault().is_some() {
                    self.read_again();
                }
            }
            _ => self.rename_table(value)?,
        }
        self.replan(at);
        self.tables[at].rehearsed = rehearsed;
        Ok(())
    }

    fn rename_table(&mut self, name: &str) -> Result<()> {
        let allowed = self.destination().map_or(name.to_owned(), |destination| destination.table_name(name));
        if name.trim().is_empty() {
            return Err(Problem::usage("type a name"));
        } else if allowed != name {
            return Err(Problem::usage(format!("not allowed; try {allowed}")));
        }
        let table = &mut self.tables[self.current];
        (table.choice.into, table.named, table.existing) = (allowed, true, None);
        table.choice.widened.clear();
        Ok(())
    }
}
