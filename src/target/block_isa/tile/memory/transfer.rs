//! PTO's TLOAD, TSTORE and TPREFETCH. Memory is always by rows: a layout orders only the tile.

use super::access::{Matrix, dense_bytes, probe};
use super::shared;
use crate::data::tile::{Conversion, Shape, Storage};
use crate::target::block_isa::tile::{Block, Outcome, Pad, Region, View, illegal, mask_text};
use crate::target::block_isa::{FaultKind, Stop};

/// `PTO_MODEL_TILE_ELEMENTS`.
const MAX_PREFETCH_ELEMENTS: usize = 32768;

/// Where `region` lies in memory for one PE. Without B.IOR it is at zero, with its physical rows
/// back to back.
pub fn matrix(block: &Block, pe: usize, region: Region) -> Result<Matrix, Stop> {
    let stride_bytes = match block.registers {
        Some(_) => block.known_scalar_of(pe, 1)?,
        None => dense_bytes(block.dtype, region.cols),
    };
    let dtype = block.dtype;
    let base = block.known_scalar_of(pe, 0)?;
    Ok(Matrix { dtype, base, stride_bytes, rows: region.valid_rows, cols: region.valid_cols })
}

/// The header's region, where no tile lends it defaults.
pub fn fresh_region(block: &Block) -> Result<Region, Stop> {
    block.region_or(Region { valid_rows: 1, valid_cols: 1, cols: block.dims[0].unwrap_or(1) })
}

/// Faults if the block asks for padding, which only the CUBE layouts have.
pub fn forbid_padding(block: &Block) -> Result<(), Stop> {
    match block.attributes.pad {
        pad if block.attributes.present && pad != Pad::Zero => Err(illegal(format_args!(
            "outside the CUBE layouts its PadValue field must be 0, and B.DATR sets it to {pad}"
        ))),
        _ => Ok(()),
    }
}

/// The region of a transfer to or from a CUBE layout.
fn cube_region(block: &Block) -> Result<Region, Stop> {
    let conversion = block.attributes.conversion;
    if let Some(operand) = block.shared.first() {
        return Err(illegal(format_args!("{conversion} is for local tiles, not s{}", operand.id)));
    }
    if block.dims[1].is_none() {
        return Err(illegal(format_args!("{conversion} needs LB1, the number of valid rows")));
    }
    block.forbid_dims_from(2)?;
    block.region()
}

pub fn load(block: &Block) -> Result<Outcome, Stop> {
    let dtype = block.dtype;
    let storage = block.attributes.conversion.to;
    if !block.shared.is_empty() && !storage.is_cube() {
        return shared::load(block);
    }
    block.expect_tiles(0, 1)?;
    let capacity = block.destinations[0].capacity;
    let (region, shape, pad) = if storage.is_cube() {
        let region = cube_region(block)?;
        let shape = Shape::cube(storage, dtype, region.valid_rows, region.valid_cols, capacity);
        let shape = shape.map_err(|rule| FaultKind::TileAllocation.because(rule))?;
        (region, shape, block.attributes.pad)
    } else {
        forbid_padding(block)?;
        let region = fresh_region(block)?;
        (region, block.shape(0, dtype, region, block.result_layout(dtype))?, Pad::Null)
    };
    let mut outcome = Outcome::default();
    let valid = matrix(block, block.pe, region)?.load(block, &mut outcome.loads)?;
    outcome.tiles.push(pad.surround(shape, capacity, valid));
    Ok(outcome)
}

pub fn store(block: &Block) -> Result<Outcome, Stop> {
    let Conversion { from: storage, .. } = block.attributes.conversion;
    if !block.shared.is_empty() && !storage.is_cube() {
        return shared::store_whole(block);
    }
    block.expect_tiles(1, 0)?;
    let (view, region) =
        if storage.is_cube() { cube_source(block, storage)? } else { plain_source(block)? };
    let matrix = matrix(block, block.pe, region)?;
    let stores = matrix.store(block, &view.packed())?;
    Ok(Outcome { stores, grid: Some(matrix.grid()), lanewise: 1, ..Outcome::default() })
}

