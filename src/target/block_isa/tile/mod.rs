//! Tile blocks: one driver, one catalogue, and a module for each family of operations.
//!
//! The driver turns a header into a [`Block`] and checks it against the operation's [`Entry`].
//! The entry's family computes an [`Outcome`] without changing anything, and publishing it cannot
//! fail. So a fault leaves nothing half written, and a destination may replace a source.

mod attributes;
mod backdoor;
mod block;
pub mod catalogue;
mod command;
mod datr;
mod driver;
pub mod header;
pub mod map;
mod meeting;
pub mod memory;
mod outcome;
mod own;
mod pad;
mod pes;
pub mod product;
mod profile;
pub mod rearrange;
pub mod reduce;
pub mod special;
mod unit;
mod vector;
mod view;

use std::fmt::Display;

use super::{FaultKind, Stop};
use crate::Error;
pub use attributes::{Attributes, Comparison, Fields, FixedPoint, Pad};
pub use block::{ALL_PES, Block, Destination, Hand, Region, SharedOperand, SharedTile, Source};
pub use catalogue::{Catalogue, Entry, Family, Request, Resolved};
pub use datr::Datr;
pub use driver::Context;
pub use header::Header;
pub use outcome::{ALL_FLAGS, Outcome};
pub use profile::Profile;
pub use unit::Unit;
pub use view::{Packed, View};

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

/// A set of PEs as the specification writes it, with PE 0 first.
pub fn mask_text(pes: u8) -> String {
    format!("{:04b}", pes.reverse_bits() >> 4)
}
