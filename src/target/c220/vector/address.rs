//! Where a vector's lanes lie (rules V6 to V8), and whether operands may overlap (rule V9).

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::data::record::Grid;
use crate::num::DType;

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

/// `width` bits of `config` from bit `low`.
pub fn field(config: u64, low: u32, width: u32) -> u64 {
    config >> low & !(u64::MAX << width)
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

    /// Rows of `bytes`, end to end.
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
        let Self { strides, bits, .. } = *self;
        let mut mask = self.touched(lanes);
        let mut run = 0..0;
        std::iter::from_fn(move || {
            if run.is_empty() {
                let first = (mask != 0).then(|| mask.trailing_zeros())?;
                let end = first + (mask >> first).trailing_ones();
                mask &= !first_lanes(end);
                run = u64::from(first * bits / 8)..u64::from(end * bits / 8);
            }
            let (start, block) = (run.start, run.start / BLOCK_BYTES);
            let contiguous = strides.block == BLOCK_BYTES;
            run.start = if contiguous { run.end } else { run.end.min((block + 1) * BLOCK_BYTES) };
            let offset = repeat * strides.repeat + block * strides.block + start % BLOCK_BYTES;
            Some((offset, (run.start - start) as usize))
        })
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
        let mut blocks = enabled(self.touched(lanes)).map(|index| index * self.bits as usize / 256);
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
            block_cols: 8 * BLOCK_BYTES as u32 / dtype.bits(),
            block_stride: self.strides.block,
        }
    }

    /// The bytes that a repeat touches, as a block number and a bit for each byte of the block.
    fn blocks(&self, repeat: u64, lanes: u128) -> impl Iterator<Item = (u64, u32)> {
        self.runs(repeat, lanes).flat_map(|(offset, length)| {
            let start = u128::from(self.base) + u128::from(offset);
            let (end, size) = (start + length as u128, u128::from(BLOCK_BYTES));
            (start / size..end.div_ceil(size)).map(move |block| {
                let within = |at: u128| at.saturating_sub(block * size).min(size) as u32;
                (block as u64, (first_lanes(within(end)) & !first_lanes(within(start))) as u32)
            })
        })
    }
}

/// A set of bytes, by block.
#[derive(Default)]
struct Footprint(FxHashMap<u64, u32>);

impl Footprint {
    fn add(&mut self, blocks: impl Iterator<Item = (u64, u32)>) {
        blocks.for_each(|(block, bytes)| *self.0.entry(block).or_default() |= bytes);
    }

    /// The address of the first byte of `blocks` that is in the set.
    fn meets(&self, mut blocks: impl Iterator<Item = (u64, u32)>) -> Option<u64> {
        blocks.find_map(|(block, bytes)| {
            let shared = self.0.get(&block)? & bytes;
            (shared != 0).then(|| block << 5 | u64::from(shared.trailing_zeros()))
        })
    }
}

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// How `source` overlaps `destination` against rule V9, if it does. `accumulates`: it may read
/// what an earlier repeat wrote.
pub fn illegal_overlap(
    destination: &View,
    source: &View,
    repeats: Repeats,
    accumulates: bool,
) -> Option<String> {
    if !overlap(&destination.extent(repeats), &source.extent(repeats)) {
        return None;
    }
    // A narrower result cannot cover its source exactly. It counts as in place if both start
    // together, since no lane is then overwritten before it is read.
    let fits = destination.elements * destination.bits <= source.elements * source.bits;
    let start = |view: &View, repeat| view.base.wrapping_add(repeat * view.strides.repeat);
    let (mut earlier, mut now) = (Footprint::default(), Footprint::default());
    for (repeat, lanes) in repeats.each() {
        if !accumulates && let Some(at) = earlier.meets(source.blocks(repeat, lanes)) {
            return Some(format!(
                "reads {at:#x} in repeat {repeat}, which an earlier repeat wrote"
            ));
        }
        let in_step = destination.strides.block == source.strides.block
            || !destination.spans_blocks(lanes) && !source.spans_blocks(lanes);
        if !(fits && in_step && start(destination, repeat) == start(source, repeat)) {
            now.0.clear();
            now.add(destination.blocks(repeat, lanes));
            if let Some(at) = now.meets(source.blocks(repeat, lanes)) {
                return Some(format!(
                    "partly overlaps the destination, at {at:#x} in repeat {repeat}"
                ));
            }
        }
        earlier.add(destination.blocks(repeat, lanes));
    }
    None
}
