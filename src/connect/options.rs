//! Options as data. One declaration feeds forms, prompts, `--from` and `--to`, package checks and the reference.

use std::collections::BTreeMap;
use std::fmt;

use crate::data::{Conventions, Keyword, Problem, Result, Spans, names, show};
use crate::stream::Charset;

#[derive(Clone, Copy)]
pub enum OptionKind {
    Flag,
    Count,
    /// A file, named from the current folder or the package's.
    Path,
    /// A password or a reference to one.
    Secret,
    /// The places of a line's fields, which the wizard shows on a ruler.
    Spans,
    /// One of these values, each with its label.
    Choice(&'static [(&'static str, &'static str)]),
    /// Any text that `check` accepts, with the usual values on offer.
    Text {
        usual: &'static [(&'static str, &'static str)],
        check: fn(&str) -> Result<()>,
    },
}

impl OptionKind {
    pub const ANY_TEXT: Self = Self::Text { usual: &[], check: |_| Ok(()) };
}

#[derive(Clone, Copy)]
pub struct OptionSpec {
    pub key: &'static str,
    pub label: &'static str,
    pub kind: OptionKind,
    /// What holds when the option is neither given nor detected.
    pub default: &'static str,
    pub help: &'static str,
}

impl OptionSpec {
    /// The value as it is stored, or why it is not one.
    pub fn accept(&self, value: &str) -> Result<String> {
        let refuse = |expected: &str| Problem::usage(format!("{} must be {expected}, not \"{value}\"", self.key));
        match self.kind {
            OptionKind::Flag => match value.to_lowercase().as_str() {
                "true" | "yes" | "1" => Ok("true".into()),
                "false" | "no" | "0" => Ok("false".into()),
                _ => Err(refuse("true or false")),
            },
            OptionKind::Count => Ok(value.trim().parse::<u32>().map_err(|_| refuse("a whole number"))?.to_string()),
            OptionKind::Spans => Ok(value.parse::<Spans>()?.to_string()),
            OptionKind::Path | OptionKind::Secret => Ok(value.to_owned()),
            OptionKind::Choice(choices) => {
                let named =
                    |(known, label): &&(&str, &str)| [known, label].iter().any(|k| k.eq_ignore_ascii_case(value));
                let known = || show::list(choices.iter().map(|(known, _)| format!("\"{known}\"")), "or");
                choices.iter().find(named).map(|(known, _)| (*known).to_owned()).ok_or_else(|| refuse(&known()))
            }
            OptionKind::Text { usual, check } => {
                let value = usual.iter().find(|(_, label)| label.eq_ignore_ascii_case(value)).map_or(value, |(v, _)| v);
                check(value).map(|()| value.to_owned())
            }
        }
    }

    pub fn find<'a>(specs: &'a [Self], key: &str) -> Result<&'a Self> {
        specs.iter().find(|spec| spec.key == key).ok_or_else(|| {
            Problem::usage(format!("{key} is not an option here")).fix(names::suggest(key, specs.iter().map(|s| s.key)))
        })
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Options(BTreeMap<String, String>);

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.iter().map(|(key, value)| (key, if key == PASSWORD.key { "…" } else { value })))
            .finish()
    }
}

