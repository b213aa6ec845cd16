//! Any of the wizard's forms and dialogs, as prompts.

use inquire::{InquireError, Text};

use super::{Asked, choose, say};
use crate::data::show;
use crate::wizard::{Dialog, Field, FormId, Message, Wizard};

/// Esc in a prompt that a menu led to goes back to the menu, not to the step before.
pub fn within_step(asked: Asked) -> Asked {
    asked.or_else(|error| if matches!(error, InquireError::OperationCanceled) { Ok(Vec::new()) } else { Err(error) })
}

/// Lists the fields after `proceed`, and asks for the one that the user picks.
pub fn ask_form(question: &str, proceed: &str, form: FormId, wizard: &Wizard) -> Asked {
    let fields = wizard.form(form);
    fields.iter().filter_map(|field| field.error.as_ref()).for_each(|problem| say(&format!("✗ {problem}")));
    let label = |field: &Field| {
        let note = if field.note.is_empty() { String::new() } else { format!("  ({})", field.note) };
        format!("{}: {}{note}", field.label, field.shown())
    };
    match choose(question, std::iter::once(proceed.to_owned()).chain(fields.iter().map(label)), 0)? {
        0 => Ok(vec![Message::Next]),
        chosen => within_step(
            ask_field(&fields[chosen - 1]).map(|value| vec![Message::set(form, &fields[chosen - 1].key, value)]),
        ),
    }
}

fn ask_field(field: &Field) -> Result<String, InquireError> {
    if field.is_secret {
        say(&field.help);
        return super::ask_secret(&format!("{}:", field.label));
    }
    if !field.choices.is_empty() {
        let labels = field
            .choices
            .iter()
            .map(|(_, label)| label.clone())
            .chain(field.free.then(|| "something else…".to_owned()));
        let now = field.choices.iter().position(|(value, _)| *value == field.value).unwrap_or(0);
        if let Some((value, _)) = field.choices.get(choose(&field.label, labels, now)?) {
            return Ok(value.clone());
        }
    }
    let (label, value) = (show::printable(&field.label), show::printable(&field.value));
    Text::new(&label)
        .with_initial_value(if field.choices.is_empty() { &value } else { "" })
        .with_help_message(&field.help)
        .prompt()
}

pub fn ask_dialog(dialog: &Dialog, wizard: &Wizard) -> Asked {
    match dialog {
        Dialog::Form(form @ (FormId::Password | FormId::NewDatabase)) => {
            let field = &wizard.form(*form)[0];
            say(&wizard.form_title(*form));
            Ok(vec![Message::set(*form, &field.key, ask_field(field)?), Message::Next])
        }
        Dialog::Form(form) => {
            let column = wizard.plan().and_then(|plan| plan.columns.get(wizard.column));
            match (form, column) {
                (FormId::Column, Some(column)) => super::say_lines(&wizard.explain_column(column)),
                (FormId::Builder, _) => wizard.query_text.lines().for_each(say),
                _ => {}
            }
            let proceed = match form {
                FormId::Save => "Save",
                FormId::QueryFile => "Load",
                FormId::End(place) if wizard.address(*place).is_some() => "Connect",
                _ => "Done",
            };
            ask_form(&wizard.form_title(*form), proceed, *form, wizard)
        }
        Dialog::Question(question) => {
            let answers = question
                .answers
                .iter()
                .map(|(name, meaning)| if meaning.is_empty() { name.clone() } else { format!("{name}: {meaning}") });
            Ok(vec![Message::Pick(choose(&question.text, answers, 0)?)])
        }
        Dialog::Confirm(losses) => {
            losses.iter().for_each(|loss| say(&format!("! {loss}")));
            Ok(vec![Message::Confirm(super::ask_text(&format!(
                "This cannot be undone. Type {} to go ahead:",
                wizard.consent()
            ))?)])
        }
    }
}
