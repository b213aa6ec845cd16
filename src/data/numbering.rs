use std::sync::Arc;

use super::show;

const LINE_BITS: u32 = 44;

/// What the numbers of a source's rows mean. Where it has several files, each number also says which.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Numbering {
    /// "line", "row" or "record".
    pub noun: &'static str,
    pub files: Option<Arc<[String]>>,
}

impl Numbering {
    pub fn in_file(file: usize, line: u64) -> u64 {
        (file as u64) << LINE_BITS | line
    }

    /// The file's place among the others, and the line in it.
    pub fn split(number: u64) -> (usize, u64) {
        ((number >> LINE_BITS) as usize, number & ((1 << LINE_BITS) - 1))
    }

    /// " of jan.csv", or nothing.
    pub fn of_file(&self, number: u64) -> String {
        let name = self.files.as_ref().and_then(|files| files.get(Self::split(number).0));
        name.map(|name| format!(" of {name}")).unwrap_or_default()
    }

    /// "line 1,204"
    pub fn name(&self, number: u64) -> String {
        format!("{} {}{}", self.noun, show::count(Self::split(number).1), self.of_file(number))
    }
}
