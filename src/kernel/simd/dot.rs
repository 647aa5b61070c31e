//! FP32 sums in a multi-term adder of the kind that GPUs have, eight columns at a time.
//!
//! FP64 holds each product, each term after its cut, and their total exactly. Infinities and NaNs
//! pass through it as they pass through the adder. The reference takes the sums that leave FP32's
//! normal range, and the zeros that may be negative.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8, u64x8};
use fearless_simd_macros::simd;

use super::{Base, Vectors, host};
use crate::kernel::{self, reference, reference::Factors};
use crate::num::DType::{self, Fp32};
use crate::num::{
    Addend, Env, Flags, MultiplyAdd, PlantedError, ProductExponent, Rounding, SumOrder, Summation,
    Tree,
};

const WIDTH: usize = 8;
/// With more bits after the cut, the total of 65 terms would not fit FP64.
const MAX_BITS: u32 = 44;
const EXPONENT: u64 = f64::INFINITY.to_bits();

type Doubles = f64x8<Base>;

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// An element, and 2 to the [exponent](crate::num::Term::exponent) by which it is aligned. That
/// weight is 0 for a zero, an infinity or a NaN.
#[derive(Clone, Copy)]
struct Weighed<T> {
    value: T,
    weight: T,
}

fn takes(Summation { adder, order, dtype, env }: &Summation, factors: &Factors) -> bool {
    let is_narrow_float = |&(dtype, _): &(DType, _)| dtype.is_float() && dtype.bits() <= 32;
    adder.sum_bits.0.is_some_and(|bits| bits <= MAX_BITS)
        && (adder.sum_cut, adder.sum_exponent) == (Rounding::Rtz, ProductExponent::Raw)
        && (adder.sum_addend, adder.sum_tree) == (Addend::Early, Tree::Flat)
        && (*order, *dtype) == (SumOrder::Ascending, Fp32)
        && (env.planted_error, env.policy.multiply_add) == (PlantedError::None, MultiplyAdd::Fused)
        && env.is_plain_ieee()
        && !env.policy.fma_nan_invalid
        && [factors.a, factors.b].iter().all(is_narrow_float)
        && !factors.sizes.contains(&0)
}

/// The first `count` elements. A signalling NaN raises NV here.
fn weighed((dtype, bytes): (DType, &[u8]), count: usize, flags: &mut Flags) -> Vec<Weighed<f64>> {
    let mut singles = vec![0; 4 * count];
    *flags |= kernel::convert(dtype, Fp32, bytes, &mut singles, &Env::DEFAULT);
    let least = power_of_two(dtype.float().map_or(0, |float| float.min_exponent)).to_bits();
    let weigh = |&single: &[u8; 4]| {
        let value = f64::from(f32::from_le_bytes(single));
        let field = value.to_bits() & EXPONENT;
        let weight = if field == 0 || field == EXPONENT { 0 } else { field.max(least) };
        Weighed { value, weight: f64::from_bits(weight) }
    };
    singles.as_chunks().0.iter().map(weigh).collect()
}

impl Vectors {
    /// See [`crate::kernel::dot`].
    pub fn dot(self, summation: &Summation, factors: &Factors, sums: &mut [u8]) -> Option<Flags> {
        if !takes(summation, factors) {
            return None;
        }
        let mut declined = Vec::new();
        let run = || multiply(self.base(), summation, factors, sums, &mut declined);
        let (flags, _) = host::in_default_environment(run);
        Some(flags | reference::dot(summation, factors, declined, sums))
    }
}

#[simd]
fn multiply(
    simd: Base,
    summation: &Summation,
    factors: &Factors,
    sums: &mut [u8],
    declined: &mut Vec<usize>,
) -> Flags {
    let ([m, n, k], mut flags) = (factors.sizes, Flags::empty());
    let (a, b) = (weighed(factors.a, m * k, &mut flags), weighed(factors.b, k * n, &mut flags));
    let starts = weighed((Fp32, sums), m * n, &mut flags);
    let bias = factors.bias.map(|bias| weighed((Fp32, bias), n, &mut flags));
    let (terms, nan) =
        (summation.adder.sum_terms.0 as usize, summation.env.nan_result(Fp32) as u32);
    let (sums, mut panel) = (sums.as_chunks_mut().0, Vec::with_capacity(k));
    for left in (0..n).step_by(WIDTH) {
        let width = WIDTH.min(n - left);
        panel.clear();
        panel.extend(b.chunks_exact(n).map(|row| padded(simd, &row[left..])));
        let bias = bias.as_ref().map(|row| [padded(simd, &row[left..])]);
        for (first, row) in (left..).step_by(n).zip(a.chunks_exact(k)) {
            let start = padded(simd, &starts[first..][..width]).value;
            let mut sum = Running::new(start, flags);
            let last =
                bias.as_ref().map(|bias| (&[Weighed { value: 1.0, weight: 1.0 }][..], &bias[..]));
            for (a, b) in row.chunks(terms).zip(panel.chunks(terms)).chain(last) {
                sum.step(summation, a, b);
            }
            let may_be_negative = start.to_bits().simd_eq((-0f64).to_bits())
                | mask64x8::splat(simd, summation.env.rounding == Rounding::Rdn);
            if (sum.is_abnormal | sum.value.simd_eq(0.0) & may_be_negative).any_true() {
                declined.extend(first..first + width);
                continue;
            }
            flags = sum.flags | Flags::NX.when(sum.lost.simd_ne(0).any_true());
            for (out, value) in sums[first..][..width].iter_mut().zip(sum.value.to_array()) {
                *out = if value.is_nan() { nan } else { (value as f32).to_bits() }.to_le_bytes();
            }
        }
    }
    flags
}

