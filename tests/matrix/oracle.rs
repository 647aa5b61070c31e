//! Matrices, and answers from the host's floats and from tables of values. None of it uses the
//! model's arithmetic.

use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

pub const NV: u64 = 0x01;
pub const OF: u64 = 0x04;
pub const UF: u64 = 0x08;
pub const NX: u64 = 0x10;
pub const NAN: u64 = 0x7fc0_0000;

/// The exponent and fraction bits of the formats that look like IEEE 754's.
fn fields(dtype: DType) -> (u32, u32) {
    match dtype {
        Fp16 => (5, 10),
        Bf16 => (8, 7),
        E4M3 => (4, 3),
        E5M2 => (5, 2),
        E3M2 => (3, 2),
        E2M3 => (2, 3),
        E2M1X2 => (2, 1),
        E1M2X2 | HiF4X2 => (1, 2),
        _ => (8, 23),
    }
}

/// A HiF8 magnitude: a prefix gives the width of a sign-and-magnitude exponent.
fn hif8(code: u64) -> f64 {
    let (exponent_bits, fraction_bits) = match code {
        0 => return 0.0,
        1..8 => return 2f64.powi(code as i32 - 23),
        8..16 => return code as f64 / 8.0,
        0x6f => return f64::INFINITY,
        16..32 => (1, 3),
        32..64 => (2, 3),
        64..96 => (3, 2),
        _ => (4, 1),
    };
    let (field, top) = (code >> fraction_bits, 1 << (exponent_bits - 1));
    let exponent = (top | field & (top - 1)) as i32 * if field & top == 0 { 1 } else { -1 };
    (1.0 + (code % (1 << fraction_bits)) as f64 / f64::from(1 << fraction_bits))
        * 2f64.powi(exponent)
}

/// The number that `bits` stand for.
pub fn value(dtype: DType, bits: u64) -> f64 {
    let unused = 64 - dtype.bits();
    match dtype {
        S64 | S32 | S16 | S8 | S4X2 => return ((bits << unused) as i64 >> unused) as f64,
        U64 | U32 | U16 | U8 | U4X2 => return bits as f64,
        Fp64 => return f64::from_bits(bits),
        HiF8 if bits == 0x80 => return f64::NAN,
        HiF8 => return hif8(bits & 0x7f) * if bits < 0x80 { 1.0 } else { -1.0 },
        _ => {}
    }
    let (exponent_bits, fraction_bits) = fields(dtype);
    let (top, unit) = ((1 << exponent_bits) - 1, 1 << fraction_bits);
    let (exponent, fraction) = (bits >> fraction_bits & top, bits % unit);
    let bias = (top as i32 / 2).max(1);
    let magnitude = match exponent {
        _ if dtype == E4M3 && bits & 0x7f == 0x7f => f64::NAN,
        31.. if exponent == top && fraction == 0 => f64::INFINITY,
        31.. if exponent == top => f64::NAN,
        0 => fraction as f64 / unit as f64 * 2f64.powi(1 - bias),
        _ => (1.0 + fraction as f64 / unit as f64) * 2f64.powi(exponent as i32 - bias),
    };
    if bits >> (exponent_bits + fraction_bits) == 0 { magnitude } else { -magnitude }
}

/// The encoding of a number that `dtype` holds exactly.
pub fn encode(dtype: DType, number: f64) -> u64 {
    let bits = match dtype {
        Fp64 => number.to_bits(),
        Fp32 | Tf32 | Hf32 => return fp32(number as f32),
        E8M0 => return (number.log2() + 127.0) as u64,
        _ if !dtype.is_float() => number as i64 as u64 & dtype.mask(),
        Fp16 | Bf16 => {
            let (mut low, mut high) = (0, if dtype == Fp16 { 0x7c00 } else { 0x7f80 });
            while low < high {
                let middle = (low + high) / 2;
                (low, high) = if value(dtype, middle) < number.abs() {
                    (middle + 1, high)
                } else {
                    (low, middle)
                };
            }
            low | u64::from(number.is_sign_negative()) << 15
        }
        _ => (0..=dtype.mask()).find(|&bits| value(dtype, bits) == number).unwrap(),
    };
    assert_eq!(value(dtype, bits), number, "{dtype} does not hold it");
    bits
}

/// The bits of an FP32 result.
pub fn fp32(number: f32) -> u64 {
    if number.is_nan() { NAN } else { number.to_bits().into() }
}

/// Bit patterns by rows.
#[derive(Clone, Debug)]
pub struct Matrix {
    pub dtype: DType,
    pub rows: usize,
    pub cols: usize,
    pub bits: Vec<u64>,
    /// The element whose lowest bit is a don't-care.
    pub unknown: Option<(usize, usize)>,
}

