//! The adder on machine integers. It declines NaNs, infinities, results that are not normal
//! numbers, and terms that lie too far apart.

use super::{Addend, Addends, Arithmetic, ProductExponent, Summation, Term};
use crate::num::round::Cut;
use crate::num::{Flagged, Flags, PlantedError, Rounding, Specials, Value};

/// The widest span of bits that an add may have, which leaves an `i128` room for its carries.
const MAX_SPAN: i32 = 112;
/// The magnitude of the exponents of a zero. Even in a product they lose to any real exponent.
const FAR: i32 = 1 << 20;

/// A finite [`Term`]: `significand` times 2^`last_place`. A zero has no sign here, since that
/// could show only in a result of zero, which is declined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Short {
    significand: i64,
    last_place: i32,
    exponent: i32,
}

impl Short {
    const ZERO: Self = Self { significand: 0, last_place: FAR, exponent: -FAR };

    pub fn of(term: Term) -> Option<Self> {
        let Value::Finite(exact) = term.value else { return None };
        if exact.is_zero() {
            return Some(Self::ZERO);
        }
        let zeros = exact.significand.trailing_zeros();
        let magnitude = i64::try_from(exact.significand >> zeros).ok()?;
        Some(Self {
            significand: if exact.negative { -magnitude } else { magnitude },
            last_place: exact.exponent + zeros as i32,
            exponent: term.exponent,
        })
    }

    /// The exponent of the leading bit, or one that is far too small for a zero.
    #[inline]
    fn top(self) -> i32 {
        self.significand
            .unsigned_abs()
            .checked_ilog2()
            .map_or(-FAR, |top| self.last_place + top as i32)
    }
}

impl Summation {
    /// The same as [`total`](Self::total), unless the fast path declines.
    pub fn on_machine_integers(&self, addends: &Addends) -> Option<Flagged> {
        let float = self.dtype.float().filter(|float| float.specials == Specials::Ieee)?;
        if matches!(self.env.planted_error, PlantedError::Through(_)) {
            return None;
        }
        let unit = &mut Fast {
            summation: self,
            left: addends.left.short.as_deref()?,
            right: match addends.right {
                Some(right) => Some(right.short.as_deref()?),
                None => None,
            },
            rounds_products: self.rounds_products(addends),
            mode: self.env.mode(),
            type_bits: float.fraction_bits,
            result_bits: self.narrowed().unwrap_or(*float).fraction_bits,
            min_exponent: float.min_exponent,
            inexact: false,
        };
        let read = |bits| Short::of(Term::of(self.dtype, bits, &self.env));
        let mut sum = self.steps(unit, read(addends.start)?, addends.count())?;
        if let Some(bias) = addends.bias {
            sum = unit.add(&[read(bias)?], Some(sum))?;
        }
        if sum.significand == 0 {
            return None;
        }
        let quantum = float.quantum(sum.exponent);
        let count = sum.significand.unsigned_abs() << (sum.last_place - quantum);
        let bits = float.bits(sum.significand < 0, float.encode(count, quantum)?);
        Some(Flags::NX.when(unit.inexact).with(bits))
    }
}

struct Fast<'a> {
    summation: &'a Summation,
    left: &'a [Short],
    right: Option<&'a [Short]>,
    rounds_products: bool,
    mode: Rounding,
    /// The fraction bits of the accumulator's type, and those that a step's result keeps.
    type_bits: u32,
    result_bits: u32,
    min_exponent: i32,
    inexact: bool,
}

impl Fast<'_> {
    /// `term` in units of 2^`unit`, cut if it has lower bits.
    #[inline]
    fn in_units(&mut self, term: Short, unit: i32) -> i128 {
        let shift = unit - term.last_place;
        if shift <= 0 {
            // Only a zero is shifted by more than the span.
            return i128::from(term.significand).wrapping_shl(shift.unsigned_abs());
        }
        let (negative, magnitude) = (term.significand < 0, term.significand.unsigned_abs());
        let (kept, rest) = match shift {
            ..64 => (magnitude >> shift, magnitude << (64 - shift)),
            _ => (0, u64::from(magnitude != 0)),
        };
        self.inexact |= rest != 0;
        let cut = Cut { kept, rest, quantum: unit, negative };
        let magnitude = cut.rounded(self.summation.adder.sum_cut) as i128;
        if negative { -magnitude } else { magnitude }
    }

    /// `units` times 2^`unit`, rounded to a normal number of `fraction_bits`.
    #[inline]
    fn round(&mut self, units: i128, unit: i32, fraction_bits: u32) -> Option<Short> {
        let (negative, magnitude) = (units < 0, units.unsigned_abs());
        let Some(top) = magnitude.checked_ilog2() else { return Some(Short::ZERO) };
        let dropped = top.saturating_sub(fraction_bits);
        let rest = magnitude.unbounded_shl(128 - dropped);
        let cut = Cut {
            kept: (magnitude >> dropped) as u64,
            rest: (rest >> 64) as u64 | u64::from(rest as u64 != 0),
            quantum: unit + dropped as i32,
            negative,
        };
        self.inexact |= rest != 0;
        let count = cut.rounded(self.mode) as i64;
        let zeros = count.trailing_zeros();
        let last_place = cut.quantum + zeros as i32;
        let exponent = cut.quantum + count.ilog2() as i32;
        let significand = if negative { -count } else { count } >> zeros;
        let is_normal = unit + top as i32 >= self.min_exponent && exponent <= 1 - self.min_exponent;
        is_normal.then_some(Short { significand, last_place, exponent })
    }
}

impl Arithmetic for Fast<'_> {
    type Term = Short;
    const ZERO: Short = Short::ZERO;

    #[inline]
    fn term(&mut self, index: usize) -> Option<Short> {
        let mut term = self.left[index];
        if let Some(right) = self.right {
            let right = right[index];
            term.significand = term.significand.checked_mul(right.significand)?;
            term.last_place += right.last_place;
            term.exponent += right.exponent;
        }
        if self.rounds_products {
            return self.round(term.significand.into(), term.last_place, self.type_bits);
        }
        if self.summation.adder.sum_exponent == ProductExponent::Normalised {
            term.exponent = term.exponent.max(term.top());
        }
        // Below 2^63, a term that is shifted out whole is less than half a unit.
        (term.significand != i64::MIN).then_some(term)
    }

    #[inline]
    fn add(&mut self, terms: &[Short], running: Option<Short>) -> Option<Short> {
        let adder = &self.summation.adder;
        let running = running.unwrap_or(Short::ZERO);
        let (early, late) = match adder.sum_addend {
            Addend::Early => (running, Short::ZERO),
            Addend::Late => (Short::ZERO, running),
        };
        let (mut largest, mut unit) = (early.exponent, early.last_place);
        for term in terms {
            largest = largest.max(term.exponent);
            unit = unit.min(term.last_place);
        }
        if let Some(bits) = adder.sum_bits.0 {
            unit = unit.max(largest - bits as i32);
        }
        let finest = unit.min(late.last_place);
        if largest.max(late.exponent) - finest > MAX_SPAN {
            return None;
        }
        let mut total = self.in_units(early, unit);
        for &term in terms {
            total += self.in_units(term, unit);
        }
        total = total.wrapping_shl((unit - finest) as u32) + self.in_units(late, finest);
        self.round(total, finest, self.result_bits)
    }
}
