//! The wizard's steps and state: `update(message)` gives effects. It has no terminal and does no I/O, so the
//! full-screen and the line-by-line front ends share all of it.

mod advance;
mod answers;
mod browser;
mod connecting;
mod describe;
mod dialog;
mod draft;
mod edits;
mod forms;
mod mending;
mod message;
mod rehearsing;
mod requests;
mod review;
mod running;
mod tables;
mod transfer;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

pub use browser::{Browser, Entry, Place, fuzzy};
pub use describe::ColumnRow;
pub use dialog::{Dialog, Question};
pub use draft::Draft;
pub use forms::{Field, FormId};
pub use mending::{Mending, SetAside};
pub use message::{Answer, Effect, Finish, Lane, Message, Replaces, Request};
pub use review::{Line, Tone};
pub use running::Running;
pub use tables::TableState;
pub use transfer::{Checklist, Item, Tick, Transferring, review_of};

use crate::catalog::TableEntry;
use crate::connect::{Endpoint, Registry};
use crate::data::Problem;
use crate::engine::Start;
use crate::plan::{Ends, Glance, Reopened};
use crate::sql::builder::Select;
use crate::store::PastRun;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Start,
    Package,
    Source,
    Format,
    Destination,
    Tables,
    Columns,
    Preview,
    Databases,
    Objects,
    Logins,
    Review,
    Run,
    /// The rows that the run set aside.
    Mend,
}

impl Step {
    /// A database has no format to choose.
    fn applies_to(self, source: &Endpoint) -> bool {
        self != Self::Format || (!source.is_database() && !source.format_options().is_empty())
    }

    pub fn name(self) -> String {
        format!("{self:?}")
    }

    pub fn question(self) -> &'static str {
        match self {
            Self::Start => "What would you like to do?",
            Self::Package => "Which package?",
            Self::Source => "Where do the rows come from?",
            Self::Format => "Is the file read correctly?",
            Self::Destination => "Where should the rows go?",
            Self::Tables => "What should be copied?",
            Self::Columns => "How should the columns be copied?",
            Self::Preview => "The rows as they will land",
            Self::Databases => "Which databases?",
            Self::Objects => "Which objects?",
            Self::Logins => "Should logins and permissions be copied?",
            Self::Review => "This is what will happen",
            Self::Run => "Copying",
            Self::Mend => "Which row should be edited?",
        }
    }
}

/// What the wizard starts with.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub source: Option<String>,
    pub destination: Option<String>,
    pub package: Option<Reopened>,
    pub copies_databases: bool,
    pub keeps_drafts: bool,
    pub draft: Option<Draft>,
    /// The latest first.
    pub recent: Vec<PastRun>,
}

pub struct Wizard {
    pub registry: Registry,
    /// The current folder.
    pub here: PathBuf,
    pub step: Step,
    pub dialog: Option<Dialog>,
    /// The key of the field on which the open form starts.
    pub first_field: String,
    /// Why the last attempt to move on was refused.
    pub refusal: Option<Problem>,
    /// The source's tables, and after them the query.
    pub tables: Vec<TableState>,
    /// The table on screen, and the column.
    pub current: usize,
    pub column: usize,
    pub uses_query: bool,
    /// The query as it is being edited. It is run once it is checked.
    pub query_text: String,
    /// The current table's first rows, as this step shows them.
    pub glance: Option<Glance>,
    /// The first lines of a source whose fields have fixed places. They stay while it is read again.
    pub raw_lines: Vec<String>,
    pub review: Vec<Line>,
    pub running: Option<Running>,
    pub start: Start,
    /// The first is the one to be mended next.
    pub set_aside: Vec<SetAside>,
    pub mending: Option<Mending>,
    pub recent: Vec<PastRun>,
    /// How a run ended that nobody saw, until the user does something.
    pub news: Option<String>,
    drafting: draft::Drafting,
    pub saved: Option<PathBuf>,
    pub reopened: Option<Reopened>,
    /// Present while it copies databases or objects, and not tables.
    pub transfer: Option<Transferring>,
    pub finished: bool,
    /// What is worth saying once the screen has been given back.
    pub parting_notes: Vec<String>,
    asking: connecting::Asking,
    /// The connection that failed was only being tested.
    was_testing: bool,
    browsers: [Browser; 3],
    source: Option<Endpoint>,
    /// With its tables.
    destination: Option<(Endpoint, Vec<TableEntry>)>,
    /// The destination came with the launch, so its step is passed over once.
    destination_given: bool,
    builder: Select,
    /// Text that a field could not take, and why.
    drafts: HashMap<(FormId, String), (String, Problem)>,
    finish: Option<Finish>,
    path_field: String,
    /// What has been saved over the package that is being edited.
    saved_texts: Vec<String>,
    /// The routes of the tables that have been copied.
    landed: HashSet<String>,
    /// Presses of Enter that wait for an answer.
    pending: usize,
    asked: requests::Asked,
    effects: Vec<Effect>,
}

