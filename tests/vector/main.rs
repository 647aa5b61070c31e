//! LinxISA's vector blocks: each form, the rules of a block, and the block in lock-step.

mod access;
mod across;
mod blocks;
mod command;
mod dut;
mod fast;
#[path = "../common/page.rs"]
mod fenced;
mod floats;
mod integers;
mod lockstep;
#[allow(dead_code, reason = "other test crates use the rest")]
#[path = "../common/model.rs"]
mod model;
mod rig;
#[path = "../common/schema.rs"]
mod schema;
mod tolerance;
