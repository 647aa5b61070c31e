//! Arithmetic on slices of packed elements: little-endian, low nibble first.
//!
//! Each function handles as many elements as its shortest slice holds, and returns the union of
//! their flags. It gives exactly what [`crate::num`] gives lane by lane. This file alone chooses
//! between a fast path, which may decline, and the [`reference`], which is the meaning.

mod integer;
pub mod reference;
pub mod simd;

use crate::num::{DType, Env, Flags, Formula, Op, PlantedError, Summation};
use reference::{Factors, Lanes};
use simd::Vectors;

/// How many lanes to take through a chain of kernels at a time, so that they stay in the cache.
pub const CACHED_LANES: usize = 4096;

/// A fast path of conversions and maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// The commonest operations on integers, at their own width.
    Integers,
    /// Float arithmetic and conversions in RNE, by the host's own instructions.
    Nearest,
    /// Whatever needs no rounding, on lanes of 32 bits.
    Words,
    /// The reference's earlier answers, once it has been asked about this many lanes.
    Table { patience: usize },
    /// Floats in any mode, and under any policy.
    Pipeline,
}

impl Path {
    /// In the order in which they are tried.
    pub const ALL: [Self; 5] = [
        Self::Integers,
        Self::Nearest,
        Self::Words,
        Self::Table { patience: 1 << 16 },
        Self::Pipeline,
    ];

    /// Computes `lanes`. None declines, with `output` untouched.
    #[inline]
    pub fn run(self, level: Option<Vectors>, lanes: &Lanes, output: &mut [u8]) -> Option<Flags> {
        if lanes.env.planted_error != PlantedError::None || lanes.is_given_as_data() {
            return None;
        }
        let level = level.filter(|_| lanes.src.bits().max(lanes.dst.bits()) <= 32);
        match self {
            Self::Integers => integer::map(lanes, output),
            Self::Nearest => level?.nearest(lanes, output),
            Self::Words => level?.words(lanes, output),
            Self::Table { patience } => level?.table(lanes, output, patience),
            Self::Pipeline => level?.pipeline(lanes, output),
        }
    }
}

fn run(lanes: &Lanes, output: &mut [u8]) -> Flags {
    let level = Vectors::best().filter(|_| lanes.count(output) >= simd::LANES);
    let fast = Path::ALL.into_iter().find_map(|path| path.run(level, lanes, output));
    fast.unwrap_or_else(|| lanes.run(0..lanes.count(output), output))
}

/// Converts each element.
pub fn convert(src: DType, dst: DType, input: &[u8], output: &mut [u8], env: &Env) -> Flags {
    run(&Lanes::of_conversion(src, dst, &[input], env), output)
}

/// Applies `op` lane by lane to one slice for each operand. A comparison writes one bit a lane.
pub fn map(op: Op, dtype: DType, inputs: &[&[u8]], output: &mut [u8], env: &Env) -> Flags {
    run(&Lanes::of_map(op, dtype, inputs, env), output)
}

/// The same for a formula.
pub fn apply(
    formula: Formula,
    dtype: DType,
    inputs: &[&[u8]],
    output: &mut [u8],
    env: &Env,
) -> Flags {
    run(&Lanes::of_formula(formula, dtype, inputs, env), output)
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

/// Adds a product of floats to `sums`, which are row-major, in the multi-term adder.
pub fn dot(summation: &Summation, factors: &Factors, sums: &mut [u8]) -> Flags {
    Vectors::best()
        .and_then(|vectors| vectors.dot(summation, factors, sums))
        .unwrap_or_else(|| reference::dot(summation, factors, 0..factors.sum_count(), sums))
}
