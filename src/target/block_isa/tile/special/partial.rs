//! TPART*: two rectangles that share their top left corner, combined where they overlap.

use crate::data::tile::Layout;
use crate::num::Op;
use crate::settings::OmittedDims;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::rearrange::Rectangle;
use crate::target::block_isa::tile::reduce::Combiner;
use crate::target::block_isa::tile::{Block, Outcome, Region, View, illegal};

pub fn unite(block: &Block, op: Op) -> Result<Outcome, Stop> {
    let read =
        |index: usize| block.read(index, block.dtype, block.sources[index].tile.shape.into());
    let left = read(0)?;
    let right = read(1)?;
    let mut region = super::region(block)?;
    if block.settings.rearrange.omitted_dims == OmittedDims::Source {
        region.cols = block.dims[2].unwrap_or(left.shape.cols);
    }
    let Region { valid_rows, valid_cols, .. } = region;
    let size = |view: View| (view.shape.valid_rows, view.shape.valid_cols);
    let (whole, part) =
        if size(left) == (valid_rows, valid_cols) { (left, right) } else { (right, left) };
    let (rows, cols) = size(part);
    if size(whole) != (valid_rows, valid_cols) || rows > valid_rows || cols > valid_cols {
        let describe = |view: View| format!("{} is {}x{}", view.name, size(view).0, size(view).1);
        return Err(illegal(format_args!(
            "one source must be the result's {valid_rows}x{valid_cols} and the other no larger, but {} and {}",
            describe(left),
            describe(right)
        )));
    }
    let shape = block.shape(0, block.dtype, region, Layout::RowMajor)?;

    let overlap = |view| Rectangle::valid(view).window((0, 0), rows, cols).elements;
    let mut combiner = Combiner::new(block, op);
    let elements = combiner.combine(&overlap(left), &overlap(right));
    let mut result = Rectangle::valid(whole);
    result.paste((0, 0), &Rectangle { rows, cols, elements });
    let lanewise = [left, right].map(|view| u8::from(size(view) == size(whole)));
    Ok(Outcome {
        lanewise: lanewise[0] | lanewise[1] << 1,
        ..combiner.outcome(block.finish(0, shape, result.elements))
    })
}