/// Up to eight elements. Spare lanes repeat the last, so they raise no flag that it does not.
#[inline(always)]
fn padded(simd: Base, row: &[Weighed<f64>]) -> Weighed<Doubles> {
    let at = |lane: usize| row[lane.min(row.len() - 1)];
    Weighed {
        value: f64x8::from_fn(simd, |lane| at(lane).value),
        weight: f64x8::from_fn(simd, |lane| at(lane).weight),
    }
}

/// Eight running sums.
struct Running {
    value: Doubles,
    /// Bits that a cut or a rounding has dropped.
    lost: u64x8<Base>,
    /// Whether a sum has been subnormal, or too large.
    is_abnormal: mask64x8<Base>,
    /// Those raised before these sums, and their own NV.
    flags: Flags,
}

#[inline(always)]
fn is_subnormal(value: Doubles) -> mask64x8<Base> {
    value.abs().simd_lt(f64::from(f32::MIN_POSITIVE)) & !value.simd_eq(0.0)
}

impl Running {
    #[inline(always)]
    fn new(value: Doubles, flags: Flags) -> Self {
        Self { value, lost: u64x8::splat(value.simd, 0), is_abnormal: is_subnormal(value), flags }
    }

    #[inline(always)]
    fn step(&mut self, summation: &Summation, a: &[Weighed<f64>], b: &[Weighed<Doubles>]) {
        let (simd, adder) = (self.value.simd, &summation.adder);
        let own_weight: Doubles = (self.value.to_bits() & EXPONENT).bitcast();
        // The limits keep the unit finite where every term is zero, or the sum is not finite.
        let mut largest = f64x8::splat(simd, power_of_two(-400));
        for (a, b) in a.iter().zip(b) {
            largest = largest.max(b.weight * a.weight);
        }
        largest = largest.max(own_weight.min(power_of_two(400)));
        let unit = largest * power_of_two(-(adder.sum_bits.0.unwrap_or(0) as i32));
        let per_unit: Doubles = (u64x8::splat(simd, 2046 << 52) - unit.to_bits()).bitcast();

        let units = self.value * per_unit;
        let (mut total, mut lost) =
            (f64x8::splat(simd, 0.0), units.to_bits() ^ units.trunc().to_bits());
        for (a, b) in a.iter().zip(b) {
            let units = b.value * a.value * per_unit;
            total += units.trunc();
            lost |= units.to_bits() ^ units.trunc().to_bits();
        }
        let exact = (total + units.trunc()) * unit;
        if !self.flags.contains(Flags::NV) && exact.is_nan().any_true() {
            self.flags |= Flags::NV.when(is_invalid(simd, self.value, a, b));
        }

        let dropped = 52 - adder.sum_precision.0.unwrap_or(23).min(23);
        let (kept, rest) = (exact.to_bits() >> dropped, exact.to_bits() << (64 - dropped));
        let mode = summation.env.rounding;
        let threshold = |negative, odd| u64x8::splat(simd, mode.threshold(negative, odd));
        let odd_lowers = mode.threshold(false, false).wrapping_sub(mode.threshold(false, true));
        let is_odd = (kept & 1).simd_eq(1).to_vector().cast_unsigned();
        let by_sign = exact.simd_lt(0.0).select(threshold(true, false), threshold(false, false));
        let goes_up = rest.simd_gt(by_sign - (is_odd & odd_lowers));
        self.value = (goes_up.select(kept + 1, kept) << dropped).bitcast();

        let is_finite = exact.abs().simd_lt(f64::INFINITY);
        self.lost |= (lost | rest) & is_finite.to_vector().cast_unsigned();
        self.is_abnormal |=
            is_subnormal(exact) | self.value.abs().simd_ge(power_of_two(128)) & is_finite;
    }
}

/// Whether a step has zero times infinity, or infinities of both signs.
#[simd]
fn is_invalid(simd: Base, running: Doubles, a: &[Weighed<f64>], b: &[Weighed<Doubles>]) -> bool {
    let (mut above, mut below) = (running.simd_eq(f64::INFINITY), running.simd_eq(-f64::INFINITY));
    let mut undefined = mask64x8::splat(simd, false);
    for (a, b) in a.iter().zip(b).filter(|(a, _)| !a.value.is_nan()) {
        let product = b.value * a.value;
        above |= product.simd_eq(f64::INFINITY);
        below |= product.simd_eq(-f64::INFINITY);
        undefined |= product.is_nan() & !b.value.is_nan();
    }
    (undefined | above & below).any_true()
}
