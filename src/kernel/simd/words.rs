//! Maps that round nothing, on elements extended to 32 bits: all that integers do, and the order
//! and the signs of floats.

use std::cmp::Ordering::{Equal, Greater, Less};

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, mask32x16, u32x16};
use fearless_simd_macros::simd;

use super::rows::{ROWS, Scratch, extended, in_blocks, narrowed, with_scratch};
use super::vector::*;
use super::{Base, Vectors, host};
use crate::kernel::reference::{Lanes, Work};
use crate::num::{DType, Flags, Float, Formula, MinMax, Op, Specials};

/// Defines `each!`, which fills `rows` from `operands`.
macro_rules! define_each {
    ($each:ident, $simd:ident, $operands:ident, $rows:ident) => {
        macro_rules! $each {
            (|$a:pat_param, $b:pat_param, $c:pat_param| $lanes:expr) => {{
                let [a, b, c] = $operands;
                for (((out, a), b), c) in $rows.iter_mut().zip(a).zip(b).zip(c) {
                    let ($a, $b, $c) = (read($simd, a), read($simd, b), read($simd, c));
                    *out = row($lanes);
                }
            }};
        }
    };
}

impl Vectors {
    pub(in crate::kernel) fn words(self, lanes: &Lanes, output: &mut [u8]) -> Option<Flags> {
        let (base, float) = (self.base(), lanes.src.float());
        let takes = float.map_or_else(|| takes_integers(lanes), |it| takes_floats(lanes, it));
        if !takes {
            return None;
        }
        let nan = float.map_or(0, |_| lanes.env.nan_result(lanes.src) as u32);
        Some(with_scratch(|Scratch { blocks: [a, b, c, results, ..], .. }| {
            in_blocks(lanes, ROWS, output, &mut |_, inputs, output| {
                let a = extended(base, lanes.src, inputs[0], a);
                let b = if lanes.inputs.len() > 1 {
                    extended(base, lanes.src, inputs[1], b)
                } else {
                    a
                };
                let c = if lanes.inputs.len() > 2 {
                    extended(base, lanes.src, inputs[2], c)
                } else {
                    b
                };
                narrowed(base, lanes.output_bits(), output, results, |rows| {
                    match (float, lanes.work) {
                        (Some(float), _) => on_floats(base, lanes, float, nan, [a, b, c], rows),
                        (_, Work::Op(Op::Div) | Work::Formula(Formula::Remainder { .. })) => {
                            host::in_default_environment(|| divide(base, lanes, [a, b, c], rows)).0
                        }
                        _ => {
                            on_integers(base, lanes, [a, b, c], rows);
                            Flags::empty()
                        }
                    }
                })
            })
        }))
    }
}

fn takes_integers(&Lanes { work, dst, env, .. }: &Lanes) -> bool {
    match work {
        Work::Convert => !dst.is_float() && !env.policy.integer_flags,
        Work::Op(Op::Div | Op::Fma) | Work::Formula(Formula::Prelu) => {
            !env.saturate && !env.policy.integer_flags
        }
        Work::Op(op) => op.is_comparison(),
        Work::Formula(_) => true,
    }
}

fn takes_floats(&Lanes { work, env, .. }: &Lanes, float: &Float) -> bool {
    let is_usual = float.specials == Specials::Ieee && env.is_plain_ieee();
    match work {
        Work::Formula(Formula::Abs | Formula::Neg) => true,
        Work::Formula(Formula::Relu) => is_usual,
        Work::Op(Op::Min | Op::Max) => is_usual && env.policy.minmax == MinMax::IgnoreNan,
        Work::Op(op) if op.is_comparison() => {
            !matches!(float.specials, Specials::Tapered | Specials::Scale)
        }
        _ => false,
    }
}

/// 1 where the comparison holds, and 0 elsewhere.
#[inline(always)]
fn compared(op: Op, a: i32x16<Base>, b: i32x16<Base>) -> u32x16<Base> {
    let when = |order| u32::from(op.holds(Some(order)));
    let [less, equal, greater] = [when(Less), when(Equal), when(Greater)];
    let unless_less = a.simd_eq(b).select(splat(a.simd, equal), splat(a.simd, greater));
    a.simd_lt(b).select(splat(a.simd, less), unless_less)
}

#[simd]
fn on_integers(simd: Base, lanes: &Lanes, operands: [&[LaneGroup]; 3], rows: &mut [LaneGroup]) {
    define_each!(each, simd, operands, rows);
    let &Lanes { work, src, dst, env, .. } = lanes;
    let (count_mask, zero) = (src.bits() - 1, splat(simd, 0));
    // With this bit flipped, U32 is in the order of S32, as every narrower type already is.
    let bias = if src == DType::U32 { SIGN } else { 0 };
    let sign = SIGN - bias;
    match work {
        Work::Convert => {
            let end = |bits, unlimited: i32| {
                let biased = dst.integer(bits) - i128::from(bias);
                i32::try_from(biased).ok().filter(|_| env.saturate).unwrap_or(unlimited)
            };
            let (lowest, largest) = (end(dst.lowest(), i32::MIN), end(dst.largest(), i32::MAX));
            each!(|a, _, _| (a ^ bias).cast_signed().max(lowest).min(largest).cast_unsigned() ^ bias)
        }
        Work::Op(Op::Fma) => each!(|a, b, c| a * b + c),
        Work::Op(op) => {
            each!(|a, b, _| compared(op, (a ^ bias).cast_signed(), (b ^ bias).cast_signed()))
        }
        Work::Formula(Formula::ShiftLeft) => each!(|a, b, _| a << (b & count_mask)),
        Work::Formula(Formula::ShiftRight) => each!(|a, b, _| {
            let fill = ((a & sign).cast_signed() >> 31).cast_unsigned();
            (a ^ fill) >> (b & count_mask) ^ fill
        }),
        Work::Formula(Formula::Abs) => each!(|a, _, _| is_negative(a & sign).select(zero - a, a)),
        Work::Formula(Formula::Neg) => each!(|a, _, _| zero - a),
        Work::Formula(Formula::Relu) => each!(|a, _, _| is_negative(a & sign).select(zero, a)),
        Work::Formula(_) => each!(|a, b, _| is_negative(a & sign).select(a * b, a)),
    }
}

