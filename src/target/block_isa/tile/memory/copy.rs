//! From one local tile to another: TMOV and GMOV.

use std::sync::Arc;

use super::{carrier, finish, in_elements};
use crate::data::tile::{Layout, Shape, Tile};
use crate::num::DType;
use crate::target::block_isa::Stop;
use crate::target::block_isa::tile::{ALL_PES, Block, Outcome, Source, illegal, mask_text};

/// PTO's TMOV, which keeps everything, padding included. Its Layout only names the source's.
pub fn copy(block: &Block) -> Result<Outcome, Stop> {
    let Source { name, tile, complete, .. } = &block.sources[0];
    let region = block.region_or(tile.shape.into())?;
    let layout = block.result_layout(block.dtype);
    block.shape(0, block.dtype, region, layout)?;
    let (found, needed) = (tile.bytes.len(), block.destinations[0].capacity);
    if found != needed {
        return Err(illegal(format_args!(
            "{name} has {found} bytes, and the destination would have {needed}"
        )));
    }
    // A tile that lacks some quarters may be copied, though nothing else may read it.
    let sources = vec![Source { complete: true, ..block.sources[0].clone() }];
    Block { sources, ..block.clone() }.read_in(0, block.dtype, region, layout)?;
    Ok(Outcome { lanewise: 1, incomplete: !complete, ..Outcome::of(tile.clone()) })
}

/// GMOV. The driver has put the peer's copy of the source in place of this PE's.
pub fn from_peer(block: &Block) -> Result<Outcome, Stop> {
    block.forbid_dims_from(0)?;
    let name = block.source(0)?.name;
    let pes = block.sources[0].pes;
    if pes != ALL_PES {
        let mask = mask_text(pes);
        return Err(illegal(format_args!("{name} has mask={mask}, and all four PEs must hold it")));
    }
    for pe in 0..4 {
        if let peer @ 4.. = block.known_scalar_of(pe, 0)? {
            return Err(illegal(format_args!("PE {pe} names peer {peer}, and the PEs are 0 to 3")));
        }
    }
    copy(block)
}

/// LinxISA's TMOV, which moves each element from one layout to another.
pub fn convert(block: &Block) -> Result<Outcome, Stop> {
    if !block.attributes.present && block.dims == [None; 3] {
        return Ok(Outcome::of(resized(&block.sources[0].tile, block.destinations[0].capacity)));
    }
    let dtype = carrier(block);
    let region = block.region()?;
    let from = (block.profile.layout)(block.attributes.conversion.from, dtype);
    let view = block.read_in(0, dtype, region, from)?;
    let shape = block.shape(0, dtype, region, block.result_layout(dtype))?;
    Ok(Outcome {
        lanewise: (dtype == block.dtype).into(),
        views: vec![in_elements(block, view.shape)],
        ..Outcome::of(finish(block, 0, shape, view.packed()))
    })
}

/// The compiler's register copy: as many of the bytes as fit, unchanged.
fn resized(tile: &Arc<Tile>, capacity: usize) -> Arc<Tile> {
    if tile.bytes.len() == capacity {
        return tile.clone();
    }
    let Tile { mut shape, mut bytes, mut unknown } = Tile::clone(tile);
    if capacity > bytes.len() || !unknown.is_empty() {
        unknown.resize(bytes.len(), 0);
        unknown.resize(capacity, 0xff);
    }
    bytes.resize(capacity, 0);
    if shape.check(capacity).is_err() {
        shape = Shape::holding(DType::U8, Layout::RowMajor, 1, capacity as u32);
    }
    Arc::new(Tile { shape, bytes, unknown })
}
