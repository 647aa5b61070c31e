//! Classes of elements, their order and the distance between them.

use std::cmp::Ordering;

use super::{DType, Specials, Value, unpack};

/// What kind of value an element holds. An integer is zero or normal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Zero,
    Subnormal,
    Normal,
    Infinite,
    QuietNan,
    SignallingNan,
}

pub fn classify(dtype: DType, bits: u64) -> Class {
    match unpack(dtype, bits) {
        Value::Nan(nan) if nan.is_signalling() => Class::SignallingNan,
        Value::Nan(_) => Class::QuietNan,
        Value::Infinite { .. } => Class::Infinite,
        Value::Finite(exact) if exact.is_zero() => Class::Zero,
        Value::Finite(exact) => match dtype.float() {
            Some(float) if exact.top() < float.min_exponent => Class::Subnormal,
            _ => Class::Normal,
        },
    }
}

pub fn is_nan(dtype: DType, bits: u64) -> bool {
    unpack(dtype, bits).is_nan()
}

pub fn is_finite(dtype: DType, bits: u64) -> bool {
    matches!(unpack(dtype, bits), Value::Finite(_))
}

/// Whether the sign is minus, as that of -0 is.
pub fn is_negative(dtype: DType, bits: u64) -> bool {
    unpack(dtype, bits).is_negative()
}

/// The order by value, in which the zeros are equal and NaN has no place.
pub fn compare(dtype: DType, a: u64, b: u64) -> Option<Ordering> {
    unpack(dtype, a).compare(unpack(dtype, b))
}

/// The order by sign and magnitude: -NaN, -infinity, …, -0, +0, …, +infinity, +NaN.
pub fn total_order(dtype: DType, a: u64, b: u64) -> Ordering {
    let key = |bits| (rank(dtype, bits), !is_negative(dtype, bits));
    key(a).cmp(&key(b))
}

/// How many steps of the type lie between two elements, unless either is NaN. The zeros are one
/// point, and infinity follows the largest value.
pub fn ulp_distance(dtype: DType, a: u64, b: u64) -> Option<u64> {
    compare(dtype, a, b).map(|_| rank(dtype, a).abs_diff(rank(dtype, b)) as u64)
}

/// The signed count of steps from zero.
fn rank(dtype: DType, bits: u64) -> i128 {
    let Some(float) = dtype.float() else { return dtype.integer(bits) };
    let mut steps = float.code(bits);
    if float.specials == Specials::Tapered {
        // HiF8's codes are not in the order of their values.
        if is_nan(dtype, bits) {
            return 128;
        }
        let below = |&code: &u64| compare(dtype, code, steps) == Some(Ordering::Less);
        steps = (0..128).filter(below).count() as u64;
    }
    if bits & float.sign != 0 { -i128::from(steps) } else { steps.into() }
}
