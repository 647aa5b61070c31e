//! The enabled lanes of one repeat, packed end to end.

use super::address::REPEAT_BYTES;
use crate::data::tile::{element, set_element};
use crate::data::{Bits, all_zero};

#[derive(Clone, Debug)]
pub struct Lanes {
    pub bytes: [u8; REPEAT_BYTES],
    pub unknown: [u8; REPEAT_BYTES],
    /// The width of one element.
    pub bits: u32,
}

impl Lanes {
    /// A row of zeros.
    pub fn new(bits: u32) -> Self {
        Self { bytes: [0; REPEAT_BYTES], unknown: [0; REPEAT_BYTES], bits }
    }

    /// A row with the low `bits` of `value` in every lane.
    pub fn broadcast(bits: u32, value: Bits) -> Self {
        let mut row = Self::new(bits);
        (0..REPEAT_BYTES * 8 / bits as usize).for_each(|lane| row.set(lane, value));
        row
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Bits {
        let read = |bytes| element(bytes, self.bits, lane);
        Bits { value: read(&self.bytes), unknown: read(&self.unknown) }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Bits) {
        set_element(&mut self.bytes, self.bits, lane, value.value);
        set_element(&mut self.unknown, self.bits, lane, value.unknown);
    }

    /// The bytes that `lanes` lanes take.
    pub fn length(&self, lanes: usize) -> usize {
        (lanes * self.bits as usize).div_ceil(8)
    }

    /// Whether the first `lanes` lanes have no don't-care.
    pub fn is_known(&self, lanes: usize) -> bool {
        all_zero(&self.unknown[..self.length(lanes)])
    }
}
