//! Where a vector's lanes lie (rules V6 to V8).

use std::ops::Range;

use crate::data::record::Grid;
use crate::num::DType;
use crate::target::c220::logic::field;

pub const BLOCK_BYTES: u64 = 32;
pub const REPEAT_BYTES: usize = 256;

/// The low `lanes` bits, for up to 128 lanes.
pub fn first_lanes(lanes: u32) -> u128 {
    u128::MAX.unbounded_shr(128 - lanes)
}

/// The numbers of the set bits, from the lowest.
pub fn enabled(mut mask: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The distances between blocks and between repeats, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strides {
    pub block: u64,
    pub repeat: u64,
}

impl Strides {
    pub fn in_blocks(block: u64, repeat: u64) -> Self {
        Self { block: block * BLOCK_BYTES, repeat: repeat * BLOCK_BYTES }
    }

    /// Repeats of `bytes` each, end to end.
    pub fn packed(bytes: u64) -> Self {
        Self { block: BLOCK_BYTES, repeat: bytes }
    }

    /// Those of the destination and of each source, from Xt (rule V7).
    pub fn of(config: u64, two_sources: bool) -> [Self; 3] {
        let field = |low, width| field(config, low, width);
        if two_sources {
            return [0, 8, 16].map(|low| Self::in_blocks(field(low, 8), field(24 + low, 8)));
        }
        let source = Self::in_blocks(field(16, 16), field(40, 12));
        [Self::in_blocks(field(0, 16), field(32, 8) | field(52, 4) << 8), source, source]
    }
}

/// The repeats of one instruction, and the lanes enabled in each.
#[derive(Clone, Copy, Debug)]
pub struct Repeats {
    pub count: u64,
    pub mask: u128,
    /// The mask of the last repeat, which counter mode may cut short.
    pub last: u128,
}

impl Repeats {
    pub fn uniform(count: u64, mask: u128) -> Self {
        Self { count: if mask == 0 { 0 } else { count }, mask, last: mask }
    }

    pub fn each(self) -> impl DoubleEndedIterator<Item = (u64, u128)> {
        let mask = move |repeat| if repeat + 1 == self.count { self.last } else { self.mask };
        (0..self.count).map(move |repeat| (repeat, mask(repeat)))
    }
}

/// One operand in the buffer.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// Its place among the instruction's operands.
    pub argument: usize,
    pub base: u64,
    pub align: u64,
    pub strides: Strides,
    pub dtype: DType,
    /// The width of one element: 1 for a selector or a compare's result, and that of both halves
    /// for a value with its index.
    pub bits: u32,
    /// The elements in one repeat.
    pub elements: u32,
    /// The lanes that one element stands for: more than 1 in the result of a reduction.
    pub group: u32,
    /// The bytes of each block that hold elements: 32, or 16 in the result of rule D2.
    pub block_bytes: u64,
}

impl View {
    /// The elements that a repeat touches. Elements that share a byte go together.
    pub fn touched(&self, lanes: u128) -> u128 {
        match (self.bits, self.group) {
            (1, _) => first_lanes((128 - lanes.leading_zeros()).next_multiple_of(8)),
            (_, 1) => lanes,
            (_, group) => enabled(lanes).fold(0, |mask, lane| mask | 1 << (lane as u32 / group)),
        }
    }

    /// The offset from `base` and the length of each run of bytes that a repeat touches.
    pub fn runs(&self, repeat: u64, lanes: u128) -> impl Iterator<Item = (u64, usize)> + use<> {
        let contiguous = self.strides.block == self.block_bytes;
        self.pieces(repeat, lanes, contiguous).map(|(_, offset, length)| (offset, length))
    }

    /// The same runs, each after the number of the block where it starts. A run ends with that
    /// block, unless `joined`.
    pub fn pieces(
        &self,
        repeat: u64,
        lanes: u128,
        joined: bool,
    ) -> impl Iterator<Item = (u64, u64, usize)> + use<> {
        let Self { strides, bits, block_bytes, .. } = *self;
        let mut mask = self.touched(lanes);
        // Adjacent enabled elements that are still to be given, as bytes of a repeat with no gaps.
        let mut pending = 0..0;
        std::iter::from_fn(move || {
            if pending.is_empty() {
                let first = (mask != 0).then(|| mask.trailing_zeros())?;
                let end = first + (mask >> first).trailing_ones();
                mask &= !first_lanes(end);
                pending = u64::from(first * bits / 8)..u64::from(end * bits / 8);
            }
            let start = pending.start;
            let block = start >> block_bytes.trailing_zeros();
            let block_start = block * block_bytes;
            pending.start =
                if joined { pending.end } else { pending.end.min(block_start + block_bytes) };
            let offset = repeat * strides.repeat + block * strides.block + (start - block_start);
            Some((block, offset, (pending.start - start) as usize))
        })
    }

    /// The number of blocks in one repeat.
    pub fn blocks(&self) -> u64 {
        u64::from(self.elements * self.bits).div_ceil(8 * self.block_bytes)
    }

    /// The bytes from `base` to the last one touched.
    pub fn length(&self, repeats: Repeats) -> u64 {
        // Strides are not negative, so only the last two repeats can reach furthest.
        let runs =
            repeats.each().rev().take(2).flat_map(|(repeat, lanes)| self.runs(repeat, lanes));
        runs.map(|(offset, length)| offset + length as u64).max().unwrap_or(0)
    }

    pub fn extent(&self, repeats: Repeats) -> Range<u64> {
        self.base..self.base.saturating_add(self.length(repeats))
    }

    /// Whether the enabled lanes lie in more than one block.
    pub fn spans_blocks(&self, lanes: u128) -> bool {
        let mut blocks = self.pieces(0, lanes, false).map(|(block, ..)| block);
        blocks.next().is_some_and(|first| blocks.any(|block| block != first))
    }

    /// Rows are repeats, and columns are lanes.
    pub fn grid(&self, repeats: Repeats) -> Grid {
        let dtype = if self.bits == 1 { DType::U8 } else { self.dtype };
        Grid {
            dtype,
            base: self.base,
            rows: repeats.count as u32,
            cols: self.elements * self.bits / dtype.bits(),
            row_stride: self.strides.repeat,
            block_cols: 8 * self.block_bytes as u32 / dtype.bits(),
            block_stride: self.strides.block,
        }
    }
}
