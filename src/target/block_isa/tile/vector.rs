//! The tiles of a vector block, which are bound, released and pushed as those of any tile block.

use std::sync::Arc;

use super::driver::{destination_names, hands, released};
use super::unit::{Local, Slot};
use super::{Hand, Header, Profile, Source, Unit};
use crate::data::record::{Effects, TileWrite};
use crate::data::tile::Tile;
use crate::isa::Revision;
use crate::settings::{Settings, StrayAttributes};
use crate::target::block_isa::{FaultKind, Stop};

pub struct VectorOperands {
    /// LB0 to LB2. Each is 1 unless it is set.
    pub bounds: [u64; 3],
    pub sources: Vec<Source>,
    /// The size in bytes of each result.
    pub results: Vec<usize>,
}

impl Unit {
    pub fn vector_operands(
        &self,
        header: &Header,
        settings: &Settings,
    ) -> Result<VectorOperands, Stop> {
        let sources = header.sources().map(|field| self.source(field.selector, 0));
        let sources = sources.collect::<Result<_, _>>()?;
        header.check_last()?;
        if header.attributes.is_some()
            && settings.linx_tiles.stray_attributes == StrayAttributes::Fault
        {
            return Err(super::illegal("it takes no B.DATR (setting stray_attributes)"));
        }
        if hands(header).any(|hand| hand == Hand::Acc) {
            return Err(FaultKind::IllegalInstruction.because("only matrix operations write ACC"));
        }
        self.check_capacity(header, (Profile::of(Revision::Linx056).capacity)(settings), 1, 0)?;
        let destinations = header.bindings.iter().filter_map(|binding| binding.destination);
        Ok(VectorOperands {
            bounds: header.dims.map(|dim| dim.unwrap_or(1).into()),
            sources,
            results: destinations.map(|destination| destination.capacity).collect(),
        })
    }

    /// Releases the sources of the block called `name`, and pushes its results.
    pub fn publish_vector(
        &mut self,
        name: &'static str,
        header: &Header,
        tiles: Vec<Arc<Tile>>,
        effects: &mut Effects,
    ) {
        released(header).for_each(|selector| self.set_slot(selector, Slot::Released(name)));
        for ((hand, name), tile) in hands(header).zip(destination_names(header)).zip(tiles) {
            effects.tiles.push(TileWrite::Whole { name: name.into(), tile: tile.clone() });
            self.push(hand, Local { tile, copies: None, pes: None, complete: true });
        }
    }
}