impl Matrix {
    pub fn raw(
        dtype: DType,
        rows: usize,
        cols: usize,
        mut at: impl FnMut(usize, usize) -> u64,
    ) -> Self {
        let bits = (0..rows * cols).map(|index| at(index / cols, index % cols)).collect();
        Self { dtype, rows, cols, bits, unknown: None }
    }

    pub fn of(
        dtype: DType,
        rows: usize,
        cols: usize,
        mut at: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        Self::raw(dtype, rows, cols, |row, col| encode(dtype, at(row, col)))
    }

    pub fn row(dtype: DType, numbers: &[f64]) -> Self {
        Self::of(dtype, 1, numbers.len(), |_, col| numbers[col])
    }

    pub fn column(dtype: DType, numbers: &[f64]) -> Self {
        Self::row(dtype, numbers).transposed()
    }

    /// Any integers, or floats of every precision that are small enough for a sum to stay finite.
    pub fn random(dtype: DType, rows: usize, cols: usize, random: &mut Random) -> Self {
        let mask = match dtype {
            Tf32 => 0xffff_e000,
            Hf32 => 0xffff_f000,
            E3M2 | E2M3 => 0x3f,
            _ => dtype.mask(),
        };
        let moderate = |bits: &u64| {
            let magnitude = value(dtype, *bits).abs();
            !dtype.is_float() || magnitude == 0.0 || (1e-3..1e3).contains(&magnitude)
        };
        Self::raw(dtype, rows, cols, |_, _| {
            std::iter::repeat_with(|| random.bits() & mask).find(moderate).unwrap()
        })
    }

    pub fn at(&self, row: usize, col: usize) -> u64 {
        self.bits[row * self.cols + col]
    }

    pub fn value(&self, row: usize, col: usize) -> f64 {
        value(self.dtype, self.at(row, col))
    }

    pub fn transposed(&self) -> Self {
        Self::raw(self.dtype, self.cols, self.rows, |row, col| self.at(col, row))
    }

    pub fn with_unknown(&self, row: usize, col: usize) -> Self {
        Self { unknown: Some((row, col)), ..self.clone() }
    }

    /// `length` bytes, with each element at the offset that `place` gives, and their unknown bits.
    pub fn image(&self, length: usize, place: impl Fn(usize, usize) -> usize) -> [Vec<u8>; 2] {
        let width = self.dtype.bits() as usize;
        let [mut bytes, mut unknown] = [vec![0; length], vec![0; length]];
        for (index, bits) in self.bits.iter().enumerate() {
            let position = (index / self.cols, index % self.cols);
            let first = place(position.0, position.1) * width;
            for bit in 0..width {
                bytes[(first + bit) / 8] |= ((bits >> bit & 1) as u8) << ((first + bit) % 8);
            }
            unknown[first / 8] |= u8::from(self.unknown == Some(position)) << (first % 8);
        }
        [bytes, unknown]
    }
}

/// `start` + A·B in FP32, in ascending order, with `step(a, b, sum)` for each term.
pub fn float_product(
    a: &Matrix,
    b: &Matrix,
    start: Option<&Matrix>,
    step: impl Fn(f32, f32, f32) -> f32,
) -> Matrix {
    Matrix::raw(Fp32, a.rows, b.cols, |row, col| {
        let start = start.map_or(0.0, |start| start.value(row, col) as f32);
        let term = |sum, k| step(a.value(row, k) as f32, b.value(k, col) as f32, sum);
        fp32((0..a.cols).fold(start, term))
    })
}

/// A·B modulo 2^32.
pub fn integer_product(dtype: DType, a: &Matrix, b: &Matrix) -> Matrix {
    let low = |matrix: &Matrix, row, col| match matrix.dtype.bits() {
        64 => matrix.at(row, col) as u32,
        _ => matrix.value(row, col) as i64 as u32,
    };
    Matrix::raw(dtype, a.rows, b.cols, |row, col| {
        let terms = (0..a.cols).map(|k| low(a, row, k).wrapping_mul(low(b, k, col)));
        terms.fold(0, u32::wrapping_add).into()
    })
}

/// `sums` plus one row, in FP32.
pub fn biased(sums: &Matrix, bias: &Matrix) -> Matrix {
    Matrix::raw(Fp32, sums.rows, sums.cols, |row, col| {
        fp32(sums.value(row, col) as f32 + bias.value(0, col) as f32)
    })
}

/// The FP32 values of `matrix`, each times the factor for its place.
pub fn scaled(matrix: &Matrix, factor: impl Fn(usize, usize) -> f64) -> Matrix {
    Matrix::of(Fp32, matrix.rows, matrix.cols, |row, col| matrix.value(row, col) * factor(row, col))
}

/// The factor that an E8M0 scale stands for.
pub fn e8m0(bits: u64) -> f64 {
    2f64.powi(bits as i32 - 127)
}
