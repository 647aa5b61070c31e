//! Tiles made from scalars: TCI's sequences and TTRI's triangles.

use super::{region, switch};
use crate::data::Bits;
use crate::data::tile::Layout;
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
    let spread = start.unknown | start.unknown.wrapping_neg();
    let elements = (0..region.valid_cols.into()).map(|col: u64| Bits {
        value: start.value.wrapping_add(col.wrapping_mul(step)),
        unknown: if col == 0 { start.unknown } else { spread },
    });
    Ok(Outcome::of(block.finish(0, shape, Packed::collect(block.dtype.bits(), elements))))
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
    let one = one(block.dtype).into();
    let mut result = Rectangle::filled(rows, cols, block.dtype.bits(), 0.into());
    for row in 0..rows {
        let edge = |past: i64| (i64::from(row) + diagonal + past).clamp(0, cols.into()) as u32;
        let ones = if upper { edge(0)..cols } else { 0..edge(1) };
        ones.for_each(|col| result.set(row, col, one));
    }
    Ok(Outcome::of(block.finish(0, shape, result.elements)))
}
