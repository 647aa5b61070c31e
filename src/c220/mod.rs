//! The c220 vector core, fed with assembly text. Comments and messages cite the rules by the
//! numbers that `docs/c220.md` gives them.

mod arithmetic;
mod choices;
mod convert;
mod float;
mod forms;
mod lane;
mod logic;
mod machine;
mod parse;
pub mod probe;
mod program;
mod register;
mod scalar;
mod status;
mod vector;

pub use choices::Choices;
pub use forms::{
    Action, FORMS, Form, Function, Group, Logic, ROUNDINGS, SCALAR_PAIRS, VECTOR_PAIRS,
};
pub use lane::{compute, eval};
pub use machine::{BUFFER_BYTES, Core, enable_all_lanes, is_end};
pub use program::Program;
pub use register::{CTRL, MASK, STATUS, reg_name, reg_named};
pub use status::{STATUS_FIELDS, STATUS_PC_FIELD, StatusField};
