//! Finds out during a load whether a second connection makes it faster.

const SEGMENTS_ALONE: usize = 4;
/// Two that each take twice as long as one gain nothing.
const MOST_SLOWING: f64 = 1.7;
/// One slow segment may be chance.
const MOST_SLOW_IN_A_ROW: usize = 2;

/// Times are in seconds for a row.
#[derive(Default)]
pub struct Trial {
    alone: Vec<f64>,
    slow_in_a_row: usize,
}

impl Trial {
    pub fn needs_more_alone(&mut self, time: f64) -> bool {
        self.alone.push(time);
        self.alone.len() < SEGMENTS_ALONE
    }

    /// Always, if there has been nothing to compare with.
    pub fn is_of_help(&mut self, time: f64) -> bool {
        let best = self.alone.iter().copied().fold(f64::INFINITY, f64::min);
        self.slow_in_a_row = if time > best * MOST_SLOWING { self.slow_in_a_row + 1 } else { 0 };
        self.slow_in_a_row < MOST_SLOW_IN_A_ROW
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_stops_only_when_it_keeps_slowing_the_load() {
        let mut trial = Trial::default();
        assert!([9.0, 9.0, 9.0].map(|time| trial.is_of_help(time)) == [true; 3]);
        assert_eq!([3.0, 1.0, 1.2, 1.1].map(|time| trial.needs_more_alone(time)), [true, true, true, false]);
        assert_eq!([2.0, 1.3, 2.0, 2.0].map(|time| trial.is_of_help(time)), [true, true, true, false]);
    }
}
