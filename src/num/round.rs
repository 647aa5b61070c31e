//! The one place where a finite value is rounded to a type.

use super::policy::*;
use super::{DType, Env, Exact, Flagged, Flags, Float, PlantedError, Rounding, Specials};

/// Half a unit, as [`Cut::rest`] counts.
pub(super) const HALF: u64 = 1 << 63;

/// The square root of two, times 2^63 and rounded down.
const ROOT_TWO: u64 = 0xb504_f333_f9de_6484;

impl Rounding {
    /// The dropped part of a unit, times 2^64, above which a magnitude goes up. `odd` is the parity
    /// of its lower neighbour.
    #[inline]
    pub fn threshold(self, negative: bool, odd: bool) -> u64 {
        let always_if = |condition: bool| u64::from(condition).wrapping_sub(1);
        match self {
            Self::Rne => HALF - u64::from(odd),
            Self::Rna => HALF - 1,
            Self::Rhb => HALF - u64::from(!negative),
            Self::Rtz => always_if(false),
            Self::Rdn => always_if(negative),
            Self::Rup => always_if(!negative),
            Self::Rto => always_if(!odd),
        }
    }
}

/// A magnitude cut at the last place of a type.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    /// The whole units.
    pub kept: u64,
    /// The dropped part of a unit, times 2^64, with lost bits jammed.
    pub rest: u64,
    /// The exponent of a unit.
    pub quantum: i32,
    pub negative: bool,
}

impl Cut {
    /// Cuts at 2^`quantum`. Units beyond 2^64 are lost.
    #[inline]
    pub fn at(exact: Exact, quantum: i32) -> Self {
        let units = exact.in_units(quantum - 64);
        Self { kept: (units >> 64) as u64, rest: units as u64, quantum, negative: exact.negative }
    }

    /// Cuts at the last place that `dtype` has at this magnitude.
    pub fn of(exact: Exact, dtype: DType) -> Self {
        Self::at(exact, dtype.float().map_or(0, |float| float.quantum(exact.top())))
    }

    /// Whether the magnitude goes up, given whether its lower neighbour is `odd`.
    #[inline]
    pub fn goes_up(self, rounding: Rounding, odd: bool) -> bool {
        self.rest > rounding.threshold(self.negative, odd)
    }

    /// The whole units after rounding.
    #[inline]
    pub fn rounded(self, rounding: Rounding) -> u128 {
        u128::from(self.kept) + u128::from(self.goes_up(rounding, self.kept & 1 == 1))
    }
}

/// Rounds a finite value to any type, once, and encodes it.
#[inline]
pub fn round_pack(exact: Exact, dtype: DType, env: &Env) -> Flagged {
    if let PlantedError::Through(first) = env.planted_error {
        return round_twice(exact, first, dtype, env);
    }
    match dtype.float() {
        None => round_to_integer(exact, dtype, env),
        Some(float) if float.specials == Specials::Scale => round_logarithm(exact, float, env),
        Some(float) if exact.is_zero() => Flagged::clean(float.bits(exact.negative, 0)),
        Some(float) => {
            let cut = Cut::at(exact, float.quantum(exact.top()));
            let mut parity = cut.kept;
            if float.specials == Specials::Tapered && env.policy.hif8_parity == Parity::Code {
                parity = float.encode(cut.kept, cut.quantum).unwrap_or(parity);
            }
            deliver(exact, cut, cut.goes_up(env.mode(), parity & 1 == 1), dtype, float, env)
        }
    }
}

#[cold]
fn round_twice(exact: Exact, first: DType, dtype: DType, env: &Env) -> Flagged {
    let env = &Env { planted_error: PlantedError::None, ..*env };
    round_pack(exact, first, env).and_then(|bits| super::convert(first, dtype, bits, env))
}

/// Encodes a float whose direction of rounding is decided, and tests its range.
#[inline]
pub(super) fn deliver(
    exact: Exact,
    cut: Cut,
    up: bool,
    dtype: DType,
    float: &Float,
    env: &Env,
) -> Flagged {
    let count = cut.kept + u64::from(up);
    let Some(code) = float.encode(count, cut.quantum) else {
        return Flags::OVERFLOW.with(overflowed(exact.negative, float, env));
    };
    let (bits, inexact) = (float.bits(exact.negative, code), cut.rest != 0 || up);
    if exact.top() >= float.min_exponent {
        return Flags::NX.when(inexact).with(bits);
    }
    let judged = match env.policy.tininess {
        Tininess::Before => exact,
        Tininess::Delivered => Exact::integer(count.into()).scaled(cut.quantum),
        Tininess::After => {
            let full = Cut::at(exact, exact.top() - float.fraction_bits as i32);
            Exact { significand: full.rounded(env.mode()), exponent: full.quantum, ..exact }
        }
    };
    let tiny = match env.policy.fp4_underflow {
        Fp4Underflow::Never if dtype.bits() == 4 => false,
        Fp4Underflow::BelowLeast if dtype.bits() == 4 => judged.top() < cut.quantum,
        _ => judged.top() < float.min_exponent,
    };
    if tiny && env.policy.flush_results {
        return Flags::UNDERFLOW.with(float.bits(exact.negative, 0));
    }
    (Flags::NX | Flags::UF.when(tiny)).when(inexact).with(bits)
}

