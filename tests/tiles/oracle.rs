//! Answers from rustc_apfloat, from the host's arithmetic and from the specifications' tables.

use std::collections::BTreeMap;

use rustc_apfloat::ieee::{self, IeeeFloat, Semantics};
use rustc_apfloat::{Float, Status, StatusAnd};
use tilecosim::base::random::Random;
use tilecosim::num::DType::{self, *};

pub const NV: u64 = 0x01;
pub const DZ: u64 = 0x02;
pub const OF: u64 = 0x04;
pub const UF: u64 = 0x08;
pub const NX: u64 = 0x10;

pub const FLOATS: [DType; 8] = [Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2];
pub const INTEGERS: [DType; 8] = [S64, S32, S16, S8, U64, U32, U16, U8];

/// Each type with its DataType code, its width, and its encodings of 1, the largest finite value
/// and the lowest.
#[rustfmt::skip]
pub const TYPES: [(DType, u64, usize, [u64; 3]); 25] = [
    (Fp64, 0, 64, [0x3ff << 52, 0x7fef_ffff_ffff_ffff, 0xffef_ffff_ffff_ffff]),
    (Fp32, 1, 32, [0x3f80_0000, 0x7f7f_ffff, 0xff7f_ffff]),
    (Tf32, 2, 32, [0x3f80_0000, 0x7f7f_e000, 0xff7f_e000]),
    (Hf32, 3, 32, [0x3f80_0000, 0x7f7f_f000, 0xff7f_f000]),
    (Fp16, 4, 16, [0x3c00, 0x7bff, 0xfbff]),
    (Bf16, 5, 16, [0x3f80, 0x7f7f, 0xff7f]),
    (HiF8, 6, 8, [0x08, 0x6e, 0xee]),
    (E4M3, 7, 8, [0x38, 0x7e, 0xfe]),
    (E5M2, 8, 8, [0x3c, 0x7b, 0xfb]),
    (E3M2, 9, 8, [0x0c, 0x1f, 0x3f]),
    (E2M3, 10, 8, [0x08, 0x1f, 0x3f]),
    (E2M1X2, 11, 4, [2, 7, 15]),
    (E1M2X2, 12, 4, [4, 7, 15]),
    (E8M0, 13, 8, [0x7f, 0xfe, 0]),
    (HiF4X2, 14, 4, [4, 7, 15]),
    (S64, 16, 64, [1, u64::MAX >> 1, 1 << 63]),
    (S32, 17, 32, [1, 0x7fff_ffff, 0x8000_0000]),
    (S16, 18, 16, [1, 0x7fff, 0x8000]),
    (S8, 19, 8, [1, 0x7f, 0x80]),
    (S4X2, 20, 4, [1, 7, 8]),
    (U64, 24, 64, [1, u64::MAX, 0]),
    (U32, 25, 32, [1, 0xffff_ffff, 0]),
    (U16, 26, 16, [1, 0xffff, 0]),
    (U8, 27, 8, [1, 0xff, 0]),
    (U4X2, 28, 4, [1, 15, 0]),
];

/// The encodings of 1, the largest finite value and the lowest.
pub fn landmarks(dtype: DType) -> [u64; 3] {
    TYPES.iter().find(|row| row.0 == dtype).unwrap().3
}

/// The value of an integer element.
pub fn integer(dtype: DType, bits: u64) -> i128 {
    let sign = i128::from(landmarks(dtype)[2]);
    (i128::from(bits) ^ sign) - sign
}

pub fn wrap(dtype: DType, value: i128) -> u64 {
    value as u64 & u64::MAX >> (64 - dtype.bits())
}

pub fn f32s(values: &[f32]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits().into()).collect()
}

/// A format like IEEE 754's: its exponent and fraction bits, and the zeros below them.
#[derive(Clone, Copy)]
pub struct Format {
    dtype: DType,
    exponent: u32,
    fraction: u32,
    padding: u32,
}

impl Format {
    pub fn of(dtype: DType) -> Self {
        let (exponent, fraction, padding) = match dtype {
            Fp64 => (11, 52, 0),
            Fp32 => (8, 23, 0),
            Tf32 => (8, 10, 13),
            Hf32 => (8, 11, 12),
            Fp16 => (5, 10, 0),
            Bf16 => (8, 7, 0),
            E4M3 => (4, 3, 0),
            E5M2 => (5, 2, 0),
            E3M2 => (3, 2, 0),
            E2M3 => (2, 3, 0),
            E2M1X2 => (2, 1, 0),
            E1M2X2 | HiF4X2 => (1, 2, 0),
            _ => unreachable!("{dtype} has no such fields"),
        };
        Self { dtype, exponent, fraction, padding }
    }

