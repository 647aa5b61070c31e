//! Conversions and maps as three stages over blocks of FP32 lanes: load, compute, store.
//!
//! The stages know only finite values. A stage declines a lane by making it NaN, and the reference
//! then computes that lane from the original operands, so the policy on NaN, infinity and flushing
//! is stated once.

use fearless_simd::Simd;

use super::memo::Memo;
use super::store::{Store, least_normal};
use super::vector::{LANES, LaneGroup, Rounder};
use super::{arithmetic, load};
use crate::kernel::reference::Lanes;
use crate::num::{DType, Flags, Fp4Underflow, MultiplyAdd, Op, PlantedError, Rounding};

/// The rows of a block. Four blocks stay in the first-level cache.
const ROWS: usize = 32;
/// The rows whose declined lanes are mended together: 64 words of marks.
const SPAN: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([LaneGroup; ROWS]);

/// A conversion or map that the vector stages can run.
pub struct Pipeline<'a> {
    lanes: Lanes<'a>,
    count: usize,
    store: Store,
    /// How the middle stage rounds to FP32.
    rounder: Rounder,
}

impl<'a> Pipeline<'a> {
    pub fn new(lanes: Lanes<'a>, count: usize) -> Option<Self> {
        let Lanes { op, src, dst, env, .. } = lanes;
        let words = |dtype: DType| dtype.bits() == 32 && !dtype.is_float();
        let supported = match op {
            None => !(words(src) && words(dst)),
            Some(Op::Exp | Op::Log | Op::Rsqrt) => false,
            Some(Op::Fma) => src.is_float() && env.policy.multiply_add == MultiplyAdd::Fused,
            Some(op) => src.is_float() || op.is_comparison() && !words(src),
        };
        let usual_underflow = dst.bits() > 4 || env.policy.fp4_underflow == Fp4Underflow::BelowOne;
        if !supported
            || env.policy.overflow_is_invalid(src, dst)
            || !usual_underflow
            || count < LANES
            || src.bits() > 32
            || env.planted_error != PlantedError::None
        {
            return None;
        }
        let rounder = Rounder::new(if dst == DType::Fp32 { env.rounding } else { Rounding::Rto });
        Some(Self { lanes, count, store: Store::new(src, dst, env)?, rounder })
    }

    pub fn run<S: Simd>(&self, simd: S, output: &mut [u8]) -> Flags {
        let (mut blocks, mut memo) = ([Block([[0; _]; ROWS]); 4], Memo::new(self.lanes));
        let (whole, mut flags) = (self.count / LANES * LANES, Flags::empty());
        for start in (0..whole).step_by(SPAN * LANES) {
            let mut declined = [0; SPAN];
            let firsts = (start..whole).step_by(ROWS * LANES);
            for (first, marks) in firsts.zip(declined.chunks_mut(ROWS)) {
                let lanes = first..whole.min(first + ROWS * LANES);
                let part = &mut output[bytes(&lanes, self.lanes.output_bits())];
                if !self.block(simd, &lanes, &mut blocks, part, marks, &mut flags) {
                    flags |= self.lanes.run(lanes, output);
                }
            }
            let declined = set_bits(&declined).map(|lane| start + lane);
            flags |= self.lanes.fill(declined, output, |operands| memo.answer(operands));
        }
        flags | self.lanes.run(whole..self.count, output)
    }

    /// Runs the stages on one block. False leaves all of it to the reference.
    fn block<S: Simd>(
        &self,
        simd: S,
        lanes: &std::ops::Range<usize>,
        [a, b, c, results]: &mut [Block; 4],
        output: &mut [u8],
        declined: &mut [u16],
        flags: &mut Flags,
    ) -> bool {
        let Lanes { op, src, dst, inputs, env } = self.lanes;
        let count = lanes.len() / LANES;
        let mut operands: [&[LaneGroup]; 3] = [&[]; 3];
        for ((operand, input), block) in operands.iter_mut().zip(inputs).zip([a, b, c]) {
            *operand = self.load(simd, &input[bytes(lanes, src.bits())], &mut block.0[..count]);
        }
        let (results, pair) = (&mut results.0[..count], [operands[0], operands[1]]);
        let flushed = dst.float().filter(|_| env.policy.flush_results);
        let mut inexact = Flags::empty();
        match op {
            None if matches!(src, DType::S32 | DType::U32) => {
                inexact = arithmetic::from_words(simd, src, self.rounder, pair[0], results);
            }
            None if flushed.is_none() => {
                return self.store.run(simd, pair[0], output, declined, flags);
            }
            None => results.copy_from_slice(pair[0]),
            Some(op) if op.is_comparison() => {
                arithmetic::compare(simd, op, pair, output, declined);
                return true;
            }
            Some(op @ (Op::Min | Op::Max)) => arithmetic::extreme(simd, op, pair, results),
            Some(op @ (Op::Add | Op::Sub)) if src == DType::Fp16 => {
                arithmetic::add_to_odd(simd, op, env.rounding, pair, results);
            }
            Some(op) => {
                inexact =
                    arithmetic::compute(simd, op, env.rounding, self.rounder, operands, results)
            }
        }
        // For any other type the odd bit carries the news.
        *flags |= inexact.when(dst == DType::Fp32);
        if let Some(float) = flushed {
            load::decline_tiny(simd, least_normal(float), results);
        }
        self.store.run(simd, results, output, declined, flags)
    }

    /// One operand as FP32 lanes, or as it is if it holds 32-bit integers.
    fn load<'b, S: Simd>(
        &self,
        simd: S,
        input: &'b [u8],
        rows: &'b mut [LaneGroup],
    ) -> &'b [LaneGroup] {
        let Lanes { src, env, .. } = self.lanes;
        let flushed = src.float().filter(|_| env.policy.flush_inputs);
        match (src, flushed) {
            (DType::Fp32 | DType::S32 | DType::U32, None) => return input.as_chunks().0,
            (DType::Fp32, _) => rows.copy_from_slice(input.as_chunks().0),
            _ => load::widen(simd, src, input, rows),
        }
        if let Some(float) = flushed {
            load::decline_tiny(simd, least_normal(float), rows);
        }
        rows
    }
}

/// Where some lanes of `bits`-wide elements are stored.
fn bytes(lanes: &std::ops::Range<usize>, bits: u32) -> std::ops::Range<usize> {
    lanes.start * bits as usize / 8..lanes.end * bits as usize / 8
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
