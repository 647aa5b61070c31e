//! What every other layer uses: errors, text, files, the declaration of settings, and random numbers.

pub(crate) mod error;
pub mod file;
pub(crate) mod isa;
pub mod random;
pub mod setting;
pub mod text;
