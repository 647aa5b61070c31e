//! The one comparer, ledger and judge, which the hooks, the offline check and the trace diff share.
//! It knows no model: expected effects come from the caller.

mod compare;
mod counts;
mod describe;
mod image;
mod judge;
mod lane_finding;
mod ledger;
mod leeway;
mod mismatch;
mod overlay;
mod tolerance;
mod waiver;
mod window;
mod worst_sum;

pub use compare::{
    Comparison, Detail, Difference, Rules, compare, image, pair_regs, reported_part,
};
pub use counts::{Counts, Effect, Observed, Tally};
pub use describe::describe;
pub use image::{Cell, Image, State};
pub use judge::Judge;
pub use lane_finding::LaneFinding;
pub use ledger::{Entry, EntryId, Ledger};
pub use leeway::Adjusted;
pub use mismatch::{
    Cause, Element, ElementWriter, Finding, Kind, Line, Mismatch, OperationInfo, Problem, Shown,
    Site,
};
pub use overlay::{Byte, overlay, wrong_bytes};
pub use tolerance::{Allowance, BoundUse, Bounds};
pub use waiver::{Waiver, WaiverUse, Waivers};
pub use window::{Moment, Window};
pub use worst_sum::WorstSum;