    pub fn sign(self) -> u64 {
        1 << (self.exponent + self.fraction + self.padding)
    }

    fn least_exponent(self) -> i32 {
        1 - ((1 << (self.exponent - 1)) - 1).max(1)
    }

    pub fn least_normal(self) -> u64 {
        1 << (self.fraction + self.padding)
    }

    /// The code after the largest finite value: infinity, or NaN in E4M3.
    pub fn beyond(self) -> u64 {
        landmarks(self.dtype)[1] + (1 << self.padding)
    }

    pub fn nan(self) -> u64 {
        self.beyond() | self.least_normal() >> 1
    }

    pub fn is_signalling(self, bits: u64) -> bool {
        self.value(bits).is_nan() && bits & self.least_normal() >> 1 == 0
    }

    pub fn value(self, bits: u64) -> f64 {
        if self.dtype == Fp64 {
            return f64::from_bits(bits);
        }
        let magnitude = bits & !self.sign();
        let (field, fraction) = (magnitude / self.least_normal(), magnitude % self.least_normal());
        let significand = fraction as f64 / self.least_normal() as f64 + field.min(1) as f64;
        let value = match magnitude {
            _ if magnitude < self.beyond() => {
                significand * 2f64.powi(field.max(1) as i32 - 1 + self.least_exponent())
            }
            _ if magnitude == self.beyond() && self.dtype != E4M3 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign() == 0 { value } else { -value }
    }

    /// Rounds `value` in the named mode, with its flags. With `saturate` it must be finite.
    pub fn round(self, value: f64, mode: &str, saturate: bool) -> (u64, u64) {
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        let beyond = if self.dtype == E4M3 { self.nan() } else { self.beyond() | sign };
        match value {
            _ if value.is_nan() => return (self.nan(), 0),
            _ if self.dtype == Fp64 => return (value.to_bits(), 0),
            _ if value.is_infinite() => return (beyond, 0),
            0.0 => return (sign, 0),
            _ => {}
        }
        let (top, least) = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023, self.least_exponent());
        let units = |top: i32| value * 2f64.powi(self.fraction as i32 - top);
        let (exact, full) = (units(top.max(least)), whole(units(top.max(-900)), mode).abs());
        let rounded = whole(exact, mode);
        let code = ((top.max(least) - least) as u64) << self.fraction;
        let code = (code + rounded.abs() as u64) << self.padding;
        if code >= self.beyond() {
            let inward = if sign == 0 { "RDN" } else { "RUP" };
            let clamps = saturate || self.exponent < 4 || ["RTZ", "RTO", inward].contains(&mode);
            return (if clamps { landmarks(self.dtype)[1] | sign } else { beyond }, OF | NX);
        }
        let tiny = top + i32::from(full == f64::from(2 << self.fraction)) < least;
        (code | sign, [0, NX, 0, NX | UF][usize::from(rounded != exact) + 2 * usize::from(tiny)])
    }

    /// Zeros, extremes, infinities and NaNs of both signs, and values near 1 and anywhere.
    pub fn samples(self, random: &mut Random, count: usize) -> Vec<u64> {
        let ([one, largest, _], unit) = (landmarks(self.dtype), 1 << self.padding);
        let (normal, beyond) = (self.least_normal(), self.beyond());
        let specials = [0, unit, normal - unit, normal, one, one + unit, largest, beyond];
        let nans = [self.nan(), if self.dtype == E4M3 { beyond } else { beyond + unit }];
        let sample = |_| {
            let magnitude = match random.below(8) {
                0 | 1 => random.pick(&specials),
                2 => random.pick(&[0, beyond, nans[0], nans[1]]),
                3..6 => one - 3 * normal + random.below(7 * normal),
                _ => random.below(beyond),
            };
            magnitude & !(unit - 1) | (random.below(2) * self.sign())
        };
        (0..count).map(sample).collect()
    }
}

/// `value` made whole in the named mode.
pub fn whole(value: f64, mode: &str) -> f64 {
    let (down, up) = (value.floor(), value.ceil());
    match mode {
        "RNE" => value.round_ties_even(),
        "RTZ" => value.trunc(),
        "RDN" => down,
        "RUP" => up,
        "RNA" => value.round(),
        "RTO" => [up, down][usize::from(down % 2.0 != 0.0)],
        "RHB" if (value - value.trunc()).abs() == 0.5 => up,
        "RHB" => value.round(),
        _ => unreachable!("{mode} is no mode"),
    }
}

/// TF32 and HF32 without their padding.
struct Narrow<const BITS: usize>;

impl<const BITS: usize> Semantics for Narrow<BITS> {
    const BITS: usize = BITS;
    const EXP_BITS: usize = 8;
}

