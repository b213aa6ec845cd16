//! The query builder's form. A further condition or sort key appears once the last one is filled in.

use super::Field;
use crate::data::{Keyword, Result};
use crate::sql::builder::{Condition, Select, Test};
use crate::wizard::Wizard;

impl Wizard {
    fn builder_columns(&self) -> Vec<&str> {
        self.builder_table()
            .and_then(|at| self.tables[at].surveyed())
            .iter()
            .flat_map(|survey| survey.description.table.column_names())
            .collect()
    }

    pub(super) fn builder_fields(&self) -> Vec<Field> {
        let (select, names) = (&self.builder, self.builder_columns());
        let columns = || [("", "—")].into_iter().chain(names.iter().map(|name| (*name, *name)));
        let tables = self.listed().iter().map(|table| (table.name(), table.name()));
        let mut fields = vec![Field::choice("table", "From", &select.table, tables, "The table to read.")];
        for (at, condition) in select.conditions.iter().chain([&Condition::default()]).enumerate() {
            let label = if at == 0 {
                "Where"
            } else if select.any {
                "Or"
            } else {
                "And"
            };
            fields.push(Field::choice(
                &format!("where.{at}"),
                label,
                &condition.column,
                columns(),
                "Keep only rows whose value passes a test.",
            ));
            if !condition.column.is_empty() {
                let tests = Test::WORDS.iter().map(|(word, _)| (*word, word.to_lowercase()));
                fields.push(Field::choice(
                    &format!("test.{at}"),
                    "  test",
                    condition.test.word(),
                    tests,
                    "How to compare.",
                ));
                let value = Field::text(
                    &format!("value.{at}"),
                    "  value",
                    &condition.value,
                    "Without quotes. Write a date as 2024-03-09.",
                );
                fields.extend(condition.test.takes_value().then_some(value));
            }
        }
        let matching = [("false", "all conditions"), ("true", "any condition")];
        fields.extend(
            (select.conditions.len() > 1)
                .then(|| Field::choice("any", "Match", &select.any.to_string(), matching, "How conditions combine.")),
        );
        for (at, (column, descending)) in select.order.iter().chain([&Default::default()]).enumerate() {
            fields.push(Field::choice(
                &format!("order.{at}"),
                if at == 0 { "Order by" } else { "Then by" },
                column,
                columns(),
                "Sort the rows.",
            ));
            let directions = [("false", "ascending"), ("true", "descending")];
            fields.extend(
                (!column.is_empty()).then(|| {
                    Field::choice(&format!("down.{at}"), "  direction", &descending.to_string(), directions, "")
                }),
            );
        }
        let is_shown = |name: &str| select.columns.is_empty() || select.columns.iter().any(|shown| shown == name);
        fields.extend(names.iter().enumerate().map(|(at, name)| {
            Field::flag(
                &format!("show.{at}"),
                &format!("Show {name}"),
                is_shown(name),
                "Whether the result has this column.",
            )
        }));
        fields
    }

    pub(super) fn set_builder(&mut self, key: &str, value: &str) -> Result<()> {
        let names: Vec<String> = self.builder_columns().into_iter().map(str::to_owned).collect();
        let (key, at) = key.split_once('.').map_or((key, 0), |(key, at)| (key, at.parse().unwrap_or(0)));
        let (select, on) = (&mut self.builder, value == "true");
        match key {
            "table" => *select = Select { table: value.to_owned(), ..Select::default() },
            "where" => {
                select.conditions.resize(select.conditions.len().max(at + 1), Condition::default());
                value.clone_into(&mut select.conditions[at].column);
                select.conditions.retain(|condition| !condition.column.is_empty());
            }
            "test" => select.conditions[at].test = Test::from_word(value)?,
            "value" => value.clone_into(&mut select.conditions[at].value),
            "any" => select.any = on,
            "order" => {
                select.order.resize(select.order.len().max(at + 1), Default::default());
                value.clone_into(&mut select.order[at].0);
                select.order.retain(|(column, _)| !column.is_empty());
            }
            "down" => select.order[at].1 = on,
            _ => {
                let was_shown = |name: &String| select.columns.is_empty() || select.columns.contains(name);
                let shown: Vec<String> = names
                    .iter()
                    .filter(|name| if **name == names[at] { on } else { was_shown(name) })
                    .cloned()
                    .collect();
                select.columns = if shown.len() == names.len() { Vec::new() } else { shown };
            }
        }
        self.write_built_query();
        Ok(())
    }

    pub(in crate::wizard) fn write_built_query(&mut self) {
        let own = self.source().and_then(|source| source.provider.dialect());
        let Some(dialect) = own.or_else(|| self.registry.scratch_provider()?.dialect()) else { return };
        let found = self
            .builder_table()
            .and_then(|at| self.tables[at].surveyed())
            .map(|survey| survey.inferences())
            .unwrap_or_default();
        let names = self.builder_columns();
        let is_number =
            |name: &str| names.iter().zip(&found).any(|(known, found)| *known == name && found.data_type.is_number());
        self.query_text = self.builder.to_sql(dialect, &is_number);
    }
}
