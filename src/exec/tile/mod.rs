//! Tile blocks: one driver, and a table of operations for each family.
//!
//! The driver resolves a header into a [`Block`] and checks what the operation's [`Row`] states.
//! The row's function computes an [`Outcome`] without changing anything, and publishing it cannot
//! fail. So a fault leaves nothing half written, and a destination may replace a source.

mod attributes;
mod block;
pub mod map;
pub mod memory;
mod outcome;
mod pad;
pub mod product;
mod profile;
pub mod rearrange;
pub mod reduce;
pub mod row;
pub mod special;
mod view;

use std::fmt::Display;

use super::{FaultKind, Stop};
use crate::Error;
pub use attributes::{Attributes, Comparison, Fields, FixedPoint, Pad};
pub use block::{ALL_PES, Block, Destination, Hand, Region, SharedOperand, SharedTile, Source};
pub use outcome::{ALL_FLAGS, Outcome};
pub use profile::Profile;
pub use row::Row;
pub use view::{Packed, View, check_encoding};

/// `Fault_TileLegality`, for breaking `rule`.
#[cold]
pub fn illegal(rule: impl Display) -> Stop {
    FaultKind::TileLegality.because(rule)
}

/// The error for a don't-care that decides an address, a shape or whether the block faults.
#[cold]
pub fn depends_on_unknown(what: impl Display) -> Stop {
    Error::unmodelled(format_args!("{what} steers the block, and has don't-care bits")).into()
}

crate::group! {
    /// The open points of tile blocks.
    pub struct TileChoices {}
}

crate::group! {
    /// The open points of LinxISA's tile blocks.
    pub struct LinxTileChoices {}
}
