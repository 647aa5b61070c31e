//! Arithmetic on slices of packed elements: little-endian, low nibble first.
//!
//! Each function handles as many elements as its shortest slice holds, and returns the union of
//! their flags. It gives exactly what [`crate::num`] gives lane by lane.

pub mod reference;

use crate::num::{DType, Env, Flags, Op};

/// Converts each element.
pub fn convert(src: DType, dst: DType, input: &[u8], output: &mut [u8], env: &Env) -> Flags {
    reference::convert(src, dst, input, output, env)
}

/// Applies `op` lane by lane to one slice for each operand. A comparison writes one bit a lane.
pub fn map(op: Op, dtype: DType, inputs: &[&[u8]], output: &mut [u8], env: &Env) -> Flags {
    reference::map(op, dtype, inputs, output, env)
}

/// Adds the product of `a` (m by k) and `b` (k by n) to `sums` (m by n), all row-major and of one
/// type. Each sum takes one [`Op::Fma`] for each k, in ascending order.
pub fn matmul(
    dtype: DType,
    [m, n, k]: [usize; 3],
    a: &[u8],
    b: &[u8],
    sums: &mut [u8],
    env: &Env,
) -> Flags {
    reference::matmul(dtype, [m, n, k], a, b, sums, env)
}
