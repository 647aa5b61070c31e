//! What is special about one lane's operands and exact result, in words that name a finding.

use std::cmp::Ordering;

use crate::num::{self, Class, Corners, DType, Env, Exact, Flags, Rounding, Value};

crate::choice! {
    /// One thing that can be true of a lane. The more telling come first.
    pub enum Feature {
        SignallingNan = "signalling NaN operand",
        QuietNan = "quiet NaN operand",
        Nan = "NaN operand",
        Invalid = "invalid operation",
        Infinite = "infinite operand",
        Pole = "division by zero",
        Least = "exactly the least integer",
        Greatest = "exactly the greatest integer",
        BelowLeast = "below the least integer, but rounds to it",
        AboveGreatest = "above the greatest integer, but rounds to it",
        NegativeToZero = "negative, but rounds to an unsigned zero",
        RoundsOutOfRange = "rounds out of the integer's range",
        CarriesOut = "magnitude rounds up to 2^width",
        NegativeToUnsigned = "negative to unsigned",
        OutOfRange = "out of the integer's range",
        RoundsToEnd = "rounds to an end of the integer's range",
        RoundsToOverflow = "overflows only by rounding",
        Overflow = "overflow",
        AboveLargest = "above the largest value, but rounds to it",
        TinyThenNormal = "tiny before rounding, normal after",
        RoundsToZero = "rounds to zero",
        SubnormalResult = "subnormal result",
        Tiny = "tiny result",
        ZeroResult = "result exactly zero",
        SubnormalOperand = "subnormal operand",
        ZeroOperand = "zero operand",
        Tie = "tie",
        Inexact = "inexact result",
        Exact = "exact result",
        Ordinary = "any operands",
        Negative = "negative",
    }
}

impl Feature {
    /// Whether it marks out a corner, and is not true of most lanes.
    pub fn is_corner(self) -> bool {
        self < Self::Inexact
    }
}

/// The features of one lane, or those that several lanes share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features(u32);

impl Features {
    /// A lane of which nothing is known.
    pub const ORDINARY: Self = Self(1 << Feature::Ordinary as u32);

    fn add(&mut self, feature: Feature, holds: bool) {
        self.0 |= u32::from(holds) << feature as u32;
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    /// The most telling.
    pub fn first(self) -> Feature {
        Feature::ALL[self.0.trailing_zeros() as usize]
    }

    #[must_use]
    pub fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// These, and the features of one more operand.
    #[must_use]
    pub fn with_operand(mut self, dtype: DType, bits: u64) -> Self {
        let class = num::classify(dtype, bits);
        self.add(Feature::SignallingNan, class == Class::SignallingNan);
        self.add(Feature::QuietNan, class == Class::QuietNan);
        self.add(Feature::Nan, matches!(class, Class::SignallingNan | Class::QuietNan));
        self.add(Feature::Infinite, class == Class::Infinite);
        self.add(Feature::SubnormalOperand, class == Class::Subnormal);
        self.add(Feature::ZeroOperand, class == Class::Zero);
        self
    }

    /// These, and the features of rounding the exact result to `to`. The operands come first.
    #[must_use]
    pub fn with_result(mut self, result: Value, to: DType, rounding: Rounding) -> Self {
        self.add(Feature::Negative, result.is_negative() && !result.is_nan());
        match result {
            Value::Nan(_) => self.add(Feature::Invalid, !self.has(Feature::Nan)),
            Value::Infinite { .. } => self.add(Feature::Pole, !self.has(Feature::Infinite)),
            Value::Finite(exact) if exact.is_zero() => self.add(Feature::ZeroResult, true),
            Value::Finite(exact) => self.add_rounding(exact, to, rounding),
        }
        self
    }

    fn add_rounding(&mut self, exact: Exact, to: DType, rounding: Rounding) {
        let env = &Env::new(rounding, false);
        let rounded = num::round_pack(exact, to, env);
        let overflows = rounded.flags.contains(Flags::OF);
        let fits_uncut = || {
            !num::round_pack(exact, to, &Env::new(Rounding::Rtz, false)).flags.contains(Flags::OF)
        };
        let by_rounding = overflows && fits_uncut();
        let end = if exact.negative { to.lowest() } else { to.largest() };
        let order = Value::Finite(exact).compare(num::unpack(to, end));
        let outward = if exact.negative { Ordering::Less } else { Ordering::Greater };
        let rounds_back = order == Some(outward) && !overflows;

        let inexact = rounded.flags.contains(Flags::NX);
        self.add(if inexact { Feature::Inexact } else { Feature::Exact }, true);
        let corners = || num::corners(Value::Finite(exact), to, env);
        self.add(Feature::Tie, inexact && corners().contains(Corners::TIE));

        if let Some(float) = to.float() {
            let tiny = exact.top() < float.min_exponent;
            let class = num::classify(to, rounded.value);
            self.add(Feature::RoundsToOverflow, by_rounding);
            self.add(Feature::Overflow, overflows);
            self.add(Feature::AboveLargest, rounds_back && rounded.value == end);
            self.add(Feature::TinyThenNormal, tiny && class == Class::Normal);
            self.add(Feature::RoundsToZero, class == Class::Zero);
            self.add(Feature::SubnormalResult, class == Class::Subnormal);
            self.add(Feature::Tiny, tiny);
            return;
        }
        let [exactly, from_outside] = match (exact.negative, to.is_signed()) {
            (false, _) => [Feature::Greatest, Feature::AboveGreatest],
            (true, true) => [Feature::Least, Feature::BelowLeast],
            (true, false) => [Feature::Least, Feature::NegativeToZero],
        };
        let wraps_to_zero = rounded.value == 0 && exact.top() + 1 == to.bits() as i32;
        self.add(exactly, order == Some(Ordering::Equal));
        self.add(from_outside, rounds_back);
        self.add(Feature::RoundsOutOfRange, by_rounding);
        self.add(Feature::CarriesOut, overflows && wraps_to_zero);
        self.add(Feature::NegativeToUnsigned, overflows && exact.negative && !to.is_signed());
        self.add(Feature::OutOfRange, overflows);
        self.add(Feature::RoundsToEnd, inexact && !overflows && rounded.value == end);
    }
}
