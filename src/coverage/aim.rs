//! Operands that land on corners.
//!
//! A lane picks the exact result that it wants, such as a midpoint of the result's type, and solves
//! for the first operand. Where the source's type cannot hold that operand, it tries again.

use super::Corner;
use super::lane::{CornerSet, Lane};
use crate::base::random::Random;
use crate::num::{self, DType, Env, Exact, Op, Rounding, Specials, Value};
use crate::target::LaneFunction;

/// How often a lane tries to reach its corner before it keeps what it has.
const TRIES: usize = 10;
/// A corner that none of this many aimed lanes has met counts as out of reach.
const WITNESS_LANES: usize = 180;

/// What the operands of one lane are chosen for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Aim {
    Tie,
    /// A tie, but for one low bit.
    NearTie,
    /// Exact, but for one low bit.
    Sticky,
    /// At the largest value, or within a unit past it.
    Threshold,
    Overflow,
    /// A subnormal result, or one at either edge of that range.
    Subnormal,
    /// Operands at the edges of their own type.
    Edge,
    /// An infinity or a NaN.
    Special,
    Ordinary,
}

const AIMS: [Aim; 9] = {
    use Aim::*;
    [Tie, NearTie, Sticky, Threshold, Overflow, Subnormal, Edge, Special, Ordinary]
};

impl Aim {
    /// The corner that shows a try to have worked.
    fn corner(self) -> Option<Corner> {
        match self {
            Self::Tie => Some(Corner::Tie),
            Self::Sticky => Some(Corner::Sticky),
            Self::Threshold => Some(Corner::OverflowThreshold),
            Self::Overflow => Some(Corner::Overflow),
            Self::Subnormal => Some(Corner::Subnormal),
            _ => None,
        }
    }
}

/// The operands that a lane shares with others, and so cannot choose.
pub type Fixed = [Option<u64>; 3];

/// A stream of operands.
#[derive(Clone, Debug)]
pub struct Operands {
    random: Random,
    /// Every legal bit pattern is as likely as any other: the baseline for measurements.
    uniform: bool,
}

/// The corners that aimed operands are seen to meet in `lane`.
pub fn reachable(lane: &Lane) -> CornerSet {
    let lanes = Operands::new(0, false).lanes(lane, WITNESS_LANES, &|_| [None; 3]);
    lanes
        .into_iter()
        .map(|operands| lane.corners(operands))
        .fold(CornerSet::default(), CornerSet::with)
}

fn finite(value: Value) -> Option<Exact> {
    if let Value::Finite(exact) = value { Some(exact) } else { None }
}

pub(super) fn value(dtype: DType, bits: u64) -> Exact {
    finite(num::unpack(dtype, bits)).unwrap_or(Exact::ONE)
}

pub(super) fn clamped(exact: Exact, dtype: DType, rounding: Rounding) -> u64 {
    num::round_pack(exact, dtype, &Env::new(rounding, true)).value
}

pub(super) fn sum(a: Exact, b: Exact) -> Exact {
    a.plus(b, Rounding::Rne)
}

pub(super) fn quotient(a: Exact, b: Exact) -> Exact {
    if a.is_zero() || b.is_zero() { a } else { a.over(b) }
}

/// The exponents of the least and the largest positive values.
pub(super) fn exponents(dtype: DType) -> (i32, i32) {
    let least = dtype.float().map_or(1, |float| float.bits(false, 1));
    (value(dtype, least).top(), value(dtype, dtype.largest()).top())
}

pub(super) fn precision(dtype: DType) -> i32 {
    dtype.float().map_or(dtype.bits(), |float| float.fraction_bits + 1) as i32
}

/// The value of `dtype` at or below a positive `exact`, and the distance to the next.
pub(super) fn cell(exact: Exact, dtype: DType) -> (Exact, Exact) {
    let [low, high] =
        [Rounding::Rtz, Rounding::Rup].map(|mode| value(dtype, clamped(exact, dtype, mode)));
    (low, sum(high, -low))
}

impl Operands {
    pub fn new(seed: u64, uniform: bool) -> Self {
        Self { random: Random(seed), uniform }
    }

    pub(super) fn one_in(&mut self, count: u64) -> bool {
        self.random.below(count) == 0
    }

    pub(super) fn between(&mut self, low: i32, high: i32) -> i32 {
        low + self.random.below((high - low).max(0) as u64 + 1) as i32
    }

    /// Any legal bit pattern.
    pub fn bits(&mut self, dtype: DType) -> u64 {
        let bits = self.random.bits();
        dtype.float().map_or(bits & dtype.mask(), |it| bits & it.sign | it.code(bits) << it.padding)
    }