impl Wizard {
    pub fn new(registry: Registry, here: PathBuf, launch: Launch) -> (Self, Vec<Effect>) {
        let browser = |locator: Option<String>| Browser { locator: locator.unwrap_or_default(), ..Browser::default() };
        let mut wizard = Self {
            registry,
            here,
            step: if launch.source.is_some() || launch.copies_databases { Step::Source } else { Step::Start },
            dialog: None,
            first_field: String::new(),
            refusal: None,
            tables: Vec::new(),
            current: 0,
            column: 0,
            uses_query: false,
            query_text: String::new(),
            glance: None,
            raw_lines: Vec::new(),
            review: Vec::new(),
            running: None,
            start: Start::Afresh,
            set_aside: Vec::new(),
            mending: None,
            news: launch
                .recent
                .iter()
                .find(|run| run.is_news())
                .map(|run| format!("While you were away, {}: {}", run.opening.title, run.lines().join(" "))),
            recent: launch.recent,
            drafting: draft::Drafting::new(launch.keeps_drafts, launch.draft),
            saved: None,
            reopened: None,
            transfer: launch.copies_databases.then(Transferring::default),
            finished: false,
            parting_notes: Vec::new(),
            asking: Default::default(),
            was_testing: false,
            source: None,
            destination: None,
            destination_given: launch.destination.is_some(),
            pending: launch.source.is_some().into(),
            browsers: [browser(launch.source), browser(launch.destination), browser(None)],
            builder: Select::default(),
            drafts: HashMap::new(),
            finish: None,
            path_field: String::new(),
            saved_texts: Vec::new(),
            landed: HashSet::new(),
            asked: requests::Asked::default(),
            effects: Vec::new(),
        };
        if let Some(package) = launch.package {
            wizard.reopen(package);
        }
        wizard.offer_draft();
        let effects = wizard.settle();
        (wizard, effects)
    }

    /// Where the first screen leads, with each way's name and meaning.
    pub fn starts(&self) -> Vec<(Message, &'static str, String)> {
        let usual = [
            (Message::GoTo(Step::Source), "Import or export", "copy tables, sheets or a query's result"),
            (Message::CopyDatabases, "Copy a database", "whole, with its keys, views and code"),
            (Message::GoTo(Step::Package), "Open a package", "refine or run one that was saved"),
        ];
        let unfinished = self.drafting.offered.iter().map(|draft| (Message::CarryOn, "Carry on", draft.summary()));
        usual
            .into_iter()
            .map(|(message, name, meaning)| (message, name, meaning.to_owned()))
            .chain(unfinished)
            .collect()
    }

