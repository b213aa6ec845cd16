use std::fmt::{self, Display};
use std::io;
use std::ops::Deref;

use super::{Decimal, Misfit, Value, show};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// What went wrong, which decides the exit code and the wizard step that can mend it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Wrong usage or an invalid package.
    Usage,
    /// The source cannot be opened, or does not have the format it was read with.
    Source,
    /// A value or a column does not fit where it is going.
    Value,
    /// The destination cannot be opened or written.
    Destination,
    Cancelled,
    /// Whoever read standard output has gone.
    ClosedPipe,
}

/// What a user could be asked for, to get past a failure to connect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The password of this login.
    Password(String),
    /// Whether to trust a certificate that cannot be verified.
    Trust,
    /// Another database, or whether to create this one.
    Database,
    /// Whether to set the row aside.
    SetAside,
    /// Whether to replace a file that cannot be read.
    Replace,
    /// Whether to carry on after an earlier run.
    Resume,
}

/// A value that a column would not take, from which a fix can be worked out.
#[derive(Clone, Debug, PartialEq)]
pub struct Refused {
    pub misfit: Misfit,
    /// Unless it is long.
    pub text: Option<String>,
    pub number: Option<Decimal>,
}

impl Refused {
    const LONGEST: usize = 40;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Details {
    pub kind: Kind,
    pub message: String,
    /// The file, table or step it concerns.
    pub subject: Option<String>,
    /// "line 12" or "row 12".
    pub position: Option<String>,
    pub column: Option<String>,
    pub fix: Option<String>,
    /// The database's own error code.
    pub code: Option<String>,
    pub remedy: Option<Remedy>,
    /// The same may work a little later, as after a lost connection.
    pub is_transient: bool,
    pub refused: Option<Refused>,
    /// Lines that bear it out, such as rows that differ.
    pub evidence: Vec<String>,
}

/// An error for people: where, what, and how to mend it.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem(Box<Details>);

impl Problem {
    pub const MAKE_ROOM: &str = "Make room, or write to another disk. TMPDIR names the folder for temporary files.";

    pub fn new(kind: Kind, message: impl Display) -> Self {
        let message = message.to_string();
        let (subject, position, column, fix, code, remedy, is_transient, refused, evidence) = Default::default();
        Self(Box::new(Details {
            kind,
            message,
            subject,
            position,
            column,
            fix,
            code,
            remedy,
            is_transient,
            refused,
            evidence,
        }))
    }

    pub fn usage(message: impl Display) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub fn source(message: impl Display) -> Self {
        Self::new(Kind::Source, message)
    }

    pub fn value(message: impl Display) -> Self {
        Self::new(Kind::Value, message)
    }

    pub fn destination(message: impl Display) -> Self {
        Self::new(Kind::Destination, message)
    }

    pub fn io(kind: Kind, error: &io::Error) -> Self {
        let text = error.to_string();
        let text = text.split(" (os error").next().unwrap_or_default().to_lowercase();
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::new(Kind::ClosedPipe, text),
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
                Self::new(kind, text).fix(Self::MAKE_ROOM)
            }
            _ => Self::new(kind, text),
        }
    }

    /// Names the subject, unless code nearer to the cause already has.
    pub fn about(mut self, subject: impl Display) -> Self {
        self.0.subject.get_or_insert_with(|| subject.to_string());
        self
    }

    pub fn at(mut self, position: impl Display) -> Self {
        self.0.position = Some(position.to_string());
        self
    }

    pub fn at_line(self, line: u64) -> Self {
        self.at(format!("line {}", show::count(line)))
    }

    pub fn in_column(mut self, column: &str) -> Self {
        self.0.column = Some(column.to_owned());
        self
    }

    pub fn fix(mut self, fix: impl Display) -> Self {
        self.0.fix = Some(fix.to_string());
        self
    }

    pub fn with_code(mut self, code: impl Display) -> Self {
        self.0.code = Some(code.to_string());
        self
    }

    pub fn mended_by(mut self, remedy: Remedy) -> Self {
        self.0.remedy = Some(remedy);
        self
    }

    pub fn transient_if(mut self, is_transient: bool) -> Self {
        self.0.is_transient = is_transient;
        self
    }

    pub fn refusing(mut self, misfit: Misfit, value: Value, number: Option<Decimal>) -> Self {
        let text = Some(value.to_string()).filter(|text| text.len() <= Refused::LONGEST);
        self.0.refused = Some(Refused { misfit, text, number });
        self
    }

    pub fn showing(mut self, evidence: Vec<String>) -> Self {
        self.0.evidence = evidence;
        self
    }

    pub fn reworded(mut self, message: impl Display) -> Self {
        self.0.message = message.to_string();
        self
    }

    pub fn as_kind(mut self, kind: Kind) -> Self {
        if !matches!(self.kind, Kind::Cancelled | Kind::ClosedPipe) {
            self.0.kind = kind;
        }
        self
    }

    /// Where and what, without the fix.
    pub fn headline(&self) -> String {
        let column = self.column.as_ref().map(|name| format!("column {name}"));
        let place: Vec<&str> = [&self.subject, &self.position, &column].into_iter().flatten().map(|s| &**s).collect();
        if place.is_empty() { self.message.clone() } else { format!("{}: {}", place.join(", "), self.message) }
    }
}

impl Deref for Problem {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.fix.iter().try_for_each(|fix| write!(f, ". {fix}"))
    }
}

impl std::error::Error for Problem {}
