//! TGATHER and TSCATTER, whose indices are row numbers: an element never leaves its column.

use super::Rectangle;
use super::operands::expect_result;
use crate::data::tile::Shape;
use crate::num::DType::{S16, S32, S64, U16, U32, U64};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{Block, Outcome, Packed, View, depends_on_unknown, illegal};

pub fn gather(block: &Block) -> Result<Outcome, Stop> {
    block.expect_one_binding()?;
    let source = block.numbers(0)?;
    let indices = indices(block)?;
    let region = block.result_region()?;
    let Shape { valid_rows, valid_cols, .. } = indices.shape;
    expect_result(
        region,
        (valid_rows, valid_cols),
        format_args!("the index tile {}", indices.name),
    )?;
    if source.shape.valid_cols < valid_cols {
        return Err(illegal(format_args!(
            "{} has {} valid columns, and the result needs {valid_cols}",
            source.name, source.shape.valid_cols
        )));
    }
    let shape = block.placed(region)?;
    let rows = selected_rows(indices, source.shape.valid_rows, source.name)?;
    let source = Rectangle::valid(source);
    let picked = rows.iter().zip((0..valid_cols).cycle()).map(|(&row, col)| source.get(row, col));
    Ok(Outcome::of(block.finish(0, shape, Packed::collect(block.dtype.bits(), picked))))
}

pub fn scatter(block: &Block) -> Result<Outcome, Stop> {
    block.expect_one_binding()?;
    let source = block.numbers(0)?;
    let indices = indices(block)?;
    let region = block.result_region()?;
    let Shape { valid_rows, valid_cols, .. } = source.shape;
    if (indices.shape.valid_rows, indices.shape.valid_cols) != (valid_rows, valid_cols) {
        return Err(illegal(format_args!(
            "{} has {valid_rows}x{valid_cols} values, and {} has {}x{} indices",
            source.name, indices.name, indices.shape.valid_rows, indices.shape.valid_cols
        )));
    }
    if region.valid_cols != valid_cols {
        return Err(illegal(format_args!(
            "{} has {valid_cols} valid columns, and LB0 gives the result {}",
            source.name, region.valid_cols
        )));
    }
    let shape = block.placed(region)?;
    let rows = selected_rows(indices, region.valid_rows, "the result")?;

    let mut result = Rectangle::filled(shape.rows, shape.cols, block.dtype.bits(), 0.into());
    let mut writers = vec![None; region.count()];
    let places = (0..valid_rows).flat_map(|row| (0..valid_cols).map(move |col| (row, col)));
    for ((from, col), (&to, element)) in places.zip(rows.iter().zip(source.packed().iter())) {
        if let Some(first) = writers[(to * valid_cols + col) as usize].replace(from) {
            return Err(illegal(format_args!(
                "{} [{first},{col}] and [{from},{col}] both select row {to}",
                indices.name
            )));
        }
        result.set(to, col, element);
    }
    Ok(Outcome::of(result.into_physical(block, shape)))
}

fn indices<'a>(block: &'a Block) -> Result<View<'a>, Stop> {
    let view @ View { name, shape, .. } = block.source(1)?;
    if !shape.predicate && [S16, U16, S32, U32, S64, U64].contains(&shape.dtype) {
        return Ok(view);
    }
    let found = if shape.predicate { "a predicate" } else { shape.dtype.name() };
    Err(illegal(format_args!("{name} holds {found}, and indices are 16-, 32- or 64-bit integers")))
}

/// Each valid index by rows. It must be one of the `rows` valid rows of `target`.
fn selected_rows(indices: View, rows: u32, target: &str) -> Result<Vec<u32>, Stop> {
    let Shape { dtype, valid_cols, .. } = indices.shape;
    let sign = if matches!(dtype, S16 | S32 | S64) { 1 << (dtype.bits() - 1) } else { 0 };
    let packed = indices.packed();
    let select = |(at, index): (u32, crate::data::Bits)| {
        let place = || format!("index {} [{},{}]", indices.name, at / valid_cols, at % valid_cols);
        let row = i128::from(index.value ^ sign) - i128::from(sign);
        if index.unknown != 0 {
            Err(depends_on_unknown(place()))
        } else if (0..rows.into()).contains(&row) {
            Ok(row as u32)
        } else {
            Err(illegal(format_args!("{} is {row}, and {target} has {rows} valid rows", place())))
        }
    };
    (0..).zip(packed.iter()).map(select).collect()
}
