//! What follows a mismatch: its causes, its replay, its page and its directed program.

mod accuracy;
mod causes;
#[path = "../common/mod.rs"]
mod common;
mod directed;
mod dut;
mod manual;
mod page;
mod replay;
