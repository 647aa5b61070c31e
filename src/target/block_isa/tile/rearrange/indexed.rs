//! TGATHER and TSCATTER, whose indices are row numbers: an element never leaves its column.

use super::Rectangle;
use super::operands::expect_result;
use crate::data::tile::{Shape, by_width};
use crate::kernel;
use crate::num::DType::{S16, S32, S64, U16, U32, U64};
use crate::num::{Env, Rounding};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{
    Block, Outcome, Packed, Region, View, depends_on_unknown, illegal,
};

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
    let strides = [valid_cols, source.shape.valid_cols].map(|cols| cols as usize);
    let Packed { bits, bytes, unknown, .. } = source.packed();
    let pick = |bytes: &[u8]| by_width!(bits, picked(bytes, &rows, strides)).into();
    let unknown = if unknown.is_empty() { unknown } else { pick(&unknown) };
    let elements = Packed { bits, count: rows.len(), bytes: pick(&bytes), unknown };
    Ok(Outcome::of(block.finish(0, shape, elements)))
}

/// The element that each of `rows` selects. The two strides are those of `rows` and of `source`.
fn picked<const BYTES: usize>(source: &[u8], rows: &[u32], [cols, stride]: [usize; 2]) -> Vec<u8> {
    let (source, mut result) = (source.as_chunks::<BYTES>().0, Vec::with_capacity(rows.len()));
    for line in rows.chunks(cols.max(1)) {
        result
            .extend(line.iter().enumerate().map(|(col, &row)| source[row as usize * stride + col]));
    }
    result.into_flattened()
}

/// `count` elements: those of `source` in the rows that `rows` select, and zeros elsewhere. The two
/// strides are those of `rows` and of the result.
fn scattered<const BYTES: usize>(
    source: &[u8],
    rows: &[u32],
    [cols, stride]: [usize; 2],
    count: usize,
) -> Vec<u8> {
    let mut bytes = vec![0; count * BYTES];
    let result = bytes.as_chunks_mut::<BYTES>().0;
    for (line, elements) in rows.chunks(cols.max(1)).zip(source.as_chunks().0.chunks(cols.max(1))) {
        for (col, (&row, &element)) in line.iter().zip(elements).enumerate() {
            result[row as usize * stride + col] = element;
        }
    }
    bytes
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

    expect_distinct(&rows, region, indices.name)?;

    let strides = [valid_cols, shape.cols].map(|cols| cols as usize);
    let count = shape.rows as usize * shape.cols as usize;
    let Packed { bits, bytes, unknown, .. } = source.packed();
    let spread = |bytes: &[u8]| by_width!(bits, scattered(bytes, &rows, strides, count)).into();
    let unknown = if unknown.is_empty() { unknown } else { spread(&unknown) };
    let elements = Packed { bits, count, bytes: spread(&bytes), unknown };
    let result = Rectangle { rows: shape.rows, cols: shape.cols, elements };
    Ok(Outcome::of(result.into_physical(block, shape)))
}

/// Faults if two indices in a column select the same row of `region`.
fn expect_distinct(rows: &[u32], region: Region, name: &str) -> Result<(), Stop> {
    let (cols, mut is_taken) = (region.valid_cols as usize, vec![false; region.count()]);
    // Counting the places is faster than testing each. Only a repeat needs the search below.
    for line in rows.chunks(cols.max(1)) {
        line.iter().enumerate().for_each(|(col, &to)| is_taken[to as usize * cols + col] = true);
    }
    if memchr::memchr_iter(1, bytemuck::cast_slice(&is_taken)).count() == rows.len() {
        return Ok(());
    }
    is_taken.fill(false);
    for (from, line) in rows.chunks(cols.max(1)).enumerate() {
        for (col, &to) in line.iter().enumerate() {
            if std::mem::replace(&mut is_taken[to as usize * cols + col], true) {
                let first = rows.chunks(cols).take_while(|line| line[col] != to).count();
                return Err(illegal(format_args!(
                    "{name} [{first},{col}] and [{from},{col}] both select row {to}"
                )));
            }
        }
    }
    Ok(())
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
    let packed = indices.packed();
    // Saturation keeps an index that is out of range so, and a negative one becomes huge.
    let (mut selected, clamping) = (vec![0u32; packed.count], &Env::new(Rounding::Rne, true));
    kernel::convert(dtype, S32, &packed.bytes, bytemuck::cast_slice_mut(&mut selected), clamping);
    if packed.unknown.is_empty() && selected.iter().fold(true, |all, &row| all & (row < rows)) {
        return Ok(selected);
    }
    for (at, index) in (0..).zip(packed.iter()) {
        let place = || format!("index {} [{},{}]", indices.name, at / valid_cols, at % valid_cols);
        let row = dtype.integer(index.value);
        if index.unknown != 0 {
            return Err(depends_on_unknown(place()));
        } else if !(0..rows.into()).contains(&row) {
            return Err(illegal(format_args!(
                "{} is {row}, and {target} has {rows} valid rows",
                place()
            )));
        }
    }
    Ok(selected)
}
