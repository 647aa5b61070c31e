//! Moves elements of any width to rows of sixteen 32-bit lanes, and back.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use fearless_simd_macros::simd;

use super::Base;
use super::vector::*;
use crate::kernel::reference::Lanes;
use crate::num::{DType, Flags};

/// The rows of a block. A few blocks stay in the first-level cache.
pub const ROWS: usize = 32;

pub type Block = [LaneGroup; ROWS];

/// Room for the stages of one block to pass on their lanes.
#[repr(align(64))]
pub struct Scratch {
    pub blocks: [Block; 6],
    pub doubles: [DoubleGroup; ROWS],
}

/// Lends `work` this thread's room, which holds what its last user left. Clearing it would take as
/// long as a short slice does.
#[inline]
pub fn with_scratch<T>(work: impl FnOnce(&mut Scratch) -> T) -> T {
    thread_local!(static SPARE: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
    let mut scratch = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(new_scratch);
    let result = work(&mut scratch);
    // A thread that is ending keeps nothing.
    _ = SPARE.try_with(|spare| spare.set(Some(scratch)));
    result
}

#[cold]
fn new_scratch() -> Box<Scratch> {
    Box::new(Scratch { blocks: [[[0; _]; _]; _], doubles: [[[0; _]; _]; _] })
}

/// Where some lanes of `bits`-wide elements are stored.
#[inline]
pub fn bytes(lanes: &Range<usize>, bits: u32) -> Range<usize> {
    lanes.start * bits as usize / 8..lanes.end * bits as usize / 8
}

/// Computes one block from its lane numbers and its part of each input, into its part of the
/// output. An operand that the work does not take repeats the last.
pub type Stage<'a> = &'a mut dyn FnMut(Range<usize>, [&[u8]; 3], &mut [u8]) -> Flags;

/// Gives whole rows to `stage`, at most `rows` at a time, and the last few lanes to the reference.
pub fn in_blocks(lanes: &Lanes, rows: usize, output: &mut [u8], stage: Stage) -> Flags {
    let count = lanes.count(output);
    let (whole, mut first, mut flags) = (count / LANES * LANES, 0, Flags::empty());
    while first < whole {
        let block = first..whole.min(first + rows * LANES);
        let input = |index: usize| {
            &lanes.inputs[index.min(lanes.inputs.len() - 1)][bytes(&block, lanes.src.bits())]
        };
        let part = &mut output[bytes(&block, lanes.output_bits())];
        first = block.end;
        flags |= stage(block.clone(), [input(0), input(1), input(2)], part);
    }
    if whole < count { flags | lanes.run(whole..count, output) } else { flags }
}

/// A block of elements as lanes, each extended by its sign if it is a signed integer.
#[inline]
pub fn extended<'a>(
    base: Base,
    dtype: DType,
    input: &'a [u8],
    spare: &'a mut Block,
) -> &'a [LaneGroup] {
    if dtype.bits() == 32 {
        return input.as_chunks().0;
    }
    let rows = &mut spare[..(input.len() * 8 / LANES) >> dtype.bits().trailing_zeros()];
    extend(base, dtype, input, rows);
    rows
}

/// The same, for any number of rows of elements of 16 bits or fewer.
#[simd]
pub fn extend(simd: Base, dtype: DType, input: &[u8], rows: &mut [LaneGroup]) {
    let sign = u32::from(dtype.is_signed()) << (dtype.bits() - 1);
    macro_rules! each {
        ($size:expr, |$bytes:ident, $lane:ident| $element:expr) => {
            for (out, &$bytes) in rows.iter_mut().zip(input.as_chunks::<{ $size }>().0) {
                *out = row((u32x16::from_fn(simd, |$lane| $element.into()) ^ sign) - sign);
            }
        };
    }
    match dtype.bits() {
        16 => each!(2 * LANES, |bytes, lane| bytemuck::cast::<_, [u16; LANES]>(bytes)[lane]),
        8 => each!(LANES, |bytes, lane| bytes[lane]),
        _ => each!(LANES / 2, |bytes, lane| bytes[lane / 2] >> (lane % 2 * 4) & 15),
    }
}

/// Has `compute` fill some rows, and writes the low `bits` of each lane to `output`.
#[inline]
pub fn narrowed<T>(
    base: Base,
    bits: u32,
    output: &mut [u8],
    spare: &mut Block,
    compute: impl FnOnce(&mut [LaneGroup]) -> T,
) -> T {
    let count = (output.len() * 8 / LANES) >> bits.trailing_zeros();
    let rows = if bits == 32 { output.as_chunks_mut().0 } else { &mut spare[..count] };
    let result = compute(rows);
    if bits != 32 {
        narrow(base, bits, &spare[..count], output);
    }
    result
}

#[simd]
fn narrow(simd: Base, bits: u32, rows: &[LaneGroup], output: &mut [u8]) {
    macro_rules! each {
        ($size:expr, |$lanes:ident| $bytes:expr) => {
            for (out, lanes) in output.as_chunks_mut::<{ $size }>().0.iter_mut().zip(rows) {
                let $lanes = read(simd, lanes);
                *out = $bytes;
            }
        };
    }
    // Narrowing takes two vectors. The compiler drops the work on the copy.
    macro_rules! halved {
        ($lanes:expr) => {{
            let lanes = $lanes;
            lanes.narrow(lanes).split().0
        }};
    }
    match bits {
        16 => each!(2 * LANES, |lanes| bytemuck::cast(halved!(lanes).to_array())),
        8 => each!(LANES, |lanes| halved!(halved!(lanes)).to_array()),
        4 => each!(LANES / 2, |lanes| {
            let pairs: [u16; LANES / 2] = bytemuck::cast(halved!(halved!(lanes & 15)).to_array());
            pairs.map(|pair| (pair | pair >> 4) as u8)
        }),
        _ => each!(2, |lanes| (is_negative(lanes << 31).to_bitmask() as u16).to_le_bytes()),
    }
}
