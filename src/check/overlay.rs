//! Lays the DUT's bytes over the expected ones: [`overlay`] is the meaning, [`agrees`] the fast way
//! to learn that nothing differs.

use crate::data::ByteRun;

/// One address that either side touched. Each side has its value and its unknown bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Byte {
    pub at: u64,
    pub expected: Option<(u8, u8)>,
    pub actual: Option<(u8, u8)>,
    /// The instruction itself writes here more than once, so only the last value counts.
    rewritten: bool,
}

impl Byte {
    pub fn is_right(&self) -> bool {
        match (self.expected, self.actual) {
            (Some((expected, dont_care)), Some((actual, unknown))) => {
                (expected ^ actual | unknown) & !dont_care == 0
            }
            (Some((_, dont_care)), None) => dont_care == 0xff,
            (None, _) => false,
        }
    }
}

fn bytes_of(run: ByteRun) -> impl Iterator<Item = (u64, (u8, u8))> {
    run.bytes.iter().enumerate().map(move |(offset, &byte)| {
        (run.at.wrapping_add(offset as u64), (byte, run.unknown.get(offset).copied().unwrap_or(0)))
    })
}

/// Both sides by address. A wrong byte stays wrong even if the DUT delivers it again, rightly.
pub fn overlay<'a>(
    expected: impl Iterator<Item = ByteRun<'a>>,
    actual: impl Iterator<Item = ByteRun<'a>>,
) -> Vec<Byte> {
    let blank = Byte { at: 0, expected: None, actual: None, rewritten: false };
    let expected = expected.flat_map(bytes_of);
    let actual = actual.flat_map(bytes_of);
    let mut bytes: Vec<_> = expected
        .map(|(at, byte)| Byte { at, expected: Some(byte), ..blank })
        .chain(actual.map(|(at, byte)| Byte { at, actual: Some(byte), ..blank }))
        .collect();
    // The sort is stable, so each address has its expected writes first, and each side in order.
    bytes.sort_by_key(|byte| byte.at);
    bytes.dedup_by(|later, kept| {
        if later.at != kept.at {
            return false;
        }
        if later.expected.is_some() {
            (kept.expected, kept.rewritten) = (later.expected, true);
        } else if kept.actual.is_none() || kept.rewritten || kept.is_right() {
            kept.actual = later.actual;
        }
        true
    });
    bytes
}

/// True only if [`overlay`] would find every byte right. It declines where runs are rewritten.
pub fn agrees<'a>(
    expected: impl Iterator<Item = ByteRun<'a>> + Clone,
    actual: impl Iterator<Item = ByteRun<'a>> + Clone,
) -> bool {
    let (mut first, mut second) = (expected.clone(), actual.clone());
    if let (Some(wanted), None, Some(given), None) =
        (first.next(), first.next(), second.next(), second.next())
        && (wanted.at, wanted.bytes.len()) == (given.at, given.bytes.len())
    {
        return part_agrees(wanted, 0, given);
    }
    let sorted = |mut runs: Vec<ByteRun<'a>>| {
        runs.sort_unstable_by_key(|run| run.at);
        let disjoint = |pair: &[ByteRun]| end(pair[0]) <= pair[1].at.into();
        let wraps = runs.last().is_some_and(|&run| end(run) > 1 << 64);
        (runs.windows(2).all(disjoint) && !wraps).then_some(runs)
    };
    let (Some(expected), Some(actual)) = (sorted(expected.collect()), sorted(actual.collect()))
    else {
        return false;
    };
    let mut actual = actual.into_iter();
    let mut given = actual.next();
    for wanted in expected {
        let mut done = 0;
        while let Some(run) = given.filter(|run| u128::from(run.at) < end(wanted)) {
            let Some(offset) = run.at.checked_sub(wanted.at).map(|offset| offset as usize) else {
                return false;
            };
            let (inside, rest) = run.split(run.bytes.len().min(wanted.bytes.len() - offset));
            if !is_masked(wanted, done..offset) || !part_agrees(wanted, offset, inside) {
                return false;
            }
            done = offset + inside.bytes.len();
            given = if rest.bytes.is_empty() { actual.next() } else { Some(rest) };
        }
        if !is_masked(wanted, done..wanted.bytes.len()) {
            return false;
        }
    }
    given.is_none()
}

