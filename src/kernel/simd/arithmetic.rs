//! The middle stage: operations on FP32 lanes.
//!
//! A result bound for a narrower type is rounded to odd, which the last stage can round again
//! without error. NaN and infinite results are left for the last stage to decline.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, mask32x16, u32x16, u64x8};
use fearless_simd_macros::simd;

use super::vector::*;
use crate::num::{DType, Flags, Op, Rounding};

/// Defines the sum rounded to odd, by Knuth's error-free addition.
macro_rules! odd_sum {
    ($name:ident, $float:ident, $bits:ident, $sign_bit:literal) => {
        #[inline(always)]
        fn $name<S: Simd>(a: $float<S>, b: $float<S>, downward: bool) -> $float<S> {
            let sum = a + b;
            let part = sum - a;
            let error = (a - (sum - part)) + (b - part);
            let mut bits: $bits<S> = sum.bitcast();
            let truncated = bits - ((bits ^ error.to_bits()) >> $sign_bit);
            bits = error.abs().simd_gt(0.0).select(truncated | 1, bits);
            if downward {
                let sign = (a.to_bits() | b.to_bits()) & (1 << $sign_bit);
                bits = sum.simd_eq(0.0).select(sign, bits);
            }
            bits.bitcast()
        }
    };
}

odd_sum!(odd_sum_single, f32x16, u32x16, 31);
odd_sum!(odd_sum_double, f64x8, u64x8, 63);

/// Adds or subtracts FP16 operands, or narrower ones, whose error terms cannot overflow.
#[simd]
pub fn add_to_odd<S: Simd>(
    simd: S,
    op: Op,
    mode: Rounding,
    [a, b]: [&[LaneGroup]; 2],
    rows: &mut [LaneGroup],
) {
    let negation = if op == Op::Sub { SIGN } else { 0 };
    for ((out, a), b) in rows.iter_mut().zip(a).zip(b) {
        let b = (read(simd, b) ^ negation).bitcast();
        *out = row(odd_sum_single(read_float(simd, a), b, mode == Rounding::Rdn).bitcast());
    }
}

/// Computes in FP64 and rounds to FP32 with `rounder`. Gives NX, if any lane raised it.
///
/// Products of FP32 values are exact in FP64. An inexact quotient or root differs from every
/// 25-bit value by more than the rounding to FP64 can hide.
#[simd]
pub fn compute<S: Simd>(
    simd: S,
    op: Op,
    mode: Rounding,
    rounder: Rounder,
    operands: [&[LaneGroup]; 3],
    rows: &mut [LaneGroup],
) -> Flags {
    let (downward, mut lost) = (mode == Rounding::Rdn, splat(simd, 0));
    for (index, out) in rows.iter_mut().enumerate() {
        macro_rules! halves {
            ($($name:ident = $operand:literal),+ => $result:expr) => {{
                $(let $name = read_float(simd, &operands[$operand][index]).widen();)+
                ({ $(let $name = $name.0;)+ $result }, { $(let $name = $name.1;)+ $result })
            }};
        }
        let (low, high) = match op {
            Op::Add => halves!(a = 0, b = 1 => odd_sum_double(a, b, downward)),
            Op::Sub => halves!(a = 0, b = 1 => odd_sum_double(a, -b, downward)),
            Op::Mul => halves!(a = 0, b = 1 => a * b),
            Op::Div => halves!(a = 0, b = 1 => a / b),
            Op::Fma => halves!(a = 0, b = 1, c = 2 => odd_sum_double(a * b, c, downward)),
            Op::Sqrt => halves!(a = 0 => a.sqrt()),
            _ => halves!(a = 0 => f64x8::splat(simd, 1.0) / a),
        };
        *out = row(to_single(low, high, rounder, &mut lost));
    }
    Flags::NX.when(lost.simd_ne(0).any_true())
}

/// Rounds S32 or U32 elements to FP32. Gives NX, if any lane raised it.
#[simd]
pub fn from_words<S: Simd>(
    simd: S,
    dtype: DType,
    rounder: Rounder,
    words: &[LaneGroup],
    rows: &mut [LaneGroup],
) -> Flags {
    let mut lost = splat(simd, 0);
    for (out, words) in rows.iter_mut().zip(words) {
        let words = read(simd, words);
        let upper =
            if dtype.is_signed() { words.cast_signed() >> 16 } else { (words >> 16).cast_signed() };
        let upper = (upper.to_float::<f32x16<S>>() * 65536.0).widen();
        let lower = (words & 0xffff).cast_signed().to_float::<f32x16<S>>().widen();
        *out = row(to_single(upper.0 + lower.0, upper.1 + lower.1, rounder, &mut lost));
    }
    Flags::NX.when(lost.simd_ne(0).any_true())
}

/// Rounds to FP32, and gathers the dropped bits in `lost`. It declines what may underflow or
/// overflow. A lane that is not zero is a normal FP64 value.
#[inline(always)]
fn to_single<S: Simd>(
    low: f64x8<S>,
    high: f64x8<S>,
    rounder: Rounder,
    lost: &mut u32x16<S>,
) -> u32x16<S> {
    const REBIAS: u32 = (1023 - 127) << 20;
    let simd = low.simd;
    let (lower, upper) = low.bitcast::<u32x16<S>>().deinterleave(high.bitcast::<u32x16<S>>());
    let magnitude = (upper & !SIGN) - REBIAS;
    let normal = (magnitude - (1 << 20)).simd_lt((254 << 20) - 1);
    let dropped = normal.select(lower << 3, splat(simd, 0));
    *lost |= dropped;
    let rounded = rounder.round(is_negative(upper), (magnitude << 3) | (lower >> 29), dropped);
    let other = (upper & !SIGN).simd_eq(0).select(splat(simd, 0), splat(simd, DECLINED));
    normal.select(rounded, other) | upper & SIGN
}

#[inline(always)]
fn unordered<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> mask32x16<S> {
    a.is_nan() | b.is_nan()
}

/// min or max, with -0 below +0.
#[simd]
pub fn extreme<S: Simd>(simd: S, op: Op, [a, b]: [&[LaneGroup]; 2], rows: &mut [LaneGroup]) {
    for ((out, a), b) in rows.iter_mut().zip(a).zip(b) {
        let (a, b) = (read(simd, a), read(simd, b));
        // Two negative floats are in the reverse of their order as integers.
        let less = a.cast_signed().simd_lt(b.cast_signed()) ^ is_negative(a & b);
        let chosen = if op == Op::Min { less.select(a, b) } else { less.select(b, a) };
        *out = row(unordered::<S>(a.bitcast(), b.bitcast()).select(splat(simd, DECLINED), chosen));
    }
}

/// Writes one bit a lane, and marks the lanes with a NaN as declined.
#[simd]
pub fn compare<S: Simd>(
    simd: S,
    op: Op,
    [a, b]: [&[LaneGroup]; 2],
    output: &mut [u8],
    declined: &mut [u16],
) {
    let outputs = output.as_chunks_mut().0.iter_mut().zip(declined);
    for (((out, declined), a), b) in outputs.zip(a).zip(b) {
        let (a, b) = (read_float(simd, a), read_float(simd, b));
        let holds = match op {
            Op::Eq => a.simd_eq(b),
            Op::Lt => a.simd_lt(b),
            Op::Le => a.simd_le(b),
            Op::Gt => a.simd_gt(b),
            Op::Ge => a.simd_ge(b),
            _ => !a.simd_eq(b),
        };
        *out = (holds.to_bitmask() as u16).to_le_bytes();
        *declined = unordered(a, b).to_bitmask() as u16;
    }
}
