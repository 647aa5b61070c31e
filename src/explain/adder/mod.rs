//! Finds the adder that gives a DUT's sums.
//!
//! The adder's settings all act on every sum, so they cannot be sought a few at a time as the
//! others are. Instead each design meets the sums one by one, and most are gone after the first.

pub(super) mod cause;
mod design;
mod probes;
mod sample;
mod sieve;

pub use cause::results_of_sums;
pub use design::{Design, Dimension};
pub use probes::{LONGEST_PROBE, probes, probes_between};
pub(super) use sample::Sample;
pub use sieve::{Effort, Fitted, Seen, fit};
