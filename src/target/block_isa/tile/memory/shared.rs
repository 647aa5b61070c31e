//! PTO's shared tiles. PE n owns the n-th quarter of a tile's bytes, and a block touches only the
//! quarters of its own PEs.

use std::sync::Arc;

use super::access::Matrix;
use super::transfer::{corner, forbid_padding, fresh_region, matrix};
use crate::data::all_zero;
use crate::data::tile::{Shape, Tile};
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{
    ALL_PES, Block, Outcome, Packed, Pad, Region, SharedOperand, SharedTile, View, illegal,
    mask_text,
};

/// The sizes of a shared tile are the powers of two between these.
const SIZE_BITS: std::ops::RangeInclusive<u32> = 7..=18;

/// The block's one B.IOS, which must be a destination or a source as `writes` says.
fn operand<'a>(block: &'a Block, writes: bool) -> Result<&'a SharedOperand, Stop> {
    let role = if writes { "destination" } else { "source" };
    match block.shared.as_slice() {
        [operand] if operand.capacity.is_some() == writes => Ok(operand),
        [operand] => Err(illegal(format_args!("s{} must be bound as a {role}", operand.id))),
        all => {
            Err(illegal(format_args!("it takes one shared {role}, and has {} B.IOS", all.len())))
        }
    }
}

/// The PE that owns byte `offset` of a tile of `capacity` bytes (`SharedTileElementRegion`).
fn owner(capacity: usize, offset: usize) -> usize {
    offset * 4 / capacity
}

/// Where each of the block's PEs has the tile in memory, by its own registers.
struct Homes {
    by_pe: [Option<Matrix>; 4],
    shape: Shape,
    capacity: usize,
}

impl Homes {
    fn new(block: &Block, region: Region, shape: Shape, capacity: usize) -> Result<Self, Stop> {
        let mut by_pe = [None; 4];
        for pe in (0..4).filter(|pe| block.quarters >> pe & 1 == 1) {
            by_pe[pe] = Some(matrix(block, pe, region)?);
        }
        Ok(Self { by_pe, shape, capacity })
    }

    fn first(&self) -> Matrix {
        self.by_pe.into_iter().flatten().next().expect("a block that runs has a PE")
    }

    /// Whether all four take part, and agree.
    fn is_one(&self) -> bool {
        self.by_pe == [Some(self.first()); 4]
    }

    fn of(&self, row: u32, col: u32) -> Option<Matrix> {
        let offset = self.shape.index(row, col) * self.shape.dtype.bits() as usize / 8;
        self.by_pe[owner(self.capacity, offset)]
    }
}

fn unwritten(shape: Shape, capacity: usize) -> Tile {
    Tile { shape, bytes: vec![0; capacity], unknown: vec![0xff; capacity] }
}

/// `old` with the quarters of `pes` taken from `new`, whose Null padding writes nothing.
fn merged(mut old: Tile, new: &Tile, pes: u8) -> Arc<Tile> {
    let shape = new.shape;
    let capacity = new.bytes.len();
    let count = Region::from(shape).count();
    let blank = Pad::Null.surround(shape, capacity, Packed::zeros(shape.element_bits(), count));
    let mask = |tile: &Tile, offset: usize| tile.unknown.get(offset).copied().unwrap_or(0);
    old.unknown.resize(capacity, 0);
    for offset in (0..capacity).filter(|&offset| pes >> owner(capacity, offset) & 1 == 1) {
        let kept = mask(&blank, offset) & mask(new, offset);
        old.bytes[offset] = old.bytes[offset] & kept | new.bytes[offset] & !kept;
        old.unknown[offset] = old.unknown[offset] & kept | mask(new, offset) & !kept;
    }
    if all_zero(&old.unknown) {
        old.unknown.clear();
    }
    Arc::new(old)
}

fn described(shape: Shape, capacity: usize) -> String {
    let layout = shape.pto_storage().map_or("?", |storage| storage.name());
    format!("{capacity} bytes of {} in the {layout} layout, {}", shape.dtype, Region::from(shape))
}

/// Faults unless the block may write a tile of `shape` to `operand`
/// (`SharedTileUpdateCompatible`).
fn check_update(block: &Block, operand: &SharedOperand, shape: Shape) -> Result<(), Stop> {
    let id = operand.id;
    let capacity = operand.capacity.unwrap_or(0);
    let Some(SharedTile { tile, allocated, .. }) = &operand.current else { return Ok(()) };
    if block.pes & !allocated != 0 {
        let (first, now) = (mask_text(*allocated), mask_text(block.pes));
        return Err(illegal(format_args!(
            "s{id} was allocated with mask={first}, which mask={now} may not widen"
        )));
    }
    if (tile.shape, tile.bytes.len()) != (shape, capacity) {
        let (old, new) = (described(tile.shape, tile.bytes.len()), described(shape, capacity));
        return Err(illegal(format_args!("s{id} is {old}, and cannot become {new}")));
    }
    Ok(())
}

/// `AtomicUpdateSharedTileWithPublication`.
fn updated(block: &Block, operand: &SharedOperand, new: &Tile, publish: bool) -> SharedTile {
    let pes = block.pes;
    match &operand.current {
        None => {
            let tile = merged(unwritten(new.shape, new.bytes.len()), new, block.quarters);
            SharedTile { tile, allocated: pes, initialized: pes, published: publish }
        }
        Some(old) => SharedTile {
            tile: merged(Tile::clone(&old.tile), new, block.quarters),
            allocated: old.allocated,
            initialized: old.initialized | pes,
            published: old.published || publish,
        },
    }
}

