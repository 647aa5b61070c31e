//! What an operation computed, before the driver publishes it.

use std::sync::Arc;

use super::SharedTile;
use crate::data::record::Grid;
use crate::data::tile::{Shape, Tile};
use crate::data::{Bits, Spans};
use crate::num::Sums;

/// All five flags.
pub const ALL_FLAGS: u64 = 0x1f;

/// The results of a block.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// One tile for each of [`Block::destinations`](super::Block::destinations), in order.
    pub tiles: Vec<Arc<Tile>>,
    /// The flags raised, and those that an unknown operand could have raised.
    pub flags: Bits,
    /// Bit n is set if element (r, c) of source n feeds result (r, c).
    pub lanewise: u8,
    /// The shapes under which it read its sources, for reports. Any left out are their own.
    pub views: Vec<Shape>,
    /// The float sums in the first tile, if the block [keeps them](super::Block::keeps_sums).
    pub sums: Option<Sums>,
    /// It read ACC, which is then listed among its operands.
    pub reads_acc: bool,
    /// ACC is released, unless it is also a destination.
    pub releases_acc: bool,
    /// The first tile lacks some PEs' quarters, so that nothing may compute from it.
    pub incomplete: bool,
    /// The new state of the shared destination.
    pub shared: Option<SharedTile>,
    pub loads: Spans,
    pub stores: Spans,
    /// The matrix that `stores` holds.
    pub grid: Option<Grid>,
}

impl Outcome {
    /// One destination, and nothing else.
    pub fn of(tile: Arc<Tile>) -> Self {
        Self { tiles: vec![tile], ..Self::default() }
    }
}
