//! The PTO and LinxISA machine.

pub mod tile;

crate::group! {
    /// The open points of scalar and block execution.
    pub struct CoreChoices {}
}
