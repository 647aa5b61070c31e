//! Conversions and maps as three stages over blocks of FP32 lanes: load, compute, store.
//!
//! The stages know only finite values. A stage declines a lane by making it NaN, and the reference
//! then computes that lane from the original operands, so the policy on NaN, infinity and flushing
//! is stated once.

use fearless_simd::Simd;

use super::memo::Memo;
use super::rows::{Block, ROWS, Scratch, bytes, narrowed};
use super::store::{Store, least_normal};
use super::vector::{DoubleGroup, LANES, LaneGroup, Rounder};
use super::{Base, arithmetic, functions, load};
use crate::kernel::reference::{Lanes, Work};
use crate::num::{DType, Flags, Formula, Fp4Underflow, MultiplyAdd, Op, Rounding};

/// The rows whose declined lanes are mended together: 64 words of marks.
const SPAN: usize = 256;

/// A conversion or map that the vector stages can run.
pub struct Pipeline<'a> {
    base: Base,
    lanes: Lanes<'a>,
    store: Store,
    /// How the middle stage rounds, if the results are FP32.
    rounder: Option<Rounder>,
}

impl<'a> Pipeline<'a> {
    pub fn new(base: Base, lanes: Lanes<'a>) -> Option<Self> {
        let Lanes { work, src, dst, inputs, env } = lanes;
        let supported = match work {
            Work::Convert => src.is_float() || dst.is_float(),
            _ if !src.is_float() => false,
            Work::Op(Op::Fma) => env.policy.multiply_add == MultiplyAdd::Fused,
            Work::Op(op) => !op.is_comparison(),
            // A positive operand is passed on whole, padding and all.
            Work::Formula(Formula::Prelu) => !src.has_stray_bits(inputs[0]),
            Work::Formula(formula) => matches!(formula, Formula::Remainder { stepwise: false, .. }),
        };
        let usual_underflow = dst.bits() > 4 || env.policy.fp4_underflow == Fp4Underflow::BelowOne;
        if !supported || env.policy.overflow_is_invalid(src, dst) || !usual_underflow {
            return None;
        }
        let rounder = (dst == DType::Fp32).then(|| Rounder::new(env.rounding));
        Some(Self { base, lanes, store: Store::new(dst, env)?, rounder })
    }

    pub fn run<S: Simd>(&self, simd: S, scratch: &mut Scratch, output: &mut [u8]) -> Flags {
        let Scratch { blocks: [blocks @ .., spare], doubles } = scratch;
        let mut memo = Memo::new(self.lanes);
        let count = self.lanes.count(output);
        let (whole, mut flags) = (count / LANES * LANES, Flags::empty());
        for start in (0..whole).step_by(SPAN * LANES) {
            let mut declined = [0; SPAN];
            let firsts = (start..whole).step_by(ROWS * LANES);
            for (first, marks) in firsts.zip(declined.chunks_mut(ROWS)) {
                let lanes = first..whole.min(first + ROWS * LANES);
                let (bits, results) = (
                    self.lanes.dst.bits(),
                    self.compute(simd, &lanes, blocks, doubles, &mut flags),
                );
                let store = |elements: &mut _| {
                    self.store.run((simd, self.base), results, elements, marks, &mut flags)
                };
                if !narrowed(self.base, bits, &mut output[bytes(&lanes, bits)], spare, store) {
                    flags |= self.lanes.run(lanes, output);
                }
            }
            let declined = set_bits(&declined).map(|lane| start + lane);
            flags |= self.lanes.fill(declined, output, |operands| memo.answer(operands));
        }
        flags | self.lanes.run(whole..count, output)
    }

