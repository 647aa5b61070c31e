//! The tile registers: four hands, the shared tiles and ACC.
//!
//! A hand holds the 16 newest results sent to it, and a 17th frees the oldest. A copy of the unit
//! shares everything with the original until one of them writes.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use once_cell::sync::Lazy;

use super::{Hand, SharedTile, Source, illegal};
use crate::data::record::PE_COUNT;
use crate::data::tile::Tile;
use crate::target::block_isa::Stop;

/// How many tiles a hand holds.
pub(super) const DEPTH: usize = 16;

/// A live local tile.
#[derive(Clone, Debug)]
pub(super) struct Local {
    /// The copy of the first PE that holds it, which a PE that holds none reads too.
    pub tile: Arc<Tile>,
    /// The copy that each PE reads, unless all read `tile`.
    pub copies: Option<Arc<[Arc<Tile>; PE_COUNT]>>,
    /// The PEs that hold it. A tile from the backdoor has none named: all read its one copy.
    pub pes: Option<u8>,
    pub complete: bool,
}

impl Local {
    pub fn copy_of(&self, pe: usize) -> &Arc<Tile> {
        self.copies.as_ref().map_or(&self.tile, |copies| &copies[pe])
    }

    /// Gives one PE a copy of its own, and leaves those of the others as they are.
    pub fn set_copy(&mut self, pe: usize, tile: Arc<Tile>) {
        let mut copies: [_; PE_COUNT] = std::array::from_fn(|pe| self.copy_of(pe).clone());
        let holders = self.pes.unwrap_or(super::ALL_PES);
        if pe == holders.trailing_zeros() as usize {
            self.tile = tile.clone();
            super::pes::members(!holders).for_each(|other| copies[other] = tile.clone());
        }
        copies[pe] = tile;
        let is_split = copies.iter().any(|copy| !Arc::ptr_eq(copy, &self.tile));
        self.copies = is_split.then(|| Arc::new(copies));
    }
}

#[derive(Clone, Debug)]
pub(super) enum Slot {
    Empty,
    Live(Local),
    /// The operation that read it without `.reuse`. It keeps its place, so nothing is renumbered.
    Released(&'static str),
    /// Only PEs of other streams hold it, and it counts this many bytes against the limit.
    Elsewhere(u64),
}

/// All tile state.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// Each has its newest tile first.
    pub(super) hands: [Arc<VecDeque<Slot>>; 4],
    pub(super) shared: Arc<BTreeMap<u8, SharedTile>>,
    pub(super) acc: Option<Arc<Tile>>,
}

/// The name, such as `t#1`, of a source field of B.IOT.
pub(super) fn local_name(selector: u8) -> &'static str {
    static NAMES: Lazy<Vec<String>> = Lazy::new(|| {
        let name = |index| format!("{}#{}", Hand::ALL[index / DEPTH], index % DEPTH + 1);
        (0..4 * DEPTH).map(name).collect()
    });
    &NAMES[usize::from(selector)]
}

/// A source field's hand and its distance from the newest tile.
pub(super) fn place(selector: u8) -> (usize, usize) {
    (usize::from(selector) / DEPTH, usize::from(selector) % DEPTH)
}

/// What a tile of `capacity` bytes on each of `pes` counts against the limit.
pub(super) fn charge(capacity: usize, pes: u8) -> u64 {
    capacity as u64 * u64::from(pes.count_ones())
}

impl Unit {
    /// The live tile that a source field names, or why there is none.
    pub(super) fn local(&self, selector: u8) -> Result<&Local, String> {
        let (hand, distance) = place(selector);
        let name = local_name(selector);
        match self.hands[hand].get(distance) {
            Some(Slot::Live(local)) => Ok(local),
            Some(Slot::Released(reader)) => {
                Err(format!("{name} was released by a {reader} that read it without .reuse"))
            }
            Some(Slot::Elsewhere(_)) => Err(format!("{name} is held by other PEs only")),
            Some(Slot::Empty) => Err(format!("{name} has not been written")),
            None => Err(format!(
                "{name} has not been written: hand {} has received {} tiles",
                Hand::ALL[hand],
                self.hands[hand].len()
            )),
        }
    }

    /// A source as one PE reads it.
    pub(super) fn source(&self, selector: u8, pe: usize) -> Result<Source, Stop> {
        let local = self.local(selector).map_err(illegal)?;
        Ok(Source {
            name: local_name(selector),
            tile: local.copy_of(pe).clone(),
            pes: local.pes.unwrap_or(super::ALL_PES),
            complete: local.complete,
        })
    }

    /// Overwrites a place in a hand, which grows to reach it.
    pub(super) fn set_slot(&mut self, selector: u8, slot: Slot) {
        let (hand, distance) = place(selector);
        let hand = Arc::make_mut(&mut self.hands[hand]);
        hand.resize(hand.len().max(distance + 1), Slot::Empty);
        hand[distance] = slot;
    }

    /// Makes `local` the newest tile of `hand`, or makes it ACC.
    pub(super) fn push(&mut self, hand: Hand, local: Local) {
        match hand {
            Hand::Acc => self.acc = Some(local.tile),
            _ => self.push_slot(hand, Slot::Live(local)),
        }
    }

    pub(super) fn push_slot(&mut self, hand: Hand, slot: Slot) {
        if let Some(hand) = self.hands.get_mut(hand as usize).map(Arc::make_mut) {
            hand.truncate(DEPTH - 1);
            hand.push_front(slot);
        }
    }

    /// The bytes that stay in use once each hand has received `pushes` more tiles, and the local
    /// tiles whose bits are set in `released` are gone.
    pub(super) fn bytes_kept(&self, pushes: [usize; 4], released: u64) -> u64 {
        let mut bytes = 0;
        for (hand, slots) in self.hands.iter().enumerate() {
            let kept = slots.iter().take(DEPTH.saturating_sub(pushes[hand]));
            for (distance, slot) in kept.enumerate() {
                if let Slot::Live(Local { tile, pes, .. }) = slot
                    && released >> (hand * DEPTH + distance) & 1 == 0
                {
                    bytes += charge(tile.bytes.len(), pes.unwrap_or(1));
                } else if let Slot::Elsewhere(charged) = slot {
                    bytes += charged;
                }
            }
        }
        let shared = self.shared.values().map(|it| charge(it.tile.bytes.len(), it.allocated));
        bytes + shared.sum::<u64>()
    }
}
