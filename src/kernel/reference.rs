//! The meaning of each kernel: one call of [`crate::num`] a lane.

use crate::num::{self, DType, Env, Flags, Op};
use crate::tile::{element, set_element};

fn count(bytes: &[u8], bits: u32) -> usize {
    bytes.len() * 8 / bits as usize
}

/// See [`super::convert`].
pub fn convert(src: DType, dst: DType, input: &[u8], output: &mut [u8], env: &Env) -> Flags {
    let mut flags = Flags::empty();
    for lane in 0..count(input, src.bits()).min(count(output, dst.bits())) {
        let result = num::convert(src, dst, element(input, src.bits(), lane), env);
        set_element(output, dst.bits(), lane, result.raise(&mut flags));
    }
    flags
}

/// See [`super::map`].
pub fn map(op: Op, dtype: DType, inputs: &[&[u8]], output: &mut [u8], env: &Env) -> Flags {
    let (inputs, bits) = (&inputs[..op.arity()], dtype.bits());
    let output_bits = if op.is_comparison() { 1 } else { bits };
    let lanes = inputs.iter().map(|input| count(input, bits));
    let mut flags = Flags::empty();
    for lane in 0..lanes.fold(count(output, output_bits), usize::min) {
        let operand =
            |index| inputs.get(index).map_or(0, |input: &&[u8]| element(input, bits, lane));
        let result = num::compute(op, dtype, std::array::from_fn(operand), env);
        set_element(output, output_bits, lane, result.raise(&mut flags));
    }
    flags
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
