//! The one comparer, which the hooks, the offline check and the trace diff share. It runs no model.

mod compare;
mod counts;
mod describe;
mod image;
mod mismatch;
mod overlay;
mod tolerance;
mod waiver;

pub use compare::{Comparison, Detail, Difference, Rules, compare, image, pair_regs};
pub use counts::{Counts, Effect, Observed, Tally};
pub use describe::describe;
pub use image::{Cell, Image, State};
pub use mismatch::{
    Cause, Element, Finding, Kind, Line, Mismatch, OperationInfo, Problem, Shown, Site,
};
pub use overlay::{Byte, overlay};
pub use waiver::{Waiver, WaiverUse, Waivers};
