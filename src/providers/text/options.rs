use crate::connect::options::{DATE_ORDER, DECIMAL_MARK, FORMAT, HEADER, KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_ROWS};
use crate::connect::{Endpoint, OptionKind, OptionSpec, Options};
use crate::data::{Problem, Result};
use crate::stream::Charset;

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

pub const SHORT_ROWS: OptionSpec = OptionSpec {
    key: "short_rows",
    label: "Short rows",
    kind: OptionKind::Choice(&[("pad", "end in NULLs"), ("error", "are an error")]),
    default: "pad",
    help: "What to do with a row that has fewer fields than the header.",
};

pub const LINE_END: OptionSpec = OptionSpec {
    key: "line_end",
    label: "Line end",
    kind: OptionKind::Choice(&[("lf", "LF"), ("crlf", "CRLF"), ("cr", "CR")]),
    default: "lf",
    help: "What ends each row: LF on Unix, CRLF on Windows.",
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
];

pub const WRITE: &[OptionSpec] = &[
    DELIMITER,
    HEADER,
    ENCODING,
    LINE_END,
    OptionSpec { default: ".", help: "The mark in decimal numbers. Text keeps its spelling.", ..DECIMAL_MARK },
    OptionSpec { help: "Text to write for NULL, instead of an empty field.", ..NULL_TEXT },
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
