//! Tile operations of the bench's own. The header is read as usual and gives the results their
//! shapes, and an answer gives them their data.

use std::sync::Arc;

use super::memory::Transfer;
use super::{Block, Entry, Family, Fields, Outcome, Packed, Pad, Region};
use crate::Error;
use crate::data::all_zero;
use crate::data::record::{Effects, Origin, TileWrite};
use crate::data::tile::Tile;
use crate::num::DType;
use crate::target::block_isa::Stop;

/// The entry of an operation that is like no standard one. It takes any header, and its family is
/// never asked.
pub(super) static FREE_FORM: Entry = Entry::new("own", Family::Memory(Transfer::Copy))
    .scalars(3)
    .fixed_point()
    .optional_type()
    .takes(Fields::all());

/// Results of zeros, shaped as those of a lane operation would be.
pub(super) fn blank(block: &Block) -> Result<Outcome, Stop> {
    // Code 0 is FP64, but it is also what an unused field holds.
    let dtype = block.attributes.dtype.filter(|&given| given != DType::Fp64).unwrap_or(block.dtype);
    let tile = |index: usize| {
        let capacity = block.destinations[index].capacity;
        let cols = block.dims[0].unwrap_or(8 * capacity as u32 / dtype.bits());
        let region = block.region_or(match block.sources.first() {
            Some(source) if block.dims == [None; 3] => source.tile.shape.into(),
            _ => Region { valid_rows: 1, valid_cols: cols, cols },
        })?;
        let shape = block.fit(capacity, dtype, region, block.result_layout(dtype));
        let shape = shape.map_err(|rule| {
            Error::unmodelled(format_args!(
                "a result that LB0 to LB2 do not describe ({rule}); declare the operation like a \
                 standard one that has its shapes"
            ))
        })?;
        Ok(block.finish(index, shape, Packed::zeros(dtype.bits(), region.count())))
    };
    let tiles = (0..block.destinations.len()).map(tile).collect::<Result<_, Stop>>()?;
    Ok(Outcome { tiles, ..Outcome::default() })
}

/// The bits of a tile that lie outside its valid region: none if it is empty.
fn padding(Tile { shape, bytes, .. }: &Tile) -> Vec<u8> {
    let valid = Packed::zeros(shape.element_bits(), Region::from(*shape).count());
    Arc::unwrap_or_clone(Pad::Null.surround(*shape, bytes.len(), valid)).unknown
}

/// Replaces the results in `outcome` with those of an answer. The padding stays.
pub(super) fn answer(outcome: &mut Outcome, origin: Origin, given: &Effects) -> Result<(), Stop> {
    if origin == Origin::Bench && given.tiles.len() > outcome.tiles.len() {
        let last = given.tiles.len() - 1;
        let count = outcome.tiles.len();
        let rule =
            format_args!("the answer has destination tile {last}, and the block has {count}");
        return Err(Error::usage(rule).into());
    }
    for (output, tile) in outcome.tiles.iter_mut().enumerate() {
        let filled = fill(Arc::make_mut(tile), origin, given.tiles.get(output));
        filled.map_err(|error| error.at(format_args!("destination tile {output}")))?;
    }
    outcome.flags = given.flags.unwrap_or_default();
    outcome.loads = given.loads.clone();
    outcome.stores = given.stores.clone();
    Ok(())
}

/// What a DUT leaves out or puts beyond the tile is no error here: comparing finds it.
fn fill(tile: &mut Tile, origin: Origin, given: Option<&TileWrite>) -> crate::Result<()> {
    let mut padding = padding(tile);
    padding.resize(tile.bytes.len(), 0);
    tile.unknown.resize(tile.bytes.len(), 0);
    let mut lacking: Vec<_> = padding.iter().map(|&mask| mask != 0xff).collect();
    for run in given.into_iter().flat_map(TileWrite::runs) {
        let range = match tile.range(run.at, run.bytes.len()) {
            Err(_) if origin == Origin::Dut => continue,
            range => range?,
        };
        for (index, offset) in range.enumerate() {
            let kept = padding[offset];
            tile.bytes[offset] = tile.bytes[offset] & kept | run.bytes[index] & !kept;
            if origin == Origin::Bench {
                let unknown = run.unknown.get(index).unwrap_or(&0);
                tile.unknown[offset] = tile.unknown[offset] & kept | unknown & !kept;
            }
            lacking[offset] = false;
        }
    }
    if all_zero(&tile.unknown) {
        tile.unknown.clear();
    }
    match lacking.iter().position(|&is_lacking| is_lacking && origin == Origin::Bench) {
        Some(offset) => Err(Error::usage(format_args!("the answer leaves out byte {offset}"))),
        None => Ok(()),
    }
}

/// Results of don't-cares, for a PE that the bench does not report and so does not answer for.
pub(super) fn forget(outcome: &mut Outcome) {
    for tile in outcome.tiles.iter_mut().map(Arc::make_mut) {
        tile.unknown = vec![0xff; tile.bytes.len()];
    }
    *outcome = Outcome { tiles: std::mem::take(&mut outcome.tiles), ..Outcome::default() };
}
