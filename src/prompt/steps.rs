//! What each step prints and asks.

use std::time::Duration;

use inquire::{MultiSelect, Text};

use super::forms::{ask_dialog, ask_form, within_step};
use super::locator::ask_locator;
use super::{Asked, choose, menu, say, say_lines};
use crate::connect::locator;
use crate::data::show;
use crate::engine::{Event, Status};
use crate::stream::Location;
use crate::wizard::{ColumnRow, Finish, FormId, Message, Place, Step, Wizard};

const ROWS_SHOWN: usize = 5;

/// What is printed cannot be corrected later, so types are shown only once they are certain. A prompt may be the
/// last thing that happens, so the draft is kept first.
pub fn needs_every_row(wizard: &Wizard) -> bool {
    (wizard.step >= Step::Columns && wizard.is_scanning()) || wizard.is_keeping_draft()
}

pub fn ask(wizard: &Wizard) -> Asked {
    wizard
        .refusal
        .iter()
        .filter(|problem| problem.remedy.is_none() || wizard.dialog.is_none())
        .for_each(|problem| say(&format!("✗ {problem}")));
    if let Some(dialog) = &wizard.dialog {
        return ask_dialog(dialog, wizard);
    }
    let question = wizard.step.question();
    match (wizard.step, wizard.place()) {
        (_, Some(place)) => ask_location(place, wizard),
        (Step::Start, _) => menu(
            question,
            wizard
                .starts()
                .into_iter()
                .map(|(message, name, meaning)| (format!("{name}: {meaning}"), vec![message]))
                .collect(),
        ),
        (Step::Databases | Step::Objects | Step::Logins, _) => super::checklist::ask_checklist(wizard),
        (Step::Format, _) => {
            show_rows(wizard);
            ask_form(question, "Yes, go on", FormId::Format, wizard)
        }
        (Step::Tables, _) if wizard.uses_query => ask_query(wizard),
        (Step::Tables, _) => ask_tables(wizard),
        (Step::Columns, _) => ask_columns(wizard),
        (Step::Preview, _) => {
            say(&wizard.route());
            show_rows(wizard);
            wizard
                .rehearsal_verdict(wizard.current)
                .into_iter()
                .map(|(_, verdict)| verdict)
                .chain(wizard.findings())
                .for_each(|line| say(&line));
            let aside = wizard.set_misfits_aside().map(|message| ("Set those rows aside".to_owned(), vec![message]));
            let fixes = (0..wizard.causes().len()).flat_map(|at| {
                let column = wizard.causes()[at].examples[0].column.clone().unwrap_or_default();
                wizard
                    .fixes(at)
                    .into_iter()
                    .map(move |fix| (format!("{column}: {}", fix.label), vec![Message::Fix(at, fix.kind)]))
            });
            menu(question, [go_on()].into_iter().chain(fixes).chain(aside).chain(other_tables(wizard)).collect())
        }
        (Step::Review, _) => {
            say_lines(&wizard.review);
            let mut finishes =
                [(Finish::Run, "Run now"), (Finish::Save, "Save as a package"), (Finish::SaveAndRun, "Save and run")];
            finishes.sort_by_key(|(finish, _)| *finish != wizard.default_finish());
            menu(
                "Go ahead?",
                finishes.map(|(finish, label)| (label.to_owned(), vec![Message::Finish(finish)])).to_vec(),
            )
        }
        (Step::Mend, _) => {
            let rows =
                wizard.mending.iter().flat_map(|mending| mending.file.rows.iter().zip(&mending.edited)).enumerate();
            let rows = rows.map(|(at, (row, is_edited))| {
                let label = format!("{}Line {}, {}", if *is_edited { "✓ " } else { "" }, row.line, row.reason);
                (label, vec![Message::FocusRejected(at), Message::Next])
            });
            menu(
                question,
                [("None: replay these rows".to_owned(), vec![Message::Replay])].into_iter().chain(rows).collect(),
            )
        }
        _ => ask_after_run(wizard),
    }
}

fn ask_after_run(wizard: &Wizard) -> Asked {
    let step = wizard.mending_step();
    if step.is_none() && !wizard.can_mend() {
        return Ok(vec![Message::Next]);
    }
    say_lines(&wizard.result());
    let choices = [
        Some((step.map_or("Finish".to_owned(), |step| format!("Go back to {}", step.name())), Message::Next)),
        wizard.can_resume().then(|| ("Resume".to_owned(), Message::ResumeRun)),
        wizard.can_mend().then(|| ("Edit and replay the rows set aside".to_owned(), Message::OpenRejects)),
        step.map(|_| ("Quit".to_owned(), Message::Quit)),
    ];
    menu("What now?", choices.into_iter().flatten().map(|(label, message)| (label, vec![message])).collect())
}

