use crate::connect::Description;
use crate::data::{Batch, Conventions, Inference, Problem, Result, TableProfile};

/// A guess is checked this often during a run, so that a miss wastes little, and once more at the end.
const BATCHES_PER_CHECK: u64 = 32;
const MISS: &str = "later rows have other types than the first ones";

/// What a plan assumed from a table's head, for the source columns whose types it relies on. The run profiles every
/// row, and fails before publishing if they lead to another conclusion.
#[derive(Clone, Debug, Default)]
pub struct Guess {
    pub columns: Vec<(usize, Inference)>,
    /// The user's conventions. The package also states those that were guessed, which are no evidence.
    pub stated: Conventions,
}

impl Guess {
    pub fn is_miss(problem: &Problem) -> bool {
        problem.message == MISS
    }

    pub(super) fn watch(&self, source: &Description) -> Watch<'_> {
        Watch { guess: self, profile: source.empty_profile(), batches: 0 }
    }
}

pub struct Watch<'a> {
    guess: &'a Guess,
    profile: TableProfile,
    batches: u64,
}

impl Watch<'_> {
    pub fn see(&mut self, batch: &Batch) -> Result<()> {
        self.profile.add(batch);
        self.batches += 1;
        if self.batches.is_multiple_of(BATCHES_PER_CHECK) { self.verify() } else { Ok(()) }
    }

    pub fn verify(&self) -> Result<()> {
        let found = self.profile.conclude(self.guess.stated);
        let holds =
            |(column, guessed): &(usize, Inference)| found.get(*column).is_some_and(|found| found.agrees_with(guessed));
        if self.guess.columns.iter().all(holds) { Ok(()) } else { Err(Problem::value(MISS)) }
    }
}
