//! The choices so far, kept so that a wizard that was cut off can be taken up again. A draft holds no secret.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::transfer::{Entry, TransferDraft};
use super::{Dialog, Lane, Message, Place, Question, Request, Step, Transferring, Wizard};
use crate::connect::{Endpoint, OptionKind, Options, Reference, Role, Rows};
use crate::data::{Conventions, Keyword};
use crate::engine::{Outcome, Start};
use crate::plan::{ColumnEdit, StepNames, TableChoice};
use crate::stream::Location;

type Pairs = Vec<(String, String)>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// "orders.csv → shop.db"
    title: String,
    step: String,
    /// The user quit, and was not cut off.
    was_left: bool,
    resumes: bool,
    package: Option<PathBuf>,
    /// The source and, once it is known, the destination: each one's locator and options.
    ends: Vec<(String, Pairs)>,
    query: Option<String>,
    tables: Vec<TableDraft>,
    transfer: Option<TransferDraft>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct TableDraft {
    /// Nothing for the query.
    name: Option<String>,
    options: Pairs,
    into: Option<String>,
    mode: String,
    columns: Vec<ColumnDraft>,
    widened: Pairs,
    create_sql: Option<String>,
    verify: bool,
    max_errors: u64,
    rejects: Option<String>,
    batch_rows: Option<u64>,
    steps: Option<(Option<String>, String, Option<String>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ColumnDraft {
    source: Option<String>,
    to: Option<String>,
    skip: bool,
    constant: Option<String>,
    transforms: Vec<String>,
    data_type: Option<String>,
    native: Option<String>,
    not_null: Option<bool>,
    key: Option<bool>,
    identity: Option<bool>,
    decimal_mark: Option<String>,
    date_order: Option<String>,
    drop_zeros: bool,
}

#[derive(Default)]
pub struct Drafting {
    /// Whether drafts are kept at all.
    is_on: bool,
    /// An earlier wizard's.
    pub offered: Option<Draft>,
    /// The one that is being taken up, until its source has been opened.
    restored: Option<Draft>,
    /// The step that it goes on to by itself.
    pub goal: Option<Step>,
    pub is_stale: bool,
    kept: Option<String>,
}

impl Drafting {
    pub fn new(is_on: bool, offered: Option<Draft>) -> Self {
        Self { is_on, offered, ..Self::default() }
    }
}

fn pairs(options: &Options) -> Pairs {
    options.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

fn end(endpoint: &Endpoint) -> (String, Pairs) {
    let specs = endpoint.info().options(None);
    let is_secret = |(key, value): &(String, String)| {
        specs.iter().any(|spec| spec.key == key && matches!(spec.kind, OptionKind::Secret))
            && Reference::parse(value).is_none()
    };
    (endpoint.location.to_string(), pairs(&endpoint.options).into_iter().filter(|option| !is_secret(option)).collect())
}

impl From<&ColumnEdit> for ColumnDraft {
    fn from(edit: &ColumnEdit) -> Self {
        let ColumnEdit {
            source,
            to,
            skip,
            constant,
            transforms,
            data_type,
            native,
            not_null,
            key,
            identity,
            conventions,
        } = edit.clone();
        Self {
            transforms: transforms.iter().map(ToString::to_string).collect(),
            data_type: data_type.map(|found| found.to_string()),
            decimal_mark: conventions.decimal_mark.map(|mark| mark.word().to_owned()),
            date_order: conventions.date_order.map(|order| order.word().to_owned()),
            drop_zeros: conventions.drop_zeros,
            source,
            to,
            skip,
            constant,
            native,
            not_null,
            key,
            identity,
        }
    }
}

impl ColumnDraft {
    fn edit(self) -> ColumnEdit {
        fn word<T: Keyword>(text: Option<String>) -> Option<T> {
            T::from_word(&text?).ok()
        }
        let Self { source, to, skip, constant, native, not_null, key, identity, drop_zeros, .. } = self;
        ColumnEdit {
            transforms: self.transforms.iter().filter_map(|text| text.parse().ok()).collect(),
            data_type: self.data_type.and_then(|text| text.parse().ok()),
            conventions: Conventions {
                decimal_mark: word(self.decimal_mark),
                date_order: word(self.date_order),
                drop_zeros,
            },
            source,
            to,
            skip,
            constant,
            native,
            not_null,
            key,
            identity,
        }
    }
}

impl TableDraft {
    fn of(choice: &TableChoice, is_named: bool) -> Self {
        let TableChoice {
            rows,
            options,
            into,
            mode,
            edits,
            widened,
            create_sql,
            verify,
            max_errors,
            rejects,
            batch_rows,
            steps,
        } = choice.clone();
        Self {
            name: if let Rows::Table(name) = rows { Some(name) } else { None },
            options: pairs(&options),
            into: is_named.then_some(into),
            mode: mode.word().to_owned(),
            columns: edits.iter().map(Into::into).collect(),
            steps: steps.map(|StepNames { create, load, index }| (create, load, index)),
            widened,
            create_sql,
            verify,
            max_errors,
            rejects,
            batch_rows,
        }
    }

    fn choice(self, query: &str) -> TableChoice {
        let Self { widened, create_sql, verify, max_errors, rejects, batch_rows, .. } = self;
        TableChoice {
            rows: self.name.map_or_else(|| Rows::query(query), Rows::Table),
            options: self.options.into_iter().collect(),
            into: self.into.unwrap_or_default(),
            mode: Keyword::from_word(&self.mode).unwrap_or_default(),
            edits: self.columns.into_iter().map(ColumnDraft::edit).collect(),
            steps: self.steps.map(|(create, load, index)| StepNames { create, load, index }),
            widened,
            create_sql,
            verify,
            max_errors,
            rejects,
            batch_rows,
        }
    }
}

impl Draft {
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str::<Self>(text).ok().filter(|draft| !draft.ends.is_empty())
    }

    pub fn summary(&self) -> String {
        format!("{}, at {}", self.title, self.step)
    }
}

impl Wizard {
    fn draft(&self) -> Option<Draft> {
        let ends: Vec<&Endpoint> = [self.source()?].into_iter().chain(self.destination()).collect();
        let labels = ends.iter().zip([Role::Source, Role::Destination]).map(|(end, role)| end.label(role));
        Some(Draft {
            title: labels.collect::<Vec<_>>().join(" → "),
            step: self.step.name(),
            was_left: false,
            resumes: self.start == Start::Resume || self.is_running(),
            package: self.reopened.as_ref().map(|reopened| reopened.file.path.clone()),
            ends: ends.into_iter().map(end).collect(),
            query: self.uses_query.then(|| self.query_text.clone()),
            tables: self.chosen().map(|at| TableDraft::of(&self.tables[at].choice, self.tables[at].named)).collect(),
            transfer: self.transfer.as_ref().filter(|transfer| transfer.entry == Entry::Start).map(Transferring::draft),
        })
    }

    fn has_done_its_job(&self) -> bool {
        let report = self
            .running
            .as_ref()
            .filter(|_| self.step >= Step::Run)
            .map(|running| (running.is_replay, &running.report));
        report.is_some_and(|(is_replay, report)| {
            is_replay || report.as_ref().is_some_and(|report| report.outcome() == Outcome::Succeeded)
        }) || (self.saved.is_some() && self.step < Step::Run && self.finished)
    }

    /// What is to be kept from now on: inside, nothing if the job is done. Nothing if it has not been begun.
    pub fn draft_to_keep(&self, was_left: bool) -> Option<Option<String>> {
        let draft = self.draft().filter(|_| self.drafting.is_on && self.drafting.goal.is_none())?;
        Some(
            (!self.has_done_its_job())
                .then(|| serde_json::to_string(&Draft { was_left, ..draft }).expect("a draft is plain data")),
        )
    }

    pub(super) fn keep_draft(&mut self) {
        if !self.asked.is_busy(Lane::Draft)
            && !self.finished
            && std::mem::take(&mut self.drafting.is_stale)
            && let Some(text) = self.draft_to_keep(false).filter(|text| *text != self.drafting.kept)
        {
            self.drafting.kept.clone_from(&text);
            self.ask(Lane::Draft, 0, Request::KeepDraft(text));
        }
    }

    /// Whoever was cut off, and starts on the same source or package again, is asked.
    pub(super) fn offer_draft(&mut self) {
        let opened = self.reopened.as_ref().map(|reopened| &reopened.file.path);
        let is_same = |draft: &&Draft| match opened {
            Some(_) => draft.package.as_ref() == opened,
            None => self.step == Step::Source && draft.ends[0].0 == self.location(Place::Source).to_string(),
        };
        let Some(draft) =
            self.drafting.offered.as_ref().filter(|draft| !draft.was_left && draft.ends.len() > 1).filter(is_same)
        else {
            return;
        };
        let answers = [
            ("carry on", "with the choices made then", Message::CarryOn),
            ("start afresh", "and forget them", Message::Proceed(self.pending)),
        ];
        let answers = answers.map(|(name, meaning, effect)| (name.to_owned(), meaning.to_owned(), effect));
        self.dialog =
            Some(Dialog::Question(Question::new("It was left unfinished", format!("{}.", draft.summary()), answers)));
    }

    pub(super) fn carry_on(&mut self) {
        let Some(draft) = self.drafting.offered.take() else { return };
        let package = draft.package.clone().filter(|_| self.reopened.is_none());
        self.drafting.restored = Some(draft);
        match package {
            Some(path) => self.ask(Lane::Act, 0, Request::OpenPackage(path)),
            None => self.restore_ends(),
        }
    }

    /// Opens both ends again, and goes on to where the user was, short of the steps that only show things.
    pub(super) fn restore_ends(&mut self) {
        let Some(draft) = self.drafting.restored.clone() else { return };
        // A package's copy of objects is opened as it was saved.
        if self.reopened.as_ref().is_some_and(|reopened| reopened.objects.is_some()) {
            return self.drafting.restored = None;
        }
        for (place, (locator, options)) in [Place::Source, Place::Destination].into_iter().zip(&draft.ends) {
            let located = self.registry.locate(locator, &self.here);
            // One that has just been typed again has its password.
            if self.location(place).to_string() != *locator {
                let typed = located.map_or(locator.clone(), |(found, _): (Location, _)| found.typed_from(&self.here));
                self.set_locator(place, typed);
            }
            let options: Options = options.iter().cloned().collect();
            let provider = self.registry.choose(&self.location(place), &options, None).ok();
            let browser = self.browser_mut(place);
            (browser.provider, browser.provider_was_detected) =
                (provider, options.get(crate::connect::options::FORMAT.key).is_none());
            browser.options = browser.options.with(&options);
        }
        (self.source, self.destination, self.destination_given) = (None, None, false);
        self.transfer = draft.transfer.map(Transferring::restored);
        self.drafting.restored.take_if(|_| self.transfer.is_some());
        let last = if self.transfer.is_some() { Step::Objects } else { Step::Columns };
        let reached = [Step::Format, Step::Destination, Step::Tables, Step::Databases]
            .into_iter()
            .find(|step| step.name() == draft.step);
        let goal = if draft.ends.len() < 2 {
            reached.unwrap_or(Step::Destination).min(Step::Destination)
        } else {
            reached.unwrap_or(last)
        };
        self.start = if draft.resumes { Start::Resume } else { Start::Afresh };
        (self.step, self.pending, self.drafting.goal) = (Step::Source, 0, Some(goal));
    }

    /// Puts the query back, and gives each table's choices with whether the user named it.
    pub(super) fn take_restored(&mut self) -> Option<Vec<(TableChoice, bool)>> {
        let Draft { query, tables, .. } = self.drafting.restored.take()?;
        (self.uses_query, self.query_text) = (query.is_some(), query.clone().unwrap_or_default());
        let choice =
            |table: TableDraft| (table.clone().choice(query.as_deref().unwrap_or_default()), table.into.is_some());
        Some(tables.into_iter().map(choice).collect())
    }
}
