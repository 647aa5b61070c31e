//! TSORT and TMRGSORT. Both are stable, take the two zeros as equal, and put NaNs last in either
//! direction.

use super::switch;
use crate::data::Bits;
use crate::data::tile::Layout;
use crate::num::{self, DType, Flags};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{
    Block, Outcome, Packed, Region, View, depends_on_unknown, illegal,
};

const DEFAULT_WIDTH: u32 = 32;
const MAX_WIDTH: u32 = 64;
const MAX_MERGED: u32 = 32768;

/// The order of one block (`TileSortLeftBefore`).
#[derive(Clone, Copy)]
struct Order {
    dtype: DType,
    descending: bool,
}

impl Order {
    fn of(block: &Block) -> Result<Self, Stop> {
        Ok(Self { dtype: block.dtype, descending: switch(block, 0, "the direction")? })
    }

    /// A number that ascends in this order.
    fn key(self, value: u64) -> i64 {
        if num::is_nan(self.dtype, value) {
            return i64::MAX;
        }
        let sign = 1 << (self.dtype.bits() - 1);
        let magnitude = (value & !sign) as i64;
        if (value & sign != 0) == self.descending { magnitude } else { -magnitude }
    }
}

/// The invalid flag, if one of `elements` is or may be a signalling NaN.
fn flags(dtype: DType, mut elements: impl Iterator<Item = Bits> + Clone) -> Bits {
    let invalid = u64::from(Flags::NV.bits());
    if elements
        .clone()
        .any(|bits| bits.unknown == 0 && num::unpack(dtype, bits.value).is_signalling())
    {
        return invalid.into();
    }
    Bits { value: 0, unknown: if elements.any(|bits| bits.unknown != 0) { invalid } else { 0 } }
}

fn source<'a>(block: &'a Block, index: usize) -> Result<View<'a>, Stop> {
    block.read(index, block.dtype, block.sources[index].tile.shape.into())
}

pub fn sort(block: &Block) -> Result<Outcome, Stop> {
    block.forbid_dims_from(1)?;
    let width = block.dims[0].filter(|&width| width != 0).unwrap_or(DEFAULT_WIDTH);
    if width > MAX_WIDTH {
        return Err(illegal(format_args!("the group width in LB0 is {width}, over {MAX_WIDTH}")));
    }
    let order = Order::of(block)?;
    let source = source(block, 0)?;
    let region = Region::from(source.shape);
    let shape = |index, dtype, what| {
        let shape = block.shape(index, dtype, region, Layout::RowMajor)?;
        if shape.rows == source.shape.rows {
            return Ok(shape);
        }
        Err(illegal(format_args!(
            "{} has {} physical rows, and the {what} destination would have {}",
            source.name, source.shape.rows, shape.rows
        )))
    };
    let shapes = (shape(0, block.dtype, "value")?, shape(1, DType::U32, "index")?);

    let elements: Vec<_> = source.packed().iter().collect();
    let mut sorted = Vec::with_capacity(elements.len());
    let rows = elements.chunks(region.valid_cols.max(1) as usize);
    for group in rows.flat_map(|row| row.chunks(width as usize)) {
        let first = sorted.len();
        sorted.extend(group.iter().zip(0..).map(|(&value, index)| (value, Bits::from(index))));
        if group.len() > 1 && group.iter().any(|bits| bits.unknown != 0) {
            // An unknown element can belong anywhere in its group, and displaces the others.
            let index = Bits { value: 0, unknown: group.len().next_power_of_two() as u64 - 1 };
            sorted[first..].fill((Bits { value: 0, unknown: u64::MAX }, index));
        } else {
            sorted[first..].sort_by_key(|(value, _)| order.key(value.value));
        }
    }
    let values = Packed::collect(block.dtype.bits(), sorted.iter().map(|pair| pair.0));
    let indices = Packed::collect(32, sorted.iter().map(|pair| pair.1));
    Ok(Outcome {
        tiles: vec![block.finish(0, shapes.0, values), block.finish(1, shapes.1, indices)],
        flags: flags(block.dtype, elements.iter().copied()),
        ..Outcome::default()
    })
}

pub fn merge(block: &Block) -> Result<Outcome, Stop> {
    block.forbid_dims_from(0)?;
    let order = Order::of(block)?;
    let mut merged = sorted_row(source(block, 0)?, order)?;
    merged.extend(sorted_row(source(block, 1)?, order)?);
    let valid_cols = merged.len() as u32;
    if valid_cols > MAX_MERGED {
        return Err(illegal(format_args!(
            "it would merge {valid_cols} elements, over {MAX_MERGED}"
        )));
    }
    let region = Region { valid_rows: 1, valid_cols, cols: valid_cols.next_power_of_two() };
    let shape = block.shape(0, block.dtype, region, Layout::RowMajor)?;
    // A stable sort of two sorted runs is their merge, the left one first among equals.
    merged.sort_by_key(|bits| order.key(bits.value));
    let flags = flags(block.dtype, merged.iter().copied());
    let tile = block.finish(0, shape, Packed::collect(block.dtype.bits(), merged));
    Ok(Outcome { flags, ..Outcome::of(tile) })
}

/// The elements of `source`, which must be one row in `order` (`TileSortSequenceOrdered`).
fn sorted_row(source: View, order: Order) -> Result<Vec<Bits>, Stop> {
    let View { name, shape, .. } = source;
    if shape.valid_rows != 1 {
        return Err(illegal(format_args!("{name} has {} valid rows, not 1", shape.valid_rows)));
    }
    let row: Vec<_> = source.packed().iter().collect();
    if let Some(col) = row.iter().position(|bits| bits.unknown != 0) {
        return Err(depends_on_unknown(format_args!("{name} [0,{col}], which must be in order,")));
    }
    match row.windows(2).position(|pair| order.key(pair[0].value) > order.key(pair[1].value)) {
        None => Ok(row),
        Some(col) => Err(illegal(format_args!(
            "{name} is not in {} order: [0,{col}] is {:#x} and [0,{}] is {:#x}",
            if order.descending { "descending" } else { "ascending" },
            row[col].value,
            col + 1,
            row[col + 1].value
        ))),
    }
}
