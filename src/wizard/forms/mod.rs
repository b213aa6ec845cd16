//! Forms as data: front ends draw or ask any form in the same way, and send back `Message::Set`.

mod builder;
mod column;
mod options;
mod server;
mod table;

use std::path::PathBuf;

use super::{Dialog, Lane, Place, Request, Wizard};
use crate::connect::Mode;
use crate::connect::options::CREATE_DATABASE;
use crate::data::{Keyword, Problem};
use crate::stream::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FormId {
    /// `location` and `provider`, which front ends present themselves, and the provider's options.
    End(Place),
    Format,
    Table,
    Column,
    Builder,
    QueryFile,
    Save,
    Password,
    NewDatabase,
    /// What to do with one of the databases that are copied.
    Database,
    /// How objects are copied.
    Objects,
    /// A row that was set aside.
    Rejected,
}

#[derive(Clone, Default, PartialEq)]
pub struct Field {
    pub key: String,
    pub label: String,
    pub value: String,
    /// Values on offer, each with its label.
    pub choices: Vec<(String, String)>,
    /// Whether other text can be typed.
    pub free: bool,
    /// The value is never to be shown, unless it only refers to a secret.
    pub is_secret: bool,
    /// It holds the places of a line's fields.
    pub has_ruler: bool,
    /// Why it has this value.
    pub note: String,
    pub help: String,
    pub error: Option<Problem>,
}

impl Field {
    pub(super) fn text(key: &str, label: &str, value: impl Into<String>, help: &str) -> Self {
        Self {
            key: key.into(),
            label: label.into(),
            value: value.into(),
            free: true,
            help: help.into(),
            ..Self::default()
        }
    }

    pub(super) fn choice<V: Into<String>, L: Into<String>>(
        key: &str,
        label: &str,
        value: &str,
        choices: impl IntoIterator<Item = (V, L)>,
        help: &str,
    ) -> Self {
        Self { free: false, ..Self::text(key, label, value, help) }.offering(choices)
    }

    pub(super) fn flag(key: &str, label: &str, value: bool, help: &str) -> Self {
        Self::choice(key, label, &value.to_string(), [("true", "yes"), ("false", "no")], help)
    }

    fn offering<V: Into<String>, L: Into<String>>(self, choices: impl IntoIterator<Item = (V, L)>) -> Self {
        Self { choices: choices.into_iter().map(|(value, label)| (value.into(), label.into())).collect(), ..self }
    }

    pub(super) fn noted(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// The value as people read it.
    pub fn shown(&self) -> String {
        self.masked(self.choices.iter().find(|(value, _)| *value == self.value).map_or(&self.value, |(_, label)| label))
    }

    /// Text of this field as it may be shown, character for character.
    pub fn masked(&self, text: &str) -> String {
        let is_reference = ["${env:", "${file:", "${command:"].iter().any(|start| text.starts_with(start));
        if self.is_secret && !is_reference { "•".repeat(text.chars().count()) } else { text.to_owned() }
    }
}

impl Wizard {
    pub fn form_title(&self, form: FormId) -> String {
        match form {
            FormId::End(place) => {
                format!("{} options", self.provider(place).map_or("", |provider| provider.info().title))
            }
            FormId::Password => format!("Log in to {}", self.asking.login),
            FormId::NewDatabase => "New database".to_owned(),
            FormId::Database => {
                format!("What to do with {}", self.transfer.as_ref().map_or("", |transfer| transfer.database_name()))
            }
            FormId::Objects => "Options".to_owned(),
            FormId::Format => "Format".to_owned(),
            FormId::Rejected => format!("Line {}", self.rejected_row().map_or("", |row| &row.line)),
            FormId::Table => format!("Where {} goes", self.table().map_or("", |table| table.name())),
            FormId::Column => format!(
                "Column \"{}\"",
                self.plan().and_then(|plan| plan.columns.get(self.column)).map_or("", |c| &c.map.to)
            ),
            FormId::Builder => "Query builder".to_owned(),
            FormId::QueryFile => "Load a query".to_owned(),
            FormId::Save => "Save the package".to_owned(),
        }
    }

    pub fn form(&self, form: FormId) -> Vec<Field> {
        let mut fields = match form {
            FormId::End(place) => self.end_fields(place),
            FormId::Database => self.transfer.iter().flat_map(|transfer| transfer.database_fields()).collect(),
            FormId::Objects => self.transfer.iter().flat_map(|transfer| transfer.option_fields()).collect(),
            FormId::Format => self.format_fields(),
            FormId::Rejected => self.rejected_fields(),
            FormId::Table => self.table_fields(),
            FormId::Column => self.column_fields().unwrap_or_default(),
            FormId::Builder => self.builder_fields(),
            FormId::QueryFile => {
                vec![Field::text("path", "File", &self.path_field, "A UTF-8 text file that holds one query.")]
            }
            FormId::Save => self.save_fields(),
            FormId::Password => vec![Field {
                is_secret: true,
                ..Field::text("password", "Password", &self.asking.typed, &self.asking.why)
            }],
            FormId::NewDatabase => {
                vec![Field::text("path", "Name", &self.path_field, "It is created when the copy runs.")]
            }
        };
        for field in fields.iter_mut().filter(|_| !self.drafts.is_empty()) {
            if let Some((draft, problem)) = self.drafts.get(&(form, field.key.clone())) {
                (field.value, field.error) = (draft.clone(), Some(problem.clone()));
            }
        }
        fields
    }

