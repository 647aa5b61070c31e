//! Bit-exact arithmetic on every data type, in integers alone.
//!
//! An operation unpacks its operands to a [`Value`], computes exactly, and rounds once, in
//! [`round_pack`]. Bits are right-aligned in a `u64`; those above the type's width are ignored.

mod adder;
mod compute;
mod convert;
mod corners;
mod decimal;
mod dtype;
mod elementary;
mod env;
mod exact;
mod explain;
mod format;
mod formula;
mod function;
mod order;
mod policy;
mod question;
mod ratio;
mod round;
mod table;

pub use adder::*;
pub use compute::{Op, compute, unrounded};
pub use convert::{convert, pack, round_to_integral};
pub use corners::{Corners, corners};
pub use decimal::{parse_decimal, show, show_exact};
pub use dtype::DType;
pub use env::{Env, Flagged, Flags, PlantedError, Rounding};
pub use exact::{Exact, Nan, Value};
pub use format::{Float, Specials, unpack};
pub use formula::Formula;
pub use function::Function;
pub use order::{
    Class, classify, compare, is_finite, is_nan, is_negative, total_order, ulp_distance,
};
pub use policy::*;
pub use question::{Action, Question};
pub use ratio::Ratio;
pub use round::round_pack;
pub use table::Table;
