//! The float formats as rows of data, and the value of a bit pattern.

use super::{DType, Env, Exact, Nan, Value};

/// How a format spends the codes that are not finite numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specials {
    /// The top exponent holds the infinities and the NaNs.
    Ieee,
    /// The top code of each sign is NaN, and there is no infinity.
    NanOnly,
    /// Every code is finite.
    None,
    /// HiF8: precision falls away from 1.0, and the code of -0 is NaN.
    Tapered,
    /// E8M0: unsigned powers of two, and NaN.
    Scale,
}

/// A float format. A *code* is an element's bits without sign and padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    pub exponent_bits: u32,
    /// For HiF8, those of its least normal.
    pub fraction_bits: u32,
    /// The zero bits below the fraction.
    pub padding: u32,
    pub specials: Specials,
    /// The sign bit, in place.
    pub sign: u64,
    /// The exponent of the least normal.
    pub min_exponent: i32,
    /// The code of the largest finite value.
    pub largest: u64,
}

const fn regular(
    exponent_bits: u32,
    fraction_bits: u32,
    padding: u32,
    specials: Specials,
) -> Float {
    let codes = 1 << (exponent_bits + fraction_bits);
    let reserved = match specials {
        Specials::Ieee => 1 << fraction_bits,
        Specials::None => 0,
        _ => 1,
    };
    Float {
        exponent_bits,
        fraction_bits,
        padding,
        specials,
        sign: codes << padding,
        min_exponent: 2 - (1 << (exponent_bits - 1)),
        largest: codes - 1 - reserved,
    }
}

const FP4_E1M2: Float = Float { min_exponent: 0, ..regular(1, 2, 0, Specials::None) };

/// In the order of [`DType`].
const FLOATS: [Float; 15] = [
    regular(11, 52, 0, Specials::Ieee),
    regular(8, 23, 0, Specials::Ieee),
    regular(8, 10, 13, Specials::Ieee),
    regular(8, 11, 12, Specials::Ieee),
    regular(5, 10, 0, Specials::Ieee),
    regular(8, 7, 0, Specials::Ieee),
    Float { min_exponent: -15, largest: 0x6e, ..regular(6, 1, 0, Specials::Tapered) },
    regular(4, 3, 0, Specials::NanOnly),
    regular(5, 2, 0, Specials::Ieee),
    regular(3, 2, 0, Specials::None),
    regular(2, 3, 0, Specials::None),
    regular(2, 1, 0, Specials::None),
    FP4_E1M2,
    Float { sign: 0, min_exponent: -127, ..regular(8, 0, 0, Specials::Scale) },
    FP4_E1M2,
];

impl DType {
    /// The format of a float type.
    #[inline]
    pub const fn float(self) -> Option<&'static Float> {
        if self.is_float() { Some(&FLOATS[self as usize]) } else { None }
    }
}

impl Float {
    /// Every bit of a code.
    pub const fn magnitude_mask(&self) -> u64 {
        (1 << (self.exponent_bits + self.fraction_bits)) - 1
    }

    /// The code in an element's bits.
    pub const fn code(&self, bits: u64) -> u64 {
        bits >> self.padding & self.magnitude_mask()
    }

    /// The bits of a code with a sign. HiF8 has one zero.
    pub fn bits(&self, negative: bool, code: u64) -> u64 {
        let signed = negative && (code != 0 || self.specials != Specials::Tapered);
        code << self.padding | if signed { self.sign } else { 0 }
    }

    pub(super) fn infinity(&self) -> Option<u64> {
        matches!(self.specials, Specials::Ieee | Specials::Tapered)
            .then_some((self.largest + 1) << self.padding)
    }

    pub(super) fn nan(&self) -> Option<u64> {
        match self.specials {
            Specials::Ieee => {
                Some((self.largest + 1 + (1 << self.fraction_bits) / 2) << self.padding)
            }
            Specials::NanOnly | Specials::Scale => Some(self.largest + 1),
            Specials::Tapered => Some(self.sign),
            Specials::None => None,
        }
    }

    /// The exponent of the last place of values whose leading bit has this exponent.
    pub(super) fn quantum(&self, exponent: i32) -> i32 {
        if self.specials == Specials::Tapered {
            return exponent.max(HIF8_LEAST) - hif8_binade(exponent).1;
        }
        exponent.max(self.min_exponent) - self.fraction_bits as i32
    }