    pub(super) fn set(&mut self, form: FormId, key: &str, value: &str) {
        let result = match form {
            FormId::End(place) => self.set_end(place, key, value),
            FormId::Database | FormId::Objects => {
                self.transfer.iter_mut().try_for_each(|transfer| transfer.set(key, value))
            }
            FormId::Format => self.set_format(key, value),
            FormId::Rejected => self.set_rejected(key, value),
            FormId::Table => self.set_table(key, value),
            FormId::Column => self.set_column(key, value),
            FormId::Builder => self.set_builder(key, value),
            FormId::Save if key == "again" => Mode::from_word(value)
                .map(|mode| self.fresh_tables().into_iter().for_each(|at| self.set_mode(at, mode))),
            FormId::Password => {
                value.clone_into(&mut self.asking.typed);
                Ok(())
            }
            FormId::QueryFile | FormId::Save | FormId::NewDatabase => {
                value.clone_into(&mut self.path_field);
                Ok(())
            }
        };
        match result {
            Ok(()) => self.drafts.remove(&(form, key.to_owned())),
            Err(problem) => self.drafts.insert((form, key.to_owned()), (value.to_owned(), problem)),
        };
    }

    pub(super) fn offer_options(&mut self) {
        match self.place().filter(|place| !self.end_fields(*place).is_empty()) {
            Some(place) => self.open_form(FormId::End(place), ""),
            None => self.next(),
        }
    }

    pub(super) fn open_form(&mut self, form: FormId, field: &str) {
        field.clone_into(&mut self.first_field);
        match form {
            FormId::QueryFile | FormId::NewDatabase => self.path_field.clear(),
            FormId::Save if !self.path_field.ends_with(".toml") => {
                let stem = self.source().map(|source| source.location.stem()).unwrap_or_default();
                self.path_field = format!("{stem}.toml");
            }
            FormId::Column if self.plan().is_none_or(|plan| plan.columns.is_empty()) => return,
            FormId::Builder if self.builder_table().is_none() => {
                self.builder.table = self.listed().first().map(|table| table.name().to_owned()).unwrap_or_default();
            }
            _ => {}
        }
        self.dialog = Some(Dialog::Form(form));
    }

    /// Enter in a form. Its fields have taken effect already, so this mostly closes it.
    pub(super) fn submit(&mut self, form: FormId) {
        if matches!(form, FormId::Save | FormId::QueryFile | FormId::NewDatabase) {
            self.drafts.clear();
            if self.path_field.trim().is_empty() {
                self.drafts.insert((form, "path".to_owned()), (String::new(), Problem::usage("type a name")));
            }
        }
        match form {
            _ if !self.drafts.is_empty() => {}
            FormId::Save => self.save(false),
            FormId::Password => self.take_password(),
            FormId::NewDatabase => {
                for (key, value) in
                    [("database", self.path_field.trim().to_owned()), (CREATE_DATABASE.key, true.to_string())]
                {
                    self.set(FormId::End(Place::Destination), key, &value);
                }
                self.try_again();
            }
            FormId::QueryFile => {
                self.ask(Lane::Act, 0, Request::ReadText(self.typed_path()));
            }
            _ => {
                self.dialog = None;
                self.pending += usize::from(matches!(form, FormId::End(_)));
                match form {
                    FormId::Builder => self.check_query(),
                    FormId::Rejected => self.save_rejects(),
                    _ => {}
                }
            }
        }
    }

    pub(super) fn typed_path(&self) -> PathBuf {
        Location::typed_path(&self.path_field, &self.here)
    }

    fn save_fields(&self) -> Vec<Field> {
        let path =
            Field::text("path", "Package file", &self.path_field, "Run it later with rowferry run, from any folder.");
        let again = self.fresh_tables().first().map(|at| {
            let mode = self.tables[*at].choice.mode;
            let modes = self
                .second_run_modes()
                .into_iter()
                .map(|mode| (mode.word(), if mode == Mode::Create { "stop" } else { mode.word() }));
            let meaning = if mode == Mode::Create { "refuse, and change nothing" } else { mode.meaning() };
            Field::choice(
                "again",
                "On a second run",
                mode.word(),
                modes,
                "What a run does when it finds the table there.",
            )
            .noted(meaning)
        });
        std::iter::once(path).chain(again).collect()
    }
}
