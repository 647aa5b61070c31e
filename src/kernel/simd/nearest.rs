//! Float arithmetic and conversions in RNE, with NaNs, infinities and subnormals in the vectors.
//!
//! FP32 and FP16 take the host's own results and flags. FP16 is computed in FP32, and BF16, TF32
//! and HF32 in FP64: with over twice their bits, rounding again gives what rounding once does.
//!
//! Each loop here runs one operation. Given a choice between two, the compiler could run both and
//! raise the flags of the wrong one. For the same reason, floats are compared as integers.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8, i64x8, u32x16};
use fearless_simd_macros::simd;

use super::rows::{ROWS, Scratch, in_blocks, narrowed, with_scratch};
use super::vector::*;
use super::{Base, Vectors, fp16, from_single, host, load};
use crate::kernel::reference::{Lanes, Work};
use crate::num::DType::{self, Bf16, Fp16, Fp32, Hf32, S32, Tf32};
use crate::num::{Flags, IntegerOverflow, InvalidInteger, MultiplyAdd, Op, Rounding, Tininess};

impl Vectors {
    pub(in crate::kernel) fn nearest(self, lanes: &Lanes, output: &mut [u8]) -> Option<Flags> {
        if !takes(lanes) {
            return None;
        }
        let (base, &Lanes { work, dst, env, .. }) = (self.base(), lanes);
        let nan = env.nan_result(dst) as u32;
        let (flags, of_host) = host::in_default_environment(|| match work {
            Work::Op(op) => compute(base, op, nan, lanes, output),
            _ if dst == Fp32 => widen(base, nan, lanes, output),
            _ => in_blocks(lanes, 64, output, &mut |_, inputs, output| {
                let singles = inputs[0].as_chunks().0;
                match dst {
                    Bf16 => return from_single::to_bf16(base, nan as u16, singles, output),
                    S32 => return from_single::to_s32(base, singles, output.as_chunks_mut().0),
                    _ => fp16::narrow(base, nan, singles, output),
                }
                Flags::empty()
            }),
        });
        // Only the conversion to S32 makes the host raise flags that are not ours.
        Some(flags | of_host.when(dst != S32))
    }
}

#[inline]
pub(super) fn takes(&Lanes { work, src, dst, env, .. }: &Lanes) -> bool {
    let policy = &env.policy;
    let is_offered = match work {
        Work::Convert if dst == S32 => {
            src == Fp32
                && policy.invalid_integer == InvalidInteger::Indefinite
                && policy.integer_overflow == IntegerOverflow::Wrap
        }
        Work::Convert if dst == Fp32 => src == Bf16 || src == Fp16 && fp16::is_native(),
        Work::Convert => src == Fp32 && matches!(dst, Fp16 | Bf16),
        Work::Op(Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Sqrt | Op::Recip) => true,
        Work::Op(Op::Fma) => {
            src == Fp32 && policy.multiply_add == MultiplyAdd::Fused && !policy.fma_nan_invalid
        }
        _ => false,
    };
    let tininess = match dst {
        Fp32 => host::TININESS,
        Fp16 if is_offered && fp16::is_native() => host::TININESS,
        Bf16 | Tf32 | Hf32 => Tininess::After,
        S32 if work == Work::Convert => policy.tininess,
        _ => return false,
    };
    // A tiny sum is exact.
    let underflows_alike =
        policy.tininess == tininess || matches!(work, Work::Op(Op::Add | Op::Sub));
    is_offered
        && underflows_alike
        && env.rounding == Rounding::Rne
        && env.is_plain_ieee()
        && host::keeps_flags()
}

/// A product by 1 changes only a NaN, and raises NV only for one that signals.
fn widen(base: Base, nan: u32, lanes: &Lanes, output: &mut [u8]) -> Flags {
    static ONES: [f32; ROWS * LANES] = [1.0; _];
    let ones = bytemuck::cast_slice(&ONES).as_chunks().0;
    with_scratch(|Scratch { blocks: [wide, ..], .. }| {
        in_blocks(lanes, ROWS, output, &mut |_, inputs, output| {
            let rows = output.as_chunks_mut().0;
            load::widen(base, lanes.src, inputs[0], &mut wide[..rows.len()]);
            in_single(base, Op::Mul, nan, [wide, ones, ones], rows)
        })
    })
}

fn compute(base: Base, op: Op, nan: u32, lanes: &Lanes, output: &mut [u8]) -> Flags {
    let dtype = lanes.src;
    if dtype == Fp32 {
        return in_blocks(lanes, 1 << 16, output, &mut |_, inputs, output| {
            let operands = inputs.map(|input| input.as_chunks().0);
            in_single(base, op, nan, operands, output.as_chunks_mut().0)
        });
    }
    with_scratch(|Scratch { blocks: [a, b, results, ..], .. }| {
        in_blocks(lanes, ROWS, output, &mut |block, inputs, output| {
            let count = block.len() / LANES;
            let (a, b) = (&mut a[..count], &mut b[..count]);
            load::widen(base, dtype, inputs[0], a);
            if op.arity() > 1 {
                load::widen(base, dtype, inputs[1], b);
            }
            if dtype != Fp16 {
                let compute = |rows: &mut _| in_double(base, op, dtype, nan, [a, b], rows);
                return narrowed(base, dtype.bits(), output, results, compute);
            }
            let flags = in_single(base, op, DECLINED, [a, b, b], &mut results[..count]);
            fp16::narrow(base, nan, &results[..count], output);
            flags
        })
    })
}

