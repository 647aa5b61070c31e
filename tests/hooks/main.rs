//! The hooks, as a bench uses them: from Rust, from C and from SystemVerilog.

mod header;