/// Quotients and remainders. In FP64, no quotient of 32-bit integers rounds up to a whole number.
#[simd]
fn divide(simd: Base, lanes: &Lanes, operands: [&[LaneGroup]; 3], rows: &mut [LaneGroup]) -> Flags {
    define_each!(each, simd, operands, rows);
    let bias = if lanes.src == DType::U32 { SIGN } else { 0 };
    macro_rules! quotient {
        ($a:ident, $b:ident) => {{
            let (a, b) = (to_doubles($a, bias), to_doubles($b, bias));
            split_doubles((a.0 / b.0).trunc() + WHOLE_NUMBERS, (a.1 / b.1).trunc() + WHOLE_NUMBERS)
                .0
        }};
    }
    if let Work::Formula(Formula::Remainder { floors, .. }) = lanes.work {
        let sign = if floors { SIGN - bias } else { 0 };
        each!(|a, b, _| {
            let rest = a - quotient!(a, b) * b;
            (is_negative((rest ^ b) & sign) & rest.simd_ne(0)).select(rest + b, rest)
        });
        return Flags::empty();
    }
    let (by_zero, mut least) = (lanes.answer([0; 3]), splat(simd, u32::MAX));
    each!(|a, b, _| {
        least = least.min(b);
        b.simd_eq(0).select(splat(simd, by_zero.value as u32), quotient!(a, b))
    });
    by_zero.flags.when(least.simd_eq(0).any_true())
}

/// Elements of one float type, taken apart.
struct Parts {
    negative: mask32x16<Base>,
    magnitude: u32x16<Base>,
    is_nan: mask32x16<Base>,
}

impl Parts {
    /// An integer in the same order, with -0 below +0.
    #[inline(always)]
    fn rank(&self) -> i32x16<Base> {
        self.magnitude.cast_signed() ^ self.negative.to_vector()
    }

    /// An integer in the same order, which is 0 for each magnitude up to `flushed`.
    #[inline(always)]
    fn value(&self, flushed: u32) -> i32x16<Base> {
        let is_kept = exceeds(self.magnitude, flushed).to_vector();
        (self.rank() - self.negative.to_vector()) & is_kept
    }
}

#[simd]
fn on_floats(
    simd: Base,
    lanes: &Lanes,
    float: &Float,
    nan: u32,
    operands: [&[LaneGroup]; 3],
    rows: &mut [LaneGroup],
) -> Flags {
    define_each!(each, simd, operands, rows);
    let (policy, zero) = (&lanes.env.policy, splat(simd, 0));
    let placed = |code: u64| (code << float.padding) as u32;
    let (sign, used) = (float.sign as u32, placed(float.magnitude_mask()));
    let is_ieee = float.specials == Specials::Ieee;
    let last_number = placed(float.largest + u64::from(is_ieee));
    // The NaNs that raise NV come first, so it is enough to know the least NaN.
    let invalid_nans = match lanes.work {
        Work::Op(op) if policy.signals_quiet_nan(op) => used - last_number,
        _ if is_ieee => placed(1 << (float.fraction_bits - 1)) - 1,
        _ => 0,
    };
    let mut least_nan = !zero;
    macro_rules! parts {
        ($lanes:ident) => {{
            let magnitude = $lanes & used;
            least_nan = least_nan.min(magnitude - (last_number + 1));
            let negative = ($lanes & sign).simd_eq(sign);
            Parts { negative, magnitude, is_nan: exceeds(magnitude, last_number) }
        }};
    }
    match lanes.work {
        Work::Formula(Formula::Abs) => each!(|a, _, _| a & !sign),
        Work::Formula(Formula::Neg) => each!(|a, _, _| a ^ sign),
        Work::Op(op @ (Op::Min | Op::Max)) => {
            let reversal = if op == Op::Max { -1 } else { 0 };
            each!(|a, b, _| {
                let (left, right) = (parts!(a), parts!(b));
                let (first, second) = (left.rank() ^ reversal, right.rank() ^ reversal);
                let chosen = (first.simd_lt(second) & !left.is_nan | right.is_nan).select(a, b);
                (left.is_nan & right.is_nan).select(splat(simd, nan), chosen & (sign | used))
            })
        }
        Work::Op(op) => {
            let flushed =
                if policy.flush_inputs { placed(1 << float.fraction_bits) - 1 } else { 0 };
            let unordered = splat(simd, op.holds(None).into());
            each!(|a, b, _| {
                let (left, right) = (parts!(a), parts!(b));
                let (first, second) = (left.value(flushed), right.value(flushed));
                (left.is_nan | right.is_nan).select(unordered, compared(op, first, second))
            })
        }
        _ => each!(|a, _, _| {
            let Parts { negative, magnitude, is_nan } = parts!(a);
            is_nan.select(splat(simd, nan), (negative | magnitude.simd_eq(0)).select(zero, a))
        }),
    }
    Flags::NV.when(least_nan.simd_lt(invalid_nans).any_true())
}
