//! Tiles made from scalars: TCI's sequences and TTRI's triangles.

use super::{region, switch};
use crate::data::tile::{Layout, by_width};
use crate::data::{Bits, upwards};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::rearrange::Rectangle;
use crate::target::block_isa::tile::reduce::one;
use crate::target::block_isa::tile::{Block, Outcome, Packed, illegal};

pub fn sequence(block: &Block) -> Result<Outcome, Stop> {
    block.expect_one_binding()?;
    let region = region(block)?;
    let descending = switch(block, 1, "the direction")?;
    if region.valid_rows != 1 {
        return Err(illegal(format_args!("it makes one row, and LB1 is {}", region.valid_rows)));
    }
    let shape = block.shape(0, block.dtype, region, Layout::RowMajor)?;
    let start = block.scalar(0, block.dtype);
    let step = if descending { u64::MAX } else { 1 };
    // A carry can take an unknown bit to any place above it.
    let spread = upwards(start.unknown);
    let (bits, count) = (block.dtype.bits(), region.count());
    let mut elements = Packed::splat(bits, count, Bits { value: 0, unknown: spread });
    elements.set(0, start);
    by_width!(bits, count_from(start.value, step, elements.bytes.to_mut()));
    Ok(Outcome::of(block.finish(0, shape, elements)))
}

fn count_from<const BYTES: usize>(mut value: u64, step: u64, bytes: &mut [u8]) {
    for element in bytes.as_chunks_mut::<BYTES>().0 {
        element.copy_from_slice(&value.to_le_bytes()[..BYTES]);
        value = value.wrapping_add(step);
    }
}

pub fn triangle(block: &Block) -> Result<Outcome, Stop> {
    block.expect_one_binding()?;
    let region = region(block)?;
    let upper = switch(block, 1, "the orientation")?;
    let diagonal = block.known_scalar(0)? as i64;
    if diagonal.unsigned_abs() > 0xffff {
        return Err(illegal(format_args!("the diagonal is {diagonal}, outside -65535 to 65535")));
    }
    let shape = block.shape(0, block.dtype, region, Layout::RowMajor)?;
    let rows = region.valid_rows;
    let cols = region.valid_cols;
    let ones = Rectangle::filled(1, cols, block.dtype.bits(), one(block.dtype).into());
    let mut result = Rectangle::filled(rows, cols, block.dtype.bits(), 0.into());
    for row in 0..rows {
        let edge = |past: i64| (i64::from(row) + diagonal + past).clamp(0, cols.into()) as u32;
        let (first, end) = if upper { (edge(0), cols) } else { (0, edge(1)) };
        result.copy_run((row, first), &ones, (0, 0), end - first);
    }
    Ok(Outcome::of(block.finish(0, shape, result.elements)))
}
