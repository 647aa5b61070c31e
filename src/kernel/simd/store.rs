//! The last stage: FP32 lanes to the bits of elements, with their flags.
//!
//! It marks the lanes that it declines, one bit each. They raise nothing here, and the reference
//! overwrites their elements.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16};
use fearless_simd_macros::simd;

use super::Base;
use super::vector::*;
use crate::num::{self, DType, Env, Exact, Flags, Float, IntegerOverflow, Specials};

/// How to write one type in one environment.
#[derive(Clone, Copy)]
pub enum Store {
    Single,
    Float(ToFloat),
    Integer(ToInteger),
}

#[derive(Clone, Copy)]
pub struct ToFloat {
    float: &'static Float,
    rounder: Rounder,
    /// The element that an overflow gives, by sign.
    overflowed: [u32; 2],
}

#[derive(Clone, Copy)]
pub struct ToInteger {
    rounder: Rounder,
    range: [i32; 2],
    /// The flags of a lane out of range, unless such lanes are declined.
    beyond: Option<Flags>,
    /// Whether such a lane keeps its low bits, and is not clamped.
    wraps: bool,
}

/// The FP32 bits of a format's least normal.
pub fn least_normal(float: &Float) -> u32 {
    ((float.min_exponent + 127).max(1) as u32) << 23
}

impl Store {
    /// The rules for values out of range are not restated here: they are asked of [`num`].
    pub fn new(dst: DType, env: &Env) -> Option<Self> {
        let huge =
            |negative| num::round_pack(Exact { negative, ..Exact::ONE.scaled(200) }, dst, env);
        Some(match dst.float() {
            _ if dst == DType::Fp32 => Self::Single,
            Some(float) if matches!(float.specials, Specials::Tapered | Specials::Scale) => {
                return None;
            }
            Some(float) => {
                let overflowed = [false, true].map(|negative| huge(negative).value as u32);
                Self::Float(ToFloat { float, rounder: Rounder::new(env.rounding), overflowed })
            }
            None => {
                let wraps = !env.saturate && env.policy.integer_overflow == IntegerOverflow::Wrap;
                let end = |bits| dst.integer(bits).min(i32::MAX.into()) as i32;
                Self::Integer(ToInteger {
                    rounder: Rounder::for_fractions(env.rounding),
                    range: [end(dst.lowest()), end(dst.largest())],
                    beyond: (env.saturate || wraps).then(|| huge(false).flags),
                    wraps,
                })
            }
        })
    }

    /// Writes `rows` to the lanes of `output`, and adds their flags. False means that only the
    /// reference can tell whether they raise UF.
    pub fn run<S: Simd>(
        &self,
        (simd, base): (S, Base),
        rows: &[LaneGroup],
        output: &mut [LaneGroup],
        declined: &mut [u16],
        flags: &mut Flags,
    ) -> bool {
        match *self {
            Self::Single => to_single(base, rows, output, declined),
            Self::Float(store) if store.float.exponent_bits == 8 => {
                return to_float::<S, false>(simd, store, rows, output, declined, flags);
            }
            Self::Float(store) => {
                return to_float::<S, true>(simd, store, rows, output, declined, flags);
            }
            Self::Integer(store) => *flags |= to_integer(simd, store, rows, output, declined),
        }
        true
    }
}

#[simd]
fn to_single(simd: Base, rows: &[LaneGroup], output: &mut [LaneGroup], declined: &mut [u16]) {
    for ((row, out), declined) in rows.iter().zip(output).zip(declined) {
        *declined = exceeds(read(simd, row) & !SIGN, INFINITY - 1).to_bitmask() as u16;
        *out = *row;
    }
}