    /// Runs the first two stages on one block.
    fn compute<'b, S: Simd>(
        &'b self,
        simd: S,
        lanes: &std::ops::Range<usize>,
        blocks: &'b mut [Block; 5],
        doubles: &mut [DoubleGroup],
        flags: &mut Flags,
    ) -> &'b [LaneGroup] {
        let Self { base, lanes: Lanes { work, src, dst, inputs, env }, rounder, .. } = *self;
        let [a, b, c, d, results] = blocks.each_mut().map(|it| &mut it[..lanes.len() / LANES]);
        let load = |index: usize, rows| self.load(&inputs[index][bytes(lanes, src.bits())], rows);
        let a = load(0, a);
        let b = if inputs.len() > 1 { load(1, b) } else { a };
        let flushed = dst.float().filter(|_| env.policy.flush_results);
        let doubles = &mut doubles[..results.len()];
        let mut operate =
            |op, operands| arithmetic::compute(simd, op, env.rounding, operands, doubles);
        let (mut margin, mut is_in_fp32) = (0, false);
        let is_short = rounder.is_none() && arithmetic::has_short_products(src);
        match work {
            Work::Convert if matches!(src, DType::S32 | DType::U32) => {
                arithmetic::from_words(base, src, a, doubles);
            }
            Work::Convert if flushed.is_none() => return a,
            Work::Convert => {
                results.copy_from_slice(a);
                is_in_fp32 = true;
            }
            Work::Op(op @ (Op::Min | Op::Max)) => {
                arithmetic::extreme(base, op, [a, b], results);
                is_in_fp32 = true;
            }
            Work::Op(op @ (Op::Exp | Op::Log | Op::Rsqrt)) => {
                functions::estimate(base, op, a, doubles);
                margin = functions::MARGIN;
            }
            Work::Op(op @ (Op::Mul | Op::Fma)) if is_short => {
                let addends = (op == Op::Fma).then(|| load(2, c));
                arithmetic::short_products(base, env.rounding, [a, b], addends, results);
                is_in_fp32 = true;
            }
            Work::Op(Op::Fma) => operate(Op::Fma, [a, b, load(2, c)]),
            Work::Op(op) => operate(op, [a, b, b]),
            Work::Formula(Formula::Remainder { floors, .. }) => {
                arithmetic::remainder_terms(base, floors, [a, b], [&mut *c, &mut *d]);
                is_in_fp32 = rounder.is_none() || env.rounding == Rounding::Rne;
                match rounder {
                    None => arithmetic::remainders_to_odd(base, [c, d], results),
                    _ if is_in_fp32 => {
                        *flags |= arithmetic::remainders_to_nearest(base, [c, d], results)
                    }
                    _ => operate(Op::Add, [c, d, d]),
                }
            }
            Work::Formula(_) => {
                arithmetic::slopes(base, [a, b], c);
                is_in_fp32 = is_short;
                match is_short {
                    true => arithmetic::short_products(base, env.rounding, [a, c], None, results),
                    false => operate(Op::Mul, [a, c, c]),
                }
            }
        }
        if !is_in_fp32 {
            *flags |= arithmetic::to_singles(simd, rounder, margin, doubles, results);
        }
        if let Some(float) = flushed {
            load::decline_tiny(base, least_normal(float), results);
        }
        results
    }

    /// One operand as FP32 lanes, or as it is if it holds 32-bit integers.
    fn load<'b>(&self, input: &'b [u8], rows: &'b mut [LaneGroup]) -> &'b [LaneGroup] {
        let Lanes { src, env, .. } = self.lanes;
        let flushed = src.float().filter(|_| env.policy.flush_inputs);
        match (src, flushed) {
            (DType::Fp32 | DType::S32 | DType::U32, None) => return input.as_chunks().0,
            (DType::Fp32, _) => rows.copy_from_slice(input.as_chunks().0),
            _ => load::widen(self.base, src, input, rows),
        }
        if let Some(float) = flushed {
            load::decline_tiny(self.base, least_normal(float), rows);
        }
        rows
    }
}

/// The positions of the set bits.
fn set_bits(marks: &[u16; SPAN]) -> impl Iterator<Item = usize> {
    let mut words: [u64; SPAN / 4] = bytemuck::cast(*marks);
    // One bit for each word that has any, so that empty words cost no mispredicted branch.
    let mut busy = words.iter().rfold(0u64, |busy, &word| busy << 1 | u64::from(word != 0));
    std::iter::from_fn(move || {
        let index = busy.trailing_zeros() as usize;
        let word = words.get_mut(index)?;
        let position = 64 * index + word.trailing_zeros() as usize;
        *word &= *word - 1;
        busy &= busy - u64::from(*word == 0);
        Some(position)
    })
}
