//! The numeric core, its kernels and `tilecosim eval`.

mod allocation;
mod eval;
mod functions;
mod inputs;
mod kernels;
mod oracle;
mod properties;
