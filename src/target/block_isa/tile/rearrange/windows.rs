//! Operations that move whole rectangles: TTRANS, TCONCAT, TEXTRACT, TINSERT and TFILLPAD.

use super::Rectangle;
use super::operands::expect_result;
use crate::data::tile::Shape;
use crate::num::DType;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{
    Block, Outcome, Pad, Region, View, depends_on_unknown, illegal,
};

pub fn transpose(block: &Block) -> Result<Outcome, Stop> {
    let source = block.numbers(0)?;
    let region = block.result_region()?;
    let size = (source.shape.valid_cols, source.shape.valid_rows);
    expect_result(region, size, format_args!("the transpose of {}", source.name))?;
    Ok(Outcome::of(block.finish(0, block.placed(region)?, Rectangle::transposed(source).elements)))
}

pub fn concatenate(block: &Block) -> Result<Outcome, Stop> {
    let left = block.numbers(0)?;
    let right = block.numbers(1)?;
    let region = block.inherited_region();
    let rows = left.shape.valid_rows;
    if right.shape.valid_rows != rows {
        return Err(illegal(format_args!(
            "{} has {rows} valid rows and {} has {}, but they must have as many",
            left.name, right.name, right.shape.valid_rows
        )));
    }
    let cols = left.shape.valid_cols + right.shape.valid_cols;
    expect_result(region, (rows, cols), format_args!("{} beside {}", left.name, right.name))?;
    let shape = block.placed(region)?;
    let mut result = Rectangle::filled(rows, cols, block.dtype.bits(), 0.into());
    result.paste((0, 0), &Rectangle::valid(left));
    result.paste((0, left.shape.valid_cols), &Rectangle::valid(right));
    Ok(Outcome::of(block.finish(0, shape, result.elements)))
}

pub fn extract(block: &Block) -> Result<Outcome, Stop> {
    let source = block.numbers(0)?;
    // With no LB at all, the ASL extracts the whole source, and upstream's cases rely on it.
    let region =
        if block.dims == [None; 3] { source.shape.into() } else { block.result_region()? };
    let corner = corner(block, region, source)?;
    let shape = block.placed(region)?;
    let window = Rectangle::valid(source).window(corner, region.valid_rows, region.valid_cols);
    // PadValue must be code 0, and unlike its siblings TEXTRACT applies it.
    let pad = if block.attributes.present { Pad::Zero } else { Pad::Null };
    Ok(Outcome::of(pad.surround(shape, block.destinations[0].capacity, window.elements)))
}

pub fn insert(block: &Block) -> Result<Outcome, Stop> {
    let old = block.numbers(0)?;
    let source = block.numbers(1)?;
    let shape = block.placed(block.inherited_region())?;
    if shape != old.shape {
        return Err(illegal(format_args!(
            "the result would be {}, but must be like {}, which is {}",
            describe(shape),
            old.name,
            describe(old.shape)
        )));
    }
    let corner = corner(block, source.shape.into(), old)?;
    let mut result = Rectangle::physical(old);
    result.paste(corner, &Rectangle::valid(source));
    Ok(Outcome::of(result.into_physical(block, shape)))
}

pub fn fill_padding(block: &Block) -> Result<Outcome, Stop> {
    let source = block.numbers(0)?;
    let shape = block.placed(block.inherited_region())?;
    let sides = |shape: Shape| [shape.rows, shape.cols, shape.valid_rows, shape.valid_cols];
    if sides(shape).iter().zip(sides(source.shape)).any(|(&result, source)| result < source) {
        return Err(illegal(format_args!(
            "the result would be {}, but no side may be less than in {}, which is {}",
            describe(shape),
            source.name,
            describe(source.shape)
        )));
    }
    let padding = block.scalar(0, block.dtype);
    let mut result = Rectangle::filled(shape.rows, shape.cols, block.dtype.bits(), padding);
    result.paste((0, 0), &Rectangle::valid(source));
    Ok(Outcome { lanewise: 1, ..Outcome::of(result.into_physical(block, shape)) })
}

/// The row and column, from the low 16 bits of B.IOR's sources, at which `window` lies in `whole`.
fn corner(block: &Block, window: Region, whole: View) -> Result<(u32, u32), Stop> {
    let offset = |slot, what| match block.scalar(slot, DType::U16) {
        bits if bits.unknown == 0 => Ok(bits.value as u32),
        _ => Err(depends_on_unknown(what)),
    };
    let (row, col) = (offset(0, "the row offset")?, offset(1, "the column offset")?);
    let Shape { valid_rows, valid_cols, .. } = whole.shape;
    if row + window.valid_rows <= valid_rows && col + window.valid_cols <= valid_cols {
        return Ok((row, col));
    }
    Err(illegal(format_args!(
        "the {}x{} window at [{row},{col}] leaves the {valid_rows}x{valid_cols} valid region of {}",
        window.valid_rows, window.valid_cols, whole.name
    )))
}

fn describe(shape: Shape) -> String {
    let Shape { rows, cols, valid_rows, valid_cols, .. } = shape;
    let layout = shape.pto_storage().map_or("fractal", |storage| storage.name());
    format!("{valid_rows}x{valid_cols} valid in {rows}x{cols} {layout}")
}
