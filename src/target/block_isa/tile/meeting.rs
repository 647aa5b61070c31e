//! Blocks that read other PEs' tiles, while each PE is a stream of its own.
//!
//! A PE writes only its own local tiles and its own quarter of a shared tile. GMOV, a matrix
//! operation with a shared source, and a move from a shared tile read those of others, and the
//! contracts make each a rendezvous. There every PE offers its operands, and waits for the others'.

use std::sync::Arc;

use super::driver::Context;
use super::memory::Transfer;
use super::pes::joined;
use super::unit::{Slot, charge, local_name};
use super::{ALL_PES, Entry, Family, Header, SharedTile, Unit, illegal};
use crate::Error;
use crate::data::record::Offer;
use crate::data::tile::Tile;
use crate::target::block_isa::Stop;

impl Unit {
    /// This PE's operands of a block at which it meets others.
    pub(super) fn offers(&self, header: &Header, context: &Context) -> Vec<Offer> {
        let pe = context.stream.unwrap_or(0);
        let local = header.sources().filter(|_| header.shared.is_empty()).filter_map(|field| {
            let tile = &self.local(field.selector).ok()?.tile;
            Some(Offer::new(pe, local_name(field.selector).into(), tile))
        });
        let shared = header.shared.iter().filter_map(|binding| {
            Some(Offer::new(pe, format!("s{}", binding.id), &self.shared.get(&binding.id)?.tile))
        });
        local.chain(shared).collect()
    }

    /// Keeps the names of tiles in step with those of the other PEs, for a block that has only them.
    pub(super) fn sit_out(&mut self, entry: &Entry, header: &Header) {
        let pes = header.pes.unwrap_or(ALL_PES);
        for destination in header.bindings.iter().filter_map(|binding| binding.destination) {
            self.push_slot(destination.hand, Slot::Elsewhere(charge(destination.capacity, pes)));
        }
        let publishes = matches!(
            entry.family,
            Family::Memory(Transfer::Load | Transfer::ToShared { publishes: true })
        );
        for binding in header.shared.iter().filter(|_| publishes) {
            if let Some(shared) = Arc::make_mut(&mut self.shared).get_mut(&binding.id) {
                shared.published = true;
            }
        }
    }
}

impl Context<'_> {
    /// The PEs that meet at a block, if this one is among them and not alone.
    pub(super) fn partners(&self, entry: &Entry, header: &Header) -> Option<u8> {
        let pe = self.stream.filter(|_| header.pes != Some(0))?;
        let wanted = match entry.family {
            Family::Memory(Transfer::CopyFromPeer) => ALL_PES,
            Family::Matrix(_) if !header.shared.is_empty() => ALL_PES,
            Family::Memory(Transfer::FromShared { .. }) => header.pes?,
            _ => return None,
        };
        let pes = wanted & !(ALL_PES << self.settings.pto_tiles.streams.count());
        (pes >> pe & 1 == 1 && pes != 1 << pe).then_some(pes)
    }

    pub(super) fn offers(&self) -> Option<&[Offer]> {
        self.given?.offers.as_deref()
    }

    /// The source that the peer of a GMOV has offered.
    pub(super) fn tile_of_peer(&self, peer: usize) -> Result<Arc<Tile>, Stop> {
        let streams = self.settings.pto_tiles.streams.count();
        if peer >= streams {
            let what = format_args!("a GMOV from PE {peer}, which streams={streams} leaves out");
            return Err(Error::unmodelled(what).into());
        }
        let offer = self.offers().into_iter().flatten().find(|it| usize::from(it.pe) == peer);
        offer.map(Offer::tile).ok_or_else(|| illegal(format_args!("PE {peer} has no source")))
    }

    /// Shared tile `id` with the quarters that the other PEs have offered.
    pub(super) fn with_offers(&self, id: u8, own: Option<&SharedTile>) -> Option<SharedTile> {
        let name = format!("s{id}");
        let offers = self.offers().into_iter().flatten().filter(|offer| offer.name == name);
        let tiles: Vec<_> = offers.map(|offer| (usize::from(offer.pe), offer.tile())).collect();
        let mut shared = own.cloned().or_else(|| {
            let pes = tiles.iter().fold(0, |pes, (pe, _)| pes | 1 << pe);
            let tile = tiles.first()?.1.clone();
            Some(SharedTile { tile, allocated: pes, initialized: pes, published: false })
        })?;
        shared.tile = joined(&shared.tile, tiles.iter().map(|(pe, tile)| (*pe, tile)));
        Some(shared)
    }
}
