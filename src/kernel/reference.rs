//! The meaning of each kernel: one call of [`crate::num`] a lane.

use std::ops::Range;

use crate::data::tile::{element, set_element};
use crate::num::{self, Addends, DType, Env, Flagged, Flags, Formula, Line, Op, Summation};

/// What each lane computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Convert,
    Op(Op),
    Formula(Formula),
}

/// A conversion or a map, with its operands.
#[derive(Clone, Copy, Debug)]
pub struct Lanes<'a> {
    pub work: Work,
    pub src: DType,
    pub dst: DType,
    pub inputs: &'a [&'a [u8]],
    pub env: &'a Env,
}

impl<'a> Lanes<'a> {
    pub fn of_conversion(src: DType, dst: DType, input: &'a [&'a [u8]; 1], env: &'a Env) -> Self {
        Self { work: Work::Convert, src, dst, inputs: input, env }
    }

    pub fn of_map(op: Op, dtype: DType, inputs: &'a [&'a [u8]], env: &'a Env) -> Self {
        Self { work: Work::Op(op), src: dtype, dst: dtype, inputs: &inputs[..op.arity()], env }
    }

    pub fn of_formula(
        formula: Formula,
        dtype: DType,
        inputs: &'a [&'a [u8]],
        env: &'a Env,
    ) -> Self {
        let inputs = &inputs[..formula.arity()];
        Self { work: Work::Formula(formula), src: dtype, dst: dtype, inputs, env }
    }

    #[inline]
    pub fn output_bits(&self) -> u32 {
        if matches!(self.work, Work::Op(op) if op.is_comparison()) { 1 } else { self.dst.bits() }
    }

    /// Whether the user's table of results stands for the operation.
    #[inline]
    pub fn is_given_as_data(&self) -> bool {
        matches!(self.work, Work::Op(op) if self.env.table.replaces(op, self.src))
    }

    /// How many lanes every slice holds.
    #[inline]
    pub fn count(&self, output: &[u8]) -> usize {
        let held = |bytes: &[u8], bits: u32| (bytes.len() * 8) >> bits.trailing_zeros();
        let inputs = self.inputs.iter().map(|input| held(input, self.src.bits()));
        inputs.fold(held(output, self.output_bits()), usize::min)
    }

    /// The operands of one lane, and zeros for those that it does not take.
    #[inline]
    pub fn operands(&self, lane: usize) -> [u64; 3] {
        let bits = self.src.bits();
        let operand =
            |index| self.inputs.get(index).map_or(0, |input: &&[u8]| element(input, bits, lane));
        [operand(0), operand(1), operand(2)]
    }

    /// Computes one lane from its operands.
    pub fn answer(&self, operands: [u64; 3]) -> Flagged {
        match self.work {
            Work::Convert => num::convert(self.src, self.dst, operands[0], self.env),
            Work::Op(op) => num::compute(op, self.src, operands, self.env),
            Work::Formula(it) => it.compute(self.src, [operands[0], operands[1]], self.env),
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
        let (bits, mut flags) = (self.output_bits(), Flags::empty());
        for lane in lanes {
            set_element(output, bits, lane, answer(self.operands(lane)).raise(&mut flags));
        }
        flags
    }

    /// Computes these lanes of `output`.
    pub fn run(&self, lanes: Range<usize>, output: &mut [u8]) -> Flags {
        self.fill(lanes, output, |operands| self.answer(operands))
    }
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

/// The operands of a product of floats.
#[derive(Clone, Copy, Debug)]
pub struct Factors<'a> {
    /// `[m, n, k]`.
    pub sizes: [usize; 3],
    /// The type and the elements of an m by k matrix, by rows.
    pub a: (DType, &'a [u8]),
    /// The same, k by n.
    pub b: (DType, &'a [u8]),
    /// What is added last in each column, in the accumulator's type.
    pub bias: Option<&'a [u8]>,
}

impl Factors<'_> {
    pub fn sum_count(&self) -> usize {
        self.sizes[0] * self.sizes[1]
    }
}

/// Computes these sums of [`super::dot`].
pub fn dot(
    summation: &Summation,
    factors: &Factors,
    indices: impl IntoIterator<Item = usize>,
    sums: &mut [u8],
) -> Flags {
    let ([m, n, k], bits, mut flags) = (factors.sizes, summation.dtype.bits(), Flags::empty());
    let (mut rows, mut columns) = (vec![None; m], vec![None; n]);
    for index in indices {
        let (row, col) = (index / n, index % n);
        let mut line = |(dtype, matrix): (DType, &[u8]), first: usize, stride: usize| -> Line {
            let elements = (0..k).map(|at| element(matrix, dtype.bits(), first + at * stride));
            elements.map(|bits| summation.factor(dtype, bits).raise(&mut flags)).collect()
        };
        let addends = Addends {
            start: element(sums, bits, index),
            left: rows[row].get_or_insert_with(|| line(factors.a, row * k, 1)),
            right: Some(columns[col].get_or_insert_with(|| line(factors.b, col, n))),
            bias: factors.bias.map(|bias| element(bias, bits, col)),
        };
        set_element(sums, bits, index, summation.total(&addends).raise(&mut flags));
    }
    flags
}
