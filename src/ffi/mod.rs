//! The C functions, which are also the DPI imports. All unsafe code of the boundary is here.
//!
//! Only types on which C and DPI agree cross it. Nothing unwinds across it, every output is
//! written on every path, and no string is null. `include/tilecosim.h` is generated from this
//! module, and its preamble states the rules for pointers that make each function safe to call.
#![allow(clippy::missing_safety_doc)]

mod backdoor;
mod convert;
mod guard;
mod life;
mod lockstep;
mod masters;
mod names;
mod own;
mod predict;
mod registry;
mod stateless;
mod unit;

use libc::{c_int, c_uint};

/// Nothing new is wrong.
pub const TILECOSIM_OK: c_int = 0;
/// Something failed. It is in the run's files, and the message has it in words.
pub const TILECOSIM_MISMATCH: c_int = 1;
/// The run had failed before this call.
pub const TILECOSIM_STOPPED: c_int = 2;
/// The instruction has no such effect, or the word is illegal.
pub const TILECOSIM_ABSENT: c_int = 3;
/// A bad argument, option, input file or order of calls. Every error is negative.
pub const TILECOSIM_ERROR_USAGE: c_int = -1;
/// A file could not be read or written.
pub const TILECOSIM_ERROR_IO: c_int = -2;
/// Input past a stated limit.
pub const TILECOSIM_ERROR_LIMIT: c_int = -3;
/// Behaviour that the model does not have.
pub const TILECOSIM_ERROR_UNMODELLED: c_int = -4;
/// The handle was never opened, or has been closed.
pub const TILECOSIM_ERROR_HANDLE: c_int = -5;
/// A bug in the library. The instance has failed, and can only be closed.
pub const TILECOSIM_ERROR_PANIC: c_int = -6;

/// A field: the address of the next instruction.
pub const TILECOSIM_NEXT_PC: c_int = 1;
/// A field: the status bits that this instruction raised. Several reports are ORed.
pub const TILECOSIM_FLAGS: c_int = 2;
/// A field: the sticky status after this instruction, in program order.
pub const TILECOSIM_STATUS: c_int = 3;
/// A field: the number of the trap that this instruction raised.
pub const TILECOSIM_TRAP: c_int = 4;
/// A field: that trap's argument. Report it after the trap, or not at all.
pub const TILECOSIM_TRAP_ARGUMENT: c_int = 5;

/// A channel: data to a destination tile, by byte offset.
pub const TILECOSIM_TILE: c_int = 16;
/// A channel: data to memory, by address.
pub const TILECOSIM_STORE: c_int = 17;
/// A channel: data from memory, by address.
pub const TILECOSIM_LOAD: c_int = 18;

/// The bytes of a beat.
pub const TILECOSIM_BEAT_BYTES: c_uint = 64;
/// The most bytes of one bulk call, and the size of every output buffer.
pub const TILECOSIM_BULK_BYTES: c_uint = 512;
