//! The meaning of each kernel: one call of [`crate::num`] a lane.

use std::ops::Range;

use crate::data::tile::{element, set_element};
use crate::num::{self, DType, Env, Flagged, Flags, Op};

/// The work of a conversion or a map.
#[derive(Clone, Copy)]
pub(super) struct Lanes<'a> {
    /// None for a conversion.
    pub op: Option<Op>,
    pub src: DType,
    pub dst: DType,
    pub inputs: &'a [&'a [u8]],
    pub env: &'a Env,
}

impl<'a> Lanes<'a> {
    pub fn of_map(op: Op, dtype: DType, inputs: &'a [&'a [u8]], env: &'a Env) -> Self {
        Self { op: Some(op), src: dtype, dst: dtype, inputs: &inputs[..op.arity()], env }
    }

    pub fn output_bits(&self) -> u32 {
        if self.op.is_some_and(Op::is_comparison) { 1 } else { self.dst.bits() }
    }

    /// How many lanes every slice holds.
    pub fn count(&self, output: &[u8]) -> usize {
        let held = self.inputs.iter().map(|input| input.len() * 8 / self.src.bits() as usize);
        held.fold(output.len() * 8 / self.output_bits() as usize, usize::min)
    }

    /// Computes one lane from its operands.
    pub fn answer(&self, operands: [u64; 3]) -> Flagged {
        match self.op {
            None => num::convert(self.src, self.dst, operands[0], self.env),
            Some(op) => num::compute(op, self.src, operands, self.env),
        }
    }

    /// Fills these lanes of `output` with `answer` to their operands.
    #[inline]
    pub fn fill(
        &self,
        lanes: impl Iterator<Item = usize>,
        output: &mut [u8],
        mut answer: impl FnMut([u64; 3]) -> Flagged,
    ) -> Flags {
        let (bits, output_bits, mut flags) = (self.src.bits(), self.output_bits(), Flags::empty());
        for lane in lanes {
            let operand = |index| {
                self.inputs.get(index).map_or(0, |input: &&[u8]| element(input, bits, lane))
            };
            let result = answer([operand(0), operand(1), operand(2)]);
            set_element(output, output_bits, lane, result.raise(&mut flags));
        }
        flags
    }

    /// Computes these lanes of `output`.
    pub fn run(&self, lanes: Range<usize>, output: &mut [u8]) -> Flags {
        self.fill(lanes, output, |operands| self.answer(operands))
    }
}

/// See [`super::convert`].
pub fn convert(src: DType, dst: DType, input: &[u8], output: &mut [u8], env: &Env) -> Flags {
    let lanes = Lanes { op: None, src, dst, inputs: &[input], env };
    lanes.run(0..lanes.count(output), output)
}

/// See [`super::map`].
pub fn map(op: Op, dtype: DType, inputs: &[&[u8]], output: &mut [u8], env: &Env) -> Flags {
    let lanes = Lanes::of_map(op, dtype, inputs, env);
    lanes.run(0..lanes.count(output), output)
}

/// See [`super::matmul`].
pub fn matmul(
    dtype: DType,
    [m, n, k]: [usize; 3],
    a: &[u8],
    b: &[u8],
    sums: &mut [u8],
    env: &Env,
) -> Flags {
    let (bits, mut flags) = (dtype.bits(), Flags::empty());
    for index in 0..m * n {
        let (row, col) = (index / n, index % n);
        let sum = (0..k).fold(element(sums, bits, index), |sum, inner| {
            let (a, b) = (element(a, bits, row * k + inner), element(b, bits, inner * n + col));
            num::compute(Op::Fma, dtype, [a, b, sum], env).raise(&mut flags)
        });
        set_element(sums, bits, index, sum);
    }
    flags
}
