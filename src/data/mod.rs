//! Values that the model and the DUT both hold: bits, bytes, tiles, memory, and the record of what
//! one instruction did.

mod bits;
pub mod memory;
mod ranges;
pub mod record;
mod spans;
pub mod status;
pub mod tile;

pub use bits::{Bits, upwards};
pub use ranges::Ranges;
pub use spans::{ByteRun, Spans, all_zero};