/// The result of an overflow.
#[cold]
fn overflowed(negative: bool, float: &Float, env: &Env) -> u64 {
    let held = env.policy.directed_overflow == OverflowTo::Largest;
    let stays_finite = match env.mode() {
        Rounding::Rne | Rounding::Rna | Rounding::Rhb => false,
        Rounding::Rto if float.largest & 1 == 0 => {
            held && env.policy.odd_overflow == OverflowTo::Largest
        }
        Rounding::Rtz | Rounding::Rto => held,
        Rounding::Rdn => held && !negative,
        Rounding::Rup => held && negative,
    };
    if stays_finite || env.saturates() {
        float.bits(negative, float.largest)
    } else {
        nearest_infinity(negative, float)
    }
}

/// Infinity, or what stands for it: NaN, or else the largest value.
pub(super) fn nearest_infinity(negative: bool, float: &Float) -> u64 {
    match float.specials {
        Specials::Ieee | Specials::Tapered => float.bits(negative, float.largest + 1),
        Specials::NanOnly | Specials::Scale => float.largest + 1,
        Specials::None => float.bits(negative, float.largest),
    }
}

/// E8M0 rounds the logarithm, and tests the range first.
fn round_logarithm(exact: Exact, float: &Float, env: &Env) -> Flagged {
    let nan = float.largest + 1;
    if exact.negative || exact.is_zero() {
        return Flags::NV.with(nan);
    }
    let (floor, digits) = (exact.top(), exact.in_units(exact.top() - 63) as u64);
    let inexact = digits != HALF;
    if floor < float.min_exponent {
        return Flags::UNDERFLOW.with(if env.saturates() { 0 } else { nan });
    }
    if floor + i32::from(inexact) > -float.min_exponent {
        return Flags::OVERFLOW.with(if env.saturates() { float.largest } else { nan });
    }
    // Any logarithm on the same side of the midpoint rounds alike, so use a quarter.
    let quarters = 4 * floor + i32::from(inexact) + 2 * i32::from(digits > ROOT_TWO);
    let size = Cut::at(Exact::integer(quarters.into()), 2).rounded(env.mode()) as i32;
    Flags::NX.when(inexact).with((size * quarters.signum() - float.min_exponent) as u64)
}

fn round_to_integer(exact: Exact, dtype: DType, env: &Env) -> Flagged {
    let cut = Cut::at(exact, 0);
    let magnitude = cut.rounded(env.mode()) as i128;
    let value = if exact.negative { -magnitude } else { magnitude };
    let bits = value as u64 & dtype.mask();
    if dtype.integer(bits) == value && (exact.top() < 64 || exact.is_zero()) {
        return Flags::NX.when(cut.rest != 0).with(bits);
    }
    let end = range_end(exact.negative, dtype);
    match (env.saturates(), env.policy.integer_overflow) {
        (true, _) if env.policy.clamp_flags == ClampFlags::Invalid => Flags::NV.with(end),
        (true, _) => Flags::OVERFLOW.with(end),
        (false, IntegerOverflow::Wrap) => Flags::OVERFLOW.with(bits),
        (false, IntegerOverflow::Indefinite) => Flags::NV.with(indefinite(dtype)),
        (false, IntegerOverflow::Clamp) => Flags::NV.with(end),
    }
}

/// Wraps or clamps the integer result of integer operands.
#[inline]
pub(super) fn fit_integer(value: i128, dtype: DType, env: &Env) -> Flagged {
    let wrapped = value as u64 & dtype.mask();
    if dtype.integer(wrapped) == value {
        return Flagged::clean(wrapped);
    }
    let bits = if env.saturates() { range_end(value < 0, dtype) } else { wrapped };
    Flags::OF.when(env.policy.integer_flags).with(bits)
}

pub(super) fn range_end(negative: bool, dtype: DType) -> u64 {
    if negative { dtype.lowest() } else { dtype.largest() }
}

/// The integer that stands for an invalid result.
pub(super) fn indefinite(dtype: DType) -> u64 {
    range_end(dtype.is_signed(), dtype)
}
