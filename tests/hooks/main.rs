//! The hooks, as a bench uses them: from Rust, from C and from SystemVerilog.

mod adoption;
mod backdoor;
mod bad_input;
mod bench;
mod dont_care;
mod false_pass;
mod files;
mod header;
mod masters;
#[path = "../common/model.rs"]
mod model;
mod native;
mod order;
mod own;
mod pes;
mod released;
mod shuffled;
mod simulators;
mod units;