/// The part of the source that the header selects.
fn plain_source<'a>(block: &'a Block) -> Result<(View<'a>, Region), Stop> {
    forbid_padding(block)?;
    let view @ View { name, shape, .. } = block.source(0)?;
    if shape.predicate {
        return Err(illegal(format_args!("{name} is a predicate, which has no form in memory")));
    }
    if shape.dtype.bits() != block.dtype.bits() {
        let (found, needed) = (shape.dtype, block.dtype);
        return Err(illegal(format_args!(
            "{name} holds {found}, which is not as wide as {needed}"
        )));
    }
    let region = block.region_or(shape.into())?;
    Ok((View { shape: corner(name, shape, region)?, ..view }, region))
}

/// `shape` with its valid region cut down to that of `region`.
pub fn corner(name: &str, shape: Shape, region: Region) -> Result<Shape, Stop> {
    let Region { valid_rows, valid_cols, cols } = region;
    if valid_cols > cols {
        return Err(illegal(format_args!(
            "{valid_cols} valid columns exceed {cols} physical ones"
        )));
    }
    if valid_rows > shape.valid_rows || valid_cols > shape.valid_cols {
        let found = Region::from(shape);
        return Err(illegal(format_args!(
            "{name} is {found}, less than {valid_rows}x{valid_cols}"
        )));
    }
    Ok(Shape { valid_rows, valid_cols, ..shape })
}

fn cube_source<'a>(block: &'a Block, storage: Storage) -> Result<(View<'a>, Region), Stop> {
    let region @ Region { valid_rows, valid_cols, .. } = cube_region(block)?;
    let source = &block.sources[0];
    let name = source.name;
    let shape = source.tile.shape;
    let dtype = block.dtype;
    let needed = Shape::cube(storage, dtype, valid_rows, valid_cols, source.tile.bytes.len());
    if needed != Ok(shape) {
        let layout = shape.pto_storage().map_or("?", Storage::name);
        return Err(illegal(format_args!(
            "{name} is {}x{} {} in the {layout} layout, and {valid_rows}x{valid_cols} {dtype} in \
             {storage} is needed",
            shape.valid_rows, shape.valid_cols, shape.dtype
        )));
    }
    if block.pes & !source.pes != 0 {
        let (held, needed) = (mask_text(source.pes), mask_text(block.pes));
        return Err(illegal(format_args!("{name} has mask={held}, and the block mask={needed}")));
    }
    Ok((View { name, shape, tile: &source.tile }, region))
}

/// It changes nothing, but faults as a load would. Its stride counts elements.
pub fn prefetch(block: &Block) -> Result<Outcome, Stop> {
    let region @ Region { valid_cols, cols, .. } = fresh_region(block)?;
    if valid_cols > cols || !cols.is_power_of_two() || region.count() > MAX_PREFETCH_ELEMENTS {
        return Err(illegal(format_args!(
            "{region}: the columns must be a power of two that holds the valid ones, and at most \
             {MAX_PREFETCH_ELEMENTS} elements may be valid"
        )));
    }
    for pe in 0..4 {
        let base = block.known_scalar_of(pe, 0)?;
        let stride = block.registers.map_or(Ok(cols.into()), |_| block.known_scalar_of(pe, 1))?;
        for lane in 0..region.count() as u64 {
            let (row, col) = (lane / u64::from(valid_cols), lane % u64::from(valid_cols));
            let index = row.wrapping_mul(stride).wrapping_add(col);
            let offset = match block.dtype.bits() {
                4 => index / 2,
                bits => index.wrapping_mul(u64::from(bits / 8)),
            };
            probe(block, base.wrapping_add(offset), block.dtype)?;
        }
    }
    Ok(Outcome::default())
}
