//! The limit on what a compressed file may unpack to.

use crate::data::{Problem, Result, show};

const ALWAYS_ALLOWED: u64 = 256 << 20;
/// Tables shrink to a tenth or so, and one line repeated to a few hundredths of a percent. Deflate cannot pass 1,032.
const MOST_RATIO: u64 = 600;

pub fn check_inflation(packed: u64, unpacked: u64) -> Result<()> {
    if unpacked <= ALWAYS_ALLOWED.max(packed.saturating_mul(MOST_RATIO)) {
        return Ok(());
    }
    let (packed, unpacked) = (show::size(packed), show::size(unpacked));
    Err(Problem::source(format!(
        "{packed} of it unpack to {unpacked}, past the limit of {MOST_RATIO} times their size"
    ))
    .fix("If it really is a table, unpack it first, or save it again."))
}