fn end(run: ByteRun) -> u128 {
    u128::from(run.at) + run.bytes.len() as u128
}

fn is_masked(run: ByteRun, range: std::ops::Range<usize>) -> bool {
    let all_ones = |mask: &[u8]| mask.iter().fold(0xff, |seen, byte| seen & byte) == 0xff;
    range.is_empty() || run.unknown.get(range).is_some_and(all_ones)
}

/// Whether `given` is right for the bytes of `wanted` from `offset`.
#[inline]
fn part_agrees(wanted: ByteRun, offset: usize, given: ByteRun) -> bool {
    let range = offset..offset + given.bytes.len();
    let expected = &wanted.bytes[range.clone()];
    let Some(dont_care) = wanted.unknown.get(range) else {
        return expected == given.bytes && crate::data::all_zero(given.unknown);
    };
    let values = expected.iter().zip(given.bytes).zip(dont_care);
    let unknowns = given.unknown.iter().zip(dont_care);
    values.fold(0, |seen, ((expected, actual), mask)| seen | (expected ^ actual) & !mask) == 0
        && unknowns.fold(0, |seen, (unknown, mask)| seen | unknown & !mask) == 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::Random;
    use crate::data::Spans;

    #[test]
    fn the_fast_path_agrees_exactly_when_the_overlay_does() {
        let mut random = Random(1);
        let (mut agreed, mut differed) = (0, 0);
        for _ in 0..20_000 {
            let base = random.pick(&[0, 100, u64::MAX - 23]);
            let (mut expected, mut delivered) = (Spans::default(), Vec::new());
            for at in (0..24).map(|offset| base + offset) {
                let (byte, mask) = (random.bits() as u8, random.pick(&[0, 0, 0, 0, 0x0f, 0xff]));
                let wanted = random.below(8) > 0;
                if wanted {
                    expected.push(at, &[byte], &[mask]);
                }
                let noise = if random.below(60) == 0 { 1 << random.below(8) } else { 0 };
                let skipped = !wanted || mask == 0xff && random.below(2) == 0;
                if skipped == (random.below(100) == 0) {
                    let unknown = random.bits() as u8 & mask | random.pick(&[0, noise]);
                    delivered.push((at, byte ^ random.bits() as u8 & mask ^ noise, unknown));
                }
            }
            let turn = random.below(delivered.len() as u64) as usize;
            delivered.rotate_left(turn);
            let mut actual = Spans::default();
            delivered.iter().for_each(|&(at, byte, unknown)| actual.push(at, &[byte], &[unknown]));
            let right = overlay(expected.runs(), actual.runs()).iter().all(Byte::is_right);
            assert_eq!(agrees(expected.runs(), actual.runs()), right, "{expected:?} {actual:?}");
            *if right { &mut agreed } else { &mut differed } += 1;
        }
        assert!(agreed > 5_000 && differed > 5_000, "{agreed} agreed, {differed} differed");
    }

    #[test]
    fn a_wrong_byte_is_not_hidden_by_a_second_delivery() {
        let run = |bytes| ByteRun { at: 8, bytes, unknown: &[] };
        let right = |expected: &[ByteRun], actual: &[ByteRun]| {
            overlay(expected.iter().copied(), actual.iter().copied()).iter().all(Byte::is_right)
        };
        assert!(!right(&[run(&[1])], &[run(&[2]), run(&[1])]));
        assert!(!right(&[run(&[1])], &[run(&[1]), run(&[2])]));
        assert!(right(&[run(&[1])], &[run(&[1]), run(&[1])]));
        assert!(right(&[run(&[2]), run(&[1])], &[run(&[2]), run(&[1])]));
        assert!(!right(&[run(&[2]), run(&[1])], &[run(&[1]), run(&[2])]));
    }
}
