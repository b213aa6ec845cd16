//! Making names distinct, and matching them as people would.

use std::collections::{HashMap, HashSet};

use super::show;

/// Longer than any real name, and within what the common servers take.
const LONGEST: usize = 128;

/// The form in which names are compared when case and spacing are forgiven.
pub fn loose(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}

/// Whether two names differ at most in letter case.
pub fn same(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// Finds names among many: exactly, else in any letter case, else with any spacing.
pub struct Finder {
    /// For each form, the position of the only name that has it.
    forms: [HashMap<String, Option<usize>>; 3],
}

impl Finder {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut finder = Self { forms: Default::default() };
        for (position, name) in names.into_iter().enumerate() {
            for (known, form) in finder.forms.iter_mut().zip(Self::forms_of(name)) {
                known.entry(form).and_modify(|only| *only = None).or_insert(Some(position));
            }
        }
        finder
    }

    fn forms_of(name: &str) -> [String; 3] {
        [name.to_owned(), name.to_lowercase(), loose(name)]
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.forms.iter().zip(Self::forms_of(name)).find_map(|(known, form)| known.get(&form).copied()).flatten()
    }
}

/// "Did you mean x?", or else what there is to choose from.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&wrong.to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.8 => format!("Did you mean {nearest}?"),
        Some(_) => format!("Choose from {}.", show::list(&known, "or")),
        None => "There is none to choose from.".to_owned(),
    }
}

/// The first columns of a file of rejected rows.
pub const OF_REJECTS: [&str; 2] = ["rowferry_line", "rowferry_reason"];

/// Rows that were set aside twice have these columns twice, the later ones with a number.
pub fn is_of_rejects(column: &str) -> bool {
    OF_REJECTS.iter().any(|name| column.starts_with(name))
}

pub fn for_file(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && !"-_. ".contains(c), "_")
}

/// `name`, or the first of `name_2`, `name_3`… that is not taken.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidates = std::iter::once(name.to_owned()).chain((2..).map(|n| format!("{name}_{n}")));
    candidates.find(|candidate| !is_taken(candidate)).expect("the candidates never end")
}

/// At most `longest` bytes. A name that is cut ends in a checksum of the whole, so it stays distinct and is the same
/// on every run.
pub fn shortened(name: &str, longest: usize) -> String {
    if name.len() <= longest {
        return name.to_owned();
    }
    format!("{}_{:06x}", &name[..name.floor_char_boundary(longest - 7)], checksum(name) >> 8)
}

pub fn checksum(name: &str) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(name.as_bytes());
    sum.sum()
}

pub fn positional(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// Valid, distinct column names, and a note for each one that had to change.
pub fn distinct(raw: &[String]) -> (Vec<String>, Vec<String>) {
    let tidy = |name: &str| -> String {
        let words: Vec<&str> = name.split(char::is_control).map(str::trim).filter(|w| !w.is_empty()).collect();
        words.join(" ").chars().take(LONGEST).collect()
    };
    let written: HashSet<String> = raw.iter().map(|name| tidy(name).to_lowercase()).collect();
    let (mut used, mut numbers) = (HashSet::new(), HashMap::new());
    let (mut names, mut notes, mut rejoined) = (Vec::new(), Vec::new(), 0);
    for (index, original) in raw.iter().enumerate() {
        let mut name = tidy(original);
        if name.is_empty() || used.contains(&name.to_lowercase()) {
            let base = if name.is_empty() { positional(index) } else { name.chars().take(LONGEST - 6).collect() };
            // Each base counts on from where it stopped, so that thousands of equal names take no longer than distinct ones.
            let number = numbers.entry(base.to_lowercase()).or_insert(1);
            name.clone_from(&base);
            while used.contains(&name.to_lowercase()) || written.contains(&name.to_lowercase()) {
                *number += 1;
                name = format!("{base}_{number}");
            }
        }
        if original.trim().is_empty() {
            notes.push(format!("Column {} has no name and is called {name}.", index + 1));
        } else if name != *original
            && original.contains('\n')
            && name.split_whitespace().eq(original.split_whitespace())
        {
            rejoined += 1;
        } else if name != *original {
            let (old, new) = (show::quoted(original), show::quoted(&name));
            notes.push(format!("Column {}, {old}, is called {new}.", index + 1));
        }
        used.insert(name.to_lowercase());
        names.push(name);
    }
    notes.extend(
        (rejoined > 0).then(|| format!("Line breaks in {} are spaces.", show::counted(rejoined, "column name"))),
    );
    (names, notes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_name_never_takes_one_that_is_written_further_on() {
        let raw = ["id", "ID", "", "ID_2"].map(String::from);
        assert_eq!(distinct(&raw).0, ["id", "ID_3", "column_3", "ID_2"]);
    }

    #[test]
    fn the_closest_form_wins_and_a_tie_matches_nothing() {
        let finder = Finder::new(["Order ID", "order_id", "City"]);
        assert_eq!([finder.find("ORDER_ID"), finder.find("orderid"), finder.find(" city")], [Some(1), None, Some(2)]);
    }
}
