//! CSV as Excel opens it by a double click.

use pure_rust_locales::{Locale, locale_match};

use super::options::{DELIMITER, LINE_END};
use crate::connect::options::DECIMAL_MARK;
use crate::connect::{OptionKind, OptionSpec, Options};

pub const PRESET: OptionSpec = OptionSpec {
    key: "preset",
    label: "Preset",
    kind: OptionKind::Choice(&[("plain", "plain"), ("excel", "CSV for Excel")]),
    default: "plain",
    help: "For Excel: a byte order mark, CRLF, the locale's marks, and a ' before text that would be a formula.",
};

pub fn is_for_excel(options: &Options) -> bool {
    options.text(&PRESET) == "excel"
}

pub fn is_like_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn has_decimal_comma() -> Option<bool> {
    let set = ["LC_ALL", "LC_NUMERIC", "LANG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let name = set.or_else(sys_locale::get_locale)?.replace('-', "_");
    let locale = Locale::try_from(name.split(['.', '@']).next()?).ok()?;
    Some(locale_match!(locale => LC_NUMERIC::DECIMAL_POINT) == ",")
}

/// What the preset stands for. Where a comma is the decimal mark, Excel wants semicolons between fields.
pub fn defaults(options: &Options) -> Options {
    if !is_for_excel(options) {
        return Options::default();
    }
    let stated = options.get(DECIMAL_MARK.key).map(|mark| mark == ",");
    let [delimiter, mark] = if stated.or_else(has_decimal_comma) == Some(true) { [";", ","] } else { [",", "."] };
    Options::from_iter([(DELIMITER.key, delimiter), (DECIMAL_MARK.key, mark), (LINE_END.key, "crlf")])
}
