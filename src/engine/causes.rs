//! Bad rows, grouped by what is wrong with them.

use crate::data::{Problem, show};

const EXAMPLES: usize = 3;
/// Further causes are only counted.
const MOST_CAUSES: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub rows: u64,
    /// The first few, and at least one.
    pub examples: Vec<Problem>,
    gist: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Causes {
    pub rows: u64,
    /// In the order of their first rows.
    pub all: Vec<Cause>,
}

/// A message without the values and the numbers that differ from row to row.
fn gist(message: &str) -> String {
    let (before, after) = message
        .find('"')
        .zip(message.rfind('"'))
        .map_or((message, ""), |(first, last)| (&message[..first], &message[last + 1..]));
    before.chars().chain(after.chars()).filter(|c| c.is_alphabetic()).collect()
}

impl Causes {
    pub fn add(&mut self, problem: &Problem) {
        self.rows += 1;
        let gist = gist(&problem.message);
        let is_alike = |cause: &&mut Cause| cause.gist == gist && cause.examples[0].column == problem.column;
        if let Some(cause) = self.all.iter_mut().find(is_alike) {
            cause.rows += 1;
            cause.examples.extend((cause.examples.len() < EXAMPLES).then(|| problem.clone()));
        } else if self.all.len() < MOST_CAUSES {
            self.all.push(Cause { rows: 1, examples: vec![problem.clone()], gist });
        }
    }

    /// Each cause, with its examples and the way to mend it indented below.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Cause { rows, examples, .. } in &self.all {
            let place = examples[0].column.as_ref().map(|column| format!(", column {column}")).unwrap_or_default();
            lines.push(format!("{}{place}", show::counted(*rows, "row")));
            let example = |problem: &Problem| {
                format!("  {}: {}", problem.position.as_deref().unwrap_or_default(), problem.message)
            };
            lines.extend(examples.iter().map(example).chain(examples[0].fix.iter().map(|fix| format!("  {fix}"))));
        }
        let others = self.rows - self.all.iter().map(|cause| cause.rows).sum::<u64>();
        lines.extend((others > 0).then(|| format!("{} for other reasons", show::counted(others, "row"))));
        lines
    }
}
