//! What to do with one database, and how to copy objects.

use super::{Entry, Transferring};
use crate::blueprint::{Content, Existing, Scope};
use crate::data::{Keyword, Problem, Result};
use crate::wizard::Field;

fn choice<T: Keyword>(key: &str, label: &str, value: T, meaning: fn(T) -> &'static str, help: &str) -> Field {
    Field::choice(key, label, value.word(), T::WORDS.iter().map(|(word, _)| (*word, *word)), help).noted(meaning(value))
}

impl Transferring {
    pub(in crate::wizard) fn database_name(&self) -> &str {
        self.databases.get(self.current).map_or("", |database| &database.name)
    }

    fn existing_field(&self) -> Field {
        let help = "What to do if the destination holds objects. An empty one is used, and a missing one is created.";
        choice("existing", "If it exists", self.databases[self.current].existing, Existing::meaning, help)
    }

    pub(in crate::wizard) fn database_fields(&self) -> Vec<Field> {
        let Some(transfer) = self.transfer(self.current) else { return Vec::new() };
        let (into, moves) = (transfer.to.database_name(), self.databases[self.current].moves);
        let name = Field::text("into", "New name", &into, "The database's name at the destination.")
            .noted(if self.is_there(&into) { "exists" } else { "new" });
        let help =
            "A move compares every row, and drops the source only if nothing differs, is left behind or has changed.";
        let action = Field::choice(
            "action",
            "Action",
            if moves { "move" } else { "copy" },
            [("copy", "copy"), ("move", "move")],
            help,
        );
        let action = action.noted(if moves { "drop the source afterwards" } else { "leave the source as it is" });
        transfer.to.is_server().then_some(name).into_iter().chain([action, self.existing_field()]).collect()
    }

    pub(in crate::wizard) fn option_fields(&self) -> Vec<Field> {
        let script =
            Field::text("script", "Script file", &self.script, "Write the SQL to this file, and run none of it.");
        let fields = [
            choice(
                "content",
                "Content",
                self.content,
                Content::meaning,
                "Whether to copy the objects, their rows or both.",
            ),
            Field::flag(
                "dependencies",
                "Dependencies",
                !self.without_dependencies,
                "Also copy what the chosen objects need.",
            ),
            Field::flag(
                "verify",
                "Verify",
                self.verify,
                "Compare every row, and keep the copy only if all are equal. Row counts are always compared.",
            ),
            if self.script.is_empty() { script.noted("none: run it") } else { script },
        ];
        let types = Field::text(
            "types",
            "Column types",
            &self.types.0,
            "Other types for some columns, such as orders.day=text; *.flag=smallint",
        );
        let is_between_engines = self.end(0).zip(self.end(1)).is_some_and(|(from, to)| from.info().id != to.info().id);
        fields
            .into_iter()
            .chain(is_between_engines.then_some(types))
            .chain((self.entry != Entry::Start).then(|| self.existing_field()))
            .collect()
    }

    pub(in crate::wizard) fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let database = &mut self.databases[self.current];
        database.selected = true;
        match key {
            "into" if value.trim().is_empty() => return Err(Problem::usage("type a name")),
            "into" => database.into = Some(value.to_owned()),
            "action" => database.moves = value == "move",
            "existing" => database.existing = Existing::from_word(value)?,
            "content" => self.content = Content::from_word(value)?,
            "dependencies" => self.without_dependencies = value != "true",
            "types" => {
                self.types = (
                    value.to_owned(),
                    value
                        .split(';')
                        .filter(|one| !one.trim().is_empty())
                        .map(Scope::parse_type)
                        .collect::<Result<_>>()?,
                )
            }
            "verify" => self.verify = value == "true",
            _ => value.clone_into(&mut self.script),
        }
        self.is_confirmed = false;
        Ok(())
    }
}
