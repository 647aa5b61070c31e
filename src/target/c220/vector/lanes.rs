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
    /// Zeros in every lane.
    pub fn new(bits: u32) -> Self {
        Self { bytes: [0; REPEAT_BYTES], unknown: [0; REPEAT_BYTES], bits }
    }

    /// The low `bits` of `value` in every lane.
    pub fn broadcast(bits: u32, value: Bits) -> Self {
        let mut lanes = Self::new(bits);
        (0..REPEAT_BYTES * 8 / bits as usize).for_each(|lane| lanes.set(lane, value));
        lanes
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

    /// The bytes that `count` lanes take.
    pub fn length(&self, count: usize) -> usize {
        (count * self.bits as usize).div_ceil(8)
    }

    /// Whether the first `count` lanes have no don't-care.
    pub fn is_known(&self, count: usize) -> bool {
        all_zero(&self.unknown[..self.length(count)])
    }
}
