//! The middle stage: operations on FP32 lanes.
//!
//! A result bound for a narrower type is rounded to odd, which the last stage can round again
//! without error. NaN and infinite results are left for the last stage to decline.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, mask32x16, u32x16, u64x8};
use fearless_simd_macros::simd;

use super::Base;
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
odd_sum!(odd_sum, f64x8, u64x8, 63);

/// The sums of [`remainder_terms`], rounded to odd. They can neither overflow nor cancel.
#[simd]
pub fn remainders_to_odd(simd: Base, [a, b]: [&[LaneGroup]; 2], rows: &mut [LaneGroup]) {
    for ((out, a), b) in rows.iter_mut().zip(a).zip(b) {
        *out = row(odd_sum_single(read_float(simd, a), read_float(simd, b), false).bitcast());
    }
}

/// The same sums in RNE. Gives NX, if any lane raised it.
#[simd]
pub fn remainders_to_nearest(
    simd: Base,
    [a, b]: [&[LaneGroup]; 2],
    rows: &mut [LaneGroup],
) -> Flags {
    let mut is_inexact = mask32x16::splat(simd, false);
    for ((out, rest), correction) in rows.iter_mut().zip(a).zip(b) {
        let (rest, correction) = (read_float(simd, rest), read_float(simd, correction));
        let sum = rest + correction;
        // The correction is zero or the larger term, so taking it away again is exact.
        is_inexact |= (sum - correction - rest).abs().simd_gt(0.0);
        *out = row(sum.to_bits());
    }
    Flags::NX.when(is_inexact.any_true())
}

/// Computes in FP64, so that rounding to FP32 gives what rounding the exact result does.
///
/// Products of FP32 values are exact in FP64. An inexact quotient or root differs from every
/// 25-bit value by more than the rounding to FP64 can hide.
#[simd]
pub fn compute<S: Simd>(
    simd: S,
    op: Op,
    mode: Rounding,
    operands: [&[LaneGroup]; 3],
    doubles: &mut [DoubleGroup],
) {
    let downward = mode == Rounding::Rdn;
    for (index, out) in doubles.iter_mut().enumerate() {
        macro_rules! halves {
            ($($name:ident = $operand:literal),+ => $result:expr) => {{
                $(let $name = read_float(simd, &operands[$operand][index]).widen();)+
                ({ $(let $name = $name.0;)+ $result }, { $(let $name = $name.1;)+ $result })
            }};
        }
        *out = double_row(match op {
            Op::Add => halves!(a = 0, b = 1 => odd_sum(a, b, downward)),
            Op::Sub => halves!(a = 0, b = 1 => odd_sum(a, -b, downward)),
            Op::Mul => halves!(a = 0, b = 1 => a * b),
            Op::Div => halves!(a = 0, b = 1 => a / b),
            Op::Fma => halves!(a = 0, b = 1, c = 2 => odd_sum(a * b, c, downward)),
            Op::Sqrt => halves!(a = 0 => a.sqrt()),
            _ => halves!(a = 0 => f64x8::splat(simd, 1.0) / a),
        });
    }
}

/// Whether FP32 has the digits for every product of two elements.
pub fn has_short_products(dtype: DType) -> bool {
    dtype.float().is_some_and(|float| 2 * (float.fraction_bits + 1) <= f32::MANTISSA_DIGITS)
}

/// The products of [such elements](has_short_products), or their sums with `addends` rounded to odd.
/// It declines a product that may have underflowed.
#[simd]
pub fn short_products(
    simd: Base,
    mode: Rounding,
    [a, b]: [&[LaneGroup]; 2],
    addends: Option<&[LaneGroup]>,
    rows: &mut [LaneGroup],
) {
    for (index, ((out, a), b)) in rows.iter_mut().zip(a).zip(b).enumerate() {
        let (a, b) = (read_float(simd, a), read_float(simd, b));
        let is_exact = (a * b).abs().simd_gt(f32::MIN_POSITIVE) | a.simd_eq(0.0) | b.simd_eq(0.0);
        let mut result = is_exact.select(a * b, f32x16::splat(simd, f32::NAN));
        if let Some(addends) = addends {
            let addend = read_float(simd, &addends[index]);
            result = odd_sum_single(result, addend, mode == Rounding::Rdn);
        }
        *out = row(result.to_bits());
    }
}

/// S32 or U32 elements in FP64.
#[simd]
pub fn from_words(simd: Base, dtype: DType, words: &[LaneGroup], doubles: &mut [DoubleGroup]) {
    let bias = if dtype.is_signed() { 0 } else { SIGN };
    for (out, words) in doubles.iter_mut().zip(words) {
        *out = double_row(to_doubles(read(simd, words), bias));
    }
}

