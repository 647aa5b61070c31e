//! Operands derived from the edges of each format, in both signs.
//!
//! [`aim`](super::aim) meets each kind of corner at random. This module lists every edge of the
//! operands' and the result's types, so that no seed can miss one.

use super::aim::{Operands, cell, clamped, exponents, precision, quotient, sum, value};
use super::lane::Lane;
use crate::num::Rounding::{Rne, Rtz};
use crate::num::{self, DType, Env, Exact, Op, Specials};
use crate::target::LaneFunction;

/// How far results are aimed to each side of an edge, in quarters of the unit below it.
const QUARTERS: i128 = 8;

fn power(exponent: i32) -> Exact {
    Exact::ONE.scaled(exponent)
}

fn both_signs(exact: Exact) -> [Exact; 2] {
    [exact, -exact]
}

/// The distance from a positive value of `dtype` to the one below it.
fn unit_below(exact: Exact, dtype: DType) -> Exact {
    cell(sum(exact, -exact.scaled(-70)), dtype).1
}

/// Zeros, ones, infinities and NaNs. With `all`, also each end of each range and its neighbours.
fn operand_edges(dtype: DType, all: bool) -> Vec<u64> {
    let Some(float) = dtype.float() else {
        let (lowest, largest, root) = (dtype.lowest(), dtype.largest(), 1 << (dtype.bits() / 2));
        let mut edges = vec![0, 1, u64::MAX, lowest, largest, root];
        if all {
            edges.extend([2, u64::MAX - 1, lowest + 1, largest - 1, root - 1, root.wrapping_neg()]);
        }
        return edges.into_iter().map(|bits| bits & dtype.mask()).collect();
    };
    let [normal, one] =
        [float.min_exponent, 0].map(|it| float.code(clamped(power(it), dtype, Rtz)));
    let mut codes = vec![0, one];
    if all {
        let around = [normal.saturating_sub(1), normal, normal + 1, one - 1, one + 1];
        codes.extend([1, float.largest].into_iter().chain(around));
    }
    codes.extend(dtype.infinity().map(|bits| float.code(bits)));
    let signed = |code| [false, true].map(|negative| float.bits(negative, code));
    let mut edges: Vec<_> = codes.into_iter().flat_map(signed).chain(dtype.nan()).collect();
    if float.specials == Specials::Ieee {
        edges.push(float.bits(false, float.largest + 2));
    }
    if let Some(quiet) = dtype.nan().filter(|_| all && float.specials != Specials::Tapered) {
        let payloads = [float.magnitude_mask(), float.code(quiet) - 1];
        edges.extend(payloads.map(|code| float.bits(true, code)));
    }
    edges
}

/// Exact results on and around zero, the least normal, one, and each end of the range. Those of an
/// integer type also lie where a converter's inner width may wrap.
fn result_edges(dtype: DType) -> Vec<Exact> {
    let edges: Vec<_> = match dtype.float() {
        None => {
            let width = dtype.bits() as i32;
            let powers = [width - 1, width, width + 1, 31, 32, 63, 64].map(power);
            [Exact::zero(false)].into_iter().chain(powers).map(|edge| (edge, Exact::ONE)).collect()
        }
        Some(float) => {
            let ((least, top), largest) = (exponents(dtype), value(dtype, dtype.largest()));
            let inside = [power(float.min_exponent), Exact::ONE, largest];
            let inside = inside.map(|edge| (edge, unit_below(edge, dtype)));
            let outside = (power(top + 1), unit_below(largest, dtype));
            [(Exact::zero(false), power(least)), outside].into_iter().chain(inside).collect()
        }
    };
    let around = |(edge, unit): (Exact, Exact)| {
        (-QUARTERS..=QUARTERS)
            .map(move |count| sum(edge, unit.times(Exact::integer(count)).scaled(-2)))
    };
    edges.into_iter().flat_map(around).flat_map(both_signs).collect()
}

/// Results that are exact or a tie but for one bit, which walks through every dropped place.
fn walking_bits(&Lane { from, to, function, .. }: &Lane) -> Vec<Exact> {
    let places = if function == LaneFunction::Convert { 1 } else { 2 } * precision(from) + 2;
    let (least, top) = exponents(to);
    let starts = match (from.is_float(), to.is_float()) {
        (true, true) => vec![0, least + 1],
        (true, false) => vec![1],
        (false, true) => vec![exponents(from).1.min(top)],
        (false, false) => vec![],
    };
    let mut results = Vec::new();
    for start in starts.into_iter().map(power) {
        let (_, unit) = cell(sum(start, start.scaled(-70)), to);
        for base in [start, sum(start, unit.scaled(-1))] {
            results.extend((2..=places).flat_map(|n| both_signs(sum(base, unit.scaled(-n)))));
        }
    }
    results
}

