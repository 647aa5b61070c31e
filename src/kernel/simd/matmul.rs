//! Matrix products: FP32 in RNE on the host's own arithmetic and flags, and wrapping integers.
//!
//! Lanes run along a row of the result, so each sum still takes its terms in ascending order.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x16};
use fearless_simd_macros::simd;

use super::vector::{INFINITY, LANES, SIGN, exceeds, splat};
use super::{Vectors, dispatch, host};
use crate::num::{DType, Env, Flags, MultiplyAdd, PlantedError, Rounding};

/// The rows of the result that are summed together, to hide the latency of each addition.
const HEIGHT: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Fused,
    Unfused,
    Wrapping,
}

impl Step {
    fn of(dtype: DType, env: &Env) -> Option<Self> {
        let policy = &env.policy;
        let as_host =
            env.rounding == Rounding::Rne && env.is_plain_ieee() && !policy.fma_nan_invalid;
        match dtype {
            _ if env.saturate || env.planted_error != PlantedError::None => None,
            DType::S32 | DType::U32 if !policy.integer_flags => Some(Self::Wrapping),
            DType::Fp32 if as_host && host::keeps_flags() => Some(match policy.multiply_add {
                MultiplyAdd::Fused => Self::Fused,
                MultiplyAdd::TwoRoundings => Self::Unfused,
            }),
            _ => None,
        }
    }
}

impl Vectors {
    /// See [`crate::kernel::matmul`].
    pub fn matmul(
        self,
        dtype: DType,
        [m, n, k]: [usize; 3],
        a: &[u8],
        b: &[u8],
        sums: &mut [u8],
        env: &Env,
    ) -> Option<Flags> {
        let step = Step::of(dtype, env).filter(|_| m * n * k > 0)?;
        let (a, b) = (&a.as_chunks().0[..m * k], &b.as_chunks().0[..k * n]);
        // The host's UF says nothing of a result that is tiny only by another rule.
        if step != Step::Wrapping && env.policy.tininess != host::TININESS && may_underflow(a, b) {
            return None;
        }
        let (sums, nan) = (&mut sums.as_chunks_mut().0[..m * n], env.nan_result(dtype) as u32);
        let (any_nan, mut flags) =
            dispatch!(self, simd => multiply(simd, step, [m, n, k], [a, b], nan, sums));
        // x86 does not call zero times infinity invalid when the sum is already a quiet NaN.
        if any_nan && !flags.contains(Flags::NV) {
            flags |= Flags::NV.when(zero_meets_infinity([n, k], a, b));
        }
        Some(flags)
    }
}

type Word = [u8; 4];

fn magnitude(word: &Word) -> u32 {
    u32::from_le_bytes(*word) & !SIGN
}

/// Whether a product may have bits below the least subnormal. If none has, a tiny result is exact.
fn may_underflow(a: &[Word], b: &[Word]) -> bool {
    let last_place = |words: &[Word]| {
        let magnitudes = words.iter().map(|word| magnitude(word).wrapping_sub(1));
        let least = magnitudes.fold(INFINITY, u32::min);
        (least >> 23).max(1) as i32 - 150
    };
    last_place(a) + last_place(b) < -149
}

fn zero_meets_infinity([n, k]: [usize; 2], a: &[Word], b: &[Word]) -> bool {
    let kinds = |word: &Word, zero: u32, infinite: u32| match magnitude(word) {
        0 => zero,
        INFINITY => infinite,
        _ => 0,
    };
    let mut columns = vec![0; k];
    for row in a.chunks_exact(k) {
        columns.iter_mut().zip(row).for_each(|(column, word)| *column |= kinds(word, 1, 2));
    }
    let rows = b.chunks_exact(n).map(|row| row.iter().fold(0, |all, word| all | kinds(word, 2, 1)));
    rows.zip(columns).any(|(row, column)| row & column != 0)
}

/// Up to sixteen words. Spare lanes repeat the last, so they raise no flag that it does not.
#[inline(always)]
fn padded<S: Simd>(simd: S, words: &[Word]) -> u32x16<S> {
    match words.first_chunk::<LANES>() {
        Some(&whole) => u32x16::load_array(simd, bytemuck::cast(whole)),
        None => u32x16::from_fn(simd, |lane| u32::from_le_bytes(words[lane.min(words.len() - 1)])),
    }
}

/// Writes `nan` for each sum that is a NaN, and says whether any is.
#[simd]
fn multiply<S: Simd>(
    simd: S,
    step: Step,
    [m, n, k]: [usize; 3],
    [a, b]: [&[Word]; 2],
    nan: u32,
    sums: &mut [Word],
) -> bool {
    let (mut panel, mut greatest) = (vec![splat(simd, 0); k], splat(simd, 0));
    let float_bits = if step == Step::Wrapping { 0 } else { !SIGN };
    for left in (0..n).step_by(LANES) {
        let width = LANES.min(n - left);
        for (lanes, row) in panel.iter_mut().zip(b.chunks_exact(n)) {
            *lanes = padded(simd, &row[left..]);
        }
        for top in (0..m).step_by(HEIGHT) {
            // Spare rows repeat the last, as spare lanes do.
            let rows: [usize; HEIGHT] = std::array::from_fn(|row| (top + row).min(m - 1));
            let factors = rows.map(|row| &a[row * k..][..panel.len()]);
            let mut totals = [splat(simd, 0); HEIGHT];
            for (total, row) in totals.iter_mut().zip(rows) {
                *total = padded(simd, &sums[row * n + left..][..width]);
            }
            macro_rules! accumulate {
                ($type:ident, |$a:ident, $b:ident, $sum:ident| $next:expr) => {
                    for (inner, lanes) in panel.iter().enumerate() {
                        for row in 0..HEIGHT {
                            let factor = splat(simd, u32::from_le_bytes(factors[row][inner]));
                            let [$a, $b, $sum]: [$type<S>; 3] =
                                [factor.bitcast(), lanes.bitcast(), totals[row].bitcast()];
                            totals[row] = $next.bitcast();
                        }
                    }
                };
            }
            match step {
                Step::Fused => accumulate!(f32x16, |a, b, sum| a.mul_add_precise(b, sum)),
                Step::Unfused => accumulate!(f32x16, |a, b, sum| a * b + sum),
                Step::Wrapping => accumulate!(u32x16, |a, b, sum| a * b + sum),
            }
            for (row, total) in rows.into_iter().zip(totals) {
                greatest = greatest.max(total & float_bits);
                let total = exceeds(total & float_bits, INFINITY).select(splat(simd, nan), total);
                let words: [Word; LANES] = bytemuck::cast(total.to_array());
                match &mut sums[row * n + left..][..width] {
                    whole if width == LANES => whole[..LANES].copy_from_slice(&words),
                    part => part.copy_from_slice(&words[..width]),
                }
            }
        }
    }
    exceeds(greatest, INFINITY).any_true()
}
