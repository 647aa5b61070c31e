//! The first stage: elements to FP32 lanes, exactly.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use fearless_simd_macros::simd;
use once_cell::sync::OnceCell;

use super::vector::*;
use crate::num::{self, DType, Env};

/// Widens elements of a type of 16 bits or fewer, or clears the padding of TF32 and HF32.
#[simd]
pub fn widen<S: Simd>(simd: S, dtype: DType, input: &[u8], rows: &mut [LaneGroup]) {
    let halves = input.as_chunks::<{ 2 * LANES }>().0.iter().map(|&bytes| {
        let halves: [u16; LANES] = bytemuck::cast(bytes);
        u32x16::from_fn(simd, |lane| halves[lane].into())
    });
    let from_integer = |lanes: i32x16<S>| row(lanes.to_float::<f32x16<S>>().bitcast());
    match dtype {
        #[cfg(target_arch = "x86_64")]
        DType::Fp16 if let Some(avx2) = simd.level().as_avx2() => {
            super::fp16::widen(avx2, input, rows)
        }
        DType::Fp16 => {
            rows.iter_mut().zip(halves).for_each(|(out, half)| *out = row(from_fp16(half)))
        }
        DType::Bf16 => rows.iter_mut().zip(halves).for_each(|(out, half)| *out = row(half << 16)),
        DType::U16 => rows
            .iter_mut()
            .zip(halves)
            .for_each(|(out, half)| *out = from_integer(half.cast_signed())),
        DType::S16 => {
            for (out, half) in rows.iter_mut().zip(halves) {
                *out = from_integer((half << 16).cast_signed() >> 16);
            }
        }
        DType::Tf32 | DType::Hf32 => {
            let used = u32::MAX << dtype.float().map_or(0, |float| float.padding);
            for (out, word) in rows.iter_mut().zip(input.as_chunks().0) {
                *out = row(read(simd, word) & used);
            }
        }
        _ => look_up(dtype, input, rows),
    }
}

#[inline(always)]
fn from_fp16<S: Simd>(half: u32x16<S>) -> u32x16<S> {
    const LEAST_FP16: f32 = 1.0 / 16384.0;
    let magnitude = (half << 13) & (0x7fff << 13);
    let normal: f32x16<S> = (magnitude + ((127 - 15) << 23)).bitcast();
    // A subnormal was given a hidden bit, and an exponent one too low. Mending both lowers it, and
    // would raise a normal. No FP32 subnormal arises, on which some hosts are slow.
    let mended: u32x16<S> = normal.mul_add(2.0, -LEAST_FP16).min(normal).bitcast();
    let special = exceeds(magnitude, 0x7bff << 13);
    special.select(splat(half.simd, DECLINED), mended | (half << 16) & SIGN)
}

/// Widens elements of 8 bits or fewer by table.
fn look_up(dtype: DType, input: &[u8], rows: &mut [LaneGroup]) {
    static TABLES: [OnceCell<[[u8; 4]; 256]>; DType::ALL.len()] = [const { OnceCell::new() }; _];
    let widened = |bits| num::convert(dtype, DType::Fp32, bits as u64, &Env::DEFAULT).value as u32;
    let table = TABLES[dtype as usize]
        .get_or_init(|| std::array::from_fn(|bits| widened(bits).to_le_bytes()));
    let lanes = rows.as_flattened_mut().as_chunks_mut().0;
    if dtype.bits() == 8 {
        lanes.iter_mut().zip(input).for_each(|(out, &byte)| *out = table[usize::from(byte)]);
    } else {
        for (out, &byte) in lanes.as_chunks_mut().0.iter_mut().zip(input) {
            *out = [table[usize::from(byte & 15)], table[usize::from(byte >> 4)]];
        }
    }
}

/// Declines each lane that is below `least` but not zero: those that a policy may flush.
#[simd]
pub fn decline_tiny<S: Simd>(simd: S, least: u32, rows: &mut [LaneGroup]) {
    for out in rows {
        let lanes = read(simd, out);
        let tiny = ((lanes & !SIGN) - 1).simd_lt(least - 1);
        *out = row(tiny.select(splat(simd, DECLINED), lanes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// x86 hosts have an instruction instead, so no other test there reaches it.
    #[test]
    fn the_portable_widening_of_fp16_is_exact() {
        for half in 0..=0xffff {
            let wide = num::convert(DType::Fp16, DType::Fp32, half.into(), &Env::DEFAULT).value;
            let expected = if half & 0x7fff < 0x7c00 { wide as u32 } else { DECLINED };
            let level = fearless_simd::Level::new();
            let actual = fearless_simd::dispatch!(level, simd => from_fp16(splat(simd, half))[0]);
            assert_eq!(actual, expected, "{half:#x}");
        }
    }
}
