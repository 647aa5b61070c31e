//! The conversions from FP32 in RNE for which no host has an instruction with the right flags.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u16x16};
use fearless_simd_macros::simd;

use super::Base;
use super::vector::*;
use crate::num::Flags;

/// Works on the two halves of each element apart, so that a vector holds twice as many.
#[simd]
pub fn to_bf16(simd: Base, nan: u16, singles: &[LaneGroup], output: &mut [u8]) -> Flags {
    const BF16_INFINITY: u16 = (INFINITY >> 16) as u16;
    let [mut least_inexact, mut least_nan] = [u16x16::splat(simd, u16::MAX); 2];
    let mut overflows = u16x16::splat(simd, 0);
    for (out, lanes) in output.as_chunks_mut::<{ 2 * LANES }>().0.iter_mut().zip(singles) {
        let (first, second) = read(simd, lanes).split();
        let (low, high) =
            first.bitcast::<u16x16<Base>>().deinterleave(second.bitcast::<u16x16<Base>>());
        let (magnitude, is_exact) = (high & 0x7fff, low.simd_eq(0).to_vector().cast_unsigned());
        let with_sticky_bit = magnitude | !is_exact & 1;
        let up = low.saturating_sub(!high & 1) >> 15;
        // The type's full precision has one more bit just below the least normal.
        let for_tininess = magnitude + ((low & low << 1) >> 15);
        least_inexact = least_inexact.min(for_tininess | is_exact);
        least_nan = least_nan.min(with_sticky_bit - (BF16_INFINITY + 1));
        overflows |= up & magnitude.simd_eq(BF16_INFINITY - 1).to_vector().cast_unsigned();
        let is_nan = with_sticky_bit.cast_signed().simd_gt(BF16_INFINITY as i16);
        *out = bytemuck::cast(is_nan.select(u16x16::splat(simd, nan), high + up).to_array());
    }
    Flags::NX.when(least_inexact.simd_lt(BF16_INFINITY).any_true())
        | Flags::UF.when(least_inexact.simd_lt((LEAST_NORMAL >> 16) as u16).any_true())
        | Flags::OVERFLOW.when(overflows.simd_ne(0).any_true())
        | Flags::NV.when(least_nan.simd_lt((DECLINED >> 16) as u16 - BF16_INFINITY - 1).any_true())
}

/// Takes at most 64 rows. A finite value out of range wraps, and any other gives the lowest integer.
#[simd]
pub fn to_s32(simd: Base, singles: &[LaneGroup], rows: &mut [LaneGroup]) -> Flags {
    let (zero, mut hard_rows) = (splat(simd, 0), 0u64);
    for (index, (out, lanes)) in rows.iter_mut().zip(singles).enumerate() {
        let lanes = read_float(simd, lanes);
        hard_rows |= u64::from(exceeds(lanes.abs().to_bits(), BEYOND_S32 - 1).any_true()) << index;
        *out = row(lanes.round_ties_even().to_int::<i32x16<Base>>().cast_unsigned());
    }
    let mut flags = Flags::empty();
    for lanes in singles {
        let size = read_float(simd, lanes).abs();
        if size.floor().simd_lt(size).any_true() {
            flags = Flags::NX;
            break;
        }
    }
    let (mut overflows, mut invalid) = (zero, zero);
    while hard_rows != 0 {
        let index = hard_rows.trailing_zeros() as usize;
        hard_rows &= hard_rows - 1;
        let lanes = read(simd, &singles[index]);
        let is_beyond = exceeds(lanes & !SIGN, BEYOND_S32 - 1).to_vector().cast_unsigned();
        let is_special = exceeds(lanes & !SIGN, INFINITY - 1).to_vector().cast_unsigned();
        let size = (lanes << 8 | SIGN) << (((lanes & !SIGN) - BEYOND_S32) >> 23).min(31);
        let wrapped = is_negative(lanes).select(zero - size, size) | is_special & SIGN;
        rows[index] = row(read(simd, &rows[index]) & !is_beyond | wrapped & is_beyond);
        overflows |= (lanes ^ (SIGN | BEYOND_S32)) & is_beyond & !is_special;
        invalid |= is_special;
    }
    flags
        | Flags::OVERFLOW.when(overflows.simd_ne(0).any_true())
        | Flags::NV.when(invalid.simd_ne(0).any_true())
}
