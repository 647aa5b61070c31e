//! Values apart from any format, and arithmetic on them that loses nothing a rounding needs.

use std::cmp::Ordering;

use num_bigint::BigUint;

use super::{Flagged, Flags, Rounding};

/// A finite value: `significand` times 2^`exponent`.
///
/// A result that does not fit keeps at least 56 bits and sets the lowest if any was lost, so it
/// still rounds correctly to every float type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

/// Shifts right, and sets the lowest bit if a set bit is lost.
#[inline]
pub(super) fn jam(bits: u128, shift: u32) -> u128 {
    let kept = bits.unbounded_shr(shift);
    kept | u128::from(kept.unbounded_shl(shift) != bits)
}

impl Exact {
    pub const ONE: Self = Self::integer(1);

    pub const fn zero(negative: bool) -> Self {
        Self { negative, significand: 0, exponent: 0 }
    }

    pub const fn integer(value: i128) -> Self {
        Self { negative: value < 0, significand: value.unsigned_abs(), exponent: 0 }
    }

    /// `magnitude` times 2^`exponent`, or slightly more if `inexact`.
    pub(super) fn from_big(
        negative: bool,
        magnitude: &BigUint,
        exponent: i32,
        inexact: bool,
    ) -> Self {
        let shift = magnitude.bits().saturating_sub(124);
        let lost = inexact || magnitude.trailing_zeros().is_some_and(|zeros| zeros < shift);
        let kept = u128::try_from(magnitude >> shift).expect("124 bits fit");
        Self { negative, significand: kept | u128::from(lost), exponent: exponent + shift as i32 }
    }

    pub const fn is_zero(self) -> bool {
        self.significand == 0
    }

    /// The exponent of the leading bit of a value that is not zero.
    #[inline]
    pub const fn top(self) -> i32 {
        self.exponent + 127 - self.significand.leading_zeros() as i32
    }

    /// The value times 2^`power`.
    pub const fn scaled(self, power: i32) -> Self {
        Self { exponent: self.exponent + power, ..self }
    }

    /// The magnitude in units of 2^`exponent`, which must fit, with lost bits jammed.
    #[inline]
    pub(super) fn in_units(self, exponent: i32) -> u128 {
        match self.exponent - exponent {
            shift @ 0.. => self.significand.unbounded_shl(shift as u32),
            shift => jam(self.significand, shift.unsigned_abs()),
        }
    }

    /// The sum of values of up to 124 bits. The mode gives only the sign of a zero.
    #[inline]
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let cancelled = Self::zero(rounding == Rounding::Rdn);
        match (self.is_zero(), other.is_zero()) {
            (true, true) if self.negative != other.negative => return cancelled,
            (true, _) => return other,
            (_, true) => return self,
            _ => {}
        }
        let exponent = self.top().max(other.top()) - 125;
        let signed = |term: Self| {
            let magnitude = term.in_units(exponent) as i128;
            if term.negative { -magnitude } else { magnitude }
        };
        match signed(self) + signed(other) {
            0 => cancelled,
            sum => Self::integer(sum).scaled(exponent),
        }
    }

    /// The product.
    #[inline]
    pub fn times(self, other: Self) -> Self {
        let (negative, exponent) =
            (self.negative != other.negative, self.exponent + other.exponent);
        match self.significand.checked_mul(other.significand) {
            Some(significand) => Self { negative, significand, exponent },
            None => {
                let product = BigUint::from(self.significand) * other.significand;
                Self::from_big(negative, &product, exponent, false)
            }
        }
    }

    /// The quotient by a value of up to 64 bits that is not zero.
    pub fn over(self, other: Self) -> Self {
        let exponent = self.top() - 127;
        let dividend = self.in_units(exponent);
        let quotient = dividend / other.significand;
        Self {
            negative: self.negative != other.negative,
            significand: quotient | u128::from(quotient * other.significand != dividend),
            exponent: exponent - other.exponent,
        }
    }

    /// The square root of the magnitude, with the sign kept.
    pub fn sqrt(self) -> Self {
        let exponent = (self.top() - 126) & !1;
        let square = self.in_units(exponent);
        let root = square.isqrt();
        let significand = root | u128::from(root * root != square);
        Self { significand, exponent: exponent / 2, ..self }
    }

    /// One over the square root of a positive value of up to 53 bits.
    pub fn rsqrt(self) -> Self {
        let exponent = (self.top() - 52) & !1;
        let divisor = self.in_units(exponent);
        // 2^176 over the divisor, in two steps of long division.
        let (high, rest) = ((1 << 112) / divisor, ((1 << 112) % divisor) << 64);
        let square = (high << 64) + rest / divisor;
        let root = square.isqrt();
        let inexact = !rest.is_multiple_of(divisor) || root * root != square;
        Self { significand: root | u128::from(inexact), exponent: -88 - exponent / 2, ..self }
    }
}

