//! Instructions for the c220 vector core.

mod variants;

pub use variants::{Variant, cases};
