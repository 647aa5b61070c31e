//! The PTO and LinxISA machine.

mod fault;
pub mod tile;

pub use fault::{Fault, FaultKind, Stop};

crate::group! {
    /// The open points of scalar and block execution.
    pub struct CoreChoices {}
}