/// Rounds FP64 lanes, each of which is zero or normal, to FP32 with `rounder`, and gives NX if any
/// lane raised it. With no rounder it rounds to odd, for a later stage to round again.
///
/// It declines what may underflow or overflow, and what is less than `margin` last places from a
/// 25-bit number.
#[simd]
pub fn to_singles<S: Simd>(
    simd: S,
    rounder: Option<Rounder>,
    margin: u32,
    doubles: &[DoubleGroup],
    rows: &mut [LaneGroup],
) -> Flags {
    const REBIAS: u32 = (1023 - 127) << 20;
    let (zero, mut lost) = (splat(simd, 0), splat(simd, 0));
    for (out, [low, high]) in rows.iter_mut().zip(doubles) {
        let (lower, upper) = split_doubles(read(simd, low).bitcast(), read(simd, high).bitcast());
        let magnitude = (upper & !SIGN) - REBIAS;
        let is_clear =
            ((lower + margin) & ((1 << 28) - 1)).cast_signed().simd_gt(2 * margin as i32 - 1);
        let normal = (magnitude - (1 << 20)).simd_lt((254 << 20) - 1) & is_clear;
        let dropped = lower << 3 & normal.to_vector().cast_unsigned();
        let kept = (magnitude << 3) | (lower >> 29);
        let rounded = match rounder {
            Some(rounder) => {
                lost |= dropped;
                rounder.round(is_negative(upper), kept, dropped)
            }
            None => kept | dropped.min(1),
        };
        let other = ((upper & !SIGN).simd_eq(0) & is_clear).select(zero, splat(simd, DECLINED));
        *out = row(normal.select(rounded, other) | upper & SIGN);
    }
    Flags::NX.when(lost.simd_ne(0).any_true())
}

/// min or max, with -0 below +0.
#[simd]
pub fn extreme(simd: Base, op: Op, [a, b]: [&[LaneGroup]; 2], rows: &mut [LaneGroup]) {
    for ((out, a), b) in rows.iter_mut().zip(a).zip(b) {
        let (a, b) = (read(simd, a), read(simd, b));
        // Two negative floats are in the reverse of their order as integers.
        let less = a.cast_signed().simd_lt(b.cast_signed()) ^ is_negative(a & b);
        let chosen = if op == Op::Min { less.select(a, b) } else { less.select(b, a) };
        let unordered = exceeds((a & !SIGN).max(b & !SIGN), INFINITY);
        *out = row(unordered.select(splat(simd, DECLINED), chosen));
    }
}

/// What PRELU multiplies `a` by: 1 where it is positive, and elsewhere `b`.
#[simd]
pub fn slopes(simd: Base, [a, b]: [&[LaneGroup]; 2], rows: &mut [LaneGroup]) {
    for ((out, a), b) in rows.iter_mut().zip(a).zip(b) {
        let is_positive = read_float(simd, a).simd_gt(0.0);
        *out = row(is_positive.select(splat(simd, 1f32.to_bits()), read(simd, b)));
    }
}

/// A quotient that is not whole is at least 2^-24 from the next whole number. Below 2^26, rounding
/// it to FP64 cannot close that gap. Larger ones are declined.
#[inline(always)]
fn truncated_rest(a: f64x8<Base>, b: f64x8<Base>) -> f64x8<Base> {
    let quotient = (a / b).trunc();
    let is_small = quotient.abs().simd_lt(f64::from(1 << 26));
    is_small.select((-quotient).mul_add_precise(b, a), f64x8::splat(a.simd, f64::NAN))
}

/// Two terms whose sum is the remainder: that of the truncated quotient, which is exact, and the
/// divisor where flooring takes one more away.
#[simd]
pub fn remainder_terms(
    simd: Base,
    floors: bool,
    [a, b]: [&[LaneGroup]; 2],
    [rests, corrections]: [&mut [LaneGroup]; 2],
) {
    for (((rest_out, correction), a), b) in rests.iter_mut().zip(corrections).zip(a).zip(b) {
        let (dividend, divisor) = (read_float(simd, a).widen(), read_float(simd, b).widen());
        let (low, high) =
            (truncated_rest(dividend.0, divisor.0), truncated_rest(dividend.1, divisor.1));
        let (a, b, size) = (read(simd, a), read(simd, b), low.narrow(high).to_bits() & !SIGN);
        let result_sign = if floors { b } else { a } & SIGN;
        let rest = size.simd_eq(0).select(result_sign, size | a & SIGN);
        *rest_out = row(rest);
        *correction = row(is_negative(rest ^ result_sign).select(b, result_sign));
    }
}
