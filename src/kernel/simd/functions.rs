//! exp, log and rsqrt of FP32 lanes, as the middle stage of the pipeline.
//!
//! Each is estimated in FP64, to within 2^-41 of its size. The estimate rounds as the true value
//! does, in every mode and to every type, unless a 25-bit number lies that close to it. Such lanes
//! are declined, and they include every exact result.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i32x16, mask32x16, u32x16};
use fearless_simd_macros::simd;

use super::Base;
use super::vector::*;
use crate::num::Op;

/// How near to a 25-bit number an estimate is declined, in its last places. That is at least 2^-40
/// of its size.
pub const MARGIN: u32 = 1 << 13;

/// e^r for |r| up to ln 2 / 2, to within 2^-45 of its size. It comes from the series of 1/n!.
const EXP_SERIES: [f64; 10] = {
    let (mut terms, mut n) = ([1.0; LONG], 1);
    while n < LONG {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    economised(terms, -0.347, 0.347)
};

/// ln((1 + s) / (1 - s)) / s in powers of s², for |s| up to 0.172, to within 2^-44 of its size. It
/// comes from the series of 2/(2n + 1).
const LOG_SERIES: [f64; 6] = {
    let (mut terms, mut n) = ([0.0; LONG], 0);
    while n < LONG {
        terms[n] = 2.0 / (2 * n + 1) as f64;
        n += 1;
    }
    economised(terms, 0.0, 0.172 * 0.172)
};

/// So many terms of either series reach the precision of FP64.
const LONG: usize = 14;

/// A shorter polynomial that stays near `terms` from `low` to `high`. Each highest power is taken away
/// as a multiple of Chebyshev's polynomial, which is the smallest there of any with that power.
const fn economised<const N: usize>(mut terms: [f64; LONG], low: f64, high: f64) -> [f64; N] {
    let (middle, radius) = ((high + low) / 2.0, (high - low) / 2.0);
    // Row n has the polynomial of degree n whose highest coefficient is 1.
    let (mut chebyshev, mut n) = ([[0.0; LONG]; LONG], 1);
    chebyshev[0][0] = 1.0;
    while n < LONG {
        let (weight, mut power) = (radius * radius / if n == 2 { 2.0 } else { 4.0 }, 0);
        while power <= n {
            let raised = if power > 0 { chebyshev[n - 1][power - 1] } else { 0.0 };
            let earlier = if n > 1 { chebyshev[n - 2][power] } else { 0.0 };
            chebyshev[n][power] = raised - middle * chebyshev[n - 1][power] - weight * earlier;
            power += 1;
        }
        n += 1;
    }
    while n > N {
        n -= 1;
        let mut power = 0;
        while power < n {
            terms[power] -= terms[n] * chebyshev[n][power];
            power += 1;
        }
    }
    *terms.first_chunk().unwrap()
}

/// Sums the even and the odd powers apart, which halves the chain of dependent steps.
#[inline(always)]
fn series<const N: usize>(terms: &[f64; N], x: f64x8<Base>) -> f64x8<Base> {
    let square = x * x;
    let mut sums = [f64x8::splat(x.simd, terms[N - 2]), f64x8::splat(x.simd, terms[N - 1])];
    for index in (0..N - 2).rev() {
        sums = [sums[1].mul_add(square, terms[index]), sums[0]];
    }
    sums[1].mul_add(x, sums[0])
}

/// For |x| below 128, as 2^k e^r. The error of k ln 2 is below 2^-46.
#[inline(always)]
fn exp(x: f64x8<Base>) -> f64x8<Base> {
    let anchored = x.mul_add(LOG2_E, WHOLE_NUMBERS);
    let r = (anchored - WHOLE_NUMBERS).mul_add_precise(-LN_2, x);
    (series(&EXP_SERIES, r).to_bits() + (anchored.to_bits() << 52)).bitcast()
}

/// ln(2^k m), for m within a factor of √2 of 1.
#[inline(always)]
fn log(k: f64x8<Base>, m: f64x8<Base>) -> f64x8<Base> {
    let s = (m - 1.0) / (m + 1.0);
    k.mul_add(LN_2, s * series(&LOG_SERIES, s * s))
}

/// One Newton step from `guess`, which is good to 2^-23.
#[inline(always)]
fn rsqrt(x: f64x8<Base>, guess: f64x8<Base>) -> f64x8<Base> {
    (x * guess).mul_add(guess, -1.0).mul_add(guess * -0.5, guess)
}

/// Estimates the function. An operand outside the domain of its formula gives NaN.
#[simd]
pub fn estimate(simd: Base, op: Op, input: &[LaneGroup], doubles: &mut [DoubleGroup]) {
    macro_rules! each {
        (|$x:ident| $function:ident($($name:ident = $operand:expr),+)) => {
            for (out, lanes) in doubles.iter_mut().zip(input) {
                let $x = read(simd, lanes);
                $(let $name = $operand.bitcast::<f32x16<Base>>().widen();)+
                *out = double_row(($function($($name.0),+), $function($($name.1),+)));
            }
        };
    }
    let declined = splat(simd, DECLINED);
    match op {
        Op::Exp => each!(|x| exp(x = exceeds(x & !SIGN, 128f32.to_bits() - 1).select(declined, x))),
        Op::Log => each!(|x| log(
            k = binade(x).to_float::<f32x16<Base>>(),
            m = is_positive_normal(x).select(x - (binade(x) << 23).cast_unsigned(), declined)
        )),
        _ => each!(|x| rsqrt(
            operand = x,
            guess = (f32x16::splat(simd, 1.0) / x.bitcast::<f32x16<Base>>().sqrt())
        )),
    }
}

#[inline(always)]
fn is_positive_normal(x: u32x16<Base>) -> mask32x16<Base> {
    (x - LEAST_NORMAL).simd_lt(INFINITY - LEAST_NORMAL)
}

/// The exponent of the power of two that is within a factor of √2 of a positive normal number.
#[inline(always)]
fn binade(x: u32x16<Base>) -> i32x16<Base> {
    (x - std::f32::consts::FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest relative error of a polynomial in `power(x)`, for x from `-end` to `end`.
    fn error(terms: &[f64], end: f64, power: fn(f64) -> f64, function: fn(f64) -> f64) -> f64 {
        let at = |x: f64| terms.iter().rfold(0.0, |sum, term| sum * power(x) + term) / function(x);
        let points = (-5000..5000).map(|step| end * (f64::from(step) + 0.5) / 5000.0);
        points.map(|x| (at(x) - 1.0).abs()).fold(0.0, f64::max)
    }

    #[test]
    fn the_polynomials_keep_their_stated_bounds() {
        assert!(error(&EXP_SERIES, LN_2 / 2.0, |r| r, f64::exp) < 2f64.powi(-45));
        assert!(error(&LOG_SERIES, 0.172, |s| s * s, |s| 2.0 * s.atanh() / s) < 2f64.powi(-44));
    }
}