    /// A positive value with this exponent that no type holds.
    pub(super) fn inexact(&mut self, exponent: i32) -> Exact {
        let significand = u128::from(self.random.bits() | 1 << 63) << 8 | 1;
        Exact { negative: false, significand, exponent: exponent - 71 }
    }

    /// A value with this exponent. Half of them have so few bits that products can be exact.
    pub(super) fn near(&mut self, dtype: DType, exponent: i32) -> u64 {
        let mut exact = self.inexact(exponent);
        if self.one_in(2) {
            exact.significand &= u128::MAX << self.between(69, 71);
        }
        exact.negative = dtype.lowest() != 0 && self.one_in(2);
        clamped(exact, dtype, Rounding::Rtz)
    }

    /// A number of moderate size.
    pub fn ordinary(&mut self, dtype: DType) -> u64 {
        let exponent = match dtype.float() {
            _ if self.uniform => return self.bits(dtype),
            Some(_) => self.between(-3, 3),
            None => self.between(0, dtype.bits() as i32 - 1),
        };
        self.near(dtype, exponent)
    }

    /// A zero, an end of the range, or a subnormal.
    fn edge(&mut self, dtype: DType) -> u64 {
        let (least, largest) = exponents(dtype);
        let Some(float) = dtype.float() else {
            let power = 1 << self.between(0, largest);
            let edge = self.random.pick(&[0, dtype.lowest(), dtype.largest(), power]);
            return edge.wrapping_add(self.random.pick(&[0, 0, 1, u64::MAX])) & dtype.mask();
        };
        let normal =
            float.code(clamped(Exact::ONE.scaled(float.min_exponent), dtype, Rounding::Rtz));
        let one = float.code(clamped(Exact::ONE, dtype, Rounding::Rtz));
        let exponent = self.between(least, float.min_exponent - 1);
        let subnormal = float.code(self.near(dtype, exponent));
        let codes = [0, 0, 1, subnormal, normal.saturating_sub(1), normal, one, float.largest];
        float.bits(self.one_in(2), self.random.pick(&codes))
    }

    /// An infinity, or a quiet or signalling NaN with any sign and payload.
    fn special(&mut self, dtype: DType) -> u64 {
        let Some((float, nan)) = dtype.float().zip(dtype.nan()) else { return self.edge(dtype) };
        let code = match float.specials {
            Specials::Tapered if self.one_in(2) => return nan,
            Specials::Ieee if self.one_in(2) => {
                let payload = self.random.below((1 << float.fraction_bits) - 1);
                self.random.pick(&[float.code(nan), float.largest + 2, float.largest + 2 + payload])
            }
            _ => float.largest + 1,
        };
        float.bits(self.one_in(2), code)
    }

    /// An edge, a special value or an ordinary number.
    pub fn any(&mut self, dtype: DType) -> u64 {
        match self.random.below(4) {
            _ if self.uniform => self.bits(dtype),
            0 => self.edge(dtype),
            1 if self.one_in(2) => self.special(dtype),
            _ => self.ordinary(dtype),
        }
    }

    /// `count` terms of sums that each have `depth` of them. Most sums stay finite.
    pub fn terms(&mut self, dtype: DType, count: usize, depth: u32) -> Vec<u64> {
        let term = |_| match self.random.below(8 * u64::from(depth)) {
            _ if self.uniform => self.bits(dtype),
            0 => self.special(dtype),
            1..4 => self.edge(dtype),
            _ => self.ordinary(dtype),
        };
        (0..count).map(term).collect()
    }

    /// `bits`, moved by `steps` codes if that stays finite.
    pub(super) fn nudged(dtype: DType, bits: u64, steps: i64) -> u64 {
        let Some(float) = dtype.float() else {
            return bits.wrapping_add_signed(steps) & dtype.mask();
        };
        let code = float.code(bits).checked_add_signed(steps).filter(|&code| code <= float.largest);
        code.map_or(bits, |code| float.bits(bits & float.sign != 0, code))
    }