pub fn load(block: &Block) -> Result<Outcome, Stop> {
    let operand = operand(block, true)?;
    let dtype = block.dtype;
    block.expect_tiles(0, 0)?;
    forbid_padding(block)?;
    let region = fresh_region(block)?;
    let capacity = operand.capacity.unwrap_or(0);
    let shape = block.fit(capacity, dtype, region, block.result_layout(dtype)).map_err(illegal)?;
    check_update(block, operand, shape)?;
    let homes = Homes::new(block, region, shape, capacity)?;
    let mut outcome = Outcome::default();
    let valid = match homes.is_one() {
        true => homes.first().load(block, &mut outcome.loads),
        false => homes.first().load_each(block, &mut outcome.loads, |row, col| homes.of(row, col)),
    };
    let tile = Pad::Null.surround(shape, capacity, valid?);
    Ok(Outcome { shared: Some(updated(block, operand, &tile, true)), ..outcome })
}

/// The shared source, with the header's region and its shape. One that was never written reads as
/// don't-cares: `capacity` bytes of them, or as few as hold the region.
fn source(block: &Block, capacity: Option<usize>) -> Result<(Arc<Tile>, Region, Shape), Stop> {
    let SharedOperand { id, current, .. } = operand(block, false)?;
    let dtype = block.dtype;
    let layout = block.result_layout(block.dtype);
    let Some(SharedTile { tile, .. }) = current else {
        let region = fresh_region(block)?;
        let fit = |capacity| block.fit(capacity, dtype, region, layout);
        let least = || SIZE_BITS.map(|bits| 1 << bits).find(|&size| fit(size).is_ok());
        let capacity = capacity.or_else(least).unwrap_or(1 << SIZE_BITS.end());
        let shape = fit(capacity).map_err(illegal)?;
        return Ok((Arc::new(unwritten(shape, capacity)), region, shape));
    };
    let region = block.region_or(tile.shape.into())?;
    let shape = corner(&format!("s{id}"), tile.shape, region)?;
    let needed = Shape { dtype, layout, cols: region.cols, ..shape };
    let length = tile.bytes.len();
    let capacity = capacity.unwrap_or(length);
    if (needed, capacity) != (shape, length) {
        let (found, needed) = (described(tile.shape, length), described(needed, capacity));
        return Err(illegal(format_args!("s{id} is {found}, and the block reads {needed}")));
    }
    Ok((tile.clone(), region, shape))
}

fn expect_all_pes(block: &Block) -> Result<(), Stop> {
    match block.pes {
        ALL_PES => Ok(()),
        pes => Err(illegal(format_args!("it needs mask=1111, not mask={}", mask_text(pes)))),
    }
}

/// TSTORE from a shared tile.
pub fn store_whole(block: &Block) -> Result<Outcome, Stop> {
    expect_all_pes(block)?;
    store(block)
}

/// TSTORE.SPART.
pub fn store(block: &Block) -> Result<Outcome, Stop> {
    block.expect_tiles(0, 0)?;
    forbid_padding(block)?;
    let (tile, region, shape) = source(block, None)?;
    let homes = Homes::new(block, region, shape, tile.bytes.len())?;
    let matrix = homes.first();
    let valid = View { name: "", shape, tile: &tile }.packed();
    let stores = match homes.is_one() {
        true => matrix.store(block, &valid),
        false => matrix.store_each(block, &valid, |row, col| homes.of(row, col)),
    };
    Ok(Outcome { stores: stores?, grid: Some(matrix.grid()), ..Outcome::default() })
}

fn to_shared(block: &Block, publish: bool) -> Result<Outcome, Stop> {
    let operand = operand(block, true)?;
    let View { name, shape, tile } = block.source(0)?;
    let (found, needed) = (tile.bytes.len(), operand.capacity.unwrap_or(0));
    if shape.predicate {
        return Err(illegal(format_args!("{name} is a predicate, which cannot be shared")));
    }
    if found != needed {
        return Err(illegal(format_args!(
            "{name} has {found} bytes, and s{} {needed}",
            operand.id
        )));
    }
    check_update(block, operand, shape)?;
    let shared = Some(updated(block, operand, tile, publish));
    Ok(Outcome { shared, lanewise: 1, ..Outcome::default() })
}

pub fn insert(block: &Block) -> Result<Outcome, Stop> {
    to_shared(block, false)
}

pub fn publish(block: &Block) -> Result<Outcome, Stop> {
    to_shared(block, true)
}

pub fn extract(block: &Block) -> Result<Outcome, Stop> {
    let capacity = block.destinations[0].capacity;
    let (tile, _, shape) = source(block, Some(capacity))?;
    let tile = merged(unwritten(shape, capacity), &tile, block.pes);
    Ok(Outcome { incomplete: block.pes != ALL_PES, ..Outcome::of(tile) })
}

pub fn broadcast(block: &Block) -> Result<Outcome, Stop> {
    expect_all_pes(block)?;
    let SharedOperand { id, current, .. } = operand(block, false)?;
    match current {
        Some(SharedTile { allocated: ALL_PES, published: true, .. }) => extract(block),
        Some(SharedTile { allocated: ALL_PES, .. }) => {
            Err(illegal(format_args!("s{id} has not been published")))
        }
        _ => {
            let pes = mask_text(current.as_ref().map_or(0, |shared| shared.allocated));
            Err(illegal(format_args!("s{id} must be written by all four PEs, not mask={pes}")))
        }
    }
}