fn go_on() -> (String, Vec<Message>) {
    ("Go on".to_owned(), vec![Message::Next])
}

fn other_tables(wizard: &Wizard) -> impl Iterator<Item = (String, Vec<Message>)> {
    wizard
        .chosen()
        .filter(|at| *at != wizard.current)
        .map(|at| (format!("Show {}", wizard.tables[at].name()), vec![Message::FocusTable(at)]))
}

fn show_rows(wizard: &Wizard) {
    let width = crossterm::terminal::size().map_or(80, |(columns, _)| columns.into());
    for glance in wizard.glance.iter() {
        glance.to_lines(ROWS_SHOWN).iter().for_each(|line| say(&show::clip(line, width)));
        glance.notes.iter().for_each(|note| say(note));
    }
    wizard
        .table()
        .and_then(|table| table.fault())
        .filter(|fault| Some(*fault) != wizard.refusal.as_ref())
        .into_iter()
        .for_each(|fault| say(&format!("✗ {fault}")));
}

fn ask_location(place: Place, wizard: &Wizard) -> Asked {
    let (browser, form) = (wizard.browser(place), FormId::End(place));
    let known: Vec<String> = browser
        .matches
        .iter()
        .filter(|entry| entry.size.is_some())
        .map(|entry| format!("{}{}", browser.split().0, entry.name))
        .chain(
            wizard
                .providers_for(place)
                .iter()
                .filter_map(|provider| Some(format!("{}://", provider.info().schemes.first()?))),
        )
        .collect();
    let (proposed, typed) = (
        wizard.proposed_destination(),
        show::printable(if locator::masked(&browser.locator) == browser.locator { &browser.locator } else { "" }),
    );
    let prompt = Text::new(wizard.question())
        .with_initial_value(&typed)
        .with_help_message("a path or a URL; ↑↓ picks a file or a server; a password is asked for later");
    let proposes = place == Place::Destination && typed.is_empty();
    let locator = ask_locator(if proposes { prompt.with_default(&proposed) } else { prompt }, known)?;
    let mut messages = vec![Message::set(form, "location", &locator)];
    let is_nameless =
        |(named, _): (Location, _)| named.path().is_some() && wizard.registry.by_extension(&named).is_none();
    if place != Place::Package
        && !locator.starts_with('@')
        && wizard.registry.locate(&locator, &wizard.here).is_ok_and(is_nameless)
    {
        let mut providers = wizard.providers_for(place);
        providers.retain(|provider| provider.info().schemes.is_empty());
        let labels = std::iter::once("Detect it")
            .chain(providers.iter().map(|provider| provider.info().title))
            .map(str::to_owned);
        messages.push(Message::set(
            form,
            "provider",
            choose("What kind of file is it?", labels, 0)?.checked_sub(1).map_or("", |at| providers[at].info().id),
        ));
    }
    Ok([messages, vec![Message::OfferOptions]].concat())
}

fn ask_tables(wizard: &Wizard) -> Asked {
    let label = |at: usize| {
        let table = &wizard.tables[at];
        let rows = table.size().map(|rows| format!(", {rows}")).unwrap_or_default();
        show::clip(&format!("{} ({}{rows}) → {}", table.name(), table.kind, table.choice.into), 72)
    };
    let all: Vec<usize> = (0..wizard.listed().len()).collect();
    let chosen: Vec<usize> = wizard.chosen().collect();
    let names = show::list(chosen.iter().map(|at| wizard.tables[*at].name()), "and");
    let proposal = if chosen.is_empty() { "Copy every table".to_owned() } else { format!("Copy {names}") };
    let choices = [proposal.as_str(), "Choose tables", "Peek at one", "Rename one", "Write a query instead"]
        .into_iter()
        .chain(wizard.offers_objects().then_some("Copy objects instead, with their keys, views and code"))
        .map(str::to_owned);
    let pick = |question| choose(question, all.iter().map(|at| label(*at)), 0);
    if wizard.current != chosen.first().copied().unwrap_or(0) || wizard.refusal.is_some() || all.len() > 1 {
        show_rows(wizard);
    }
    match choose(wizard.step.question(), choices, usize::from(chosen.is_empty()))? {
        0 if chosen.is_empty() => Ok(vec![Message::Select(all, true), Message::Next]),
        0 => Ok(vec![Message::Next]),
        1 => within_step(
            MultiSelect::new("Which?", all.iter().map(|at| label(*at)).collect())
                .with_default(&chosen)
                .raw_prompt()
                .map(|picked| {
                    vec![
                        Message::Select(all.clone(), false),
                        Message::Select(picked.into_iter().map(|option| option.index).collect(), true),
                    ]
                }),
        ),
        2 => within_step(pick("Peek at which?").map(|at| vec![Message::FocusTable(at)])),
        3 => within_step(
            pick("Rename which?").map(|at| vec![Message::FocusTable(at), Message::OpenForm(FormId::Table, "")]),
        ),
        4 => Ok(vec![Message::UseQuery(true)]),
        _ => Ok(vec![Message::UseObjects]),
    }
}

