//! One lane's arithmetic, by LLVM's APFloat and the host's integers.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, Status};
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

use crate::oracle::*;

pub const DZ: u64 = 0x02;

pub const SEVEN: [DType; 7] = [Fp32, Fp16, Bf16, S32, S16, U32, U16];
pub const NINE: [DType; 9] = [Fp32, Fp16, Bf16, S32, S16, U32, U16, S8, U8];

/// The canonical NaN.
pub fn nan(dtype: DType) -> u64 {
    match dtype {
        Fp64 => 0x7ff8 << 48,
        Fp32 => NAN,
        Bf16 => 0x7fc0,
        _ => 0x7e00,
    }
}

/// A NaN with the quiet bit clear.
pub fn signalling(dtype: DType) -> u64 {
    nan(dtype) & (nan(dtype) - 1) | 1
}

fn float<F: Float>(name: &str, dtype: DType, a: u64, b: u64, flags: &mut u64) -> u64 {
    let (x, y) = (F::from_bits(a.into()), F::from_bits(b.into()));
    let result = match name {
        "ADD" | "SUM" => x + y,
        "SUB" => x - y,
        "MUL" | "PROD" => x * y,
        "DIV" => x / y,
        _ => {
            *flags |= u64::from(x.is_signaling() || y.is_signaling()) * NV;
            let above = value(dtype, a).total_cmp(&value(dtype, b)).is_gt();
            return match (x.is_nan(), y.is_nan()) {
                (true, true) => nan(dtype),
                (false, false) if above == (name == "MAX") => a,
                (false, true) => a,
                _ => b,
            };
        }
    };
    for (status, flag) in [
        (Status::INVALID_OP, NV),
        (Status::DIV_BY_ZERO, DZ),
        (Status::OVERFLOW, OF),
        (Status::UNDERFLOW, UF),
        (Status::INEXACT, NX),
    ] {
        *flags |= u64::from(result.status.contains(status)) * flag;
    }
    if result.value.is_nan() { nan(dtype) } else { result.value.to_bits() as u64 }
}

/// The operation that ends an instruction's name, such as `SUM` or `MAX`, on two elements.
pub fn lane(name: &str, dtype: DType, a: u64, b: u64, flags: &mut u64) -> u64 {
    let unused = 64 - dtype.bits();
    let widen = |bits: u64| match dtype {
        S64 | S32 | S16 | S8 => i128::from((bits << unused) as i64 >> unused),
        _ => i128::from(bits),
    };
    let (x, y) = (widen(a), widen(b));
    let whole = match (dtype, name) {
        (Fp64, _) => return float::<Double>(name, dtype, a, b, flags),
        (Fp32, _) => return float::<Single>(name, dtype, a, b, flags),
        (Fp16, _) => return float::<Half>(name, dtype, a, b, flags),
        (Bf16, _) => return float::<BFloat>(name, dtype, a, b, flags),
        (_, "ADD" | "SUM") => x + y,
        (_, "SUB") => x - y,
        (_, "MUL" | "PROD") => x.wrapping_mul(y),
        (_, "DIV") => x / y,
        (_, "MAX") => x.max(y),
        _ => x.min(y),
    };
    whole as u64 & u64::MAX >> unused
}

/// A matrix of moderate numbers. If `special`, about one float in eight is a zero, an infinity,
/// a NaN, or at an end of the range.
pub fn sample(
    dtype: DType,
    rows: usize,
    cols: usize,
    special: bool,
    random: &mut Random,
) -> Matrix {
    let mut matrix = Matrix::random(dtype, rows, cols, random);
    if special && dtype.is_float() {
        let infinity = signalling(dtype) - 1;
        let corners = [0, 1, infinity - 1, infinity, nan(dtype) | 5, signalling(dtype)];
        for bits in &mut matrix.bits {
            if random.below(8) == 0 {
                *bits = random.pick(&corners) | random.below(2) << (dtype.bits() - 1);
            }
        }
    }
    matrix
}

/// A size of at most 16 × 32, which fits a source tile in every type.
pub fn size(random: &mut Random) -> (usize, usize) {
    (2 + random.below(15) as usize, 2 + random.below(31) as usize)
}
