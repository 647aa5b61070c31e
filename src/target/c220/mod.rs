//! The c220 vector core, fed with assembly text. Comments and messages cite the rules by the
//! numbers that `docs/targets/c220.md` gives them.

mod arithmetic;
mod convert;
mod float;
mod fused;
mod lane;
mod lane_function;
mod logic;
mod machine;
mod mnemonic;
mod moves;
mod parse;
pub mod probe;
mod program;
mod register;
mod scalar;
mod slips;
mod spellings;
mod status;
mod transfer;
mod vector;

pub use crate::data::status::{STATUS_FIELDS, STATUS_PC_FIELD};
pub use lane::{Question, compute, eval};
pub(super) use lane_function::lanes_of;
pub use machine::{BUFFER_BYTES, Core, GLOBAL, enable_all_lanes, is_end};
pub use program::Program;
pub use register::{CTRL, MASK, STATUS, code_to_set, reg_name, reg_named};
pub use slips::{Slip, slips};
pub use spellings::{
    Action, Function, Group, Logic, Parameters, ROUNDINGS, Rearrangement, Route, SCALAR_PAIRS,
    SPELLINGS, Spelling, VECTOR_PAIRS,
};