/// `nan` where `lanes` has a NaN, and `others` elsewhere.
#[inline(always)]
fn with_nan(lanes: u32x16<Base>, others: u32x16<Base>, nan: u32) -> u32x16<Base> {
    exceeds(lanes & !SIGN, INFINITY).select(splat(lanes.simd, nan), others)
}

/// Gives the flags that the host may have left out.
#[simd]
pub(super) fn in_single(
    simd: Base,
    op: Op,
    nan: u32,
    [a, b, c]: [&[LaneGroup]; 3],
    rows: &mut [LaneGroup],
) -> Flags {
    macro_rules! each {
        (|$a:ident, $b:pat_param, $c:pat_param| $result:expr) => {
            for (((out, a), b), c) in rows.iter_mut().zip(a).zip(b).zip(c) {
                let ($a, $b, $c) = (read_float(simd, a), read_float(simd, b), read_float(simd, c));
                let result: u32x16<Base> = $result.bitcast();
                *out = row(with_nan(result, result, nan));
            }
        };
    }
    let mut least = splat(simd, u32::MAX);
    match op {
        Op::Add => each!(|a, b, _| a + b),
        Op::Sub => each!(|a, b, _| a - b),
        Op::Mul => each!(|a, b, _| a * b),
        Op::Div => each!(|a, b, _| a / b),
        Op::Sqrt => each!(|a, _, _| a.sqrt()),
        Op::Recip => each!(|a, _, _| f32x16::splat(simd, 1.0) / a),
        // x86 does not call zero times infinity invalid when the addend is a quiet NaN.
        _ => each!(|a, b, c| {
            let (x, y) = (a.to_bits() & !SIGN, b.to_bits() & !SIGN);
            least = least.min(x.min(y) | x.max(y) ^ INFINITY);
            a.mul_add_precise(b, c)
        }),
    }
    Flags::NV.when(least.simd_eq(0).any_true())
}

/// For the types with FP32's exponent. Gives UF, and leaves the other flags to the host.
#[simd]
fn in_double(
    simd: Base,
    op: Op,
    dtype: DType,
    nan: u32,
    [a, b]: [&[LaneGroup]; 2],
    rows: &mut [LaneGroup],
) -> Flags {
    const LEAST: f64 = f32::MIN_POSITIVE as f64;
    let fraction_bits = dtype.float().map_or(0, |float| float.fraction_bits);
    let first_not_tiny = (LEAST.to_bits() - (1 << (51 - fraction_bits))) as i64;
    let (shift, mut underflows) = (32 - dtype.bits(), i64x8::splat(simd, 0));
    let lowest = exponents(f64x8::splat(simd, LEAST));
    let highest = exponents(f64x8::splat(simd, f32::MAX.into()));
    macro_rules! rounded {
        ($exact:expr) => {{
            // Beside this power of two, FP64's last place is that of the type.
            let exact: f64x8<Base> = $exact;
            let (size, bounded) = (exact.abs(), exponents(exact).max(lowest).min(highest));
            let anchor = bounded.bitcast::<i64x8<Base>>() + (i64::from(52 - fraction_bits) << 52);
            let rounded =
                (size + anchor.bitcast::<f64x8<Base>>()) - anchor.bitcast::<f64x8<Base>>();
            let [size, result]: [i64x8<Base>; 2] = [size.bitcast(), rounded.bitcast()];
            underflows |= (size ^ result) & size.simd_lt(first_not_tiny).to_vector();
            rounded.copysign(exact)
        }};
    }
    macro_rules! each {
        (|$a:ident, $b:pat_param| $result:expr) => {
            for ((out, a), b) in rows.iter_mut().zip(a).zip(b) {
                let (a, b) = (read_float(simd, a).widen(), read_float(simd, b).widen());
                let low = {
                    let ($a, $b) = (a.0, b.0);
                    rounded!($result)
                };
                let high = {
                    let ($a, $b) = (a.1, b.1);
                    rounded!($result)
                };
                let result: u32x16<Base> = low.narrow(high).bitcast();
                *out = row(with_nan(result, result >> shift, nan));
            }
        };
    }
    let negation = f64x8::splat(simd, if op == Op::Sub { -0.0 } else { 0.0 }).to_bits();
    match op {
        Op::Add | Op::Sub => each!(|a, b| a + (b.to_bits() ^ negation).bitcast::<f64x8<Base>>()),
        Op::Mul => each!(|a, b| a * b),
        Op::Div => each!(|a, b| a / b),
        Op::Sqrt => each!(|a, _| a.sqrt()),
        _ => each!(|a, _| f64x8::splat(simd, 1.0) / a),
    }
    Flags::UF.when(underflows.simd_ne(0).any_true())
}

/// The exponent field of each lane, in halves. AVX2 has no maximum of 64-bit integers.
#[inline(always)]
fn exponents(lanes: f64x8<Base>) -> u32x16<Base> {
    (lanes.to_bits() & f64::INFINITY.to_bits()).bitcast()
}
