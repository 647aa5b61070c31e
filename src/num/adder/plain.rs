//! The meaning of one add, on integers of any length, with NaNs, infinities, zeros and flags.

use num_bigint::{BigInt, Sign};

use super::{Addend, Addends, Arithmetic, ProductExponent, Summation, Term};
use crate::num::convert::pack_result;
use crate::num::round::{Cut, deliver};
use crate::num::{Exact, Flagged, Flags, Float, Rounding, Specials, Value, unpack};

impl Summation {
    /// The same as [`total`](Self::total), without the fast path.
    pub fn plainly(&self, addends: &Addends) -> Flagged {
        let read = |bits| Term::of(self.dtype, bits, &self.env);
        let unit = &mut Plain {
            summation: self,
            addends,
            flags: Flags::empty(),
            last: 0,
            hidden_infinities: [false; 2],
        };
        let sum = self.steps(unit, read(addends.start), addends.count());
        if let Some(bias) = addends.bias {
            unit.add(&[read(bias)], sum);
        }
        unit.flags.with(unit.last)
    }

    /// `term` as an element of the accumulator's type, with all its fraction bits.
    pub fn rounded(&self, term: Term) -> Flagged<Term> {
        let Flagged { value, flags } = pack_result(term.value, self.dtype, &self.env);
        flags.with(Term::of(self.dtype, value, &self.env))
    }

    /// The accumulator's format with only `sum_precision` fraction bits, if that is fewer. The
    /// formats without IEEE 754's infinities and NaNs have at most three, and keep them.
    pub(super) fn narrowed(&self) -> Option<Float> {
        let float = self.dtype.float().filter(|float| float.specials == Specials::Ieee)?;
        let dropped = float.fraction_bits.saturating_sub(self.adder.sum_precision.0?);
        (dropped > 0).then(|| Float {
            fraction_bits: float.fraction_bits - dropped,
            padding: float.padding + dropped,
            largest: float.largest >> dropped,
            ..*float
        })
    }

    fn round(&self, total: Value) -> Flagged {
        match (total, self.narrowed()) {
            (Value::Finite(exact), Some(float)) if !exact.is_zero() => {
                let cut = Cut::at(exact, float.quantum(exact.top()));
                let up = cut.goes_up(self.env.mode(), cut.kept & 1 == 1);
                deliver(exact, cut, up, self.dtype, &float, &self.env)
            }
            _ => pack_result(total, self.dtype, &self.env),
        }
    }
}

struct Plain<'a> {
    summation: &'a Summation,
    addends: &'a Addends<'a>,
    flags: Flags,
    /// The result of the latest add.
    last: u64,
    /// Whether this step has an infinity times a NaN of each sign, for `fma_nan_invalid`.
    hidden_infinities: [bool; 2],
}

impl Arithmetic for Plain<'_> {
    type Term = Term;
    const ZERO: Term = Term { value: Value::Finite(Exact::zero(false)), exponent: 0 };

    fn term(&mut self, index: usize) -> Option<Term> {
        let Summation { adder, env, .. } = self.summation;
        let mut term = self.addends.term(index).raise(&mut self.flags);
        if let Some(right) = self.addends.right.filter(|_| env.policy.fma_nan_invalid) {
            let [a, b] = [self.addends.left, right].map(|line| line.terms()[index].value);
            self.hidden_infinities[usize::from(a.is_negative() != b.is_negative())] |=
                [a, b].iter().any(|factor| matches!(factor, Value::Infinite { .. }));
        }
        if self.summation.rounds_products(self.addends) {
            return Some(self.summation.rounded(term).raise(&mut self.flags));
        }
        if let (Value::Finite(exact), ProductExponent::Normalised) =
            (term.value, adder.sum_exponent)
        {
            term.exponent = term.exponent.max(exact.top());
        }
        Some(term)
    }

    fn add(&mut self, terms: &[Term], running: Option<Term>) -> Option<Term> {
        let Summation { dtype, env, .. } = self.summation;
        let hidden = std::mem::take(&mut self.hidden_infinities);
        if let Some(Term { value: Value::Infinite { negative }, .. }) = running {
            self.flags |= Flags::NV.when(hidden[usize::from(!negative)]);
        }
        let values = || terms.iter().chain(&running).map(|term| term.value);
        let (total, lost) = match special_sum(values()) {
            Some(special) => (special.raise(&mut self.flags), false),
            None => self.finite_sum(terms, running),
        };
        self.last = self.summation.round(total).raise(&mut self.flags);
        if lost {
            let least = dtype.float().map_or(0, |float| float.min_exponent);
            let is_subnormal = matches!(unpack(*dtype, self.last),
                Value::Finite(exact) if !exact.is_zero() && exact.top() < least);
            self.flags |= Flags::NX | Flags::UF.when(is_subnormal);
        }
        Some(Term::of(*dtype, self.last, env))
    }
}

