//! Tile blocks for PTO and LinxISA.

mod cases;

pub use cases::{cases, is_product};