/// `a op b`, or `a * b + c` for `f`, or C's fmod for `%`, in RNE and with its flags.
pub fn ieee(op: char, dtype: DType, operands: [u64; 3]) -> (u64, u64) {
    fn compute<F: Float>(op: char, format: Format, operands: [u64; 3]) -> (u64, u64) {
        let [a, b, c] = operands.map(|bits| F::from_bits((bits >> format.padding).into()));
        let StatusAnd { status, value } = match op {
            '+' => a + b,
            '-' => a - b,
            '*' => a * b,
            '/' => a / b,
            '%' => a.c_fmod(b),
            _ => a.mul_add(b, c),
        };
        let flags = [
            (Status::INVALID_OP, NV),
            (Status::DIV_BY_ZERO, DZ),
            (Status::OVERFLOW, OF),
            (Status::UNDERFLOW, UF),
            (Status::INEXACT, NX),
        ];
        let mut flags = flags.iter().filter(|it| status.contains(it.0)).map(|it| it.1).sum();
        // rustc_apfloat judges tininess by the value delivered, and the profile by the value at
        // full precision, which a doubled operand gives.
        if value.abs() == F::smallest_normalized() && flags == NX && matches!(op, '*' | '/') {
            let doubled = if op == '*' { a.scalbn(1) * b } else { a.scalbn(1) / b };
            flags |= if doubled.value.abs() < value.abs().scalbn(1) { UF } else { 0 };
        }
        let bits = (value.to_bits() as u64) << format.padding;
        (if value.is_nan() { format.nan() } else { bits }, flags)
    }
    let compute = match dtype {
        Fp64 => compute::<ieee::Double>,
        Fp32 => compute::<ieee::Single>,
        Tf32 => compute::<IeeeFloat<Narrow<19>>>,
        Hf32 => compute::<IeeeFloat<Narrow<20>>>,
        Fp16 => compute::<ieee::Half>,
        Bf16 => compute::<ieee::BFloat>,
        E4M3 => compute::<ieee::Float8E4M3FN>,
        _ => compute::<ieee::Float8E5M2>,
    };
    compute(op, Format::of(dtype), operands)
}

/// Runs lanes in batches that each expect one set of flags, so that no lane hides another's.
/// `expect` gives a lane's result and flags, and `run` those of a batch.
#[track_caller]
pub fn check_lanes(
    what: &str,
    operands: &[Vec<u64>],
    expect: impl Fn([u64; 3]) -> (u64, u64),
    mut run: impl FnMut(&[&[u64]]) -> (Vec<Option<u64>>, u64),
) {
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    for lane in 0..operands[0].len() {
        let inputs = [0, 1, 2].map(|index| operands.get(index).map_or(0, |values| values[lane]));
        let (result, flags) = expect(inputs);
        batches.entry(flags).or_default().push((inputs, result));
    }
    for (flags, lanes) in batches {
        let column = |index| lanes.iter().map(|lane: &([u64; 3], _)| lane.0[index]).collect();
        let columns: Vec<Vec<u64>> = (0..operands.len()).map(column).collect();
        let (results, raised) = run(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>());
        for (lane, (inputs, result)) in lanes.iter().enumerate() {
            assert_eq!(results[lane], Some(*result), "{what} of {inputs:x?}");
        }
        assert_eq!(raised, flags, "the flags of {what} of {lanes:x?}");
    }
}

/// The offset of (`row`, `col`) in a LinxISA tile of `bits`-wide elements, by the manual's formulas.
pub fn offset(order: &str, bits: usize, [rows, cols]: [usize; 2], row: usize, col: usize) -> usize {
    let line = 256 / bits;
    let (height, width) = if order.ends_with('Z') { (16, line) } else { (line, 16) };
    in_fractals(order, [height, width], [rows, cols], row, col)
}

pub fn in_fractals(
    order: &str,
    [h, w]: [usize; 2],
    [rows, cols]: [usize; 2],
    r: usize,
    c: usize,
) -> usize {
    let (i, j, y, x) = (r / h, c / w, r % h, c % w);
    match order {
        "ND" => r * cols + c,
        "DN" => c * rows + r,
        "ZZ" => (i * (cols / w) + j) * h * w + y * w + x,
        "ZN" => (i * (cols / w) + j) * h * w + x * h + y,
        "NZ" => (j * (rows / h) + i) * h * w + y * w + x,
        "NN" => (j * (rows / h) + i) * h * w + x * h + y,
        _ => unreachable!("{order} is no order"),
    }
}

/// Each (row, column) of a rectangle, by rows.
pub fn places(rows: usize, cols: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |row| (0..cols).map(move |col| (row, col)))
}

pub fn noise(random: &mut Random, bits: usize, count: usize) -> Vec<u64> {
    (0..count).map(|_| random.bits() >> (64 - bits)).collect()
}
