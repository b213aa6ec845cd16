use std::path::PathBuf;
use std::sync::Arc;

use super::{Entry, FormId, Step};
use crate::catalog::{Inventory, TableEntry};
use crate::connect::{Depth, Endpoint, Mode, Options, Probe, Role, Saved, Selection};
use crate::data::{Conventions, Result};
use crate::engine::{Assessment, Event, Rehearsal, Rehearsed, Report, Start, Survey};
use crate::package::Package;
use crate::plan::{Existing, FixKind, Inspection, RejectsFile, Reopened, Transfer};
use crate::stream::Location;

/// Not `Debug`, since one may carry a password that is being typed.
#[derive(Clone)]
pub enum Message {
    /// Takes the proposal and moves on.
    Next,
    Back,
    GoTo(Step),
    Quit,
    /// Quits, but lets a run end first.
    QuitAfterRun,
    /// A form, a field's key and its new value.
    Set(FormId, String, String),
    /// With the key of the field to start on.
    OpenForm(FormId, &'static str),
    /// Moves on from a source or destination, by way of its provider's options if it has any.
    OfferOptions,
    TestConnection,
    /// Sets fields of the connection that failed, and tries it again.
    Mend(Vec<(&'static str, String)>),
    /// The answer to a question that changes nothing.
    Dismiss,
    /// The file may have been mended.
    ReadAgain,
    /// Puts one of the browser's matches in the locator.
    Complete(usize),
    /// Answers the open question.
    Pick(usize),
    /// What was typed to allow a loss.
    Confirm(String),
    FocusTable(usize),
    FocusColumn(usize),
    Select(Vec<usize>, bool),
    UseQuery(bool),
    SetQuery(String),
    CheckQuery,
    AddColumn,
    CopyDatabases,
    /// In place of tables.
    UseObjects,
    /// Places in the step's checklist.
    Tick(Vec<usize>, bool),
    FocusItem(usize),
    NextDatabase,
    /// Nothing brings back the generated SQL.
    SetCreateSql(Option<String>),
    /// How to read the column in doubt. Nothing keeps it as text.
    SettleDoubt(Option<Conventions>),
    /// What to do about tables that exist. Nothing gives the new ones other names.
    SettleExisting(Option<Mode>),
    /// Plans as if they were not there, as the package that is being edited does.
    IgnoreExisting,
    Finish(Finish),
    Overwrite,
    /// For one of the rehearsal's causes.
    Fix(usize, FixKind),
    SetStart(Start),
    /// Runs a job that failed again, from where it stopped.
    ResumeRun,
    OpenRejects,
    FocusRejected(usize),
    Replay,
    /// Takes up the wizard that was left unfinished.
    CarryOn,
    /// Goes on as if Enter had been pressed so many times.
    Proceed(usize),
    CancelRun,
    Answer(Lane, u64, Box<Answer>),
    Event(Event),
}

impl Message {
    pub fn set(form: FormId, key: &str, value: impl Into<String>) -> Self {
        Self::Set(form, key.to_owned(), value.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Run,
    Save,
    SaveAndRun,
}

/// Each lane has one request under way. A newer one cancels it, and its answer is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    List,
    Open,
    Head,
    Scan,
    Count,
    Inspect,
    Rehearse,
    Draft,
    /// What the user ordered: loading, saving, running.
    Act,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    List(PathBuf),
    Open(Role, Location, Options),
    Probe(Location, Options),
    /// Lists the databases there.
    Reach(Role, Location, Options),
    Inventory(Endpoint),
    Assess(Box<Transfer>),
    Remember(Saved),
    Survey(Endpoint, Selection, Depth),
    Count(Endpoint, Selection),
    /// With the destination's tables.
    Inspect(Box<Inspection>, Vec<TableEntry>),
    Rehearse(Box<Rehearsal>),
    OpenPackage(PathBuf),
    ReadText(PathBuf),
    Save {
        path: PathBuf,
        text: String,
        replaces: Replaces,
    },
    /// With the folder that its paths start from.
    Run(Box<Package>, PathBuf, Start),
    /// Nothing forgets it.
    KeepDraft(Option<String>),
    ReadRejects(Endpoint),
    /// Unless the file no longer has the text from `before`.
    SaveRejects {
        path: PathBuf,
        text: String,
        before: String,
    },
    /// With the file that it reads, which afterwards holds only the rows that are still bad.
    Replay(Box<Package>, PathBuf),
}

/// What a file that is being saved may take the place of.
#[derive(Clone, Debug, PartialEq)]
pub enum Replaces {
    Nothing,
    Anything,
    /// A file that still has one of these texts, and so was not changed by someone else.
    OneOf(Vec<String>),
}

#[derive(Clone, Debug)]
pub enum Answer {
    Listed(PathBuf, Vec<Entry>),
    Source(Result<(Endpoint, Vec<TableEntry>)>),
    Destination(Result<(Endpoint, Vec<TableEntry>)>),
    Probed(Result<Probe>),
    Reached(Role, Result<(Endpoint, Vec<String>)>),
    Inventory(Result<Inventory>),
    Assessed(Box<Transfer>, Result<Arc<Assessment>>),
    Remembered(Result<()>),
    Surveyed(Depth, Result<Arc<Survey>>),
    Counted(Option<u64>),
    Inspected(Result<Option<Existing>>),
    Rehearsed(Result<Vec<Rehearsed>>),
    Package(Result<Box<Reopened>>),
    Text(Result<String>),
    /// Nothing if a file is in the way.
    Saved(Result<Option<PathBuf>>),
    Ran(Result<Report>),
    DraftKept,
    /// With the text of the file.
    Rejects(Result<(RejectsFile, String)>),
    RejectsSaved(Result<String>),
}

#[derive(Clone, Debug)]
pub enum Effect {
    Ask(Lane, u64, Box<Request>),
    Cancel(Lane),
    /// Close idle sources, since their files may have changed.
    Refresh,
}
