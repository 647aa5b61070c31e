//! Which cases and numeric corners a run reached, and operands that reach them.

pub mod aim;
mod case;
mod hits;
pub mod lane;

pub use case::Case;
pub use hits::{Coverage, Hits};
pub use lane::Corner;
