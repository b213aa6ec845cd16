//! The steps by which readers come to a table's description.

use crate::connect::options::{ENCODING, HEADER, HEADER_ROWS};
use crate::connect::{Description, Options};
use crate::data::{Cancel, Column, OwnedValue, Result, Typing, layout, names, show};
use crate::stream::{Charset, Evidence, Input};

/// Gives the description columns that have no type, under valid and distinct names.
pub fn name_columns(found: &mut Description, raw: &[String], typing: Typing) {
    let (names, changes) = names::distinct(raw);
    found.table.columns = names.into_iter().map(|name| Column::untyped(name, typing)).collect();
    found.notes.extend(changes);
}

/// The encoding that is stated, or else the one that `guess` gives.
pub fn find_encoding(
    found: &mut Description,
    options: &mut Options,
    guess: impl FnOnce() -> Result<(Charset, Evidence)>,
) -> Result<Charset> {
    if options.get(ENCODING.key).is_none() {
        let (charset, evidence) = guess()?;
        found.find(options, &ENCODING, charset.name(), evidence.reason());
        let note =
            || format!("It is not UTF-8, and is read as {}. If accents look wrong, set encoding.", charset.name());
        found.notes.extend((evidence == Evidence::Guessed).then(note));
    }
    Charset::named(options.text(&ENCODING))
}

/// The encoding that a document names after `word`, which is looked for only once.
pub struct DeclaredEncoding {
    word: &'static str,
    known: Option<(Charset, Evidence)>,
}

impl DeclaredEncoding {
    pub fn after(word: &'static str) -> Self {
        Self { word, known: None }
    }

    pub fn of(&mut self, input: &Input, cancel: &Cancel) -> Result<(Charset, Evidence)> {
        let found = self.known.map_or_else(|| Charset::declared(input, self.word, cancel), Ok)?;
        Ok(*self.known.insert(found))
    }
}

/// Settles whether a table's first rows are its header. Returns how many are, and a name for each of `width` columns.
pub fn describe_grid(
    found: &mut Description,
    options: &mut Options,
    rows: &[Vec<OwnedValue>],
    width: usize,
) -> (usize, Vec<String>) {
    let (is_header, why) = layout::header(rows);
    found.find(options, &HEADER, is_header, why);
    if !options.flag(&HEADER) || rows.is_empty() {
        return (0, (0..width).map(names::positional).collect());
    }
    if let height @ 2.. = layout::header_height(rows)
        && options.get(HEADER_ROWS.key).is_none()
    {
        found.find(options, &HEADER_ROWS, height, "names stand under those of groups");
        let rows = show::counted(height as u64, "row");
        found.notes.push(format!("Its header has {rows}, whose names are joined. header_rows changes that."));
    }
    let height = options.count(&HEADER_ROWS).clamp(1, rows.len());
    found.notes.extend(layout::unit(&rows[height..]).map(|unit| {
        let unit = show::quoted(&unit);
        format!(
            "The first row has words such as {unit} above numbers. If they are units, set header_rows={}.",
            height + 1
        )
    }));
    (height, layout::joined_names(&rows[..height], width))
}