    pub fn update(&mut self, message: Message) -> Vec<Effect> {
        if !matches!(message, Message::Next | Message::Answer(..) | Message::Event(_)) {
            (self.pending, self.refusal) = (0, None);
        }
        if !matches!(message, Message::Answer(..) | Message::Event(_)) {
            self.news = None;
        }
        let step = self.step;
        self.drafting.is_stale |= !matches!(
            message,
            Message::Answer(..)
                | Message::Event(_)
                | Message::FocusTable(_)
                | Message::FocusColumn(_)
                | Message::FocusItem(_)
        );
        match message {
            Message::Next => self.next(),
            Message::Back => self.back(),
            Message::GoTo(step) => self.go_to(step),
            Message::Quit => {
                self.cancel_run();
                self.quit_after_run();
            }
            Message::QuitAfterRun => self.quit_after_run(),
            Message::Set(form, key, value) => self.set(form, &key, &value),
            Message::OpenForm(form, field) => self.open_form(form, field),
            Message::OfferOptions => self.offer_options(),
            Message::TestConnection => self.test_connection(),
            Message::Dismiss => {}
            Message::ReadAgain => self.read_again(),
            Message::Mend(settings) => {
                for (place, (key, value)) in self.place().into_iter().cycle().zip(settings) {
                    self.set(FormId::End(place), key, &value);
                }
                self.try_again();
            }
            Message::Complete(index) => self.complete(index),
            Message::Pick(index) => self.pick(index),
            Message::Confirm(word) => self.confirm(&word),
            Message::FocusTable(index) => self.focus(index),
            Message::FocusColumn(index) => self.column = index,
            Message::Select(indexes, selected) => self.select(&indexes, selected),
            Message::UseQuery(wanted) => self.use_query(wanted),
            Message::SetQuery(text) => self.query_text = text,
            Message::CheckQuery => self.check_query(),
            Message::AddColumn => self.add_column(),
            Message::SetCreateSql(sql) => self.set_create_sql(sql),
            Message::SettleDoubt(conventions) => self.settle_doubt(conventions),
            Message::SettleExisting(mode) => self.settle_existing(mode),
            Message::IgnoreExisting => self.ignore_existing(),
            Message::Finish(finish) => self.begin_finish(finish),
            Message::CopyDatabases => self.begin_transfer(),
            Message::UseObjects => self.use_objects(),
            Message::Tick(places, is_on) => self.transfer.iter_mut().for_each(|transfer| transfer.tick(&places, is_on)),
            Message::FocusItem(at) => self.transfer.iter_mut().for_each(|transfer| transfer.focus_on(at)),
            Message::NextDatabase => self.transfer.iter_mut().for_each(Transferring::next_database),
            Message::Overwrite => self.save(true),
            Message::Fix(cause, kind) => self.fix(cause, kind),
            Message::SetStart(start) => self.set_start(start),
            Message::ResumeRun => self.resume_run(),
            Message::OpenRejects => self.open_rejects(),
            Message::FocusRejected(row) => self.mending.iter_mut().for_each(|mending| mending.row = row),
            Message::Replay => self.replay(),
            Message::CarryOn => self.carry_on(),
            Message::Proceed(presses) => self.pending = presses,
            Message::CancelRun => self.cancel_run(),
            Message::Answer(lane, serial, answer) => self.receive(lane, serial, *answer),
            Message::Event(event) => self.running.iter_mut().for_each(|running| running.apply(&event)),
        }
        self.advance();
        self.drafting.is_stale |= self.step != step;
        self.settle()
    }

    /// Goes as far as waiting presses of Enter allow, then asks for whatever is missing.
    fn settle(&mut self) -> Vec<Effect> {
        self.advance();
        match &mut self.transfer {
            None => self.refresh_views(),
            Some(transfer) if self.step == Step::Review => self.review = transfer.review(&self.here),
            Some(transfer) => transfer.refresh(self.step),
        }
        if let Some(lines) = self
            .table()
            .and_then(TableState::surveyed)
            .map(|survey| &survey.description.lines)
            .filter(|lines| **lines != self.raw_lines)
        {
            self.raw_lines = lines.clone();
        }
        self.ask_for_what_is_missing();
        self.keep_draft();
        std::mem::take(&mut self.effects)
    }

    pub fn source(&self) -> Option<&Endpoint> {
        self.transfer.as_ref().map_or(self.source.as_ref(), |transfer| transfer.end(0))
    }

    pub fn destination(&self) -> Option<&Endpoint> {
        self.transfer
            .as_ref()
            .map_or(self.destination.as_ref().map(|(endpoint, _)| endpoint), |transfer| transfer.end(1))
    }

    fn ends(&self) -> Option<Ends> {
        Some(Ends { source: self.source.clone()?, destination: self.destination()?.clone() })
    }

    pub fn question(&self) -> &'static str {
        match self.step {
            Step::Source if self.transfer.is_some() => "Where is the database?",
            Step::Destination if self.transfer.is_some() => "Where should it go?",
            step => step.question(),
        }
    }

    /// The steps that apply, in order.
    pub fn steps(&self) -> Vec<Step> {
        if let Some(transfer) = &self.transfer {
            return transfer.steps();
        }
        let all = [
            Step::Source,
            Step::Format,
            Step::Destination,
            Step::Tables,
            Step::Columns,
            Step::Preview,
            Step::Review,
            Step::Run,
        ];
        all.into_iter().filter(|step| self.source().is_none_or(|source| step.applies_to(source))).collect()
    }

    /// Whether the user is waiting for the wizard, as opposed to the wizard for the user.
    pub fn is_waiting(&self) -> bool {
        self.pending > 0 || self.asked.is_busy(Lane::Act)
    }

    /// Whether what this step shows is still on its way.
    pub fn is_loading(&self) -> bool {
        self.is_waiting()
            || [Lane::List, Lane::Open, Lane::Head, Lane::Inspect].into_iter().any(|lane| self.asked.is_busy(lane))
    }

    fn resumes(&self) -> bool {
        self.start == Start::Resume
    }

    /// Whether every request has been answered.
    pub fn is_idle(&self) -> bool {
        self.asked.is_empty()
    }

    pub fn is_keeping_draft(&self) -> bool {
        self.asked.is_busy(Lane::Draft)
    }

    pub fn is_scanning(&self) -> bool {
        self.asked.is_busy(Lane::Scan)
    }
}
