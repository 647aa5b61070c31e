//! The general registers of PEs 1 to 3, while one instruction stream drives all four.
//!
//! Scalar instructions write PE 0's registers alone. A register is *private* once the bench has
//! given another PE a value for it that differs from PE 0's; any other is *common*.

use std::sync::Arc;

use super::registers::GPR_COUNT;
use crate::data::Bits;
use crate::data::record::PE_COUNT;

#[derive(Clone, Debug, Default)]
pub struct OtherPes {
    /// None for a register that the bench has not set, which holds zero.
    gprs: Arc<[[Option<u64>; GPR_COUNT]; PE_COUNT - 1]>,
    /// A bit for each private register.
    private: u32,
    /// A bit for each register that was set since the last instruction. Whether it is private is
    /// decided at the next one, so that the PEs may be set in any order.
    undecided: u32,
}

impl OtherPes {
    /// Register `index` of `pe`, which is 1 to 3.
    pub fn get(&self, pe: usize, index: usize) -> u64 {
        self.gprs[pe - 1][index].unwrap_or(0)
    }

    pub fn set(&mut self, pe: usize, index: usize, value: u64) {
        Arc::make_mut(&mut self.gprs)[pe - 1][index] = Some(value);
        self.undecided |= 1 << index;
    }

    /// The private registers, given PE 0's.
    #[inline]
    pub fn private(&self, first: &[Bits]) -> u32 {
        match self.undecided {
            0 => self.private,
            undecided => self.private & !undecided | self.differing(first, |_| true) & undecided,
        }
    }

    pub fn set_private(&mut self, private: u32) {
        self.private = private;
        self.undecided = 0;
    }

    /// Decides which of the registers that were just set are private.
    #[inline]
    pub fn decide(&mut self, first: &[Bits]) {
        if self.undecided != 0 {
            self.set_private(self.private(first));
        }
    }

    /// The registers that would be private if each that is not zero were set again after a reset.
    pub fn implied_private(&self, first: &[Bits]) -> u32 {
        self.differing(first, |value| value != 0)
    }

    /// The registers for which some PE was given a value that `counts` and is not PE 0's.
    #[cold]
    fn differing(&self, first: &[Bits], counts: impl Fn(u64) -> bool) -> u32 {
        let differs = |&index: &usize| {
            let mut values = self.gprs.iter().filter_map(|gprs| gprs[index]);
            values.any(|value| counts(value) && value != first[index].value)
        };
        (0..GPR_COUNT).filter(differs).fold(0, |mask, index| mask | 1 << index)
    }
}
