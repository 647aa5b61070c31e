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

/// Data is laid out a stretch of this many addresses at a time, so that comparing it takes little
/// memory however much there is.
const STRETCH_BYTES: u64 = 1024;

/// The runs of both sides, cut at the ends of stretches and sorted by stretch. Within one, the
/// expected runs come first, and each side keeps its order.
pub(super) struct Stretches<'a>(Vec<Piece<'a>>);

#[derive(Clone, Copy)]
struct Piece<'a> {
    run: ByteRun<'a>,
    is_expected: bool,
}

/// What both sides have in one stretch.
#[derive(Clone, Copy)]
pub(super) struct Stretch<'a>(&'a [Piece<'a>]);

impl Piece<'_> {
    fn stretch(&self) -> u64 {
        self.run.at / STRETCH_BYTES
    }
}

impl<'a> Stretches<'a> {
    pub fn new(
        expected: impl Iterator<Item = ByteRun<'a>>,
        actual: impl Iterator<Item = ByteRun<'a>>,
    ) -> Self {
        let mut pieces = Vec::new();
        let sides = expected.map(|run| (run, true)).chain(actual.map(|run| (run, false)));
        for (mut rest, is_expected) in sides {
            while !rest.bytes.is_empty() {
                let room = (STRETCH_BYTES - rest.at % STRETCH_BYTES) as usize;
                let run;
                (run, rest) = rest.split(room.min(rest.bytes.len()));
                pieces.push(Piece { run, is_expected });
            }
        }
        pieces.sort_by_key(Piece::stretch);
        Self(pieces)
    }

    pub fn iter(&self) -> impl Iterator<Item = Stretch<'_>> {
        self.0.chunk_by(|first, second| first.stretch() == second.stretch()).map(Stretch)
    }

    /// The bytes of each stretch that `select` takes.
    fn into_bytes(self, select: fn(Stretch) -> bool) -> impl Iterator<Item = Byte> {
        let mut done = 0;
        let next = move || {
            let rest = &self.0[done..];
            let number = rest.first()?.stretch();
            let stretch = Stretch(&rest[..rest.partition_point(|it| it.stretch() == number)]);
            done += stretch.0.len();
            Some(if select(stretch) { stretch.bytes() } else { Vec::new() })
        };
        std::iter::from_fn(next).flatten()
    }
}

impl<'a> Stretch<'a> {
    fn side(self, is_expected: bool) -> impl Iterator<Item = ByteRun<'a>> + Clone {
        self.0.iter().filter(move |piece| piece.is_expected == is_expected).map(|piece| piece.run)
    }

    pub fn expected(self) -> impl Iterator<Item = ByteRun<'a>> {
        self.side(true)
    }

    /// As [`agrees`].
    pub fn agrees(self) -> bool {
        agrees(self.side(true), self.side(false))
    }

    /// Each address that either side touched, in order.
    pub fn bytes(self) -> Vec<Byte> {
        let first = self.0.iter().map(|piece| piece.run.at).min().unwrap_or(0);
        let ends = self.0.iter().map(|it| (it.run.at - first) as usize + it.run.bytes.len());
        let blank = |offset| Byte {
            at: first + offset as u64,
            expected: None,
            actual: None,
            rewritten: false,
        };
        let mut bytes: Vec<_> = (0..ends.max().unwrap_or(0)).map(blank).collect();
        for Piece { run, is_expected } in self.0 {
            let places = bytes[(run.at - first) as usize..].iter_mut();
            for (offset, (byte, &value)) in places.zip(run.bytes).enumerate() {
                let given = Some((value, run.unknown.get(offset).copied().unwrap_or(0)));
                if *is_expected {
                    byte.rewritten = byte.expected.is_some();
                    byte.expected = given;
                } else if byte.actual.is_none() || byte.rewritten || byte.is_right() {
                    byte.actual = given;
                }
            }
        }
        bytes.retain(|byte| byte.expected.is_some() || byte.actual.is_some());
        bytes
    }
}

/// Both sides by address. A wrong byte stays wrong even if the DUT delivers it again, rightly.
pub fn overlay<'a>(
    expected: impl Iterator<Item = ByteRun<'a>>,
    actual: impl Iterator<Item = ByteRun<'a>>,
) -> impl Iterator<Item = Byte> {
    Stretches::new(expected, actual).into_bytes(|_| true)
}

/// The bytes of [`overlay`] that are not right.
pub fn wrong_bytes<'a>(
    expected: impl Iterator<Item = ByteRun<'a>>,
    actual: impl Iterator<Item = ByteRun<'a>>,
) -> impl Iterator<Item = Byte> {
    let suspects = Stretches::new(expected, actual).into_bytes(|stretch| !stretch.agrees());
    suspects.filter(|byte| !byte.is_right())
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
            let base = random.pick(&[0, 1010, u64::MAX - 23]);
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
            let right = overlay(expected.runs(), actual.runs()).all(|byte| byte.is_right());
            assert_eq!(agrees(expected.runs(), actual.runs()), right, "{expected:?} {actual:?}");
            *if right { &mut agreed } else { &mut differed } += 1;
        }
        assert!(agreed > 5_000 && differed > 5_000, "{agreed} agreed, {differed} differed");
    }

    #[test]
    fn a_wrong_byte_is_not_hidden_by_a_second_delivery() {
        let run = |bytes| ByteRun { at: 8, bytes, unknown: &[] };
        let right = |expected: &[ByteRun], actual: &[ByteRun]| {
            overlay(expected.iter().copied(), actual.iter().copied()).all(|byte| byte.is_right())
        };
        assert!(!right(&[run(&[1])], &[run(&[2]), run(&[1])]));
        assert!(!right(&[run(&[1])], &[run(&[1]), run(&[2])]));
        assert!(right(&[run(&[1])], &[run(&[1]), run(&[1])]));
        assert!(right(&[run(&[2]), run(&[1])], &[run(&[2]), run(&[1])]));
        assert!(!right(&[run(&[2]), run(&[1])], &[run(&[1]), run(&[2])]));
    }
}
