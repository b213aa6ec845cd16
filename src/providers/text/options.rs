use crate::connect::options::{
    DATE_ORDER, DECIMAL_MARK, FILE_COLUMN, FORMAT, HEADER, HEADER_ROWS, KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_LAST,
    SKIP_ROWS,
};
pub use crate::connect::options::{ENCODING, LINE_END};
use crate::connect::{Endpoint, OptionKind, OptionSpec, Options};
use crate::data::{Problem, Result};

pub const DELIMITERS: &[(&str, &str)] = &[(",", "comma"), (";", "semicolon"), ("\t", "tab"), ("|", "pipe")];

pub const DELIMITER: OptionSpec = OptionSpec {
    key: "delimiter",
    label: "Delimiter",
    kind: OptionKind::Text { usual: DELIMITERS, check: check_delimiter },
    default: ",",
    help: "What stands between fields: one or more characters.",
};

pub const QUOTE: OptionSpec = OptionSpec {
    key: "quote",
    label: "Qualifier",
    kind: OptionKind::Choice(&[("\"", "double quote"), ("'", "single quote"), ("none", "none")]),
    default: "\"",
    help: "The character around fields that hold a delimiter or a line break.",
};

pub const ESCAPE: OptionSpec = OptionSpec {
    key: "escape",
    label: "Quote in a field",
    kind: OptionKind::Choice(&[("double", "doubled"), ("backslash", "after a backslash")]),
    default: "double",
    help: "How a qualifier is written inside a qualified field.",
};

pub const SKIP_SPACES: OptionSpec = OptionSpec {
    key: "skip_spaces",
    label: "Skip spaces",
    kind: OptionKind::Flag,
    default: "false",
    help: "Whether spaces after a delimiter are layout, as in a, b, c, and not part of the field.",
};

pub const SHORT_ROWS: OptionSpec = OptionSpec {
    key: "short_rows",
    label: "Short rows",
    kind: OptionKind::Choice(&[("pad", "end in NULLs"), ("error", "are an error")]),
    default: "pad",
    help: "What to do with a row that has fewer fields than the header.",
};

pub const READ: &[OptionSpec] = &[
    DELIMITER,
    QUOTE,
    HEADER,
    SKIP_ROWS,
    ENCODING,
    DECIMAL_MARK,
    DATE_ORDER,
    NULL_TEXT,
    KEEP_EMPTY_ROWS,
    SHORT_ROWS,
    SKIP_SPACES,
    ESCAPE,
    HEADER_ROWS,
    SKIP_LAST,
    FILE_COLUMN,
];

pub const WRITE: &[OptionSpec] = &[
    DELIMITER,
    HEADER,
    ENCODING,
    LINE_END,
    OptionSpec { default: ".", help: "The mark in decimal numbers. Text keeps its spelling.", ..DECIMAL_MARK },
    OptionSpec { help: "Text to write for NULL, instead of an empty field.", ..NULL_TEXT },
    super::preset::PRESET,
];

fn check_delimiter(delimiter: &str) -> Result<()> {
    if delimiter.is_empty() || delimiter.contains(['"', '\r', '\n']) {
        return Err(Problem::usage("a delimiter cannot be empty or hold a quote or a line break"));
    }
    Ok(())
}

/// A shell passes `\t` as two characters.
pub fn delimiter(options: &Options) -> String {
    options.text(&DELIMITER).replace("\\t", "\t")
}

/// The delimiter that the format or the file's name promises.
pub fn named_delimiter(endpoint: &Endpoint) -> Option<&'static str> {
    let format = endpoint.options.get(FORMAT.key).filter(|format| *format != super::INFO.id).map(str::to_lowercase);
    delimiter_of(&format.or_else(|| endpoint.location.extension())?)
}

pub fn delimiter_of(extension: &str) -> Option<&'static str> {
    match extension {
        "tsv" | "tab" => Some("\t"),
        "psv" => Some("|"),
        _ => None,
    }
}