/// SQL on one line, which is all that a prompt has.
fn ask_sql(question: &str, sql: &str) -> Result<String, inquire::InquireError> {
    let lines: Vec<&str> = sql.lines().map(str::trim).collect();
    Text::new(question).with_initial_value(&show::printable(&lines.join(" "))).prompt()
}

fn ask_query(wizard: &Wizard) -> Asked {
    wizard.query_text.lines().for_each(say);
    show_rows(wizard);
    let choices = [
        "Copy this query's result",
        "Edit it",
        "Build one",
        "Load one from a file",
        "Name its table",
        "Choose tables instead",
    ];
    Ok(vec![match choose(wizard.step.question(), choices.map(str::to_owned), 0)? {
        0 => Message::Next,
        1 => {
            return within_step(
                ask_sql("Query:", &wizard.query_text).map(|sql| vec![Message::SetQuery(sql), Message::CheckQuery]),
            );
        }
        2 => Message::OpenForm(FormId::Builder, ""),
        3 => Message::OpenForm(FormId::QueryFile, ""),
        4 => Message::OpenForm(FormId::Table, ""),
        _ => Message::UseQuery(false),
    }])
}

fn ask_columns(wizard: &Wizard) -> Asked {
    say(&format!("{}   {}", wizard.route(), wizard.size()));
    let columns = wizard
        .plan()
        .iter()
        .flat_map(|plan| &plan.columns)
        .filter_map(|column| wizard.column_row(column))
        .collect::<Vec<_>>();
    let edit = |(at, row): (usize, &ColumnRow)| {
        let rules = format!("{} {}", if row.null == "no" { " NOT NULL" } else { "" }, row.key);
        let label = format!(
            "{} {} → {}  {}{rules}",
            row.mark,
            show::pad(&row.source, 18, false),
            show::pad(&row.destination, 18, false),
            row.type_label
        );
        (label, vec![Message::FocusColumn(at), Message::OpenForm(FormId::Column, "")])
    };
    let sql = wizard.plan().zip(wizard.destination()).and_then(|(plan, destination)| plan.create_sql(destination));
    let mut choices: Vec<_> = [go_on()].into_iter().chain(columns.iter().enumerate().map(edit)).collect();
    choices.push(("Change the table's name or mode".to_owned(), vec![Message::OpenForm(FormId::Table, "")]));
    choices.push(("Add a constant column".to_owned(), vec![Message::AddColumn]));
    choices.extend(sql.iter().map(|_| ("Edit the SQL that makes the table".to_owned(), Vec::new())));
    choices.extend(other_tables(wizard));
    match (menu(wizard.step.question(), choices)?, sql) {
        (none, Some(sql)) if none.is_empty() => within_step(
            ask_sql("SQL (empty for the generated one):", &sql).map(|sql| vec![Message::SetCreateSql(Some(sql))]),
        ),
        (messages, _) => Ok(messages),
    }
}

/// Progress as whole lines, a few seconds apart.
#[derive(Default)]
pub struct RunProgress {
    shown_at: Duration,
}

impl RunProgress {
    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Part { report, .. } if report.status == Status::Succeeded => say(&format!("  ✓ {}", report.name)),
            Event::Progress { progress, .. } | Event::Part { progress, .. }
                if progress.elapsed > self.shown_at + Duration::from_secs(2) =>
            {
                self.shown_at = progress.elapsed;
                say(&format!("  {progress}"));
            }
            Event::Retrying { problem, wait, .. } => say(&crate::engine::retry_note(problem, *wait)),
            Event::Ended { report, .. } if report.status == Status::Succeeded && !report.undone => {
                self.shown_at = Duration::ZERO;
                say(&format!("✓ {}", report.name));
            }
            _ => {}
        }
    }
}
