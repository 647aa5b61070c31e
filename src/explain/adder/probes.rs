//! Dot products whose results tell one adder from another.

use super::{Design, Seen};
use crate::base::random::Random;
use crate::num::{DType, Dot, Env, Exact, Float, Summation, round_pack};

/// Two steps of the widest adder.
pub const LONGEST_PROBE: usize = 2 * crate::num::MAX_TERMS as usize;
/// The most random products that are tried for each pair of designs.
const ATTEMPTS: usize = 2048;

/// Endless products of any length up to `longest`, aimed at every setting of the adder. Both types
/// are float types.
pub fn probes(
    source: DType,
    accumulator: DType,
    longest: usize,
    seed: u64,
) -> impl Iterator<Item = Dot> {
    let mut maker = Maker { source, accumulator, longest, random: Random(seed) };
    (0..).map(move |turn| maker.dot(turn))
}

/// Products of operands of type `source` on which the `designs` disagree, until each two that such
/// products can tell apart have been. `summation` gives all but the design.
pub fn probes_between(
    designs: &[Design],
    source: DType,
    summation: &Summation,
    longest: usize,
    seed: u64,
) -> Vec<Dot> {
    let mut alike = vec![designs.to_vec()];
    let mut telling = Vec::new();
    for dot in probes(source, summation.dtype, longest, seed).take(ATTEMPTS) {
        let sums = &dot.sums(*summation).value;
        let before = alike.len();
        let mut next = 0;
        while let Some(group) = alike.get_mut(next) {
            let actual = group[0].apply(summation).total(&sums.addends(0)).value;
            let seen = Seen { sums, index: 0, actual };
            let others: Vec<_> = group.extract_if(1.., |design| !seen.fits(*design)).collect();
            alike.extend((!others.is_empty()).then_some(others));
            next += 1;
        }
        if alike.len() > before {
            telling.push(dot);
        }
    }
    telling
}

struct Maker {
    source: DType,
    accumulator: DType,
    longest: usize,
    random: Random,
}

/// The exponents of the least and the largest normal numbers, within bounds that keep sums finite.
fn exponents(float: Option<&Float>) -> (i32, i32) {
    let least = float.map_or(0, |float| float.min_exponent).max(-62);
    (least, (1 - least).max(1))
}

impl Maker {
    fn between(&mut self, least: i32, most: i32) -> i32 {
        least + self.random.below((most - least).max(0) as u64 + 1) as i32
    }

    /// A number of either sign with this exponent, or the nearest that the type has. Some have a
    /// short significand, which makes ties.
    fn number(&mut self, dtype: DType, exponent: i32) -> u64 {
        let bits = self.random.bits() | 1 << 63;
        let significand = self.random.pick(&[bits, bits, bits, bits & 0xe << 60, 1 << 63]);
        let negative = self.random.below(2) == 0 && dtype != DType::E8M0;
        let value = Exact { negative, significand: significand.into(), exponent: exponent - 63 };
        round_pack(value, dtype, &Env { saturate: true, ..Env::DEFAULT }).value
    }

    /// Two operands whose product has about this exponent.
    fn pair(&mut self, exponent: i32) -> [u64; 2] {
        let first = exponent / 2 + self.between(-1, 1);
        [first, exponent - first].map(|exponent| self.number(self.source, exponent))
    }

    /// The kinds take turns. In each, `top` is the exponent of the largest terms, and the others
    /// lie `depth` below it.
    fn dot(&mut self, turn: usize) -> Dot {
        let (least, most) = exponents(self.source.float());
        let (least_sum, most_sum) = exponents(self.accumulator.float());
        let sign = self.source.float().map_or(0, |float| float.sign);
        let precision = self.accumulator.float().map_or(0, |float| float.fraction_bits as i32);
        // A subnormal times a huge number is aligned well above its leading bit, unless it is
        // rounded first.
        let is_lopsided = turn % 8 == 7;
        let top = if is_lopsided { 0 } else { (2 * most - 3).min(most_sum - 9).max(0) };
        let depth = self.between(
            0,
            (2 * precision + 18).max(50).min(top - (2 * least).max(least_sum) + precision),
        );
        let length = match self.random.below(3) {
            0 => self.longest,
            _ => 1 + self.random.below(self.longest as u64) as usize,
        };
        let mut pairs = vec![[0, 0]; length];
        let places = [(); 3].map(|()| self.random.below(length as u64) as usize);
        let next_to_first = (places[0] + 1).min(length - 1);
        let mut start = self.number(self.accumulator, top - depth);
        match turn % 4 {
            // Ordinary data, in which every term is cut and every step rounds.
            0 => {
                let spread = self.between(0, 14);
                for pair in &mut pairs {
                    let exponent = top - self.between(0, spread);
                    *pair = self.pair(exponent);
                }
                start = self.number(self.accumulator, top - spread / 2);
            }
            // A large running sum, which shows how small terms are cut and how the total rounds.
            1 => {
                start = self.number(self.accumulator, top);
                let depth = depth.min(precision + 4);
                pairs.iter_mut().for_each(|pair| *pair = self.pair(top - depth));
            }
            // Two large products that cancel, and leave what the aligner kept of a small term. It
            // is whole if they meet in an earlier step, or earlier in a tree.
            kind => {
                let lowest = self.source.float().map_or(0, |float| float.min_exponent);
                let [a, b] = match is_lopsided {
                    true => [lowest - 2, 1 - lowest].map(|it| self.number(self.source, it)),
                    false => self.pair(top),
                };
                pairs[places[2]] = self.pair(top - depth);
                pairs[places[0]] = [a, b];
                pairs[if kind == 2 { places[1] } else { next_to_first }] = [a ^ sign, b];
                start = self.random.pick(&[start, 0]);
            }
        }
        Dot { source: self.source, accumulator: self.accumulator, start, pairs }
    }
}