/// Takes at most 64 rows. `NARROWER`: the type has less range than FP32.
#[simd]
fn to_float<S: Simd, const NARROWER: bool>(
    simd: S,
    store: ToFloat,
    rows: &[LaneGroup],
    output: &mut [LaneGroup],
    declined: &mut [u16],
    flags: &mut Flags,
) -> bool {
    let ToFloat { float, rounder, overflowed, .. } = store;
    let &Float { fraction_bits, padding, sign, largest, .. } = float;
    let (normal, zero) = (least_normal(float), splat(simd, 0));
    let signed = |negative: mask32x16<S>, code: u32x16<S>| {
        let placed = if NARROWER { code } else { code << padding };
        placed | negative.select(splat(simd, sign as u32), zero)
    };

    // Most rows hold only zeros and normal values of the type, which take half the work.
    let (shift, rebias) = (23 - fraction_bits, normal - (1 << 23));
    let limit = ((largest as u32) << shift) + rebias;
    let (mut lost, mut hard_rows) = (zero, 0u64);
    for (index, (lanes, out)) in rows.iter().zip(&mut *output).enumerate() {
        let lanes = read(simd, lanes);
        let (negative, magnitude) = (is_negative(lanes), lanes & !SIGN);
        let hard = exceeds(magnitude, limit) | (magnitude - 1).simd_lt(normal - 1);
        hard_rows |= u64::from(hard.any_true()) << index;
        let digits = if NARROWER { magnitude.saturating_sub(rebias) } else { magnitude };
        let dropped = digits << (32 - shift);
        lost |= hard.select(zero, dropped);
        let code = rounder.round(negative, digits >> shift, dropped);
        *out = row(signed(negative, code));
    }
    *flags |= Flags::NX.when(lost.simd_ne(0).any_true());

    let (mut greatest_code, mut least_inexact) = (zero, splat(simd, u32::MAX));
    while hard_rows != 0 {
        let index = hard_rows.trailing_zeros() as usize;
        hard_rows &= hard_rows - 1;
        let lanes = read(simd, &rows[index]);
        let (negative, magnitude) = (is_negative(lanes), lanes & !SIGN);
        let special = exceeds(magnitude, INFINITY - 1);
        declined[index] = special.to_bitmask() as u16;
        let magnitude = special.select(zero, magnitude);

        // Above the least normal this rebiases the exponent. Below, it leaves the significand, and
        // each missing binade adds one to the shift.
        let (mut digits, mut shift) = (magnitude, splat(simd, shift));
        if NARROWER {
            let binades = magnitude.min(normal).saturating_sub(1 << 23) >> 23;
            digits -= binades << 23;
            shift = (shift + ((normal >> 23) - 1) - binades).min(31);
        }
        let dropped = digits << (splat(simd, 32) - shift);
        let code = rounder.round(negative, digits >> shift, dropped);

        greatest_code = greatest_code.max(code);
        least_inexact = least_inexact.min(dropped.simd_eq(0).select(!zero, magnitude));
        let element = signed(negative, code);
        let element = exceeds(code, largest as u32).select(by_sign(negative, overflowed), element);
        output[index] = row(element);
    }
    let inexact_below = |bound: u32| least_inexact.simd_lt(bound).any_true();
    // Up to the largest subnormal a value is tiny by every rule.
    let unit = 1 << shift;
    let largest_subnormal = normal - if NARROWER { 2 * unit } else { unit };
    *flags |= Flags::NX.when(inexact_below(u32::MAX))
        | Flags::UF.when(inexact_below(largest_subnormal))
        | Flags::OVERFLOW.when(exceeds(greatest_code, largest as u32).any_true());
    flags.contains(Flags::UF) || !inexact_below(normal)
}

#[simd]
fn to_integer<S: Simd>(
    simd: S,
    store: ToInteger,
    rows: &[LaneGroup],
    output: &mut [LaneGroup],
    declined: &mut [u16],
) -> Flags {
    let ToInteger { rounder, range: [lowest, largest], beyond, wraps } = store;
    let zero = splat(simd, 0);
    let (mut lost, mut excess) = (zero, zero);
    for ((lanes, out), declined) in rows.iter().zip(output).zip(declined) {
        let lanes = read(simd, lanes);
        let negative = is_negative(lanes);
        let mut special = exceeds(lanes & !SIGN, BEYOND_S32 - 1);
        let magnitude: f32x16<S> = special.select(zero, lanes & !SIGN).bitcast();
        let whole: i32x16<S> = magnitude.to_int();
        let fraction: u32x16<S> = (magnitude - whole.to_float::<f32x16<S>>()).bitcast();
        let rounded = rounder.round(negative, whole.cast_unsigned(), fraction).cast_signed();
        let value = negative.select(-rounded, rounded);
        let inside = value.max(lowest).min(largest);
        let outside = inside.simd_ne(value);
        excess |= (inside ^ value).cast_unsigned();
        lost |= outside.select(zero, fraction);
        if beyond.is_none() {
            special |= outside;
        }
        *declined = special.to_bitmask() as u16;
        *out = row(if wraps { value } else { inside }.cast_unsigned());
    }
    Flags::NX.when(lost.simd_ne(0).any_true())
        | beyond.unwrap_or_default().when(excess.simd_ne(0).any_true())
}
