//! What the stages share: sixteen FP32 lanes in memory, and the rounding decision on them.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, mask32x16, u32x16};

use crate::num::Rounding;

pub const LANES: usize = 16;

/// Sixteen FP32 lanes, at any alignment.
pub type LaneGroup = [u8; 4 * LANES];

pub const SIGN: u32 = 1 << 31;
pub const LEAST_NORMAL: u32 = 1 << 23;
/// The least positive value that S32 lacks.
pub const BEYOND_S32: u32 = 2147483648f32.to_bits();
pub const INFINITY: u32 = 0x7f80_0000;
/// A NaN, which stands in a lane that a stage leaves to the reference.
pub const DECLINED: u32 = 0x7fc0_0000;
/// Added to an FP64 value, this rounds it to a whole number, and leaves that in the low bits.
pub const WHOLE_NUMBERS: f64 = (3u64 << 51) as f64;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: u32) -> u32x16<S> {
    u32x16::splat(simd, value)
}

#[inline(always)]
pub fn read<S: Simd>(simd: S, row: &LaneGroup) -> u32x16<S> {
    u32x16::load_array(simd, bytemuck::cast(*row))
}

#[inline(always)]
pub fn read_float<S: Simd>(simd: S, row: &LaneGroup) -> f32x16<S> {
    read(simd, row).bitcast()
}

#[inline(always)]
pub fn row<S: Simd>(lanes: u32x16<S>) -> LaneGroup {
    bytemuck::cast(lanes.to_array())
}

/// Integers as FP64 lanes. `bias` is [`SIGN`] if they are unsigned, and otherwise 0.
#[inline(always)]
pub fn to_doubles<S: Simd>(lanes: u32x16<S>, bias: u32) -> (f64x8<S>, f64x8<S>) {
    // Below this power of two, an unsigned integer is the low bits of the fraction.
    const ANCHOR: f64 = (1u64 << 52) as f64;
    let (low, high) = (lanes ^ (SIGN - bias)).widen();
    let offset = ANCHOR + f64::from(SIGN - bias);
    let (low, high) = (low | ANCHOR.to_bits(), high | ANCHOR.to_bits());
    (low.bitcast::<f64x8<S>>() - offset, high.bitcast::<f64x8<S>>() - offset)
}

/// Sixteen FP64 lanes, at any alignment.
pub type DoubleGroup = [LaneGroup; 2];

#[inline(always)]
pub fn double_row<S: Simd>((low, high): (f64x8<S>, f64x8<S>)) -> DoubleGroup {
    [row(low.bitcast()), row(high.bitcast())]
}

/// The lower and the upper halves of sixteen FP64 lanes.
#[inline(always)]
pub fn split_doubles<S: Simd>(low: f64x8<S>, high: f64x8<S>) -> (u32x16<S>, u32x16<S>) {
    low.bitcast::<u32x16<S>>().deinterleave(high.bitcast::<u32x16<S>>())
}

/// `a > b`, for lanes below 2^31. AVX2 compares only signed integers.
#[inline(always)]
pub fn exceeds<S: Simd>(a: u32x16<S>, b: u32) -> mask32x16<S> {
    a.cast_signed().simd_gt(b as i32)
}

#[inline(always)]
pub fn is_negative<S: Simd>(lanes: u32x16<S>) -> mask32x16<S> {
    lanes.cast_signed().simd_lt(0)
}

/// A rounding mode as [thresholds](Rounding::threshold), so that every mode runs the same code.
#[derive(Clone, Copy)]
pub struct Rounder {
    /// By sign, for an even neighbour below.
    thresholds: [u32; 2],
    /// What an odd neighbour takes off the threshold, wrapping.
    parity: u32,
}

impl Rounder {
    /// For dropped parts that count 2^32 to the unit.
    pub fn new(mode: Rounding) -> Self {
        let threshold = |negative, odd| (mode.threshold(negative, odd) >> 32) as u32;
        Self {
            thresholds: [threshold(false, false), threshold(true, false)],
            parity: threshold(false, false).wrapping_sub(threshold(false, true)),
        }
    }

    /// For dropped parts that are the bits of an FP32 fraction of the unit.
    pub fn for_fractions(mode: Rounding) -> Self {
        let rounder = Self::new(mode);
        let near_half = |threshold: u32| threshold.abs_diff(SIGN) <= 1;
        let moved = |threshold| {
            if near_half(threshold) { threshold - (SIGN - 0.5f32.to_bits()) } else { threshold }
        };
        Self { thresholds: rounder.thresholds.map(moved), ..rounder }
    }

    /// The magnitude `kept`, plus one where the mode takes it up.
    #[inline(always)]
    pub fn round<S: Simd>(
        self,
        negative: mask32x16<S>,
        kept: u32x16<S>,
        dropped: u32x16<S>,
    ) -> u32x16<S> {
        let threshold = by_sign(negative, self.thresholds) - (kept & self.parity);
        dropped.simd_gt(threshold).select(kept + 1, kept)
    }
}

/// The first value in positive lanes, and the second in negative ones.
#[inline(always)]
pub fn by_sign<S: Simd>(negative: mask32x16<S>, values: [u32; 2]) -> u32x16<S> {
    let simd = negative.token();
    negative.select(splat(simd, values[1]), splat(simd, values[0]))
}
