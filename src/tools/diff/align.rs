//! Finds where two traces are in step again, after their first rows ahead have differed.

use super::pairing::Pairing;
use super::side::Side;

/// The most equal rows that it takes to trust an alignment.
const PROOF_ROWS: usize = 8;

/// How many rows of each side lie before the place where they meet again: (1, 1) is a row that
/// merely differs. None if they do not meet within the window.
pub fn realign(pairing: &mut Pairing, expected: &Side, actual: &Side) -> Option<(usize, usize)> {
    let (ours, theirs) = (&expected.ahead, &actual.ahead);
    let ends = |side: &Side, at| side.ended && side.error.is_none() && at == side.ahead.len();
    // A loop comes back to the same instructions, so only equal effects tell its turns apart.
    let mut proof = |(i, j): (usize, usize)| {
        let pairs = (0..PROOF_ROWS).map_while(|n| ours.get(i + n).zip(theirs.get(j + n)));
        let run = pairs.take_while(|(a, b)| pairing.same(a, b)).count();
        if ends(expected, i + run) && ends(actual, j + run) { PROOF_ROWS } else { run }
    };
    for gap in 1..=ours.len().max(theirs.len()) {
        // Of equals, the last is the greatest.
        let candidates = [(0, gap), (gap, 0), (gap, gap)].map(|skips| (proof(skips), skips));
        let (run, skips) = candidates.into_iter().max_by_key(|(run, _)| *run)?;
        if run >= PROOF_ROWS.min(2 * gap) {
            if skips != (gap, gap) || gap == 1 {
                return Some(skips);
            }
            break;
        }
    }
    if pairing.same_place(&ours[0], &theirs[0]) {
        return Some((1, 1));
    }
    // They went different ways: the nearest instruction that both reach.
    let meets = |&(i, j): &(usize, usize)| match (ours.get(i), theirs.get(j)) {
        (Some(a), Some(b)) => pairing.same_place(a, b),
        _ => ends(expected, i) && ends(actual, j),
    };
    let diagonal = |sum: usize| {
        let all = sum.saturating_sub(theirs.len())..=sum.min(ours.len());
        all.map(move |i| (i, sum - i))
    };
    (1..=ours.len() + theirs.len()).flat_map(diagonal).find(meets)
}