impl std::ops::Neg for Exact {
    type Output = Self;

    fn neg(self) -> Self {
        Self { negative: !self.negative, ..self }
    }
}

/// A NaN's sign, and its fraction aligned to the top of the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nan {
    pub negative: bool,
    pub payload: u64,
}

impl Nan {
    pub const QUIET: Self = Self { negative: false, payload: 1 << 63 };

    pub const fn is_signalling(self) -> bool {
        self.payload >> 63 == 0
    }

    pub const fn quiet(self) -> Self {
        Self { payload: self.payload | Self::QUIET.payload, ..self }
    }
}

/// The value of an element, or of a result before rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Finite(Exact),
    Infinite { negative: bool },
    Nan(Nan),
}

use Value::{Finite, Infinite};

impl Value {
    /// The result of an invalid operation.
    pub(super) const INVALID: Flagged<Self> = Flags::NV.with(Self::Nan(Nan::QUIET));

    pub const fn is_negative(self) -> bool {
        match self {
            Finite(Exact { negative, .. })
            | Infinite { negative }
            | Self::Nan(Nan { negative, .. }) => negative,
        }
    }

    pub const fn is_zero(self) -> bool {
        matches!(self, Finite(Exact { significand: 0, .. }))
    }

    pub const fn is_nan(self) -> bool {
        matches!(self, Self::Nan(_))
    }

    pub const fn is_signalling(self) -> bool {
        matches!(self, Self::Nan(nan) if nan.is_signalling())
    }

    /// The first NaN among `operands` made quiet, with NV if any signals; or else an invalid result.
    #[cold]
    pub(super) fn nan_of(operands: &[Self]) -> Flagged<Self> {
        let flags = Flags::NV.when(operands.iter().any(|operand| operand.is_signalling()));
        let quieted = |operand: &Self| match operand {
            Self::Nan(nan) => Some(flags.with(Self::Nan(nan.quiet()))),
            _ => None,
        };
        operands.iter().find_map(quieted).unwrap_or(Self::INVALID)
    }

    /// The unrounded IEEE 754 sum. The mode gives only the sign of a zero.
    #[inline]
    pub fn plus(self, other: Self, rounding: Rounding) -> Flagged<Self> {
        Flagged::clean(match (self, other) {
            (Finite(a), Finite(b)) => Finite(a.plus(b, rounding)),
            (Infinite { .. }, Finite(_)) => self,
            (Finite(_), Infinite { .. }) => other,
            (Infinite { .. }, Infinite { .. }) if self == other => self,
            _ => return Self::nan_of(&[self, other]),
        })
    }

    /// The unrounded IEEE 754 product.
    #[inline]
    pub fn times(self, other: Self) -> Flagged<Self> {
        Flagged::clean(match (self, other) {
            (Finite(a), Finite(b)) => Finite(a.times(b)),
            _ if [self, other].iter().any(|factor| factor.is_nan() || factor.is_zero()) => {
                return Self::nan_of(&[self, other]);
            }
            _ => Infinite { negative: self.is_negative() != other.is_negative() },
        })
    }

    /// The unrounded IEEE 754 quotient.
    pub fn over(self, other: Self) -> Flagged<Self> {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Finite(a), Finite(b)) if !b.is_zero() => Flagged::clean(Finite(a.over(b))),
            (Finite(a), Finite(_)) if !a.is_zero() => Flags::DZ.with(Infinite { negative }),
            (Finite(_), Infinite { .. }) => Flagged::clean(Finite(Exact::zero(negative))),
            (Infinite { .. }, Finite(_)) => Flagged::clean(Infinite { negative }),
            _ => Self::nan_of(&[self, other]),
        }
    }

    /// The order of two values, in which the zeros are equal and NaN has no place.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        let key = |value: Self| {
            let (top, digits) = match value {
                Self::Nan(_) => return None,
                Infinite { .. } => (i64::MAX, 0),
                Finite(exact) if exact.is_zero() => return Some((0, 0)),
                Finite(exact) => {
                    ((1 << 32) + i64::from(exact.top()), exact.in_units(exact.top() - 127))
                }
            };
            Some(if value.is_negative() { (-top, !digits) } else { (top, digits) })
        };
        Some(key(self)?.cmp(&key(other)?))
    }
}

/// NaN keeps its sign, so that subtraction passes it on unchanged.
impl std::ops::Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        match self {
            Finite(exact) => Finite(-exact),
            Infinite { negative } => Infinite { negative: !negative },
            nan => nan,
        }
    }
}