impl Operands {
    /// Operands for `lane` in groups, the most important first. `arity` of each three are used.
    pub fn edges(&mut self, lane: &Lane, arity: usize) -> Vec<Vec<[u64; 3]>> {
        let mut crossed = vec![[0; 3]];
        let edges = operand_edges(lane.from, arity < 3);
        for place in 0..arity {
            let with = |mut operands: [u64; 3], bits| {
                operands[place] = bits;
                operands
            };
            let each = |&operands| edges.iter().map(move |&bits| with(operands, bits));
            crossed = crossed.iter().flat_map(each).collect();
        }
        if !lane.function.rounds_once() {
            return vec![self.shuffled(crossed)];
        }
        let every_way = |result| self.ways_to(result, lane);
        let at_edges = result_edges(lane.to).into_iter().flat_map(every_way).collect();
        let first_way = |result| self.ways_to(result, lane).into_iter().next();
        let walking = walking_bits(lane).into_iter().filter_map(first_way).collect();
        let binades = self.binades(lane).into_iter();
        let binades = binades.flat_map(|result| self.ways_to(result, lane)).collect();
        let groups = [crossed, at_edges, self.cancellations(lane), walking, binades];
        groups.map(|group| self.shuffled(group)).into()
    }

    /// So that a count which cuts a group short still samples all of it.
    fn shuffled(&mut self, mut group: Vec<[u64; 3]>) -> Vec<[u64; 3]> {
        for last in (1..group.len()).rev() {
            group.swap(last, self.between(0, last as i32) as usize);
        }
        group
    }

    /// In each binade that the result can have or just miss: its start, a tie, and the tie that
    /// carries into the next.
    fn binades(&mut self, &Lane { from, to, .. }: &Lane) -> Vec<Exact> {
        let ((first, last), (least, top)) = (exponents(from), exponents(to));
        let mut results = Vec::new();
        for exponent in first.max(least - 3)..=last.min(top + precision(from)) {
            let (below, unit) = cell(self.inexact(exponent), to);
            let tie = match to {
                DType::E8M0 => Exact::integer(2).sqrt().scaled(exponent),
                _ => sum(below, unit.scaled(-1)),
            };
            let carry = sum(power(exponent + 1), -unit.scaled(-1));
            let signed = |exact| Exact { negative: self.one_in(2), ..exact };
            results.extend([power(exponent), tie, carry].map(signed));
        }
        results
    }

    /// Multiply-adds whose addend is the rounded product's opposite, or next to it.
    fn cancellations(&mut self, &Lane { from, function, .. }: &Lane) -> Vec<[u64; 3]> {
        let Some(float) = from.float().filter(|_| function == LaneFunction::Op(Op::Fma)) else {
            return Vec::new();
        };
        let one = |index: i64| {
            let [a, b] = [(); 2].map(|()| self.ordinary(from));
            let product = num::compute(Op::Mul, from, [a, b, 0], &Env::DEFAULT).value;
            [a, b, Self::nudged(from, product ^ float.sign, index % 3 - 1)]
        };
        (0..90).map(one).collect()
    }

    /// Operands whose exact result is `result`, or as near to it as they can come on each side.
    fn ways_to(&mut self, result: Exact, lane: &Lane) -> Vec<[u64; 3]> {
        let from = lane.from;
        let near = clamped(result, from, Rtz);
        let rest = |near| sum(result, -value(from, near));
        let solved = |[b, c]: [u64; 2], steps: &[i64]| -> Vec<_> {
            let first = clamped(Self::solve(lane, result, [0, b, c]), from, Rtz);
            steps.iter().map(|&steps| [Self::nudged(from, first, steps), b, c]).collect()
        };
        match lane.function {
            LaneFunction::Op(op @ (Op::Add | Op::Sub)) => {
                let pair = |a| {
                    let b = if op == Op::Add { rest(a) } else { -rest(a) };
                    [a, clamped(b, from, Rne), 0]
                };
                let [a, b, _] = pair(near);
                let swapped = (op == Op::Add).then_some([b, a, 0]);
                let others = [1, -1].map(|steps| pair(Self::nudged(from, near, steps)));
                [[a, b, 0]].into_iter().chain(swapped).chain(others).collect()
            }
            LaneFunction::Op(Op::Mul | Op::Div) => {
                let factors = self.factors(result, lane);
                factors.into_iter().flat_map(|b| solved([b, 0], &[0, 1])).collect()
            }
            LaneFunction::Op(Op::Fma) => {
                let [exact, ..] = self.factors(rest(near), lane);
                let remainder = clamped(quotient(rest(near), value(from, exact)), from, Rne);
                let [factor, ..] = self.factors(result, lane);
                let partners = self.partners(lane, result);
                let ways = [solved([factor, 0], &[0, 1]), solved(partners, &[0, 1])];
                [[remainder, exact, near]].into_iter().chain(ways.concat()).collect()
            }
            _ => solved([0, 0], &[0, 1, -1]),
        }
    }

    /// Second operands for a product or a quotient: one that divides `result`, an end of the range,
    /// and a random one.
    fn factors(&mut self, result: Exact, &Lane { from, function, .. }: &Lane) -> [u64; 3] {
        let top = if result.is_zero() { 0 } else { result.top() };
        let divides = function == LaneFunction::Op(Op::Div);
        let exponent = if divides { -top / 2 } else { top / 2 };
        let odd = (3..128).step_by(2).find(|&odd| result.significand.is_multiple_of(odd));
        let odd = Exact::integer(odd.unwrap_or(1) as i128);
        let divisor = if from.is_float() { odd.scaled(exponent - odd.top()) } else { odd };
        let (least, largest) = exponents(from);
        let end = power(if (top < 0) != divides { least } else { largest });
        [clamped(divisor, from, Rne), clamped(end, from, Rne), self.near(from, exponent)]
    }
}
