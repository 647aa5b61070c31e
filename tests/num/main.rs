//! The numeric core, its kernels and `tilecosim eval`.

mod adder;
mod allocation;
mod eval;
#[path = "../common/page.rs"]
mod fenced;
mod functions;
mod inputs;
mod kernels;
mod oracle;
mod presets;
mod properties;
