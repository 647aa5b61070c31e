//! The files in which a DUT's reports are stored.

pub mod linxcore;
pub mod trace;
pub mod vectors;