impl Options {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn set(&mut self, key: &str, value: impl Into<String>) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub fn remove(&mut self, key: &str) -> Option<String> {
        self.0.remove(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These, with `others` taking precedence.
    pub fn with(&self, others: &Self) -> Self {
        self.iter().chain(others.iter()).collect()
    }

    /// Only the options that `specs` declare.
    pub fn among(&self, specs: &[OptionSpec]) -> Self {
        self.iter().filter(|(key, _)| specs.iter().any(|spec| spec.key == *key)).collect()
    }

    /// Every option checked against `specs` and put in its stored form.
    pub fn accepted(&self, specs: &[OptionSpec]) -> Result<Self> {
        self.iter().map(|(key, value)| Ok((key, OptionSpec::find(specs, key)?.accept(value)?))).collect()
    }

    pub fn text(&self, spec: &OptionSpec) -> &str {
        self.get(spec.key).unwrap_or(spec.default)
    }

    pub fn flag(&self, spec: &OptionSpec) -> bool {
        self.text(spec) == "true"
    }

    pub fn count(&self, spec: &OptionSpec) -> usize {
        self.text(spec).parse().unwrap_or(0)
    }

    pub fn conventions(&self) -> Conventions {
        Conventions {
            decimal_mark: Keyword::from_word(self.text(&DECIMAL_MARK)).ok(),
            date_order: Keyword::from_word(self.text(&DATE_ORDER)).ok(),
            drop_zeros: false,
        }
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Options {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

pub const FORMAT: OptionSpec = OptionSpec {
    key: "format",
    label: "Format",
    kind: OptionKind::ANY_TEXT,
    default: "",
    help: "The provider or file extension to use, whatever the name says.",
};

pub const HEADER: OptionSpec = OptionSpec {
    key: "header",
    label: "Header",
    kind: OptionKind::Flag,
    default: "true",
    help: "Whether the first row holds the column names.",
};

pub const ENCODING: OptionSpec = OptionSpec {
    key: "encoding",
    label: "Encoding",
    kind: OptionKind::Text {
        usual: &[
            ("utf-8", "utf-8"),
            ("windows-1252", "windows-1252"),
            ("utf-16le", "utf-16le"),
            ("utf-16be", "utf-16be"),
            ("windows-1250", "windows-1250"),
            ("windows-1251", "windows-1251"),
            ("shift_jis", "shift_jis"),
            ("gbk", "gbk"),
            ("cp437", "cp437"),
            ("cp850", "cp850"),
        ],
        check: |name| Charset::named(name).map(drop),
    },
    default: "utf-8",
    help: "The character encoding: any that browsers know, or a DOS code page.",
};

pub const HEADER_ROWS: OptionSpec = OptionSpec {
    key: "header_rows",
    label: "Header rows",
    kind: OptionKind::Count,
    default: "1",
    help: "How many rows the header takes. Their names are joined, and a merged cell's goes to each column under it.",
};

pub const SKIP_LAST: OptionSpec = OptionSpec {
    key: "skip_last",
    label: "Last rows to skip",
    kind: OptionKind::Count,
    default: "0",
    help: "How many rows at the end are not part of the table, such as totals and footnotes. Empty ones do not count.",
};

pub const FILE_COLUMN: OptionSpec = OptionSpec {
    key: "file_column",
    label: "File column",
    kind: OptionKind::Text { usual: &[("file", "file")], check: |_| Ok(()) },
    default: "",
    help: "The name of a further column, which says what file each row is from.",
};

pub const LINE_END: OptionSpec = OptionSpec {
    key: "line_end",
    label: "Line end",
    kind: OptionKind::Choice(&[("lf", "LF"), ("crlf", "CRLF"), ("cr", "CR")]),
    default: "lf",
    help: "What ends each row: LF on Unix, CRLF on Windows.",
};

pub fn line_end(options: &Options) -> &'static str {
    match options.text(&LINE_END) {
        "crlf" => "\r\n",
        "cr" => "\r",
        _ => "\n",
    }
}

pub const SKIP_ROWS: OptionSpec = OptionSpec {
    key: "skip_rows",
    label: "Rows to skip",
    kind: OptionKind::Count,
    default: "0",
    help: "How many lines stand above the table, such as a title.",
};

pub const KEEP_EMPTY_ROWS: OptionSpec = OptionSpec {
    key: "keep_empty_rows",
    label: "Keep empty rows",
    kind: OptionKind::Flag,
    default: "false",
    help: "Copy a row with no values as a row of NULLs instead of skipping it.",
};

pub const NULL_TEXT: OptionSpec = OptionSpec {
    key: "null_text",
    label: "NULL text",
    kind: OptionKind::Text {
        usual: &[("NULL", "NULL"), ("NA", "NA"), ("N/A", "N/A"), ("#N/A", "#N/A"), ("\\N", "\\N")],
        check: |_| Ok(()),
    },
    default: "",
    help: "Text that stands for NULL, besides an empty field.",
};

pub const DECIMAL_MARK: OptionSpec = OptionSpec {
    key: "decimal_mark",
    label: "Decimal mark",
    kind: OptionKind::Choice(&[(".", "point"), (",", "comma")]),
    default: "",
    help: "The mark in numbers written as text. Unless given, each column's values decide.",
};

pub const DATE_ORDER: OptionSpec = OptionSpec {
    key: "date_order",
    label: "Date order",
    kind: OptionKind::Choice(&[("dmy", "day first"), ("mdy", "month first"), ("ymd", "year first only")]),
    default: "",
    help: "How to read 03/04/2021. Unless given, each column's values decide.",
};

pub const PASSWORD: OptionSpec = OptionSpec {
    key: "password",
    label: "Password",
    kind: OptionKind::Secret,
    default: "",
    help: "The password, or where it is: ${env:NAME}, ${file:PATH} or ${command:LINE}.",
};

pub const TLS: OptionSpec = OptionSpec {
    key: "tls",
    label: "Encryption",
    kind: OptionKind::Choice(&[("verify", "verify"), ("trust", "trust"), ("prefer", "prefer"), ("off", "off")]),
    default: "",
    help: "verify checks the certificate, trust takes any, prefer also goes without. Unless given: verify, or prefer on this machine.",
};

pub const CREATE_DATABASE: OptionSpec = OptionSpec {
    key: "create_database",
    label: "Create database",
    kind: OptionKind::Flag,
    default: "false",
    help: "Create the database if it is missing. A run that fails removes it again.",
};

pub const KEEP_NULLS: OptionSpec = OptionSpec {
    key: "keep_nulls",
    label: "Keep NULLs",
    kind: OptionKind::Flag,
    default: "true",
    help: "Store NULL as NULL. Otherwise a column with a default gets that instead.",
};

pub const fn flag(key: &'static str, label: &'static str, default: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec { key, label, kind: OptionKind::Flag, default, help }
}

pub const KEEP_IDENTITY: OptionSpec = flag(
    "keep_identity",
    "Identity insert",
    "true",
    "Store the source's values in an identity column. Otherwise the server numbers the rows.",
);

pub const FIRE_TRIGGERS: OptionSpec =
    flag("fire_triggers", "Fire triggers", "true", "Fire the table's triggers, as an INSERT would.");
