//! A value with unknown bits.

/// Up to 64 bits, some of which may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    pub value: u64,
    pub unknown: u64,
}

impl Bits {
    /// Whether a bit that both know differs.
    #[inline]
    pub fn surely_differs(self, other: Self) -> bool {
        (self.value ^ other.value) & !(self.unknown | other.unknown) != 0
    }
}

/// The lowest set bit and all bits above it: where a carry out of unknown bits can reach.
#[inline]
pub fn upwards(mask: u64) -> u64 {
    mask | mask.wrapping_neg()
}

impl From<u64> for Bits {
    fn from(value: u64) -> Self {
        Self { value, unknown: 0 }
    }
}
