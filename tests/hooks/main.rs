//! The hooks, as a bench uses them: from Rust, from C and from SystemVerilog.

mod adoption;
mod backdoor;
mod bad_input;
mod bench;
#[path = "../common/mod.rs"]
mod common;
mod dont_care;
mod false_pass;
mod files;
mod header;
mod native;
mod order;
mod shuffled;