    /// The exact result that meets `aim` in the result's type.
    fn target(&mut self, aim: Aim, &Lane { from, to, function, .. }: &Lane) -> Exact {
        let negative = self.one_in(2) && (to.lowest() != 0 || aim == Aim::Threshold);
        let (least, largest) = exponents(to);
        let end = value(to, if negative && !to.is_float() { to.lowest() } else { to.largest() });
        let end = Exact { negative: false, ..end };
        let quarters = |unit: Exact, count| unit.times(Exact::integer(count)).scaled(-2);
        let magnitude = match aim {
            Aim::Threshold if !to.is_float() => {
                sum(end, quarters(Exact::ONE, self.random.pick(&[0, 1, 2, 2, 4])))
            }
            Aim::Threshold => {
                let (_, unit) = cell(sum(end, -end.scaled(-60)), to);
                sum(end, quarters(unit, self.random.pick(&[0, 1, 2, 2, 4])))
            }
            Aim::Overflow => {
                let exponent = largest + self.random.pick(&[1, 1, 2, 9]);
                self.inexact(exponent)
            }
            Aim::Subnormal => {
                let normal = to.float().map_or(least, |float| float.min_exponent);
                let unit = Exact::ONE.scaled(least);
                let exponent = self.between(least, normal - 1);
                match self.random.below(3) {
                    0 => quarters(unit, self.random.pick(&[1, 2, 3, 4, 6])),
                    1 => sum(Exact::ONE.scaled(normal), -quarters(unit, self.between(0, 4).into())),
                    _ => self.inexact(exponent),
                }
            }
            _ => {
                let (mut low, mut high) = (least - 1, largest);
                if matches!(
                    function,
                    LaneFunction::Convert | LaneFunction::Whole | LaneFunction::Rescale
                ) {
                    let (first, last) = exponents(from);
                    // Only a source with more bits at this size can fall between two results.
                    low = low.max(if from.is_float() { first } else { precision(to) });
                    high = high.min(if to.is_float() { last } else { precision(from) - 2 });
                }
                let exponent =
                    if self.one_in(2) { self.between(-4, 4) } else { self.between(low, high) };
                let (below, unit) = cell(self.inexact(exponent.min(high).max(low)), to);
                if aim == Aim::Sticky { below } else { sum(below, unit.scaled(-1)) }
            }
        };
        Exact { negative, ..magnitude }
    }

    /// A second and third operand with which the first can give `target`.
    pub(super) fn partners(&mut self, lane: &Lane, target: Exact) -> [u64; 2] {
        let top = if target.is_zero() { 0 } else { target.top() };
        let reach = self.random.pick(&[2, precision(lane.from) + 2, 2 * precision(lane.from)]);
        let exponent = top - self.between(0, reach);
        let addend = self.near(lane.from, exponent);
        let factor = self.ordinary(lane.from);
        match lane.function {
            LaneFunction::Op(Op::Add | Op::Sub) => [addend, 0],
            function if function.is_scaled() => [self.scale(lane), 0],
            _ => [factor, addend],
        }
    }

    /// The second operand of a scaled conversion, which is positive and finite.
    pub fn scale(&mut self, lane: &Lane) -> u64 {
        let (dtype, one) = lane.scale();
        let Some(float) = dtype.float() else { return self.between(1, 3) as u64 };
        let (least, largest) = exponents(dtype);
        let exponent = match self.random.below(4) {
            0 => return one,
            1 if !lane.from.is_float() => self.random.pick(&[least, least + 6, largest - 6]),
            _ => self.between(-6, 3),
        };
        self.near(dtype, exponent) & !float.sign
    }

    /// The first operand with which the others give `target`.
    pub(super) fn solve(lane: &Lane, target: Exact, [_, b, c]: [u64; 3]) -> Exact {
        let apply = |op, exact| {
            let operands = [clamped(exact, DType::Fp64, Rounding::Rne), 0, 0];
            finite(num::unrounded(op, DType::Fp64, operands, &Env::DEFAULT).value).unwrap_or(exact)
        };
        let (b, c) = match lane.function.is_scaled() {
            true => (value(lane.scale().0, b), value(DType::S64, c)),
            false => (value(lane.from, b), value(lane.from, c)),
        };
        match lane.function {
            LaneFunction::Op(Op::Add) => sum(target, -b),
            LaneFunction::Op(Op::Sub) => sum(target, b),
            LaneFunction::Op(Op::Mul) | LaneFunction::Rescale | LaneFunction::DequantiseHalf => {
                quotient(target, b)
            }
            LaneFunction::Op(Op::Div) => target.times(b),
            LaneFunction::Op(Op::Fma) | LaneFunction::Quantize => quotient(sum(target, -c), b),
            LaneFunction::Dequantize => sum(quotient(target, b), c),
            LaneFunction::Op(Op::Sqrt) => target.times(target),
            LaneFunction::Op(Op::Rsqrt) => apply(Op::Recip, target.times(target)),
            LaneFunction::Op(Op::Recip) => apply(Op::Recip, target),
            LaneFunction::Op(Op::Exp) => apply(Op::Log, Exact { negative: false, ..target }),
            LaneFunction::Op(Op::Log) => apply(Op::Exp, target),
            _ => target,
        }
    }

