//! Bit-exact arithmetic on every data type, in integers alone.

mod dtype;
mod env;
mod policy;

pub use dtype::DType;
pub use env::{Rounding, Twist};
pub use policy::Policy;
