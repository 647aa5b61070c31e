//! The tile registers: four hands, the shared tiles and ACC.
//!
//! A hand holds the 16 newest results sent to it, and a 17th frees the oldest. A copy of the unit
//! shares everything with the original until one of them writes.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use once_cell::sync::Lazy;

use super::{Hand, SharedTile, Source, illegal};
use crate::data::tile::Tile;
use crate::target::block_isa::Stop;

/// How many tiles a hand holds.
pub(super) const DEPTH: usize = 16;

/// A live local tile.
#[derive(Clone, Debug)]
pub(super) struct Local {
    pub tile: Arc<Tile>,
    /// The PEs that hold it. A tile from the backdoor has none named: all read its one copy.
    pub pes: Option<u8>,
    pub complete: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Slot {
    Empty,
    Live(Local),
    /// The operation that read it without `.reuse`. It keeps its place, so nothing is renumbered.
    Released(&'static str),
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
        let ((hand, distance), name) = (place(selector), local_name(selector));
        match self.hands[hand].get(distance) {
            Some(Slot::Live(local)) => Ok(local),
            Some(Slot::Released(reader)) => {
                Err(format!("{name} was released by a {reader} that read it without .reuse"))
            }
            Some(Slot::Empty) => Err(format!("{name} has not been written")),
            None => Err(format!(
                "{name} has not been written: hand {} has received {} tiles",
                Hand::ALL[hand],
                self.hands[hand].len()
            )),
        }
    }

    pub(super) fn source(&self, selector: u8) -> Result<Source, Stop> {
        let Local { tile, pes, complete } = self.local(selector).map_err(illegal)?.clone();
        let pes = pes.unwrap_or(super::ALL_PES);
        Ok(Source { name: local_name(selector), tile, pes, complete })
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
        let Some(hand) = self.hands.get_mut(hand as usize) else {
            self.acc = Some(local.tile);
            return;
        };
        let hand = Arc::make_mut(hand);
        hand.truncate(DEPTH - 1);
        hand.push_front(Slot::Live(local));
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
                }
            }
        }
        let shared = self.shared.values().map(|it| charge(it.tile.bytes.len(), it.allocated));
        bytes + shared.sum::<u64>()
    }
}
