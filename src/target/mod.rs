//! The targets: their machines behind one trait, and the two ways to drive one.

pub mod block_isa;
pub mod c220;
pub mod ending;
mod lane_function;
mod machine;
mod meeting;
mod model;
mod notation;
mod own;
mod runner;
mod system;
pub mod unit;

pub use lane_function::{LaneFunction, OperandUse};
pub use machine::Machine;
pub use meeting::Meetings;
pub use model::{Input, Model, take_block};
pub use notation::machine;
pub use own::Declarations;
pub use runner::{End, Runner};
pub use system::System;
