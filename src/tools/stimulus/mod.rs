//! Seeded programs aimed at numeric corners, and the coverage that they reach.
//!
//! One list of [`Case`]s serves both: `gen` draws from it, and a hole is a part of it that no run
//! reached.

mod case;
mod draft;
mod generate;
mod holes;
#[cfg(test)]
mod tests;
mod tiles;
mod vector;

pub use case::{Limits, cases, yes_or_no};
pub use generate::{Request, Stimulus, generate};
pub use holes::Holes;
use tilecosim::coverage::{Case, Corner, Coverage, aim, lane};
