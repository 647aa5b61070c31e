//! Bit arithmetic that scalar instructions share.

use crate::data::Bits;

/// The low `width` bits, for a width of 1 to 64.
#[inline]
pub const fn ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The low `width` bits of `value`, extended with their sign or with zeros.
#[inline]
pub const fn extend(value: u64, width: u32, signed: bool) -> u64 {
    let spare = 64 - width;
    if signed { ((value << spare) as i64 >> spare) as u64 } else { value & ones(width) }
}

impl Bits {
    /// Applies a function that only moves, copies or drops bits, so that unknown ones follow.
    #[inline]
    pub(super) fn rewired(self, wiring: impl Fn(u64) -> u64) -> Self {
        Self { value: wiring(self.value), unknown: wiring(self.unknown) }
    }

    #[inline]
    pub(super) fn masked(self, mask: u64) -> Self {
        self.rewired(|word| word & mask)
    }

    /// A computed value: wholly unknown if any input was.
    #[inline]
    pub(super) fn computed(value: u64, from_unknown: bool) -> Self {
        Self { value, unknown: if from_unknown { u64::MAX } else { 0 } }
    }
}
