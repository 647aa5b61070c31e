//! Arithmetic on slices of packed elements: little-endian, low nibble first.
//!
//! Each function handles as many elements as its shortest slice holds, and returns the union of
//! their flags. It gives exactly what [`crate::num`] gives lane by lane. This file alone chooses
//! between a fast path, which may decline, and the [`reference`], which is the meaning.

pub mod integer;
pub mod reference;
pub mod simd;

use crate::num::{DType, Env, Flags, Op};
use simd::Vectors;

/// Converts each element.
pub fn convert(src: DType, dst: DType, input: &[u8], output: &mut [u8], env: &Env) -> Flags {
    Vectors::best()
        .and_then(|vectors| vectors.convert(src, dst, input, output, env))
        .unwrap_or_else(|| reference::convert(src, dst, input, output, env))
}

/// Applies `op` lane by lane to one slice for each operand. A comparison writes one bit a lane.
pub fn map(op: Op, dtype: DType, inputs: &[&[u8]], output: &mut [u8], env: &Env) -> Flags {
    if env.table.replaces(op, dtype) {
        return reference::map(op, dtype, inputs, output, env);
    }
    integer::map(op, dtype, inputs, output, env)
        .or_else(|| Vectors::best()?.map(op, dtype, inputs, output, env))
        .unwrap_or_else(|| reference::map(op, dtype, inputs, output, env))
}

/// Adds the product of `a` (m by k) and `b` (k by n) to `sums` (m by n), all row-major and of one
/// type. `sizes` is `[m, n, k]`. Each sum takes one [`Op::Fma`] for each k, in ascending order.
pub fn matmul(
    dtype: DType,
    sizes: [usize; 3],
    a: &[u8],
    b: &[u8],
    sums: &mut [u8],
    env: &Env,
) -> Flags {
    Vectors::best()
        .and_then(|vectors| vectors.matmul(dtype, sizes, a, b, sums, env))
        .unwrap_or_else(|| reference::matmul(dtype, sizes, a, b, sums, env))
}
