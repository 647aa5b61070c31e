//! The fields of c220's three float types (rules C1 and M3).

use super::logic::ones;
use crate::num::DType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub dtype: DType,
    pub fraction_bits: u32,
}

impl Format {
    pub const F32: Self = Self { dtype: DType::Fp32, fraction_bits: 23 };
    pub const F16: Self = Self { dtype: DType::Fp16, fraction_bits: 10 };
    pub const BF16: Self = Self { dtype: DType::Bf16, fraction_bits: 7 };

    /// None for an integer type.
    #[inline]
    pub fn of(dtype: DType) -> Option<Self> {
        [Self::F32, Self::F16, Self::BF16].into_iter().find(|format| format.dtype == dtype)
    }

    pub const fn sign(self) -> u64 {
        1 << (self.dtype.bits() - 1)
    }

    pub const fn infinity(self) -> u64 {
        (self.sign() - 1) & !ones(self.fraction_bits)
    }

    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    pub const fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign() - 1)
    }

    /// Whether it is a NaN or an infinity.
    pub const fn is_special(self, bits: u64) -> bool {
        self.magnitude(bits) >= self.infinity()
    }

    pub const fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    /// A key that orders by sign and magnitude: -0 is below +0, and NaNs are past the infinities.
    pub const fn order(self, bits: u64) -> i64 {
        let magnitude = self.magnitude(bits) as i64;
        if bits & self.sign() == 0 { magnitude } else { !magnitude }
    }
}