    /// Operands that do not depend on any result.
    fn unsolved(&mut self, aim: Aim, lane: &Lane, fixed: Fixed) -> [u64; 3] {
        let from = lane.from;
        let mut operands = [(); 3].map(|()| match aim {
            _ if self.uniform => self.bits(from),
            Aim::Edge | Aim::Subnormal | Aim::Threshold => self.edge(from),
            Aim::Special => self.any(from),
            _ => self.ordinary(from),
        });
        if lane.function.is_scaled() {
            operands = [operands[0], self.scale(lane), 0];
        }
        if aim == Aim::Special && !self.uniform {
            let count = if let LaneFunction::Op(op) = lane.function { op.arity() } else { 1 };
            let place = self.random.below(count as u64) as usize;
            operands[if fixed[place].is_some() { 0 } else { place }] = self.special(from);
        }
        let mut operands = std::array::from_fn(|index| fixed[index].unwrap_or(operands[index]));
        // Equal, opposite and neighbouring operands cancel, and decide comparisons narrowly.
        let paired = !lane.function.is_scaled() && !self.uniform;
        if paired && matches!(aim, Aim::Tie | Aim::NearTie | Aim::Ordinary) && self.one_in(2) {
            let flip = from.float().filter(|_| self.one_in(2)).map_or(0, |float| float.sign);
            operands[0] = Self::nudged(from, operands[1] ^ flip, self.between(-1, 1).into());
        }
        operands
    }

    fn lane(&mut self, aim: Aim, lane: &Lane, fixed: Fixed) -> [u64; 3] {
        let Lane { function, from, to, .. } = *lane;
        let in_integers = !from.is_float() && !to.is_float();
        let solves = match aim {
            Aim::Edge | Aim::Special | Aim::Ordinary => false,
            Aim::Threshold | Aim::Overflow => function.rounds_once(),
            _ => function.rounds_once() && !in_integers,
        };
        if self.uniform || !solves {
            return self.unsolved(aim, lane, fixed);
        }
        // These are never exact, and their first try is as near as the source's type comes.
        let irrational =
            matches!(function, LaneFunction::Op(Op::Exp | Op::Log | Op::Sqrt | Op::Rsqrt));
        let mut operands = [0; 3];
        for _ in 0..if irrational || in_integers { 1 } else { TRIES } {
            let target = self.target(aim, lane);
            let [b, c] = self.partners(lane, target);
            operands = [0, fixed[1].unwrap_or(b), fixed[2].unwrap_or(c)];
            let first = clamped(Self::solve(lane, target, operands), from, Rounding::Rne);
            let spare =
                if to.is_float() { precision(from) - precision(to) } else { precision(from) / 2 };
            let far = self.between(0, spare - 2);
            let bit = 1 << self.random.pick(&[0, far]);
            let steps = match aim {
                Aim::Tie => 0,
                Aim::Sticky => bit,
                Aim::NearTie => self.random.pick(&[-bit, bit]),
                _ => self.between(-1, 1).into(),
            };
            operands[0] = Self::nudged(from, first, steps);
            // One try in four is kept even if it missed, to test the values beside the corner.
            let beside = matches!(aim, Aim::Threshold | Aim::Subnormal) && self.one_in(4);
            if beside || aim.corner().is_none_or(|corner| lane.corners(operands).has(corner)) {
                break;
            }
        }
        operands
    }

    /// A second operand that many lanes will share. Most leave those lanes a corner to reach, which
    /// a NaN or a zero would not.
    pub fn shared(&mut self, lane: &Lane) -> u64 {
        let useful = [Aim::Tie, Aim::Threshold, Aim::Subnormal];
        let aim = if self.one_in(4) { self.random.pick(&AIMS) } else { self.random.pick(&useful) };
        self.lane(aim, lane, [None; 3])[1]
    }

    /// The operands of `count` lanes. Each run of nine lanes has every aim once.
    pub fn lanes(
        &mut self,
        lane: &Lane,
        count: usize,
        fixed: &dyn Fn(usize) -> Fixed,
    ) -> Vec<[u64; 3]> {
        let mut aims = AIMS;
        let each = |index| {
            let turn = index % AIMS.len();
            aims.swap(turn, turn + self.random.below((AIMS.len() - turn) as u64) as usize);
            self.lane(aims[turn], lane, fixed(index))
        };
        (0..count).map(each).collect()
    }
}
