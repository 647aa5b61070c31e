//! Which hard cases a rounding met, for coverage and for aiming stimulus.

use super::round::{Cut, HALF};
use super::{Class, DType, Env, Flags, Rounding, Value, classify, pack};

bitflags::bitflags! {
    /// The corners of one rounding.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Corners: u8 {
        /// Exactly half a unit was dropped.
        const TIE = 0x01;
        /// Only bits below the guard bit were dropped.
        const STICKY_ONLY = 0x02;
        /// Less than a unit past the end of the range, so the mode decides whether it overflows.
        const OVERFLOW_THRESHOLD = 0x04;
        /// The result overflowed, or an integer did not fit.
        const OVERFLOW = 0x08;
        /// Below the least normal, but not zero.
        const SUBNORMAL = 0x10;
        const INFINITY = 0x20;
        const NAN = 0x40;
    }
}

/// The corners met in rounding `value` to `dtype`. The value comes from [`Env::operand`] for a
/// conversion, and from [`unrounded`](super::unrounded) for arithmetic.
pub fn corners(value: Value, dtype: DType, env: &Env) -> Corners {
    let exact = match value {
        Value::Nan(_) => return Corners::NAN,
        Value::Infinite { .. } => return Corners::INFINITY,
        Value::Finite(exact) if exact.is_zero() => return Corners::empty(),
        Value::Finite(exact) => exact,
    };
    let overflows = |env: &Env| pack(value, dtype, env).flags.intersects(Flags::OF | Flags::NV);
    let toward = |rounding| Env::new(rounding, false);
    let mut corners = Corners::empty();
    corners.set(Corners::OVERFLOW, overflows(env));
    if dtype != DType::E8M0 {
        let rest = Cut::of(exact, dtype).rest;
        let cut = pack(value, dtype, &toward(Rounding::Rtz)).value;
        let small = matches!(classify(dtype, cut), Class::Zero | Class::Subnormal);
        let [down, up] = [Rounding::Rdn, Rounding::Rup].map(|mode| overflows(&toward(mode)));
        corners.set(Corners::TIE, rest == HALF);
        corners.set(Corners::STICKY_ONLY, (1..HALF).contains(&rest));
        corners.set(Corners::OVERFLOW_THRESHOLD, down != up);
        corners.set(Corners::SUBNORMAL, small && dtype.is_float());
    }
    corners
}
