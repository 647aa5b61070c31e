//! The first stage: elements to FP32 lanes, exactly.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use fearless_simd_macros::simd;
use once_cell::sync::OnceCell;

use super::Base;
use super::vector::*;
use crate::num::{self, DType, Env, Float};

/// The types that take part in arithmetic, and have less range than FP32.
const REBIASED: [DType; 3] = [DType::Fp16, DType::E4M3, DType::E5M2];

/// Widens elements of a type of 16 bits or fewer, or clears the padding of TF32 and HF32.
#[simd]
pub fn widen(simd: Base, dtype: DType, input: &[u8], rows: &mut [LaneGroup]) {
    let halves = input.as_chunks::<{ 2 * LANES }>().0.iter().map(|&bytes| {
        let halves: [u16; LANES] = bytemuck::cast(bytes);
        u32x16::from_fn(simd, |lane| halves[lane].into())
    });
    let from_integer = |lanes: i32x16<Base>| row(lanes.to_float::<f32x16<Base>>().bitcast());
    match dtype {
        #[cfg(target_arch = "x86_64")]
        DType::Fp16 => super::fp16::widen(simd, input, rows),
        _ if let Some(float) = dtype.float().filter(|_| REBIASED.contains(&dtype)) => {
            super::rows::extend(simd, dtype, input, rows);
            rebias(simd, float, rows);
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

/// Turns the bits of a type with less range into FP32, and declines its NaNs and infinities.
#[simd]
fn rebias(simd: Base, float: &Float, rows: &mut [LaneGroup]) {
    let (shift, to_sign) = (23 - float.fraction_bits, 31 - float.sign.ilog2());
    let least = super::store::least_normal(float);
    for out in rows {
        let element = read(simd, out);
        let code = element & float.magnitude_mask() as u32;
        let normal: f32x16<Base> = ((code << shift) + (least - LEAST_NORMAL)).bitcast();
        // A subnormal was given a hidden bit, and an exponent one too low. Mending both lowers it,
        // and would raise a normal. No FP32 subnormal arises, on which some hosts are slow.
        let mended = normal.mul_add(2.0, -f32::from_bits(least)).min(normal).to_bits();
        let is_special = exceeds(code, float.largest as u32);
        *out = row(is_special.select(splat(simd, DECLINED), mended | (element << to_sign) & SIGN));
    }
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
pub fn decline_tiny(simd: Base, least: u32, rows: &mut [LaneGroup]) {
    for out in rows {
        let lanes = read(simd, out);
        let tiny = ((lanes & !SIGN) - 1).simd_lt(least - 1);
        *out = row(tiny.select(splat(simd, DECLINED), lanes));
    }
}
