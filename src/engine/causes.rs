//! Bad rows, grouped by what is wrong with them.

use crate::data::{Misfit, Problem, show};

const EXAMPLES: usize = 3;
const MOST_VALUES: usize = 5;
/// Further causes are only counted.
const MOST_CAUSES: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub rows: u64,
    /// The first few, and at least one.
    pub examples: Vec<Problem>,
    /// What would hold them all: the length of the longest, and if all are numbers their digits before and after the point.
    pub longest: u32,
    pub digits: Option<(u8, u8)>,
    /// Every one of the values, if they are few and short.
    pub values: Option<Vec<String>>,
    gist: String,
}

impl Cause {
    pub fn misfit(&self) -> Option<Misfit> {
        self.examples[0].refused.as_ref().map(|refused| refused.misfit)
    }

    /// What is wrong, in one line.
    pub fn summary(&self) -> String {
        match self.misfit() {
            Some(Misfit::TooLong(_)) => format!("too long for the column, up to {}", show::count(self.longest.into())),
            _ => self.examples[0].message.clone(),
        }
    }

    fn add(&mut self, problem: &Problem) {
        self.rows += 1;
        self.examples.extend((self.examples.len() < EXAMPLES).then(|| problem.clone()));
        let refused = problem.refused.as_ref();
        if let Some(Misfit::TooLong(length)) = refused.map(|refused| refused.misfit) {
            self.longest = self.longest.max(length as u32);
        }
        self.digits = self.digits.zip(refused.and_then(|refused| refused.number)).map(|((before, after), number)| {
            let number = number.trimmed();
            (before.max(number.digits().saturating_sub(number.scale())), after.max(number.scale()))
        });
        self.values =
            self.values.take().zip(refused.and_then(|refused| refused.text.as_ref())).and_then(|(mut values, text)| {
                values.extend((!values.contains(text)).then(|| text.clone()));
                (values.len() <= MOST_VALUES).then_some(values)
            });
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Causes {
    pub rows: u64,
    /// In the order of their first rows.
    pub all: Vec<Cause>,
    /// Of `rows`, those that were set aside before the last checkpoint, and whose causes are only in their file.
    earlier: u64,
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
    pub fn after(earlier: u64) -> Self {
        Self { rows: earlier, all: Vec::new(), earlier }
    }

    pub fn add(&mut self, problem: &Problem) {
        self.rows += 1;
        // A fraction among whole numbers needs another fix than a word does.
        let is_number = problem.refused.as_ref().is_some_and(|refused| refused.number.is_some());
        let gist = gist(&problem.message) + if is_number { "#" } else { "" };
        let is_alike = |cause: &&mut Cause| cause.gist == gist && cause.examples[0].column == problem.column;
        if let Some(cause) = self.all.iter_mut().find(is_alike) {
            cause.add(problem);
        } else if self.all.len() < MOST_CAUSES {
            let mut cause = Cause {
                rows: 0,
                examples: Vec::new(),
                longest: 0,
                digits: Some((0, 0)),
                values: Some(Vec::new()),
                gist,
            };
            cause.add(problem);
            self.all.push(cause);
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
        lines.extend(
            (self.earlier > 0)
                .then(|| format!("{} set aside before the checkpoint", show::counted(self.earlier, "row"))),
        );
        let others = self.rows - self.earlier - self.all.iter().map(|cause| cause.rows).sum::<u64>();
        lines.extend((others > 0).then(|| format!("{} for other reasons", show::counted(others, "row"))));
        lines
    }
}