impl Plain<'_> {
    /// The total of finite values after the cut, and whether the cut lost anything.
    fn finite_sum(&self, terms: &[Term], running: Option<Term>) -> (Value, bool) {
        let Summation { adder, env, .. } = self.summation;
        let late = running.filter(|_| adder.sum_addend == Addend::Late);
        let aligned = || terms.iter().chain(running.iter().filter(|_| late.is_none()));
        let largest =
            aligned().filter(|term| !term.value.is_zero()).map(|term| term.exponent).max();
        let unit = largest.zip(adder.sum_bits.0).map(|(largest, bits)| largest - bits as i32);

        let mut total = Accumulator::default();
        let mut lost = false;
        for term in aligned().filter_map(|term| finite(term.value)) {
            match unit {
                Some(unit) if term.exponent < unit => {
                    let (kept, inexact) = cut(term, unit, adder.sum_cut);
                    total.add(kept);
                    lost |= inexact;
                }
                _ => total.add(term),
            }
        }
        late.and_then(|late| finite(late.value)).into_iter().for_each(|late| total.add(late));

        // As in IEEE 754, zeros of one sign keep it, and any other zero is negative only in RDN.
        let values = || terms.iter().chain(&running).map(|term| term.value);
        let all_zeros = |sign| values().all(|value| value.is_zero() && value.is_negative() == sign);
        let negative = all_zeros(true) || !all_zeros(false) && env.mode() == Rounding::Rdn;
        let total = Some(total.value()).filter(|total| !total.is_zero());
        (Value::Finite(total.unwrap_or(Exact::zero(negative))), lost)
    }
}

pub(super) fn finite(value: Value) -> Option<Exact> {
    match value {
        Value::Finite(exact) => Some(exact),
        _ => None,
    }
}

/// The sum of values among which there is a NaN or an infinity. The first NaN gives its payload.
fn special_sum(values: impl Iterator<Item = Value> + Clone) -> Option<Flagged<Value>> {
    let first = values.clone().find(|&value| finite(value).is_none())?;
    let has = |negative| values.clone().any(|value| value == Value::Infinite { negative });
    let opposed = has(true) && has(false);
    if !opposed && !values.clone().any(Value::is_nan) {
        return Some(Flagged::clean(first));
    }
    let mut nan = Value::nan_of(&values.collect::<Vec<_>>());
    nan.flags |= Flags::NV.when(opposed);
    Some(nan)
}

/// `term` as a multiple of 2^`unit`, which is above its last place, and whether that changed it.
fn cut(term: Exact, unit: i32, mode: Rounding) -> (Exact, bool) {
    let kept = term.significand.unbounded_shr((unit - term.exponent) as u32);
    let cut = Cut::at(term, unit);
    let significand = kept + u128::from(cut.goes_up(mode, kept & 1 == 1));
    (Exact { significand, exponent: unit, ..term }, cut.rest != 0)
}

/// A sum that loses nothing: `units` times 2^`exponent`.
#[derive(Clone, Debug, Default)]
pub(super) struct Accumulator {
    units: BigInt,
    exponent: i32,
}

impl Accumulator {
    pub fn add(&mut self, term: Exact) {
        if term.is_zero() {
            return;
        }
        if term.exponent < self.exponent {
            self.units <<= self.exponent - term.exponent;
            self.exponent = term.exponent;
        }
        let magnitude = BigInt::from(term.significand) << (term.exponent - self.exponent);
        self.units += if term.negative { -magnitude } else { magnitude };
    }

    /// The sum, to as many bits as any rounding needs.
    pub fn value(&self) -> Exact {
        let negative = self.units.sign() == Sign::Minus;
        Exact::from_big(negative, self.units.magnitude(), self.exponent, false)
    }
}
