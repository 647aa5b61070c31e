//! Between one 64-bit word for each lane, and the packed elements of tiles and kernels.

use std::array::from_fn;

use crate::data::tile::{element, set_element};

/// Room for `M` elements of any width.
#[derive(Clone, Copy)]
pub struct Packed<const M: usize>(pub [u64; M]);

/// Evaluates `$work` with `$bits` as a constant, so that its loop is compiled for each width.
macro_rules! with_constant_width {
    ($bits:ident => $work:expr) => {
        with_constant_width!($bits => $work; 64 32 16 8)
    };
    ($bits:ident => $work:expr; $($width:literal)*) => {
        match $bits {
            $($width => {
                let $bits = $width;
                $work
            })*
            _ => $work,
        }
    };
}

impl<const M: usize> Packed<M> {
    pub const ZEROS: Self = Self([0; M]);

    /// The low `bits` of each lane.
    #[inline(always)]
    pub fn of(lanes: &[u64; M], bits: u32) -> Self {
        let mut packed = Self::ZEROS;
        let bytes = packed.bytes_mut(8 * M);
        with_constant_width!(bits => {
            for (lane, &value) in lanes.iter().enumerate() {
                set_element(bytes, bits, lane, value);
            }
        });
        packed
    }

    #[inline(always)]
    pub fn lanes(&self, bits: u32) -> [u64; M] {
        let bytes = self.bytes(8 * M);
        with_constant_width!(bits => from_fn(|lane| element(bytes, bits, lane)))
    }

    #[inline(always)]
    pub fn bytes(&self, length: usize) -> &[u8] {
        &bytemuck::cast_slice(&self.0)[..length]
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self, length: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[..length]
    }
}

/// Whether a mask is the first few lanes, or none.
#[inline(always)]
pub fn is_prefix(lanes: u64) -> bool {
    lanes & lanes.wrapping_add(1) == 0
}
