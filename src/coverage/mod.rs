//! Which cases and numeric corners a run reached, and operands that reach them.

pub mod aim;
mod case;
mod edges;
mod hits;
pub mod lane;
mod limits;

pub use case::Case;
pub use hits::{Coverage, Hits};
pub use lane::Corner;
pub use limits::{Limits, Mode, Pattern};
