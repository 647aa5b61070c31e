//! Seeded programs aimed at numeric corners, and the coverage that they reach.
//!
//! One list of [`Case`]s serves both: `gen` draws from it, and a hole is a part of it that no run
//! reached.

mod aim;
mod case;
mod coverage;
mod draft;
mod generate;
mod holes;
mod lane;
mod tiles;
mod vector;

pub use case::{Case, Limits, cases};
pub use coverage::{Coverage, Hits};
pub use generate::{Request, Stimulus, generate, generate_cases};
pub use holes::{Hole, Holes};
pub use lane::Corner;