    /// The code of `count` units of 2^`quantum`, a point of the grid, unless it is too large.
    pub(super) fn encode(&self, count: u64, quantum: i32) -> Option<u64> {
        if self.specials == Specials::Tapered {
            return hif8_encode(count, quantum);
        }
        // The hidden bit of `count` adds the missing 1, and a carry out of it the next.
        let field = (quantum + self.fraction_bits as i32 - self.min_exponent) as u64;
        let code = (field.min((1 << self.exponent_bits) - 1) << self.fraction_bits) + count;
        (code <= self.largest).then_some(code)
    }
}

const HIF8_LEAST: i32 = -22;

/// The code of 2^`exponent` in HiF8, and the fraction bits of the values that follow it.
const fn hif8_binade(exponent: i32) -> (i32, i32) {
    let (size, below_one) = (exponent.abs(), (exponent < 0) as i32);
    match exponent {
        ..-15 => (exponent - HIF8_LEAST + 1, 0),
        0 => (0x08, 3),
        -1 | 1 => (0x10 + 8 * below_one, 3),
        -3..=3 => (0x20 + 16 * below_one + 8 * (size - 2), 3),
        -7..=7 => (0x40 + 16 * below_one + 4 * (size - 4), 2),
        _ => (0x60 + 16 * below_one + 2 * (size - 8), 1),
    }
}

fn hif8_encode(count: u64, quantum: i32) -> Option<u64> {
    let Some(top) = count.checked_ilog2() else { return Some(0) };
    let (exponent, fraction) = (quantum + top as i32, count - (1 << top));
    // After a carry into a binade of another precision the fraction is zero.
    ((exponent, fraction) <= (15, 0)).then(|| hif8_binade(exponent).0 as u64 + fraction)
}

/// The significand and the exponent of its last place, by HiF8 code.
const HIF8_VALUES: [(u8, i8); 128] = {
    let (mut values, mut exponent) = ([(0, 0); 128], HIF8_LEAST);
    while exponent <= 15 {
        let ((first, width), mut fraction) = (hif8_binade(exponent), 0);
        while fraction < 1 << width {
            let significand = (1 << width) + fraction;
            values[(first + fraction) as usize] = (significand as u8, (exponent - width) as i8);
            fraction += 1;
        }
        exponent += 1;
    }
    values
};

/// The value of an element of any type.
#[inline]
pub fn unpack(dtype: DType, bits: u64) -> Value {
    let Some(float) = dtype.float() else {
        return Value::Finite(Exact::integer(dtype.integer(bits)));
    };
    let (negative, code) = (bits & float.sign != 0, float.code(bits));
    let (field, fraction) = (code >> float.fraction_bits, code & ((1 << float.fraction_bits) - 1));
    let (significand, exponent) = match float.specials {
        Specials::Tapered if code == float.largest + 1 => return Value::Infinite { negative },
        Specials::Tapered if code == 0 && negative => return Value::Nan(Nan::QUIET),
        Specials::Tapered => {
            let (significand, exponent) = HIF8_VALUES[code as usize];
            (significand.into(), exponent.into())
        }
        Specials::Ieee if code == float.largest + 1 => return Value::Infinite { negative },
        Specials::Ieee if code > float.largest => {
            return Value::Nan(Nan { negative, payload: fraction << (64 - float.fraction_bits) });
        }
        _ if code > float.largest => return Value::Nan(Nan { negative, ..Nan::QUIET }),
        Specials::Scale => (1, code as i32 + float.min_exponent),
        _ => (
            fraction | u64::from(field != 0) << float.fraction_bits,
            (field as i32 - 1).max(0) + float.min_exponent - float.fraction_bits as i32,
        ),
    };
    Value::Finite(Exact { negative, significand: significand.into(), exponent })
}

impl Env {
    /// The value of an operand, flushed and twisted as this environment says.
    #[inline]
    pub fn operand(&self, dtype: DType, bits: u64) -> Value {
        match (unpack(self.reads(dtype), bits), dtype.float()) {
            (Value::Finite(exact), Some(float))
                if self.policy.flush_inputs && exact.top() < float.min_exponent =>
            {
                Value::Finite(Exact::zero(exact.negative))
            }
            (value, _) => value,
        }
    }
}
